"""A server on loopback, and Chromium to visit it. Tests' databases are rehearsals: no test is a person."""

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

from hideseek_env.web.app import server_for

PATIENCE = 180  # Seconds: a cold machine compiles the engine and each policy first.
DESKTOP = {"viewport": {"width": 1200, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
QUIET_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


class Served(NamedTuple):
    url: str
    token: str
    process: subprocess.Popen | None = None


@contextmanager
def serving(app):
    """The real server in a thread, so that a test can look at `app.state`."""
    server = server_for(app)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Served(f"http://127.0.0.1:{listener.getsockname()[1]}", app.state.token)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def served(database, *options):
    """`hideseek serve --rehearsal` in a process, which is killed at the end if the test has not done so."""
    command = [sys.executable, "-m", "hideseek_env.cli", "serve", "--rehearsal", "--json", "--port", "0"]
    with subprocess.Popen([*command, "--database", database, *options], stdout=subprocess.PIPE) as process:
        try:
            text = b""
            while not text.endswith(b"\n}\n"):
                text += (line := process.stdout.readline())
                assert line, "the server did not start"
            said = json.loads(text)
            yield Served(said["url"], said["token"], process)
        finally:
            process.kill()


@contextmanager
def chromium():
    """Wrap it in a module's fixture: Playwright's event loop should not outlast the tests that use it."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        if os.environ.get("HIDESEEK_REQUIRE_BROWSER"):
            pytest.fail("HIDESEEK_REQUIRE_BROWSER is set, and there is no chromium on PATH")
        pytest.skip("the browser tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visitor(browser, url, device=DESKTOP):
    """A page with cookies of its own. A script's error, or anything loaded from outside, fails the test."""
    faults = []
    with browser.new_context(base_url=url, **device) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda note: "Content Security Policy" in note.text and faults.append(note.text))
        page.on("request", lambda asked: asked.url.startswith((url, "blob:")) or faults.append(asked.url))
        yield page
    assert faults == []
