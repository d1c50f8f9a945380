"""Gives an instruction another shape, and carries that on to everything that repeats or follows from it."""

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir.attributes import entry_layout, header_span, span_in
from hlo_lsp.ir.handoffs import arguments, arguments_for
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.syntax.shape import Index, Layout, Shape, array
from hlo_lsp.syntax.shape_parser import parse_shape
from hlo_lsp.syntax.shape_spans import subshape_span
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.instruction import infer_shape
from hlo_lsp.verify.rules.operation import own_shape


def write_shape(editor: Editor, whole: Span, shape: Shape) -> None:
    """Change only the parts of a written shape that differ, so comments and other layouts stay."""
    written = parse_shape(whole.text)
    if not written or compatible(written, shape):
        return
    pending: list[tuple[Index, Shape, Shape]] = [((), written, shape)]
    while pending:
        index, old, new = pending.pop()
        if old.is_tuple and new.is_tuple and len(old.elements) == len(new.elements):
            pairs = enumerate(zip(old.elements, new.elements, strict=True))
            pending += [((*index, n), a, b) for n, (a, b) in pairs if a.bare is not b.bare]
        elif not compatible(old, new):
            editor.replace(
                subshape_span(whole, index), str(_in_style_of(old, new, written.bare is not written))
            )


def _in_style_of(old: Shape, new: Shape, has_layouts: bool) -> Shape:
    """Tiles and element sizes suit one type and rank; the order of dimensions, one rank."""
    if not has_layouts or not new.is_array:
        return new if has_layouts else new.bare
    layout = new.layout or (Layout(tuple(reversed(range(new.rank)))) if new.dims else None)
    if old.layout and old.rank == new.rank:
        space = old.layout.memory_space
        plain = Layout(
            old.layout.minor_to_major, memory_space=space, attributes=f"S({space})" if space else ""
        )
        layout = old.layout if old.element_type == new.element_type else plain
    is_empty = layout and not layout.minor_to_major and not layout.attributes  # `f32[]{}` does not parse.
    return array(new.element_type, new.dims, new.dynamic, None if is_empty else layout)


def declare(editor: Editor, instruction: Instruction, shape: Shape) -> None:
    if not instruction.computation.implicit and (span := instruction.parts.shape):
        write_shape(editor, span, shape)


def carry(editor: Editor, instruction: Instruction, shape: Shape) -> None:
    """A mismatch often comes from an operand or callee that was changed, so start from those too."""
    sources = [*instruction.operands, *(callee.root for callee in instruction.callees if callee.root)]
    if instruction.opcode == "parameter":
        sources += [operand for operand in _arguments(instruction) if operand]
    shapes = _Spread({source: source.shape for source in sources if source.shape}, instruction, shape).shapes
    for changed, new in shapes.items():
        declare(editor, changed, new)
    for user in dict.fromkeys(user for changed in shapes for user in changed.users):
        _write_operands(editor, user, shapes)
    for computation in dict.fromkeys(changed.computation for changed in shapes):
        for span, holder in _signature_parts(computation):
            if holder in shapes:
                write_shape(editor, span, shapes[holder])


def _write_operands(editor: Editor, user: Instruction, shapes: dict[Instruction, Shape]) -> None:
    checkpoint()
    if user.errors or user.missing or user.computation.implicit:
        return
    if user.operand_shapes:
        for operand, place in zip(user.operands, user.parts.operands, strict=True):
            if place.shape and operand in shapes and not operand.anonymous:
                write_shape(editor, place.shape, shapes[operand])
    if "outfeed_shape" in user.attributes and user.operands[0] in shapes:
        write_shape(editor, user.attribute_span("outfeed_shape"), shapes[user.operands[0]])


def _signature_parts(computation: Computation) -> Iterator[tuple[Span, Instruction | None]]:
    """Where the shapes of its parameters and root are written again."""
    if parts := computation.parts:
        yield from zip((each.shape for each in parts.parameters), computation.parameters, strict=False)
        if parts.result:
            yield parts.result, computation.root
    module = computation.module
    layout, whole = entry_layout(module), header_span(module, "entry_computation_layout")
    if computation is module.entry and layout and whole:
        spans = (span_in(whole, extent) for extent in layout.parameter_extents)
        yield from zip(spans, computation.parameters, strict=False)
        yield span_in(whole, layout.result_extent), computation.root


def _arguments(parameter: Instruction) -> Iterator[Instruction | None]:
    """What each caller passes to it, the last first; None for one that passes elements, as reduce does."""
    for caller in reversed(parameter.computation.callers):
        yield from arguments_for(parameter, caller) or (None,)


class _Spread:
    """Infers shapes again, downstream of the changed ones, as far as they keep fitting together."""

    def __init__(self, sources: dict[Instruction, Shape], first: Instruction, shape: Shape) -> None:
        self.shapes: dict[Instruction, Shape] = {}
        self._heap: list[tuple[int, int, Instruction]] = []
        self._queued: set[Instruction] = set()
        self._settled = {first}  # Each parameter changes once, so a shared callee cannot make this loop.
        for source, known in {**sources, first: shape}.items():
            self._change(source, known)
        while self._heap:
            checkpoint()
            instruction = heappop(self._heap)[2]
            self._queued.remove(instruction)
            if self._bind_parameters(instruction):
                self._queue([instruction])  # After its callees, which come earlier.
            elif instruction not in self._settled and instruction.shape:
                inferred = infer_shape(instruction, self._shape_of)
                if inferred and not compatible(inferred, self._shape_of(instruction)):
                    self._change(instruction, inferred)

    def _shape_of(self, instruction: Instruction) -> Shape:
        return self.shapes.get(instruction) or own_shape(instruction)

    def _change(self, instruction: Instruction, shape: Shape) -> None:
        self.shapes[instruction] = shape
        self._queue(instruction.users)
        if instruction is instruction.computation.root:
            self._queue(instruction.computation.callers)

    def _queue(self, instructions: Iterable[Instruction]) -> None:
        for instruction in instructions:
            if instruction not in self._queued and not instruction.computation.implicit:
                self._queued.add(instruction)
                heappush(self._heap, (instruction.computation.position, instruction.position, instruction))

    def _bind_parameters(self, caller: Instruction) -> bool:
        """Change the parameters that all callers now pass another shape to; say whether there were any."""
        count = len(self._settled)
        for slot, callee in enumerate(() if caller.wrapped else caller.callees):
            for parameter in callee.parameters if arguments(caller, slot) else ():
                if parameter.shape and parameter not in self._settled and (shape := self._passed(parameter)):
                    self._settled.add(parameter)
                    self._change(parameter, shape)
        return len(self._settled) > count

    def _passed(self, parameter: Instruction) -> Shape | None:
        """Changes come in text order and `_arguments` in reverse, so this mostly ends at once."""
        agreed = None
        for operand in _arguments(parameter):
            shape = self.shapes.get(operand) if operand else None
            if not shape or compatible(shape, own_shape(parameter)) or not compatible(shape, agreed or shape):
                return None
            agreed = shape
        return agreed
