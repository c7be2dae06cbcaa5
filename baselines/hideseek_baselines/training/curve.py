"""The learning curve, with the scripted players' scores as lines."""

from pathlib import Path

from matplotlib.figure import Figure

from hideseek_env.errors import printable
from hideseek_env.output_files import replacing

from .record import Record


def draw_curve(record: Record, scenario: str, file: Path) -> None:
    """A panel for each role that learns."""
    settings = record.settings
    figure = Figure(figsize=(6 * len(record.lines), 3.6), layout="constrained")
    for axes, (role, lines) in zip(
        figure.subplots(1, len(record.lines), squeeze=False)[0], record.lines.items(), strict=True
    ):
        points = [point for point in record.curve if point.role == role]
        millions = [point.steps / 1e6 for point in points]
        label = f"learned, after imitating {_short(settings.teacher)}" if settings.teacher else "learned"
        axes.plot(millions, [point.score for point in points], ".-", label=label)
        axes.fill_between(millions, *([point.interval[end] for point in points] for end in (0, 1)), alpha=0.2)
        for number, (name, score) in enumerate(lines.items(), 1):
            axes.axhline(score, color=f"C{number}", linestyle="--", linewidth=1, label=_short(name))
        against = ", ".join(map(_short, settings.opponents)) or "the scripted players"
        axes.set_title(f"{_short(scenario)}: the {role} against {against}", size="medium", wrap=True)
        axes.set_xlabel("million steps")
        axes.set_ylabel(
            "seekers' score on test episodes" + " (lower is better)" * (role == "hider"), size="small"
        )
        axes.legend(fontsize="small")
    with replacing(file) as stream:
        figure.savefig(stream, format="png", dpi=90)


def _short(name: str) -> str:
    """Without its folders, and with nothing for Matplotlib to read as mathematics."""
    return printable(Path(name).name).replace("$", r"\$")
