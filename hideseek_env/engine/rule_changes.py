"""Adapts running games to rules that have changed since their last step."""

from typing import Any

from hideseek_env.engine.compiler.intrinsics import fill, scratch
from hideseek_env.engine.compiler.kernel import Kernel, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import in_frame, memory_owner, place
from hideseek_env.engine.rules.moves import flood, speed_of
from hideseek_env.engine.state import HIDERS, LOCK, SEEKERS
from hideseek_env.engine.variants import with_rules_of

# A running game has drawn on these rules for its next step. It reads all others afresh.
RULES_TO_CATCH_UP = frozenset({"seeker_speed", "hider_speed", "flare_interval"})


@Kernel
def catch_up(batch: KernelArgs, envs: Any) -> None:
    """Cuts flares' timers and masks down to what each env's rules now allow. It allows nothing new."""
    for e in envs:
        world, game = with_rules_of(batch, e), batch.games[e]
        latest = game.tick + world.rules.flare_interval
        game.next_flares = min(game.next_flares, latest)
        for a in range(world.rules.agents):
            world.agents[e, a].flare_ends = min(world.agents[e, a].flare_ends, latest)
            _slow_down(world, e, SEEKERS if a < world.rules.seekers else HIDERS, a)


@inline
def _slow_down(world: KernelArgs, e: int, team: int, a: int) -> None:
    speed, rules = speed_of(world, e, team, a), world.rules
    within = (2 * speed + 1) ** 2
    if within == world.part_starts[1]:  # No mask is of a higher speed.
        return
    fill(world.masks, (e, a, within), world.part_starts[1] - within, 0)
    if speed:  # A cell nearby may be out of reach too, if the way leads round a wall.
        (row, col), reached = place(world, e, a), scratch()
        flood(world, e, team, 1 + memory_owner(world, team, a), row, col, speed, reached)
        for move in range(1, within):
            world.masks[e, a, move] &= in_frame(
                reached, speed, world.offsets[move, 0], world.offsets[move, 1]
            )
    elif rules.box_uses:  # Pushes and pulls come before locks, with four sides each.
        fill(world.masks, (e, a, world.part_starts[rules.use_part] + 1), 4 * LOCK, 0)
