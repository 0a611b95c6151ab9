"""Starting a process that runs a user's code, from the parent's side and from its own."""

import ctypes
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

from golazo.runtime.message_channel import MessageChannel
from golazo.runtime.stack_sampler import StackSampler, enable_stack_dumps

_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>
# Without it, a file such as `signal.py` in the working directory would shadow the standard library.
_SAFE_PATH_VARIABLE = "PYTHONSAFEPATH"
_environment_lock = threading.Lock()


def start_worker(
    serve_requests: Callable[[MessageChannel], None], output: socket.socket
) -> tuple[BaseProcess, MessageChannel, StackSampler]:
    """Run `serve_requests` in a new process, whose standard output and error go to `output`."""
    requests, worker_requests = socket.socketpair()
    stack_dumps, worker_stack_dumps = socket.socketpair()
    with worker_requests, worker_stack_dumps, _environment_lock:
        safe_path = os.environ.get(_SAFE_PATH_VARIABLE)
        process = multiprocessing.get_context("spawn").Process(
            target=_run_worker, args=(serve_requests, worker_requests, output, worker_stack_dumps, safe_path)
        )
        os.environ[_SAFE_PATH_VARIABLE] = "1"
        try:
            process.start()
        finally:
            _restore_safe_path(safe_path)
    assert process.pid is not None
    return process, MessageChannel(requests), StackSampler(stack_dumps, process.pid)


def describe_exit(process: BaseProcess) -> str:
    """Return the signal or the exit status that ended `process`."""
    status = process.exitcode or 0
    return f"{signal.strsignal(-status)}" if status < 0 else f"exit status {status}"


def _run_worker(
    serve_requests: Callable[[MessageChannel], None],
    requests: socket.socket,
    output: socket.socket,
    stack_dumps: socket.socket,
    safe_path: str | None,
) -> None:
    _restore_safe_path(safe_path)
    _configure_signals()
    _redirect_standard_streams(output)
    enable_stack_dumps(stack_dumps)
    with suppress(ConnectionError):  # the parent closed the channel
        serve_requests(MessageChannel(requests))


def _restore_safe_path(value: str | None) -> None:
    """Set PYTHONSAFEPATH to `value`, or unset it, so that the user's subprocesses are not affected."""
    if value is None:
        del os.environ[_SAFE_PATH_VARIABLE]
    else:
        os.environ[_SAFE_PATH_VARIABLE] = value


def _configure_signals() -> None:
    """Leave termination to the parent, which receives the same process-group signals."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32":
        numbers.append(signal.SIGHUP)
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # input() in a background job would suspend the parent
    for number in numbers:
        signal.signal(number, lambda *_: None)  # the user's subprocesses would inherit SIG_IGN
    if sys.platform == "linux":  # hung code must not outlive a killed parent
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _redirect_standard_streams(output: socket.socket) -> None:
    """Send all output to `output`, and reopen the standard input that `multiprocessing` closed."""
    if sys.platform != "win32":
        for descriptor in 1, 2:
            os.dup2(output.fileno(), descriptor)
    stream = output.makefile("w", encoding="utf-8", errors="backslashreplace")
    stream.reconfigure(line_buffering=True)
    sys.stdout = sys.stderr = stream
    with suppress(OSError):
        sys.stdin = os.fdopen(0, closefd=False)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("golazo").setLevel(logging.INFO)
