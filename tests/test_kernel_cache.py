"""The two compilers and the disk cache, on tiny kernels."""

import ast
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numba
import numpy as np
import pytest

from hideseek_env.engine import compiler as compiler_package
from hideseek_env.engine.compiler import kernel, slow_compiles
from hideseek_env.engine.compiler.cache_key import cache_key, without_comments
from hideseek_env.engine.compiler.intrinsics import scratch, signed
from hideseek_env.engine.compiler.kernel import Kernel, choose_compiler, helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs

ROOT = Path(__file__).parents[1]
CAN_TUNE = choose_compiler(None, numba.__version__) == "tuned"
COMPILERS = ["tuned", "portable"] if CAN_TUNE else ["portable"]

CALLEE = """from hideseek_env.engine.compiler.kernel import helper
STEP = 1
@helper
def more(x):
    return x + STEP
"""
CALLER = """from hideseek_env.engine.compiler.kernel import Kernel
from other.callee import more
@Kernel
def twice(x):
    return 2 * more(x)
"""


class Project:
    """A user's kernel, with a helper in another package, and a cache of its own."""

    def __init__(self, folder, compiler):
        self.folder, self.caller, self.callee = folder, folder / "caller.py", folder / "other" / "callee.py"
        self.callee.parent.mkdir()
        self.callee.write_text(CALLEE)
        self.caller.write_text(CALLER)
        self.environment = {"HIDESEEK_COMPILER": compiler, "NUMBA_CACHE_DIR": str(folder / "cache")}

    def start(self, code):
        return subprocess.Popen(
            [sys.executable, "-B", "-c", f"import caller, sys; print({code})"],
            cwd=self.folder,
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, code="caller.twice(1)"):
        return output(self.start(code))

    def cache(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.rglob("*.nb?")}


def output(process):
    printed = process.communicate(timeout=600)[0]
    assert process.returncode == 0
    return printed.strip()


@pytest.fixture(params=COMPILERS)
def project(request, tmp_path):
    return Project(tmp_path, request.param)


def test_the_cache_outlives_a_comment_but_not_an_edit_in_another_package(project):
    imported = "[name.split('.')[-1] for name in sys.modules if name.endswith('_linking')]"
    compiler = project.environment["HIDESEEK_COMPILER"]
    assert project.run(f"caller.twice(1), {imported}") == f"4 ['{compiler}_linking']"
    stored = project.cache()
    assert len(stored) == 2
    project.caller.write_text(f"# A comment.\n{CALLER}UNUSED = 3\n")
    project.callee.write_text(CALLEE.replace("    return", '    """A docstring."""\n    return'))
    assert project.run() == "4"
    assert project.cache() == stored
    before = project.callee.stat()
    project.callee.write_text(project.callee.read_text().replace("STEP = 1", "STEP = 5"))
    os.utime(project.callee, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.run() == "12"


def test_a_slow_compile_is_announced_on_stderr(project, capfd):
    def notice(slow_seconds, argument):
        module = "sys.modules['hideseek_env.engine.compiler.slow_compiles']"
        code = f"setattr({module}, 'SLOW_SECONDS', {slow_seconds}) or caller.twice({argument})"
        assert float(project.run(code)) == 2 * argument + 2
        return capfd.readouterr().err

    assert notice(0, 1) == (
        "Compiling caller, which usually takes under 15 seconds. "
        "This happens once: later runs load it from disk.\n"
    )
    assert notice(0, 1) == ""  # It is loaded from the cache.
    assert notice(600, 1.5) == ""  # It is compiled, but soon enough.


def test_a_kernel_that_cannot_be_cached_does_not_promise_to_compile_once(monkeypatch, caplog):
    monkeypatch.setattr(slow_compiles, "SLOW_SECONDS", 0)
    foreign = numba.njit(lambda x: x + 1)
    assert Kernel(lambda x: foreign(x))(1) == 2
    (notice,) = caplog.messages
    assert notice.endswith("It cannot be cached on disk, so this happens in every run.")


def test_processes_that_start_cold_at_once_share_the_cache_safely(tmp_path):
    project = Project(tmp_path, kernel.COMPILER)
    for _ in ("cold", "cached"):
        processes = [project.start(f"caller.twice({argument})") for argument in (1, 1.5, 1, 1.5)]
        assert [output(process) for process in processes] == ["4", "5.0", "4", "5.0"]


def test_a_damaged_cache_is_compiled_again(project):
    """Four signatures have an entry each, so one process meets four kinds of damage."""
    damages = [
        (".nbc", lambda data: data[:512] + bytes(4096) + data[512 + 4096 :]),
        (".nbc", lambda data: data[:20]),
        (".nbi", lambda data: data[:20]),
        (".sha256", lambda data: b""),
    ]
    calls, answers = "*map(caller.twice, (1, 1.5, True, 1j))", "4 5.0 4 (2+2j)"
    assert project.run(calls) == answers
    stored = project.cache()
    for checksum, (suffix, damage) in zip(project.folder.rglob("*.sha256"), damages, strict=True):
        (file,) = checksum.parent.glob(f"*{checksum.stem}*{suffix}")
        file.write_bytes(damage(file.read_bytes()))
    assert project.run(calls) == answers
    mended = project.cache()
    assert all(mended[file] != stored[file] for file in stored)
    assert project.run(calls) == answers
    assert project.cache() == mended


def test_a_read_only_install_with_no_home_compiles_in_memory(project):
    # Permissions do not hold root back, so files stand where folders would have to be made.
    copy, home = project.folder / "hideseek_env", project.folder / "home"
    shutil.copytree(ROOT / "hideseek_env", copy, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [project.folder, *(path for path in project.folder.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    home.touch()
    project.environment |= {"NUMBA_CACHE_DIR": "", "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    answer, file = project.run("caller.twice(1), sys.modules['hideseek_env'].__file__").split(maxsplit=1)
    assert (answer, Path(file).resolve().parent) == ("4", copy.resolve())
    assert not project.cache()


@pytest.mark.parametrize(
    ("asked", "version", "chosen"),
    [
        (None, "0.68.1", "tuned"),
        ("", "0.68.0", "tuned"),
        ("portable", "0.68.1", "portable"),
        (None, "0.61.0", "portable"),
        (None, "0.69.0", "portable"),
        (None, "0.680.0", "portable"),
    ],
)
def test_the_tuned_compiler_is_for_one_version_of_numba(asked, version, chosen):
    assert choose_compiler(asked, version) == chosen


def test_a_compiler_that_cannot_be_had_is_refused():
    with pytest.raises(ValueError, match="HIDESEEK_COMPILER must be 'portable' or 'tuned', not 'fast'"):
        choose_compiler("fast", "0.68.1")
    with pytest.raises(ValueError, match=r"needs Numba 0\.68, but this is 0\.61\.0"):
        choose_compiler("tuned", "0.61.0")


def test_disabling_the_jit_is_explained(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(RuntimeError, match="cannot run with NUMBA_DISABLE_JIT=1, because"):
        Kernel(lambda: 1)()


@inline
def _difference(pair):
    return pair[0] - pair[1]


@helper
def _sum_of_copy(row, length):
    copy, total = scratch(), 0
    for i in range(length):
        copy[i] = row[i]
    for i in range(length):
        total += copy[i]
    return total


@Kernel
def _mixed(given):
    items = given.items
    items[1, :] = 7
    below_zero = signed(items[0, 0]) - signed(items[0, 1]) < 0
    return below_zero, _difference((items[0, 0], items[0, 1])), _sum_of_copy(items[1], 2)


def test_helpers_receive_integers_as_int64_and_arrays_as_they_are():
    assert _mixed(KernelArgs(items=np.array([[1, 3], [0, 0]], np.uint8))) == (True, -2, 14)


def test_a_typing_error_shows_the_kernels_own_line():
    @Kernel
    def wrong(x):
        return x.no_such_attribute

    with pytest.raises(numba.TypingError, match=r"test_kernel_cache\.py[\s\S]*return x\.no_such_attribute"):
        wrong(1)


def test_an_index_out_of_bounds_in_a_helper_reaches_python(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    past_the_end = Kernel(lambda given: _sum_of_copy(given.items, 3))
    with pytest.raises(IndexError):
        past_the_end(KernelArgs(items=np.zeros(2, np.uint8)))


def test_a_kernel_with_no_file_and_no_module_is_cached():
    source = "@inline\ndef more(x): return x + 41\ndef entry(x): return more(x)"
    for _ in ("compiled", "loaded"):
        names = {"inline": inline}
        exec(source, names)
        assert Kernel(names["entry"])(1) == 42


def define(source, **names):
    names |= {"__name__": __name__, "inline": inline, "np": np}
    exec(source, names)
    return names


def test_a_constant_that_changes_in_a_running_process_reaches_the_next_kernel():
    names = define("@inline\ndef more(x): return x + STEP\ndef entry(x): return more(x)")
    for names["STEP"] in (1, 5):
        assert Kernel(names["entry"])(1) == 1 + names["STEP"]


SOURCE = """
TABLE, PAIR, UNUSED = np.arange(2000), (1, 2.0), 0
def make(bound):
    @inline
    def inner(x): return x + bound
    return inner
closure = make(3)
@inline
def leaf(x):
    return TABLE[x] + PAIR[0] + closure(x) + settings.deep.LIMIT + sum([y + 8 for y in PAIR])
def entry(x):
    return leaf(x) - 1
"""


def key_of(source, limit=4, **names):
    settings = ModuleType("settings")
    settings.deep = ModuleType("settings.deep")
    settings.deep.LIMIT = limit
    return cache_key(define(source, settings=settings, **names)["entry"], kernel._is_inlined)


def test_the_key_covers_all_that_a_kernel_can_reach():
    edits = [
        ("2000)", "2000) * (np.arange(2000) != 1000)"),
        ("2000)", "2000).view('u8')"),
        ("2.0", "2"),
        ("make(3)", "make(4)"),
        ("x + bound", "x - bound"),
        ("y + 8", "y + 9"),
        ("- 1", "- 1.0"),
        ("sum(", "max("),
        ("UNUSED =", "sum ="),
    ]
    keys = [key_of(SOURCE), key_of(SOURCE, limit=5), *(key_of(SOURCE.replace(*edit)) for edit in edits)]
    assert None not in keys
    assert len(set(keys)) == len(keys)


def test_the_key_leaves_out_comments_docstrings_and_unused_code():
    edited = SOURCE.replace("(x):\n", '(x):\n    """A docstring."""\n\n    # A comment.\n')
    assert key_of(f"def unused(): pass\n{edited}UNUSED = 1") == key_of(SOURCE)


@pytest.mark.parametrize("unknown", [numba.njit(lambda x: x), lambda x: x, ModuleType("whole"), object()])
def test_a_kernel_that_uses_what_no_key_can_cover_is_not_cached(unknown):
    assert key_of("def entry(x): return unknown(x)", unknown=unknown) is None


def test_every_kernel_of_ours_can_be_cached():
    files = [*ROOT.glob("hideseek_env/**/*.py"), *ROOT.glob("baselines/hideseek_baselines/**/*.py")]
    names = [
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removeprefix("baselines.")
        for file in files
        if "\n@Kernel" in file.read_text("utf-8")
    ]
    found = [
        each for name in names for each in vars(import_module(name)).values() if isinstance(each, Kernel)
    ]
    assert len(found) >= 20
    assert not [each._function for each in found if not cache_key(each._function, kernel._is_inlined)]


@pytest.mark.parametrize(
    "file", sorted(Path(compiler_package.__file__).parent.glob("*.py")), ids=lambda f: f.name
)
def test_stripping_the_compilers_comments_loses_no_code(file):
    def code(source):
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
        return ast.dump(tree)

    source = file.read_text("utf-8")
    assert ast.dump(ast.parse(without_comments(source))) == code(source)
