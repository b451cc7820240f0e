"""Our learners and their peers, behind one interface. Each uses one thread."""

import numpy as np
import pandas as pd

import gaintree as gt


class Learner:
    """`convert` is not timed."""

    package = "gaintree"

    def __init__(self, workload):
        self.workload = workload

    def convert(self, features):
        return features

    def fit(self, features, labels):
        self.model = self.new().fit(features, labels)

    def predict(self, features):
        return self.model.predict(features)

    def leaves(self):
        return self.model.model_.n_leaves


class GainTree(Learner):
    def new(self):
        return gt.GainTreeClassifier()


class C45(Learner):
    def new(self):
        return gt.C45Classifier()


class CART(Learner):
    def new(self):
        return gt.CARTClassifier(criterion="entropy", min_samples_leaf=2)


class Forest(Learner):
    def new(self):
        return gt.GainForestClassifier()


class ScikitTree(Learner):
    package = "sklearn"

    def convert(self, features):
        """Categories as their codes, on which it is much faster than on one-hot columns."""
        if not isinstance(features, pd.DataFrame):
            return features
        codes = {
            name: column.cat.codes.where(column.notna())
            for name, column in features.select_dtypes("category").items()
        }
        return features.assign(**codes).to_numpy(np.float64)

    def new(self):
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)

    def leaves(self):
        return sum(tree.get_n_leaves() for tree in getattr(self.model, "estimators_", [self.model]))


class ScikitForest(ScikitTree):
    def new(self):
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)


class LightGBM(Learner):
    """One round: one tree for two classes, and otherwise one for each class."""

    package = "lightgbm"

    def new(self):
        from lightgbm import LGBMClassifier

        return LGBMClassifier(
            n_estimators=1,
            num_leaves=2_000 if self.workload == "nominal" else 1_000,
            learning_rate=1.0,
            histogram_pool_size=1024,  # MB; without it, `wide` asks for 40 GB
            n_jobs=1,
            verbose=-1,
        )

    def leaves(self):
        return sum(tree["num_leaves"] for tree in self.model.booster_.dump_model()["tree_info"])


class XGBoost(Learner):
    """One round, as for LightGBM."""

    package = "xgboost"

    def new(self):
        from xgboost import XGBClassifier

        return XGBClassifier(
            n_estimators=1,
            max_leaves=2_000 if self.workload == "nominal" else 1_000,
            max_depth=0,
            grow_policy="lossguide",
            learning_rate=1.0,
            enable_categorical=True,
            n_jobs=1,
        )

    def leaves(self):
        return sum(tree.count("leaf=") for tree in self.model.get_booster().get_dump())


class OneDalForest(ScikitForest):
    """It takes no blanks, and has only Gini. It puts each number in one of 256 bins."""

    package = "sklearnex"

    def convert(self, features):
        return np.nan_to_num(super().convert(features), nan=-1)

    def new(self):
        from sklearnex.ensemble import RandomForestClassifier

        return RandomForestClassifier(min_samples_leaf=2, n_jobs=1, random_state=0)


class YdfTree(Learner):
    package = "ydf"

    def convert(self, features):
        return {
            name: np.array([*column.cat.categories, ""], "S")[column.cat.codes]
            if column.dtype == "category"
            else column.to_numpy()
            for name, column in features.items()
        }

    def new(self, ydf):
        return ydf.CartLearner(label="label", num_threads=1)

    def fit(self, features, labels):
        import ydf

        self.model = self.new(ydf).train(features | {"label": labels}, verbose=0)
        self.classes = np.array(self.model.label_classes(), int)

    def predict(self, features):
        shares = self.model.predict(features, num_threads=1)
        return self.classes[shares.argmax(axis=1) if shares.ndim > 1 else (shares > 0.5) * 1]

    def leaves(self):
        return (self.model.num_nodes() + self.model.num_trees()) // 2


class YdfForest(YdfTree):
    def new(self, ydf):
        return ydf.RandomForestLearner(label="label", num_trees=100, num_threads=1)


LEARNERS = {
    "GainTree": GainTree,
    "C4.5": C45,
    "CART": CART,
    "forest": Forest,
    "scikit-learn": ScikitTree,
    "scikit-learn forest": ScikitForest,
    "LightGBM": LightGBM,
    "XGBoost": XGBoost,
    "oneDAL forest": OneDalForest,
    "ydf": YdfTree,
    "ydf forest": YdfForest,
}
