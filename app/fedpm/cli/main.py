"""The entry point. A command's module is imported only when it runs, so that help is instant."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import NoReturn
lazy import logging

import click
lazy from typer.main import get_command

from fedpm_shared import __version__
from fedpm_shared.errors import FedpmError
lazy from fedpm.cli.messages import Messages
lazy from fedpm.console import say
lazy from fedpm_shared.kinds import KINDS

INTERRUPTED = 130

COMMANDS = {
    "demo": "Run all three jobs on three generated sites.",
    "inspect": "Show what a log holds, and how it was read.",
    "simulate": "Run a job on logs that you hold, one site for each.",
    "score": "Score a model, rules or a predictor on a log.",
    "export": "Write a process model as a picture, or for another tool.",
    "predict": "Predict what happens next in running cases, and when.",
    "serve": "Answer requests for predictions over HTTP.",
    "personalize": "Fine-tune a trained predictor on one site's log.",
    "server": "Set up and run the coordinator.",
    "client": "Set up and run a site.",
    "job": "Start and follow jobs on a running coordinator.",
}


class _LazyCommands(click.Group):
    """Finds the command `name` as `app` in the module `fedpm.cli.<name>`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS and cmd_name in KINDS:
            ctx.fail(
                f"Run `fedpm simulate {cmd_name}` on logs that you hold, or `fedpm job {cmd_name}` "
                "on a coordinator."
            )
        if cmd_name not in COMMANDS:
            return None
        return get_command(importlib.import_module(f"fedpm.cli.{cmd_name}").app)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr, flush=True)
            # An ordinary exit would wait for each simulated site's thread to finish its step.
            os._exit(INTERRUPTED)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fedpm")
def fedpm() -> None:
    """Federated process mining: shared process maps and predictions, while no event log leaves
    its site."""
    logging.lastResort = Messages(logging.WARNING)


def _hasten_imports() -> None:
    """Imports make a great many objects that live for good. Searching those for garbage, again and
    again and at the exit, would take a third of a short command's time."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # Nothing here multiplies large matrices in numpy, whose idle threads would spin on every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    _hasten_imports()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        fedpm(prog_name="fedpm")
    except FedpmError as error:
        _fail(error, error.exit_code)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror}." if error.strerror else error, 2)


def _fail(message: object, status: int) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(status)
