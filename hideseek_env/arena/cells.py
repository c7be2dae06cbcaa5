"""Numbers and names as the tables show them."""

from collections.abc import Mapping
from typing import Any

from hideseek_env.scenarios import Rules

HEADINGS = {
    "score": "score",
    "win_rate": "wins",
    "caught": "caught",
    "ticks": "ticks",
    "survival": "survival",
}
_DECIMALS = {"score": 2, "caught": 2, "ticks": 1, "survival": 1}


def headings(rules: Rules) -> dict[str, str]:
    """Of the measures that tell players apart. With `respawn` nobody wins, and all games are as long."""
    return {key: HEADINGS[key] for key in ("score", "caught", "survival")} if rules.respawn else HEADINGS


def figure(row: Mapping[str, Any], measure: str) -> tuple[str, str]:
    """A match's mean, and its interval."""
    value, interval = row[measure], row["intervals"][measure]
    if measure == "win_rate":  # Its interval is lopsided.
        return f"{value:.1%}", f"{100 * interval[0]:.1f}-{100 * interval[1]:.1f}"
    decimals = _DECIMALS[measure]
    return f"{value:z.{decimals}f}", margin(interval, decimals)


def gap(row: Mapping[str, Any], measure: str) -> str:
    """A paired difference, with a star if its interval leaves out 0."""
    value, interval = row[measure], row["intervals"][measure]
    star = "*" if interval and not interval[0] <= 0 <= interval[1] else " "
    if measure == "win_rate":
        low, high = (f"{100 * end:+z.1f}" for end in interval)  # Lopsided, and not always round the value.
        return f"{value:+z.1%}{star}\n{low}..{high} "
    decimals = _DECIMALS[measure]
    return f"{value:+z.{decimals}f} {margin(interval, decimals)}{star}"


def margin(interval: list[float] | None, decimals: int) -> str:
    return "" if interval is None else f"±{(interval[1] - interval[0]) / 2:.{decimals}f}"
