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
    fault: arguments.Faults = None,
    test: Annotated[Texts, option("V", "Use only these tests. Repeat for more.")] = None,
    observe_cost: arguments.ObserveCosts = None,
    weight: arguments.Weight = None,
    blank: arguments.Blanks = None,
    fault_column: arguments.FaultColumn = None,
    folds: Annotated[int | None, option("K", "Cross-validate, refitting K times.")] = None,
    prior: arguments.Priors = None,
    bdeu: arguments.BDeu = None,
    expert: arguments.Expert = None,
    fixed: Annotated[Texts, option("V", "Keep this variable's table.")] = None,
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

    The priors and --fixed are for the fits of --folds.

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
    options = arguments.options_given(
        faults=faults_in(fault, network),
        tests=arguments.names_in(test, network),
        observe_costs=prices_in(observe_cost, network),
        weight=weight,
        blanks=blanks_in(blank, network),
        fault_column=fault_column,
        folds=folds,
        prior=prior_in(prior, network, bdeu, expert),
        fixed=arguments.names_in(fixed, network),
        confidence=confidence,
        advice_cases=advice_cases,
    )
    limits = arguments.options_given(memory=memory, threads=threads, time_limit=time_limit)
    result = evaluation.evaluate(network, cases, seed=seed, **options, **limits)
    for path, plot in plots:
        plot(result).save(path)
    show_json(result.to_dict()) if as_json else show(result.text())
