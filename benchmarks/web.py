"""Benchmarks the web server: runs many real-time games, and counts the ticks that reach their players late.

Each game is `crowd` at 10 ticks a second, with five agents played by policies, and one scripted player who
answers every frame over a WebSocket. The database is a rehearsal's, in a temporary folder.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
from websockets.asyncio.client import connect
from websockets.typing import Origin

TICK = 0.1
LATE = 0.025  # A tick is late if its frame comes more than this long after TICK has passed since the last.
TARGET = 0.01


async def play(
    http: httpx.AsyncClient, number: int, all_ready: asyncio.Barrier, request: dict[str, str], **options: Any
) -> np.ndarray:
    """Plays one game, with `options` for its WebSocket.

    Returns the seconds between frames, with infinity for each skipped frame.
    """
    rng, role, url = random.Random(number), ("seeker", "hider")[number % 2], str(http.base_url).rstrip("/")
    cookie = {"Cookie": (await http.post("/consent", headers={"Cookie": ""})).headers["set-cookie"]}
    opened = await http.post("/games", json={"scenario": "crowd", "role": role, **request}, headers=cookie)
    address, arrivals = f"ws{url[4:]}/play/{opened.raise_for_status().json()['game']}", {}
    async with connect(
        address, origin=Origin(url), additional_headers=cookie, proxy=None, **options
    ) as socket:
        while not json.loads(await socket.recv())["ready"]:
            pass
        await all_ready.wait()
        await asyncio.sleep(rng.random())
        await socket.send('{"type": "start"}')
        while (message := json.loads(await socket.recv()))["type"] != "end":
            if message["type"] == "frame" and not message["countdown"]:
                arrivals[message["step"]] = time.perf_counter()
                action = dict.fromkeys(("move", "turn"), rng.randint(1, 8))
                if message["turn"]:
                    await socket.send(json.dumps({"type": "act", "action": action}))
    del arrivals[message["ticks"]]  # The last frame is sent only once the game is on disk.
    gaps = np.diff(list(arrivals.values()))
    return np.append(gaps, np.full(message["ticks"] - 1 - len(gaps), np.inf))


async def run_games(url: str, games: int, server: psutil.Process) -> tuple[np.ndarray, float]:
    """Returns all games' times between frames, and the share of a core that the server used."""
    all_ready = asyncio.Barrier(games + 1)
    async with (
        httpx.AsyncClient(base_url=url, timeout=300, trust_env=False) as http,
        asyncio.TaskGroup() as group,
    ):
        players = [group.create_task(play(http, number, all_ready, {})) for number in range(games)]
        await all_ready.wait()
        await asyncio.sleep(3)  # Skip the staggered starts and the countdown.
        server.cpu_percent()
        await asyncio.wait(players, return_when=asyncio.FIRST_COMPLETED)
        load = server.cpu_percent() / 100
    return np.concatenate([player.result() for player in players]), load


@contextmanager
def running_server(games: int, seconds: int, *options: str) -> Iterator[tuple[str, psutil.Process]]:
    """Yields the URL and the process of a server whose games last `seconds`."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "hideseek_env.cli", "serve", "--rehearsal", "--json", "--port", "0"]
        command += ["--database", str(Path(folder, "games.sqlite")), "--games", str(games), *options]
        command += ["--set", f"clock={round(seconds / TICK)}", "--set", f"tick_seconds={TICK}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            try:
                printed = "".join(takewhile(lambda line: line != "}\n", server.stdout))
                yield json.loads(printed + "}")["url"], psutil.Process(server.pid)
            finally:
                server.terminate()


def report(what: str, gaps: np.ndarray) -> None:
    """Prints the figures, and exits with status 1 if too many ticks were late."""
    late, arrived = np.mean(gaps > TICK + LATE), gaps[np.isfinite(gaps)]
    median, p99, longest = np.percentile(1000 * arrived, [50, 99, 100])
    print(f"{os.cpu_count()} cores, {what}, {len(gaps):,} ticks")
    print(f"Each game ran at {1 / arrived.mean():.2f} ticks a second")
    print(f"Late, over {(TICK + LATE) * 1000:.0f} ms after the last: {late:.2%} (floor: under {TARGET:.0%})")
    print(f"Between ticks: median {median:.1f} ms, 99% within {p99:.1f} ms, longest {longest:.1f} ms")
    sys.exit(int(late >= TARGET))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    with running_server(options.games, options.seconds) as (url, server):
        gaps, load = asyncio.run(run_games(url, options.games, server))
    report(f"{options.games} games, the server on {load:.0%} of one core", gaps)


if __name__ == "__main__":
    main()
