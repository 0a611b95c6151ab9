"""The `golazo` command. Imports are lazy, so that they run inside `main`, which handles Ctrl-C."""

import os
import sys
from typing import NoReturn
lazy import importlib
lazy import logging
lazy import pkgutil
lazy from importlib import metadata

lazy import typer

lazy from golazo.league.output import DISK_FULL_ERRORS
lazy from golazo.model.errors import UserError
lazy from golazo_tools.cli import commands
lazy from golazo_tools.cli.termination import interrupt_on_termination

_USER_ERROR_STATUS = 2
INTERRUPTED = 130  # the shell's exit status for Ctrl-C
_SIGNAL_STATUS_BASE = 128  # plus the number of the signal that ended a command
_HELP_WIDTH = 110  # columns


def main() -> NoReturn:
    # The matrices are small: BLAS threads would busy-wait, and make a motor fit ten times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    received_signals: list[int] = []
    try:
        with interrupt_on_termination() as received_signals:
            status = _run_app()
    except KeyboardInterrupt:
        status = INTERRUPTED
    sys.exit(_SIGNAL_STATUS_BASE + received_signals[0] if received_signals and status else status)


def build_app() -> typer.Typer:
    """Return the root application, with the `app` of every module in `commands`."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": _HELP_WIDTH},
    )

    @app.callback(invoke_without_command=True)
    def handle_global_options(
        context: typer.Context, version: bool = typer.Option(False, "--version", help="Show the version.")
    ) -> None:
        """A complete RoboCup Small Size League team."""
        if version:
            print("golazo", metadata.version("golazo"))
            raise typer.Exit
        if context.invoked_subcommand is None:
            print(context.get_help())

    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def _run_app() -> int | None:
    logging.basicConfig(format="%(message)s")
    for package in ("golazo", "golazo_tools"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        status: int | None = build_app()(prog_name="golazo", standalone_mode=False)
        print(end="", flush=True)  # a full disk or a closed pipe raises here, not at interpreter exit
    except typer.TyperException as error:
        message = error.format_message()
        return _report_error(f"{message}{'' if message.endswith(('.', '?')) else '.'} See --help.")
    except UserError as error:
        return _report_error(str(error))
    except OSError as error:
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # otherwise the final flush fails again
        if isinstance(error, BrokenPipeError):  # as after `| head`
            return 1
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        remedy = "free disk space" if error.errno in DISK_FULL_ERRORS else "correct the cause"
        return _report_error(f"{cause}. The command did not finish: {remedy}, and run it again")
    return status


def _report_error(message: str) -> int:
    print("golazo:", *message.split(), file=sys.stderr)
    return _USER_ERROR_STATUS
