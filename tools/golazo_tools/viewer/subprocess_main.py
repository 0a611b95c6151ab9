"""Entry point of `ViewerProcess`: reads records from standard input, and writes lines to standard output."""

import logging
import os
import sys

from golazo.model.errors import UserError
from golazo_tools.viewer.app import create_recorder, run_viewer
from golazo_tools.viewer.options import ViewerAddresses, ViewerOptions
from golazo_tools.viewer.process import STARTUP_ERROR_PREFIX
from golazo_tools.viewer.small_size.feeds import PipeFeed

_NICENESS = 5  # gives the team's control loop scheduling priority


def main(options: ViewerOptions, is_simulation: bool) -> None:
    # Redirect the standard streams, so that a browser or a `print` cannot write to the parent process.
    pipes = os.dup(sys.stdin.fileno()), os.dup(sys.stdout.fileno())
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for stream in (sys.stdin, sys.stdout):
        os.dup2(null_descriptor, stream.fileno())

    def write_addresses(addresses: ViewerAddresses) -> None:
        os.write(pipes[1], addresses.model_dump_json().encode() + b"\n")

    if sys.platform != "win32":
        os.nice(_NICENESS)
    logging.basicConfig(format="%(message)s")
    try:
        run_viewer(
            options,
            lambda store: PipeFeed(pipes, is_simulation, store, create_recorder(options)),
            write_addresses,
        )
    except UserError as error:
        os.write(pipes[1], STARTUP_ERROR_PREFIX + f"{error}\n".encode(errors="replace"))
    except BrokenPipeError:
        pass  # the parent process was interrupted during start-up


if __name__ == "__main__":
    main(ViewerOptions.model_validate_json(sys.argv[1]), is_simulation=sys.argv[2] == "simulation")
