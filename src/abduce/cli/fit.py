"""`abduce fit`."""

from typing import Annotated

from abduce.cli import arguments, settings
from abduce.cli.arguments import Texts, option
from abduce.cli.output import show, show_json
from abduce.cli.signature import Argument, Option


def fit(
    model: arguments.ModelPath,
    cases: Annotated[
        list[str],
        Argument(
            metavar="CASES...",
            help="Tables with a row for each case, or globs; - is standard input.",
        ),
    ],
    output: arguments.ModelOutput,
    prior: arguments.Priors = None,
    bdeu: arguments.BDeu = None,
    expert: arguments.Expert = None,
    estimate: Annotated[
        str | None, option("E", "The posterior's mean or mode, or likelihood. [default: mean]")
    ] = None,
    weight: arguments.Weight = None,
    update: Annotated[bool, Option("--update", help="Add to the model's counts.")] = False,
    fixed: Annotated[Texts, option("V", "Keep this variable's table. Repeat for more.")] = None,
    latent: Annotated[Texts, option("V", "A variable never recorded. Repeat for more.")] = None,
    blank: arguments.Blanks = None,
    fault_column: arguments.FaultColumn = None,
    rate: Annotated[
        Texts,
        option("V=P", "A fault's true rate, or V=a:0.02,b:0.01 by state. Repeat for more."),
    ] = None,
    restarts: Annotated[int | None, option("N", "EM: starts to try for latent variables.")] = None,
    seed: arguments.Seed = 0,
    max_iterations: Annotated[int | None, option("N", "EM: when to give up.")] = None,
    tolerance: Annotated[float | None, option("X", "EM: the change to stop at.")] = None,
    trace: Annotated[
        bool, Option("--trace", help="EM: show each iteration's log-likelihood.")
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

    network = arguments.network_at(model, "fit")
    arguments.check_model_output(output)
    options = arguments.options_given(
        prior=settings.prior_in(prior, network, bdeu, expert),
        estimate=estimate,
        weight=weight,
        fixed=arguments.names_in(fixed, network),
        latent=arguments.names_in(latent, network),
        blanks=settings.blanks_in(blank, network),
        fault_column=fault_column,
        rates=settings.rates_in(rate, network),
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
