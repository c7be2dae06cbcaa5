"""Replays a game for a watcher, as one frame of JSON for each step."""

import base64
from typing import Any, Literal

import numpy as np

from hideseek_env.policy import load_policy
from hideseek_env.render.render_state import agent_index, render_state_of
from hideseek_env.replay.episode import Episode
from hideseek_env.scenarios import Scenario
from hideseek_env.web.board_json import Message, state_json

BELIEF = "belief"

# "truth" shows the global state. These names are part of the protocol, so they must not change.
Layer = Literal["truth", "sight", "heat", "belief"]


class Playback:
    """A replay in one layer. `sight` shows only what `agent` knows; `heat` and `belief` tint the whole board.

    The belief is what the policy `belief` would hold if it had seen and checked what the agent did.
    """

    def __init__(
        self, scenario: Scenario, seed: int, map_index: int | None, layer: Layer, agent: int
    ) -> None:
        self.episode = Episode(scenario, seed, map_index)
        self._layer, self._agent = layer, agent
        self._seekers = self.episode.batch.view("seeker")
        self._belief: Any = None
        agent_index(scenario, agent)  # Raises if there is no such agent.
        if layer == "belief":
            if agent >= scenario.teams[0]:
                raise ValueError("Only a seeker has a belief.")
            self._belief = load_policy(BELIEF)
            self._belief.start(self._seekers, 0)
            self._belief.act(self._seekers)

    def step(self, actions: np.ndarray) -> None:
        if self._belief and self._seekers.acting[0]:
            self._belief.overrule(self._seekers, actions[None, : self._seekers.size])
        self.episode.step(actions)
        if self._belief and self._seekers.acting[0] and not self.episode.over:
            self._belief.act(self._seekers)

    def frame(self) -> Message:
        """The current frame, in the form of a player's. `tint` has an int8 for each cell, in base64."""
        scene, layer = self.episode.scene, self._layer
        shown = render_state_of(
            scene, None if layer == "truth" else self._agent, self._agent if layer == "sight" else None
        )
        frame: Message = {
            "status": shown.status,
            "steps": int(scene.game["steps"]),
            "place": shown.focus,
            **state_json(scene, shown),
        }
        if layer in ("heat", "belief"):
            tint = shown.heat if layer == "heat" else self._belief_tint()
            frame["tint"] = base64.b64encode(tint.astype(np.int8).tobytes()).decode()
        return frame

    def _belief_tint(self) -> np.ndarray:
        """The belief in each cell, scaled so that the likeliest cell has 127."""
        rows, cols = self.episode.scene.game_map.shape
        probs = self._belief.probabilities[0, self._agent].sum(axis=0)[:rows, :cols]
        return np.ceil(127 * probs / probs.max()).clip(0, 127) if probs.any() else probs
