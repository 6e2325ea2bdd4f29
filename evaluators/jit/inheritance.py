"""Compiles `super().method(...)`, by rewriting it as a call of the parent's function on `self`."""

import dis
from types import CodeType, ModuleType
from typing import Any

from numba.core import ir
from numba.core.ir_utils import get_definition, guard
from numba.core.rewrites import Rewrite, register_rewrite


class Parents(ModuleType):
    """Stands for `super` in one method. Its attributes are the parent classes' compiled methods."""


def without_super_instructions(code: CodeType) -> CodeType:
    """From Python 3.12, `super().name(...)` has an instruction that numba lacks.

    It and the three before it become two: the global `_super_name`, and `self`.
    """
    steps, content, names = list(dis.get_instructions(code)), bytearray(code.co_code), [*code.co_names]
    for first, cell, last in zip(steps, steps[1:], steps[3:], strict=False):
        is_plain_call = last.opname == "LOAD_SUPER_ATTR" and (last.arg or 0) & 3 == 1
        if is_plain_call and (first.argval, cell.argval) == ("super", "__class__") and len(names) < 128:
            content[first.offset + 1] = len(names) << 1
            names.append(f"_super_{last.argval}")
            for offset in (cell.offset, last.offset, last.offset + 2):  # the last is its cache
                content[offset : offset + 2] = dis.opmap["NOP"], 0
    return code.replace(co_code=bytes(content), co_names=tuple(names))


@register_rewrite("before-inference")
class _CallParent(Rewrite):
    def match(self, function: Any, block: Any, *_: Any) -> bool:
        self.function, self.block = function, block
        return any(self._calls_super(call) for call in block.find_exprs("call"))

    def apply(self) -> Any:
        block = self.block
        for statement in list(block.find_insts(ir.Assign)):
            if self._calls_super(statement.value):
                statement.value = statement.value.func
                self._pass_self(statement.target)
        return block

    def _calls_super(self, call: Any) -> bool:
        is_call = isinstance(call, ir.Expr) and call.op == "call"
        called = guard(get_definition, self.function, call.func) if is_call else None
        return isinstance(called, ir.Global) and isinstance(called.value, Parents)

    def _pass_self(self, parents: Any) -> None:
        blocks = self.function.blocks.values()
        for block in blocks:
            for call in block.find_exprs("call"):
                called = guard(get_definition, self.function, call.func)
                if isinstance(called, ir.Expr) and called.op == "getattr" and called.value == parents:
                    call.args = [block.scope.get_exact(self.function.arg_names[0]), *call.args]
