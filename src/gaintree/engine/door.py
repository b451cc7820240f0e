"""An entry's door: machine code that checks Python's arguments, unpacks them and calls the kernel.

The same checks in Python would take longer than predicting a row does.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from gaintree.engine.entries import Entry
from gaintree.engine.types import ArgumentType, ArrayType, TupleType

_OBJECT, _INT, _WORD = ir.IntType(8).as_pointer(), ir.IntType(32), ir.IntType(64)
# NumPy's PyArrayObject, whose layout is part of its ABI.
_ARRAY = ir.LiteralStructType(
    [_WORD, _OBJECT, _OBJECT, _INT, _WORD.as_pointer(), _OBJECT, _OBJECT, _OBJECT, _INT]
)
_CLASS, _DATA, _NDIM, _SHAPE, _DTYPE, _FLAGS = 1, 2, 3, 4, 7, 8
_CONTIGUOUS, _ALIGNED, _WRITABLE = 0x1, 0x100, 0x400
_EQUAL = 2  # Py_EQ


def numba_type(argument: ArgumentType) -> Any:
    if isinstance(argument, ArrayType):
        item = numba.from_dtype(argument.dtype)
        return numba.types.Array(item, argument.ndim, "C", readonly=not argument.writable)
    if isinstance(argument, TupleType):
        fields = list(map(numba_type, argument.fields.values()))
        return numba.types.BaseTuple.from_types(fields, argument.python_class)
    return numba.typeof(argument())


def door_module(name: str, entry: Entry[Any, Any], lowered: Sequence[Any]) -> Any:
    """`lowered` has Numba's result for each of the entry's signatures, which are tried in turn."""
    if object.__basicsize__ != 16:
        raise TypeError("gaintree needs a 64-bit Python that is not free-threaded.")
    context = lowered[0].target_context
    module = context.create_module(name)
    function = ir.Function(module, ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT]), name)
    writer = _DoorWriter(context, function, entry.referents)
    for signature, result in zip(entry.signatures, lowered, strict=True):
        writer.otherwise = function.append_basic_block()
        writer.call(result, writer.fields(signature, function.args[1]))
        writer.builder.position_at_end(writer.otherwise)
    writer.return_referent(NotImplemented)
    return module


class _DoorWriter:
    def __init__(self, context: Any, function: Any, referents: Sequence[object]) -> None:
        self.context, self.function, self.referents = context, function, referents
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.otherwise: Any = None  # where a failed check goes

    def call(self, lowered: Any, arguments: list[Any]) -> None:
        builder, signature = self.builder, lowered.signature
        # A number that could not be converted has set an exception.
        with builder.if_then(cgutils.is_not_null(builder, self._python("PyErr_Occurred", _OBJECT))):
            builder.ret(_OBJECT(None))
        kernel = self.context.declare_function(builder.module, lowered.fndesc)
        thread = self._python("PyEval_SaveThread", _OBJECT)
        status, result = self.context.call_conv.call_function(
            builder, kernel, signature.return_type, signature.args, arguments
        )
        self._python("PyEval_RestoreThread", ir.VoidType(), thread)
        with builder.if_then(status.is_error):  # ctypes raises for a null
            builder.ret(_OBJECT(None))
        if signature.return_type == numba.types.none:
            self.return_referent(None)
        elif signature.return_type == numba.float64:
            builder.ret(self._python("PyFloat_FromDouble", _OBJECT, result))
        elif isinstance(signature.return_type, numba.types.Boolean):
            builder.ret(self._python("PyBool_FromLong", _OBJECT, builder.zext(result, _WORD)))
        else:
            whole = self.context.cast(builder, result, signature.return_type, numba.int64)
            builder.ret(self._python("PyLong_FromLongLong", _OBJECT, whole))

    def return_referent(self, referent: object) -> None:
        result = self._referent(referent)
        self._python("Py_IncRef", ir.VoidType(), result)
        self.builder.ret(result)

    def fields(self, expected: TupleType, given: Any) -> list[Any]:
        self._require_class(given, expected.python_class)
        self._require(self._python("PyTuple_Size", _WORD, given), len(expected.fields))
        return [
            self._unpacked(field, self._python("PyTuple_GetItem", _OBJECT, given, _WORD(i)))
            for i, field in enumerate(expected.fields.values())
        ]

    def _unpacked(self, expected: ArgumentType, given: Any) -> Any:
        if isinstance(expected, ArrayType):
            return self._array(expected, given)
        if isinstance(expected, TupleType):
            fields = self.fields(expected, given)
            return self.context.make_tuple(self.builder, numba_type(expected), fields)
        if expected is float:
            return self._python("PyFloat_AsDouble", ir.DoubleType(), given)
        if expected is int:
            return self._python("PyLong_AsLongLong", _WORD, given)
        return self.builder.icmp_signed(">", self._python("PyObject_IsTrue", _INT, given), _INT(0))

    def _array(self, expected: ArrayType, given: Any) -> Any:
        builder, flags = self.builder, _CONTIGUOUS | _ALIGNED
        if expected.writable:
            flags |= _WRITABLE
        self._require_class(given, np.ndarray)
        self._require(self._member(given, _NDIM), expected.ndim)
        self._require(builder.and_(self._member(given, _FLAGS), _INT(flags)), flags)
        dtypes = self._member(given, _DTYPE), self._referent(expected.dtype)
        self._require(self._python("PyObject_RichCompareBool", _INT, *dtypes, _INT(_EQUAL)), 1)

        sizes = self._member(given, _SHAPE)
        shape = [builder.load(builder.gep(sizes, [_WORD(axis)])) for axis in range(expected.ndim)]
        strides = [_WORD(expected.dtype.itemsize)]
        for size in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        array = self.context.make_array(numba_type(expected))(self.context, builder)
        data = builder.bitcast(self._member(given, _DATA), array.data.type)
        self.context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    def _member(self, given: Any, place: int) -> Any:
        struct = self.builder.bitcast(given, _ARRAY.as_pointer())
        return self.builder.load(self.builder.gep(struct, [_INT(0), _INT(place)]))

    def _require_class(self, given: Any, expected: type) -> None:
        classes = self._member(given, _CLASS), self._referent(expected)
        self._require(self._python("PyType_IsSubtype", _INT, *classes), 1)

    def _require(self, found: Any, wanted: int) -> None:
        onward = self.function.append_basic_block()
        holds = self.builder.icmp_signed("==", found, found.type(wanted))
        self.builder.cbranch(holds, onward, self.otherwise)
        self.builder.position_at_end(onward)

    def _referent(self, referent: object) -> Any:
        place = list(map(id, self.referents)).index(id(referent))
        return self._python("PyTuple_GetItem", _OBJECT, self.function.args[0], _WORD(place))

    def _python(self, name: str, result: Any, *arguments: Any) -> Any:
        shape = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, shape, name)
        return self.builder.call(function, arguments)
