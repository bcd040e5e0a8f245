"""Reading model files."""

import tempfile
from functools import partial
from pathlib import Path

import abduce
from benchmarks.harness import VERSUS, Report, peer
from benchmarks.timing import timed
from benchmarks.workloads import network_named, unpacked


def run(report: Report) -> None:
    report.table("Reading a model", *VERSUS)
    with tempfile.TemporaryDirectory() as folder:
        for name in report.chosen(["diabetes", "mildew", "barley", "pathfinder", "munin"]):
            _compare(report, unpacked(name, folder), 2)
        for suffix in report.chosen(["bifxml", "net", "xdsl", "uai", "dsc", "dne", "json", "toml"]):
            path = Path(folder) / f"munin.{suffix}"
            abduce.save(network_named("munin"), path)
            _compare(report, path, 1)


def _compare(report: Report, path: Path, target: float) -> None:
    ours, model = timed(partial(abduce.load, path))
    if path.suffix in (".dsc", ".dne", ".json", ".toml"):
        report.row(path.name, ours, "none reads it", None, None)
        return
    theirs, variables = peer("agrum.load", str(path))
    report.check(path.name, len(model.variables), variables)
    report.versus(path.name, ours, "pyAgrum", theirs, target)
