"""`python -m benchmarks [SUITE...] [--only NAME,...]` prints a Markdown table for each suite."""

import argparse
import platform
import sys
import warnings
from importlib import import_module

import abduce
from abduce.runtime.threads import thread_count
from benchmarks.harness import Report

SUITES = [
    "inference",
    "start_up",
    "files",
    "algorithms",
    "learning",
    "diagnosis",
    "page",
    "uai",
    "scaling",
    "features",
    "roofline",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--only", help="the networks, problems or parts to run, with commas")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}")
    warnings.simplefilter("ignore", abduce.AbduceWarning)
    warnings.filterwarnings("ignore", "The least populated class")  # Some soybean diseases.
    print(f"Python {platform.python_version()} on {thread_count()} cores of {platform.machine()}")
    report = Report(arguments.only.split(",") if arguments.only else None)
    for suite in arguments.suites or SUITES:
        import_module(f"benchmarks.suites.{suite}").run(report)
    print("\nMissed targets:", "; ".join(report.misses) or "none")
    if report.wrong:
        sys.exit(f"Wrong answers: {'; '.join(report.wrong)}")


main()
