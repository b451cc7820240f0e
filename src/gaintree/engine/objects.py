"""Object files: where they are kept, how they are checked, and how they are loaded.

A wheel has them all. One that is missing, stale or damaged is built into the user's cache.
"""

import ctypes
import hashlib
import os
import platform
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from gaintree.errors import GainTreeError
from gaintree.notices import notice

# Takes an entry's referents and its arguments. Gives NotImplemented for a wrong argument.
Door = Callable[[tuple[object, ...], tuple[object, ...]], Any]

SHIPPED = Path(__file__).with_name("compiled")
# What the code is compiled for, and the instructions that each needs beyond the platform's own.
# The last runs anywhere. All give the same results, since no float operation is ever reordered.
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_V3 = ("avx2", "bmi", "bmi2", "cx16", "f16c", "fma", "lzcnt", "movbe", "popcnt", "sse4.2", "xsave")
PROCESSORS = {"x86-64-v3": _V3, "x86-64": ()} if _IS_X86 else {"generic": ()}
# All that machine code calls in Python. Each is in the stable ABI.
PYTHON_API = (
    *("PyBool_FromLong", "PyErr_Occurred", "PyEval_RestoreThread", "PyEval_SaveThread"),
    *("PyFloat_AsDouble", "PyFloat_FromDouble", "PyLong_AsLongLong", "PyLong_FromLongLong"),
    *("PyObject_IsTrue", "PyObject_RichCompareBool", "PyTuple_GetItem", "PyTuple_Size"),
    *("PyType_IsSubtype", "Py_IncRef"),
)

_DIGEST_BYTES = 32
_DOOR = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)
_lock = threading.Lock()


@cache
def best_processor() -> str:
    from llvmlite import binding

    features = binding.get_host_cpu_features() if _IS_X86 else {}
    return next(name for name, needed in PROCESSORS.items() if all(map(features.get, needed)))


def file_name(name: str, fingerprint: str, processor: str) -> str:
    return f"{name}-{fingerprint}-{sys.platform}-{platform.machine()}-{processor}.o"


def symbol(name: str, fingerprint: str) -> str:
    return f"{name}_{fingerprint}".replace(".", "_")


def read(path: Path) -> bytes | None:
    """The machine code, unless the file is not the very one that was written under this name."""
    with suppress(OSError):
        content = path.read_bytes()
        digest, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        if digest == _digest(path, code):
            return code
    return None


def write(path: Path, code: bytes) -> None:
    from gaintree.files import write_file

    write_file(path, _digest(path, code) + code)


def load(name: str, fingerprint: str) -> Door:
    from llvmlite import binding

    with _lock:
        linker, door = _linker(), symbol(name, fingerprint)
        if not linker.get_function_address(door):
            file = file_name(name, fingerprint, best_processor())
            code = read(SHIPPED / file) or _cached_or_built(name, file)
            linker.add_object_file(binding.ObjectFileRef.from_data(code))
            linker.finalize_object()
        return _DOOR(linker.get_function_address(door))


def target_machine(processor: str) -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    relocation = "static" if _IS_X86 else "default"  # as LLVM's own JIT needs
    return target.create_target_machine(processor, opt=3, reloc=relocation, jit=True)


def _digest(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


@cache
def _linker() -> Any:
    from llvmlite import binding

    for name in PYTHON_API:
        binding.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
    machine = target_machine(best_processor())
    return binding.create_mcjit_compiler(binding.parse_assembly(""), machine)


def _cached_or_built(name: str, file: str) -> bytes:
    folder = _cache_folder()
    if code := read(folder / file):
        return code
    notice("Compiling the parts of the engine that are missing or out of date, in up to a minute.")
    # In a process of its own, which the user's settings for Numba cannot reach.
    build = [sys.executable, "-m", "gaintree.engine.build", str(folder), name]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    ended = subprocess.run(build, env=os.environ | paths, capture_output=True, check=False)
    if code := read(folder / file):
        return code
    error = GainTreeError(f"The engine lacks {name}, and could not build it. Reinstall gaintree.")
    error.add_note(ended.stderr.decode(errors="replace"))
    raise error


@cache
def _cache_folder() -> Path:
    from platformdirs import user_cache_path

    folder = user_cache_path("gaintree", appauthor=False)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else Path(_temporary_folder().name)


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """Removed when the program ends."""
    return tempfile.TemporaryDirectory(prefix="gaintree-")
