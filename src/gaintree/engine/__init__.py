"""Kernels are written in Python, compiled by Numba when the wheel is built, and loaded without it.

Mark a function that Python calls with `@entry`, and those that it calls with `@kernel` or
`@inner_loop`. All belong in a module named `kernels.py` or a package named `kernels`, which is
where the build looks. A kernel allocates nothing, returns no lone array and checks no bounds. It
runs without the GIL.
"""

from gaintree.engine.entries import entry, inner_loop, kernel

__all__ = ["entry", "inner_loop", "kernel"]
