"""Pages and spreadsheets. Each says so when the players were not people."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from hideseek_env.arena.comparison_csv import escape_cell
from hideseek_env.web.access_control import has_token

SHEET_VERSION = 1
REHEARSAL_NOTE = "Rehearsal: the players and judges here were not people."

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\+00:00")  # A spreadsheet leaves it as it is.
_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("hideseek_env", "web"), PackageLoader("hideseek_env", "")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """`template` is a path under web/ or one that begins with study/, and extends templates/base.html.

    It also gets `rehearsal`, and `token`: the query that passes the visitor's token on, if they gave it.
    """
    state = request.app.state
    shared = {
        "path": request.url.path,
        "links": state.links,
        "rehearsal": REHEARSAL_NOTE if state.store.rehearsal else "",
        "token": f"?token={state.token}" if has_token(request) else "",
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | context), status)


def download(content: bytes, name: str, kind: str) -> Response:
    return Response(
        content, headers={"Content-Disposition": f'attachment; filename="{name}"'}, media_type=kind
    )


def spreadsheet(
    name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], rehearsal: bool
) -> Response:
    """Text stays text in a spreadsheet. A rehearsal's rows end in a `note` that says what they are."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, "version", *["note"] * rehearsal])
    for row in rows:
        cells = (
            escape_cell(cell) if isinstance(cell, str) and not _MOMENT.fullmatch(cell) else cell
            for cell in row
        )
        writer.writerow([*cells, SHEET_VERSION, *[REHEARSAL_NOTE] * rehearsal])
    return download(text.getvalue().encode("utf-8-sig"), name, "text/csv")  # Excel needs the mark.
