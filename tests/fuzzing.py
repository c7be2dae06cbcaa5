"""Feeds damaged files to every reader: `python tests/fuzzing.py INPUTS [SEED [READER...]]`.

Each input must load and play, or be refused by a `ValueError` that this project raised. Inputs that fail are
kept, and listed as JSON. Memory is capped on Linux, and each input's processor time except on Windows.
"""

import io
import json
import random
import re
import signal
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import hideseek_baselines
import hideseek_env as hs
from hideseek_baselines.training.settings import checked_settings, read_config
from hideseek_env.arena.suite_file import load_suite
from hideseek_env.maps import format_map, generate
from hideseek_env.replay import Recording, load_runs
from hideseek_env.study.definition import read_study
from hideseek_env.web.offered_games import OfferedGames

ROOT, DATA = Path(__file__).parents[1], Path(__file__).parent / "data"
PACKAGES = tuple(str(Path(package.__file__).parent) for package in (hs, hideseek_baselines))
MAX_SECONDS, MAX_BYTES = 20, 2 * 2**30

TOKEN = re.compile(rb'"[^"\n]*"|[-\w.]+|[^\s]')
NUMBERS = (b"0", b"1", b"-1", b"2", b"15", b"16", b"65", b"256", b"2049", b"65536", b"0.5", b"1e-320")
WORDS = (
    *(b"2147483648", b"9" * 20, b"9" * 5000, b"1e308", b"1e999", b"nan", b"NaN", b"inf", b"-Infinity"),
    *(
        b"true",
        b"null",
        b'""',
        b'"x"',
        b'"."',
        b'"\\u0000"',
        b'"\\ud800"',
        b'"~nobody/x"',
        b'"' + b"x" * 300 + b'"',
    ),
    *(b"[]", b"[[]]", b"{}", b"[1, 2]", b'["x"]', b"[" * 2000, b"[" * 2000 + b"]" * 2000, b"1979-05-27"),
    *(b"", b"\0", b"\xff", b"\r", b"\n", b"\t", "²".encode(), "٣".encode(), "\u2028".encode()),
)


def damaged_text(rng, text):
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        lines, tokens = text.split(b"\n"), list(TOKEN.finditer(text))
        how, line = rng.random(), rng.randrange(len(lines))
        if how < 0.7 and tokens:
            # The line is drawn first, so that the tokens of one long list do not get nearly all the damage.
            start = sum(map(len, lines[:line])) + line
            token = rng.choice(
                [t for t in tokens if start <= t.start() <= start + len(lines[line])] or tokens
            )
            word = rng.choice(rng.choice([NUMBERS, WORDS, [rng.choice(tokens)[0]]]))
            text = text[: token.start()] + word + text[token.end() :]
        elif how < 0.9:
            lines[line : line + 1] = rng.choice([[], [lines[line]] * 2, [rng.choice(lines)]])
            text = b"\n".join(lines)
        else:
            text = damaged_bytes(rng, text)
    return text


def damaged_bytes(rng, content):
    at = rng.randrange(len(content) + 1)
    return content[:at] + rng.choice([b"", rng.randbytes(1) + content[at + 1 :], content[at + 9 :]])


def damaged_archive(rng, content):
    if rng.random() < 0.15:
        return damaged_bytes(rng, content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([*members, *[next(iter(members))] * len(members)])
    members[name] = (damaged_array if name.endswith(".npy") else damaged_text)(rng, members[name])
    return archive_of({name: member for name, member in members.items() if rng.random() > 0.02})


def damaged_array(rng, content):
    array, stream = np.load(io.BytesIO(content)), io.BytesIO()
    if rng.random() < 0.2:
        return damaged_text(rng, content[:127]) + content[127:]  # Its header.
    if array.dtype.kind == "S":
        array = np.array(damaged_text(rng, array.item().replace(b",", b",\n")))
    else:
        with np.errstate(over="ignore"):
            huge = np.sign(array) * np.float32(3e38)
        array = rng.choice(
            [array.T, array[:0], array[1:], array[None], array[0], array > 0, huge, array * np.nan]
        )
    np.save(stream, array)
    return stream.getvalue()


def archive_of(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return stream.getvalue()


def play(scenario, seeker=None):
    batch = hs.BatchEnv(scenario, 1, pool_size=1)
    batch.reset(seed=0)
    view, actions = batch.view("seeker"), np.zeros((1, len(batch.agents), *batch.action_space.shape), int)
    if seeker:
        seeker.start(view, 0)
    for _ in range(3):
        if seeker:
            actions[:, : view.size] = seeker.act(view)
        batch.step(actions)


def play_as_seeker(scenario, file):
    play(scenario, hs.load_policy(file, "seeker"))


def files(*patterns):
    return [file.read_bytes() for pattern in patterns for file in sorted(ROOT.glob(pattern))]


MAPS = [
    format_map(generate("house", 14, 20, seed=0, boxes=2)).encode(),
    *files("tests/data/map-*.toml"),
    b"3 4\n3 0 0 0\n0 1 0 2\n0 0 0 0\n0 2 0 3\n",
    b"type octile\nheight 2\nwidth 3\nmap\n.@.\n..T\n",
    b"50\n3 1\n2 1\nS..X\n.B.H\n",
]
TABLES = [
    b"person,run,time,x,y,yaw,choice\n"
    + b"".join(b"a,1,%d,%d.5,2,90,%d\n" % (i, i, i % 2) for i in range(6)),
    b"time;x;z\r\n0,0;1,5;2\r\n0,1;1,7;2\r\n0,2;1,9;3\r\n",
]
RECORDINGS = files("tests/data/recording-*.json")

# For each reader: the suffix of its files, valid files, and a function that loads and uses a file.
READERS = {
    "map": (".txt", MAPS, lambda file: play(hs.load_map(file))),
    "scenario": (".toml", files("hideseek_env/scenarios/*.toml", "configs/scenario-*.toml"), play),
    "recording": (".json", RECORDINGS, Recording.load),
    "prior": (".json", files("tests/data/prior-*.json"), partial(play_as_seeker, "house")),
    "policy": (".npz", files("tests/data/seeker-*.npz"), partial(play_as_seeker, "level3")),
    "table of runs": (".csv", TABLES, load_runs),
    "track": (".txt", [b"1.5 2.0\n1.6 2.1\n1.8 2.1\n"], load_runs),
    "archive of runs": (".zip", [archive_of({"a.json": RECORDINGS[0], "b.csv": TABLES[0]})], load_runs),
    "suite": (".toml", files("hideseek_env/arena/suites/*.toml"), load_suite),
    "training": (
        ".toml",
        files("tests/data/train-*.toml"),
        lambda file: checked_settings(read_config(file)[2]),
    ),
    "study": (
        ".toml",
        files("configs/study.toml"),
        partial(read_study, offered=OfferedGames(["objects"], ["random"])),
    ),
}


class OutOfTime(BaseException):
    pass


@contextmanager
def time_limit():
    def interrupt(*_):
        raise OutOfTime

    if sys.platform == "win32":  # It has no timer of processor time.
        yield
        return
    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def limit_memory():
    if sys.platform == "linux":  # Windows has no such limit, and macOS does not enforce it.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + MAX_BYTES,) * 2)


def verdict(use, file):
    """Returns "loaded", "refused", or a description of what went wrong."""
    try:
        with time_limit(), warnings.catch_warnings(action="error", category=RuntimeWarning):
            use(file)
    except (Exception, OutOfTime) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = frames[-1].filename.startswith(PACKAGES) and frames[-1].line.startswith("raise")
        if isinstance(error, ValueError) and ours:
            return "refused"
        frame = next((each for each in reversed(frames) if each.filename.startswith(PACKAGES)), frames[-1])
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {str(error)[:100]}"
    return "loaded"


def main(inputs, seed=0, *names):
    play("level1")  # Compiles the engine before the limits apply.
    limit_memory()
    folder, counts, faults = Path(tempfile.mkdtemp(prefix="fuzzing-")), {}, {}
    for name in names or READERS:
        (suffix, valid, use), counts[name] = READERS[name], Counter()
        damaged = damaged_archive if suffix in (".npz", ".zip") else damaged_text
        for number in range(-len(valid), int(inputs)):  # The negative numbers are the undamaged files.
            rng, file = random.Random(f"{seed} {name} {number}"), folder / f"{name} {number}{suffix}"
            file.write_bytes(valid[number] if number < 0 else damaged(rng, rng.choice(valid)))
            found = verdict(use, file)
            if found == "loaded" or (found == "refused" and number >= 0):
                counts[name][found] += 1
                file.unlink()
            else:
                faults.setdefault(f"{name}: {found}", str(file))
    with suppress(OSError):
        folder.rmdir()
    print(json.dumps({"counts": counts, "faults": faults}, indent=1))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(*sys.argv[1:])
