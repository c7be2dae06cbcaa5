"""Named arrays and numbers that compiled code receives as one pointer.

A named tuple of thirty arrays would be unpacked on every call from Python, and copied into every
call between helpers, which costs microseconds at run time and tens of seconds in the compiler.
"""

import hashlib
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from hideseek_env.engine.compiler.strided_array import StridedArray, make_array

_WORD = ir.IntType(64)
Constants = dict[int, list[tuple[int, int]]]  # By word: the bit of each set that fixes it, and its value.


class KernelArgs:
    """Holds arrays, integers, floats and other `KernelArgs`. Arrays may be written to, but not replaced.

    `usual` lists sets of usual values, by name: of an integer, or of the shape of a dense array's last axes.
    `specialization` has a bit for each set that holds. Code that reads sets through `specialized` has them as
    constants, so the compiler drops the branches of rules that are off, and unrolls loops.

    `alike` names arrays whose second axes are equally long, so that they share the arithmetic of an index.

    A member called `variant` is a `KernelArgs` whose members compiled code reads as if they were this one's.
    `with_variant` exchanges it, here and in the members that have one too, for another of the same type.
    All variants must agree in their usual values.
    """

    def __init__(
        self, usual: Sequence[Mapping[str, Any]] = (), alike: Sequence[str] = (), /, **members: Any
    ) -> None:
        if len({members[name].shape[1] for name in alike}) > 1:
            raise ValueError(f"the second axes of {', '.join(alike)} differ")
        words: list[int] = []
        constants: Constants = {}
        slots, holding = [], (1 << len(usual)) - 1
        for name, value in members.items():
            slots.append((name, len(words)))
            words += _words_of(value)
            if isinstance(value, KernelArgs):
                holding &= value.specialization
            for bit, values in enumerate(usual):
                for back, constant in _usual_words(value, values[name]) if name in values else ():
                    constants.setdefault(len(words) - back, []).append((1 << bit, constant))
                    holding &= ~((words[-back] != constant) << bit)
        table = np.array(words, np.int64)
        vars(self).update(members, _members=members, _hints=(usual, alike), _table=table)
        vars(self).update(address=table.ctypes.data, specialization=holding)
        vars(self).update(_slots=slots, _constants=constants)

    @cached_property
    def _type(self) -> "KernelArgsType":
        slots = [(name, _type_of(self._members[name]), start) for name, start in self._slots]
        return KernelArgsType(slots, self._constants, self._hints[1])

    if TYPE_CHECKING:  # At run time it would slow down every look-up.

        def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"KernelArgs cannot change: use replace({name}=...)")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(KernelArgs, *self._hints, **self._members), ()

    def replace(self, **members: Any) -> "KernelArgs":
        return KernelArgs(*self._hints, **{**self._members, **members})


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        # A read-only array is often a slice, and one env's must have the type of many envs'.
        whole = value.flags.c_contiguous and value.flags.writeable
        return StridedArray(
            numba.typeof(value), whole, whole or (value.ndim > 2 and value.strides[-1] == value.itemsize)
        )
    if isinstance(value, KernelArgs):
        return value._type
    return types.float64 if isinstance(value, float) else types.int64


def _words_of(value: Any) -> list[int]:
    if isinstance(value, np.ndarray):
        strides = value.strides
        if value.flags.c_contiguous:  # NumPy leaves the stride of an axis of length 1 to chance.
            strides = tuple(value.itemsize * math.prod(value.shape[1 + axis :]) for axis in range(value.ndim))
        return [value.ctypes.data, *value.shape, *strides]
    if isinstance(value, KernelArgs):
        return [value.address]
    return [*struct.unpack("q", struct.pack("d", value))] if isinstance(value, float) else [int(value)]


def _usual_words(value: Any, usual: Any) -> Iterator[tuple[int, int]]:
    """The words that a usual value fixes, counted back from the end of `_words_of`."""
    if not isinstance(value, np.ndarray):
        yield 1, usual
        return
    stride = value.itemsize
    for back, length in enumerate(reversed(usual), 1):
        stride *= length
        yield from ((value.ndim + back, length), (back + 1, stride))


class KernelArgsType(types.Type):
    def __init__(self, slots: list[tuple[str, Any, int]], constants: Constants, alike: Sequence[str]) -> None:
        self.slots = {name: (kind, start) for name, kind, start in slots}
        self.constants, self.alike = constants, alike
        self.variant, self.variant_start = self.slots.get("variant", (None, 0))
        digest = hashlib.sha256(
            repr(([(name, str(kind)) for name, kind, _ in slots], constants, alike)).encode()
        ).hexdigest()[:16]
        super().__init__(f"KernelArgs{digest}")  # The name goes into every symbol, so it is kept short.


@typeof_impl.register(KernelArgs)
def _typeof(kernel_args: KernelArgs, context: Any) -> KernelArgsType:
    return kernel_args._type


@register_model(KernelArgsType)
class _KernelArgsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        words = types.CPointer(types.int64)
        super().__init__(manager, kind, [("table", words), ("usual", types.int64), ("variant", words)])


def _value(builder: Any, *fields: Any) -> Any:
    value = ir.LiteralStructType([_WORD.as_pointer(), _WORD, _WORD.as_pointer()])(None)
    for index, field in enumerate(fields):
        value = builder.insert_value(value, field, index)
    return value


def unspecialized(builder: Any, kinds: Any, args: Any) -> list[Any]:
    """The arguments of a call that is not inlined. As every caller passes no sets, LLVM drops the field."""
    return [
        builder.insert_value(arg, _WORD(0), 1) if isinstance(kind, KernelArgsType) else arg
        for kind, arg in zip(kinds, args, strict=True)
    ]


@intrinsic
def specialized(typing: Any, kernel_args: Any, sets: Any) -> Any:
    """Makes these sets of usual values, a bit for each, constants in the caller and in what it inlines."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.insert_value(*args, 1)

    return kernel_args(kernel_args, types.int64), build


@intrinsic
def with_variant(typing: Any, kernel_args: Any, address: Any) -> Any:
    """The same arguments with the variant that has this `address`. Python must keep that variant alive."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.insert_value(args[0], builder.inttoptr(args[1], _WORD.as_pointer()), 2)

    return kernel_args(kernel_args, types.int64), build


def _interned(c: Any, text: str) -> Any:
    """A Python string that is made only at the first call, as making it takes longer than a short kernel."""
    module, builder = c.builder.module, c.builder
    kept = cgutils.add_global_variable(module, c.pyapi.pyobj, module.get_unique_name("interned"))
    kept.linkage, kept.initializer = "internal", c.pyapi.pyobj(None)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(kept))):
        kind = ir.FunctionType(c.pyapi.pyobj, [c.pyapi.cstring])
        intern = cgutils.get_or_insert_function(module, kind, "PyUnicode_InternFromString")
        builder.store(builder.call(intern, [c.context.insert_const_string(module, text)]), kept)
    return builder.load(kept)


@unbox(KernelArgsType)
def _unbox(kind: Any, kernel_args: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr(kernel_args, _interned(c, "address"))
    table = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    variant = c.builder.load(c.builder.gep(table, [_WORD(kind.variant_start)])) if kind.variant else _WORD(0)
    return NativeValue(_value(c.builder, table, _WORD(0), c.builder.inttoptr(variant, _WORD.as_pointer())))


@infer_getattr
class _MemberType(AttributeTemplate):
    key = KernelArgsType

    def generic_resolve(self, owner: KernelArgsType, name: str) -> Any:
        if name in owner.slots:
            return owner.slots[name][0]
        return owner.variant and self.generic_resolve(owner.variant, name)


@lower_getattr_generic(KernelArgsType)
def _read_member(context: Any, builder: Any, owner: KernelArgsType, value: Any, name: str) -> Any:
    table, usual, variant = (builder.extract_value(value, index) for index in range(3))
    if name not in owner.slots:
        owner, table = owner.variant, variant
    kind, start = owner.slots[name]

    def word(index: int, as_type: Any = _WORD) -> Any:
        loaded = builder.load(
            builder.bitcast(builder.gep(table, [_WORD(start + index)]), as_type.as_pointer())
        )
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))  # Lets loops hoist it.
        for bit, constant in owner.constants.get(start + index, ()):
            is_constant = builder.icmp_signed("!=", builder.and_(usual, _WORD(bit)), _WORD(0))
            loaded = builder.select(is_constant, _WORD(constant), loaded)
        return loaded

    if isinstance(kind, KernelArgsType):
        return _value(builder, word(0, _WORD.as_pointer()), usual, variant)
    if not isinstance(kind, StridedArray):
        return word(0, context.get_value_type(kind))
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    shape, strides = ([word(1 + part * kind.ndim + axis) for axis in range(kind.ndim)] for part in (0, 1))
    if name in owner.alike:
        shape[1] = word(owner.slots[owner.alike[0]][1] + 2 - start)
    if kind.dense:
        strides[-1] = _WORD(size)
    data = word(0, context.get_data_type(kind.dtype).as_pointer())
    return make_array(context, builder, kind, data, shape, strides)
