"""Which columns of a table are findings, which are the truth, and which are left unread."""

from collections.abc import Collection
from dataclasses import replace

from abduce.cases import CaseSource
from abduce.cases.log import Log
from abduce.diagnosis.roles import Roles
from abduce.errors import AbduceError, listing, warn
from abduce.model.space import StateSpace


def findings_in(source: CaseSource, log: Log, roles: Roles, only_tests: bool) -> list[str]:
    """The variables to take as findings, tests first, once the columns have been checked."""
    spare = [source.header(name) for name in (log.weight, log.fault_column) if name is not None]
    if unrecorded := [fault.name for fault in roles.faults if fault.latent]:
        raise AbduceError(
            f"no case records the latent {listing(unrecorded)}, so a diagnosis cannot be checked; "
            "name the other faults with --fault (in Python, faults=)"
        )
    if log.fault_column is None:
        advice = "; if one column names the faults found, give it as the fault column"
        source.require_columns([fault.name for fault in roles.faults], spare, advice)
    wanted = [test.name for test in roles.tests]
    if only_tests:
        source.require_columns(wanted, spare)
    else:  # A fault that the options left out has lost its role, and must still be withheld.
        own = roles.model.variables
        wanted += [k for k, v in roles.variables.items() if v.role is None and own[k].role is None]
    wanted = [name for name in wanted if not roles.variables[name].latent]
    source.check_near_misses(wanted, spare)
    if not (given := [name for name in wanted if name in source.column_of]):
        with source.in_errors():
            hint = f"add one for {listing(wanted)}" if wanted else "mark some variables as tests"
            raise AbduceError(f"no column holds a finding to diagnose from; {hint}")
    if ignored := [header for header in source.other_columns if header not in spare]:
        warn(f"ignored the columns that name no variable: {listing(map(repr, ignored))}")
    return given


def narrowed(log: Log, given: Collection[str]) -> Log:
    """A log that reads only the findings and the faults."""
    variables = log.space.variables.values()
    kept = (
        v if v.name in given or v.role == "fault" else replace(v, latent=True) for v in variables
    )
    return replace(log, space=StateSpace(kept))
