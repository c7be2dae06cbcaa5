"""The measures of likeness give known values, and are not fooled by how runs were recorded."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.stats import ttest_1samp
from skimage.metrics import structural_similarity

import hideseek_env as hs
from hideseek_env.cli import main
from hideseek_env.data.run_tracing import runs_of
from hideseek_env.likeness import likeness, play_like, play_runs
from hideseek_env.likeness.classifier import Classifier
from hideseek_env.likeness.jackknife import mean_of_pairs, mean_of_runs
from hideseek_env.likeness.normalize import grids_of
from hideseek_env.replay import Run, record

FIELD = hs.GameMap(np.zeros((40, 40)), name="field")
PLATFORM = (-20, 20, -20, 20)


def track(who, points, **more):
    x, y = np.transpose(points)
    return Run(who, 0.1 * np.arange(len(x)), x, y, **{"extent": PLATFORM} | more)


def random_walks(prefix, count, seed, turn_noise=0.12, steps=500, each=1):
    """Smooth walks, folded into the field."""
    rng, runs = np.random.default_rng(seed), []
    for number in range(count * each):
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, turn_noise, steps).cumsum()
        path = 20 + 0.2 * np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)
        runs.append(track(f"{prefix}{number // each}", 39.99 - abs(path % 79.98 - 39.99), game_map=FIELD))
    return runs


def accuracy(ours, theirs):
    grids = grids_of({"ours": ours, "theirs": theirs})
    return Classifier(grids, 0).accuracy(ours, theirs, grids, rounds=1)


def against(one, other):
    return likeness([one], [other], progress=False).sets[0]


def test_rmse_is_of_the_first_twenty_points_after_the_first_move():
    line = np.column_stack([0.31 * np.arange(40), np.zeros(40)])
    late = np.r_[line[:1].repeat(50, axis=0), line[:21], line[::-1]]
    assert against(track("a", line), track("b", late))["rmse"] == 0
    assert against(track("a", line), track("b", line + np.array([3, 4])))["rmse"] == pytest.approx(5)


def test_runs_of_unlike_rates_are_compared_by_distance():
    fine = track("a", np.column_stack([np.linspace(0, 15, 151), np.zeros(151)]))
    coarse = replace(fine, who="b", time=3 * fine.time[::10], x=fine.x[::10], y=fine.y[::10])
    result = likeness([fine], [coarse])
    assert (result.to_dict()["rmse_points"], result.sets[0]["rmse"]) == ("cells", pytest.approx(0, abs=1e-9))
    assert result.sets[0]["ssim"] > 0.999


def test_ssim_is_of_smoothed_heatmaps_of_a_hundred_bins_a_side():
    pictures = np.zeros((2, 100, 100))
    pictures[0, 51, 51] = pictures[1, 51, 58] = 1
    pictures = gaussian_filter(pictures, (0, 2, 2))
    wanted = structural_similarity(*pictures / pictures.max(), data_range=1)
    assert against(track("a", [[0.5, 0.5]] * 9), track("b", [[3.5, 0.5]] * 4))["ssim"] == pytest.approx(
        wanted
    )


def test_points_of_interest_are_where_both_linger():
    def lingering(who, *places):
        return track(who, np.repeat(places, 300, axis=0))

    ours = lingering("a", [-15.2, 0.3], [0.4, 0.1], [12.3, 11.1])
    assert against(ours, lingering("b", [-14.6, 0.3], [0.1, -9.2], [12.9, 11.4]))["shared_points"] == 2
    assert against(ours, replace(ours, who="b"))["shared_points"] == 3


def test_pairs_are_of_two_players_on_one_map():
    other_map = hs.GameMap(np.eye(40))
    ours = random_walks("p", 3, 0, steps=60, each=2)
    ours[0] = replace(ours[0], game_map=other_map)
    result = likeness(ours, [*random_walks("q", 2, 1, steps=60), ours[5]])
    assert (result.ceiling["pairs"], result.sets[0]["pairs"]) == (2 + 2 + 4, 5 * 2 + 3)
    with pytest.raises(ValueError, match="no run of second is on a map of first"):
        likeness(ours[:1], ours[2:])


def test_a_run_meets_only_the_people_of_its_fold():
    ours, theirs = random_walks("p", 4, 0, steps=60), random_walks("q", 2, 1, steps=60)
    result = likeness(ours, theirs, folds=dict(zip(ours + theirs, [0, 0, 0, 1, 1, 1], strict=True)))
    assert (result.ceiling["pairs"], result.sets[0]["pairs"]) == (6, 2)
    assert result.sets[0]["ssim"] == likeness(ours[3:], theirs).sets[0]["ssim"]


def test_the_gate_is_on_success():
    ours = [replace(run, success=1) for run in random_walks("p", 3, 0, steps=30)]
    theirs = random_walks("q", 2, 1, steps=30)
    sets = {str(share): [replace(run, success=share) for run in theirs] for share in (0.8, 0.7, None)}
    result = likeness(ours, sets)
    assert [row["passes_gate"] for row in result.sets] == [True, False, None]
    assert result.ceiling["intervals"]["success"][0] < 0.5  # Three wins prove little.
    assert "0.7 !" in repr(result)


def test_intervals_count_players_and_not_runs_or_pairs():
    values, player_ids = np.random.default_rng(0).normal(size=8), list("abcdefgh")
    wanted = pytest.approx(list(ttest_1samp(values, 0).confidence_interval()))
    assert mean_of_runs(values.repeat(9), np.repeat(player_ids, 9)).estimate().interval == wanted
    pairs = np.broadcast_to(values.repeat(3)[:, None], (24, 50))
    assert (
        mean_of_pairs(pairs, np.repeat(player_ids, 3), list(map(str, range(50)))).estimate().interval
        == wanted
    )


def on_cells(run):
    return replace(run, x=np.floor(run.x) + 0.5, y=np.floor(run.y) + 0.5)


def thinned(run, part=slice(None, None, 7)):
    return replace(run, time=run.time[part], x=run.x[part], y=run.y[part])


ARTEFACTS = {
    "none": lambda runs: runs,
    "rate": lambda runs: [thinned(run) for run in runs],
    "grid": lambda runs: [on_cells(thinned(run, slice(None, None, 5))) for run in runs],
    "length": lambda runs: [thinned(run, slice(200)) for run in runs],
    "imbalance": lambda runs: runs[:12],
}


@pytest.mark.parametrize("artefact", ARTEFACTS)
def test_two_halves_of_one_source_are_told_apart_by_chance_alone(artefact):
    halves = [(random_walks("p", 60, seed), random_walks("q", 60, seed + 9)) for seed in range(4)]
    accuracies = [accuracy(ours, ARTEFACTS[artefact](theirs)).value for ours, theirs in halves]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.08)


def test_another_way_of_walking_is_told_apart():
    assert (
        accuracy(random_walks("p", 20, 0), random_walks("q", 20, 1, turn_noise=0.3)).estimate().interval[0]
        > 0.7
    )


def test_the_report_names_and_draws_what_gave_a_set_away(tmp_path):
    result = likeness(random_walks("a", 10, 0, 0.03), {"$wander": random_walks("b", 10, 1, 0.3)})
    tells = {tell["feature"]: tell for tell in result.sets[0]["tells"]}
    assert tells["straightness"]["interval"][1] < -1 and tells["straightness"]["words"] == "turns more"
    assert "$wander changes course sooner" in str(result)
    result.draw_tells(tmp_path / "tells.svg")
    assert "keeps nearer to walls" in (tmp_path / "tells.svg").read_text()


def test_the_classifier_gains_nothing_from_recognising_a_player():
    """Each player walks its one walk ten times."""
    halves = [(random_walks("p", 6, seed) * 10, random_walks("q", 6, seed + 9) * 10) for seed in range(8)]
    assert np.mean([accuracy(*both).value for both in halves]) < 0.62


@pytest.mark.parametrize(("scenario", "task"), [("level4", "hide"), ("objects", "seek"), ("rooms", "seek")])
def test_a_policys_runs_are_those_of_its_recordings(scenario, task):
    played = play_runs("random", scenario, task, "random", episodes=3, clock=20, preparation=5)
    seeds = dict.fromkeys(int(run.who.removeprefix("random #")) for run in played)
    games = [record(scenario, "random", "random", seed, clock=20, preparation=5) for seed in seeds]
    recorded = [run for game in games for run in runs_of(game) if run.task == task]
    facts = [
        [(r.points.tolist(), r.choices.tolist(), r.success) for r in runs] for runs in (played, recorded)
    ]
    assert facts[0] == facts[1] and len(seeds) == 3
    assert {run.is_person for run in played} == {False}


def test_a_policy_plays_the_recorded_games_and_maps():
    games = [record("rooms", "random", "still", seed, clock=7 + seed, boxes=2) for seed in range(2)]
    played = play_like("random", [runs_of(game)[0] for game in games], episodes=4)
    wanted = {(game.scenario.maps[0], game.outcome.ticks + 1) for game in games}
    assert {(run.game_map, len(run.time)) for run in played} == wanted and len(played) == 8


@pytest.fixture
def hideseek(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games").mkdir()
    for seed in range(3):
        game = record("level3", "random", "random", seed, clock=12)
        replace(game, people={"seeker_0": f"p{seed}"} if seed else {}).save(f"games/{seed}.json")
    (tmp_path / "[far] $x$.txt").write_text("-3.2 4\n-3.1 4.5\n")

    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["likeness", *arguments])
        return ended.value.code, *capsys.readouterr()

    return call


def test_the_command_sets_policies_against_people_and_draws_them(hideseek):
    status, out, _ = hideseek("games", "still", "--episodes", "3", "--json", "--heatmaps", "heat.png")
    result = json.loads(out)
    rows = [(row["name"], row["played_by"], row["runs"]) for row in (result["ceiling"], *result["sets"])]
    assert rows == [("games", "people", 2), ("policies in games", "policies", 1), ("still", "policies", 3)]
    assert (status, result["sets"][1]["accuracy"], len(result["differences"])) == (0, None, 3)
    with Image.open("heat.png") as picture:
        assert picture.width > 2 * picture.height


@pytest.mark.parametrize("name", ["prior-v1.json", "seeker-v2.npz"])
def test_a_policys_file_in_the_place_of_runs_is_sent_to_its_option(hideseek, name):
    status, _, err = hideseek("games", file := str(Path(__file__).parent / "data" / name))
    assert status == 2 and f"give it as --policies {file}" in err


def test_only_people_are_called_people(hideseek):
    claim, played = "people against other people", ["--scenario", "level3", "--episodes", "3"]
    assert claim in hideseek("games")[1]
    assert claim in hideseek("still", "games", *played)[1]
    status, out, _ = hideseek("random", "still", *played, "--set", "map=level2")
    assert status == 0 and claim not in out
    status, out, _ = hideseek("[far] $x$.txt", "--heatmaps", "heat.svg", "--tells", "tells.png")
    assert status == 0 and claim not in out and "[far] $x$.txt" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["games", "heatmp"], "did you mean 'heatmap'"),
        (["games", "--policies", "coldest"], "cannot play the seeker"),
        (["games", "--heatmaps", "heat.gif"], "must end in .png"),
        (["games", "--heatmaps", "no/heat.png"], "no folder"),
        (["games", "--tells", "tells.gif"], "must end in .png"),
        (["games", "--task", "seeking"], "did you mean 'seek'"),
        (["games", "--set", "clock=3"], "none is named"),
        (["games", "prior.json", "--scenario", "house"], "goes after --policies"),
        (["games", "random", "--set", "map=house"], "plays on the maps of the runs"),
        (["games", "[far] $x$.txt"], "is off the map 'level3'"),
        (["[far] $x$.txt", "random"], "name a scenario"),
        (["[far] $x$.txt", "--task", "hide"], "no runs with the task 'hide'"),
    ],
)
def test_bad_input_gets_one_message(hideseek, arguments, message):
    status, out, err = hideseek(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_rmse_can_cover_the_thesis_two_seconds_at_any_rate():
    def walker(who, interval, wait, speed):
        time = np.arange(0, 10, interval)
        return Run(who, time, speed * np.maximum(time - wait, 0), np.zeros(len(time)))

    def rmse(interval, other_interval, **options):
        runs = [walker("ann", interval, 1, 1), walker("bo", other_interval, 3, 2)]
        return likeness(runs, **options).ceiling["rmse"]

    over_two_seconds = np.sqrt(np.mean((np.arange(1, 21) / 10) ** 2))
    assert rmse(0.1, 0.1) == pytest.approx(over_two_seconds)
    assert rmse(0.25, 0.25) == pytest.approx(2.5 * over_two_seconds)
    assert rmse(0.25, 0.1, rmse_seconds=2) == pytest.approx(over_two_seconds)
    with pytest.raises(ValueError, match="rmse_seconds must be a number above 0"):
        rmse(0.1, 0.1, rmse_seconds=0)
