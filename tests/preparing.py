"""Labelled rows, from keywords as the public functions take them."""

from gaintree.read.options import AS_FOUND
from gaintree.table.memory import examples_of
from gaintree.table.roles import Roles


def prepare(data, target=None, *, reading=AS_FOUND, **roles):
    return examples_of(data, Roles(target, **roles), reading)
