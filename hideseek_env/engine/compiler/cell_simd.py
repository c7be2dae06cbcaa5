"""Vector instructions over many packed cells at once. A comparison gives a set, with a bit a cell."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hideseek_env.engine.compiler.intrinsics import BYTE, HALF, LANE, WORD, all_lanes, call_llvm, pointer
from hideseek_env.engine.state import FARTHEST_OFFSET

MAP_SPACING = 4096  # More than any map's side. Cells of different envs are told apart by multiples of it.
_PAIR = types.UniTuple(types.int64, 2)


def _load(context: Any, builder: Any, kinds: Any, args: Any, item: Any, lanes: int) -> Any:
    """So many items from `args[0][args[1]]` on."""
    size = WORD(lanes * item.width // 8)
    at = pointer(context, builder, types.void(*kinds), args, ir.VectorType(item, lanes), size)
    return builder.load(at, align=1)


def _as_set(builder: Any, lanes: Any) -> Any:
    return builder.zext(builder.bitcast(lanes, ir.IntType(lanes.type.count)), WORD)


@intrinsic
def eight_within(typing: Any, cells: Any, index: Any, middle: Any, radius: Any) -> Any:
    """Which of the eight cells from `cells[index]` on lie in a square round a cell."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded, halves = _load(context, builder, signature.args, args, LANE, 8), ir.VectorType(HALF, 16)
        radius = all_lanes(builder, args[3], halves)
        corner = builder.sub(builder.bitcast(all_lanes(builder, args[2], loaded.type), halves), radius)
        from_corner = builder.sub(builder.bitcast(loaded, halves), corner)
        beyond = call_llvm(builder, "llvm.usub.sat.v16i16", from_corner, builder.add(radius, radius))
        beyond = builder.bitcast(beyond, loaded.type)
        return _as_set(builder, builder.icmp_unsigned("==", beyond, beyond.type(None)))

    return types.int64(cells, index, types.int64, types.int64), build


@intrinsic
def eight_among(typing: Any, cells: Any, index: Any, others: Any, length: Any) -> Any:
    """Which of the eight cells from `cells[index]` on are among so many from `cells[others]` on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded = _load(context, builder, signature.args, args, LANE, 8)
        first = pointer(context, builder, signature, (args[0], args[2]), LANE, builder.mul(args[3], WORD(4)))
        found = cgutils.alloca_once_value(builder, loaded.type(None))
        with cgutils.for_range(builder, args[3]) as loop:
            other = all_lanes(builder, builder.load(builder.gep(first, [loop.index])), loaded.type)
            equal = builder.sext(builder.icmp_unsigned("==", loaded, other), loaded.type)
            builder.store(builder.or_(builder.load(found), equal), found)
        return _as_set(builder, builder.icmp_signed("<", builder.load(found), loaded.type(None)))

    return types.int64(cells, _PAIR, _PAIR, types.int64), build


@intrinsic
def narrow_to_bytes(typing: Any, cells: Any, index: Any, rows: Any, cols: Any) -> Any:
    """Writes the 32 cells from `cells[index]` on as a byte in `rows` and one in `cols`, which wrap round.

    `MAP_SPACING` becomes a quarter of a byte's range, so that neighbouring envs seldom seem to meet.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        loaded, short = _load(context, builder, signature.args, args, LANE, 32), ir.VectorType(BYTE, 32)
        for shift, kind, array in zip((0, 16), signature.args[2:], args[2:], strict=True):
            half = builder.lshr(loaded, loaded.type([shift] * 32))
            quarters = builder.udiv(half, loaded.type([MAP_SPACING // 64] * 32))
            half = builder.add(half, builder.and_(quarters, loaded.type([0b11000000] * 32)))
            at = pointer(context, builder, types.void(kind, types.int64), (array, args[1]), short, WORD(32))
            builder.store(builder.trunc(half, short), at, align=1)

    return types.void(cells, types.int64, rows, cols), build


@intrinsic
def pairs_within(typing: Any, rows: Any, cols: Any, first: Any, second: Any, radius: Any) -> Any:
    """Of the 64 narrowed cells from `first` on, those near the same lane's from `second` on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kinds, from_corners = (signature.args[0], types.int64), []
        radius = all_lanes(builder, args[4], ir.VectorType(BYTE, 64))
        for array in args[:2]:
            middles, others = (_load(context, builder, kinds, (array, at), BYTE, 64) for at in args[2:4])
            from_corners.append(builder.sub(others, builder.sub(middles, radius)))
        farther = call_llvm(builder, "llvm.umax.v64i8", *from_corners)
        return _as_set(builder, builder.icmp_unsigned("<=", farther, builder.add(radius, radius)))

    return types.int64(rows, cols, types.int64, types.int64, types.int64), build


@intrinsic
def store_offsets(typing: Any, target: Any, at: Any, listed: Any, index: Any, cell: Any) -> Any:
    """Writes five offsets from a packed cell, and a byte more, from 16-bit (1, row, col) or (0, 0, 0)."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        halves, zeros = ir.VectorType(HALF, 16), ir.VectorType(HALF, 16)(None)
        cells = _load(context, builder, signature.args[2:4], args[2:4], HALF, 16)
        origin = builder.bitcast(all_lanes(builder, args[4], ir.VectorType(LANE, 8)), halves)
        zero_row_col = [(16, lane & 8, 1 + (lane & 8))[lane % 3] for lane in range(16)]
        origin = builder.shuffle_vector(origin, zeros, ir.VectorType(LANE, 16)(zero_row_col))
        origin = builder.and_(origin, builder.sext(builder.icmp_signed(">", cells, zeros), halves))
        middle = halves([FARTHEST_OFFSET if lane % 3 else 0 for lane in range(16)])
        offsets = call_llvm(builder, "llvm.usub.sat.v16i16", builder.add(cells, middle), origin)
        offsets = call_llvm(builder, "llvm.umin.v16i16", offsets, halves([2 * FARTHEST_OFFSET] * 16))
        offsets = builder.trunc(offsets, ir.VectorType(BYTE, 16))
        builder.store(offsets, pointer(context, builder, signature, args, offsets.type, WORD(16)), align=1)

    return types.void(target, at, listed, index, types.int64), build
