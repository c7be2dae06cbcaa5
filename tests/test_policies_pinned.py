"""The scripted players choose as they were released, also in games that the suite does not have."""

import zlib

import pytest

from policy_support import Game

PAIRS = [("belief", "evader"), ("cornering", "coldest"), ("heatmap", "evader")]
GAMES = {
    "plain": {},
    "facing": {"facing": True},
    "fast": {"seeker_speed": 3, "sprint": 4, "turns": "alternating", "seeker_vision": 6, "hider_vision": 5},
    "large teams": {"seekers": 4, "hiders": 5, "respawn": True},
    "large map": {"rows": 70, "cols": 90, "pool_size": 4, "clock": 400},
    "small map without flares": {"rows": 21, "cols": 13, "flares": False},
    "shared sight": {
        "rows": 40,
        "cols": 64,
        "pool_size": 4,
        "flares": False,
        "shared_sight": True,
        "seekers": 3,
    },
    "movable boxes": {"boxes": 10, "movable_boxes": True, "preparation": 20, "locks": True, "pool_size": 16},
    "spots and signals": {
        "boxes": 8,
        "spots": 20,
        "facing": True,
        "signals": True,
        "pool_size": 16,
        "chosen_flares": True,
    },
}
CHECKSUMS = {
    "plain": "1a694814 9199c39d ae19ae12",
    "facing": "90e1c0e9 b12a71cf 0ffb774b",
    "fast": "92b5446f 05cf1241 8e69a79d",
    "large teams": "ae6cfeb2 95e91389 da5e4397",
    "large map": "e18ba855 86243687 d8c2db2a",
    "small map without flares": "a6932b41 9c1a890d cdb21894",
    "shared sight": "f6f70388 3231bbed 4f9223d9",
    "movable boxes": "bb200fb2 23f8cb5c bdbb92ee",
    "spots and signals": "873c5b81 907a0df3 454a485f",
}


def checksum(pair, rules):
    game = Game("rooms", *pair, envs=6 if rules.get("rows", 0) > 60 else 24, seed=5, **rules)
    return f"{zlib.crc32(game.run(450).astype('<i8').tobytes()):08x}"


@pytest.mark.parametrize("name", GAMES)
def test_every_choice_is_the_recorded_one(name):
    assert " ".join(checksum(pair, GAMES[name]) for pair in PAIRS) == CHECKSUMS[name]
