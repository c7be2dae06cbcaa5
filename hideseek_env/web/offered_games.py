"""The scenarios and policies that the server offers. A browser cannot ask for any others."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hideseek_env.errors import prefixed_errors, printable, unknown
from hideseek_env.policy import load_policy, policy_names, roles_of
from hideseek_env.scenarios import Scenario, load_scenario, scenario_names
from hideseek_env.view import ROLES
from hideseek_env.web import server_limits
from hideseek_env.web.stored_game import NO_POLICY


class ListedPolicy(NamedTuple):
    name: str
    source: str  # For `load_policy`. It may be a path, so it is never sent to a browser or recorded.
    roles: tuple[str, ...]
    has_own_process: bool  # All but the baselines, which are known to be quick or to release the GIL.


class OfferedGames:
    """The registered scenarios and policies, plus extra ones given as `NAME=SOURCE` or `SOURCE`.

    Scenarios and their default policies are renamed to their listed names. `rules` override every scenario.
    """

    def __init__(
        self,
        scenarios: Sequence[str] = (),
        policies: Sequence[str] = (),
        rules: Mapping[str, Any] | None = None,
    ) -> None:
        self.scenarios: dict[str, Scenario] = {}
        self.policies: dict[str, ListedPolicy] = {}
        self.playable: dict[str, dict[str, Any]] = {}  # By scenario, a cache of `playable_policies`.
        for name in policy_names():
            with suppress(ValueError, ImportError):  # It needs an extra that is not installed.
                self._list_policy(name, name)
        for entry in policies:
            self._list_policy(*_name_and_source(entry))
        for entry in (*scenario_names(), *scenarios):
            self._list_scenario(*_name_and_source(entry), rules or {})

    def scenario(self, name: str) -> Scenario:
        if name not in self.scenarios:
            raise unknown("scenario", name, self.scenarios)
        return self.scenarios[name]

    def policy(self, name: str, role: str) -> ListedPolicy:
        names = [each.name for each in self.policies.values() if role in each.roles]
        if name not in names:
            raise unknown(f"{role} policy", name, names)
        return self.policies[name]

    def _list_policy(self, name: str, source: str) -> str:
        if name in NO_POLICY or (name in self.policies and self.policies[name].source != source):
            raise ValueError(f"the name {name!r} is taken: list the policy as --policy NAME={source}")
        policy = load_policy(source)
        is_baseline = type(policy).__module__.startswith("hideseek_baselines.")
        self.policies[name] = ListedPolicy(name, source, roles_of(policy), not is_baseline)
        return name

    def _list_scenario(self, name: str, source: str, rules: Mapping[str, Any]) -> None:
        if name in self.scenarios and source != name:
            raise ValueError(f"the name {name!r} is taken: list the scenario as --scenario NAME={source}")
        found = load_scenario(source)
        with prefixed_errors(f"scenario {source}"):
            found = found.with_rules(rules) if rules else found
            seeker, hider = (self._listed_name(getattr(found, role)) for role in ROLES)
            self.scenarios[name] = found = replace(found, name=name, seeker=seeker, hider=hider)
            if max(found.shape) > server_limits.LISTED_SIDE:
                raise ValueError(f"a browser plays maps of at most {server_limits.LISTED_SIDE} cells a side")

    def _listed_name(self, source: str) -> str:
        listed = [each.name for each in self.policies.values() if each.source == source]
        return listed[0] if listed else self._list_policy(_default_name(source), source)


def _name_and_source(entry: str) -> tuple[str, str]:
    name, equals, source = entry.partition("=")
    if not equals or "/" in name or os.sep in name:  # The "=" may be part of a path.
        return _default_name(entry), entry
    if not (name and source and printable(name) == name):
        raise ValueError(f"give a name and a source, as in mine=runs/seeker, not {entry!r}")
    return name, source


def _default_name(source: str) -> str:
    return Path(source.rpartition(":")[2]).stem or source
