"""When two numbers count as equal."""

# Scores (in bits or Gini) and probabilities this close tie, and the first of them wins.
TIE = 1e-9
# C4.5 compares weights, scores and probabilities with a tolerance of its own.
C45_TIE = 1e-6
