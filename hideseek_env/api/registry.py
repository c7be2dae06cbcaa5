"""The env ids. A change of rules makes a new version of an id; a speed-up never does."""

import gymnasium
import pettingzoo

from hideseek_env.scenarios import BUILT_IN
from hideseek_env.view import ROLES


def register() -> None:
    for scenario in (None, *BUILT_IN):
        chosen = {"scenario": scenario} if scenario else {}
        for role in ROLES:
            gymnasium.register(
                f"HideSeek/{f'{scenario.title()}-' if scenario else ''}{role.title()}-v0",
                entry_point="hideseek_env.api.gym_env:HideSeekEnv",
                vector_entry_point="hideseek_env.api.gym_vector:HideSeekVectorEnv",
                kwargs={**chosen, "role": role},
            )
        for kind, maker in (("parallel", "parallel_env"), ("aec", "env")):
            pettingzoo.register(
                kind, f"hideseek/{scenario or 'hideseek'}-v0", f"hideseek_env:{maker}", kwargs=chosen
            )
