"""Colours for what an editor's grammar cannot know: what each name is, and which opcodes exist.

A dump has 150,000 tokens and is asked for them after every edit. So the tokens of an instruction
that fills its line are remembered until it is linked again.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.vocabulary import opcode_named
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.references import references, target
from hlo_lsp.syntax.offsets import Offsets
from hlo_lsp.syntax.statements import Closing, Header, Opening, Statement

KINDS = ("namespace", "function", "parameter", "variable", "keyword")
FLAGS = ("declaration", "readonly", "deprecated")
WIDTH = 4

_MODULE, _COMPUTATION, _PARAMETER, _INSTRUCTION, _OPCODE = range(len(KINDS))
_DEFINED, _CONSTANT, _LEGACY = 1, 2, 4
_STYLES = {"parameter": (_PARAMETER, 0), "constant": (_INSTRUCTION, _CONSTANT)}
_PLAIN = (_INSTRUCTION, 0)

Run = tuple[int, ...]
"""A line's tokens. Each is its distance from the one before, length, index in KINDS, and bits for FLAGS."""

_Token = tuple[int, int, int, int, int]  # Line, column, length, kind and flags.


class TokenRuns(NamedTuple):
    """The lines that have tokens, in order."""

    lines: list[int]
    runs: list[Run]


class Tokenizer:
    """For one document."""

    def __init__(self) -> None:
        self._known: dict[Instruction, tuple[list[Instruction], Run]] = {}

    def runs(self, document: Document, first_line: int, last_line: int) -> TokenRuns:
        found, known, fresh = TokenRuns([], []), self._known, {}
        add_line, add_run = found.lines.append, found.runs.append
        distinct: dict[Run, Run] = {}
        pending: list[_Token] = []  # Nested statements come out of order.
        for statement in paced(document.statements_between(first_line, last_line)):
            if type(statement) is Instruction and statement.fills_line:
                entry = known.get(statement) if known else None
                if entry is None or entry[0] is not statement.operands:  # Linking makes a new list.
                    run = _of_line(statement)
                    entry = statement.operands, distinct.setdefault(run, run)
                fresh[statement] = entry
                run = entry[1]
            elif type(statement) is Opening and statement.fills_line:
                run = (statement.name_span.start, len(statement.name), _COMPUTATION, _DEFINED)
            else:
                pending += _of_statement(statement) if type(statement) is not Closing else ()
                continue
            if pending:
                _add(found, pending, first_line, last_line)
                pending = []
            add_line(statement.line)
            add_run(run)
        _add(found, pending, first_line, last_line)
        if first_line == 0 and last_line >= len(document.lines) - 1:
            self._known = fresh
        return found


def _add(found: TokenRuns, tokens: list[_Token], first_line: int, last_line: int) -> None:
    for line, on_line in groupby(sorted(tokens), key=itemgetter(0)):
        if first_line <= line <= last_line:
            found.lines.append(line)
            found.runs.append(_run(on_line))


def _run(tokens: Iterable[_Token]) -> Run:
    run: list[int] = []
    previous = reach = 0
    for _, column, length, kind, flags in tokens:
        if column >= reach:  # In a broken statement, one word may be taken for two things.
            run += (column - previous, length, kind, flags)
            previous, reach = column, column + length
    return tuple(run)


def _of_line(instruction: Instruction) -> Run:
    attributes = instruction.attributes
    callee = instruction.only_callee() if attributes.refers and not attributes.predecessors else None
    style = _opcode_style(instruction.opcode)
    if not style or instruction.missing or instruction.wrapped or (attributes.refers and not callee):
        return _run(sorted(_of_instruction(instruction)))
    starts = instruction.word_starts()
    previous, number = starts[1], 1
    kind, flags, length, opcode_flags = style
    run = [starts[0], len(instruction.name), kind, flags, previous - starts[0], length, _OPCODE, opcode_flags]
    for operand in instruction.operands:
        number += 1
        kind, flags = _STYLES.get(operand.opcode, _PLAIN)
        run += (starts[number] - previous, len(operand.name), kind, flags)
        previous = starts[number]
    if callee:
        run += (callee.start - previous, callee.end - callee.start, _COMPUTATION, 0)
    return tuple(run)


@lru_cache(maxsize=512)
def _opcode_style(written: str) -> tuple[int, int, int, int] | None:
    """The kind and flags of the name that it defines, then its own length and flags. None if unknown."""
    opcode, (kind, flags) = opcode_named(written), _STYLES.get(written, _PLAIN)
    return (kind, flags | _DEFINED, len(written), _LEGACY * opcode.legacy) if opcode else None


def _of_statement(statement: Statement) -> Iterator[_Token]:
    if isinstance(statement, Instruction):
        yield from _of_instruction(statement)
    elif isinstance(statement, Opening) and statement.name and not statement.inline:
        yield _token(Offsets(statement), statement.name_span, _COMPUTATION, _DEFINED)
    elif isinstance(statement, Header) and statement.name:
        yield _token(Offsets(statement), statement.name_span, _MODULE, _DEFINED)


def _of_instruction(instruction: Instruction) -> Iterator[_Token]:
    offsets, opcode = Offsets(instruction), instruction.parts.opcode
    if instruction.has_written_name:
        kind, flags = _STYLES.get(instruction.opcode, _PLAIN)
        yield _token(offsets, instruction.name_span, kind, flags | _DEFINED)
    if known := opcode_named(opcode.text):
        yield _token(offsets, opcode, _OPCODE, _LEGACY * known.legacy)
    for reference in references(instruction):
        named = target(instruction, reference)
        if named and reference.name == reference.span.text:
            style = _STYLES.get(named.opcode, _PLAIN) if isinstance(named, Instruction) else (_COMPUTATION, 0)
            yield _token(offsets, reference.span, *style)


def _token(offsets: Offsets, span: Span, kind: int, flags: int) -> _Token:
    return (*offsets.position(span.start), span.end - span.start, kind, flags)
