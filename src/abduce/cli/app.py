"""The list of commands, and what surrounds every one: errors, warnings and progress."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import abduce
from abduce.cli import (
    convert,
    demo,
    diagnose,
    draw,
    evaluate,
    fit,
    info,
    learn,
    predict,
    query,
    sample,
    serve,
)
from abduce.cli.output import deferred_warnings, say
from abduce.cli.progress_bars import progress_bars
from abduce.errors import AbduceError

_BAD_INPUT = 2

app = typer.Typer(
    name="abduce",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (
    *(demo.demo, fit.fit, learn.learn, query.query, predict.predict, diagnose.diagnose),
    *(evaluate.evaluate, sample.sample, convert.convert, info.info, draw.draw, serve.serve),
):
    app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"abduce {abduce.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Learn a Bayesian network from a log of cases, and ask it what is wrong.

    MODEL is a file or the name of an example (coffee, burglary, wet-grass), and a FINDING is
    variable=state. To see it work, run: abduce demo
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, and exit with its status."""
    try:
        with deferred_warnings(), progress_bars():
            try:
                app(args=arguments, prog_name="abduce")
            finally:
                sys.stdout.flush()
    except AbduceError as error:
        say(f"error: {error}")
        sys.exit(_BAD_INPUT)
    except MemoryError:
        say("error: the machine ran out of memory; close something, or set a lower --memory")
        sys.exit(1)
    except OSError as error:  # Standard output is full or closed; files report their own errors.
        if not isinstance(error, BrokenPipeError):
            say(f"error: {error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or exiting would flush it.
        sys.exit(1)
