"""BenchMARL: a task in which one team learns against opponents."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from hideseek_env.errors import needs_extra

with needs_extra("BenchMARL", "benchmarl"):
    from benchmarl.environments.common import TaskClass
from tensordict import TensorDictBase
from torchrl.data import Composite
from torchrl.envs import EnvBase, PermuteTransform, Transform

from hideseek_env.api.torchrl import HideSeekTorchRLEnv
from hideseek_env.policy_mix import Opponents
from hideseek_env.scenarios import ScenarioLike


class HideSeekTask(TaskClass):
    """Takes the arguments of `torchrl_env`, except the number of envs and the device, which BenchMARL sets.

    BenchMARL's algorithms take one discrete action per agent, so an action of several parts is one joint
    action.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "rooms",
        role: str = "seeker",
        opponent: Opponents | None = None,
        **options: Any,
    ) -> None:
        if fixed := sorted(options.keys() & {"num_envs", "device", "joint_actions", "obs_dtype"}):
            raise ValueError(f"a BenchMARL task sets {', '.join(fixed)} itself")
        game = PurePath(scenario).stem if isinstance(scenario, str | PurePath) else "custom"
        super().__init__(f"{game}_{role}", dict(scenario=scenario, role=role, opponent=opponent, **options))
        self._role = role

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], EnvBase]:
        def make() -> EnvBase:
            env = HideSeekTorchRLEnv(**self.config, num_envs=num_envs, joint_actions=True, device=device)
            env.set_seed(seed)
            return env

        return make

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def max_steps(self, env: EnvBase) -> int:
        """The most ticks that an episode can last."""
        rules = env.team_env.scenario.rules
        limits = [rules.clock and rules.preparation + rules.clock, rules.step_cap]
        return min(limit for limit in limits if limit)

    def has_render(self, env: EnvBase) -> bool:
        return False

    def group_map(self, env: EnvBase) -> dict[str, list[str]]:
        return env.group_map

    def get_env_transforms(self, env: EnvBase) -> list[Transform]:
        """BenchMARL's CNN takes the channels last, and our planes come first."""
        if env.team_env.observation_space.high.ndim != 3:
            return []
        return [PermuteTransform([-2, -1, -3], in_keys=[(self._role, "observation")])]

    def observation_spec(self, env: EnvBase) -> Composite:
        return self._group_spec(env, "observation")

    def action_mask_spec(self, env: EnvBase) -> Composite:
        return self._group_spec(env, "action_mask")

    def state_spec(self, env: EnvBase) -> Composite:
        return Composite(state=env.full_observation_spec_unbatched["state"])

    def action_spec(self, env: EnvBase) -> Composite:
        return env.full_action_spec_unbatched

    def info_spec(self, env: EnvBase) -> None:
        return None

    @staticmethod
    def env_name() -> str:
        return "hideseek"

    @staticmethod
    def log_info(batch: TensorDictBase) -> dict[str, float]:
        """The mean outcome of the episodes that ended in the batch."""
        done = batch["next", "done"]
        names = ("score", "ticks", "caught", "won") if done.any() else ()
        return {
            f"collection/outcome/{name}": batch["next", "outcome", name][done].mean().item() for name in names
        }

    def _group_spec(self, env: EnvBase, key: str) -> Composite:
        """The spec of one of the group's entries, for one game."""
        group = env.full_observation_spec_unbatched[self._role]
        return Composite({self._role: Composite({key: group[key]}, shape=group.shape)})
