"""Action masks, from what each agent knows."""

from hideseek_env.engine.compiler.intrinsics import fill, scratch, spread, store_word
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import in_frame, memory_owner, place
from hideseek_env.engine.rules.boxes import mask_boxes
from hideseek_env.engine.rules.flares import may_shoot
from hideseek_env.engine.rules.moves import flood, legal_steps, speed_of
from hideseek_env.engine.rules.spots import mask_spots
from hideseek_env.engine.rules.votes import mask_votes
from hideseek_env.engine.state import HIDERS


@inline
def close_mask(world: KernelArgs, e: int, a: int) -> None:
    """Masks all but choice 0 of each part, which is never masked."""
    fill(world.masks, (e, a, 0), world.masks.shape[2], 0)
    for part in range(len(world.part_starts) - 1):
        world.masks[e, a, world.part_starts[part]] = 1


@helper
def write_mask(world: KernelArgs, e: int, team: int, a: int, acting: bool) -> None:
    rules, starts = world.rules, world.part_starts
    close_mask(world, e, a)
    if not acting:
        return
    (row, col), speed, boxes = (
        place(world, e, a),
        speed_of(world, e, team, a),
        1 + memory_owner(world, team, a),
    )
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
