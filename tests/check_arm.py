"""Checks that an emulated ARM machine plays every game exactly as this machine does: `make arm`.

It needs Debian and its package qemu-user, but not root. Debian's arm64 Python and the aarch64 wheels
are unpacked into build/arm64, once. Delete that folder to fetch them again.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build" / "arm64"
SYSTEM, WHEELS, APT = FOLDER / "system", FOLDER / "wheels", FOLDER / "apt"
QEMU = shutil.which("qemu-aarch64") or shutil.which("qemu-aarch64-static")
# A server's core. QEMU's default core has pointer authentication, which is slow to emulate.
ARM_PYTHON = [QEMU, "-cpu", "neoverse-n1", "-L", SYSTEM, SYSTEM / "usr" / "bin" / "python3"]


def unpack_python() -> None:
    """Downloads with a package database of its own, so that the system's stays as it is."""
    for name in ("lists", "archives"):
        (APT / name / "partial").mkdir(parents=True, exist_ok=True)
    (APT / "status").touch()
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": APT,
        "Dir::State::status": APT / "status",
        "Dir::Cache": APT,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    subprocess.run([*apt, "update"], check=True)
    download = ["install", "--download-only", "--no-install-recommends", "python3", "libstdc++6"]
    subprocess.run([*apt, *download], check=True)
    for package in (APT / "archives").glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, SYSTEM], check=True)
    if not (SYSTEM / "lib").exists():  # From Debian 13 on, packages have their libraries in /usr alone.
        (SYSTEM / "lib").symlink_to("usr/lib")


def unpack_wheels() -> None:
    """Takes the versions that are installed here, so that only the processor differs."""
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    names = [re.match(r"[\w-]+", requirement)[0] for requirement in requirements]
    python_version = (SYSTEM / "usr" / "bin" / "python3").resolve().name.removeprefix("python")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--upgrade", "--target", WHEELS]
    platforms = [f"--platform=manylinux{glibc}_aarch64" for glibc in ("2014", "_2_26", "_2_27", "_2_28")]
    target = ["--only-binary=:all:", f"--python-version={python_version}", *platforms]
    subprocess.run([*pip, *target, *(f"{name}=={version(name)}" for name in names)], check=True)


def play(python: list, **variables: str) -> dict:
    command = [*python, ROOT / "tests" / "random_play.py"]
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


def main() -> None:
    if not QEMU:
        sys.exit("qemu-aarch64 is not on the PATH: install Debian's package qemu-user")
    if not (FOLDER / "unpacked").exists():
        unpack_python()
        unpack_wheels()
        (FOLDER / "unpacked").touch()
    here = play([sys.executable])
    arm = play(ARM_PYTHON, PYTHONPATH=f"{ROOT}:{WHEELS}", NUMBA_CACHE_DIR=str(FOLDER / "numba"))
    for game, expected in here["games"].items():
        different = [name for name in expected if arm["games"][game][name] != expected[name]]
        verdict = f"{', '.join(different)} differ" if different else "identical"
        print(f"{game}: {verdict} on {here['machine']} and {arm['machine']}")
    sys.exit(arm["games"] != here["games"])


if __name__ == "__main__":
    main()
