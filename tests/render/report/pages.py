"""Reports that several tests look at."""

from functools import cache

import gaintree as gt
from tests.support import AWKWARD_LABELS

MARKUP = ["<script>document.title = 1</script>", '"><img src=x>', "</title><!--", "{{ 7 * 7 }}"]
LABELS = [*AWKWARD_LABELS, *MARKUP]
NAME, TARGET = "</style><i>x", "</title><i>y"
REPORTS = {
    "tennis": lambda: gt.report("example:play_tennis", algorithm="id3"),
    "penguins": lambda: gt.report("example:penguins"),
    "forest": lambda: gt.report("example:penguins", algorithm="forest", n_estimators=10, folds=3),
    "awkward": lambda: gt.report({NAME: LABELS * 10, TARGET: LABELS * 10}, algorithm="id3"),
    "mass": lambda: gt.report("example:penguins", "body_mass_g"),
    "sex": lambda: gt.report("example:penguins", "sex", ignore="year"),
    "leaf": lambda: gt.report({"x": [1] * 6, "y": list("aabbbb")}),
    "chain": lambda: gt.report(
        {"x": list(range(700)), "y": list("ab") * 350}, algorithm="cart", folds=2
    ),
}


@cache
def report(name):
    return REPORTS[name]()
