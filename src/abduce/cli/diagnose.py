"""`abduce diagnose`."""

from typing import TYPE_CHECKING, Annotated, Any

from abduce.cli import arguments
from abduce.cli.arguments import Texts, option
from abduce.cli.interactive import interact
from abduce.cli.output import show, show_json
from abduce.cli.settings import Settings, faults_in, prices_in, settings_in
from abduce.cli.signature import Option
from abduce.errors import AbduceError, located
from abduce.model.text import printable

if TYPE_CHECKING:
    from abduce.diagnosis import Diagnosis
    from abduce.diagnosis.case import Case, Event
    from abduce.diagnosis.faults import Fault
    from abduce.diagnosis.records import Ranking
    from abduce.model.network import Network


def diagnose(
    model: arguments.ModelPath,
    findings: arguments.FindingTexts = None,
    fault: Annotated[
        Texts,
        option("V[=STATES]", "A fault, in place of the model's. STATES: a,b or all."),
    ] = None,
    test: Annotated[Texts, option("V", "A test, in place of the model's.")] = None,
    cost: Annotated[Texts, option("V=PRICE", "The price of observing V.")] = None,
    repair_cost: Annotated[Texts, option("V=PRICE", "The price of repairing V.")] = None,
    focus: Annotated[Texts, option("V", "Rank the tests for this fault only.")] = None,
    symptom: Annotated[str | None, option("V[=STATE]", "Plan the repairs that cure it.")] = None,
    service_cost: Annotated[float | None, option("PRICE", "The price of calling service.")] = None,
    interactive: Annotated[
        bool, Option("--interactive", "-i", help="Ask the best question, one after another.")
    ] = False,
    case: Annotated[
        str | None, option("FILE", "A saved case. --interactive resumes it and keeps it saved.")
    ] = None,
    confidence: Annotated[
        float | None, option("P", "--interactive: stop at a fault this likely. [default: 0.95]")
    ] = None,
    why: Annotated[
        Texts, option("V[=STATE]", "Weigh the findings for and against a fault.")
    ] = None,
    sensitivity: Annotated[
        Texts, option("V[=STATE]", "List the table entries that a fault depends on most.")
    ] = None,
    explanations: Annotated[int | None, option("K", "Sets of faults to list. [default: 5]")] = None,
    top: Annotated[int, option("N", "The faults, tests and table entries to print.")] = 10,
    draws: Annotated[
        int | None, option("N", "Sets of tables to draw for credible intervals. [default: 1000]")
    ] = None,
    seed: arguments.Seed = 0,
    memory: arguments.Memory = None,
    threads: arguments.Threads = None,
    time_limit: arguments.TimeLimit = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Ranked faults, explanations, next tests and a repair plan.

    Options that name a variable can be repeated.

    Example: abduce diagnose coffee hp=no ta=no --why dp
    """
    from abduce import diagnosis

    if confidence is not None and not interactive:
        raise AbduceError("--confidence goes with --interactive")
    network = arguments.as_network(arguments.model_at(model), "a diagnosis")
    engine = arguments.engine_for(network, memory, threads, time_limit)
    options = arguments.options_given(
        faults=faults_in(fault, network),
        tests=arguments.names_in(test, network),
        observe_costs=prices_in(cost, network),
        repair_costs=prices_in(repair_cost, network),
        focus=arguments.names_in(focus, network),
        symptom=symptom,
        service_cost=service_cost,
        explanations=explanations,
        draws=draws,
        seed=seed,
    )
    seen = arguments.findings_in(findings, network)
    asked = settings_in(why, network), settings_in(sensitivity, network)
    if interactive:
        report = interact(engine, seen, options, case, confidence)
    elif case is not None:
        report = diagnosis.diagnose(engine, _saved_case_with(network, case, seen), **options)
    else:
        report = diagnosis.diagnose(engine, seen, **options)
    _print(report, *asked, top, as_json)


def _saved_case_with(network: "Network", path: str, findings: dict[str, Any]) -> "Case":
    """The saved case and the findings, but for those that it holds and no repair has outdated."""
    from abduce.diagnosis.case import Case
    from abduce.diagnosis.repair.history import redrawn_by

    saved = Case.load(path)
    held: set[Event] = set()
    with located(path):
        for event in saved.events:
            if event.kind == "observed":
                held |= {*Case.of(network, {event.variable: event.finding}).events}
            elif event.kind == "repaired":
                fault = network.variable(event.variable).name
                outdated = {fault, *redrawn_by(network, fault)}
                held = {seen for seen in held if seen.variable not in outdated}
    news = (event for event in Case.of(network, findings).events if event not in held)
    return Case((*saved.events, *news))


def _print(
    report: "Diagnosis", why: Settings, sensitivity: Settings, top: int, as_json: bool
) -> None:
    extras: list[tuple[str, Fault, Ranking[Any]]] = [
        *(("why", report.fault(*at), report.why(*at)) for at in why),
        *(
            ("sensitivity", report.fault(*at), report.sensitivity(*at, count=top))
            for at in sensitivity
        ),
    ]
    if as_json:
        document = report.to_dict()
        for key, fault, entries in extras:
            about = {"variable": fault.variable, "state": fault.state}
            document.setdefault(key, []).append(about | {"entries": [e.to_dict() for e in entries]})
        show_json(document)
        return
    paragraphs = [report.text(top)]
    for key, fault, entries in extras:
        heading = printable(f"{key.capitalize()}: {fault.label}")
        paragraphs.append(f"{heading}\n{entries!r}".replace("\n", "\n  "))
    show("\n\n".join(paragraphs))
