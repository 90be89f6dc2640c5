"""Reading an array from compiled code by its address, as ``Tree.addresses`` gives it.

numba has no cheap way to take a list of thousands of arrays. A pointer is indexed like an array.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _pointer_to(kind: types.Type) -> Callable[[int], Any]:
    def pointer(typing: object, address: types.Type) -> object:
        def generate(
            context: Any, builder: ir.IRBuilder, signature: object, arguments: Sequence[ir.Value]
        ) -> ir.Value:
            return builder.inttoptr(arguments[0], context.get_value_type(types.CPointer(kind)))

        return types.CPointer(kind)(types.int64), generate

    # An intrinsic is defined with a first argument that its callers do not pass.
    define: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
    return define(pointer)


floats_at = _pointer_to(types.float64)
integers_at = _pointer_to(types.int32)
bytes_at = _pointer_to(types.uint8)
