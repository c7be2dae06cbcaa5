"""A disk that is full costs one message, no other output, and leaves nothing behind."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import minari
import pytest

import hideseek_env as hs
from hideseek_env import output_files
from hideseek_env.arena import export_play
from hideseek_env.cli import main
from hideseek_env.data.minari_writer import EpisodeWriter
from hideseek_env.replay import Recording
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from train_support import one_torch_thread, tiny_config  # noqa: F401
from web_client import PlayerClient
from web_support import server_thread

resource = pytest.importorskip("resource")
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="Only Linux has /dev/full.")
COMPARE = ["compare", "level3", "--seekers", "random", "--hiders", "still", "--episodes", "4"]


@contextmanager
def files_limited_to(size):
    """Writes beyond this size fail, as they do on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def failure(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        assert ended.value.code == 2
        (message,) = [line for line in capsys.readouterr().err.splitlines() if "hideseek:" in line]
        return message

    return call


@pytest.mark.parametrize("size", [0, 20_000, 300_000])
def test_an_export_that_does_not_fit_leaves_nothing(size, folder):
    hs.BatchEnv("level3", 1).reset()
    with pytest.raises(ValueError, match="cannot write the data set a-v0: File too"), files_limited_to(size):
        export_play("a-v0", "level3", "random", "random", games=20)
    assert list(folder.iterdir()) == []


def test_hdf5_writes_only_into_reserved_space(folder, monkeypatch):
    sizes, reserve = [], EpisodeWriter._reserve

    def measured(writer, size):
        sizes.append(writer._file.stat().st_size)
        reserve(writer, size)
        sizes.append(writer._file.stat().st_size)

    monkeypatch.setattr(EpisodeWriter, "_reserve", measured)
    assert export_play("a-v0", "house", "random", "still", games=7, clock=130).total_episodes == 7
    sizes.append(next(folder.rglob("*.hdf5")).stat().st_size)
    assert len(sizes) > 7
    assert all(used < reserved for reserved, used in zip(sizes[1::2], sizes[2::2], strict=True))
    assert sizes[-1] < 1.3 * sum(episode.observations.nbytes for episode in minari.load_dataset("a-v0"))


def test_a_killed_process_leaves_no_temporary_folder(folder):
    program = (
        "import os, pathlib\nfrom hideseek_env.output_files import temporary_folder\n"
        "with temporary_folder(pathlib.Path()) as made:\n"
        "    (made / 'data').touch()\n    print(made, flush=True)\n    os.kill(os.getpid(), 9)"
    )
    made = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True).stdout
    deadline = time.monotonic() + 30
    while any(folder.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert made.startswith(str(folder)) and not any(folder.iterdir())


def test_what_an_ended_process_left_is_removed_and_nothing_else(folder):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    ours, elsewhere = f"{output_files._PREFIX}-{os.getpid()}-a.part", f".hideseek-x-{ended.pid}-a.part"
    for name in (ours, elsewhere, f"{output_files._PREFIX}-{ended.pid}-a.part"):
        (folder / name).touch()
    (folder / f"{output_files._PREFIX}-{ended.pid}-b.part" / "data").mkdir(parents=True)
    output_files.check_writable(folder / "new.csv")
    assert {path.name for path in folder.iterdir()} == {ours, elsewhere}


@needs_full_device
def test_an_output_that_fails_costs_no_other(failure, folder):
    message = failure(*COMPARE, "--csv", "/dev/full", "--episodes-csv", "episodes.csv")
    assert message == "hideseek: /dev/full: cannot write the file: No space left on device"
    assert len((folder / "episodes.csv").read_text().splitlines()) == 5
    (folder / "full.gif").symlink_to("/dev/full")
    run = ["run", "level3", "--seeker", "random", "--hider", "still", "--set", "clock=2"]
    assert "full.gif: cannot write" in failure(*run, "--gif", "full.gif", "--record", "game.json")
    assert Recording.load("game.json").outcome.ticks == 2
    assert "/dev/full: cannot write" in failure(*run, "--gif", "game.gif", "--record", "/dev/full")
    assert (folder / "game.gif").read_bytes().startswith(b"GIF")


@needs_full_device
@pytest.mark.parametrize("options", [["--json"], []])
def test_a_full_stdout_costs_no_file(options, failure, folder, monkeypatch):
    with io.TextIOWrapper(Path("/dev/full").open("wb")) as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert "No space left on device" in failure(*COMPARE, *options, "--csv", "matches.csv")
    assert "random,still" in (folder / "matches.csv").read_text()


def test_a_map_that_does_not_fit_keeps_the_one_that_was_there(folder):
    hs.save_map(small := hs.GameMap([[0, 1]]), "map.toml")
    with pytest.raises(ValueError, match=r"map\.toml: cannot write"), files_limited_to(100):
        hs.save_map(hs.GameMap([[0] * 200]), "map.toml")
    assert hs.load_map("map.toml") == small


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_training_stops_with_one_message_and_resumes(failure, folder):
    from hideseek_baselines import train

    train(out="run", config=tiny_config(folder, evaluations=1), steps=200)
    steps = json.loads((folder / "run" / "run.json").read_text())["steps"]
    for size in (10, 150, 2000):
        with files_limited_to(size):
            message = failure("train", "--resume", "--out", "run", "--steps", 600)
        assert message.endswith("cannot write the file: File too large")
    assert not list(folder.rglob("*.part"))
    assert train(out="run", resume=True, steps=600)["steps"] >= 600 > steps


def test_the_server_says_that_it_could_not_save_a_consent(folder, caplog):
    with server_thread(create_app(Store("games.sqlite", rehearsal=True))) as server:
        client = PlayerClient(server, consents=False).http
        with files_limited_to(0):
            refused = client.post("/consent")
        assert refused.status_code == 507 and "could not save" in refused.json()["detail"]
        assert not refused.cookies and "games.sqlite: cannot write" in caplog.text
        assert client.post("/consent").json()["player"]
