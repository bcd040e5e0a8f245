"""The `abduce` command.

Each command imports the library inside its function, so that `--help` waits for none of it.
"""

from abduce.cli.app import main

__all__ = ["main"]
