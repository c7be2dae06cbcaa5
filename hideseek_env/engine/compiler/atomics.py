"""Atomic operations on the int64 words that several threads share."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from hideseek_env.engine.compiler.intrinsics import WORD, pointer


@intrinsic
def acquire(typing: Any, array: Any, index: Any) -> Any:
    """Reads a word, and with it all that the thread which released it had written before."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(pointer(context, builder, signature, args, WORD), "acquire", 8)

    return types.int64(array, index), build


@intrinsic
def release(typing: Any, array: Any, index: Any, word: Any) -> Any:
    """Writes a word for other threads to acquire."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store_atomic(args[2], pointer(context, builder, signature, args, WORD), "release", 8)

    return types.void(array, index, types.int64), build


@intrinsic
def add_to(typing: Any, array: Any, index: Any, amount: Any) -> Any:
    """Adds to a word that other threads add to as well, and releases it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.atomic_rmw("add", pointer(context, builder, signature, args, WORD), args[2], "release")

    return types.void(array, index, types.int64), build


@intrinsic
def claim(typing: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    """Replaces `old` by `new`. Of all threads that try, it is true for one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = pointer(context, builder, signature, args, WORD)
        return builder.extract_value(builder.cmpxchg(at, args[2], args[3], "acq_rel", "acquire"), 1)

    return types.boolean(array, index, types.int64, types.int64), build
