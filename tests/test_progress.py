"""Long work shows its progress on stderr, and a program that did not ask for it gets none."""

import json
import re
import time

import pytest

import hideseek_env as hs
from hideseek_env import progress_display
from hideseek_env.cli import main
from hideseek_env.progress import progress_bar, progress_reporter, tracked
from hideseek_env.replay import record


@pytest.fixture
def finished(monkeypatch):
    """The label of each task that a display showed, as it was when the task ended."""
    labels, remove = [], progress_display.Progress.remove_task

    def note_and_remove(bars, task):
        labels.append(progress_display._label(next(each for each in bars.tasks if each.id == task)))
        remove(bars, task)

    monkeypatch.setattr(progress_display.Progress, "remove_task", note_and_remove)
    return labels


def test_a_log_gets_lines_even_while_nothing_advances(capsys, monkeypatch):
    monkeypatch.setattr(progress_display, "SECONDS_BETWEEN_LINES", 0.01)
    out, err, deadline = "", "", time.monotonic() + 60
    with progress_bar("Playing"), progress_reporter("ticks", 10_000) as advance:
        advance(1200)
        while err.count("1,200") < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
            printed = capsys.readouterr()
            out, err = out + printed.out, err + printed.err
    assert out == ""
    assert len(re.findall(r"Playing: 1,200 of 10,000 ticks, after \d+ s", err)) >= 2


def test_a_terminal_gets_bars_with_literal_text(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar("Drawing [red].gif", 5):
        assert list(tracked(iter("ab"), "files")) == ["a", "b"]
    out, err = capsys.readouterr()
    assert out == "" and "Drawing [red].gif: 0 of 5" in err and "0 files" in err


def test_a_program_sees_only_the_progress_that_it_asks_for(finished):
    record("rooms", "still", "still", clock=3, pool_size=2, map_seed=8101)
    hs.compare("level1", "still", "still", episodes=2, clock=2, progress=False)
    assert finished == []
    hs.compare("level1", ["still", "random"], "still", episodes=2, clock=2)
    assert finished == ["4 of 4 episodes"]


@pytest.mark.parametrize(
    ("command", "labels"),
    [
        (
            "run rooms --seeker still --hider still --set clock=7 --set pool_size=3 --set map_seed=8102",
            ["3 of 3 maps", "7 of 7 ticks", "Playing"],
        ),
        ("run level1 --seeker still --hider still --set max_steps=5", ["5 of 5 ticks", "Playing"]),
        (
            "compare level1 --seekers still,random --hiders still --episodes 3 --set clock=2 --jobs 2",
            ["6 of 6 episodes", "Comparing"],
        ),
        (
            "solve rooms --set rows=8 --set cols=8 --set pool_size=2 --set map_seed=8103",
            ["2 of 2 maps", "Solving"],
        ),
    ],
    ids=["maps", "ticks", "jobs", "solve"],
)
def test_commands_count_their_work(command, labels, finished, capsys):
    with pytest.raises(SystemExit) as ended:
        main([*command.split(), "--json"])
    assert not ended.value.code and json.loads(capsys.readouterr().out)
    assert finished == labels
