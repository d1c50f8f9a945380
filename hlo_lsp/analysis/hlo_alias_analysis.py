"""Which values must share a buffer: XLA's HloAliasAnalysis.

Few instructions force sharing, so buffers are built from those alone. Any other value gets a
buffer of its own when it is asked about.
"""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from hlo_lsp.analysis.alias_info import MAY_BE_IN_PLACE, AliasInfo, InPlacePair
from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue, indices, make
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.attributes import input_output_aliases
from hlo_lsp.ir.handoffs import BODY, passes_through
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.routes import shape_at

_FORCING = MAY_BE_IN_PLACE | {"while", "conditional"}
_ORDER = attrgetter("order")


class Cause(Enum):
    IN_PLACE = auto()
    LOOP = auto()
    BRANCHES = auto()
    DONATION = auto()  # `input_output_alias`


class Link(NamedTuple):
    """Why two values share a buffer.

    `place` is the output of the in-place instruction, while or conditional, or the entry's root, and
    `target` is the value there. `source` is the operand, what the loop or a branch hands over, or the
    donated parameter.
    """

    cause: Cause
    place: HloPosition
    source: HloValue
    target: HloValue

    def other_than(self, value: HloValue) -> HloValue:
        return self.target if self.source == value else self.source


# Each value's distance from the first, and the link that leads toward it.
_Tree = dict[HloValue, tuple[int, Link | None]]


class HloBuffer:
    """Values that occupy the same memory. Buffers of one `HloAliasAnalysis` compare by identity."""

    __slots__ = ("bytes", "values")

    def __init__(self, values: list[HloValue]) -> None:
        self.values = values  # By the step of their instruction.
        self.bytes: int = values[0].bytes if len(values) == 1 else max(value.bytes for value in values)

    def __repr__(self) -> str:
        return f"<buffer of {self.values[0].name}>"


class HloAliasAnalysis:
    def __init__(self, dataflow: HloDataflowAnalysis, in_place: AliasInfo) -> None:
        self._dataflow = dataflow
        self.donated: set[HloValue] = set()  # The entry's parameters that an output may overwrite.
        self.forcing: set[Instruction] = set()  # In-place instructions, loops and conditionals.
        self.links: dict[HloValue, list[Link]] = {}  # By either end.
        for link in (*self._of_instructions(in_place), *self._of_donations()):
            self.links.setdefault(link.source, []).append(link)
            self.links.setdefault(link.target, []).append(link)
        self._buffers: dict[HloValue, HloBuffer] = {}
        self._tree_from = cache(self._spanning_tree)
        self.shared: list[HloBuffer] = []  # Those with several values.
        for value in self.links:
            if value not in self._buffers:
                self._add_buffer(value)

    def _add_buffer(self, value: HloValue) -> None:
        _, _, source, target = self.links[value][0]
        is_pair = len(self.links[source]) == len(self.links[target]) == 1
        buffer = HloBuffer(sorted((source, target) if is_pair else self._spanning_tree(value), key=_ORDER))
        self.shared.append(buffer)
        self._buffers.update(dict.fromkeys(buffer.values, buffer))

    def buffer_of(self, value: HloValue) -> HloBuffer:
        return self._buffers.get(value) or self._buffers.setdefault(value, HloBuffer([value]))

    def path(self, first: HloValue, second: HloValue) -> list[Link]:
        """Links that lead from one value to another in the same buffer."""
        tree = self._tree_from(self._buffers[first].values[0])
        up: list[Link] = []
        down: list[Link] = []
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
            for link in self.links[value]:
                if (other := link.other_than(value)) not in tree:
                    tree[other] = depth, link
                    found.append(other)
        return tree

    def _join(self, cause: Cause, place: HloPosition, sources: list[HloPosition]) -> list[Link]:
        checkpoint()
        values_at = self._dataflow.values_at
        return [
            make(Link, (cause, place, source, target))
            for target in values_at(*place)
            for other in sources
            for source in values_at(*other)
            if source != target
        ]

    def _of_instructions(self, in_place: AliasInfo) -> Iterator[Link]:
        for computation, frames in self._dataflow.calls.frames_of.items():
            for instruction, pairs in _forcing(computation, in_place):
                self.forcing.add(instruction)
                for frame in frames:
                    for number, inner, output in pairs:
                        operand = HloPosition(frame, instruction.operands[number], inner)
                        yield from self._join(
                            Cause.IN_PLACE, HloPosition(frame, instruction, output), [operand]
                        )
                    if not pairs and instruction in frame.children:
                        yield from self._of_control_flow(frame, instruction)

    def _of_control_flow(self, frame: CallFrame, instruction: Instruction) -> Iterator[Link]:
        children = frame.children[instruction]
        if instruction.kind == "while":
            cause, body = Cause.LOOP, children[BODY]
            parts = [(frame, instruction.operands[0]), (body, body.computation.root)]
            parts += [(child, p) for child in children for p in child.computation.parameters]
        else:
            cause, parts = Cause.BRANCHES, [(child, child.computation.root) for child in children]
        for index in indices(instruction):
            if cause is Cause.LOOP and passes_through(instruction, index):
                continue
            sources = [HloPosition(inner, part, index) for inner, part in parts if part]
            yield from self._join(cause, HloPosition(frame, instruction, index), sources)

    def _of_donations(self) -> Iterator[Link]:
        frame = self._dataflow.calls.root
        entry, root = frame.computation, frame.computation.root
        if entry is not entry.module.entry or root is None:
            return
        parameters = {parameter.number: parameter for parameter in entry.parameters}
        for output, number, inner, *_ in input_output_aliases(entry.module):
            parameter = parameters.get(number)
            if parameter and shape_at(parameter, inner) and shape_at(root, output):
                self.donated.add(HloValue(frame, parameter, inner))
                given = HloPosition(frame, parameter, inner)
                yield from self._join(Cause.DONATION, HloPosition(frame, root, output), [given])


def _forcing(computation: Computation, in_place: AliasInfo) -> list[tuple[Instruction, list[InPlacePair]]]:
    """Loops and conditionals, and in-place instructions with their pairs."""
    candidates = [i for i in paced(computation.instructions) if i.kind in _FORCING]
    found = ((instruction, in_place.pairs(instruction)) for instruction in paced(candidates))
    return [(i, pairs) for i, pairs in found if pairs or i.kind in ("while", "conditional")]
