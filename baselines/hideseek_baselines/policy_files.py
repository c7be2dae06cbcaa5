"""The entry point `checkpoint`: a policy from whatever file or folder is named."""

from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

from hideseek_env.policy import Policy


def load(path: Path) -> Policy:
    """A prior is a JSON object. The trainer's files are archives, or folders of them."""
    if _is_json(path):
        from .human import Imitator

        return Imitator(path)
    from .learned import players

    return players.load(path)


def _is_json(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(256).removeprefix(BOM_UTF8).lstrip().startswith(b"{")
    return False
