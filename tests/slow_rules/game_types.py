"""The data types of the slow rules: boxes, choices, agents, their memory and the map."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from slow_rules.slow_geometry import plus, reachable, rectangle

SEEKERS, HIDERS = 0, 1


class Box(NamedTuple):
    cells: frozenset
    lock: int | None = None  # The team that locked it.

    def shifted(self, way):
        return self._replace(cells=frozenset(plus(cell, way) for cell in self.cells))


def covered(boxes):
    return {cell for box in boxes.values() for cell in box.cells}


def box_at(boxes, cell):
    return next((index for index, box in boxes.items() if cell in box.cells), None)


class Choice(NamedTuple):
    """A decoded action. `use` is None, or a verb (push, pull, lock, spot) and an offset."""

    move: tuple = (0, 0)
    turn: tuple | None = None
    use: tuple | None = None
    flare: bool = False
    message: int = 0
    vote: tuple | None = None  # A label, and 1 for human or 2 for bot.


@dataclass(eq=False)
class AgentMemory:
    """What an agent remembers. With shared sight, a whole team has one of these."""

    boxes: dict
    heat: Counter = field(default_factory=Counter)

    def warm(self, cells, by):
        for cell in cells:
            self.heat[cell] = max(-128, min(127, self.heat[cell] + by))

    def mark(self, cells, heat):
        for cell in cells:
            self.heat[cell] = heat


@dataclass(eq=False)
class Agent:
    team: int
    place: tuple
    start: tuple
    memory: AgentMemory
    facing: tuple | None
    stamina: int
    room: int
    signal: int = 0
    cooldown: int = 0
    message: int = 0
    caught: bool = False
    label: int = 0
    votes: dict = field(default_factory=dict)  # The votes that this agent knows of, by (voter, target).
    flare: tuple | None = None
    flare_ends: int = 0
    listed_flares: list = field(default_factory=list)


@cache
class MapCells:
    """A map as sets of cells."""

    def __init__(self, game_map):
        self.shape = rows, cols = game_map.shape
        self.floor = frozenset(c for c in rectangle(0, 0, rows - 1, cols - 1) if not game_map.walls[c])
        self.yard = {cell for cell in self.floor if game_map.yard[cell]}
        self.spots = set(game_map.spots)
        self.boxes = {index: Box(rectangle(*box)) for index, box in enumerate(game_map.boxes)}
        self.starts = game_map.seekers, game_map.hiders
        self.room_of = {cell: int(game_map.rooms[cell]) for cell in self.floor}
        self.spawnable = {cell for cell in self.floor if game_map.spawnable[cell]}
        if given := game_map.seekers + game_map.hiders:
            assert self.spawnable == reachable(self.floor - covered(self.boxes), given[0], rows * cols)

    def middle(self, room):
        cells = [cell for cell in self.floor if self.room_of[cell] == room]
        return tuple(sum(axis) // len(cells) for axis in zip(*cells, strict=True))
