"""Which outputs an instruction must write into the buffers of its operands: XLA's AliasInfo."""

from functools import cache

from hlo_lsp.analysis.calls import ASYNC
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import operand_aliases, string
from hlo_lsp.ir.handoffs import Edge, Handoffs
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.ir.routes import permutes_in_place, shape_at, state_offset
from hlo_lsp.syntax.shape import Index, tuple_of

_PERMUTES = {"collective-permute": (), "collective-permute-start": (1,)}
MAY_BE_IN_PLACE = opcodes_with(Trait.MAY_BE_IN_PLACE)
_VIEWS = [Handoffs(edge) for edge in (Edge.TUPLE, Edge.ELEMENT, Edge.BITCAST)]
_LEADS_TO_IN_PLACE = MAY_BE_IN_PLACE.union(*(view.opcodes for view in _VIEWS))


class InPlacePair(NamedTuple):
    operand_number: int
    operand_index: Index
    output_index: Index


class AliasInfo:
    def __init__(self) -> None:
        self._bodies: dict[Computation, list[InPlacePair]] = {}
        self._by_output = cache(self._pairs_by_output)

    def pairs(self, instruction: Instruction) -> list[InPlacePair]:
        kind, count = instruction.kind, len(instruction.operands)
        if kind == "custom-call":
            return _valid(instruction, _declared(instruction))
        if kind in ("scatter", "all-reduce-start"):
            written = count // 2 if kind == "scatter" else count
            return [InPlacePair(n, (), (n,) if written > 1 else ()) for n in range(written)]
        if kind in MAY_BE_IN_PLACE and (reused := OPCODES[kind].reused_operand) is not None:
            return [InPlacePair(reused, (), ())]
        if kind in _PERMUTES:
            return _of_permute(instruction, _PERMUTES[kind]) if permutes_in_place(instruction) else []
        if kind == "fusion":
            return _valid(instruction, self._of_body(instruction.callees[0]) + _declared(instruction))
        return _valid(instruction, _of_async(instruction)) if kind in ASYNC else []

    def into(self, instruction: Instruction, index: Index) -> list[InPlacePair]:
        """The pairs for one part of the output."""
        return self._by_output(instruction).get(index, []) if instruction.kind in MAY_BE_IN_PLACE else []

    def hands_back(self, instruction: Instruction, index: Index) -> bool:
        """Whether this output of a fusion is the very operand that it aliases, so that nothing is written."""
        root = instruction.callees[0].root if instruction.kind == "fusion" else None
        if root is None:
            return False
        source, inner = _behind(root, index)
        if source.kind == "custom-call" and string(source, "custom_call_target") == "AsyncCollectiveStart":
            # It holds on to the collective's inputs, which the collective only reads.
            inputs = {i.number for c in source.operands for i in c.operands if i.kind == "parameter"}
            return any(pair.operand_number in inputs for pair in self.into(instruction, index))
        return source.kind == "parameter" and (source.number, inner, index) in self.into(instruction, index)

    def are_one_output(self, first: HloValue, second: HloValue) -> bool:
        """Whether two outputs are two names for one operand's buffer, of which at most one is a write.

        A TPU fusion that carries a collective in flight returns the half-filled result both as it came
        in and as the collective's output. A kernel that declares the same is taken at its word.
        """
        instruction, paths = first.instruction, (first.path, second.path)
        if instruction is not second.instruction or first.frame is not second.frame:
            return False
        one, other = ({(p.operand_number, p.operand_index) for p in self.into(instruction, i)} for i in paths)
        if one.isdisjoint(other):
            return False
        return instruction.kind != "fusion" or any(self.hands_back(instruction, path) for path in paths)

    def _pairs_by_output(self, instruction: Instruction) -> dict[Index, list[InPlacePair]]:
        return grouped(self.pairs(instruction), lambda pair: pair.output_index)

    def _of_body(self, body: Computation) -> list[InPlacePair]:
        """A fusion is in place where an in-place instruction leads from a parameter to the root."""
        if body.root is None or body.root.kind not in _LEADS_TO_IN_PLACE:
            return []
        pending = [body]
        while body not in self._bodies:  # Innermost fusions first, so that none of this recurses.
            checkpoint()
            nested = [i.callees[0] for i in pending[-1].instructions if i.kind == "fusion"]
            if unknown := [callee for callee in nested if callee not in self._bodies]:
                pending += unknown
            else:
                inner = pending.pop()
                self._bodies[inner] = self._discover(inner.root) if inner.root else []
        return self._bodies[body]

    def _discover(self, root: Instruction) -> list[InPlacePair]:
        found = []
        for index, _ in root.shape.leaves() if root.shape else ():
            writer, written = _behind(root, index)
            pairs = self.into(writer, written)
            if writer.kind == "fusion":  # What a nested fusion only declares does not count here.
                pairs = [pair for pair in pairs if pair in self._of_body(writer.callees[0])]
            if not pairs:
                continue
            source, inner = _behind(writer.operands[pairs[0].operand_number], pairs[0].operand_index)
            if source.kind == "fusion" and (nested := self.into(source, inner)):
                source, inner = _behind(source.operands[nested[0].operand_number], nested[0].operand_index)
            if source.kind == "parameter":
                found.append(InPlacePair(source.number, inner, index))
        return found


def _behind(instruction: Instruction, index: Index) -> tuple[Instruction, Index]:
    """Look through tuples, then get-tuple-elements, then bitcasts: in that order only, as XLA does."""
    for view in _VIEWS:
        instruction, index = view.behind(instruction, index)
    return instruction, index


def _declared(instruction: Instruction) -> list[InPlacePair]:
    if "output_to_operand_aliasing" not in instruction.attributes:
        return []
    return [InPlacePair(alias.number, alias.at, alias.output) for alias in operand_aliases(instruction)]


def _valid(instruction: Instruction, pairs: list[InPlacePair]) -> list[InPlacePair]:
    """An async operation may name operands and results that are bound only later."""
    if not pairs:
        return pairs
    return [
        pair
        for pair in pairs
        if 0 <= pair.operand_number < len(instruction.operands)
        and shape_at(instruction.operands[pair.operand_number], pair.operand_index)
        and shape_at(instruction, pair.output_index)
    ]


def _of_permute(instruction: Instruction, output: Index) -> list[InPlacePair]:
    shape = instruction.operands[1].shape
    elements = range(len(shape.elements) if shape and shape.is_tuple else 0)
    return [InPlacePair(1, (), output), *(InPlacePair(1, (n,), (*output, n)) for n in elements)]


def _of_async(link: Instruction) -> list[InPlacePair]:
    """The start declares the aliasing of the whole chain."""
    start = link
    while start.kind in ("async-update", "async-done"):
        start = start.operands[0]
    declared = _declared(start) if start.kind == "async-start" else []
    if not declared:
        return []
    if link.kind == "async-done":
        return [
            InPlacePair(0, (0, n, *inner), output[1:]) for n, inner, output in declared if output[:1] == (1,)
        ]
    if shape_at(link, (1,)) is tuple_of(()):  # The result is not bound yet.
        return []
    if link is start:
        return declared
    offset = state_offset(link)
    return [InPlacePair(n - offset, inner, output) for n, inner, output in declared if n > offset]
