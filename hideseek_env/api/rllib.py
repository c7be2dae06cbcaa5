"""Ray RLlib: every agent learns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

try:
    import ray
    from ray.rllib.env.multi_agent_env import MultiAgentEnv
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: RLlib needs hideseek's extra 'rllib'", name=error.name) from error

from hideseek_env.api.parallel import HideSeekParallelEnv
from hideseek_env.api.seeding import GymnasiumSeeds, checked_seed, seed_of_copy

_CHECK: tuple[int, dict[str, Any]] = (42, {})  # The seed and options with which RLlib checks each new env.


def role_of(agent: str, *_: Any, **__: Any) -> str:
    """`seeker` or `hider`: as a `policy_mapping_fn`, it gives each team one policy."""
    return agent.partition("_")[0]


class HideSeekMultiAgentEnv(GymnasiumSeeds, MultiAgentEnv):
    """`config` holds the arguments of `parallel_env`, which is kept as `game`.

    Only the agents whose turn it is get an observation, so a team that waits leaves no samples.
    """

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        self.game = HideSeekParallelEnv(**(config or {}))
        self.possible_agents, self.agents = list(self.game.possible_agents), list(self.game.possible_agents)
        self.observation_spaces, self.action_spaces = self.game.observation_spaces, self.game.action_spaces
        self.metadata, self.render_mode = self.game.metadata, self.game.render_mode
        self._begun: set[str] = set()
        self._copy = _copy_number(config)
        super().__init__()

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observations, infos = self._reset_game(None if seed is None else checked_seed(seed), options)
        acting = self.game.acting()
        self._begun = set(acting)
        return _only(acting, observations), _only(acting, infos)

    def _reset_game(self, seed: int | None, options: Mapping[str, Any] | None) -> tuple[Any, Any]:
        """RLlib checks every env with one seed. It then gives none, or the run's seed + runner + env."""
        checking = not self.game._world.started and (seed, options) == _CHECK
        if checking and not self._copy and ray.is_initialized() and ray.get_runtime_context().get_actor_id():
            # The env's creator dropped RLlib's config. In a seeded run, the runner has seeded NumPy.
            self._copy = (int(np.random.randint(2**63, dtype=np.int64)),)
        played = self._seed_to_play(seed)
        result = self.game.reset(None if played is None else seed_of_copy(played, *self._copy), options)
        if not checking:
            self._note_reset(seed)
        return result

    def step(self, action_dict: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        observations, rewards, terminated, truncated, infos = self.game.step(action_dict)
        acting, over = self.game.acting(), not self.game.agents
        # An agent's episode begins with its first turn. A hider caught before that has none.
        paid = [agent for agent in rewards if agent in self._begun]
        self._begun.update(acting)
        told = acting + [agent for agent in paid if terminated[agent] or truncated[agent]]
        cut_short = any(truncated.values())
        return (
            _only(told, observations),
            _only(paid, rewards),
            _only(told, terminated) | {"__all__": over and not cut_short},
            # With a flag for each agent, RLlib would terminate them all once any hider had been caught.
            {"__all__": cut_short},
            _only(told, infos),
        )

    def render(self) -> Any:
        return self.game.render()


def _copy_number(config: Any) -> tuple[int, ...]:
    """Which env of which runner this is. A runner makes all its envs from one config, so that counts them."""
    if not hasattr(config, "worker_index"):
        return ()
    made = vars(config).get("_hideseek_envs", 0)
    config._hideseek_envs = made + 1
    return config.worker_index or 0, config.vector_index, made


def _only(agents: list[str], values: Mapping[str, Any]) -> dict[str, Any]:
    return {agent: values[agent] for agent in agents}
