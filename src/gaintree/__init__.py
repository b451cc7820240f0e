"""Information gain and the trees built on it."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each public name and its module, which is imported on first use so that start-up stays quick.
# A name also stands under TYPE_CHECKING below, for editors and type checkers.
_MODULES = {
    "DataError": "errors",
    "GainTreeError": "errors",
    "UsageError": "errors",
    "entropy": "api.measures",
    "gini": "api.measures",
    "information_gain": "api.measures",
    "split_information": "api.measures",
    "gain_ratio": "api.measures",
    "gini_gain": "api.measures",
    "adjusted_gain": "api.measures",
    "rank": "api.ranking",
    "Ranking": "api.ranking",
    "PairRanking": "api.ranking",
    "select": "api.selection",
    "Selection": "api.selection",
    "GainSelector": "estimators.selection",
    "adjusted_gain_classif": "estimators.selection",
    "gain_classif": "estimators.selection",
    "gain_ratio_classif": "estimators.selection",
    "MDLDiscretizer": "estimators.discretizer",
    "explain": "api.explanation",
    "Explanation": "api.explanation",
    "Model": "api.model",
    "train": "api.model",
    "load": "api.model",
    "evaluate": "api.evaluation",
    "Evaluation": "api.evaluation",
    "Comparison": "api.evaluation",
    "segments": "api.segments",
    "Segments": "api.segments",
    "report": "api.report",
    "Report": "api.report",
    "Table": "table.table",
    "read_table": "table.read",
    "GainTreeClassifier": "estimators.classifiers",
    "ID3Classifier": "estimators.classifiers",
    "C45Classifier": "estimators.classifiers",
    "CARTClassifier": "estimators.classifiers",
    "GainForestClassifier": "estimators.classifiers",
    "GainForestRegressor": "estimators.regressors",
    "CARTRegressor": "estimators.regressors",
    "GainTreeRegressor": "estimators.regressors",
}

if TYPE_CHECKING:
    from gaintree.api.evaluation import Comparison as Comparison
    from gaintree.api.evaluation import Evaluation as Evaluation
    from gaintree.api.evaluation import evaluate as evaluate
    from gaintree.api.explanation import Explanation as Explanation
    from gaintree.api.explanation import explain as explain
    from gaintree.api.measures import adjusted_gain as adjusted_gain
    from gaintree.api.measures import entropy as entropy
    from gaintree.api.measures import gain_ratio as gain_ratio
    from gaintree.api.measures import gini as gini
    from gaintree.api.measures import gini_gain as gini_gain
    from gaintree.api.measures import information_gain as information_gain
    from gaintree.api.measures import split_information as split_information
    from gaintree.api.model import Model as Model
    from gaintree.api.model import load as load
    from gaintree.api.model import train as train
    from gaintree.api.ranking import PairRanking as PairRanking
    from gaintree.api.ranking import Ranking as Ranking
    from gaintree.api.ranking import rank as rank
    from gaintree.api.report import Report as Report
    from gaintree.api.report import report as report
    from gaintree.api.segments import Segments as Segments
    from gaintree.api.segments import segments as segments
    from gaintree.api.selection import Selection as Selection
    from gaintree.api.selection import select as select
    from gaintree.errors import DataError as DataError
    from gaintree.errors import GainTreeError as GainTreeError
    from gaintree.errors import UsageError as UsageError
    from gaintree.estimators.classifiers import C45Classifier as C45Classifier
    from gaintree.estimators.classifiers import CARTClassifier as CARTClassifier
    from gaintree.estimators.classifiers import GainForestClassifier as GainForestClassifier
    from gaintree.estimators.classifiers import GainTreeClassifier as GainTreeClassifier
    from gaintree.estimators.classifiers import ID3Classifier as ID3Classifier
    from gaintree.estimators.discretizer import MDLDiscretizer as MDLDiscretizer
    from gaintree.estimators.regressors import CARTRegressor as CARTRegressor
    from gaintree.estimators.regressors import GainForestRegressor as GainForestRegressor
    from gaintree.estimators.regressors import GainTreeRegressor as GainTreeRegressor
    from gaintree.estimators.selection import GainSelector as GainSelector
    from gaintree.estimators.selection import adjusted_gain_classif as adjusted_gain_classif
    from gaintree.estimators.selection import gain_classif as gain_classif
    from gaintree.estimators.selection import gain_ratio_classif as gain_ratio_classif
    from gaintree.table.read import read_table as read_table
    from gaintree.table.table import Table as Table

    __version__: str
else:
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return [*__all__, "__version__"]
