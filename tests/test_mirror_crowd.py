"""Tests the game `crowd` in comparisons, replays and observations."""

import json

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.arena.report import report_html
from hideseek_env.cli import main
from hideseek_env.replay import Recording
from mirror_support import E, Script, field


def printed(capsys, *words):
    with pytest.raises(SystemExit, match="0"):
        main([str(word) for word in words])
    return capsys.readouterr().out


def test_a_game_that_nobody_wins_is_compared_by_catches():
    result = hs.compare("crowd", ["random", "still"], "still", episodes=2, clock=2, progress=False)
    assert result.to_dict()["ratings"] == []
    tables, page = repr(result), report_html(result, progress=False)
    assert tables.count("caught") == page.count("<th>caught</th>") == 2
    assert not [word for word in ("wins", "ticks", "rating") if word in tables]
    assert not [word for word in ("<th>wins", "<th>ticks", "Ratings", "Survival curves") if word in page]


def test_survival_is_the_mean_of_all_lives_where_hiders_come_back():
    corridor = hs.GameMap(np.zeros((1, 12)), seekers=[(0, 0)], hiders=[(0, 1)])
    game = hs.load_scenario("crowd", map=corridor, seekers=1, hiders=1, clock=6)
    (match,) = hs.compare(game, Script(E, 0), "still", episodes=1, progress=False).matches
    assert (match["caught"], match["survival"]) == (1, (1 + 5) / 2)


@pytest.mark.parametrize("people", [{"seeker_0": "a1b2c3d4"}, {}])
def test_a_replay_tells_humanness_only_where_people_voted(people, tmp_path, capsys):
    rules = {"map": field([(14, 15)], [(10, 15)]), "seekers": 1, "hiders": 1, "clock": 1}
    seeker, hider = next(Recording.from_actions("crowd", [], seed=0, **rules).scenes()).labels()
    each_calls_the_other_human = [(0, 0, 1 + 2 * hider), (0, 0, 1 + 2 * seeker)]
    file = tmp_path / "game.json"
    Recording.from_actions("crowd", [each_calls_the_other_human], seed=0, people=people, **rules).save(file)
    verdicts = {
        "seeker_0": {"humanness": [0, 0], "accuracy": [0, 1]},
        "hider_0": {"humanness": [1, 1], "accuracy": [1, 1]},
    }
    summary = json.loads(printed(capsys, "replay", file, "--json"))
    assert summary.get("verdicts") == (verdicts if people else None)
    line = "hider_0, a bot: humanness 1 of 1, accuracy 1 of 1"
    assert (line in printed(capsys, "replay", file)) == bool(people)


def test_only_those_in_sight_are_observed_or_can_be_voted_on():
    batch, rng = hs.BatchEnv("crowd", 16), np.random.default_rng(0)
    batch.reset(0)
    views, met = [batch.view(role) for role in ("seeker", "hider")], 0
    for _ in range(40):
        batch.step(rng.integers(0, [9, 9, 13], (16, 6, 3)))
        places, labels, observed, masks = (
            np.hstack([getattr(view, name) for view in views])
            for name in ("places", "labels", "observations", "masks")
        )
        by_label = np.take_along_axis(places, labels.argsort()[..., None], axis=1)
        offsets = by_label[:, None] - places[:, :, None]  # [envs, agents, labels, 2]
        cells = (offsets.clip(-6, 6) + 6) @ [13, 1]
        seen = np.take_along_axis(observed[..., 169:338], cells, axis=2) > 0
        seen &= (abs(offsets) <= 6).all(axis=-1) & (labels[..., None] != np.arange(6))
        players = observed[..., 872:908].reshape(16, 6, 6, 6)
        np.testing.assert_array_equal(players[..., 0], seen)
        np.testing.assert_array_equal(masks[..., 19:], seen.repeat(2, axis=-1))
        assert len(np.unique(players[~seen], axis=0)) == 1
        met += seen.sum()
    assert met > 500
