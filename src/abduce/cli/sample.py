"""`abduce sample`."""

from collections.abc import Iterable, Iterator, Sized
from typing import Annotated, TypeVar

from abduce.cli import arguments
from abduce.cli.output import show, show_json
from abduce.cli.signature import Option
from abduce.errors import counted
from abduce.runtime import progress

_Batch = TypeVar("_Batch", bound=Sized)


def sample(
    model: arguments.ModelPath,
    findings: arguments.FindingTexts = None,
    n: Annotated[int, Option("-n", "--cases", metavar="N", help="How many to draw.")] = 1000,
    output: arguments.TableOutput = "-",
    seed: arguments.Seed = 0,
    do: arguments.Interventions = None,
    memory: arguments.Memory = None,
    time_limit: arguments.TimeLimit = None,
    as_json: arguments.AsJson = False,
) -> None:
    """Draw cases from a model, or exactly from its posterior given some findings.

    Example: abduce sample coffee -n 5000 -o machines.csv
    """
    from abduce.cases import write_table
    from abduce.inference.sampling import sample_batches
    from abduce.model.network import Network

    arguments.check_table_output(output, as_json)
    loaded = arguments.model_at(model, do)
    evidence = arguments.findings_in(findings, loaded)
    if isinstance(loaded, Network) and not evidence:
        batches = sample_batches(loaded, n, seed)
        with progress.task("Sampling", n) as advance:
            write_table(output, _counted_off(batches, advance))
    else:
        engine = arguments.engine_for(loaded, memory, None, time_limit)
        write_table(output, [engine.sample(n, evidence, seed=seed)])
    if as_json:
        show_json({"cases": n, "seed": seed, "output": output})
    elif output != "-":
        show(f"Wrote {counted(n, 'case')} to {output}")


def _counted_off(batches: Iterable[_Batch], advance: progress.Advance) -> Iterator[_Batch]:
    for batch in batches:
        yield batch
        advance(len(batch))
