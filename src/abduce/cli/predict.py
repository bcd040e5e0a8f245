"""`abduce predict`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from abduce.cli import arguments
from abduce.cli.output import say, show, show_json
from abduce.cli.signature import Option
from abduce.errors import AbduceError, counted


def predict(
    model: arguments.ModelPath,
    cases: arguments.CasesPath,
    output: arguments.TableOutput = "-",
    target: arguments.Targets = None,
    given: Annotated[
        list[str] | None,
        Option(
            metavar="V",
            help="A column to take as evidence. Repeat for more. [default: all that name a "
            "variable, except targets, faults and internal variables]",
        ),
    ] = None,
    carry: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column to copy unchanged. Repeat for more."),
    ] = None,
    complete: Annotated[
        bool,
        Option("--complete", help="Write the table with its blanks' likeliest states instead."),
    ] = False,
    do: arguments.Interventions = None,
    memory: arguments.Memory = None,
    threads: arguments.Threads = None,
    time_limit: arguments.TimeLimit = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Posterior probabilities for every row of a table.

    Example: abduce predict coffee machines.csv --target dp --carry id -o answers.csv
    """
    arguments.check_table_output(output, as_json)
    if complete and (target or given or carry):
        raise AbduceError(
            "--complete uses every column, so it takes no --target, --given or --carry"
        )
    if _is_same_file(cases, output):
        raise AbduceError(f"{output}: the answers would replace the cases; choose another name")
    loaded = arguments.model_at(model, do)
    engine = arguments.engine_for(loaded, memory, threads, time_limit)
    if complete:
        cells = engine.complete_to_file(cases, output)
        document, text = {"filled": cells}, f"Filled {counted(cells, 'blank')}."
    else:
        targets, columns = (arguments.names_in(names, loaded) for names in (target, given))
        summary = engine.predict_to_file(cases, output, targets, given=columns, carry=carry or ())
        document, text = summary.to_dict(), repr(summary)
    if as_json:
        show_json(document | {"output": output})
    else:
        (say if output == "-" else show)(text)


def _is_same_file(first: str, second: str) -> bool:
    with suppress(OSError):
        return "-" not in (first, second) and Path(first).samefile(second)
    return False
