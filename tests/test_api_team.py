"""`TeamEnv`, mixes of opponents, the states for critics, and the env in which both teams learn."""

import numpy as np
import pytest

import hideseek_env as hs
from api_support import EAST, GAMES, Always, assert_same, both_copies, both_roles, corridor, draw, every_game
from hideseek_env.api.two_teams import TwoTeamEnv
from hideseek_env.policy_mix import PolicyMix
from hideseek_env.scenarios import scenario_names
from slow_rules.slow_global_state import slow_states

OTHER = {"seeker": "hider", "hider": "seeker"}


def random_actions(env, rng):
    return draw(rng, env.layout, env.num_envs, env.team_size)


class OneGame:
    """The glue that `TeamEnv` saves its users, over a `BatchEnv` of one game."""

    def __init__(self, game, role, seed):
        self.batch, self.opponent = hs.BatchEnv(num_envs=1, **game), hs.load_policy("random")
        self.batch.reset(seed=[seed])
        self.view, self.their_view = self.batch.view(role), self.batch.view(OTHER[role])
        self.opponent.start(self.their_view, 0)
        self.own = np.array([name.startswith(role) for name in self.batch.agents])
        self.rewards, self.caught, self.end = 0, False, None
        self.await_turn()

    def await_turn(self):
        while not self.view.acting[0] and not self.end:
            self.play(0)

    def play(self, own_actions):
        batch, theirs = self.batch, self.opponent.act(self.their_view)
        actions = np.zeros((1, len(self.own), *theirs.shape[2:]), int)
        actions[:, self.own], actions[:, ~self.own] = own_actions, theirs
        _, rewards, terminated, truncated = batch.step(actions)
        self.rewards, self.caught = self.rewards + rewards[0, self.own], self.caught | batch.events.caught[0]
        if terminated[0] or truncated[0]:
            finals = batch.final_obs[0, self.own], batch.final_compact_state()[0], batch.events.saw[0]
            self.end = terminated[0], truncated[0], batch.outcomes[0].tolist(), *finals

    def step(self, actions):
        if not self.end:
            self.play(actions)
            self.await_turn()
        result = self.rewards, self.caught, self.end
        self.rewards, self.caught, self.end = 0, False, None
        self.await_turn()
        return result


@every_game
@both_roles
def test_each_env_plays_as_a_batch_of_one_stepped_turn_by_turn(game, role):
    seeds, rng, ends = [5, 6, 7, 8], np.random.default_rng(0), 0
    env = hs.TeamEnv(role=role, opponent="random", num_envs=4, **game)
    env.reset(seed=seeds)
    games = [OneGame(game, role, seed) for seed in seeds]
    for _ in range(50):
        actions = random_actions(env, rng)
        observations, rewards, terminated, truncated = env.step(actions)
        for e, one in enumerate(games):
            their_rewards, caught, end = one.step(actions[e])
            assert_same((rewards[e], env.events.caught[e]), (their_rewards, caught))
            if not one.end:
                assert_same(observations[e], one.view.observations[0])
                assert_same((env.action_masks[e], env.alive[e]), (one.view.masks[0], one.view.alive[0]))
                assert_same(env.compact_state()[e], one.batch.compact_state()[0])
            finals = env.final_obs[e], env.final_compact_state()[e], env.events.saw[e]
            if end:
                ends += 1
                assert (terminated[e], truncated[e], env.outcomes[e].tolist()) == (*end[:2], (*end[2], 0))
                assert_same(finals, end[3:])
            else:
                assert not (terminated[e] or truncated[e] or finals[0].any() or finals[1].any())
    assert ends > 15


def test_a_seeker_is_paid_each_ticks_penalty_in_its_own_step():
    env = hs.TeamEnv(corridor(7), opponent="still", num_envs=1, turns="alternating", clock=9, spawn="map")
    env.reset(seed=0)
    assert [env.step([[0]])[1].item() for _ in range(3)] == [env.scenario.rules.tick_reward] * 3 != [0] * 3


@pytest.mark.parametrize("turns", ["simultaneous", "alternating"])
def test_a_truncation_keeps_the_final_state_and_who_was_alive(turns):
    game = {"turns": turns, "max_steps": 3, "spawn": "map"}
    env = hs.TeamEnv(corridor(2, 7), "hider", Always(EAST), num_envs=1, **game)
    env.reset(seed=0)
    truncated = [env.step([[0, 0]])[3].item() for _ in range(3)]
    assert truncated == [False, False, True]
    assert (env.final_alive.tolist(), env.alive.tolist()) == ([[False, True]], [[True, True]])
    assert env.final_compact_state()[0, :18:6].tolist() == [0, 0, 0]
    assert env.final_compact_state()[0, 1:18:6].tolist() == [255 * 3 // 7, 0, 255]


@pytest.mark.parametrize(
    "game",
    [{"scenario": name} for name in scenario_names()]
    + [{"scenario": "level4", "locks": True, "sprint": 3}, {"scenario": "objects", "preparation": 3}]
    + list(GAMES.values()),
    ids=lambda game: str(game["scenario"])[:8],
)
def test_the_states_equal_their_slow_versions(game):
    env, rng = hs.TeamEnv(opponent="random", num_envs=3, **game), np.random.default_rng(0)
    env.reset(seed=0)
    for step in range(40):
        env.step(random_actions(env, rng))
        whole, compact = env.state()[step % 3], env.compact_state()[step % 3]
        np.testing.assert_array_equal(whole, slow_states(env._world, step % 3)[0])
        np.testing.assert_array_equal(compact, slow_states(env._world, step % 3)[1])
        assert env.state_space.contains(whole) and env.compact_state_space.contains(compact)


class Witness(Always):
    """Notes the episodes in which it acts."""

    def start(self, view, seed):
        self.episodes, self.begun = set(), 0

    def act(self, view):
        self.episodes.update(view.seeds[view.acting].tolist())
        self.begun += view.just_reset.sum()
        return super().act(view)


@both_roles
def test_each_opponent_acts_in_its_own_episodes_as_often_as_its_weight_says(role):
    often, seldom, never = Witness(0), Witness(0), Witness(0)
    game = {**GAMES["alternating"], "capture": "none", "clock": 3}
    env = hs.TeamEnv(role=role, opponent={often: 3, seldom: 1.0, never: 0}, num_envs=300, **game)
    env.reset(seed=0)
    named = [set(), set(), set()]
    for _ in range(9):
        seeds = env._world.arrays.games["team_seeds"][:, int(role == "seeker")].copy()
        ended = env.step(np.zeros(env.view.action_shape, int))[2]
        for seed, index in zip(seeds[ended].tolist(), env.outcomes["opponent"][ended], strict=True):
            named[index].add(seed)
    assert not often.episodes & seldom.episodes and not never.episodes and not named[2]
    assert named[0] <= often.episodes and named[1] <= seldom.episodes
    assert often.begun == len(often.episodes) and len(named[0]) + len(named[1]) == 900
    assert len(named[0]) / 900 == pytest.approx(0.75, abs=0.05)


def test_an_episode_against_a_mix_is_the_one_against_the_opponent_that_it_names():
    def first_outcomes(opponent):
        env = hs.TeamEnv("level3", "hider", opponent, num_envs=60, clock=20, spawn="random")
        env.reset(seed=0)
        first, stay = env.outcomes, np.zeros(env.view.action_shape, int)
        for _ in range(20):
            env.step(stay)
            first = np.where(first["ticks"] + first["caught"] > 0, first, env.outcomes)
        return first, env.opponents

    mixed, names = first_outcomes(["heatmap", "random"])
    alone = np.array([first_outcomes(name)[0]["score"] for name in names])
    assert (alone[0] != alone[1]).sum() > 20 and set(mixed["opponent"]) == {0, 1}
    assert_same(mixed["score"], alone[mixed["opponent"], np.arange(60)])


def test_a_mix_inside_a_mix_draws_independently():
    inner = Witness(0), Witness(0)
    env = hs.TeamEnv(opponent=[PolicyMix(inner), "still"], num_envs=400, **GAMES["simultaneous"])
    env.reset(seed=0)
    env.step(np.zeros(env.view.action_shape, int))
    assert [len(each.episodes) for each in inner] == pytest.approx([100, 100], abs=30)


def test_one_policy_object_can_be_in_the_mixes_of_two_envs():
    def play(first, second):
        envs = [hs.TeamEnv("level3", opponent=[each, "still"], num_envs=8) for each in (first, second)]
        for seed, env in enumerate(envs):
            env.reset(seed=seed)
        return [(env.step(np.zeros((8, 1), int)), env.state()) for _ in range(15) for env in envs]

    shared = hs.load_policy("coldest")
    assert_same(play(shared, shared), play("coldest", "coldest"))


@pytest.mark.parametrize(
    ("opponent", "message"),
    [
        ([], "at least one"),
        ({"still": 0}, "not all 0"),
        ({"still": -1, "random": 2}, "0 or more"),
        ({"still": float("nan")}, "0 or more"),
        ({"still": "half"}, "0 or more"),
        (["still", "heatmap"], "cannot play the hider"),
        (["still", "randm"], "did you mean 'random'"),
    ],
)
def test_bad_opponents_are_refused_and_the_old_one_stays(opponent, message):
    env = hs.TeamEnv(opponent="still", num_envs=2, **GAMES["simultaneous"])
    with pytest.raises(ValueError, match=message):
        env.set_opponent(opponent)
    assert env.opponents == ["still"]


@every_game
def test_results_are_written_into_the_callers_buffers_and_copies_never_change(game):
    plain, buffered = (hs.TeamEnv(opponent="random", num_envs=3, **game) for _ in range(2))
    rng, first = np.random.default_rng(0), plain.reset(seed=0)
    rollout = np.zeros((13, *first.shape), np.uint8), np.zeros((13, 3, 2), np.float32)
    rollout += tuple(np.zeros((2, 13, 3), bool))
    buffered.reset(seed=0, out=rollout[0][0])
    kept = []
    for t in range(1, 13):
        actions = random_actions(plain, rng)
        kept.append(plain.step(actions))
        buffered.step(actions, out=[array[t] for array in rollout])
    assert_same(first, rollout[0][0])
    assert_same([np.array(each) for each in zip(*kept, strict=True)], [array[1:] for array in rollout])


def test_bad_actions_and_buffers_change_no_env():
    env = hs.TeamEnv(opponent="random", num_envs=2, **GAMES["simultaneous"])
    with pytest.raises(ValueError, match="reset"):
        env.step(np.zeros((2, 2), int))
    observations, good = env.reset(seed=0), np.ones((2, 2), int)
    before = env.state()
    for actions, out, message in [
        (good * 9, None, "the move of seeker_0 in env 0 is 9"),
        (good[:1], None, "shape"),
        (good / 2, None, "integers"),
        (good, observations[:1], "the buffer for observations"),
        (good, (None, np.zeros((2, 2), np.uint8), None, None), "the buffer for rewards"),
        (good, (observations, None), "an entry for each"),
    ]:
        with pytest.raises(ValueError, match=message):
            env.step(actions, out=out)
    assert_same(env.state(), before)


@both_copies
def test_a_copy_and_more_threads_play_the_same(duplicate):
    env, threaded = (
        hs.TeamEnv("level3", opponent=["coldest", "random"], num_envs=8, threads=threads, clock=6)
        for threads in (1, 2)
    )
    steps = np.random.default_rng(0).integers(9, size=(14, 8, 1))
    for each in (env, threaded):
        each.reset(seed=0)
        each.step(steps[0])
    played = [
        [(each.step(step), each.outcomes) for step in steps] for each in (duplicate(env), env, threaded)
    ]
    assert_same(played[0], played[1])
    assert_same(played[0], played[2])


def test_the_setters_reach_the_games():
    env = hs.TeamEnv("rooms", opponent="still", num_envs=4, pool_size=4)
    env.set_maps([2]), env.set_rules(clock=1), env.set_opponent({"still": 0, "random": 1})
    env.reset(seed=0)
    assert env.step(np.zeros((4, 2), int))[2].all()
    assert env.outcomes[["map", "opponent"]].tolist() == [(2, 1)] * 4
    env.set_opponent("coldest")
    assert [env.opponents[index] for index in env.outcomes["opponent"]] == ["random"] * 4


@every_game
def test_two_teams_see_and_earn_what_a_team_env_gives_each(game):
    """The hiders' feedback comes half a tick later, so their rewards are compared by episode."""
    both, alone = TwoTeamEnv(hs.load_scenario(**game), 6), hs.TeamEnv(opponent="still", num_envs=6, **game)
    both.reset(3), alone.reset(3)
    rng, stay = np.random.default_rng(0), np.zeros(both.hiders.view.action_shape, int)
    tick_reward = alone.scenario.rules.tick_reward
    survived, earned = np.zeros((2, 6, 3))
    for _ in range(40):
        actions = random_actions(alone, rng)
        rewards, terminated, truncated = both.play_seekers(actions)
        earned += rewards
        if (ended := terminated | truncated).any():
            free = both.hiders.final_alive
            timeout = alone.scenario.rules.timeout_reward * terminated[:, None]
            np.testing.assert_allclose(earned[free], (-tick_reward * survived - timeout)[free], atol=1e-4)
            earned[ended] = survived[ended] = 0
        survived += both.hiders.alive & (both.hiders.view.preparation == 0)[:, None]
        observations, *feedback = alone.step(actions)
        assert_same(both.play_hiders(stay), tuple(feedback))
        assert_same((both.seekers.view.observations, both.seekers.final_obs), (observations, alone.final_obs))
