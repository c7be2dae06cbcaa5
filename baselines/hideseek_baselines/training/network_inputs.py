"""What a team's network is given: the game's own observations, or those of an `observation_fn`."""

import math
from typing import NamedTuple

import numpy as np

from hideseek_env.api.team import TeamEnv
from hideseek_env.layout import Layout, layout_of
from hideseek_env.scenarios import Scenario
from hideseek_env.view import team_of

from .settings import Settings


class NetworkInputs(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype  # As a rollout stores them: uint8 or float32.
    layout: Layout | None  # None if the function does not say what its entries are.
    state_entries: int

    @property
    def entries(self) -> int:
        return math.prod(self.shape)


def network_inputs(scenario: Scenario, role: str, settings: Settings) -> NetworkInputs:
    """Raises a ValueError if the scenario's functions cannot be loaded, or do not suit the settings."""
    env = TeamEnv(scenario, role, "still", 1)
    space, layout = env.observation_space, env._world.observation_layout(team_of(role))
    if layout is None and (settings.symmetry or settings.channels):
        raise ValueError(
            f"{'symmetry' if settings.symmetry else 'channels'} needs to know what each entry of an "
            "observation is: give the observation_fn a method layout(view), or leave that setting out"
        )
    dtype = np.dtype(np.uint8 if space.dtype == np.uint8 else np.float32)
    return NetworkInputs(space.shape, dtype, layout, env.compact_state_space.high.size)


def require_same_inputs(scenario: Scenario, changed: Scenario, role: str, settings: Settings) -> None:
    """Raises a ValueError unless a network for the scenario can also learn in the changed one."""
    before, after = (network_inputs(each, role, settings) for each in (scenario, changed))
    unlike = {
        "observations": (before.shape, before.layout) != (after.shape, after.layout),
        "actions": layout_of(scenario).parts != layout_of(changed).parts,
        "state that mappo's critic sees": settings.algorithm == "mappo"
        and before.state_entries != after.state_entries,
    }
    if names := [name for name, differs in unlike.items() if differs]:
        raise ValueError(f"it changes the {' and the '.join(names)}, so the same network cannot play it")
