"""Several measures of the same rows, side by side."""

from collections.abc import Iterator, Sequence

from gaintree.render.document.blocks import Block, Grid, Heading, Text, aside, say
from gaintree.render.working.formulas import Formulas


def side_by_side(each: Sequence[Formulas]) -> Iterator[Block]:
    nodes = [formulas.working.nodes[0] for formulas in each]
    yield Heading(1, say("Side by side"))
    if not nodes[0].splits:
        impurities = {
            one.impurity_name: one.figure(n.impurity) for one, n in zip(each, nodes, strict=True)
        }
        cells = [(figure,) for figure in impurities.values()]
        yield Grid([say(_capital(name)) for name in impurities], [cells], ">" * len(cells))
        return
    scores = [{split.name: split.score for split in node.splits} for node in nodes]
    rows: list[list[Text]] = [
        [
            (name,) if name else say("The split"),
            *(
                (one.figure(own[name]),) if name in own else ()
                for one, own in zip(each, scores, strict=True)
            ),
        ]
        for name in dict.fromkeys(name for own in scores for name in own)
    ]
    if len(rows) > 1:
        rows.append(
            [say("Winner"), *((node.winner.name,) if node.winner else () for node in nodes)]
        )
    head = [say("Column"), *(say(_capital(one.measure_name)) for one in each)]
    yield Grid(head, rows, "<" + ">" * len(each))
    if any(split.candidates and split.threshold for split in nodes[0].splits):
        yield aside("Each measure cuts a number at its own best threshold.")
    for one in each:
        if one.working.compared_only:
            yield aside(f"`--by {one.working.by}` works out the {one.measure_name}.")


def _capital(name: str) -> str:
    return name[0].upper() + name[1:]
