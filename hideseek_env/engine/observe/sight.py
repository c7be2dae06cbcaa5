"""Line of sight.

Blockers cast shadows, which `geometry` works out from the rule. What walls leave visible from a cell
is cast once and then shared by all envs on that map. Boxes add their shadows at every look.
"""

from typing import Any

from hideseek_env.engine.compiler.atomics import acquire, release
from hideseek_env.engine.compiler.intrinsics import has, load_word, pop, scratch
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import bits, in_the_open, members, near, place, terrain
from hideseek_env.engine.state import REAL, WALLS

_CAST = 1 << 62  # This bit of a packed frame's last byte says that the frame has been filled in.


@inline
def look(world: KernelArgs, e: int, team: int, a: int, radius: int) -> None:
    """Works out the agent's frame of cells in sight."""
    row, col = place(world, e, a)
    side, row_bytes = 2 * radius + 1, radius // 4 + 1
    words = side * row_bytes // 8 + 1
    game_map = world.games[e].map
    if not acquire(world.views, (game_map, row, col, 8 * (words - 1))):
        _cast_walls(world, e, row, col)
    facing = world.agents[e, a].facing
    for i in range(side):
        unhidden = load_word(world.views, (game_map, row, col, i * row_bytes))
        world.sight[e, a, i] = unhidden & world.cones[team, facing, i]
    if world.rules.boxes:
        _cast_boxes(world, e, a)


@inline
def members_in_sight(world: KernelArgs, e: int, a: int, team: int, radius: int) -> int:
    """The set of a team's members that the agent sees."""
    row, col = place(world, e, a)
    first = members(world, team)[0]
    nearby = near(world, e, team, row, col, radius) & in_the_open(world, e, team)
    if first <= a < members(world, team)[1]:
        nearby &= ~(1 << (a - first))
    seen = 0
    while nearby:
        member, nearby = pop(nearby)
        other_row, other_col = place(world, e, first + member)
        seen |= has(world.sight[e, a, other_row - row + radius], other_col - col + radius) << member
    return seen


@helper
def _cast_walls(world: KernelArgs, e: int, row: int, col: int) -> None:
    """Fills in the shared view from a cell. Threads that do so at once write the same words."""
    radius, words, game_map = world.rules.radius, world.shadows.shape[3], world.games[e].map
    walls, unhidden = scratch(), scratch()
    for i in range(2 * radius + 1):
        walls[i] = terrain(world, e, WALLS, row - radius + i, col - radius, 2 * radius + 1)
    _cast(world, walls, walls, radius, unhidden)
    unhidden[words - 1] |= _CAST
    for word in range(words):
        release(world.views, (game_map, row, col, 8 * word), unhidden[word])


@helper
def _cast_boxes(world: KernelArgs, e: int, a: int) -> None:
    (row, col), radius = place(world, e, a), world.rules.radius
    side = 2 * radius + 1
    boxes, blocked, unhidden = scratch(), scratch(), scratch()
    any_box = 0
    for i in range(side):
        boxes[i] = bits(world.box_cells, e, REAL, row - radius + i, col - radius, side)
        any_box |= boxes[i]
    if any_box:
        for i in range(side):
            blocked[i] = boxes[i] | terrain(world, e, WALLS, row - radius + i, col - radius, side)
        _cast(world, blocked, boxes, radius, unhidden)
        packed = unhidden.view(world.views.dtype)
        for i in range(side):
            world.sight[e, a, i] &= load_word(packed, (i * (radius // 4 + 1),))


@helper
def _cast(world: KernelArgs, blocked: Any, casters: Any, radius: int, unhidden: Any) -> None:
    """Packs the cells left unhidden by the patterns of `blocked` that have one of `casters` in them."""
    side = 2 * radius + 1
    words = side * (radius // 4 + 1) // 8 + 1
    for word in range(words):
        unhidden[word] = -1
    blocked[side] = casters[side] = 0
    for i in range(side):
        here, below, own, own_below = blocked[i], blocked[i + 1], casters[i], casters[i + 1]
        patterns = (  # As in `geometry.PATTERNS`.
            own,
            here & (here >> 1) & (own | own >> 1),
            here & below & (own | own_below),
            here & (below >> 1) & (own | own_below >> 1),
            here & (below << 1) & (own | own_below << 1),
        )
        for pattern in range(5):
            cells = patterns[pattern]
            while cells:
                j, cells = pop(cells)
                for word in range(words):
                    unhidden[word] &= ~world.shadows[pattern, i, j, word]
