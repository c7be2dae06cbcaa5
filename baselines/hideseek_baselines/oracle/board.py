"""One map's game as a graph: where each player can move, and which pairs of cells are a catch."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import area
from hideseek_env.policy_kit import PATTERNS, offsets, shadows, single_steps
from hideseek_env.scenarios import Rules

MOST_CELLS = 4096


class Board(NamedTuple):
    """Free cells are numbered in reading order. Moves are symmetric, and staying is among them."""

    numbers: np.ndarray  # [rows, cols]: each cell's number, or -1.
    seeker_moves: sparse.csr_array
    hider_moves: sparse.csr_array
    catches: np.ndarray  # bool[seeker's cell, hider's cell]


def check_solvable(rules: Rules, maps: tuple[GameMap, ...], seekers: int, hiders: int) -> None:
    """Raises a ValueError that names all that keeps the game from being solved exactly."""
    wanted = {
        "seekers=1": seekers != 1,
        "hiders=1": hiders != 1,
        "turns=alternating": rules.turns != "alternating",
        "a capture other than none": rules.capture == "none",
        "reward=catch": rules.reward != "catch",
        "facing=false with capture by sight": rules.facing and rules.capture == "sight",
        "sprint=0": rules.sprint,
        "preparation=0": rules.preparation,
        "objects=0": rules.objects,
        "movable_boxes=false": rules.movable_boxes and any(each.boxes for each in maps),
        "maps without spots": any(each.spots for each in maps),
    }
    if faults := [need for need, missing in wanted.items() if missing]:
        raise ValueError(f"the oracle cannot solve this game exactly: it needs {', '.join(faults)}")
    for each in maps:
        if (cells := int(free_cells(each).sum())) > MOST_CELLS:
            raise ValueError(
                f"the map {each.name!r} has {cells:,} free cells, and the oracle's limit is {MOST_CELLS:,}"
            )


def free_cells(game_map: GameMap) -> np.ndarray:
    free = ~game_map.walls
    for box in game_map.boxes:
        free[area(box)] = False
    return free


def numbered(game_map: GameMap) -> np.ndarray:
    free = free_cells(game_map)
    return np.where(free, free.cumsum().reshape(free.shape) - 1, -1).astype(np.int32)


def board_of(game_map: GameMap, rules: Rules) -> Board:
    numbers = numbered(game_map)
    steps, hider_steps = _steps(numbers, numbers >= 0), _steps(numbers, (numbers >= 0) & ~game_map.yard)
    if rules.capture == "sight":
        catches = _sight(numbers, rules.seeker_vision)
    else:
        catches = _moves(steps, int(rules.capture == "adjacent")).toarray()
    return Board(numbers, _moves(steps, rules.seeker_speed), _moves(hider_steps, rules.hider_speed), catches)


def _at_offsets(layer: np.ndarray, numbers: np.ndarray, cells: np.ndarray, beyond: int) -> np.ndarray:
    """[free cells, offsets]: a layer's value at each offset from each free cell."""
    margin = int(abs(cells).max())
    found = np.argwhere(numbers >= 0)[:, None] + cells + margin
    return np.pad(layer, margin, constant_values=beyond)[found[..., 0], found[..., 1]]


def _square(radius: int) -> np.ndarray:
    """The offsets of a square, in reading order."""
    return np.argwhere(np.ones((2 * radius + 1, 2 * radius + 1))) - radius


def _steps(numbers: np.ndarray, allowed: np.ndarray) -> sparse.csr_array:
    blocked = _at_offsets(~allowed, numbers, _square(1), True)
    legal = single_steps()[blocked @ (1 << np.arange(9))] * ~blocked[:, 4]
    cell, step = np.nonzero(np.unpackbits(legal[:, None], axis=1, bitorder="little"))
    ends = _at_offsets(numbers, numbers, offsets(1)[1:], -1)[cell, step]
    return sparse.csr_array((np.ones(len(cell), bool), (cell, ends)), shape=(len(legal), len(legal)))


def _moves(steps: sparse.csr_array, speed: int) -> sparse.csr_array:
    moves = sparse.eye_array(steps.shape[0], dtype=bool, format="csr")
    for _ in range(speed):
        moves = moves + moves @ steps
    return moves


def _sight(numbers: np.ndarray, vision: int) -> np.ndarray:
    """From the engine's own table of the cells that each blocker, or pair of them, hides."""
    side, square = 2 * vision + 1, _square(vision)
    bits = np.unpackbits(shadows(vision).view(np.uint8), axis=-1, bitorder="little")
    row_bits = 8 * (vision // 4 + 1)
    hides = bits[..., : side * row_bits].reshape(-1, side, row_bits)[..., :side].reshape(-1, side * side)
    blocked = [_at_offsets(numbers < 0, numbers, square + second, True) for second in PATTERNS]
    present = np.hstack([blocked[0] & second for second in blocked])
    others = _at_offsets(numbers, numbers, square, -1)
    seen = (present.astype(np.float32) @ hides.astype(np.float32) == 0) & (others >= 0)
    sight = np.zeros((len(others), len(others)), bool)
    sight[np.nonzero(seen)[0], others[seen]] = True
    return sight
