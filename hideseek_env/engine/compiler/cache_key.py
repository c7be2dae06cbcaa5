"""A kernel's cache key: a digest of the code and constants that it can reach, and of what compiles it.

Comments, docstrings and line numbers are left out. Functions and values are read from memory, as the compiler
reads them, so it does not matter where they were defined.
"""

import builtins
import dis
import hashlib
import re
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from hideseek_env.engine.compiler.processor import PROCESSOR

_LIBRARIES = ("llvmlite", "numba", "numpy")  # Their versions stand for their code, as Python's does.
_SETTINGS = ("BOUNDSCHECK", "ENABLE_AVX", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
_PLAIN_VALUES = (type(None), type(...), bool, int, float, complex, str, bytes, range, slice)
_INTRINSIC = type(intrinsic(lambda typing: None))
_READS_CONSTANT = frozenset(dis.hasconst)
_READS_ATTRIBUTE = {dis.opmap.get(name) for name in ("LOAD_ATTR", "LOAD_METHOD")}
_ATTRIBUTE_FLAG_BITS = int(sys.version_info >= (3, 12))
_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_STRING = r"\x22(?:\\.|[^\x22\\])*\x22|\x27(?:\\.|[^\x27\\])*\x27"  # In double or single quotes.
_DOCSTRING_STRING_OR_COMMENT = re.compile(rf"(?ms)^ *\x22\x22\x22.*?\x22\x22\x22$|({_STRING})|#[^\n]*")


def without_comments(source: str) -> str:
    """Strips comments, docstrings and blank lines from a file of this package, far faster than a parser."""
    lines = _DOCSTRING_STRING_OR_COMMENT.sub(r"\1", source).splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip())


# Read at import, since the files may change while this process runs their old code.
_COMPILER = [without_comments(file.read_text("utf-8")) for file in sorted(Path(__file__).parent.glob("*.py"))]


def cache_key(kernel: Any, helpers: Mapping[Any, bool], *more: Any) -> str | None:
    """Returns None if the kernel uses something whose compiled form cannot be told from its value.

    `helpers` says of each helper whether it is inlined. The key also covers the `repr` of `more`.
    """
    walk = _Walk(helpers)
    try:
        walk.function(kernel, compiled=True)
    except _UnknownValueError:
        return None
    versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
    settings = [getattr(numba.config, name, None) for name in _SETTINGS]
    text = repr((walk.functions, more, _COMPILER, versions, settings, PROCESSOR))
    return hashlib.sha256(text.encode()).hexdigest()[:24]


class _UnknownValueError(Exception):
    pass


class _Walk:
    """Describes all that a kernel can reach, in plain values."""

    def __init__(self, helpers: Mapping[Any, bool]) -> None:
        self.functions: list[Any] = []
        self._helpers = helpers
        self._numbers: dict[Any, int] = {}

    def _value(self, value: Any, compiled: bool) -> Any:
        """`compiled` is false inside an intrinsic, whose code runs in Python while the kernel is compiled."""
        if isinstance(value, FunctionType) and value in self._helpers:
            return self.function(value, compiled=True)
        if type(value) in _PLAIN_VALUES:
            return repr(value)
        if isinstance(value, _INTRINSIC):
            return "intrinsic", self.function(value.__wrapped__, compiled=False)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            content = hashlib.sha256(value.tobytes()).hexdigest()
            return type(value).__name__, repr(value.dtype), value.shape, value.strides, content
        if isinstance(value, tuple) or (isinstance(value, list) and not compiled):
            return getattr(value, "_fields", None), [self._value(member, compiled) for member in value]
        if isinstance(value, frozenset):
            return sorted(repr(self._value(member, compiled)) for member in value)
        if isinstance(value, np.dtype | numba.types.Type | ir.Type | ir.Constant):
            return repr(value)
        if isinstance(value, Enum):
            return value.name, self._value(type(value), compiled)
        if isinstance(value, ModuleType) and _is_library(value.__name__):
            return value.__name__
        return self._callable(value, compiled)

    def _callable(self, value: Any, compiled: bool) -> Any:
        module = getattr(value, "__module__", None) or ""
        if isinstance(value, np.ufunc) and vars(np).get(name := value.__name__) is value:
            return "numpy", name
        if isinstance(value, type | FunctionType | BuiltinFunctionType | type(np.sum)) and (
            _is_library(module) or module.partition(".")[0] in sys.stdlib_module_names
        ):
            return module, value.__qualname__
        if isinstance(value, FunctionType) and not compiled:
            return self.function(value, compiled=False)
        if isinstance(value, type):
            if issubclass(value, Enum):
                return [(name, self._value(each.value, compiled)) for name, each in value.__members__.items()]
            if issubclass(value, tuple) and hasattr(value, "_fields"):
                return module, value.__qualname__, value._fields
            if module.startswith(f"{__package__}."):
                return module, value.__qualname__
        raise _UnknownValueError  # Such as a function with its own `numba.njit` or `overload`.

    def function(self, function: Any, compiled: bool) -> int:
        """Describes the function in `functions` if it is new, and returns its index there."""
        if function not in self._numbers:
            number = self._numbers[function] = len(self.functions)
            self.functions.append(None)
            bound = [cell.cell_contents for cell in function.__closure__ or ()]
            self.functions[number] = (
                (function.__module__, function.__name__, self._helpers.get(function)),
                self._code(function.__code__, function.__globals__, compiled),
                self._value((*bound, function.__defaults__), compiled),
                self._value(tuple((function.__kwdefaults__ or {}).items()), compiled),
            )
        return self._numbers[function]

    def _code(self, code: CodeType, namespace: dict[str, Any], compiled: bool) -> Any:
        """Constants stand in place of their indices, which a docstring would shift."""
        instructions: list[Any] = []
        used: list[Any] = []
        module = None  # A module that the last instruction loaded. Only its named attribute matters.
        for operation, argument in _instructions(code):
            loaded = None
            if operation in _READS_CONSTANT:
                constant = code.co_consts[argument]
                is_code = isinstance(constant, CodeType)
                argument = (
                    self._code(constant, namespace, compiled) if is_code else self._value(constant, True)
                )
            elif operation == _LOAD_GLOBAL:
                name = code.co_names[argument >> 1]
                used.append(loaded := namespace.get(name, vars(builtins).get(name)))
            elif module and operation in _READS_ATTRIBUTE:
                used[-1] = loaded = getattr(module, code.co_names[argument >> _ATTRIBUTE_FLAG_BITS], None)
            module = loaded if isinstance(loaded, ModuleType) and not _is_library(loaded.__name__) else None
            instructions += operation, argument
        arguments = (code.co_argcount, code.co_kwonlyargcount, code.co_varnames, code.co_freevars)
        values = [self._value(value, compiled) for value in used]
        stars = code.co_flags & 0b1100  # Whether it has *args and **kwargs.
        return instructions, code.co_names, code.co_exceptiontable, arguments, stars, values


def _instructions(code: CodeType) -> Iterator[tuple[int, Any]]:
    """The operations and their arguments. `dis.get_instructions` would add a tenth to a warm start."""
    high = 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == dis.EXTENDED_ARG:
            high = (high | low) << 8
        elif operation:  # 0 is an empty slot of the interpreter's inline cache.
            yield operation, high | low
            high = 0


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
