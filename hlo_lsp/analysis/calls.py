"""Gives each call site its own copy of its callee, and lays the copies out as one schedule.

JAX calls one computation from many places. Counting each site separately, as XLA does after
flattening, keeps callers from aliasing each other. Only control flow is expanded: fusions and
reducers have no buffers of their own.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import Final, NamedTuple

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.handoffs import BODY, CONDITION, async_chain
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

CONTROL_FLOW: Final = opcodes_with(Trait.CONTROL_FLOW)
ASYNC: Final = opcodes_with(Family.ASYNC)

# A diamond of calls doubles at each level. Sites are merged once the expansion exceeds both.
MAX_EXPANDED_INSTRUCTIONS: Final = 100_000
MAX_EXPANSION_FACTOR: Final = 20

_ANCHOR_POSITION: Final = attrgetter("anchor.position")
_FIRST_STEP: Final = itemgetter(0)
_ROOT: Final = attrgetter("root")
_make = tuple.__new__  # Twice as quick as calling the class.


class CallSite(NamedTuple):
    """`caller.callees[slot]`, called in `frame`."""

    frame: "CallFrame"
    caller: Instruction
    slot: int

    @property
    def is_condition(self) -> bool:
        return self.caller.kind == "while" and self.slot == CONDITION


class CallFrame:
    """A computation as one call site runs it."""

    __slots__ = (
        "_anchors",
        "_shifts",
        "_skip",
        "children",
        "computation",
        "depth",
        "end",
        "number",
        "site",
        "sites",
        "start",
    )

    def __init__(self, computation: Computation, site: CallSite | None, number: int) -> None:
        self.computation = computation
        self.site = site  # None for the outermost frame.
        self.sites = [site] if site else []  # More than one only where sites are merged.
        self.number = number  # Among the frames of its computation, from 1, in schedule order.
        self.depth: int = site.frame.depth + 1 if site else 0
        self._skip: CallFrame = site.frame._skip_for_child() if site else self
        self.start = 0  # Its first step, which may be a callee's.
        self.end = 0  # One past its last step.
        # By caller, in the order of `callees`. Every link of an async chain is a caller.
        self.children: dict[Instruction, list[CallFrame]] = {}
        self._anchors: list[int] = []  # The positions of the instructions that callees precede.
        self._shifts = [0]  # What to add to a position, after that many anchors.

    @property
    def name(self) -> str:
        """`callee`, then `callee#2` and so on."""
        return self.computation.name if self.number == 1 else f"{self.computation.name}#{self.number}"

    def step(self, instruction: Instruction) -> int:
        """When the instruction runs. A caller's step follows those of its callees."""
        position = instruction.run.start + instruction.rank  # Quicker than the property.
        return position + self._shifts[bisect_right(self._anchors, position) if self._anchors else 0]

    def first_step(self, instruction: Instruction) -> int:
        """When the instruction starts: for a caller, the first step of its callees."""
        position = instruction.position
        return position + self._shifts[bisect_right(self._anchors, position - 1)]

    def callees(self, caller: Instruction) -> Sequence[Computation]:
        """Those that have frames here. Each link of an async chain has the callee of its start."""
        children = self.children.get(caller)
        if not children:
            return ()
        return [children[0].computation] if caller.kind in ASYNC else caller.callees

    def contains(self, other: "CallFrame") -> bool:
        """Whether `other` is this frame, or is called from it at any depth."""
        return self.start <= other.start and other.end <= self.end

    def toward(self, other: "CallFrame") -> CallSite | None:
        """The call in the innermost frame around both that leads to this one. None if this is that frame."""
        frame, site = self, None
        while not frame.contains(other):
            if frame._skip.contains(other):
                site = frame.site
                assert site
                frame = site.frame
            else:
                frame = frame._skip
        return site

    def _skip_for_child(self) -> "CallFrame":
        """Myers's jump pointers: two equal jumps make one, so any caller is a logarithmic number away."""
        skip = self._skip
        return skip._skip if self.depth - skip.depth == skip.depth - skip._skip.depth else self

    def __repr__(self) -> str:
        return f"<frame {self.name}>"


class Step(NamedTuple):
    frame: CallFrame
    instruction: Instruction

    @property
    def name(self) -> str:
        return f"{self.frame.name}/{self.instruction.name}"


class _Call(NamedTuple):
    anchor: Instruction  # The callees run just before it.
    chain: list[Instruction]  # The caller, then the updates and done of an async one.


# Instructions of one frame with no callee between them: their first step, and what to add to a position.
_Run = tuple[int, int, CallFrame]


class CallTree:
    """The frames that one computation, usually the entry, reaches through control flow."""

    def __init__(self, outermost: Computation) -> None:
        self._calls = _find_calls(outermost)
        self.merged = _is_too_large(self._calls, outermost)  # If so, one frame a computation.
        self.frames: list[CallFrame] = []  # Callers before callees, else in schedule order.
        self.frames_of: dict[Computation, list[CallFrame]] = {}  # In schedule order.
        self.root = self._add_frame(outermost, None)
        self.count_steps()

    @property
    def must_merge(self) -> bool:
        return _is_too_large(self._calls, self.root.computation)

    def count_steps(self) -> None:
        """Unless sites are merged, this may be done again after lines other than calls come or go."""
        self._runs: list[_Run] = []  # By step, once asked for.
        pending = [self._lay_out(self.root)]
        while pending:
            checkpoint()
            if child := next(pending[-1], None):
                pending.append(self._lay_out(child))
            else:
                pending.pop()
        self.length = self.root.end

    def _add_frame(self, computation: Computation, site: CallSite | None) -> CallFrame:
        siblings = self.frames_of.setdefault(computation, [])
        frame = CallFrame(computation, site, len(siblings) + 1)
        siblings.append(frame)
        self.frames.append(frame)
        return frame

    def _lay_out(self, frame: CallFrame) -> Iterator[CallFrame]:
        """Yields each child that has calls of its own, to be laid out before this goes on."""
        shift = frame.start
        frame._anchors, frame._shifts = [], [shift]
        for anchor, chain in paced(self._calls[frame.computation]):
            caller, position = chain[0], anchor.position
            known = frame.children.get(caller)
            children = known or [frame] * len(caller.callees)  # Each is replaced below.
            for slot in (CONDITION, BODY) if caller.kind == "while" else range(len(children)):
                callee = caller.callees[slot]
                if self.merged and callee in self.frames_of:
                    children[slot] = self.frames_of[callee][0]
                    children[slot].sites.append(CallSite(frame, caller, slot))
                    continue
                if not known:
                    children[slot] = self._add_frame(callee, _make(CallSite, (frame, caller, slot)))
                child = children[slot]
                child.start = shift + position
                if self._calls[callee]:
                    yield child
                else:
                    child._shifts = [child.start]
                    child.end = child.start + len(callee.instructions)
                shift += child.end - child.start
            if not known:
                for link in chain:
                    frame.children[link] = children
            frame._anchors.append(position)
            frame._shifts.append(shift)
        frame.end = shift + len(frame.computation.instructions)

    def schedule(self) -> list[Step]:
        """Every instruction of every frame, by step. This is text order, with callees inlined."""
        steps: list[Step] = [None] * self.length  # type: ignore[list-item]
        for frame in paced(self.frames):
            for instruction in paced(frame.computation.instructions):
                steps[frame.step(instruction)] = Step(frame, instruction)
        return steps

    def at(self, step: int) -> Step:
        """What runs at a step. A live range may end one past the last, which reads as the last."""
        step = min(step, self.length - 1)
        runs = self._runs = self._runs or self._find_runs()
        _, shift, frame = runs[bisect_right(runs, step, key=_FIRST_STEP) - 1]
        return Step(frame, frame.computation.instructions[step - shift])

    def _find_runs(self) -> list[_Run]:
        runs = [
            (first + shift, shift, frame)
            for frame in paced(self.frames)
            for first, end, shift in zip(
                [0, *frame._anchors], [*frame._anchors, None], frame._shifts, strict=True
            )
            if first != end
        ]
        return sorted(runs, key=_FIRST_STEP)


def outermost_caller(computation: Computation) -> Computation:
    """Follow control flow up to the entry, a fusion, a reducer, or something that nothing calls."""
    while caller := next((c for c in computation.callers if _is_expanded(c)), None):
        computation = caller.computation
    return computation


def _is_expanded(caller: Instruction) -> bool:
    return caller.kind in CONTROL_FLOW and bool(caller.callees) and all(map(_ROOT, caller.callees))


def _find_calls(outermost: Computation) -> dict[Computation, list[_Call]]:
    """The calls of each computation that is reached; callees come before their callers."""
    found: dict[Computation, list[_Call]] = {}
    pending: list[tuple[Computation, list[_Call] | None]] = [(outermost, None)]
    while pending:
        computation, calls = pending.pop()
        if calls is not None:
            found[computation] = calls
        elif computation not in found:
            callers = [i for i in paced(computation.instructions) if i.kind in CONTROL_FLOW]
            if not callers:
                found[computation] = []
                continue
            calls = sorted(map(_call_of, filter(_is_expanded, callers)), key=_ANCHOR_POSITION)
            pending.append((computation, calls))
            callees = dict.fromkeys(callee for caller in calls for callee in caller.chain[0].callees)
            pending += [(callee, None) for callee in callees]
    return found


def _call_of(caller: Instruction) -> _Call:
    if caller.kind != "async-start":
        return _make(_Call, (caller, [caller]))
    chain = async_chain(caller)
    return _Call(next((link for link in chain if _is_bound(link, caller.callees[0])), chain[-1]), chain)


def _is_bound(link: Instruction, callee: Computation) -> bool:
    """An async operation can run once its state holds every operand and the result."""
    operands, result = link.shape and link.shape.at((0,)), link.shape and link.shape.at((1,))
    expected = callee.root and callee.root.shape
    has_operands = operands and len(operands.elements) == len(callee.parameters)
    return bool(has_operands and result and expected and result.bare is expected.bare)


def _is_too_large(calls: dict[Computation, list[_Call]], outermost: Computation) -> bool:
    written = sum(len(computation.instructions) for computation in calls)
    limit = max(MAX_EXPANDED_INSTRUCTIONS, MAX_EXPANSION_FACTOR * written)
    sizes: dict[Computation, int] = {}
    for computation, own in calls.items():
        nested = sum(sizes[callee] for call in own for callee in call.chain[0].callees)
        sizes[computation] = min(len(computation.instructions) + nested, limit + 1)
    return sizes[outermost] > limit
