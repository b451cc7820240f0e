"""The ONNX graph: columns to doubles, each tree to a node, the nodes' probabilities to a class.

TreeEnsemble gives each leaf one number. Here it is the node's index, and the probabilities are
looked up by it, so that the trees are not repeated for each class.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from importlib.metadata import version
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from gaintree.arrays import Array, Ints
from gaintree.errors import DataError
from gaintree.export.categories import (
    blank_texts,
    codes_by_meaning,
    codes_by_text,
    is_of_one_type,
    texts_of,
)
from gaintree.export.onnx.ensemble import Fork, tests_of
from gaintree.model.tree import THRESHOLD, Forest, Tree
from gaintree.notices import notice
from gaintree.schema import BLANK_CODE, BLANK_INT, UNSEEN_CODE, Attribute

_ML = "ai.onnx.ml"
_OPSETS = (("", 21), (_ML, 5))
_IR_VERSION = 10  # the oldest that has these operators
# What ONNX Runtime makes of a frame's blanks when it turns objects into text.
_PRINTED_NULLS = ("<NA>", "nan", "None")
_DOUBLE, _INT64 = TensorProto.DOUBLE, TensorProto.INT64


class _Graph:
    def __init__(self, columns: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = set(columns)
        self._numbers = count()

    def name(self, wanted: str) -> str:
        """Inputs, outputs and values in between share one name space."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def constant(self, array: Any) -> str:
        name = self.name(f"constant{next(self._numbers)}")
        self.constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = self.name(output or f"{operator}{next(self._numbers)}")
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def graph_of(model: Tree | Forest) -> ModelProto:
    attributes = model.schema.attributes
    inputs = [_input(attribute) for attribute in attributes]
    graph = _Graph(attribute.name for attribute in attributes)
    outputs = (_number if model.schema.is_quantity else _class)(graph, model)
    proto = helper.make_model(
        helper.make_graph(graph.nodes, model.algorithm, inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS],
        ir_version=_IR_VERSION,
        producer_name="gaintree",
        producer_version=version("gaintree"),
    )
    helper.set_model_props(proto, {"classes": json.dumps(model.schema.target.values)})
    return proto


def _number(graph: _Graph, model: Tree | Forest) -> list[ValueInfoProto]:
    number = graph.add(
        "Squeeze", _answers(graph, model, ""), graph.constant([1]), output="prediction"
    )
    return [helper.make_tensor_value_info(number, _DOUBLE, ["n"])]


def _class(graph: _Graph, model: Tree | Forest) -> list[ValueInfoProto]:
    stakes = probabilities = _answers(graph, model, "probabilities")
    if model.schema.costs:
        stakes = graph.add("Mul", probabilities, graph.constant(model.schema.costs))
    highest = graph.add("ReduceMax", stakes, graph.constant([1]))
    least_best = graph.add("Sub", highest, graph.constant(model.tie))
    tied = graph.add("Cast", graph.add("GreaterOrEqual", stakes, least_best), to=_DOUBLE)
    first = graph.add("ArgMax", tied, axis=1, keepdims=0)
    labels = _labels(model.schema.target)
    label = graph.add("Gather", graph.constant(labels), first, output="label")
    return [
        helper.make_tensor_value_info(label, helper.np_dtype_to_tensor_dtype(labels.dtype), ["n"]),
        helper.make_tensor_value_info(probabilities, _DOUBLE, ["n", len(labels)]),
    ]


def _input(attribute: Attribute) -> ValueInfoProto:
    if not attribute.name:
        raise DataError("An ONNX input needs a name. Name the column and train again.")
    blank = next(text for text, code in _codes(attribute).items() if code == BLANK_CODE)
    if blank:
        notice(f"'' is a value of {attribute.name!r}, so give the graph {blank!r} for a blank.")
    since = "midnight" if attribute.clock else "1970, in UTC"
    kind, meaning = {
        "nominal": (TensorProto.STRING, f"a category; a blank is {blank!r}"),
        "numeric": (_DOUBLE, "a number; a blank is NaN"),
        "integer": (_INT64, "a whole number; a blank is -2**63"),
        "date": (_INT64, f"{_unit(attribute)} since {since}; a blank is -2**63"),
    }[attribute.kind]
    return helper.make_tensor_value_info(attribute.name, kind, ["n"], meaning)


def _unit(attribute: Attribute) -> str:
    """Rounding a time down to the column's own unit could carry it across a threshold."""
    return "ns" if attribute.unit == "ns" else "us"


def _labels(target: Attribute) -> Array:
    if is_of_one_type(target.values) and (labels := np.array(target.values)).dtype.kind in "bif":
        return labels
    return np.array([str(label) for label in target.values], dtype=object)


def _answers(graph: _Graph, model: Tree | Forest, name: str) -> str:
    """(n, classes), or (n, 1) for a quantity."""
    attributes, trees = model.schema.attributes, model.members
    # A tree that is one leaf still needs a column, to know how many rows there are.
    columns = model.tested_columns or [0]
    feature = {column: i for i, column in enumerate(columns)}
    cuts = {j: _whole_cuts(model, j) for j in columns if attributes[j].kind in ("integer", "date")}

    def split(column: int, cut: float) -> float:
        return float(np.searchsorted(cuts[column], cut)) if column in cuts else cut

    second_axis = graph.constant([1])
    doubles = [_doubles(graph, attributes[j], cuts.get(j)) for j in columns]
    x = graph.add("Concat", *(graph.add("Unsqueeze", d, second_axis) for d in doubles), axis=1)
    total = ""
    for tree in trees:
        tests = tests_of(tree, split) or [Fork(columns[0])]
        end = graph.add("TreeEnsemble", x, domain=_ML, **_ensemble(tests, feature))
        node = graph.add("Cast", graph.add("Squeeze", end, second_axis), to=_INT64)
        answer = graph.add("Gather", graph.constant(tree.value), node)
        total = graph.add("Add", total, answer) if total else answer
    return graph.add("Div", total, graph.constant(float(len(trees))), output=name)


def _whole_cuts(model: Tree | Forest, column: int) -> Ints:
    cuts = [t.whole_threshold[(t.column == column) & (t.test == THRESHOLD)] for t in model.members]
    return np.unique(np.concatenate(cuts))


def _doubles(graph: _Graph, attribute: Attribute, cuts: Ints | None) -> str:
    """(n,) what the trees compare: a number, a category's code, or the rank of a whole number."""
    if attribute.is_nominal:
        codes = _codes(attribute)
        code = graph.add(
            "LabelEncoder",
            attribute.name,
            domain=_ML,
            keys_strings=list(codes),
            values_int64s=list(codes.values()),
            default_int64=UNSEEN_CODE,
        )
        return graph.add("Cast", code, to=_DOUBLE)
    if cuts is None:
        return attribute.name
    if attribute.kind == "date":
        cuts = cuts.astype(f"M8[{attribute.unit}]").astype(f"M8[{_unit(attribute)}]").view(np.int64)
    rank = graph.add("Cast", _rank(graph, attribute.name, cuts), to=_DOUBLE)
    blank = graph.add("Equal", attribute.name, graph.constant(BLANK_INT))
    return graph.add("Where", blank, graph.constant(np.nan), rank)


def _codes(attribute: Attribute) -> dict[str, int]:
    """The input is text, so a frame's numbers and truth values arrive as Python prints them."""
    typed = codes_by_meaning(attribute).items()
    printed = {text: code for meaning, code in typed for text in texts_of(meaning)}
    known = printed | codes_by_text(attribute)
    blanks = [*blank_texts(attribute), *_PRINTED_NULLS]
    free = [text for text in blanks if text not in known] or ["?" * (max(map(len, known)) + 1)]
    return dict.fromkeys(free, BLANK_CODE) | known


def _rank(graph: _Graph, cells: str, cuts: Ints) -> str:
    """(n,) how many cuts lie below each cell, by binary search. A double would round it."""
    steps = max(1, len(cuts).bit_length())
    padded = np.full(2**steps, np.iinfo(np.int64).max)
    padded[1 : len(cuts) + 1] = cuts
    table, rank = graph.constant(padded), graph.constant(np.zeros(1, np.int64))
    for step in reversed(range(steps)):
        further = graph.add("Add", rank, graph.constant(np.int64(2**step)))
        below = graph.add("Less", graph.add("Gather", table, further), cells)
        rank = graph.add("Where", below, further, rank)
    return rank


def _ensemble(tests: list[Fork], feature: dict[int, int]) -> dict[str, Any]:
    """TreeEnsemble's attributes, under the names that its specification gives them."""
    ends: list[int] = []

    def follow(children: list[Fork | int]) -> tuple[list[int], list[int]]:
        ids = []
        for child in children:
            ids.append(child.index if isinstance(child, Fork) else len(ends))
            if not isinstance(child, Fork):
                ends.append(child)
        return ids, [int(not isinstance(child, Fork)) for child in children]

    true_ids, true_leaves = follow([test.passed for test in tests])
    false_ids, false_leaves = follow([test.failed for test in tests])
    members = [code for test in tests if test.members for code in (*test.members, np.nan)]
    return {
        "n_targets": 1,
        "tree_roots": [0],
        "nodes_featureids": [feature[test.column] for test in tests],
        "nodes_modes": _tensor([test.mode for test in tests], np.uint8),
        "nodes_splits": _tensor([test.split for test in tests]),
        "nodes_missing_value_tracks_true": [int(test.nan_passes) for test in tests],
        "nodes_truenodeids": true_ids,
        "nodes_trueleafs": true_leaves,
        "nodes_falsenodeids": false_ids,
        "nodes_falseleafs": false_leaves,
        "leaf_targetids": [0] * len(ends),
        "leaf_weights": _tensor(ends),
        "membership_values": _tensor(members) if members else None,
    }


def _tensor(numbers: list[Any], dtype: type = np.float64) -> TensorProto:
    return numpy_helper.from_array(np.array(numbers, dtype))
