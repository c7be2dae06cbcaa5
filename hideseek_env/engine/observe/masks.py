"""Action masks, from what each agent knows."""

import numpy as np

from hideseek_env.engine.grid import in_frame, mind, place
from hideseek_env.engine.rules.boxes import mask_boxes
from hideseek_env.engine.compiler.kernel_args import Bundle
from hideseek_env.engine.rules.flares import may_shoot
from hideseek_env.engine.geometry import single_steps
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.rules.moves import flood, legal_steps, speed_of
from hideseek_env.engine.rules.spots import mask_spots
from hideseek_env.engine.state import HIDERS
from hideseek_env.engine.rules.votes import mask_votes
from hideseek_env.engine.compiler.intrinsics import fill, scratch, spread, store_word

_ROWS_REVERSED = np.arange(512).reshape(8, 8, 8).T.ravel()
_STEP_MASKS = np.unpackbits(single_steps()[_ROWS_REVERSED], bitorder="little").view(np.int64)


@inline
def write_step_mask(world: Bundle, e: int, a: int, blocked: int, moving: int) -> None:
    """`write_mask` where single steps are all there is, from a square of blockers. `moving` is -1 or 0."""
    around = (blocked >> 18 & 0x070707) * 0x400801 >> 16 & 511  # The product gathers three rows, last first.
    store_word(world.masks, (e, a, 1), _STEP_MASKS[around] & moving)


@inline
def close_mask(world: Bundle, e: int, a: int) -> None:
    """Choice 0 of every part is never masked."""
    fill(world.masks, (e, a, 0), world.masks.shape[2], 0)
    for part in range(len(world.part_starts) - 1):
        world.masks[e, a, world.part_starts[part]] = 1


@helper
def write_mask(world: Bundle, e: int, team: int, a: int, acting: bool) -> None:
    rules, starts = world.rules, world.part_starts
    close_mask(world, e, a)
    if not acting:
        return
    (row, col), speed, boxes = place(world, e, a), speed_of(world, e, team, a), 1 + mind(world, team, a)
    if speed == 1:
        store_word(world.masks, (e, a, 1), spread(legal_steps(world, e, team, boxes, row, col)))
    elif speed:
        reached = scratch()
        flood(world, e, team, boxes, row, col, speed, reached)
        for move in range(1, (2 * speed + 1) ** 2):
            world.masks[e, a, move] = in_frame(reached, speed, world.offsets[move, 0], world.offsets[move, 1])
    if rules.turn_part:
        fill(world.masks, (e, a, starts[rules.turn_part]), 9, 1)
    if rules.box_uses:
        mask_boxes(world, e, team, a, starts[rules.use_part] + 1)
    if rules.spots:
        mask_spots(world, e, team, a, starts[rules.use_part] + 1 + rules.box_uses)
    if rules.flare_part and team == HIDERS:
        world.masks[e, a, starts[rules.flare_part] + 1] = may_shoot(world, e, a)
    if rules.message_part:
        fill(world.masks, (e, a, starts[rules.message_part]), 1 + rules.messages, 1)
    if rules.vote_part:
        mask_votes(world, e, a, starts[rules.vote_part] + 1)
