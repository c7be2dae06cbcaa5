"""Builds HTML pages and file downloads. Pages and CSV files say so when the players were not people."""

import csv
import io
import mimetypes
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hideseek_env.arena.comparison_csv import escape_cell
from hideseek_env.arena.intervals import Estimate
from hideseek_env.errors import printable_lines
from hideseek_env.web.access_control import has_token

REHEARSAL_NOTE = "Rehearsal: the players and judges here were not people."

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\+00:00")  # Spreadsheets keep it as text, unescaped.


def add_assets(app: FastAPI, folder: Path, static_url: str) -> None:
    """Lets `page` find the files in `folder`/templates, and serves those in `folder`/static."""
    # The Windows registry may call scripts text/plain, and browsers would then refuse to run them.
    mimetypes.add_type("text/javascript", ".js")
    app.state.template_folders += (folder / "templates",)
    app.mount(static_url, StaticFiles(directory=folder / "static"))


@cache
def _templates(folders: tuple[Path, ...]) -> Environment:
    loader = FileSystemLoader(folders)
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=printable_lines,
    )


def page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """Renders a template. Its `token` is the query string that passes on the request's token, if any."""
    state = request.app.state
    shared = {
        "path": request.url.path,
        "links": state.links,
        "rehearsal": REHEARSAL_NOTE if state.store.rehearsal else "",
        "token": f"?token={state.token}" if has_token(request) else "",
    }
    html = _templates(state.template_folders).get_template(template).render(shared | context)
    return HTMLResponse(html, status)


def download(content: bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)


def csv_download(
    name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], rehearsal: bool, version: int = 1
) -> Response:
    """A CSV file in which no text can run as a formula. In a rehearsal, each row ends in a `note`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, "version", *["note"] * rehearsal])
    for row in rows:
        cells = (escape_cell(x) if isinstance(x, str) and not _TIMESTAMP.fullmatch(x) else x for x in row)
        writer.writerow([*cells, version, *[REHEARSAL_NOTE] * rehearsal])
    return download(text.getvalue().encode("utf-8-sig"), name, "text/csv")  # Excel needs the BOM.


def value_and_interval(share: Estimate | None) -> Sequence[float | None]:
    """Three cells of a CSV file, which are empty if there is no estimate."""
    return [share.value, *share.interval] if share and share.interval else [None] * 3
