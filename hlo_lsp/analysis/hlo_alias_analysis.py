"""Which values must share a buffer: XLA's HloAliasAnalysis.

Few instructions force sharing, so buffers are built from those alone. Any other value gets a
buffer of its own when it is asked about.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache

from hlo_lsp.analysis.alias_info import MAY_BE_IN_PLACE, AliasInfo, InPlacePair
from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue, indices, make
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import input_output_aliases
from hlo_lsp.ir.handoffs import BODY
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.routes import shape_at
from hlo_lsp.syntax.shape import Index

_BRANCHING = opcodes_with(Trait.BRANCHES)
_FORCING = MAY_BE_IN_PLACE | opcodes_with(Trait.BRANCHES)


class SharingCause(Enum):
    IN_PLACE = auto()
    LOOP = auto()
    BRANCHES = auto()
    DONATION = auto()  # `input_output_alias`


# Looking up a member of an enum is slow.
_IN_PLACE, _LOOP, _DONATION = SharingCause.IN_PLACE, SharingCause.LOOP, SharingCause.DONATION


class SharingLink(NamedTuple):
    """Why two values share a buffer.

    `place` is the output of the in-place instruction, while or conditional, or the entry's root, and
    `target` is the value there. `source` is the operand, what the loop or a branch hands over, or the
    donated parameter.
    """

    cause: SharingCause
    place: HloPosition
    source: HloValue
    target: HloValue

    def other_than(self, value: HloValue) -> HloValue:
        return self.target if self.source == value else self.source


# The links from several sources to one target, after a number that gives their order.
_Join = tuple[int, SharingCause, HloPosition, Sequence[HloValue], HloValue]
# Each value's distance from the first, and the link that leads toward it.
_Tree = dict[HloValue, tuple[int, SharingLink | None]]


class HloBuffer:
    """Values that occupy the same memory. Buffers of one `HloAliasAnalysis` compare by identity."""

    __slots__ = ("_bytes", "joins", "values")

    def __init__(self, values: list[HloValue]) -> None:
        self.values = values  # By the step of their instruction.
        self.joins: list[_Join] = []
        self._bytes: int | None = None

    @property
    def bytes(self) -> int:
        if self._bytes is None:
            self._bytes = max([value.bytes for value in self.values])
        return self._bytes

    def __repr__(self) -> str:
        return f"<buffer of {self.values[0].name}>"


class HloAliasAnalysis:
    def __init__(self, dataflow: HloDataflowAnalysis, in_place: AliasInfo) -> None:
        self._dataflow = dataflow
        self.donated: set[HloValue] = set()  # The entry's parameters that an output may overwrite.
        # In-place instructions with their pairs, and loops and conditionals.
        self.forcing: dict[Instruction, list[InPlacePair]] = {}
        self.updates: set[tuple[HloValue, HloValue]] = set()  # An operand, and what is written over it.
        self._buffers: dict[HloValue, HloBuffer] = {}
        self._join_count = 0
        self._links_in = cache(_links_by_value)  # Most buffers are never asked why they are shared.
        self._join_instructions(in_place)
        self._join_donations()
        self._tree_from = cache(self._spanning_tree)
        self.shared = list(dict.fromkeys(self._buffers.values()))  # Those with several values.
        for buffer in paced(self.shared):
            buffer.values.sort(key=_order)

    def buffer_of(self, value: HloValue) -> HloBuffer:
        return self._buffers.get(value) or self._buffers.setdefault(value, HloBuffer([value]))

    def first_of(self, value: HloValue) -> HloValue:
        """The value that names its buffer."""
        buffer = self._buffers.get(value)
        return buffer.values[0] if buffer else value

    def is_shared(self, value: HloValue) -> bool:
        buffer = self._buffers.get(value)
        return buffer is not None and len(buffer.values) > 1

    def links(self, value: HloValue) -> list[SharingLink]:
        """Those that have the value at either end."""
        return self._links_in(self._buffers[value])[value] if self.is_shared(value) else []

    def path(self, first: HloValue, second: HloValue) -> list[SharingLink]:
        """Links that lead from one value to another in the same buffer."""
        tree = self._tree_from(self._buffers[first].values[0])
        up: list[SharingLink] = []
        down: list[SharingLink] = []
        while first != second:
            (depth, link), (other_depth, other_link) = tree[first], tree[second]
            if link and depth >= other_depth:
                up.append(link)
                first = link.other_than(first)
            elif other_link:
                down.append(other_link)
                second = other_link.other_than(second)
        return up + down[::-1]

    def _spanning_tree(self, start: HloValue) -> _Tree:
        tree: _Tree = {start: (0, None)}
        found = [start]
        for value in found:
            checkpoint()
            depth = tree[value][0] + 1
            for link in self.links(value):
                if (other := link.other_than(value)) not in tree:
                    tree[other] = depth, link
                    found.append(other)
        return tree

    def _join(self, cause: SharingCause, place: HloPosition, sources: Sequence[HloValue]) -> None:
        for target in self._dataflow.values_at(*place):
            self._link(cause, place, sources, target)

    def _link(
        self, cause: SharingCause, place: HloPosition, sources: Sequence[HloValue], target: HloValue
    ) -> None:
        buffers, buffer = self._buffers, None
        for source in sources:
            if source == target:
                continue
            if buffer is None:
                buffer = self.buffer_of(target)
            if (other := buffers.get(source)) is not None:
                buffer = self._merged(buffer, other)
            else:
                buffers[source] = buffer
                buffer.values.append(source)
            if cause is _IN_PLACE:
                self.updates.add((source, target))
        if buffer is not None:
            buffer.joins.append((self._join_count, cause, place, sources, target))
            self._join_count += 1

    def _merged(self, one: HloBuffer, other: HloBuffer) -> HloBuffer:
        if one is other:
            return one
        larger, smaller = (one, other) if len(one.values) > len(other.values) else (other, one)
        larger.values += smaller.values
        larger.joins += smaller.joins
        for value in smaller.values:
            self._buffers[value] = larger
        return larger

    def _join_instructions(self, in_place: AliasInfo) -> None:
        values_at = self._dataflow.values_at
        for computation, frames in self._dataflow.calls.frames_of.items():
            for instruction, pairs in paced(_forcing(computation, in_place)):
                self.forcing[instruction] = pairs
                for frame in paced(frames):
                    for number, inner, output in paced(pairs):
                        place = make(HloPosition, (frame, instruction, output))
                        self._join(_IN_PLACE, place, values_at(frame, instruction.operands[number], inner))
                    if not pairs and instruction in frame.children:
                        join = self._join_loop if instruction.kind == "while" else self._join_branches
                        join(frame, instruction)

    def _join_loop(self, frame: CallFrame, loop: Instruction) -> None:
        dataflow, values_at, children = self._dataflow, self._dataflow.values_at, frame.children[loop]
        body, root = children[BODY], children[BODY].computation.root
        assert root
        parameters = [(child, each) for child in children for each in child.computation.parameters]
        are_whole = all(parameter.kind == "parameter" for _, parameter in parameters)
        for index in paced(indices(loop)):
            if dataflow.unchanged.has(loop, index):
                continue
            place = make(HloPosition, (frame, loop, index))
            sources = [*values_at(frame, loop.operands[0], index), *values_at(body, root, index)]
            if are_whole and dataflow.is_replaced(frame, loop, index):  # Each place then has its own phi.
                for child, parameter in parameters:
                    sources.append(make(HloValue, (child, parameter, index, True)))
                self._link(_LOOP, place, sources, make(HloValue, (frame, loop, index, True)))
            else:
                sources += [value for each in parameters for value in values_at(*each, index)]
                self._join(_LOOP, place, sources)

    def _join_branches(self, frame: CallFrame, conditional: Instruction) -> None:
        roots = [(child, root) for child in frame.children[conditional] if (root := child.computation.root)]
        for index in paced(indices(conditional)):
            sources = [value for each in roots for value in self._dataflow.values_at(*each, index)]
            self._join(SharingCause.BRANCHES, HloPosition(frame, conditional, index), sources)

    def _join_donations(self) -> None:
        frame = self._dataflow.calls.root
        entry, root = frame.computation, frame.computation.root
        if entry is not entry.module.entry or root is None:
            return
        aliases = input_output_aliases(entry.module)
        parameters = {parameter.number: parameter for parameter in entry.parameters} if aliases else {}
        for output, number, inner, *_ in paced(aliases):
            parameter = parameters.get(number)
            if parameter and shape_at(parameter, inner) and shape_at(root, output):
                self.donated.add(given := make(HloValue, (frame, parameter, inner, False)))
                self._join(_DONATION, make(HloPosition, (frame, root, output)), [given])


def _links_by_value(buffer: HloBuffer) -> dict[HloValue, list[SharingLink]]:
    links: dict[HloValue, list[SharingLink]] = {value: [] for value in buffer.values}
    for _, cause, place, sources, target in paced(sorted(buffer.joins)):
        for source in sources:
            if source != target:
                links[target].append(link := make(SharingLink, (cause, place, source, target)))
                links[source].append(link)
    return links


def _order(value: HloValue) -> tuple[int, Index]:
    frame, instruction, path, _ = value
    return frame.step(instruction), path


def _forcing(computation: Computation, in_place: AliasInfo) -> list[tuple[Instruction, list[InPlacePair]]]:
    """Loops and conditionals, and in-place instructions with their pairs."""
    candidates = [i for i in paced(computation.instructions) if i.kind in _FORCING]
    if not candidates:
        return []
    found = zip(candidates, map(in_place.pairs, paced(candidates)), strict=True)
    return [(i, pairs) for i, pairs in found if pairs or i.kind in _BRANCHING]
