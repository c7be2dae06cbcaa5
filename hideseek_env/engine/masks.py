"""Action masks, from what each agent knows."""

from .board import in_frame, mind, place
from .boxes import mask_boxes
from .bundle import Bundle
from .flares import may_shoot
from .jit import helper, inline
from .moves import flood, legal_steps, speed_of
from .spots import mask_spots
from .state import HIDERS
from .words import fill, scratch, spread, store_word


@inline
def write_mask(world: Bundle, e: int, team: int, a: int, acting: bool) -> None:
    """Choice 0 of every part is never masked, and is written once, when the world is built."""
    speed = speed_of(world, e, team, a) if acting else 0
    if world.masks.shape[2] > 9:
        _mask_the_rest(world, e, team, a, acting, speed)
    if speed <= 1:
        row, col = place(world, e, a)
        steps = legal_steps(world, e, team, 1 + mind(world, team, a), row, col) if speed else 0
        store_word(world.masks, (e, a, 1), spread(steps))


@helper
def _mask_the_rest(world: Bundle, e: int, team: int, a: int, acting: bool, speed: int) -> None:
    rules, starts = world.rules, world.part_starts
    fill(world.masks, (e, a, 0), world.masks.shape[2], 0)
    for part in range(len(starts) - 1):
        world.masks[e, a, starts[part]] = 1
    if not acting:
        return
    if speed > 1:
        row, col = place(world, e, a)
        reached = scratch()
        flood(world, e, team, 1 + mind(world, team, a), row, col, speed, reached)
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
