import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import gaintree as gt


def expected_failures(estimator):
    if not isinstance(estimator, gt.GainForestRegressor):
        return {}
    reason = "a bootstrap of copies is alike in distribution only, as in scikit-learn's forest"
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}


@parametrize_with_checks(
    [gt.GainTreeRegressor(), gt.CARTRegressor(), gt.GainForestRegressor(5)],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_regressor_never_classifies_and_a_classifier_always_does():
    x, y = [[0], [0], [1], [1]] * 50, np.array([0, 1, 1, 1] * 50)
    assert gt.CARTRegressor().fit(x, y).predict([[0]]).tolist() == [0.5]
    prices = np.arange(200) * 1000
    assert len(gt.CARTClassifier().fit(x, prices).classes_) == 200


def test_a_selector_takes_a_quantity():
    random = np.random.default_rng(0)
    x = random.normal(size=(500, 6))
    y = x[:, 3] ** 2 + random.normal(size=500) / 3
    pipeline = make_pipeline(gt.GainSelector(), gt.GainTreeRegressor()).fit(x, y)
    assert pipeline[0].get_support(True).tolist() == [3]
    assert pipeline.score(x, y) > 0.8


def test_scores_are_scikit_learns():
    table = gt.read_table("example:concrete")
    model, y = gt.train(table), table.columns[-1]
    scores, predicted = model.evaluate(table), model.predict(table)
    assert scores.r2 == pytest.approx(r2_score(y, predicted))
    assert scores.rmse == pytest.approx(root_mean_squared_error(y, predicted))
    assert scores.mae == pytest.approx(mean_absolute_error(y, predicted))
