"""Rules as data, and the built-in scenarios."""

from hideseek_env.scenarios.scenario_files import BUILT_IN, ScenarioLike, load_scenario, scenario_names
from hideseek_env.scenarios.rules import Rules
from hideseek_env.scenarios.scenario import Scenario

__all__ = ["BUILT_IN", "Rules", "Scenario", "ScenarioLike", "load_scenario", "scenario_names"]
