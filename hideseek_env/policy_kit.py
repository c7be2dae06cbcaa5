"""What a compiled policy is written with. The manual's page on policies describes each name."""

from hideseek_env.engine.compiler.intrinsics import (
    EVERY_BYTE,
    count,
    fill,
    has,
    load_word,
    max_bytes,
    pop,
    scratch,
    store_word,
)
from hideseek_env.engine.compiler.kernel import Kernel, helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.geometry import PATTERNS, cones, offsets, shadows, single_steps, targets
from hideseek_env.engine.rng import random_below, random_word
from hideseek_env.engine.state import FARTHEST_OFFSET, FLARE_RANGE, LOCK, PULL, PUSH
from hideseek_env.memory import require_memory

__all__ = [
    "EVERY_BYTE",
    "FARTHEST_OFFSET",
    "FLARE_RANGE",
    "LOCK",
    "PATTERNS",
    "PULL",
    "PUSH",
    "Kernel",
    "KernelArgs",
    "cones",
    "count",
    "fill",
    "has",
    "helper",
    "inline",
    "load_word",
    "max_bytes",
    "offsets",
    "pop",
    "random_below",
    "random_word",
    "require_memory",
    "scratch",
    "shadows",
    "single_steps",
    "store_word",
    "targets",
]
