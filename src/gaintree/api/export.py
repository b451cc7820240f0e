"""The formats that a model can be written in. Each writer is imported when it is used."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any, Literal

from gaintree.errors import UsageError, suggest
from gaintree.files import PathLike
from gaintree.model.tree import Forest, Tree

FormatName = Literal["text", "j48", "svg", "png", "dot", "rules", "sql", "python", "onnx"]

_STYLE_OF_SUFFIX = {".md": "markdown", ".csv": "csv", ".json": "json"}


@dataclass(frozen=True)
class Writer:
    # A function of the model. Its keyword arguments are the format's options.
    name: str
    suffixes: tuple[str, ...]
    takes_forests: bool = False

    def function(self) -> Callable[..., str | bytes]:
        module, _, name = self.name.rpartition(".")
        function: Callable[..., str | bytes] = getattr(import_module(f"gaintree.{module}"), name)
        return function


FORMATS = {
    "text": Writer("render.tree_text.text", (".txt",), takes_forests=True),
    "j48": Writer("render.tree_text.j48", (".j48",)),
    "svg": Writer("render.picture.svg", (".svg",)),
    "png": Writer("render.picture.png", (".png",)),
    "dot": Writer("render.picture.dot", (".dot", ".gv")),
    "rules": Writer("render.rules.rules", (".rules", *_STYLE_OF_SUFFIX)),
    "sql": Writer("export.sql.sql", (".sql",), takes_forests=True),
    "python": Writer("export.python.python", (".py",), takes_forests=True),
    "onnx": Writer("export.onnx.onnx", (".onnx",), takes_forests=True),
}
_ALL = ", ".join(FORMATS)


def export(
    model: Tree | Forest, format: str | None, path: PathLike | None, **options: Any
) -> str | bytes:
    """The model in a format, which `path` settles if it is None. None is any option's default."""
    suffix = Path(path or "").suffix.lower()
    format = format or (format_named(path) if path else "text")
    if format is None:
        raise UsageError(f"The file's name does not tell the format. Give one of {_ALL}.")
    if format not in FORMATS:
        hint = suggest(format, FORMATS) or f" The formats are {_ALL}."
        raise UsageError(f"There is no format {format!r}.{hint}")
    if isinstance(model, Forest) and not FORMATS[format].takes_forests:
        others = ", ".join(name for name, other in FORMATS.items() if other.takes_forests)
        raise UsageError(f"The format {format} shows one tree. A forest exports as {others}.")
    options = {name: value for name, value in options.items() if value is not None}
    if format == "rules" and suffix in _STYLE_OF_SUFFIX:
        options.setdefault("style", _STYLE_OF_SUFFIX[suffix])
    writer = FORMATS[format].function()
    _, *known = signature(writer).parameters
    for name in options:
        if name not in known:
            has = f"It has {', '.join(known)}." if known else "It has none."
            raise UsageError(f"The format {format} has no option {name}. {has}")
    if options.get("depth", 0) < 0:
        raise UsageError("The depth to show must be 0 or more.")
    return writer(model, **options)


def format_named(path: PathLike) -> str | None:
    """The format that a file's name asks for."""
    suffix = Path(path).suffix.lower()
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)
