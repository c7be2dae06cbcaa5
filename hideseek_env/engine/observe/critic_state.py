"""The true state of each game as bytes, for centralised critics. `world.global_state` has its bounds."""

from typing import Any

from hideseek_env.engine.compiler.intrinsics import fill, has, signed, store_word
from hideseek_env.engine.compiler.kernel import Kernel, helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import place, spread_layer
from hideseek_env.engine.observe.vector import clock_left, flare_time_left, place_entries, share
from hideseek_env.engine.state import REAL, SPOTS, WALLS
from hideseek_env.engine.variants import with_rules_of

AGENT_ENTRIES, TIME_ENTRIES, CORNER_ENTRIES, OBJECT_ENTRIES = 6, 3, 4, 3


def compact_size(agents: int, boxes: int, objects: int) -> int:
    shared = AGENT_ENTRIES * agents + boxes + TIME_ENTRIES
    return shared + 1 + CORNER_ENTRIES * boxes + OBJECT_ENTRIES * objects


@Kernel
def write_states(world: KernelArgs, out: Any) -> None:
    for e in range(len(out)):
        _write_agents_and_time(with_rules_of(world, e), e, out, _write_planes(world, e, out))


@Kernel
def write_compact_states(world: KernelArgs, out: Any) -> None:
    for e in range(len(out)):
        write_compact_state(with_rules_of(world, e), e, out)


@inline
def write_compact_state(world: KernelArgs, e: int, out: Any) -> None:
    """What follows the planes in the whole state; then the flare timer, the boxes and the objects."""
    rules = world.rules
    at = _write_agents_and_time(world, e, out, 0)
    out[e, at] = flare_time_left(world, e)
    if rules.boxes or rules.objects:
        _write_boxes_and_objects(world, e, out, at + 1)


@inline
def _is_present(world: KernelArgs, e: int, a: int) -> int:
    return 1 if a < world.rules.seekers else has(world.games[e].present, a - world.rules.seekers)


@inline
def _write_agents_and_time(world: KernelArgs, e: int, out: Any, at: int) -> int:
    """Like the other writers, it returns the index after the last entry that it wrote."""
    rules, game = world.rules, world.games[e]
    for a in range(rules.agents):
        row, col = place(world, e, a)
        entries = place_entries(world, row, col) | 1 << 16
        if rules.turn_part or rules.sprint or rules.cooldown:
            agent = world.agents[e, a]
            entries |= signed(agent.facing) << 24 | share(agent.stamina, rules.sprint) << 32
            entries |= share(agent.cooldown, rules.cooldown) << 40
        store_word(out, (e, at), entries * _is_present(world, e, a))  # Later entries overwrite the last two.
        at += AGENT_ENTRIES
    for box in range(rules.boxes):
        out[e, at + box] = world.boxes[e, REAL, box].lock
    at += rules.boxes
    out[e, at] = clock_left(world, e)
    out[e, at + 1] = share(game.preparation, rules.preparation)
    out[e, at + 2] = game.turn
    return at + TIME_ENTRIES


@helper
def _write_boxes_and_objects(world: KernelArgs, e: int, out: Any, at: int) -> None:
    fill(out, (e, at), out.shape[1] - at, 0)
    for index in range(world.rules.boxes):
        box = world.boxes[e, REAL, index]
        if box.height:
            out[e, at], out[e, at + 1] = world.row_shares[box.top], world.col_shares[box.left]
            out[e, at + 2] = world.row_shares[box.top + box.height - 1]
            out[e, at + 3] = world.col_shares[box.left + box.width - 1]
        at += CORNER_ENTRIES
    for index in range(world.games[e].objects):
        hidden = world.objects[e, index]
        if not hidden.found:
            out[e, at], out[e, at + 1] = world.row_shares[hidden.row], world.col_shares[hidden.col]
            out[e, at + 2] = 1
        at += OBJECT_ENTRIES


@inline
def _write_planes(world: KernelArgs, e: int, out: Any) -> int:
    rules, game = world.rules, world.games[e]
    cells = rules.rows * rules.cols
    at = spread_layer(world, world.terrain, game.map, WALLS, out, e, 0)
    fill(out, (e, at), 2 * cells, 0)
    for a in range(rules.agents):
        if _is_present(world, e, a):
            row, col = place(world, e, a)
            out[e, at + cells * (a >= rules.seekers) + _cell_index(world, row, col)] = 1
    at += 2 * cells
    if rules.boxes:
        at = spread_layer(world, world.box_cells, e, REAL, out, e, at)
    if rules.spots:
        at = spread_layer(world, world.terrain, game.map, SPOTS, out, e, at)
    if rules.objects:
        fill(out, (e, at), cells, 0)
        for index in range(game.objects):
            hidden = world.objects[e, index]
            if not hidden.found:
                out[e, at + _cell_index(world, hidden.row, hidden.col)] = 1
        at += cells
    return at


@inline
def _cell_index(world: KernelArgs, row: int, col: int) -> int:
    return (row - world.rules.margin) * world.rules.cols + col - world.rules.margin
