"""Tests `hideseek fit`, the prior's file, and the scripts that read and score the public data sets."""

import json
import runpy
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_baselines.human import Prior, generate, load_prior
from hideseek_baselines.human.choice_factors import ChoiceContext, Places
from hideseek_baselines.human.cloned.move_features import features_of
from hideseek_baselines.human.place_choice import place_log_probs
from hideseek_env.cli import main
from hideseek_env.replay import record

ROOT = Path(__file__).parents[1]
PINNED = ROOT / "tests" / "data" / "prior-v1.json"


@pytest.fixture
def hideseek(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        return ended.value.code or 0, *capsys.readouterr()

    return call


def save_games(folder, scenario, seeker, hider, played_by, count=10, **rules):
    """Scripted games, labelled as the browser labels a person's."""
    folder.mkdir()
    for seed in range(count):
        game = record(scenario, seeker, hider, seed, **rules)
        replace(game, people=dict.fromkeys(played_by, "visitor")).save(folder / f"{seed}.json")


def test_ten_short_games_without_spots_make_a_prior_that_plays_and_places(hideseek, tmp_path):
    save_games(tmp_path / "games", "level3", "heatmap", "coldest", ["seeker_0"], clock=20, spawn="random")
    status, out, _ = hideseek("fit", "games", "--out", "mine.json", "--json")
    report = json.loads(out)
    assert (status, report["runs"], report["left_out"]) == (0, 10, 30)
    assert report["seek"]["passed"] == report["seek"]["choices"] > 20
    assert report["seek"]["fitted"] < report["seek"]["shipped"] < report["seek"]["uniform"]
    assert "Hiding: not fitted" in report["notes"][1]
    assert "shipped shapes stay" in report["notes"][2]
    assert len(load_prior("mine.json").segments) == report["segments"] > 10
    assert "visitor" not in Path("mine.json").read_text()
    played = ["level3", "--seeker", "mine.json", "--hider", "mine.json", "--set", "placement=mine.json"]
    assert hideseek("run", *played, "--record", "game.json")[0] == 0
    assert hideseek("replay", "game.json", "--json")[0] == 0


def test_people_who_hide_far_from_the_door_give_a_prior_that_does_so(hideseek, tmp_path):
    rules = {"map": "office", "clock": 1}
    save_games(tmp_path / "games", "objects", "still", "coldest", ["hider_0"], **rules)
    status, out, _ = hideseek("fit", "games", "--out", "mine")
    office = hs.load_scenario("objects", **rules).maps[0]
    fitted, shipped = (load_prior(name).placement(office)[:10].sum() for name in ("./mine", "default"))
    assert status == 0
    assert "Seeking: not fitted" in out
    assert "Hiding: fitted on 30 choices." in out
    assert fitted > 2 * shipped


def test_a_table_fits_the_same_in_any_unit_and_a_text_file_fits_too(hideseek):
    run = generate(hs.load_scenario("house").maps[0], choices=14, reach=0)
    chosen = np.isin(run.time, run.choice_times)
    for name, unit in (("cells", 1), ("pixels", 64)):
        rows = [
            f"{c:d};{y * unit};{x * unit};{t}"
            for c, (x, y), t in zip(chosen, run.points, run.time, strict=True)
        ]
        Path(f"{name}.csv").write_text("\r\n".join(["Choice;Y;X;Time (s)", *rows]), "utf-8-sig")
        assert "Seeking: fitted on 14 choices. They" in hideseek("fit", f"{name}.csv", "--out", name)[1]
    assert load_prior("./cells") == load_prior("./pixels")
    np.savetxt("walk.txt", run.points / 2 - 8)
    assert "places passed" in hideseek("fit", "walk.txt", "--out", "walk.json")[1]


def test_with_too_few_choices_fit_says_how_many_it_takes(hideseek):
    Path("short.csv").write_text("time,x,y,choice\n0,1,1,\n1,5,5,1\n")
    status, out, _ = hideseek("fit", "short.csv", "--out", "mine.json")
    said = " ".join(out.split())
    assert status == 0
    assert "from 1 run. Seeking: not fitted, as it takes 10 choices" in said
    assert "has 1 segment of" in said
    assert load_prior("mine.json").seek == load_prior().seek


def test_fit_refuses_what_it_cannot_do_and_replaces_nothing_unasked(hideseek, tmp_path):
    save_games(tmp_path / "bots", "level3", "heatmap", "still", [], count=1)
    Path("still.csv").write_text("time,x,y\n0,1,1\n1,1,1\n")
    Path("one-place.csv").write_text("time,x,y,choice\n" + "".join(f"{t},1,1,1\n" for t in range(20)))
    assert hideseek("fit", "bots", "--everyone", "--out", "prior.json")[0] == 0
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.json")}
    for arguments, message in (
        (["bots", "--out", "new.json"], "--everyone"),
        (["still.csv", "--out", "new.json"], "nothing to fit"),
        (["one-place.csv", "--out", "new.json"], "nothing to fit"),
        (["bots", "--everyone", "--out", "a4"], "try a4.json"),
        (["bots", "--everyone", "--out", "default"], "try default.json"),
        (["absent.csv", "--out", "new.json"], "absent.csv"),
        (["bots", "--everyone", "--out", "no/new.json"], "no folder"),
        (["bots", "--everyone", "--out", "prior.json"], "--force"),
        (["bots", "--everyone", "--force", "--out", "bots/0.json"], "already there"),
    ):
        status, out, error = hideseek("fit", *arguments)
        assert (status, out, message in error) == (2, "", True)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.json")} == before
    assert hideseek("fit", "bots", "--everyone", "--force", "--out", "prior.json")[0] == 0
    assert "played by policies" in load_prior("prior.json").source


def test_a_version_1_prior_file_gives_the_same_probabilities(tmp_path):
    prior, places = load_prior(PINNED), Places(np.array([0, 1, 2 + 1j, 3j, 5 + 4j, -2, 1 - 3j]))
    context = ChoiceContext(places, [3, 0, 1, 2], -1 + 5j, 0.0)
    assert place_log_probs(prior.seek, context) == pytest.approx(
        [-3.165, -0.307, -6.529, -6.89, -3.92, -3.337, -1.807], abs=0.001
    )
    assert place_log_probs(prior.hide, context) == pytest.approx(
        [-4.091, -2.219, -1.67, -2.14, -3.253, -1.328, -1.328], abs=0.001
    )
    assert len(prior.library.chords) == 102
    prior.save(tmp_path / "again.json")
    (tmp_path / "saved.txt").write_text(
        json.dumps(json.loads(PINNED.read_text()), indent=4), "utf-8-sig", newline="\r\n"
    )
    assert (
        hs.load_policy(tmp_path / "again.json").prior == hs.load_policy(tmp_path / "saved.txt").prior == prior
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2 is not one"),
        ({"format": "hideseek-recording"}, "not a prior"),
        ({"seek": {"tunr": [0]}}, "did you mean 'turn'"),
        ({"seek": {"curl": [0, 1]}}, "needs 3 numbers"),
        ({"hide": {"curl": [0, 1, float("nan")]}}, "hide.curl.2"),
        ({"segments": [{"chord": 1, **dict.fromkeys(("x", "y", "yaw", "time"), [0] * 12)}]}, "segments.0"),
        ({"shapes": [{"mean": [9] * 10, "spread": [[0] * 10] * 10}]}, "shapes"),
        ({"speed": 3}, "speed"),
    ],
)
def test_a_damaged_prior_is_refused_with_its_file_and_key_named(change, message, tmp_path):
    (file := tmp_path / "bad.json").write_text(json.dumps(json.loads(PINNED.read_text()) | change))
    with pytest.raises(ValueError, match=rf"bad\.json: .*{message}"):
        hs.load_policy(file)


def test_a_prior_that_has_lost_its_factors_does_not_play_as_a_uniform_one(tmp_path):
    entries = {key: value for key, value in json.loads(PINNED.read_text()).items() if key != "seek"}
    (file := tmp_path / "bad.json").write_text(json.dumps(entries))
    with pytest.raises(ValueError, match="it has no 'seek'"):
        hs.load_policy(file)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "baselines"), *sys.path])
    return import_module


def write_sets(folder):
    """Writes a few made-up trials in the layout of the public data sets, with others that are not scored."""
    blocks = [
        f"7,{name},{round_},{kind},{9 - i},{x},{z},0"
        for name, round_, kind in (("P", 0, "solo,random"), ("P", 1, "solo,smooth"), ("Q", 0, "group,random"))
        for i, (x, z) in enumerate([(59, 59), (8, 2), (5, 2), (2, 2)])
    ]
    visits = [
        f"99,{kind},{trial},{layout},{visit},{tile}"
        for trial, (kind, layout) in enumerate(
            [("0,random", "L_A"), ("1,random", "L_A"), ("0,clumped", "L_A"), ("0,random", "L_X")]
        )
        for visit, tile in enumerate([1, 3, 7, 1, 5])
    ]
    files = {
        "wu_minecraft_foraging/blocks.csv": ["session,name,round,type,env,time,x,z,reward", *blocks],
        "green_tree_foraging/visits.csv": ["pid,fade,resources,trial,layout,visit,tile", *visits],
        "green_tree_foraging/layouts.csv": [
            "layout,tile,row,col",
            *(f"L_A,{tile},{(tile - 1) // 16},{(tile - 1) % 16}" for tile in range(1, 61, 2)),
        ],
        "kryven_maze_search/one/mazes/hook.txt": ["4", "2", "5666", "3032"],
        "kryven_maze_search/one/plandata.tsv": [
            "subject\tworld\tpath",
            "Z\thook\tp(0,0)p(1,0);p(2,0);p(3,0);p(3,1);",
        ],
    }
    for name, lines in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(lines))


def test_score_priors_scores_only_the_documented_trials(script, tmp_path, monkeypatch):
    write_sets(tmp_path)
    scoring, sets = script("score_priors"), script("search_datasets")
    ((_, walk),), ((_, look),) = sets.walking(tmp_path / sets.WALKING), sets.looking(tmp_path / sets.LOOKING)
    assert [choice for _, choice in walk.contexts()] == [40, 399]
    assert [choice for _, choice in look.contexts()] == [3, 0, 2]
    assert scoring.score(tmp_path)[sets.MAZES] < 0.1

    zero_weights = dict.fromkeys(scoring.shipped_weights(), 0)
    monkeypatch.setattr(scoring, "load_prior", lambda name: Prior())
    monkeypatch.setattr(scoring, "shipped_weights", lambda: zero_weights)
    uniform = {sets.WALKING: np.log(400), sets.LOOKING: np.log(30), sets.MAZES: np.log([3, 2, 2]).mean()}
    assert scoring.score(tmp_path) == pytest.approx(uniform, abs=1e-4)
    with pytest.raises(ValueError, match="none of the folders"):
        scoring.score(tmp_path / sets.MAZES)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("wu_minecraft_foraging/blocks.csv", "session,name,round,type,time,x,z", "blocks.csv: .* 'env'"),
        ("kryven_maze_search/one/plandata.tsv", "subject\tworld\tpath", "kryven_maze_search: no .*trial"),
    ],
)
def test_the_error_names_a_dataset_that_cannot_be_scored(file, content, message, script, tmp_path):
    write_sets(tmp_path)
    (tmp_path / file).write_text(content)
    with pytest.raises(ValueError, match=message):
        script("score_priors").score(tmp_path)


def test_the_maze_model_knows_neither_an_unseen_exit_nor_later_moves(script):
    def known(last_row, path):
        maze = script("search_datasets").Maze(np.array([[6, 6, 5, 6, 6], [0, 3, 3, 3, 0], last_row]))
        return np.stack(list(features_of(maze.cases(np.array(path))[0]).values()), axis=-1)

    path = [(0, 2), (0, 3), (0, 2), (0, 3), (0, 4), (1, 4), (2, 4)]
    west, east = known([2, 3, 3, 3, 0], path), known([0, 3, 3, 3, 2], path)
    assert (west == east).all(axis=(1, 2)).tolist() == [True, True, True, False, False]
    assert (known([0, 3, 3, 3, 2], [*path[:4], (0, 2)]) == east[:3]).all()


def test_the_first_person_set_becomes_runs_on_our_maps(script, tmp_path):
    reader = script("first_person_dataset")
    (folder := tmp_path / reader.NAME / "maps").mkdir(parents=True)
    (folder / "test1.csv").write_text("S,D,G,V\nW,,,VV\n", "utf-8-sig")
    (folder.parent / "trials.csv").write_text("player,map,duration_s,samples,score_total\n7,test1,20,3,2\n")
    rows = ["7,test1,0,T23595,0.5,0.5,0", "7,test1,1,T23595,1.5,0.5,-90", "7,test1,2,T00000,3.5,1.5,180"]
    (folder.parent / "paths.csv").write_text("\n".join(["player,map,step,clock,x,z,yaw", *rows]))
    (run,) = reader.load_people(tmp_path)
    assert run.game_map == hs.GameMap([[0, 0, 0, 0], [1, 0, 0, 0]], [(0, 0)], [(0, 3), (1, 3)])
    assert (run.time.tolist(), np.degrees(run.yaw).tolist(), run.success) == ([0, 5, 10], [90, 0, -90], 0.25)
    assert [each.tolist() for each in reader.unbroken_stretches(run)] == [[0, 1], [2]]
    (folder.parent / "trials.csv").write_text("player,map\n7,test1\n")
    with pytest.raises(ValueError, match=r"trials\.csv: it has no column 'score_total'"):
        reader.load_people(tmp_path)


@pytest.mark.parametrize("name", ["grid_game", "likeness", "likeness_kl", "mirrorbot", "priors"])
def test_a_results_script_reports_a_folder_that_lacks_its_data(name, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", [str(ROOT / "baselines" / "results"), *sys.path])
    monkeypatch.setattr(sys, "argv", [name, *["likeness"] * (name == "mirrorbot"), str(tmp_path)])
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(str(ROOT / "baselines" / "results" / f"{name}.py"), run_name="__main__")
    printed, log = capsys.readouterr()
    assert (printed, log.count("\n")) == ("", 1) and str(tmp_path) in log
