"""Compiles a kernel as a whole.

numba optimises every function and makes machine code of it, and then does both again in each caller that
inlines it. Here a kernel's helpers stay LLVM's intermediate code until the kernel links them all.
"""

from copy import copy
from functools import cached_property
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.core.environment import lookup_environment

_BY_ADDRESS = codegen.RuntimeLinker.PREFIX


class Pipeline(compiler.CompilerBase):
    """For kernels and, with `no_cpython_wrapper`, for their helpers."""

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        ours = {typed_passes.NativeLowering: _Lowering}
        manager.passes = [(ours.get(step, step), name) for step, name in manager.passes]
        manager.finalize()
        return [manager]


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "islands_lowering"

    def run_pass(self, state: Any) -> bool:
        is_helper = state.flags.no_compile = state.flags.no_cpython_wrapper
        kind = _Piece if is_helper else _Whole
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        super().run_pass(state)
        if is_helper:
            state.cr = state.cr._replace(cfunc=_entry_point())
            state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


def _entry_point() -> Any:
    """numba finds a callee by this. It must be a built-in function unlike any other, and is never called."""
    return list[None]().copy


class _Piece(codegen.JITCodeLibrary):
    """One helper's code, without that of the functions that it calls."""

    environments: list[Any]  # of one from the disk: numba holds them only weakly

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        if _counts_references(module):
            super()._optimize_functions(module)

    def finalize(self) -> None:
        self._finalized = True

    def callees(self) -> list[Any]:
        found = list(dict.fromkeys(self._linking_libraries))
        for library in found:  # which grows meanwhile
            if isinstance(library, _Piece):
                found += [one for one in dict.fromkeys(library._linking_libraries) if one not in found]
        return found

    @cached_property
    def merged(self) -> Any:
        """A module with all that it calls, which is private there: names are unique only in one process."""
        module = self._final_module.clone()
        own = {function.name for function in module.functions if not function.is_declaration}
        for library in self.callees():
            module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        # numba loads each callee's address, to no purpose.
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_aggressive_dce_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, self._codegen._pass_builder())
        return module

    def stands_alone(self) -> bool:
        """Would it work in another process? Not with an address in it."""
        addresses = _BY_ADDRESS, "numba.dynamic.globals"
        return not any(variable.name.startswith(addresses) for variable in self.merged.global_variables)


class _Whole(_Piece):
    def finalize(self) -> None:
        self._linking_libraries = self.callees()
        codegen.JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        module = self._final_module
        # Functions that call each other do so through addresses, which numba fills in only when it compiles.
        for name in [one.name for one in module.global_variables if one.name.startswith(_BY_ADDRESS)]:
            callee = name.removeprefix(_BY_ADDRESS)
            text = f'declare void @"{callee}"() @"{name}" = constant ptr @"{callee}"'
            module.link_in(binding.parse_assembly(text))
            module.get_global_variable(name).linkage = "internal"
        for _ in range(2):
            passes, builder = self._codegen._module_pass_manager(slp_vectorize=True)
            passes.run(module, builder)
            # numba drops needless counting of references last, and what that frees takes another round.
            if not _counts_references(module):
                break


def _counts_references(module: Any) -> bool:
    """Only users' code does. Left in, it can take twice as long as their environment."""
    return any(function.name.startswith("NRT_") for function in module.functions)


def reduced(result: Any) -> tuple[Any, ...]:
    """A piece with all that it calls, to be pickled."""
    module, description = result.library.merged, copy(result.fndesc)
    description.typemap = description.calltypes = None
    environments = (lookup_environment(variable.name) for variable in module.global_variables)
    kept = [one for one in environments if one is not None and one.can_cache()]
    return module.as_bitcode(), description, result.signature, kept


def rebuilt(context: Any, bitcode: bytes, description: Any, signature: Any, environments: list[Any]) -> Any:
    library = _Piece(context.codegen(), description.qualname)
    library._final_module, library.environments = binding.parse_bitcode(bitcode), environments
    library.finalize()
    return compiler.compile_result(
        typing_context=context.typing_context,
        target_context=context,
        entry_point=_entry_point(),
        library=library,
        signature=signature,
        objectmode=False,
        fndesc=description,
    )
