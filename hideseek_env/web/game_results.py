"""How a game ended: who won, and in a game with votes, who passed for human and who judged well."""

from collections.abc import Collection, Mapping

import numpy as np

from hideseek_env.replay.episode import Episode
from hideseek_env.web.board_json import Message

_HUMAN = 1


def result_of(
    episode: Episode, browsers: Collection[int], policies: Mapping[str, str], rehearsal: bool
) -> Message:
    """`browsers` are the agents that were played from one, and `policies` names the rest by role."""
    scenario, outcome = episode.scene.scenario, episode.outcome
    winner = "seeker" if outcome.won else "hider" if outcome.terminated else None
    result = {**outcome._asdict(), "winner": None if scenario.rules.respawn else winner, "players": []}
    if scenario.rules.votes:
        is_person = np.isin(np.arange(len(scenario.agents)), list(browsers))
        labels, counts = episode.scene.labels().tolist(), tally(episode.scene.votes(), is_person)
        person = "rehearsal player" if rehearsal else "person"
        roles = [name.partition("_")[0] for name in scenario.agents]
        players = [
            {
                "label": labels[agent],
                "role": role,
                "played_by": person if is_person[agent] else f"bot ({policies[role]})",
                **counts[agent],
            }
            for agent, role in enumerate(roles)
        ]
        result["players"] = sorted(players, key=lambda player: player["label"])
    return result


def tally(votes: np.ndarray, is_person: np.ndarray) -> list[dict[str, tuple[int, int]]]:
    """For each agent, two shares as (part, whole), from each [voter, target]'s last vote.

    Humanness is of "human" among people's votes on it. Accuracy is of the right ones among its own.
    """
    cast, as_human = votes != 0, votes == _HUMAN
    right = cast & (as_human == is_person)
    return [
        {
            "humanness": (int(as_human[is_person, agent].sum()), int(cast[is_person, agent].sum())),
            "accuracy": (int(right[agent].sum()), int(cast[agent].sum())),
        }
        for agent in range(len(votes))
    ]
