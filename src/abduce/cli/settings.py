"""Repeated options of the form NAME=VALUE, as the library's arguments.

Names and states may hold commas and equals signs themselves. Where there is a model, its own win.
"""

from typing import TYPE_CHECKING, Any

from abduce.cli import arguments
from abduce.cli.arguments import Texts
from abduce.errors import AbduceError
from abduce.model.text import split_at_equals

if TYPE_CHECKING:
    from abduce.model.network import Network

Settings = list[tuple[str, str | None]]


def faults_in(texts: Texts, network: "Network | None") -> dict[str, list[str] | None] | None:
    """The faults that `V`, `V,V` or `V=STATE,STATE` name, with their faulty states if given."""
    faults: dict[str, list[str] | None] = {}
    for name, states in settings_in(texts, network):
        if states is None:
            faults.setdefault(name, None)
        else:
            listed = [states] if network and states in network.states(name) else states.split(",")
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


def settings_in(texts: Texts, network: "Network | None") -> Settings:
    """Each variable that is named, and what follows its `=`."""
    known = network.variables if network else {}
    settings: Settings = []
    for text in texts or ():
        if text in known or "=" not in text:
            settings += [(name, None) for name in arguments.names_in([text], network) or ()]
        else:
            settings.append(split_at_equals(text, known))
    return [(network.variable(name).name if network else name, value) for name, value in settings]


def by_name(texts: Texts, network: "Network | None", option: str) -> dict[Any, str]:
    """The values of a repeated option, as in NAME=VALUE. A bare VALUE is for the rest: `...`."""
    known = network.variables if network else {}
    values: dict[Any, str] = {}
    for text in texts or ():
        name, value = split_at_equals(text, known) if "=" in text else (..., text)
        if name in values:
            raise AbduceError(f"{option} is given twice" + ("" if name is ... else f" for {name}"))
        values[name] = value
    return values


def prior_in(
    texts: Texts, network: "Network | None", bdeu: float | None, expert: float | None = None
) -> dict[Any, Any] | None:
    from abduce.learning.estimates import BDeu, Expert

    priors: dict[Any, Any] = {}
    for name, text in by_name(texts, network, "--prior").items():
        rows = [[_number(x, "--prior") for x in row.split(",")] for row in text.split("/")]
        priors[name] = rows if len(rows) > 1 else rows[0] if "," in text else rows[0][0]
    for kind, size in ((BDeu, bdeu), (Expert, expert)):
        if size is not None:
            if ... in priors:
                raise AbduceError("give only one of --prior N, --bdeu and --expert")
            priors[...] = kind(size)
    return priors or None


def blanks_in(texts: Texts, network: "Network | None") -> dict[Any, str] | None:
    return by_name(texts, network, "--blank") or None


def rates_in(texts: Texts, network: "Network") -> dict[str, Any]:
    rates: dict[str, Any] = {}
    for name, text in by_name(texts, network, "--rate").items():
        if name is ...:
            raise AbduceError(f"--rate is written variable=rate, not {text!r}")
        parts = [part.rpartition(":") for part in text.split(",")]
        by_state = {state: _number(number, "--rate") for state, _, number in parts}
        rates[name] = by_state if ":" in text else _number(text, "--rate")
    return rates


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise AbduceError(f"{option} needs a number where it has {text!r}") from None
