"""Scripted and learned players for hideseek, which plug in through entry points, and the trainer."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .training.errors import TrainingError
    from .training.launch import train

__all__ = ["TrainingError", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .training import errors, launch  # Loading a scripted player should not import the trainer.

    return launch.train if name == "train" else errors.TrainingError
