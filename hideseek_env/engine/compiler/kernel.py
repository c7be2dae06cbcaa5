"""The decorators that mark kernels and their helpers, and the choice of how to link them.

All compiled code runs without Numba's runtime: it counts no references, and cannot allocate.
"""

import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import numba

from hideseek_env.engine.compile_notice import report_compile
from hideseek_env.engine.compiler.cache_key import cache_key
from hideseek_env.engine.compiler.disk_cache import load_or_compile
from hideseek_env.engine.compiler.slow_compiles import if_compile_is_slow

F = TypeVar("F", bound=Callable[..., Any])

TUNED_NUMBA = "0.68"


def choose_compiler(asked: str | None, numba_version: str) -> str:
    """Returns "tuned" or "portable". `asked` is the value of HIDESEEK_COMPILER."""
    can_tune = numba_version.startswith(f"{TUNED_NUMBA}.")
    if asked and asked not in ("portable", "tuned"):
        raise ValueError(f"HIDESEEK_COMPILER must be 'portable' or 'tuned', not {asked!r}")
    if asked == "tuned" and not can_tune:
        raise ValueError(f"HIDESEEK_COMPILER=tuned needs Numba {TUNED_NUMBA}, but this is {numba_version}")
    return asked or ("tuned" if can_tune else "portable")


COMPILER = choose_compiler(os.environ.get("HIDESEEK_COMPILER"), numba.__version__)

_linking = import_module(f"{__package__}.{COMPILER}_linking")
_is_inlined: dict[Any, bool] = {}  # By helper.
_COMPILING = threading.Lock()


def inline(function: F) -> F:
    """Marks a helper of kernels that is inlined into each caller, so constant arguments unroll its loops."""
    return _register(function, inlined=True)


def helper(function: F) -> F:
    """Marks a helper of kernels that stays a call, which keeps its code out of the hot loop."""
    return _register(function, inlined=False)


def _register(function: F, inlined: bool) -> F:
    _is_inlined[function] = inlined
    _linking.register_helper(function, inlined)
    return function


@contextmanager
def _few_collections() -> Iterator[None]:
    """A compile makes millions of objects, which Python's garbage collector would scan again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 200_000))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class Kernel:
    """Decorates a function that Python calls. It is compiled on first use, and releases the GIL.

    The machine code is cached on disk until a helper or a constant that the kernel uses changes.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: dict[
            tuple[Any, ...], tuple[Any, Any]
        ] = {}  # A dispatcher, and the code that it owns.

    def __call__(self, *args: Any) -> Any:
        return self.compiled_for(*args)(*args)

    def bind(self, *args: Any) -> Callable[[], Any]:
        """Returns the call with its arguments fixed, which then costs no type look-up."""
        return partial(self.compiled_for(*args), *args)

    def compiled_for(self, *args: Any) -> Callable[..., Any]:
        """Returns the machine code for these arguments' types. It does not check the types when called."""
        signature = tuple(numba.typeof(arg) for arg in args)
        with _COMPILING:
            if signature not in self._compiled:
                with (
                    if_compile_is_slow(partial(report_compile, self._function.__module__)),
                    _few_collections(),
                ):
                    self._compiled[signature] = self._compile(signature)
        return self._compiled[signature][1]

    def _compile(self, signature: tuple[Any, ...]) -> tuple[Any, Any]:
        if numba.config.DISABLE_JIT:
            raise RuntimeError(
                "hideseek cannot run with NUMBA_DISABLE_JIT=1, because its kernels use machine instructions "
                "and 64-bit overflow that plain Python lacks"
            )
        _linking.forget_helpers()  # They may have been compiled with constants that have changed since.
        options = {"nogil": True, **_linking.KERNEL_OPTIONS}
        compile_kernel = partial(_linking.compile_kernel, signature=signature)
        key = cache_key(self._function, _is_inlined, signature, COMPILER)
        if key and (cached := load_or_compile(self._function, key, options, compile_kernel)):
            return cached
        dispatcher = numba.jit(self._function, **options)
        return dispatcher, compile_kernel(dispatcher)
