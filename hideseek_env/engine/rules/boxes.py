"""Boxes: pushing, pulling and locking them, and remembering where they were."""

from typing import Any

from hideseek_env.engine.compiler.intrinsics import fill, has, pop, scratch, signed
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import bits, blockers, members, memory_owner, on_map, place, set_bit, terrain
from hideseek_env.engine.rules.moves import shift
from hideseek_env.engine.state import HIDERS, LOCK, PULL, REAL, SEEKERS, SPOTS, WALLS

Rectangle = tuple[int, int, int, int]  # Top, left, height, width.


@inline
def _extent(box: Any) -> Rectangle:
    return signed(box.top), signed(box.left), signed(box.height), signed(box.width)


@inline
def _covers(box: Rectangle, row: int, col: int) -> bool:
    return (box[0] <= row) & (row < box[0] + box[2]) & (box[1] <= col) & (col < box[1] + box[3])


@inline
def _overlap(first: Rectangle, second: Rectangle) -> Rectangle:
    top, left = max(first[0], second[0]), max(first[1], second[1])
    bottom, right = (
        min(first[0] + first[2], second[0] + second[2]),
        min(first[1] + first[3], second[1] + second[3]),
    )
    return top, left, max(bottom - top, 0), max(right - left, 0)


@inline
def _intersect(first: Rectangle, second: Rectangle) -> bool:
    shared = _overlap(first, second)
    return shared[2] * shared[3] > 0


@inline
def _moved(world: KernelArgs, box: Rectangle, move: int) -> Rectangle:
    return box[0] + world.offsets[move, 0], box[1] + world.offsets[move, 1], box[2], box[3]


@helper
def erase_boxes(world: KernelArgs, e: int, layer: int) -> None:
    """Empties a layer of box cells, touching only the bytes that have any."""
    for index in range(world.rules.boxes):
        top, left, height, width = _extent(world.boxes[e, layer, index])
        for row in range(top, top + height):
            fill(world.box_cells, (e, layer, row, left >> 3), ((left + width - 1) >> 3) - (left >> 3) + 1, 0)


@helper
def draw_boxes(world: KernelArgs, e: int, layer: int) -> None:
    for index in range(world.rules.boxes):
        top, left, height, width = _extent(world.boxes[e, layer, index])
        for row in range(top, top + height):
            for col in range(left, left + width):
                set_bit(world.box_cells, e, layer, row, col)


@inline
def _in_sight(world: KernelArgs, e: int, a: int, box: Rectangle, unless: Rectangle) -> bool:
    """Whether the agent sees a cell of one rectangle that is not in the other."""
    row, col = place(world, e, a)
    radius = world.rules.radius
    top, left, height, width = _overlap(box, (row - radius, col - radius, 2 * radius + 1, 2 * radius + 1))
    for r in range(top, top + height):
        for c in range(left, left + width):
            if has(world.sight[e, a, r - row + radius], c - col + radius) and not _covers(unless, r, c):
                return True
    return False


@helper
def remember_boxes(world: KernelArgs, e: int, a: int, layer: int) -> bool:
    """Notes the boxes in sight, and forgets those seen to be gone. Returns whether its memory changed."""
    changed = False
    for index in range(world.rules.boxes):
        real, known = world.boxes[e, REAL, index], world.boxes[e, layer, index]
        if _extent(real) == _extent(known) and real.lock == known.lock:
            continue
        seen = _in_sight(world, e, a, _extent(real), (0, 0, 0, 0))
        if seen or _in_sight(world, e, a, _extent(known), _extent(real)):
            if not changed:
                erase_boxes(world, e, layer)
            changed = True
            if seen:
                world.boxes[e, layer, index] = real
            else:
                known.height = 0
    if changed:
        draw_boxes(world, e, layer)
    return changed


@inline
def _box_beside(world: KernelArgs, e: int, a: int, layer: int, side: int) -> int:
    """The index of the box to the agent's north, east, south or west, or -1."""
    row, col = place(world, e, a)
    row, col = row + world.offsets[1 + 2 * side, 0], col + world.offsets[1 + 2 * side, 1]
    if bits(world.box_cells, e, layer, row, col, 1):
        for index in range(world.rules.boxes):
            if _covers(_extent(world.boxes[e, layer, index]), row, col):
                return index
    return -1


@inline
def _direction(verb: int, side: int) -> int:
    """The move that box and agent both make."""
    return 1 + 2 * ((side + 2) % 4 if verb == PULL else side)


@helper
def _can_handle(
    world: KernelArgs, e: int, team: int, a: int, layer: int, index: int, verb: int, side: int
) -> bool:
    """Whether locks, walls, spots and boxes allow it. Agents are left out, as a mask must not show them."""
    box = world.boxes[e, layer, index]
    if box.lock == 1 + (1 - team):
        return False
    if verb == LOCK:
        return True
    speed = world.rules.seeker_speed if team == SEEKERS else world.rules.hider_speed
    if not speed or (team == HIDERS and not world.games[e].preparation):
        return False
    move = _direction(verb, side)
    row, col = place(world, e, a)
    row, col = row + world.offsets[move, 0], col + world.offsets[move, 1]
    if terrain(world, e, team, row, col, 1) or (
        verb == PULL and bits(world.box_cells, e, layer, row, col, 1)
    ):
        return False
    top, left, height, width = _moved(world, _extent(box), move)
    for row in range(top, top + height):
        for col in range(left, left + width):
            blocked = blockers(world, e, WALLS, layer, row, col, 1) | terrain(world, e, SPOTS, row, col, 1)
            if blocked and not _covers(_extent(box), row, col):
                return False
    return True


@helper
def mask_boxes(world: KernelArgs, e: int, team: int, a: int, at: int) -> None:
    """Unmasks, from `at` on, what the agent believes it can do to the boxes beside it."""
    layer = 1 + memory_owner(world, team, a)
    for side in range(4):
        index = _box_beside(world, e, a, layer, side)
        if index >= 0:
            for verb in range(world.rules.box_uses // 4):
                world.masks[e, a, at + 4 * verb + side] = _can_handle(
                    world, e, team, a, layer, index, verb, side
                )


@helper
def handle_boxes(world: KernelArgs, e: int, team: int, box_users: int) -> None:
    """Locks boxes and then moves them, for a set of members, after their team mates have walked.

    Members that move one box the same way go together or not at all. Moves that need the same box
    or the same cell all fail.
    """
    first = members(world, team)[0]
    boxes, moves, locks = scratch(), scratch(), scratch()
    movers = lockers = 0
    while box_users:
        member, box_users = pop(box_users)
        verb, side = divmod(world.checked_actions[e, first + member, world.rules.use_part] - 1, 4)
        index = boxes[member] = _box_beside(world, e, first + member, REAL, side)
        if index >= 0 and _can_handle(world, e, team, first + member, REAL, index, verb, side):
            if verb == LOCK:
                lockers |= 1 << member
                locks[member] = 0 if world.boxes[e, REAL, index].lock else 1 + team
            else:
                movers |= 1 << member
                moves[member] = _direction(verb, side)
    while lockers:
        member, lockers = pop(lockers)
        world.boxes[e, REAL, boxes[member]].lock = locks[member]

    rest = unhindered = movers
    while rest:
        member, rest = pop(rest)
        if _meets_agent(
            world, e, team, boxes[member], moves[member], _partners(movers, member, boxes, moves)
        ):
            unhindered ^= 1 << member
    rest = winners = unhindered
    while rest:
        member, rest = pop(rest)
        partners = _partners(unhindered, member, boxes, moves)
        goal = _moved(world, _extent(world.boxes[e, REAL, boxes[member]]), moves[member])
        rivals = unhindered & ~partners
        while rivals:
            rival, rivals = pop(rivals)
            row, col = place(world, e, first + rival)
            if (
                boxes[rival] == boxes[member]
                or _intersect(goal, _moved(world, _extent(world.boxes[e, REAL, boxes[rival]]), moves[rival]))
                or _intersect(goal, _moved(world, (row, col, 1, 1), moves[rival]))
            ):
                winners &= ~(partners | _partners(unhindered, rival, boxes, moves))

    if winners:
        erase_boxes(world, e, REAL)
        rest = winners
        while rest:
            member, rest = pop(rest)
            shift(world, e, first + member, moves[member])
            if not _partners(rest, member, boxes, moves):
                box = world.boxes[e, REAL, boxes[member]]
                box.top, box.left, _, _ = _moved(world, _extent(box), moves[member])
        draw_boxes(world, e, REAL)


@inline
def _partners(movers: int, member: int, boxes: Any, moves: Any) -> int:
    """The set of movers that move the same box as this member, in the same direction."""
    partners = 0
    while movers:
        other, movers = pop(movers)
        partners |= (boxes[other] == boxes[member] and moves[other] == moves[member]) << other
    return partners


@inline
def _meets_agent(world: KernelArgs, e: int, team: int, index: int, move: int, partners: int) -> bool:
    goal = _moved(world, _extent(world.boxes[e, REAL, index]), move)
    for other_team in (SEEKERS, HIDERS):
        others = on_map(world, e, other_team) & ~(partners if other_team == team else 0)
        while others:
            other, others = pop(others)
            row, col = place(world, e, members(world, other_team)[0] + other)
            if _covers(goal, row, col):
                return True
    return False
