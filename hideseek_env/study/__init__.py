"""The Turing test: judges tell people's play from an agent's, and the operator reads how well they did."""

from pathlib import Path
from random import SystemRandom

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from hideseek_env.study import admin_routes, judge_routes, studies
from hideseek_env.study.definition import read_study


def add_study(app: FastAPI, path: Path | None) -> None:
    """A bad file is refused at once. Without one, the database's studies still run and have results."""
    state = app.state
    if path is not None:
        read_study(path, state.menu)
    state.study_path, state.study_chance = path, SystemRandom()
    state.store.add_tables(studies.SCHEMA)
    if path is not None or studies.studies(state.store):
        state.links["/study"] = "Judge"
    app.mount("/study/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(judge_routes.router)
    app.include_router(admin_routes.router)
