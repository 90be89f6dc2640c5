"""The one way in which the package compiles a loop, and keeps the machine code up to date."""

import functools
import hashlib
import re
from collections.abc import Callable
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .compilers import KernelCompiler, SubroutineCompiler

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_OF_KERNELS = {**_OPTIONS, "nogil": True, "pipeline_class": KernelCompiler}
_OF_SUBROUTINES = {**_OPTIONS, "_nrt": False, "pipeline_class": SubroutineCompiler}

_IMPORTS_THE_COMPILER = re.compile(rb"^(from|import) (numba|[\w.]*\.compiling)\b", re.MULTILINE)


def compiled(function: F) -> F:
    """Compile on first call, release the GIL, and keep the machine code on disk if possible.

    Division follows NumPy and indices are not checked, so callers validate first.
    """
    return _kernel(function, _OF_KERNELS)


def compiled_in_place(function: F) -> F:
    """The same for a kernel that allocates and returns no array. It compiles and starts sooner."""
    return _kernel(function, {**_OF_KERNELS, "_nrt": False})


def _kernel(function: F, options: dict[str, Any]) -> F:
    # A kernel's machine code contains that of the kernels it calls, but numba watches only the
    # caller's file. It names a cache file after the function, so with a fingerprint of all the
    # kernels in that name, a change to any of them starts a new file.
    function.__qualname__ += f"_{_fingerprint()}"
    try:
        kernel: Any = njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the installation nor the user's cache folder can be written.
        kernel = njit(**options)(function)
    return kernel


def subroutine(function: F) -> F:
    """Mark a function that only compiled code calls, and that allocates and returns no array.

    It gets no wrapper for Python, which would double the time to compile. It also skips reference
    counting, which in a node of a few rows would cost more than the split search.
    """
    return register_jitable(**_OF_SUBROUTINES)(function)


def inlined(function: F) -> F:
    """A subroutine that is always merged into its caller, so that its arguments cost nothing."""
    return register_jitable(**_OF_SUBROUTINES, forceinline=True)(function)


def read_only(array: np.ndarray) -> np.ndarray:
    """A C-ordered, read-only view or copy, so that one compiled version serves every caller."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


def kernel_sources(folder: Traversable) -> list[Traversable]:
    """The modules that import numba or this one. Compiled code may use nothing from the others."""
    found = []
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir() and entry.name != "__pycache__":
            found += kernel_sources(entry)
        elif entry.name.endswith(".py") and _IMPORTS_THE_COMPILER.search(entry.read_bytes()):
            found.append(entry)
    return found


@functools.cache
def _fingerprint() -> str:
    sources = b"".join(source.read_bytes() for source in kernel_sources(files("lecturepkg")))
    return hashlib.sha256(sources).hexdigest()[:10]
