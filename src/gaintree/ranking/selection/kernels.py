"""The loops of the additive model, and those that sum its residuals by bin.

A row has one log odds, or one residual, if there are two classes, and otherwise one for each class.
"""

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.engine import entry, kernel
from gaintree.engine.intrinsics import narrowed
from gaintree.engine.types import Float64s, Int16s, Int64s, Matrix, UInt8s, Writable


@entry
def look_up(
    codes: Matrix[Int16s],
    first_bin: Int64s,
    tables: Matrix[Float64s],
    log_odds: Writable[Matrix[Float64s]],
) -> None:
    """Add to each row's log odds the line of `tables` for its bin in each line of `codes`."""
    # The commonest widths are compiled apart, with no loop over the classes.
    width = log_odds.shape[1]
    if width == 1:
        _look_up(codes, first_bin, narrowed(tables, 1), narrowed(log_odds, 1))
    elif width == 3:
        _look_up(codes, first_bin, narrowed(tables, 3), narrowed(log_odds, 3))
    elif width == 4:
        _look_up(codes, first_bin, narrowed(tables, 4), narrowed(log_odds, 4))
    else:
        _look_up(codes, first_bin, tables, log_odds)


@kernel
def _look_up(codes: Ints, first_bin: Ints, tables: Floats, log_odds: Floats) -> None:
    (n_rows, width), done = log_odds.shape, len(codes) // 4 * 4
    for j in range(0, done, 4):
        c0, c1, c2, c3 = codes[j], codes[j + 1], codes[j + 2], codes[j + 3]
        t0, t1 = tables[first_bin[j] :], tables[first_bin[j + 1] :]
        t2, t3 = tables[first_bin[j + 2] :], tables[first_bin[j + 3] :]
        for i in range(n_rows):
            b0, b1, b2, b3 = np.uint16(c0[i]), np.uint16(c1[i]), np.uint16(c2[i]), np.uint16(c3[i])
            for k in range(width):
                log_odds[i, k] += t0[b0, k] + t1[b1, k] + (t2[b2, k] + t3[b3, k])
    for j in range(done, len(codes)):
        column, table = codes[j], tables[first_bin[j] :]
        for i in range(n_rows):
            _add(table[np.uint16(column[i])], log_odds[i])


@entry
def normalise(
    odds: Writable[Matrix[Float64s]],
    labels: Int64s,
    weights: Float64s,
    own: Writable[Float64s],
    residuals: Writable[Matrix[Float64s]],
) -> None:
    """Turn the odds into probabilities, and give each row's own class's and its residuals."""
    n_rows, width = odds.shape
    if width == 1:
        for i in range(n_rows):
            of_first = 1 / (1 + odds[i, 0])
            odds[i, 0] *= of_first
            own[i] = labels[i] * odds[i, 0] + (1 - labels[i]) * of_first
            residuals[i, 0] = weights[i] * (labels[i] - odds[i, 0])
    elif width == 3:
        _normalise(narrowed(odds, 3), labels, weights, own, narrowed(residuals, 3))
    else:
        _normalise(odds, labels, weights, own, residuals)


@kernel
def _normalise(odds: Floats, labels: Ints, weights: Floats, own: Floats, residuals: Floats) -> None:
    n_rows, width = odds.shape
    for i in range(n_rows):
        line, left, total = odds[i], residuals[i], 0.0
        for k in range(width):
            total += line[k]
        share, weight = 1 / total, weights[i]
        for k in range(width):
            line[k] *= share
            left[k] = -weight * line[k]
        own[i] = line[labels[i]]
        left[labels[i]] += weight


@entry
def sum_by_bin(
    codes: Matrix[Int16s],
    first_bin: Int64s,
    residuals: Matrix[Float64s],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """Add each row's residuals to the line of `sums` for its bin in each line of `codes`."""
    width = residuals.shape[1]
    if width == 1:
        _sum_by_bin(codes, first_bin, narrowed(residuals, 1), narrowed(sums, 1))
    elif width == 3:
        _sum_by_bin(codes, first_bin, narrowed(residuals, 3), narrowed(sums, 3))
    elif width == 4:
        _sum_by_bin(codes, first_bin, narrowed(residuals, 4), narrowed(sums, 4))
    else:
        _sum_by_bin(codes, first_bin, residuals, sums)


@kernel
def _sum_by_bin(codes: Ints, first_bin: Ints, residuals: Floats, sums: Floats) -> None:
    """Four columns at once, so that no addition waits for the one before it."""
    done = len(codes) // 4 * 4
    for j in range(0, done, 4):
        c0, c1, c2, c3 = codes[j], codes[j + 1], codes[j + 2], codes[j + 3]
        s0, s1 = sums[first_bin[j] :], sums[first_bin[j + 1] :]
        s2, s3 = sums[first_bin[j + 2] :], sums[first_bin[j + 3] :]
        for i in range(len(residuals)):
            b0, b1, b2, b3 = np.uint16(c0[i]), np.uint16(c1[i]), np.uint16(c2[i]), np.uint16(c3[i])
            for k in range(residuals.shape[1]):
                residual = residuals[i, k]
                s0[b0, k] += residual
                s1[b1, k] += residual
                s2[b2, k] += residual
                s3[b3, k] += residual
    for j in range(done, len(codes)):
        column, own = codes[j], sums[first_bin[j] :]
        for i in range(len(residuals)):
            _add(residuals[i], own[np.uint16(column[i])])


@entry
def score_groups(
    coarse: Matrix[UInt8s],
    widths: Int64s,
    groups: Matrix[Int64s],
    residuals: Matrix[Float64s],
    prior: float,
    sums: Writable[Matrix[Float64s]],
    scores: Writable[Matrix[Float64s]],
) -> None:
    """For each group of two or three columns, the sum over its joint bins of
    |residuals|² / (variance + prior), and that sum's mean by chance.

    A row's last "residual" is its variance: the mean square of the others.
    """
    n_rows, width = residuals.shape
    for g in range(len(groups)):
        a, b, c = groups[g, 0], groups[g, 1], groups[g, groups.shape[1] - 1]
        is_triple = int(groups.shape[1] == 3)
        step_b = widths[c] if is_triple else 1
        step_a, of_a, of_b, of_c = step_b * widths[b], coarse[a], coarse[b], coarse[c]
        for joint in range(step_a * widths[a]):
            for k in range(width):
                sums[joint, k] = 0
        for i in range(n_rows):
            at = np.uint64(of_a[i] * step_a + of_b[i] * step_b + of_c[i] * is_triple)
            if width == 2:
                sums[at, 0] += residuals[i, 0]
                sums[at, 1] += residuals[i, 1]
            else:
                _add(residuals[i], sums[at])
        score, mean = 0.0, 0.0
        for joint in range(step_a * widths[a]):
            variance, square = sums[joint, width - 1], 0.0
            for k in range(width - 1):
                square += sums[joint, k] ** 2
            score += square / (variance + prior)
            mean += (width - 1) * variance / (variance + prior)
        scores[g, 0], scores[g, 1] = score, mean


@kernel
def _add(line: Float64s, total: Float64s) -> None:
    for k in range(len(line)):
        total[k] += line[k]
