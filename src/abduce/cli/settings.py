"""Repeated options of the form NAME=VALUE, as the library's arguments."""

from typing import TYPE_CHECKING, Any

from abduce.cli import arguments
from abduce.cli.arguments import Texts
from abduce.errors import AbduceError
from abduce.model.text import split_at_equals

if TYPE_CHECKING:
    from abduce.model.network import Network

Settings = list[tuple[str, str | None]]


def faults_in(texts: Texts, network: "Network") -> dict[str, list[str] | None] | None:
    """The faults that `V`, `V,V` or `V=STATE,STATE` name, with their faulty states if given."""
    faults: dict[str, list[str] | None] = {}
    for name, states in settings_in(texts, network):
        if states is None:
            faults.setdefault(name, None)
        else:
            listed = [states] if states in network.states(name) else states.split(",")
            faults[name] = [*(faults.get(name) or ()), *listed]
    return faults or None


def prices_in(texts: Texts, network: "Network") -> dict[str, float]:
    """The prices that each `V=PRICE` gives."""
    prices = {}
    for name, price in settings_in(texts, network):
        try:
            prices[name] = float(price or "")
        except ValueError:
            raise AbduceError(f"the price of {name} must be a number, as in {name}=2.5") from None
    return prices


def settings_in(texts: Texts, network: "Network") -> Settings:
    """Each variable that is named, and what follows its `=`. A name may hold that sign itself."""
    settings: Settings = []
    for text in texts or ():
        if text in network.variables or "=" not in text:
            settings += [
                (name, None) for name in network.resolve(arguments.names_in([text], network))
            ]
        else:
            name, value = split_at_equals(text, network.variables)
            settings.append((network.variable(name).name, value))
    return settings


def _by_name(network: "Network", texts: list[str], option: str) -> dict[str | None, str]:
    """The values of a repeated option, as in NAME=VALUE. A bare VALUE is under None."""
    values: dict[str | None, str] = {}
    for text in texts:
        name, value = split_at_equals(text, network.variables) if "=" in text else (None, text)
        if name in values:
            raise AbduceError(f"{option} is given twice" + (f" for {name}" if name else ""))
        values[name] = value
    return values


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise AbduceError(f"{option} needs a number where it has {text!r}") from None


def prior_in(network: "Network", texts: list[str], bdeu: float | None, expert: float | None) -> Any:
    from abduce.learning.estimates import BDeu, Expert, priors_by_name

    given = _by_name(network, texts, "--prior")
    defaults: list[Any] = [
        *([_number(given[None], "--prior")] if None in given else []),
        *([] if bdeu is None else [BDeu(bdeu)]),
        *([] if expert is None else [Expert(expert)]),
    ]
    if len(defaults) > 1:
        raise AbduceError("give only one of --prior N, --bdeu and --expert")
    named: dict[str, Any] = {}
    for name, text in given.items():
        if name is not None:
            rows = [[_number(x, "--prior") for x in row.split(",")] for row in text.split("/")]
            named[name] = rows if len(rows) > 1 else rows[0] if "," in text else rows[0][0]
    return priors_by_name(network, next(iter(defaults), None)) | priors_by_name(network, named)


def blanks_in(network: "Network", texts: list[str], fault_column: str | None) -> dict[Any, str]:
    given = _by_name(network, texts, "--blank")
    if None not in given:
        return given
    return (
        dict.fromkeys([*network.variables, *filter(None, [fault_column])], given.pop(None)) | given
    )


def rates_in(network: "Network", texts: list[str]) -> dict[str, Any]:
    rates: dict[str, Any] = {}
    for name, text in _by_name(network, texts, "--rate").items():
        if name is None:
            raise AbduceError(f"--rate is written variable=rate, not {text!r}")
        parts = [part.rpartition(":") for part in text.split(",")]
        by_state = {state: _number(number, "--rate") for state, _, number in parts}
        rates[name] = by_state if ":" in text else _number(text, "--rate")
    return rates
