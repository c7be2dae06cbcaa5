"""Writes scenes as a GIF or a video, one frame at a time, so that a long episode needs no more memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from importlib.util import find_spec
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import GifImagePlugin, Image

from hideseek_env.errors import file_error
from hideseek_env.render.pictures import picture
from hideseek_env.render.render_state import AgentId, elapsed_ticks
from hideseek_env.scenarios import Scenario
from hideseek_env.world.global_state import Scene

# Frame durations in hundredths of a second, a GIF's unit. Browsers slow down any frame shorter than 2.
_MIN_DURATION, _MAX_DURATION, _LAST_DURATION = 2, 65_535, 150
_MIN_SPEED, _MAX_SPEED = 0.01, 1000
_UNCHANGED = 255  # The transparent index of a GIF frame.


class Frame(NamedTuple):
    pixels: np.ndarray
    hundredths: int


Writer = Callable[[BinaryIO, Iterator[Frame]], None]


def writer_for(path: str | os.PathLike[str]) -> Writer:
    suffix = Path(path).suffix.lower()
    if suffix not in (".gif", ".mp4"):
        raise file_error(path, "the name must end in .gif or .mp4")
    if suffix == ".mp4" and not find_spec("av"):
        raise file_error(path, "MP4 needs PyAV, hideseek's extra 'video': pip install av, or write a .gif")
    return _write_gif if suffix == ".gif" else _write_mp4


def seconds_per_tick(scenario: Scenario, speed: float) -> float:
    """How many seconds one tick is shown for, at `speed` times real time."""
    if not isinstance(speed, Real) or not _MIN_SPEED <= speed <= _MAX_SPEED:
        raise ValueError(f"speed must be from {_MIN_SPEED} to {_MAX_SPEED}, not {speed!r}")
    return scenario.rules.tick_seconds / speed


def frames(
    scenes: Iterable[Scene],
    heat: AgentId,
    view: AgentId,
    tick_seconds: float,
    advance: Callable[[float], None] | None = None,
) -> Iterator[Frame]:
    """Draws the scenes. Those too brief to be shown are skipped, except for the first and the last."""
    pixels, since, skipped = None, 0, False
    for scene in scenes:
        now = round(100 * tick_seconds * elapsed_ticks(scene))
        skipped = pixels is not None and now - since < _MIN_DURATION
        if not skipped:
            if pixels is not None:
                yield Frame(pixels, min(now - since, _MAX_DURATION))
            pixels, since = picture(scene, heat, view), now
        if advance:
            advance(1)
    if pixels is not None:
        if skipped:
            yield Frame(pixels, _MIN_DURATION)
        yield Frame(picture(scene, heat, view), _LAST_DURATION)


def _write_gif(file: BinaryIO, frames: Iterator[Frame]) -> None:
    """Writes frame by frame, because Pillow's `save_all` holds every frame in memory."""
    previous = None
    for pixels, hundredths in frames:
        if previous is None:
            canvas = Image.new("P", (pixels.shape[1], pixels.shape[0]))
            file.writelines(GifImagePlugin.getheader(canvas, info={"loop": 0})[0])
        patch, corner = _patch(pixels, previous)
        options: dict[str, int] = {} if previous is None else {"transparency": _UNCHANGED}
        pieces = GifImagePlugin.getdata(
            patch, corner, duration=10 * hundredths, disposal=1, include_color_table=True, **options
        )
        file.writelines(pieces)
        pieces.clear()  # Pillow keeps this list on a class, which only a full garbage collection frees.
        previous = pixels
    file.write(b";")


def _patch(pixels: np.ndarray, previous: np.ndarray | None) -> tuple[Image.Image, tuple[int, int]]:
    """The pixels that differ from the previous frame, as a palette image, and its top left corner."""
    differs = np.ones(pixels.shape, bool) if previous is None else pixels != previous
    changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
    changed[0, 0] |= not changed.any()
    rows, cols = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1]
    reduced = Image.fromarray(pixels[box][changed[box]][None]).quantize(
        _UNCHANGED, Image.Quantize.MAXCOVERAGE
    )
    indices = np.full(changed[box].shape, _UNCHANGED, np.uint8)
    indices[changed[box]] = np.asarray(reduced)[0]
    patch = Image.fromarray(indices)
    patch.putpalette(bytes(reduced.getpalette() or ()).ljust(3 * 256, b"\0"))
    return patch, (int(cols[0]), int(rows[0]))


def _write_mp4(file: BinaryIO, frames: Iterator[Frame]) -> None:
    import av

    first, hundredth = next(frames), Fraction(1, 100)
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", options={"crf": "18", "preset": "veryfast", "bf": "0"})
        codec = stream.codec_context
        codec.height, codec.width = first.pixels.shape[:2]
        codec.pix_fmt, codec.time_base = "yuv420p", hundredth

        def encode(pixels: np.ndarray, at: int) -> None:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = at, hundredth
            container.mux(stream.encode(frame))

        now = 0
        for pixels, hundredths in chain([first], frames):
            encode(pixels, now)
            now += hundredths
        encode(pixels, now)  # A frame lasts until the next one.
        container.mux(stream.encode())
