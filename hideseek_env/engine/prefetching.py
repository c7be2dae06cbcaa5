"""Asks for memory shortly before the rules need it. Nothing here changes a result."""

from typing import Any

from hideseek_env.engine.compiler.intrinsics import CACHE_LINE, pop, prefetch, prefetch_lines
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import place
from hideseek_env.engine.rules.flares import flare_of
from hideseek_env.engine.state import FLARE_RANGE, WALLS

VIEWS_AHEAD, _HEAT_AHEAD = 24, 8  # How many listed agents ahead these are prefetched.
_MOST_AGENTS_PREFETCHED = 8  # With more, the changes of their heat overlap enough by themselves.


@inline
def prefetch_actions(world: KernelArgs, first: int, end: int) -> None:
    """All at once: another core wrote them, and a line from there can take as long as a whole env's step."""
    each = world.rules.agents * world.checked_actions.shape[2]
    for i in range(first * each, end * each, CACHE_LINE // 2):
        prefetch(world.flat_checked_actions, i)


@inline
def prefetch_game(world: KernelArgs, e: int) -> None:
    prefetch(world.games, e)
    prefetch(world.cells, (e, 0))
    prefetch(world.masks, (e, 0, 0))


@inline
def prefetch_hiders(world: KernelArgs, e: int) -> None:
    """Their records, and the walls round them, where their flares will land."""
    for a in range(world.rules.seekers, world.rules.agents):
        row, col = place(world, e, a)
        prefetch(world.agents, (e, a))
        prefetch(world.terrain, (world.games[e].map, WALLS, row, col >> 3))


@inline
def prefetch_flare_heat(world: KernelArgs, e: int, shooters: int) -> None:
    """The heat that their flares will change."""
    agents, (_, size, stride, _) = world.rules.agents, world.heat.strides
    while shooters and agents <= _MOST_AGENTS_PREFETCHED:
        hider, shooters = pop(shooters)
        row, col = flare_of(world, e, hider)
        corner = (row - FLARE_RANGE) * stride + col - FLARE_RANGE
        for a in range(agents):
            _prefetch_heat(world, (e * agents + a) * size + corner, 2 * FLARE_RANGE + 1)


@inline
def prefetch_first_agents(world: KernelArgs, agents: Any, listed: int) -> None:
    """It also pads the list of active agents, so that `prefetch_agent_ahead` needs no test for its end."""
    for i in range(min(VIEWS_AHEAD, listed)):
        _prefetch_view(world, agents[i].view_index)
        agents[max(VIEWS_AHEAD, listed) + i].view_index = 0
    for i in range(min(_HEAT_AHEAD, listed)):
        _prefetch_heat(world, agents[i].corner, 2 * world.rules.radius + 1)
        agents[max(_HEAT_AHEAD, listed) + i].corner = 0


@inline
def prefetch_agent_ahead(world: KernelArgs, agents: Any, i: int) -> None:
    _prefetch_view(world, agents[i + VIEWS_AHEAD].view_index)
    _prefetch_heat(world, agents[i + _HEAT_AHEAD].corner, 2 * world.rules.radius + 1)


@inline
def _prefetch_view(world: KernelArgs, view: int) -> None:
    prefetch(world.view_words, view)
    if world.rules.frame_words > 1:
        prefetch(world.view_words, view + 2 * world.rules.frame_words - 1)


@inline
def _prefetch_heat(world: KernelArgs, corner: int, side: int) -> None:
    """The heat of a square. On a narrow map its rows share cache lines, so fewer prefetches cover it."""
    stride = world.heat.strides[2]
    if 3 * stride <= 2 * CACHE_LINE:
        prefetch_lines(world.flat_heat, corner, 2 * side // 3)
    else:
        for row in range(side - 1):  # It goes down a diagonal, as a row may span two cache lines.
            prefetch(world.flat_heat, corner + row * (stride + 1))
    prefetch(world.flat_heat, corner + (side - 1) * stride + side)
