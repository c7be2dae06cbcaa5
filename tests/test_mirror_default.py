"""Tests each mechanism of MirrorBot's default module, and the wrappers that add human limits."""

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_baselines.mirror import (
    CasualStops,
    Default,
    ImperfectAim,
    Mirroring,
    ReactionDelay,
    SmoothTurns,
)
from hideseek_baselines.mirror.directions import nearest_direction
from hideseek_baselines.mirror.padded_maps import escape_vector, visible_cells
from hideseek_baselines.navigation import WALL
from mirror_support import NE, NW, SE, STAY, SW, E, Encounter, N, S, Script, W, field
from policy_support import Game, drawn

FROZEN = {"seeker_speed": 0}
ALONE = field([(24, 30)], [(10, 15)])


def test_it_records_who_attacked_and_picks_the_more_aggressive():
    encounter = Encounter(Default(grudge=0.3), field([(10, 15)], [(13, 14), (16, 16)]), "seeker", **FROZEN)
    encounter.step([STAY, N], N)
    assert encounter.policy.targets[0, 0] == 1  # The nearer, while it knows nothing of either.
    encounter.step([STAY, N], N)
    encounter.step([N, STAY], S)  # Walking backward is no attack.
    encounter.step(STAY, N)
    assert encounter.policy.aggression[0, 0].tolist() == [0, 0, 0.5]
    assert encounter.policy.targets[0, 0] == 2


@pytest.mark.parametrize(("attacks", "ticks"), [(0, 30), (3, 33)])
def test_a_grudge_lasts_three_seconds_from_the_last_attack(attacks, ticks):
    encounter = Encounter(Default(), field([(10, 15)], [(16, 15)]), "seeker", **FROZEN)
    encounter.run(attacks, N, N)
    encounter.step(STAY)
    encounter.batch.set_rules(seeker_vision=0)
    encounter.run(ticks - attacks - 1, STAY)
    assert encounter.policy.targets[0, 0] == 1
    encounter.step(STAY)
    assert encounter.policy.targets[0, 0] == -1


def test_it_leads_a_moving_target_with_its_aim_and_its_steps():
    standing, walking = (Encounter(Default(), field([(9, 15)], [(15, 15)]), "seeker") for _ in range(2))
    assert standing.run(2, STAY)[1, 0, 0].tolist() == [S, S]
    walking.step(E)
    assert walking.step(E)[0, 0].tolist() == [SE, SE]


def test_a_hider_keeps_facing_the_seeker_that_it_backs_away_from():
    encounter = Encounter(Default(), field([(14, 15)], [(10, 15)]))
    moves, turns = encounter.run(6, N, N)[:, 0, 0].T
    assert set(moves) <= {NW, N, NE}
    assert set(turns) <= {SE, S, SW}


def test_it_looks_round_a_corner_before_it_walks_there():
    corridor = drawn("S........ " + "XXXXXXXX. " * 12 + "XXXXXXXXH")
    actions = Encounter(Default(), corridor, "seeker", seeker_vision=12, window=25).run(9)[:, 0, 0]
    first_look, first_step = (np.isin(part, (SE, S)).argmax() for part in actions.T[::-1])
    assert 0 < first_look < first_step == 7


def test_it_dodges_out_of_a_seekers_sight():
    game_map = drawn(
        "......... ......... .....XX.. ....H.... ......... ......... ....S...." + " ........." * 2
    )
    encounter = Encounter(Default(), game_map, envs=4)
    assert (encounter.puppets.sightings >= 0).all()
    encounter.run(4, STAY, N)
    exposed = hs.visible(game_map.walls, game_map.seekers[0], 6)
    assert not exposed[*encounter.view.places[:, 0].T].any()


@pytest.mark.parametrize("vision", [0, 3, 6, 9])
def test_its_lines_of_sight_match_the_engine(vision):
    walls = np.random.default_rng(vision).random((14, 17)) < 0.2
    eyes = np.argwhere(~walls)[::40]
    grids = np.repeat(np.pad(walls, 1, constant_values=True)[None] * np.uint8(WALL), len(eyes), axis=0)
    found = visible_cells(grids, eyes @ [1, 1j], np.arange(len(eyes)), vision)[:, 1:-1, 1:-1]
    np.testing.assert_array_equal(found, [hs.visible(walls, eye, vision) for eye in eyes])


def test_it_follows_the_graph_through_a_maze():
    maze = drawn("S.X...X.. ..X.X.X.. ..X.X.X.. ..X.X.X.. ....X...H")
    outcomes = Game(maze, Default(), "still", envs=8, clock=60, flares=False, seeker_vision=1).outcomes()
    assert outcomes["won"].all()


def test_rays_free_it_when_a_box_is_moved_into_its_way():
    """It sets out for the hider's flare by the short way, which the hider has closed out of its sight."""
    game_map = drawn("XXXXXXXHXXX XXXXXXXBXXX S.......... .XXXXXXXXX. ...........")
    rules = {"movable_boxes": True, "preparation": 1, "seeker_vision": 1, "facing": False, "capture": "none"}
    encounter = Encounter(Default(), game_map, "seeker", envs=16, **rules)
    encounter.step(STAY, 3)  # A push to the south.
    cells, stuck = [], np.zeros(16, bool)
    for _ in range(60):
        moves = encounter.step()[:, 0, 0]
        newly = encounter.policy.recall("stuck_at")[:, 0] == encounter.view.steps - 1
        assert moves[newly].all()
        stuck |= newly
        cells.append(encounter.view.places[:, 0, 1])
    assert stuck.any()
    assert (np.max(cells, axis=0) > 7).all()


def test_rays_push_away_from_what_they_hit():
    room = np.pad(np.zeros((4, 11, 11), bool), ((0, 0), (1, 1), (1, 1)), constant_values=True)
    pushes = escape_vector(room, np.array([0, 5 + 10j, 10 + 5j, 5 + 5j]))
    assert nearest_direction(pushes).tolist() == [SE, W, N, STAY]


def test_it_votes_with_the_majority_that_it_saw_and_again_when_that_changes():
    seekers = [(14, 14), (14, 15), (14, 16), (13, 15), (5, 15)]  # The last is behind it.
    encounter = Encounter(Default(), field(seekers, [(10, 15)]), votes=True, hider_speed=0)
    encounter.batch.step([[(STAY, N, 0)] * 3 + [(STAY, N, 0), (STAY, S, 0), (STAY, S, 0)]])
    encounter.batch.set_rules(seeker_vision=6)
    label = encounter.puppets.labels[0, 3]
    human, bot = 1 + 2 * label, 2 + 2 * label

    def answer_to(*votes):
        encounter.step(STAY, 0, votes)
        assert encounter.puppets.votes[0, range(5), encounter.puppets.labels[0], label].any() == any(votes)
        return [vote for vote in encounter.run(3)[:, 0, 0, 2] if vote]

    assert answer_to(0, 0, 0, 0, 0) == []
    assert answer_to(human, 0, 0, 0, 0) == [human]
    assert answer_to(0, bot, 0, 0, 0) == []  # A tie, in which its own vote does not count.
    assert answer_to(0, 0, bot, 0, 0) == [bot]
    assert answer_to(0, human, human, 0, 0) == [human]


def test_it_does_not_count_votes_cast_behind_its_back():
    encounter = Encounter(Default(), field([(14, 15), (8, 15)], [(10, 15)]), votes=True, hider_speed=0)
    encounter.step(STAY, 0, [0, 1 + 2 * encounter.puppets.labels[0, 0]])
    assert encounter.puppets.votes[0, 1].any()
    assert not encounter.run(3)[..., 2].any()


@pytest.mark.parametrize(("seconds", "ticks"), [(0, 0), (0.1, 1), (0.3, 3)])
def test_reactions_to_an_opponent_come_late(seconds, ticks):
    script = [(E, S), (W, SE), (STAY, SW), (W, S), (E, 0), (STAY, 0)]
    watched = Encounter(ReactionDelay(Script(*script), seconds), field([(13, 15)], [(10, 15)]))
    played = [watched.step([S, N][tick % 2])[0, 0].tolist() for tick in range(6 + ticks)]
    assert played == [[0, 0]] * ticks + [list(each) for each in script]
    alone = Encounter(ReactionDelay(Script(*script), seconds), ALONE)
    assert alone.run(6)[:, 0, 0].tolist() == [list(each) for each in script]


def test_a_standing_opponent_delays_only_one_reaction():
    encounter = Encounter(ReactionDelay(Script(E, W, E, W, E), 0.2), field([(13, 15)], [(10, 15)]))
    assert encounter.run(5)[:, 0, 0, 0].tolist() == [STAY, STAY, E, W, E]


def test_a_delayed_seeker_catches_hiders_that_stand_still():
    assert Game("level3", ReactionDelay("heatmap"), "still", envs=8, clock=150).outcomes()["won"].all()


@pytest.mark.parametrize(("degrees", "share"), [(0, 0), (15, 0.134), (45, 0.617)])
def test_aim_is_off_as_often_as_a_normal_error_exceeds_half_an_eighth(degrees, share):
    facings = Encounter(ImperfectAim(Script((STAY, E), (STAY, 0)), degrees), ALONE, envs=200).run(15)[..., 1]
    assert (facings != E).mean() == pytest.approx(share, abs=0.04)
    catching = Encounter(ImperfectAim(Script(S), degrees), field([(9, 15)], [(10, 15)]), "seeker", envs=600)
    assert (catching.step()[..., 0] != S).mean() == pytest.approx(share, abs=0.05)


def test_casual_stops_take_their_share_of_the_time_but_none_near_an_opponent():
    policy = Script(*[E, W] * 50)
    moves = Encounter(CasualStops(policy, seconds=0.5, every=1.5), ALONE, envs=100).run(100)[..., 0]
    assert (moves == STAY).mean() == pytest.approx(0.5 / (0.5 + 1.5), abs=0.03)
    watched = Encounter(CasualStops(policy, every=0), field([(13, 15)], [(10, 15)]))
    assert watched.run(20)[..., 0].all()


@pytest.mark.parametrize(
    ("speed", "facings"),
    [(450, [SW, W, NW, N, N]), (900, [W, N, N, N, N]), (200, [S, SW, SW, W, W]), (1800, [N] * 5)],
)
def test_turns_are_no_faster_than_their_setting(speed, facings):
    encounter = Encounter(SmoothTurns(Script((STAY, N), (STAY, 0)), speed), ALONE)
    assert encounter.run(5)[:, 0, 0, 1].tolist() == facings


def test_a_smooth_walker_halts_before_it_doubles_back():
    encounter = Encounter(SmoothTurns(Script(E, E, W, W, W, W, N)), ALONE, facing=False)
    assert encounter.run(7)[:, 0, 0, 0].tolist() == [E, E, STAY, W, W, W, N]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Mirroring("stil"), "did you mean 'still'"),
        (lambda: Mirroring("still", delay=(0.1, 0.2, 0.3)), "delay must be a number"),
        (lambda: Mirroring("still", sideways="left"), "unknown sideways"),
        (lambda: ReactionDelay("still", -1), "seconds must be a number from 0 to 10,"),
        (lambda: ImperfectAim("still", float("nan")), "degrees must be"),
        (lambda: CasualStops("still", every="5"), "every must be"),
        (lambda: hs.load_policy(SmoothTurns(Mirroring("heatmap")), "hider"), "cannot play the hider"),
        (lambda: Encounter(SmoothTurns(Script(9)), ALONE).step(), "the actions of Script are outside"),
        (lambda: Mirroring("still").partners, "call start"),
    ],
)
def test_bad_input_raises_an_error_that_names_it(make, message):
    with pytest.raises(ValueError, match=message):
        make()
