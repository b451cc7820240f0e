"""Weights, which say how much a row matters, and copies, which say how many rows a line is."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.errors import DataError, UsageError
from gaintree.notices import quoted
from gaintree.read.numbers import EXACT_WHOLE
from gaintree.read.raw import Column
from gaintree.schema import Attribute
from gaintree.table.classes import by_class
from gaintree.table.roles import ClassWeight
from gaintree.table.table import is_blank


class Census(NamedTuple):
    """Of the rows that have a class and a weight above 0, with the weights as they are given."""

    n_blank: int  # other rows, which have no class
    class_copies: Floats  # (classes,)
    class_weights: Floats  # (classes,) of copies times weight
    lightest: float = 1.0
    heaviest: float = 1.0
    whole: bool = True

    @classmethod
    def of(
        cls, labels: Ints, n_classes: int, copies: Floats | None, weights: Floats | None
    ) -> "Census":
        class_copies = np.bincount(labels, copies, n_classes).astype(np.float64)
        if weights is None:
            return cls(0, class_copies, class_copies)
        totals = np.bincount(labels, product(copies, weights), n_classes).astype(np.float64)
        extremes = float(weights.min(initial=np.inf)), float(weights.max(initial=0))
        return cls(0, class_copies, totals, *extremes, are_whole(weights))

    def merged(self, other: "Census") -> "Census":
        return Census(
            self.n_blank + other.n_blank,
            self.class_copies + other.class_copies,
            self.class_weights + other.class_weights,
            min(self.lightest, other.lightest),
            max(self.heaviest, other.heaviest),
            self.whole and other.whole,
        )

    @property
    def is_even(self) -> bool:
        return self.lightest == self.heaviest

    @property
    def is_weighted(self) -> bool:
        return not self.lightest == self.heaviest == 1

    @property
    def looks_like_copies(self) -> bool:
        return self.whole and self.heaviest > 1


def product(first: Floats | None, second: Floats | None) -> Floats | None:
    """None stands for ones."""
    return second if first is None else first if second is None else first * second


def as_weights(column: Column, what: str, place: Callable[[int], str]) -> Floats:
    """Checked, though all may be 0."""
    if column.attribute.kind == "date":
        raise DataError(f"{what}: weights are numbers, not dates.")
    weights: Floats = np.where(is_blank(*column), np.nan, column.cells)
    if weights.any():
        check_weights(weights, what, place)
    return weights


def check_weights(weights: Floats, what: str, place: Callable[[int], str]) -> None:
    for fault, rows in (
        ("blank or NaN", np.isnan(weights)),
        ("negative", weights < 0),
        ("infinite", np.isinf(weights)),
    ):
        if rows.any():
            raise DataError(f"{what}: the weight in {place(int(rows.argmax()))} is {fault}.")
    if not weights.any():
        raise DataError(f"{what}: all weights are zero, so there is nothing to learn from.")


def are_whole(numbers: Floats) -> bool:
    return bool(numbers.max(initial=0) <= EXACT_WHOLE and (numbers == np.floor(numbers)).all())


def class_factors(census: Census, target: Attribute, class_weight: ClassWeight) -> Floats:
    """(classes,) what makes the weights average 1, and shifts them among the classes as asked.

    Even weights are taken to be 1, so that they stay exactly so.
    """
    totals = census.class_copies if census.is_even else census.class_weights
    if class_weight is None:
        factors = np.ones(len(totals))
    elif isinstance(class_weight, Mapping):
        factors = by_class(target, class_weight, "class_weight")
    elif class_weight == "balanced":
        factors = 1 / np.where(totals > 0, totals, 1)
    else:
        raise UsageError(f"class_weight is 'balanced' or a dict, not {quoted(class_weight)}.")
    present = factors[totals > 0]
    if not present.any():
        raise DataError("All class weights are zero, so there is nothing to learn from.")
    if not np.isfinite(totals.sum()):
        raise DataError("The weights are too large to add up. Divide them by a common factor.")
    factors = factors / present.max()
    scaled: Floats = factors * (census.class_copies[factors > 0].sum() / (factors * totals).sum())
    return scaled
