"""The history of one job: what was seen, passed over and repaired, in order."""

import base64
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

import msgspec

from abduce.errors import AbduceError, counted, located, mend
from abduce.formats.storage import read_bytes, text_of, write_text
from abduce.model.evidence import Evidence, Findings
from abduce.model.space import StateSpace
from abduce.model.text import aligned
from abduce.runtime.files import PathLike, about_file

FORMAT = 1

Kind = Literal["observed", "skipped", "repaired", "declined"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_Seen = str | frozenset[str] | tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Event:
    """One thing that happened to a variable.

    Attributes:
        kind: "skipped" rules out observing the variable, and "declined" rules out repairing it.
        state: What was observed: a state, a set of them, or pairs of a state and its likelihood.
    """

    kind: Kind
    variable: str
    state: _Seen | None = None

    @property
    def finding(self) -> Any:
        """What was observed, as an engine takes it."""
        return dict(self.state) if isinstance(self.state, tuple) else self.state

    def to_dict(self) -> dict[str, Any]:
        state = sorted(self.state) if isinstance(self.state, frozenset) else self.finding
        return {self.kind: self.variable} | ({} if state is None else {"state": state})

    def __str__(self) -> str:
        state = self.to_dict().get("state")
        return f"{self.kind} {self.variable}{'' if state is None else f'={state}'}"


@dataclass(frozen=True)
class Case:
    """Events in the order that they happened. Each method gives a new case.

    >>> case = Case().observe("ta", "no").skip("vp").repair("fp").observe("ta", "yes")
    >>> case.undo()
    Case with 3 events
      observed ta=no
      skipped vp
      repaired fp
    >>> Case.from_token(case.to_token()) == case
    True

    A case knows no model: its names are matched when it is put to use.
    """

    events: tuple[Event, ...] = ()

    def observe(self, variable: str, state: object) -> "Case":
        """`state` may also be a set ("one of these") or a mapping from states to likelihoods."""
        return self._then(Event("observed", str(variable), _seen(variable, state)))

    def skip(self, variable: str) -> "Case":
        """A test or an inspection cannot be done, so it is not to be advised."""
        return self._then(Event("skipped", str(variable)))

    def repair(self, fault: str) -> "Case":
        return self._then(Event("repaired", str(fault)))

    def decline(self, fault: str) -> "Case":
        """A repair cannot be done, so it is not to be advised."""
        return self._then(Event("declined", str(fault)))

    def undo(self) -> "Case":
        """The case without its last event, if it has any."""
        return Case(self.events[:-1])

    @property
    def skipped(self) -> tuple[str, ...]:
        return self._variables("skipped")

    @property
    def repaired(self) -> tuple[str, ...]:
        return self._variables("repaired")

    @property
    def declined(self) -> tuple[str, ...]:
        return self._variables("declined")

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "events": [event.to_dict() for event in self.events]}

    @classmethod
    def from_dict(cls, data: object) -> "Case":
        if not isinstance(data, dict) or not isinstance(data.get("format"), int):
            raise AbduceError(f"a case needs the key 'format', set to {FORMAT}")
        if data["format"] != FORMAT:
            raise AbduceError(
                f"the case has format {data['format']}, and this version of abduce reads format "
                f"{FORMAT}; upgrade abduce"
            )
        _check_keys(data, ("format", "events"))
        if not isinstance(data.get("events"), list):
            raise AbduceError("a case needs the key 'events', set to a list")
        return cls(tuple(_event(n, entry) for n, entry in enumerate(data["events"], 1)))

    def save(self, path: PathLike) -> None:
        """Write the case as JSON, whole or not at all."""
        with about_file(path):
            write_text(path, msgspec.json.format(_json(self.to_dict())).decode() + "\n")

    @classmethod
    def load(cls, path: PathLike) -> "Case":
        with about_file(path):
            return cls.from_dict(_parsed(text_of(read_bytes(path))))

    def to_token(self) -> str:
        """The case in letters, digits, "-" and "_", which any part of a URL takes as they are."""
        rows = [[e.kind[0], *e.to_dict().values()] for e in self.events]
        return base64.urlsafe_b64encode(_json([FORMAT, *rows])).decode().rstrip("=")

    @classmethod
    def from_token(cls, token: str) -> "Case":
        kinds = {kind[0]: kind for kind in KINDS}
        try:
            version, *rows = _parsed(base64.urlsafe_b64decode(token + "=="))
            events = [dict(zip((kinds[k], "state"), rest, strict=False)) for k, *rest in rows]
        except (ValueError, TypeError, KeyError):
            raise AbduceError("the link to the case is damaged or cut short") from None
        return cls.from_dict({"format": version, "events": events})

    def __repr__(self) -> str:
        lines = aligned([(str(event),) for event in self.events])
        return f"Case with {counted(len(self.events), 'event')}\n{lines}".rstrip()

    def _then(self, event: Event) -> "Case":
        return Case((*self.events, event))

    def _variables(self, kind: Kind) -> tuple[str, ...]:
        return tuple(dict.fromkeys(e.variable for e in self.events if e.kind == kind))


def as_case(model: StateSpace, findings: Case | Findings | None) -> Case:
    """The case in which these findings were observed. A case is returned as it is."""
    if isinstance(findings, Case):
        return findings
    seen = Evidence.of(model, findings).findings
    return Case(tuple(Event("observed", name, _seen(name, s)) for name, s in seen.items()))


def _seen(variable: str, state: object) -> _Seen:
    if isinstance(state, str | Real) or getattr(state, "shape", None) == ():
        return str(state)
    if isinstance(state, Set):
        return frozenset(map(str, state))
    if isinstance(state, Mapping) and all(_is_weight(weight) for weight in state.values()):
        return tuple((str(name), float(weight)) for name, weight in state.items())
    raise AbduceError(
        f"what was observed of {variable} must be a state, a set of states, or a mapping from "
        f"states to likelihoods, not {state!r}"
    )


def _is_weight(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= value < 1e308  # type: ignore[operator]


def _event(number: int, entry: object) -> Event:
    with located(f"event {number}"):
        if not isinstance(entry, dict):
            raise AbduceError('expected something like {"observed": "ta", "state": "no"}')
        _check_keys(entry, (*KINDS, "state"))
        kinds = [kind for kind in KINDS if kind in entry]
        if len(kinds) != 1 or not isinstance(entry[kinds[0]], str):
            raise AbduceError(f"it must name a variable under one of the keys {', '.join(KINDS)}")
        kind, variable, state = kinds[0], entry[kinds[0]], entry.get("state")
        if (kind == "observed") != (state is not None):
            raise AbduceError("what was observed needs a state, and nothing else takes one")
        if isinstance(state, list) and all(isinstance(name, str) for name in state):
            state = set(state)
        return Event(kind, variable, None if state is None else _seen(variable, state))


def _check_keys(keys: Iterable[object], known: tuple[str, ...]) -> None:
    for key in keys:
        if key not in known:
            raise AbduceError(f"unknown key {key!r}; {mend(str(key), known)}")


def _json(data: object) -> bytes:
    try:
        return msgspec.json.encode(data)
    except UnicodeEncodeError as error:
        raise AbduceError(f"{error.object!r} is not text that a file holds") from None


def _parsed(text: str | bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise AbduceError(f"this is not a saved case: {error}") from None
