"""Do these two interfere, and why? The answer names the use or the missing order that decides it."""

from collections.abc import Iterator
from itertools import islice, product

from hlo_lsp.analysis.buffer_liveness import InterferenceReason, Verdict
from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program, program_around
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Position
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.cursor import instruction_meant
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.words import quoted, result_text

_MOST_PAIRS = 20_000  # Two wide tuples, or two much-called computations, have millions.


class Answer(NamedTuple):
    interfere: bool
    message: str
    spans: list[Span]  # What decides it comes first, then the two definitions.


def answer(document: Document, first: Position, second: Position) -> Answer:
    one, other = _instruction(document, first), _instruction(document, second)
    program = _common_program(one, other)
    verdicts = []
    for pair in islice(_pairs(program, one, other), _MOST_PAIRS):
        checkpoint()
        verdicts.append(program.interference.may_interfere(*pair))
        if verdicts[-1].interfere:
            return _answer(program, verdicts[-1], _why_together(program, verdicts[-1]))
    if not verdicts:
        raise Refused("One of these holds no value to compare")
    message = _why_apart(program, verdicts[0])
    if len(verdicts) > 1:
        tried = "first " if len(verdicts) == _MOST_PAIRS else ""
        message += f" Nor do any of the {tried}{len(verdicts):,} pairs of their elements and call sites."
    return _answer(program, verdicts[0], message)


def _instruction(document: Document, position: Position) -> Instruction:
    if found := instruction_meant(document, position):
        return found
    raise Refused(f"There is no instruction on line {position.line + 1}; put the cursor on one")


def _common_program(one: Instruction, other: Instruction) -> Program:
    if one.computation.module is not other.computation.module:
        raise Refused(f"'{one.name}' and '{other.name}' are in different modules; pick two in one")
    program = program_around(one.computation)
    if program.frames(other.computation):
        return program
    inner = other if program.is_entry else one
    callers = program_around(inner.computation).calls.root.computation.callers
    if callers:
        raise Refused(
            f"'{inner.name}' runs inside '{callers[0].name}' and has no buffer; ask about that instead"
        )
    raise Refused(f"'{inner.name}' never runs, because the entry does not reach its computation")


def _pairs(program: Program, one: Instruction, other: Instruction) -> Iterator[tuple[HloValue, HloValue]]:
    ones, others = program.frames(one.computation), program.frames(other.computation)
    for first, second in zip(ones, others, strict=True) if ones is others else product(ones, others):
        yield from product(_values(program, first, one), _values(program, second, other))


def _values(program: Program, frame: CallFrame, instruction: Instruction) -> list[HloValue]:
    """Of a tuple its elements, largest first."""
    leaves = [index for index, _ in instruction.shape.leaves()] if instruction.shape else []
    found = [v for index in leaves or [()] for v in program.dataflow.values_at(frame, instruction, index)]
    return sorted(dict.fromkeys(found), key=lambda value: -value.bytes)


def _answer(program: Program, verdict: Verdict, message: str) -> Answer:
    first, second = verdict.first, verdict.second
    last = program.real_uses.last(first) if verdict.reason is InterferenceReason.APART else None
    deciding = verdict.use or last
    root = verdict.frame.computation.root if verdict.frame else None
    named = [deciding.instruction if deciding else None, root]
    spans = [i.name_span for i in dict.fromkeys([*named, first.instruction, second.instruction]) if i]
    if verdict.interfere and first != second and second in program.aliasing.buffer_of(first).values:
        message += " Yet they must share a buffer."
    if program.calls.merged:
        message += " Call sites are merged in this module, so this is an estimate."
    return Answer(verdict.interfere, message, spans)


def _name(value: HloValue) -> str:
    return quoted(value) if value.frame.number == 1 else f"{quoted(value)} (in {value.frame.name})"


def _why_together(program: Program, verdict: Verdict) -> str:
    first, second = _name(verdict.first), _name(verdict.second)
    if verdict.reason is InterferenceReason.SAME_VALUE:
        return f"Both hold the same value, {first}, and a value interferes with itself."
    return f"{first} and {second} interfere: {_cause(program, verdict, first, second)}."


def _cause(program: Program, verdict: Verdict, first: str, second: str) -> str:
    if verdict.frame:
        return f"{first} is {result_text(verdict.frame)}, so it is still live when {second} is defined"
    if verdict.use is None:
        return _why_unordered(program, verdict)
    user = verdict.use.instruction
    if verdict.reason is InterferenceReason.CANNOT_SHARE:
        if verdict.use.operand.kind == "constant":
            return f"'{user.name}' reads {first}, and a constant is never overwritten"
        return f"'{user.name}' reads {first} as it writes, and this {user.opcode} cannot work in place"
    if verdict.reason is InterferenceReason.COMES_ROUND:
        return f"'{user.name}' takes {first} and a branch returns {second}; XLA allows for a loop around them"
    if program.module.scheduled or program.ordering.runs_before(verdict.second.point, verdict.use.point):
        return f"'{user.name}' uses {first} after {second} is defined"
    return f"'{user.name}' uses {first}, and no operand or control edge makes it run before {second}"


def _why_unordered(program: Program, verdict: Verdict) -> str:
    first, second = verdict.first, verdict.second
    if first.is_input and second.is_input:
        return "entry parameters are all live from the start"
    if first.point == second.point:
        return f"'{first.instruction.name}' defines both at once"
    if program.module.scheduled:
        return "neither is defined strictly before the other"
    return "neither depends on the other, so nothing orders them"


def _why_apart(program: Program, verdict: Verdict) -> str:
    first, second = _name(verdict.first), _name(verdict.second)
    last = program.real_uses.last(verdict.first)
    if last is None:
        cause = f"{first} is defined first, and nothing reads it"
    elif (last.frame, last.instruction) == verdict.second.point and last.use:
        cause = f"'{last.instruction.name}' is the last to read {first}, and can write its result over it"
    elif last.step > verdict.second.frame.step(verdict.second.instruction):
        cause = f"'{last.instruction.name}', the last to use {first}, is in another branch than {second}"
    else:
        cause = f"the last use of {first}, by '{last.instruction.name}', comes before {second} is defined"
    return f"{first} and {second} do not interfere: {cause}."
