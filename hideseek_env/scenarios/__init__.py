"""Rules as data, and the built-in scenarios."""

from hideseek_env.scenarios.rules import Rules
from hideseek_env.scenarios.scenario import Scenario
from hideseek_env.scenarios.scenario_files import BUILT_IN, ScenarioLike, load_scenario, scenario_names

__all__ = ["BUILT_IN", "Rules", "Scenario", "ScenarioLike", "load_scenario", "scenario_names"]
