"""Running sums over replayed cases, from which accuracy, loss and calibration follow."""

import numpy as np

from abduce.diagnosis.evaluation.parts import (
    CalibrationBin,
    Confusion,
    FaultScore,
    Scores,
    share,
)
from abduce.diagnosis.evaluation.past import PastCases
from abduce.diagnosis.evaluation.ranking import Ranker, Suspects
from abduce.diagnosis.faults import fault_label
from abduce.model.matching import BLANK
from abduce.runtime import progress
from abduce.runtime.arrays import Bools, Floats, Ints

_BINS = 10


class Tally:
    """The cases in which a real fault was ranked first or in the first three, and the log loss."""

    def __init__(self) -> None:
        self.with_fault = self._first = self._in_three = self._loss = self._judged = 0.0

    def add(
        self, ranker: Ranker, posteriors: Floats, truth: Ints, weights: Floats, possible: Bools
    ) -> tuple[Bools, Bools]:
        """Count some cases, and give each one's first and first three faults.

        A single column of `posteriors` stands for every case.
        """
        present, _ = ranker.suspects.recorded(truth)
        first, three = ranker.leaders(posteriors, 1), ranker.leaders(posteriors, 3)
        self.with_fault += weights[present.any(axis=0)].sum()
        self._first += weights[(present & first).any(axis=0)].sum()
        self._in_three += weights[(present & three).any(axis=0)].sum()
        judged = (truth != BLANK) & possible
        true_states = ranker.suspects.starts[:, None] + np.maximum(truth, 0)
        believed = np.where(judged, np.take_along_axis(posteriors, true_states, axis=0), 1)
        with np.errstate(divide="ignore"):
            self._loss -= np.log(believed).sum(axis=0) @ weights
        self._judged += judged.sum(axis=0) @ weights
        return first, three

    def scores(self) -> Scores:
        top1, top3 = (share(count, self.with_fault) for count in (self._first, self._in_three))
        return Scores(top1, top3, share(self._loss, self._judged))


class Scorer:
    """Judges the diagnoses that are made from all of each case's findings."""

    def __init__(self, suspects: Suspects) -> None:
        self._suspects, count = suspects, len(suspects.faulty)
        self.informed, self.uninformed = Tally(), Tally()
        self.impossible = self.partly_known = 0.0
        self.impossible_rows: list[int] = []  # The first of each span.
        self._by_fault = np.zeros((3, count))
        self._confusion = np.zeros((count, count))
        self._bins = np.zeros((3, _BINS))

    def add(self, ranker: Ranker, past: PastCases) -> None:
        prior = ranker.prior()
        with progress.task("Replaying cases", len(past)) as advance:
            for span in ranker.spans(len(past)):
                self._add_span(ranker, past[span], prior)
                advance(span.stop - span.start)

    def by_fault(self) -> list[FaultScore]:
        entries = zip(self._suspects.entries, self._by_fault.T.tolist(), strict=True)
        return [
            FaultScore(f.name, state, fault_label(f, state), n, share(first, n), share(three, n))
            for (f, state), (n, first, three) in entries
        ]

    def confusion(self) -> Confusion:
        labels = tuple(fault_label(*entry) for entry in self._suspects.entries)
        return Confusion(labels, tuple(map(tuple, self._confusion.tolist())))

    def calibration(self) -> list[CalibrationBin]:
        return [
            CalibrationBin(i / _BINS, (i + 1) / _BINS, count, predicted / count, observed / count)
            for i, (count, predicted, observed) in enumerate(self._bins.T.tolist())
            if count
        ]

    def _add_span(self, ranker: Ranker, past: PastCases, prior: Floats) -> None:
        truth, weights = past.of(self._suspects.names), past.weights
        posteriors = ranker.posteriors(past.of(ranker.given))
        possible = posteriors.sum(axis=0) > 0
        present, known = self._suspects.recorded(truth)
        first, three = self.informed.add(ranker, posteriors, truth, weights, possible)
        self.uninformed.add(ranker, prior, truth, weights, possible)
        self.partly_known += weights[~known.all(axis=0)].sum()
        if not possible.all():
            self.impossible += weights[~possible].sum()
            self.impossible_rows.append(int(past.rows[~possible].min()))
        self._by_fault += np.array([present, present & first, present & three]) @ weights

        # A hit goes to the fault that was found, and a miss is shared by the faults present.
        blamed = np.where((present & first).any(axis=0), first, present)
        fault, case = np.nonzero(blamed & first.any(axis=0))
        shares = weights[case] / blamed.sum(axis=0)[case]
        np.add.at(self._confusion, (fault, first.argmax(axis=0)[case]), shares)

        judged = known & possible
        predicted = posteriors[self._suspects.faulty][judged]
        counts = np.broadcast_to(weights, judged.shape)[judged]
        bins = np.minimum(predicted * _BINS, _BINS - 1).astype(np.intp)
        amounts = counts, counts * predicted, counts * present[judged]
        self._bins += [np.bincount(bins, amount, _BINS) for amount in amounts]
