"""Play: the consent, the choice of a game, and each player's WebSocket."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response, WebSocket
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, ConfigDict, Field

from hideseek_env.errors import whole_number
from hideseek_env.layout import layout_of
from hideseek_env.scenarios import Scenario
from hideseek_env.view import ROLES
from hideseek_env.web import briefing
from hideseek_env.web.access_control import PLAYER_COOKIE, MaybePlayer, give_key
from hideseek_env.web.board_json import Message, outlines
from hideseek_env.web.database import Pace
from hideseek_env.web.draw_routes import Grid, drawn_map
from hideseek_env.web.offered_games import Menu
from hideseek_env.web.pages import page
from hideseek_env.web.player import Guest
from hideseek_env.web.session import Plan, Table
from hideseek_env.web.websocket import converse, refuse

router = APIRouter()

_COOKIE_DAYS = 365
_NO_SUCH_GAME = "There is no such game. One that was not finished does not outlast the server."

Role = Literal["seeker", "hider"]


class Order(BaseModel):
    """Without a `role`, policies play it all. With a `grid`, that map takes the scenario's own place."""

    model_config = ConfigDict(extra="forbid")

    scenario: str
    map: int | None = None
    grid: Grid | None = None
    role: Role | None = None
    seeker: str | None = None
    hider: str | None = None
    pace: Pace = "real-time"
    shared: bool = False


class Said(BaseModel):
    """A player's message. `step` is that of the frame which an `act` answers."""

    model_config = ConfigDict(extra="forbid", strict=True)

    type: Literal["act", "wish", "start", "leave"]
    step: int = 0
    action: dict[str, int] = Field(default_factory=dict)
    role: Role = "seeker"


@router.get("/")
def home(request: Request, player: MaybePlayer) -> HTMLResponse:
    tables = list(request.app.state.hall.tables.values())
    open_games = [
        table
        for table in tables
        if (guest := table.guests.get(player)) and not guest.has_left and not table.has_ended
    ]
    shown = {"menu": request.app.state.menu, "player": player, "open_games": open_games}
    return page(request, "templates/home.html", outlines=outlines, map_names=_map_names, **shown)


def _map_names(scenario: Scenario) -> list[str]:
    """Those that a player may choose from: none, where the pool is generated or furnished at random."""
    return [each.name for each in scenario.maps] if scenario.maps == scenario.drawn_maps else []


@router.post("/consent")
def consent(request: Request, response: Response, player: MaybePlayer) -> Message:
    if player is None:
        player, key = request.app.state.store.add_player()
        give_key(request, response, PLAYER_COOKIE, key, _COOKIE_DAYS)
    return {"player": player}


@router.post("/games")
async def open_game(request: Request, order: Order, player: MaybePlayer) -> Message:
    if order.role and not player:
        raise HTTPException(403, "Please agree to the note on recording first.")
    plan = await asyncio.to_thread(_plan, request.app.state.menu, order)
    if order.role and player:
        table = request.app.state.hall.open(plan, Guest(player, order.role), player)
    else:
        table = request.app.state.hall.open(plan, None, request.client.host if request.client else "")
    return {"game": table.id}


def _plan(menu: Menu, order: Order) -> Plan:
    scenario = menu.scenario(order.scenario)
    if order.grid:
        scenario = _on_drawn_map(scenario, order.grid)
    if order.map is not None:
        whole_number(order.map, "map", 0, len(scenario.maps) - 1)
    policies = {
        role: menu.policy(getattr(order, role) or getattr(scenario, role), role)
        for role, size in zip(ROLES, scenario.teams, strict=True)
        if order.shared or size > (role == order.role)
    }
    return Plan(scenario, order.map, policies, order.pace if order.role else "real-time", order.shared)


def _on_drawn_map(scenario: Scenario, grid: list[str]) -> Scenario:
    """Under a name of its own, so that its games are never taken for the listed scenario's."""
    game_map = drawn_map(grid)
    if len(game_map.spots) < (objects := scenario.rules.objects):
        raise ValueError(f"By these rules the map needs a spot for each object: draw at least {objects}.")
    teams = {
        team: len(getattr(game_map, team)) or getattr(scenario.rules, team) for team in ("seekers", "hiders")
    }
    rules = {"map": game_map, "spawn": "map", "boxes": 0, "spots": 0, "pool_size": 1, **teams}
    return replace(scenario.with_rules(rules), name=f"{scenario.name} (drawn)")


@router.get("/play/{game}")
def play(request: Request, game: str, player: MaybePlayer) -> Response:
    table = request.app.state.hall.tables.get(game)
    if table is None or table.host is None:
        if table is None and not request.app.state.store.games(game=game):
            raise HTTPException(404, _NO_SUCH_GAME)
        return RedirectResponse(f"/watch/{game}")
    scenario = table.plan.scenario
    return page(
        request,
        "templates/play.html",
        player=player,
        plan=table.plan,
        rules=scenario.rules,
        has=layout_of(scenario).plane_index,
        goals={role: briefing.goal(scenario, role) for role in ROLES},
        hints=briefing.hints(scenario),
    )


@router.websocket("/play/{game}")
async def attend(socket: WebSocket, game: str, player: MaybePlayer) -> None:
    await socket.accept()
    table, news = socket.app.state.hall.tables.get(game), asyncio.Event()
    try:
        if table is None or player is None:
            raise ValueError(_NO_SUCH_GAME if player else "This page needs its cookie to know who you are.")
        guest = table.admit(player, news)
    except ValueError as error:
        return await refuse(socket, str(error))
    try:
        await converse(socket, _tell(socket, table, guest, news), partial(_hear, table, guest))
    finally:
        table.drop(guest, news)


def _hear(table: Table, guest: Guest, text: str) -> None:
    said = Said.model_validate_json(text)
    if said.type == "act" and guest.seat and not guest.has_left:
        table.choose(guest.seat, said.step, said.action)
    elif said.type == "wish" and table.plan.is_shared and not guest.seat:
        guest.wish = said.role
        table.stir()
    elif said.type == "start" and guest is table.host:
        table.start()
    elif said.type == "leave":
        table.leave(guest)


async def _tell(socket: WebSocket, table: Table, guest: Guest, news: asyncio.Event) -> None:
    """Sends the state as it stands after each change, so a slow browser skips frames and holds up nobody."""
    knows_setup = False
    while True:
        await news.wait()
        news.clear()
        if guest.news is not news or guest.has_left:
            raise ValueError(
                "You left the game." if guest.has_left else "This game is now open in another tab."
            )
        ending = table.ending
        if guest.seat and table.phase != "closed":
            if not knows_setup:
                knows_setup = True
                await socket.send_json({"type": "setup", **table.ground, **guest.seat.senses.setup()})
            await socket.send_json(_frame(table, guest))
        elif not ending:
            await socket.send_json(_lobby(table, guest))
        if ending:
            return await socket.send_json(ending)


def _lobby(table: Table, guest: Guest) -> Message:
    """It counts the players, but not by team, which could tell who is a bot."""
    return {
        "type": "lobby",
        "ready": table.phase == "waiting",
        "host": guest is table.host,
        "wish": guest.wish,
        "players": len(table.guests),
    }


def _frame(table: Table, guest: Guest) -> Message:
    assert guest.seat
    return {
        "type": "frame",
        "step": len(table.game.steps),
        "turn": guest.seat.senses.may_act and not table.game.over,
        "chosen": guest.seat.choices is not None,
        "countdown": table.is_counting_down,
        "score": guest.seat.score,
        **guest.seat.senses.frame(),
    }
