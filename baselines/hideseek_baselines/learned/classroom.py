"""The env that a team learns in: the SB3 adapter, with the advice of a teacher and an anchor."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnvWrapper

from hideseek_env.api.sb3 import HideSeekVecEnv
from hideseek_env.policy import load_policy, start_policy
from hideseek_env.world.world import put_actions

from .settings import Settings

_LEAST_ODDS = 1e-4  # Keeps the KL term finite for a move that the anchor never makes.


class Classroom(VecEnvWrapper):
    """Observations are flat. The teacher's action and the logs of the anchor's odds follow them, where there
    are such: so they reach the loss through any of SB3's buffers. The network is never shown them."""

    venv: HideSeekVecEnv

    def __init__(self, env: HideSeekVecEnv, settings: Settings) -> None:
        self._view, layout, rules = env.view, env.layout, env.scenario.rules
        self._teacher = None if settings.teacher is None else load_policy(settings.teacher, self._view.role)
        self._anchor: Any = None if settings.anchor is None else load_policy(settings.anchor, self._view.role)
        if self._anchor and not hasattr(self._anchor, "move_odds"):
            raise ValueError(f"{settings.anchor!r} cannot be an anchor: it has no move_odds(view)")
        self.advice = slice(layout.high.size, layout.high.size + len(layout.parts) * bool(self._teacher))
        self.log_odds = slice(self.advice.stop, self.advice.stop + layout.parts[0].size * bool(self._anchor))
        as_bytes = not self._anchor and not (self._teacher and max(part.size for part in layout.parts) > 256)
        shape = (self.log_odds.stop,)
        space = spaces.Box(0, 255, shape, np.uint8) if as_bytes else spaces.Box(-np.inf, np.inf, shape)
        super().__init__(env, space)
        self._largest_reward = (
            max(map(abs, (rules.catch_reward, rules.tick_reward, rules.timeout_reward))) or 1
        )
        self._advised = np.zeros(self._view.action_shape, np.int64)
        self.imitating = bool(self._teacher)
        self.teacher_share = 0.0  # Of the steps, in which the teacher's action is played.

    def reset(self) -> np.ndarray:
        observations = self.venv.reset()
        for adviser in filter(None, (self._teacher, self._anchor)):
            start_policy(adviser, self._view)
        return self._with_hints(observations)

    def step_async(self, actions: np.ndarray) -> None:
        if self.teacher_share:
            taken_over, actions = np.random.random(len(actions)) < self.teacher_share, actions.copy()
            actions[taken_over] = self._advised.reshape(actions.shape)[taken_over]
        if self.imitating and (overrule := getattr(self._teacher, "overrule", None)):
            overrule(self._view, actions.reshape(self._advised.shape))  # Its advice may not have been taken.
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        for slot in dones.nonzero()[0].tolist():
            if infos[slot]["TimeLimit.truncated"]:  # Only then is it read.
                infos[slot]["terminal_observation"] = self._widened(
                    infos[slot]["terminal_observation"][None]
                )[0]
        return self._with_hints(observations), rewards / self._largest_reward, dones, infos

    def _widened(self, observations: np.ndarray) -> np.ndarray:
        flat = observations.reshape(len(observations), -1)
        if flat.shape[1] == self.log_odds.stop:
            return flat
        wide = np.zeros((len(flat), self.log_odds.stop), self.observation_space.dtype)
        wide[:, : flat.shape[1]] = flat
        return wide

    def _with_hints(self, observations: np.ndarray) -> np.ndarray:
        wide = self._widened(observations)
        if self._teacher and self.imitating:
            put_actions(self._advised, self._teacher.act(self._view), "the teacher's actions")
            wide[:, self.advice] = self._advised.reshape(len(wide), -1)
        if self._anchor:
            odds = np.maximum(self._anchor.move_odds(self._view), _LEAST_ODDS).reshape(len(wide), -1)
            wide[:, self.log_odds] = np.log(odds / odds.sum(axis=1, keepdims=True))
        return wide
