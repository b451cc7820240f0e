"""Another set of columns to try, where adding one at a time may have gone astray.

Noisy copies of a sum each beat any one of its parts, and then no part adds anything alone. Taking
columns away from all of them finds the parts. That needs many fits, so it is done by least squares.
"""

import numpy as np

from gaintree.arrays import Ints
from gaintree.count.binned.table import BinnedTable
from gaintree.measures.chi_square import chi_square_deviate
from gaintree.ranking.selection.additive import AdditiveModel, Fit
from gaintree.ranking.selection.effects import Effect, Form

_MOST_OTHERS = 40
_ROWS_PER_COLUMN = 10
_ROWS_AT_ONCE = 1 << 14
_RIDGE = 1e-6


def trend(table: BinnedTable, column: int) -> list[Effect]:
    """The effect with one degree of freedom, if the column is a number or has two values."""
    if table.columns[column].n_ordered > 2:
        return [Effect((column,), Form.LINE)]
    return [Effect((column,), Form.FINE)] if len(table.columns[column].sizes) == 2 else []


def rival_columns(
    table: BinnedTable, model: AdditiveModel, fit: Fit, telling: Ints, bar: float
) -> list[int]:
    """What is left of the chosen columns and the `telling` ones, once each must reach the bar.

    Only columns that have a `trend` take part.
    """
    chosen = [j for j in fit.columns if trend(table, j)]
    room = min(int(table.examples.row_copies.sum()) // _ROWS_PER_COLUMN - len(chosen), _MOST_OTHERS)
    others = [j for j in telling.tolist() if j not in chosen and trend(table, j)][: max(room, 0)]
    if len(others) < 2 or not chosen:
        return []
    columns = chosen + others
    lines = [model.lookup(effect) for j in columns for effect in trend(table, j)]
    products = np.zeros((len(lines) + 1 + model.truth.shape[1],) * 2)
    for start in range(0, len(model.weights), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        values = [x.codes[rows] if x.curve is None else x.curve[x.codes[rows]] for x in lines]
        block = np.vstack([np.ones(len(values[0])), *values, model.truth[rows].T])
        products += (block * model.weights[rows]) @ block.T
    n, p = products[0, 0], len(columns)
    products = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:]) / n
    inverse = np.linalg.inv(products[:p, :p] + _RIDGE * n * np.eye(p))
    slopes = inverse @ products[:p, p:]
    left = (products[p:, p:] - products[p:, :p] @ slopes) / max(n - p - 1, 1)
    precision, freedom = np.linalg.pinv(left, 1e-9, True), max(len(left) - 1.0, 1)
    while columns:
        walds = np.einsum("ij,jk,ik->i", slopes, precision, slopes) / np.diag(inverse)
        weakest = len(walds) - 1 - int(walds[::-1].round(6).argmin())
        if chi_square_deviate(walds[[weakest]], np.array([freedom])).item() >= bar:
            break
        shift, kept = inverse[:, [weakest]] / inverse[weakest, weakest], np.arange(p) != weakest
        slopes = (slopes - shift * slopes[weakest])[kept]
        inverse = (inverse - shift * inverse[weakest])[np.ix_(kept, kept)]
        del columns[weakest]
        p -= 1
    return columns
