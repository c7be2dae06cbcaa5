"""Works out what observations a Stable-Baselines3 model learned from, and makes the same from the game's."""

import pickle
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from hideseek_env.errors import file_error, printable
from hideseek_env.layout import Layout

from .extractor import stacked_frames

_OWN_CLASS = "Write a policy class that prepares its input and calls model.predict"


class Sb3Inputs:
    """`data` is the model's saved attributes. They name no wrapper, but hold the last observation."""

    def __init__(self, file: Path, data: dict[str, Any]) -> None:
        self._file, self._space, self._last = file, data["observation_space"], data.get("_last_obs")
        self._name = printable(file)
        self._behind_vec_normalize = data.get("_last_original_obs") is not None
        self._statistics: tuple[np.ndarray, np.ndarray, float] | None = None
        normalizer = data.get("_vec_normalize_env")
        if normalizer is None and (self._behind_vec_normalize or self._last is None):
            normalizer = next(map(_load_normalizer, filter(Path.is_file, _statistics_files(file))), None)
        self._lacks_statistics = self._behind_vec_normalize and normalizer is None
        if normalizer is not None and normalizer.norm_obs and not isinstance(normalizer.obs_rms, dict):
            running = normalizer.obs_rms
            self._statistics = running.mean, np.sqrt(running.var + normalizer.epsilon), normalizer.clip_obs

    def divisor_for(self, layout: Layout) -> np.ndarray:
        """What the game's bytes were divided by. Refuses a model whose inputs cannot be made."""
        self._check_shape(layout)
        name, space = self._name, self._space
        high = layout.high.astype(np.float32).reshape(space.shape)
        as_bytes = space.dtype == np.uint8 or np.array_equal(space.high, high)
        divisor = np.ones_like(high) if as_bytes else high
        if self._statistics is None and self._last is not None:
            entries = self._last * divisor
            if np.allclose(entries, entries.round().clip(0, high), atol=1e-3):
                return divisor  # Whatever the wrappers did, they left the observations alone.
        if self._lacks_statistics:
            raise ValueError(
                f"{name} learned behind VecNormalize, and needs its statistics: "
                f"save them with env.save({str(_statistics_files(self._file)[0])!r})"
            )
        if space.low.any() or not np.array_equal(space.high, high / divisor):
            raise ValueError(
                f"{name} learned from observations that a wrapper or an observation_fn had changed, as "
                f"NormalizeObservation does, and the file does not say how. {_OWN_CLASS}"
            )
        if self._statistics is None and self._last is not None:
            warnings.warn(
                f"{name} plays on the game's own observations, but the last that it learned from was changed "
                "by a wrapper or an observation_fn. Its scores may be too low",
                stacklevel=1,
            )
        return divisor

    def _check_shape(self, layout: Layout) -> None:
        theirs, ours = self._space.shape, layout.high.shape
        if theirs is None:
            kind = type(self._space).__name__
            raise ValueError(f"{self._name} takes a {kind} of observations, not one array. {_OWN_CLASS}")
        if (frames := stacked_frames(self._space, layout)) > 1:
            raise ValueError(
                f"{self._name} learned from {frames} stacked frames, and the file does not say how an "
                f"episode's first were filled. {_OWN_CLASS}"
            )
        if not frames:
            raise ValueError(
                f"{self._name} was trained on another layout: "
                f"the observation's shape: {theirs} there, {ours} here"
            )
        if self._statistics and (shape := self._statistics[0].shape) != theirs:
            raise ValueError(
                f"{self._name} takes the shape {theirs}, and its statistics are of shape {shape}"
            )

    def normalized(self, observations: np.ndarray) -> np.ndarray:
        if self._statistics is None:
            return observations
        mean, deviation, limit = self._statistics
        return np.clip((observations - mean) / deviation, -limit, limit).astype(np.float32)


def _statistics_files(model: Path) -> list[Path]:
    """Our name, `CheckpointCallback`'s and RL Zoo's. Each names the model, so that none is another's."""
    callbacks = re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", model.stem)
    names = [f"{model.stem}_vecnormalize.pkl", f"{model.stem}/vecnormalize.pkl"]
    return [model.parent / name for name in names + [f"{callbacks}.pkl"] * (callbacks != model.stem)]


def _load_normalizer(file: Path) -> VecNormalize:
    try:
        normalizer = pickle.loads(file.read_bytes())
    except Exception as error:  # Unpickling can raise anything.
        raise file_error(file, f"cannot load the statistics of VecNormalize: {error!r}") from error
    if not isinstance(normalizer, VecNormalize):
        raise file_error(file, f"holds a {type(normalizer).__name__}, not what VecNormalize.save writes")
    return normalizer
