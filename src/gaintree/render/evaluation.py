"""Evaluations as text, as JSON and as sheets."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from gaintree.evaluation.curves import Tenth
from gaintree.evaluation.scores import HeldOutScores, LeafScore
from gaintree.model.family import FAMILIES
from gaintree.render.spreadsheet import workbook
from gaintree.render.terminal import figure, plural, printable, table

# A matrix of more classes than this is wider than a terminal.
_WIDEST_MATRIX = 12
_WIDEST_HEADING = 60
_FEWEST_FOR_TENTHS = 100  # rows
_MOST_LEAVES = 40
_RARE = 1 / 3
_RANKS_WELL = 0.55
_FIGURES = (
    *("algorithm", "accuracy", "balanced_accuracy", "log_loss", "brier", "auc"),
    *("average_precision", "cost", "baseline_cost", "n_leaves"),
    *("r2", "rmse", "mae", "baseline_rmse", "baseline_mae"),
)


def method(result: HeldOutScores) -> str:
    """How it was measured: `10-fold cross-validation on 344 rows`."""
    rows = plural(result.rows, "row")
    if result.time:
        periods = plural(result.folds or 1, "period")
        return f"tested on {rows}, in {periods} of {result.time}, after learning from earlier ones"
    if not result.folds:
        return f"tested on {rows}"
    whole = f", with each {result.group} in one fold" if result.group else ""
    return f"{result.folds}-fold cross-validation on {rows}{whole}"


def positive_rate(result: HeldOutScores) -> float | None:
    if result.positive is None:
        return None
    return float(result.confusion[result.classes.index(result.positive)].sum()) / result.rows


def has_rare_class(result: HeldOutScores) -> bool:
    """Then accuracy says little, and ranking comes first."""
    rate = positive_rate(result)
    return rate < _RARE if rate is not None else result.baseline > 1 - _RARE


def remarks(result: HeldOutScores, time_option: str = "--time") -> Iterator[str]:
    if not result.classes:
        if result.rmse >= result.baseline_rmse:
            yield "The model does no better than always answering the mean."
    elif result.interval[0] <= result.baseline and not result.costs:
        yield "This does not show that the model is more accurate than the baseline."
        if shows_tenths(result) and has_rare_class(result) and result.auc > _RANKS_WELL:
            yield (
                f"It does rank the rows: its top tenth has {result.tenths[0].lift:.1f} times the "
                f"rate of {result.positive}. --cost makes it flag more of them."
            )
    if name := result.date_leaned_on:
        yield (
            f"The model leans on {name!r}, and these folds mix early rows with late ones, which "
            f"flatters it. {time_option} tests on later rows."
        )


def shows_tenths(result: HeldOutScores) -> bool:
    return bool(result.tenths) and result.rows >= _FEWEST_FOR_TENTHS


def text(result: HeldOutScores) -> str:
    heading = f"{FAMILIES[result.algorithm].title} for {result.target}: {method(result)}"
    parts = [printable(heading), table(scores_of(result), "<><")]
    parts.append("\n".join(map(printable, remarks(result))))
    if result.classes:
        parts.append(_by_class(result) if len(result.classes) > _WIDEST_MATRIX else _matrix(result))
    if shows_tenths(result):
        parts.append(_tenths(result))
    if result.leaves:
        parts.append(_leaves(result))
    return "\n\n".join(filter(None, parts))


def scores_of(result: HeldOutScores) -> list[tuple[str, str, str]]:
    """Each figure's name, value and meaning, with the most telling first."""
    leaves = "Leaves", _number(result.n_leaves), "the mean over the folds" if result.folds else ""
    if not result.classes:
        errors = result.rmse, result.mae, result.baseline_rmse, result.baseline_mae
        rmse, mae, *plain = (figure(error, result.baseline_rmse) for error in errors)
        return [
            ("R²", _figure(result.r2), "the share of the variance that it explains"),
            ("RMSE", rmse, f"always answering the mean gives {plain[0]}"),
            ("MAE", mae, f"always answering the mean gives {plain[1]}"),
            leaves,
        ]
    low, high = result.interval
    deciding = [
        ("Accuracy", f"{result.accuracy:.1%}", f"95% interval {low:.1%} to {high:.1%}"),
        ("Baseline", f"{result.baseline:.1%}", f"always answering {result.majority}"),
        ("Balanced accuracy", f"{result.balanced_accuracy:.1%}", "the mean recall of the classes"),
    ]
    rate, mean = positive_rate(result), "the mean over the classes"
    ranking = [
        ("AUC", _figure(result.auc), mean if rate is None else "0.5 is chance, and 1 is perfect"),
        (
            "Average precision",
            _figure(result.average_precision),
            mean if rate is None else f"for {result.positive}; chance would give {rate:.3f}",
        ),
    ]
    scores = ranking + deciding if has_rare_class(result) else deciding + ranking
    if result.costs:
        nothing = f"always answering {result.majority} costs {result.baseline_cost:.3f}"
        scores.insert(0, ("Cost of a row", _figure(result.cost), nothing))
    return [
        *scores,
        ("Log loss", _figure(result.log_loss), "lower is better"),
        ("Brier score", _figure(result.brier), "lower is better"),
        leaves,
    ]


def _tenths(result: HeldOutScores) -> str:
    rows = [("Tenth", "Predicted", "Actual", "Lift", "Found so far")]
    rows += [
        (
            str(n),
            _percent(t.predicted),
            _percent(t.rate),
            f"{t.lift:.2f}",
            _percent(t.cumulative_share),
        )
        for n, t in enumerate(result.tenths, 1)
    ]
    title = f"The rate of {result.positive} by tenths of the rows, the likeliest first:"
    return f"{printable(title)}\n\n{table(rows, '>')}"


def _leaves(result: HeldOutScores) -> str:
    heaviest = sorted(result.leaves, key=lambda leaf: -leaf.old_rows)[:_MOST_LEAVES]
    what, shown = "rate", _percent
    if not result.classes:
        what, shown = (
            "mean",
            lambda share: "-" if math.isnan(share) else figure(share, result.baseline_rmse),
        )
    rows = [("Old rows", f"Old {what}", "New rows", f"New {what}", "Rule")]
    for leaf in sorted(heaviest, key=lambda leaf: -(leaf.old_rate or 0)):
        old, new = (shown(math.nan if r is None else r) for r in (leaf.old_rate, leaf.new_rate))
        rule = f"{leaf.rule}: {leaf.label}" if result.classes else leaf.rule
        rows.append((_number(leaf.old_rows), old, _number(leaf.new_rows), new, rule))
    whose = "its own class" if result.positive is None else result.positive
    what = f"rate of {whose}" if result.classes else what
    parts = [printable(f"Each leaf's {what}, in training and now:"), table(rows, ">>>><")]
    if more := len(result.leaves) - len(heaviest):
        parts.append(
            f"And {plural(more, 'smaller leaf', 'smaller leaves')}, which JSON and xlsx list."
        )
    return "\n\n".join(parts)


def comparison(results: Sequence[HeldOutScores]) -> str:
    """Several learners, measured on the same rows."""
    first = results[0]
    lines = [list(_compared(first)), *(list(_compared(result).values()) for result in results)]
    if not first.classes:
        rmse, mae = (
            figure(e, first.baseline_rmse) for e in (first.baseline_rmse, first.baseline_mae)
        )
        said = [f"Baseline: RMSE {rmse} and MAE {mae}, by always answering the mean."]
    else:
        said = [f"Baseline: {first.baseline:.1%}, by always answering {first.majority}."]
    if first.costs:
        said.append(f"That costs {first.baseline_cost:.3f} a row.")
    said += [list(remarks(r))[-1] for r in results if r.date_leaned_on][:1]
    same = ", the same folds for each" if first.folds else ""
    heading = f"Predicting {first.target}: {method(first)}{same}"
    return "\n\n".join([printable(heading), table(lines, "<>"), "\n".join(map(printable, said))])


def _compared(result: HeldOutScores) -> dict[str, str]:
    name = {"Algorithm": FAMILIES[result.algorithm].title}
    if not result.classes:
        return name | {heading: value for heading, value, _ in scores_of(result)}
    figures = {
        "Accuracy": f"{result.accuracy:.1%}",
        "95% interval": "{:.1%} to {:.1%}".format(*result.interval),
        "Balanced": f"{result.balanced_accuracy:.1%}",
        "AUC": _figure(result.auc),
        "Log loss": _figure(result.log_loss),
        "Leaves": _number(result.n_leaves),
    }
    return name | figures | ({"Cost": _figure(result.cost)} if result.costs else {})


def json(results: Sequence[HeldOutScores]) -> str:
    """One shape for one learner or several. A figure that has no value is null."""
    first = results[0]
    document = {
        "target": first.target,
        "classes": first.classes,
        "rows": round(first.rows) if math.isclose(first.rows, round(first.rows)) else first.rows,
        **{name: getattr(first, name) for name in ("folds", "group", "time", "majority")},
        "baseline": first.baseline,
        "positive": first.positive,
        "results": [
            {
                **{
                    name: getattr(result, name)
                    for name in (*_FIGURES, "interval", "date_leaned_on")
                },
                "precision": result.precision.tolist(),
                "recall": result.recall.tolist(),
                "confusion": result.confusion.tolist(),
                "tenths": [tenth._asdict() for tenth in result.tenths],
                "leaves": [leaf._asdict() for leaf in result.leaves],
            }
            for result in results
        ],
    }
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def xlsx(results: Sequence[HeldOutScores]) -> bytes:
    """A sheet for each table, whose rows start with their learner."""
    classes = [f"predicted {label}" for label in results[0].classes]
    rows: dict[str, list[Sequence[Any]]] = {
        "scores": [(*_FIGURES, "baseline", "accuracy_low", "accuracy_high", "method")],
        "classes": [("algorithm", "class", "precision", "recall", *classes)],
        "tenths": [("algorithm", "tenth", *Tenth._fields)],
        "leaves": [("algorithm", *LeafScore._fields)],
    }
    for r in results:
        figures = (getattr(r, name) for name in _FIGURES)
        rows["scores"].append((*figures, r.baseline, *r.interval, method(r)))
        by_class = np.column_stack([r.precision, r.recall, r.confusion]).tolist()
        rows["classes"] += [
            (r.algorithm, c, *own) for c, own in zip(r.classes, by_class, strict=True)
        ]
        rows["tenths"] += [(r.algorithm, n, *tenth) for n, tenth in enumerate(r.tenths, 1)]
        rows["leaves"] += [(r.algorithm, *leaf) for leaf in r.leaves]
    sheets = {}
    for name, (head, *body) in rows.items():
        # A figure that is for the other kind of target is NaN throughout.
        columns = [c for c in zip(head, *body, strict=True) if any(x == x for x in c[1:])]
        if body:
            sheets[name] = [c[0] for c in columns], [c[1:] for c in columns]
    return workbook(sheets)


def _matrix(result: HeldOutScores) -> str:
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


def _by_class(result: HeldOutScores) -> str:
    rows = [["Class", "Rows", "Precision", "Recall", "Most often taken for"]]
    mistakes = result.confusion - np.diag(result.confusion.diagonal())
    totals, precision, recall = result.confusion.sum(axis=1), result.precision, result.recall
    for i, other in enumerate(mistakes.argmax(axis=1)):
        taken = f"{result.classes[other]} ({_number(mistakes[i, other])})"
        cells = [_number(totals[i]), _percent(precision[i]), _percent(recall[i])]
        rows.append([str(result.classes[i]), *cells, taken if mistakes[i, other] else ""])
    return f"{table(rows, '<>>><')}\n\nThe JSON format has the whole confusion matrix."


def _figure(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:z.3f}"


def _percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")
