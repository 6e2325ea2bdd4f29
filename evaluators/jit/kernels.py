"""Runs plain Python functions as compiled kernels, on arrays, numbers and packed objects."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types
from numba.core.errors import NumbaError

from islands.evaluators.errors import InputError
from islands.evaluators.intrinsics import Provided
from islands.evaluators.jit import lowering
from islands.evaluators.jit.blueprint import OPTIONS, Blueprint
from islands.evaluators.jit.cache import compile_cached
from islands.evaluators.jit.explain import NotCompilable, explain

__all__ = ["Blueprint", "NumbaError", "Packed", "applied", "kind_of", "pack", "run", "wider"]

LINE = 64  # bytes in a cache line
_MISSING = object()
_blueprint = cache(Blueprint)
_ENTRIES: dict[tuple[Any, ...], Callable[..., Any]] = {}


class Packed(NamedTuple):
    """Objects of one class. A kernel reaches each through `intrinsics.member`."""

    blueprint: Blueprint
    records: np.ndarray
    shared: tuple[np.ndarray, ...]
    shape: lowering.Shape
    writable: bool  # may code write to the shared arrays?

    def times(self, count: int) -> "Packed":
        size = self.records.itemsize
        memory = np.empty(count * size + LINE, np.uint8)
        copies = memory[-memory.ctypes.data % LINE :][: count * size]
        copies.reshape(count, size)[:] = self.records[:1].view(np.uint8)
        return self._replace(records=copies.view(self.records.dtype))


def pack(
    thing: object,
    blueprint: Blueprint,
    constants: Collection[str],
    single: bool,
    kinds: Mapping[str, np.dtype] | None = None,
) -> Packed:
    """The numbers and arrays of `thing` that its code reads, as one record.

    Numbers among `constants` are compiled in. Arrays among them stay outside the record, shared by
    its copies; so do all arrays of a `single` object, which is never copied. `kinds` has the types
    that numbers and tuples will need later; those that `thing` does not have yet start as 0.
    """
    own: dict[str, np.ndarray] = {"(padding)": np.zeros((), np.uint8)}  # numba has no empty records
    apart: dict[str, np.ndarray] = {}
    texts: dict[str, str | None] = {}
    tuples, kinds = [], kinds or {}
    for name in sorted(blueprint.names - blueprint.methods.keys()):
        if isinstance(getattr(type(thing), name, None), property | cached_property):
            continue  # its value now is not its value later
        provided = isinstance(getattr(type(thing), name, None), Provided)
        value = vars(thing).get(name, _MISSING) if provided else getattr(thing, name, _MISSING)
        if type(value) is np.ndarray and not value.dtype.hasobject and value.ndim:
            is_shared = single or name in constants or not value.size
            (apart if is_shared else own)[name] = np.ascontiguousarray(value)
        elif name in kinds and (value is None or value is _MISSING):
            own[name] = np.zeros((), kinds[name])
            tuples += [name] * bool(own[name].ndim)
        elif (kind := kind_of(value)) is not None:
            own[name] = np.array(value, wider(kind, kinds.get(name, kind)).base)
            tuples += [name] * bool(own[name].ndim)
        elif blueprint.foreign and (value is None or type(value) is str):
            texts[name] = value
        elif provided and value is not _MISSING:  # ours must not stand in for the user's own
            raise NotCompilable(f"self.{name} is not a number, a tuple of numbers or a numpy array")
    flags = tuple(name for name, value in own.items() if value.ndim and value.dtype == bool)
    own |= {name: own[name].view(np.uint8) for name in flags}
    records = np.zeros(1, _layout(tuple((name, value.dtype, value.shape) for name, value in own.items())))
    records[0] = tuple(own.values())
    fixed = tuple((name, value.item()) for name, value in own.items() if name in constants and not value.ndim)
    shape = lowering.Shape(blueprint.digest, tuple(apart), flags, tuple(tuples), (*fixed, *texts.items()))
    return Packed(blueprint, records, tuple(apart.values()), shape, single)


@cache
def _layout(fields: tuple[tuple[str, np.dtype, tuple[int, ...]], ...]) -> np.dtype:
    """Small fields share a few cache lines, and each large one starts its own, as vector loads prefer."""
    kinds = {name: np.dtype((kind, shape)) for name, kind, shape in fields}
    offsets, end = {}, 0
    for name in sorted(kinds, key=lambda name: kinds[name].itemsize):
        boundary = LINE if kinds[name].itemsize >= LINE else kinds[name].alignment
        offsets[name] = end + -end % boundary
        end = offsets[name] + kinds[name].itemsize
    parts = {"names": list(kinds), "formats": list(kinds.values()), "offsets": list(map(offsets.get, kinds))}
    return np.dtype(parts | {"itemsize": end + -end % LINE}, align=True)  # type: ignore[call-overload]


def kind_of(value: Any) -> np.dtype | None:
    """The type that holds a number, or a plain tuple of numbers or of such tuples, all of one shape."""
    if type(value) is tuple:
        parts = [kind_of(part) for part in value]
        known = [part for part in parts if part is not None]
        if len(known) < len(parts) or len({part.shape for part in known}) != 1:
            return None
        return np.dtype((reduce(wider, known).base, (len(value), *known[0].shape)))
    if isinstance(value, int | float | np.number | np.bool_):
        kind = np.asarray(value).dtype
        return None if kind.hasobject else kind
    return None


def wider(one: np.dtype, other: np.dtype) -> np.dtype:
    """The type, of the first one's shape, that holds both. Unlike in numpy, two integers give an integer."""
    both = np.promote_types(one.base, other.base)
    mixed = both.kind == "f" and {one.base.kind, other.base.kind} == {"i", "u"}
    return np.dtype((np.uint64 if mixed else both, one.shape))


def run(kernel: Callable[..., Any], *args: Any) -> Any:
    """Call `kernel`, compiled for these arguments. It cannot allocate, so hand it its outputs."""
    return applied(kernel, args)()


def applied(kernel: Callable[..., Any], args: tuple[Any, ...], *later: Any) -> Callable[..., Any]:
    """`kernel` with its first arguments given. It takes the rest, which are like `later`, with no look-up."""
    plain = [(None, arg.records, arg.shared) if type(arg) is Packed else arg for arg in args]
    key = (kernel, *map(_describe, (*args, *later)))
    if key not in _ENTRIES:
        _ENTRIES[key] = compiled(kernel, (*args, *later))
    return partial(_ENTRIES[key], *plain)


def _describe(arg: Any) -> Any:
    """Tells types apart, much faster than numba does."""
    if type(arg) is Packed:
        return arg.shape, arg.records.dtype, *map(_describe, arg.shared)
    return (arg.dtype, arg.ndim, arg.flags.c_contiguous) if isinstance(arg, np.ndarray) else type(arg)


def _type(arg: Any) -> Any:
    if type(arg) is Packed:
        kind = lowering.ClassType(arg.shape)
        shared = [typeof(array).copy(readonly=not arg.writable) for array in arg.shared]
        return types.Tuple([kind, _type(arg.records), types.Tuple(shared)])
    # Arrays from Ray are read-only, which would compile everything twice. Whoever writes, copies first.
    return typeof(arg).copy(readonly=False) if isinstance(arg, np.ndarray) else typeof(arg)


def compiled(kernel: Callable[..., Any], args: tuple[Any, ...], **options: Any) -> Callable[..., Any]:
    """Or load it from disk. Raises NumbaError where numba cannot."""
    for arg in args:
        if type(arg) is Packed:
            lowering.register(arg.blueprint)
    own = _blueprint(kernel)
    return compile_cached(
        own.function, own.digest, tuple(map(_type, args)), **OPTIONS | {"nogil": True} | options
    )


def require_compilable(what: str, function: Callable[..., Any], *args: Any) -> str:
    """Refuse a user's function, with its line, unless a controller could call it on such arguments.

    The result is what the function returns: "number", "none" or "other".
    """
    try:
        compiled = Blueprint(type("Holder", (), {"call": staticmethod(function)}), ["call"], checked=True)
        compiled.functions["call"].compile(tuple(map(typeof, args)))
    except Exception as error:  # numba has many ways to refuse
        raise InputError(f"{what} cannot be compiled: {explain(error)}") from None
    returned = compiled.functions["call"].nopython_signatures[0].return_type
    is_number = isinstance(returned, types.Integer | types.Float | types.Boolean)
    return "number" if is_number else "none" if returned == types.none else "other"
