"""The analyses of one module, made when first asked for and kept until the next edit.

program = program_of(module)
frame = program.frames(instruction.computation)[0]
for value in program.dataflow.values_at(frame, instruction, index):
    program.real_uses.last(value), program.aliasing.buffer_of(value), program.live_ranges.of(value)
program.usage.peak_bytes
"""

from collections.abc import Callable
from typing import TypeVar

from hlo_lsp.analysis.alias_info import AliasInfo
from hlo_lsp.analysis.buffer_liveness import BufferLiveness
from hlo_lsp.analysis.calls import CallFrame, CallTree, outermost_caller
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis
from hlo_lsp.analysis.hlo_live_range import HloLiveRange
from hlo_lsp.analysis.ordering.hlo_ordering import HloOrdering
from hlo_lsp.analysis.peak import Usage
from hlo_lsp.analysis.real_uses import RealUses
from hlo_lsp.analysis.sharing import Sharing
from hlo_lsp.base.derived import Derived
from hlo_lsp.ir.nodes import Computation, Module

T = TypeVar("T")


class Program:
    """A computation and all that it reaches through control flow."""

    def __init__(self, outermost: Computation) -> None:
        self.module = outermost.module
        # Outside the entry of a whole module, values have no real buffers.
        self.is_entry = outermost is self.module.entry and not self.module.fragment
        self.calls = CallTree(outermost)
        self.dataflow = HloDataflowAnalysis(self.calls)
        self.in_place = AliasInfo()
        self.sharing = Sharing(self.dataflow, self.in_place)
        self.real_uses = RealUses(self.dataflow, self.sharing)
        self.ordering = HloOrdering(self.module.scheduled)
        self.interference = BufferLiveness(self.dataflow, self.ordering, self.sharing)
        self._derived = Derived()

    def frames(self, computation: Computation) -> list[CallFrame]:
        """One for each call site, in schedule order; none if control flow does not reach it."""
        return self.calls.frames_of.get(computation, [])

    def derived(self, analysis: Callable[["Program"], T]) -> T:
        """`analysis(self)`, remembered."""
        return self._derived.get(analysis, self)

    @property
    def aliasing(self) -> HloAliasAnalysis:
        return self.derived(_aliasing)

    @property
    def live_ranges(self) -> HloLiveRange:
        return self.derived(_live_ranges)

    @property
    def usage(self) -> Usage:
        """The only analysis here that visits every value."""
        return self.derived(_usage)


def _aliasing(program: Program) -> HloAliasAnalysis:
    return HloAliasAnalysis(program.dataflow, program.in_place)


def _live_ranges(program: Program) -> HloLiveRange:
    return HloLiveRange(program.dataflow, program.aliasing)


def _usage(program: Program) -> Usage:
    return Usage(program.dataflow, program.aliasing, program.live_ranges)


def _programs(module: Module) -> dict[Computation, Program]:
    return {}


def _program_from(outermost: Computation) -> Program:
    programs = outermost.module.derived(_programs)
    return programs.get(outermost) or programs.setdefault(outermost, Program(outermost))


def program_of(module: Module) -> Program | None:
    """The entry's. None if the module is only an excerpt, or has no entry, or an empty one."""
    entry = module.entry
    return _program_from(entry) if entry and entry.root and not module.fragment else None


def program_around(computation: Computation) -> Program:
    """The entry's if that reaches the computation; else that of its fusion, reducer or dead caller."""
    program = program_of(computation.module)
    if program and program.frames(computation):
        return program
    return _program_from(outermost_caller(computation))
