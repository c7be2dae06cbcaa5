"""Links a kernel with its helpers through Numba's private methods, so it works on one version only.

A helper is only lowered to LLVM's code, and the kernel that links it is optimised once. Compared with
`portable_linking.py`, that spares optimising and assembling each helper by itself first.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import codegen, compiler, imputils, typing
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from hideseek_env.engine.compiler.conventions import OPTIONS, widened
from hideseek_env.engine.compiler.kernel_args import unspecialized

_lowered: dict[tuple[Any, ...], Any] = {}  # By helper and argument types.


class _HelperLibrary(codegen.JITCodeLibrary):
    """Unoptimised code, and the libraries that it needs."""

    def add_ir_module(self, module: Any) -> None:
        _keep_loops_rolled(module)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self._final_module


def _keep_loops_rolled(module: Any) -> None:
    """LLVM would unroll each loop of unknown length eight times, which slows short loops and the compile."""
    hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, hint)
    for function in module.functions:
        for block in function.blocks:
            if isinstance(block.terminator, ir.Branch | ir.ConditionalBranch):
                block.terminator.set_metadata("llvm.loop", loop)


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for library in self._linking_libraries:
            if isinstance(library, _HelperLibrary):
                self._final_module.get_function(library.name).linkage = binding.Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _KernelCompiler(compiler.Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()


KERNEL_OPTIONS = {**OPTIONS, "pipeline_class": _KernelCompiler}


def forget_helpers() -> None:
    _lowered.clear()


def compile_kernel(dispatcher: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    """Looks in the disk cache first, which spares the half second that Numba's compiler takes to load."""
    if dispatcher.stats.cache_path and not dispatcher.signatures:
        with global_compiler_lock:
            if found := dispatcher._cache._load_overload(signature, dispatcher.targetctx):
                dispatcher.add_overload(found)
                return found.entry_point
    return dispatcher.compile(signature)


def register_helper(function: Callable[..., Any], inlined: bool) -> None:
    """Lets compiled code call the function."""

    class Template(typing.templates.AbstractTemplate):
        key = function

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            args = tuple(map(widened, args))
            if (function, args) not in _lowered:
                _lowered[function, args] = _lower(function, args, "alwaysinline" if inlined else "noinline")
            return _lowered[function, args].signature

    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = _lowered[function, signature.args]
        context.add_linking_libs([result.library, *dict.fromkeys(result.library._linking_libraries)])
        args = args if inlined else unspecialized(builder, signature.args, args)
        return context.call_internal(builder, result.fndesc, signature, args)

    typing.templates.infer_global(function, types.Function(Template))
    imputils.lower_builtin(function, types.VarArg(types.Any))(call)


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
