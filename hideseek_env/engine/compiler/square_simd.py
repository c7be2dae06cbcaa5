"""The usual 7 by 7 frame as one word, a byte for each row, and vector instructions over all its cells."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from hideseek_env.engine.compiler.intrinsics import BYTE, HALF, LANE, WORD, all_lanes, call_llvm, pointer
from hideseek_env.engine.compiler.processor import FEATURES
from hideseek_env.engine.state import FARTHEST_OFFSET, OBSERVED_HEAT

SQUARE_RADIUS, SQUARE_SIDE = 3, 7
SQUARE_CELLS = SQUARE_SIDE**2
_ROWS, _CELLS = ir.VectorType(BYTE, 8), ir.VectorType(BYTE, 64)
_WORDS = ir.VectorType(WORD, 4)
_BITS = [cell // 7 * 8 + cell % 7 for cell in range(SQUARE_CELLS)]  # Each cell's place in a word.


class _Surroundings(types.Type):
    """A `SQUARE` in a vector register, once in each half."""

    def __init__(self) -> None:
        super().__init__("surroundings")


@register_model(_Surroundings)
class _SurroundingsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORDS)


_SURROUNDINGS = _Surroundings()


def _rows(builder: Any, first: Any, stride: Any, item: Any) -> list[Any]:
    """Pointers to a byte, and to the same place in the six rows below."""
    return [
        builder.bitcast(builder.gep(first, [builder.mul(stride, WORD(row))]), item.as_pointer())
        for row in range(SQUARE_SIDE)
    ]


def _side_by_side(builder: Any, values: list[Any], lanes: int) -> Any:
    vector = ir.VectorType(values[0].type, lanes)(None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, LANE(lane))
    return vector


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(LANE, len(lanes))(list(lanes)))


def _store(builder: Any, vector: Any, start: Any, offset: int = 0) -> None:
    at = builder.gep(start, [WORD(offset)])
    builder.store(vector, builder.bitcast(at, vector.type.as_pointer()), align=1)


def _second_pointer(context: Any, builder: Any, signature: Any, args: Any, to: Any, size: int) -> Any:
    """`pointer` for the array and index that follow the first."""
    return pointer(context, builder, signature.replace(args=signature.args[2:]), args[2:], to, WORD(size))


def _clipped(builder: Any, values: Any, low: int, high: int) -> Any:
    kind, lanes = values.type, values.type.count
    values = call_llvm(builder, f"llvm.smax.v{lanes}{kind.element}", values, kind([low] * lanes))
    return call_llvm(builder, f"llvm.smin.v{lanes}{kind.element}", values, kind([high] * lanes))


def _are_set(builder: Any, words: Any, bits: Any) -> Any:
    """A lane for each of these bits of one or two squares, or for None, which is never set."""
    rows = builder.bitcast(words, ir.VectorType(BYTE, 32))
    # Each half of the register has a copy to pick from.
    rows = _pick(builder, rows, [(bit or 0) // 8 + (lane & 16) for lane, bit in enumerate(bits)])
    singled_out = builder.and_(rows, rows.type([0 if bit is None else 1 << bit % 8 for bit in bits]))
    return builder.icmp_unsigned("!=", singled_out, rows.type(None))


@intrinsic
def load_square(typing: Any, layers: Any, index: Any, shift: Any) -> Any:
    """Seven bits from each of seven rows, `shift` bits into the byte `layers[index]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        stride = cgutils.unpack_tuple(builder, array.strides)[-2]
        rows = _rows(builder, pointer(context, builder, signature, args, BYTE), stride, HALF)
        rows = _side_by_side(builder, [builder.load(row, align=1) for row in rows], 8)
        rows = builder.lshr(rows, all_lanes(builder, args[2], rows.type))
        return builder.and_(builder.bitcast(builder.trunc(rows, _ROWS), WORD), WORD(0x7F7F7F7F7F7F7F))

    return types.int64(layers, index, types.int64), build


def _store_planes(builder: Any, start: Any, words: Any, planes: int, size: int) -> None:
    bits = [64 * plane + bit for plane in range(planes) for bit in _BITS]
    for first in range(0, size, 64):
        chosen = (bits[first:] + [None] * 64)[: min(64, size - first)]
        cells = builder.zext(_are_set(builder, words, chosen), ir.VectorType(BYTE, len(chosen)))
        _store(builder, cells, start, first)


@intrinsic
def store_square(typing: Any, array: Any, index: Any, square: Any) -> Any:
    """Writes the square as 49 bytes of 0 or 1. It overwrites the next 7 too."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = pointer(context, builder, signature, args, BYTE, WORD(56))
        _store_planes(builder, start, all_lanes(builder, args[2], _WORDS), 1, 56)

    return types.void(array, index, types.int64), build


@intrinsic
def store_first_planes(typing: Any, array: Any, index: Any, around: Any) -> Any:
    """Writes walls and sight like `store_square`, and then two planes of zeros: no opponent, no mate."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = pointer(context, builder, signature, args, BYTE, WORD(4 * SQUARE_CELLS))
        _store_planes(builder, start, args[2], 2, 4 * SQUARE_CELLS)

    return types.void(array, index, around), build


@intrinsic
def surroundings(typing: Any, squares: Any, index: Any, in_view: Any) -> Any:
    """Loads a `SQUARE`, and narrows its sight to a square."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = pointer(context, builder, signature, args, ir.VectorType(WORD, 2), WORD(16))
        kept = builder.or_(all_lanes(builder, args[2], _WORDS), _WORDS([-1, 0] * 2))
        return builder.and_(_pick(builder, builder.load(at, align=8), (0, 1, 0, 1)), kept)

    return _SURROUNDINGS(squares, index, types.int64), build


@intrinsic
def store_rows(typing: Any, array: Any, index: Any, around: Any) -> Any:
    """Writes the sight as seven 32-bit rows, and one of 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cells = builder.bitcast(args[2], ir.VectorType(BYTE, 32))
        lanes = [8 + i // 4 + (i & 16) if i % 4 == 0 and i < 28 else 32 for i in range(32)]
        rows = builder.shuffle_vector(cells, cells.type(None), ir.VectorType(LANE, 32)(lanes))
        _store(builder, rows, pointer(context, builder, signature, args, BYTE, WORD(32)))

    return types.void(array, index, around), build


def _load_heat(context: Any, builder: Any, signature: Any, args: Any) -> tuple[list[Any], Any]:
    """Pointers to seven rows of eight cells, and their values. Doubles load in fewer instructions."""
    span = builder.add(builder.mul(args[4], WORD(SQUARE_SIDE - 1)), WORD(8))
    rows = _rows(builder, pointer(context, builder, signature, args, BYTE, span), args[4], ir.DoubleType())
    return rows, _side_by_side(builder, [builder.load(row, align=1) for row in rows], 8)


def _observe_heat(context: Any, builder: Any, signature: Any, args: Any, words: Any) -> None:
    cells = _clipped(builder, builder.bitcast(words, _CELLS), -OBSERVED_HEAT, OBSERVED_HEAT)
    cells = builder.add(cells, _CELLS([OBSERVED_HEAT] * 64))
    start = _second_pointer(context, builder, signature, args, BYTE, SQUARE_CELLS)
    if "+avx512vbmi" in FEATURES:  # One instruction picks any bytes.
        _store(builder, _pick(builder, cells, _BITS[:32]), start)
        _store(builder, _pick(builder, cells, _BITS[-32:]), start, SQUARE_CELLS - 32)
        return
    for first in (0, 14, 28):  # Each store packs two rows. The next overwrites its two extra bytes.
        _store(builder, _pick(builder, cells, (_BITS[first : first + 14] * 2)[:16]), start, first)
    _store(builder, _pick(builder, cells, _BITS[-8:]), start, SQUARE_CELLS - 8)


@intrinsic
def copy_heat(typing: Any, heat: Any, corner: Any, obs: Any, at: Any, stride: Any) -> Any:
    """Writes the 49 cells from `heat[corner]` on to `obs[at]`, as they are observed."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _observe_heat(context, builder, signature, args, _load_heat(context, builder, signature, args)[1])

    return types.void(heat, corner, obs, at, types.int64), build


@intrinsic
def add_and_copy_heat(
    typing: Any, heat: Any, corner: Any, obs: Any, at: Any, stride: Any, around: Any, spared: Any, amount: Any
) -> Any:
    """`copy_heat` after it adds, saturating, to the cells in sight that are neither walls nor spared."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        around, spared, amount = args[5:]
        blocked = builder.or_(_pick(builder, around, (0, 0, 2, 2)), all_lanes(builder, spared, _WORDS))
        empty = builder.and_(_pick(builder, around, (1, 1, 3, 3)), builder.not_(blocked))
        chosen = builder.sext(_are_set(builder, empty, range(64)), _CELLS)
        amounts = builder.and_(chosen, all_lanes(builder, amount, _CELLS))
        rows, words = _load_heat(context, builder, signature, args)
        cells = call_llvm(builder, "llvm.sadd.sat.v64i8", builder.bitcast(words, _CELLS), amounts)
        words = builder.bitcast(cells, words.type)
        for row, address in enumerate(rows):
            builder.store(builder.extract_element(words, LANE(row)), address, align=1)
        _observe_heat(context, builder, signature, args, words)

    return types.void(heat, corner, obs, at, types.int64, around, types.int64, types.int64), build


@intrinsic
def store_offsets(typing: Any, target: Any, at: Any, listed: Any, index: Any, cell: Any) -> Any:
    """Writes five offsets from a packed cell, and a byte more, from 16-bit (1, row, col) or (0, 0, 0)."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        halves, zeros = ir.VectorType(HALF, 16), ir.VectorType(HALF, 16)(None)
        cells = builder.load(_second_pointer(context, builder, signature, args, halves, 32), align=2)
        origin = builder.bitcast(all_lanes(builder, args[4], ir.VectorType(LANE, 8)), halves)
        zero_row_col = [(16, lane & 8, 1 + (lane & 8))[lane % 3] for lane in range(16)]
        origin = builder.shuffle_vector(origin, zeros, ir.VectorType(LANE, 16)(zero_row_col))
        origin = builder.and_(origin, builder.sext(builder.icmp_signed(">", cells, zeros), halves))
        middle = halves([FARTHEST_OFFSET if lane % 3 else 0 for lane in range(16)])
        offsets = _clipped(builder, builder.add(builder.sub(cells, origin), middle), 0, 2 * FARTHEST_OFFSET)
        offsets = builder.trunc(offsets, ir.VectorType(BYTE, 16))
        _store(builder, offsets, pointer(context, builder, signature, args, BYTE, WORD(16)))

    return types.void(target, at, listed, index, types.int64), build
