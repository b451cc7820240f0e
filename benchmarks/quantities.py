"""Trees and forests for numeric targets on real tables, beside scikit-learn's.

    python -m benchmarks.quantities

Each figure is the mean over the three folds of `real_tables.splits`. R² is in points.
"""

import logging

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline

import gaintree as gt
from benchmarks import baselines, real_tables


def fold(x, y, learned, tested):
    known = x[learned], y[learned]
    tree, tuned = gt.GainTreeRegressor().fit(*known), baselines.tuned_regressor(*known)
    forests = (
        gt.GainForestRegressor(),
        make_pipeline(baselines.one_hot(), RandomForestRegressor(random_state=0)),
    )
    models = [tree, tuned, *(forest.fit(*known) for forest in forests)]
    r2 = [100 * r2_score(y[tested], model.predict(x[tested])) for model in models]
    return *r2, tree.get_n_leaves(), baselines.n_leaves(tuned)


def line(name, figures):
    return f"| {name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |"


def main():
    logging.disable(logging.WARNING)
    print("| Table | GainTree | Tuned tree | Forest | scikit-learn's | Leaves | Tuned |")
    print("|---" + "|--:" * 6 + "|")
    every = []
    for name, source in real_tables.NUMBERS.items():
        x, y = real_tables.load(source)
        every.append(np.mean([fold(x, y, *rows) for rows in real_tables.splits(len(y))], axis=0))
        print(line(name, every[-1]), flush=True)
    means = np.mean(every, axis=0)
    means[4:] = np.exp(np.log(np.array(every)[:, 4:]).mean(axis=0))
    print(line("Mean (of leaves, geometric)", means))


if __name__ == "__main__":
    main()
