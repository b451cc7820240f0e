"""Arguments and groups of options that commands share.

A command takes a group as one keyword, as in `columns: Columns = COLUMNS`, and passes it on
as `**keywords(columns)`. It checks `-o` with `output.destination`, writes with `output.show` or
`output.emit`, and leaves errors and notices to app.py.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from cyclopts import Group, Parameter, Token

from gaintree.learn.options import Algorithm as AlgorithmName
from gaintree.learn.options import Criterion
from gaintree.read.options import ReadOptions

EVERY_CORE = -1


def split_list(_: object, tokens: Sequence[Token]) -> tuple[str, ...]:
    r"""`a,b` is two names. `a, b` and `a\,b` are each one name with a comma in it."""
    parts = (part for token in tokens for part in re.split(r"(?<!\\),(?! )", token.value))
    return tuple(part.replace("\\,", ",") for part in parts)


def one_algorithm(_: object, tokens: Sequence[Token]) -> str:
    name = algorithm_name(tokens[0].value)
    if name not in get_args(AlgorithmName):
        raise ValueError(f"Choose from {', '.join(get_args(AlgorithmName))}.")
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
        help="A table: a file, - for standard input, example:penguins or example:play_tennis."
    ),
]
ModelFile = Annotated[str, Parameter(help="A model that `gaintree train -o` saved.")]
Output = Annotated[
    str | None,
    Parameter(name=["--output", "-o"], metavar="FILE", help="Write to this file."),
]
Algorithm = Annotated[
    AlgorithmName, Parameter(alias="-a", converter=one_algorithm, help="The learner.")
]
Names = Annotated[
    tuple[str, ...], Parameter(converter=split_list, show_default=False, metavar="NAMES")
]


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Columns:
    target: Annotated[str | None, Parameter(name=["--target", "-t"], metavar="NAME")] = None
    """The column to predict. Without it, the last one."""
    ignore: Names = ()
    """Columns to leave out, as a,b or by repeating the option."""
    keep: Names = ()
    """Columns to learn from although they look like identifiers."""
    nominal: Names = ()
    """Columns to read as categories."""
    numeric: Names = ()
    """Columns to read as numbers."""
    weights: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The column that gives each row's weight."""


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

    def options(self) -> ReadOptions:
        return ReadOptions(**vars(self))


@Parameter(name="*", group=Group("Learning", sort_key=2), show_default=False)
@dataclass(frozen=True, kw_only=True)
class Learning:
    max_depth: int | None = None
    """The most tests on the way to a leaf."""
    min_samples_leaf: float | None = None
    """The least weight of rows in a branch."""
    max_leaf_nodes: int | None = None
    """The most leaves (gaintree, cart)."""
    confidence: float | None = None
    """Lower prunes more (gaintree, c45)."""
    prune: Annotated[bool | None, Parameter(negative=["--no-prune", "--unpruned"])] = None
    """Whether to prune (gaintree, c45)."""
    criterion: Criterion | None = None
    """How splits are scored (cart, forest)."""
    ccp_alpha: float | None = None
    """The cost of a leaf in cost-complexity pruning (cart)."""
    n_estimators: Annotated[int | None, Parameter(alias="--trees")] = None
    """The number of trees (forest)."""
    max_features: Annotated[
        int | float | Literal["sqrt", "log2"] | None,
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


COLUMNS, READING, LEARNING, SCALE = Columns(), Reading(), Learning(), Scale()


def keywords(*groups: Columns | Reading | Learning | Scale) -> dict[str, Any]:
    """The groups' settings, under the names that the Python functions give them."""
    return {name: value for group in groups for name, value in vars(group).items()}
