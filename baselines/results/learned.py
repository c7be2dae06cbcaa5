"""Trains, publishes and scores the players of learned.md."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from printing import run_script

import hideseek_env as hs
from hideseek_baselines.learned.players import PRETRAINED
from hideseek_env.arena.intervals import difference, estimate
from hideseek_env.replay import record
from hideseek_env.view import ROLES

HERE = Path(__file__).parent
CONFIGS, OUT = HERE.parents[1] / "configs", HERE / "learned"
SEEDS, GIF_SEED = (0, 1, 2), 0
SHIPPED = [f"{scenario}-{role}" for scenario in ("level3", "level4", "rooms", "house") for role in ROLES]
CORNERING = "hideseek_baselines.scripted.cornering:Cornering"
# Maps each run's folder to its config and extra options.
RUNS = {name: [name] for name in (*SHIPPED, "level4-hider-fixed", "level3-league")}
RUNS |= {f"level3-{role}-{n}": [f"level3-{role}", "--seed", str(n)] for role in ROLES for n in SEEDS[1:]}
for config in ("level4-hider", "level4-hider-fixed"):
    RUNS[f"{config}-heatmap"] = [config, "--opponent", "heatmap", "--steps", "2500000"]
    RUNS[f"{config}-cornering"] = [config, "--opponent", CORNERING, "--steps", "4000000"]
PANELS = {"seeker": ["random", "heatmap", "belief"], "hider": ["random", "coldest", "evader"]}


def train(runs: Path) -> None:
    """Trains what is not yet in the folder of runs."""
    for name, (config, *more) in RUNS.items():
        options = ["--config", CONFIGS / f"train-{config}.toml", *more, "--out", runs / name]
        resume = ["--resume"] * (runs / name).exists()
        subprocess.run([sys.executable, "-m", "hideseek_env.cli", "train", *options, *resume], check=True)


def publish(runs: Path) -> None:
    """Writes the shipped weights, the curves, the GIFs and learned.json."""
    OUT.mkdir(exist_ok=True)
    PRETRAINED.mkdir(exist_ok=True)
    for name in SHIPPED:
        shutil.copy(runs / name / "policy.npz", PRETRAINED / f"{name}.npz")
    for name in RUNS:
        shutil.copy(runs / name / "curve.png", OUT / f"{name}.png")
    record("level4", seeker="belief", hider="ppo-hider", seed=GIF_SEED).render(OUT / "level4.gif", speed=2)
    fixed = {"hider": str(runs / "level4-hider-fixed"), "movable_boxes": False}
    record("level4", seeker="belief", seed=GIF_SEED, **fixed).render(OUT / "level4-fixed.gif", speed=2)

    def seeds(role: str) -> dict[str, Any]:
        return {f"ppo-{role}": f"ppo-{role}"} | {f"seed {n}": runs / f"level3-{role}-{n}" for n in SEEDS[1:]}

    def level4(config: str, *scripted: str, **rules: Any) -> dict[str, Any]:
        hiders = {name: runs / name for name in RUNS if RUNS[name][0] == config}
        seekers = {"belief": "belief", "cornering": CORNERING}
        return played("level4", seekers, hiders | {name: name for name in scripted}, **rules)

    house_seekers = ["ppo-seeker", "random-spot", "humanlike-hard", "belief"]
    results = {
        "runs": {name: json.loads((runs / name / "run.json").read_text()) for name in RUNS},
        "level3 seekers": played(
            "level3", seeds("seeker") | {"heatmap": "heatmap", "belief": "belief"}, "coldest"
        ),
        "level3 hiders": played(
            "level3", "heatmap", seeds("hider") | {"coldest": "coldest", "evader": "evader"}
        ),
        "rooms seekers": played("rooms", ["ppo-seeker", "heatmap", "belief"], "coldest"),
        "rooms hiders": played("rooms", "belief", ["ppo-hider", "coldest", "evader"]),
        "generations": {role: generations(runs / "level3-league", role) for role in ROLES},
        "level4 movable": level4("level4-hider", "builder"),
        "level4 fixed": level4("level4-hider-fixed", "evader", movable_boxes=False),
        "level4 seekers": played("level4", ["ppo-seeker", "heatmap", "belief"], "coldest"),
        "house seekers": played("house", house_seekers, "house-hard"),
        "house seekers, the map's starts": played("house", house_seekers[:2], "house-hard", spawn="map"),
        "house hiders": played("house", "humanlike-hard", ["ppo-hider", "still", "house-hard"]),
    }
    (OUT / "learned.json").write_text(json.dumps(results, indent=1) + "\n")


def played(scenario: str, seekers: Any, hiders: Any, **rules: Any) -> dict[str, Any]:
    comparison = hs.compare(scenario, seekers, hiders, 1000, **{"spawn": "random", **rules})
    return {"matches": comparison.matches, "differences": comparison.differences}


def generations(league: Path, role: str) -> list[dict[str, Any]]:
    """Scores each generation against the panel, with the last one's paired lead over it."""
    players, seeks = sorted(league.glob(f"generations/{role}-*")), role == "seeker"
    sides = (players, PANELS["hider"]) if seeks else (PANELS["seeker"], players)
    matches = hs.compare("level3", *sides, 1000, spawn="random").played.values()
    scores = np.reshape([match.outcomes["score"] for match in matches], (*map(len, sides), -1)).astype(float)
    means = scores.mean(axis=1 if seeks else 0)
    leads = [difference(means[-1], each) if seeks else difference(each, means[-1]) for each in means]
    return [
        {"player": player.name, "score": estimate(each)._asdict(), "lead": lead._asdict()}
        for player, each, lead in zip(players, means, leads, strict=True)
    ]


if __name__ == "__main__":
    run_script(train, publish)
