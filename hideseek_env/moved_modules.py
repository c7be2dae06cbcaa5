"""Keeps released import paths working after their modules have moved."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each old path has the new one, and the names that changed as the module moved.
MOVED: dict[str, tuple[str, dict[str, str]]] = {
    "hideseek_env.arena.likeness": ("hideseek_env.likeness", {}),
    "hideseek_env.arena.spreadsheet": ("hideseek_env.arena.comparison_csv", {}),
    "hideseek_env.batch": ("hideseek_env.api.batch", {}),
    "hideseek_baselines.human.cloned.player": ("hideseek_baselines.human.cloned.cloned_seeker", {}),
    "hideseek_baselines.human.command": ("hideseek_baselines.human.fit_command", {}),
    "hideseek_baselines.learned.command": ("hideseek_baselines.training.train_command", {}),
    "hideseek_baselines.oracle.command": ("hideseek_baselines.oracle.solve_command", {}),
    "hideseek_baselines.oracle.player": ("hideseek_baselines.oracle.oracle_policy", {}),
    "hideseek_baselines.scripted.base": ("hideseek_env.policy_kit", {}),
    # Compiled policies imported these before there was a kit for them.
    "hideseek_env.engine.bundle": ("hideseek_env.engine.compiler.kernel_args", {"Bundle": "KernelArgs"}),
    "hideseek_env.engine.jit": ("hideseek_env.engine.compiler.kernel", {}),
    "hideseek_env.engine.words": ("hideseek_env.engine.compiler.intrinsics", {}),
    "hideseek_env.engine.chance": (
        "hideseek_env.engine.rng",
        {"scramble": "random_word", "below": "random_below"},
    ),
}


class _MovedModuleImporter:
    """An import hook that makes a module of an old path, with the public names of the new one."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        path, renamed = MOVED[module.__name__]
        names = vars(importlib.import_module(path))
        vars(module).update({name: value for name, value in names.items() if not name.startswith("_")})
        vars(module).update({old: names[new] for old, new in renamed.items()})


def reexports(package: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for a package that offers names of a higher layer, and imports them on first use."""

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name]), name)

    return get


def install() -> None:
    sys.meta_path.append(_MovedModuleImporter())
