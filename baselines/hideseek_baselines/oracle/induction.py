"""Backward induction over all pairs of cells, from the catches outward.

Both tables are uint16[seeker's cell, hider's cell]: how many more moves the seeker needs, with the seeker
or the hider to move. Where it cannot force a catch, they hold NEVER plus its moves to the hider's cell,
so that the seeker still presses on, and the hider keeps its distance.
"""

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, inline

from .board import Board

NEVER = 1 << 15
_UNKNOWN = (1 << 16) - 1


def tables_of(board: Board) -> tuple[np.ndarray, np.ndarray]:
    """With the seeker to move, and with the hider."""
    cells = len(board.catches)
    game = KernelArgs(
        catches=np.ascontiguousarray(board.catches),
        seeker_starts=board.seeker_moves.indptr.astype(np.int32),
        seeker_ends=board.seeker_moves.indices.astype(np.int32),
        hider_starts=board.hider_moves.indptr.astype(np.int32),
        hider_ends=board.hider_moves.indices.astype(np.int32),
        seeker_to_move=np.full((cells, cells), _UNKNOWN, np.uint16),
        hider_to_move=np.full((cells, cells), _UNKNOWN, np.uint16),
        escapes=np.zeros((cells, cells), np.uint16),  # The hider's moves that are not yet known to lose.
        queue=np.zeros(cells * cells, np.int32),
        distances=np.zeros(cells, np.int32),
    )
    if not _solve(game):
        raise ValueError(f"a catch takes {NEVER:,} ticks or more, which is beyond the oracle's table")
    return game.seeker_to_move, game.hider_to_move


@Kernel
def _solve(game: KernelArgs) -> bool:
    """The queue holds the positions that are lost with the hider to move, the quickest first."""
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
        _rank_the_rest(game, seeker)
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
    """A hider whose last escape led to the `lost` cell is lost too, and that escape was its longest."""
    for move in range(game.hider_starts[lost], game.hider_starts[lost + 1]):
        hider = game.hider_ends[move]
        if not game.catches[seeker, hider]:
            game.escapes[seeker, hider] -= 1
            if not game.escapes[seeker, hider]:
                game.hider_to_move[seeker, hider] = ticks
                game.queue[tail], tail = seeker * len(game.catches) + hider, tail + 1
    return tail


@inline
def _rank_the_rest(game: KernelArgs, seeker: int) -> None:
    cells, distances, head, tail = len(game.catches), game.distances, 0, 1
    for cell in range(cells):
        distances[cell] = cells
    game.queue[0], distances[seeker] = seeker, 0
    while head < tail:
        cell, head = game.queue[head], head + 1
        for move in range(game.seeker_starts[cell], game.seeker_starts[cell + 1]):
            near = game.seeker_ends[move]
            if distances[near] == cells:
                game.queue[tail], distances[near], tail = near, distances[cell] + 1, tail + 1
    for hider in range(cells):
        endless = NEVER + distances[hider]
        game.seeker_to_move[seeker, hider] = min(game.seeker_to_move[seeker, hider], endless)
        game.hider_to_move[seeker, hider] = min(game.hider_to_move[seeker, hider], endless)
