"""A tree's rules as text, Markdown, CSV and JSON."""

import json
import math
from collections.abc import Sequence
from typing import Literal

from gaintree.errors import UsageError
from gaintree.model.conditions import Condition
from gaintree.model.family import ROUTED
from gaintree.model.rules import Rule, RuleSet, rules_of
from gaintree.model.tree import MISSING, Tree
from gaintree.notices import notice
from gaintree.render import document
from gaintree.render.document.blocks import Block, Grid, Paragraph, Prose, say
from gaintree.render.terminal import figure, percent, plural, printable, rate_of
from gaintree.render.tree_text import answer_of, support
from gaintree.schema import Attribute

RuleStyle = Literal["text", "markdown", "csv", "json"]

_FALLBACK = "A row that matches no rule, for a blank or a new value, takes the first that fits of:"


def rules(tree: Tree, *, style: RuleStyle = "text") -> str:
    styles = {"text": _text, "markdown": _markdown, "csv": _csv, "json": _json}
    if style not in styles:
        raise UsageError(f"The style of rules is one of {', '.join(styles)}, not {style!r}.")
    return styles[style](rules_of(tree))


def where_blanks_go(tree: Tree) -> list[str]:
    """What the words of its rules leave out."""
    said, attributes = [], [tree.schema.attributes[column] for column in tree.tested_columns]
    if tree.shares_blanks:
        said.append(
            "A row with a missing value is shared among the rules that its other values match, "
            "as the training rows were."
        )
    had_blanks = set(tree.column[tree.saw_blanks].tolist())
    if tree.family.blanks == ROUTED and len(had_blanks) < len(attributes):
        said.append("Where no rule says otherwise, a blank takes the larger side of each test.")
    if any(attribute.is_nominal for attribute in attributes) and not tree.unseen_stops:
        asked = any(tree.schema.attributes[j].is_nominal for j in tree.column[tree.test == MISSING])
        but = ", but for the test 'is missing'" if asked else ""
        said.append(f"A category that training never saw counts as missing{but}.")
    return said


def _text(found: RuleSet) -> str:
    tree = found.tree
    lines = [
        f"{number}. if {rule.premise or 'true'} then {tree.schema.target.name} = "
        f"{answer_of(tree, rule.node)}  [{_support(tree, rule)}]"
        for number, rule in enumerate(found.rules, 1)
    ]
    if found.fallbacks:
        lines += ["", _FALLBACK, *(f"   {_any_row(r)}: {r.label}" for r in found.fallbacks)]
    if said := where_blanks_go(tree):
        lines += ["", *said]
    return "\n".join(map(printable, lines)) + "\n"


def _markdown(found: RuleSet) -> str:
    tree, listed = found.tree, found.rules
    then = f"Then {tree.schema.target.name}"

    def shares(values: list[float | None]) -> list[str]:
        return [Prose("" if share is None else percent(share)) for share in values]

    columns: list[tuple[str, str, list[str]]] = [
        ("Rule", ">", [str(number) for number in range(1, len(listed) + 1)]),
        ("If", "<", [rule.premise or "true" for rule in listed]),
        (then, "<", [answer_of(tree, rule.node) for rule in listed]),
        ("Rows", ">", [Prose(f"{round(rule.rows, 2):.15g}") for rule in listed]),
        ("Coverage", ">", shares([rule.coverage for rule in listed])),
    ]
    if tree.moments is None:
        columns.append(("Precision", ">", shares([rule.precision for rule in listed])))
    for heading, moments in zip(
        ("Mean", "SD"), () if tree.moments is None else tree.moments.T, strict=False
    ):
        columns.append(
            (heading, ">", [Prose(figure(moments[r.node], _spread(tree))) for r in listed])
        )
    if tree.positive is not None:
        label = tree.schema.target.values[tree.positive]
        columns.append((f"Rate of {label}", ">", shares([rule.rate for rule in listed])))
    blocks: list[Block] = [Grid.of_columns(columns)]
    if found.fallbacks:
        premises, labels = zip(*((_any_row(r), str(r.label)) for r in found.fallbacks), strict=True)
        otherwise = Grid.of_columns([("If", "<", premises), (then, "<", labels)])
        blocks += [Paragraph(say(_FALLBACK)), otherwise]
    return document.write(
        [*blocks, *(Paragraph(say(s)) for s in where_blanks_go(tree))], "markdown"
    )


def _csv(found: RuleSet) -> str:
    if found.fallbacks or where_blanks_go(found.tree):
        notice("These rules do not say where every blank goes. Rules as text or JSON do.")
    tree, listed = found.tree, found.rules
    columns: dict[str, Sequence[object]] = {
        "rule": range(1, len(listed) + 1),
        "conditions": [rule.premise or "true" for rule in listed],
    }
    figures = [_figures(tree, rule) for rule in listed]
    columns |= {name: [own[name] for own in figures] for name in figures[0]}
    from gaintree.render.csv import csv_text

    return csv_text(list(columns), list(columns.values()))


def _figures(tree: Tree, rule: Rule) -> dict[str, object]:
    support = {"rows": rule.rows, "coverage": rule.coverage}
    if tree.moments is not None:
        mean, spread = tree.moments[rule.node].tolist()
        return {"prediction": rule.label, **support, "mean": mean, "sd": spread}
    rate = {} if tree.positive is None else {"rate": rule.rate}
    return {"class": rule.label, **support, "precision": rule.precision, **rate}


def _spread(tree: Tree) -> float:
    return 0.0 if tree.moments is None else float(tree.moments[0, 1])


def _json(found: RuleSet) -> str:
    schema, positive = found.tree.schema, found.tree.positive

    def fields(rule: Rule) -> dict[str, object]:
        worded = zip(rule.conditions, rule.clauses, strict=True)
        answer = found.tree.value[rule.node].tolist()
        return {
            "conditions": [
                {"text": f"({clause})" if clause.or_missing else str(clause)}
                | _condition_fields(schema.attributes[condition.column], condition)
                for condition, clause in worded
            ],
            **_figures(found.tree, rule),
            **({} if schema.is_quantity else {"probabilities": answer}),
        }

    content = {
        "target": schema.target.name,
        "classes": schema.target.values,
        "positive": None if positive is None else schema.target.values[positive],
        "costs": schema.costs or None,
        "rules": list(map(fields, found.rules)),
        "fallbacks": list(map(fields, found.fallbacks)),
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _any_row(rule: Rule) -> str:
    return rule.premise or "any row"


def _support(tree: Tree, rule: Rule) -> str:
    if tree.moments is not None:
        rows, _, moments = support(tree, rule.node).partition(", ")
        return f"{rows}, coverage {percent(rule.coverage)}, {moments}"
    if rule.precision is None:
        return "no training rows"
    share = f"precision {percent(rule.precision)}"
    if tree.positive is not None and rule.rate is not None:
        share = rate_of(tree.schema.target.values[tree.positive], rule.rate)
    return f"{plural(rule.rows, 'row')}, coverage {percent(rule.coverage)}, {share}"


def _condition_fields(attribute: Attribute, condition: Condition) -> dict[str, object]:
    fields: dict[str, object] = {"column": attribute.name}
    for name, cut in (("above", condition.above), ("up_to", condition.up_to)):
        if cut is not None:
            is_number = attribute.kind != "date" and math.isfinite(cut)
            fields[name] = cut if is_number else attribute.format(cut)
    if condition.listed or attribute.is_nominal:
        values = [attribute.values[code] for code in sorted(condition.codes)]
        fields["in" if condition.listed else "not_in"] = values
    fields["missing"] = condition.blank
    if condition.share:
        fields["share"] = condition.share
    return fields
