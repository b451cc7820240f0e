"""GainTree on tables of the kind that analysts bring, beside scikit-learn's tree with a tuned size.

    python -m benchmarks.risk

Each figure is the mean over the three folds of `real_tables.splits`.
"""

import logging

import numpy as np

import gaintree as gt
from benchmarks import baselines, real_tables


def scores(y, probabilities, classes, n_leaves):
    """AUC, leaves, the Brier score summed over the classes, and accuracy."""
    is_class = y[:, None] == np.array(classes)
    brier = ((probabilities - is_class) ** 2).sum(axis=1).mean()
    accuracy = 100 * is_class[np.arange(len(y)), probabilities.argmax(axis=1)].mean()
    return baselines.auc(y, probabilities, classes), n_leaves, brier, accuracy


def ours(x, y, learned, tested):
    model = gt.train(x[learned], y[learned])
    return scores(y[tested], model.predict_proba(x[tested]), model.classes, model.n_leaves)


def tuned(x, y, learned, tested):
    model = baselines.tuned_classifier(x[learned], y[learned])
    probabilities = model.predict_proba(x[tested])
    return scores(y[tested], probabilities, model.classes_, baselines.n_leaves(model))


def line(name, figures):
    cells = (
        f"{a:.{digits}f} | {b:.{digits}f}"
        for (a, b), digits in zip(figures.T, (2, 1, 4, 2), strict=True)
    )
    return f"| {name} | {' | '.join(cells)} |"


def main():
    logging.disable(logging.WARNING)
    print("| Table | AUC | Tuned | Leaves | Tuned | Brier | Tuned | Accuracy | Tuned |")
    print("|---" + "|--:" * 8 + "|")
    every = []
    for name, source in real_tables.CLASSES.items():
        x, y = real_tables.load(source)
        folds = [[f(x, y, *rows) for f in (ours, tuned)] for rows in real_tables.splits(len(y))]
        every.append(np.mean(folds, axis=0))
        print(line(name, every[-1]), flush=True)
    means = np.mean(every, axis=0)
    means[:, 1] = np.exp(np.log(np.array(every)[:, :, 1]).mean(axis=0))
    print(line("Mean (of leaves, geometric)", means))


if __name__ == "__main__":
    main()
