"""From nodes in the order of their growth to a Tree's, which is breadth first."""

from typing import NamedTuple

import numpy as np

from gaintree.engine import entry
from gaintree.engine.intrinsics import read_through
from gaintree.engine.types import Flags, Float64s, Int8s, Int32s, Int64s, Writable
from gaintree.learn.kernels.held import DraftCounts
from gaintree.learn.kernels.records import NodeRecords
from gaintree.model.kernels.counts import Held


@entry
def breadth_first(nodes: NodeRecords, order: Writable[Int64s]) -> int:
    """List the nodes that can be reached from the root, and return their number.

    `order` has two places to spare, so that a leaf needs no jump of its own.
    """
    read_through(nodes)
    order[0], at, n_reached = 0, 0, 1
    while at < n_reached:
        node = nodes[order[at]]
        order[n_reached], order[n_reached + 1] = node["first_child"], node["first_child"] + 1
        for branch in range(2, node["n_children"]):
            order[n_reached + branch] = node["first_child"] + branch
        at, n_reached = at + 1, n_reached + node["n_children"]
    return n_reached


class Tests(NamedTuple):
    """As in Tree, but with the ranks on either side of each threshold."""

    test: Int8s
    column: Int32s
    n_children: Int32s
    blank_branch: Int32s
    saw_blanks: Flags
    low: Int32s
    high: Int32s
    subset_start: Int64s
    subsets: Int32s  # 2 * code + branch


@entry
def list_tests(nodes: NodeRecords, subsets: Int32s, order: Int64s, tests: Writable[Tests]) -> None:
    n_listed = tests.subset_start[0] = 0
    for i in range(len(order)):
        node = nodes[np.uint64(order[i])]
        tests.test[i], tests.column[i] = node["test"], node["column"]
        tests.n_children[i], tests.blank_branch[i] = node["n_children"], node["blank_branch"]
        tests.saw_blanks[i] = node["saw_blanks"] > 0
        tests.low[i], tests.high[i] = node["low"], node["high"]
        own, listed = subsets[node["first_listed"] :], tests.subsets[n_listed:]
        for k in range(node["n_listed"]):
            listed[k] = own[k]
        n_listed = tests.subset_start[i + 1] = n_listed + node["n_listed"]


@entry
def list_held(
    nodes: NodeRecords,
    counts: DraftCounts,
    order: Int64s,
    held: Writable[Held],
    weight: Writable[Float64s],
) -> None:
    if len(order) * 2 > len(nodes):
        read_through(counts.label)
        read_through(counts.amount)
    n_held = held.start[0] = np.uint64(0)
    for i in range(len(order)):
        node, total = nodes[np.uint64(order[i])], 0.0
        first = np.uint64(node["first_held"])
        for at in range(first, first + np.uint64(node["n_held"])):
            held.label[n_held], held.amount[n_held] = counts.label[at], counts.amount[at]
            n_held, total = n_held + np.uint64(1), total + counts.amount[at]
        held.start[i + 1], weight[i] = n_held, total
