"""The web application, and the server that runs it."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from hideseek_env.web import server_limits
from hideseek_env.web.access_control import Gate
from hideseek_env.web.database import Store
from hideseek_env.web.offered_games import Menu
from hideseek_env.web.pages import page
from hideseek_env.web.sessions import Hall

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def create_app(
    store: Store,
    menu: Menu | None = None,
    hosts: Sequence[str] = LOOPBACK,
    most_games: int = server_limits.GAMES,
) -> FastAPI:
    """It answers only under the names `hosts`, so that no other site's name can be pointed at it.

    `app.state` has the `store`, the `menu`, the operator's `token`, the `links` of the top bar,
    and the `hall` of live games.
    """
    app = FastAPI(openapi_url=None, lifespan=_lifespan)
    app.state.store, app.state.menu, app.state.token = store, menu or Menu(), secrets.token_urlsafe(18)
    app.state.links = {"/": "Play", "/watch": "Watch", "/draw": "Draw"}
    app.state.hall = Hall(store, most_games)
    for part in (play_routes, watch_routes, draw_routes, records_routes):
        app.include_router(part.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=server_limits.BODY_BYTES)
    app.add_middleware(Gate)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    for kind in (HTTPException, RequestValidationError, ValueError):
        app.add_exception_handler(kind, _refusal)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.hall.close()


def server_for(app: FastAPI) -> uvicorn.Server:
    """To be run on a socket that is already bound. It logs no visitor's address, and no token."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            ws="websockets-sansio",
            ws_max_size=server_limits.MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=5,
        )
    )


async def _refusal(request: Request, error: Exception) -> Response:
    """Bad input gets one sentence: as a page for a browser that asked for one, else as `detail` in JSON."""
    status, cause = 400, str(error)
    if isinstance(error, HTTPException):
        status, cause = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc'][1:])) or 'the request'}: {fault['msg'].lower()}"
    cause = cause.encode(errors="replace").decode()  # JSON can carry half a surrogate pair; UTF-8 cannot.
    if "text/html" in request.headers.get("accept", ""):
        return page(request, "templates/refusal.html", status, cause=cause)
    return JSONResponse({"detail": cause}, status)
