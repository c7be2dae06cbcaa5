"""Scripted and learned players for hideseek, which plug in through entry points, and the trainer."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .training.launch import train
    from .training.training_error import TrainingError

__all__ = ["TrainingError", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .training import launch, training_error

    return launch.train if name == "train" else training_error.TrainingError
