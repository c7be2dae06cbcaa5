"""Tests MirrorBot's mirroring module: what starts it, what it replays and when, and what stops it."""

import numpy as np
import pytest

from hideseek_baselines.mirror import MirrorBot, Mirroring
from hideseek_baselines.mirror.directions import DIRECTIONS, nearest_direction, reflected
from mirror_support import NE, NW, SE, STAY, STEPS, SW, E, Encounter, N, S, Script, W, field, opposite

PUPPET, BOT = (14, 15), (10, 15)  # They start face to face, the puppet to the south.
NO_FIDGETS = {"still": 100}


def meeting(walls=(), envs=1, rules=None, **settings):
    """A hider that has just begun to mirror the puppet, and otherwise does nothing."""
    policy = Mirroring("still", **{"delay": 0.1, **NO_FIDGETS, **settings})
    encounter = Encounter(policy, field([PUPPET], [BOT], walls), envs=envs, **rules or {})
    encounter.run(2, STAY, N)
    assert (policy.partners == 0).all()
    return encounter


def ticks_until_it_stops(encounter, *parts):
    ticks = 0
    while encounter.partner == 0 and ticks < 200:
        encounter.step(*parts)
        ticks += 1
    return ticks


@pytest.mark.parametrize(
    ("facing", "mirrored"), [(N, True), (NE, True), (NW, True), (E, False), (S, False), (SW, False)]
)
def test_it_picks_a_player_whose_cone_it_is_in(facing, mirrored):
    encounter = Encounter(Mirroring("still"), field([PUPPET], [BOT]))
    encounter.run(4, STAY, facing)
    assert (encounter.partner == 0) == mirrored


def test_it_ignores_a_player_that_faces_it_for_only_one_tick():
    encounter = Encounter(Mirroring("still"), field([PUPPET], [BOT]))
    for facing in (S, N, S, N, S):
        encounter.step(STAY, facing)
        assert encounter.partner == -1


@pytest.mark.parametrize("blind", [{"walls": [(12, 15)]}, {"turn": N}])
def test_it_picks_nobody_whom_it_cannot_see(blind):
    policy = Mirroring(Script((STAY, blind.get("turn", S))))
    encounter = Encounter(policy, field([PUPPET], [BOT], blind.get("walls", ())))
    encounter.run(4, STAY, N)
    assert encounter.partner == -1


def test_it_picks_an_attacker_only_after_three_seconds_of_peace():
    encounter = Encounter(Mirroring("still"), field([PUPPET], [BOT]))
    encounter.step(N, N)
    encounter.run(30, STAY, N)
    assert encounter.partner == -1
    encounter.step(STAY, N)
    assert encounter.partner == 0


def test_it_picks_the_nearest_and_nobody_while_another_attacks():
    game_map = field([(15, 14), (13, 16)], [BOT])
    calm, attacked = (Encounter(Mirroring("still"), game_map) for _ in range(2))
    for _ in range(3):
        calm.step(STAY, N)
        attacked.step([N, STAY], N)
    assert (calm.partner, attacked.partner) == (1, -1)


def test_a_seeker_mirrors_a_hider_and_knows_it_by_its_label():
    encounter = Encounter(MirrorBot(), field([BOT], [PUPPET]), "seeker", envs=8, votes=True)
    encounter.run(2, STAY, N)
    assert (encounter.policy.partners == encounter.puppets.labels).all()
    assert len(np.unique(encounter.puppets.labels)) == 2


def test_a_team_mate_that_closes_in_is_no_attacker():
    policy = Mirroring("still", delay=0.1)
    encounter = Encounter(policy, field([(0, 0)], [BOT, (16, 15)]))
    for _ in range(4):
        actions = np.array([[(STAY, 0), policy.act(encounter.view)[0, 0], (N, N)]])
        encounter.batch.step(actions)
    assert (encounter.partner, encounter.place) == (2, (7, 15))


def test_without_facing_a_player_faces_the_way_it_last_moved():
    for moves, mirrored in (([STAY], False), ([S], False), ([N], True)):
        encounter = Encounter(Mirroring("still"), field([PUPPET], [BOT]), facing=False, tick_seconds=1.0)
        for move in [*moves, *[STAY] * 5]:
            encounter.step(move)
        assert (encounter.partner == 0) == mirrored


@pytest.mark.parametrize("axis", range(1, 9))
@pytest.mark.parametrize(("delay", "ticks"), [(0.1, 1), (0.2, 2)])
def test_the_replay_is_exact_along_the_eight_directions(axis, delay, ticks):
    """Counted in eighths clockwise from where each faces the other, a turn of k is answered by one of -k."""
    puppet = tuple(np.add((15, 15), 4 * STEPS[axis]))
    policy = Mirroring("still", delay=delay, **NO_FIDGETS)
    encounter = Encounter(policy, field([puppet], [(15, 15)]), view_angle=200.0)
    toward = opposite(axis)
    for _ in range(3):
        encounter.batch.step([[(STAY, toward), (STAY, axis)]])
    encounter.run(2, STAY, toward)

    def way(start, eighths):
        return (start - 1 + eighths) % 8 + 1

    # Right and left, back, and forward while it looks aside.
    moves = [way(toward, 2), way(toward, -2), STAY, axis, way(toward, 3), STAY, way(toward, -3), STAY, STAY]
    turns = [0, 1, -1, 0, 1, 1, -1, 0, 0]
    script = [(move, way(toward, turn)) for move, turn in zip(moves, turns, strict=True)]
    played = [tuple(encounter.step(*action)[0, 0]) for action in [*script, *[(STAY, toward)] * ticks]]
    assert played[:ticks] == [(STAY, axis)] * ticks
    assert played[ticks:] == [(move, way(axis, -turn)) for move, turn in zip(moves, turns, strict=True)]
    assert (encounter.puppets.places[0, 0] - encounter.place == 4 * STEPS[axis]).all()


def test_it_backs_away_from_a_player_that_comes_nearer_without_facing_it():
    encounter = meeting()
    assert [encounter.step(move, turn)[0, 0, 0] for move, turn in ((N, E), (STAY, E))] == [STAY, N]
    assert encounter.partner == 0


def test_the_delay_is_one_or_two_ticks_as_each_encounter_draws_it():
    encounter = meeting(envs=60, delay=(0.1, 0.2))
    moves = np.array([encounter.step(move, N)[:, 0, 0] for move in (E, STAY, STAY, STAY)])
    assert ((moves == E).sum(axis=0) == 1).all()
    assert (np.bincount(moves.argmax(axis=0), minlength=4) > 15).tolist() == [False, True, True, False]


@pytest.mark.parametrize("turns", ["simultaneous", "alternating"])
def test_the_delay_is_in_seconds(turns):
    policy = Mirroring("still", delay=0.15, **NO_FIDGETS)
    encounter = Encounter(policy, field([PUPPET], [BOT]), tick_seconds=0.05, turns=turns)
    made = {}
    while (tick := int(encounter.view.steps[0])) < 12:
        seekers_turn = encounter.puppets.acting[0]
        made[tick] = encounter.step(E if tick == 4 and seekers_turn else STAY, N)[0, 0, 0]
    assert {tick: move for tick, move in made.items() if move} == {7: E}


@pytest.mark.parametrize(
    ("move", "answer"), [(E, W), (W, E), (S, S), (SE, SW), (SW, SE)], ids=["E", "W", "S", "SE", "SW"]
)
def test_the_opposite_side_reflects_moves_about_the_line_between_them(move, answer):
    encounter = meeting(sideways="opposite")
    encounter.step(move, N)
    assert encounter.step(STAY, N)[0, 0, 0] == answer


def test_reflections_off_the_eight_directions_snap_to_the_nearest():
    for row, col in np.argwhere(np.ones((13, 13))) - 6:
        axis = np.degrees(np.arctan2(col, -row))
        for way in range(1, 9) if row or col else ():
            found = nearest_direction(reflected(DIRECTIONS[[way]], np.array([row + 1j * col])))[0]
            miss = 45 * (found - 1) - (2 * axis - 45 * (way - 1))
            assert abs((miss + 180) % 360 - 180) < 22.5


@pytest.mark.parametrize(
    ("walls", "move", "answers"),
    [
        ([(10, 16)], E, {NE, SE}),
        ([(10, 16), (11, 16)], E, {NE}),
        ([(9, 16), (10, 16), (11, 16)], E, {S}),  # It keeps the distance better than N.
        ([(9, 15), (10, 16)], NE, {NW, SE}),  # No squeezing between two walls.
    ],
)
def test_a_blocked_move_becomes_the_nearest_legal_one(walls, move, answers):
    encounter = meeting(walls)
    encounter.step(move, E)
    assert encounter.step(STAY, N)[0, 0, 0] in answers


def test_the_replay_is_legal_among_many_walls():
    """`Encounter.step` holds every choice to its mask."""
    rng = np.random.default_rng(0)
    walls = [cell for cell in map(tuple, np.argwhere(rng.random((25, 31)) < 0.25)) if cell[1] != 15]
    encounter, moved = meeting(walls, envs=32, rules={"capture": "none"}), 0
    for _ in range(25):
        actions = encounter.step(rng.choice([E, W, SE, SW, S], (32, 1)), N)
        moved += (actions[..., 0] > 0).sum()
    assert moved > 100


def test_a_faster_move_is_replayed_whole():
    encounter = meeting(rules={"seeker_speed": 2, "hider_speed": 2})
    encounter.step(13, N)
    encounter.step(STAY, N)
    assert (encounter.place, tuple(encounter.puppets.places[0, 0])) == ((10, 17), (14, 17))


def test_an_attack_stops_it_and_the_policy_plays_on():
    policy = Mirroring(Script(STAY, STAY, W), delay=0.1, **NO_FIDGETS)
    encounter = Encounter(policy, field([PUPPET], [BOT]))
    assert encounter.run(5, STAY, N)[..., 0].sum() == STAY
    encounter.step(N, N)
    assert (encounter.step(STAY, N)[0, 0, 0], encounter.partner) == (W, -1)


def test_an_attack_by_another_stops_it():
    encounter = Encounter(Mirroring("still", **NO_FIDGETS), field([PUPPET, (16, 14)], [BOT]))
    encounter.run(3, STAY, N)
    encounter.step([STAY, N], N)
    assert encounter.partner == 0
    encounter.step(STAY, N)
    assert encounter.partner == -1


def test_being_caught_from_behind_stops_it():
    encounter = Encounter(Mirroring("still", **NO_FIDGETS), field([PUPPET, (9, 15)], [BOT]))
    encounter.run(3, STAY, N)
    encounter.step([STAY, S], N)
    assert encounter.partner == 0
    encounter.step(STAY, N)
    assert (encounter.partner, encounter.place != BOT) == (-1, True)


@pytest.mark.parametrize(("tick", "ticks"), [(0.1, 80), (0.25, 32)])
def test_it_stops_after_eight_seconds_and_then_ignores_that_player_for_a_while(tick, ticks):
    encounter = meeting(rules={"tick_seconds": tick}, rest=10 * tick)
    assert ticks_until_it_stops(encounter, STAY, N) == ticks
    encounter.run(9, STAY, N)
    assert encounter.partner == -1
    encounter.step(STAY, N)
    assert encounter.partner == 0


@pytest.mark.parametrize(("tick", "ticks"), [(0.1, 30), (0.25, 12)])
def test_it_turns_away_when_the_player_does_and_stops_three_seconds_later(tick, ticks):
    encounter = meeting(rules={"tick_seconds": tick})
    encounter.run(2, STAY, S)
    assert encounter.view.facings[0, 0] == N
    assert ticks_until_it_stops(encounter, STAY, S) == ticks


def test_a_short_spell_out_of_sight_does_not_stop_it():
    encounter = meeting(unseen=1.0)
    for vision in (0, 6, 0, 6):
        encounter.batch.set_rules(hider_vision=vision)
        encounter.run(8, STAY, N)
        assert encounter.partner == 0


def test_it_adds_small_moves_only_once_the_player_has_stood_still():
    encounter, places = meeting(envs=16, still=0.5), []
    assert not encounter.run(5, STAY, N)[..., 0].any()
    for _ in range(40):
        encounter.step(STAY, N)
        places.append(encounter.view.places[:, 0] - BOT)
    assert {tuple(place) for place in np.concatenate(places).tolist()} == {(0, -1), (0, 0), (0, 1)}
    assert np.ptp(places, axis=0).any(axis=1).all()
    assert (encounter.policy.partners == 0).all()
