"""Routes for playing: the home page, consent, opening a game, and each player's WebSocket."""

import asyncio
from functools import partial
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response, WebSocket
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field

from hideseek_env.errors import whole_number
from hideseek_env.layout import layout_of
from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES
from hideseek_env.web import briefing
from hideseek_env.web.access_control import PLAYER_COOKIE, OptionalPlayerId, set_key_cookie
from hideseek_env.web.board_json import Message, thumbnail_paths
from hideseek_env.web.database import Pace
from hideseek_env.web.drawings import Grid, drawn_map, on_drawn_map
from hideseek_env.web.offered_games import OfferedGames
from hideseek_env.web.pages import page
from hideseek_env.web.playable_policies import playable_policies
from hideseek_env.web.player_messages import end_json, frame_json, lobby_json
from hideseek_env.web.session import GameSettings, Session
from hideseek_env.web.session_player import Player
from hideseek_env.web.websocket import close_with_reason, exchange_messages

router = APIRouter()

_COOKIE_DAYS = 365
_NO_SUCH_GAME = "There is no such game. Unfinished games are lost when the server stops."

Role = Literal["seeker", "hider"]


class GameRequest(BaseModel, extra="forbid"):
    """A request for a new game. Without a `role`, only policies play. A `grid` replaces the map."""

    scenario: str
    map: int | None = None
    grid: Grid | None = None
    original: str | None = None  # The text of the map that the grid was opened from.
    role: Role | None = None
    seeker: str | None = None
    hider: str | None = None
    pace: Pace = "real-time"
    shared: bool = False
    practice: bool = False


class PlayerMessage(BaseModel, extra="forbid", strict=True):
    """A message from a player's browser. In an `act`, `step` is that of the frame that it answers."""

    type: Literal["act", "vote", "wish", "start", "leave"]
    step: int = 0
    action: dict[str, int] = Field(default_factory=dict)
    role: Role = "seeker"
    vote: int = 0  # A choice of the part `vote`. It takes no turn, and is cast as soon as the rules allow.


@router.get("/")
def home(request: Request, player_id: OptionalPlayerId) -> HTMLResponse:
    open_games = [
        session
        for session in request.app.state.sessions.live()
        if (player := session.players.get(player_id)) and not player.has_left
    ]
    shown = {"offered": request.app.state.offered, "player_id": player_id, "open_games": open_games}
    return page(request, "home.html", thumbnail_paths=thumbnail_paths, map_names=_map_names, **shown)


def _map_names(scenario: Scenario) -> list[str]:
    """The maps that a player may choose from: none if the pool is generated or furnished at random."""
    return [each.name for each in scenario.maps] if scenario.maps == scenario.drawn_maps else []


@router.post("/consent")
def consent(request: Request, response: Response, player_id: OptionalPlayerId) -> Message:
    if player_id is None:
        player_id, key = request.app.state.store.add_player()
        set_key_cookie(request, response, PLAYER_COOKIE, key, _COOKIE_DAYS)
    return {"player": player_id}


@router.post("/games")
async def open_game(request: Request, body: GameRequest, player_id: OptionalPlayerId) -> Message:
    if body.role and not player_id:
        raise HTTPException(403, "Please agree to the note on recording first.")
    settings = await asyncio.to_thread(_game_settings, request.app.state.offered, body)
    host = Player(player_id, body.role) if body.role and player_id else None
    address = request.client.host if request.client else ""
    return {"game": request.app.state.sessions.open(settings, host, host.id if host else address).id}


@router.post("/games/policies")
async def policies_for_game(request: Request, body: GameRequest) -> Message:
    """The policies that can play the request's scenario, on its `grid` if it has one."""
    state = request.app.state
    scenario = await asyncio.to_thread(_scenario_of, state.offered, body)
    if not body.grid and body.scenario in state.offered.playable:
        return state.offered.playable[body.scenario]
    found = await playable_policies(state.offered, scenario, state.sessions.precompiler)
    if not body.grid:
        state.offered.playable[body.scenario] = found
    return found


def _scenario_of(offered: OfferedGames, body: GameRequest) -> Scenario:
    scenario = offered.scenario(body.scenario)
    return on_drawn_map(scenario, drawn_map(body.grid, body.original)) if body.grid else scenario


def _game_settings(offered: OfferedGames, body: GameRequest) -> GameSettings:
    scenario = _scenario_of(offered, body)
    if body.map is not None:
        whole_number(body.map, "map", 0, len(scenario.maps) - 1)
    policies = {
        role: offered.policy(getattr(body, role) or getattr(scenario, role), role)
        for role, size in zip(ROLES, scenario.teams, strict=True)
        if body.shared or size > (role == body.role)
    }
    pace = body.pace if body.role else "real-time"
    return GameSettings(scenario, body.map, policies, pace, body.shared, body.practice)


@router.get("/play/{game}")
def play(request: Request, game: str, player_id: OptionalPlayerId) -> Response:
    session = request.app.state.sessions.by_id.get(game)
    if session is None or session.host is None:
        if session is None and not request.app.state.store.games(game=game):
            raise HTTPException(404, _NO_SUCH_GAME)
        return RedirectResponse(f"/watch/{game}")
    scenario, is_real_time = session.settings.scenario, session.settings.pace == "real-time"
    return page(
        request,
        "play.html",
        player_id=player_id,
        settings=session.settings,
        rules=scenario.rules,
        verbs={use.verb for use in layout_of(scenario).uses},
        goals={role: briefing.goal(scenario, role) for role in ROLES},
        hints={role: briefing.hints(scenario, role, is_real_time) for role in ROLES},
    )


@router.websocket("/play/{game}")
async def play_socket(socket: WebSocket, game: str, player_id: OptionalPlayerId) -> None:
    await socket.accept()
    session, changed = socket.app.state.sessions.by_id.get(game), asyncio.Event()
    try:
        if player_id is None:
            raise ValueError("This page needs its cookie to know who you are.")
        if session is None:
            raise ValueError(_NO_SUCH_GAME)
        player = session.connect(player_id, changed)
    except ValueError as error:
        return await close_with_reason(socket, str(error), "refused")
    try:
        updates = _send_updates(socket, session, player, changed)
        await exchange_messages(socket, updates, partial(_handle_message, session, player))
    finally:
        session.disconnect(player, changed)


def _handle_message(session: Session, player: Player, text: str) -> None:
    message = PlayerMessage.model_validate_json(text)
    if message.type == "act" and player.agent and not player.has_left:
        session.choose(player.agent, message.step, message.action)
    elif message.type == "vote" and player.agent and player.changed:
        player.agent.queue_vote(message.vote)
        player.changed.set()
    elif message.type == "wish" and session.settings.is_shared and not player.agent:
        player.wanted_role = message.role
        session.notify()
    elif message.type == "start" and player is session.host:
        session.start()
    elif message.type == "leave":
        session.leave(player)


async def _send_updates(socket: WebSocket, session: Session, player: Player, changed: asyncio.Event) -> None:
    """Sends the latest state after each change, so a slow browser skips frames and delays nobody."""
    sent_setup = False
    while True:
        await changed.wait()
        changed.clear()
        if player.has_left:
            return await close_with_reason(socket, "You left the game.", "left")
        if player.changed is not changed:
            return await close_with_reason(socket, "This game is now open in another tab.", "moved")
        has_ended = session.has_ended  # Read first, so that the last frame goes out before the end.
        if player.agent and session.phase != "closed":
            if not sent_setup:
                sent_setup = True
                await socket.send_json({"type": "setup", **session.map_json, **player.agent.view.setup()})
            await socket.send_json(frame_json(session, player))
        elif not has_ended:
            await socket.send_json(lobby_json(session, player))
        if has_ended:
            return await socket.send_json(end_json(session, player))
