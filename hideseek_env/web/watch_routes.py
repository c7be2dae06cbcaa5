"""Watch: a live game or a stored one.

Anyone may watch policies, and players their own finished games. All else needs the token, and
nobody gets to watch a live game in which they play.
"""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from fastapi import APIRouter, HTTPException, Request, WebSocket
from fastapi.responses import HTMLResponse
from starlette.requests import HTTPConnection

from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES
from hideseek_env.web import server_limits
from hideseek_env.web.access_control import MaybePlayer, has_token
from hideseek_env.web.database import StoredGame
from hideseek_env.web.game_results import result_of
from hideseek_env.web.pages import page
from hideseek_env.web.playback import BELIEF, Layer, Reel
from hideseek_env.web.session import Table
from hideseek_env.web.websocket import converse, refuse

router = APIRouter()

_MOST_LISTED = 50
_FRAMES_A_MESSAGE = 50


class _Source(NamedTuple):
    scenario: Scenario
    seed: int
    map_index: int | None
    steps: Sequence[np.ndarray]  # A live game's grow.


@router.get("/watch")
def listing(request: Request, player: MaybePlayer) -> HTMLResponse:
    state, is_operator = request.app.state, has_token(request)
    tables = [table for table in list(state.hall.tables.values()) if not table.has_ended]
    stored = [game for game in state.store.games() if _may_replay(game, player, is_operator)]
    return page(
        request,
        "templates/watch_list.html",
        menu=state.menu,
        teams_of=partial(_teams, request, player),
        tables=[table for table in tables if _may_follow(table, player, is_operator)],
        games=stored[::-1][:_MOST_LISTED],
    )


def _may_follow(table: Table, player: str | None, is_operator: bool) -> bool:
    return table.host is None or (is_operator and player not in table.guests)


def _may_replay(game: StoredGame, player: str | None, is_operator: bool) -> bool:
    return is_operator or not game.players or player in game.players.values()


def _found(visitor: HTTPConnection, game: str, player: str | None) -> Table | StoredGame:
    state = visitor.app.state
    if (table := state.hall.tables.get(game)) and table.phase != "over":
        if not _may_follow(table, player, has_token(visitor)):
            raise HTTPException(
                403, "A game that is being played can be watched only with the token, and not by its players."
            )
        return table
    if not (stored := state.store.games(game=game)):
        raise HTTPException(404, "There is no such game.")
    if not _may_replay(stored[0], player, has_token(visitor)):
        raise HTTPException(403, "Only its players can watch this game, or someone with the token.")
    return stored[0]


@router.get("/watch/{game}")
def watch(request: Request, game: str, player: MaybePlayer) -> HTMLResponse:
    found = _found(request, game, player)
    if isinstance(found, Table):
        scenario, teams, own = found.plan.scenario, found.teams, []
    else:
        scenario, teams = request.app.state.store.recording(game).scenario, _teams(request, player, found)
        own = [agent for agent, each in found.players.items() if each == player]
    is_live = isinstance(found, Table)
    return page(request, "templates/watch.html", scenario=scenario, teams=teams, own=own, is_live=is_live)


def _teams(request: Request, reader: str | None, game: StoredGame) -> dict[str, str]:
    others, teams = request.app.state.store.players_are, {}
    for role in ROLES:
        names = {
            "you" if player == reader else others
            for agent, player in game.players.items()
            if agent.startswith(role)
        }
        teams[role] = " and ".join(filter(None, [*sorted(names, reverse=True), game.policy(role)]))
    return teams


@router.websocket("/watch/{game}")
async def follow(
    socket: WebSocket, game: str, player: MaybePlayer, layer: Layer = "truth", agent: int = 0
) -> None:
    await socket.accept()
    hall = socket.app.state.hall
    if hall.watchers >= server_limits.WATCHERS:
        await refuse(socket, "Too many are watching just now. Try again in a minute.")
        return
    hall.watchers += 1
    try:
        await converse(socket, _show(socket, game, player, layer, agent), lambda text: None)
    finally:
        hall.watchers -= 1


async def _show(socket: WebSocket, game: str, player: str | None, layer: Layer, agent: int) -> None:
    state, news = socket.app.state, asyncio.Event()
    try:
        found = await asyncio.to_thread(_found, socket, game, player)
    except HTTPException as refusal:
        raise ValueError(refusal.detail) from None
    table = found if isinstance(found, Table) else None
    if table:
        table.listeners.add(news)
    try:
        source = await _source_of(socket, game, player, table, news)
        await state.hall.warmer.warm(
            source.scenario, {"seeker": state.menu.policy(BELIEF, "seeker")} if layer == "belief" else {}
        )
        reel = await asyncio.to_thread(Reel, *source[:3], layer, agent)
        await socket.send_json(
            {"type": "setup", **reel.ground, "labels": reel.episode.scene.labels().tolist()}
        )
        await socket.send_json({"type": "frames", "frames": [reel.frame()]})
        await _catch_up(socket, reel, source.steps)
        while table and not (table.has_ended and reel.episode.steps == len(source.steps)):
            await news.wait()
            news.clear()
            await _catch_up(socket, reel, source.steps)
    finally:
        if table:
            table.listeners.discard(news)
    if isinstance(found, Table):
        await socket.send_json(found.ending)
        return
    browsers = [source.scenario.agents.index(name) for name in found.players]
    policies = {role: found.policy(role) for role in ROLES}
    await socket.send_json(
        {"type": "end", **result_of(reel.episode, browsers, policies, state.store.rehearsal)}
    )


async def _source_of(
    socket: WebSocket, game: str, player: str | None, table: Table | None, news: asyncio.Event
) -> _Source:
    if table is None:
        recording = await asyncio.to_thread(socket.app.state.store.recording, game)
        return _Source(recording.scenario, recording.seed, None, list(recording.actions))
    while table.phase in ("preparing", "waiting"):
        await news.wait()
        news.clear()
    if table.phase == "closed":
        raise ValueError(table.ending["reason"])
    if player in table.guests:  # They may have joined since they asked.
        raise ValueError("You are playing this game.")
    return _Source(table.plan.scenario, table.game.episode.seed, table.plan.map_index, table.game.steps)


async def _catch_up(socket: WebSocket, reel: Reel, steps: Sequence[np.ndarray]) -> None:
    frames = []
    while reel.episode.steps < len(steps):
        reel.step(steps[reel.episode.steps])
        frames.append(reel.frame())
        if len(frames) == _FRAMES_A_MESSAGE or reel.episode.steps == len(steps):
            await socket.send_json({"type": "frames", "frames": frames})
            frames = []
        await asyncio.sleep(0)  # Live games come first.
