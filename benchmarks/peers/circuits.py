"""compiled-knowledge."""

from typing import Any

import numpy as np
from ck.pgm import PGM
from ck.pgm_circuit.marginals_program import MarginalsProgram
from ck.pgm_compiler import DEFAULT_PGM_COMPILER, NamedPGMCompiler

from benchmarks.peers import Findings, Tables
from benchmarks.timing import time_a_case


def marginals(tables: Tables, cases: list[Findings]) -> tuple[float, Any]:
    model = PGM()
    variables = {name: model.new_rv(name, states) for name, (states, _, _) in tables.items()}
    for name, (_, parents, table) in tables.items():
        factor = model.new_factor(variables[name], *(variables[parent] for parent in parents))
        factor.set_compact().set_iter(np.moveaxis(table, -1, 0).ravel().tolist())
    program = MarginalsProgram(DEFAULT_PGM_COMPILER(model))
    if program.z == 0:  # Its default compiler makes a wrong circuit of alarm.
        program = MarginalsProgram(NamedPGMCompiler.FE_MIN_FILL(model))

    def answer(indicators: list[Any]) -> Any:
        program.compute_conditioned(*indicators)
        return program.result_marginals

    # Looking the states up is left out of its time, though not out of ours.
    conditions = [[variables[name](state) for name, state in case.items()] for case in cases]
    first = np.concatenate(answer(conditions[0]))
    return time_a_case(answer, conditions), first
