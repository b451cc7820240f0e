"""Counting: in memory, or streamed by DuckDB on one machine or by a Spark cluster.

Streamed rows stay where they are. A survey settles each column's kind and values. The rows
are then coded once, as blocks of small integers, and each level of a tree is one pass over the
blocks that counts classes by node, column and value. Nodes that fit in memory are regrouped and
finished by the in-memory grower. Everything is a map and a reduce of pure functions, so neither
the partitioning nor a retried task can change a count.

The costs are surveying and coding the source, routing every row at each level, and regrouping.
"""
