"""`abduce draw`."""

from typing import Annotated

from abduce.cli import arguments
from abduce.cli.output import show, show_json
from abduce.cli.signature import Option
from abduce.errors import AbduceError
from abduce.model.text import printable


def draw(
    model: arguments.ModelPath,
    findings: arguments.FindingTexts = None,
    *,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="The picture to write: .svg, .png, .pdf or .dot; - is SVG on standard output.",
        ),
    ],
    only: Annotated[
        list[str] | None, Option(metavar="V", help="A variable to show. Repeat for more.")
    ] = None,
    steps: Annotated[
        int, Option(metavar="N", help="Show too what is within N arrows of --only.")
    ] = 0,
    states: Annotated[bool, Option(help="Show each state with its bar.")] = True,
    positions: Annotated[bool, Option(help="Keep the model file's positions.")] = True,
    do: arguments.Interventions = None,
    memory: arguments.Memory = None,
    threads: arguments.Threads = None,
    time_limit: arguments.TimeLimit = None,
    as_json: arguments.AsJson = False,
) -> None:
    """A picture of the network, with its probabilities as bars.

    Example: abduce draw coffee hp=no ta=no -o coffee.svg
    """
    from abduce import drawing

    if output != "-":
        arguments.check_picture_output(output, is_graph=True)
    elif as_json:
        raise AbduceError("--json takes standard output, so the picture needs a file")
    loaded = arguments.model_at(model, do)
    evidence, named = arguments.findings_in(findings, loaded), arguments.names_in(only, loaded)
    has_limits = arguments.options_given(memory=memory, threads=threads, time_limit=time_limit)
    picture = drawing.draw(
        arguments.engine_for(loaded, memory, threads, time_limit) if has_limits else loaded,
        evidence,
        only=named,
        steps=steps,
        states=states,
        positions=positions,
    )
    if output == "-":
        show(picture.svg.rstrip().encode("ascii", "xmlcharrefreplace").decode())
        return
    picture.save(output)
    if as_json:
        show_json(picture.to_dict() | {"output": output})
    else:
        show(printable(f"Drew {picture.description} in {output}."))
