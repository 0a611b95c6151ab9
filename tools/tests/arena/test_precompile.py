import os
import subprocess
import sys

KERNEL_SOURCE = """
{imports}
from golazo.model.jit import kernel

@kernel
def add_{name}(value: int) -> int:
    return {expression} + 1
"""
PROGRAM = """
import os, sys
from golazo_tools.arena.precompile import precompile_kernels
os.process_cpu_count = lambda: 2
precompile_kernels("golazo_d")
assert "golazo_d" not in sys.modules
import golazo_a, golazo_b, golazo_c, golazo_d
kernels = golazo_a.add_a, golazo_b.add_b, golazo_c.add_c, golazo_d.add_d
print(golazo_d.add_d(0), [len(kernel.stats.cache_hits) for kernel in kernels])
"""


def test_workers_fill_the_cache_for_all_imported_kernels(tmp_path):
    for name, dependencies in {"a": "", "b": "a", "c": "", "d": "bc"}.items():
        imports = "\n".join(f"from golazo_{other} import add_{other}" for other in dependencies)
        expression = " + ".join(f"add_{other}(value)" for other in dependencies) or "value"
        source = KERNEL_SOURCE.format(name=name, imports=imports, expression=expression)
        (tmp_path / f"golazo_{name}.py").write_text(source)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)
    assert output.strip() == "4 [1, 1, 1, 1]"
