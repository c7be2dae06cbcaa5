"""Test helpers for studies: scripted players and judges, on a server whose database is a rehearsal's."""

import csv
import io
from contextlib import ExitStack, closing
from functools import cache
from random import Random

import httpx
import numpy as np

import hideseek_env as hs
from hideseek_env.replay import record
from hideseek_env.study import add_study
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.offered_games import OfferedGames
from web_support import TIMEOUT, server_thread

OFFERED = cache(OfferedGames)
SHORT = {"preparation": 16, "clock": 16}
ROOMS = """
[rooms.office]
rules = { map = "office", preparation = 16, clock = 16 }
[rooms.plain]
rules = { map = "plain", preparation = 16, clock = 16 }
"""
ONE_ROOM = "[rooms.plain]" + ROOMS.split("[rooms.plain]")[1]
SMALL = f'agents = ["random"]\ntasks = ["seek"]\nknown = 1\ntests = 3\nspeed = 100\n{ONE_ROOM}'


def scripted_game(seed, room="plain", **rules):
    """A short game of `objects` with random actions."""
    scenario = hs.load_scenario("objects", map=room, **SHORT | rules)
    ticks = scenario.rules.preparation + scenario.rules.clock
    rng = np.random.default_rng(seed)
    keys = np.stack([rng.choice([0, 1, 1, 2, 3, 7, 8], (ticks, 2)), rng.integers(0, 50, (ticks, 2))], -1)
    return record(scenario, *(ScriptedPolicy(keys[:, agent]) for agent in (0, 1)), seed=seed)


class ScriptedPolicy:
    """Plays a list of actions, and then nothing."""

    def __init__(self, actions):
        self.actions = actions

    def start(self, view, seed):
        pass

    def act(self, view):
        actions = np.zeros(view.action_shape, int)
        if view.steps[0] < len(self.actions):
            actions[0, 0] = self.actions[view.steps[0]]
        return actions


def add_games(store, count, agent="seeker_0", room="plain", pace="real-time", player=None, **rules):
    player = player or store.add_player()[0]
    first = len(store.games())
    games = (scripted_game(seed, room, **rules) for seed in range(first, first + count))
    return [store.add_game(game, {agent: player}, pace) for game in games]


class StudyServer(ExitStack):
    """A server in a thread, with `text` as its study file. Each `visitor` has cookies of its own."""

    def __init__(self, folder, text=SMALL):
        super().__init__()
        self.file = folder / "study.toml"
        self.file.write_text(text, "utf-8")
        self.store = self.enter_context(closing(Store(folder / "rehearsal.sqlite", rehearsal=True)))
        self.app = create_app(self.store, OFFERED())
        add_study(self.app, self.file)
        self.app.state.study_rng = Random(0)
        self.url, self.token, _ = self.enter_context(server_thread(self.app))
        self.operator = self.visitor(headers={"Authorization": f"Bearer {self.token}"})

    def visitor(self, **options):
        return self.enter_context(client(self.url, **options))

    def start(self):
        answer = self.operator.post("/study/start")
        assert answer.status_code == 200, answer.text

    def judge(self, name=""):
        judge = self.visitor()
        assert judge.post("/study/judges", json={"name": name}).status_code == 200
        return judge

    def sheet(self, name, study=1):
        return rows_of(self.operator.get(f"/study/{study}/{name}.csv").content)


def client(url, **options):
    return httpx.Client(base_url=url, timeout=TIMEOUT, trust_env=False, verify=False, **options)


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def answer(judge, position, vote):
    reply = judge.post("/study/answers", json={"position": position, "vote": vote})
    assert reply.status_code == 200, reply.text
    return reply.json()["vote"]
