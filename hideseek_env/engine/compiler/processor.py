"""The processor that Numba compiles for: this machine's, unless Numba's own variables name another."""

from llvmlite import binding
from numba import config


def _features() -> str:
    if config.CPU_FEATURES is not None:
        return config.CPU_FEATURES
    try:
        return binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system.
        return ""


FEATURES = _features()
PROCESSOR = (binding.get_process_triple(), config.CPU_NAME or binding.get_host_cpu_name(), FEATURES)
