"""Which value is at each place, and where each value goes: XLA's HloDataflowAnalysis in SSA form.

Nothing is computed ahead. The value at a place is found by walking back to its definition, and a
value's positions and uses by walking forward, so a question costs what lies near its answer.
Memos only ever receive finished results, so work may be cancelled or shared between threads.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from hlo_lsp.analysis.calls import ASYNC, CallFrame, CallTree
from hlo_lsp.analysis.dataflow import phis
from hlo_lsp.analysis.dataflow.unchanged_state import UnchangedState
from hlo_lsp.analysis.dataflow.user_index import UserIndex
from hlo_lsp.analysis.hlo_value import HloPosition, HloUse, HloValue, indices, make
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir import routes
from hlo_lsp.ir.handoffs import BODY, FORWARDING, SAME_BUFFER, Edge, Handoff, Handoffs
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.routes import shape_at
from hlo_lsp.syntax.shape import Index

_BRANCHING = opcodes_with(Trait.BRANCHES)
_READING_TOP_LEVEL = opcodes_with(Trait.READS_TOP_LEVEL)
_UNDEFINING = FORWARDING | {"parameter"}
_NEVER_DEFINING = Handoffs(Edge.ELEMENT, Edge.CALL, Edge.BARRIER, Edge.MARKER).opcodes
_FINISHING = opcodes_with(Trait.DONE) - opcodes_with(Trait.START)
_ROUTED = Handoffs(Edge.BITCAST, Edge.TRANSFER).opcodes | {"copy"}  # They have no callee and no phi.
_HANDING_ON_WHOLE = FORWARDING - _READING_TOP_LEVEL  # The others at most hand on a tuple's elements.
# A long walk remembers one place in this many, which keeps later ones short and the memo small.
_STRIDE = 8
_SHAPE = attrgetter("shape")
_SHALLOW = 16  # Levels of tuples. Real programs have far fewer.
# A short text can stand for huge tuples, by leaving shapes out or by calling a computation many times.
MOST_UNWRITTEN_ELEMENTS = 1_000_000


_Place = tuple[CallFrame, Instruction, Index]  # As an `HloPosition`,
_Use = tuple[CallFrame, Instruction, int, Index]  # and as an `HloUse`.


class Trace(NamedTuple):
    positions: list[HloPosition]  # The defining one first.
    uses: list[HloUse]


class HloDataflowAnalysis:
    def __init__(self, calls: CallTree) -> None:
        self.calls = calls
        self.users = UserIndex()
        self._origins: dict[tuple[CallFrame, Instruction, Index], HloValue] = {}
        self._phis: dict[HloValue, HloValue] = {}
        self._choices: dict[HloValue, tuple[HloValue, ...]] = {}
        self._traces: dict[HloValue, Trace] = {}
        self._replaced: dict[tuple[CallFrame, Instruction, Index], bool] = {}
        self._defined: dict[object, list[Index]] = {}
        self.unchanged = UnchangedState()

    def values_at(self, frame: CallFrame, instruction: Instruction, index: Index = ()) -> Sequence[HloValue]:
        """Almost always one value: several only behind a tuple-select, and none where XLA has none."""
        if instruction.kind not in _UNDEFINING:
            return (make(HloValue, (frame, instruction, index, False)),)
        origin = self._origin(frame, instruction, index)
        if not origin.is_phi:
            return () if index and _holds_nothing(instruction, index) else (origin,)
        if not _is_choice(origin):
            return (self._simplified(origin),)
        return sorted(set(map(self._simplified, self._candidates(origin))), key=lambda value: value.order)

    def defined_by(self, frame: CallFrame, instruction: Instruction) -> list[HloValue]:
        kind = instruction.kind
        if kind not in _UNDEFINING or (kind == "parameter" and not frame.sites):
            return [make(HloValue, (frame, instruction, index, False)) for index in indices(instruction)]
        if kind == "tuple":
            return [make(HloValue, (frame, instruction, (), False))]
        if kind in _NEVER_DEFINING or (kind == "parameter" and not _may_be_phi(frame, instruction)):
            return []
        if kind not in _ROUTED and kind not in ASYNC:
            return self._first_held_by(frame, instruction)
        # What these define depends on shapes alone, and a model repeats them.
        children = frame.children.get(instruction)
        result = children and children[0].computation.root
        shapes = instruction.shape, result and result.shape, *map(_SHAPE, instruction.operands)
        key = kind, routes.permutes_in_place(instruction), shapes
        paths = self._defined.get(key)
        if paths is None:
            paths = self._defined[key] = [value.path for value in self._first_held_by(frame, instruction)]
        return [make(HloValue, (frame, instruction, path, False)) for path in paths]

    def _first_held_by(self, frame: CallFrame, instruction: Instruction) -> list[HloValue]:
        return [
            value
            for index in paced(indices(instruction))
            for value in self.values_at(frame, instruction, index)
            if value.instruction is instruction and value.frame is frame and value.path == index
        ]

    def values(self) -> Iterator[HloValue]:
        """Frame by frame, and in text order. Raises `Refused` if there are too many to visit."""
        if (count := self._unwritten_elements()) > MOST_UNWRITTEN_ELEMENTS:
            raise Refused(
                f"This module's tuples have {count:,} more elements than its text shows, once shapes are "
                f"inferred and calls are expanded. The limit is {MOST_UNWRITTEN_ELEMENTS:,}"
            )
        for frame in paced(self.calls.frames):
            for instruction in paced(frame.computation.instructions):
                kind, shape = instruction.kind, instruction.shape
                is_leaf = not (shape and shape.is_tuple)
                if is_leaf and (kind not in _UNDEFINING or kind == "copy"):
                    yield make(HloValue, (frame, instruction, (), False))
                elif kind not in _NEVER_DEFINING and not (is_leaf and kind == "bitcast"):
                    yield from self.defined_by(frame, instruction)

    def _unwritten_elements(self) -> int:
        count = 0
        for computation, frames in self.calls.frames_of.items():
            for instruction in paced(computation.instructions):
                if (shape := instruction.shape) and shape.is_tuple:
                    count += (shape.subshape_count - 1) * (len(frames) - (instruction.declared is not None))
        return count

    def positions(self, value: HloValue) -> list[HloPosition]:
        """Every place that holds the value, the defining one first."""
        return self.trace(value).positions

    def uses(self, value: HloValue) -> list[HloUse]:
        """As XLA counts them, which includes calls, loops and roots that only hand the value on.

        `RealUses.reads` has the instructions that really read it.
        """
        return self.trace(value).uses

    def is_live_out(self, value: HloValue) -> bool:
        """Whether it is part of the outermost computation's result."""
        root = self.calls.root.computation.root
        return any(place.instruction is root for place in self.positions(value))

    def inputs(self, phi: HloValue) -> list[HloValue]:
        """The values that a phi merges; for a loop the initial one first."""
        merged = dict.fromkeys(map(self._simplified, self._raw_inputs(phi)))
        return [value for value in merged if value != phi]

    def is_replaced(self, frame: CallFrame, loop: Instruction, index: Index) -> bool:
        """Whether the body returns a value that is made inside it, so that the element's phis are needed.

        This settles most elements without a search among phis. False only means that it is not that plain.
        """
        known = self._replaced.get((frame, loop, index))
        if known is not None:
            return known
        nest = []  # The value may come out of an inner loop, and out of one inside that.
        while known is None:
            nest.append((frame, loop, index))
            body = frame.children[loop][BODY]
            assert body.computation.root
            frame, loop, index, is_phi = self._origin(body, body.computation.root, index)
            if self.calls.merged or not body.contains(frame) or (is_phi and loop.kind != "while"):
                known = False
            else:
                known = self._replaced.get((frame, loop, index)) if is_phi else True
        for place in nest:
            self._replaced[place] = known
        return known

    # Backward.

    def _origin(self, frame: CallFrame, instruction: Instruction, index: Index) -> HloValue:
        """The definition, or the nearest place with several sources as a phi."""
        marks, steps = [], 0
        while (kind := instruction.kind) in _UNDEFINING:
            steps += 1
            if steps > _STRIDE:
                if origin := self._origins.get((frame, instruction, index)):
                    break
                if steps % (_STRIDE if len(index) <= _SHALLOW else _STRIDE * len(index)) == 1:
                    marks.append((frame, instruction, index))
                    checkpoint()
            # All but the last three cases only make `_sources` quicker.
            site = frame.site if kind == "parameter" and len(frame.sites) == 1 else None
            if kind == "get-tuple-element":
                instruction, index = instruction.operands[0], (instruction.number, *index)
            elif kind == "tuple" and index and index[0] < len(instruction.operands):
                instruction, index = instruction.operands[index[0]], index[1:]
            elif kind == "bitcast" and not index:
                instruction = instruction.operands[0]
            elif kind == "copy" and not index:
                origin = make(HloValue, (frame, instruction, index, False))
                break
            elif site and site.caller.kind == "call" and instruction.number < len(site.caller.operands):
                frame, instruction = site.frame, site.caller.operands[instruction.number]
            elif kind == "call" and (children := frame.children.get(instruction)):
                frame = children[0]
                assert frame.computation.root
                instruction = frame.computation.root
            elif (site and site.caller.kind == "while") or _is_loop(frame, instruction):
                outer, loop = (site.frame, site.caller) if site else (frame, instruction)
                if not self.unchanged.has(loop, index):
                    origin = make(HloValue, (frame, instruction, index, True))
                    break
                frame, instruction = outer, loop.operands[0]
            elif origin := self._origins.get((frame, instruction, index)):
                break
            elif len(sources := _sources(frame, instruction, index)) == 1:
                frame, instruction, index = sources[0]
            else:
                origin = make(HloValue, (frame, instruction, index, bool(sources)))
                marks.append((frame, instruction, index))
                break
        else:
            origin = make(HloValue, (frame, instruction, index, False))
        if marks:
            self._origins.update(dict.fromkeys(marks, origin))
        return origin

    def _raw_sources(self, phi: HloValue) -> list[HloValue]:
        return [self._origin(*source) for source in _sources(*phi.place)]

    def _candidates(self, origin: HloValue) -> tuple[HloValue, ...]:
        """A tuple-select makes no phi: it holds all that it may choose."""
        if not _is_choice(origin):
            return (origin,)
        if origin not in self._choices:
            found: dict[HloValue, None] = {}
            pending, seen = [origin], set()
            while pending:
                checkpoint()
                value = pending.pop()
                if not _is_choice(value) or value in self._choices:
                    found.update(dict.fromkeys(self._choices.get(value, (value,))))
                elif value not in seen:
                    seen.add(value)
                    pending += reversed(self._raw_sources(value))
            self._choices[origin] = tuple(found)
        return self._choices[origin]

    def _raw_inputs(self, phi: HloValue) -> list[HloValue]:
        return [value for origin in self._raw_sources(phi) for value in self._candidates(origin)]

    def _simplified(self, value: HloValue) -> HloValue:
        if not value.is_phi:
            return value
        frame, instruction, index, _ = value
        if instruction.kind == "parameter" and frame.site:
            frame, instruction, _ = frame.site
        if instruction.kind == "while" and self.is_replaced(frame, instruction, index):
            return value
        if value not in self._phis:
            self._phis.update(phis.simplify(value, self._raw_inputs, self._phis))
        return self._phis[value]

    # Forward.

    def trace(self, value: HloValue) -> Trace:
        """`follow`, remembered unless it leads deep into tuples, whose indices can take gigabytes."""
        found = self._traces.get(value)
        if found is None:
            places, uses = self.follow(value)
            found = make(Trace, ([make(HloPosition, p) for p in places], [make(HloUse, u) for u in uses]))
            if all(len(path) <= _SHALLOW for _, _, path in places):
                self._traces[value] = found
        return found

    def follow(self, value: HloValue) -> tuple[list[_Place], list[_Use]]:
        """For passes over all values. It gives plain tuples, which are several times quicker to make."""
        positions: list[_Place] = [(value.frame, value.instruction, value.path)]
        uses: list[_Use] = []
        at_roots: list[_Use] = []  # A root that holds the value counts as a use, though it reads nothing.
        seen, users = set(positions), self.users
        for frame, instruction, index in positions:
            if len(positions) > _STRIDE:
                checkpoint()
            root, handing_on = frame.computation.root, FORWARDING if index else _HANDING_ON_WHOLE
            onward: list[_Place] = []
            if instruction is root and frame.site:
                onward += self._back_to_caller(frame, index, value)
            for user in users.of(instruction, index) if index else instruction.users:
                kind = user.kind
                if kind == "get-tuple-element" and index:  # This and tuple only make `targets` quicker.
                    if index[0] == user.number:
                        positions.append((frame, user, index[1:]))
                    if user is root:
                        at_roots.append((frame, user, 0, index))
                    continue
                for number in users.operand_numbers(user, instruction):
                    use = frame, user, number, index
                    if kind not in handing_on:
                        uses.append(use)
                        continue
                    if kind == "tuple":
                        positions.append((frame, user, (number, *index)))
                    elif kind in _ROUTED or kind == "async-done":
                        for target in routes.forward(user, number, index):
                            onward.append((frame, user, target))
                    else:
                        onward += self._onward(use, value)
                    if kind != "tuple" and _counts_as_use(kind, number, index):
                        uses.append(use)
                    elif user is root:
                        at_roots.append(use)
            for place in onward:
                if place not in seen:
                    seen.add(place)
                    positions.append(place)
        if at_roots:
            holders = {frame for frame, holder, _ in positions if holder is frame.computation.root}
            uses += [use for use in at_roots if use[0] in holders]
        return positions, uses

    def _onward(self, use: _Use, value: HloValue) -> Sequence[_Place]:
        """Where a user hands the value on to."""
        frame, user, number, index = use
        if not self.calls.merged and (children := frame.children.get(user)):  # This only makes it quicker.
            if user.kind == "call":
                return [(children[0], user.callees[0].parameters[number], index)]
            if user.kind == "async-start" or (user.kind == "while" and self.unchanged.has(user, index)):
                return targets(use)
            if user.kind == "while" and self.is_replaced(frame, user, index):
                return []
        return self._holding(targets(use), value)

    def _back_to_caller(self, frame: CallFrame, index: Index, value: HloValue) -> Sequence[_Place]:
        """Where the value goes from a callee's result."""
        outer, caller, _ = frame.sites[0]
        if not self.calls.merged:  # This only makes it quicker.
            if caller.kind == "call":
                return [(outer, caller, index)]
            if caller.kind == "async-start" and _is_leaf(value):
                # A link whose result is not bound yet has an empty tuple in its place.
                return list(filter(_is_leaf, returned(frame, index)))
            if caller.kind == "while" and (
                self.unchanged.has(caller, index) or self.is_replaced(outer, caller, index)
            ):
                return []
        return self._holding(returned(frame, index), value)

    def _holding(self, places: list[HloPosition], value: HloValue) -> list[HloPosition]:
        """Leaves out those where a phi takes the value's place."""
        return [
            each
            for each in places
            if not _may_be_phi(each.frame, each.instruction) or value in self.values_at(*each)
        ]


def stays_put(value: HloValue) -> bool:
    """Whether only its own instruction holds it, so that each user is a use. `follow` is then not needed."""
    frame, instruction, path, _ = value
    handing_on = FORWARDING if path else _HANDING_ON_WHOLE
    for user in instruction.users:
        if user.kind in handing_on and (user.kind not in _FINISHING or routes.forward(user, 0, path)):
            return False
    return instruction is not frame.computation.root


def _sources(frame: CallFrame, instruction: Instruction, index: Index) -> list[HloPosition]:
    if instruction.kind != "parameter":
        callees = frame.callees(instruction)
        return _in_frames(frame, instruction, SAME_BUFFER.sources(instruction, index, callees))
    found = []
    for outer, caller, slot in frame.sites:
        found += _in_frames(outer, caller, SAME_BUFFER.passed(caller, slot, instruction.number, index))
    return found


def targets(use: _Use) -> list[HloPosition]:
    """Where a part of an operand goes next."""
    frame, user, number, index = use
    return _in_frames(frame, user, SAME_BUFFER.targets(user, number, index, frame.callees(user)))


def returned(frame: CallFrame, index: Index) -> list[HloPosition]:
    """Where a part of a callee's result goes next."""
    found = []
    for outer, caller, slot in frame.sites:
        found += _in_frames(outer, caller, SAME_BUFFER.returned(caller, slot, index))
    return found


def _in_frames(frame: CallFrame, caller: Instruction, handoffs: list[Handoff]) -> list[HloPosition]:
    return [
        make(HloPosition, (frame if slot is None else frame.children[caller][slot], instruction, index))
        for instruction, index, slot in handoffs
    ]


def _is_leaf(place: HloPosition | HloValue) -> bool:
    shape = shape_at(place.instruction, place.path)
    return shape is not None and not shape.is_tuple


def _is_loop(frame: CallFrame, instruction: Instruction) -> bool:
    return instruction.kind == "while" and instruction in frame.children


def _may_be_phi(frame: CallFrame, instruction: Instruction) -> bool:
    """Anywhere else, a place holds whatever is sent to it."""
    if instruction.kind == "parameter":
        return len(frame.sites) > 1 or (frame.site is not None and frame.site.caller.kind == "while")
    return instruction.kind in _BRANCHING or instruction.kind in ASYNC


def _holds_nothing(instruction: Instruction, index: Index) -> bool:
    """XLA gives no value to the table of a collective-permute-start's operands."""
    shape = index == (0,) and instruction.kind == "collective-permute-start" and shape_at(instruction, index)
    return bool(shape and shape.is_tuple)


def _is_choice(value: HloValue) -> bool:
    return value.is_phi and value.instruction.kind == "tuple-select"


def _counts_as_use(kind: str, number: int, index: Index) -> bool:
    if kind in _READING_TOP_LEVEL:
        return not index
    if kind == "tuple-select":
        return number == 0 or not index
    return kind != "domain"
