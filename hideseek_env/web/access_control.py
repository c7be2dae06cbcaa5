"""Who may do what: the operator's token, a player's cookie, and the checks on every request."""

import secrets
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Response
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hideseek_env.web import server_limits

PLAYER_COOKIE = "hideseek_player"
POLICY_VIOLATION = 1008  # A WebSocket's closing code.

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def has_token(visitor: HTTPConnection) -> bool:
    """As `?token=` or `Authorization: Bearer`. It is in no cookie, so a shared browser does not keep it."""
    bearer = visitor.headers.get("authorization", "").removeprefix("Bearer ")
    given = visitor.query_params.get("token", bearer)
    return secrets.compare_digest(given.encode(), visitor.app.state.token.encode())


def require_token(visitor: HTTPConnection) -> None:
    """For a route's or a router's `dependencies=[Depends(require_token)]`."""
    if not has_token(visitor):
        raise HTTPException(403, "This needs the token that the server printed when it started.")


def give_key(
    visitor: HTTPConnection, response: Response, cookie: str, key: str, days: int, path: str = "/"
) -> None:
    """Browsers share cookies among a host's ports, so another server's or study's key may have this name.

    That one stays, and this one gets a longer name.
    """
    name = f"{cookie}_{secrets.token_hex(4)}" if cookie in visitor.cookies else cookie
    is_secure = visitor.url.scheme == "https"
    response.set_cookie(name, key, days * 24 * 3600, path=path, httponly=True, secure=is_secure)


def keys_of(visitor: HTTPConnection, cookie: str) -> list[str]:
    return [key for name, key in visitor.cookies.items() if name.startswith(cookie)]


def player_of(visitor: HTTPConnection) -> str | None:
    """The id of the player whose browser this is, once they have consented."""
    keys = keys_of(visitor, PLAYER_COOKIE)
    return visitor.app.state.store.player_with(*keys) if keys else None


MaybePlayer = Annotated[str | None, Depends(player_of)]


class Allowance:
    """A rate, with room for a burst."""

    def __init__(self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second, self._burst, self._clock = per_second, burst, clock
        self._left, self._since = float(burst), clock()

    def take(self) -> bool:
        now = self._clock()
        self._left, self._since = min(self._left + (now - self._since) * self._per_second, self._burst), now
        allowed = self._left >= 1
        self._left -= allowed
        return allowed


class Gate:
    """Middleware that refuses other sites' pages and floods, and tells browsers to load nothing foreign."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._allowance_of = lru_cache(4096)(
            lambda address: Allowance(server_limits.REQUESTS_PER_SECOND, server_limits.REQUEST_BURST)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        if refusal is None:
            await self._app(scope, receive, send_with_headers if scope["type"] == "http" else send)
        elif scope["type"] == "http":
            await refusal(scope, receive, send_with_headers)
        else:
            await send({"type": "websocket.close", "code": POLICY_VIOLATION})

    def _refusal(self, visitor: HTTPConnection) -> JSONResponse | None:
        if not _is_from_our_pages(visitor):
            return JSONResponse({"detail": "Only this server's own pages may ask that."}, 403)
        if not self._allowance_of(visitor.client and visitor.client.host).take():
            return JSONResponse({"detail": "Too many requests: wait a moment."}, 429, {"Retry-After": "1"})
        return None


def _is_from_our_pages(visitor: HTTPConnection) -> bool:
    """Browsers name the origin of every WebSocket and POST. A script's HTTP request may name none."""
    if (origin := visitor.headers.get("origin")) is None:
        return visitor.scope["type"] == "http"
    try:
        return urlsplit(origin).netloc.lower() == visitor.headers.get("host", "?").lower()
    except ValueError:
        return False
