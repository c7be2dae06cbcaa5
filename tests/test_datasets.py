"""Minari data sets: they replay exactly, hold the game that the other APIs play, and say who played."""

import json
import re
import shutil
import sys
from pathlib import Path

import minari
import numpy as np
import pytest

import hideseek_env as hs
from api_support import EAST, GAMES, SMALL, Always, Counter, both_roles, corridor, draw, every_game, single
from hideseek_env.arena import export_play, export_recordings
from hideseek_env.cli import main
from hideseek_env.replay import Recording, record
from hideseek_env.scenarios import BUILT_IN

ID = "tests/some/games-v0"
ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "store"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "store"


def notes_of(dataset):
    return list(dataset.storage.get_episode_metadata(dataset.episode_indices))


def assert_plays(env, episode, **reset):
    observation, info = env.reset(**reset)
    played = [(observation, info["action_mask"])]
    for t, action in enumerate(episode.actions):
        observation, *result, info = env.step(action)
        assert result == [episode.rewards[t], episode.terminations[t], episode.truncations[t]]
        played.append((observation, info["action_mask"]))
    observations, masks = map(np.array, zip(*played, strict=True))
    np.testing.assert_array_equal(observations, episode.observations, strict=True)
    np.testing.assert_array_equal(masks, episode.infos["action_mask"], strict=True)
    assert episode.terminations[-1] != episode.truncations[-1]


def assert_replays(dataset):
    env = dataset.recover_environment()
    assert (env.observation_space, env.action_space) == (dataset.observation_space, dataset.action_space)
    assert len(dataset)
    for episode, note in zip(dataset, notes_of(dataset), strict=True):
        assert_plays(env, episode, seed=note["seed"], options=note["options"])


@every_game
@both_roles
def test_episodes_replay_and_are_those_of_the_gymnasium_env(game, role):
    dataset = export_play(ID, seeker=Counter(), hider=Counter(), games=6, role=role, **game)
    assert_replays(dataset)
    env, notes = single(role, opponent=Counter(), teammates=Counter(), **game), notes_of(dataset)
    assert [note["agent"] for note in notes] == [f"{role}_{i}" for i in range(game[f"{role}s"])] * 6
    for episode, note in zip(dataset, notes, strict=True):
        if note["agent"] == f"{role}_0":
            assert_plays(env, episode, seed=note["seed"])


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_scenario_replays_and_plays_on_among_its_policies(name):
    dataset = export_play(ID, name, "random", "random", games=2, max_steps=25, obs_dtype="uint8")
    assert_replays(dataset)
    assert_plays(dataset.recover_environment(), dataset[0], seed=notes_of(dataset)[0]["seed"])


@every_game
@both_roles
def test_each_member_sees_and_earns_what_it_does_in_pettingzoo(game, role):
    env, rng, steps = hs.parallel_env(**game), np.random.default_rng(1), []
    observations, _ = env.reset(seed=2**64 - 1)
    seen, earned = {agent: [] for agent in env.agents}, dict.fromkeys(env.agents, 0)
    while env.agents:
        steps.append({agent: draw(rng, env.layout) for agent in env.acting()})
        for agent in steps[-1]:
            seen[agent].append(observations[agent])
        observations, rewards, *_ = env.step(steps[-1])
        earned |= {agent: earned[agent] + reward for agent, reward in rewards.items()}
    dataset = export_recordings(ID, Recording.from_actions(env.scenario, steps, seed=2**64 - 1), role=role)
    assert_replays(dataset)
    for episode, note in zip(dataset, notes_of(dataset), strict=True):
        agent = note["agent"]
        assert episode.rewards.sum() == earned[agent]
        if seen[agent]:  # Else it was caught before its first turn.
            np.testing.assert_array_equal(episode.observations[:-1], seen[agent])
            np.testing.assert_array_equal(episode.actions, [step[agent] for step in steps if agent in step])


def test_more_games_than_a_batch_holds_are_those_that_compare_plays():
    game = hs.load_scenario(**SMALL | {"seekers": 1, "clock": 2})
    dataset = export_play(ID, game, "random", "random", games=258, seed=3)
    (match,) = hs.compare(game, "random", "random", 258, 3, pool="train").to_dict()["matches"]
    assert np.mean([episode.rewards.sum() for episode in dataset]) == pytest.approx(match["score"])


@pytest.mark.parametrize(("name", "rules"), [("level3", {"spawn": "random"}), ("rooms", {"pool_size": 3})])
def test_games_with_a_placement_are_stored_as_they_were_played(name, rules):
    rules = rules | {"pool": "train", "placement": lambda drawn: np.indices(drawn.shape)[0] ** 8}
    dataset = export_play(ID, name, "heatmap", "still", games=4, **rules)
    (played,) = hs.compare(name, "heatmap", "still", 4, **rules).played.values()
    returns = np.reshape([episode.rewards.sum() for episode in dataset], (4, -1))
    assert returns[:, 0].tolist() == played.outcomes["score"].tolist()
    assert_replays(dataset)


def test_a_hider_caught_before_its_first_turn_has_one_step():
    dataset = export_play(ID, corridor(1), Always(EAST), "still", games=1, role="hider")
    assert (dataset[0].rewards.tolist(), dataset[0].terminations.tolist()) == ([-20], [True])
    assert_replays(dataset)


def test_a_checkpoint_given_by_a_relative_path_is_found_from_another_folder(store, monkeypatch):
    shutil.copy(ROOT / "tests" / "data" / "seeker-v1.npz", "mine.npz")
    dataset = export_play(ID, "level3", "mine.npz", "still", games=1, role="hider", clock=3)
    monkeypatch.chdir(store)
    assert dataset.recover_environment().reset(seed=0)[0].any()
    assert notes_of(dataset)[0]["seeker"] == "mine.npz"


def test_a_script_too_long_for_an_hdf5_array_attribute():
    dataset = export_play(ID, corridor(*[5] * 12), "still", "still", games=1, clock=2600, window=1)
    assert len(notes_of(dataset)[0]["options"]["script"]) > 2**16 and dataset.total_steps == 2600


def test_replay_needs_neither_the_scenarios_files_nor_its_players(tmp_path, monkeypatch):
    hs.save_map(corridor(4), "mine.toml")
    Path("passing_player.py").write_text("def act(observation):\n    return 7\n")
    monkeypatch.syspath_prepend(tmp_path)
    export_play(ID, "mine.toml", "random", "passing_player:act", games=2, clock=5)
    Path("mine.toml").unlink(), Path("passing_player.py").unlink(), sys.modules.pop("passing_player")
    assert_replays(dataset := minari.load_dataset(ID))
    with pytest.raises(ValueError, match="passing_player"):
        dataset.recover_environment().reset()
    assert dataset.recover_environment(opponent="still").reset()[0].any()


@pytest.fixture
def folder():
    """Games on two maps, of which people played some and left one early, among other files."""
    Path("games/more").mkdir(parents=True)
    for name, seed, steps, people in [
        ("a", 1, 12, {"hider_1": "p-7"}),
        ("more/b", 2, 5, {"seeker_0": "p-8", "hider_0": "p-9"}),
        ("more/c", 3, 0, {"hider_0": "p-9"}),
    ]:
        whole = record("rooms", "random", "random", seed, clock=12)
        players = {"seeker": "no_such:seeker", "hider": "random\x1b", "people": people}
        cut = Recording.from_actions(whole.scenario, whole.actions[:steps], seed=seed, **players)
        cut.save(f"games/{name}.json")
    shutil.copy("games/a.json", "games/b copy of a.json")
    Path("games/notes.json").write_text("{}")
    Path("games/runs.csv").write_text("a,b\n")
    return Path("games")


@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_of_recordings_keeps_the_players_ids(folder, packed):
    source = shutil.make_archive("games", "zip", folder) if packed else folder
    dataset = export_recordings(ID, source, role="hider")
    assert_replays(dataset)
    keys = ("game", "source", "agent", "player", "is_person", "total_steps")
    assert [tuple(note[key] for key in keys) for note in notes_of(dataset)] == [
        (0, "a.json", "hider_0", "random?", False, 12),
        (0, "a.json", "hider_1", "p-7", True, 12),
        (1, "b.json", "hider_0", "p-9", True, 5),
        (1, "b.json", "hider_1", "random?", False, 5),
    ]
    assert json.loads(notes_of(dataset)[3]["people"]) == {"seeker_0": "p-8", "hider_0": "p-9"}
    assert [episode.truncations[-1] for episode in dataset] == [False, False, True, True]
    assert dataset.env_spec.kwargs["opponent"] == hs.load_scenario("rooms").seeker


def test_a_hider_that_never_had_a_turn_in_an_unfinished_game_has_no_episode():
    begun = Recording.from_actions(corridor(5), [{"seeker_0": EAST}], seed=0)
    with pytest.raises(ValueError, match="no hider made a move"):
        export_recordings(ID, begun, role="hider")
    assert export_recordings(ID, begun)[0].truncations.tolist() == [True]


def hideseek(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["export", "--id", ID, *arguments])
    return ended.value.code or 0, *capsys.readouterr()


@pytest.mark.filterwarnings("error")
def test_the_command_exports_people_and_never_overwrites(folder, store, capsys):
    arguments = ["--recordings", "games", "--role", "hider", "--only-people", "--json"]
    status, out, _ = hideseek(capsys, *arguments)
    assert (status, json.loads(out)) == (0, {"id": ID, "path": str(store / ID), "episodes": 2, "steps": 17})
    assert minari.list_local_datasets()[ID]["algorithm_name"] == "people"
    status, _, err = hideseek(capsys, "level3")
    assert status == 2 and "already there" in err and minari.load_dataset(ID).total_steps == 17


def test_the_command_lets_players_play(capsys):
    arguments = ["level3", "--seeker", "still", "--hider", "still", "--games", "3", "--set", "clock=4"]
    assert "3 episodes and 12 steps" in hideseek(capsys, *arguments)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--id", "mine"], "ends in its version"),
        (["--id", "../mine-v0"], "ends in its version"),
        (["--id", f"{'long' * 99}-v0"], "cannot write"),
        (["--role", "seekers"], "did you mean 'seeker'"),
        (["--games", "0"], "games must be a whole number"),
        (["--hider", "randm"], "did you mean 'random'"),
        (["--obs-dtype", "int"], "obs_dtype"),
        (["--only-people"], "needs --recordings"),
        (["--recordings", "games", "--seed", "0"], "--seed is for new games"),
        (["--recordings", "absent"], "absent: cannot read"),
        (["--recordings", "store"], "store: no recordings here"),
        (["--recordings", "games/notes.json"], "notes.json: not a recording"),
        (["--recordings", "altered.json"], "altered.json: the replay differs"),
        (
            ["--recordings", "games", "--recordings", "other.json"],
            "other.json differs from .* the rule clock",
        ),
        (["--recordings", "games/a.json", "--only-people"], "no person played a seeker"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(folder, store, capsys, arguments, message):
    record("rooms", "still", "still", clock=3).save("other.json")
    Path("altered.json").write_text(Path("other.json").read_text().replace('"seed": 0', '"seed": 1'))
    status, out, err = hideseek(capsys, *arguments)
    assert (status, out) == (2, "") and re.fullmatch(f"hideseek: .*{message}.*\n", err)
    assert not list(store.glob("*"))


def test_recordings_whose_maps_allow_other_actions_are_refused():
    rules = {"seeker": "still", "hider": "still", **GAMES["simultaneous-parts"]}
    both = [record(**rules), record(**rules | {"scenario": hs.GameMap(np.zeros((5, 5), bool))})]
    with pytest.raises(ValueError, match="recording 1 differs from recording 0 in the actions"):
        export_recordings(ID, both)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ValueError, match="extra 'minari'"):
        export_play(ID)


def test_a_data_set_of_version_1_still_replays():
    assert_replays(minari.MinariDataset(ROOT / "tests" / "data" / "dataset-v1"))


def test_the_pages_example_runs():
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "datasets.md").read_text("utf-8"), re.DOTALL
    )
    exec(code, names := {})
    assert len(names["dataset"]) == 20
