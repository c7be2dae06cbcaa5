"""Each env's own values of the rules that can change in play. See `world.env_rules`."""

from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs, with_variant


@inline
def with_rules_of(world: KernelArgs, e: int) -> KernelArgs:
    """The world as this env plays it. A kernel must call this before it reads a rule that can change."""
    return with_variant(world, world.variant_addresses[e])


@inline
def end_of_same_rules(world: KernelArgs, first: int, end: int) -> int:
    """Where the envs from `first` on stop sharing its rules, or `end`."""
    e = first + 1
    while e < end and world.variant_addresses[e] == world.variant_addresses[first]:
        e += 1
    return e
