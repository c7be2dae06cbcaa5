"""Sends and receives on a WebSocket at the same time, with a rate limit on incoming messages."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from hideseek_env.web import server_limits
from hideseek_env.web.access_control import POLICY_VIOLATION, RateLimiter


async def exchange_messages(
    socket: WebSocket, send: Coroutine[Any, Any, None], on_message: Callable[[str], None]
) -> None:
    """Runs until `send` ends or the browser disconnects. A ValueError closes it with its message."""
    tasks = [asyncio.create_task(send), asyncio.create_task(_receive(socket, on_message))]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    error = next(filter(None, [task.exception() for task in done]), None)
    if isinstance(error, ValidationError):
        await close_with_reason(socket, "The server did not understand a message.")
    elif isinstance(error, ValueError):
        await close_with_reason(socket, str(error))
    elif error and not isinstance(error, WebSocketDisconnect):
        raise error
    else:
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close()


async def close_with_reason(socket: WebSocket, reason: str, cause: str = "error") -> None:
    """`cause` tells the page whether the game goes on: see `CLOSED` in static/ending.js."""
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_json({"type": "closed", "cause": cause, "reason": reason})
        await socket.close(POLICY_VIOLATION)


async def _receive(socket: WebSocket, on_message: Callable[[str], None]) -> None:
    limiter = RateLimiter(server_limits.MESSAGES_PER_SECOND, server_limits.MESSAGE_BURST)
    while (event := await socket.receive())["type"] == "websocket.receive":
        if not limiter.allow():
            raise ValueError(f"This page sent over {server_limits.MESSAGES_PER_SECOND} messages a second.")
        on_message(event.get("text") or "")
