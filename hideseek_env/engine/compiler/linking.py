"""Compiles a kernel and its helpers as one program.

Left to itself, Numba optimises every function together with all that it calls, and emits machine code
for each: minutes, for a call tree as deep as the engine's. Here a helper is only lowered, and the kernel
that links it is optimised once. This leans on Numba's internals, which is why its version is capped.
"""

import pickle
from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import codegen, compiler, imputils, typing
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from hideseek_env.engine.compiler.kernel_args import KernelArgsType, read_as

OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


class _HelperLibrary(codegen.JITCodeLibrary):
    """Unoptimised code, and the libraries that it needs."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self._final_module


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for library in self._linking_libraries:
            if isinstance(library, _HelperLibrary):
                self._final_module.get_function(library.name).linkage = binding.Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class KernelCompiler(compiler.Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()


def load_cached(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    """Takes a kernel from the disk if it is there, sparing the half second that the compiler loads in."""
    with global_compiler_lock:
        try:
            found = dispatcher._cache._load_overload(signature, dispatcher.targetctx)
        except (EOFError, pickle.UnpicklingError):  # Cut short, as by a crash of the machine.
            dispatcher._cache.flush()
            return
        if found is not None:
            dispatcher.add_overload(found)


def register_helper(function: Callable[..., Any], attribute: str) -> None:
    """Lets compiled code call the function, with this LLVM attribute."""
    lowered: dict[tuple[Any, ...], Any] = {}

    class Template(typing.templates.AbstractTemplate):
        key = function

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            args = tuple(map(_widened, args))
            if args not in lowered:
                lowered[args] = _lower(function, args, attribute)
            return lowered[args].signature

    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = lowered[signature.args]
        context.add_linking_libs([result.library, *dict.fromkeys(result.library._linking_libraries)])
        if attribute == "noinline":  # With the same from every caller, the compiler drops the argument.
            kinds = zip(args, signature.args, strict=True)
            args = [read_as(builder, arg) if isinstance(kind, KernelArgsType) else arg for arg, kind in kinds]
        return context.call_internal(builder, result.fndesc, signature, args)

    typing.templates.infer_global(function, types.Function(Template))
    imputils.lower_builtin(function, types.VarArg(types.Any))(call)


def _widened(kind: Any) -> Any:
    """Whole numbers arrive as int64, whatever they are stored as. Only random words stay unsigned."""
    if isinstance(kind, types.Integer) and kind != types.uint64:
        return types.int64
    if isinstance(kind, types.BaseTuple):
        return types.Tuple([_widened(member) for member in kind])
    return types.unliteral(kind)


def _lower(function: Callable[..., Any], args: tuple[Any, ...], attribute: str) -> Any:
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, {**OPTIONS, "no_cpython_wrapper": True})
    flags.no_compile = True
    target = cpu_target.target_context
    library = _HelperLibrary(target.codegen(), function.__name__)
    result = compiler.compile_extra(
        cpu_target.typing_context, target, function, args, None, flags, {}, library
    )
    library._name = result.fndesc.mangled_name
    library._final_module.get_function(library.name).add_function_attribute(attribute)
    return result
