import os
import subprocess
import sys
import time

import pytest

KERNEL_SOURCE = """
from golazo.model.jit import kernel
from golazo_probe_constant import FACTOR

type Metres = float

@kernel
def scale_value(value: Metres) -> float:
    return FACTOR * value
"""


def run_probe(directory, cache_home, factor, source=KERNEL_SOURCE):
    directory.mkdir(exist_ok=True)
    (directory / "golazo_probe.py").write_text(source)
    (directory / "golazo_probe_constant.py").write_text(f"FACTOR = {factor}")
    environment = os.environ | {"XDG_CACHE_HOME": str(cache_home), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", "from golazo_probe import scale_value; print(scale_value(1))"]
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("keyword", ["from", "lazy from"])
def test_changed_imported_constant_invalidates_the_cache(tmp_path, keyword):
    source = KERNEL_SOURCE.replace("from golazo_probe_constant", f"{keyword} golazo_probe_constant")
    for factor in (2.0, 3.0):
        assert run_probe(tmp_path, tmp_path / "cache", factor, source).stdout.strip() == str(factor)


def test_checkouts_with_the_same_source_share_the_cache(tmp_path):
    modification_times = []
    for checkout in "first", "second":
        assert run_probe(tmp_path / checkout, tmp_path / "cache", 2.0).stdout.strip() == "2.0"
        modification_times.append({path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")})
    assert len(modification_times[0]) == 1
    assert modification_times[0] == modification_times[1]


@pytest.mark.parametrize(("pattern", "size"), [("*.nbi", 0), ("*.nbc", 0), ("*.nbc", 100)])
def test_truncated_cache_file_is_recompiled(tmp_path, pattern, size):
    run_probe(tmp_path, tmp_path / "cache", 2.0)
    (path,) = tmp_path.rglob(pattern)
    os.truncate(path, size)
    assert run_probe(tmp_path, tmp_path / "cache", 2.0).stdout.strip() == "2.0"
    assert path.stat().st_size > size


def test_error_names_a_cache_directory_that_cannot_be_created(tmp_path):
    assert "Set XDG_CACHE_HOME" in run_probe(tmp_path, tmp_path / "golazo_probe.py", 1.0).stderr


def test_compilation_prunes_only_unused_directories(tmp_path):
    cache_root, month_ago = tmp_path / "cache/golazo/kernels", time.time() - 30 * 24 * 3600

    def list_cache_after_run(factor):
        assert run_probe(tmp_path, tmp_path / "cache", factor).stdout.strip() == str(factor)
        return set(cache_root.iterdir())

    (used_directory,) = list_cache_after_run(1.0)
    unused_directory = cache_root / "unused"
    (unused_directory / "code").mkdir(parents=True)
    for directory in used_directory, unused_directory:
        os.utime(directory, (month_ago, month_ago))
    list_cache_after_run(1.0)
    remaining = list_cache_after_run(2.0)
    assert used_directory in remaining
    assert unused_directory not in remaining


def test_subkernel_is_compiled_once_raises_in_its_kernel_and_is_callable_from_python(tmp_path):
    source = """
from golazo.model.jit import kernel, subkernel

@subkernel
def multiply(value, factor):
    if factor < 0:
        raise ValueError("negative factor")
    return value * factor

@kernel
def sum_multiples(factor: int) -> int:
    return multiply(1, 2) + multiply(10, 3) + multiply(100, factor)

def scale_value(factor):
    try:
        sum_multiples(-1)
    except ValueError as error:
        return sum_multiples(factor), len(multiply.signatures), multiply(0.5, 3), str(error)
"""
    for signature_count in 1, 0:  # the second run loads the kernel from the cache
        output = run_probe(tmp_path, tmp_path / "cache", 1.0, source).stdout
        assert output.strip() == f"(132, {signature_count}, 1.5, 'negative factor')"
