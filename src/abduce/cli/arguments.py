"""The arguments that several commands share, and turning them into the library's values."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from abduce.cli.signature import Argument, Option
from abduce.errors import AbduceError, closest, listing
from abduce.runtime.files import about_file

if TYPE_CHECKING:
    from abduce.inference.engine import Engine
    from abduce.model.factor_graph import Model
    from abduce.model.network import Network
    from abduce.model.space import StateSpace

Texts = list[str] | None

ModelPath = Annotated[
    str, Argument(metavar="MODEL", help="A model file, or the name of an example.")
]
CasesPath = Annotated[
    str,
    Argument(metavar="CASES", help="A table with a row for each case; - is standard input."),
]
FindingTexts = Annotated[
    list[str] | None,
    Argument(
        metavar="[FINDING]...",
        help="variable=state; variable=a,b for one of several states; variable=a:0.8,b:0.1 for "
        "likelihoods; or a UAI .evid file.",
    ),
]
Targets = Annotated[
    list[str] | None,
    Option("--target", "-t", metavar="V", help="A variable to ask about. Repeat for more."),
]
Interventions = Annotated[
    list[str] | None,
    Option("--do", metavar="V=STATE", help="Set a variable by intervening. Repeat for more."),
]
TableOutput = Annotated[
    str,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="The table to write: .csv, .tsv (both also .gz), .parquet or .xlsx; - is CSV on "
        "standard output.",
    ),
]
ModelOutput = Annotated[
    str,
    Option("--output", "-o", metavar="OUT", help="The model file to write, such as model.toml."),
]
Weight = Annotated[
    str | None, Option(metavar="COLUMN", help="The column with the cases that each row stands for.")
]
FaultColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The column that names the faults found.")
]
Blanks = Annotated[
    list[str] | None,
    Option(
        metavar="[COLUMN=]STATE",
        help="What a blank means in a column, or in all: a state, or not-observed. Repeat for "
        "more.",
    ),
]
Priors = Annotated[
    list[str] | None,
    Option(
        metavar="[V=]N",
        help="The pseudo-count of every cell; or V=N for one variable, V=9,1 by state, or "
        "V=9,1/1,9 row by row. Repeat for more. [default: 1]",
    ),
]
BDeu = Annotated[float | None, Option(metavar="N", help="A prior of N cases for each table.")]
Expert = Annotated[
    float | None,
    Option(metavar="N", help="The model's tables as the prior, each row worth N cases."),
]
Faults = Annotated[
    list[str] | None,
    Option(metavar="V[=STATES]", help="A fault; STATES is a,b or all. Repeat for more."),
]
ObserveCosts = Annotated[
    list[str] | None, Option(metavar="V=PRICE", help="The price of observing V. Repeat for more.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of the random numbers.")]
Memory = Annotated[
    str | None,
    Option(metavar="SIZE", help="The memory limit, such as 8GB. [default: half of all]"),
]
Threads = Annotated[
    int | None, Option(metavar="N", help="The threads to use. [default: one a core]")
]
TimeLimit = Annotated[
    float | None,
    Option(metavar="SECONDS", help="Refuse a query predicted to take longer. [default: 600]"),
]


def option(metavar: str, text: str, *names: str) -> Any:
    """An option that takes a value."""
    return Option(*names, metavar=metavar, help=text)


def model_at(path: str, interventions: Sequence[str] | None = None) -> "Model":
    """The model in a file or, if there is no such file, the example of that name."""
    from abduce.examples import example_files
    from abduce.formats import load
    from abduce.model.factor_graph import as_network

    examples = example_files()
    if Path(path).is_file() or (
        path not in examples and (Path(path).suffix or Path(path).exists())
    ):
        model = load(path)
    elif path in examples:
        model = load(examples[path])
    else:
        match = closest(path, examples)
        hint = f"did you mean {match!r}?" if match else f"the examples are {listing(examples)}"
        raise AbduceError(f"{path}: no such file or example; {hint}")
    if interventions:
        settings = findings_in(interventions, model)
        for name, state in settings.items():
            if not isinstance(state, str):
                example = f"{name}={model.states(name)[0]}"
                raise AbduceError(f"--do sets a variable to one state, as in --do {example}")
        return as_network(model, "--do").do(settings)
    return model


def network_at(path: str, purpose: str) -> "Network":
    """Refuses a Markov network, since `purpose` needs arrows."""
    from abduce.model.factor_graph import as_network

    return as_network(model_at(path), purpose)


def engine_for(
    model: "Model", memory: str | None, threads: int | None, time_limit: float | None
) -> "Engine":
    from abduce.inference.engine import Engine

    return Engine(model, memory=memory, threads=threads, **options_given(time_limit=time_limit))


def check_place(path: str) -> None:
    """Refuse a place that no file can go to, before the work is done."""
    with about_file(path):
        if Path(path).is_dir():
            raise AbduceError("this is a folder")
        if not Path(path).parent.is_dir():
            raise AbduceError("its folder does not exist")


def check_model_output(path: str) -> None:
    from abduce.formats.catalogue import format_of

    with about_file(path):
        format_of(path)
    check_place(path)


def check_table_output(path: str, as_json: bool) -> None:
    from abduce.cases import check_output

    if as_json and path == "-":
        raise AbduceError("--json takes standard output, so the table needs a file: add -o OUT")
    check_output(path)
    if path != "-":
        check_place(path)


def check_picture_output(path: str, is_graph: bool) -> None:
    from abduce.drawing.picture import kind_of

    kind_of(path, is_graph)
    check_place(path)


def options_given(**options: Any) -> dict[str, Any]:
    """The options that were given, so that the library's defaults stand for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def findings_in(texts: Sequence[str] | None, space: "StateSpace") -> dict[str, Any]:
    """The findings that some arguments spell out, or that they name the files of."""
    from abduce.formats import load_findings
    from abduce.model.finding_text import parse_finding

    findings: dict[str, Any] = {}
    for text in texts or ():
        is_file = text.lower().endswith((".evid", ".evid.gz"))
        for name, value in load_findings(text).items() if is_file else [parse_finding(text, space)]:
            if findings.setdefault(name, value) != value:
                raise AbduceError(f"there are two different findings on {name}")
    return findings


def names_in(texts: Sequence[str] | None, space: "StateSpace | None") -> list[str] | None:
    """The names in a repeated option, each use of which may list several with commas."""
    known = space.variables if space else {}
    names = [
        name for text in texts or () for name in ([text] if text in known else text.split(","))
    ]
    return names or None
