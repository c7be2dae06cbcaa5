"""Backward induction over all pairs of cells, from the catches outward.

Both tables are uint16[seeker's cell, hider's cell]: how many more moves the seeker needs, with the seeker
or the hider to move. Where it cannot force a catch, they hold NEVER plus its moves to the hider's cell,
so that the seeker still presses on, and the hider keeps its distance.
"""

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline

from ..navigation import legal_steps
from ..navigation.breadth_first import NO_LIMIT, clear_search, distance_to, new_search, search_from
from .game_graph import GameGraph

NEVER = 1 << 15
_UNKNOWN = (1 << 16) - 1


def solve_graph(graph: GameGraph) -> tuple[np.ndarray, np.ndarray]:
    """Returns the table with the seeker to move, and the table with the hider to move."""
    cells = len(graph.catches)
    game = KernelArgs(
        catches=np.ascontiguousarray(graph.catches),
        seeker_starts=graph.seeker_moves.indptr.astype(np.int32),
        seeker_ends=graph.seeker_moves.indices.astype(np.int32),
        hider_starts=graph.hider_moves.indptr.astype(np.int32),
        hider_ends=graph.hider_moves.indices.astype(np.int32),
        seeker_to_move=np.full((cells, cells), _UNKNOWN, np.uint16),
        hider_to_move=np.full((cells, cells), _UNKNOWN, np.uint16),
        escapes=np.zeros((cells, cells), np.uint16),  # The hider's moves that are not yet known to lose.
        queue=np.zeros(cells * cells, np.int32),
        search=new_search(*graph.numbers.shape),
        exits=legal_steps(graph.numbers < 0).flatten(),
        grid_cells=np.flatnonzero(graph.numbers >= 0),  # Each free cell's number in the search.
        seeker_speed=graph.seeker_speed,
    )
    if not _solve(game):
        raise ValueError(f"a catch takes {NEVER:,} ticks or more, which is beyond the oracle's table")
    return game.seeker_to_move, game.hider_to_move


@Kernel
def _solve(game: KernelArgs) -> bool:
    """Fills in the tables, and returns whether every catch fits in them.

    The queue holds the positions that the hider loses with the hider to move, the quickest first.
    """
    cells, head, tail = len(game.catches), 0, _queue_catches(game)
    while head < tail:
        (arrived, hider), head = divmod(game.queue[head], cells), head + 1
        ticks = game.hider_to_move[arrived, hider] + 1
        if ticks == NEVER:
            return False
        for move in range(game.seeker_starts[arrived], game.seeker_starts[arrived + 1]):
            seeker = game.seeker_ends[move]
            if game.seeker_to_move[seeker, hider] == _UNKNOWN:
                game.seeker_to_move[seeker, hider] = ticks
                if not game.catches[seeker, hider]:
                    tail = _close_escapes(game, seeker, hider, ticks, tail)
    for seeker in range(cells):
        _rank_by_distance(game, seeker)
    return True


@inline
def _queue_catches(game: KernelArgs) -> int:
    cells, tail = len(game.catches), 0
    for seeker in range(cells):
        for hider in range(cells):
            if game.catches[seeker, hider]:
                game.hider_to_move[seeker, hider] = 0
                game.queue[tail], tail = seeker * cells + hider, tail + 1
            else:
                for move in range(game.hider_starts[hider], game.hider_starts[hider + 1]):
                    game.escapes[seeker, hider] += not game.catches[seeker, game.hider_ends[move]]
    return tail


@inline
def _close_escapes(game: KernelArgs, seeker: int, lost: int, ticks: int, tail: int) -> int:
    """A hider whose last escape led to the `lost` cell loses too, and that escape was its longest."""
    for move in range(game.hider_starts[lost], game.hider_starts[lost + 1]):
        hider = game.hider_ends[move]
        if not game.catches[seeker, hider]:
            game.escapes[seeker, hider] -= 1
            if not game.escapes[seeker, hider]:
                game.hider_to_move[seeker, hider] = ticks
                game.queue[tail], tail = seeker * len(game.catches) + hider, tail + 1
    return tail


@inline
def _rank_by_distance(game: KernelArgs, seeker: int) -> None:
    """Fills in the positions with the seeker on this cell from which no catch can be forced."""
    cells, speed = len(game.catches), game.seeker_speed
    tail = search_from(game.search, game.exits, game.grid_cells[seeker], NO_LIMIT if speed else 0)
    for hider in range(cells):
        moves = distance_to(game.search, game.grid_cells[hider])
        if speed > 1:
            moves = (moves + speed - 1) // speed
        endless = NEVER + min(moves, cells)
        game.seeker_to_move[seeker, hider] = min(game.seeker_to_move[seeker, hider], endless)
        game.hider_to_move[seeker, hider] = min(game.hider_to_move[seeker, hider], endless)
    clear_search(game.search, tail)
