"""Compiling, caching, forking and threads."""

import ast
import gc
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.engine.batch_kernel import DONE, LEAD, NO_ACTIONS, WAIT, run
from hideseek_env.engine.compiler.kernel import Kernel
from hideseek_env.engine.compiler.kernel_args import KernelArgs

ROOT = Path(__file__).parents[1]
PLAY = """
import zlib, numpy as np, hideseek_env as hs
def play(batch):
    batch.reset(seed=1)
    moves = np.random.RandomState(0).randint(9, size=(60, batch.num_envs, 4))
    return [zlib.crc32(batch.step(actions)[0]) for actions in moves][-1]
"""


def start(code, folder=None, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR" or not folder}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=folder,
        env=inherited | environment,
        stdout=subprocess.PIPE,
        text=True,
    )


def output(process):
    printed = process.communicate(timeout=600)[0]
    assert process.returncode == 0
    return printed.strip()


def expected():
    names = {}
    exec(PLAY, names)
    return str(names["play"](hs.BatchEnv("level3", 8)))


def test_a_read_only_install_with_no_home_plays(tmp_path):
    # Permissions do not hold root back, so files stand where folders would have to be made.
    copy = shutil.copytree(
        ROOT / "hideseek_env", tmp_path / "hideseek_env", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [copy, *(path for path in copy.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    home = tmp_path / "home"
    home.touch()
    code = f"{PLAY}\nassert hs.__file__.startswith({str(tmp_path)!r})\nprint(play(hs.BatchEnv('level3', 8)))"
    assert output(start(code, tmp_path, HOME=str(home), XDG_CACHE_HOME=str(home))) == expected()
    assert not list(tmp_path.rglob("*.nb?"))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "callee.py").write_text(
        "from hideseek_env.policy_kit import helper\nSTEP = 1\n@helper\ndef more(x): return x + STEP\n"
    )
    (tmp_path / "caller.py").write_text(
        "from hideseek_env.policy_kit import Kernel\nfrom callee import more\n"
        "@Kernel\ndef twice(x): return 2 * more(x)\n"
    )
    return tmp_path


def call(project, argument):
    return start(f"import caller; print(caller.twice({argument}))", project, PYTHONDONTWRITEBYTECODE="1")


def test_an_edit_to_a_callee_in_another_file_is_never_missed(project):
    assert output(call(project, 1)) == "4"
    (stored,) = project.rglob("*.nbc")
    written = stored.stat().st_mtime_ns
    assert output(call(project, 1)) == "4"
    assert [path.stat().st_mtime_ns for path in project.rglob("*.nbc")] == [written]
    callee = project / "callee.py"
    before = callee.stat()
    callee.write_text(callee.read_text().replace("STEP = 1", "STEP = 5"))
    os.utime(callee, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert output(call(project, 1)) == "12"


def test_processes_that_start_cold_at_once_share_the_cache_safely(project):
    arguments, answers = (1, 1.5, 1, 1.5), ["4", "5.0", "4", "5.0"]
    for _ in ("cold", "cached"):
        assert [output(process) for process in [call(project, each) for each in arguments]] == answers


def test_a_damaged_cache_is_compiled_again(project):
    assert output(call(project, 1)) == "4"
    for pattern in ("*.nbc", "*.nbi"):
        (stored,) = project.rglob(pattern)
        stored.write_bytes(stored.read_bytes()[:20])
        assert output(call(project, 1)) == "4"


def test_compiled_code_uses_only_what_its_cache_is_keyed_on():
    """Its own folder and the engine's."""
    checked, strays = 0, []
    for path in [*ROOT.glob("hideseek_env/**/*.py"), *ROOT.glob("baselines/hideseek_baselines/**/*.py")]:
        tree = ast.parse(path.read_text())
        own = ".".join(path.relative_to(ROOT).parent.parts).removeprefix("baselines.")
        foreign = {
            alias.asname or alias.name
            for node in tree.body
            if isinstance(node, ast.ImportFrom)
            and (node.level > 1 or (node.module or "").startswith("hideseek"))
            and not (node.module or "").startswith(("hideseek_env.engine", own))
            for alias in node.names
        }
        for function in tree.body:
            if {ast.unparse(each) for each in getattr(function, "decorator_list", ())} & {
                "Kernel",
                "inline",
                "helper",
            }:
                checked += 1
                used = {
                    node.id for part in function.body for node in ast.walk(part) if isinstance(node, ast.Name)
                }
                strays += [f"{path.name}: {function.name} uses {name}" for name in used & foreign]
    assert checked > 100
    assert not strays


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_threaded_steps_plays_on_with_threads():
    code = f"""{PLAY}
import os, threading
batch = hs.BatchEnv("level3", 8, threads=2)
before = play(batch)
if not (child := os.fork()):
    os._exit(play(batch) != before or threading.active_count() != 2)
assert os.waitpid(child, 0)[1] == 0
print(play(batch))
"""
    assert output(start(code)) == expected()


def test_stepping_leaves_the_thread_pools_of_torch_and_numba_alone():
    code = f"""import torch
torch.set_num_threads(1)
{PLAY}
play(hs.BatchEnv("level3", 8, threads=2))
from numba.np.ufunc import parallel
print(torch.get_num_threads(), parallel._is_initialized)
"""
    assert output(start(code)) == "1 False"


def test_one_thread_is_the_default_and_helpers_end_with_their_batch():
    before = set(threading.enumerate())
    hs.BatchEnv("level3", 8).reset(seed=0)
    assert set(threading.enumerate()) <= before
    batch = hs.BatchEnv("level3", 8, threads=3)
    batch.reset(seed=0)
    helpers = set(threading.enumerate()) - before
    assert len(helpers) == 2
    del batch
    gc.collect()
    for helper in helpers:
        helper.join(60)
    assert not any(helper.is_alive() for helper in helpers)


def test_a_step_waits_for_no_helper_that_gets_no_core():
    """The leading thread is run with no helper at all, and must play their shares too."""
    alone, threaded = hs.BatchEnv("rooms", 64), hs.BatchEnv("rooms", 64, threads=4)
    for batch in (alone, threaded):
        batch._world._lead = partial(run, batch._world.arrays, LEAD)
    assert np.array_equal(alone.reset(seed=3), threaded.reset(seed=3))
    assert run(threaded._world.arrays, WAIT, NO_ACTIONS) == DONE


@Kernel
def _pick(bundle, e):
    return bundle.items[e, 0, 1]


def test_an_added_axis_does_not_confuse_the_strides():
    items = np.arange(6).reshape(3, 2)[:, None]
    assert [_pick(KernelArgs(items=items), e) for e in range(3)] == [1, 3, 5]


def test_arrays_said_to_be_alike_must_be():
    with pytest.raises(ValueError, match="second axes of first, second differ"):
        KernelArgs((), ("first", "second"), first=np.zeros((2, 3)), second=np.zeros((2, 4)))


def test_importing_the_env_loads_no_torch_and_no_policy():
    heavy = ("torch", "stable_baselines3", "hideseek_baselines", "pygame", "PIL", "rich", "typer")
    code = "import sys, hideseek_env as hs; hs.BatchEnv('level3', 1).reset()"
    code += f"; print([name for name in {heavy} if name in sys.modules])"
    assert output(start(code)) == "[]"
