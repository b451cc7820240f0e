"""Cross-validation."""

import re
from contextvars import copy_context
from dataclasses import replace

import numpy as np

from gaintree.arrays import Floats
from gaintree.evaluation.folds import Folds
from gaintree.evaluation.scorecard import Scorecard
from gaintree.evaluation.scores import HeldOutScores
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.model.importance import importances
from gaintree.model.predict import Predictor
from gaintree.notices import Listener, progress, watching
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.roles import ClassWeight

_LEANS = 0.1  # a model leans on a column that has this share of its importance
_PERIOD = re.compile(r"(.*[ _.])?(year|quarter|month|week|day|date|timestamp)", re.IGNORECASE)


def cross_validate(
    examples: Examples, options: Options, folds: Folds, class_weight: ClassWeight = None
) -> HeldOutScores:
    """Class weights steer the learner, and play no part in the scores."""
    attributes = examples.features.attributes
    dates = [] if folds.time else [j for j, a in enumerate(attributes) if _tells_when(a)]
    card, n_leaves, leaning = Scorecard(), 0, np.zeros(len(attributes))
    for fold, (learned, tested) in enumerate(folds.rounds(examples)):
        with watching(_as_part(fold, folds.n_folds)):
            model = fit(part_of(examples, learned).with_class_weights(class_weight), options)
        card.add(Predictor(model, options.n_jobs), part_of(examples, tested))
        n_leaves += model.n_leaves
        if dates:
            leaning += np.maximum(importances(model), 0)
        progress("Cross-validating", (fold + 1) / folds.n_folds)
    leans = leaning[dates].sum() > _LEANS * leaning.sum()
    return replace(
        card.result(examples.class_counts()),
        n_leaves=n_leaves / folds.n_folds,
        folds=folds.n_folds,
        group=folds.group,
        time=folds.time,
        date_leaned_on=attributes[dates[leaning[dates].argmax()]].name if leans else None,
    )


def part_of(examples: Examples, copies: Floats) -> Examples:
    """With so many copies of each row."""
    rows = np.flatnonzero(copies)
    part = replace(examples, identifiers=None).take(rows)
    if part.copies is None:
        return part
    return replace(part, weights=part.row_weights / part.copies * copies[rows], copies=copies[rows])


def _tells_when(attribute: Attribute) -> bool:
    if attribute.kind == "date":
        return not attribute.clock
    return not attribute.is_nominal and bool(_PERIOD.fullmatch(attribute.name))


def _as_part(fold: int, n_folds: int) -> Listener:
    """Passes the progress of one fold on as progress of the whole."""
    outer = copy_context()
    return lambda _, done: outer.run(progress, "Cross-validating", (fold + done) / n_folds)
