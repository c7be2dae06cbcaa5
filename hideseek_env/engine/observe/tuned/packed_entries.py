"""The vector and the mask of an agent, written several entries at a time."""

import numpy as np

from hideseek_env.engine.compiler.intrinsics import store_word
from hideseek_env.engine.compiler.kernel import inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.compiler.square_simd import store_offsets
from hideseek_env.engine.geometry import single_steps
from hideseek_env.engine.observe.vector import (
    clock_left,
    flare_time_left,
    left_to_find,
    write_flares_and_no_opponents,
    write_optional_fields,
)
from hideseek_env.engine.state import FARTHEST_OFFSET, HIDERS

_ROWS_REVERSED = np.arange(512).reshape(8, 8, 8).T.ravel()
_STEP_MASKS = np.unpackbits(single_steps()[_ROWS_REVERSED], bitorder="little").view(np.int64)


@inline
def write_step_mask(world: KernelArgs, e: int, a: int, blocked: int, moving: int) -> None:
    """`write_mask` where single steps are all there is, from a square of blockers. `moving` is -1 or 0."""
    around = (blocked >> 18 & 0x070707) * 0x400801 >> 16 & 511  # The product gathers three rows, last first.
    store_word(world.masks, (e, a, 1), _STEP_MASKS[around] & moving)


@inline
def team_entries(world: KernelArgs, e: int) -> tuple[int, int]:
    """For each team, the entries that its members have in common, in the word that begins with `place`."""
    rules = world.rules
    timers = clock_left(world, e) << 8 * (rules.at_clock - rules.at_place)
    timers |= flare_time_left(world, e) << 8 * (rules.at_flare_timer - rules.at_place)
    of_seekers = left_to_find(world, e) << 8 * (rules.at_remaining - rules.at_place)
    return timers | of_seekers, timers | HIDERS << 8 * (rules.at_role - rules.at_place)


@inline
def write_packed_vector(world: KernelArgs, e: int, team: int, a: int, cell: int, first_word: int) -> None:
    """`write_vector` with no opponent in sight. `first_word` has the entries before the flares."""
    rules = world.rules
    store_word(world.obs, (e, a, rules.at_place), first_word)
    if rules.nearest == 3:  # One store covers the flares and all but two entries of the empty opponents.
        store_offsets(world.obs, (e, a, rules.at_flares), world.listed_flares, (e, a, 0), cell)
        world.obs[e, a, rules.at_flares + 16] = world.obs[e, a, rules.at_flares + 17] = FARTHEST_OFFSET
    else:
        write_flares_and_no_opponents(world, e, a)
    if rules.has_optional_fields:
        write_optional_fields(world, e, team, a)
