"""A Ray head and a second node that talk to loopback alone. As a script, it is their `ray` command."""

import secrets
import socket
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

LOOPBACK = "127.0.0.1"


def settings(folder):
    """Turning usage statistics off is not enough to keep Ray from calling out."""
    # Without this file in its home, the head asks the clouds' metadata services where it runs.
    Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {
        "HOME": str(folder),
        "RAY_TMPDIR": str(folder),
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # Else the head reports that reporting is off.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Else each process looks up its route to a public address.
        "RAY_worker_register_timeout_seconds": "600",  # For a busy machine.
        "OMP_NUM_THREADS": "1",
    }


@contextmanager
def two_nodes(folder):
    """Gives the head's address. Each node has one CPU, and so room for one env runner."""
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    head = ["--head", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats", "--no-monitor"]
    with ExitStack() as nodes:
        for name, options in (("head", head), ("second", [f"--address={LOOPBACK}:{port}"])):
            nodes.enter_context(_node(Path(folder, f"{name}.log"), options))
        yield f"{LOOPBACK}:{port}"


@contextmanager
def _node(log, options):
    shared = ["--block", f"--node-ip-address={LOOPBACK}", "--num-cpus=1", "--object-store-memory=200000000"]
    command = [
        sys.executable,
        "-u",
        __file__,
        "start",
        *shared,
        "--dashboard-agent-listen-port=0",
        "--include-log-monitor=false",
        *options,
    ]
    with log.open("w") as output:
        node = psutil.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 180
        while "Ray runtime started" not in log.read_text():
            assert node.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield
    finally:  # `ray stop` would end every Ray process of the machine.
        ours = [node, *node.children(recursive=True)] if node.poll() is None else []
        with suppress(psutil.NoSuchProcess):
            node.terminate()
        for left in psutil.wait_procs(ours, timeout=10)[1]:
            with suppress(psutil.NoSuchProcess):
                left.kill()


if __name__ == "__main__":
    from ray._private import ray_constants, services
    from ray.scripts.scripts import main

    # Ray either keeps to loopback or allows a second node. Its children get the first, and this command both.
    ray_constants.ENABLE_RAY_CLUSTER = True
    services.node_ip_address_from_perspective = lambda address=None: LOOPBACK
    main()
