"""Evaluations as text and as JSON."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from gaintree.evaluation.held_out import Evaluation
from gaintree.render.terminal import plural, printable, table
from gaintree.render.tree_text import ALGORITHM_NAMES

# A matrix of more classes than this is wider than a terminal.
_WIDEST_MATRIX = 12
_WIDEST_HEADING = 60


def method(result: Evaluation) -> str:
    """How it was measured: `10-fold cross-validation on 344 rows`."""
    rows = plural(result.rows, "row")
    return (
        f"{result.folds}-fold cross-validation on {rows}" if result.folds else f"tested on {rows}"
    )


def text(result: Evaluation) -> str:
    low, high = result.interval
    scores = [
        ("Accuracy", f"{result.accuracy:.1%}", f"95% interval {low:.1%} to {high:.1%}"),
        ("Baseline", f"{result.baseline:.1%}", f"always answering {result.majority}"),
        ("Balanced accuracy", f"{result.balanced_accuracy:.1%}", "the mean recall of the classes"),
        ("Log loss", f"{result.log_loss:z.3f}", "lower is better"),
        ("Leaves", _number(result.n_leaves), "the mean over the folds" if result.folds else ""),
    ]
    name = ALGORITHM_NAMES[result.algorithm]
    parts = [printable(f"{name} for {result.target}: {method(result)}"), table(scores, "<><")]
    if low <= result.baseline:
        parts.append("This does not show that the model is more accurate than the baseline.")
    wide = len(result.classes) > _WIDEST_MATRIX
    return "\n\n".join([*parts, _by_class(result) if wide else _matrix(result)])


def comparison(results: Sequence[Evaluation]) -> str:
    """Several learners, measured on the same rows."""
    first = results[0]
    rows = [("Algorithm", "Accuracy", "95% interval", "Balanced", "Log loss", "Leaves")]
    rows += [
        (
            ALGORITHM_NAMES[result.algorithm],
            f"{result.accuracy:.1%}",
            "{:.1%} to {:.1%}".format(*result.interval),
            f"{result.balanced_accuracy:.1%}",
            f"{result.log_loss:z.3f}",
            _number(result.n_leaves),
        )
        for result in results
    ]
    same = ", the same folds for each" if first.folds else ""
    baseline = f"Baseline: {first.baseline:.1%}, by always answering {first.majority}."
    heading = f"Predicting {first.target}: {method(first)}{same}"
    return "\n\n".join([printable(heading), table(rows, "<>"), printable(baseline)])


def json(results: Sequence[Evaluation]) -> str:
    """One shape for one learner or several. A precision or recall that has no value is null."""
    first = results[0]
    document = {
        "target": first.target,
        "classes": first.classes,
        "rows": int(first.rows) if first.rows.is_integer() else first.rows,
        "folds": first.folds,
        "majority": first.majority,
        "baseline": first.baseline,
        "results": [
            {
                "algorithm": result.algorithm,
                "accuracy": result.accuracy,
                "interval": result.interval,
                "balanced_accuracy": result.balanced_accuracy,
                "log_loss": result.log_loss,
                "n_leaves": result.n_leaves,
                "precision": result.precision.tolist(),
                "recall": result.recall.tolist(),
                "confusion": result.confusion.tolist(),
            }
            for result in results
        ],
    }
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def _matrix(result: Evaluation) -> str:
    names = headings = [str(label) for label in result.classes]
    if sum(map(len, names)) > _WIDEST_HEADING:
        headings = [f"({number})" for number in range(1, len(names) + 1)]
        names = [f"{number} {name}" for number, name in zip(headings, names, strict=True)]
    rows = [["Actual \\ predicted", *headings, "Precision", "Recall"]]
    for name, counts, *rates in zip(
        names, result.confusion, result.precision, result.recall, strict=True
    ):
        rows.append([name, *map(_number, counts), *map(_percent, rates)])
    return table(rows, "<>")


def _by_class(result: Evaluation) -> str:
    rows = [["Class", "Rows", "Precision", "Recall", "Most often taken for"]]
    mistakes = result.confusion - np.diag(result.confusion.diagonal())
    totals, precision, recall = result.confusion.sum(axis=1), result.precision, result.recall
    for i, other in enumerate(mistakes.argmax(axis=1)):
        taken = f"{result.classes[other]} ({_number(mistakes[i, other])})"
        cells = [_number(totals[i]), _percent(precision[i]), _percent(recall[i])]
        rows.append([str(result.classes[i]), *cells, taken if mistakes[i, other] else ""])
    return f"{table(rows, '<>>><')}\n\nThe JSON format has the whole confusion matrix."


def _percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")
