"""Test helpers: a server on loopback, and Chromium to visit it. Their databases are rehearsals."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from hideseek_env.web.app import create_server

TIMEOUT = 180  # Seconds: a cold machine compiles the engine and each policy first.
DESKTOP = {"viewport": {"width": 1200, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
QUIET_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


class RunningServer(NamedTuple):
    url: str
    token: str
    process: subprocess.Popen | None = None


@contextmanager
def server_thread(app, proxies=()):
    """Runs the real server in a thread, so that a test can inspect `app.state`."""
    server = create_server(app, proxies)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield RunningServer(f"http://127.0.0.1:{listener.getsockname()[1]}", app.state.token)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def server_process(database, *options):
    """Runs `hideseek serve --rehearsal` in a process, and kills it at the end."""
    command = [sys.executable, "-m", "hideseek_env.cli", "serve", "--rehearsal", "--json", "--port", "0"]
    command += ["--database", database, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            text = ""
            while not text.endswith("\n}\n"):
                text += (line := process.stdout.readline())
                assert line, "the server did not start"
            printed = json.loads(text)
            yield RunningServer(printed["url"], printed["token"], process)
        finally:
            process.kill()


@contextmanager
def chromium():
    """Launches Chromium from PATH, or else Playwright's own. Use it in a fixture of module scope.

    Playwright's event loop must not outlast the tests that use it.
    """
    expect.set_options(timeout=TIMEOUT * 1000)
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", playwright.chromium.executable_path)
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            stop = pytest.fail if os.environ.get("HIDESEEK_REQUIRE_BROWSER") else pytest.skip
            stop("the browser tests need chromium on PATH, or `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visitor(browser, url, device=DESKTOP):
    """A page with cookies of its own. A script's error, or anything loaded from outside, fails the test."""
    errors = []
    with browser.new_context(base_url=url, **device) as context:
        context.set_default_timeout(TIMEOUT * 1000)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda note: "Content Security Policy" in note.text and errors.append(note.text))
        page.on("request", lambda asked: asked.url.startswith((url, "blob:")) or errors.append(asked.url))
        yield page
    assert errors == []
