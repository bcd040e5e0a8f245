"""`abduce fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abduce.cli import arguments
from abduce.cli.output import show, show_json
from abduce.errors import AbduceError

if TYPE_CHECKING:
    from abduce.model.network import Network

_Texts = list[str] | None


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def fit(
    model: arguments.ModelPath,
    cases: Annotated[
        list[str],
        typer.Argument(
            metavar="CASES...",
            help="Tables with a row for each case, or globs; - is standard input.",
        ),
    ],
    output: Annotated[
        str, _option("OUT", "The model file to write, such as model.toml.", "--output", "-o")
    ],
    prior: Annotated[
        _Texts,
        _option(
            "[V=]N",
            "The pseudo-count of every cell; or V=N for one variable, V=9,1 by state, or "
            "V=9,1/1,9 row by row. Repeat for more. [default: 1]",
        ),
    ] = None,
    bdeu: Annotated[float | None, _option("N", "A prior of N cases for each table.")] = None,
    expert_weight: Annotated[
        float | None, _option("N", "The model's tables as the prior, each row worth N cases.")
    ] = None,
    estimate: Annotated[
        str | None, _option("E", "The posterior's mean or mode, or likelihood. [default: mean]")
    ] = None,
    weight: Annotated[
        str | None, _option("COLUMN", "The column with the cases that each row stands for.")
    ] = None,
    update: Annotated[bool, typer.Option("--update", help="Add to the model's counts.")] = False,
    fixed: Annotated[_Texts, _option("V", "Keep this variable's table. Repeat for more.")] = None,
    latent: Annotated[_Texts, _option("V", "A variable never recorded. Repeat for more.")] = None,
    blank: Annotated[
        _Texts,
        _option(
            "[COLUMN=]STATE",
            "What a blank means in a column, or in all: a state, or not-observed. Repeat for more.",
        ),
    ] = None,
    fault_column: Annotated[
        str | None, _option("COLUMN", "The column that names the faults found.")
    ] = None,
    rate: Annotated[
        _Texts,
        _option("V=P", "A fault's true rate, or V=a:0.02,b:0.01 by state. Repeat for more."),
    ] = None,
    restarts: Annotated[int | None, _option("N", "EM: starts to try for latent variables.")] = None,
    seed: arguments.Seed = 0,
    max_iterations: Annotated[int | None, _option("N", "EM: when to give up.")] = None,
    tolerance: Annotated[float | None, _option("X", "EM: the change to stop at.")] = None,
    trace: Annotated[
        bool, typer.Option("--trace", help="EM: show each iteration's log-likelihood.")
    ] = False,
    memory: arguments.Memory = None,
    threads: arguments.Threads = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Learn a model's probabilities from cases, which may have blanks.

    Example: abduce fit coffee repairs.csv -o coffee.toml
    """
    from abduce import formats, learning
    from abduce.model.text import printable

    network = arguments.as_network(arguments.model_at(model), "fit")
    _check_output(output)
    options = arguments.options_given(
        prior=_prior(network, prior or [], bdeu, expert_weight),
        estimate=estimate,
        weight=weight,
        fixed=arguments.names_in(fixed, network),
        latent=arguments.names_in(latent, network),
        blanks=_blanks(network, blank or [], fault_column),
        fault_column=fault_column,
        rates=_rates(network, rate or []),
        restarts=restarts,
        max_iterations=max_iterations,
        tolerance=tolerance,
        memory=memory,
        threads=threads,
    )
    fitted = learning.fit(network, cases, update=update, seed=seed, **options)
    formats.save(fitted, output)
    report = fitted.fit_report
    assert report is not None
    if as_json:
        show_json({"output": output, **report.to_dict()})
        return
    if trace and report.em is not None:
        show(report.em.trace())
    show(f"{report}\nWrote {printable(output)}")


def _check_output(path: str) -> None:
    """Refuse a place that the model cannot go to, before the work is done."""
    from abduce.formats.catalogue import format_of
    from abduce.runtime.files import about_file

    with about_file(path):
        format_of(path)
        Path(path).parent.stat()


def _by_name(network: "Network", texts: list[str], option: str) -> dict[str | None, str]:
    """The values of a repeated option, as in NAME=VALUE. A bare VALUE is under None."""
    values: dict[str | None, str] = {}
    for text in texts:
        splits = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
        known = [split for split in splits if split[0] in network.variables]
        name, value = [*known, *splits, (None, text)][0]
        if name in values:
            raise AbduceError(f"{option} is given twice" + (f" for {name}" if name else ""))
        values[name] = value
    return values


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise AbduceError(f"{option} needs a number where it has {text!r}") from None


def _prior(network: "Network", texts: list[str], bdeu: float | None, expert: float | None) -> Any:
    from abduce.learning.estimates import BDeu, Expert, priors_by_name

    given = _by_name(network, texts, "--prior")
    defaults: list[Any] = [
        *([_number(given[None], "--prior")] if None in given else []),
        *([] if bdeu is None else [BDeu(bdeu)]),
        *([] if expert is None else [Expert(expert)]),
    ]
    if len(defaults) > 1:
        raise AbduceError("give only one of --prior N, --bdeu and --expert-weight")
    named: dict[str, Any] = {}
    for name, text in given.items():
        if name is not None:
            rows = [[_number(x, "--prior") for x in row.split(",")] for row in text.split("/")]
            named[name] = rows if len(rows) > 1 else rows[0] if "," in text else rows[0][0]
    return priors_by_name(network, next(iter(defaults), None)) | priors_by_name(network, named)


def _blanks(network: "Network", texts: list[str], fault_column: str | None) -> dict[Any, str]:
    given = _by_name(network, texts, "--blank")
    if None not in given:
        return given
    return (
        dict.fromkeys([*network.variables, *filter(None, [fault_column])], given.pop(None)) | given
    )


def _rates(network: "Network", texts: list[str]) -> dict[str, Any]:
    rates: dict[str, Any] = {}
    for name, text in _by_name(network, texts, "--rate").items():
        if name is None:
            raise AbduceError(f"--rate is written variable=rate, not {text!r}")
        parts = [part.rpartition(":") for part in text.split(",")]
        by_state = {state: _number(number, "--rate") for state, _, number in parts}
        rates[name] = by_state if ":" in text else _number(text, "--rate")
    return rates
