"""A scene as characters, and the terminal that animates them."""

import sys
import time
from itertools import groupby

import numpy as np

from hideseek_env.engine.state import SEEKERS
from hideseek_env.maps.checks import area
from hideseek_env.render import colours
from hideseek_env.render.map_layers import characters
from hideseek_env.render.render_state import Agent, RenderState, moment, render_state_of
from hideseek_env.world.global_state import Scene

_INKS = {
    "S": colours.TEAMS[0],
    "H": colours.TEAMS[1],
    "h": colours.TEAMS[1],
    "*": colours.FLARE,
    "o": colours.SPOT,
    "!": colours.BOX_EDGE,
    "$": colours.FOUND,
    "☐": colours.BOX_EDGE,
    "☒": colours.BOX_EDGE,
}
_PLAIN_BOXES = str.maketrans("☐☒", "BL")  # For a stream that is not UTF-8.


def text(scene: Scene, agent: Agent = None, view: Agent = None) -> str:
    """A line for each row of the map, then a status line. `-` marks what `agent` sees, or the seekers.

    With `view`, it holds only what that agent knows.
    """
    shown = render_state_of(scene, agent, view)
    rows = _characters(shown).view(f"U{shown.game_map.shape[1]}").ravel().tolist()
    return "\n".join([*rows, shown.status])


def _characters(shown: RenderState) -> np.ndarray:
    grid = characters(shown.game_map)
    grid[shown.sight & np.isin(grid, [".", "~"])] = "-"
    for top, left, bottom, right, lock in shown.boxes:
        grid[area((top, left, bottom, right))] = "☒" if lock else "☐"
    for cell, found in shown.objects.items():
        grid[cell] = "$" if found else "!"
    for cell in shown.flares:
        grid[cell] = "*"
    for figure in shown.agents:
        grid[figure.cell] = "S" if figure.team == SEEKERS else "h" if figure.in_spot else "H"
    return grid


class Display:
    """Shows scenes on stdout: in place, in colour and in real time on a terminal, and else as plain text."""

    def __init__(self, tick_seconds: float) -> None:
        self.tick_seconds = tick_seconds
        self._height = 0  # Of the frame on the screen.
        self._moment, self._shown_at = 0.0, 0.0

    def __reduce__(self) -> tuple[type, tuple[float]]:
        """A copy has drawn nothing yet."""
        return type(self), (self.tick_seconds,)

    def show(self, scene: Scene, agent: Agent = None, view: Agent = None) -> None:
        if sys.stdout.isatty():
            frame = self._frame(render_state_of(scene, agent, view))
            self._wait_for(moment(scene))
        else:
            frame = text(scene, agent, view) + "\n\n"
        if not (sys.stdout.encoding or "utf").lower().startswith("utf"):
            frame = frame.translate(_PLAIN_BOXES)
        print(frame, end="", flush=True)

    def _wait_for(self, now: float) -> None:
        ticks = min(now - self._moment, 1) if now >= self._moment else 1
        time.sleep(max(self._shown_at + ticks * self.tick_seconds - time.monotonic(), 0))
        self._moment, self._shown_at = now, time.monotonic()

    def _frame(self, shown: RenderState) -> str:
        """Two columns a cell, of as much of the map as fits round the focus, drawn over the last frame."""
        from rich.color import Color
        from rich.console import Console
        from rich.style import Style
        from rich.text import Text

        console = Console()
        rows, cols = shown.game_map.shape
        window = (
            _span(shown.focus[0], rows, console.height - 2),
            _span(shown.focus[1], cols, console.width // 2),
        )
        lines = []
        for row in zip(
            _characters(shown)[window].tolist(), colours.cell_colours(shown)[window].tolist(), strict=True
        ):
            lines.append(line := Text())
            for (character, ground), run in groupby(zip(*row, strict=True)):
                ink = Color.from_rgb(*_INKS.get(character, colours.FAINT_INK))
                style = Style(color=ink, bgcolor=Color.from_rgb(*ground), bold=character in _INKS)
                if character in "SHh":
                    style += Style(color=Color.from_rgb(*colours.WHITE), bgcolor=ink)
                line.append(f"{character} " * len(list(run)), style)
        with console.capture() as captured:
            console.print(*lines, Text(shown.status), sep="\n", no_wrap=True, overflow="crop")
        erase_last = f"\x1b[{self._height}F\x1b[J" if self._height and not console.is_dumb_terminal else ""
        self._height = len(lines) + 1
        return erase_last + captured.get()


def _span(middle: int, length: int, room: int) -> slice:
    room = max(room, 1)
    start = max(min(middle - room // 2, length - room), 0)
    return slice(start, start + room)
