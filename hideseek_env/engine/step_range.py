"""The engine's main loop: it steps or resets a range of envs, a block of them at a time.

All envs of a block take one stage of a step before any takes the next. Each stage is then a short loop, which
knows what memory it will need. An env's result does not depend on the others. A stage is given `first`, the
block's first env, and `envs`, a set of those from there on.
"""

from typing import Any

from hideseek_env.engine.compiler.intrinsics import copy_bytes, fill, pop, scratch
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs, specialized
from hideseek_env.engine.grid import MOST_IN_A_BLOCK
from hideseek_env.engine.observe.critic_state import write_compact_state
from hideseek_env.engine.observe.perceive import perceive
from hideseek_env.engine.prefetching import (
    prefetch_actions,
    prefetch_flare_heat,
    prefetch_game,
    prefetch_hiders,
)
from hideseek_env.engine.rules.flares import add_flare_heat, burn_out_and_shoot
from hideseek_env.engine.rules.reset import reset
from hideseek_env.engine.rules.tick import play
from hideseek_env.engine.state import PLAIN_RULES, RESET, RESTART, SKIP, STEP_AND_RESTART, TWO_AGAINST_TWO
from hideseek_env.engine.variants import end_of_same_rules, with_rules_of

_FASTEST = PLAIN_RULES | TWO_AGAINST_TWO
_AHEAD = 8  # How many envs ahead a game is prefetched.
_MOST_ENVS = 64  # In a block, so that a set of its envs is one word.


@helper
def step_range(world: KernelArgs, first: int, end: int, backwards: int) -> None:
    """Steps each run of envs that share their rules, so that a block has one set of rules.

    The loop is compiled for any game, and twice more with constants.

    Every other run of the kernel takes the blocks `backwards`, and so begins with those still in the cache.
    """
    while first < end:
        own, last = with_rules_of(world, first), end_of_same_rules(world, first, end)
        holding = world.usual_sets & own.variant_sets
        if holding & _FASTEST == _FASTEST:
            _loop(specialized(own, _FASTEST), first, last, backwards, holding)
        elif holding & PLAIN_RULES:
            _loop(specialized(own, PLAIN_RULES), first, last, backwards, holding)
        else:
            _loop(own, first, last, backwards, holding)
        first = last


@inline
def _loop(world: KernelArgs, start: int, end: int, backwards: int, holding: int) -> None:
    size, shooters = min(MOST_IN_A_BLOCK // world.rules.agents, _MOST_ENVS), scratch()
    blocks = (end - start + size - 1) // size
    for block in range(blocks):
        at = blocks - 1 - block if backwards else block
        first, last = start + (end - start) * at // blocks, start + (end - start) * (at + 1) // blocks
        changed = flaring = ended = 0
        prefetch_actions(world, first, last)
        for i in range(last - first):
            e, order = first + i, world.orders[first + i]
            prefetch_game(world, min(e + _AHEAD, end - 1))
            if order == SKIP:
                continue
            changed |= 1 << i
            _clear_results(world, e)
            if order >= RESET:
                _restart(world, e, order == RESTART)
                continue
            flares_due, shooters[i] = play(world, e)
            flaring |= flares_due << i
            if world.games[e].over and order == STEP_AND_RESTART:
                ended |= 1 << i
        _update_flares(world, first, flaring, shooters)
        while changed:  # A second time for those that restart.
            perceive(world, first, changed, holding)
            changed = ended
            while ended:
                i, ended = pop(ended)
                _restart(world, first + i, True)


@inline
def _update_flares(world: KernelArgs, first: int, envs: int, shooters: Any) -> None:
    """`shooters` has a set of hiders for each env. Each pass prefetches for the next."""
    rest = envs
    while rest:
        i, rest = pop(rest)
        prefetch_hiders(world, first + i)
    rest = envs
    while rest:
        i, rest = pop(rest)
        burn_out_and_shoot(world, first + i, shooters[i])
        prefetch_flare_heat(world, first + i, shooters[i])
    while envs:
        i, envs = pop(envs)
        add_flare_heat(world, first + i, shooters[i])


@inline
def _clear_results(world: KernelArgs, e: int) -> None:
    world.terminated[e] = world.truncated[e] = False
    fill(world.rewards, (e, 0), world.rewards.strides[0], 0)
    if world.games[e].has_catches:
        world.games[e].has_catches = False
        for a in range(world.rules.agents):
            world.agents[e, a].caught_by = 0


@helper
def _restart(world: KernelArgs, e: int, keeps_final: bool) -> None:
    """Begins the next episode, after keeping what the ended one last showed if it is asked to."""
    if keeps_final:
        world.final_games[e] = world.games[e]
        write_compact_state(world, e, world.final_states)
        for a in range(world.rules.agents):
            world.agents[e, a].saw = world.sees[e, a]
        copy_bytes(world.final_obs, (e, 0, 0), world.obs, (e, 0, 0), world.obs.strides[0])
    reset(world, e)
