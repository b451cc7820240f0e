"""What a report must not say about the people or things in a table's rows.

The values are taken out of the schema before anything is learned. Learners see only codes, so
the tree is the same, and no part of the page can name what it was never given.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Bools, Floats
from gaintree.schema import WITHHELD, Attribute
from gaintree.table.examples import Examples
from gaintree.table.identifiers import MIN_ROWS, is_identifier
from gaintree.table.table import SparseColumns

# In a table of more rows than a textbook's, a value needs some rows to be named.
LARGE_TABLE = 50
LEAST_ROWS = 5
_MANY = 20  # values

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Names of columns that point to one person even where each has many rows, without separators.
_PERSONAL = re.compile(
    r"(first|last|full|sur|fore|given|family|user|nick|customer|client|patient|student|employee)?"
    r"name|e?mail(address)?|(home|street|ip)?address|(tele|mobile|cell)?phone(no|number)?"
    r"|ssn|iban|passport(no|number)?|(account|card)(no|number)"
    r"|(user|customer|client|patient|student|employee|person|member|account)id"
)
_EMAIL = re.compile(r"[^\s@]@[^\s@]+\.\w")


class _Unprinted(Attribute, frozen=True):
    """A column of numbers that name rows. A threshold would give one away."""

    def format(self, cell: float) -> str:
        return str(WITHHELD)


@dataclass(frozen=True)
class Discreet:
    examples: Examples
    # Columns, the target among them, of which nothing is named.
    withheld: frozenset[str]
    pools_rare: bool


def discreet(examples: Examples) -> Discreet:
    features, target, copies = examples.features, examples.target, examples.copies
    large = examples.n_rows > LARGE_TABLE
    attributes, withheld = list(features.attributes), set()
    for j, attribute in enumerate(
        [] if isinstance(features.columns, SparseColumns) else attributes
    ):
        cells = features.columns[j]
        if is_identifier(attribute, cells) or _names_rows(attribute, cells):
            withheld.add(attribute.name)
            attributes[j] = _without_any(attribute)
        elif large and attribute.is_nominal:
            attributes[j] = _without(attribute, _rows(attribute, cells, copies) < LEAST_ROWS)
    # The classes of a small table may well have a row or two each, and must stay apart.
    if _are_addresses(target) or _nearly_unique(target, examples.labels, _MANY, 2):
        withheld.add(target.name)
        numbered = tuple(f"class {code}" for code in range(1, len(target.values) + 1))
        target = Attribute(target.name, "nominal", numbered)
    identifiers = examples.identifiers
    if identifiers:
        withheld.update(identifiers.names)
        blanked = tuple(map(_without_any, identifiers.attributes))
        identifiers = replace(identifiers, attributes=blanked)
    features = replace(features, attributes=tuple(attributes))
    masked = replace(examples, features=features, target=target, identifiers=identifiers)
    return Discreet(masked, frozenset(withheld), large)


def _names_rows(attribute: Attribute, cells: Array) -> bool:
    """Whether the column points to individuals, although some of its values repeat."""
    words = [word.lower() for word in _WORD.findall(attribute.name)]
    if _PERSONAL.fullmatch("".join(words)) or {"id", "uid", "uuid"} & set(words[-1:]):
        return len(np.unique(cells)) >= MIN_ROWS
    if not any(isinstance(value, str) for value in attribute.values):
        return False
    return (
        _are_addresses(attribute)
        or _nearly_unique(attribute, cells, MIN_ROWS, 2)
        or _nearly_unique(attribute, cells, _MANY, LEAST_ROWS)
    )


def _nearly_unique(attribute: Attribute, cells: Array, least_values: int, rows_each: int) -> bool:
    """Whether there are that many values or more, with fewer rows each on average."""
    rows = _rows(attribute, cells, None)
    n_values = int(np.count_nonzero(rows))
    return n_values >= least_values and bool(rows.sum() < rows_each * n_values)


def _are_addresses(attribute: Attribute) -> bool:
    return any(isinstance(value, str) and _EMAIL.search(value) for value in attribute.values)


def _rows(attribute: Attribute, cells: Array, copies: Floats | None) -> Array:
    """(values,)"""
    return np.bincount(cells.astype(np.intp) + 1, copies, len(attribute.values) + 1)[1:]


def _without(attribute: Attribute, hidden: Bools) -> Attribute:
    values = (WITHHELD if gone else v for v, gone in zip(attribute.values, hidden, strict=True))
    return structs.replace(attribute, values=tuple(values), spellings=())


def _without_any(attribute: Attribute) -> Attribute:
    if attribute.is_nominal:
        return _without(attribute, np.ones(len(attribute.values), bool))
    return _Unprinted(*structs.astuple(structs.replace(attribute, suffix="")))
