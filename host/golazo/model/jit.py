"""The kernel decorators: Numba compilation at import time, with a cache that cannot go stale."""

import inspect
import pickle
import sys
from collections.abc import Callable
from types import LazyImportType
from typing import Annotated, Any, TypeAliasType, cast, get_args, get_origin, get_type_hints

import numba
from numba.core.sigutils import normalize_signature

from golazo.model import kernel_arithmetic  # noqa: F401  (registers its operators with Numba)
from golazo.model.kernel_cache import SourceHashLocator, get_cache_directory
from golazo.model.kernel_compiler import Subkernel, defer_code_generation

_SCALAR_TYPES = {float: numba.float64, int: numba.int64, bool: numba.boolean, complex: numba.complex128}
_LOCATOR_NAME = f"{SourceHashLocator.__module__}.{SourceHashLocator.__name__}"


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, on import, for exactly its annotated parameter types.

    A parameter is a float, int, bool or complex, an array type from `arrays`, a NamedTuple of such,
    `Annotated[..., a Numba type]`, or a `type` alias of one of these. An int is accepted for a float, but not
    inside a NamedTuple. Define a kernel below the functions that it calls.
    """
    _resolve_lazy_globals(function)
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_get_numba_type(hints[name]) for name in inspect.signature(function).parameters)
    compile_function = defer_code_generation()(
        numba.njit([signature], cache=True, error_model="numpy", no_cfunc_wrapper=True)
    )
    default_locators = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = _LOCATOR_NAME
    try:
        return cast(Function, compile_function(function))
    except EOFError, pickle.UnpicklingError:  # a cache file was truncated, by a power cut or a full disk
        for path in get_cache_directory(function.__module__).glob(f"*.{function.__qualname__}-*"):
            path.unlink(missing_ok=True)
        return cast(Function, compile_function(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = default_locators


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    _resolve_lazy_globals(function)
    options = dict.fromkeys(("nopython", "no_cpython_wrapper", "no_cfunc_wrapper"), True)
    return cast(Function, Subkernel(function, targetoptions={**options, "error_model": "numpy"}))


def get_entry_point[Function: Callable[..., Any]](compiled_kernel: Function) -> Function:
    """Return `compiled_kernel` without Numba's dispatch, which takes a microsecond for each named tuple.

    It accepts only positional arguments. Numbers and tuples are still checked, but the type of an array is
    not: pass only arrays that the caller or perception has allocated.
    """
    if numba.config.DISABLE_JIT:
        return compiled_kernel
    (overload,) = compiled_kernel.overloads.values()  # type: ignore[attr-defined]
    return cast(Function, overload.entry_point)


def unwrap_alias(hint: Any) -> Any:
    """Return the type that `hint` stands for if it is a `type` alias, and otherwise `hint`."""
    return unwrap_alias(hint.__value__) if isinstance(hint, TypeAliasType) else hint


def _resolve_lazy_globals(function: Callable[..., Any]) -> None:
    """Import the lazy globals of `function`: Numba reads the module dictionary, which leaves them lazy."""
    for name in function.__code__.co_names:
        if isinstance(function.__globals__.get(name), LazyImportType):
            getattr(sys.modules[function.__module__], name)


def _get_numba_type(hint: Any) -> Any:
    hint = unwrap_alias(hint)
    if get_origin(hint) is Annotated:
        declared = get_args(hint)[-1]
        return normalize_signature(f"({declared},)")[0][0] if isinstance(declared, str) else declared
    if hint in _SCALAR_TYPES:
        return _SCALAR_TYPES[hint]
    members = get_type_hints(hint, include_extras=True).values()
    return numba.types.BaseTuple.from_types([_get_numba_type(member) for member in members], hint)
