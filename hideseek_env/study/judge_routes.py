"""The judges' routes. Clips have no address or id: a judge can only ask for their next one."""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator, BaseModel, Field

from hideseek_env.study import judges, studies
from hideseek_env.study.judges import Judge, Vote
from hideseek_env.study.studies import Study
from hideseek_env.web.access_control import OptionalPlayerId, cookie_keys, set_key_cookie
from hideseek_env.web.pages import page

COOKIE = "hideseek_judge"
MAX_NAME, MAX_COMMENT = 80, 2000
_COOKIE_DAYS = 90

router = APIRouter(prefix="/study")

_SingleLine = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class JoinRequest(BaseModel, extra="forbid", strict=True):
    name: _SingleLine = Field("", max_length=MAX_NAME)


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


RunningStudy = Annotated[Study, Depends(_running_study)]


def _judge_of(request: Request, study: Study) -> Judge | None:
    return judges.judge_with(request.app.state.store, study, cookie_keys(request, COOKIE))


def _joined_judge(request: Request, study: RunningStudy) -> Judge:
    if judge := _judge_of(request, study):
        return judge
    raise HTTPException(403, "Join the study first: reload the page, with cookies allowed.")


JoinedJudge = Annotated[Judge, Depends(_joined_judge)]


@router.get("")
def judging_page(request: Request) -> HTMLResponse:
    if not (study := studies.running(request.app.state.store)):
        return page(request, "waiting.html")
    return page(
        request,
        "judge.html",
        study=study.definition,
        judge=_judge_of(request, study),
        max_length={"name": MAX_NAME, "comment": MAX_COMMENT},
    )


@router.post("/judges")
def join(
    request: Request, response: Response, body: JoinRequest, study: RunningStudy, player_id: OptionalPlayerId
) -> dict[str, bool]:
    if not _judge_of(request, study):
        state = request.app.state
        key = judges.enrol(state.store, study, body.name, player_id, state.study_rng)
        set_key_cookie(request, response, COOKIE, key, _COOKIE_DAYS, "/study")
    return {"joined": True}


@router.get("/next")
def next_clip(request: Request, study: RunningStudy, judge: JoinedJudge) -> Response:
    """The judge's next clip, or JSON's null once they have finished."""
    text = "null"
    if found := judges.next_clip(request.app.state.store, study, judge):
        text = f'{{"place":{json.dumps(found[0])},"clip":{found[1]}}}'  # The clip keeps its padding.
    return Response(text, media_type="application/json")


@router.post("/answers")
def answer(request: Request, body: Answer, judge: JoinedJudge) -> dict[str, Vote | None]:
    """Saves an answer before acknowledging it. The judge never learns whether it was right."""
    return {"vote": judges.answer(request.app.state.store, judge, body.position, body.vote, body.watched)}


@router.post("/comment")
def comment(request: Request, body: Comment, judge: JoinedJudge) -> dict[str, str]:
    judges.save_comment(request.app.state.store, judge, body.comment)
    return {"comment": body.comment}
