"""The page that lists the live and finished games that a visitor may watch."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from hideseek_env.view import ROLES
from hideseek_env.web.access_control import OptionalPlayerId, has_token
from hideseek_env.web.game_labels import player_names, remark_on, team_names
from hideseek_env.web.pages import page
from hideseek_env.web.stored_game import StoredGame
from hideseek_env.web.watch_routes import may_replay, may_watch_live

router = APIRouter()

GAMES_PER_PAGE = 50


@router.get("/watch")
def watch_list(
    request: Request,
    player_id: OptionalPlayerId,
    scenario: str = "",
    played_by: str = "",
    player: str | None = None,
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> HTMLResponse:
    """`played_by` is any name that the list shows in a team. `player` is a player's id."""
    state, is_operator = request.app.state, has_token(request)
    viewer = {"viewer_id": player_id, "player_kind": state.store.player_kind}

    def names_in(game: StoredGame) -> set[str]:
        return {*player_names(game, **viewer).values(), *map(game.policy, ROLES)} - {""}

    stored = [
        each for each in state.store.games(player_id=player) if may_replay(each, player_id, is_operator)
    ]
    games = [
        game
        for game in stored[::-1]
        if scenario in ("", game.scenario) and played_by in ("", *names_in(game))
    ]
    number = min(number, max(len(games) - 1, 0) // GAMES_PER_PAGE + 1)
    first = (number - 1) * GAMES_PER_PAGE
    return page(
        request,
        "watch_list.html",
        offered=state.offered,
        sessions=[each for each in state.sessions.live() if may_watch_live(each, player_id, is_operator)],
        games=games[first : first + GAMES_PER_PAGE],
        teams_of=partial(team_names, **viewer),
        remark_on=remark_on,
        query=dict(request.query_params),
        filters={
            "scenario": ("Scenario", sorted({game.scenario for game in stored})),
            "played_by": ("Played by", sorted({name for game in stored for name in names_in(game)})),
        },
        number=number,
        first=first,
        total=len(games),
    )
