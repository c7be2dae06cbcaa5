"""A WebSocket that talks and listens at once, within the limits on messages."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from hideseek_env.web import server_limits
from hideseek_env.web.access_control import POLICY_VIOLATION, Allowance


async def converse(socket: WebSocket, talk: Coroutine[Any, Any, None], hear: Callable[[str], None]) -> None:
    """Until `talk` is done or the browser goes. A ValueError from either side is told, and ends it."""
    tasks = [asyncio.create_task(talk), asyncio.create_task(_listen(socket, hear))]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    faults = [fault for task in done if (fault := task.exception())]
    if faults and isinstance(faults[0], ValueError):
        cause = faults[0]
        await refuse(
            socket,
            "The server did not understand a message." if isinstance(cause, ValidationError) else str(cause),
        )
    elif faults and not isinstance(faults[0], WebSocketDisconnect):
        raise faults[0]
    else:
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close()


async def refuse(socket: WebSocket, reason: str) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_json({"type": "closed", "reason": reason})
        await socket.close(POLICY_VIOLATION)


async def _listen(socket: WebSocket, hear: Callable[[str], None]) -> None:
    allowance = Allowance(server_limits.MESSAGES_PER_SECOND, server_limits.MESSAGE_BURST)
    while (event := await socket.receive())["type"] == "websocket.receive":
        if not allowance.take():
            raise ValueError(
                f"More than {server_limits.MESSAGES_PER_SECOND} messages a second came from this page."
            )
        hear(event.get("text") or "")
