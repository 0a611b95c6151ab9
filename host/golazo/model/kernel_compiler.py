"""Extensions of Numba that optimize and generate machine code once per kernel.

By default Numba does both for every function that a kernel calls, at every level of the call tree, and
again in the kernel, whose copy is the only one that runs.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher, cpu_target

_ENVIRONMENT_PREFIX = "_ZN08NumbaEnv"  # of the global variable that Numba defines for each Python function
_WRAPPER_PREFIXES = ("_ZN7cpython", "cfunc.")  # of the entry points for Python and C
# Allocations between garbage collections. Numba allocates millions of objects, and frees few in cycles.
_COMPILATION_GC_THRESHOLD = 200_000


class Subkernel(CPUDispatcher):  # type: ignore[misc]
    """A function that is compiled without entry points, and once for all values of a constant argument."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Call the function from Python, as a test may. The first call compiles it with an entry point."""
        return self._python_dispatcher(*arguments, **keywords)

    def get_call_template(self, argument_types: Any, keyword_types: Any) -> Any:
        return super().get_call_template(
            tuple(map(_generalize_type, argument_types)),
            {name: _generalize_type(value) for name, value in dict(keyword_types).items()},
        )

    @cached_property
    def _python_dispatcher(self) -> Any:
        return numba.njit(error_model="numpy")(self.py_func)


class _DeferringLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Leaves a function without an entry point as LLVM IR, for the kernels that link it."""

    _is_link_only = False

    def finalize(self) -> None:
        module = self._final_module
        self._environment_names = [
            variable.name
            for variable in module.global_variables
            if variable.name.startswith(_ENVIRONMENT_PREFIX)
        ]
        has_entry_point = any(function.name.startswith(_WRAPPER_PREFIXES) for function in module.functions)
        self._is_link_only = bool(self._environment_names) and not has_entry_point
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        """Set only the data layout: the function passes run after linking, once for each function."""
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if not self._is_link_only:
            super()._optimize_functions(self._final_module)
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if not self._is_link_only:
            super()._finalize_final_module()
            return
        # Numba stores a pointer in each environment variable, so these need an address.
        source = "\n".join(f'@"{name}" = common global ptr null' for name in self._environment_names)
        module = llvm.parse_assembly(source)
        module.triple, module.data_layout = self._final_module.triple, self._codegen._data_layout
        self._codegen._engine.add_module(module)
        self._codegen._engine.finalize_object()
        self._finalize_dynamic_globals()
        self._finalized = True


def _generalize_type(numba_type: Any) -> Any:
    """Return the type of a constant int or bool without its value. A string may name a record's field."""
    is_number = isinstance(numba_type, numba.types.IntegerLiteral | numba.types.BooleanLiteral)
    return numba_type.literal_type if is_number else numba_type


@contextmanager
def defer_code_generation() -> Iterator[None]:
    """Within the block, generate machine code only for functions that Python or C can call."""
    codegen = cpu_target.target_context.codegen()
    previous_class, codegen._library_class = codegen._library_class, _DeferringLibrary
    previous_thresholds = gc.get_threshold()
    gc.set_threshold(_COMPILATION_GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*previous_thresholds)
        codegen._library_class = previous_class
