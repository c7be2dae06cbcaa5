"""The house's hiders and seekers behave as the thesis describes them, and win as often."""

import copy
import pickle
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest

import hideseek_env as hs
import policy_support
from hideseek_baselines.house.humanlike import HumanlikeEasy
from hideseek_env.maps import parse_map
from hideseek_env.view import true_places

HIDERS = ["house-easy", "house-medium", "house-hard"]
SEEKERS = ["random-spot", "nearest-spot", "humanlike-easy", "humanlike-medium", "humanlike-hard"]
HOUSE = hs.load_scenario("house").maps[0]
ROOM = {name: HOUSE.rooms[cell] for name, cell in HOUSE.room_names.items()}
NAME = {number: name for name, number in ROOM.items()}
CIRCUIT = ["living_room", "dining_room", "kitchen", "garage"]
COUNTER = (9, 13)
MIXES = [
    {"boxes": 6, "pool_size": 8},
    {"boxes": 6, "pool_size": 8, "movable_boxes": True, "locks": True, "preparation": 10},
    {"seekers": 3, "hiders": 4, "spawn": "random", "shared_sight": True, "messages": 2},
    {"turns": "alternating", "seeker_speed": 3, "hider_speed": 2, "observation": "planes"},
    {"capture": "touch", "facing": False, "sprint": 0, "cooldown": 3, "reach": 0.0, "hiders": 2},
    {"generator": "house", "pool_size": 8},
]


class Game(policy_support.Game):
    def __init__(self, seeker, hider, envs, scenario="house", **rules):
        super().__init__(scenario, seeker, hider, envs, **rules)

    def places(self):
        return true_places(self.views[0])

    def tracks(self, ticks):
        """[envs, agents, ticks, 2]."""
        places = []
        for _ in range(ticks):
            places.append(self.places())
            self.step()
        return np.stack(places, axis=2)


class Route:
    """A seeker that walks through some cells, each in a straight line from the last, and waits there."""

    def __init__(self, *cells):
        self.cells = list(cells)

    def start(self, view, seed):
        self.moves = {(-1, 0): 1, (-1, 1): 2, (0, 1): 3, (1, 1): 4, (1, 0): 5, (1, -1): 6, (0, -1): 7}
        self.moves |= {(-1, -1): 8, (0, 0): 0}

    def act(self, view):
        actions = np.zeros(view.action_shape, np.int64)
        if self.cells:
            actions[..., 0] = self.moves[tuple(np.sign(self.cells[0] - view.places[0, 0]).tolist())]
            self.cells = self.cells[int(abs(self.cells[0] - view.places[0, 0]).max() <= 1) :]
        return actions


TO_LIVING_ROOM = [(18, 16), (18, 19), (16, 21)]
ON_TO_DINING_ROOM = [(14, 21), (12, 23), (12, 25), (10, 27), (9, 27)]
TO_KITCHEN_BY_GARAGE = [(18, 16), (17, 17), (14, 17), (13, 16), (13, 5), (12, 4), (8, 4)]


def rooms_of(track):
    """The rooms that a track passes through."""
    return [NAME[room] for room, _ in groupby(room for room in HOUSE.rooms[*track.T] if room)]


def checks_of(seeker, envs, ticks, **rules):
    """For each env, the spots that a seeker checks when there is nobody to catch."""
    game, checks = Game(seeker, "still", envs, capture="none", **rules), [[] for _ in range(envs)]
    spots = np.array(HOUSE.spots)
    for _ in range(ticks):
        places = game.places()[:, 0]
        for env in np.flatnonzero(game.step()[:, 0, 2]):
            checks[env].append(HOUSE.spots[np.hypot(*(spots - places[env]).T).argmin()])
    return checks


def searched(checks):
    """The rooms of some checks in turn, each with its checks."""
    return [(room, list(spots)) for room, spots in groupby(checks, lambda spot: NAME[HOUSE.rooms[spot]])]


def turns_of(checks):
    """From each searched room to the next: 1 counter-clockwise, 3 clockwise, 2 across."""
    return [(CIRCUIT.index(b) - CIRCUIT.index(a)) % 4 for (a, _), (b, _) in pairwise(searched(checks))]


def about(probability, trials):
    return pytest.approx(probability, abs=3.5 * (probability * (1 - probability) / trials) ** 0.5)


def test_the_success_rates_are_those_of_the_thesis():
    for match in hs.compare("house", SEEKERS, HIDERS, episodes=30, progress=False).matches:
        if match["seeker"] == "nearest-spot" and match["hider"] != "house-easy":
            assert match["win_rate"] <= 0.1, match
        else:
            assert match["win_rate"] >= 0.9, match


@pytest.mark.parametrize("seeker", SEEKERS)
def test_the_easy_hider_is_behind_the_counter_before_anyone_can_see_it(seeker):
    game, ended = Game(seeker, "house-easy", 64), 0
    for _ in range(120):
        settled = (game.places()[:, 1] == COUNTER).all(axis=1)
        assert settled[game.views[1].steps >= 16].all()
        game.step()
        assert settled[game.batch.outcomes["won"]].all()
        ended += game.batch.outcomes["won"].sum()
    assert ended > 15


def test_without_a_kitchen_the_easy_hider_takes_the_nearest_spot():
    house = replace(HOUSE, room_names={}, hiders=[(19, 28)])
    assert Game("still", "house-easy", 1, map=house).tracks(20)[0, 1, -1].tolist() == [16, 30]


@pytest.mark.parametrize(
    ("hider", "route", "rooms"),
    [
        ("house-medium", [(18, 16)], ["dining_room"]),
        ("house-hard", [(18, 16)], ["dining_room"]),
        ("house-medium", TO_LIVING_ROOM, ["dining_room", "kitchen"]),
        ("house-hard", TO_LIVING_ROOM, ["dining_room", "kitchen"]),
        ("house-medium", TO_KITCHEN_BY_GARAGE, ["dining_room"]),
        ("house-hard", TO_KITCHEN_BY_GARAGE, ["dining_room", "living_room"]),
    ],
)
def test_a_hider_flees_a_seeker_next_door_and_the_medium_one_only_counter_clockwise(hider, route, rooms):
    tracks = Game(Route(*route), hider, 8).tracks(80)
    assert tuple(tracks[0, 0, -1]) == route[-1]
    for track in tracks[:, 1]:
        assert rooms_of(track) == rooms
        assert tuple(track[-1]) in HOUSE.spots


@pytest.mark.parametrize("hider", HIDERS[1:])
def test_a_hider_that_is_rushed_stays_put_and_one_given_time_goes_on(hider):
    """In the second game the seeker is in the dining room while the hider is still on its way."""
    slow = Route(*TO_LIVING_ROOM, *[(16, 21)] * 30, *ON_TO_DINING_ROOM)
    assert {rooms_of(track)[-1] for track in Game(slow, hider, 16).tracks(110)[:, 1]} == {"garage"}

    game = Game(Route(*TO_LIVING_ROOM, *ON_TO_DINING_ROOM), hider, 16)
    tracks = game.tracks(110)
    assert tuple(tracks[0, 0, -1]) == ON_TO_DINING_ROOM[-1]
    assert {rooms_of(track)[-1] for track in tracks[:, 1]} == {"kitchen"}


@pytest.mark.parametrize("hider", HIDERS[1:])
def test_a_hider_whose_way_out_is_longer_than_the_seekers_way_in_stays_put(hider):
    far_corner = replace(HOUSE, hiders=[(5, 30)])
    assert (Game(Route(*TO_LIVING_ROOM), hider, 1, map=far_corner).tracks(60)[0, 1] == (5, 30)).all()


def rushes(hider, ticks, **rules):
    """The hider's tracks in the envs where `humanlike-hard` runs to the kitchen, with nobody caught."""
    game = Game("humanlike-hard", hider, 40, capture="none", **rules)
    tracks = game.tracks(10)
    rushed = game.policies[0].memory["members"]["rush_rooms"][:, 0] > 0
    assert rushed.any()
    return np.concatenate([tracks, game.tracks(ticks - 10)], axis=2)[rushed, 1]


@pytest.mark.parametrize("hider", HIDERS[1:])
@pytest.mark.parametrize(("rules", "ticks"), [({}, 22), ({"sprint": 0}, 36)])
def test_a_hider_nearer_to_the_way_out_than_to_cover_goes_on_when_a_seeker_comes_in(hider, rules, ticks):
    for track in rushes(hider, ticks, **rules):
        assert rooms_of(track) == ["dining_room", "kitchen"]


@pytest.mark.parametrize("hider", HIDERS[1:])
def test_a_hider_nearer_to_cover_than_to_the_way_out_turns_back_when_a_seeker_comes_in(hider):
    for track in rushes(hider, 24, map=replace(HOUSE, hiders=[(1, 25)])):
        assert rooms_of(track) == ["dining_room"]
        assert track[:, 1].min() == 19
        assert tuple(track[-1]) == (4, 23)


def test_random_spot_picks_every_other_spot_alike():
    checks = checks_of("random-spot", 100, 400)
    assert all(a != b for spots in checks for a, b in pairwise(spots))
    counts = Counter(spot for spots in checks for spot in spots)
    assert set(counts) == set(HOUSE.spots)
    assert all(count / counts.total() == about(1 / 14, counts.total()) for count in counts.values())


def test_nearest_spot_repeats_one_counter_clockwise_round_of_all_spots():
    [checks] = checks_of("nearest-spot", 1, 400)
    assert sorted(checks[:14]) == sorted(HOUSE.spots)
    assert checks[14:28] == checks[:14]
    assert [room for room, _ in searched(checks[:14])] == CIRCUIT


@pytest.mark.parametrize("seeker", SEEKERS[2:])
@pytest.mark.parametrize(("tick_seconds", "pause"), [(0.25, 8), (1.0, 2)])
def test_a_humanlike_seeker_waits_two_seconds(seeker, tick_seconds, pause):
    tracks = Game(seeker, "still", 20, tick_seconds=tick_seconds).tracks(pause + 2)[:, 0]
    assert (tracks[:, pause] == HOUSE.seekers[0]).all()
    assert (tracks[:, pause + 1] != HOUSE.seekers[0]).any(axis=1).all()


@pytest.mark.parametrize(("seeker", "probability"), [("humanlike-easy", 0.15), ("humanlike-medium", 0)])
def test_only_the_easy_humanlike_seeker_may_look_round_the_left_of_the_house(seeker, probability):
    tracks = Game(seeker, "still", 1000).tracks(30)[:, 0]
    assert (tracks[:, :, 1] == 0).any(axis=1).mean() == about(probability, 1000)


@pytest.mark.parametrize("seeker", SEEKERS[2:4])
def test_a_circling_seeker_searches_whole_rooms_and_most_go_counter_clockwise(seeker):
    laps = [searched(checks[:14]) for checks in checks_of(seeker, 600, 220)]
    orders = Counter(tuple(room for room, _ in lap) for lap in laps)
    assert set(orders) == {tuple(CIRCUIT), tuple(reversed(CIRCUIT))}
    assert orders[tuple(CIRCUIT)] / 600 == about(0.71, 600)
    assert all(sorted(spot for _, spots in lap for spot in spots) == sorted(HOUSE.spots) for lap in laps)


def test_the_medium_humanlike_seeker_may_turn_clockwise_after_each_room_of_its_second_lap():
    turns = [turns_of(checks)[:6] for checks in checks_of("humanlike-medium", 600, 300)]
    turns = np.array([each for each in turns if each[0] == 1])
    assert (turns[:, :4] == 1).all()
    assert (turns[:, 4] == 3).mean() == about(0.25, len(turns))
    assert (turns[turns[:, 4] == 3, 5] == 3).all()
    assert (turns[:, 5] == 3).mean() == about(1 - 0.75**2, len(turns))


def test_a_circling_seeker_roams_after_five_laps_unless_told_otherwise():
    turns = [turns_of(checks) for checks in checks_of("humanlike-easy", 10, 1400)]
    assert all(len(set(each[:19])) == 1 and len(set(each[19:])) > 1 for each in turns)
    assert all(len(set(turns_of(checks))) == 1 for checks in checks_of(HumanlikeEasy(laps=None), 10, 1400))
    with pytest.raises(ValueError, match="laps must be a whole number"):
        HumanlikeEasy(laps=-1)


def test_the_hard_humanlike_seeker_may_run_through_two_rooms_to_the_kitchen():
    tracks = Game("humanlike-hard", "still", 1000, capture="none").tracks(34)[:, 0]
    ran = abs(np.diff(tracks, axis=1)).max(axis=(1, 2)) == 2
    assert ran.mean() == about(0.21, 1000)
    assert {tuple(rooms_of(track)) for track in tracks[ran]} == {("yard", "hall", *CIRCUIT[:3])}


def test_the_hard_humanlike_seeker_takes_rooms_at_random_and_makes_sudden_moves():
    checks = checks_of("humanlike-hard", 1000, 100)
    firsts = [(HOUSE.rooms[each[0]], HOUSE.rooms[each[1]]) for each in checks]
    elsewhere = np.mean([sum(HOUSE.rooms[spot] != room for spot in HOUSE.spots) / 13 for room, _ in firsts])
    assert np.mean([first != second for first, second in firsts]) == about(0.2 * elsewhere, 1000)
    assert {turn for each in checks for turn in turns_of(each)} == {1, 2, 3}


@pytest.mark.parametrize("seeker", SEEKERS)
def test_a_seeker_acts_alike_wherever_an_unseen_hider_is(seeker):
    games = [
        Game(seeker, hider, 16, map=replace(HOUSE, hiders=[spot]), capture="none")
        for hider, spot in (("still", COUNTER), ("still", (16, 24)))
    ]
    assert np.array_equal(games[0].tracks(200)[:, 0], games[1].tracks(200)[:, 0])


@pytest.mark.parametrize("hider", HIDERS)
def test_a_hider_acts_alike_wherever_in_a_room_an_unseen_seeker_is(hider):
    one, other = (
        Game(Route(*TO_LIVING_ROOM, *rest), hider, 16).tracks(80) for rest in ([], ON_TO_DINING_ROOM[:3])
    )
    assert not np.array_equal(one[:, 0], other[:, 0])
    assert np.array_equal(one[:, 1], other[:, 1])


@pytest.mark.parametrize("rules", MIXES, ids=lambda rules: " ".join(rules))
def test_all_play_legally_with_other_mechanics_and_seekers_still_win(rules):
    for seeker, hider in zip(SEEKERS, ["house-hard", "house-easy", *HIDERS], strict=True):
        game, won = Game(seeker, hider, 8, **rules), np.zeros(8, bool)
        for _ in range(3600):
            masks, acting = game.batch.action_masks, game.batch.acting
            chosen = game.step() + game.batch.layout.part_starts[:-1]
            assert np.take_along_axis(masks, chosen, axis=2)[acting].all()
            won |= game.batch.outcomes["won"]
            if won.sum() >= 6:
                break
        assert won.sum() >= 6, (seeker, hider)


def test_hiders_flee_and_seekers_search_in_a_house_that_a_user_drew():
    grid = ["o....Xo....", ".....+.....", "XX+XXXXX+XX", ".....+.....", "o....X.s..o"]
    house = parse_map('format = "hideseek-map"\nversion = 1\ngrid = """\n' + "\n".join(grid) + '\n"""')
    house = replace(house, hiders=[(0, 6)])
    game = Game(Route((3, 6), (3, 4), (3, 7)), "house-medium", 1, map=house, seeker_vision=1)
    assert game.tracks(30)[0, 1, -1].tolist() == [0, 0]
    played = hs.compare("house", SEEKERS, "house-easy", episodes=5, map=house, progress=False)
    assert [match["win_rate"] for match in played.matches] == [1] * 5


@pytest.mark.parametrize(
    ("seeker", "hider"), [("random-spot", "house-hard"), ("humanlike-hard", "house-medium")]
)
def test_copies_go_on_alike_and_an_env_ignores_its_neighbours(seeker, hider):
    game, alone = Game(seeker, hider, 4, seed=[5, 6, 7, 8]), Game(seeker, hider, 1, seed=[7])
    assert np.array_equal(game.tracks(50)[2], alone.tracks(50)[0])
    copies = [copy.deepcopy(game), pickle.loads(pickle.dumps(game))]
    tracks = game.tracks(300)
    assert all(np.array_equal(each.tracks(300), tracks) for each in copies)


def test_a_call_out_of_turn_changes_nothing():
    plain, asked = (Game("humanlike-hard", "house-hard", 4, turns="alternating") for _ in range(2))
    for _ in range(200):
        for policy, view in zip(asked.policies, asked.views, strict=True):
            if not view.acting.any():
                before = pickle.dumps(policy.memory)
                policy.act(view)
                assert pickle.dumps(policy.memory) == before
        assert np.array_equal(plain.step(), asked.step())


@pytest.mark.parametrize(
    ("seeker", "hider", "scenario", "rules", "message"),
    [
        ("random-spot", "still", "level3", {}, "random-spot needs spots, and the map 'level3' has none"),
        ("humanlike-easy", "still", "level3", {"spots": 3}, "humanlike-easy needs doorways"),
        ("still", "house-hard", "level3", {}, "house-hard needs spots and doorways"),
        ("still", "house-medium", "house", {"signals": False}, "house-medium needs the rule signals=true"),
        ("still", "house-easy", "objects", {}, "house-easy hides itself, not objects"),
        ("house-easy", "still", "house", {}, "cannot play the seeker"),
        ("still", "nearest-spot", "house", {}, "cannot play the hider"),
    ],
)
def test_a_game_that_lacks_something_is_refused_by_name(seeker, hider, scenario, rules, message):
    with pytest.raises(ValueError, match=message):
        Game(seeker, hider, 1, scenario, **rules)
