"""The types and descriptions of the parameters that public functions and estimators share."""

import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Sized
from functools import wraps
from typing import IO, Any, ParamSpec, Protocol, TypeVar

from gaintree.errors import UsageError, suggest
from gaintree.read.options import AS_FOUND
from gaintree.read.raw import RawTable
from gaintree.table.table import Table

P = ParamSpec("P")
R = TypeVar("R")
Documented = TypeVar("Documented")


class SparkFrame(Protocol):
    @property
    def sparkSession(self) -> Any: ...


# Frames, arrays, dicts, lists, sparse matrices and DuckDB's relations all have a length.
Data = str | os.PathLike[str] | Table | RawTable | Sized | IO[Any]
Target = str | int | Sized | None
Names = Iterable[str]
PerRow = str | Sized | None

DESCRIPTIONS = {
    "data": "A path, a glob, a frame, a dict of lists, an array, a sparse matrix or a `Table`.",
    "target": "The column to predict, by name, or the labels themselves. None is the last column.",
    "rows": "In any form that `train` takes, or one dict. Columns are matched by name.",
    "ignore": "Columns to leave out.",
    "keep": "Columns to learn from although they look like identifiers.",
    "nominal": "Columns to read as categories.",
    "numeric": "Columns to read as numbers. Any other cell in them is a blank.",
    "ordinal": 'Categories in an order, lowest first: {"size": ["S", "M", "L"]}.',
    "weights": "How much each row matters, as a column's name or the numbers. They are scaled to "
    "average 1, and each row stays one observation.",
    "copies": "How many rows each line stands for, as a column's name or the numbers. With several "
    "names, each column counts the class that it is named after.",
    "class_weight": 'How much each class matters: "balanced", or a dict such as {"bad": 5}.',
    "positive": "The class whose rate is shown. None is the rarer of two.",
    "cost": 'What it costs to miss a class, as in {"bad": 5}. Other errors cost 1. Costs move the '
    "answers, and not the tree or its probabilities.",
    "algorithm": '"gaintree", "id3", "c45", "cart" or "forest".',
    "max_depth": "The most tests on the way to a leaf.",
    "min_samples_leaf": "The least weight of rows in a branch or, below 1, the least share.",
    "max_leaf_nodes": "The most leaves in a tree (GainTree, CART, and the forest's estimators).",
    "lookahead": "Judge a split by the tree that can follow it (GainTree).",
    "confidence": "Lower prunes more (GainTree and C4.5).",
    "prune": "False keeps the tree as it was grown (GainTree and C4.5).",
    "criterion": '"gini" or "entropy" (CART and the forest), "error" (CART) or "gain_ratio" '
    "(the forest).",
    "ccp_alpha": "The cost of a leaf in cost-complexity pruning (CART and forest estimators).",
    "root": "The column of the first test, which no pruning takes away (any single tree).",
    "prune_on": "Validation rows for reduced-error pruning, which takes the place of the learner's "
    "own: a table, or a pair (rows, labels) (any single tree).",
    "n_estimators": "The number of trees (the forest).",
    "max_features": 'Columns drawn at each node: a number, a share, "sqrt" or "log2" (the forest '
    "and CART's estimators).",
    "random_state": "The seed of a forest, and of any folds. None is 0, so that runs repeat.",
    "n_jobs": "Threads. None is one, and -1 is one for each core. The result is the same.",
    "reading": "How a file is written. `read_table` takes these options one by one.",
    "memory": 'The most that a table may take when read whole, as in "4GB". More is streamed.',
    "query": "The rows to read, where `data` is a DuckDB database.",
    "path": "A file to write to.",
    "top": "Show only so many lines.",
    "digits": "Decimals to show. CSV, JSON and xlsx always have all of them.",
    "values": "A column: a list, an array or a series. None and NaN are blanks.",
    "labels": "Each row's class. A row with a blank one is left out.",
    "threshold": "Split numbers or dates in two, at `value <= threshold`.",
    "base": "Of the logarithm. 2 gives bits.",
    "X": "A frame, an array or a sparse matrix. It may hold text, dates and blanks.",
    "y": "Each row's class or, for a regressor, its number.",
    "sample_weight": "Whole numbers are copies of a row, and any others say how much it matters.",
    "min_samples_split": "The fewest rows in a node that is split or, as a float, their share.",
    "min_impurity_decrease": "The least that a split must take off the whole tree's impurity.",
    "splitter": "Only the best threshold is ever taken.",
    "warm_start": "Another `fit` keeps the trees, and grows more up to `n_estimators`.",
    "bootstrap": "False grows every tree on all the rows.",
    "max_samples": "The rows drawn for each tree: a number or, as a float, a share.",
    "oob_score": "Keep each row's out-of-bag answer. A function of the truth and the predictions "
    "gives `oob_score_`, in place of accuracy or R².",
    "min_weight_fraction_leaf": "The least share of all weight in a branch.",
    "categorical_features": "Columns of numbers that are categories: names, positions or a mask.",
}


def documented(**own: str) -> Callable[[Documented], Documented]:
    """Describe each parameter in the docstring, before its examples. `own` overrule the usual."""

    def describe(subject: Any) -> Any:
        names = [name for name in inspect.signature(subject).parameters if name != "self"]
        lines = ["Parameters", "----------"]
        for name in names:
            lines += [name, textwrap.indent(textwrap.fill((DESCRIPTIONS | own)[name], 84), "    ")]
        text, heading, examples = inspect.cleandoc(subject.__doc__ or "").partition("Examples\n--")
        subject.__doc__ = "\n\n".join([text.strip(), "\n".join(lines), heading + examples]).strip()
        return subject

    return describe


def public(**own: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """`documented`, and a wrong keyword gets the nearest right one."""

    def wrap(function: Callable[P, R]) -> Callable[P, R]:
        known = inspect.signature(function).parameters

        @wraps(documented(**own)(function))
        def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
            for name in keywords.keys() - known.keys():
                if name in vars(AS_FOUND):
                    hint = "Pass the table that it gives."
                    raise UsageError(f"{name} is an option of gt.read_table. {hint}")
                raise UsageError(f"There is no option {name!r}.{suggest(name, known)}")
            return function(*arguments, **keywords)

        return checked

    return wrap
