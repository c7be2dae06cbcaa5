"""The kernels that write the true state of every game, each under its own rules."""

from typing import Any

from hideseek_env.engine.compiler.kernel import Kernel
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.observe.critic_state import (
    _write_agents_and_time,
    _write_planes,
    write_compact_state,
)
from hideseek_env.engine.variants import with_rules_of


@Kernel
def write_states(world: KernelArgs, out: Any) -> None:
    for e in range(len(out)):
        _write_agents_and_time(with_rules_of(world, e), e, out, _write_planes(world, e, out))


@Kernel
def write_compact_states(world: KernelArgs, out: Any) -> None:
    for e in range(len(out)):
        write_compact_state(with_rules_of(world, e), e, out)
