"""`abduce demo`."""

from abduce.cli import arguments
from abduce.cli.output import show, show_json
from abduce.model.text import aligned, probability

_CASES = 262_144
_MACHINES = {
    "A": {"me": "yes"},
    "B": {"wv": "yes"},
    "C": {"wv": "no", "lo": "yes"},
    "D": {"hp": "no", "ta": "no"},
    "E": {"hp": "yes", "wv": "yes", "vp": "yes"},
}


def demo(seed: arguments.Seed = 0, as_json: arguments.AsJson = False) -> None:
    """Draw a log of coffee machines, learn from it, and diagnose five machines."""
    tell = (lambda text: None) if as_json else show
    tell(f"Drawing {_CASES:,} cases from the coffee model (a first run compiles kernels for this)")
    import abduce

    coffee = abduce.example("coffee")
    log = abduce.sample(coffee, _CASES, seed)
    tell("Learning the probabilities from those cases")
    engine = abduce.Engine(abduce.fit(coffee, log))
    machines = []
    for machine, findings in _MACHINES.items():
        faults = abduce.diagnose(engine, findings).faults
        machines.append(
            {"name": machine, "findings": findings, "faults": [f.to_dict() for f in faults]}
        )
        seen = "; ".join(
            f"{coffee.variable(name).title}: {state}" for name, state in findings.items()
        )
        rows = [
            (probability(fault.probability), fault.label, fault.variable) for fault in faults[:2]
        ]
        tell(f"\nMachine {machine}. {seen}\n{aligned(rows)}")
    tell("\nFor a whole report, try: abduce diagnose coffee hp=no ta=no")
    if as_json:
        show_json({"cases": _CASES, "seed": seed, "machines": machines})
