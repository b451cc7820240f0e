"""What a fitted model keeps of its algorithm's `Policy`: how its trees are read."""

from typing import NamedTuple

from gaintree.measures.ties import C45_TIE, TIE

# What becomes of a row that is blank in the tested column.
ROUTED = 0  # all take the branch where they fit best
OWN_BRANCH = 1  # they have a branch of their own
SPREAD = 2  # each is shared among the branches


class Family(NamedTuple):
    name: str  # in options and in the model file
    title: str
    multiway: bool = False  # a branch for each category, not two subsets
    blanks: int = ROUTED
    tie: float = TIE  # scores and probabilities this close to the highest tie with it
    bagged: bool = False  # the model is many trees, each grown on a bootstrap sample
    cuts_at_values: bool = False  # a threshold is a value of the training rows, not between two


GAINTREE = Family("gaintree", "GainTree")
ID3 = Family("id3", "ID3", multiway=True, blanks=OWN_BRANCH)
C45 = Family("c45", "C4.5", multiway=True, blanks=SPREAD, tie=C45_TIE, cuts_at_values=True)
CART = Family("cart", "CART")
FOREST = Family("forest", "Random forest", bagged=True)

FAMILIES = {family.name: family for family in (GAINTREE, ID3, C45, CART, FOREST)}
