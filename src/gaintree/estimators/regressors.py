"""The learners as scikit-learn regressors."""

from typing import Literal

from gaintree.api.parameters import documented
from gaintree.estimators.base import Regressor
from gaintree.estimators.forests import ManyTrees, Scoring
from gaintree.estimators.inputs import ColumnChoice, Seed
from gaintree.estimators.trees import OneCART, OneTree
from gaintree.learn.options import Criterion, MaxFeatures, Options
from gaintree.learn.policy import settled

_GAINTREE, _CART, _FOREST = (
    settled(Options(name), True) for name in ("gaintree", "cart", "forest")
)


@documented(criterion="The only one is the squared error.")
class GainTreeRegressor(Regressor, OneTree):
    """A tree whose splits must pay for their bits, and whose means lean on their parents'.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 50, [10, 10, 20, 20] * 50
    >>> gt.GainTreeRegressor().fit(X, y).predict([[2.5]]).round().tolist()
    [20.0]
    """

    _algorithm = "gaintree"

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float | None = _GAINTREE.min_samples_leaf,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        lookahead: bool = False,
        confidence: float | None = _GAINTREE.confidence,
        prune: bool | None = _GAINTREE.prune,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


@documented(criterion="The only one is the squared error.")
class CARTRegressor(Regressor, OneCART):
    """CART: binary splits on thresholds and on subsets of categories, by squared error.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 50, [10, 10, 20, 20] * 50
    >>> gt.CARTRegressor().fit(X, y).predict([[2.5]]).round().tolist()
    [20.0]
    """

    _algorithm = "cart"

    def __init__(
        self,
        *,
        criterion: Criterion | None = _CART.criterion,
        splitter: Literal["best"] = "best",
        max_depth: int | None = None,
        min_samples_leaf: float | None = _CART.min_samples_leaf,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float | None = _CART.ccp_alpha,
        max_features: MaxFeatures = None,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


@documented(criterion="The only one is the squared error.")
class GainForestRegressor(Regressor, ManyTrees):
    """A random forest. `feature_importances_` are the out-of-bag R² lost by a shuffle.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 50, [10, 10, 20, 20] * 50
    >>> gt.GainForestRegressor().fit(X, y).predict([[2.5]]).round().tolist()
    [20.0]
    """

    _algorithm = "forest"
    _member = CARTRegressor

    def __init__(
        self,
        n_estimators: int | None = _FOREST.n_estimators,
        *,
        criterion: Criterion | None = _FOREST.criterion,
        max_depth: int | None = None,
        min_samples_leaf: float | None = _FOREST.min_samples_leaf,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        max_features: MaxFeatures = _FOREST.max_features,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Scoring = False,
        warm_start: bool = False,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
