"""A compiled controller as a function of numbers, which Python and compiled simulators both call.

They reach it through one address, so neither is compiled again for another kind of controller.
Numbers travel in a table: a row for each input, and then one for each output.
"""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, errors
from numba.core.typing import signature

from islands.evaluators.intrinsics import member
from islands.evaluators.jit import kernels

_TABLE = types.CPointer(types.float64)


class RuleType(types.Callable):
    """The address of what `pin` wrote."""

    def __init__(self, inputs: int, outputs: int, whole: bool) -> None:
        self.inputs, self.outputs, self.item = inputs, outputs, types.int64 if whole else types.float64
        super().__init__(f"rule({inputs} to {outputs} {self.item})")

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        if keywords or len(args) != self.inputs:
            raise errors.TypingError(f"`rule` takes {self.inputs} inputs, by position")
        axes = max(map(_axes, args))
        one = types.Array(self.item, axes, "C") if axes else self.item
        result = one if self.outputs == 1 else types.UniTuple(one, self.outputs)
        return signature(result, *map(types.unliteral, args), recvr=self)

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        return RuleType


class _Arguments(types.UniTuple):
    """Python's arguments as floats. All that is not a number becomes NaN, as does a wrong count."""

    def __init__(self, count: int) -> None:
        super().__init__(types.float64, count)
        self.name = f"arguments({count})"


extending.register_model(RuleType)(extending.models.OpaqueModel)
extending.register_model(_Arguments)(extending.models.UniTupleModel)
extending.unbox(RuleType)(lambda kind, value, c: extending.NativeValue(c.pyapi.long_as_voidptr(value)))


@extending.unbox(_Arguments)
def _unbox_arguments(kind: _Arguments, given: Any, c: Any) -> Any:
    builder, api, nan = c.builder, c.pyapi, ir.DoubleType()(np.nan)
    numbers = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, [nan] * kind.count))
    is_sequence = api._get_function(ir.FunctionType(cgutils.int32_t, [api.pyobj]), "PySequence_Check")
    with builder.if_then(builder.icmp_signed("==", api.tuple_size(given), cgutils.intp_t(kind.count))):
        for at in range(kind.count):
            item = api.tuple_getitem(given, at)
            with builder.if_then(cgutils.is_null(builder, builder.call(is_sequence, [item]))):
                builder.store(api.float_as_double(item), cgutils.gep(builder, numbers, 0, at))
    with cgutils.if_unlikely(builder, api.c_api_error()):
        api.err_clear()
        builder.store(nan, cgutils.gep(builder, numbers, 0, 0))
    return extending.NativeValue(builder.load(numbers))


def _axes(kind: Any) -> int:
    if isinstance(kind, types.Integer | types.Float | types.Boolean):
        return 0
    if isinstance(kind, types.List | types.ListType | types.UniTuple):
        return 1 + _axes(kind.dtype)
    if isinstance(kind, types.Array) and kind.ndim:
        return kind.ndim + _axes(kind.dtype)
    raise errors.TypingError(f"`rule` is given a {kind}")


@extending.intrinsic
def pin(typer: Any, memory: Any, answer: Any, state: Any) -> Any:
    """Make `memory` a rule, which calls `answer(pointer to state, pointer to table, columns)`."""
    called = answer.get_call_type(typer, (types.CPointer(state), _TABLE, types.intp), {})

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        compiled = answer.dispatcher.overloads[called.args]
        context.add_linking_libs([compiled.library])
        function = context.declare_function(builder.module, compiled.fndesc)
        words = context.make_array(memory)(context, builder, args[0]).data
        builder.store(builder.ptrtoint(function, cgutils.intp_t), words)
        builder.store(args[2], builder.bitcast(cgutils.gep(builder, words, 1), args[2].type.as_pointer()))
        return context.get_dummy_value()

    return types.void(memory, answer, state), build


def _ask(context: Any, builder: Any, rule: Any, table: Any, columns: Any) -> None:
    words, kinds = builder.bitcast(rule, cgutils.intp_t.as_pointer()), (types.voidptr, _TABLE, types.intp)
    kind = context.call_conv.get_function_type(types.none, kinds)
    function = builder.inttoptr(builder.load(words), kind.as_pointer())
    state = builder.bitcast(cgutils.gep(builder, words, 1), cgutils.voidptr_t)
    status, _ = context.call_conv.call_function(builder, function, types.none, kinds, (state, table, columns))
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)


@extending.intrinsic
def _complete(_: Any, rule: Any, table: Any, columns: Any) -> Any:
    return types.void(rule, _TABLE, types.intp), lambda context, builder, _, args: _ask(
        context, builder, *args
    )


@extending.lower_builtin(RuleType, RuleType, types.VarArg(types.Any))
def _call(context: Any, builder: Any, called: Any, args: Any) -> Any:
    (rule, *kinds), result = called.args, called.return_type
    lower = _on_arrays if any(map(_axes, kinds)) else _on_numbers
    outputs = lower(context, builder, rule, args[0], list(zip(args[1:], kinds, strict=True)))
    return outputs[0] if rule.outputs == 1 else context.make_tuple(builder, result, outputs)


def _on_numbers(context: Any, builder: Any, rule: RuleType, address: Any, inputs: Any) -> list[Any]:
    table = cgutils.alloca_once(builder, ir.DoubleType(), rule.inputs + rule.outputs)
    for at, (value, kind) in enumerate(inputs):
        builder.store(context.cast(builder, value, kind, types.float64), cgutils.gep(builder, table, at))
    _ask(context, builder, address, table, cgutils.intp_t(1))
    outputs = (builder.load(cgutils.gep(builder, table, rule.inputs + at)) for at in range(rule.outputs))
    return [context.cast(builder, value, types.float64, rule.item) for value in outputs]


def _on_arrays(context: Any, builder: Any, rule: RuleType, address: Any, inputs: Any) -> list[Any]:
    def call(function: Any, result: Any, *args: Any) -> tuple[Any, Any]:
        values, kinds = zip(*args, strict=True)
        return context.compile_internal(builder, function, result(*kinds), values), result

    def number(value: int) -> tuple[Any, Any]:
        return cgutils.intp_t(value), types.intp

    axes, item = max(_axes(kind) for _, kind in inputs), rule.item
    shape = cgutils.pack_array(builder, [cgutils.intp_t(1)] * axes), types.UniTuple(types.intp, axes)
    for one in inputs:
        shape = call(
            lambda shape, one: np.broadcast_shapes(shape, np.asarray(one).shape), shape[1], shape, one
        )
    table = call(_new_table, types.float64[:, ::1], number(rule.inputs + rule.outputs), shape)
    for at, one in enumerate(inputs):
        call(_fill, types.none, table, number(at), one, shape)
    call(_on_table, types.none, (address, rule), table)
    row, kind = lambda table, at, shape: table[at].astype(item).reshape(shape), types.Array(item, axes, "C")
    outputs = [call(row, kind, table, number(rule.inputs + at), shape)[0] for at in range(rule.outputs)]
    context.nrt.decref(builder, table[1], table[0])
    return outputs


def _new_table(rows: int, shape: Any) -> Any:
    columns = 1
    for length in shape:
        columns *= length
    return np.empty((rows, columns))


def _fill(table: Any, row: int, values: Any, shape: Any) -> None:
    for column, value in enumerate(np.broadcast_to(np.asarray(values), shape).flat):
        table[row, column] = value


def _on_table(rule: Any, table: Any) -> None:
    _complete(rule, table.ctypes, table.shape[1])


def _on_arguments(rule: Any, arguments: Any) -> Any:
    for value in arguments:
        if value != value:
            return None
    return rule(*arguments)


def _play(episodes: Any, rule: Any, key: Any, stage: int) -> Any:
    return member(episodes, 0)._islands_play(rule, key, stage)


def _of_type(kind: Any) -> Any:
    return SimpleNamespace(_numba_type_=kind)


@cache
def entries(rule: RuleType) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """For Python: (address, inputs), which gives None unless all are numbers; and (address, table)."""
    return (
        kernels.compiled(_on_arguments, (_of_type(rule), _of_type(_Arguments(rule.inputs))), nogil=False),
        kernels.compiled(_on_table, (_of_type(rule), np.empty((1, 1)))),
    )


def episode_entry(episode: kernels.Packed, rule: RuleType) -> Callable[..., Any]:
    """The object's `_islands_play`, for Python: (address, key, stage)."""
    entry = kernels.compiled(_play, (episode, _of_type(rule), np.uint64(0), 0), _nrt=True)
    plain = None, episode.records, episode.shared
    return lambda address, key, stage: entry(plain, address, key, stage)
