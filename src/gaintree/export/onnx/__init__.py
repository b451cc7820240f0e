"""A model as an ONNX graph that takes the original columns."""

from importlib.util import find_spec

from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_ONNX_BYTES, MAX_ONNX_DEPTH
from gaintree.model.tree import Forest, Tree

_BYTES_A_NODE = 80


def onnx(model: Tree | Forest) -> bytes:
    if model.shares_blanks:
        raise UsageError(
            "C4.5 sends a blank down every branch, which an ONNX tree cannot do. Export it as "
            "python or sql, or train with another algorithm: gaintree, cart, id3 or forest."
        )
    if (depth := max(tree.depth for tree in model.members)) > MAX_ONNX_DEPTH:
        raise DataError(
            f"An ONNX tree can be {MAX_ONNX_DEPTH:,} deep, and this one is {depth:,}. "
            "Export it as python or sql, or train with --max-depth."
        )
    size = sum(tree.n_nodes for tree in model.members) * (8 * model.n_answers + _BYTES_A_NODE)
    if size > MAX_ONNX_BYTES:
        raise DataError(
            f"This model would fill over {MAX_ONNX_BYTES / 1e9:g} GB as ONNX. "
            "Train fewer or smaller trees (--trees, --max-depth)."
        )
    if find_spec("onnx") is None:
        raise UsageError("ONNX export needs an extra: pip install 'gaintree[onnx]'.")
    from gaintree.export.onnx.graph import graph_of

    content: bytes = graph_of(model).SerializeToString()
    return content
