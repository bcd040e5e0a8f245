"""The list of commands, and what surrounds every one: errors, warnings and progress."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click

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
from abduce.cli.signature import command_of
from abduce.errors import AbduceError
from abduce.runtime.memory import spare_address_space

_BAD_INPUT, _INTERRUPTED = 2, 130

_COMMANDS: tuple[Callable[..., None], ...] = (
    *(demo.demo, fit.fit, learn.learn, query.query, predict.predict, diagnose.diagnose),
    *(evaluate.evaluate, sample.sample, convert.convert, info.info, draw.draw, serve.serve),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In the order of use, not of the alphabet.


@click.group(
    cls=_Commands,
    commands=list(map(command_of, _COMMANDS)),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="abduce", message="abduce %(version)s")
def app() -> None:
    """Learn a Bayesian network from a log of cases, and ask it what is wrong.

    MODEL is a file or the name of an example (coffee, mower, burglary, wet-grass), and a FINDING
    is variable=state. To see it work, run: abduce demo
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, and exit with its status."""
    if arguments is None:
        spare_address_space()  # The process is ours.
        # Collections while it starts and ends are a fifth of a quick query.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # Unwind, so that a half-written file is removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # Whoever started us closed it.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with deferred_warnings(), progress_bars():
            try:
                app(args=arguments, prog_name="abduce", standalone_mode=False)
            finally:
                sys.stdout.flush()
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "abduce"
        say(f"error: {error.format_message()} See '{command} --help'.")
        sys.exit(_BAD_INPUT)
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except AbduceError as error:
        say(f"error: {error}")
        sys.exit(_BAD_INPUT)
    except MemoryError:
        say("error: the machine ran out of memory; close something, or set a lower --memory")
        sys.exit(1)
    except OSError as error:  # Standard output is full or closed; files report their own errors.
        if not isinstance(error, BrokenPipeError):
            say(f"error: {error.strerror or error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or exiting would flush it.
        sys.exit(1)
    sys.exit(0)
