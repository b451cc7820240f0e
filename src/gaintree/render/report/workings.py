"""The working of a tree's nodes, as much of it as a page can hold."""

from dataclasses import replace

from gaintree.errors import DataError
from gaintree.explanation.growth import COMPACT, explain_final_nodes
from gaintree.learn.fit import Growth
from gaintree.render.picture.boxes import Box
from gaintree.render.report.privacy import LEAST_ROWS, Discreet
from gaintree.render.working import node_html

_MOST_NODES = 200
_MOST_BYTES = 1_100_000


def workings(table: Discreet, growth: Growth, boxes: list[Box]) -> tuple[dict[int, str], str]:
    """HTML for each node, those with the most rows first, and a remark if some go without."""
    nodes = [box.node for box in boxes if box.kind != "pooled"]
    chosen = sorted(nodes, key=lambda node: (-growth.tree.weight[node], node))[:_MOST_NODES]
    detail = replace(COMPACT, rare=LEAST_ROWS if table.pools_rare else 0)
    try:
        working = explain_final_nodes(table.examples, growth, chosen, detail)
    except DataError:
        return {}, "The table is too large for the working to be shown."
    fragments, size = {}, 0
    for node, explained in zip(chosen, working.nodes, strict=True):
        fragment = node_html(working, explained)
        size += len(fragment.encode())
        if size > _MOST_BYTES:
            break
        fragments[node] = fragment
    if len(fragments) == len(nodes):
        return fragments, ""
    return fragments, f"The working is given for the {len(fragments):,} nodes with the most rows."
