"""Routes of the map editor: they turn a drawn grid into a map, and compute what is visible on it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from hideseek_env.api.batch import visible
from hideseek_env.limits import MAX_RADIUS
from hideseek_env.maps import GameMap, format_map, parse_map
from hideseek_env.maps.checks import area
from hideseek_env.maps.own_format import FORMAT, VERSION
from hideseek_env.scenarios import load_scenario
from hideseek_env.web import server_limits
from hideseek_env.web.access_control import OptionalPlayerId
from hideseek_env.web.board_json import Message, cell_indices
from hideseek_env.web.pages import page

router = APIRouter()

_Row = Annotated[str, Field(pattern=r"^[.X#Bo+~SH]+$", max_length=server_limits.DRAWN_SIDE)]
Grid = Annotated[list[_Row], Field(min_length=1, max_length=server_limits.DRAWN_SIDE)]


class Drawing(BaseModel):
    grid: Grid


class SightRequest(Drawing):
    cell: tuple[int, int]
    radius: int


def drawn_map(grid: list[str]) -> GameMap:
    text = "\n".join([f'format = "{FORMAT}"', f"version = {VERSION}", 'grid = """', *grid, '"""'])
    try:
        return parse_map(text, "drawn")
    except ValueError as error:
        raise ValueError(str(error).partition(": ")[2]) from None  # Drop the file name and line number.


@router.get("/draw")
def draw(request: Request, player_id: OptionalPlayerId) -> HTMLResponse:
    sizes = {"max_side": server_limits.DRAWN_SIDE, "max_radius": MAX_RADIUS}
    return page(request, "draw.html", offered=request.app.state.offered, player_id=player_id, **sizes)


@router.post("/draw/map")
def map_file(drawing: Drawing) -> Message:
    """The text of the map's file, and the boxes that its box cells form."""
    game_map = drawn_map(drawing.grid)
    return {"file": format_map(game_map), "boxes": game_map.boxes}


@router.post("/draw/sight")
async def sight(request: Request, body: SightRequest) -> Message:
    await request.app.state.sessions.precompiler.precompile(load_scenario("level1"), {})
    return {"sight": await asyncio.to_thread(_sight, body)}


def _sight(body: SightRequest) -> list[int]:
    game_map = drawn_map(body.grid)
    blockers = game_map.walls.copy()
    for box in game_map.boxes:
        blockers[area(box)] = True
    return cell_indices(visible(blockers, body.cell, body.radius))
