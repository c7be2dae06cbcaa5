"""Every released import path and name still works, and no two source files share a name."""

import importlib
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from hideseek_env.moved_modules import MOVED

ROOT = Path(__file__).parents[1]

# By module, the names that a release's docs or entry points offer. Add to these, and never remove any.
RELEASED = {
    "hideseek_env": "BatchEnv GameMap Policy TeamEnv TeamView compare env load_map load_policy load_scenario "
    "parallel_env puffer_env save_map sb3_env torchrl_env visible",
    "hideseek_env.api.benchmarl": "HideSeekTask",
    "hideseek_env.api.rerun": "RerunEnv",
    "hideseek_env.api.rllib": "HideSeekMultiAgentEnv role_of",
    "hideseek_env.arena": "Comparison TrainingRuns compare export_play export_recordings run_suite",
    "hideseek_env.arena.likeness": "Likeness likeness play_like play_runs",
    "hideseek_env.arena.report": "report_html",
    "hideseek_env.arena.spreadsheet": "episodes_csv matches_csv",
    "hideseek_env.cli": "main",
    "hideseek_env.cli.options": "JsonOption ScenarioArgument SeedOption SetOption check_writable console "
    "parse_rules print_json progress scenario_with stdout_reserved",
    "hideseek_env.maps": "GameMap format_map furnish generate load_map parse_map pool save_map",
    "hideseek_env.replay": "Display Outcome Recording Run load_runs picture record text",
    "hideseek_env.view": "true_places",
    "hideseek_baselines": "TrainingError train",
    "hideseek_baselines.house.hiders": "HouseEasy HouseHard HouseMedium",
    "hideseek_baselines.house.humanlike": "HumanlikeEasy HumanlikeHard HumanlikeMedium",
    "hideseek_baselines.house.plain_seekers": "NearestSpot RandomSpot",
    "hideseek_baselines.human": "Imitator Prior fit_prior generate load_prior",
    "hideseek_baselines.human.agents": "A1 A2 A3 A4",
    "hideseek_baselines.human.cloned.player": "Cloned",
    "hideseek_baselines.human.command": "fit",
    "hideseek_baselines.learned.command": "train",
    "hideseek_baselines.learned.extractor": "GridExtractor",
    "hideseek_baselines.learned.players": "PpoHider PpoSeeker",
    "hideseek_baselines.mirror": "CasualStops Default ImperfectAim MirrorBot Mirroring PlainBot "
    "ReactionDelay SmoothTurns",
    "hideseek_baselines.oracle": "Solution solve",
    "hideseek_baselines.oracle.command": "solve",
    "hideseek_baselines.oracle.player": "Oracle",
    "hideseek_baselines.policy_files": "load",
    "hideseek_baselines.scripted.base": "CompiledPolicy",
    "hideseek_baselines.scripted.belief": "Belief",
    "hideseek_baselines.scripted.builder": "Builder",
    "hideseek_baselines.scripted.coldest": "Coldest",
    "hideseek_baselines.scripted.cornering": "Cornering",
    "hideseek_baselines.scripted.evader": "Evader",
    "hideseek_baselines.scripted.heatmap": "Heatmap",
    "hideseek_baselines.scripted.simple": "Random Still",
}
# These modules import a library that only the checks in `tests/bridges` install.
OPTIONAL_LIBRARIES = {"hideseek_env.api.benchmarl": "benchmarl", "hideseek_env.api.rllib": "ray"}
# The released names of packages that only re-export them, and where they are defined now.
REEXPORTED = {
    "hideseek_env.arena:export_play": "hideseek_env.data.minari_export",
    "hideseek_env.arena:export_recordings": "hideseek_env.data.minari_export",
    "hideseek_env.replay:Display": "hideseek_env.render",
    "hideseek_env.replay:Run": "hideseek_env.data.player_run",
    "hideseek_env.replay:load_runs": "hideseek_env.data.run_loading",
    "hideseek_env.replay:picture": "hideseek_env.render",
    "hideseek_env.replay:text": "hideseek_env.render",
}


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_module_has_its_names(path):
    if path in OPTIONAL_LIBRARIES:
        pytest.importorskip(OPTIONAL_LIBRARIES[path])
    module = importlib.import_module(path)
    assert [name for name in RELEASED[path].split() if not hasattr(module, name)] == []


@pytest.mark.parametrize("released", REEXPORTED)
def test_a_reexported_name_is_the_same_object(released):
    path, name = released.split(":")
    old, new = importlib.import_module(path), importlib.import_module(REEXPORTED[released])
    assert getattr(old, name) is getattr(new, name)


@pytest.mark.parametrize("path", MOVED)
def test_a_moved_module_has_the_same_objects(path):
    new_path, renamed = MOVED[path]
    old, new = importlib.import_module(path), importlib.import_module(new_path)
    names = {name: name for name in vars(new) if not name.startswith("_")} | renamed
    # Importing a submodule adds a name to its package, which may happen after the old path is imported.
    names = {was: now for was, now in names.items() if f"{new_path}.{now}" not in sys.modules}
    assert names
    assert [was for was, now in names.items() if getattr(old, was) is not getattr(new, now)] == []
    package, _, name = path.rpartition(".")
    assert getattr(importlib.import_module(package), name) is old


@pytest.mark.parametrize(
    "first_import",
    [
        "import hideseek_env.arena.likeness, hideseek_env as hs; old = hs.arena.likeness",
        "from hideseek_env.arena import likeness as old",
    ],
)
def test_an_old_path_works_as_the_first_import(first_import):
    code = f"{first_import}; import hideseek_env.likeness as new; assert old.likeness is new.likeness"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_no_two_source_files_share_a_name():
    if not (ROOT / ".git").exists():
        pytest.skip("the tracked files are known only in a git checkout")
    command = ["git", "ls-files", "--", "*.py", ":!tests/outside_package"]
    tracked = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    counts = Counter(Path(path).name for path in tracked.splitlines())
    assert [name for name, count in counts.items() if count > 1] == ["__init__.py"]
