"""Brings the arrays of an env that an earlier release pickled to the present plan."""

import math

import numpy as np

from hideseek_env.engine.state import AGENT, TILE_COLS

Arrays = dict[str, np.ndarray]


def upgraded(arrays: Arrays, planned: Arrays, cols: int) -> Arrays:
    """Takes from `planned`, and fills, those that were kept in another way. Others stay as they are."""
    if {"sees", "flares"} <= set(arrays["agents"].dtype.names or ()):
        arrays = _with_agents_split(arrays, planned)
    if arrays["warmed"].dtype == bool:  # Its tiles were square. The next reset clears all.
        planned["warmed"].view(np.uint64)[:] = 2 ** math.ceil(cols / TILE_COLS) - 1
        arrays = arrays | {"warmed": planned["warmed"]}
    return {name: planned[name] for name in ("final_games", "final_states")} | arrays


def _with_agents_split(arrays: Arrays, planned: Arrays) -> Arrays:
    agents = arrays["agents"]
    for name in AGENT.names or ():
        planned["agents"][name] = agents[name]
    planned["sees"][:] = agents["sees"]
    listed = min(agents["flares"].shape[-1], planned["listed_flares"].shape[-1])
    planned["listed_flares"][..., :listed] = agents["flares"][..., :listed]
    planned["sight"][..., :-1] = arrays["sight"]
    return arrays | {name: planned[name] for name in ("agents", "sees", "listed_flares", "sight")}
