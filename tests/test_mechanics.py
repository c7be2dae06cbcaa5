"""Drawn cases of each mechanic, with their values worked out from docs/rules.md."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import hideseek_env as hs
from hideseek_env.maps import parse_map
from hideseek_env.world.global_state import Scene
from slow_rules.referee import cells_of
from slow_rules.slow_choices import menu_of

N, E, S, W, SE = (-1, 0), (0, 1), (1, 0), (0, -1), (1, 1)


def drawn(grid):
    rows = "\n".join(grid.split())
    return parse_map(f'format = "hideseek-map"\nversion = 1\ngrid = """\n{rows}\n"""\n', "drawn")


class SingleGame:
    """One game with readable actions. Agents are numbered seekers first, and then in reading order."""

    def __init__(self, grid, **rules):
        rules = {"turns": "simultaneous", "flares": False, "observation": "map"} | rules
        self.batch = hs.BatchEnv(drawn(grid) if isinstance(grid, str) else grid, 1, **rules)
        self.menu = menu_of(self.batch.scenario.rules, self.batch.maps, len(self.batch.agents))
        self.observations = self.batch.reset(0)[0]
        self.scene = Scene(self.batch._world, 0)

    def step(self, *choices):
        """Each agent's choice is a move, a use, a dict by part, or None. Returns the rewards."""
        actions = np.zeros((1, len(self.batch.agents), len(self.menu)), int)
        for agent, choice in enumerate(choices):
            if isinstance(choice, tuple):
                choice = {"use" if isinstance(choice[0], str) else "move": choice}
            for part, option in (choice or {}).items():
                actions[0, agent, list(self.menu).index(part)] = self.menu[part].index(option)
        results = self.batch.step(actions if len(self.menu) > 1 else actions[..., 0])
        self.observations, rewards, self.terminated, self.truncated = (each[0] for each in results)
        return rewards.tolist()

    def observed(self, agent, name):
        entry = self.batch.layout.split(self.observations[agent])[name]
        return cells_of(entry) if entry.ndim == 2 else entry.tolist()

    def open(self, agent, part):
        mask = self.batch.action_masks[0, agent, self.batch.layout.part_starts[list(self.menu).index(part)] :]
        return {option for option, is_open in zip(self.menu[part][1:], mask[1:], strict=False) if is_open}

    @property
    def places(self):
        return list(self.scene.places().values())

    @property
    def boxes(self):
        return [box[:4] for box in self.scene.boxes().values()]


def test_moves_go_clockwise_from_north_ring_by_ring():
    batch = hs.BatchEnv(drawn("....... ....... ..S...H ....... ......."), 13, seeker_speed=2)
    batch.reset(0)
    batch.step([[move, 0] for move in range(13)])
    assert (batch.view("seeker").places[:, 0] - 2).tolist() == [
        *([0, 0], [-1, 0], [-1, 1], [0, 1], [1, 1], [1, 0], [1, -1], [0, -1], [-1, -1]),
        *([-2, 0], [-2, 1], [-2, 2], [-1, 2]),
    ]


def test_no_step_squeezes_between_a_wall_and_a_box():
    game = SingleGame("SX. B.H")
    game.step(SE)
    assert (game.places[0], game.open(0, "move")) == ((0, 0), set())
    assert SingleGame("SX. ..H").open(0, "move") == {S, SE}


def test_a_fast_move_goes_round_walls_and_catches_only_where_it_ends():
    assert SingleGame("SX.H .X.. ....", seeker_speed=2).open(0, "move") == {S, (2, 0), (2, 1)}
    game = SingleGame("SH.", seeker_speed=2)
    assert (game.step((0, 2)), game.places) == ([-1, 1], [(0, 2), (0, 1)])


def test_only_seekers_enter_the_yard():
    game = SingleGame("S~H.")
    assert (game.open(0, "move"), game.open(1, "move")) == ({E}, {E})


def test_sprinting_uses_stamina_and_resting_restores_it():
    game, history = SingleGame("S........H", sprint=2), []
    for _ in range(4):
        game.step((0, 2))
        history.append((game.places[0][1], *game.observed(0, "stamina")))
    assert history == [(2, 127), (4, 0), (4, 127), (6, 0)]


def test_a_hider_cannot_swap_places_with_a_seeker():
    game = SingleGame("SH.H")
    assert game.step(E, W) == [19, -20, 1]
    assert not game.observations[1].any()
    assert game.step(None, None, W) == [-1, 0, 1]
    assert (game.step(None, None, W), game.terminated) == ([19, 0, -20], True)
    assert game.batch.outcomes.tolist() == [(37, 3, 2, True, 0)]


def test_two_seekers_share_a_catch_and_it_pays_once():
    game = SingleGame("SHS.H")
    assert game.step(E, W) == [19, 19, -20, 1]
    assert cells_of(game.batch.events.caught[0]) == {(0, 2), (1, 2)}


@pytest.mark.parametrize(("capture", "free"), [("none", 5), ("touch", 4), ("adjacent", 3), ("sight", 2)])
def test_capture(capture, free):
    game = SingleGame("h&H.HH", capture=capture)
    game.step()
    assert game.batch.alive[0, 1:].sum() == free


def test_alternating_turns_pay_the_catch_at_once_and_the_tick_after_the_hiders():
    game = SingleGame("SH..H", turns="alternating")
    assert game.open(2, "move") == set()
    assert game.step(E, None, W) == [20, -20, 0]
    assert (game.open(0, "move"), game.open(2, "move")) == (set(), {W})
    assert (game.step(E, None, W), game.places) == ([-1, 0, 1], [(0, 1), (0, 3)])


def test_the_clock_terminates_and_the_cap_truncates():
    game = SingleGame("S...H", clock=2, max_steps=2, timeout_reward=-5.0)
    assert (game.step(), game.observed(0, "clock")) == ([-1, 1], [127])
    assert (game.step(), game.terminated, game.truncated) == ([-6, 6], True, False)
    game = SingleGame("S...H", clock=2, max_steps=1, timeout_reward=-5.0)
    assert (game.step(), game.terminated, game.truncated) == ([-1, 1], False, True)


def test_sight_reward():
    game = SingleGame("S...HH", reward="sight")
    assert [game.step(), game.step(E), game.step(W)] == [[-1, 1, 1], [1, -1, -1], [-1, 1, 1]]


def test_heat():
    game = SingleGame("S..H..", seeker_vision=3, hider_vision=3)
    assert game.scene.heat(0).tolist() == [[-1, -1, -1, 10, 0, 0]]
    assert game.scene.heat(1).tolist() == [[3, 3, 1, 1, 1, 1]]
    game.step(None, E)
    assert game.scene.heat(0).tolist() == [[-2, -2, -2, 9, 0, 0]]
    assert game.scene.heat(1).tolist() == [[3, 4, 2, 2, 2, 2]]


def test_a_flare_is_seen_through_walls_and_warms_the_free_cells_round_it():
    game = SingleGame("S...X.XXHXX.", flares=True, flare_interval=2, nearest=1, seeker_vision=0, window=1)
    game.step()
    assert (game.observed(0, "flares"), game.observed(0, "flare_timer")) == ([0, 15, 15], [127])
    game.step()
    assert game.observed(0, "flares") == [1, 15, 15 + 8]
    assert game.scene.heat(0).tolist() == [[-3, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]]


def test_a_chosen_flare_burns_for_the_interval():
    game, history = SingleGame("S....H", flares=True, chosen_flares=True, flare_interval=3), []
    for shoots in (False, True, False, False, False):
        game.step(None, {"flare": shoots})
        history.append((len(game.scene.flares()), bool(game.open(1, "flare"))))
    assert history == [(0, True), (1, False), (1, False), (1, True), (0, True)]


def test_in_the_preparation_seekers_are_frozen_and_blind_and_nothing_counts():
    game = SingleGame("SH.", preparation=2, clock=5)
    assert (game.step(E, W), game.places) == ([0, 0], [(0, 0), (0, 0)])
    assert (game.observed(0, "sight"), game.observed(0, "clock")) == (set(), [255])
    assert (game.step(E, E), game.observed(0, "opponents")) == ([0, 0], {(0, 1)})
    assert game.step(E) == [19, -20]


def test_hiders_move_boxes_in_the_preparation_and_seekers_afterwards():
    game = SingleGame(".HB..S", preparation=2, movable_boxes=True)
    game.step(None, ("push", E))
    assert (game.boxes, game.places[1]) == ([(0, 3, 0, 3)], (0, 2))
    game.step(None, ("push", E))
    assert (game.open(0, "use"), game.open(1, "use")) == ({("push", W)}, set())
    game.step(("push", W), ("pull", E))  # The hider is in the way, and no longer may pull.
    assert game.boxes == [(0, 4, 0, 4)]


@pytest.mark.parametrize(
    ("grid", "uses", "boxes"),
    [
        (".SBB. H.BB.", [("push", E)], [(0, 3, 1, 4)]),
        (".SBB. H.BB.", [("pull", E)], [(0, 1, 1, 2)]),
        (".SBB. H.BBX", [("push", E)], None),
        (".SBB. H.BBo", [("push", E)], None),
        (".SBB. .HBB.", [("pull", E)], None),
        ("XSB.H", [("pull", E)], None),
        ("SB. SB. H..", [("push", E), ("push", E)], [(0, 2, 1, 2)]),
        ("SBS.H", [("push", E), ("pull", W)], [(0, 2, 0, 2)]),
        (".S. SB. H..", [("push", S), ("push", E)], None),
        (".SBS. H....", [("pull", E), ("pull", W)], None),
        ("SB.BS H....", [("push", E), ("push", W)], None),
        ("SB.SB H....", [("push", E), ("pull", E)], None),
        ("SB. H.S", [("push", E), N], None),
        ("SBS H..", [("push", E), S], [(0, 2, 0, 2)]),
    ],
)
def test_pushes_and_pulls(grid, uses, boxes):
    """`boxes` is None where none may move."""
    game = SingleGame(grid, movable_boxes=True)
    before = game.boxes
    game.step(*uses)
    assert game.boxes == (boxes or before)


def test_a_lock_holds_against_the_other_team_only():
    game = SingleGame(".SB. ..H.", movable_boxes=True, locks=True)
    game.step(None, ("lock", N))
    assert game.open(0, "use") == set()
    game.step(None, ("lock", N))
    game.step(("lock", E), ("lock", N))
    assert game.batch.view("hider").locks.tolist() == [[[1]]]
    assert (game.open(0, "use"), game.open(1, "use")) == ({("push", E), ("pull", E), ("lock", E)}, set())


def test_a_box_is_remembered_where_it_was_last_seen():
    game = SingleGame("H..B.. ...S..", movable_boxes=True, hider_vision=1)
    game.step((0, -1))
    game.step(N)
    game.step(("push", E))
    assert (game.observed(0, "boxes"), game.observed(1, "boxes")) == ({(0, 4)}, {(0, 3)})
    game.step(None, E)
    game.step(S, E)
    assert game.observed(1, "boxes") == set()


def test_a_hider_on_a_spot_is_unseen_until_it_is_checked():
    game = SingleGame("oSh.h", capture="sight", cooldown=2)
    assert (game.observed(0, "opponents"), game.open(0, "use")) == (set(), {("spot", W), ("spot", E)})
    assert (game.step(("spot", W)), game.scene.heat(0)[0, 0]) == ([-1, 1, 1], -30)
    assert [game.step(("spot", E))[0] for _ in range(3)] == [-1, -1, 19]


def test_the_cone_follows_the_facing():
    game = SingleGame("... S.H ...", facing=True, view_angle=90.0, seeker_vision=1)
    assert game.observed(0, "sight") == {(1, 0), (0, 1), (1, 1), (2, 1)}
    game.step({"turn": SE, "move": N})
    assert (game.observed(0, "sight"), game.observed(0, "facing")) == (
        {(0, 0), (0, 1), (1, 0), (1, 1)},
        [2, 2],
    )


def test_entering_a_room_signals_it():
    game = SingleGame("S+...+H", signals=True, nearest=1)
    game.step(E)
    assert game.observed(1, "signals") == [0, 15, 15, 0]
    game.step(E)
    assert game.observed(1, "signals") == [1, 15, 15 - 3, 0]
    game.step(W, W)
    game.step(None, W)
    assert game.observed(1, "signals") == [1, 15, 15 - 1, 1]


@pytest.mark.parametrize("inner", [0, 1])
def test_rooms_with_one_middle_are_both_signalled_whichever_seeker_enters_which(inner):
    rings = drawn("..... .+++. .+.+. .+++. .....")
    moves = [N, S][:: -1 if inner == 0 else 1]
    game_map = hs.GameMap(rings.walls, [(1, 2)] * 2, [(4, 2)], doorways=rings.doorways)
    game = SingleGame(game_map, signals=True, nearest=2)
    game.step(*moves)
    assert game.observed(2, "signals") == [1, 15 - 2, 15, 1, 1, 15 - 2, 15, 0]


def test_objects_are_hidden_and_then_sought():
    game = SingleGame("oSo oHo", objects=2, preparation=9, capture="none", tick_reward=0.0, catch_reward=1.0)
    game.step(None, ("spot", W))
    assert (game.observed(0, "objects"), game.observed(1, "objects")) == (set(), {(1, 0)})
    game.step(None, {"use": ("spot", E), "move": W})
    assert game.observed(1, "carried") == [0] and len(game.places) == 2
    game.step(None, E)
    assert game.places == [(0, 1)]
    assert [game.step(("spot", way)) for way in (W, SE, SE)] == [[0, 0], [1, -1], [0, 0]]
    assert (game.step(("spot", (1, -1))), game.terminated) == ([1, -1], True)


def test_a_message_reaches_team_mates_only_until_the_next_turn():
    game = SingleGame("SXSXH", messages=2)
    game.step({"message": 2})
    assert [game.observed(agent, "messages") for agent in range(3)] == [[0, 0], [0, 1], [0, 0]]
    game.step()
    assert game.observed(1, "messages") == [0, 0]


@pytest.mark.parametrize("shared", [False, True])
def test_shared_sight(shared):
    game = SingleGame("SXS.H", shared_sight=shared)
    assert (game.observed(0, "opponents"), game.observed(0, "mates")) == (
        ({(0, 4)}, {(0, 2)}) if shared else (set(), set())
    )
    game.step()
    assert cells_of(game.batch.events.saw[0, :2]) == {(1, 2)}


def assert_even(draws, cells):
    counts = Counter(map(tuple, np.reshape(draws, (-1, 2)).tolist()))
    assert counts.keys() == cells
    assert chisquare(list(counts.values())).pvalue > 1e-3


def test_starts_are_even_for_every_agent():
    batch = hs.BatchEnv(drawn("..X.X. .B..X. ....X."), 4000, seekers=2, hiders=2)
    batch.reset(0)
    seekers, hiders = batch.view("seeker").places, batch.view("hider").places
    region = set(np.ndindex(3, 4)) - {(0, 2), (1, 1)}
    for starts in (*seekers.swapaxes(0, 1), *hiders.swapaxes(0, 1)):
        assert_even(starts, region)
    assert not (seekers[:, :, None] == hiders[:, None]).all(axis=-1).any()


def test_each_hiders_flare_falls_evenly_on_the_free_cells_within_two():
    game_map = drawn(".X....S....... H.B..........H ..X........... ..............")
    batch = hs.BatchEnv(game_map, 4000, flare_interval=1, turns="simultaneous")
    batch.reset(0)
    batch.step(np.zeros((4000, 3), int))
    flares = batch.view("seeker").flares
    assert_even(flares[flares[..., 1] < 6], set(np.ndindex(4, 3)) - {(0, 1), (1, 2), (2, 2)})
    assert_even(flares[flares[..., 1] > 6] - (0, 11), set(np.ndindex(4, 3)))


def test_objects_left_over_fall_evenly():
    batch = hs.BatchEnv(drawn("oSo oHo"), 1000, objects=2)
    batch.reset(0)
    cells = [list(Scene(batch._world, env).objects()) for env in range(1000)]
    assert_even(cells, {(0, 0), (0, 2), (1, 0), (1, 2)})
