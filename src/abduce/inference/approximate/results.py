"""Posteriors that are only estimates, with what each method knows of their quality."""

from typing import Any, ClassVar

from abduce.errors import counted
from abduce.inference.posterior import Layout, Posterior
from abduce.runtime.arrays import Floats


class ApproximatePosterior(Posterior):
    """A posterior whose probabilities and log evidence are estimates."""

    __slots__ = ()

    exact: ClassVar[bool] = False


class LoopyPosterior(ApproximatePosterior):
    """The beliefs at which loopy propagation stopped. The log evidence is Bethe's estimate."""

    __slots__ = ("_converged", "_iterations", "_residual")

    def __init__(
        self,
        layout: Layout,
        probabilities: Floats,
        log_evidence: float,
        *,
        converged: bool,
        iterations: int,
        residual: float,
    ) -> None:
        super().__init__(layout, probabilities, log_evidence)
        self._converged, self._iterations, self._residual = converged, iterations, residual

    @property
    def converged(self) -> bool:
        """Whether the messages settled. Where there are loops, that does not make them right."""
        return self._converged

    @property
    def iterations(self) -> int:
        return self._iterations

    @property
    def residual(self) -> float:
        """The most that the last iteration, before damping, changed a message's logarithm."""
        return self._residual

    def to_dict(self) -> dict[str, Any]:
        report = {key: getattr(self, key) for key in ("converged", "iterations", "residual")}
        return super().to_dict() | report

    def _heading(self) -> str:
        outcome = "converged" if self.converged else "NOT converged"
        return (
            f"Approximate posterior by loopy propagation, {outcome} after "
            f"{counted(self.iterations, 'iteration')}, log evidence about {self.log_evidence:.6g}"
        )


class SampledPosterior(ApproximatePosterior):
    """The weighted shares of some samples."""

    __slots__ = ("_effective", "_errors", "_samples")

    def __init__(
        self,
        layout: Layout,
        probabilities: Floats,
        log_evidence: float,
        *,
        standard_errors: Floats,
        samples: int,
        effective_sample_size: float,
    ) -> None:
        super().__init__(layout, probabilities, log_evidence)
        self._errors = standard_errors
        self._samples, self._effective = samples, effective_sample_size

    @property
    def samples(self) -> int:
        return self._samples

    @property
    def effective_sample_size(self) -> float:
        """How many samples of equal weight these are worth."""
        return self._effective

    @property
    def standard_errors(self) -> dict[str, dict[str, float]]:
        """By variable and state. They are estimates too, and zero for a state never drawn."""
        return {
            name: dict(zip(states, self._errors[place].tolist(), strict=True))
            for name, (place, states) in self._layout.places.items()
        }

    def to_dict(self) -> dict[str, Any]:
        keys = ("standard_errors", "samples", "effective_sample_size")
        return super().to_dict() | {key: getattr(self, key) for key in keys}

    def _heading(self) -> str:
        return (
            f"Approximate posterior from {counted(self.samples, 'weighted sample')} "
            f"(worth {self.effective_sample_size:,.0f}), standard errors up to "
            f"{self._errors.max(initial=0):.2g}, log evidence about {self.log_evidence:.6g}"
        )
