"""How Numba is set up for the kernels. Importing this module imports Numba."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import ir
from numba.core.compiler import Compiler
from numba.extending import lower_builtin, register_jitable, type_callable

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# `_part_compiler` leans on Numba's insides, so later versions go the slower, public way.
_LAST_TESTED = (0, 68)


def dispatcher(function: Callable[..., Any], cache_folder: Path | None) -> Any:
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if cache_folder:
        # The folder is read once, here; other users of Numba keep their own.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = theirs
    return compiled


def register(kernel: Callable[..., Any]) -> None:
    """Kernels are inlined, since passing their arrays costs more than most of them do."""
    if numba.version_info.short <= _LAST_TESTED:
        register_jitable(forceinline=True, pipeline_class=_part_compiler(), **_OPTIONS)(kernel)
    else:
        register_jitable(**_OPTIONS)(kernel)


def _part_compiler() -> Any:
    """Leaves optimising and machine code to the entry, which halves the time to compile.

    Numba would do both for each kernel, and again for each kernel that calls it.
    """
    from numba.core.codegen import JITCodeLibrary

    class Part(JITCodeLibrary):  # type: ignore[misc]
        codegen = SimpleNamespace(set_env=lambda name, env: None)

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

    class PartCompiler(Compiler):  # type: ignore[misc]
        def define_pipelines(self) -> Any:
            self.state.library = Part(self.state.targetctx.codegen(), "part")
            return super().define_pipelines()

    return PartCompiler


def register_prefetch(prefetch: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = context.make_array(signature.args[0])(context, builder, arguments[0])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", fnty=shape)
        last = builder.gep(row.data, [builder.sub(row.nitems, row.nitems.type(1))])
        for end in (row.data, last):  # to read, to keep close, and as data
            builder.call(hint, [builder.bitcast(end, pointer), number(0), number(3), number(1)])
        return context.get_dummy_value()

    type_callable(prefetch)(lambda context: lambda row: numba.types.none)
    lower_builtin(prefetch, numba.types.Array)(emit)
