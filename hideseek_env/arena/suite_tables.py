"""Formats a suite's scores for the terminal and as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType

from hideseek_env.arena.comparison_tables import name_cell, new_table
from hideseek_env.arena.table_cells import format_margin, run_name, runs_note
from hideseek_env.errors import printable
from hideseek_env.view import ROLES

Scores = dict[str, Any]


def tables(scores: Scores) -> RenderableType:
    parts: list[RenderableType] = [name_cell(f"{scores['suite']}. {_explanation(scores)}")]
    for role in ROLES:
        if rows := scores[f"{role}s"]:
            table = new_table([role], _headings(scores))
            for name, figures in _lines(rows):
                table.add_row(name_cell(name), *(f"{top}\n{low}" if low else top for top, low in figures))
            parts += ["", table, *map(name_cell, _notes(rows))]
    return Group(*parts)


def markdown(scores: Scores, command: str) -> str:
    lines = [
        f"# Suite {_escaped(scores['suite'])}",
        "",
        _escaped(f"{scores['description']} {_explanation(scores)}".strip()),
    ]
    lines += ["", f"Made by hideseek {scores['release']} with:", "", f"    {printable(command)}"]
    for role in ROLES:
        if rows := scores[f"{role}s"]:
            body = [[name, *(" ".join(each).strip() for each in figures)] for name, figures in _lines(rows)]
            lines += ["", f"## {role.capitalize()}s", "", *_table([role, *_headings(scores)], body, "--:")]
            if notes := [f"- {_escaped(note)}" for note in _notes(rows)]:
                lines += ["", *notes]
    games = [
        [game["name"], str(game["episodes"]), ", ".join(game["hiders"]), ", ".join(game["seekers"])]
        for game in scores["games"]
    ]
    lines += ["", "## Games", "", *_table(["game", "episodes", "seekers face", "hiders face"], games, "---")]
    return "\n".join(lines) + "\n"


def _explanation(scores: Scores) -> str:
    tracks = (
        f" The track {track} is the mean of {', '.join(games)}." for track, games in scores["tracks"].items()
    )
    return (
        "Out of 100, with 95% intervals: hiders score the share of the clock for which they stay free, and "
        "seekers the rest. A player has an overall score only if it can play every game."
    ) + "".join(tracks)


def _headings(scores: Scores) -> list[str]:
    return ["overall", *scores["tracks"], *(game["name"] for game in scores["games"])]


def _lines(rows: list[Scores]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each player's name and figures, followed by the means of its runs if it has any."""
    for row in rows:
        yield row["player"], _formatted_scores(row)
        for run in row.get("runs", ()):
            yield run_name(row["player"], run["run"]), [(mean, "") for mean, _ in _formatted_scores(run)]


def _formatted_scores(row: Scores) -> list[tuple[str, str]]:
    return [
        ("n/a", "")
        if each["score"] is None
        else (f"{each['score']:z.1f}", format_margin(each["interval"], 1))
        for each in (row, *row["tracks"].values(), *row["games"].values())
    ]


def _notes(rows: list[Scores]) -> Iterator[str]:
    """The footnotes. Only a player's first refusal is given, as the rest mostly repeat it."""
    for row in rows:
        player, games = row["player"], row["games"]
        if "runs" in row:
            yield runs_note(player, len(row["runs"]))
        if refused := next((name for name, game in games.items() if "refusal" in game), None):
            yield f"{player} cannot play {refused}: {games[refused]['refusal']}"
        for name, game in games.items():
            if game.get("capped"):
                yield f"{player} hit the step cap in {game['capped']:,} episodes of {name}."


def _table(headings: list[str], rows: list[list[str]], alignment: str) -> list[str]:
    lines = [f"| {' | '.join(map(_escaped, row))} |" for row in (headings, *rows)]
    return [lines[0], "|---|" + f"{alignment}|" * (len(headings) - 1), *lines[1:]]


def _escaped(text: str) -> str:
    """Escapes everything that Markdown would read as markup."""
    return re.sub(r"[\\`*_\[\]<>|&#~!$]", r"\\\g<0>", printable(text))
