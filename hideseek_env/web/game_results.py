"""Summarises a finished game: who won and, if it had votes, how each player was judged and voted."""

import numpy as np

from hideseek_env.replay.episode import Episode
from hideseek_env.web.board_json import Message
from hideseek_env.web.game_labels import player_names
from hideseek_env.web.stored_game import StoredGame

_HUMAN = 1


def result_json(episode: Episode, game: StoredGame, rehearsal: bool) -> Message:
    """The result that browsers show. `episode` is the stored `game`, at its end."""
    scenario, outcome = episode.scene.scenario, episode.outcome
    winner = "seeker" if outcome.won else "hider" if outcome.terminated else None
    result = {**outcome._asdict(), "winner": None if scenario.rules.respawn else winner, "players": []}
    if scenario.rules.votes:
        is_person = np.array([name in game.players for name in scenario.agents])
        labels, counts = episode.scene.labels().tolist(), score_votes(episode.scene.votes(), is_person)
        names = player_names(game, None, "rehearsal player" if rehearsal else "person")
        roles = [name.partition("_")[0] for name in scenario.agents]
        players = [
            {
                "label": labels[agent],
                "role": role,
                "played_by": names.get(scenario.agents[agent]) or f"bot ({game.policy(role)})",
                **counts[agent],
            }
            for agent, role in enumerate(roles)
        ]
        result["players"] = sorted(players, key=lambda each: each["label"])
    return result


def score_votes(votes: np.ndarray, is_person: np.ndarray) -> list[dict[str, tuple[int, int]]]:
    """Each agent's humanness and accuracy as (count, total), from the last votes[voter, target].

    Humanness counts "human" among people's votes on the agent. Accuracy counts its own correct votes.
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
