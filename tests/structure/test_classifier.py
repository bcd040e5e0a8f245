import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from abduce import AbduceError, AbduceWarning
from abduce.cases import open_cases
from abduce.learning.classifier import NetworkClassifier
from abduce.model.space import StateSpace

from support.shared import DATA, needs_shared

FEATURES = pd.DataFrame({"noise": ["loud", "loud", "loud", "soft", "soft", "soft", "loud"]})
LABELS = ["worn", "worn", "worn", "worn", "fine", "fine", "fine"]


@pytest.mark.filterwarnings("ignore::abduce.AbduceWarning")
@parametrize_with_checks([NetworkClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_probabilities_follow_bayes_rule_and_a_blank_gives_the_prior():
    model = NetworkClassifier().fit(FEATURES, LABELS)
    fine, worn = 4 / 9 * 2 / 5, 5 / 9 * 4 / 6
    found = model.predict_proba(pd.DataFrame({"noise": ["loud", None]}))
    np.testing.assert_allclose(found, [np.divide([fine, worn], fine + worn), [4 / 9, 5 / 9]])
    assert model.predict(FEATURES[2:4]).tolist() == ["worn", "fine"]


def test_a_value_that_training_never_showed_is_never_silent():
    new = pd.DataFrame({"noise": ["shrill"]})
    with pytest.warns(AbduceWarning, match="noise: .*'shrill'"):
        found = NetworkClassifier().fit(FEATURES, LABELS).predict_proba(new)
    np.testing.assert_allclose(found, [[4 / 9, 5 / 9]])
    with pytest.raises(AbduceError, match="no state 'shrill' in noise"):
        NetworkClassifier(unknown="error").fit(FEATURES, LABELS).predict(new)


@pytest.mark.parametrize("search", ["tan", "ordering"])
def test_measurements_with_blanks_in_a_pipeline(search):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=300)
    features = rng.normal(size=(300, 3)) + 3 * labels[:, None]
    features[rng.random(features.shape) < 0.2] = np.nan
    pipeline = make_pipeline(StandardScaler(), NetworkClassifier(search))
    assert cross_val_score(pipeline, features, labels, cv=3, error_score="raise").mean() > 0.93


@needs_shared
@pytest.mark.filterwarnings("ignore::abduce.AbduceWarning")
@pytest.mark.parametrize("name", ["vote", "soybean"])
def test_accuracy_on_real_tables(name):
    source = open_cases(DATA / "cases" / f"{name}.arff", StateSpace([]))
    [batch] = source.batches([], source.columns)
    features, labels = batch.carried[:, :-1], batch.carried[:, -1].to_numpy()
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    assert cross_val_score(NetworkClassifier(), features, labels, cv=folds).mean() > 0.9
