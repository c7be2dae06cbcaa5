"""The thesis's random and predictable seekers (sections 5.2.1 and 5.2.2)."""

from typing import Any, ClassVar

from hideseek_env.policy_kit import Kernel, KernelArgs
from hideseek_env.view import TeamView

from ..navigation import NOWHERE
from .house_seeker import (
    HouseSeeker,
    begin_seeker_turn,
    check_or_walk,
    head_for_longest_unchecked_spot,
    head_for_random_spot,
)


@Kernel
def _seek(team: KernelArgs) -> None:
    for e in range(len(team.acting)):
        for m in range(team.members.shape[1] * team.acting[e]):
            begin_seeker_turn(team, e, m)
            if team.members[e, m].goal == NOWHERE:
                if team.at_random:
                    head_for_random_spot(team, e, m)
                else:
                    head_for_longest_unchecked_spot(team, e, m)
            check_or_walk(team, e, m, team.speed)


class _PlainSeeker(HouseSeeker):
    kernel = _seek
    at_random: ClassVar[bool]

    def kernel_args(self, view: TeamView) -> dict[str, Any]:
        return {**super().kernel_args(view), "at_random": self.at_random}


class RandomSpot(_PlainSeeker):
    """Checks one random spot after another."""

    name, at_random = "random-spot", True


class NearestSpot(_PlainSeeker):
    """Checks the nearest unchecked spot until there is none, and then repeats that round."""

    name, at_random = "nearest-spot", False
