"""The changes to numba's compiler still take effect, and leave nothing behind."""

import gc

from numba import njit

from lecturepkg._runtime import compilers
from lecturepkg._runtime.compiling import subroutine


def test_a_subroutine_gets_no_machine_code_of_its_own(monkeypatch):
    libraries = []
    keep = compilers._keep_for_callers
    monkeypatch.setattr(compilers, "_keep_for_callers", lambda it: libraries.append(it) or keep(it))

    @subroutine
    def double(x):
        return 2 * x

    assert njit(pipeline_class=compilers.KernelCompiler)(lambda x: double(x) + 1)(20) == 41
    assert gc.isenabled()
    assert libraries, "numba no longer calls the private method that SubroutineCompiler replaces."
    (own,) = (each for each in libraries[0]._final_module.functions if not each.is_declaration)
    assert own.linkage.name == "available_externally"
