"""The judges' routes. Clips have no address or id: a judge can only ask for their next one.

A browser may hold the cookies of several judges and studies. So a page names its judge in each request,
as `?judge=ID`. A request without it is taken to be from the browser's latest judge in the running study.
"""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator, BaseModel, Field

from hideseek_env.study import judges, studies
from hideseek_env.study.judges import Judge, Vote
from hideseek_env.study.studies import Study
from hideseek_env.web.access_control import OptionalPlayerId, cookie_keys, set_key_cookie
from hideseek_env.web.database import hash_key
from hideseek_env.web.pages import page

COOKIE = "hideseek_judge"
MAX_NAME, MAX_COMMENT = 80, 2000
_COOKIE_DAYS = 90

router = APIRouter(prefix="/study")

_SingleLine = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]
_JudgeId = Annotated[str | None, Query(alias="judge")]


class JoinRequest(BaseModel, extra="forbid", strict=True):
    name: _SingleLine = Field("", max_length=MAX_NAME)
    participant: _SingleLine = Field("", max_length=MAX_NAME)
    study: int | None = None  # The study that the page describes.
    after: str | None = None  # The id of an earlier judge in this browser, whom this one follows.


class Answer(BaseModel, extra="forbid", strict=True):
    position: int = Field(ge=0)
    vote: Vote | None = None
    watched: int = Field(1, ge=0, le=10**6)


class Comment(BaseModel, extra="forbid", strict=True):
    comment: _SingleLine = Field(max_length=MAX_COMMENT)


def _running_study(request: Request) -> Study:
    if study := studies.running(request.app.state.store):
        return study
    raise HTTPException(409, "No study is running.")


def _browsers_judges(request: Request, study: Study | None = None) -> list[Judge]:
    """The judges whose cookies this browser has, latest first: in one study, or else in all."""
    found = judges.judges_with(request.app.state.store, cookie_keys(request, COOKIE))
    return [judge for judge in found if study is None or judge.study.id == study.id]


def _joined_judge(request: Request, judge_id: _JudgeId = None) -> Judge:
    for judge in _browsers_judges(request, None if judge_id else _running_study(request)):
        if judge_id in (None, judge.id):
            return judge
    raise HTTPException(403, "This browser does not hold your place. Reload the page, with cookies allowed.")


JoinedJudge = Annotated[Judge, Depends(_joined_judge)]


def _active_judge(judge: JoinedJudge) -> Judge:
    if judge.study.closed:
        raise HTTPException(409, "This study has closed.")
    return judge


ActiveJudge = Annotated[Judge, Depends(_active_judge)]


@router.get("")
def judging_page(
    request: Request,
    participant: Annotated[_SingleLine, Query(max_length=MAX_NAME)] = "",
    judge_id: _JudgeId = None,
) -> HTMLResponse:
    """Goes on for the judge that the address names. Anyone else is asked to join."""
    running = studies.running(request.app.state.store)
    known = _browsers_judges(request, None if judge_id else running)
    judge = next((each for each in known if each.id == judge_id), None) or _with_code(known, participant)
    if not (study := judge.study if judge else running):
        return page(request, "waiting.html")
    return page(
        request,
        "judge.html",
        study=study.definition,
        number=study.id,
        judge=judge,
        earlier=None if judge or participant else next(iter(_browsers_judges(request, study)), None),
        participant=participant,
        max_length={"name": MAX_NAME, "comment": MAX_COMMENT},
    )


def _with_code(known: list[Judge], participant: str) -> Judge | None:
    return next((judge for judge in known if participant and judge.participant == participant), None)


@router.post("/judges")
def join(
    request: Request, response: Response, body: JoinRequest, player_id: OptionalPlayerId
) -> dict[str, bool | str]:
    state, study = request.app.state, _running_study(request)
    if body.study not in (None, study.id):
        raise HTTPException(409, "This study has closed, and another is running. Reload the page to join it.")
    known = _browsers_judges(request, study)
    judge = _with_code(known, body.participant)
    if known and not (body.participant or known[0].finished or known[0].id == body.after):
        judge = known[0]  # They have already joined, in another tab.
    if judge:
        return {"joined": True, "judge": judge.id}
    judge_id, key = judges.enrol(state.store, study, body.name, player_id, state.study_rng, body.participant)
    set_key_cookie(request, response, COOKIE, key, _COOKIE_DAYS, "/study")
    finished = {each.key_hash for each in known if each.finished}
    for name, value in request.cookies.items():
        if hash_key(value) in finished:  # So that the next judge cannot go back to their page.
            response.delete_cookie(name, "/study")
    return {"joined": True, "judge": judge_id}


@router.get("/next")
def next_clip(request: Request, judge: ActiveJudge) -> Response:
    """The judge's next clip, or JSON's null once they have finished."""
    text = "null"
    if found := judges.next_clip(request.app.state.store, judge):
        text = f'{{"place":{json.dumps(found[0])},"clip":{found[1]}}}'  # The clip keeps its padding.
    return Response(text, media_type="application/json")


@router.post("/answers")
def answer(request: Request, body: Answer, judge: ActiveJudge) -> dict[str, Vote | None]:
    """Saves an answer before acknowledging it. The judge never learns whether it was right."""
    return {"vote": judges.answer(request.app.state.store, judge, body.position, body.vote, body.watched)}


@router.get("/end")
def end(judge: JoinedJudge) -> dict[str, bool | str]:
    """What the last page says. A judge whom the study's closing cut short gets the completion code too."""
    if not (judge.finished or judge.study.closed):
        raise ValueError("There are clips left to judge.")
    code = judge.study.definition.completion_code or (judge.id if judge.participant else "")
    return {"finished": bool(judge.finished), "completion_code": code}


@router.post("/comment")
def comment(request: Request, body: Comment, judge: JoinedJudge) -> dict[str, str]:
    judges.save_comment(request.app.state.store, judge, body.comment)
    return {"comment": body.comment}
