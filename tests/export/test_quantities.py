"""Every export of a model of a quantity gives what `predict` gives, in its real engine."""

import numpy as np
import pytest

import gaintree as gt
from tests.export.cases import random_table
from tests.export.harness import check, each_engine, probes, small


@each_engine
@pytest.mark.parametrize("algorithm", ["gaintree", "cart", "forest"])
@pytest.mark.parametrize("seed", range(5))
def test_on_random_tables_with_columns_of_every_kind(seed, algorithm, engine):
    table, labels = random_table(seed)
    levels = np.unique(list(map(str, labels)), return_inverse=True)[1]
    y = [1, 1e-9, 1e12][seed % 3] * (levels + np.random.default_rng(seed).random(len(levels)) / 9)
    model = gt.train(table, y + 1e9 * (seed == 3), **small(algorithm))
    assert model.n_leaves > 1
    check(engine, model, probes(model, table, seed=seed))
