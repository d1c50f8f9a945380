"""Traces each overwrite back to what the program asked for, which is where a copy belongs.

    start = (f32[64], f32[64]) tuple(init, init)
    loop = (f32[64], f32[64]) while(start), condition=more, body=step

Each write in `step` destroys the other element, so `overwrites.py` finds several overwrites there. To the
user they are one *conflict*, about `init`, and one copy before the loop mends it. The steps are:

1. Follow the links from the victim to the writer. If they cross from one element of a loop to another, the
   value that is in both elements is to blame (`_crossing`).
2. Otherwise the overwrite's own link says what forces the sharing. For a loop, the conflict is about its
   initial value if the victim or the writer is outside it.
3. Of the conflicts that one copy would mend, keep the first.
"""

from collections.abc import Hashable
from enum import Enum, auto
from itertools import pairwise

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_alias_analysis import HloAliasAnalysis, SharingCause
from hlo_lsp.analysis.hlo_value import HloValue, indices
from hlo_lsp.analysis.ordering.hlo_ordering import is_inside
from hlo_lsp.analysis.overwrites import Overwrite, overwrites
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import BODY
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.syntax.shape import Index


class WriteOrigin(Enum):
    IN_PLACE = auto()  # An operand is updated, but still needed.
    SHARED_START = auto()  # One value starts several elements of a loop.
    NEEDED_START = auto()  # The value that starts an element is needed after the loop has changed it.
    SHARED_RESULT = auto()  # A body returns one value as several elements.
    MOVED_ELEMENT = auto()  # A body returns one element as another.
    OLD_ELEMENT = auto()  # A body needs an element after it has made the next.
    BRANCHES = auto()  # The branches of a conditional return their results in one buffer.
    DONATION = auto()  # An output is written over a donated parameter.


BEFORE_LOOP = frozenset({WriteOrigin.SHARED_START, WriteOrigin.NEEDED_START})
EACH_ITERATION = frozenset({WriteOrigin.SHARED_RESULT, WriteOrigin.MOVED_ELEMENT, WriteOrigin.OLD_ELEMENT})
_ORIGINS = {
    SharingCause.IN_PLACE: WriteOrigin.IN_PLACE,
    SharingCause.LOOP: WriteOrigin.OLD_ELEMENT,
    SharingCause.BRANCHES: WriteOrigin.BRANCHES,
    SharingCause.DONATION: WriteOrigin.DONATION,
}


class Conflict(NamedTuple):
    origin: WriteOrigin
    frame: CallFrame
    instruction: Instruction  # What forces the sharing: an in-place one, a while, a conditional or the root.
    paths: tuple[Index, ...]  # The parts of its output that are concerned.
    value: HloValue  # The one that needs a copy.
    overwrite: Overwrite  # One of the overwrites that it causes.
    moved_from: Index = ()  # For a MOVED_ELEMENT, the element that the value was before.


def conflicts(program: Program) -> list[Conflict]:
    """In text order. Use through `Program.derived`."""
    traced = program.module.revisions.follow(_trace_overwrites, program).conflicts
    # A shared callee has one text for all its call sites, and one copy mends an element.
    once: dict[Hashable, Conflict] = {}
    for found in traced.values():
        once.setdefault((found.instruction, found.paths[0], found.origin in BEFORE_LOOP), found)
    return sorted(
        once.values(), key=lambda c: (c.instruction.computation.position, c.instruction.position, c.paths)
    )


class _Traced(NamedTuple):
    aliasing: HloAliasAnalysis
    conflicts: dict[Overwrite, Conflict]


def _trace_overwrites(program: Program, earlier: _Traced | None, _: Revision) -> _Traced:
    """An overwrite has the same origin for as long as the same values share buffers."""
    known = earlier.conflicts if earlier and earlier.aliasing is program.aliasing else {}
    tracer, found = _Tracer(program), program.derived(overwrites)
    if list(known) == found:
        return _Traced(program.aliasing, known)
    traced = {each: known.get(each) or tracer.conflict(each) for each in paced(found)}
    return _Traced(program.aliasing, traced)


def written_elements(program: Program, conflict: Conflict) -> list[Index]:
    """Those of a loop's `paths` that its body changes."""
    frame, loop, values_at = conflict.frame, conflict.instruction, program.dataflow.values_at
    return [p for p in conflict.paths if values_at(frame, loop, p) != values_at(frame, loop.operands[0], p)]


class _Tracer:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._holders: dict[tuple[CallFrame, Instruction], dict[HloValue, tuple[Index, ...]]] = {}

    def conflict(self, overwrite: Overwrite) -> Conflict:
        link, victim, writer, _ = overwrite
        frame, instruction, path = link.place
        plain = Conflict(_ORIGINS[link.cause], frame, instruction, (path,), victim, overwrite)
        if link.cause is not SharingCause.IN_PLACE and (crossing := self._crossing(overwrite)):
            return crossing
        if link.cause is not SharingCause.LOOP:
            return plain
        if is_inside(victim.frame, link.place.point) and is_inside(writer.frame, link.place.point):
            return plain
        paths = self._paths(frame, instruction.operands[0], victim)
        if len(paths) > 1 and path in paths:
            return plain._replace(origin=WriteOrigin.SHARED_START, paths=paths)
        return plain._replace(origin=WriteOrigin.NEEDED_START)

    def _crossing(self, overwrite: Overwrite) -> Conflict | None:
        """Where the links from the victim to the writer go from one element of a loop to another."""
        links = self._program.aliasing.path(overwrite.victim, overwrite.writer)
        for one, other in pairwise(paced(links)):
            of_one_loop = (
                one.cause is other.cause is SharingCause.LOOP and one.place.point == other.place.point
            )
            if not of_one_loop or one.place.path == other.place.path or one.source != other.source:
                continue
            (frame, loop, _), value = one.place, one.source
            body = frame.children[loop][BODY]
            assert body.computation.root
            if len(starts := self._paths(frame, loop.operands[0], value)) > 1:
                return Conflict(WriteOrigin.SHARED_START, frame, loop, starts, value, overwrite)
            paths = self._paths(body, body.computation.root, value)
            own = (value.path,) if value.frame is body and value.instruction.kind == "parameter" else starts
            if own and (moved := tuple(path for path in paths if path != own[0])):
                return Conflict(WriteOrigin.MOVED_ELEMENT, frame, loop, moved, value, overwrite, own[0])
            if len(paths) > 1:
                return Conflict(WriteOrigin.SHARED_RESULT, frame, loop, paths, value, overwrite)
        for cause, (frame, loop, path), value, _ in paced(links):
            starts = self._paths(frame, loop.operands[0], value) if cause is SharingCause.LOOP else ()
            if starts and path not in starts:  # It came in as an element that the loop passes through.
                return Conflict(WriteOrigin.MOVED_ELEMENT, frame, loop, (path,), value, overwrite, starts[0])
        return None

    def _paths(self, frame: CallFrame, holder: Instruction, value: HloValue) -> tuple[Index, ...]:
        """Where the value is in the holder's output."""
        if (frame, holder) not in self._holders:
            found: dict[HloValue, list[Index]] = {}
            for index in paced(indices(holder)):
                for held in self._program.dataflow.values_at(frame, holder, index):
                    found.setdefault(held, []).append(index)
            self._holders[frame, holder] = {held: tuple(paths) for held, paths in found.items()}
        return self._holders[frame, holder].get(value, ())
