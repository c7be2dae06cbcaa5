"""Training in several processes: `--processes`, and `torchrun` with two launchers on loopback."""

# ruff: noqa: F811

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from api_support import assert_same
from hideseek_baselines.learned.checkpoint import load_checkpoint
from hideseek_baselines.training.record import load_state
from train_support import command, one_torch_thread, tiny_config  # noqa: F401

UPDATE = 2 * 12 * 16  # Of two processes.
HIDESEEK = shutil.which("hideseek", path=Path(sys.executable).parent)
DYING_OPPONENT = """
import os, sys
import numpy as np, psutil

class Hider:
    def start(self, view, seed):
        self.calls = 0
        if "follower" in sys.argv[0] and os.path.exists("refuse"):
            raise ValueError("a file is missing here")

    def act(self, view):
        self.calls += 1
        if self.calls == 40 and "follower" in sys.argv[0] and os.path.exists("die"):
            psutil.Process().kill()
        return np.zeros(view.action_shape, int)
"""


def torchrun(folder, *arguments):
    """Two launchers, as on two machines, each in a folder of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    loopback = next(
        name for name, own in psutil.net_if_addrs().items() if "127.0.0.1" in [a.address for a in own]
    )
    launchers = []
    for node in (0, 1):
        (home := folder / f"node-{node}").mkdir()
        options = f"--nnodes 2 --node-rank {node} --master-addr 127.0.0.1 --master-port {port} --no-python"
        launchers.append(
            subprocess.Popen(
                [sys.executable, "-m", "torch.distributed.run", *options.split(), HIDESEEK, *arguments],
                cwd=home,
                env=os.environ | {"GLOO_SOCKET_IFNAME": loopback},
                stdout=subprocess.PIPE,
                text=True,
            )
        )
    try:
        return [(each.communicate(timeout=240)[0], each.returncode) for each in launchers]
    finally:
        for each in launchers:
            each.terminate()


def test_two_launchers_train_the_weights_that_two_processes_do(command, tmp_path):
    """In self-play, whose snapshots must reach a machine that lacks the run's folder."""
    settings = {"role": "both", "generations": 1, "responses": 0.0, "steps": 4 * UPDATE, "core": "gru"}
    arguments = "--config", str(tiny_config(tmp_path, **settings)), "--set", "clock=9", "--json"
    (printed, status), follower = torchrun(tmp_path, "train", *arguments, "--out", "run")
    assert (status, json.loads(printed)["steps"], follower) == (0, 4 * UPDATE, ("", 0))
    assert not list((tmp_path / "node-1").iterdir())

    assert command(*arguments, "--processes", 2, "--out", tmp_path / "two")[0] == 0
    assert command(*arguments, "--steps", 2 * UPDATE, "--out", tmp_path / "one")[0] == 0
    launched, two, one = (load_checkpoint(tmp_path / run / "hider") for run in ("node-0/run", "two", "one"))
    assert_same(launched.layers, two.layers)
    assert not np.allclose(one.layers[-1][0], two.layers[-1][0])
    assert not [each for each in psutil.Process().children() if "follower" in str(each.cmdline())]


def test_a_worker_that_dies_ends_the_run_with_a_message_and_the_run_resumes(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("dying_opponent.py").write_text(DYING_OPPONENT)
    Path("die").touch()
    config = tiny_config(tmp_path, opponent="dying_opponent:Hider", steps=5 * UPDATE, processes=2)
    Path("refuse").touch()
    status, _, log = command("--config", config, "--set", "clock=9", "--out", "run")
    assert (status, log) == (2, "hideseek: in worker process 1: a file is missing here\n")
    assert not Path("run").exists()
    Path("refuse").unlink()
    status, printed, log = command("--config", config, "--set", "clock=9", "--out", "run")
    assert (status, printed) == (1, "") and "Traceback" not in log
    how = "ended with status" if sys.platform == "win32" else "was killed by signal 9"
    assert f"worker process 1 {how}" in log and "--resume" in log
    assert load_state(Path("run"))[0].steps == load_checkpoint(Path("run")).metadata.steps == 2 * UPDATE

    status, printed, _ = command("--resume", "--processes", 1, "--out", "run", "--json")
    assert (status, json.loads(printed)["steps"]) == (0, 5 * UPDATE)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to one process.")
@pytest.mark.parametrize(("ending", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_no_worker_outlives_its_leader(tmp_path, ending, status):
    config = tiny_config(tmp_path, steps=300 * UPDATE, processes=2, checkpoint_seconds=0, evaluations=1)
    arguments = [HIDESEEK, "train", "--config", config, "--set", "clock=9", "--out", tmp_path / "run"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as leader:
        assert any(line.startswith(" 10%") for line in leader.stderr)
        workers = psutil.Process(leader.pid).children()
        leader.send_signal(getattr(signal, ending))
        log = leader.communicate(timeout=60)[1]  # The workers write to this pipe too, so they have ended.
    assert (len(workers), leader.returncode) == (1, status) and "Traceback" not in log
    assert load_state(tmp_path / "run")[0].steps >= 29 * UPDATE
