"""The working as JSON, with its figures in full."""

from typing import Any

import msgspec

from gaintree.explanation.working import Node, Split, Working
from gaintree.render.tree_text import text

_OF_A_TREE = {
    *("node", "depth", "prediction", "stop", "best_gain", "gate", "price", "average_gain"),
    *("fixed", "n_unaveraged", "grown", "agrees", "children", "n_children", "detour"),
}


def json(working: Working) -> str:
    return msgspec.json.format(msgspec.json.encode(_content(working)), indent=2).decode()


def _content(working: Working) -> dict[str, Any]:
    content: dict[str, Any] = {
        "target": working.target,
        "classes": working.classes,
        "by": working.by,
        "nodes": [_node(working, node) for node in working.nodes],
    }
    if working.check:
        content["check"] = {"correct": working.check.correct, **vars(working.check)}
    if working.together:
        content |= vars(working.together)
    if learner := working.learner:
        content |= {
            "algorithm": learner.options.algorithm,
            "unexplained_nodes": learner.n_unexplained,
            "pruning": learner.verdicts,
            "tree": text(learner.tree).split("\n"),
        }
    if working.beside:
        content["beside"] = list(map(_content, working.beside))
    return content


def _node(working: Working, node: Node) -> dict[str, Any]:
    left_out = {"verdicts", "final_counts"} | ({"left_out"} if working.learner else _OF_A_TREE)
    fields = {name: value for name, value in vars(node).items() if name not in left_out}
    return {
        "rows": sum(node.counts),
        "winner": node.winner.name if node.winner else None,
        **fields,
        **({"detour": node.detour._asdict()} if node.detour else {}),
        "splits": [_split(split) for split in node.splits],
    }


def _split(split: Split) -> dict[str, Any]:
    fields = {name: value for name, value in vars(split).items() if name not in ("offer", "chance")}
    return fields | vars(split.offer or split.chance) if split.offer or split.chance else fields
