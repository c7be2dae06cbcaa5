"""A run resumes after the folder with its own map and opponent has moved."""

import json
import shutil

import pytest

from hideseek_baselines import train
from train_support import TINY, one_torch_thread  # noqa: F401

MAP = "S....\n.XX..\n....H\n"
SETTINGS = TINY | {"evaluations": 1, "clock": 5, "seekers": ["random"], "hiders": ["random"]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A project that was trained in one folder, which then moved."""
    (project := tmp_path_factory.mktemp("old") / "project" / "maps").mkdir(parents=True)
    (project / "mine.txt").write_text(MAP)
    runs = project.parent / "runs"
    train(project / "mine.txt", out=runs / "hider", role="hider", opponent="random", steps=1, **SETTINGS)
    train(project / "mine.txt", out=runs / "seeker", opponent={str(runs / "hider"): 1}, steps=1, **SETTINGS)
    return project.parent.rename(project.parent.with_name("kept"))


@pytest.fixture
def project(original, tmp_path):
    return shutil.copytree(original, tmp_path / "renamed")


def test_a_moved_run_finds_its_map_and_its_opponent(project, caplog):
    assert train(out=project / "runs" / "seeker", resume=True, steps=300)["steps"] >= 300
    record = json.loads((project / "runs" / "seeker" / "run.json").read_text())
    assert record["scenario"] == str(project / "maps" / "mine.txt") and record["scenario"] in caplog.text
    assert list(record["settings"]["opponent"]) == [str(project / "runs" / "hider")]


def test_another_map_of_the_same_name_is_refused_until_the_right_one_is_given(project):
    (project / "maps" / "mine.txt").write_text(MAP.replace("XX", "X."))
    with pytest.raises(ValueError, match="the map found is not the run's own"):
        train(out=project / "runs" / "hider", resume=True)
    (right := project / "runs" / "seeker" / "mine.txt").write_text(MAP)
    assert train(right, out=project / "runs" / "hider", resume=True, steps=300)["steps"] >= 300
