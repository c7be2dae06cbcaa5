"""Forking, threads and kernel arguments."""

import gc
import os
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.engine.batch_kernel import DONE, LEAD, NO_ACTIONS, WAIT, run
from hideseek_env.engine.compiler.kernel import Kernel
from hideseek_env.engine.compiler.kernel_args import KernelArgs

PLAY = """
import zlib, numpy as np, hideseek_env as hs
def play(batch):
    batch.reset(seed=1)
    moves = np.random.RandomState(0).randint(9, size=(60, batch.num_envs, 4))
    return [zlib.crc32(batch.step(actions)[0]) for actions in moves][-1]
"""


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True, timeout=600).strip()


def expected():
    names = {}
    exec(PLAY, names)
    return str(names["play"](hs.BatchEnv("level3", 8)))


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
    assert run_python(code) == expected()


def test_stepping_leaves_the_thread_pools_of_torch_and_numba_alone():
    code = f"""import torch
torch.set_num_threads(1)
{PLAY}
play(hs.BatchEnv("level3", 8, threads=2))
from numba.np.ufunc import parallel
print(torch.get_num_threads(), parallel._is_initialized)
"""
    assert run_python(code) == "1 False"


def test_one_thread_is_the_default_and_workers_end_with_their_batch():
    before = set(threading.enumerate())
    hs.BatchEnv("level3", 8).reset(seed=0)
    assert set(threading.enumerate()) <= before
    batch = hs.BatchEnv("level3", 8, threads=3)
    batch.reset(seed=0)
    workers = set(threading.enumerate()) - before
    assert len(workers) == 2
    del batch
    gc.collect()
    for worker in workers:
        worker.join(60)
    assert not any(worker.is_alive() for worker in workers)


def test_a_step_waits_for_no_worker_that_gets_no_core():
    """The leading thread is run with no worker at all, and must play their shares too."""
    alone, threaded = hs.BatchEnv("rooms", 64), hs.BatchEnv("rooms", 64, threads=4)
    for batch in (alone, threaded):
        batch._world._lead = partial(run, batch._world.arrays, LEAD)
    assert np.array_equal(alone.reset(seed=3), threaded.reset(seed=3))
    assert run(threaded._world.arrays, WAIT, NO_ACTIONS) == DONE


@Kernel
def _pick(given, e):
    return given.items[e, 0, 1]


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
    assert run_python(code) == "[]"
