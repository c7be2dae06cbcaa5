"""The scripted players in games where caught hiders respawn."""

import pytest

from policy_support import Game, drawn


def test_belief_looks_for_a_caught_hider_anywhere_and_not_behind_its_back():
    hall = drawn("." * 30 + " ..SH" + "." * 26 + " " + "." * 30)
    game = Game("crowd", "belief", "still", map=hall, seekers=1, hiders=1)
    game.step()
    assert game.batch.events.caught.any()
    game.choose()
    assert game.policies[0].probabilities[0, 0, 0, :, 10:].sum() > 0.7


@pytest.mark.parametrize("seeker", ["heatmap", "belief"])
def test_seekers_keep_catching_until_the_clock(seeker):
    game, catches = Game("crowd", seeker, "coldest", envs=4), []
    for _ in range(600):
        game.step()
        catches.append(game.batch.events.caught.any(axis=1).sum())
    assert sum(catches[-200:]) > 0.6 * sum(catches[:200]) > 20


def test_evader_keeps_evading_after_it_comes_back():
    evader, still = (
        Game("crowd", "heatmap", hider, envs=4).outcomes()["caught"] for hider in ("evader", "still")
    )
    assert 4 < evader.mean() < 0.6 * still.mean()
