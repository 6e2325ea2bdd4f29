"""Teaches numba to treat a record and some shared arrays as an object of an ordinary class."""

import inspect
import platform
from functools import cache, reduce
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from llvmlite import binding
from numba import extending, types
from numba.core import cgutils, errors, ir
from numba.core.rewrites import Rewrite, register_rewrite
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.np.arrayobj import populate_array

from islands.evaluators import intrinsics, streams
from islands.evaluators.jit.blueprint import OPTIONS, Blueprint
from islands.evaluators.jit.explain import NotCompilable

# Types name their class by digest only, so no user's class is ever stored in numba's cache.
_BLUEPRINTS: WeakValueDictionary[str, Blueprint] = WeakValueDictionary()
_INLINE = {"jit_options": {**OPTIONS, "forceinline": True, "no_cpython_wrapper": True}, "strict": False}

if platform.machine().lower() in ("x86_64", "amd64"):
    # Or LLVM turns `choose` back into branches, which chance makes unpredictable: 1.4x the time.
    binding.set_option("islands", "-x86-cmov-converter=false")


class Shape(NamedTuple):
    """What the compiler needs to know of an object, beside its arrays' types."""

    digest: str
    shared: tuple[str, ...]  # arrays outside the record
    flags: tuple[str, ...]  # boolean arrays, which numba's records can hold only as bytes
    tuples: tuple[str, ...]  # the record holds them as arrays
    fixed: tuple[tuple[str, Any], ...]  # numbers, texts and Nones that are compiled in


class ClassType(types.Dummy):
    """Stands for a class. It has no value at run time."""

    def __init__(self, shape: Shape) -> None:
        self.digest, self.shared, self.flags, self.tuples, self.fixed = *shape[:4], dict(shape.fixed)
        super().__init__(repr(shape))


class ObjectType(types.Type):
    def __init__(self, kind: ClassType, record: Any, shared: Any) -> None:
        self.kind, self.record, self.shared = kind, record, shared
        super().__init__(f"Object({kind}, {record}, {shared})")


extending.register_model(ClassType)(extending.models.OpaqueModel)
extending.unbox(ClassType)(lambda kind, value, c: extending.NativeValue(c.context.get_dummy_value()))


@extending.register_model(ObjectType)
class _ObjectModel(extending.models.StructModel):
    def __init__(self, manager: Any, kind: ObjectType) -> None:
        super().__init__(manager, kind, [("record", types.voidptr), ("shared", kind.shared)])

    def traverse(self, builder: Any) -> list[Any]:
        return []  # nothing in it has references to count


def register(blueprint: Blueprint) -> None:
    """Make the blueprint's methods callable from the next kernel that is compiled."""
    _BLUEPRINTS[blueprint.digest] = blueprint
    for name in blueprint.methods:
        _lower_method(name)


def _method(this: ObjectType, name: str) -> Any:
    return types.Dispatcher(_BLUEPRINTS[this.kind.digest].methods[name])


@cache
def _lower_method(name: str) -> None:
    @extending.lower_builtin((ObjectType, name), ObjectType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(context, builder, _method(signature.args[0], name), signature, args)


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, this: ObjectType, name: str) -> Any:
        blueprint = _BLUEPRINTS[this.kind.digest]
        if name in this.record.fields:
            return _field_type(this, name)
        if name in this.kind.fixed:
            return types.none if this.kind.fixed[name] is None else types.unicode_type
        if name in this.kind.shared:
            return this.shared[this.kind.shared.index(name)]
        if name in blueprint.functions:
            return types.Dispatcher(blueprint.functions[name])
        if name in blueprint.properties:
            return _getter(self.context, this, name)[1].return_type
        if name not in blueprint.methods:
            raise errors.TypingError(f"self.{name} is not a number, a tuple of numbers or a numpy array")

        class Method(AbstractTemplate):
            key = (ObjectType, name)

            def generic(self, args: Any, keywords: Any) -> Any:
                plain = tuple(types.unliteral(arg) for arg in args)
                return _method(this, name).get_call_type(self.context, (this, *plain), keywords).as_method()

        return types.BoundFunction(Method, this)


def _field_type(this: ObjectType, name: str) -> Any:
    held = this.record.typeof(name)
    if not isinstance(held, types.NestedArray):
        return held
    item = types.boolean if name in this.kind.flags else held.dtype
    if name in this.kind.tuples:
        return reduce(types.UniTuple, reversed(held.shape), item)
    return types.Array(item, held.ndim, "C")


def _getter(typer: Any, this: ObjectType, name: str) -> tuple[Any, Any]:
    getter = types.Dispatcher(_BLUEPRINTS[this.kind.digest].properties[name])
    return getter, getter.get_call_type(typer, (this,), {})


def _call(context: Any, builder: Any, callee: Any, signature: Any, args: Any) -> Any:
    function = context.get_function(callee, signature)
    context.add_linking_libs(getattr(function, "libs", ()))
    return function(builder, args)


@extending.lower_getattr_generic(ObjectType)
def _get(context: Any, builder: Any, this: ObjectType, value: Any, name: str) -> Any:
    if name in this.kind.shared:
        index = this.kind.shared.index(name)
        array = context.make_helper(builder, this.shared[index], builder.extract_value(value, [1, index]))
        array.meminfo = array.meminfo.type(None)  # it outlives the kernel, so no references need counting
        return array._getvalue()
    if name in this.kind.fixed:
        held = context.typing_context.resolve_getattr(this, name)
        return context.get_constant_generic(builder, held, this.kind.fixed[name])
    if name in _BLUEPRINTS[this.kind.digest].properties and name not in this.record.fields:
        return _call(context, builder, *_getter(context.typing_context, this, name), [value])
    if name not in this.record.fields:
        return context.get_dummy_value()  # a static method: its type says which
    if name in this.kind.tuples:
        address = _address(context, builder, this, value, name)
        return context.unpack_value(builder, _field_type(this, name), address)
    record = _record(context, builder, this, value)
    return context.get_getattr(this.record, name)(context, builder, this.record, record, name)


def _record(context: Any, builder: Any, this: ObjectType, value: Any) -> Any:
    return builder.bitcast(builder.extract_value(value, 0), context.get_value_type(this.record))


def _address(context: Any, builder: Any, this: ObjectType, value: Any, name: str) -> Any:
    record, data = _record(context, builder, this, value), context.get_data_type(_field_type(this, name))
    return cgutils.get_record_member(builder, record, this.record.offset(name), data)


@register_rewrite("after-inference")
class _KeepGivenTypes(Rewrite):
    """numba casts a value to the attribute's type before `_set` sees it. Our own code counts on that."""

    def match(self, function: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        for statement in block.find_insts(ir.SetAttr):
            this = typemap[statement.target.name]
            if isinstance(this, ObjectType) and _BLUEPRINTS[this.kind.digest].foreign:
                del calltypes[statement]
                calltypes[statement] = types.void(this, typemap[statement.value.name])
        return False


@extending.lower_setattr_generic(ObjectType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    this, given = signature.args
    # Each of these would silently give another result than Python does.
    if name in this.kind.fixed or name not in this.record.fields:
        what = "is changed, but it is a text, None, a property or one of `constants`"
        raise errors.TypingError(f"self.{name} {what}")
    held = _field_type(this, name)
    if isinstance(held, types.Array):
        _require_same_array(context, builder, signature, args, name)
        return
    start = _leaves(held)[0]
    for part in _leaves(given):
        if not _fits(part, start):
            raise errors.TypingError(f"self.{name} starts as {start} but is given {part}; start it as that")
    if name in this.kind.tuples:
        address = _address(context, builder, this, args[0], name)
        context.pack_value(builder, held, context.cast(builder, args[1], given, held), address)
    else:
        record = _record(context, builder, this, args[0])
        context.get_setattr(name, types.void(this.record, given))(builder, (record, args[1]))


def _require_same_array(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    """`self.array += 1` ends by assigning the array to itself. No other array can take its place."""
    this, given = signature.args
    held = _field_type(this, name)
    complaint = f"self.{name} is replaced; write into it, as self.{name}[:] = ..."
    if given != held or not _BLUEPRINTS[this.kind.digest].foreign:
        raise errors.TypingError(complaint)
    values = _get(context, builder, this, args[0], name), args[1]
    arrays = [context.make_array(held)(context, builder, value) for value in values]
    old, new = ([array.data, *cgutils.unpack_tuple(builder, array.shape)] for array in arrays)
    for parts in zip(old, new, strict=True):
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", *parts)):
            context.call_conv.return_user_exc(builder, NotCompilable, (complaint,))


def _leaves(kind: Any) -> list[Any]:
    if isinstance(kind, types.BaseTuple):
        return [leaf for part in kind for leaf in _leaves(part)]
    return [types.unliteral(kind)]


def _fits(given: Any, held: Any) -> bool:
    if not isinstance(given, types.Number | types.Boolean):
        return False
    new, old = np.dtype(str(given)), np.dtype(str(held))
    return np.can_cast(new, old) or (new.kind in "iu" and old.kind in "iu" and old.itemsize == 8)


@extending.intrinsic
def _bind(_: Any, kind: Any, record: Any, shared: Any) -> Any:
    this = ObjectType(kind, record, shared)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = context.make_helper(builder, this)
        parts.record, parts.shared = builder.bitcast(args[1], cgutils.voidptr_t), args[2]
        return parts._getvalue()

    return this(kind, record, shared), build


@extending.intrinsic
def _copy(_: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # numba's own assignment moves a record byte by byte, and takes minutes to compile.
        cgutils.raw_memcpy(builder, *args, context.get_constant(types.intp, target.size), 1)
        return context.get_dummy_value()

    return (types.void(target, source), build) if target == source else None


@extending.intrinsic
def _zero(_: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, record.size), 0)
        return context.get_dummy_value()

    return types.void(record), build


@extending.intrinsic
def _trailing_zeros(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)


@extending.intrinsic
def _select(typer: Any, condition: Any, yes: Any, no: Any) -> Any:
    both = typer.unify_pairs(types.unliteral(yes), types.unliteral(no))
    return both(types.boolean, both, both), lambda context, builder, signature, args: builder.select(*args)


@extending.intrinsic
def _generator(_: Any, stream: Any) -> Any:
    kind, bits_kind = (
        types.NumPyRandomGeneratorType("generator"),
        types.NumPyRandomBitGeneratorType("bit_generator"),
    )

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = context.make_array(stream)(context, builder, args[0]).data
        generator, bits = context.make_helper(builder, kind), context.make_helper(builder, bits_kind)
        bits.state = bits.state_address = builder.ptrtoint(words, cgutils.intp_t)
        for at, name in enumerate(("uint64", "uint32", "double"), streams.FUNCTIONS):
            setattr(bits, f"fnptr_next_{name}", builder.load(cgutils.gep(builder, words, at)))
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()

    return kind(stream), build


@extending.overload(intrinsics.signed, **_INLINE)
def _signed(value: Any) -> Any:
    return (lambda value: np.int64(value)) if isinstance(value, types.Integer) else (lambda value: value)


@extending.overload(float, **_INLINE)
def _float_of_flag(value: Any) -> Any:
    """Users write `float(a > b)`, which numba lacks."""
    return (lambda value: 1.0 if value else 0.0) if isinstance(value, types.Boolean) else None


# Not through `_overload`: the stack memory would belong to its wrapper, and end with it.
extending.type_callable(intrinsics.scratch)(lambda _: lambda like: like)


@extending.lower_builtin(intrinsics.scratch, types.NestedArray)
def _scratch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.return_type
    array = context.make_array(kind)(context, builder)
    data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), kind.nitems)
    shape, strides = (
        [context.get_constant(types.intp, n) for n in part] for part in (kind.shape, kind.strides)
    )
    populate_array(array, data, shape, strides, kind.dtype.bitwidth // 8, meminfo=None)
    return array._getvalue()


def _overload(function: Any, compiled: Any) -> None:
    def typed(*args: Any) -> Any:
        return compiled

    typed.__signature__ = inspect.signature(compiled)  # type: ignore[attr-defined]
    extending.overload(function, **_INLINE)(typed)


_overload(intrinsics.u64, lambda value: np.uint64(value))
_overload(intrinsics.lowest_bit, lambda word: _trailing_zeros(word))
_overload(intrinsics.choose, lambda condition, yes, no: _select(condition, yes, no))
_overload(intrinsics.wipe, lambda record: _zero(record))
_overload(intrinsics.restore, lambda objects, index, source: _copy(objects[1][index], source))
_overload(intrinsics.member, lambda objects, index: _bind(objects[0], objects[1][index], objects[2]))
_overload(intrinsics.generator_over, lambda stream: _generator(stream))
