"""The docs' Python samples run, and their command lines are ones that the commands take."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import typer.main

from hideseek_env.cli import _app
from hideseek_env.replay import record
from test_project import PAGES, ROOT

RUN_ELSEWHERE = {
    "extending.md": "test_outside_package.py",
    "datasets.md": "test_datasets.py",
    "rllib.md": "bridges/check_rllib.py",
    "trainers.md": "bridges/check_trainers.py",
}


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in fenced if kind == language]


def command_lines(page):
    lines = "".join(blocks(page, "")).replace("\\\n", " ").splitlines()
    return [line for line in lines if re.match(r"hideseek \w", line) and not re.search(r"\[|\.\.\.", line)]


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """What the samples take a reader to have. Scripted games stand in for those of people."""
    folder = tmp_path_factory.mktemp("docs")
    (folder / "games").mkdir()
    for seed in range(8):
        game = record("objects", seeker="heatmap", hider="random", seed=seed, preparation=0, clock=80)
        replace(game, people={"seeker_0": f"stand-in {seed}"}).save(folder / "games" / f"{seed}.json")
    shutil.make_archive(folder / "games", "zip", folder / "games")
    (folder / "runs" / "seeker").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "data" / "seeker-v1.npz", folder / "runs" / "seeker" / "policy.npz")
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.parent.name != "results"],
    ids=lambda page: page.name,
)
def test_samples_run(page, users_files, monkeypatch):
    if page.name in RUN_ELSEWHERE:
        assert page.name in (ROOT / "tests" / RUN_ELSEWHERE[page.name]).read_text("utf-8")
        return
    monkeypatch.chdir(users_files)
    exec(compile("\n".join(blocks(page, "python")), str(page), "exec"), {})


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)], ids=lambda page: page.name)
def test_command_lines_parse(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    for line in command_lines(page):
        _, name, *arguments = shlex.split(line.split(" > ")[0], comments=True)
        typer.main.get_command(_app(name)).commands[name].make_context(name, arguments)
        assert [word for word in arguments if word.startswith("configs/") and not Path(word).exists()] == []
