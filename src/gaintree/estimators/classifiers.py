"""The learners as scikit-learn classifiers."""

from typing import Literal

from gaintree.api.parameters import documented
from gaintree.estimators.base import Classifier
from gaintree.estimators.forests import ManyTrees, Scoring
from gaintree.estimators.inputs import ColumnChoice, Seed
from gaintree.estimators.trees import OneCART, OneTree
from gaintree.learn.options import Criterion, MaxFeatures, Options
from gaintree.learn.policy import settled
from gaintree.table.roles import ClassWeight, Cost

_GAINTREE, _ID3, _C45 = map(settled, (Options("gaintree"), Options("id3"), Options("c45")))
_CART, _FOREST = map(settled, (Options("cart"), Options("forest")))


@documented()
class GainTreeClassifier(Classifier, OneTree):
    """A small, accurate binary tree, whose splits must pay for the bits that name them.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 10, ["low", "low", "high", "high"] * 10
    >>> gt.GainTreeClassifier().fit(X, y).predict([[2.5]]).tolist()
    ['high']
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
        class_weight: ClassWeight = None,
        cost: Cost = None,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


@documented()
class ID3Classifier(Classifier, OneTree):
    """The textbook's ID3: a branch for each value, by the highest gain, with no pruning.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 10, ["low", "low", "high", "high"] * 10
    >>> gt.ID3Classifier().fit(X, y).predict([[2.5]]).tolist()
    ['high']
    """

    _algorithm = "id3"

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float | None = _ID3.min_samples_leaf,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        class_weight: ClassWeight = None,
        cost: Cost = None,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


@documented()
class C45Classifier(Classifier, OneTree):
    """C4.5 as Weka's J48 grows it: `confidence` is its -C, and `min_samples_leaf` its -M.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 10, ["low", "low", "high", "high"] * 10
    >>> gt.C45Classifier().fit(X, y).predict([[2.5]]).tolist()
    ['high']
    """

    _algorithm = "c45"

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float | None = _C45.min_samples_leaf,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        confidence: float | None = _C45.confidence,
        prune: bool | None = _C45.prune,
        class_weight: ClassWeight = None,
        cost: Cost = None,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


@documented()
class CARTClassifier(Classifier, OneCART):
    """CART: binary splits on thresholds and on subsets of categories, by Gini or entropy.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 10, ["low", "low", "high", "high"] * 10
    >>> gt.CARTClassifier().fit(X, y).predict([[2.5]]).tolist()
    ['high']
    """

    _algorithm = "cart"

    def __init__(
        self,
        *,
        criterion: Criterion | Literal["log_loss"] | None = _CART.criterion,
        splitter: Literal["best"] = "best",
        max_depth: int | None = None,
        min_samples_leaf: float | None = _CART.min_samples_leaf,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float | None = _CART.ccp_alpha,
        max_features: MaxFeatures = None,
        class_weight: ClassWeight = None,
        cost: Cost = None,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


@documented(
    class_weight='How much each class matters: a dict such as {"bad": 5}, "balanced", or '
    '"balanced_subsample", which balances each tree\'s own sample.'
)
class GainForestClassifier(Classifier, ManyTrees):
    """A random forest, by "entropy", "gain_ratio" or "gini".

    `feature_importances_` are the rise in out-of-bag log loss when a column is shuffled. They
    do not add up to 1, and a column of noise scores about 0.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 10, ["low", "low", "high", "high"] * 10
    >>> gt.GainForestClassifier().fit(X, y).predict([[2.5]]).tolist()
    ['high']
    """

    _algorithm = "forest"
    _member = CARTClassifier

    def __init__(
        self,
        n_estimators: int | None = _FOREST.n_estimators,
        *,
        criterion: Criterion | Literal["log_loss"] | None = _FOREST.criterion,
        max_depth: int | None = None,
        min_samples_leaf: float | None = _FOREST.min_samples_leaf,
        min_samples_split: float = 2,
        min_impurity_decrease: float = 0.0,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = _FOREST.max_features,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Scoring = False,
        warm_start: bool = False,
        class_weight: ClassWeight | Literal["balanced_subsample"] = None,
        cost: Cost = None,
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
