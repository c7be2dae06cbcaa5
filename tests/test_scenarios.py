"""Built-in scenarios, scenario files, and the checks on rules."""

import re
from pathlib import Path

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.engine import state

CONFIGS = sorted((Path(__file__).parents[1] / "configs").glob("scenario-*.toml"))
GRID = ".....\n.S.X.\n...H.\n"


def write(folder, text, name="game.toml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "teams", "shape", "clock", "turns", "flares", "paid"),
    [
        ("level1", (1, 1), (10, 25), None, "simultaneous", True, (-1, 20, 0)),
        ("level2", (1, 3), (10, 25), None, "simultaneous", True, (-1, 20, 0)),
        ("level3", (1, 3), (10, 25), 50, "alternating", True, (-1, 20, 0)),
        ("level4", (1, 3), (10, 25), 100, "alternating", True, (-1, 20, 0)),
        ("rooms", (2, 2), (32, 32), 200, "simultaneous", True, (-1, 20, 0)),
        ("house", (1, 1), (26, 32), 3600, "simultaneous", False, (0, 1, -1)),
        ("objects", (1, 1), (20, 27), 240, "simultaneous", False, (0, 1, 0)),
    ],
)
def test_built_in_games(name, teams, shape, clock, turns, flares, paid):
    scenario = hs.load_scenario(name)
    rules = scenario.rules
    assert (scenario.teams, scenario.shape) == (teams, shape)
    assert (rules.clock, rules.turns, rules.flares) == (clock, turns, flares)
    assert (rules.tick_reward, rules.catch_reward, rules.timeout_reward) == paid
    assert rules.step_cap == (None if clock else 10_000)


def test_the_papers_times_in_seconds():
    house, objects = (hs.load_scenario(name).rules for name in ("house", "objects"))
    assert house.clock * house.tick_seconds == 15 * 60
    ticks = np.array([objects.preparation, objects.clock, objects.cooldown + 1])
    assert (ticks * objects.tick_seconds).tolist() == [120, 60, 1]


def test_the_usual_games_get_the_specialized_step_kernels():
    def sets(name, **rules):
        return hs.BatchEnv(name, 1, **rules)._world.arrays.usual_sets

    defaults = state.PLAIN_RULES | state.USUAL_VIEW | state.ONE_WORD_FRAMES
    assert sets("level1") == sets("level2") == sets("level3") == defaults
    assert sets("rooms") == defaults | state.TWO_AGAINST_TWO
    assert sets("level4") == state.ONE_WORD_FRAMES
    assert all(sets(name) & state.FOUR_WORD_FRAMES for name in ("crowd", "house", "objects"))
    for rules in ({"window": 9}, {"seeker_vision": 4}, {"shared_sight": True}, {"heat": False}):
        assert sets("rooms", **rules) & state.PLAIN_RULES


def test_a_bare_map_plays_by_level3_without_a_clock(tmp_path):
    scenario = hs.load_scenario(write(tmp_path, GRID, "plain.txt"))
    assert scenario.rules == hs.load_scenario("level3", clock=None).rules
    assert scenario.teams == (1, 1)


def test_a_header_sets_rules_and_keywords_override_it(tmp_path):
    path = write(tmp_path, f"70\n4 2\n0 0\n{GRID}", "headed.txt")
    rules = hs.load_scenario(path, seeker_vision=1).rules
    assert (rules.clock, rules.seeker_vision, rules.seeker_speed) == (70, 1, 2)
    assert (rules.hider_vision, rules.hider_speed) == (0, 0)


def test_a_map_without_starts_gets_the_usual_teams():
    assert hs.load_scenario(hs.GameMap(np.zeros((4, 4), bool))).teams == (1, 3)


def test_a_file_finds_its_base_and_its_maps_beside_itself(tmp_path):
    write(tmp_path, GRID, "mine.txt")
    write(tmp_path, 'base = "level3"\nhider = "random"\n[rules]\nmap = "mine.txt"\n', "parent.toml")
    scenario = hs.load_scenario(write(tmp_path, 'base = "parent.toml"\n[rules]\nhiders = 2\n'))
    assert (scenario.name, scenario.hider, scenario.rules.clock) == ("game", "random", 50)
    assert (scenario.shape, scenario.teams) == ((3, 5), (1, 2))


def test_a_checkpoint_beside_the_file_wins_only_if_it_is_written_like_a_path(tmp_path):
    for name in ("mine", "mine.npz", "still"):
        (tmp_path / name).touch()
    entries = ["./mine", "mine.npz", "mine", "still", "elsewhere.npz"]
    found = [hs.load_scenario(write(tmp_path, f'base = "rooms"\nhider = "{each}"')).hider for each in entries]
    assert found == [str(tmp_path / "mine"), str(tmp_path / "mine.npz"), *entries[2:]]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = 'version = 1\nbase = "rooms"\n\n[rules]\nclock = 7\n'
    saved = write(tmp_path, b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode())
    assert hs.load_scenario(saved).rules == hs.load_scenario("rooms", clock=7).rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('base = "rooms"\n[rules]\nclok = 3', "unknown rule 'clok': did you mean 'clock'"),
        ('base = "rooms"\n[rules]\nclock = "3"', "rule clock should be a valid integer, not '3'"),
        ('base = "rooms"\nclock = 3', "the rule clock belongs under the heading [rules]"),
        ('[rules]\nbase = "rooms"', "base belongs above the heading [rules]"),
        ('version = 2\nbase = "rooms"', "version 2 is not one that this release reads"),
        ('base = "rooms"\n[rules]\nturns = alternating', "line 3"),
        ('base = "game.toml"', "it is its own base"),
        ('base = "level33"', "did you mean 'level3'"),
        ("[rules]\nclock = 3", "it needs a base, or the rule map or generator"),
        ('[rules]\nmap = "gone.txt"', "gone.txt: cannot read the file"),
        ('bse = "rooms"', "unknown key 'bse': did you mean 'base'"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(ValueError, match=rf"game\.toml: .*{re.escape(message)}"):
        hs.load_scenario(write(tmp_path, text))


@pytest.mark.parametrize(
    ("scenario", "rules", "message"),
    [
        ("room", {}, "unknown scenario 'room': did you mean 'rooms'"),
        ("rooms", {"seeker_vison": 2}, "did you mean 'seeker_vision'"),
        ("rooms", {"seeker_vision": 16}, "seeker_vision should be less than or equal to 15"),
        ("rooms", {"seekers": 17}, "seekers should be less than or equal to 16"),
        ("rooms", {"hiders": 65}, "hiders should be less than or equal to 64"),
        ("rooms", {"hiders": True}, "hiders should be a valid integer"),
        ("rooms", {"rows": 2049}, "rows should be less than or equal to 2048"),
        ("rooms", {"window": 6}, "window must be odd"),
        ("rooms", {"tick_reward": float("nan")}, "tick_reward"),
        ("rooms", {"locks": True}, "locks needs movable_boxes"),
        ("rooms", {"generator": "mazes"}, "did you mean 'maze'"),
        ("rooms", {"objects": 3}, "objects=3 needs as many spots"),
        ("level3", {"rows": 20}, "this scenario has no generator"),
        ("level3", {"map": "hous"}, "unknown map 'hous': did you mean 'house'"),
        (hs.GameMap(np.zeros((1, 1), bool)), {}, "too few connected free cells"),
    ],
)
def test_bad_rules_are_refused(scenario, rules, message):
    with pytest.raises(ValueError, match=message):
        hs.BatchEnv(scenario, 1, **rules)


def test_rules_may_come_from_numpy():
    assert hs.load_scenario(clock=np.int64(9), flares=np.False_).rules.clock == 9


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_the_example_scenarios_play_to_their_end(path):
    env = hs.parallel_env(path)
    _, infos = env.reset(seed=0)
    while env.agents:
        actions = {agent: env.action_space(agent).sample(infos[agent]["action_mask"]) for agent in env.agents}
        _, _, terminations, _, infos = env.step(actions)
    assert all(terminations.values())


@pytest.mark.parametrize(
    ("name", "rules", "teams"),
    [
        ("house", {"generator": "house"}, (1, 1)),
        ("level1", {"generator": "maze"}, (1, 1)),
        ("level2", {"generator": "maze"}, (1, 3)),
        ("objects", {"generator": "rooms", "spots": 75}, (1, 1)),
        ("house", {"map": "level3"}, (1, 3)),
    ],
)
def test_maps_without_starts_keep_the_scenarios_teams(name, rules, teams):
    assert hs.load_scenario(name, **rules).with_rules({"clock": 9}).teams == teams


@pytest.mark.parametrize(
    ("keyword", "advice"),
    [
        ("oponent", "did you mean 'opponent'"),
        ("rendermode", "did you mean 'render_mode'"),
        ("num_env", "did you mean 'num_envs'"),
        ("seed", "give it to reset"),
        ("opponent", "an option of the Gymnasium and SB3 envs"),
    ],
)
def test_an_option_among_the_rules_is_not_taken_for_one(keyword, advice):
    with pytest.raises(ValueError, match=advice):
        hs.BatchEnv("level3", 1, **{keyword: 1})


def test_a_curriculum_holds_from_the_next_step():
    batch = hs.BatchEnv(
        hs.GameMap(np.zeros((9, 9), bool), [(0, 0)], [(8, 8)]), 1, seeker_speed=2, flare_interval=999
    )
    batch.reset(seed=0)
    batch.set_rules(seeker_speed=0, flare_interval=1)
    assert batch.action_masks[0, 0].sum() == 1
    for _ in ("the seeker's turn", "the hider's"):
        batch.step([[4, 0]])
    assert batch.view("seeker").places.tolist() == [[[0, 0]]]
    assert batch.view("seeker").flares.min() >= 6
