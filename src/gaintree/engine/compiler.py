"""From Python to an object file. This uses Numba's insides, so its version is bounded."""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import lower_builtin, register_jitable, type_callable

from gaintree.engine import intrinsics, objects
from gaintree.engine.door import door_module, numba_type
from gaintree.engine.entries import Entry, inner_loops

# LLVM ends the program if it cannot find a function, so only these may be left for it to find.
_C_LIBRARY = {
    *("ceil", "exp", "exp2", "floor", "log", "log1p", "log2", "pow", "rint", "sqrt", "trunc"),
    *("memcpy", "memmove", "memset"),
}


class _UnoptimisedLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Numba would optimise and emit each kernel, and do so again for each kernel that calls it."""

    codegen = SimpleNamespace(set_env=lambda name, env: None)

    def add_ir_module(self, module: Any) -> None:
        # In a symbol, a function's name stands between its length and a B.
        called = [f"{len(loop.__name__)}{loop.__name__}B" for loop in inner_loops]
        for function in module.functions:
            is_open = not function.is_declaration and "alwaysinline" not in function.attributes
            if is_open and any(name in function.name for name in called):
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Lowering(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _UnoptimisedLibrary(self.state.targetctx.codegen(), "kernel")
        return super().define_pipelines()


_OPTIONS = {
    "_nrt": False,  # no reference counts, whose atomic updates would be shared among threads
    "error_model": "numpy",
    "forceinline": True,  # passing a kernel's arrays costs more than most kernels do
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "pipeline_class": _Lowering,
}


def linked_module(entry: Entry[Any, Any]) -> Any:
    """The door and all that it calls, for no processor in particular."""
    for callee in entry.kernels[1:]:
        _register(callee)
    dispatcher = numba.njit(**_OPTIONS)(entry.plain)
    for signature in entry.signatures:
        dispatcher.compile(tuple(map(numba_type, signature.fields.values())))
    lowered = list(dispatcher.overloads.values())
    door = objects.symbol(entry.name, entry.fingerprint)

    module = binding.parse_assembly(str(door_module(door, entry, lowered)))
    for result in lowered:
        module.link_in(binding.parse_assembly(result.library.get_llvm_str()))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != door:
            value.linkage = "internal"
    return module


def machine_code(linked: Any, processor: str) -> bytes:
    module, machine = linked.clone(), objects.target_machine(processor)
    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    # An entry with inner loops works node by node. Most of its loops take a few turns, and
    # unrolling would only give them longer ways in and out.
    tuning.loop_interleaving = unrolls = not any(map(_is_called, module.functions))
    binding.set_option("", f"--unroll-runtime={int(unrolls)}")
    for _ in range(2):  # loops vectorise only once their kernels' arrays are in registers
        passes = binding.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)

    needed = {v.name for v in (*module.functions, *module.global_variables) if v.is_declaration}
    unknown = {name for name in needed if not name.startswith("llvm.")}
    if unknown := unknown - _C_LIBRARY - set(objects.PYTHON_API):
        raise TypeError(f"A kernel calls {', '.join(unknown)}, which only Numba has.")
    code: bytes = machine.emit_object(module)
    return code


def _is_called(function: Any) -> bool:
    return any(b"noinline" in attribute for attribute in function.attributes)


@cache
def _register(kernel: Callable[..., Any]) -> None:
    register_jitable(**_OPTIONS | {"forceinline": kernel not in inner_loops})(kernel)


type_callable(intrinsics.prefetch)(lambda context: lambda row: numba.types.none)
type_callable(intrinsics.read_through)(lambda context: lambda array: numba.types.none)
type_callable(intrinsics.popcount)(lambda context: lambda word: numba.types.int64)
type_callable(intrinsics.wrapped_product)(lambda context: lambda a, b: numba.types.int64)
type_callable(intrinsics.count_below)(lambda context: lambda keys, key: numba.types.int64)
type_callable(intrinsics.narrowed)(lambda context: lambda room, width: room)


@lower_builtin(intrinsics.prefetch, numba.types.Array)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = context.make_array(signature.args[0])(context, builder, arguments[0])
    pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
    shape = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
    hint = builder.module.declare_intrinsic("llvm.prefetch", fnty=shape)
    last = builder.gep(row.data, [builder.sub(row.nitems, row.nitems.type(1))])
    for end in (row.data, last):  # to read, to keep close, and as data
        builder.call(hint, [builder.bitcast(end, pointer), number(0), number(3), number(1)])
    return context.get_dummy_value()


@lower_builtin(intrinsics.read_through, numba.types.Array)  # type: ignore[untyped-decorator]
def _read_through(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    start, size = builder.bitcast(array.data, ir.IntType(8).as_pointer()), array.nitems.type
    bounds = size(0), builder.mul(array.nitems, array.itemsize), size(intrinsics.CACHE_LINE)
    with cgutils.for_range_slice(builder, *bounds) as (offset, _):
        builder.load_atomic(builder.gep(start, [offset]), "monotonic", 1)  # is kept, though unused
    return context.get_dummy_value()


@lower_builtin(intrinsics.popcount, numba.types.Integer)  # type: ignore[untyped-decorator]
def _popcount(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(context.cast(builder, arguments[0], signature.args[0], numba.uint64))


@lower_builtin(intrinsics.wrapped_product, numba.int64, numba.int64)  # type: ignore[untyped-decorator]
def _wrapped_product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.mul(*arguments)


@lower_builtin(intrinsics.count_below, numba.types.Array, numba.types.Integer)  # type: ignore[untyped-decorator]
def _count_below(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    key = context.cast(builder, arguments[1], signature.args[1], numba.int32)
    lanes = ir.VectorType(key.type, intrinsics.LANES)
    keys = builder.load(builder.bitcast(start, lanes.as_pointer()), align=4)
    in_first = builder.insert_element(lanes(None), key, key.type(0))
    below = builder.icmp_signed("<", keys, builder.shuffle_vector(in_first, in_first, lanes(None)))
    bits = builder.bitcast(below, ir.IntType(intrinsics.LANES))
    return builder.zext(builder.ctpop(bits), ir.IntType(64))


@lower_builtin(intrinsics.narrowed, numba.types.Array, numba.types.Integer)  # type: ignore[untyped-decorator]
def _narrowed(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    room = context.make_array(signature.args[0])(context, builder, arguments[0])
    width = context.cast(builder, arguments[1], signature.args[1], numba.intp)
    room.shape = builder.insert_value(room.shape, width, signature.args[0].ndim - 1)
    room.nitems = width
    if signature.args[0].ndim == 2:
        room.strides = builder.insert_value(room.strides, builder.mul(width, room.itemsize), 0)
        room.nitems = builder.mul(width, builder.extract_value(room.shape, 0))
    return room._getvalue()
