"""Builds the FastAPI application, and the uvicorn server that runs it."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from hideseek_env.web import draw_routes, play_routes, records_routes, server_limits, watch_list, watch_routes
from hideseek_env.web.access_control import AccessMiddleware
from hideseek_env.web.database import StorageError, Store
from hideseek_env.web.offered_games import OfferedGames
from hideseek_env.web.pages import add_assets, page
from hideseek_env.web.sessions import Sessions

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def create_app(
    store: Store,
    offered: OfferedGames | None = None,
    hosts: Sequence[str] = LOOPBACK,
    max_games: int = server_limits.GAMES,
) -> FastAPI:
    """The application. It answers only to the host names `hosts`, which prevents DNS rebinding.

    `app.state` has the `store`, the `offered` games, the live `sessions`, the operator's `token`,
    the `links` of the top bar, and the `template_folders`.
    """
    app = FastAPI(openapi_url=None, lifespan=_lifespan)
    app.state.store, app.state.offered = store, offered or OfferedGames()
    app.state.token = secrets.token_urlsafe(18)
    app.state.links = {"/": "Play", "/watch": "Watch", "/draw": "Draw"}
    app.state.sessions, app.state.template_folders = Sessions(store, max_games), ()
    for routes in (play_routes, watch_list, watch_routes, draw_routes, records_routes):
        app.include_router(routes.router)
    add_assets(app, Path(__file__).parent, "/static")
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=server_limits.BODY_BYTES)
    app.add_middleware(AccessMiddleware)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    for kind in (HTTPException, RequestValidationError, ValueError):
        app.add_exception_handler(kind, _error_response)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.sessions.close()


def create_server(app: FastAPI, proxies: Sequence[str] = ()) -> uvicorn.Server:
    """A server to run on a socket that is already bound. It logs no addresses and no tokens.

    It believes `X-Forwarded-For` and `X-Forwarded-Proto` from this machine and the networks `proxies` only.
    """
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            forwarded_allow_ips=["127.0.0.1", "::1", *proxies] if proxies else None,
            ws="websockets-sansio",
            ws_max_size=server_limits.MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=5,
        )
    )


async def _error_response(request: Request, error: Exception) -> Response:
    """Reports bad input in one sentence: on a page if HTML was requested, else as `detail` in JSON."""
    status, cause = 507 if isinstance(error, StorageError) else 400, str(error)
    if isinstance(error, HTTPException):
        status, cause = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'][1:])) or 'the request'}: {first['msg'].lower()}"
    cause = cause.encode(errors="replace").decode()  # JSON can carry half a surrogate pair; UTF-8 cannot.
    if "text/html" in request.headers.get("accept", ""):
        return page(request, "error.html", status, cause=cause)
    return JSONResponse({"detail": cause}, status)
