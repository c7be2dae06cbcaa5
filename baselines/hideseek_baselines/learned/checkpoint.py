"""Reads and writes the policy file, a NumPy archive of weights and JSON that runs no code when loaded."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from hideseek_env.documents import check_version
from hideseek_env.errors import file_error
from hideseek_env.layout import Layout
from hideseek_env.output_files import replacing

VERSION = 4
PLAIN_VERSION = 3  # Of a file without an `observation_fn`, which earlier releases can play too.
FILE_NAME = "policy.npz"
LARGEST_WEIGHT = 10**6  # Far above what training gives. Much larger ones overflow into NaN.
_MOST_NAMED = 3  # Number of differences that one message lists.

Kind = Literal["convolution", "halving", "dense", "lstm", "gru"]


class Metadata(BaseModel):
    version: int = PLAIN_VERSION
    kinds: list[Kind] | None = None  # The kind of each layer. In version 1 all are dense.
    masked: bool = True  # Whether it was trained with action masks.
    role: Literal["seeker", "hider"]
    layout: dict[str, str]
    scenario: str
    rules: dict[str, Any]
    opponent: str
    settings: dict[str, Any]
    seed: int
    steps: int
    reward_fn: str | None = None  # The names of the functions that it was trained with.
    observation_fn: str | None = None
    observation_shape: tuple[int, ...] | None = None  # Of that function's result for one member.


@dataclass(frozen=True)
class Checkpoint:
    """A network's weights. Each layer is a weight [inputs, outputs] and a bias; the first takes raw input."""

    metadata: Metadata
    layers: tuple[tuple[np.ndarray, np.ndarray], ...]

    @property
    def kinds(self) -> list[Kind]:
        return self.metadata.kinds or ["dense"] * len(self.layers)

    def save(self, file: Path) -> None:
        arrays: dict[str, Any] = {"metadata": self.metadata.model_dump_json().encode()}
        for i, (weight, bias) in enumerate(self.layers):
            arrays[f"weight_{i}"], arrays[f"bias_{i}"] = weight, bias
        with replacing(file) as stream:
            np.savez(stream, **arrays)


def load_checkpoint(path: Path) -> Checkpoint:
    """Loads a policy file, or the one in a folder."""
    file = path / FILE_NAME if path.is_dir() else path
    if not file.is_file():
        raise file_error(path, f"not a policy: there is no file {file.name}")
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            arrays = dict(archive)
        entries = json.loads(arrays.pop("metadata").item())
        version = entries["version"]
    except PermissionError as error:
        raise file_error(file, f"cannot read the file: {error.strerror}") from None
    except Exception as error:  # Zip, NumPy and JSON each fail in several ways.
        raise file_error(file, "not a policy file, or a damaged one") from error
    try:
        check_version(version, VERSION)
    except ValueError as error:
        raise file_error(file, error) from None
    try:
        checkpoint = Checkpoint(Metadata(**entries), _layers(arrays))
        _check_shapes(checkpoint)
        return checkpoint
    except ValidationError as error:
        fault = error.errors()[0]
        raise file_error(file, f"damaged: in its metadata, {fault['loc'][0]}: {fault['msg']}") from None
    except ValueError as error:
        raise file_error(file, f"damaged: {error}") from None


def _layers(arrays: dict[str, Any]) -> tuple[tuple[np.ndarray, np.ndarray], ...]:
    layers: list[tuple[np.ndarray, np.ndarray]] = []
    for i in range(max((len(arrays) + 1) // 2, 1)):
        for name in (f"weight_{i}", f"bias_{i}"):
            if getattr(arrays.get(name), "dtype", None) != np.float32 or not np.isfinite(arrays[name]).all():
                raise ValueError(f"{name} is missing, or is not all finite float32")
            if np.abs(arrays[name]).max(initial=0) > LARGEST_WEIGHT:
                raise ValueError(f"{name} has a number above {LARGEST_WEIGHT:,}")
        layers.append((arrays[f"weight_{i}"], arrays[f"bias_{i}"]))
    return tuple(layers)


def _check_shapes(checkpoint: Checkpoint) -> None:
    """Checks that the layers fit each other. `Network.start` checks that they fit the layout."""
    if len(checkpoint.kinds) != len(checkpoint.layers):
        raise ValueError(f"it has {len(checkpoint.layers)} layers, and the kinds of {len(checkpoint.kinds)}")
    inputs = None
    for i, (kind, (weight, bias)) in enumerate(zip(checkpoint.kinds, checkpoint.layers, strict=True)):
        units = bias.size // 4 * (kind == "lstm")
        if weight.ndim != 2 or bias.shape != weight.shape[1:] or inputs not in (None, len(weight) - units):
            raise ValueError(f"the shapes of layer {i} do not fit")
        inputs = {"dense": len(bias), "lstm": units, "gru": len(weight) + len(bias) // 2}.get(kind)


def describe(layout: Layout) -> dict[str, str]:
    """Describes in words all that a network's inputs and outputs depend on, for `differences`."""
    rows, cols = layout.plane_shape
    return {
        "the observation": layout.observation,
        "the size of a plane": f"{rows}x{cols}",
        **{f"the plane {plane.name}": f"up to {plane.highs[0]}" for plane in layout.planes},
        **{f"the field {field.name}": f"up to {list(field.highs)}" for field in layout.vector},
        **{f"the action's part {part.name}": f"{part.size} choices" for part in layout.parts},
    }


def differences(metadata: Metadata, layout: Layout) -> list[str]:
    """Lists how the layout that a network was trained on ("there") differs from this one ("here")."""
    theirs, ours = metadata.layout, describe(layout)
    return [
        "{}: {} there, {} here".format(what, *_contrast(theirs.get(what), ours.get(what)))
        for what in {**theirs, **ours}
        if theirs.get(what) != ours.get(what)
    ]


def _contrast(*sides: str | None) -> tuple[str | None, ...]:
    """Shortens two descriptions that differ: to present and absent, or to their lists' lengths."""
    if None in sides:
        return tuple("absent" if side is None else "present" for side in sides)
    lengths = tuple(f"length {str(side).count(',') + 1}" for side in sides)
    return lengths if len(set(lengths)) > 1 else sides


def summary(unlike: list[str]) -> str:
    """Joins the first few differences into one message."""
    more = len(unlike) - _MOST_NAMED
    return "; ".join(unlike[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)
