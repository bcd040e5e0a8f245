"""`abduce query`."""

from typing import TYPE_CHECKING, Annotated, Any

from abduce.cli import arguments
from abduce.cli.arguments import option
from abduce.cli.output import show, show_json
from abduce.cli.signature import Option
from abduce.errors import AbduceError, mend

if TYPE_CHECKING:
    from abduce.model.factor_graph import Model

_OPTIONS_OF = {
    "auto": {"joint", "most_probable", "memory", "threads", "time_limit"},
    "elimination": {"joint", "trace", "order", "memory"},
    "sum-product": {"trace"},
    "pearl": {"trace"},
    "loopy": {"damping", "tolerance", "max_iterations"},
    "sampling": {"samples", "seed"},
}


def query(
    model: arguments.ModelPath,
    findings: arguments.FindingTexts = None,
    target: arguments.Targets = None,
    method: Annotated[
        str | None,
        option("M", "auto, elimination, sum-product or pearl; or, approximate, loopy or sampling."),
    ] = None,
    joint: Annotated[bool, Option("--joint", help="The targets' joint table.")] = False,
    most_probable: Annotated[
        int | None,
        option("K", "The K likeliest assignments of the targets, or of all unobserved."),
    ] = None,
    do: arguments.Interventions = None,
    trace: Annotated[
        bool, Option("--trace", help="Show the steps of elimination, sum-product or pearl.")
    ] = False,
    order: Annotated[
        str | None, option("O", "elimination: min-size, min-fill, weighted-min-fill or V,V,...")
    ] = None,
    damping: Annotated[
        float | None, option("X", "loopy: the share of an old message kept.")
    ] = None,
    tolerance: Annotated[float | None, option("X", "loopy: the change to stop at.")] = None,
    max_iterations: Annotated[int | None, option("N", "loopy: when to give up.")] = None,
    samples: Annotated[int | None, option("N", "sampling: the cases to draw.")] = None,
    seed: Annotated[int | None, option("N", "sampling: the seed.")] = None,
    memory: arguments.Memory = None,
    threads: arguments.Threads = None,
    time_limit: arguments.TimeLimit = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Posterior probabilities given some findings.

    Example: abduce query coffee hp=no ta=no --target dp
    """
    method = method or ("elimination" if trace or order else "auto")
    options = arguments.options_given(
        order=order,
        damping=damping,
        tolerance=tolerance,
        max_iterations=max_iterations,
        samples=samples,
        seed=seed,
        memory=memory,
        threads=threads,
        time_limit=time_limit,
    )
    asked = arguments.options_given(
        joint=joint or None, most_probable=most_probable, trace=trace or None
    )
    _check_options(method, [*asked], [*options])
    loaded = arguments.model_at(model, do)
    evidence, targets = arguments.findings_in(findings, loaded), arguments.names_in(target, loaded)
    solver = _solver(method, loaded, options)

    if most_probable is not None:
        found = solver.most_probable(evidence, over=targets, k=most_probable)
        document = {"most_probable": [entry.to_dict() for entry in found], "exact": True}
        text = "\n".join(map(repr, found))
    elif joint:
        if targets is None:
            raise AbduceError("--joint needs its variables, as in --target a --target b")
        factor = solver.joint(targets, evidence)
        document, text = {"joint": factor.to_dict(), "exact": True}, factor.text()
    elif trace:
        steps = solver.trace(evidence, targets)
        document = steps.posterior.to_dict() | {"trace": steps.to_dict()}
        text = f"{steps}\n\n{steps.posterior.text()}"
    else:
        posterior = solver.marginals(evidence, targets)
        document, text = posterior.to_dict(), "" if as_json else posterior.text()
    show_json(document) if as_json else show(text)


def _check_options(method: str, questions: list[str], options: list[str]) -> None:
    if method not in _OPTIONS_OF:
        raise AbduceError(f"no method {method!r}; {mend(method, _OPTIONS_OF)}")
    if len(questions) > 1:
        raise AbduceError("give only one of --joint, --most-probable and --trace")
    for name in (*questions, *options):
        if name not in _OPTIONS_OF[method]:
            methods = " or ".join(other for other, known in _OPTIONS_OF.items() if name in known)
            raise AbduceError(f"--{name.replace('_', '-')} goes with --method {methods}")


def _solver(method: str, model: "Model", options: dict[str, Any]) -> Any:
    from abduce.inference.methods import method_named
    from abduce.planning.order import HEURISTICS

    order = options.get("order")
    if order is not None and order not in HEURISTICS and ("," in order or order in model.variables):
        options = options | {"order": arguments.names_in([order], model)}
    return method_named(method)(model, **options)
