"""Who moves next, for a caller that plays one team and wants whole ticks. `api.match` drives these kernels.

Seekers may catch a hider before its first turn. What that pays stays `owed` until the hider's first step.
"""

from hideseek_env.engine.compiler.kernel import Kernel
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.state import RESET, SKIP, STEP


@Kernel
def begin_step(match: KernelArgs) -> int:
    """Orders a step of each env that is not over. Returns the set of teams that move in any of them."""
    teams = 0
    for e in range(len(match.games)):
        playing = not match.games[e].over
        match.orders[e] = STEP if playing else SKIP
        match.restarted[e] = False
        teams |= match.games[e].turn * playing
    return teams


@Kernel
def after_run(match: KernelArgs) -> bool:
    """Collects what the engine's last run paid. Orders a step wherever it is now the opponents' turn alone,
    and returns whether there is such an env."""
    any_waiting = False
    for e in range(len(match.games)):
        if match.orders[e] == SKIP:
            continue
        is_new = match.orders[e] >= RESET
        match.restarted[e] |= is_new
        for member in range(match.owed.shape[1]):
            reward = match.rewards[e, match.first_learner + member]
            match.owed[e, member] = 0.0 if is_new else match.owed[e, member] + reward
        for a in range(match.agents.shape[1]):
            match.owed_catches[e, a] = (
                0 if is_new else match.owed_catches[e, a] | match.agents[e, a].caught_by
            )
        waiting = match.games[e].turn == match.opponents_alone and not match.games[e].over
        match.orders[e] = STEP if waiting else SKIP
        any_waiting |= waiting
    return any_waiting


@Kernel
def end_step(match: KernelArgs) -> None:
    """Moves the collected rewards and catches to `paid` and `catches`, except in envs that restarted."""
    for e in range(len(match.games)):
        paying = not match.restarted[e]
        for member in range(match.owed.shape[1]):
            match.paid[e, member] = match.owed[e, member] if paying else 0.0
            match.owed[e, member] -= match.paid[e, member]
        for a in range(match.agents.shape[1]):
            match.catches[e, a] = match.owed_catches[e, a] if paying else 0
            match.owed_catches[e, a] ^= match.catches[e, a]
