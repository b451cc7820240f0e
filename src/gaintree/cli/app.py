"""The list of commands, and how each kind of failure ends."""

import sys
from collections.abc import Sequence
from os.path import isfile

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from gaintree.cli.console import console
from gaintree.cli.output import abandon_standard_output
from gaintree.errors import GainTreeError, UsageError
from gaintree.render.terminal import printable

# The command NAME is the function NAME in cli/NAME.py, which is imported only when it is run.
COMMANDS = {
    "rank": "Score each column by what it tells about the class.",
    "select": "Choose the columns that each add information.",
    "segments": "Find the few groups of rows with the highest and lowest rates.",
    "train": "Grow a tree or a forest, and print it.",
    "predict": "Add a model's predictions to the rows of a table.",
    "explain": "Show the working, step by step.",
    "evaluate": "Measure a model on rows that it did not see.",
    "export": "Write a model as text, a picture, rules, SQL, Python or ONNX.",
    "report": "Put the segments, the drivers, the scores and the tree on one page.",
    "columns": "Show how each column was read.",
}

BAD_DATA = 1
BAD_USAGE = 2
CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


def run(arguments: Sequence[str]) -> int:
    """Carry out one command line, and give its exit status."""
    with console():
        try:
            command, bound, _ = _app(arguments).parse_args(arguments)
            command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
        except (CycloptsError, UsageError) as error:
            status, message = BAD_USAGE, str(error)
            if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
                message = _left_over(error.unused_tokens)
        except GainTreeError as error:
            status, message = BAD_DATA, str(error)
        except MemoryError:
            status, message = BAD_DATA, "There is not enough memory for this table."
        except BrokenPipeError:
            abandon_standard_output()
            return CLOSED_PIPE
        except OSError as error:
            abandon_standard_output()
            place = f": {str(error.filename)!r}" if error.filename else ""
            status, message = BAD_DATA, f"{error.strerror or error}{place}."
        else:
            return 0
    print(f"Error: {printable(message)}", file=sys.stderr)
    return status


def _left_over(words: Sequence[str]) -> str:
    if all(map(isfile, words)):
        return "FILE is one table. For several files, quote a pattern: 'parts/*.csv'."
    return (
        f"{' '.join(words)!r} belongs to no option. Name the option, as in --target NAME; "
        "write a list as a,b; and put quotes around a value with spaces."
    )


def _version() -> str:
    from importlib.metadata import version

    return version("gaintree")


def _app(arguments: Sequence[str]) -> App:
    app = App(
        name="gaintree",
        help="Information gain and the trees built on it.\n\n"
        "Try: gaintree train example:play_tennis --algorithm id3",
        help_format="markdown",
        version=_version,
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
        print_error=False,
        exit_on_error=False,
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        # A command's own help page shows its docstring, not the summary.
        text = None if name in arguments[:1] else summary
        app.command(f"gaintree.cli.{name}:{name}", help=text, sort_key=place)
    return app
