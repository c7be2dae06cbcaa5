"""Reads a learner's state of version 1, which holds a Stable-Baselines3 policy and its optimiser."""

import re
from typing import Any

import torch

from .settings import Settings

_BUFFERS = ("features_extractor.mean", "features_extractor.scale")
_ALIASES = ("pi_features_extractor.", "vf_features_extractor.")  # Further names of `features_extractor`.


def migrated(state: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """The same weights and Adam moments, under the names that `ActorCritic` has for them."""
    old = state["weights"]
    parameters = [name for name in old if name not in _BUFFERS and not name.startswith(_ALIASES)]
    adam = {parameters[index]: entry for index, entry in state["optimiser"]["state"].items()}

    scale = old["features_extractor.scale"]
    mean = old.get("features_extractor.mean", torch.zeros_like(scale))
    weights, moments = {"observations.mean": mean, "observations.scale": scale}, {}
    sources: dict[str, list[str]] = {}
    for name in parameters:
        sources.setdefault(_new_name(name, settings), []).append(name)
    for name, parts in sources.items():
        # Torch's LSTM has two matrices, which go side by side, and two biases, which add up.
        is_bias = name.endswith("bias")
        tensors = [old[each] for each in parts]
        weights[name] = torch.stack(tensors).sum(0) if is_bias else torch.cat(tensors, dim=1)
        if parts[0] in adam:
            moments[name] = dict(adam[parts[0]])
            for moment in () if is_bias else ("exp_avg", "exp_avg_sq"):
                moments[name][moment] = torch.cat([adam[each][moment] for each in parts], dim=1)
    return {"weights": weights, "moments": moments, "steps": state["steps"], "imitating": state["imitating"]}


def _new_name(name: str, settings: Settings) -> str:
    if dense := re.fullmatch(r"mlp_extractor\.(policy|value)_net\.(\d+)\.(\w+)", name):
        stack, index = {"policy": "actor", "value": "critic"}[dense[1]], int(dense[2]) // 2
        return f"{stack}.{index + (settings.core == 'lstm')}.{dense[3]}"
    for pattern, new in (
        (r"lstm_(actor|critic)\.(weight|bias)_.*", r"\1.0.\2"),
        (r"features_extractor\.convolutions", "shared.0.convolutions"),
        (r"features_extractor\.head\.0", "shared.1"),
        ("action_net", "logits"),
        ("value_net", "value"),
    ):
        name = re.sub(f"^{pattern}", new, name)
    return name
