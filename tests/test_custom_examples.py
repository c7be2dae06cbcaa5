"""The shipped reward and observation functions, against slow and obvious versions."""

import numpy as np
import pytest

import hideseek_env as hs
from api_support import GAMES, assert_same, both_copies, both_roles, draw, every_game
from hideseek_baselines.navigation import blocked_cells, legal_steps, step_distances
from hideseek_baselines.rewards import DistanceShaping, NewCellBonus
from hideseek_baselines.route_observation import RouteObservation
from hideseek_env.view import true_places
from hideseek_env.world.global_state import Scene

ROOMS = {"scenario": "rooms", "rows": 14, "cols": 23, "pool_size": 3, "clock": 12, "flare_interval": 4}


@every_game
@both_roles
def test_shaping_adds_only_the_change_of_potential_to_a_discounted_return(game, role):
    """Hence it favours no way of playing. The first turn of a game is paid to hiders with their own first."""
    options = {"role": role, "opponent": "random", "num_envs": 1, **game}
    shaped, plain = hs.TeamEnv(reward_fn=DistanceShaping(2, 0.9), **options), hs.TeamEnv(**options)
    starts, rng, endings = hs.BatchEnv(num_envs=1, **game), np.random.default_rng(0), set()

    def potential(places, free):
        if role == "hider":
            return 2 * np.abs(places[:2] - places[2]).max(axis=1).min() * free[0]
        return -2 * np.abs(places[2:][free] - places[0]).max(axis=1).min()

    for seed in range(20):
        shaped.reset(seed), plain.reset(seed), starts.reset(seed)
        first = potential(true_places(starts.view(role))[0], np.ones(3, bool))
        if role == "hider" and game["turns"] == "alternating" and "preparation" not in game:
            first += 0.1 * potential(true_places(plain.view)[0], plain.alive[0])
        added, discount, ended = 0, 1, False
        while not ended:
            actions = draw(rng, plain.layout, 1, plain.team_size)
            _, rewards, terminated, truncated = shaped.step(actions)
            added += discount * (rewards - plain.step(actions)[1])[0, 0]
            discount, ended = discount * 0.9, terminated[0] or truncated[0]
        last = 0
        if truncated[0]:
            agents = shaped.final_compact_state()[0, :30].reshape(5, 6)
            last = potential(np.round(agents[:, :2] / 255 * 4), agents[2:, 2] > 0)
        assert added == pytest.approx(discount * last - first, abs=1e-4)
        endings.add(bool(truncated[0]))
    assert ("max_steps" in game) in endings


@pytest.mark.parametrize("game", [ROOMS, GAMES["alternating-parts"]], ids=["rooms", "parts"])
def test_the_bonus_counts_each_cell_once_an_episode(game):
    paid, plain = hs.parallel_env(reward_fn=NewCellBonus(1), **game), hs.parallel_env(**game)
    rng, scene, total = np.random.default_rng(0), Scene(plain._world, 0), 0
    for seed in range(3):
        paid.reset(seed), plain.reset(seed)
        seen = {agent: scene.sight(i) for i, agent in enumerate(plain.agents)}
        while plain.agents:
            actions = {agent: draw(rng, plain.layout) for agent in plain.agents}
            rewards, expected = paid.step(actions)[1], plain.step(actions)[1]
            for agent in rewards:
                new = scene.sight(plain.possible_agents.index(agent)) & ~seen[agent]
                seen[agent] |= new
                total += new.sum()
                assert rewards[agent] - expected[agent] == new.sum()
    assert total > 50


def slow_ways(blocked, place, goals, moves):
    distances = step_distances(blocked, goals & ~blocked)
    if distances[*place] <= 0:
        return [int(distances[*place] == 0)] + [0] * 8, [0]
    exits = legal_steps(blocked)[*place]
    ways = [exits >> i & 1 and distances[*place + moves[1 + i]] == distances[*place] - 1 for i in range(8)]
    return [0, *map(int, ways)], [distances[*place]]


@both_roles
@pytest.mark.parametrize(
    "game",
    [
        ROOMS,
        {**ROOMS, "observation": "planes", "window": 5},
        {"scenario": "level4", "preparation": 8, "clock": 8, "flare_interval": 2},
    ],
    ids=["rooms", "planes", "boxes"],
)
def test_the_route_observation_equals_its_slow_version(game, role):
    env = hs.TeamEnv(role=role, opponent="random", num_envs=1, observation_fn=RouteObservation, **game)
    view, rng, scene = env.view, np.random.default_rng(0), Scene(env._world, 0)
    layout, observations, kinds = RouteObservation().layout(view), env.reset(seed=0), set()
    members = [env.scenario.agents.index(agent) for agent in env.agents]
    seen = False
    for _ in range(36):
        seen = np.any([scene.sight(each) for each in members], axis=0) | (view.steps[0] > 0 and seen)
        assert env.observation_space.contains(observations[0, 0])
        for member in np.flatnonzero(env.alive[0]):
            found, place = layout.split(observations[0, member]), view.places[0, member]
            for name, plain in view.layout.split(view.observations[0, member]).items():
                assert np.array_equal(found[name], plain)
            boxes = [tuple(box) for box in view.boxes[0, member] if box[0] >= 0]
            blocked = blocked_cells(scene.game_map, role, boxes)
            flares, mates = np.zeros((2, *blocked.shape), bool)
            flares[*view.flares[0, view.flares[0, :, 0] >= 0].T] = True
            mates[*view.places[0, env.alive[0] & (np.arange(view.size) != member)].T] = True
            for name, goals in {"unseen": ~seen, "flare": flares, "mate": mates}.items():
                ways = found[f"way_to_{name}"].tolist(), found[f"steps_to_{name}"].tolist()
                assert ways == slow_ways(blocked, place, goals, layout.moves), name
                kinds |= {name} if any(ways[0]) else set()

            window = view.rules.window
            side = next(odd for odd in range(1, 99, 2) if odd * window >= max(blocked.shape))
            for name, cells, beyond in (("blocked", blocked, True), ("unseen", ~blocked & ~seen, False)):
                padded = np.pad(cells, window * side // 2, constant_values=beyond)
                around = padded[place[0] :, place[1] :][: window * side, : window * side]
                counts = around.reshape(window, side, window, side).sum(axis=(1, 3))
                assert np.array_equal(found[f"coarse_{name}"], 255 * counts // side**2), name
        observations = env.step(draw(rng, layout, 1, view.size))[0]
    assert kinds >= {"unseen", "flare"} and ("mate" in kinds) == (view.size > 1)


@both_copies
def test_their_memory_is_copied_and_not_shared(duplicate):
    functions = {"reward_fn": NewCellBonus(), "observation_fn": RouteObservation()}
    first, second = (hs.BatchEnv(num_envs=3, **ROOMS, **functions) for _ in range(2))
    actions = draw(np.random.default_rng(0), first.layout, 30, 3, 4)
    first.reset(seed=0), second.reset(seed=0)
    expected = [first.step(each) for each in actions]
    assert_same([second.step(each) for each in actions[:5]], expected[:5])
    for env in (duplicate(second), second):
        assert_same([env.step(each) for each in actions[5:]], expected[5:])


def test_the_adapters_scale_an_observation_that_has_a_layout():
    options = {**ROOMS, "observation_fn": RouteObservation}
    batch = hs.BatchEnv(num_envs=1, **options)
    shares = batch.reset(seed=0)[0, 3] / batch.observation_space.high.astype(np.float32)
    assert_same(hs.parallel_env(**options).reset(seed=0)[0]["hider_1"], shares)


def test_they_follow_endless_maps_and_rules_for_each_env():
    """The coarse map is checked against the walls of the map that each env is now on."""
    game = {
        **ROOMS,
        "pool_size": "endless",
        "clock": 3,
        "num_envs": 3,
        "opponent": "heatmap",
        "role": "hider",
    }
    plain, custom = (
        hs.TeamEnv(**game),
        hs.TeamEnv(reward_fn=NewCellBonus(0), observation_fn=RouteObservation, **game),
    )
    for env in (plain, custom):
        env.set_rules(envs=[1], clock=5, hider_vision=1)
        env.reset(seed=0)
    layout = RouteObservation().layout(custom.view)
    for actions in draw(np.random.default_rng(0), plain.layout, 40, 3, 2):
        (observations, *results), (_, *expected) = custom.step(actions), plain.step(actions)
        assert_same(results, expected)
        assert_same(custom.view.observations, plain.view.observations)
        for env, member in np.argwhere(custom.alive):
            row, col = custom.view.places[env, member]
            around = np.pad(custom.view.walls[env], 17, constant_values=True)[row : row + 35, col : col + 35]
            blocked = 255 * around.reshape(7, 5, 7, 5).sum(axis=(1, 3)) // 25
            assert np.array_equal(layout.split(observations[env, member])["coarse_blocked"], blocked)
