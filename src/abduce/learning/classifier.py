"""A Bayesian network as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from abduce.cases.columns import state_column
from abduce.cases.frames import frame_table
from abduce.cases.headers import tidied
from abduce.cases.table import Indexed, Wanted
from abduce.cases.values import Encoder, as_series, indexed
from abduce.errors import AbduceError, listing, mend, warn
from abduce.inference.engine import Engine
from abduce.learning.estimates import BDeu, Prior
from abduce.learning.structure.learner import learn
from abduce.learning.structure.reading import DEFAULT_BINS, Bins
from abduce.learning.structure.scores import ScoreName
from abduce.learning.structure.search import Method
from abduce.model.matching import BLANK, matcher_for
from abduce.model.space import Names
from abduce.runtime.arrays import Floats

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "the classifier needs the extra 'sklearn': pip install '.[sklearn]'"
    ) from error

_UNKNOWN = ("blank", "error")


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns a network over the features and the class, and predicts by exact inference.

    Features may be words or numbers, and may be blank.

    Args:
        search, bins, categorical, max_parents, effort, prior: As for `learn`. The columns of an
            array are called x0, x1, ...
        criterion: What `learn` calls the score.
        unknown: A value that training never showed is a "blank", with a warning, or an "error".
        random_state: The seed of the search and of the draws for blanks.

    Attributes:
        network_: The learned network.
        target_: The class's variable in it. Its states are `classes_`, as text.
    """

    def __init__(
        self,
        search: Method = "tan",
        *,
        criterion: ScoreName | BDeu = "bic",
        max_parents: int | None = None,
        effort: float = 1.0,
        bins: Bins = DEFAULT_BINS,
        categorical: Names = (),
        prior: Prior | None = None,
        unknown: str = "blank",
        random_state: Any = 0,
    ) -> None:
        self.search = search
        self.criterion = criterion
        self.max_parents = max_parents
        self.effort = effort
        self.bins = bins
        self.categorical = categorical
        self.prior = prior
        self.unknown = unknown
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        if self.unknown not in _UNKNOWN:
            raise AbduceError(
                f"unknown cannot be {self.unknown!r}; {mend(str(self.unknown), _UNKNOWN)}"
            )
        array, y = validate_data(self, X, y, dtype=None, ensure_all_finite=False)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        features = self._features(X, array)
        self.target_ = "class"
        while self.target_ in features.columns:
            self.target_ += "_"
        labels = state_column(self.target_, tuple(map(str, self.classes_)), codes)
        self.network_ = learn(
            features.with_columns(labels),
            search=self.search,
            score=self.criterion,
            target=self.target_ if self.search == "tan" else None,
            max_parents=self.max_parents,
            effort=self.effort,
            bins=self.bins,
            categorical=self.categorical,
            prior=self.prior,
            blanks=dict.fromkeys(features.columns),
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
        )
        return self

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """The posterior of each of `classes_`, given the features that are not blank."""
        check_is_fitted(self)
        options = {"reset": False, "dtype": None, "ensure_all_finite": False}
        features = self._features(X, validate_data(self, X, **options))
        known = [self._known(c) for c in features if c.name in self.network_.variables]
        unobserved = pl.Series(self.target_, dtype=pl.String).extend_constant(None, features.height)
        answers = Engine(self.network_).predict(pl.DataFrame([*known, unobserved]), [self.target_])
        if (impossible := answers["log_evidence"] == -np.inf).any():
            raise AbduceError(
                f"row {impossible.arg_max()} cannot happen under the network; use a prior above 0"
            )
        return np.array(answers.drop("log_evidence").to_numpy())

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _features(self, given: Any, array: NDArray[Any]) -> pl.DataFrame:
        """The features as a frame. A frame's columns keep their own types."""
        has_names = hasattr(self, "feature_names_in_")
        names = self.feature_names_in_ if has_names else [f"x{i}" for i in range(array.shape[1])]
        table = frame_table(given if hasattr(given, "columns") else array, names)
        [cells] = table.batches(Wanted(table.columns))
        return pl.DataFrame(
            dict(zip(map(tidied, names), map(as_series, cells.states.values()), strict=True))
        )

    def _known(self, column: pl.Series) -> pl.Series:
        """A column with blanks in place of the values that are none of its variable's states."""
        name, states = column.name, self.network_.states(column.name)
        if self.unknown == "error" or matcher_for(states).edges is not None:
            return column
        encoder, (values, indices) = Encoder(states, decimal_comma=False), indexed(column)
        codes, unknown = np.full(len(values) + 1, BLANK), []
        for position in np.unique(indices[indices >= 0]):
            try:
                codes[position] = encoder.code(values[position], name)
            except AbduceError:
                unknown.append(repr(values[position]))
        if unknown:
            warn(f"{name}: took as blank the values that training never showed: {listing(unknown)}")
        return as_series(Indexed(states, codes[indices])).alias(name)
