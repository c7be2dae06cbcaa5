"""Named arrays and numbers that compiled code receives as one pointer.

A named tuple of thirty arrays would be unpacked on every call from Python, and copied into every
call between helpers, which costs microseconds at run time and tens of seconds in the compiler.
"""

import hashlib
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)


class Bundle:
    """Holds arrays, integers, floats and other bundles. Arrays may be written to, but never replaced."""

    def __init__(self, **members: Any) -> None:
        words: list[int] = []
        slots = []
        for name, value in members.items():
            start = len(words)
            if isinstance(value, Bundle):
                kind = value._numba_type_
                words.append(value._address)
            elif isinstance(value, np.ndarray):
                kind = numba.typeof(value)
                if not kind.mutable:  # So that a slice of one env is the same type as a slice of many.
                    kind = kind.copy(layout="A")
                words += [value.ctypes.data, *value.shape, *value.strides]
            elif isinstance(value, float):
                kind = types.float64
                words.append(int(np.float64(value).view(np.int64)))
            else:
                kind = types.int64
                words.append(int(value))
            slots.append((name, kind, start))
        table = np.array(words, np.int64)
        vars(self).update(members, _members=members, _table=table, _address=table.ctypes.data)
        vars(self)["_numba_type_"] = _BundleType(tuple(slots))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a bundle cannot change: use replace({name}=...)")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Bundle, **self._members), ()

    def replace(self, **members: Any) -> "Bundle":
        return Bundle(**{**self._members, **members})


class _BundleType(types.Type):
    def __init__(self, slots: tuple[tuple[str, Any, int], ...]) -> None:
        self.slots = {name: (kind, start) for name, kind, start in slots}
        super().__init__(f"Bundle({', '.join(f'{name}: {kind}' for name, kind, _ in slots)})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        """A digest, as the full name would make every symbol kilobytes long."""
        return f"Bundle{hashlib.sha256(self.name.encode()).hexdigest()[:16]}", ()


@register_model(_BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_BundleType)
def _unbox(kind: Any, bundle: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(bundle, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _MemberType(AttributeTemplate):
    key = _BundleType

    def generic_resolve(self, bundle: _BundleType, name: str) -> Any:
        return bundle.slots[name][0] if name in bundle.slots else None


@lower_getattr_generic(_BundleType)
def _read_member(context: Any, builder: Any, bundle: _BundleType, table: Any, name: str) -> Any:
    kind, start = bundle.slots[name]

    def word(index: int, as_type: Any = _WORD) -> Any:
        value = builder.load(
            builder.bitcast(builder.gep(table, [_WORD(start + index)]), as_type.as_pointer())
        )
        value.set_metadata("invariant.load", builder.module.add_metadata([]))  # Lets loops hoist it.
        return value

    if not isinstance(kind, types.Array):
        return word(0, context.get_value_type(kind))
    array = context.make_array(kind)(context, builder)
    populate_array(
        array,
        data=word(0, array.data.type),
        shape=[word(1 + axis) for axis in range(kind.ndim)],
        strides=[word(1 + kind.ndim + axis) for axis in range(kind.ndim)],
        itemsize=context.get_abi_sizeof(context.get_data_type(kind.dtype)),
        meminfo=None,
    )
    return array._getvalue()
