"""One map's game as a graph: where each player can move, and which pairs of cells are a catch."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from hideseek_env.maps import GameMap
from hideseek_env.policy_kit import lines_of_sight
from hideseek_env.scenarios import Rules

from ..navigation import blocked_cells, legal_steps
from ..navigation.breadth_first import STEPS

MAX_CELLS = 4096


class GameGraph(NamedTuple):
    """Free cells are numbered in reading order. Moves are symmetric, and staying is among them."""

    numbers: np.ndarray  # [rows, cols]: each cell's number, or -1.
    seeker_moves: sparse.csr_array
    hider_moves: sparse.csr_array
    catches: np.ndarray  # bool[seeker's cell, hider's cell]
    seeker_speed: int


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
        if (cells := int(free_cells(each).sum())) > MAX_CELLS:
            raise ValueError(
                f"the map {each.name!r} has {cells:,} free cells, and the oracle's limit is {MAX_CELLS:,}"
            )


def free_cells(game_map: GameMap) -> np.ndarray:
    return ~blocked_cells(game_map, "seeker", game_map.boxes)


def cell_numbers(game_map: GameMap) -> np.ndarray:
    free = free_cells(game_map)
    return np.where(free, free.cumsum().reshape(free.shape) - 1, -1).astype(np.int32)


def game_graph(game_map: GameMap, rules: Rules) -> GameGraph:
    numbers = cell_numbers(game_map)
    steps = _steps(numbers, numbers < 0)
    hider_moves = _moves(_steps(numbers, blocked_cells(game_map, "hider", game_map.boxes)), rules.hider_speed)
    if rules.capture == "sight":
        catches = _sight(numbers, rules.seeker_vision)
    else:
        catches = _moves(steps, int(rules.capture == "adjacent")).toarray()
    return GameGraph(numbers, _moves(steps, rules.seeker_speed), hider_moves, catches, rules.seeker_speed)


def _steps(numbers: np.ndarray, blocked: np.ndarray) -> sparse.csr_array:
    """bool[free cells, free cells]: the pairs that are one legal step apart."""
    places, exits = np.argwhere(numbers >= 0), legal_steps(blocked)[numbers >= 0]
    cell, step = np.nonzero(np.unpackbits(exits[:, None], axis=1, bitorder="little"))
    ends = numbers[*(places[cell] + STEPS[step]).T]
    return sparse.csr_array((np.ones(len(cell), bool), (cell, ends)), shape=(len(places), len(places)))


def _moves(steps: sparse.csr_array, speed: int) -> sparse.csr_array:
    moves = sparse.eye_array(steps.shape[0], dtype=bool, format="csr")
    for _ in range(speed):
        moves = moves + moves @ steps
    return moves


def _sight(numbers: np.ndarray, vision: int) -> np.ndarray:
    """bool[free cells, free cells]: whether a seeker on the one sees the other."""
    eyes, side = np.argwhere(numbers[None] >= 0), 2 * vision + 1
    others = sliding_window_view(np.pad(numbers, vision, constant_values=-1), (side, side))[numbers >= 0]
    seen = lines_of_sight(numbers[None] < 0, eyes, vision) & (others >= 0)
    sight = np.zeros((len(eyes), len(eyes)), bool)
    sight[np.nonzero(seen)[0], others[seen]] = True
    return sight
