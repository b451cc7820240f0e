"""Arguments and groups of options that commands share.

A command takes a group as one keyword, as in `columns: ColumnGroup = COLUMNS`, and passes it on
as `**keywords(columns)`. It checks `-o` with `output.destination`, writes with `output.show` or
`output.emit`, and leaves errors and notices to app.py.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from cyclopts import Group, Parameter, Token

from gaintree.errors import UsageError
from gaintree.learn.options import Algorithm, Criterion, MaxFeatures
from gaintree.read.options import ReadOptions

EVERY_CORE = -1


def split_list(_: object, tokens: Sequence[Token]) -> tuple[str, ...]:
    r"""`a,b` is two names. `a, b` and `a\,b` are each one name with a comma in it."""
    parts = (part for token in tokens for part in re.split(r"(?<!\\),(?! )", token.value))
    return tuple(part.replace("\\,", ",") for part in parts)


def one_algorithm(_: object, tokens: Sequence[Token]) -> str:
    name = algorithm_name(tokens[0].value)
    if name not in get_args(Algorithm):
        raise ValueError(f"Choose from {', '.join(get_args(Algorithm))}.")
    return name


def algorithm_name(typed: str) -> str:
    """Books write ID3 and C4.5."""
    return typed.strip().lower().replace(".", "")


def _number_or_rule(_: object, tokens: Sequence[Token]) -> int | float | str:
    text = tokens[0].value
    return text if text.isalpha() else int(text) if text.isdigit() else float(text)


File = Annotated[
    str,
    Parameter(
        help="A table: a file, - for standard input, or example:penguins, example:concrete "
        "or example:play_tennis."
    ),
]
ModelFile = Annotated[str, Parameter(help="A model that `gaintree train -o` saved.")]
Output = Annotated[
    str | None,
    Parameter(name=["--output", "-o"], metavar="FILE", help="Write to this file."),
]
AlgorithmOption = Annotated[
    Algorithm, Parameter(alias="-a", converter=one_algorithm, help="The learner.")
]
Jobs = Annotated[
    int,
    Parameter(alias="--jobs", show_default=False, help="Threads. Without it, one for each core."),
]
NameList = Annotated[
    tuple[str, ...], Parameter(converter=split_list, show_default=False, metavar="NAMES")
]
ByClass = Annotated[
    tuple[str, ...], Parameter(converter=split_list, show_default=False, metavar="CLASS=N")
]


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class ColumnGroup:
    target: Annotated[str | None, Parameter(name=["--target", "-t"], metavar="NAME")] = None
    """The column to predict. Without it, the last one."""
    ignore: NameList = ()
    """Columns to leave out, as a,b or by repeating the option."""
    keep: NameList = ()
    """Columns to learn from although they look like identifiers."""
    nominal: NameList = ()
    """Columns to read as categories."""
    numeric: NameList = ()
    """Columns to read as numbers."""
    ordinal: Annotated[tuple[str, ...], Parameter(metavar="ORDER", show_default=False)] = ()
    """Categories in an order, as in "size=S<M<L". It may be repeated."""
    weights: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The column that says how much each row matters."""
    copies: NameList = ()
    """The column that says how many rows each line stands for, or one such for each class."""
    class_weight: ByClass = ()
    """How much each class matters: balanced, or as in bad=5."""


@Parameter(name="*", group=Group("Reading", sort_key=3), show_default=False)
@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The sheet of a workbook."""
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether the first row names the columns."""
    encoding: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The text encoding, such as cp1252."""
    delimiter: Annotated[str | None, Parameter(metavar="MARK")] = None
    """What parts the cells: one character, or tab."""
    decimal: Annotated[Literal[".", ","] | None, Parameter(metavar="MARK", show_choices=False)] = (
        None
    )
    """The decimal mark, a point or a comma."""
    day_first: Annotated[bool | None, Parameter(negative="--month-first")] = None
    """Which comes first in dates such as 03/04/2025."""
    keep_case: bool = False
    """Keep apart spellings that differ only by case."""
    skip_rows: Annotated[str | None, Parameter(metavar="LINES")] = None
    """Lines to leave out at the top: a number of them, or lines such as 2-3."""
    skip_footer: Annotated[int, Parameter(metavar="N")] = 0
    """The number of lines to leave out at the end."""
    transpose: bool = False
    """The table lies on its side, with a line for each column."""

    def options(self) -> ReadOptions:
        return ReadOptions(**vars(self))


@Parameter(name="*", group=Group("Learning", sort_key=2), show_default=False)
@dataclass(frozen=True, kw_only=True)
class Learning:
    positive: Annotated[str | None, Parameter(metavar="CLASS")] = None
    """The class whose rate is shown. Without it, the rarer of two."""
    cost: ByClass = ()
    """What it costs to miss a class, as in bad=5. Other errors cost 1."""
    max_depth: int | None = None
    """The most tests on the way to a leaf."""
    min_samples_leaf: float | None = None
    """The least weight of rows in a branch."""
    max_leaf_nodes: int | None = None
    """The most leaves (gaintree, cart)."""
    lookahead: bool | None = None
    """Judge a split by the tree that can follow it (gaintree)."""
    confidence: float | None = None
    """Lower prunes more (gaintree, c45)."""
    prune: Annotated[bool | None, Parameter(negative=["--no-prune", "--unpruned"])] = None
    """Whether to prune (gaintree, c45)."""
    criterion: Criterion | None = None
    """How splits are scored (cart, forest)."""
    ccp_alpha: float | None = None
    """The cost of a leaf in cost-complexity pruning (cart)."""
    root: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The column of the first test (any single tree)."""
    prune_on: Annotated[str | None, Parameter(metavar="FILE")] = None
    """Prune against this table of validation rows (any single tree)."""
    n_estimators: Annotated[int | None, Parameter(alias="--trees")] = None
    """The number of trees (forest)."""
    max_features: Annotated[
        MaxFeatures,
        Parameter(converter=_number_or_rule, show_choices=False, metavar="N"),
    ] = None
    """Columns drawn at each node: a number, a share, sqrt or log2 (forest)."""
    random_state: Annotated[int | None, Parameter(alias="--seed")] = None
    """The seed, for a forest and for folds. The same seed gives the same result."""
    n_jobs: Annotated[int, Parameter(alias="--jobs")] = EVERY_CORE
    """Threads. Without it, one for each core."""


@Parameter(name="*", group=Group("Large tables", sort_key=4), show_default=False)
@dataclass(frozen=True, kw_only=True)
class Scale:
    memory: Annotated[str | None, Parameter(metavar="SIZE")] = None
    """The most that a table read whole may take. Without it, 4GB."""
    query: Annotated[str | None, Parameter(metavar="SQL")] = None
    """The rows to read, where FILE is a DuckDB database."""


COLUMNS, READING, LEARNING, SCALE = ColumnGroup(), Reading(), Learning(), Scale()


def keywords(*groups: ColumnGroup | Reading | Learning | Scale) -> dict[str, Any]:
    """The groups' settings, under the names that the Python functions give them."""
    given = {name: value for group in groups for name, value in vars(group).items()}
    if "copies" in given:
        given["copies"] = (
            given["copies"][0] if len(given["copies"]) == 1 else given["copies"] or None
        )
        given["ordinal"] = dict(map(_order, given["ordinal"])) or None
    for name in given.keys() & {"class_weight", "cost"}:
        is_balanced = (name, given[name]) == ("class_weight", ("balanced",))
        given[name] = "balanced" if is_balanced else dict(map(_number, given[name])) or None
    return given


def _order(text: str) -> tuple[str, list[str]]:
    """A value may itself start with <, as in `age=<30<30-60<>60`."""
    name, _, values = text.partition("=")
    if not values:
        raise UsageError(f'Write --ordinal as "size=S<M<L", in quotes, not as {text!r}.')
    return name.strip(), [
        value.strip() for value in re.split(r"(?<=[^<])<(?<!< <)", values.strip())
    ]


def _number(text: str) -> tuple[str, float]:
    label, equals, number = text.rpartition("=")
    with suppress(ValueError):
        if equals:
            return label.strip(), float(number)
    raise UsageError(f"Give a class and a number, as in bad=5, not {text!r}.")
