"""Loads a policy from a file or folder. This is the entry point `checkpoint`."""

from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

from hideseek_env.policy import Policy


def load(path: Path) -> Policy:
    """Loads a JSON file as a population or a prior, and anything else as a learned player."""
    if _is_json(path):
        from .human import Imitator, Persona
        from .human.persona.population import is_population

        return Persona(path) if is_population(path) else Imitator(path)
    from .learned import players

    return players.load(path)


def _is_json(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(256).removeprefix(BOM_UTF8).lstrip().startswith(b"{")
    return False
