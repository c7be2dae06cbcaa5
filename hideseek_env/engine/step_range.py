"""Carries out the orders of a range of envs, a block of them at a time.

All envs of a block take one stage of a step before any takes the next. Each stage is then a short loop, which
knows what memory it will need. An env's result does not depend on the others. A stage is given `first`, the
block's first env, and `envs`, a set of those from there on.
"""

from hideseek_env.engine.grid import MOST_IN_A_BLOCK
from hideseek_env.engine.compiler.kernel_args import Bundle, as_usual
from hideseek_env.engine.rules.flares import tend_flares
from hideseek_env.engine.observe.critic_state import write_compact_state
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.observe.perceive import perceive
from hideseek_env.engine.observe.tuned.perceive_block import perceive_squares
from hideseek_env.engine.rules.reset import reset
from hideseek_env.engine.state import RESET, RESTART, SKIP, STEP_AND_RESTART
from hideseek_env.engine.rules.tick import play
from hideseek_env.engine.compiler.intrinsics import fill, pop, prefetch, scratch

_AHEAD = 8  # Envs.
_MOST_ENVS = 64  # A set of them is a word.


@helper
def carry_out(world: Bundle, first: int, end: int, backwards: int) -> None:
    """The loop is compiled three times, so that in the usual games a mechanic that is off costs nothing.

    Every other run takes the blocks `backwards`, and so begins with those that are still in the cache.
    """
    if world.usual == 2:
        _loop(as_usual(world, 2), first, end, backwards)
    elif world.usual == 1:
        _loop(as_usual(world, 1), first, end, backwards)
    else:
        _loop(world, first, end, backwards)


@inline
def _loop(world: Bundle, start: int, end: int, backwards: int) -> None:
    size, shooters = min(MOST_IN_A_BLOCK // world.rules.agents, _MOST_ENVS), scratch()
    blocks = (end - start + size - 1) // size
    for block in range(blocks):
        at = blocks - 1 - block if backwards else block
        first, last = start + (end - start) * at // blocks, start + (end - start) * (at + 1) // blocks
        changed = flaring = ended = 0
        _ask_for_actions(world, first, last)
        for i in range(last - first):
            e, order = first + i, world.orders[first + i]
            _expect_game(world, min(e + _AHEAD, end - 1))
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
        tend_flares(world, first, flaring, shooters)
        while changed:  # A second time for those that restart.
            _perceive(world, first, changed)
            changed = ended
            while ended:
                i, ended = pop(ended)
                _restart(world, first + i, True)


@inline
def _ask_for_actions(world: Bundle, first: int, end: int) -> None:
    """All at once: another core wrote them, and a line from there can take as long as a whole env's step."""
    each = world.rules.agents * world.checked.shape[2]
    for i in range(first * each, end * each, 32):
        prefetch(world.flat_checked, i)


@inline
def _expect_game(world: Bundle, e: int) -> None:
    prefetch(world.games, e)
    prefetch(world.cells, (e, 0))
    prefetch(world.masks, (e, 0, 0))


@inline
def _clear_results(world: Bundle, e: int) -> None:
    world.terminated[e] = world.truncated[e] = False
    fill(world.rewards, (e, 0), world.rewards.strides[0], 0)
    if world.games[e].has_catches:
        world.games[e].has_catches = False
        for a in range(world.rules.agents):
            world.agents[e, a].caught_by = 0


@inline
def _perceive(world: Bundle, first: int, envs: int) -> None:
    if world.rules.square_frame:
        perceive_squares(world, first, envs)
        return
    while envs:
        i, envs = pop(envs)
        perceive(world, first + i)


@helper
def _restart(world: Bundle, e: int, keeps_final: bool) -> None:
    """Begins the next episode, after keeping what the ended one last showed if it is asked to."""
    if keeps_final:
        world.final_games[e] = world.games[e]
        write_compact_state(world, e, world.final_states)
        for a in range(world.rules.agents):
            world.agents[e, a].saw = world.sees[e, a]
            for i in range(world.obs.shape[2]):
                world.final_obs[e, a, i] = world.obs[e, a, i]
    reset(world, e)
