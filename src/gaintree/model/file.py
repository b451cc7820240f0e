"""The model file: versioned JSON that holds data only.

A tree is a few flat lists, in the order of its nodes, with entries only for the nodes that
need them. Trees are encoded and decoded one at a time, so a forest is never all Python objects.
"""

import os
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from gaintree import limits
from gaintree.arrays import Array, Bools, Floats
from gaintree.errors import DataError
from gaintree.files import PathLike, expanded, write_file
from gaintree.model.family import FAMILIES
from gaintree.model.kernels.counts import Held
from gaintree.model.tree import (
    LEAF,
    STOPS,
    SUBSET,
    THRESHOLD,
    Forest,
    ImportanceBy,
    Tree,
    places_of,
)
from gaintree.model.validation import (
    HEAVIEST,
    Damage,
    check_schema,
    check_shape,
    check_tree,
    require,
)
from gaintree.schema import Schema

FORMAT = "gaintree model"
# Raise it with any change that an older release would misread, and keep reading the old ones.
# Version 2 only adds to version 1, so the same code reads both.
VERSION = 2

_Rows = Annotated[float, msgspec.Meta(ge=0, le=HEAVIEST)]
_Mean = Annotated[float, msgspec.Meta(ge=-HEAVIEST, le=HEAVIEST)]


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class _File(_Header, forbid_unknown_fields=True, omit_defaults=True):
    algorithm: str
    schema: Schema
    trees: list[msgspec.Raw]
    oob_accuracy: Annotated[float, msgspec.Meta(le=1)] | None = None
    importances: list[float] | None = None
    importance_by: ImportanceBy = "accuracy"
    notes: tuple[str, ...] = ()


class _Tree(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    test: list[int]
    # Node after node, a weight for each class. A negative number -k stands for k zeros.
    counts: list[float]
    # For each node that is not a leaf:
    column: list[int] = []
    n_children: list[int] = []
    blank_branch: list[int] = []
    saw_blanks: list[int] = []
    # For each threshold on a numeric column (JSON has no infinity), and on any other column:
    threshold: list[float | Literal["inf", "-inf"]] = []
    whole_threshold: list[int] = []
    # For each subset test, and for each value that one lists:
    subset_size: list[int] = []
    subset_code: list[int] = []
    subset_branch: list[int] = []
    # For a quantity, whose `counts` are its weights, each node's mean and standard deviation:
    moments: list[tuple[_Mean, _Rows]] = []
    shrinkage: _Rows | list[_Rows] = 0.0  # of every node, or of each
    notes: tuple[str, ...] = ()


def save(model: Tree | Forest, path: PathLike) -> None:
    write_file(path, encode(model))


def load(path: PathLike) -> Tree | Forest:
    name = repr(os.fspath(path))
    piped = path == "-"
    with open(0 if piped else expanded(path), "rb", closefd=not piped) as file:
        _check_size(os.fstat(file.fileno()).st_size, name)
        # A table given in a model's place may be huge, and a pipe has no size to check.
        if not file.peek().lstrip().startswith(b"{"):
            raise _not_a_model(name)
        content = bytearray()
        while block := file.read(1 << 24):
            content += block
            _check_size(len(content), name)
    return decode(content, name)


def encode(model: Tree | Forest) -> bytes:
    trees = model.members
    if sum(tree.n_nodes for tree in trees) * model.n_answers > limits.MAX_MODEL_COUNTS:
        raise _too_many_counts("The model")
    numeric = _numeric_columns(model.schema)
    packed = [msgspec.Raw(msgspec.json.encode(_pack(tree, numeric))) for tree in trees]
    file = _File(FORMAT, VERSION, model.algorithm, model.schema, packed)
    if isinstance(model, Forest):
        file.oob_accuracy = None if model.oob_accuracy is None else float(model.oob_accuracy)
        file.importances = None if model.importances is None else model.importances.tolist()
        file.notes, file.importance_by = model.notes, model.importance_by
    content = msgspec.json.encode(file) + b"\n"
    _check_size(len(content), "The model")
    return content


def decode(content: bytes | bytearray, name: str = "The file") -> Tree | Forest:
    """The model in a file's bytes. Kernels check no bounds, so everything is checked here."""
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format != FORMAT:
            raise _not_a_model(name)
        if header.version > VERSION:
            raise DataError(
                f"{name} is a model of format version {header.version}, and this release reads "
                f"up to version {VERSION}. Upgrade gaintree."
            )
        return _model(msgspec.json.decode(content, type=_File), name)
    except (Damage, msgspec.DecodeError, OverflowError, RecursionError, UnicodeError) as error:
        if FORMAT.encode() not in content:
            raise _not_a_model(name) from None
        raise DataError(f"{name} is a damaged model file: {error}.") from None


def _model(file: _File, name: str) -> Tree | Forest:
    check_schema(file.schema)
    require(file.algorithm in FAMILIES, "it names no algorithm")
    require(
        not (file.schema.is_quantity and FAMILIES[file.algorithm].multiway), "it has no classes"
    )
    numeric, trees, n_counts = _numeric_columns(file.schema), [], 0
    n_values = np.array([len(a.values) if a.is_nominal else -1 for a in file.schema.attributes])
    for raw in file.trees:
        packed = msgspec.json.decode(raw, type=_Tree)
        size = len(packed.test) * (len(file.schema.target.values) or 1)
        n_counts += size
        if size > limits.MAX_TREE_COUNTS or n_counts > limits.MAX_MODEL_COUNTS:
            raise _too_many_counts(name)
        trees.append(_unpack(packed, file, numeric))
        check_tree(trees[-1], n_values)
    if not FAMILIES[file.algorithm].bagged:
        require(len(trees) == 1, "it should hold one tree")
        return trees[0]
    require(trees, "it holds no tree")
    importances = None if file.importances is None else np.array(file.importances)
    require(importances is None or len(importances) == len(numeric), "importances are lost")
    return Forest(
        file.schema,
        trees[0].family,
        tuple(trees),
        file.oob_accuracy,
        importances,
        file.notes,
        file.importance_by,
    )


def _pack(tree: Tree, numeric: Bools) -> _Tree:
    splits = tree.test != LEAF
    on_floats, on_wholes = _threshold_nodes(tree.test, tree.column, numeric)
    threshold = tree.threshold[on_floats].tolist()
    for i in np.flatnonzero(np.isinf(threshold)):
        threshold[i] = str(threshold[i])
    return _Tree(
        test=tree.test.tolist(),
        counts=_pack_counts(tree),
        column=tree.column[splits].tolist(),
        n_children=tree.n_children[splits].tolist(),
        blank_branch=tree.blank_branch[splits].tolist(),
        saw_blanks=tree.saw_blanks[splits].astype(int).tolist(),
        threshold=threshold,
        whole_threshold=tree.whole_threshold[on_wholes].tolist(),
        subset_size=np.diff(tree.subset_start)[tree.test == SUBSET].tolist(),
        subset_code=tree.subset_code.tolist(),
        subset_branch=tree.subset_branch.tolist(),
        shrinkage=tree.shrinkage.tolist() if np.ptp(tree.shrinkage) else float(tree.shrinkage[0]),
        moments=[] if tree.moments is None else tree.moments.tolist(),
        notes=tree.notes,
    )


def _unpack(packed: _Tree, file: _File, numeric: Bools) -> Tree:
    test = np.array(packed.test, np.int64)
    require(1 <= len(test) <= limits.MAX_TREE_NODES, "a tree has no nodes, or too many")
    splits = test != LEAF
    column = _spread(packed.column, splits, -1)
    require((column[splits] >= 0) & (column[splits] < len(numeric)), "a test names no column")
    on_floats, on_wholes = _threshold_nodes(test, column, numeric)
    sizes = _spread(packed.subset_size, test == SUBSET, 0)
    fitting = (sizes >= (test == SUBSET)) & (sizes <= len(packed.subset_code))
    require(fitting, "a subset has a wrong size")
    n_children = _spread(packed.n_children, splits, 0)
    check_shape(test, n_children)
    held, weight = _unpack_counts(packed.counts, len(test), len(file.schema.target.values) or 1)
    given = packed.shrinkage
    require(np.shape(given) in ((), test.shape), "the shrinkage does not fit the nodes")
    require(
        len(packed.moments) == len(test) * file.schema.is_quantity, "the means do not fit the nodes"
    )
    return Tree(
        schema=file.schema,
        family=FAMILIES[file.algorithm],
        test=test,
        column=column,
        n_children=n_children,
        blank_branch=_spread(packed.blank_branch, splits, STOPS),
        saw_blanks=_spread(packed.saw_blanks, splits, False),
        threshold=_spread(packed.threshold, on_floats, 0.0),
        whole_threshold=_spread(packed.whole_threshold, on_wholes, 0),
        subset_start=np.concatenate(([0], np.cumsum(sizes))),
        subset_code=np.array(packed.subset_code, np.int64),
        subset_branch=np.array(packed.subset_branch, np.int64),
        weight=weight,
        held=held,
        shrinkage=np.full(len(test), given),
        moments=np.array(packed.moments) if packed.moments else None,
        notes=packed.notes,
    )


def _pack_counts(tree: Tree) -> list[float]:
    places, size = places_of(tree.held, tree.n_answers), tree.n_nodes * tree.n_answers
    zeros = np.diff(places, prepend=-1, append=size) - 1  # before each count, and after the last
    at = np.flatnonzero(zeros)
    entries: Array = np.insert(tree.held.amount, at, np.where(zeros[at] > 1, -zeros[at], 0))
    whole = np.all((entries == np.rint(entries)) & (entries < 2**53))
    packed: list[float] = entries.astype(np.int64 if whole else np.float64).tolist()
    return packed


def _unpack_counts(packed: list[float], n_nodes: int, n_classes: int) -> tuple[Held, Floats]:
    """And the nodes' weights."""
    entries = np.array(packed, np.float64)
    runs = np.where(entries < 0, -entries, 1)
    size = n_nodes * n_classes
    require((runs == np.rint(runs)) & (runs <= size), "a class count is negative")
    require(runs.sum() == size, "the class counts do not fit the nodes")
    require(entries <= HEAVIEST, "a class count is too large")
    node, label = np.divmod(runs.astype(np.int64).cumsum()[entries > 0] - 1, n_classes)
    start, count = np.append(0, np.bincount(node, None, n_nodes).cumsum()), entries[entries > 0]
    weight = np.bincount(node, count, n_nodes).astype(np.float64)
    return Held(start, label.astype(np.int16), count), weight


def _spread(entries: list[Any], nodes: Bools, elsewhere: float) -> Array:
    """An array over all nodes, from the entries of some."""
    require(len(entries) == np.count_nonzero(nodes), "a list does not fit the nodes")
    array = np.full(len(nodes), elsewhere)
    array[nodes] = np.array(entries, array.dtype)
    return array


def _numeric_columns(schema: Schema) -> Bools:
    return np.array([attribute.kind == "numeric" for attribute in schema.attributes], bool)


def _threshold_nodes(test: Array, column: Array, numeric: Bools) -> tuple[Array, Array]:
    """Masks of the nodes whose threshold is a float, and of those where it is an integer."""
    cuts, on_floats = test == THRESHOLD, np.zeros(len(test), bool)
    on_floats[cuts] = numeric[column[cuts]]
    return on_floats, cuts & ~on_floats


def _check_size(size: int, name: str) -> None:
    if size > limits.MAX_MODEL_BYTES:
        limit = f"{limits.MAX_MODEL_BYTES / 1e9:g} GB"
        raise DataError(f"{name} is over {limit}, the limit for a model file.")


def _too_many_counts(name: str) -> DataError:
    return DataError(
        f"{name} is past the limit on nodes times classes: {limits.MAX_TREE_COUNTS:,} in a tree, "
        f"{limits.MAX_MODEL_COUNTS:,} in a forest."
    )


def _not_a_model(name: str) -> DataError:
    return DataError(f"{name} is not a gaintree model. `gaintree train -o` saves one.")
