"""Vector instructions over the rows of a packed frame, which `geometry` describes.

A row is taken 8, 16 or 32 cells at once, whichever holds it. A square of 7 by 7 cells fits one word, so all
its rows are taken at once.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hideseek_env.engine.compiler.intrinsics import BYTE, LANE, WORD, all_lanes, call_llvm, pointer
from hideseek_env.engine.state import OBSERVED_HEAT

_SIDE = 7
_BITS = [8 * row + col for row in range(_SIDE) for col in range(_SIDE)]  # Each cell's place in the word.
_NUMBER = types.int64


class _Code:
    """Emits the LLVM code of one call of an intrinsic. Its methods take and return LLVM values."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self._context, self.builder, self._kinds, self._args = context, builder, signature.args, args

    def start(self, array: int, size: Any) -> Any:
        """The address of `args[array][args[array + 1]]`. Bounds checks cover `size` bytes from there."""
        signature = types.void(*self._kinds[array:])
        return pointer(self._context, self.builder, signature, self._args[array:], BYTE, size)

    def linear(self, factor: Any, other: Any, offset: Any = 0) -> Any:
        """`factor * other + offset`."""
        factor, other, offset = (WORD(x) if isinstance(x, int) else x for x in (factor, other, offset))
        return self.builder.add(self.builder.mul(factor, other), offset)

    def load(self, start: Any, offset: Any, kind: Any) -> Any:
        return self.builder.load(self._at(start, offset, kind), align=1)

    def store(self, start: Any, offset: Any, value: Any) -> None:
        self.builder.store(value, self._at(start, offset, value.type), align=1)

    def _at(self, start: Any, offset: Any, kind: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(start, [self.linear(offset, 1)]), kind.as_pointer())

    def pick(self, vector: Any, lanes: Any) -> Any:
        """As `vector[lanes]` in NumPy."""
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(LANE, len(lanes))(list(lanes)))

    def joined(self, values: list[Any], lanes: int) -> Any:
        vector = ir.VectorType(values[0].type, lanes)(None)
        for lane, value in enumerate(values):
            vector = self.builder.insert_element(vector, value, LANE(lane))
        return vector

    def flags(self, bits: Any, lanes: int) -> Any:
        """The lowest bits of a number, as a vector of booleans."""
        bits = self.builder.trunc(bits, ir.IntType(lanes))
        return self.builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes))

    def flags_of_word(self, word: Any, bits: Any) -> Any:
        """A boolean for each of these bits. Each half of the register has a copy of the word to pick from."""
        copies = self.builder.bitcast(all_lanes(self.builder, word, ir.VectorType(WORD, 4)), _bytes(32))
        rows = self.pick(copies, [bit // 8 + (lane & 16) for lane, bit in enumerate(bits)])
        singled_out = self.builder.and_(rows, rows.type([1 << bit % 8 for bit in bits]))
        return self.builder.icmp_unsigned("!=", singled_out, rows.type(None))

    def by_row_bits(self, row_bytes: Any, emit: Callable[[int], None]) -> None:
        """Emits a version for rows of 8, 16 and 32 bits, and the choice among them."""
        for size in (1, 2, 4):
            with self.builder.if_then(self.builder.icmp_signed("==", row_bytes, WORD(size))):
                emit(8 * size)

    def by_pieces(self, height: Any, width: Any, emit: Callable[[Any, Any, int], None]) -> None:
        """Covers an area with pieces of rows, in order. A piece may end up to 7 cells past its row."""
        builder = self.builder
        with builder.if_else(builder.icmp_signed("<=", width, WORD(8))) as (narrow, wide):
            with narrow, cgutils.for_range(builder, height) as row:
                emit(row.index, WORD(0), 8)
            with wide, cgutils.for_range_slice(builder, WORD(0), width, WORD(16)) as (col, _):
                last = call_llvm(builder, "llvm.smax.i64", builder.sub(width, WORD(16)), WORD(0))
                col = call_llvm(builder, "llvm.smin.i64", col, last)
                with cgutils.for_range(builder, height) as row:
                    emit(row.index, col, 16)

    def if_one_word(self, *sides: Any) -> Any:
        """Two branches: for sides that are all 7, and for any others."""
        fits = [self.builder.icmp_signed("==", side, WORD(_SIDE)) for side in sides]
        return self.builder.if_else(self.builder.and_(fits[0], fits[-1]))

    def load_square(self, start: Any, stride: Any) -> Any:
        """Seven rows of eight bytes, in one vector. Doubles load in fewer instructions."""
        rows = [self.load(start, self.linear(row, stride), ir.DoubleType()) for row in range(_SIDE)]
        return self.builder.bitcast(self.joined(rows, 8), _bytes(64))

    def add_to_square(self, start: Any, stride: Any, word: Any, amount: Any) -> Any:
        """Adds to the cells that a word has, and returns the square as it then is.

        On a map of one column, a row's eighth byte is the next row's first, so rows are stored in order.
        """
        cells = self.added(self.load_square(start, stride), self.flags_of_word(word, range(64)), amount)
        rows = self.builder.bitcast(cells, ir.VectorType(ir.DoubleType(), 8))
        for row in range(_SIDE):
            self.store(start, self.linear(row, stride), self.builder.extract_element(rows, LANE(row)))
        return cells

    def store_square(self, target: Any, cells: Any) -> None:
        """Writes seven rows of eight bytes as 49 entries, and one more. A store holds two rows."""
        for first in (0, 14, 28):
            self.store(target, first, self.pick(cells, (_BITS[first : first + 14] * 2)[:16]))
        self.store(target, 42, self.pick(cells, range(48, 56)))

    def added(self, cells: Any, flags: Any, amount: Any) -> Any:
        """The cells, with `amount` added to the flagged ones. A sum stops at -128 and 127."""
        builder, kind = self.builder, cells.type
        amounts = builder.and_(builder.sext(flags, kind), all_lanes(builder, amount, kind))
        return call_llvm(builder, f"llvm.sadd.sat.v{kind.count}i8", cells, amounts)

    def observed(self, heat: Any) -> Any:
        """Heat as an observation holds it: clipped, and shifted so that it is not negative."""
        builder, limit = self.builder, all_lanes(self.builder, WORD(OBSERVED_HEAT), heat.type)
        heat = call_llvm(builder, f"llvm.smax.v{heat.type.count}i8", heat, builder.neg(limit))
        return builder.add(call_llvm(builder, f"llvm.smin.v{heat.type.count}i8", heat, limit), limit)


def _bytes(lanes: int) -> Any:
    return ir.VectorType(BYTE, lanes)


@intrinsic
def load_rows(typing: Any, layers: Any, index: Any, shift: Any, row_bytes: Any) -> Any:
    """One word of a packed frame, from a layer of bits. Its first row begins `shift` bits into a byte."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code, word = _Code(context, builder, signature, args), cgutils.alloca_once_value(builder, WORD(0))
        array = context.make_array(signature.args[0])(context, builder, args[0])
        stride = cgutils.unpack_tuple(builder, array.strides)[-2]

        def emit(bits: int) -> None:
            count, start = 64 // bits, code.start(0, code.linear(64 // bits - 1, stride, bits // 4))
            rows = [code.load(start, code.linear(i, stride), ir.IntType(2 * bits)) for i in range(count)]
            wide = code.joined(rows, count)
            wide = builder.lshr(wide, all_lanes(builder, args[2], wide.type))
            builder.store(
                builder.bitcast(builder.trunc(wide, ir.VectorType(ir.IntType(bits), count)), WORD), word
            )

        code.by_row_bits(args[3], emit)
        return builder.load(word)

    return _NUMBER(layers, index, _NUMBER, _NUMBER), build


@intrinsic
def store_rows(typing: Any, array: Any, index: Any, word: Any, row_bytes: Any) -> Any:
    """Writes the rows of one word of a packed frame, as 32 bits each."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code = _Code(context, builder, signature, args)

        def emit(bits: int) -> None:
            rows = builder.bitcast(args[2], ir.VectorType(ir.IntType(bits), 64 // bits))
            code.store(
                code.start(0, WORD(256 // bits)), 0, builder.zext(rows, ir.VectorType(LANE, 64 // bits))
            )

        code.by_row_bits(args[3], emit)

    return types.void(array, index, _NUMBER, _NUMBER), build


@intrinsic
def store_window(
    typing: Any, obs: Any, at: Any, frames: Any, index: Any, row_bytes: Any, frame_side: Any, side: Any
) -> Any:
    """Writes the middle `side` by `side` cells of a packed frame as 0 or 1, and up to 7 entries more."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (row_bytes, frame_side, side) = _Code(context, builder, signature, args), args[4:]
        target, frame = code.start(0, code.linear(side, side, 7)), code.start(2, WORD(8))
        skip = builder.lshr(builder.sub(frame_side, side), WORD(1))

        def emit(row: Any, col: Any, lanes: int) -> None:
            bits = code.load(frame, code.linear(builder.add(row, skip), row_bytes), LANE)
            bits = builder.lshr(bits, builder.trunc(builder.add(col, skip), LANE))
            code.store(
                target, code.linear(row, side, col), builder.zext(code.flags(bits, lanes), _bytes(lanes))
            )

        with code.if_one_word(frame_side, side) as (one_word, by_rows):
            with one_word:
                for first in (0, len(_BITS) - 32):
                    flags = code.flags_of_word(code.load(frame, 0, WORD), _BITS[first : first + 32])
                    code.store(target, first, builder.zext(flags, _bytes(32)))
            with by_rows:
                code.by_pieces(side, side, emit)

    return types.void(obs, at, frames, index, _NUMBER, _NUMBER, _NUMBER), build


@intrinsic
def add_to_frame(
    typing: Any,
    heat: Any,
    corner: Any,
    frame: Any,
    index: Any,
    stride: Any,
    row_bytes: Any,
    side: Any,
    amount: Any,
) -> Any:
    """Adds, saturating, to those cells of the square from `heat[corner]` on that a packed frame has."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (stride, row_bytes, side, amount) = _Code(context, builder, signature, args), args[4:]
        size = code.linear(builder.sub(side, WORD(1)), stride, code.linear(row_bytes, 8))
        start, frame = code.start(0, size), code.start(2, WORD(8))

        def emit(bits: int) -> None:
            with cgutils.for_range(builder, side) as row:
                flags = code.flags(
                    code.load(frame, code.linear(row.index, bits // 8), ir.IntType(bits)), bits
                )
                at = code.linear(row.index, stride)
                code.store(start, at, code.added(code.load(start, at, _bytes(bits)), flags, amount))

        with code.if_one_word(side) as (one_word, by_rows):
            with one_word:
                code.add_to_square(start, stride, code.load(frame, 0, WORD), amount)
            with by_rows:
                code.by_row_bits(row_bytes, emit)

    return types.void(heat, corner, frame, index, _NUMBER, _NUMBER, _NUMBER, _NUMBER), build


@intrinsic
def copy_heat(
    typing: Any, obs: Any, at: Any, heat: Any, corner: Any, stride: Any, height: Any, width: Any
) -> Any:
    """Writes the area from `heat[corner]` on as it is observed. It may overwrite the next 7 entries too."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (stride, height, width) = _Code(context, builder, signature, args), args[4:]
        target = code.start(0, code.linear(height, width, 7))
        start = code.start(2, code.linear(builder.sub(height, WORD(1)), stride, builder.add(width, WORD(7))))

        def emit(row: Any, col: Any, lanes: int) -> None:
            cells = code.load(start, code.linear(row, stride, col), _bytes(lanes))
            code.store(target, code.linear(row, width, col), code.observed(cells))

        with code.if_one_word(height, width) as (one_word, by_rows):
            with one_word:
                code.store_square(target, code.observed(code.load_square(start, stride)))
            with by_rows:
                code.by_pieces(height, width, emit)

    return types.void(obs, at, heat, corner, _NUMBER, _NUMBER, _NUMBER), build


@intrinsic
def add_and_copy_heat(
    typing: Any, obs: Any, at: Any, heat: Any, corner: Any, stride: Any, word: Any, amount: Any
) -> Any:
    """`add_to_frame` and `copy_heat` of one square of 7 by 7 cells, which is then loaded only once."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code = _Code(context, builder, signature, args)
        cells = code.add_to_square(code.start(2, code.linear(_SIDE - 1, args[4], 8)), *args[4:])
        code.store_square(code.start(0, WORD(_SIDE**2 + 1)), code.observed(cells))

    return types.void(obs, at, heat, corner, _NUMBER, _NUMBER, _NUMBER), build
