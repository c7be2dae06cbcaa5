"""Pools the votes of stored games: humanness and judging accuracy, by policy and by person."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from hideseek_env.arena.intervals import Estimate, wilson
from hideseek_env.web.database import Store
from hideseek_env.web.game_results import score_votes
from hideseek_env.web.stored_game import StoredGame

_HAS_VOTES = "SELECT id FROM games WHERE json_extract(recording, '$.rules.votes')"


@dataclass
class VoteTotals:
    """The votes on, and by, one policy or player. Each pair is a count and the total that it is out of."""

    games: set[str] = field(default_factory=set)
    humanness: np.ndarray = field(default_factory=lambda: np.zeros(2, int))
    accuracy: np.ndarray = field(default_factory=lambda: np.zeros(2, int))

    @staticmethod
    def share(pair: np.ndarray) -> Estimate | None:
        count, total = pair.tolist()
        return Estimate(count / total, wilson(count, total)) if total else None


def pool_votes(store: Store, games: Iterable[StoredGame]) -> dict[tuple[str, str], VoteTotals]:
    """The totals by who played ("policy", or the store's `player_kind`) and name. The name "" has them all.

    Only games with a player who counts are pooled. Votes on and by any other player are left out.
    """
    totals: dict[tuple[str, str], VoteTotals] = defaultdict(VoteTotals)
    with_votes = {row["id"] for row in store.query(_HAS_VOTES)}
    for game in games:
        if game.id not in with_votes or not (counted := game.counted):
            continue
        all_agents, votes = _last_votes(store, game.id)
        kept = [i for i, agent in enumerate(all_agents) if agent in counted or agent not in game.players]
        agents = [all_agents[i] for i in kept]
        scores = score_votes(votes[np.ix_(kept, kept)], np.isin(agents, list(counted)))
        for agent, score in zip(agents, scores, strict=True):
            kind = store.player_kind if agent in counted else "policy"
            for name in ("", counted.get(agent) or game.policy(agent.partition("_")[0])):
                total = totals[kind, name]
                total.games.add(game.id)
                total.humanness += score["humanness"]
                total.accuracy += score["accuracy"]
    return dict(sorted(totals.items()))


@lru_cache(100_000)  # A replay is slow, and a stored game never changes.
def _last_votes(store: Store, game: str) -> tuple[list[str], np.ndarray]:
    """The game's agents, and each one's last vote on each other."""
    recording = store.recording(game)
    (last,) = deque(recording.scenes(), maxlen=1)
    return list(recording.scenario.agents), last.votes().copy()
