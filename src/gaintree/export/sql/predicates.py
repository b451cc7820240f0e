"""Whether a row holds one of some cells, in SQL."""

from functools import cache

from gaintree.errors import DataError
from gaintree.export.branches import Cells
from gaintree.export.categories import blank_texts, codes_by_text
from gaintree.export.sql.dialects import Dialect
from gaintree.limits import MAX_SQL_CHARACTERS
from gaintree.schema import Attribute, Schema


class Predicates:
    """Writes tests that are true for their cells, and false or NULL for all others."""

    def __init__(self, schema: Schema, dialect: Dialect) -> None:
        self.attributes, self.dialect = schema.attributes, dialect
        self._written = 0
        # A forest, and a sum for each class, repeat the same few tests many times.
        self._test = cache(self._new_test)
        self._literals = cache(self._new_literals)

    def holds(self, cells: Cells, *, past_blanks: bool = False) -> str:
        """It may contain OR, so it needs brackets beside an AND.

        It can be shorter `past_blanks`, where an earlier test has taken the column's blanks.
        """
        return self.counted(self._test(cells, past_blanks))

    def counted(self, text: str) -> str:
        """Refuses as soon as the text so far is too long, not after writing all of it."""
        self._written += len(text)
        if self._written > MAX_SQL_CHARACTERS:
            raise too_long()
        return text

    def _new_test(self, cells: Cells, past_blanks: bool) -> str:
        attribute = self.attributes[cells.column]
        if attribute.is_nominal:
            return self._among(cells)
        value, is_nan = self.dialect.value(attribute), self.dialect.is_nan(attribute)
        blank = f"{value} IS NULL OR {is_nan}" if is_nan else f"{value} IS NULL"
        if cells.no_values:
            return blank if cells.blank else "1 = 0"
        tests = [
            f"{value} {relation} {self.dialect.threshold(attribute, cut)}"
            for relation, cut in ((">", cells.above), ("<=", cells.up_to))
            if cut is not None
        ] or [f"{value} IS NOT NULL"]
        if cells.blank:
            return f"{' AND '.join(tests)} OR {blank}"
        if is_nan and cells.up_to is None and not past_blanks:
            tests.append(f"NOT {is_nan}")
        return " AND ".join(tests)

    def _among(self, cells: Cells) -> str:
        attribute = self.attributes[cells.column]
        column, category = self.dialect.identifier(attribute.name), self.dialect.category(attribute)
        literals = self._literals(cells.column)
        listed = [literal for code in sorted(cells.codes) for literal in literals[code]]
        tests = []
        if len(listed) == 1:
            tests.append(f"{category} {'=' if cells.listed else '<>'} {listed[0]}")
        elif listed:
            tests.append(f"{category} {'IN' if cells.listed else 'NOT IN'} ({', '.join(listed)})")
        elif not cells.listed:
            tests.append(f"{column} IS NOT NULL")
        # Text such as '' needs a test only where blanks and unseen categories part, in ID3.
        if cells.blank and cells.listed:
            tests.append(self._is_blank_text(attribute))
        elif not cells.blank and not cells.listed:
            return f"{tests[0]} AND NOT ({self._is_blank_text(attribute)})"
        if cells.blank:
            tests.append(f"{column} IS NULL")
        return " OR ".join(tests) or "1 = 0"

    def _is_blank_text(self, attribute: Attribute) -> str:
        text, blanks = self.dialect.as_text(attribute), blank_texts(attribute)
        test = f"LOWER(TRIM({text})) IN ({', '.join(map(self.dialect.text, blanks))})"
        if values := [v for v in codes_by_text(attribute) if v.strip().lower() in blanks]:
            test += f" AND {text} NOT IN ({', '.join(map(self.dialect.text, values))})"
        return test

    def _new_literals(self, column: int) -> list[list[str]]:
        """For each value, all that a cell may hold to be that value."""
        literals: list[list[str]] = [[] for _ in self.attributes[column].values]
        for label, code in self.dialect.spellings(self.attributes[column]):
            literals[code].append(self.dialect.label(label))
        return literals


def too_long() -> DataError:
    return DataError(
        f"This model's SQL would be over {MAX_SQL_CHARACTERS:,} characters long. Export it as "
        "python, leave out the probabilities, or train fewer or smaller trees (--trees, "
        "--max-depth)."
    )
