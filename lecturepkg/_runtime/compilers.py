"""Two changes to numba's compiler, which shorten the wait before a first fit.

numba optimises each function and makes its machine code. It then copies the function into every
caller, and does both again. A subroutine at the end of a chain of five calls is thus compiled five
times, though only the last copy ever runs. SubroutineCompiler skips the others.

numba has no public switch for that, so this module replaces one private method. If a later numba
drops that method, subroutines are compiled as usual, and a test says so.
"""

import gc
from functools import partial
from typing import Any

from numba.core.compiler import Compiler


class KernelCompiler(Compiler):
    """Pauses the collection of garbage, which would go over all of pandas again and again."""

    def compile_extra(self, function: object) -> object:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class SubroutineCompiler(Compiler):
    """Stops at LLVM's intermediate code, which is all that a caller needs."""

    def __init__(self, typing: object, target: Any, library: object, *others: object) -> None:
        own = target.codegen().create_library("subroutine")
        own._optimize_final_module = partial(_keep_for_callers, own)
        super().__init__(typing, target, own, *others)


def _keep_for_callers(library: Any) -> None:
    """Set a copy of the code aside for the callers, and mark the original as not to be emitted."""
    library._finalized = True
    library._get_module_for_linking()
    for function in library._final_module.functions:
        if not function.is_declaration:
            function.linkage = "available_externally"
