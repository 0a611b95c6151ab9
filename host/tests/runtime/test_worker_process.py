import importlib
import os
import socket
from contextlib import closing

import pytest

from golazo.runtime.worker_process import start_worker

WORKER_SOURCE = """
import os

def print_safe_path(channel):
    print(os.environ.get("PYTHONSAFEPATH"))
"""


@pytest.mark.parametrize("value", [None, "yes"])
def test_starting_a_worker_preserves_safe_path_in_both_processes(monkeypatch, tmp_path, value):
    (tmp_path / "safe_path_worker.py").write_text(WORKER_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    if value:
        monkeypatch.setenv("PYTHONSAFEPATH", value)
    reader, writer = socket.socketpair()
    with reader, reader.makefile() as output:
        with writer:
            worker_module = importlib.import_module("safe_path_worker")
            process, channel, sampler = start_worker(worker_module.print_safe_path, writer)
        with closing(channel), closing(sampler):
            assert output.readline().strip() == str(value)
            process.join()
    assert os.environ.get("PYTHONSAFEPATH") == value
