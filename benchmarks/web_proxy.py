"""Benchmarks a class behind a proxy: 30 players at one address, through nginx with TLS, all on loopback.

The games are those of web.py, but one player's opponent holds the GIL for three ticks at each choice.
The ticks of the other games are counted. nginx has the settings that docs/web.md gives.
"""

import argparse
import asyncio
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
from web import TICK, play, report, running_server

import hideseek_env as hs

ROOT = Path(__file__).resolve().parents[1]
PROXY_ADDRESS = "127.0.0.2"  # To the server, this is another host.
CLASS_ADDRESS = "127.0.0.3"


class Slow:
    """Stands still, after one long call that never releases the GIL."""

    def start(self, view: hs.TeamView, seed: int) -> None:
        began = time.process_time()
        sum(range(10**7))
        self._terms = round(10**7 * 3 * TICK / (time.process_time() - began))

    def act(self, view: hs.TeamView) -> np.ndarray:
        sum(range(self._terms))
        return np.zeros(view.action_shape, int)


def nginx_settings(folder: str, port: int, server_url: str) -> str:
    """The manual's settings with this run's addresses and certificate, inside a main file of their own."""
    (site,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "web.md").read_text("utf-8"), re.DOTALL)
    ours = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://10.0.0.5:8000": server_url,
        "/etc/ssl/play": f"{folder}/play",
    }
    for example, value in ours.items():
        if example not in site:
            sys.exit(f"The settings for nginx in docs/web.md no longer have {example!r}.")
        site = site.replace(example, value)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}"
    return f"{main} http {{ {paths} proxy_bind {PROXY_ADDRESS};\n{site} }}"


@contextmanager
def running_proxy(nginx: str, server_url: str) -> Iterator[tuple[str, ssl.SSLContext]]:
    """Yields the proxy's URL, and a context that trusts its self-signed certificate."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=play"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "play.key", "-out", "play.crt"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (settings := Path(folder, "nginx.conf")).write_text(nginx_settings(folder, port, server_url))
        with subprocess.Popen([nginx, "-p", folder, "-c", settings]) as proxy:
            try:
                while not Path(folder, "pid").exists():  # It is written once nginx listens.
                    if proxy.poll() is not None:
                        sys.exit("nginx did not start.")
                    time.sleep(0.05)
                yield f"https://127.0.0.1:{port}", ssl.create_default_context(cafile=f"{folder}/play.crt")
            finally:
                proxy.terminate()


async def arrive(http: httpx.AsyncClient) -> None:
    """Loads the home page and every script and style, as a new browser might, and consents."""
    for path in ("/", *(f"/static/{each.name}" for each in (ROOT / "hideseek_env/web/static").iterdir())):
        (await http.get(path)).raise_for_status()
    if "Secure" not in (await http.post("/consent")).raise_for_status().headers["set-cookie"]:
        raise RuntimeError("The player's cookie is not marked Secure.")


async def run_class(url: str, tls: ssl.SSLContext, players: int) -> np.ndarray:
    """Returns the times between frames in all games but the slow one, which must outlast them."""
    all_ready = asyncio.Barrier(players)

    async def student(number: int, **request: str) -> np.ndarray:
        transport = httpx.AsyncHTTPTransport(verify=tls, local_address=CLASS_ADDRESS)
        async with httpx.AsyncClient(base_url=url, transport=transport, timeout=300, trust_env=False) as http:
            await arrive(http)
            return await play(http, number, all_ready, request, ssl=tls, local_addr=(CLASS_ADDRESS, 0))

    async with asyncio.TaskGroup() as group:
        slow = group.create_task(student(0, hider="Slow"))
        gaps = await asyncio.gather(*(group.create_task(student(number)) for number in range(1, players)))
        if not slow.cancel():
            raise RuntimeError("The slow game ended before the others.")
    return np.concatenate(gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (nginx and shutil.which("openssl")):
        sys.exit("This benchmark needs nginx and openssl. On Debian: apt-get install nginx openssl")
    os.chdir(Path(__file__).parent)  # The server finds this module there.
    serve_options = ("--proxy", PROXY_ADDRESS, "--policy", "web_proxy:Slow")
    with (
        running_server(options.players, options.seconds, *serve_options) as (server_url, _),
        running_proxy(nginx, server_url) as (url, tls),
    ):
        gaps = asyncio.run(run_class(url, tls, options.players))
    report(f"{options.players - 1} games beside a slow one, through nginx", gaps)


if __name__ == "__main__":
    main()
