"""Ray RLlib: every agent learns."""

from collections.abc import Mapping
from typing import Any

try:
    from ray.rllib.env.multi_agent_env import MultiAgentEnv
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: RLlib needs hideseek's extra 'rllib'", name=error.name) from error

from hideseek_env.api.parallel import HideSeekParallelEnv


def role_of(agent: str, *_: Any, **__: Any) -> str:
    """`seeker` or `hider`: as a `policy_mapping_fn`, it gives each team one policy."""
    return agent.partition("_")[0]


class HideSeekMultiAgentEnv(MultiAgentEnv):
    """`config` holds the arguments of `parallel_env`, which is kept as `game`.

    Only the agents whose turn it is get an observation, so a team that waits leaves no samples.
    """

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        self.game = HideSeekParallelEnv(**(config or {}))
        self.possible_agents, self.agents = list(self.game.possible_agents), list(self.game.possible_agents)
        self.observation_spaces, self.action_spaces = self.game.observation_spaces, self.game.action_spaces
        self.metadata, self.render_mode = self.game.metadata, self.game.render_mode
        self._begun: set[str] = set()
        super().__init__()

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observations, infos = self.game.reset(seed, options)
        acting = self.game.acting()
        self._begun = set(acting)
        return _only(acting, observations), _only(acting, infos)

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


def _only(agents: list[str], values: Mapping[str, Any]) -> dict[str, Any]:
    return {agent: values[agent] for agent in agents}
