"""Tests that `mirrorbot` and wrapped policies are legal, reproducible and fair, and play well enough."""

import copy
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import hideseek_env as hs
import test_policies
from hideseek_baselines.mirror import CasualStops, ImperfectAim, MirrorBot, Mirroring, ReactionDelay
from hideseek_env.cli import main
from policy_support import Game

ROOT = Path(__file__).parents[1]
RULES = {**test_policies.EVERYTHING, "votes": True, "respawn": True, "clock": 12, "preparation": 3}


def game_with_every_rule(**options):
    return Game("rooms", ReactionDelay("mirrorbot"), "mirrorbot", **{**RULES, **options})


@pytest.mark.parametrize("name", [*test_policies.GAMES, "crowd"])
def test_every_choice_is_unmasked(name):
    scenario, rules = test_policies.GAMES.get(name, (name, {}))
    preparation = {"preparation": 6} if hs.load_scenario(scenario, **rules).rules.preparation else {}
    game = Game(scenario, "mirrorbot", ReactionDelay("mirrorbot"), envs=2, **rules | preparation)
    for _ in range(20):
        game.step_legally()


def test_an_env_plays_the_same_in_any_batch_and_after_any_play():
    together, alone = game_with_every_rule(envs=9, seed=list(range(9))), game_with_every_rule(seed=[3])
    alone.run(11)
    alone.batch.reset([7])
    played = together.run(40)
    np.testing.assert_array_equal(played[:, 7], alone.run(40)[:, 0])
    assert (played[:, 0] != played[:, 1]).any()


def test_a_copy_goes_on_as_the_original_does():
    game = Game("crowd", ReactionDelay("mirrorbot"), "mirrorbot", envs=4, clock=20)
    game.run(10)
    assert (game.policies[1].partners >= 0).any()
    clones = copy.deepcopy(game), pickle.loads(pickle.dumps(game))
    played = game.run(15)
    for clone in clones:
        np.testing.assert_array_equal(clone.run(15), played)


@pytest.mark.parametrize("agent", [0, 2])
def test_a_choice_depends_only_on_what_the_agent_has_perceived(agent):
    """All the others play differently in two games. With `votes`, an observation has all who are in sight."""
    envs, others = 32, np.random.default_rng(0)
    games = [Game("crowd", "mirrorbot", "mirrorbot", envs=envs, hiders=2) for _ in range(2)]
    alike, compared = np.ones(envs, bool), 0
    for _ in range(20):
        first, second = (game.views[agent // 2].observations[:, 0] for game in games)
        alike &= (first == second).all(axis=1)
        first, second = (game.views[agent // 2].heat[:, 0] for game in games)
        alike &= (first == second).all(axis=(1, 2))
        chosen = [game.policies[agent // 2].act(game.views[agent // 2])[:, 0] for game in games]
        np.testing.assert_array_equal(chosen[0][alike], chosen[1][alike])
        compared += alike.sum()
        for game, own in zip(games, chosen, strict=True):
            actions = others.integers(0, [9, 9, 9], (envs, 4, 3))
            actions[:, agent] = own
            game.batch.step(actions)
    assert compared > 4 * envs


def test_one_wrapper_can_play_both_teams():
    shared = Mirroring(CasualStops("random"))
    scenario = hs.load_scenario("crowd", clock=30)
    one, two = (
        hs.compare(scenario, {"a": seeker}, {"a": shared}, episodes=8, progress=False).to_dict()["matches"]
        for seeker in (shared, copy.deepcopy(shared))
    )
    assert one == two


def test_a_wrapped_checkpoint_mirrors_and_otherwise_plays_as_it_did():
    checkpoint = ROOT / "tests" / "data" / "seeker-v1.npz"
    game = Game(
        "level3", Mirroring(ImperfectAim(checkpoint, 0)), "random", envs=64, seekers=3, spawn="random"
    )
    bare, view, mirrored = hs.load_policy(checkpoint), game.views[0], 0
    bare.start(view, 0)
    for _ in range(30):
        own = bare.act(view)
        same, mirroring = game.step()[:, :3] == own, game.policies[0].partners >= 0
        assert same[~mirroring].all()
        mirrored += (~same).sum()
    assert mirrored > 20


def test_in_crowd_it_catches_more_than_random_and_is_caught_less():
    def catches(seeker, hider):
        return Game("crowd", seeker, hider, envs=12, clock=100).outcomes()["caught"].mean()

    assert catches("mirrorbot", "random") > 2 * catches("random", "random")
    assert catches("random", "mirrorbot") < catches("random", "random") / 2
    assert catches("heatmap", "mirrorbot") < catches("heatmap", "random") * 0.8


@pytest.mark.parametrize("rules", [{}, {"spots": 5}, {"spots": 5, "objects": 2, "cooldown": 2}])
def test_it_wins_other_games(rules):
    small = {"rows": 12, "cols": 14, "pool_size": 4, "clock": 100}
    assert (
        Game("rooms", MirrorBot(), "evader" if rules else "random", 6, **small, **rules)
        .outcomes()["won"]
        .all()
    )


def test_a_hider_waits_in_a_spot_or_hides_its_objects():
    small = {"rows": 12, "cols": 14, "pool_size": 4, "spots": 5, "preparation": 40, "hiders": 1}
    waiting = Game("rooms", "still", "mirrorbot", 6, **small, hider_vision=0)
    hiding = Game("rooms", "still", "mirrorbot", 6, **small, objects=2)
    waiting.run(35)
    view = waiting.views[1]
    for index, place in zip(view.map_indices, view.places[:, 0].tolist(), strict=True):
        assert tuple(place) in view.maps[index].spots
    assert ((hiding.run(35)[:, :, 2, 1] > 0).sum(axis=0) == 2).all()


def test_the_wrapped_player_of_the_docs_plays_from_a_command(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "mirrorbot.md").read_text("utf-8")
    (tmp_path / "mine.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    (command,) = re.findall(r"^hideseek (compare .*mine:.*)", page, re.MULTILINE)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--episodes", "2", "--set", "clock=10", "--json"])
    seekers = {match["seeker"] for match in json.loads(capsys.readouterr().out)["matches"]}
    assert "mine:seeker" in seekers
