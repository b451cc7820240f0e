"""A model as one Python file that needs only the standard library."""

import inspect
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gaintree.export.categories import blank_texts, codes_by_meaning, codes_by_text
from gaintree.export.chains import Chain, Chains, End
from gaintree.export.python import runtime
from gaintree.model.conditions import Condition, exits
from gaintree.model.tree import LEAF, Forest, Tree
from gaintree.read.dates import NANOSECONDS
from gaintree.read.numbers import BLANK_WORDS, MULTIPLES
from gaintree.schema import Attribute

_WIDTH = 100
_HEAD = '''\
"""A model exported by gaintree. It needs only the standard library.

predict(row) gives {}.
A row maps the names in COLUMNS to values. None and NaN are blanks.
"""

'''


# What each function of the runtime needs.
_IMPORTS = {
    "read_row": "collections.abc.Mapping typing.Any",
    "category": "collections.abc.Callable",
    "number": "datetime.timedelta math.isnan math.nan numbers.Integral",
    "moment": "datetime.UTC datetime.date datetime.datetime datetime.time datetime.timedelta "
    "math.isnan math.nan",
    "written_number": "collections.abc.Callable re.fullmatch",
    "written_date": "collections.abc.Callable re.fullmatch",
}


def python(model: Tree | Forest) -> str:
    schema, trees = model.schema, model.members
    columns = [schema.attributes[column] for column in model.tested_columns]
    names = [f"tree_{i}" for i in range(1, len(trees) + 1)] if trees[1:] else ["tree"]
    write = _sharing_tree if model.shares_blanks else _plain_tree
    readers = sorted({name for attribute in columns for name in _readers(attribute)})
    answering = ["predict", "predict_proba"]
    gives = "a class, and predict_proba(row) the probability of each"
    settings = [
        _listing("CLASSES = [", map(repr, schema.target.values), "]"),
        _listing("COSTS = [", map(repr, schema.costs or [1.0] * len(schema.target.values)), "]"),
        f"TIE = {model.tie!r}  # the first class this close to the best one wins",
    ]
    if schema.is_quantity:
        answering = ["predict_quantity"]
        gives = "a number"
        settings = ["predict = predict_quantity"]
    functions = [*answering, "read_row", "is_null", *readers]
    settings += [
        _listing("TREES = [", names, "]"),
        "\n".join(["COLUMNS = {", *map(_column, columns), "}"]),
    ]
    if not all(attribute.is_nominal for attribute in columns):
        settings.append(_listing("BLANK_WORDS = {", map(repr, sorted(BLANK_WORDS)), "}"))
    parts = [
        _HEAD.format(gives) + _imports(functions),
        *map(write, trees, names),
        *(inspect.getsource(getattr(runtime, name)).rstrip() for name in functions),
        "\n".join(settings),
    ]
    return "\n\n\n".join(parts) + "\n"


def _imports(functions: list[str]) -> str:
    names = defaultdict(set)
    for name in (name for function in functions for name in _IMPORTS.get(function, "").split()):
        module, _, member = name.rpartition(".")
        names[module].add(member)
    return "\n".join(f"from {m} import {', '.join(sorted(names[m]))}" for m in sorted(names))


def _readers(attribute: Attribute) -> list[str]:
    """The function that reads a column's cells, and any that it calls."""
    if attribute.is_nominal:
        return ["category"]
    if attribute.kind == "date":
        return ["written_date", "moment"] if attribute.date_order else ["moment"]
    written = attribute.decimal or attribute.currency or _powers(attribute)
    return ["written_number", "number"] if written else ["number"]


def _powers(attribute: Attribute) -> dict[str, int]:
    """What may follow a number, with the power of ten that it stands for."""
    if attribute.percent:
        return {"%": -2}
    if attribute.suffix in MULTIPLES:
        return {suffix: int(exponent.removeprefix("e")) for suffix, exponent in MULTIPLES.items()}
    return {attribute.suffix: 0} if attribute.suffix else {}


def _column(attribute: Attribute) -> str:
    reader = _readers(attribute)[0]
    start = f"    {attribute.name!r}: {reader}"
    if reader == "written_number":
        marks = f"decimal={attribute.decimal or '.'!r}, currency={attribute.currency!r}"
        return f"{start}({marks}, powers={_powers(attribute)}),"
    if reader == "written_date":
        return f"{start}(day_first={attribute.date_order.startswith('d')}),"
    if not attribute.is_nominal:
        return f"{start},"
    codes = [*codes_by_text(attribute).items(), *codes_by_meaning(attribute).items()]
    pairs = (f"{cell!r}: {attribute.values[code]!r}" for cell, code in codes)
    blanks = ", ".join(map(repr, blank_texts(attribute)))
    return _listing(f"{start}({{", pairs, f"}}, {{{blanks}}}),")


def _listing(start: str, items: Iterable[str], end: str) -> str:
    """On one line if it fits, and otherwise on as few as it needs."""
    items = list(items)
    if len(line := start + ", ".join(items) + end) <= _WIDTH:
        return line
    indent, lines = " " * (len(start) - len(start.lstrip())), [start]
    for item in items:
        if len(lines) == 1 or len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append(indent + "   ")
        lines[-1] += f" {item},"
    return "\n".join([*lines, indent + end])


def _plain_tree(tree: Tree, name: str) -> str:
    root = Chains(tree).whole()
    return "\n".join([f"def {name}(row):", *_statements(tree, root, "    ")])


def _statements(tree: Tree, chain: Chain, indent: str) -> Iterator[str]:
    """Every block ends in a return, so what follows an `if` is its `else`."""
    for condition, then in chain:
        inner = indent
        if condition is not None:
            yield indent + _if(tree, condition)
            inner += "    "
        if isinstance(then, End) and tree.schema.is_quantity:
            yield f"{inner}return {float(tree.value[then.node, 0])!r}"
        elif isinstance(then, End):
            yield _listing(f"{inner}return {{", _probabilities(tree, then.node), "}")
        else:
            yield from _statements(tree, then, inner)


def _sharing_tree(tree: Tree, name: str) -> str:
    """A function for each test, since a blank must be able to enter each of its branches."""

    def step(node: int) -> str:
        if tree.test[node] == LEAF:
            return f"{{{', '.join(_probabilities(tree, node))}}}"
        return f"node_{node}" if node else name

    functions = []
    for node in (node for node, _ in tree.walk() if tree.test[node] != LEAF):
        ways = [way for way in exits(tree, node) if way.to > 0]
        lines = [f"def {step(node)}(row):"]
        for condition, child in ways:
            lines += [f"    {_if(tree, condition)}", f"        return {step(child)}"]
        shares = (
            f"({condition.share!r}, {step(child)})" for condition, child in ways if condition.share
        )
        functions.append("\n".join([*lines, _listing("    return [", shares, "]")]))
    return "\n\n\n".join(functions)


def _probabilities(tree: Tree, node: int) -> list[str]:
    """The most probable class first, and none that is impossible."""
    labels, [answer] = tree.schema.target.values, tree.values_of([node])
    ranked = sorted(answer.nonzero()[0].tolist(), key=lambda code: -answer[code])
    return [f"{labels[code]!r}: {answer.item(code)!r}" for code in ranked]


def _if(tree: Tree, condition: Condition) -> str:
    """The test of one branch, so it has one bound at most."""
    attribute = tree.schema.attributes[condition.column]
    cell = f"row[{attribute.name!r}]"
    if attribute.is_nominal:
        values = [repr(attribute.values[code]) for code in sorted(condition.codes)]
        values += ["None"] * (condition.blank == condition.listed)
        if values == ["None"]:
            return f"if {cell} is {'' if condition.listed else 'not '}None:"
        if len(values) == 1:
            return f"if {cell} {'==' if condition.listed else '!='} {values[0]}:"
        members = f"{{{', '.join(values)}}}" if values else "()"
        return f"if {cell} {'in' if condition.listed else 'not in'} {members}:"
    relation, cut = (">", condition.above) if condition.up_to is None else ("<=", condition.up_to)
    if cut is None:
        return f"if {'' if condition.blank else 'not '}isnan({cell}):"
    or_blank = f" or isnan({cell})" * condition.blank
    if attribute.kind == "date":
        nanoseconds = int(cut) * NANOSECONDS[attribute.unit]
        return f"if {cell} {relation} {nanoseconds}{or_blank}:  # {attribute.format(cut)}"
    return (
        f"if {cell} {relation} {cut if math.isfinite(cut) else f'float({str(cut)!r})'}{or_blank}:"
    )
