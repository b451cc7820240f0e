"""The grower's inner loops.

rank       a value's place among its column's distinct values, from 1; a blank is 0
cell       a rank, a class and the index of a weight, packed in an int64. A column's cells, in
           order of rank, are its table of counts. A cell may stand for one row or for many.
impurity   entropy or Gini, times the weight of the rows
remainder  the summed impurity of a split's branches
offer      the best test on one column at one node, with its scores
"""
