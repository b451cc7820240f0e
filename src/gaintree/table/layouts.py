"""Tables that exercises print in another shape than a line for each row.

Read as rows they would get a wrong score, so each is refused or, on weaker evidence, pointed out.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from gaintree.arrays import Floats
from gaintree.errors import DataError, UsageError
from gaintree.notices import hushed, listing, notice
from gaintree.read.numbers import is_blank_word, is_number
from gaintree.read.raw import RawTable
from gaintree.table.copies import column_amounts
from gaintree.table.kinds import Typist
from gaintree.table.roles import Roles

_MOST_LINES, _MOST_COLUMNS = 3_000, 60
_FEW_LINES, _FEW_VALUES = 30, 12
_TOO_FEW_ROWS = 4  # to learn from, so that the lines must stand for more
_COUNT = re.compile(r"counts?|freq(uency)?\.?|copies|prob(ability)?\.?|anzahl|effectif|计数|人数")
_MAY_COUNT = re.compile(
    r"[np#]|num(ber)?|total|cases|instances|examples|samples|records|share|proportion|p\(.*\)"
    r"|(number|no\.?|#|n)[ _]?(of[ _])?(cases|instances|examples|samples|records|rows|people)"
)
_OPPOSITES = [
    set(pair.split())
    for pair in (
        *("yes no", "y n", "true false", "pos neg", "positive negative", "+ -", "+ −", "good bad"),
        *("pass fail", "passed failed", "survived died", "spam ham", "win lose", "success failure"),
    )
]
_OF_A_CLASS = re.compile(
    r"class[ _=]*\w|c\d|.+=.+|(no\. of|#|counts?[ _]).+|.+[ _](counts?|examples)"
)


def check_shape(raw: RawTable, roles: Roles) -> None:
    """For a table whose target, if any, is named."""
    if not (raw.n_rows <= _MOST_LINES and 2 <= len(raw.names) <= _MOST_COLUMNS):
        return
    may_lie = raw.hand_typed and raw.options.header is None and not raw.options.transpose
    if may_lie and roles.target not in raw.names[1:] and _is_sideways(raw):
        raise UsageError(
            "The table seems to lie on its side, with a line for each column. Pass --transpose. "
            "If it does not, pass --header or --no-header."
        )
    if roles.copies is None and roles.weights is None and raw.named:
        free = [j for j, name in enumerate(raw.names) if name not in roles.ignore]
        with suppress(DataError):  # a column that cannot be read has its own message later
            if not _check_class_counts(raw, free, roles):
                _check_count_column(raw, free, roles)


def _check_count_column(raw: RawTable, free: list[int], roles: Roles) -> None:
    for j in reversed(free):
        name = raw.names[j]
        is_plain = bool(_COUNT.fullmatch(name.lower()))
        if not (is_plain or _MAY_COUNT.fullmatch(name.lower())):
            continue
        if name in (roles.target, *roles.keep, *roles.numeric, *roles.categories):
            continue
        counts, others = _counts(raw, [j]), [raw.verbatim(k) for k in free if k != j]
        if counts is None or len(others) < 2 or max(map(len, map(set, others))) > _FEW_VALUES:
            continue
        is_numbering = sorted(counts[0]) == list(range(1, raw.n_rows + 1))
        if not (is_plain and j == free[-1]) and (is_numbering or not _are_keys(others)):
            continue
        said = (
            f"Column {name!r} seems to say how many rows each line stands for. If so, pass "
            f"--copies {_word(name)}."
        )
        if roles.target is None and (is_plain or j == free[-1]):
            raise UsageError(f"{said} If not, name the column to predict with --target.")
        notice(f"{said} Without that, it is scored as any other column.")
        return


def _check_class_counts(raw: RawTable, free: list[int], roles: Roles) -> bool:
    """Whether it is a contingency table: some columns that key the lines, and then the counts."""
    if raw.n_rows > _FEW_LINES * 2:
        return False
    if len(free) > 3 and raw.names[free[-1]].lower() in ("total", "totals", "sum", "all"):
        free = free[:-1]
    for n_keys in range(1, len(free) - 1):
        keys = [raw.verbatim(j) for j in free[:n_keys]]
        if _are_keys(keys):
            break
    else:
        return False
    while not _are_classes(names := [raw.names[j] for j in free[n_keys:]]) and any(
        _are_classes(names[k:]) for k in range(1, len(names) - 1)
    ):
        n_keys += 1
    if (counts := _counts(raw, free[n_keys:])) is None:
        return False
    are_shares = not all((each % 1 == 0).all() for each in counts)
    is_sure = _are_classes(names) or are_shares
    if not is_sure:
        is_full = math.prod(len(set(key)) for key in keys) == raw.n_rows <= _FEW_VALUES
        are_labels = n_keys > 1 or not any(map(is_number, keys[0]))
        if not (is_full and are_labels and roles.target is None and counts[-1].max() > 1):
            return False
        are_no_classes = 2 * len(set(counts[-1].tolist())) > raw.n_rows
        is_sure = raw.n_rows <= _TOO_FEW_ROWS or (n_keys > 1 and are_no_classes)
    said = (
        f"This seems to be a contingency table, with counts of the classes {listing(names)}. "
        f"If so, pass --copies {_word(','.join(names))}."
    )
    if is_sure and roles.target is None:
        raise UsageError(f"{said} If not, name the column to predict with --target.")
    notice(said)
    return True


def _are_classes(names: Sequence[str]) -> bool:
    words = [name.lower() for name in names]
    return set(words) in _OPPOSITES or all(map(_OF_A_CLASS.fullmatch, words))


def _are_keys(columns: Sequence[Sequence[object]]) -> bool:
    return len(set(zip(*columns, strict=True))) == len(columns[0])


def _counts(raw: RawTable, columns: Sequence[int]) -> list[Floats] | None:
    """The columns, if they hold whole numbers that are not just 0 and 1, or shares of one whole."""
    try:
        with hushed():
            found = [column_amounts(Typist(raw), j) for j in columns]
    except DataError:
        return None
    if all((each % 1 == 0).all() for each in found):
        return found if max(each.max() for each in found) > 1 else None
    return found if math.isclose(sum(each.sum() for each in found), 1, abs_tol=0.011) else None


def _word(text: str) -> str:
    """As it is typed in a shell."""
    return text if re.fullmatch(r"[\w,.+=]+", text) else f'"{text}"'


def _is_sideways(raw: RawTable) -> bool:
    """Each line starts with a name, and its other cells are alike, as a column's would be."""
    if raw.n_rows > _FEW_LINES or len(raw.names) < 4:
        return False
    body = list(zip(*map(raw.verbatim, range(len(raw.names))), strict=True))
    # The reader has told repeated names apart.
    head = [re.sub(r"_\d+$", "", n) if n.rpartition("_")[0] in raw.names else n for n in raw.names]
    grid = [[str(cell).strip() for cell in line] for line in [*[head] * raw.named, *body]]
    names = [line[0] for line in grid]
    if len(grid) < 2 or len(set(names)) < len(names) or any(map(is_number, names)):
        return False
    lines = [[cell for cell in line[1:] if not is_blank_word(cell)] for line in grid]
    kinds = [set(map(is_number, line)) for line in lines]
    if any(len(kind) != 1 for kind in kinds):
        return False
    if {True} in kinds[1:] and {False} in kinds[1:]:
        return True
    first, last = lines[0], lines[-1]
    repeat = all(len(set(line)) < len(line) for line in (first, last))
    if repeat or (kinds[0], kinds[-1]) == ({True}, {False}):
        return True
    if kinds[0] == {True} and len(last) > len(lines) and (len(lines) == 2 or not raw.named):
        return True
    if 2 * len(set(last)) > len(last) + 1 or len(last) <= len(lines):
        return False
    if kinds[-1] == {True}:
        return kinds[0] == {True}
    return all(set(last).isdisjoint(line) for line in lines[:-1])
