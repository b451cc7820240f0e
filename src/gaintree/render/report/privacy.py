"""What a report must not say about the people in a table's rows.

The values are taken out of the schema before anything is learned. Learners see only codes, so
the tree is the same, and no part of the page can name what it was never given.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Bools, Floats
from gaintree.errors import UsageError
from gaintree.notices import listing, plural
from gaintree.render.report import personal
from gaintree.schema import WITHHELD, Attribute
from gaintree.table.examples import Examples
from gaintree.table.identifiers import MIN_ROWS, is_identifier
from gaintree.table.table import SparseColumns, Table, is_blank

# In a table of more rows than a textbook's, a value needs some rows to be named.
LARGE_TABLE = 50
LEAST_ROWS = 5
_TARGET_DIGITS = 10  # prices often have 7 to 9
_MOST_LISTED = 60


class _Unprinted(Attribute, frozen=True):
    """A column of numbers that name rows. A threshold would give one away."""

    def format(self, cell: float) -> str:
        return str(WITHHELD)


@dataclass(frozen=True)
class Discreet:
    """Its lists have columns, the target among them, by their names in the table."""

    examples: Examples
    aliases: dict[str, str]  # what the page calls a column whose heading is withheld
    withheld: list[str]  # no value is named
    thinned: list[str]  # all but the rare or personal values are named
    shown_text: list[str]  # those of text that have any value named

    def called(self, name: str) -> str:
        return self.aliases.get(name, name)

    @property
    def unnamed(self) -> frozenset[str]:
        """The withheld columns, as the page calls them."""
        return frozenset(map(self.called, self.withheld))

    def told(self) -> Iterator[str]:
        """For whoever makes the report, who alone can tell whether the guesses are right."""
        lists = {
            "Withheld the values of {}.": self.withheld,
            "Withheld the rare or personal values of {}.": self.thinned,
            "Withheld these headings, which may be people's: {}.": list(self.aliases),
        }
        said = [text.format(listing(names, _MOST_LISTED)) for text, names in lists.items() if names]
        if said:
            yield " ".join([*said, "--show names a column in full."])
        if self.shown_text:
            yield (
                f"The report shows text from {plural(len(self.shown_text), 'column')}: "
                f"{listing(self.shown_text, len(self.shown_text))}. If one is private, name it in "
                "--withhold."
            )


def discreet(
    examples: Examples,
    headings: Sequence[str] = (),
    show: Collection[str] = (),
    withhold: Collection[str] = (),
) -> Discreet:
    """`headings` are all of the table's, with those that are not learned from."""
    if both := sorted(set(show) & set(withhold)):
        raise UsageError(f"{listing(both)} cannot be both shown and withheld.")
    censor = _Censor(set(show), set(withhold), examples.copies, examples.n_rows > LARGE_TABLE)
    target, features = censor.target(examples), censor.table(examples.features)
    identifiers = examples.identifiers and censor.table(examples.identifiers, set_aside=True)

    names = list(dict.fromkeys([*headings, *features.names, target.name]))
    hidden = personal.personal_headings(names) | set(
        filter(personal.may_be_a_value, censor.guessed)
    )
    hidden |= set(withhold) - {*censor.withheld}  # all that the page has of an ignored column
    aliases = {n: f"(column {j})" for j, n in enumerate(names, 1) if n in hidden and n not in show}

    def renamed(attribute: Attribute) -> Attribute:
        alias = aliases.get(attribute.name)
        return structs.replace(attribute, name=alias) if alias else attribute

    def retitled(table: Table) -> Table:
        return replace(table, attributes=tuple(map(renamed, table.attributes)))

    masked = replace(
        examples,
        features=retitled(features),
        target=renamed(target),
        identifiers=identifiers and retitled(identifiers),
    )
    return Discreet(masked, aliases, censor.withheld, censor.thinned, censor.shown_text)


@dataclass
class _Censor:
    show: set[str]
    withhold: set[str]
    copies: Floats | None
    is_large: bool
    withheld: list[str] = field(default_factory=list)
    thinned: list[str] = field(default_factory=list)
    shown_text: list[str] = field(default_factory=list)

    @property
    def guessed(self) -> set[str]:
        return set(self.withheld) - self.withhold

    def table(self, table: Table, set_aside: bool = False) -> Table:
        # Of a sparse table's many columns, only one with large numbers can hold a person's.
        suspects: Collection[int] = range(len(table.attributes))
        if isinstance(table.columns, SparseColumns):
            highest = table.columns.matrix.max(axis=0).toarray().ravel()
            suspects = {
                j for j in suspects if highest[j] > 1e6 or table.attributes[j].name in self.withhold
            }
        attributes = (
            self._column(attribute, table.columns[j], set_aside) if j in suspects else attribute
            for j, attribute in enumerate(table.attributes)
        )
        return replace(table, attributes=tuple(attributes))

    def target(self, examples: Examples) -> Attribute:
        """Classes must stay apart, so they are numbered. Those of a small table may be rare."""
        target, name = examples.target, examples.target.name
        if examples.quantities is not None:
            values = np.unique(examples.quantities)
            if self._hides(name, personal.numbers_are_personal("", values, _TARGET_DIGITS)):
                raise UsageError(
                    f"A report shows the means of {name!r}, so it cannot withhold them, and these "
                    "may be people's numbers. If they can be shown, name it in --show."
                )
            return target
        rows = _rows(target, examples.labels, None)
        hides = _nearly_unique(rows, personal.MANY, 2) or _is_personal(target, examples.labels)
        hidden = self._hidden(target, self._hides(name, hides), np.zeros(len(rows), bool))
        classes = (f"class {n + 1}" if gone else target.values[n] for n, gone in enumerate(hidden))
        return (
            structs.replace(target, values=tuple(classes), spellings=()) if hidden.any() else target
        )

    def _column(self, attribute: Attribute, cells: Array, set_aside: bool) -> Attribute:
        looks_so = set_aside or is_identifier(attribute, cells) or _is_personal(attribute, cells)
        if not attribute.is_nominal:
            if not self._hides(attribute.name, looks_so):
                return attribute
            self.withheld.append(attribute.name)
            return _Unprinted(*structs.astuple(structs.replace(attribute, suffix="")))
        if _is_text(attribute):
            rows = _rows(attribute, cells, self.copies)
            looks_so |= _nearly_unique(rows, MIN_ROWS, 2)
            looks_so |= _nearly_unique(rows, personal.MANY, LEAST_ROWS)
        rare = self.is_large & (_rows(attribute, cells, self.copies) < LEAST_ROWS)
        hidden = self._hidden(attribute, self._hides(attribute.name, looks_so), rare)
        values = (WITHHELD if gone else v for v, gone in zip(attribute.values, hidden, strict=True))
        return (
            structs.replace(attribute, values=tuple(values), spellings=())
            if hidden.any()
            else attribute
        )

    def _hides(self, name: str, looks_personal: bool) -> bool:
        return name in self.withhold or (looks_personal and name not in self.show)

    def _hidden(self, attribute: Attribute, wholly: bool, rare: Bools) -> Bools:
        """(values,) and the column goes on the lists."""
        hidden = np.full(len(attribute.values), wholly)
        if not (wholly or attribute.name in self.show):
            values = zip(rare.tolist(), map(str, attribute.values), strict=True)
            hidden[:] = [is_rare or personal.is_personal(value) for is_rare, value in values]
        if wholly or hidden.any():
            (self.withheld if wholly else self.thinned).append(attribute.name)
        if _is_text(attribute) and not hidden.all():
            self.shown_text.append(attribute.name)
        return hidden


def _is_personal(attribute: Attribute, cells: Array) -> bool:
    if attribute.kind == "date":
        return personal.dates_are_personal(attribute.name)
    if _is_text(attribute):
        return personal.texts_are_personal(attribute.name, list(map(str, attribute.values)))
    if attribute.is_nominal:
        return personal.numbers_are_personal(
            attribute.name, np.unique(np.array(attribute.values, float))
        )
    return personal.numbers_are_personal(
        attribute.name, np.unique(cells[~is_blank(attribute, cells)])
    )


def _is_text(attribute: Attribute) -> bool:
    return any(isinstance(value, str) for value in attribute.values)


def _nearly_unique(rows: Array, least_values: int, rows_each: int) -> bool:
    """Whether there are that many values or more, with fewer rows each on average."""
    n_values = int(np.count_nonzero(rows))
    return n_values >= least_values and bool(rows.sum() < rows_each * n_values)


def _rows(attribute: Attribute, cells: Array, copies: Floats | None) -> Array:
    """(values,)"""
    return np.bincount(cells.astype(np.intp) + 1, copies, len(attribute.values) + 1)[1:]
