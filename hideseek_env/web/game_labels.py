"""Says in words who played a stored game, and why it does not count."""

from hideseek_env.view import ROLES
from hideseek_env.web.stored_game import StoredGame

_PLAYERS = {
    "practice": "a practising player",
    "excluded": "an excluded player",
    "abandoned": "a player who left",
}


def player_names(game: StoredGame, viewer_id: str | None, player_kind: str) -> dict[str, str]:
    """What to call the player of each agent that was played from a browser."""
    names = {agent: _PLAYERS.get(game.status(agent), player_kind) for agent in game.players}
    for agent, player_id in game.players.items():
        if player_id == viewer_id:
            names[agent] = "you, who left" if agent in game.abandoned else "you"
    return names


def team_names(game: StoredGame, viewer_id: str | None, player_kind: str) -> dict[str, str]:
    players, teams = player_names(game, viewer_id, player_kind), {}
    for role in ROLES:
        names = {name for agent, name in players.items() if agent.startswith(role)}
        teams[role] = " and ".join(filter(None, [*sorted(names, reverse=True), game.policy(role)]))
    return teams


def remark_on(game: StoredGame) -> str:
    """Why the game is not data, in a word, or "" if it is."""
    if game.is_data:
        return ""
    return "practice" if game.is_practice else "excluded" if game.excluded else "abandoned"
