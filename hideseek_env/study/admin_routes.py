"""The operator's routes, which need the token: a study's set-up, start, close and results."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from hideseek_env.study import analysis, results_csv, statistics, studies
from hideseek_env.study.clip_selection import missing_requirements, select_games
from hideseek_env.study.definition import StudyFile, read_study
from hideseek_env.study.judges_address import is_local, judges_address
from hideseek_env.study.studies import Study
from hideseek_env.web.access_control import require_token
from hideseek_env.web.pages import page

router = APIRouter(prefix="/study", dependencies=[Depends(require_token)])


def _read_file(request: Request) -> StudyFile:
    """Reads the study file for each request, so that it can be corrected while the server runs."""
    state = request.app.state
    if state.study_path is None:
        raise ValueError("To set up a study, start the server with --study FILE.")
    return read_study(state.study_path, state.offered)


def _study_by_number(request: Request, number: int) -> Study:
    for study in studies.studies(request.app.state.store):
        if study.id == number:
            return study
    raise HTTPException(404, f"There is no study {number}.")


StudyByNumber = Annotated[Study, Depends(_study_by_number)]


@router.get("/setup")
def setup_page(request: Request) -> HTMLResponse:
    store = request.app.state.store
    running = studies.running(store)
    context: dict[str, Any] = {"file": None, "error": "", "selections": [], "missing": []}
    try:
        context["file"] = file = _read_file(request)
        if not running:
            context["selections"] = selections = select_games(file, store, request.app.state.offered)
            context["missing"] = missing_requirements(file, selections, request.app.state.offered)
    except ValueError as error:
        context["error"] = str(error)
    study = running.definition if running else context["file"] and context["file"].definition
    address = judges_address(request.base_url, *request.app.state.reached_at)
    statuses = studies.game_statuses(store, running) if running else {}
    return page(
        request,
        "setup.html",
        running=running,
        closed=[each for each in studies.studies(store) if each.closed],
        study=study,
        needed=study and statistics.judges_needed(study.detect, study.votes_per_task),
        address=str(address),
        is_local=is_local(address.hostname or ""),
        uncounted_games=sum(status != "counted" for status in statuses.values()),
        **context,
    )


@router.post("/start")
def start(request: Request) -> dict[str, bool]:
    state, file = request.app.state, _read_file(request)
    studies.require_none_running(state.store)
    selections = select_games(file, state.store, state.offered)
    if lacking := missing_requirements(file, selections, state.offered):
        raise HTTPException(409, " ".join(["The study cannot start. It needs:", *lacking]))
    studies.start(state.store, file, selections, state.study_rng)
    return {"started": True}


@router.post("/{number}/close")
def close(request: Request, study: StudyByNumber) -> dict[str, bool]:
    studies.close(request.app.state.store, study.id)
    return {"closed": True}


@router.get("/{number}/results")
def results_page(request: Request, study: StudyByNumber) -> HTMLResponse:
    store = request.app.state.store
    votes = analysis.votes_of(store, study)
    finished = [vote for vote in votes if vote["finished"]]
    results = analysis.results_by_agent(study.definition, votes)
    return page(
        request,
        "results.html",
        study=study,
        results=results,
        contrasts=analysis.contrasts_of(results),
        judges=analysis.judges_of(store, study, votes),
        games=len({vote["game"] for vote in finished}),
        doubtful_votes=sum(vote["game_status"] != "counted" for vote in finished),
        sheets=list(results_csv.COLUMNS),
        statistics=statistics,
    )


@router.get("/{number}/{name}.csv")
def results_download(request: Request, study: StudyByNumber, name: str) -> Response:
    if name not in results_csv.COLUMNS:
        raise HTTPException(404, f"The sheets are {', '.join(results_csv.COLUMNS)}.")
    return results_csv.download(name, request.app.state.store, study)
