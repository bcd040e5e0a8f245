"""The dialogue of `abduce diagnose --interactive`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce.cli.output import say
from abduce.errors import AbduceError, listing
from abduce.model.text import printable, probability

if TYPE_CHECKING:
    from abduce.diagnosis import Diagnosis
    from abduce.diagnosis.case import Case
    from abduce.diagnosis.repair import Step
    from abduce.inference.engine import Engine

_LEADERS = 3
_HELP = """\
  STATE       answer the question; a,b means one of these
  V=STATE     give any other finding
  skip        this cannot be done
  repair V    you have repaired V
  undo        take back the last entry
  report      show the whole report
  save FILE   keep the case in FILE from now on
  quit        finish
Where a state has the name of a command, put / before the command."""


def interact(
    engine: "Engine",
    case: "Case",
    options: dict[str, Any],
    case_file: str | None = None,
    confidence: float | None = None,
) -> "Diagnosis":
    """Ask on standard error and read answers until the user is through. Returns the last report.

    Args:
        case: What is known already.
        options: For `diagnose`. With a symptom, the questions follow the repair plan.
        case_file: Where the case is saved after each entry.
        confidence: The probability of one fault at which testing stops.
    """
    dialogue = _Dialogue(engine, options, case_file, confidence, case)
    dialogue.run()
    return dialogue.report


class _Dialogue:
    def __init__(
        self,
        engine: "Engine",
        options: dict[str, Any],
        case_file: str | None,
        confidence: float | None,
        case: "Case",
    ) -> None:
        self._engine, self._options, self._file = engine, options, case_file
        self._confidence = () if confidence is None else (confidence,)
        self._adopt(case)

    def run(self) -> None:
        say("Answer each question, or type skip, undo, repair V, save FILE, help or quit.")
        self._show_standing()
        while True:
            print(f"{self._prompt()} > ", end="", file=sys.stderr, flush=True)
            line, before = sys.stdin.readline(), self._case
            try:
                if not line or not self._obey(line.strip()):
                    break
            except AbduceError as error:
                say(f"  {error}")
            if len(self._case.events) < len(before.events):
                say(f"  took back: {before.events[-1]}")
            if self._case is not before:
                self._show_standing()
        say(f"\nThe case is saved in {self._file}." if self._file else "")

    def _adopt(self, case: "Case") -> None:
        """An entry that is refused, or cannot be saved, changes nothing."""
        from abduce.diagnosis import diagnose

        report = diagnose(self._engine, case, **self._options)
        advice = report.advice(*self._confidence)
        if self._file:
            case.save(self._file)
        self._case, self.report, self._advice = case, report, advice

    def _show_standing(self) -> None:
        leaders = (f"{f.label} {probability(f.probability)}" for f in self.report.faults[:_LEADERS])
        say(f"\nLikeliest: {'; '.join(leaders)}")
        step, reason = self._advice.step, self._advice.reason
        say(f"Stop: {reason}." if step is None else f"Next: {step!r}; {reason}")

    def _prompt(self) -> str:
        step = self._advice.step
        if step is None:
            return "Enter to finish, or undo, repair V or V=STATE"
        return printable(f"{step.variable} [{listing(self._answers(step))}]")

    def _answers(self, step: "Step") -> tuple[str, ...]:
        return (
            ("done",) if step.action == "repair" else self._engine.model.states(str(step.variable))
        )

    def _obey(self, line: str) -> bool:
        """Whether to go on."""
        step = self._advice.step
        if not line:
            return step is not None
        word, _, rest = line.removeprefix("/").partition(" ")
        is_state = step is not None and line.casefold() in map(str.casefold, self._answers(step))
        match ("" if is_state else word.casefold(), rest.strip()):
            case ("quit", ""):
                return False
            case ("help", ""):
                say(_HELP)
            case ("report", ""):
                say(self.report.text())
            case ("save", path):
                self._save_as(path)
            case command:
                self._adopt(self._entered(line, *command))
        return True

    def _save_as(self, path: str) -> None:
        if not (path := path or self._file or ""):
            raise AbduceError("name the file, as in: save case.json")
        file = Path(path).expanduser()
        if path != self._file and file.exists():
            raise AbduceError(f"{path} exists already; choose another name")
        self._case.save(file)
        self._file = str(file)
        say(f"  saved in {file}")

    def _entered(self, line: str, word: str, rest: str) -> "Case":
        """The case with this entry."""
        case, step = self._case, self._advice.step
        if (word, rest) == ("undo", ""):
            if not case.events:
                raise AbduceError("there is nothing to undo")
            return case.undo()
        if word == "repair" and rest:
            return case.repair(self._engine.model.variable(rest).name)
        if step is not None and (word, rest) == ("skip", ""):
            return self._skipped(step)
        if "=" in line and (step is None or line not in self._answers(step)):
            return self._observed(line)
        if step is None:
            raise AbduceError("no question is open; type help for the commands")
        if step.action != "repair":
            return self._observed(f"{step.variable}={line}")
        if line.casefold() not in ("done", "repair", "yes", "y"):
            raise AbduceError("type done once it is repaired, or skip if it cannot be")
        return case.repair(str(step.variable))

    def _skipped(self, step: "Step") -> "Case":
        name, plan = str(step.variable), self.report.repair_plan
        if plan is not None and name == plan.symptom:
            raise AbduceError(f"only {name} can show that the job is done; type quit to leave it")
        return self._case.decline(name) if step.action == "repair" else self._case.skip(name)

    def _observed(self, text: str) -> "Case":
        from abduce.model.finding_text import parse_finding

        name, finding = parse_finding(text, self._engine.model)
        if finding is None:
            raise AbduceError("that is no finding; type skip if there is none")
        return self._case.observe(name, finding)
