"""`abduce learn`."""

from typing import Annotated, Any

from abduce.cli import arguments, settings
from abduce.cli.arguments import Texts, option
from abduce.cli.output import show, show_json
from abduce.errors import AbduceError


def learn(
    cases: arguments.CasesPath,
    output: arguments.ModelOutput,
    search: Annotated[
        str | None, option("S", "ordering, hill-climbing or tan. [default: ordering]")
    ] = None,
    score: Annotated[str | None, option("S", "bic, k2, bdeu or bdeu=SIZE. [default: bic]")] = None,
    target: Annotated[str | None, option("V", "tan: the class.", "--target", "-t")] = None,
    effort: Annotated[float | None, option("X", "ordering: X times the usual work.")] = None,
    arc_cost: Annotated[float | None, option("X", "Taken off the score for each arc.")] = None,
    require: Annotated[Texts, option("'A->B'", "An arc to keep. Repeat for more.")] = None,
    forbid: Annotated[Texts, option("'A->B'", "An arc to rule out. Repeat for more.")] = None,
    tier: Annotated[
        Texts, option("V,V", "A tier; repeat, causes first. No arc leads to an earlier one.")
    ] = None,
    max_parents: Annotated[int | None, option("N", "The most parents of a variable.")] = None,
    fault: arguments.Faults = None,
    bins: Annotated[
        Texts,
        option("[V=]N", "Bins for measurements; or V=N, or edges as in V=1.5,3. [default: 4]"),
    ] = None,
    categorical: Annotated[Texts, option("V", "A column of states. Repeat for more.")] = None,
    exclude: Annotated[Texts, option("V", "A column to leave out. Repeat for more.")] = None,
    blank: arguments.Blanks = None,
    prior: arguments.Priors = None,
    bdeu: arguments.BDeu = None,
    resamples: Annotated[
        int | None, option("N", "Also count how often each arc is found in N resamples.")
    ] = None,
    folds: Annotated[
        int | None, option("K", "Also cross-validate the diagnoses, learning anew K times.")
    ] = None,
    seed: arguments.Seed = 0,
    threads: arguments.Threads = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Learn a model's arcs and probabilities from cases. An arc is no proof of a cause.

    Example: abduce learn repairs.csv --fault pump --forbid 'noise->pump' -o machine.toml
    """
    from abduce.formats import save
    from abduce.learning.structure import Learner
    from abduce.model.text import printable

    arguments.check_model_output(output)
    if folds is not None and not fault:
        raise AbduceError("--folds scores the diagnoses, so it needs a --fault")
    searching = arguments.options_given(
        search=search,
        score=None if score is None else _score(score),
        target=target,
        effort=effort,
        arc_cost=arc_cost,
        require=[*map(_arc, require or ())],
        forbid=[*map(_arc, forbid or ())],
        tiers=[text.split(",") for text in tier or ()],
        max_parents=max_parents,
    )
    reading = arguments.options_given(
        faults=settings.faults_in(fault, None),
        bins={k: _binning(text) for k, text in settings.by_name(bins, None, "--bins").items()},
        categorical=arguments.names_in(categorical, None),
        exclude=arguments.names_in(exclude, None),
        blanks=settings.blanks_in(blank, None),
    )
    priors = settings.prior_in(prior, None, bdeu)
    shared: dict[str, Any] = {"prior": priors, "seed": seed, "threads": threads}
    learner = Learner(cases, **searching, **reading, **shared)
    support = None if resamples is None else learner.confidence(resamples)
    network, scores = learner.network(), None
    if folds is not None:
        from abduce.diagnosis.evaluation import evaluate

        shared |= {"learn": searching, "blanks": "not observed"}
        scores = evaluate(network, learner.frame(), folds=folds, **shared)
    save(network, output)
    report, variables = network.fit_report, network.variables.values()
    assert report is not None
    if as_json:
        document = {
            "output": output,
            "states": {variable.name: variable.states for variable in variables},
            "parents": {variable.name: variable.parents for variable in variables},
            "arc_confidence": None if support is None else support.to_dict(),
            "evaluation": None if scores is None else scores.to_dict(),
        }
        show_json(document | report.to_dict())
        return
    parts = [
        network,
        report,
        support,
        scores and f"\n{scores.text()}\n",
        f"Wrote {printable(output)}",
    ]
    show("\n".join(str(part) for part in parts if part is not None))


def _arc(text: str) -> tuple[str, str]:
    parent, arrow, child = text.partition("->")
    if not (parent and arrow and child):
        raise AbduceError(f"an arc is written 'parent->child', in quotes, not {text!r}")
    return parent, child


def _binning(text: str) -> int | list[float]:
    try:
        return int(text) if text.isdigit() else [*map(float, text.removesuffix(",").split(","))]
    except ValueError:
        raise AbduceError(f"--bins takes a count, or edges such as 1.5,3, not {text!r}") from None


def _score(text: str) -> Any:
    from abduce.learning.estimates import BDeu
    from abduce.model.matching import number_in

    name, _, size = text.partition("=")
    number = number_in(size)
    return BDeu(float(number)) if name.lower() == "bdeu" and number is not None else text
