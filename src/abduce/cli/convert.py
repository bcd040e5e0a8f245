"""`abduce convert`."""

from typing import Annotated

from abduce.cli import arguments
from abduce.cli.output import show, show_json
from abduce.cli.signature import Argument


def convert(
    model: Annotated[str, Argument(metavar="IN", help="A model file, or an example's name.")],
    output: Annotated[
        str,
        Argument(
            metavar="OUT",
            help="The file to write: .toml, .json, .bif, .xmlbif, .net, .xdsl, .dne, .dsc or .uai, "
            "with .gz after it to compress.",
        ),
    ],
    as_json: arguments.AsJson = False,
) -> None:
    """Write a model in another format, and say what that format cannot hold.

    Example: abduce convert liver.xdsl liver.toml
    """
    from abduce.formats import save

    arguments.check_model_output(output)
    notes = save(arguments.model_at(model), output)
    show_json({"output": output, "notes": notes}) if as_json else show(f"Wrote {output}")
