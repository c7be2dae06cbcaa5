"""Turns the editor's drawings into maps and games, and computes what a player sees on them."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hideseek_env.engine.geometry import cones
from hideseek_env.maps import GameMap, parse_map
from hideseek_env.maps.checks import Box, Cell, area, cells_of
from hideseek_env.maps.game_map import CELL_LISTS
from hideseek_env.maps.map_text import drawn_boxes
from hideseek_env.maps.own_format import LEGEND
from hideseek_env.maps.regions import label_regions
from hideseek_env.render.map_layers import characters
from hideseek_env.scenarios import Scenario
from hideseek_env.web import server_limits

_Row = Annotated[str, Field(pattern=r"^[.X#Bo+~SHsh&]+$", max_length=server_limits.DRAWN_SIDE)]
Grid = Annotated[list[_Row], Field(min_length=1, max_length=server_limits.DRAWN_SIDE)]


def grid_of(game_map: GameMap) -> list[str]:
    """The map as the editor shows it: in a map file's characters, with the topmost thing in each cell."""
    if max(game_map.shape) > (most := server_limits.DRAWN_SIDE):
        rows, cols = game_map.shape
        raise ValueError(f"The editor takes {most} cells a side, and this map is {rows} by {cols}.")
    grid = characters(game_map)
    for box in game_map.boxes:
        grid[area(box)] = "B"
    for cell in set(game_map.seekers):
        grid[cell] = "s" if grid[cell] == "~" else "S"
    for cell in set(game_map.hiders):
        grid[cell] = {"o": "h", "S": "&"}.get(grid[cell], "H")
    return ["".join(row) for row in grid.tolist()]


def drawn_map(grid: list[str], original: str | None = None) -> GameMap:
    """The map of a drawing. `original` is the text of the map that it was opened from, if any.

    A grid cannot show all that a map holds, such as the order of starts, boxes that touch, the names of
    rooms, odds and rules. These are kept from the original, wherever its cells were not painted over.
    """
    if len(set(map(len, grid))) > 1:
        raise ValueError("Every row of a drawing must have the same length.")
    drawn = np.array([list(row) for row in grid])
    base = parse_map(original) if original else GameMap(np.zeros((1, 1), bool))
    unchanged = _resized(np.array([list(row) for row in grid_of(base)]), drawn.shape, "") == drawn
    kept = set(cells_of(unchanged))

    def mask(part: str) -> np.ndarray:
        return np.isin(drawn, [character for character, parts in LEGEND.items() if part in parts])

    parts: dict[str, Any] = {
        part: [cell for cell in getattr(base, part) if cell in kept] + cells_of(mask(part) & ~unchanged)
        for part in CELL_LISTS
    }
    game_map = GameMap(
        mask("walls"),
        furniture=mask("furniture"),
        yard=mask("yard") | (_resized(base.yard, drawn.shape, False) & unchanged),
        boxes=_boxes(mask("boxes"), unchanged, base.boxes),
        odds=None if base.odds is None else _resized(base.odds, drawn.shape, 0),
        header=base.header,
        name="drawn",
        **parts,
    )
    # If two named rooms have been joined, one name stays.
    names = {game_map.rooms[cell]: (name, cell) for name, cell in base.room_names.items() if cell in kept}
    return replace(game_map, room_names=dict(names.values())) if names else game_map


def _resized(layer: np.ndarray, shape: tuple[int, ...], fill: Any) -> np.ndarray:
    resized, part = np.full(shape, fill, layer.dtype), layer[: shape[0], : shape[1]]
    resized[: len(part), : part.shape[1]] = part
    return resized


def _boxes(mask: np.ndarray, unchanged: np.ndarray, original: list[Box]) -> list[Box]:
    """The original's boxes that are whole and touch no new box cell, and then those of the other cells."""
    regions, (rows, cols) = label_regions(mask), mask.shape
    untouched = unchanged & ~np.isin(regions, regions[mask & ~unchanged])
    kept = [box for box in original if box[2] < rows and box[3] < cols and untouched[area(box)].all()]
    rest = mask.copy()
    for box in kept:
        rest[area(box)] = False
    return kept + drawn_boxes(rest)


def on_drawn_map(scenario: Scenario, game_map: GameMap) -> Scenario:
    """The scenario on a drawn map. It is renamed, so that its games are stored apart from the original's."""
    if len(game_map.spots) < (objects := scenario.rules.objects):
        raise ValueError(f"By these rules the map needs a spot for each object: draw at least {objects}.")
    teams = {
        team: len(getattr(game_map, team)) or getattr(scenario.rules, team) for team in ("seekers", "hiders")
    }
    rules = {"map": game_map, "spawn": "map", "boxes": 0, "spots": 0, "pool_size": 1, **teams}
    return replace(scenario.with_rules(rules | {"test_share": 0}), name=f"{scenario.name} (drawn)")


def blockers_of(game_map: GameMap) -> np.ndarray:
    blockers = game_map.walls.copy()
    for box in game_map.boxes:
        blockers[area(box)] = True
    return blockers


def view_cone(shape: tuple[int, int], cell: Cell, radius: int, angle: float, facing: int) -> np.ndarray:
    """bool[rows, cols]: the engine's cone of sight from `cell`, for a facing from 1 to 8."""
    side, (rows, cols) = 2 * radius + 1, shape
    padded = np.zeros((rows + side, cols + side), bool)
    square = cones(radius, radius, angle)[facing][:, None] >> np.arange(side) & 1
    padded[cell[0] : cell[0] + side, cell[1] : cell[1] + side] = square
    return padded[radius : radius + rows, radius : radius + cols]
