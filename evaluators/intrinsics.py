"""The few operations that are spelt differently in Python and in compiled code.

These are the Python spellings; `jit.lowering` has the compiled ones.
"""

from typing import Any


def u64(value: Any) -> Any:
    """`value` modulo 2**64."""
    return int(value) & 0xFFFF_FFFF_FFFF_FFFF


def lowest_bit(word: Any) -> int:
    """The position of the lowest set bit."""
    return (int(word) & -int(word)).bit_length() - 1


def choose(condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without a branch for the processor to guess wrong."""
    return yes if condition else no


def member(objects: Any, index: Any) -> Any:
    """One of several objects of a class."""
    return objects[index]


def restore(objects: Any, index: Any, source: Any) -> None:
    """Make `objects[index]` a copy of `source`, a saved state. In Python, a function makes that copy."""
    objects[index] = source(objects[index])


def scratch(like: Any) -> Any:
    """An array like this field of a record, of any contents. It lasts until the caller returns."""
    return like.copy()


def wipe(record: Any) -> None:
    """Set every field of a record to zero."""
    record.wipe()


def signed(value: Any) -> Any:
    """An unsigned number as a signed one. An array stays as it is."""
    return value


def generator_over(stream: Any) -> Any:
    """A numpy generator that draws from a stream of `streams.py`. Only compiled code calls it."""
    raise NotImplementedError


class Provided:
    """An attribute that a subclass, or an object, is free to replace with one of its own."""

    def __init__(self, in_python: Any, compiled: Any = None) -> None:
        self.in_python, self.fget = in_python, compiled or in_python

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else self.in_python(instance)
