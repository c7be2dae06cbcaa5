"""Finds the offered policies that can play a scenario, by starting each of them in it."""

from collections.abc import Sequence

from hideseek_env.replay.episode import Episode
from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES, TeamView
from hideseek_env.web.board_json import Message
from hideseek_env.web.offered_games import ListedPolicy, OfferedGames
from hideseek_env.web.policy_processes import start_policy_copy
from hideseek_env.web.precompile import Precompiler


async def playable_policies(offered: OfferedGames, scenario: Scenario, precompiler: Precompiler) -> Message:
    """By role, the policies' `names` and the `default`: the scenario's own if it can play, else another's."""
    by_role, found = await precompiler.call(_playable_names, [*offered.policies.values()], scenario), {}
    for role, names in by_role.items():
        defaults = [getattr(each, role) for each in (scenario, *offered.scenarios.values())]
        default = next((name for name in (*defaults, *names) if name in names), defaults[0])
        found[role] = {"names": names, "default": default}
    return found


def _playable_names(policies: Sequence[ListedPolicy], scenario: Scenario) -> dict[str, list[str]]:
    batch = Episode(scenario, seed=0).batch
    return {role: [each.name for each in policies if _can_play(each, batch.view(role))] for role in ROLES}


def _can_play(listed: ListedPolicy, view: TeamView) -> bool:
    if view.role not in listed.roles:
        return False
    try:
        start_policy_copy(listed.source, view)
    except Exception:  # A user's policy may raise anything, which must not hide the others.
        return False
    return True
