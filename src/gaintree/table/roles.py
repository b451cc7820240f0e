"""What the user says about a table's columns and classes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from gaintree.schema import Label

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None
Cost = Mapping[Any, float] | None
Ordinal = Mapping[str, Sequence[Label]] | None


@dataclass(frozen=True)
class Roles:
    """The public functions' arguments of these names. api/parameters.py describes them."""

    target: Any = None  # a name, the labels, or None
    ignore: Iterable[str] = ()
    keep: Iterable[str] = ()
    nominal: Iterable[str] = ()
    numeric: Iterable[str] = ()
    ordinal: Ordinal = None
    weights: Any = None  # a name, or the weights
    copies: Any = None  # a name, a name for each class, or the numbers
    class_weight: ClassWeight = None
    positive: Label | None = None
    cost: Cost = None
    group: str | None = None  # a column that only sorts the rows into folds
    # scikit-learn's conventions: whole weights are copies, and no column is taken for the labels.
    as_estimator: bool = False
    target_is: Literal["nominal", "numeric"] | None = None  # whatever its values look like

    def __post_init__(self) -> None:
        for name in ("ignore", "keep", "nominal", "numeric"):
            names = getattr(self, name)
            names = [names] if isinstance(names, str) else () if names is None else names
            object.__setattr__(self, name, tuple(names))
        if len(self.class_columns) == 1:
            object.__setattr__(self, "copies", self.class_columns[0])

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Roles":
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    @property
    def class_columns(self) -> list[str]:
        """The columns that each count one class, if the table is laid out so."""
        names = self.copies if isinstance(self.copies, list | tuple) else ()
        return list(names) if all(isinstance(name, str) for name in names) else []

    @property
    def expected(self) -> list[str]:
        """Names that the table's header is sure to hold."""
        if self.class_columns:
            return self.class_columns
        return [self.target] if isinstance(self.target, str) else []

    @property
    def categories(self) -> list[str]:
        """The columns to read as categories."""
        return [*self.nominal, *(self.ordinal or ())]


NO_ROLES = Roles()
