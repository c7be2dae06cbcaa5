"""Finds a policy by its registered name, its file, or `module:name`."""

import os
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from hideseek_env.errors import file_error, unknown

# This entry point loads a checkpoint from its path. It is not the name of a policy.
_CHECKPOINT = "checkpoint"


@cache
def _registered() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="hideseek.policies")}


def policy_names() -> list[str]:
    return sorted(_registered().keys() - {_CHECKPOINT})


def look_up(name: str | os.PathLike[str]) -> Any:
    if name in policy_names():
        return _registered()[str(name)].load()
    text = os.fspath(name)
    if text and os.path.exists(path := Path(text).expanduser()):  # noqa: PTH110
        return _registered()[_CHECKPOINT].load()(path)
    module, colon, attribute = text.partition(":")
    if colon and module.endswith(".py"):
        raise ValueError(f"policy {text!r} needs a module's name, as in {Path(module).stem}:{attribute}")
    if colon and all(word.isidentifier() for word in f"{module}.{attribute}".split(".")):
        try:
            return EntryPoint(text, text, "hideseek.policies").load()
        except (ImportError, AttributeError, SyntaxError) as error:
            raise ValueError(f"cannot load the policy {text!r}: {error}") from error
    if os.path.isfile(Path(f"{text}.zip").expanduser()):  # noqa: PTH113
        raise file_error(text, f"no such policy or checkpoint; did you mean {text}.zip?")
    if Path(text).suffix or len(Path(text).parts) > 1:
        raise file_error(text, "no such checkpoint")
    raise unknown("policy", text, policy_names())
