"""A tree's rules as text, Markdown, CSV and JSON."""

import json
import math

from gaintree.export.rules import Clause, Rule, RuleSet
from gaintree.notices import notice
from gaintree.render.escape import markdown
from gaintree.render.spreadsheet import csv_text
from gaintree.render.terminal import plural, printable

_FALLBACK = "A row that matches no rule, for a blank or a new value, takes the first that fits of:"
_SHARED = (
    "A row with a missing value is shared among the rules that its other values match, "
    "as the training rows were."
)
_UNSEEN = "A category that training never saw counts as missing."


def rules_text(rules: RuleSet) -> str:
    lines = [
        f"{number}. {_sentence(rule, rules)}  [{_support(rule)}]"
        for number, rule in enumerate(rules.rules, 1)
    ]
    if rules.fallbacks:
        lines += ["", _FALLBACK, *(f"   {_otherwise(rule)}" for rule in rules.fallbacks)]
    if notes := _notes(rules):
        lines += ["", *notes]
    return "\n".join(map(printable, lines)) + "\n"


def rules_markdown(rules: RuleSet) -> str:
    lines = [
        f"| Rule | If | Then {markdown(rules.schema.target.name)} | Rows | Coverage | Precision |",
        "|--:|---|---|--:|--:|--:|",
    ]
    for number, rule in enumerate(rules.rules, 1):
        precision = "" if rule.precision is None else _percent(rule.precision)
        cells = [markdown(_premise(rule)), markdown(rule.label), f"{round(rule.rows, 2):.15g}"]
        lines.append(
            f"| {number} | {' | '.join(cells)} | {_percent(rule.coverage)} | {precision} |"
        )
    if rules.fallbacks:
        lines += ["", _FALLBACK, "", *(f"- {markdown(_otherwise(r))}" for r in rules.fallbacks)]
    if notes := _notes(rules):
        lines += ["", *notes]
    return "\n".join(lines) + "\n"


def rules_csv(rules: RuleSet) -> str:
    if rules.fallbacks or rules.shared:
        notice("These rules do not say where every blank goes. Rules as text or JSON do.")
    rows = [
        (number, _premise(rule), rule.label, rule.rows, rule.coverage, rule.precision)
        for number, rule in enumerate(rules.rules, 1)
    ]
    names = ["rule", "conditions", "class", "rows", "coverage", "precision"]
    return csv_text(names, list(zip(*rows, strict=True)))


def rules_json(rules: RuleSet) -> str:
    document = {
        "target": rules.schema.target.name,
        "classes": rules.schema.target.values,
        "rules": [_rule_fields(rule) for rule in rules.rules],
        "fallbacks": [_rule_fields(rule) for rule in rules.fallbacks],
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _premise(rule: Rule) -> str:
    return " and ".join(map(str, rule.clauses)) or "true"


def _sentence(rule: Rule, rules: RuleSet) -> str:
    return f"if {_premise(rule)} then {rules.schema.target.name} = {rule.label}"


def _otherwise(rule: Rule) -> str:
    return f"{_premise(rule) if rule.clauses else 'any row'}: {rule.label}"


def _support(rule: Rule) -> str:
    if rule.precision is None:
        return "no training rows"
    coverage, precision = _percent(rule.coverage), _percent(rule.precision)
    return f"{plural(rule.rows, 'row')}, coverage {coverage}, precision {precision}"


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{100 * share:.1f}".removesuffix(".0")
    if text in ("0", "100") and 1e-12 < share < 1 - 1e-12:
        return "<0.1%" if text == "0" else ">99.9%"
    return f"{text}%"


def _notes(rules: RuleSet) -> list[str]:
    return [_SHARED] * rules.shared + [_UNSEEN] * rules.unseen_is_missing


def _rule_fields(rule: Rule) -> dict[str, object]:
    return {
        "conditions": [_clause_fields(clause) for clause in rule.clauses],
        "class": rule.label,
        "probabilities": rule.probabilities,
        "rows": rule.rows,
        "coverage": rule.coverage,
        "precision": rule.precision,
    }


def _clause_fields(clause: Clause) -> dict[str, object]:
    attribute, cells = clause.attribute, clause.cells
    fields: dict[str, object] = {"text": str(clause), "column": attribute.name}
    for name, cut in (("above", cells.above), ("up_to", cells.up_to)):
        if cut is not None:
            is_number = attribute.kind != "date" and math.isfinite(cut)
            fields[name] = cut if is_number else attribute.format(cut)
    if cells.listed or attribute.is_nominal:
        values = [attribute.values[code] for code in sorted(cells.codes)]
        fields["in" if cells.listed else "not_in"] = values
    fields["missing"] = cells.blank
    if cells.share:
        fields["share"] = cells.share
    return fields
