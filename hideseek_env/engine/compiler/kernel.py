"""How kernels are compiled, cached and called.

All compiled code runs without Numba's runtime: it counts no references, and cannot allocate.
"""

import hashlib
import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba

from hideseek_env.engine.compiler.linking import OPTIONS, KernelCompiler, load_cached, register_helper

F = TypeVar("F", bound=Callable[..., Any])

_COMPILING = threading.Lock()


def inline(function: F) -> F:
    """A helper of kernels, pasted into each caller so that constant arguments unroll its loops."""
    register_helper(function, "alwaysinline")
    return function


def helper(function: F) -> F:
    """A helper of kernels that stays a call, and so out of the way of the hot loop."""
    register_helper(function, "noinline")
    return function


class Kernel:
    """Decorates a function that Python calls. It is compiled on first use, and releases the GIL.

    Numba's disk cache looks at a function's own file only, and two processes that store different
    signatures at once can swap them. So each signature is cached under a name of its own, which
    includes a digest of every source file in the kernel's folder and in the engine's. A kernel
    may use helpers and constants from those two folders alone.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._dispatchers: dict[tuple[Any, ...], Any] = {}

    def __call__(self, *args: Any) -> Any:
        return self.compiled_for(*args)(*args)

    def bind(self, *args: Any) -> Callable[[], Any]:
        """The call with its arguments fixed, which then costs no type look-up."""
        return partial(self.compiled_for(*args), *args)

    def compiled_for(self, *args: Any) -> Callable[..., Any]:
        """The machine code for arguments like these. It checks no types: pass it only their like."""
        signature = tuple(numba.typeof(arg) for arg in args)
        with _COMPILING:
            if signature not in self._dispatchers:
                self._dispatchers[signature] = self._compile(signature)
        return self._dispatchers[signature].get_overload(signature)

    def _compile(self, signature: tuple[Any, ...]) -> Any:
        source = self._function
        own = Path(inspect.getfile(source)).parent
        folders = (Path(__file__).parents[1], own, own.with_name("navigation"))
        target = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
        key = repr((signature, [_digest(folder) for folder in folders], target, numba.config.BOUNDSCHECK))
        renamed = FunctionType(source.__code__, source.__globals__, source.__name__)
        renamed.__qualname__ = f"{source.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        dispatcher = numba.jit(renamed, nogil=True, pipeline_class=KernelCompiler, **OPTIONS)
        with suppress(RuntimeError, OSError):  # No folder is writable: compile in every process.
            dispatcher.enable_caching()
            load_cached(dispatcher, signature)
        with suppress(OSError):  # The disk is full or the folder is gone, but the code is compiled.
            dispatcher.compile(signature)
        return dispatcher


@cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))).hexdigest()
