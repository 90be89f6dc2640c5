"""Processor instructions that numba does not emit by itself, added by its extension API."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# A signature, and the function that emits the instructions.
_Definition: TypeAlias = tuple[object, Callable[..., object]]

# An intrinsic is defined with a first argument that its callers do not pass.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@_intrinsic
def add_four(
    typing: object,
    cells: types.Type,
    at: types.Type,
    a: types.Type,
    b: types.Type,
    c: types.Type,
    d: types.Type,
) -> _Definition:
    """``cells[at : at + 4] += (a, b, c, d)`` in one vector instruction, for contiguous float64."""

    def generate(
        context: Any, builder: ir.IRBuilder, signature: object, arguments: Sequence[ir.Value]
    ) -> None:
        array = context.make_array(cells)(context, builder, arguments[0])
        if context.enable_boundscheck:
            last = builder.add(arguments[1], arguments[1].type(3))
            cgutils.do_boundscheck(context, builder, last, array.nitems)
        vector = ir.VectorType(ir.DoubleType(), 4)
        terms = ir.Constant(vector, None)
        for lane, term in enumerate(arguments[2:]):
            terms = builder.insert_element(terms, term, ir.IntType(32)(lane))
        cell = builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())
        builder.store(builder.fadd(builder.load(cell, align=8), terms), cell, align=8)

    return types.void(cells, types.intp, *[types.float64] * 4), generate


@_intrinsic
def lowest_bit(typing: object, word: types.Type) -> _Definition:
    """The position of the lowest 1 in a non-zero 64-bit word."""

    def generate(
        context: object, builder: ir.IRBuilder, signature: object, arguments: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(word), generate


def _address(
    context: Any, builder: ir.IRBuilder, kind: types.Type, *arguments: ir.Value
) -> ir.Value:
    array, at = arguments
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


@_intrinsic
def atomic_load(typing: object, counters: types.Type, at: types.Type) -> _Definition:
    """``counters[at]``, as another thread last left it, with all that it had written before."""

    def generate(
        context: object, builder: ir.IRBuilder, signature: object, arguments: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.load_atomic(_address(context, builder, counters, *arguments), "seq_cst", 8)

    return types.int64(counters, types.intp), generate


@_intrinsic
def atomic_step(
    typing: object, counters: types.Type, at: types.Type, old: types.Type, new: types.Type
) -> _Definition:
    """Set ``counters[at]`` to ``new`` unless another thread has changed it from ``old``."""

    def generate(
        context: object, builder: ir.IRBuilder, signature: object, arguments: Sequence[ir.Value]
    ) -> ir.Value:
        address = _address(context, builder, counters, *arguments[:2])
        return builder.extract_value(builder.cmpxchg(address, *arguments[2:], "seq_cst"), 1)

    return types.boolean(counters, types.intp, types.int64, types.int64), generate
