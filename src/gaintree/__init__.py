"""Information gain and the trees built on it."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each public name and its module, which is imported on first use so that start-up stays quick.
# A name also stands under TYPE_CHECKING below, for editors and type checkers.
_MODULES = {
    "DataError": "errors",
    "GainTreeError": "errors",
    "UsageError": "errors",
}

if TYPE_CHECKING:
    from gaintree.errors import DataError as DataError
    from gaintree.errors import GainTreeError as GainTreeError
    from gaintree.errors import UsageError as UsageError

    __version__: str
else:
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return [*__all__, "__version__"]
