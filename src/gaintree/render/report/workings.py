"""The working of a tree's nodes, as much of it as a page can hold."""

from dataclasses import dataclass, field

from gaintree.errors import DataError
from gaintree.explanation.growth import explain_final_nodes
from gaintree.learn.fit import Growth
from gaintree.render.picture.boxes import Box
from gaintree.render.report.privacy import Discreet
from gaintree.render.working import node_html, rule_html

_MOST_NODES = 200
_MOST_BYTES = 1_100_000


@dataclass(frozen=True)
class Workings:
    nodes: dict[int, str] = field(default_factory=dict)  # HTML
    rule: str = ""  # HTML
    remark: str = ""  # if some nodes go without


def workings(table: Discreet, growth: Growth, boxes: list[Box]) -> Workings:
    """Those of the nodes with the most rows."""
    nodes = [box.node for box in boxes if box.kind != "pooled"]
    chosen = sorted(nodes, key=lambda node: (-growth.tree.weight[node], node))[:_MOST_NODES]
    try:
        working = explain_final_nodes(table.examples, growth, chosen)
    except DataError:
        return Workings(remark="The table is too large for the working to be shown.")
    fragments, size = {}, 0
    for node, explained in zip(chosen, working.nodes, strict=True):
        fragment = node_html(working, explained, node)
        size += len(fragment.encode())
        if size > _MOST_BYTES:
            break
        fragments[node] = fragment
    remark = f"The working is given for the {len(fragments):,} nodes with the most rows."
    return Workings(fragments, rule_html(working), remark * (len(fragments) < len(nodes)))
