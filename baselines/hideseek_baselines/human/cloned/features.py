"""What each of the eight moves offers a searcher, from what it has seen so far.

A case is one searcher at one time. A cell is `row * width + col`, and its exits have a bit for each move.
"""

from typing import Any, NamedTuple

import numpy as np

from hideseek_env.policy_kit import Kernel, KernelArgs, offsets, pop

NOWHERE = -1
STEPS = offsets(1)[1:].astype(np.int64)
_WAYS = STEPS / np.hypot(*STEPS.T)[:, None]
_COSINES = np.vstack([np.zeros(8), _WAYS @ _WAYS.T]).astype(np.float32)  # By the last move, or 0 for none.
_FADES = (0.5, 0.8)  # What each further step leaves of an unseen cell's pull.
_HORIZON = 24  # Steps beyond the nearest unseen cell, past which none pulls.


class Cases(NamedTuple):
    exits: np.ndarray  # uint8[maps, cells].
    width: int
    maps: np.ndarray  # All the rest are [cases, ...].
    boxes: np.ndarray  # [boxes, 4], as `TeamView.boxes`.
    here: np.ndarray
    quarry: np.ndarray  # The cell of what is sought, once it is seen, or NOWHERE.
    unseen: np.ndarray  # bool[cells].
    trodden: np.ndarray  # bool[cells].
    last_move: np.ndarray  # From 1 to 8, or 0.
    news: np.ndarray  # Whether the last move showed floor that was unseen.


def features_of(cases: Cases) -> dict[str, np.ndarray]:
    """By name, float32[cases, 8]."""
    extra, pulls, to_quarry = _survey(cases)
    cosines = _COSINES[cases.last_move]
    onward, back = np.maximum(cosines, 0), np.maximum(-cosines, 0)
    beside = (cases.here[:, None] + STEPS @ [cases.width, 1]) % cases.exits.shape[1]
    trodden = np.take_along_axis(cases.trodden, beside, axis=1)
    found, news = np.any(to_quarry, axis=1, keepdims=True), cases.news[:, None]
    useful = (extra <= _HORIZON) & ~found
    shares = pulls / np.maximum(pulls.max(axis=2, keepdims=True), 1e-30) * ~found[:, None]
    features = {
        "onward": onward,
        "back": back,
        "trodden": trodden,
        "to_nearest_unseen": (extra == 0) & ~found,
        "to_any_unseen": useful,
        "to_quarry": to_quarry,
        "to_unseen_though_found": (extra == 0) & found,
        "further": np.log1p(extra) * useful,
        **{f"pull_{fade}": shares[:, i] for i, fade in enumerate(_FADES)},
        "log_pull": np.log(shares[:, -1] + 0.01) * useful,
        "onward_to_unseen": onward * useful,
        "back_to_unseen": back * useful,
        "trodden_to_unseen": trodden * useful,
        "onward_once_found": onward * found,
        "back_once_found": back * found,
        "onward_on_news": onward * news * ~found,
        "back_on_news": back * news * ~found,
    }
    return {name: values.astype(np.float32) for name, values in features.items()}


def _survey(cases: Cases) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What lies along the shortest paths that begin with each move.

    That is how much farther their first unseen cell is than the nearest of all, the pull of their unseen
    cells at each fade, and whether one leads to the quarry.
    """
    count, cells = cases.unseen.shape
    extra = np.full((count, 8), _HORIZON + 1, np.int64)
    pulls, to_quarry = np.zeros((count, len(_FADES), 8)), np.zeros((count, 8), bool)
    _search(
        KernelArgs(
            **{
                name: np.array(getattr(cases, name), np.int64) for name in ("maps", "boxes", "here", "quarry")
            },
            exits=cases.exits,
            unseen=cases.unseen,
            width=cases.width,
            strides=STEPS @ [cases.width, 1],
            fading=np.power.outer(_FADES, np.arange(_HORIZON + 1)),
            queue=np.zeros(cells, np.int64),
            rings=np.zeros(cells, np.int32),
            ways=np.zeros(cells, np.uint8),
            extra=extra,
            pulls=pulls,
            to_quarry=to_quarry,
        )
    )
    return extra, pulls, to_quarry


@Kernel
def _search(survey: KernelArgs) -> None:
    """Breadth first. A cell's ring is its distance + 1, and its ways are the first moves that lead to it."""
    queue, rings, ways = survey.queue, survey.rings, survey.ways
    for case in range(len(survey.here)):
        for cell in range(len(rings)):
            rings[cell] = 0
        for box in range(survey.boxes.shape[1]):
            edges = survey.boxes[case, box]
            for row in range(max(edges[0], 0), edges[2] + 1):
                for col in range(edges[1], edges[3] + 1):
                    rings[row * survey.width + col] = -1
        start, quarry = survey.here[case], survey.quarry[case]
        queue[0], rings[start], ways[start] = start, 1, 0
        head, tail, nearest = 0, 1, 0
        while head < tail:
            cell = queue[head]
            head += 1
            ring = rings[cell] + 0
            if survey.unseen[case, cell] and cell != start:
                nearest = nearest or ring
            extra = ring - nearest if nearest else 0
            if extra > _HORIZON and (quarry == NOWHERE or 0 < rings[quarry] < ring):
                break
            pulling = survey.unseen[case, cell] and extra <= _HORIZON
            moves: Any = np.int64(ways[cell]) if pulling or cell == quarry else 0
            while moves:
                move, moves = pop(moves)
                survey.to_quarry[case, move] |= cell == quarry
                if pulling:
                    survey.extra[case, move] = min(survey.extra[case, move], extra)
                    for fade in range(len(survey.fading)):
                        survey.pulls[case, fade, move] += survey.fading[fade, extra]
            moves = np.int64(survey.exits[survey.maps[case], cell])
            while moves:
                move, moves = pop(moves)
                near = cell + survey.strides[move]
                if not rings[near]:
                    queue[tail], rings[near], ways[near] = near, ring + 1, 0
                    tail += 1
                if rings[near] == ring + 1:
                    ways[near] |= 1 << move if cell == start else np.int64(ways[cell])
