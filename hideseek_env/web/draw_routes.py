"""Draw: the page's grid as a map, and what the engine sees on it."""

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
from hideseek_env.web.access_control import MaybePlayer
from hideseek_env.web.board_json import Message, numbered
from hideseek_env.web.pages import page

router = APIRouter()

_Row = Annotated[str, Field(pattern=r"^[.X#Bo+~SH]+$", max_length=server_limits.DRAWN_SIDE)]
Grid = Annotated[list[_Row], Field(min_length=1, max_length=server_limits.DRAWN_SIDE)]


class Drawing(BaseModel):
    grid: Grid


class Look(Drawing):
    cell: tuple[int, int]
    radius: int


def drawn_map(grid: list[str]) -> GameMap:
    text = "\n".join([f'format = "{FORMAT}"', f"version = {VERSION}", 'grid = """', *grid, '"""'])
    try:
        return parse_map(text, "drawn")
    except ValueError as error:
        raise ValueError(str(error).partition(": ")[2]) from None  # The page has no file, and so no lines.


@router.get("/draw")
def draw(request: Request, player: MaybePlayer) -> HTMLResponse:
    sizes = {"most_side": server_limits.DRAWN_SIDE, "most_radius": MAX_RADIUS}
    return page(request, "templates/draw.html", menu=request.app.state.menu, player=player, **sizes)


@router.post("/draw/map")
def as_map(drawing: Drawing) -> Message:
    """The map's file, and the boxes that its cells make."""
    game_map = drawn_map(drawing.grid)
    return {"file": format_map(game_map), "boxes": game_map.boxes}


@router.post("/draw/sight")
async def sight(request: Request, look: Look) -> Message:
    await request.app.state.hall.warmer.warm(load_scenario("level1"), {})
    return {"sight": await asyncio.to_thread(_sight, look)}


def _sight(look: Look) -> list[int]:
    game_map = drawn_map(look.grid)
    blockers = game_map.walls.copy()
    for box in game_map.boxes:
        blockers[area(box)] = True
    return numbered(visible(blockers, look.cell, look.radius))
