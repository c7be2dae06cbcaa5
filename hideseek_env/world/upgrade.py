"""Brings the arrays of an env that an earlier release pickled to the present plan."""

import numpy as np

from hideseek_env.engine.state import AGENT


def upgraded(arrays: dict[str, np.ndarray], planned: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Fills `planned` from arrays whose agents' records hold `sees` and `flares`. Others stay as they are."""
    agents = arrays["agents"]
    if not {"sees", "flares"} <= set(agents.dtype.names or ()):
        return arrays
    for name in AGENT.names or ():
        planned["agents"][name] = agents[name]
    planned["sees"][:] = agents["sees"]
    listed = min(agents["flares"].shape[-1], planned["listed_flares"].shape[-1])
    planned["listed_flares"][..., :listed] = agents["flares"][..., :listed]
    planned["sight"][..., :-1] = arrays["sight"]
    return arrays | {name: planned[name] for name in ("agents", "sees", "listed_flares", "sight")}
