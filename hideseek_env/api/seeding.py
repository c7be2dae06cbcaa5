"""Turns the seeds and generators of other libraries into seeds of ours."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, cast

import numpy as np

from hideseek_env.errors import whole_number

UNKNOWN_SEED = -1  # Gymnasium's `np_random_seed` once a generator has been assigned to `np_random`.


def checked_seed(seed: Any) -> int:
    return whole_number(seed, "a seed", 0, 2**64 - 1)


def drawn_seed(generator: np.random.Generator | None = None) -> int:
    """Without a generator, it comes from the operating system."""
    return int(np.random.default_rng(generator).integers(2**64, dtype=np.uint64))


def seed_of_copy(seed: int, *copy: int) -> int:
    """The seed for one of many envs, to which a library may give equal seeds. The first keeps its seed."""
    if not any(copy):
        return seed
    return int(np.random.SeedSequence(checked_seed(seed), spawn_key=copy).generate_state(1, np.uint64)[0])


class GymnasiumSeeds:
    """Makes Gymnasium's `np_random` and `np_random_seed` decide an env's episodes."""

    _np_random: np.random.Generator | None = None
    _np_random_seed: Any = None
    _has_reset = False

    @property
    def np_random_seed(self) -> Any:
        """A reset with this seed replays the episodes since the env was seeded, or since its first reset."""
        if self._np_random_seed is None:
            self._note_seed(self._fresh_seed())
        return self._np_random_seed

    @property
    def np_random(self) -> np.random.Generator:
        """Drawing from it changes no game, unless it was assigned: each unseeded reset then draws a seed."""
        if self._np_random is None:
            self._note_seed(self._fresh_seed())
        return cast("np.random.Generator", self._np_random)

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = _checked_generator(generator), UNKNOWN_SEED

    def _fresh_seed(self) -> Any:
        return drawn_seed()

    def _seed_to_play(self, seed: Any) -> Any:
        """The seed for a reset that was given `seed`. None goes on to the next episode of the stream."""
        if seed is not None:
            return seed
        if self._np_random_seed == UNKNOWN_SEED:
            return drawn_seed(self._np_random)
        return None if self._has_reset else self.np_random_seed

    def _note_reset(self, seed: Any) -> None:
        self._note_seed(seed)
        self._has_reset = True

    def _note_seed(self, seed: Any) -> None:
        """`seed` is None, a whole number, or a tuple with a seed or `UNKNOWN_SEED` for each env."""
        if isinstance(seed, tuple):
            self._np_random, self._np_random_seed = np.random.default_rng(list(map(abs, seed))), seed
        elif seed is not None:
            self._np_random, self._np_random_seed = np.random.default_rng(seed), int(seed)


class VectorSeeds(GymnasiumSeeds):
    """For a vector env, whose envs may also have a seed or a generator each."""

    num_envs: int
    _generators: dict[int, np.random.Generator]  # Those that were assigned, by env.

    def _fresh_seed(self) -> tuple[int, ...]:
        return tuple(np.random.SeedSequence().generate_state(self.num_envs, np.uint64).tolist())

    def _env_seeds(self) -> list[int]:
        """A batch that was given one seed has no seed for each env."""
        seeds = self.np_random_seed
        return list(seeds) if isinstance(seeds, tuple) else [UNKNOWN_SEED] * self.num_envs

    def _assign_generators(self, generators: Sequence[Any]) -> None:
        self._generators = dict(enumerate(map(_checked_generator, generators)))
        self._np_random, self._np_random_seed = self.np_random, (UNKNOWN_SEED,) * self.num_envs

    def _with_drawn_seeds(self, seed: Any, chosen: np.ndarray) -> Any:
        """Each chosen env that has a generator and is given no seed draws one."""
        if not self._generators or isinstance(seed, Integral):
            return seed
        drawing = {env for env in self._generators if chosen[env]}
        return [
            drawn_seed(self._generators[env]) if each is None and env in drawing else each
            for env, each in enumerate([None] * self.num_envs if seed is None else seed)
        ]

    def _note_reset_of(self, chosen: np.ndarray, seed: Any) -> None:
        seeded = [] if seed is None else chosen.nonzero()[0].tolist()
        if seed is not None and not isinstance(seed, Integral):
            seeded = [env for env in seeded if seed[env] is not None]
            known = self._env_seeds() if self._has_reset else [UNKNOWN_SEED] * self.num_envs
            for env in seeded:
                known[env] = int(seed[env])
            seed = tuple(known)
        for env in seeded:
            self._generators.pop(env, None)
        self._note_reset(seed)


def _checked_generator(generator: Any) -> np.random.Generator:
    if not isinstance(generator, np.random.Generator):
        raise ValueError(f"np_random must be a numpy.random.Generator, not {generator!r}")
    return generator
