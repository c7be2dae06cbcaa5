"""Runs `fuzzing.py` briefly, repeats the bugs that longer runs found, and plays with bounds checks on."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fuzzing
import hideseek_env as hs
from hideseek_env.scenarios import BUILT_IN

EVERY_GAME = """
import numpy as np, hideseek_env as hs
from hideseek_env.scenarios import BUILT_IN
for name in BUILT_IN:
    batch = hs.BatchEnv(name, 5, threads=2, max_steps=520)
    batch.reset(seed=0)
    sizes, ended = [part.size for part in batch.layout.parts], 0
    for actions in np.random.default_rng(0).integers(sizes, size=(1100, 5, len(batch.agents), len(sizes))):
        ended += sum(batch.step(actions if len(sizes) > 1 else actions[..., 0])[2:]).sum()
    print(name, ended >= 5)
for seekers, hiders in ((1, 1), (2, 2), (16, 16), (16, 48), (16, 64)):  # Full blocks, where all see all.
    rules = {"seekers": seekers, "hiders": hiders, "capture": "none", "turns": "simultaneous"}
    room = hs.GameMap(np.zeros((3, 3), bool), seekers=[(0, 0)] * seekers, hiders=[(2, 2)] * hiders)
    batch = hs.BatchEnv(room, 192, **rules)
    batch.reset(seed=0)
    batch.step(np.zeros(batch.alive.shape, int))
    assert batch.events.saw.sum() == 192 * 2 * seekers * hiders
batch = hs.BatchEnv("level3", 1)
batch.reset(seed=0)
batch._world.arrays.places[0, 0] = 999
try:
    batch.step([[0] * 4])
except IndexError:
    print("checked")
"""


def test_damaged_files_load_or_are_refused():
    done = subprocess.run([sys.executable, fuzzing.__file__, "120"], capture_output=True, text=True)
    assert done.stdout, done.stderr
    found = json.loads(done.stdout)
    assert found["faults"] == {}
    assert [name for name in fuzzing.READERS if len(found["counts"][name]) < 2] == []


@pytest.mark.parametrize("reader", ["map", "scenario", "suite", "training", "study"])
def test_deeply_nested_lists_are_refused(reader, tmp_path):
    suffix, valid, use = fuzzing.READERS[reader]
    (file := Path(tmp_path, f"deep{suffix}")).write_bytes(b"deep = " + b"[" * 2000 + b"\n" + valid[0])
    with pytest.raises(ValueError, match=r"deep\.\w+.*nested too deeply"):
        use(file)


def test_weights_that_would_overflow_are_refused(tmp_path):
    arrays = dict(np.load(fuzzing.DATA / "seeker-v1.npz"))
    np.savez(tmp_path / "huge.npz", **arrays | {"weight_0": np.sign(arrays["weight_0"]) * np.float32(3e38)})
    with pytest.raises(ValueError, match=r"huge\.npz: damaged: weight_0 has a number above"):
        hs.load_policy(tmp_path / "huge.npz")


def test_every_game_passes_bounds_checks():
    checking = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    printed = subprocess.check_output([sys.executable, "-c", EVERY_GAME], env=checking, text=True)
    assert printed.splitlines() == [*(f"{name} True" for name in BUILT_IN), "checked"]
