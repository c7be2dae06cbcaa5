"""Access control: the operator's token, players' cookies, and checks of each request's origin and rate."""

import logging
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

_COOKIE_PREFIX = "hideseek_"
PLAYER_COOKIE = f"{_COOKIE_PREFIX}player"
POLICY_VIOLATION = 1008  # A WebSocket close code.

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def has_token(connection: HTTPConnection) -> bool:
    """Whether the request has the operator's token. No cookie holds it, so no shared browser keeps it."""
    bearer = connection.headers.get("authorization", "").removeprefix("Bearer ")
    given = connection.query_params.get("token", bearer)
    return secrets.compare_digest(given.encode(), connection.app.state.token.encode())


def require_token(connection: HTTPConnection) -> None:
    """A FastAPI dependency that rejects a request without the operator's token."""
    if not has_token(connection):
        raise HTTPException(403, "This needs the token that the server printed when it started.")


def set_key_cookie(
    connection: HTTPConnection, response: Response, cookie: str, key: str, days: int, path: str = "/"
) -> None:
    """Stores a key in a cookie. If a cookie of that name exists, the new one gets a random suffix.

    Browsers share cookies among a host's ports, so the existing cookie may belong to another server.
    """
    name = f"{cookie}_{secrets.token_hex(4)}" if cookie in connection.cookies else cookie
    is_secure = connection.url.scheme == "https" or connection.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, key, days * 24 * 3600, path=path, httponly=True, secure=is_secure)


def cookie_keys(connection: HTTPConnection, cookie: str) -> list[str]:
    return [key for name, key in connection.cookies.items() if name.startswith(cookie)]


def player_id_of(connection: HTTPConnection) -> str | None:
    """The id of this browser's player, or None until they have consented."""
    keys = cookie_keys(connection, PLAYER_COOKIE)
    return connection.app.state.store.find_player_id(*keys) if keys else None


OptionalPlayerId = Annotated[str | None, Depends(player_id_of)]


class RateLimiter:
    """A token bucket: it allows `per_second` events on average, and up to `burst` at once."""

    def __init__(self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second, self._burst, self._clock = per_second, burst, clock
        self._tokens, self._updated = float(burst), clock()

    def allow(self) -> bool:
        now = self._clock()
        self._tokens = min(self._tokens + (now - self._updated) * self._per_second, self._burst)
        self._updated = now
        allowed = self._tokens >= 1
        self._tokens -= allowed
        return allowed


class AccessMiddleware:
    """Rejects cross-origin and too frequent requests, and adds security headers to responses."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        rate, burst = server_limits.REQUESTS_PER_SECOND, server_limits.REQUEST_BURST
        factor = server_limits.ADDRESS_RATE_FACTOR
        self._browser_limiter = lru_cache(4096)(lambda *_: RateLimiter(rate, burst))
        self._address_limiter = lru_cache(4096)(lambda *_: RateLimiter(factor * rate, factor * burst))
        self._has_warned = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        rejection = None if scope["type"] == "lifespan" else self._rejection(HTTPConnection(scope))
        if rejection is None:
            await self._app(scope, receive, send_with_headers if scope["type"] == "http" else send)
        elif scope["type"] == "http":
            await rejection(scope, receive, send_with_headers)
        else:
            await send({"type": "websocket.close", "code": POLICY_VIOLATION})

    def _rejection(self, connection: HTTPConnection) -> JSONResponse | None:
        self._warn_of_untrusted_proxy(connection)
        if not _is_same_origin(connection):
            return JSONResponse({"detail": "Only this server's own pages may ask that."}, 403)
        if not self._is_within_rate(connection):
            return JSONResponse({"detail": "Too many requests: wait a moment."}, 429, {"Retry-After": "1"})
        return None

    def _is_within_rate(self, connection: HTTPConnection) -> bool:
        """A browser is known by its cookies. They are not verified here, so its address has a limit too.

        What a browser's own limit refuses does not count against its address. Browsers that have no cookie
        yet are counted apart from those that have, so they cannot crowd out players.
        """
        address = connection.client and connection.client.host
        keys = cookie_keys(connection, _COOKIE_PREFIX)
        if keys and not self._browser_limiter(address, hash(frozenset(keys))).allow():
            return False
        return self._address_limiter(address, bool(keys)).allow()

    def _warn_of_untrusted_proxy(self, connection: HTTPConnection) -> None:
        is_ignored = connection.headers.get("x-forwarded-proto") == "https" and not connection.url.is_secure
        if is_ignored and not self._has_warned:
            self._has_warned = True
            logging.getLogger(__name__).warning(
                "Requests come through a proxy that is not trusted. If it is yours, name it with --proxy."
            )


def _is_same_origin(connection: HTTPConnection) -> bool:
    """Browsers send an Origin with every WebSocket and POST. Other HTTP requests may lack one."""
    if (origin := connection.headers.get("origin")) is None:
        return connection.scope["type"] == "http"
    try:
        return urlsplit(origin).netloc.lower() == connection.headers.get("host", "?").lower()
    except ValueError:
        return False
