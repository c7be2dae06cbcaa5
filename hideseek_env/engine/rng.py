"""Random streams. SplitMix64 keeps its whole state in one word, so every env can have its own."""

from typing import Any

import numpy as np

from hideseek_env.engine.compiler.kernel import inline

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@inline
def random_word(state: Any, steps: int) -> Any:
    """The random word that a stream gives `steps` draws after `state`."""
    word = np.uint64(state) + np.uint64(steps) * _STRIDE
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def random_below(word: Any, bound: int) -> int:
    """A random word as a whole number under `bound`, without a division."""
    return np.int64(((word >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def draw(game: Any, bound: int) -> int:
    """The game's next random number under `bound`."""
    game.draws += 1
    return random_below(random_word(game.seed, game.draws), bound)
