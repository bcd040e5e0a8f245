"""Commands from the annotations of functions.

This is Typer's idea. Typer itself takes longer to import than a small query takes in all.
"""

import inspect
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import click


class Argument:
    """Marks a parameter as positional. One of type `list` takes all that are left."""

    def __init__(self, metavar: str, help: str) -> None:
        self.metavar, self.help = metavar, help


class Option:
    """Marks a parameter as an option. A `list` may be repeated.

    A `bool` is a flag, which has a `--no-` form too unless it is off by default.
    """

    def __init__(self, *names: str, metavar: str | None = None, help: str) -> None:
        self.names, self.metavar, self.help = names, metavar, help


class _Command(click.Command):
    arguments: list[tuple[str, str]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.arguments:
            with formatter.section("Arguments"):
                formatter.write_dl(self.arguments)
        super().format_options(ctx, formatter)


def command_of(function: Callable[..., None]) -> click.Command:
    """Each parameter is annotated with its type and an `Argument` or an `Option`."""
    hints = get_type_hints(function, include_extras=True)
    signature = inspect.signature(function).parameters
    marks = {name: get_args(hints[name]) for name in signature}
    lists = [name for name, (kind, _) in marks.items() if get_origin(_required(kind)) is list]

    def call(**values: Any) -> None:
        function(**values | {name: list(values[name]) or None for name in lists})

    parameters = [_parameter(signature[name], *marks[name]) for name in signature]
    command = _Command(function.__name__, callback=call, params=parameters, help=function.__doc__)
    command.short_help = (function.__doc__ or "").partition("\n")[0]
    command.arguments = [(m.metavar, m.help) for _, m in marks.values() if isinstance(m, Argument)]
    return command


def _required(kind: Any) -> Any:
    """A type without its `| None`."""
    if isinstance(kind, UnionType):
        [kind] = set(get_args(kind)) - {NoneType}
    return kind


def _parameter(parameter: inspect.Parameter, kind: Any, mark: Argument | Option) -> click.Parameter:
    name, default, kind = parameter.name, parameter.default, _required(kind)
    is_list = get_origin(kind) is list
    common: dict[str, Any] = {"metavar": mark.metavar, "required": default is parameter.empty}
    if not common["required"] and not is_list:
        common["default"] = default
    common["type"] = get_args(kind)[0] if is_list else get_args(kind) or kind
    if isinstance(mark, Argument):
        return click.Argument([name], nargs=-1 if is_list else 1, **common)
    words = name.replace("_", "-")
    either_way = f"/--no-{words}" if kind is bool and default is not False else ""
    names = [*(mark.names or [f"--{words}{either_way}"]), name]
    is_flag = kind is bool or None
    return click.Option(
        names, help=mark.help, is_flag=is_flag, multiple=is_list, show_default=True, **common
    )
