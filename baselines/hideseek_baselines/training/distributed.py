"""The processes of a run, over `torch.distributed`.

The first process, the leader, keeps the run's folder and decides what happens next. It sends each call of its
worker to the other processes, which make the same call. Their only other messages average the weights.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil
import torch
import torch.distributed as dist

from .training_error import TrainingError

_UPDATE_TIMEOUT = timedelta(minutes=10)  # For a machine that falls silent. A death is seen at once.
_CALL_TIMEOUT = timedelta(days=1)  # Between calls, the leader may be busy with long tests.
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
_FOLLOWER = "hideseek_baselines.training.follower"


class Group:
    """Without `torch.distributed`, a group of one."""

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank, self.size, self.local_rank = rank, size, local_rank
        self.children: list[subprocess.Popen[bytes]] = []

    @contextmanager
    def connected(self, store: "dist.Store | None" = None) -> Iterator[None]:
        """Without a store, it meets the other processes where `torchrun` says."""
        with self._reporting_losses(), _new_threads_yielding():
            dist.init_process_group(
                "gloo", store=store, rank=self.rank, world_size=self.size, timeout=_UPDATE_TIMEOUT
            )
        try:
            with self._reporting_losses(), _new_threads_yielding():
                self._calls = dist.new_group(timeout=_CALL_TIMEOUT)
            yield
        finally:
            self._calls = None
            dist.destroy_process_group()

    def averaged(self, values: torch.Tensor) -> torch.Tensor:
        """The mean over all processes. It passes through the CPU, so that Gloo serves every device."""
        total = values.to("cpu", copy=True)
        with self._reporting_losses():
            dist.all_reduce(total)
        return total.div_(self.size).to(values.device)

    def broadcast(self, message: Any = None) -> Any:
        """Returns the leader's message in every process."""
        messages = [message]
        if self.size > 1:
            with self._reporting_losses():
                dist.broadcast_object_list(messages, src=0, group=self._calls)
        return messages[0]

    def agree(self, refusal: str | None = None) -> None:
        """Raises a ValueError in the leader if any process refuses its input, such as a missing file."""
        refusals = [refusal] * self.size
        if self.size > 1:
            with self._reporting_losses():
                dist.all_gather_object(refusals, refusal, group=self._calls)
        for rank, each in enumerate(refusals):
            if each is not None and not self.rank:
                raise ValueError(f"in worker process {rank}: {each}")

    @contextmanager
    def _reporting_losses(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:  # Gloo raises no more specific class.
            time.sleep(0.5 * bool(self.children))  # A child's sockets close just before its status is known.
            raise self.loss() from error

    def loss(self) -> TrainingError:
        ended = [(rank, each.returncode) for rank, each in enumerate(self.children, 1) if each.poll()]
        who = "another process of this run died, or cannot be reached"
        if ended:
            rank, status = ended[0]
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            who = f"worker process {rank} {how}"
        return TrainingError(f"{who}. The run has stopped, and --resume goes on from its last checkpoint")


def launched_by_torchrun() -> bool:
    return dist.is_available() and dist.is_torchelastic_launched() and int(os.environ["WORLD_SIZE"]) > 1


def is_follower() -> bool:
    return launched_by_torchrun() and int(os.environ["RANK"]) > 0


@contextmanager
def process_group(processes: int) -> Iterator[Group]:
    """Joins the processes that `torchrun` started, or starts this machine's followers and ends them after."""
    if launched_by_torchrun():
        if processes > 1:
            raise ValueError("under torchrun, leave processes out: its --nproc-per-node sets their number")
        group = Group(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))
        with group.connected():
            yield group
    elif processes == 1:
        yield Group()
    else:
        group = Group(0, processes)
        with ExitStack() as stack:
            file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "store"
            stack.enter_context(_on_loopback())
            stack.callback(_end_children, group)
            store = dist.FileStore(str(file), processes)
            _start_children(group, store, file)
            stack.enter_context(group.connected(store))
            yield group


@contextmanager
def local_follower(file: str, rank: int, size: int) -> Iterator[Group]:
    """The other end of `process_group`, in a process that it started."""
    group, store = Group(rank, size, rank), dist.FileStore(file, size)
    store.set(f"ready {rank}", "")
    with group.connected(store):
        yield group


def _start_children(group: Group, store: "dist.Store", file: Path) -> None:
    """Each gets a process group of its own, so that Ctrl-C reaches only the leader, which then ends them."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(each or "." for each in sys.path)}
    for rank in range(1, group.size):
        command = [sys.executable, "-P", "-m", _FOLLOWER, str(file), str(rank), str(group.size)]
        group.children.append(subprocess.Popen(command, env=environment, stdout=2, **_OWN_GROUP))
    while not store.check([f"ready {rank}" for rank in range(1, group.size)]):
        if any(each.poll() is not None for each in group.children):
            raise group.loss()
        time.sleep(0.05)


def _end_children(group: Group) -> None:
    for child in group.children:
        with suppress(ProcessLookupError):
            child.kill()
        child.wait()


@contextmanager
def _new_threads_yielding() -> Iterator[None]:
    """On Linux, threads that start meanwhile do not preempt others when they wake.

    With every core busy, a message takes about four times as long if Gloo's threads preempt each other.
    """
    if sys.platform != "linux" or os.sched_getscheduler(0) != os.SCHED_OTHER:
        yield
        return
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Gloo would otherwise listen on the machine's network address, where anyone could connect."""
    name, before = "GLOO_SOCKET_IFNAME", os.environ.get("GLOO_SOCKET_IFNAME")
    interfaces = psutil.net_if_addrs().items()
    os.environ[name] = next(each for each, own in interfaces if any(a.address == "127.0.0.1" for a in own))
    try:
        yield
    finally:
        del os.environ[name]
        os.environ.update({} if before is None else {name: before})
