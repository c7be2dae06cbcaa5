"""Routes for watching a live or stored game.

Anyone may watch games between policies, and players may watch their own finished games. Anything else
needs the token, and nobody may watch a live game in which they play.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from fastapi import APIRouter, HTTPException, Request, WebSocket
from fastapi.responses import HTMLResponse
from starlette.requests import HTTPConnection

from hideseek_env.scenarios import Scenario
from hideseek_env.web import server_limits
from hideseek_env.web.access_control import OptionalPlayerId, has_token
from hideseek_env.web.board_json import map_json
from hideseek_env.web.game_labels import remark_on, team_names
from hideseek_env.web.game_results import result_json
from hideseek_env.web.pages import page
from hideseek_env.web.playback import BELIEF, Layer, Playback
from hideseek_env.web.session import Session
from hideseek_env.web.stored_game import StoredGame
from hideseek_env.web.websocket import close_with_reason, exchange_messages

router = APIRouter()

_FRAMES_PER_MESSAGE = 50


class _Source(NamedTuple):
    scenario: Scenario
    seed: int
    map_index: int | None
    steps: Sequence[np.ndarray]  # In a live game, this list grows.


def may_watch_live(session: Session, player_id: str | None, is_operator: bool) -> bool:
    return session.host is None or (is_operator and player_id not in session.players)


def may_replay(game: StoredGame, player_id: str | None, is_operator: bool) -> bool:
    return is_operator or not game.players or player_id in game.players.values()


def _find_game(connection: HTTPConnection, game: str, player_id: str | None) -> Session | StoredGame:
    state = connection.app.state
    if (session := state.sessions.by_id.get(game)) and session.phase != "over":
        if not may_watch_live(session, player_id, has_token(connection)):
            raise HTTPException(403, "Watching a live game needs the token, and is not for its own players.")
        return session
    if not (stored := state.store.games(game=game)):
        raise HTTPException(404, "There is no such game.")
    if not may_replay(stored[0], player_id, has_token(connection)):
        raise HTTPException(403, "Only its players can watch this game, or someone with the token.")
    return stored[0]


@router.get("/watch/{game}")
def watch(request: Request, game: str, player_id: OptionalPlayerId) -> HTMLResponse:
    found = _find_game(request, game, player_id)
    if isinstance(found, Session):
        live = {"scenario": found.settings.scenario, "teams": found.teams, "is_live": True}
        return page(request, "watch.html", 200, own=[], remark="", excludable={}, **live)
    store = request.app.state.store
    players = {each: f"The player of {agent}, in all games" for agent, each in found.players.items()}
    return page(
        request,
        "watch.html",
        scenario=store.recording(game).scenario,
        teams=team_names(found, player_id, store.player_kind),
        is_live=False,
        own=[agent for agent, each in found.players.items() if each == player_id],
        remark=(remark := remark_on(found)) and f"This game does not count: {remark}.",
        excludable={game: "This game", **players},
    )


@router.websocket("/watch/{game}")
async def watch_socket(
    socket: WebSocket, game: str, player_id: OptionalPlayerId, layer: Layer = "truth", agent: int = 0
) -> None:
    await socket.accept()
    sessions = socket.app.state.sessions
    if sessions.watchers >= server_limits.WATCHERS:
        return await close_with_reason(socket, "Too many are watching just now. Try again in a minute.")
    sessions.watchers += 1
    try:
        await exchange_messages(socket, _stream_game(socket, game, player_id, layer, agent), lambda _: None)
    finally:
        sessions.watchers -= 1


async def _stream_game(socket: WebSocket, game: str, player_id: str | None, layer: Layer, agent: int) -> None:
    state, changed = socket.app.state, asyncio.Event()
    try:
        found = await asyncio.to_thread(_find_game, socket, game, player_id)
    except HTTPException as refusal:
        raise ValueError(refusal.detail) from None
    session = found if isinstance(found, Session) else None
    if session:
        session.listeners.add(changed)
    try:
        source = await _source_of(socket, game, player_id, session, changed)
        await state.sessions.precompiler.precompile(
            source.scenario, {"seeker": state.offered.policy(BELIEF, "seeker")} if layer == "belief" else {}
        )
        playback = await asyncio.to_thread(Playback, *source[:3], layer, agent)
        scene = playback.episode.scene
        setup = {"type": "setup", **map_json(scene.game_map), "labels": scene.labels().tolist()}
        await socket.send_json(setup)
        await socket.send_json({"type": "frames", "frames": [playback.frame()]})
        await _send_new_frames(socket, playback, source.steps)
        while session and not (session.has_ended and playback.episode.steps == len(source.steps)):
            await changed.wait()
            changed.clear()
            await _send_new_frames(socket, playback, source.steps)
    finally:
        if session:
            session.listeners.discard(changed)
    if isinstance(found, Session):
        return await socket.send_json(found.end_message)
    result = result_json(playback.episode, found, state.store.rehearsal)
    return await socket.send_json({"type": "end", **result})


async def _source_of(
    socket: WebSocket, game: str, player_id: str | None, session: Session | None, changed: asyncio.Event
) -> _Source:
    if session is None:
        recording = await asyncio.to_thread(socket.app.state.store.recording, game)
        return _Source(recording.scenario, recording.seed, None, list(recording.actions))
    while session.phase in ("preparing", "waiting"):
        await changed.wait()
        changed.clear()
    if session.phase == "closed":
        raise ValueError(session.end_message["reason"])
    if player_id in session.players:  # They may have joined since they began to watch.
        raise ValueError("You are playing this game.")
    live = session.game
    return _Source(live.scenario, live.episode.seed, session.settings.map_index, live.steps)


async def _send_new_frames(socket: WebSocket, playback: Playback, steps: Sequence[np.ndarray]) -> None:
    frames = []
    while playback.episode.steps < len(steps):
        playback.step(steps[playback.episode.steps])
        frames.append(playback.frame())
        if len(frames) == _FRAMES_PER_MESSAGE or playback.episode.steps == len(steps):
            await socket.send_json({"type": "frames", "frames": frames})
            frames = []
        await asyncio.sleep(0)  # Let live games run between frames.
