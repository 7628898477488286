"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fastmath but the promise of no infinities: charts hold -inf.
SAFE_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def _cache_folder() -> str:
    # numba misses an edit to a callee in another file, so the folder is named after all the sources.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return str(user_cache_path("shapegram") / hashlib.sha256(sources).hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def _cached(function: Function, *, nogil: bool) -> Function:
    # numba fixes a function's cache folder when it is decorated, so other libraries' functions keep their own.
    configured = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = configured or _CACHE_FOLDER
    try:
        return cast(Function, numba.njit(function, nogil=nogil, cache=True, fastmath=SAFE_MATH, error_model="numpy"))
    finally:
        numba.config.CACHE_DIR = configured


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running."""
    return _cached(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """A kernel that takes microseconds, and so keeps the GIL: handing it over would cost more than the work."""
    return _cached(function, nogil=False)


def inlined(function: Function) -> Function:
    """A helper that only kernels call, compiled into its callers."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(function, fastmath=SAFE_MATH, error_model="numpy", **options))
