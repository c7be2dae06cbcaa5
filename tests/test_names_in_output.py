"""Names from users and files reach terminals, tables and pages without escapes, and otherwise unchanged."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

import hideseek_env as hs
from hideseek_baselines.training.settings import read_config
from hideseek_env.arena.suite_file import load_suite
from hideseek_env.cli import main
from hideseek_env.errors import printable
from hideseek_env.replay import Recording, load_runs

ESCAPES = "a\x1b]0;title\x07\x9b31m\u202eb"
# A Persian name with a non-joiner, a joined emoji, an emoji newer than Python 3.11, and no-break spaces.
ORDINARY = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627 \U0001f469\u200d\U0001f52c \U0001fa77 a\u00a0b\u3000c"


def output_of(capsys, *arguments):
    with pytest.raises(SystemExit):
        main(list(map(str, arguments)))
    return "".join(capsys.readouterr())


def test_only_unsafe_characters_are_replaced():
    assert printable(ORDINARY) == ORDINARY
    assert printable(ESCAPES + "\r\n\udcff") == "a?]0;title??31m?b???"
    assert ORDINARY in hs.GameMap([[0]], room_names={ORDINARY: (0, 0)}).room_names


@pytest.mark.parametrize(
    "command",
    ["run", "replay", "suite", "likeness", "solve", "fit --out a.json", "run --record", "serve --study"],
)
def test_an_error_shows_no_escape_of_a_files_name(command, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    extra = ["--port", "0"] * command.startswith("serve")
    assert printable(ESCAPES) in output_of(capsys, *command.split(), f"{ESCAPES}/gone.toml", *extra)


@pytest.mark.parametrize(
    "call",
    [
        lambda name: hs.save_map(hs.GameMap([[0]]), f"{name}/map.toml"),
        lambda name: hs.load_policy(f"{name}/gone"),
        lambda name: hs.load_scenario(f"{name}.toml"),
        lambda name: Recording.load(f"{name}.toml"),
        lambda name: load_runs(f"{name}.toml"),
        lambda name: load_suite(Path(f"{name}.toml")),
        lambda name: read_config(Path(f"{name}.toml")),
    ],
    ids=["save_map", "load_policy", "load_scenario", "Recording", "load_runs", "load_suite", "read_config"],
)
def test_an_exception_shows_no_escape_of_a_files_name(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with suppress(OSError):  # Windows allows no control character in a file's name.
        Path(f"{ESCAPES}.toml").write_text("unknown = 1")
    with pytest.raises(ValueError, match=re.escape(printable(ESCAPES))) as raised:
        call(ESCAPES)
    assert "\x1b" not in str(raised.value)


@pytest.mark.parametrize("name", [ESCAPES, ORDINARY])
def test_results_show_a_name_safely_and_whole(name, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        (tmp_path / f"{name}.toml").write_text('base = "level3"\n[rules]\nclock = 2')
    except OSError:
        pytest.skip("Windows allows no control character in a file's name.")
    players = ["--seekers", "still", "--hiders", "still", "--episodes", "2"]
    shown = output_of(capsys, "compare", f"{name}.toml", *players, "--csv", "a.csv", "--report", "a.html")
    for text in (shown, *((tmp_path / file).read_text("utf-8") for file in ("a.csv", "a.html"))):
        assert printable(name) in text and not set("\x1b\x07\x9b\u202e") & set(text)
