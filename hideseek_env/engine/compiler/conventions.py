"""What both ways of linking share: the compiler's options, and the types that helpers receive."""

from typing import Any

from numba import types

# Without Numba's runtime (`_nrt`), compiled code counts no references and cannot allocate.
OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


def widened(kind: Any) -> Any:
    """The type that a helper receives. Every integer becomes an int64, except a uint64 (a random word)."""
    if isinstance(kind, types.Integer) and kind != types.uint64:
        return types.int64
    if isinstance(kind, types.BaseTuple):
        return types.Tuple([widened(member) for member in kind])
    return types.unliteral(kind)
