"""A draft's class counts without their zeros. Most nodes are small, and hold few classes."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.arrays import Floats
from gaintree.count.kernels.tallies import clear
from gaintree.engine import entry, kernel
from gaintree.engine.types import Float64s, Int16s, Matrix, Writable
from gaintree.learn.kernels.records import NodeRecords


class DraftCounts(NamedTuple):
    """A node's are the `n_held` from its `first_held`, in order of class.

    No two nodes of a tree share a place. Some places may belong to none.
    """

    label: Int16s
    amount: Float64s

    def first(self, n_held: int) -> "DraftCounts":
        return DraftCounts(self.label[:n_held], self.amount[:n_held])

    def copy(self) -> "DraftCounts":
        return DraftCounts(self.label.copy(), self.amount.copy())


def new_held(room: int) -> DraftCounts:
    return DraftCounts(np.empty(room, np.int16), np.empty(room))


@kernel
def hold(counts: Floats, node: Any, held: DraftCounts, start: int) -> int:
    """Give a node these counts, and return their end. The place after that is written too."""
    at = np.uint64(start)
    for label in range(len(counts)):
        held.label[at], held.amount[at] = label, counts[label]
        at += np.uint64(counts[label] > 0)
    node["first_held"], node["n_held"] = start, int(at) - start
    return int(at)


@kernel
def amounts_of(node: Any, held: DraftCounts) -> tuple[Floats]:
    return (held.amount[node["first_held"] : node["first_held"] + node["n_held"]],)


@kernel
def spread(node: Any, held: DraftCounts, counts: Floats) -> None:
    """Fill `counts`, which has a place for every class."""
    clear(counts)
    for at in range(np.uint64(node["first_held"]), np.uint64(node["first_held"] + node["n_held"])):
        counts[np.uint16(held.label[at])] = held.amount[at]


@entry
def hold_rows(
    counts: Matrix[Float64s], nodes: Writable[NodeRecords], held: Writable[DraftCounts]
) -> int:
    n_held = 0
    for i in range(len(counts)):
        n_held = hold(counts[i], nodes[i], held, n_held)
    return n_held
