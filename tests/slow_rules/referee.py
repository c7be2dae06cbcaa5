"""Plays a batch and the slow rules side by side, and asserts that they agree on everything."""

from collections import Counter

import numpy as np

import hideseek_env as hs
from hideseek_env.engine.state import STEP
from hideseek_env.world.global_state import Scene
from slow_rules.game import Game
from slow_rules.game_types import HIDERS, SEEKERS
from slow_rules.observations import observe
from slow_rules.slow_choices import choice_of, masks_of, menu_of
from slow_rules.slow_geometry import moves

VIEWED = (
    "places",
    "sightings",
    "flares",
    "signals",
    "steps",
    "ticks",
    "preparation",
    "labels",
    "players",
    "votes",
)


class EngineDraws:
    """The random outcomes that the engine drew in one env."""

    def __init__(self, scene):
        self.scene = scene

    def starts(self):
        world = self.scene.world
        places = [hs.TeamView(world, team).places[self.scene.env].tolist() for team in (0, 1)]
        return [tuple(place) for place in places[0] + places[1]]

    def labels(self):
        return self.scene.labels().tolist()

    def flares(self):
        return self.scene.flares()

    def objects(self):
        return set(self.scene.objects())


def cells_of(mask):
    return set(map(tuple, np.argwhere(mask).tolist()))


class Referee:
    """Steps a batch and one slow `Game` for each env, and compares them.

    An automatic reset erases the last tick's random outcomes. They are therefore read from `twin`, a second
    batch that is reset only after the comparison.
    """

    def __init__(self, scenario, envs, seed, threads=1):
        self.scenario, self.menu = scenario, menu_of(scenario.rules, scenario.maps, len(scenario.agents))
        self.batch, twin = hs.BatchEnv(scenario, envs, threads), hs.BatchEnv(scenario, envs)
        twin.reset(seed)
        self.twin, self.happened = twin._world, Counter()
        observations = self.batch.reset(seed)
        self.games = [self._new_game(env) for env in range(envs)]
        self._compare_policy_inputs(observations)

    def _new_game(self, env):
        scene = Scene(self.twin, env)
        return Game(self.scenario.rules, scene.game_map, self.scenario.teams, EngineDraws(scene))

    def step(self, actions):
        """`actions` is [envs, agents, parts]."""
        given = np.reshape(actions, self.twin.actions.shape)
        observations, rewards, terminated, truncated = self.batch.step(given)
        self.twin.actions[:] = given
        self.twin.arrays.orders.fill(STEP)
        self.twin.run()
        final_obs, outcomes, events = self.batch.final_obs, self.batch.outcomes, self.batch.events
        for env, game in enumerate(self.games):
            chosen = zip(game.agents, actions[env], self.masks[env], strict=True)
            game.step({agent: choice_of(action, self.menu, masks) for agent, action, masks in chosen})
            self.happened += game.happened
            game.happened.clear()
            self._compare_global_state(game, Scene(self.twin, env))
            assert rewards[env].tolist() == [game.rewards[agent] for agent in game.agents], "rewards"
            assert (terminated[env], truncated[env]) == (game.terminated, game.truncated), "ends"
            self._compare_events(game, events.saw[env], events.caught[env])
            if game.over:
                self._compare_observations(game, final_obs[env])
                outcome = (game.score, game.tick, game.found, game.found == game.sought)
                assert outcomes[env].tolist() == (*outcome, Scene(self.twin, env).game["map"]), "outcome"
            else:
                assert not final_obs[env].any()
        self.twin.restart(terminated | truncated)
        self.games = [self._new_game(env) if game.over else game for env, game in enumerate(self.games)]
        self._compare_policy_inputs(observations)

    def _compare_policy_inputs(self, observations):
        """Compare all that agents choose their next action from: observations, views and masks."""
        batch = self.batch
        self.masks = [[masks_of(game, agent, self.menu) for agent in game.agents] for game in self.games]
        masks, alive, acting = batch.action_masks, batch.alive, batch.acting
        views = [{name: getattr(batch.view(role), name) for name in VIEWED} for role in ("seeker", "hider")]
        for env, game in enumerate(self.games):
            self._compare_global_state(game, Scene(batch._world, env))
            self._compare_observations(game, observations[env])
            for view, members in zip(views, game.teams, strict=True):
                self._compare_view(game, members, {name: array[env].tolist() for name, array in view.items()})
            assert alive[env].tolist() == [not agent.caught for agent in game.agents]
            assert acting[env].tolist() == [not a.caught and a.team in game.turn for a in game.agents]
            for name, found, expected in zip(batch.agents, masks[env], self.masks[env], strict=True):
                flat = [is_open for part in expected.values() for is_open in part]
                assert found.tolist() == flat, f"mask of {name}: {np.flatnonzero(found != flat)}"

    def _compare_global_state(self, game, scene):
        places = {index: agent.place for index, agent in enumerate(game.agents) if game.present(agent)}
        assert scene.places() == places, f"places: {scene.places()} and {places}"
        assert scene.boxes() == _corners(game.boxes), f"boxes: {scene.boxes()} and {_corners(game.boxes)}"
        assert scene.objects() == game.objects, "objects"
        assert scene.flares() == [hider.flare for hider in game.teams[HIDERS] if hider.flare], "flares"
        votes = [[voter.votes.get((voter.label, a.label), 0) for a in game.agents] for voter in game.agents]
        assert scene.votes().tolist() == votes, "votes"
        rows, cols = game.map_cells.shape
        for index, agent in enumerate(game.agents):
            sight = {(row, col) for row, col in game.sight(agent) if 0 <= row < rows and 0 <= col < cols}
            assert cells_of(scene.sight(index)) == sight, f"sight of agent {index}"
            if not agent.caught:
                assert scene.boxes(index) == _corners(agent.memory.boxes), f"boxes known to agent {index}"
                heat = np.zeros((rows, cols), int)
                for cell, value in agent.memory.heat.items():
                    heat[cell] = value
                assert (scene.heat(index) == heat).all(), (
                    f"heat of agent {index}:\n{scene.heat(index) - heat}"
                )

    def _compare_view(self, game, members, view):
        other, unknown = 1 - members[0].team, [-1, -1]
        seen = [game.seen_in(game.shared_sight(member), other) for member in members]
        flares = sorted(list(hider.flare) for hider in game.teams[HIDERS] if hider.flare)
        labels = range(len(game.agents))
        expected = {
            "places": [list(member.place) for member in members],
            "sightings": [
                [list(a.place) if a in some else unknown for a in game.teams[other]] for some in seen
            ],
            "flares": flares + [unknown] * (len(game.teams[HIDERS]) - len(flares)),
            "signals": [seeker.signal for seeker in game.teams[SEEKERS]],
            "steps": game.steps,
            "ticks": game.tick,
            "preparation": game.preparation,
            "labels": [member.label for member in members],
            "players": [_players(game, member) for member in members],
            "votes": [[[member.votes.get((i, j), 0) for j in labels] for i in labels] for member in members],
        }
        assert view == expected, f"the view {view} and {expected}"

    def _compare_events(self, game, saw, caught):
        number = {agent: index for index, agent in enumerate(game.agents)}
        sightings = [(a, b) for a in game.agents for b in game.seen_in(game.sight(a), 1 - a.team)]
        assert cells_of(saw) == {(number[a], number[b]) for a, b in sightings}, "events.saw"
        assert cells_of(caught) == {(number[a], number[b]) for a, b in game.catches}, "events.caught"

    def _compare_observations(self, game, observations):
        layout = self.batch.layout
        assert (observations <= self.batch.observation_space.high).all()
        for name, agent, found in zip(self.batch.agents, game.agents, observations, strict=True):
            expected = observe(game, agent, layout, self.scenario.shape)
            if not np.array_equal(found, expected):
                for entry, values in layout.split(expected).items():
                    np.testing.assert_array_equal(layout.split(found)[entry], values, f"{entry} of {name}")
                raise AssertionError(f"the padding of {name}'s observation")


def _players(game, member):
    ways = [None, *moves(1)[1:]]
    met = {other.label: [*other.place, ways.index(other.facing), other.team] for other in game.met_by(member)}
    return [met.get(label, [-1] * 4) for label in range(len(game.agents))]


def _corners(boxes):
    return {
        index: (*min(box.cells), *max(box.cells), 0 if box.lock is None else 1 + box.lock)
        for index, box in boxes.items()
    }
