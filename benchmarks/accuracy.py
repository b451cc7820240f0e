"""Accuracy on the reference corpus, with its stored folds, beside Weka's results.

    python -m benchmarks.accuracy CORPUS_FOLDER

Only sets of 50 rows or more count. ID columns stay in, as they did for Weka.
"""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.model.predict import Predictor
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.memory import examples_of
from gaintree.table.read import read_table
from gaintree.table.roles import Roles
from gaintree.table.table import Table


@dataclass(frozen=True)
class DataSet:
    name: str
    examples: Examples
    folds: np.ndarray
    weka: dict


def data_sets(corpus):
    for path in sorted(Path(corpus).glob("expected/*.json")):
        weka = json.loads(path.read_text(encoding="utf-8"))
        if weka["rows"] >= 50:
            table = read_table(Path(corpus, "data", f"{path.stem}.arff"))
            examples = examples_of(table, Roles(table.names[-1], keep=table.names[:-1]))
            yield DataSet(path.stem, examples, np.array(list(weka["cv"]["folds"]), int), weka)


def with_noise(data):
    """With an ID that is unique but for one row in fifty, a code of 500 values, and a date."""
    features, n = data.examples.features, data.examples.n_rows
    random = np.random.default_rng(n)
    ids = random.permutation(n) % (n - n // 50)
    added = (
        Attribute("noise ID", "nominal", tuple(map(str, range(ids.max() + 1)))),
        Attribute("noise code", "nominal", tuple(map(str, range(500)))),
        Attribute("noise date", "date", unit="D"),
    )
    cells = ids, random.integers(500, size=n), random.integers(15_000, 20_000, n)
    table = Table((*added, *features.attributes), [*cells, *features.columns], n)
    return replace(data, examples=replace(data.examples, features=table))


def cross_validate(data, options):
    """Accuracy, and log loss with probabilities clipped at 1e-6."""
    examples = data.examples
    shares = np.empty((examples.n_rows, examples.n_classes))
    for fold in range(10):
        held = data.folds == fold
        model = fit(examples.take(np.flatnonzero(~held)), options)
        shares[held] = Predictor(model).probabilities(examples.features.take(np.flatnonzero(held)))
    given = np.maximum(shares[np.arange(len(shares)), examples.labels], 1e-6)
    return np.mean(model.decide(shares) == examples.labels), -np.log(given).mean()


def means(sets, options):
    return np.mean([cross_validate(data, options) for data in sets], axis=0)


def wekas_accuracy(sets, learner):
    return np.mean([data.weka["cv"][learner]["accuracy"] for data in sets])


def leaves_beside_j48(sets, options):
    """The geometric mean of the ratios, trained on all rows."""
    ratios = [fit(data.examples, options).n_leaves / data.weka["j48"]["leaves"] for data in sets]
    return np.exp(np.log(ratios).mean())


def main(corpus):
    sets = list(data_sets(corpus))
    noisy = [with_noise(data) for data in sets]
    print(f"{len(sets)} sets\n")
    print("| Learner | Accuracy | With noise columns | Log loss | Leaves / J48's |")
    print("|---|--:|--:|--:|--:|")
    learners = {"GainTree": Options(), "With lookahead": Options(lookahead=True)}
    for name, options in (learners | {"C4.5": Options("c45"), "CART": Options("cart")}).items():
        accuracy, loss = means(sets, options)
        print(
            f"| {name} | {accuracy:.2%} | {means(noisy, options)[0]:.2%} | {loss:.3f} "
            f"| {leaves_beside_j48(sets, options):.2f} |"
        )
    print(f"| Weka's J48 | {wekas_accuracy(sets, 'j48'):.2%} | | | 1.00 |")
    forest = Options("forest", n_jobs=-1)
    accuracy, loss = means(sets, forest)
    print(f"| Forest | {accuracy:.2%} | {means(noisy, forest)[0]:.2%} | {loss:.3f} | |")
    print(f"| Weka's forest | {wekas_accuracy(sets, 'random_forest'):.2%} | | | |")


if __name__ == "__main__":
    main(sys.argv[1])
