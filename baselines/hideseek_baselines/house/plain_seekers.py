"""The thesis's random and predictable seekers (sections 5.2.1 and 5.2.2)."""

from typing import Any, ClassVar

from hideseek_env.policy_kit import Kernel, KernelArgs
from hideseek_env.view import TeamView

from .paths import end_search, search_house, set_route
from .plans import NOWHERE
from .searching import HouseSeeker, begin_search, go_on, random_spot, stalest_spot


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.minds.shape[1] * team.acting[e]):
            begin_search(team, e, m)
            if team.minds[e, m].goal == NOWHERE:
                search_house(team, e, m, NOWHERE)
                set_route(team, e, m, random_spot(team, e, m) if team.at_random else stalest_spot(team, e, m))
                end_search(team)
            go_on(team, e, m, team.speed)


class _PlainSeeker(HouseSeeker):
    kernel = _seek
    at_random: ClassVar[bool]

    def members(self, view: TeamView) -> dict[str, Any]:
        return {**super().members(view), "at_random": self.at_random}


class RandomSpot(_PlainSeeker):
    """Checks one random spot after another."""

    name, at_random = "random-spot", True


class NearestSpot(_PlainSeeker):
    """Checks the nearest unchecked spot until there is none, and then repeats that round."""

    name, at_random = "nearest-spot", False
