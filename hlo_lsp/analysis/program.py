"""The analyses of one module, made when first asked for and brought up to date after an edit.

program = program_of(module)
frame = program.frames(instruction.computation)[0]
for value in program.dataflow.values_at(frame, instruction, index):
    program.real_uses.last(value), program.aliasing.buffer_of(value), program.live_ranges.of(value)
program.usage.peak_bytes
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from hlo_lsp.analysis.alias_info import AliasInfo
from hlo_lsp.analysis.buffer_liveness import BufferLiveness
from hlo_lsp.analysis.calls import CallFrame, CallTree, outermost_caller
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis
from hlo_lsp.analysis.ordering.hlo_ordering import HloOrdering
from hlo_lsp.analysis.real_uses import RealUses
from hlo_lsp.analysis.sharing import Sharing
from hlo_lsp.base.derived import Derived
from hlo_lsp.ir.handoffs import FORWARDING
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.revisions import Meaning, Revision, meaning

if TYPE_CHECKING:
    from hlo_lsp.analysis.hlo_live_range import HloLiveRange
    from hlo_lsp.analysis.peak import Sweep
    from hlo_lsp.analysis.spans import Spans

T = TypeVar("T")


class Program:
    """A computation and all that it reaches through control flow."""

    def __init__(self, outermost: Computation, earlier: "Program | None" = None) -> None:
        """It takes over the calls, buffers and order of an `earlier` one, which must still hold."""
        self.module = outermost.module
        # Outside the entry of a whole module, values have no real buffers.
        self.is_entry = outermost is self.module.entry and not self.module.fragment
        self.calls: CallTree = earlier.calls if earlier else CallTree(outermost)
        self.dataflow = HloDataflowAnalysis(self.calls)
        self.in_place = AliasInfo()
        self.sharing = Sharing(self.dataflow, self.in_place)
        self.real_uses = RealUses(self.dataflow, self.sharing)
        self.ordering: HloOrdering = earlier.ordering if earlier else HloOrdering(self.module.scheduled)
        self.interference = BufferLiveness(self.dataflow, self.ordering, self.sharing)
        self._derived = Derived()
        if earlier:
            self._derived.put(alias_analysis, earlier.aliasing)

    def frames(self, computation: Computation) -> list[CallFrame]:
        """One for each call site, in schedule order; none if control flow does not reach it."""
        return self.calls.frames_of.get(computation, [])

    def derived(self, analysis: Callable[["Program"], T]) -> T:
        """`analysis(self)`, remembered. It outlives a rename, so it may hold no name, metadata or line."""
        return self._derived.get(analysis, self)

    def ready(self, analysis: Callable[["Program"], T]) -> T | None:
        """`derived`, if that takes no time."""
        return self._derived.ready(analysis)

    @property
    def aliasing(self) -> HloAliasAnalysis:
        return self.derived(alias_analysis)

    @property
    def live_ranges(self) -> "HloLiveRange":
        return self.derived(_live_ranges)

    @property
    def spans(self) -> "Spans":
        """The only analysis here that visits every value."""
        return self.derived(_spans)

    @property
    def usage(self) -> "Sweep":
        return self.derived(_usage)


def alias_analysis(program: Program) -> HloAliasAnalysis:
    return HloAliasAnalysis(program.dataflow, program.in_place)


def _live_ranges(program: Program) -> "HloLiveRange":
    from hlo_lsp.analysis.hlo_live_range import HloLiveRange

    return HloLiveRange(program.dataflow, program.aliasing)


def _spans(program: Program) -> "Spans":
    from hlo_lsp.analysis.peak import spans_of

    return spans_of(program.dataflow, program.aliasing, program.live_ranges)


def _usage(program: Program) -> "Sweep":
    from hlo_lsp.analysis.peak import Sweep

    return Sweep(program.spans.sizes, program.spans.starts, program.spans.ends, program.calls.length)


def _programs(module: Module) -> dict[Computation, Program]:
    return {}


def program_of(module: Module) -> Program | None:
    """The entry's. None if the module is only an excerpt, or has no entry, or an empty one."""
    entry = module.entry
    return module.derived(_up_to_date) if entry and entry.root and not module.fragment else None


def _up_to_date(module: Module) -> Program:
    return module.revisions.follow(_update, module)


def _update(module: Module, earlier: Program | None, revision: Revision) -> Program:
    assert module.entry
    return (earlier and _followed(earlier, revision)) or Program(module.entry)


def _followed(earlier: Program, revision: Revision) -> Program | None:
    """None if the edit may hand a value on in another way, or changes which values share a buffer."""
    edited = {each.computation for each in revision.changed}.union(revision.new_roots)
    if edited <= revision.unconnected() and not revision.has_other_header(earlier.module):
        return earlier
    if revision.has_other_header(earlier.module, "input_output_alias"):
        return None
    aliasing, in_place = earlier.ready(alias_analysis), AliasInfo()
    if not aliasing or earlier.calls.merged or any(map(earlier.frames, revision.new_roots)):
        return None
    changed = changes_in(earlier.calls, revision)
    for instruction, before in changed.items():
        if before and not _only_computes(before):
            return None
        pairs = [] if instruction in revision.removed else in_place.pairs(instruction)
        if pairs != aliasing.forcing.get(instruction, []):
            return None
        updated = [pair.operand_number for pair in pairs]
        if before and any(before.operands[n] is not instruction.operands[n] for n in updated):
            return None
        if instruction in revision.removed:
            continue
        if not _only_computes(meaning(instruction)):
            return None
        if before and before.shape is not instruction.shape:
            return None
    resized = {each.computation for each, before in changed.items() if not before or each in revision.removed}
    if resized and not earlier.calls.resize(resized):
        return None
    for instruction, before in changed.items():
        old = {*before.operands, *before.control_predecessors} if before else set()
        new = {*instruction.operands, *instruction.control_predecessors}
        reachability = earlier.ordering.reachability.get(instruction.computation)
        if reachability and (old != new or not before or instruction in revision.removed):
            reachability.update(instruction, lost=bool(old - new), gained=bool(new - old))
    return Program(earlier.calls.root.computation, earlier)


def changes_in(calls: CallTree, revision: Revision) -> dict[Instruction, Meaning | None]:
    """Those of instructions that run as steps. A change inside a fusion counts as one of the fusion."""
    changed = {
        each: before for each, before in revision.changed.items() if each.computation in calls.frames_of
    }
    inner = {each.computation for each in revision.changed} | revision.new_roots.keys()
    pending = list(inner)
    for computation in pending:
        for fusion in (caller for caller in computation.callers if caller.kind == "fusion"):
            if fusion.computation in calls.frames_of:
                changed.setdefault(fusion, meaning(fusion))
            if fusion.computation not in inner:
                inner.add(fusion.computation)
                pending.append(fusion.computation)
    return changed


def _only_computes(what: Meaning) -> bool:
    if what.kind == "copy":
        return bool(what.shape and what.shape.is_array)
    return what.kind not in FORWARDING and what.kind != "parameter" and "channel_id" not in what.attributes


def program_around(computation: Computation) -> Program:
    """The entry's if that reaches the computation; else that of its fusion, reducer or dead caller."""
    program = program_of(computation.module)
    if program and program.frames(computation):
        return program
    programs, outermost = computation.module.derived(_programs), outermost_caller(computation)
    return programs.get(outermost) or programs.setdefault(outermost, Program(outermost))
