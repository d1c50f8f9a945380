"""Replaces what XLA's CPU back end cannot take with plain HLO that has the same values."""

from hlo_lsp.analysis.cost.custom_calls import target_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ir.element_types import FLOATS
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.rewrite.draft import Body, Draft, DraftLine, draft_of
from hlo_lsp.rewrite.naming import own_names
from hlo_lsp.rewrite.runnable.bitcasts import write_bitcast
from hlo_lsp.rewrite.runnable.custom_calls import runs_on_cpu, write_custom_call
from hlo_lsp.rewrite.runnable.lines import Lines
from hlo_lsp.syntax.shape import array

_STARTS, _DONES = opcodes_with(Trait.START), opcodes_with(Trait.DONE)
_TRANSFERS, _PRODUCTS = opcodes_with(Family.TRANSFER), opcodes_with(Family.PRODUCT)
_ARITHMETIC = opcodes_with(Family.ELEMENTWISE) - opcodes_with(Trait.NEEDS_SHAPE)
# None of these changes a value. Some would send XLA's passes looking for another device.
_IDLE = (
    *("metadata", "origin", "statistics", "is_composite", "schedule", "operand_precision", "result_accuracy"),
    *("async_execution_thread", "cross_program_prefetch_index", "parameter_replication"),
    *("sharding", "frontend_attributes"),
)
_OF_A_KERNEL = ("backend_config", "output_to_operand_aliasing", "constrain_layout")


class Unrunnable(Refused):
    def __init__(self, instruction: Instruction, reason: str) -> None:
        name = shortened(instruction.name)
        super().__init__(f"'{name}' on line {instruction.line + 1} cannot run on a CPU: {reason}")
        self.instruction = instruction


class Lowered(NamedTuple):
    draft: Draft
    # By computation and name. A line that was added, or that holds unfinished work, has none.
    instructions: dict[tuple[str, str], Instruction]
    elided: list[Instruction]  # Constants whose data the text leaves out.


def lowered(module: Module) -> Lowered:
    """For a module without errors. Raises `Unrunnable`."""
    names, used = own_names(module), _used(module)
    old = draft_of(module, names)
    result = Lowered(old, {}, [])
    bodies: dict[str, Body] = {}
    for computation in used:
        home = names[computation]
        body = old.bodies[home]
        lines, instructions = Lines(body), {names[each]: each for each in computation.instructions}
        for line in paced(body.lines):
            instruction = instructions[line.name]
            _write(lines, line, instruction, result)
            lines.rename_last(line.name)
            if instruction.kind not in _STARTS:
                result.instructions[home, line.name] = instruction
        bodies[home] = lines.body(body.root)
    return result._replace(draft=Draft(old.name, {}, bodies, old.entry))


def _used(module: Module) -> list[Computation]:
    """Callees first."""
    used = {module.entry}
    for computation in reversed(module.computations):
        for instruction in computation.instructions if computation in used else ():
            wrapped = instruction.callees[0].root if instruction.wrapped and instruction.callees else None
            used.update((wrapped or instruction).callees)
    return [each for each in module.computations if each in used]


def _write(lines: Lines, line: DraftLine, instruction: Instruction, result: Lowered) -> None:
    """The last line that it adds has the instruction's value."""
    line = line.without(*_IDLE, *(["algorithm"] if instruction.kind in _PRODUCTS else []))
    line = line._replace(predecessors=(), shows_shape=True)
    if instruction.kind in _TRANSFERS:
        raise Unrunnable(instruction, f"nothing is at the other end of its {instruction.kind}")
    if instruction.kind in _STARTS or instruction.kind in _DONES:
        line = _synchronous(line, instruction)
    plain = line.without(*_OF_A_KERNEL)._replace(shape=line.shape.bare)
    if line.opcode == "fusion":
        operands = line.operands[: len(instruction.callees[0].parameters)]
        lines.call("call", plain.shape, operands, {"to_apply": line.callees["calls"]})
    elif line.opcode == "custom-call":
        target = target_of(instruction)
        if runs_on_cpu(instruction):
            lines.put(
                line if "operand_layout_constraints" in line.attributes else line._replace(shape=plain.shape)
            )
        elif not write_custom_call(lines, instruction, line.operands, line.shape):
            raise Unrunnable(instruction, f"it calls '{shortened(target)}'")
    elif line.opcode == "bitcast" and (operand := instruction.operands[0].shape):
        write_bitcast(lines, line.operands[0], operand, line.shape)
    elif line.opcode == "domain":
        lines.add("copy", plain.shape, *line.operands)
    elif instruction.is_elided:
        result.elided.append(instruction)
        lines.filled(plain.shape, int(plain.shape.element_type in FLOATS))
    elif line.opcode in _ARITHMETIC:
        _write_in_one_precision(lines, plain)
    else:
        lines.put(plain)


def _write_in_one_precision(lines: Lines, line: DraftLine) -> None:
    """StableHLO has no mixed precision, so the work is done in the widest of the floats."""
    floats = {each.element_type for each in (line.shape, *map(lines.shape, line.operands))} & FLOATS
    if len(floats) < 2:
        lines.put(line)
        return
    wide = "f64" if "f64" in floats else "f32"
    operands = [
        lines.converted(each, wide) if lines.shape(each).element_type in FLOATS else each
        for each in line.operands
    ]
    shape = array(wide, line.shape.dims) if line.shape.element_type in FLOATS else line.shape
    lines.add("convert", line.shape, lines.add(line.opcode, shape, *operands, **line.attributes))


def _synchronous(line: DraftLine, link: Instruction) -> DraftLine:
    """The start does the work, and each later step hands its result on."""
    done = link
    while done.kind in _STARTS:
        following = done.users[0] if len(done.users) == 1 else None
        if not following or following.kind not in _DONES or len(following.operands) > 1:
            raise Unrunnable(link, "its state does not go straight to its done")
        done = following
    assert done.shape
    if link.kind in _DONES:
        if link.operands[0].kind not in _STARTS:
            raise Unrunnable(link, "its state does not come straight from its start")
        return DraftLine(line.name, done.shape, "copy", line.operands)
    if line.opcode == "async-start":
        return DraftLine(
            line.name, done.shape, "call", line.operands, callees={"to_apply": line.callees["calls"]}
        )
    return line._replace(shape=done.shape, opcode=line.opcode.removesuffix("-start"))
