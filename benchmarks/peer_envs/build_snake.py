"""Builds PufferLib's snake from the source on PyPI, with its own flags and the raylib that comes with it."""

import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import numpy as np
from setuptools import Extension, setup

home, source = Path(sys.prefix), Path(sys.prefix, "pufferlib-3.0.0")
# Unlike pip, unearth fetches a source archive without running its set-up.
subprocess.run([sys.executable, "-m", "unearth", "--download", home, "pufferlib==3.0.0"], check=True)
with tarfile.open(f"{source}.tar.gz") as archive:
    archive.extractall(home, filter="data")

raylib = source / "raylib-5.5_linux_amd64"
snake = Extension(
    "pufferlib.ocean.snake.binding",
    [str(source / "pufferlib/ocean/snake/binding.c")],
    include_dirs=[np.get_include(), str(raylib / "include")],
    extra_compile_args=["-DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION", "-DPLATFORM_DESKTOP", "-O2", "-flto"],
    extra_link_args=["-fwrapv", "-O2", "-Bsymbolic-functions"],
    extra_objects=[str(raylib / "lib/libraylib.a")],
)
options = ["build_ext", f"--build-lib={source}", f"--build-temp={home / 'build'}"]
setup(name="snake", packages=[], ext_modules=[snake], script_args=options)
Path(sysconfig.get_path("purelib"), "pufferlib.pth").write_text(str(source))
