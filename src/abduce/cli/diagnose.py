"""`abduce diagnose`."""

from pathlib import Path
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
    from abduce.diagnosis.faults import Fault
    from abduce.diagnosis.records import Ranking
    from abduce.model.evidence import Findings


def diagnose(
    model: arguments.ModelPath,
    findings: arguments.FindingTexts = None,
    fault: arguments.Faults = None,
    test: Annotated[Texts, option("V", "A test, in place of the model's.")] = None,
    observe_cost: arguments.ObserveCosts = None,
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

    Options that name a variable can be repeated. Roles and prices take the place of the model's.

    Example: abduce diagnose coffee hp=no ta=no --why dp
    """
    from abduce import diagnosis
    from abduce.diagnosis.case import Case, as_case
    from abduce.diagnosis.repair.history import resumed

    if confidence is not None and not interactive:
        raise AbduceError("--confidence goes with --interactive")
    network = arguments.network_at(model, "a diagnosis")
    engine = arguments.engine_for(network, memory, threads, time_limit)
    options = arguments.options_given(
        faults=faults_in(fault, network),
        tests=arguments.names_in(test, network),
        observe_costs=prices_in(observe_cost, network),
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
    known: Case | Findings = seen
    if case is not None and (Path(case).exists() or not interactive):
        saved = Case.load(case)
        with located(case):
            # A dialogue is resumed by the command that began it, and asks for what is current.
            known = resumed(network, saved, seen, are_current=not interactive)
    if interactive:
        report = interact(engine, as_case(network, known), options, case, confidence)
    else:
        report = diagnosis.diagnose(engine, known, **options)
    _print(report, *asked, top, as_json)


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
