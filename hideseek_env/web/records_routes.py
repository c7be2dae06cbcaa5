"""The operator's routes for stored games: their summary page, and exports as zip and CSV."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from hideseek_env.view import ROLES
from hideseek_env.web.access_control import require_token
from hideseek_env.web.database import Store, StoredGame
from hideseek_env.web.pages import REHEARSAL_NOTE, csv_download, download, page

router = APIRouter(prefix="/records", dependencies=[Depends(require_token)])

_COLUMNS = ("game", "finished", "scenario", "map", "pace", "role", "played_by", "agent", "player", "policy")
_OUTCOME = ("score", "ticks", "caught", "seekers_won")


@router.get("")
def records(request: Request) -> HTMLResponse:
    store = request.app.state.store
    games = store.games()
    return page(
        request,
        "records.html",
        players=len({player_id for game in games for player_id in game.players.values()}),
        games=games,
        totals=Counter(game.scenario for game in games),
        from_browsers=Counter(game.scenario for game in games if game.players),
        archive=_file_name(store, "zip"),
    )


@router.get("/games.zip")
def games_zip(request: Request, scenario: str | None = None) -> Response:
    """A zip file with each game's recording."""
    store, content = request.app.state.store, io.BytesIO()
    if not (games := store.games(scenario=scenario)):
        raise HTTPException(404, "No such game has been finished yet.")
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped:
        for game in games:
            zipped.writestr(f"{game.id}.json", store.recording_text(game.id))
        if store.rehearsal:
            zipped.writestr("REHEARSAL.md", f"{REHEARSAL_NOTE}\n")
    return download(content.getvalue(), _file_name(store, "zip"), "application/zip")


@router.get("/games.csv")
def games_csv(request: Request, scenario: str | None = None) -> Response:
    """A row for each agent played from a browser, and for each team in which a policy played."""
    store = request.app.state.store
    rows = (
        (*game[:5], *who, *game.outcome[:3], int(game.outcome.won))
        for game in store.games(scenario=scenario)
        for who in _who_played(game, store)
    )
    return csv_download(_file_name(store, "csv"), _COLUMNS + _OUTCOME, rows, store.rehearsal)


def _who_played(game: StoredGame, store: Store) -> Iterator[tuple[Any, ...]]:
    for role in ROLES:
        for agent, player_id in game.players.items():
            if agent.startswith(role):
                yield role, store.player_kind, agent, player_id, ""
        if policy := game.policy(role):
            yield role, "policy", "", "", policy


def _file_name(store: Store, suffix: str) -> str:
    return f"{'rehearsal' if store.rehearsal else 'games'}.{suffix}"
