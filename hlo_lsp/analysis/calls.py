"""Gives each call site its own copy of its callee, and lays the copies out as one schedule.

JAX calls one computation from many places. Counting each site separately, as XLA does after
flattening, keeps callers from aliasing each other. Only control flow is expanded: fusions and
reducers have no buffers of their own.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import add, attrgetter, itemgetter

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.handoffs import BODY, CONDITION, async_chain
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

CONTROL_FLOW = opcodes_with(Trait.CONTROL_FLOW)
ASYNC = opcodes_with(Family.ASYNC)

# A diamond of calls doubles at each level. Sites are merged once the expansion exceeds both.
MAX_EXPANDED_INSTRUCTIONS = 100_000
MAX_EXPANSION_FACTOR = 20

_ANCHOR_POSITION = attrgetter("anchor.position")
_FIRST_STEP = itemgetter(0)
_COMPUTATION = attrgetter("computation")
_LENGTH = attrgetter("length")
_RANK = attrgetter("rank")
_RUN_START = attrgetter("run.start")
_ROOT = attrgetter("root")
_make = tuple.__new__  # Twice as quick as calling the class.


class CallSite(NamedTuple):
    """`caller.callees[slot]`, called in `frame`."""

    frame: "CallFrame"
    caller: Instruction
    slot: int

    @property
    def is_condition(self) -> bool:
        return self.caller.kind == "while" and self.slot == CONDITION


class _Layout:
    """Where a computation's callees run among its instructions. All its frames share it."""

    __slots__ = ("anchors", "callees", "length", "positions", "shifts")

    def __init__(self) -> None:
        self.callees: list[_Layout] = []  # In schedule order.
        self.anchors: list[Instruction] = []  # For each callee, the instruction that it precedes.
        self.positions: list[int] = []  # Those of the anchors.
        self.shifts = [0]  # What to add to a position, after that many callees.
        self.length = 0  # In steps, with those of the callees.

    def find_anchors(self) -> None:
        self.positions = list(map(add, map(_RUN_START, self.anchors), map(_RANK, self.anchors)))

    def count(self, computation: Computation) -> None:
        """The callees must have been counted."""
        if self.callees:
            self.shifts = list(accumulate(map(_LENGTH, self.callees), initial=0))
        self.length = self.shifts[-1] + len(computation.instructions)


class CallFrame:
    """A computation as one call site runs it."""

    __slots__ = (
        "_inner",
        "_layout",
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

    def __init__(self, computation: Computation, site: CallSite | None, number: int, layout: _Layout) -> None:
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
        self._layout = layout
        self._inner: Sequence[CallFrame] = ()  # The frames of `_layout.callees`.

    @property
    def name(self) -> str:
        """`callee`, then `callee#2` and so on."""
        return self.computation.name if self.number == 1 else f"{self.computation.name}#{self.number}"

    def step(self, instruction: Instruction) -> int:
        """When the instruction runs. A caller's step follows those of its callees."""
        position = instruction.run.start + instruction.rank  # Quicker than the property.
        layout = self._layout
        if not layout.positions:
            return self.start + position
        return self.start + position + layout.shifts[bisect_right(layout.positions, position)]

    def first_step(self, instruction: Instruction) -> int:
        """When the instruction starts: for a caller, the first step of its callees."""
        position, layout = instruction.position, self._layout
        return self.start + position + layout.shifts[bisect_right(layout.positions, position - 1)]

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
        self._layouts = {computation: _Layout() for computation in self._calls}  # Callees first.
        self._calling: list[CallFrame] = []  # The frames that have callees, callers first.
        self._written = 0  # How many instructions the computations have between them.
        self.root = self._add_frame(outermost, None)
        pending = [self._add_callees(self.root)]
        while pending:
            checkpoint()
            if child := next(pending[-1], None):
                pending.append(self._add_callees(child))
            else:
                pending.pop()
        self._count_steps(self._layouts)

    def resize(self, computations: Iterable[Computation]) -> bool:
        """Counts the steps again, after lines other than calls came or went in these.

        Sites must not be merged. If they now have to be, it returns False.
        """
        pending = list(computations)
        for computation in pending:
            self._layouts[computation].find_anchors()
        outdated = set(pending)
        for computation in pending:
            callers = self._layouts.keys() & map(_COMPUTATION, computation.callers)
            pending += callers - outdated
            outdated |= callers
        self._count_steps(sorted(outdated, key=lambda each: (each.position, not each.implicit)))
        return self.length <= _most_steps(self._written)

    def _count_steps(self, callees_first: Iterable[Computation]) -> None:
        for computation in callees_first:
            layout = self._layouts[computation]
            self._written += len(computation.instructions) - (layout.length - layout.shifts[-1])
            layout.count(computation)
        self._runs: list[_Run] = []  # By step, once asked for.
        self.length = self.root.end = self.root._layout.length
        for frame in paced(self._calling):
            first, layout = frame.start, frame._layout
            for child, position, shift in zip(frame._inner, layout.positions, layout.shifts, strict=False):
                child.start = start = first + position + shift
                child.end = start + child._layout.length

    def _add_frame(self, computation: Computation, site: CallSite | None) -> CallFrame:
        siblings = self.frames_of.setdefault(computation, [])
        frame = CallFrame(computation, site, len(siblings) + 1, self._layouts[computation])
        siblings.append(frame)
        self.frames.append(frame)
        return frame

    def _add_callees(self, frame: CallFrame) -> Iterator[CallFrame]:
        """Yields each child that has calls of its own, whose frames must come before this goes on."""
        inner: list[CallFrame] = []
        frame._inner = inner
        self._calling.append(frame)
        for anchor, chain in paced(self._calls[frame.computation]):
            caller = chain[0]
            children = [frame] * len(caller.callees)  # Each is replaced below.
            for slot in (CONDITION, BODY) if caller.kind == "while" else range(len(children)):
                callee = caller.callees[slot]
                if self.merged and callee in self.frames_of:
                    children[slot] = self.frames_of[callee][0]
                    children[slot].sites.append(CallSite(frame, caller, slot))
                    continue
                children[slot] = child = self._add_frame(callee, _make(CallSite, (frame, caller, slot)))
                inner.append(child)
                if frame.number == 1:
                    frame._layout.callees.append(child._layout)
                    frame._layout.anchors.append(anchor)
                    frame._layout.positions.append(anchor.position)
                if self._calls[callee]:
                    yield child
            for link in chain:
                frame.children[link] = children

    def schedule(self) -> list[Step]:
        """Every instruction of every frame, by step. This is text order, with callees inlined."""
        steps: list[Step] = [None] * self.length  # type: ignore[list-item]
        for frame in paced(self.frames):
            for instruction in paced(frame.computation.instructions):
                steps[frame.step(instruction)] = _make(Step, (frame, instruction))
        return steps

    def at(self, step: int) -> Step:
        """What runs at a step. A live range may end one past the last, which reads as the last."""
        step = min(step, self.length - 1)
        runs = self._runs = self._runs or self._find_runs()
        _, shift, frame = runs[bisect_right(runs, step, key=_FIRST_STEP) - 1]
        return Step(frame, frame.computation.instructions[step - shift])

    def _find_runs(self) -> list[_Run]:
        runs = [
            (frame.start + first + shift, frame.start + shift, frame)
            for frame in paced(self.frames)
            for first, end, shift in zip(
                [0, *frame._layout.positions],
                [*frame._layout.positions, None],
                frame._layout.shifts,
                strict=True,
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


def _most_steps(written: int) -> int:
    return max(MAX_EXPANDED_INSTRUCTIONS, MAX_EXPANSION_FACTOR * written)


def _is_too_large(calls: dict[Computation, list[_Call]], outermost: Computation) -> bool:
    limit = _most_steps(sum(len(computation.instructions) for computation in calls))
    sizes: dict[Computation, int] = {}
    for computation, own in calls.items():
        nested = sum(sizes[callee] for call in own for callee in call.chain[0].callees)
        sizes[computation] = min(len(computation.instructions) + nested, limit + 1)
    return sizes[outermost] > limit
