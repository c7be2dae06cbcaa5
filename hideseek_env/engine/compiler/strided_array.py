"""How compiled code indexes the arrays of `KernelArgs`: by strides, and with no negative indices.

Numba's own indexing multiplies the shape out and tests each index's sign, which was half of a step's work.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils, config
from numba.extending import lower_builtin, models, register_model


class StridedArray(types.Array):
    def __init__(self, array: Any, whole: bool, dense: bool = True) -> None:
        """`dense` says that the items of the last axis lie side by side, and `whole` that all do."""
        self.whole, self.dense = whole, dense
        name = f"strided({array.dtype}, {array.ndim}d, whole={whole}, dense={dense}, mutable={array.mutable})"
        super().__init__(array.dtype, array.ndim, "A", readonly=not array.mutable, name=name)

    @property
    def key(self) -> str:
        return str(self.name)

    @property
    def mangling_args(self) -> tuple[str, list[Any]]:
        return "StridedArray", [self.dtype, self.ndim, self.whole, self.dense, self.mutable]


register_model(StridedArray)(models.ArrayModel)


def make_array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any], strides: list[Any]) -> Any:
    """Returns an array over memory that it does not own."""
    array, count = cgutils.create_struct_proxy(kind)(context, builder), context.get_constant(types.intp, 1)
    for length in shape:
        count = builder.mul(count, length, flags=["nsw"])
    array.data, array.nitems = builder.bitcast(data, array.data.type), count
    array.itemsize = count.type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    array.shape, array.strides = (cgutils.pack_array(builder, each, count.type) for each in (shape, strides))
    return array._getvalue()  # Documented, despite its name.


def address(context: Any, builder: Any, kinds: Any, args: Any) -> Any:
    """The address of the item that `args[1]` picks in the array `args[0]`."""
    array = context.make_array(kinds[0])(context, builder, args[0])
    several = isinstance(kinds[1], types.BaseTuple)
    values, parts = (cgutils.unpack_tuple(builder, args[1]), kinds[1]) if several else ([args[1]], [kinds[1]])
    index = [context.cast(builder, *each, types.int64) for each in zip(values, parts, strict=True)]
    found = cgutils.get_item_pointer(context, builder, kinds[0], array, index, boundscheck=config.BOUNDSCHECK)
    if not getattr(kinds[0], "whole", False) or len(index) < 2:
        return found
    # The env and the agent become one flat index, which LLVM works out once for all arrays of agents.
    flat = builder.add(builder.mul(index[0], builder.extract_value(array.shape, 1)), index[1])
    return cgutils.get_item_pointer(context, builder, kinds[0], array, [flat.type(0), flat, *index[2:]])


def _picks_one_item(array: StridedArray, index: Any) -> bool:
    parts = index if isinstance(index, types.BaseTuple) else [index]
    return len(parts) == array.ndim and all(isinstance(part, types.Integer) for part in parts)


def _as_plain_array(operation: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Leaves an operation on a slice to Numba."""
    array, *others = signature.args
    plain = types.Array(array.dtype, array.ndim, "A", readonly=not array.mutable)
    return context.get_function(operation, signature.return_type(plain, *others))(builder, args)


@lower_builtin(operator.getitem, StridedArray, types.Integer)
@lower_builtin(operator.getitem, StridedArray, types.BaseTuple)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array, index = signature.args
    if not _picks_one_item(array, index):
        return _as_plain_array(operator.getitem, context, builder, signature, args)
    return context.unpack_value(builder, array.dtype, address(context, builder, signature.args, args))


@lower_builtin(operator.setitem, StridedArray, types.Integer, types.Any)
@lower_builtin(operator.setitem, StridedArray, types.BaseTuple, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array, index, kind = signature.args
    if not _picks_one_item(array, index):
        return _as_plain_array(operator.setitem, context, builder, signature, args)
    value = context.cast(builder, args[2], kind, array.dtype)
    context.pack_value(builder, array.dtype, value, address(context, builder, signature.args, args))
    return context.get_dummy_value()
