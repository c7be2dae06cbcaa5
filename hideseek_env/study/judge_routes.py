"""What a judge's browser may ask. A clip has no address or id: there is only the judge's next one."""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from hideseek_env.study import judges, studies
from hideseek_env.study.judges import Judge, Vote
from hideseek_env.study.studies import Study
from hideseek_env.web.access_control import MaybePlayer, give_key, keys_of
from hideseek_env.web.pages import page

COOKIE = "hideseek_judge"
LONGEST_NAME, LONGEST_COMMENT = 80, 2000
_COOKIE_DAYS = 90

router = APIRouter(prefix="/study")

_Line = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Joining(_Body):
    name: _Line = Field("", max_length=LONGEST_NAME)


class Answer(_Body):
    position: int = Field(ge=0)
    vote: Vote | None = None
    watched: int = Field(1, ge=0, le=10**6)


class Comment(_Body):
    comment: _Line = Field(max_length=LONGEST_COMMENT)


def _running(request: Request) -> Study:
    if study := studies.running(request.app.state.store):
        return study
    raise HTTPException(409, "No study is running.")


Running = Annotated[Study, Depends(_running)]


def _judge_of(request: Request, study: Study) -> Judge | None:
    return judges.judge_with(request.app.state.store, study, keys_of(request, COOKIE))


def _joined(request: Request, study: Running) -> Judge:
    if judge := _judge_of(request, study):
        return judge
    raise HTTPException(403, "Join the study first: reload the page, with cookies allowed.")


Joined = Annotated[Judge, Depends(_joined)]


@router.get("")
def judging_page(request: Request) -> HTMLResponse:
    if not (study := studies.running(request.app.state.store)):
        return page(request, "study/templates/waiting.html")
    return page(
        request,
        "study/templates/judge.html",
        study=study.definition,
        judge=_judge_of(request, study),
        longest={"name": LONGEST_NAME, "comment": LONGEST_COMMENT},
    )


@router.post("/judges")
def join(
    request: Request, response: Response, body: Joining, study: Running, player: MaybePlayer
) -> dict[str, bool]:
    if not _judge_of(request, study):
        state = request.app.state
        key = judges.enrol(state.store, study, body.name, player, state.study_chance)
        give_key(request, response, COOKIE, key, _COOKIE_DAYS, "/study")
    return {"joined": True}


@router.get("/next")
def next_clip(request: Request, study: Running, judge: Joined) -> Response:
    """JSON's null once the judge has finished."""
    text = "null"
    if found := judges.next_clip(request.app.state.store, study, judge):
        text = f'{{"place":{json.dumps(found[0])},"clip":{found[1]}}}'  # The clip keeps its padding.
    return Response(text, media_type="application/json")


@router.post("/answers")
def answer(request: Request, body: Answer, judge: Joined) -> dict[str, Vote | None]:
    """It is on the disk before it is acknowledged. The judge never learns whether it was right."""
    return {"vote": judges.answer(request.app.state.store, judge, body.position, body.vote, body.watched)}


@router.post("/comment")
def comment(request: Request, body: Comment, judge: Joined) -> dict[str, str]:
    judges.keep_comment(request.app.state.store, judge, body.comment)
    return {"comment": body.comment}
