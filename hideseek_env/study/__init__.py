"""The Turing test: a study in which judges try to tell people's play from an agent's."""

from collections.abc import Sequence
from pathlib import Path
from random import SystemRandom

from fastapi import FastAPI

from hideseek_env.study import admin_routes, judge_routes, studies
from hideseek_env.study.definition import read_study
from hideseek_env.web.pages import add_assets


def add_study(
    app: FastAPI, path: Path | None, address: str = "127.0.0.1", public_names: Sequence[str] = ()
) -> None:
    """Adds the study's routes, and checks its file. Without a file, stored studies still run.

    The server listens on the IP `address`, and a proxy serves it under the `public_names`.
    """
    state = app.state
    if path is not None:
        read_study(path, state.offered)
    state.study_path, state.study_rng = path, SystemRandom()
    state.reached_at = address, public_names
    state.store.add_tables(studies.SCHEMA)
    if path is not None or studies.studies(state.store):
        state.links["/study"] = "Judge"
    add_assets(app, Path(__file__).parent, "/study/static")
    app.include_router(judge_routes.router)
    app.include_router(admin_routes.router)
