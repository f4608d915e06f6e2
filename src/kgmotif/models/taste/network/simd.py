"""Vectors of floats for kernels, which stay in the processor's registers.

Numba vectorises a plain loop over a row, but takes each partial sum through memory, and is slow to
compile it. These are LLVM's vectors, which it maps to the instructions of any processor. They have
`+`, `-`, `*` and `/`, also with a number. A function's body is what it does without the compiler.

To add an operation, write that body, and give `_compiled` a function that writes its instructions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, models, register_model, type_callable

from kgmotif.arrays import Float32

Function = TypeVar("Function", bound=Callable[..., Any])
Vector = Any

LANES = 64 if "+avx512f" in codegen.get_host_cpu_features() else 16
"""The floats of a wide vector: so many that the registers hold a few such vectors."""
_CACHE_LINE = 64


class Wide(NamedTuple):
    """Asks for wide vectors. The compiler tells the size from the class."""

    size: int = LANES


class Quad(NamedTuple):
    """Asks for vectors of four floats."""

    size: int = 4


Lanes = Wide | Quad
WIDE = Wide()
QUAD = Quad()


def lanes_of(matrix: Float32) -> Lanes:
    """The widest vectors that its rows are made of."""
    return QUAD if matrix.shape[1] % LANES else WIDE


def empty(n_rows: int, n_columns: int) -> Float32:
    """A matrix that starts on a cache line, as a vector is otherwise read at half the speed."""
    room = np.empty(4 * n_rows * n_columns + _CACHE_LINE, np.uint8)
    return np.ndarray((n_rows, n_columns), np.float32, room.data, -room.ctypes.data % _CACHE_LINE)


def zeros(n_rows: int, n_columns: int) -> Float32:
    """The same, filled with 0."""
    matrix = empty(n_rows, n_columns)
    matrix.fill(0)
    return matrix


def whole(length: int) -> int:
    """The length, rounded up to whole wide vectors."""
    return -(-length // LANES) * LANES


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, size: int) -> None:
        self.size = size
        super().__init__(f"Vector{size}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.size))


class _Code:
    """Writes the instructions of one call, whose arguments are Numba's `kinds` and `values`."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context = context
        self.builder = builder
        self.kinds = signature.args
        self.values = values
        self.size = next(filter(None, map(_size, self.kinds)))
        self.floats = ir.VectorType(ir.FloatType(), self.size)
        self.integers = ir.VectorType(ir.IntType(32), self.size)

    def vector(self, argument: int) -> Any:
        """An argument that is a vector, or a number for all lanes."""
        kind = self.kinds[argument]
        if isinstance(kind, _VectorType):
            return self.values[argument]
        number = self.context.cast(self.builder, self.values[argument], kind, types.float32)
        first = self.builder.insert_element(self.floats(None), number, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, first, self.integers(None))

    def address(self) -> Any:
        """Of the element that the first three arguments name: a matrix, a row and a column."""
        context = self.context
        matrix = context.make_array(self.kinds[0])(context, self.builder, self.values[0])
        index = [
            context.cast(self.builder, self.values[i], self.kinds[i], types.intp) for i in (1, 2)
        ]
        if context.enable_boundscheck:
            n_rows, n_columns = cgutils.unpack_tuple(self.builder, matrix.shape)
            n_starts = self.builder.sub(n_columns, n_columns.type(self.size - 1))
            cgutils.do_boundscheck(context, self.builder, index[0], n_rows)
            cgutils.do_boundscheck(context, self.builder, index[1], n_starts)
        element = cgutils.get_item_pointer(context, self.builder, self.kinds[0], matrix, index)
        return self.builder.bitcast(element, self.floats.as_pointer())

    def call(self, name: str, result: Any, *values: Any) -> Any:
        """One of LLVM's own functions."""
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}"), values
        )

    def arithmetic(self, name: str, left: Any, right: Any) -> Any:
        # The flag lets a product and a sum become one instruction.
        return getattr(self.builder, name)(left, right, flags=["contract"])


def _size(kind: Any) -> int | None:
    if isinstance(kind, types.BaseNamedTuple) and kind.instance_class in (Wide, Quad):
        return int(kind.instance_class().size)
    return kind.size if isinstance(kind, _VectorType) else None


def _is_matrix(array: Any) -> bool:
    """Whether its memory is rows of floats. That of any other array would be misread."""
    return (array.dtype, array.ndim, array.layout) == (types.float32, 2, "C")


def _compiled(write: Callable[[_Code], Any], result: Any = None) -> Callable[[Function], Function]:
    """Decorate a function, to tell how kernels call it. It gives a vector, or else `result`."""

    def register(function: Function) -> Function:
        def typer(first: Any, second: Any = None, third: Any = None, fourth: Any = None) -> Any:
            if isinstance(first, types.Array) and not _is_matrix(first):
                return None
            size = next(filter(None, map(_size, (first, second, third, fourth))), None)
            return size and (result or _VectorType(size))

        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(lambda *call: write(_Code(*call)))
        return function

    return register


def _register_operator(function: Any, name: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, _VectorType)), None)

    def write(*call: Any) -> Any:
        code = _Code(*call)
        return code.arithmetic(name, code.vector(0), code.vector(1))

    type_callable(function)(lambda context: typer)
    for kinds in (
        [_VectorType, _VectorType],
        [_VectorType, types.Number],
        [types.Number, _VectorType],
    ):
        lower_builtin(function, *kinds)(write)


_register_operator(operator.add, "fadd")
_register_operator(operator.iadd, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")


@_compiled(lambda code: code.floats(None))
def zero(lanes: Lanes) -> Vector:
    """A vector of zeros."""
    return np.zeros(lanes.size, np.float32)


@_compiled(lambda code: code.builder.load(code.address(), align=4))
def load(matrix: Float32, row: Any, column: Any, lanes: Lanes) -> Vector:
    """The part of a row that starts at this column."""
    return matrix[row, column : column + lanes.size].copy()


def _write_store(code: _Code) -> Any:
    code.builder.store(code.vector(3), code.address(), align=4)
    return code.context.get_dummy_value()


@_compiled(_write_store, types.none)
def store(matrix: Float32, row: Any, column: Any, vector: Vector) -> None:
    """The reverse of `load`."""
    matrix[row, column : column + len(vector)] = vector


def _write_add_to(code: _Code) -> Any:
    before = code.builder.load(code.address(), align=4)
    code.builder.store(code.arithmetic("fadd", before, code.vector(3)), code.address(), align=4)
    return code.context.get_dummy_value()


@_compiled(_write_add_to, types.none)
def add_to(matrix: Float32, row: Any, column: Any, vector: Vector) -> None:
    """Add a vector to the part of a row that starts at this column."""
    matrix[row, column : column + len(vector)] += vector


@_compiled(lambda code: code.call(f"sqrt.v{code.size}f32", code.floats, code.vector(0)))
def sqrt(vector: Vector) -> Vector:
    """Each lane's square root."""
    return np.sqrt(vector)


def _write_where_above(code: _Code) -> Any:
    is_above = code.builder.fcmp_ordered(">", code.vector(0), code.vector(1))
    return code.builder.select(is_above, code.vector(2), code.vector(3))


@_compiled(_write_where_above)
def where_above(vector: Vector, limit: Vector, if_so: Vector, if_not: Vector) -> Vector:
    """For each lane, one value or another. All but the first argument may be numbers."""
    return np.asarray(np.where(vector > limit, if_so, if_not), np.float32)


def _write_exp(code: _Code) -> Any:
    """A whole power of 2, put into a float's exponent, times Taylor's series for the rest."""
    builder = code.builder
    exponent = code.arithmetic("fmul", code.vector(0), code.floats(1 / math.log(2)))
    rounded = code.call(f"rint.v{code.size}f32", code.floats, exponent)
    rest = builder.fsub(exponent, rounded)
    series = code.floats(math.log(2) ** 5 / math.factorial(5))
    for power in range(4, -1, -1):
        term = code.floats(math.log(2) ** power / math.factorial(power))
        series = code.arithmetic("fadd", code.arithmetic("fmul", series, rest), term)
    shifted = builder.shl(builder.fptosi(rounded, code.integers), code.integers(23))
    return builder.bitcast(
        builder.add(builder.bitcast(series, code.integers), shifted), code.floats
    )


@_compiled(_write_exp)
def exp(vector: Vector) -> Vector:
    """Each lane's exponential, to five digits. The lanes must lie between -80 and 80."""
    return np.exp(vector)


def _write_total(code: _Code) -> Any:
    name = f"vector.reduce.fadd.v{code.size}f32"
    call = code.call(name, ir.FloatType(), ir.FloatType()(-0.0), code.vector(0))
    call.fastmath.add("reassoc")
    return call


@_compiled(_write_total, types.float32)
def total(vector: Vector) -> np.float32:
    """The sum of the lanes."""
    return np.float32(vector.sum())


def _write_running_totals(code: _Code) -> Any:
    """Each lane adds the last of the lower half of its block, for blocks of 2, 4, 8 and so on."""
    totals = code.vector(0)
    for half in (1 << bit for bit in range(code.size.bit_length() - 1)):
        lanes = [lane - lane % half - 1 if lane & half else code.size for lane in range(code.size)]
        lower = code.builder.shuffle_vector(totals, code.floats(-0.0), code.integers(lanes))
        totals = code.builder.fadd(totals, lower)
    return totals


@_compiled(_write_running_totals)
def running_totals(vector: Vector) -> Vector:
    """Each lane's sum with all before it."""
    return np.cumsum(vector)


def _write_bits_above(code: _Code) -> Any:
    builder = code.builder
    is_above = builder.fcmp_ordered(">", code.vector(0), code.vector(1))
    return builder.zext(builder.bitcast(is_above, ir.IntType(code.size)), ir.IntType(64))


@_compiled(_write_bits_above, types.uint64)
def bits_above(left: Vector, right: Vector) -> np.uint64:
    """A bit for each lane in which `left` is greater. Either may be a number."""
    return np.uint64(sum(1 << lane for lane in np.flatnonzero(left > right).tolist()))


def _write_prefetch(code: _Code) -> Any:
    start = code.builder.bitcast(code.address(), cgutils.voidptr_t)
    # For reading, into the nearest cache, as data.
    options = [ir.IntType(32)(option) for option in (0, 3, 1)]
    for offset in range(0, 4 * code.size, _CACHE_LINE):
        line = cgutils.pointer_add(code.builder, start, offset)
        code.call("prefetch.p0", ir.VoidType(), line, *options)
    return code.context.get_dummy_value()


@_compiled(_write_prefetch, types.none)
def prefetch(matrix: Float32, row: Any, column: Any, lanes: Lanes) -> None:
    """Start to bring into the cache what `load` will read."""
