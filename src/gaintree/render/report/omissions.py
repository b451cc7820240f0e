"""The rows and columns of a table that a report does not rest on, in sentences."""

import re
from collections.abc import Iterable, Iterator

from gaintree.notices import Notice, listing, plural
from gaintree.read.raw import RawTable
from gaintree.render.report.privacy import Discreet
from gaintree.table.roles import Roles

# A notice goes on to quote the lines, which the page must not.
_SKIPPED = re.compile(r"Skipped (?:line )?[\d,]*\d[a-z ]*")
_MOST_LISTED = 30


def omissions(
    raw: RawTable, roles: Roles, table: Discreet, said: Iterable[Notice]
) -> Iterator[str]:
    """`said` is what was noticed in reading the table."""
    examples = table.examples
    if n_rows := raw.n_rows - examples.n_rows:
        is_weighted = any(given is not None for given in (roles.weights, roles.copies, raw.weights))
        why = f"no value for {examples.target.name!r}" + ", or a weight of 0" * is_weighted
        yield f"Left out {plural(n_rows, 'row')} with {why}."
    yield from (f"{found[0].strip()}." for one in said if (found := _SKIPPED.match(str(one))))

    used = {*examples.features.names, examples.target.name}
    used |= {table.called(name) for name in (roles.weights, roles.copies) if isinstance(name, str)}
    reasons = dict.fromkeys(map(table.called, roles.ignore), "as asked")
    for name in examples.identifiers.names if examples.identifiers else ():
        reasons[name] = "since every value is different"
    by_reason: dict[str, list[str]] = {}
    for name in map(table.called, raw.names):
        if name not in used:
            by_reason.setdefault(reasons.get(name, "as holding the target"), []).append(name)
    for reason, names in by_reason.items():
        columns = "the column" if len(names) == 1 else "the columns"
        yield f"Left out {columns} {listing(names, _MOST_LISTED)}, {reason}."
