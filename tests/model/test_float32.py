"""C4.5 cuts at values of the data, which float32 rounds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer, load_iris

import gaintree as gt

FORMS = {
    "array": lambda x: x,
    "sparse": csr_array,
    "pandas": lambda x: pd.DataFrame(x).add_prefix("x"),
    "nullable": lambda x: pd.DataFrame(x).add_prefix("x").astype(x.dtype.name.title()),
    "arrow": lambda x: pa.table({f"x{j}": cells for j, cells in enumerate(x.T)}),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("load", [load_iris, load_breast_cancer])
def test_the_same_rows_as_float32_get_the_same_answers(load, form):
    x, y = load(return_X_y=True)
    model, narrow = gt.train(form(x), y, algorithm="c45"), x.astype(np.float32)
    for method in (model.predict_proba, model.apply, model.contributions):
        np.testing.assert_array_equal(method(form(narrow)), method(form(x)))
    assert (model.apply(form(narrow.astype(np.float64))) != model.apply(form(x))).any()


@pytest.mark.parametrize("algorithm", ["c45", "cart", "gaintree"])
def test_neighbours_in_float32_stay_apart(algorithm):
    for low in (np.float32(1001), np.nextafter(np.float32(1001), np.float32(2000))):
        x = np.array([[low], [np.nextafter(low, np.float32(2000))]] * 20)
        assert gt.train(x, [0, 1] * 20, algorithm=algorithm).predict(x[:2]).tolist() == [0, 1]
