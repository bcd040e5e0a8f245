"""`abduce info`."""

from typing import Annotated

from abduce.cli import arguments
from abduce.cli.output import show, show_json
from abduce.cli.signature import Option
from abduce.errors import AbduceError, listing
from abduce.model.text import printable


def info(
    model: arguments.ModelPath,
    findings: arguments.FindingTexts = None,
    target: arguments.Targets = None,
    blanket: Annotated[
        str | None, Option(metavar="V", help="Print this variable's Markov blanket instead.")
    ] = None,
    separated: Annotated[
        tuple[str, str] | None,
        Option(metavar="A B", help="Say instead whether --given d-separates A from B."),
    ] = None,
    given: Annotated[
        list[str] | None, Option(metavar="V", help="For --separated. Repeat for more.")
    ] = None,
    memory: arguments.Memory = None,
    time_limit: arguments.TimeLimit = None,
    as_json: arguments.AsJson = False,
) -> None:
    """A model's size and roles, and what a query with these findings and targets will cost.

    Example: abduce info coffee
    """
    from abduce.model.factor_graph import as_network
    from abduce.model.summary import Summary

    if (given and not separated) or (blanket and separated):
        raise AbduceError("give either --blanket, or --separated with any --given")
    if (blanket and findings) or (target and (blanket or separated)):
        raise AbduceError("--blanket takes no findings, and neither it nor --separated a --target")
    loaded = arguments.model_at(model)
    evidence = arguments.findings_in(findings, loaded)
    if blanket is not None:
        members = as_network(loaded, "--blanket").markov_blanket(blanket)
        document: dict[str, object] = {"markov_blanket": members}
        text = printable(listing(members, len(members)) or "(empty)")
    elif separated is not None:
        first, second = (arguments.names_in([names], loaded) or () for names in separated)
        known = [*(arguments.names_in(given, loaded) or ()), *evidence]
        answer = as_network(loaded, "--separated").d_separated(first, second, known)
        document, text = {"d_separated": answer}, "d-separated" if answer else "not d-separated"
    else:
        summary, cost = Summary.of(loaded), None
        if not summary.without_tables:
            engine = arguments.engine_for(loaded, memory, None, time_limit)
            cost = engine.cost(evidence, arguments.names_in(target, loaded))
        document = summary.to_dict() | {"cost": cost and cost.to_dict()}
        text = f"{summary}\n\n{cost}" if cost else repr(summary)
    show_json(document) if as_json else show(text)
