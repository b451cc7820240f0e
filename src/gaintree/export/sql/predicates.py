"""Whether a row meets a condition, in SQL."""

from functools import cache

from gaintree.export.categories import blank_texts, codes_by_text
from gaintree.export.sql.dialects.base import Dialect, too_long
from gaintree.limits import MAX_SQL_CHARACTERS
from gaintree.model.conditions import Condition
from gaintree.model.tree import Forest, Tree
from gaintree.schema import Attribute


class Predicates:
    """Writes tests that are true where their condition is met, and else false or NULL."""

    def __init__(self, model: Tree | Forest, dialect: Dialect) -> None:
        self.attributes, self.dialect = model.schema.attributes, dialect
        at_values = model.family.cuts_at_values
        self._comparison = dialect.comparison_with_value if at_values else dialect.comparison
        self._written = 0
        # A forest, and a sum for each class, repeat the same few tests many times.
        self._test = cache(self._new_test)
        self._category = cache(self._new_category)

    def holds(self, condition: Condition, *, past_blanks: bool = False) -> str:
        """It may contain OR, so it needs brackets beside an AND.

        It can be shorter `past_blanks`, where an earlier test has taken the column's blanks.
        """
        return self.counted(self._test(condition, past_blanks))

    def counted(self, text: str) -> str:
        """Refuses as soon as the text so far is too long, not after writing all of it."""
        self._written += len(text)
        if self._written > MAX_SQL_CHARACTERS:
            raise too_long()
        return text

    def _new_test(self, condition: Condition, past_blanks: bool) -> str:
        attribute = self.attributes[condition.column]
        if attribute.is_nominal:
            return self._among(condition)
        value, is_nan = self.dialect.value(attribute), self.dialect.is_nan(attribute)
        blank = f"{value} IS NULL OR {is_nan}" if is_nan else f"{value} IS NULL"
        if condition.no_values:
            return blank if condition.blank else "1 = 0"
        tests = [
            self._comparison(attribute, relation, cut)
            for relation, cut in ((">", condition.above), ("<=", condition.up_to))
            if cut is not None
        ] or [f"{value} IS NOT NULL"]
        if condition.blank:
            return f"{' AND '.join(tests)} OR {blank}"
        if is_nan and condition.up_to is None and not past_blanks:
            tests.append(f"NOT {is_nan}")
        return " AND ".join(tests)

    def _among(self, condition: Condition) -> str:
        attribute = self.attributes[condition.column]
        column = self.dialect.identifier(attribute.name)
        category, literals = self._category(condition.column)
        listed = [literal for code in sorted(condition.codes) for literal in literals[code]]
        tests = []
        if listed:
            tests.append(self._in(category, listed, condition.listed))
        elif not condition.listed:
            tests.append(f"{column} IS NOT NULL")
        # Text such as '' needs a test only where blanks and unseen categories part, in ID3.
        if condition.blank and condition.listed:
            tests.append(self._is_blank_text(attribute))
        elif not condition.blank and not condition.listed:
            return f"{tests[0]} AND NOT ({self._is_blank_text(attribute)})"
        if condition.blank:
            tests.append(f"{column} IS NULL")
        return " OR ".join(tests) or "1 = 0"

    def _in(self, value: str, literals: list[str], wanted: bool = True) -> str:
        if len(literals) == 1:
            return f"{value} {'=' if wanted else '<>'} {literals[0]}"
        size = self.dialect.longest_list
        lists = [
            f"{value} {'IN' if wanted else 'NOT IN'} ({', '.join(literals[i : i + size])})"
            for i in range(0, len(literals), size)
        ]
        return f"({(' OR ' if wanted else ' AND ').join(lists)})" if lists[1:] else lists[0]

    def _is_blank_text(self, attribute: Attribute) -> str:
        dialect, blanks = self.dialect, blank_texts(attribute)
        test = self._in(dialect.trimmed(attribute), dialect.blank_literals(blanks))
        if values := [v for v in codes_by_text(attribute) if v.strip().lower() in blanks]:
            text = dialect.exactly(dialect.as_text(attribute))
            test += " AND " + self._in(text, list(map(dialect.exact_text, values)), wanted=False)
        return test

    def _new_category(self, column: int) -> tuple[str, list[list[str]]]:
        """The column, and for each of its values all that a cell may equal to be that value."""
        category, coded = self.dialect.category(self.attributes[column])
        literals: list[list[str]] = [[] for _ in self.attributes[column].values]
        for literal, code in coded:
            literals[code].append(literal)
        return category, literals
