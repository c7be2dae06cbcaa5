"""The usual 7 by 7 frame as one word, a byte for each row, and vector instructions over all its cells."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .state import FARTHEST_OFFSET, OBSERVED_HEAT
from .words import BYTE, WORD, call_llvm, pointer

SQUARE_RADIUS, SQUARE_SIDE = 3, 7
_LANE = ir.IntType(32)
_CELLS = ir.VectorType(BYTE, 64)
_WITHOUT_GAPS = ir.VectorType(_LANE, 64)([(cell // 7 * 8 + cell % 7) % 64 for cell in range(64)])


def _rows(context: Any, builder: Any, signature: Any, args: Any, item: Any) -> list[Any]:
    """Pointers to `array[index]` and to the same place in the six rows below."""
    first = pointer(context, builder, signature, args, BYTE)
    array = context.make_array(signature.args[0])(context, builder, args[0])
    stride = cgutils.unpack_tuple(builder, array.strides)[-2]
    return [
        builder.bitcast(builder.gep(first, [builder.mul(stride, WORD(row))]), item.as_pointer())
        for row in range(SQUARE_SIDE)
    ]


def _gather(builder: Any, rows: list[Any], item: Any) -> Any:
    vector = ir.VectorType(item, 8)(None)
    for row, address in enumerate(rows):
        vector = builder.insert_element(vector, builder.load(address, align=1), _LANE(row))
    return vector


def _all_lanes(builder: Any, value: Any, item: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(item, lanes)(None), builder.trunc(value, item), _LANE(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_LANE, lanes)(None))


def _as_bytes(builder: Any, square: Any, value: Any, shuffle: Any = None) -> Any:
    """`value` for each set bit, else 0."""
    cells = shuffle.constant if shuffle else [_LANE(cell) for cell in range(64)]
    rows = builder.bitcast(square, ir.VectorType(BYTE, 8))
    rows = builder.shuffle_vector(
        rows, rows, ir.VectorType(_LANE, 64)([cell.constant // 8 for cell in cells])
    )
    bits = _CELLS([1 << cell.constant % 8 for cell in cells])
    chosen = builder.sext(builder.icmp_unsigned("==", builder.and_(rows, bits), bits), _CELLS)
    return builder.and_(chosen, _all_lanes(builder, value, BYTE, 64))


@intrinsic
def load_square(typing: Any, layers: Any, index: Any, shift: Any) -> Any:
    """Seven bits from each of seven rows, `shift` bits into the byte `layers[index]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        half = ir.IntType(16)
        rows = _gather(builder, _rows(context, builder, signature, args, half), half)
        rows = builder.trunc(
            builder.lshr(rows, _all_lanes(builder, args[2], half, 8)), ir.VectorType(BYTE, 8)
        )
        return builder.and_(builder.bitcast(rows, WORD), WORD(0x7F7F7F7F7F7F7F))

    return types.int64(layers, index, types.int64), build


@intrinsic
def store_square(typing: Any, array: Any, index: Any, square: Any) -> Any:
    """Writes the square as 49 bytes of 0 or 1. It spills 7 more."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cells = _as_bytes(builder, args[2], WORD(1), _WITHOUT_GAPS)
        cells = builder.shuffle_vector(cells, cells, ir.VectorType(_LANE, 56)(list(range(56))))
        builder.store(cells, pointer(context, builder, signature, args, cells.type, WORD(56)), align=1)

    return types.void(array, index, types.int64), build


@intrinsic
def store_rows(typing: Any, array: Any, index: Any, square: Any) -> Any:
    """Writes the square as seven 32-bit rows."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = builder.zext(builder.bitcast(args[2], ir.VectorType(BYTE, 8)), ir.VectorType(_LANE, 8))
        rows = builder.shuffle_vector(rows, rows, ir.VectorType(_LANE, 7)(list(range(7))))
        builder.store(rows, pointer(context, builder, signature, args, rows.type, WORD(28)), align=4)

    return types.void(array, index, types.int64), build


@intrinsic
def add_and_copy(typing: Any, grid: Any, corner: Any, target: Any, at: Any, square: Any, amount: Any) -> Any:
    """Adds, saturating, to a square's cells in a grid of heat, and writes all 49 to `target[at]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = _rows(context, builder, signature, args, WORD)
        cells = builder.bitcast(_gather(builder, rows, WORD), _CELLS)
        cells = call_llvm(builder, "llvm.sadd.sat.v64i8", cells, _as_bytes(builder, args[4], args[5]))
        words = builder.bitcast(cells, ir.VectorType(WORD, 8))
        for row, address in enumerate(rows):
            builder.store(builder.extract_element(words, _LANE(row)), address, align=1)

        cells = _clipped_and_raised(builder, cells, OBSERVED_HEAT)
        start = pointer(
            context, builder, signature.replace(args=signature.args[2:]), args[2:], BYTE, WORD(49)
        )
        for first, size in ((0, 16), (14, 16), (28, 16), (41, 8)):  # Two rows close their gap in a register.
            lanes = [cell // 7 * 8 + cell % 7 for cell in range(first, first + min(size, 14))]
            lanes = ir.VectorType(_LANE, size)((lanes + lanes)[:size])
            to = builder.bitcast(builder.gep(start, [WORD(first)]), ir.VectorType(BYTE, size).as_pointer())
            builder.store(builder.shuffle_vector(cells, cells, lanes), to, align=1)

    return types.void(grid, corner, target, at, types.int64, types.int64), build


@intrinsic
def store_offsets(typing: Any, target: Any, at: Any, listed: Any, row: Any, col: Any) -> Any:
    """Writes five observed offsets, and a byte more, from a list of 16-bit (1, row, col) or (0, 0, 0)."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        half = ir.IntType(16)
        halves = ir.VectorType(half, 16)
        data = context.make_array(signature.args[2])(context, builder, args[2]).data
        cells = builder.load(builder.bitcast(data, halves.as_pointer()), align=2)
        origin = halves(None)
        for lane in (1, 2):
            origin = builder.insert_element(origin, builder.trunc(args[2 + lane], half), _LANE(lane))
        origin = builder.shuffle_vector(origin, origin, ir.VectorType(_LANE, 16)([i % 3 for i in range(16)]))
        offsets = builder.select(
            builder.icmp_signed("==", cells, halves(None)), cells, builder.sub(cells, origin)
        )
        offsets = _clipped_and_raised(builder, offsets, FARTHEST_OFFSET)
        offsets = builder.sub(offsets, halves([0 if i % 3 else FARTHEST_OFFSET for i in range(16)]))
        offsets = builder.trunc(offsets, ir.VectorType(BYTE, 16))
        builder.store(offsets, pointer(context, builder, signature, args, offsets.type, WORD(16)), align=1)

    return types.void(target, at, listed, types.int64, types.int64), build


def _clipped_and_raised(builder: Any, values: Any, bound: int) -> Any:
    kind = f"v{values.type.count}{values.type.element}"
    low, high = (values.type([value] * values.type.count) for value in (-bound, bound))
    values = call_llvm(builder, f"llvm.smax.{kind}", values, low)
    return builder.add(call_llvm(builder, f"llvm.smin.{kind}", values, high), high)
