"""No agent is told what it cannot perceive, and no agent gains from its index."""

import random
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.world.global_state import Scene
from slow_rules.cases import mixed_rules, random_scenario
from slow_rules.referee import cells_of
from slow_rules.slow_geometry import rectangle

ROLES = ("seeker", "hider")
VIEW_PROPERTIES = [name for name, value in vars(hs.TeamView).items() if isinstance(value, property)]


def random_legal_actions(batch, rng):
    """[envs, agents, parts], each drawn from the unmasked choices."""
    weights = batch.action_masks * (1 + rng.random(batch.action_masks.shape))
    parts = np.split(weights, batch.layout.part_starts[1:-1], axis=-1)
    return np.stack([part.argmax(axis=-1) for part in parts], axis=-1)


def step(batch, actions):
    return batch.step(actions[..., 0] if len(batch.layout.parts) == 1 else actions)


def percept(batch, env, agent):
    """All that the rules let an agent notice just now, taken from the true state."""
    scene, seekers = Scene(batch._world, env), batch.scenario.teams[0]
    sight, places, hider = cells_of(scene.sight(agent)), scene.places(), agent >= seekers
    exposed = {i: cell for i, cell in places.items() if i < seekers or cell not in scene.game_map.spots}
    hiding = hider and scene.game["preparation"]
    noticed = [
        (places.get(agent), sorted(sight), scene.game["preparation"], scene.game["turn"]),
        {other: (cell, scene.agents["facing"][other]) for other, cell in exposed.items() if cell in sight},
        {index: box for index, box in scene.boxes().items() if rectangle(*box[:4]) & sight},
        sorted(scene.flares()),
        sorted(cell for cell, found in scene.objects().items() if found or hiding),
        [scene.agents["message"][other] for other in places if (other >= seekers) == hider],
    ]
    if hider:
        return repr([*noticed, scene.agents["signal"][:seekers].tolist()])
    caught = batch.view("hider").places[env][~batch.alive[env, seekers:]]
    return repr([*noticed, sorted(caught.tolist())])


def view_arrays(batch, role):
    values = {name: getattr(batch.view(role), name) for name in VIEW_PROPERTIES}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def count_unperceived_differences(scenario, watchers, told, seed):
    """Plays copies of a game in which the watchers act alike, and all others at random.

    Copies in which the watchers have perceived the same so far must tell them the same. Returns how often
    the true states of such copies differed.
    """
    batch, rng = hs.BatchEnv(scenario, 6), np.random.default_rng(seed)
    batch.reset([seed] * batch.num_envs)
    histories, ended, count = [""] * batch.num_envs, np.zeros(batch.num_envs, bool), 0
    for _ in range(14):
        actions = random_legal_actions(batch, rng)
        actions[:, watchers] = actions[0, watchers]
        observations, _, terminated, truncated = step(batch, actions)
        ended |= terminated | truncated
        alike, arrays, states = defaultdict(list), told(batch, observations), batch.state()
        for env in np.flatnonzero(~ended):
            histories[env] += "".join(percept(batch, env, agent) for agent in watchers)
            alike[histories[env]].append(env)
        for first, *others in alike.values():
            for name, array in arrays.items():
                assert (array[others] == array[first]).all(), f"{name}, with seed {seed}"
            count += (states[others] != states[first]).any(axis=1).sum()
    return count


def short_sighted(seed, **fixed):
    rng = random.Random(seed)
    rules = mixed_rules(rng) | {"seeker_vision": rng.randint(0, 3), "hider_vision": rng.randint(0, 3)}
    rules |= {"clock": None, "flare_interval": rng.choice([4, 10]), "messages": 0 if seed % 4 else 1}
    return random_scenario(rng, rules | fixed, sides=(7, 11), boxes=[0, 12], spots=[0, 10])


@pytest.mark.parametrize("team", [0, 1], ids=ROLES)
def test_a_view_shows_only_what_the_team_perceived(team):
    count = 0
    for seed in range(30):
        scenario = short_sighted(seed)
        members = [i for i, name in enumerate(scenario.agents) if name.startswith(ROLES[team])]
        count += count_unperceived_differences(
            scenario, members, lambda batch, _: view_arrays(batch, ROLES[team]), seed
        )
    assert count > 200


@pytest.mark.parametrize("agent", [0, -1], ids=ROLES)
def test_an_agent_observes_only_what_it_perceived(agent):
    def told(batch, observations):
        return {"observation": observations[:, agent], "mask": batch.action_masks[:, agent]}

    count = 0
    for seed in range(30):
        scenario = short_sighted(seed, shared_sight=False)
        count += count_unperceived_differences(scenario, [agent % len(scenario.agents)], told, seed)
    assert count > 200


@pytest.mark.parametrize("team", [0, 1], ids=ROLES)
def test_the_opponents_starts_are_not_given_away(team):
    def seen_with(far_start):
        starts = [[(0, 0)], [far_start]][:: -1 if team else 1]
        batch = hs.BatchEnv(hs.GameMap(np.zeros((9, 9)), *starts), 1)
        batch.reset(0)
        return batch.view(ROLES[team]).maps, view_arrays(batch, ROLES[team])

    (maps, arrays), (other_maps, other_arrays) = seen_with((8, 8)), seen_with((4, 6))
    assert maps == other_maps
    np.testing.assert_equal(arrays, other_arrays)


@pytest.mark.parametrize("seed", range(24))
def test_relabelled_agents_play_the_same_game(seed):
    """Flares are off, as they are drawn hider by hider; that each falls evenly is tested elsewhere."""
    rng, draws = random.Random(seed), np.random.default_rng(seed)
    rules = mixed_rules(rng) | {"seekers": 4, "hiders": 4, "spawn": "map", "clock": 15}
    rules |= {"flares": False, "chosen_flares": False, "movable_boxes": True}
    scenario = random_scenario(rng, rules, sides=(5, 6), boxes=[4], density=0.05)
    game_map = scenario.maps[0]
    starts = rng.choices(sorted(cells_of(game_map.spawnable & ~game_map.yard)), k=8)
    order = [*rng.sample(range(4), 4), *rng.sample(range(4, 8), 4)]
    batch, relabelled = (
        hs.BatchEnv(scenario, 64, map=replace(game_map, seekers=cells[:4], hiders=cells[4:]))
        for cells in (starts, [starts[i] for i in order])
    )
    assert (batch.reset(seed)[:, order] == relabelled.reset(seed)).all()
    for _ in range(40):
        actions = random_legal_actions(batch, draws)
        observations, rewards, *ends = step(batch, actions)
        expected = [observations[:, order], rewards[:, order], *ends, batch.action_masks[:, order]]
        expected += [batch.final_obs[:, order], *(each[:, order][:, :, order] for each in batch.events)]
        found = [*step(relabelled, actions[:, order]), relabelled.action_masks, relabelled.final_obs]
        assert all(map(np.array_equal, [*found, *relabelled.events], expected))
