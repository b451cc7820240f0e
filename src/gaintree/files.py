"""Writing files so that a failure or a slip loses nothing."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import EACCES, EISDIR, ENOENT
from pathlib import Path

from gaintree.errors import UsageError

PathLike = str | os.PathLike[str]

# C4.5 keeps one table in several files, and naming any of them reads the others.
_C45_SUFFIXES = (".names", ".data", ".test")


def expanded(path: PathLike) -> Path:
    """With `~` as the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own can raise)


def check_output(output: PathLike, *inputs: PathLike | None) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is an input."""
    path = expanded(output)
    if path.is_dir():
        raise _os_error(EISDIR, output)
    if not Path(os.path.realpath(path)).parent.is_dir() and not path.exists():
        raise _os_error(ENOENT, path.parent)
    if not path.is_file():
        return
    if not os.access(path, os.W_OK):
        raise _os_error(EACCES, output)
    for source in filter(None, inputs):
        if any(os.path.samestat(path.stat(), read) for read in _files_read(os.fspath(source))):
            raise UsageError(f"{os.fspath(output)!r} is an input. Write to another file.")


@contextmanager
def replacing(output: PathLike) -> Iterator[Path]:
    """A path to write to. It takes the place of `output` once the block has ended well."""
    check_output(output)
    path = expanded(output)
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device must stay one
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        draft.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise _os_error(error.errno, output) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def write_file(output: PathLike, content: str | bytes) -> None:
    """Write a whole file, text as UTF-8, or leave what was there."""
    with replacing(output) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def _files_read(source: str) -> Iterator[os.stat_result]:
    if source == "-":
        with suppress(OSError):
            yield os.fstat(0)
        return
    source = str(expanded(source))
    pattern = f"{glob.escape(source)}/**" if os.path.isdir(source) else source  # noqa: PTH112
    names = [source, *glob.glob(pattern, recursive=True)]  # noqa: PTH207 (it may be absolute)
    if (suffix := Path(source).suffix).lower() in _C45_SUFFIXES:
        stem = source.removesuffix(suffix)
        names += [stem + (end.upper() if suffix.isupper() else end) for end in _C45_SUFFIXES]
    for name in names:
        with suppress(OSError):
            yield Path(name).stat()


def _os_error(code: int, path: PathLike) -> OSError:
    return OSError(code, os.strerror(code), os.fspath(path))
