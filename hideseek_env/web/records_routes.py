"""The operator's routes for stored games: their summary, exports, exclusions and pooled votes."""

import asyncio
import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from hideseek_env.replay import file_format
from hideseek_env.scenarios import load_scenario
from hideseek_env.view import ROLES
from hideseek_env.web import exclusions
from hideseek_env.web.access_control import require_token
from hideseek_env.web.database import Store
from hideseek_env.web.pages import REHEARSAL_NOTE, csv_download, download, page, value_and_interval
from hideseek_env.web.pooled_votes import VoteTotals, pool_votes
from hideseek_env.web.stored_game import StoredGame, without_credit

router = APIRouter(prefix="/records", dependencies=[Depends(require_token)])

_COLUMNS = ("game", "finished", "scenario", "map", "pace", "role", "played_by", "agent", "player", "policy")
_OUTCOME = ("score", "ticks", "caught", "seekers_won")
_VOTE_COLUMNS = (
    *("played_by", "name", "games"),
    *("called_human", "votes_received", "humanness", "humanness_low", "humanness_high"),
    *("right_votes", "votes_cast", "accuracy", "accuracy_low", "accuracy_high"),
)


class Exclusion(BaseModel, extra="forbid", str_strip_whitespace=True):
    target: str = Field(max_length=100)  # The id of a game or of a player.
    reason: str = Field("", max_length=exclusions.MAX_REASON)


@router.get("")
def records(request: Request) -> HTMLResponse:
    store = request.app.state.store
    stored = store.games()
    games = [game for game in stored if game.is_data]
    return page(
        request,
        "records.html",
        games=games,
        practice=sum(game.is_practice for game in stored),
        left_out=sum(not (game.is_data or game.is_practice) for game in stored),
        players=Counter(player_id for game in games for player_id in game.counted.values()),
        totals=Counter(game.scenario for game in games),
        from_browsers=Counter(game.scenario for game in games if game.players),
        exclusions=exclusions.history(store),
        archive=_file_name(store, "zip"),
    )


@router.get("/games.zip")
def games_zip(request: Request, scenario: str | None = None) -> Response:
    """A zip file with each game's recording."""
    store, content = request.app.state.store, io.BytesIO()
    if not (games := _data_games(store, scenario)):
        raise HTTPException(404, "No such game that counts has been finished yet.")
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped:
        for game in games:
            zipped.writestr(f"{game.id}.json", _exported_text(game, store))
        if store.rehearsal:
            zipped.writestr("REHEARSAL.md", f"{REHEARSAL_NOTE}\n")
    return download(content.getvalue(), _file_name(store, "zip"), "application/zip")


@router.get("/games.csv")
def games_csv(request: Request, scenario: str | None = None) -> Response:
    """A row for each agent played from a browser, and for each team in which a policy played."""
    store = request.app.state.store
    rows = (
        (*game[:5], *who, *game.outcome[:3], int(game.outcome.won))
        for game in _data_games(store, scenario)
        for who in _who_played(game, store)
    )
    return csv_download(_file_name(store, "csv"), _COLUMNS + _OUTCOME, rows, store.rehearsal)


@router.post("/exclude")
def exclude(request: Request, body: Exclusion) -> dict[str, bool]:
    exclusions.exclude(request.app.state.store, body.target, body.reason)
    return {"excluded": True}


@router.post("/restore")
def restore(request: Request, body: Exclusion) -> dict[str, bool]:
    exclusions.restore(request.app.state.store, body.target)
    return {"excluded": False}


@router.get("/exclusions.csv")
def exclusions_csv(request: Request) -> Response:
    store = request.app.state.store
    return csv_download("exclusions.csv", exclusions.COLUMNS, exclusions.history(store), store.rehearsal)


@router.get("/votes")
async def votes_page(request: Request, scenario: str | None = None) -> HTMLResponse:
    return page(request, "votes.html", totals=await _pooled_votes(request, scenario), scenario=scenario)


@router.get("/votes.csv")
async def votes_csv(request: Request, scenario: str | None = None) -> Response:
    def cells(pair: Any) -> list[Any]:
        return [*pair.tolist(), *value_and_interval(VoteTotals.share(pair))]

    rows = (
        (*who, len(total.games), *cells(total.humanness), *cells(total.accuracy))
        for who, total in (await _pooled_votes(request, scenario)).items()
    )
    return csv_download("votes.csv", _VOTE_COLUMNS, rows, request.app.state.store.rehearsal)


async def _pooled_votes(request: Request, scenario: str | None) -> dict[tuple[str, str], VoteTotals]:
    state = request.app.state
    await state.sessions.precompiler.precompile(load_scenario("level1"), {})  # The games are replayed.
    return await asyncio.to_thread(lambda: pool_votes(state.store, state.store.games(scenario=scenario)))


def _data_games(store: Store, scenario: str | None) -> list[StoredGame]:
    return [game for game in store.games(scenario=scenario) if game.is_data]


def _exported_text(game: StoredGame, store: Store) -> str:
    """The stored recording marks abandoned agents. An exclusion can be undone, so it is marked only here."""
    if not (excluded := [agent for agent in game.players if game.status(agent) == "excluded"]):
        return store.recording_text(game.id)
    return "".join(file_format.write(**vars(without_credit(store.recording(game.id), excluded, "excluded"))))


def _who_played(game: StoredGame, store: Store) -> Iterator[tuple[Any, ...]]:
    for role in ROLES:
        for agent, player_id in game.players.items():
            if agent.startswith(role):
                played_by = store.player_kind if agent in game.counted else game.status(agent)
                yield role, played_by, agent, player_id, ""
        if policy := game.policy(role):
            yield role, "policy", "", "", policy


def _file_name(store: Store, suffix: str) -> str:
    return f"{'rehearsal' if store.rehearsal else 'games'}.{suffix}"
