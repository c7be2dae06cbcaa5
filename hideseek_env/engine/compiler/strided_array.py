"""How compiled code indexes a bundle's arrays: by strides, and with no negative indices.

Numba's own indexing multiplies the shape out and tests each index's sign, which was half of a step's work.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils, config
from numba.extending import lower_builtin, models, register_model
from numba.np import arrayobj


class StridedArray(types.Array):
    def __init__(self, array: Any, whole: bool, dense: bool = True) -> None:
        """`dense` says that the items of the last axis lie side by side, and `whole` that all do."""
        self.whole, self.dense = whole, dense
        name = f"table({array.dtype}, {array.ndim}d, whole={whole}, dense={dense}, mutable={array.mutable})"
        super().__init__(array.dtype, array.ndim, "A", readonly=not array.mutable, name=name)

    @property
    def key(self) -> str:
        return str(self.name)

    @property
    def mangling_args(self) -> tuple[str, list[Any]]:
        return "StridedArray", [self.dtype, self.ndim, self.whole, self.dense, self.mutable]


register_model(StridedArray)(models.ArrayModel)


def address(context: Any, builder: Any, kinds: Any, args: Any) -> Any:
    """Of the item that `args[1]` picks in the array `args[0]`."""
    array = context.make_array(kinds[0])(context, builder, args[0])
    several = isinstance(kinds[1], types.BaseTuple)
    values, parts = (cgutils.unpack_tuple(builder, args[1]), kinds[1]) if several else ([args[1]], [kinds[1]])
    index = [context.cast(builder, *each, types.int64) for each in zip(values, parts, strict=True)]
    found = cgutils.get_item_pointer(context, builder, kinds[0], array, index, boundscheck=config.BOUNDSCHECK)
    if not getattr(kinds[0], "whole", False) or len(index) < 2:
        return found
    # Counted through, an env and an agent are one number, which all arrays of agents share.
    seat = builder.add(builder.mul(index[0], builder.extract_value(array.shape, 1)), index[1])
    return cgutils.get_item_pointer(context, builder, kinds[0], array, [seat.type(0), seat, *index[2:]])


def _picks_one_item(table: StridedArray, index: Any) -> bool:
    parts = index if isinstance(index, types.BaseTuple) else [index]
    return len(parts) == table.ndim and all(isinstance(part, types.Integer) for part in parts)


@lower_builtin(operator.getitem, StridedArray, types.Integer)
@lower_builtin(operator.getitem, StridedArray, types.BaseTuple)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, index = signature.args
    if _picks_one_item(table, index):
        return arrayobj.load_item(context, builder, table, address(context, builder, signature.args, args))
    usual = (
        arrayobj.getitem_array_tuple if isinstance(index, types.BaseTuple) else arrayobj.getitem_arraynd_intp
    )
    return usual(context, builder, signature, args)


@lower_builtin(operator.setitem, StridedArray, types.Integer, types.Any)
@lower_builtin(operator.setitem, StridedArray, types.BaseTuple, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, index, kind = signature.args
    if not _picks_one_item(table, index):
        return arrayobj.setitem_array(context, builder, signature, args)
    value = context.cast(builder, args[2], kind, table.dtype)
    arrayobj.store_item(context, builder, table, value, address(context, builder, signature.args, args))
    return context.get_dummy_value()
