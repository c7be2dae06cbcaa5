"""Links a kernel with its helpers through Numba's extension API, so that it works on any version.

Numba optimises and assembles every function together with all that it calls, which takes minutes for a call
tree as deep as the engine's. So a helper here calls only placeholders, and is compiled alone. The kernel
defines each placeholder as a call to the real helper, and the whole program is then optimised once.
"""

import inspect
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.extending import lower_builtin, type_callable

from hideseek_env.engine.compiler.conventions import OPTIONS, widened
from hideseek_env.engine.compiler.kernel_args import unspecialized

KERNEL_OPTIONS = OPTIONS

_NEVER_CALLED = 1  # A placeholder's address in the machine code of a lone helper, which never runs.
_TAG = re.compile(r"_hideseek_helper_\d+_")
_POINTER = ir.IntType(8).as_pointer()
_numbers = itertools.count()


@dataclass(eq=False)
class _Helper:
    """A helper that is compiled for one signature."""

    tag: str  # A part of its LLVM name that no other function has.
    inlined: bool
    callees: list["_Helper"] = field(default_factory=list)
    dispatcher: Any = None
    signature: Any = None

    @property
    def placeholder(self) -> str:
        return f"{self.tag}placeholder"


_by_signature: dict[tuple[Any, ...], _Helper] = {}
_by_tag: dict[str, _Helper] = {}


def forget_helpers() -> None:
    _by_signature.clear()


def compile_kernel(dispatcher: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    return dispatcher.compile(signature)


def register_helper(function: Any, inlined: bool) -> None:
    """Lets compiled code call the function."""

    def signature_for(*args: Any) -> Any:
        args = tuple(map(widened, args))
        if (function, args) not in _by_signature:
            _by_signature[function, args] = _compile(function, args, inlined)
        return _by_signature[function, args].signature

    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        callee = _by_signature[function, signature.args]
        if tag := _TAG.search(builder.function.name):
            _by_tag[tag[0]].callees.append(callee)
        else:
            _define_placeholders(context, builder, callee)
        args = args if inlined else unspecialized(builder, signature.args, args)
        result, instruction = _emit_call(context, builder, callee, args)
        instruction.replace_callee(_declare(builder.module, instruction.callee.ftype, callee.placeholder))
        return result

    signature_for.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: signature_for)
    lower_builtin(function, types.VarArg(types.Any))(call)


def _compile(function: Any, args: tuple[Any, ...], inlined: bool) -> _Helper:
    helper = _Helper(f"_hideseek_helper_{next(_numbers)}_", inlined)
    _by_tag[helper.tag] = helper
    tagged = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    tagged.__qualname__ = function.__name__ + helper.tag
    helper.dispatcher = numba.jit([args], no_cpython_wrapper=True, **OPTIONS)(tagged)
    (helper.signature,) = helper.dispatcher.nopython_signatures
    binding.add_symbol(helper.placeholder, _NEVER_CALLED)
    return helper


def _emit_call(context: Any, builder: Any, helper: _Helper, args: Any) -> tuple[Any, Any]:
    """Has Numba call the real helper. Returns the result, and LLVM's call instruction."""
    block = builder.block
    start = len(block.instructions)
    result = context.get_function(numba.typeof(helper.dispatcher), helper.signature)(builder, args)
    calls = (each for each in block.instructions[start:] if isinstance(each, ir.CallInstr))
    return result, next(each for each in calls if helper.tag in each.callee.name)


def _define_placeholders(context: Any, builder: Any, helper: _Helper) -> None:
    """Defines the placeholders of a helper and of all below it, in the kernel that is being built."""
    module = builder.module
    if helper.placeholder in module.globals:
        return
    with builder.if_then(ir.IntType(1)(0)):  # This call never runs, but it makes Numba link the helper.
        args = [context.get_value_type(kind)(None) for kind in helper.signature.args]
        target = _emit_call(context, builder, helper, args)[1].callee
    if not helper.inlined:
        target = _define_forwarder(target, f"{helper.tag}body", "internal", "noinline")
    _keep_until_linked(builder, _define_forwarder(target, helper.placeholder, "linkonce_odr", "alwaysinline"))
    for callee in helper.callees:
        _define_placeholders(context, builder, callee)


def _define_forwarder(target: Any, name: str, linkage: str, attribute: str) -> Any:
    """Defines a function that calls `target`, and inlines it unless it is marked `noinline`."""
    function = ir.Function(target.module, target.ftype, name)
    function.linkage = linkage
    function.attributes.add(attribute)
    body = ir.IRBuilder(function.append_basic_block())
    attributes = () if "noinline" in target.attributes else ("alwaysinline",)
    body.ret(body.call(target, function.args, attrs=attributes))
    return function


def _keep_until_linked(builder: Any, function: Any) -> None:
    """LLVM drops a function that nothing uses yet. Passing it to an empty one is a use that costs nothing."""
    ignore = _declare(builder.module, ir.FunctionType(ir.VoidType(), [_POINTER]), "hideseek_ignore")
    if ignore.is_declaration:
        ignore.linkage = "linkonce_odr"
        ignore.attributes.add("alwaysinline")
        ir.IRBuilder(ignore.append_basic_block()).ret_void()
    with builder.goto_entry_block():
        builder.call(ignore, [builder.bitcast(function, _POINTER)])


def _declare(module: Any, kind: Any, name: str) -> Any:
    return module.globals[name] if name in module.globals else ir.Function(module, kind, name)
