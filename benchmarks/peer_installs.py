"""Gives each peer an environment of its own, from PyPI, which is kept for later runs."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(__file__).with_name("peer_envs")


class Install(NamedTuple):
    requirements: tuple[str, ...]
    python: tuple[int, int] = (3, 11)  # The oldest that will do.
    build: str = ""  # A script that finishes the job.


INSTALLS = {
    # Its set-up needs torch and downloads from outside PyPI, so the snake alone is built from its source.
    "pufferlib": Install(
        ("numpy<2", "gym==0.23.0", "gymnasium==0.29.1", "setuptools", "unearth"),
        build="build_snake.py",
    ),
    "hide-and-seek-engine": Install(
        ("hide-and-seek-engine==0.5.0", "numpy", "pillow", "pygame", "torch==2.13.0")
    ),
    "envpool": Install(("envpool==1.2.7",), python=(3, 12)),
    "xminigrid": Install(("xminigrid==0.9.3",)),
    "magent2": Install(("magent2==0.3.4",)),
    "multigrid": Install(("multigrid==0.1.0",)),
    "pogema": Install(("pogema==1.4.0",)),
    "minigrid": Install(("minigrid==3.2.0",)),
}


def installed(name: str, folder: Path, newer_python: str) -> Path:
    """The interpreter of the peer's environment, or a ValueError that says why there is none."""
    install, home = INSTALLS[name], folder / name
    python, stamp, log = home / "bin" / "python", home / "installed.txt", folder / f"{name}.log"
    if stamp.exists() and stamp.read_text() == repr(install):
        return python
    base = sys.executable if sys.version_info >= install.python else shutil.which(newer_python)
    if base is None:
        raise ValueError("it needs Python {}.{}: give --newer-python".format(*install.python))
    print(f"Installing {name} in {home}", file=sys.stderr, flush=True)
    commands: list[list[str | Path]] = [
        [base, "-m", "venv", home],
        [python, "-m", "pip", "install", *install.requirements],
    ]
    if install.build:
        commands.append([python, SCRIPTS / install.build])
    with log.open("w") as output:
        for command in commands:
            if subprocess.run(command, stdout=output, stderr=output, cwd=folder).returncode:
                print(f"That failed: see {log}", file=sys.stderr)
                raise ValueError("it did not install")
    stamp.write_text(repr(install))
    return python
