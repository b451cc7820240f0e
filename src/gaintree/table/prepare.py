"""From a table's columns to labelled rows. All is decided here; a source only counts."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

from gaintree.arrays import Floats
from gaintree.errors import DataError, UsageError
from gaintree.notices import listing, notice, plural, quoted
from gaintree.schema import Attribute, Schema
from gaintree.table.classes import class_code, costs_of
from gaintree.table.identifiers import MIN_ROWS
from gaintree.table.roles import Roles
from gaintree.table.target import Summaries, default_target
from gaintree.table.weights import Census, class_factors


class Cast(NamedTuple):
    """The columns that play each part, by their places. None is no column."""

    target: int | None
    weights: int | None
    copies: int | None
    features: Sequence[int]


class Labelled(Protocol):
    """Rows that have a class and a weight above 0."""

    @property
    def schema(self) -> Schema: ...

    @property
    def n_rows(self) -> int: ...

    def weighted(self, factors: Floats, keeps_weights: bool = True) -> Self:
        """With each weight times its class's factor. Unless they are kept, weights start at 1."""

    def identifiers_among(self, kept: Collection[str]) -> list[int]:
        """The places, in the schema, of the other columns that name the rows."""

    def setting_aside(self, identifiers: Sequence[int]) -> Self: ...

    def judged_by(self, positive: int | None, costs: tuple[float, ...]) -> Self: ...

    def read_from(self, file_columns: tuple[str, ...]) -> Self: ...


Rows = TypeVar("Rows", bound=Labelled, covariant=True)
Prepared = TypeVar("Prepared", bound=Labelled)


class Columns(Summaries, Protocol[Rows]):
    def labelled(self, cast: Cast) -> tuple[Rows, Census]:
        """With the weights as they are given."""


def prepare(columns: Columns[Prepared], roles: Roles) -> Prepared:
    cast = cast_of(columns, roles)
    if not cast.features:
        heading, need = columns.heading, "there must be a class and a column to learn it from."
        if not heading.names:
            raise DataError(f"The table has no columns: {need}")
        if len(heading.names) > 1:
            raise DataError(f"No column is left: {need}")
        hint = " If its name holds several, pass --delimiter." if heading.hand_typed else ""
        raise DataError(f"The only column is {quoted(heading.names[0])}: {need}{hint}")
    examples, census = columns.labelled(cast)
    target = examples.schema.target
    asked = [
        name for name in ("class_weight", "positive", "cost") if getattr(roles, name) is not None
    ]
    if asked and not target.is_nominal:
        raise UsageError(
            f"{asked[0]} is for classes, and the target {target.name!r} is a quantity."
        )
    if census.n_blank:
        notice(f"Left out {plural(census.n_blank, 'row')} with no value for {target.name!r}.")
    if not census.class_copies.any() and census.n_blank and not target.is_nominal:
        raise DataError(f"The target {target.name!r} is blank in every row.")
    if not examples.n_rows:
        raise DataError("Every row that has a class has a weight of zero.")
    if census.looks_like_copies:
        notice(
            "The weights are whole numbers. They say how much each row matters; if they say how "
            "many rows each line stands for, give them as --copies."
        )
    if census.is_weighted or roles.class_weight is not None:
        factors = class_factors(census, target, roles.class_weight)
        examples = examples.weighted(factors, keeps_weights=not census.is_even)
    examples = examples.judged_by(_positive(target, census, roles), costs_of(target, roles.cost))
    examples = without_identifiers(examples, roles)
    names, learned = list(columns.heading.names), [a.name for a in examples.schema.attributes]
    is_plain = not columns.heading.named or names in (learned, [*learned, target.name])
    return examples if is_plain else examples.read_from(tuple(names))


def cast_of(columns: Summaries, roles: Roles) -> Cast:
    heading = columns.heading
    heading.indices(roles.keep)
    weights, copies, group = (
        heading.index(name) if isinstance(name, str) else None
        for name in (roles.weights, roles.copies, roles.group)
    )
    if weights is not None and weights == copies:
        raise UsageError(f"Column {roles.weights!r} cannot be both the weights and the copies.")
    left_out = {*heading.indices(roles.ignore), weights, copies, group}
    free = [j for j in range(len(heading.names)) if j not in left_out]
    target = None
    if roles.target is None:
        target = default_target(columns, free)
    elif isinstance(roles.target, str | int):
        target = heading.index(str(roles.target))
    return Cast(target, weights, copies, [j for j in free if j != target])


def without_identifiers(examples: Prepared, roles: Roles) -> Prepared:
    """None is set aside if no other column would be left."""
    attributes, kept = examples.schema.attributes, set(map(str, roles.keep))
    found = examples.identifiers_among(kept) if examples.n_rows >= MIN_ROWS else []
    if len(found) in (0, len(attributes)):
        return examples
    what = "an identifier" if len(found) == 1 else "identifiers"
    notice(
        f"Set aside {listing([attributes[j].name for j in found])} as {what}: every value is "
        "different. --keep brings a column back."
    )
    return examples.setting_aside(found)


def _positive(target: Attribute, census: Census, roles: Roles) -> int | None:
    if roles.positive is not None:
        return class_code(target, roles.positive, "--positive")
    if len(target.values) != 2:
        return None
    first, second = census.class_copies
    return 0 if first < second else 1
