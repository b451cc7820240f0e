"""What is said of each learner by name. All other wording follows from its rules and figures."""

from gaintree.explanation.working import Learner
from gaintree.render.working.document import Text, say

_TESTS = {
    "id3": "ID3 makes a branch for each category of a column, or cuts a number at a threshold.",
    "c45": "C4.5 makes a branch for each category of a column, or cuts a number at a threshold.",
    "cart": "CART splits each node in two, by a threshold or by two groups of categories.",
    "gaintree": "GainTree splits each node in two, by a threshold or by two groups of categories.",
}
_CHARGES = {
    "c45": "A number column pays a penalty for its choice of threshold: the logarithm to base 2 of "
    "the number of thresholds that it could use, divided by the number of rows.",
    "gaintree": "A test is charged for the bits that it takes to name it among its column's "
    "thresholds or groupings, spread over the node's rows. So a column gains nothing from having "
    "many values.",
}


def introduction(learner: Learner) -> Text:
    rules = learner.rules
    choice = "Gini gain" if rules.gini else "gain"
    if rules.by_ratio:
        choice = "gain ratio, among those with about average gain or more"
    elif rules.cut_charge or rules.subset_charge:
        choice = "net gain"
    tests = say(_TESTS[learner.options.algorithm])
    return say("{} At each node it takes the test with the highest {}.", tests, say(choice))


def charge_name(learner: Learner) -> str:
    return "penalty" if learner.options.algorithm == "c45" else "charge"


def why_charged(learner: Learner) -> Text:
    return say(_CHARGES[learner.options.algorithm])
