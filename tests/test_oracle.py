"""The oracle agrees with known results, with a slow minimax, and with the games that it plays."""

import copy
import json
import math
import pickle
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from PIL import Image

import hideseek_env as hs
from hideseek_baselines.oracle import oracle_policy, solve
from hideseek_env.cli import main
from hideseek_env.view import true_places
from policy_support import Game
from slow_rules.slow_geometry import reachable, visible

DUEL = {"seekers": 1, "hiders": 1, "turns": "alternating"}
TREE = ["....#....", ".##.#.##.", ".##...##.", "####.####", ".........", ".###.###."]
RING = [".....", ".###.", ".###.", ".###.", "....."]


def drawn(rows):
    return hs.GameMap(np.array([[cell == "#" for cell in row] for row in rows]))


def random_game(seed):
    rng = np.random.default_rng(seed)
    walls = rng.random((4, 6)) < 0.25
    walls[0, 0] = walls[3, 5] = walls[1, 2] = False
    yard = ~walls & (np.arange(4) == 3)[:, None] & (seed % 3 == 0)
    game_map = hs.GameMap(walls, yard=yard, boxes=[(1, 2, 1, 2)] * (seed % 2))
    rules = {"seeker_speed": int(rng.integers(0, 3)), "hider_speed": int(rng.integers(0, 4))}
    return game_map, rules | {
        "capture": ["touch", "adjacent", "sight"][seed // 2 % 3],
        "seeker_vision": seed % 5,
    }


def minimax(game_map, seeker_speed, hider_speed, capture, seeker_vision):
    """The least number of ticks within which a catch can be forced, by trying ever more."""
    free = {cell for cell in np.ndindex(game_map.shape) if not game_map.walls[cell]}
    free = frozenset(free - {box[:2] for box in game_map.boxes})
    indoors = frozenset(cell for cell in free if not game_map.yard[cell])
    seeker_moves = {cell: reachable(free, cell, seeker_speed) for cell in free}
    hider_moves = {cell: reachable(indoors, cell, hider_speed) for cell in indoors}
    catches = {
        cell: visible(free, cell, seeker_vision)
        if capture == "sight"
        else reachable(free, cell, int(capture == "adjacent"))
        for cell in free
    }

    @cache
    def wins(seeker, hider, ticks):
        return ticks > 0 and any(
            hider in catches[to]
            or all(h in catches[to] or wins(to, h, ticks - 1) for h in hider_moves[hider])
            for to in seeker_moves[seeker]
        )

    return {
        pair: next((ticks for ticks in range(1, 2 * len(free)) if wins(*pair, ticks)), math.inf)
        for pair in product(free, indoors)
    }


class Duel(Game):
    def __init__(self, seeker, hider, scenario, envs, **rules):
        super().__init__(scenario, seeker, hider, envs, **{**DUEL, "spawn": "random", **rules})

    def values(self):
        scenario, places = self.batch.scenario, true_places(self.views[0]).tolist()
        solved = {index: solve(scenario, index) for index in set(self.batch.map_indices.tolist())}
        starts = zip(self.batch.map_indices, places, strict=True)
        return np.array([solved[index].ticks(seeker)[*hider] for index, (seeker, hider) in starts])

    def ticks(self):
        """The length of each env's first episode, or inf where the hider is never caught."""
        outcomes = self.outcomes()
        return np.where(outcomes["won"], outcomes["ticks"], np.inf)


@pytest.mark.parametrize("hider_speed", [0, 1])
@pytest.mark.parametrize("rows", [TREE, ["." * 9] * 7], ids=["tree", "open"])
def test_the_seeker_always_wins_on_a_tree_and_on_an_open_board(rows, hider_speed):
    assert solve(drawn(rows), hider_speed=hider_speed).forced_share == 1


def test_in_a_corridor_the_hider_lasts_until_the_seeker_reaches_the_end():
    assert solve(drawn(["." * 8])).ticks((0, 2)).tolist() == [[2, 1, 1, 1, 5, 5, 5, 5]]


def test_round_a_pillar_only_a_faster_seeker_catches_a_hider_three_steps_away():
    ring = drawn(RING)
    solved, free = solve(ring), frozenset(map(tuple, np.argwhere(~ring.walls).tolist()))
    for seeker, hider in product(free, free):
        if hider not in reachable(free, seeker, 2):
            assert solved.ticks(seeker)[hider] == math.inf
    assert solve(ring, seeker_speed=2).forced_share == 1


@pytest.mark.parametrize("seed", range(30))
def test_values_are_those_of_a_slow_minimax(seed):
    game_map, rules = random_game(seed)
    solved = solve(game_map, **rules)
    for (seeker, hider), ticks in minimax(game_map, **rules).items():
        assert solved.ticks(seeker)[hider] == ticks, (seeker, hider)


@pytest.mark.parametrize(
    ("scenario", "rules"),
    [
        (drawn(TREE), {}),
        ("level3", {"seeker_speed": 2}),
        ("level3", {"seeker_speed": 3, "hider_speed": 2, "capture": "adjacent"}),
        ("level4", {"movable_boxes": False, "preparation": 0, "capture": "sight", "seeker_vision": 5}),
        ("rooms", {"rows": 14, "cols": 14, "pool_size": 4, "seeker_speed": 2}),
        ("level3", {"map": [drawn(TREE), drawn(RING)]}),
    ],
)
def test_two_oracles_take_exactly_the_tables_ticks(scenario, rules):
    duel = Duel("oracle", "oracle", scenario, 100, clock=120, **rules)
    values = duel.values()
    assert (np.isfinite(values) & (values > 2)).any()
    assert np.array_equal(duel.ticks(), values)


@pytest.mark.parametrize("other", ["random", "still"])
def test_against_anyone_else_it_does_at_least_as_well_as_the_table(other):
    seeking, hiding = (
        Duel(*pair, "level3", 100, clock=80, seeker_speed=2)
        for pair in (("oracle", other), (other, "oracle"))
    )
    values = seeking.values()
    assert (seeking.ticks() <= values).all()
    assert (hiding.ticks() >= values).all()


def test_where_no_catch_can_be_forced_the_seeker_still_gives_chase():
    duel = Duel("oracle", "still", "level3", 50)
    assert np.isinf(duel.values()).any()
    assert np.isfinite(duel.ticks()).all()


def test_a_change_of_rules_is_solved_afresh():
    duel = Duel("oracle", "oracle", "level3", 50, clock=100, hider_speed=2)
    duel.step()
    duel.batch.set_rules(seeker_speed=2, hider_speed=1)
    duel.batch.reset(seed=1)
    assert np.array_equal(duel.values(), duel.ticks())


def test_only_the_maps_in_play_are_solved(monkeypatch):
    solved, solve_graph = [], oracle_policy.solve_graph
    monkeypatch.setattr(oracle_policy, "solve_graph", lambda graph: solved.append(1) or solve_graph(graph))
    duel = Duel("oracle", "still", "rooms", 1, map_seed=77)
    duel.step()
    duel.step()
    assert len(solved) == 1


def test_copies_go_on_alike_and_an_env_ignores_its_neighbours():
    def play(duel):
        return np.stack([duel.step() for _ in range(60)], axis=1)

    duel = Duel("oracle", "oracle", "level3", 3, seed=[4, 5, 6])
    assert np.array_equal(play(duel)[1], play(Duel("oracle", "oracle", "level3", 1, seed=[5]))[0])
    assert len(pickle.dumps(duel.policies[0])) < 1000
    copies, actions = [copy.deepcopy(duel), pickle.loads(pickle.dumps(duel))], play(duel)
    assert all(np.array_equal(play(each), actions) for each in copies)


@pytest.mark.parametrize(
    ("scenario", "rules", "message"),
    [
        ("level3", {"seekers": 2, "hiders": 2}, "needs seekers=1, hiders=1$"),
        ("level3", {"turns": "simultaneous"}, "turns=alternating"),
        ("level3", {"capture": "none"}, "a capture other than none"),
        ("level3", {"reward": "sight"}, "reward=catch"),
        ("level4", {}, "preparation=0, movable_boxes=false"),
        ("house", {}, "facing=false with capture by sight, sprint=0, maps without spots"),
        ("objects", {}, "objects=0"),
        (drawn(["." * 65] * 65), {}, "has 4,225 free cells, and the oracle's limit is 4,096"),
        ("rooms", {"rows": 60, "cols": 60, "pool_size": 90}, r"set pool_size to \d+ or less"),
    ],
)
@pytest.mark.parametrize("pair", [("oracle", "still"), ("still", "oracle")])
def test_what_it_cannot_solve_is_refused_by_name(pair, scenario, rules, message):
    with pytest.raises(ValueError, match=message):
        Duel(*pair, scenario, 1, **rules)


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["solve", *map(str, arguments)])
    return ended.value.code


def test_the_command_draws_the_starts_as_text_as_json_and_as_a_picture(tmp_path, capsys):
    file, picture = tmp_path / "ring.toml", tmp_path / "ring.png"
    hs.save_map(replace(drawn(RING), seekers=[(0, 2)]), file)
    assert run(file, "--png", picture) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [" 2 1 S 1 2", " .###### ."]
    with Image.open(picture) as image:
        escape, caught, far = (
            image.getpixel((26 * col + 1, 26 * row + 1)) for row, col in ((1, 0), (0, 1), (4, 4))
        )
    assert escape == far != caught

    assert run(file, "--json", "--seeker-at", "4,2", "--set", "hider_speed=0") == 0
    assert json.loads(capsys.readouterr().out)["ticks"][:2] == [[5, 5, 6, 5, 5], [4, None, None, None, 4]]
    assert run(file, "--json") == 0
    assert json.loads(capsys.readouterr().out)["ticks"][:2] == [[2, 1, 1, 1, 2], [-1, None, None, None, -1]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--seeker-at", "3"], "--seeker-at takes ROW,COL"),
        (["--seeker-at", "0,9"], "not a free cell"),
        (["--seeker-at", "-1,0"], "row must be a whole number from 0 to 9"),
        (["--map", "1"], "the map's index must be"),
        (["--set", "sprint=3"], "it needs sprint=0"),
        (["--set", "scenario=3"], "unknown rule"),
        (["--png", "no/such/folder.png"], "there is no folder"),
    ],
)
def test_the_command_refuses_bad_input(arguments, message, capsys):
    assert run("level3", *arguments) == 2
    assert message in capsys.readouterr().err
