"""The peers' side of each benchmark. It runs in their own environment, without abduce.

Each job returns its time and an answer to check.
"""

from typing import Any

Tables = dict[str, tuple[tuple[str, ...], tuple[str, ...], Any]]
"""By variable: its states, its parents, and its table with its own axis last."""

Findings = dict[str, str]
