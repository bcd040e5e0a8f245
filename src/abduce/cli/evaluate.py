"""`abduce evaluate`."""

from typing import Annotated

from abduce.cli import arguments
from abduce.cli.arguments import Texts, option
from abduce.cli.output import show, show_json
from abduce.cli.settings import blanks_in, faults_in, prices_in, prior_in
from abduce.errors import AbduceError


def evaluate(
    model: arguments.ModelPath,
    cases: arguments.CasesPath,
    fault: Annotated[Texts, option("V[=STATES]", "A fault, as for diagnose.")] = None,
    test: Annotated[Texts, option("V", "Use only these tests. Repeat for more.")] = None,
    observe_cost: Annotated[Texts, option("V=PRICE", "The price of observing V.")] = None,
    weight: arguments.Weight = None,
    blank: arguments.Blanks = None,
    fault_column: arguments.FaultColumn = None,
    folds: Annotated[int | None, option("K", "Cross-validate, refitting K times.")] = None,
    prior: Annotated[Texts, option("[V=]N", "--folds: the pseudo-counts, as for fit.")] = None,
    bdeu: Annotated[float | None, option("N", "--folds: a prior of N cases a table.")] = None,
    expert: Annotated[
        float | None, option("N", "--folds: the model's tables as a prior of N cases a row.")
    ] = None,
    fixed: Annotated[Texts, option("V", "--folds: keep this variable's table.")] = None,
    confidence: Annotated[
        float | None, option("P", "Stop testing once a fault is this likely. [default: 0.95]")
    ] = None,
    advice_cases: Annotated[
        int | None, option("N", "The most cases to follow the advice on. [default: 1000]")
    ] = None,
    calibration: Annotated[
        str | None, option("OUT", "Plot the calibration in this .svg, .png or .pdf file.")
    ] = None,
    confusion: Annotated[str | None, option("OUT", "Plot the confusion likewise.")] = None,
    seed: arguments.Seed = 0,
    memory: arguments.Memory = None,
    threads: arguments.Threads = None,
    time_limit: arguments.TimeLimit = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Replay past cases with their faults withheld, and score the diagnoses.

    Example: abduce evaluate coffee repairs.csv --folds 5 --confusion confusion.svg
    """
    from abduce.diagnosis import evaluation
    from abduce.drawing import calibration_plot, confusion_plot

    asked = (calibration, calibration_plot), (confusion, confusion_plot)
    plots = [(path, plot) for path, plot in asked if path is not None]
    for path, _ in plots:
        arguments.check_picture_output(path, is_graph=False)
    if plots and calibration == confusion:
        raise AbduceError("--calibration and --confusion each need a file of their own")
    network = arguments.network_at(model, "an evaluation")
    has_prior = prior or bdeu is not None or expert is not None
    options = arguments.options_given(
        faults=faults_in(fault, network),
        tests=arguments.names_in(test, network),
        observe_costs=prices_in(observe_cost, network),
        weight=weight,
        blanks=blanks_in(network, blank, fault_column) if blank else None,
        fault_column=fault_column,
        folds=folds,
        prior=prior_in(network, prior or [], bdeu, expert) if has_prior else None,
        fixed=arguments.names_in(fixed, network),
        confidence=confidence,
        advice_cases=advice_cases,
    )
    limits = arguments.options_given(memory=memory, threads=threads, time_limit=time_limit)
    result = evaluation.evaluate(network, cases, seed=seed, **options, **limits)
    for path, plot in plots:
        plot(result).save(path)
    show_json(result.to_dict()) if as_json else show(result.text())
