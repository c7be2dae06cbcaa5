"""What the operator may ask, with the token: a study's set-up, its start and close, and its results."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from hideseek_env.study import analysis, results_csv, statistics, studies
from hideseek_env.study.clip_selection import casts_of, missing
from hideseek_env.study.definition import StudyFile, read_study
from hideseek_env.study.studies import Study
from hideseek_env.web.access_control import require_token
from hideseek_env.web.pages import page

router = APIRouter(prefix="/study", dependencies=[Depends(require_token)])


def _file(request: Request) -> StudyFile:
    """It is read anew each time, so that it can be mended while the server runs."""
    state = request.app.state
    if state.study_path is None:
        raise ValueError("To set up a study, start the server with --study FILE.")
    return read_study(state.study_path, state.menu)


def _numbered(request: Request, number: int) -> Study:
    for study in studies.studies(request.app.state.store):
        if study.id == number:
            return study
    raise HTTPException(404, f"There is no study {number}.")


Numbered = Annotated[Study, Depends(_numbered)]


@router.get("/setup")
def setup_page(request: Request) -> HTMLResponse:
    store = request.app.state.store
    running = studies.running(store)
    shown: dict[str, Any] = {"file": None, "fault": "", "casts": [], "missing": []}
    try:
        shown["file"] = file = _file(request)
        if not running:
            shown["casts"] = casts = casts_of(file, store, request.app.state.menu)
            shown["missing"] = missing(file, casts)
    except ValueError as error:
        shown["fault"] = str(error)
    study = running.definition if running else shown["file"] and shown["file"].definition
    return page(
        request,
        "study/templates/setup.html",
        running=running,
        closed=[each for each in studies.studies(store) if each.closed],
        study=study,
        needed=study and statistics.judges_needed(study.detect, study.votes_per_task),
        address=str(request.base_url.replace(path="/study")),
        **shown,
    )


@router.post("/start")
def start(request: Request) -> dict[str, bool]:
    state, file = request.app.state, _file(request)
    studies.require_none_running(state.store)
    casts = casts_of(file, state.store, state.menu)
    if lacking := missing(file, casts):
        raise HTTPException(409, " ".join(["The study cannot start. It needs:", *lacking]))
    studies.start(state.store, file, casts, state.study_chance)
    return {"started": True}


@router.post("/{number}/close")
def close(request: Request, study: Numbered) -> dict[str, bool]:
    studies.close(request.app.state.store, study.id)
    return {"closed": True}


@router.get("/{number}/results")
def results_page(request: Request, study: Numbered) -> HTMLResponse:
    store = request.app.state.store
    votes = analysis.votes_of(store, study)
    panels = analysis.panels_of(study.definition, votes)
    return page(
        request,
        "study/templates/results.html",
        study=study,
        panels=panels,
        contrasts=analysis.contrasts_of(panels),
        judges=analysis.judges_of(store, study, votes),
        games=len({vote["game"] for vote in votes}),
        sheets=list(results_csv.COLUMNS),
        statistics=statistics,
    )


@router.get("/{number}/{name}.csv")
def results_sheet(request: Request, study: Numbered, name: str) -> Response:
    if name not in results_csv.COLUMNS:
        raise HTTPException(404, f"The sheets are {', '.join(results_csv.COLUMNS)}.")
    return results_csv.sheet(name, request.app.state.store, study)
