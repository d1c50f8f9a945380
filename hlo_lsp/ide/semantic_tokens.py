"""Colours for what an editor's grammar cannot know: what each name is, and which opcodes exist.

A dump has 200,000 tokens, so they are kept in one flat list, and a line that the fast path read
is searched for its parts rather than parsed again.
"""

from collections.abc import Iterator
from functools import lru_cache

from hlo_lsp.cancellation import paced
from hlo_lsp.ide.navigation import has_written_name, name_span, opening_name
from hlo_lsp.ide.offsets import Offsets
from hlo_lsp.ide.vocabulary import opcode_named
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.references import references, target
from hlo_lsp.syntax.diagnostic import Span
from hlo_lsp.syntax.statements import Header, Opening, Statement

KINDS = ("namespace", "function", "parameter", "variable", "keyword")
FLAGS = ("declaration", "readonly", "deprecated")
WIDTH = 5  # A token is its line, column, length, index in KINDS, and a bit for each of FLAGS.

_MODULE, _COMPUTATION, _PARAMETER, _INSTRUCTION, _OPCODE = range(len(KINDS))
_DEFINED, _CONSTANT, _LEGACY = 1, 2, 4
_STYLES = {"parameter": (_PARAMETER, 0), "constant": (_INSTRUCTION, _CONSTANT)}
_PLAIN = (_INSTRUCTION, 0)

Token = tuple[int, int, int, int, int]


def tokens(document: Document, first_line: int, last_line: int) -> list[int]:
    """In order, and without overlaps."""
    found: list[int] = []
    pending: list[Token] = []  # Nested statements come out of order.
    for statement in paced(document.statements_between(first_line, last_line)):
        if type(statement) is not Instruction or not _is_regular(statement):
            pending += _of_statement(statement)
            continue
        if pending:
            found += _flattened(pending, first_line, last_line)
            pending = []
        _add_regular(statement, found)
    return found + _flattened(pending, first_line, last_line)


def _flattened(pending: list[Token], first_line: int, last_line: int) -> list[int]:
    found: list[int] = []
    reach = (first_line, 0)
    for token in sorted(pending):
        if token[:2] >= reach and token[0] <= last_line:
            found += token
            reach = (token[0], token[1] + token[2])
    return found


def _is_regular(instruction: Instruction) -> bool:
    return not (
        instruction.known_parts or instruction.missing or instruction.operand_shapes or instruction.wrapped
    )


def _add_regular(instruction: Instruction, found: list[int]) -> None:
    text, line, opcode = instruction.text, instruction.line, instruction.opcode
    length = len(instruction.name)
    at = text.index(" = ")
    kind, flags = _STYLES.get(opcode, _PLAIN)
    found += (line, at - length, length, kind, flags | _DEFINED)
    at = text.index(f" {opcode}(", at) + 1
    if (flags := _opcode_flags(opcode)) >= 0:
        found += (line, at, len(opcode), _OPCODE, flags)
    at += len(opcode) + 1
    for operand in instruction.operands:
        if text[at] == "/":
            at = text.index("/", at + 1) + 1
        if text[at] == "%":
            at += 1
        length = len(operand.name)
        kind, flags = _STYLES.get(operand.opcode, _PLAIN)
        found += (line, at, length, kind, flags)
        at += length + 2
    if instruction.attributes.refers:
        found += _flattened([token for token in _of_instruction(instruction) if token[1] >= at], line, line)


@lru_cache(maxsize=512)
def _opcode_flags(written: str) -> int:
    """-1 if there is no such opcode."""
    opcode = opcode_named(written)
    return _LEGACY * opcode.legacy if opcode else -1


def _of_statement(statement: Statement) -> Iterator[Token]:
    if isinstance(statement, Instruction):
        yield from _of_instruction(statement)
    elif isinstance(statement, Opening) and statement.name and not statement.inline:
        yield _token(Offsets(statement), opening_name(statement), _COMPUTATION, _DEFINED)
    elif isinstance(statement, Header) and statement.name:
        yield _token(Offsets(statement), statement.name_span, _MODULE, _DEFINED)


def _of_instruction(instruction: Instruction) -> Iterator[Token]:
    offsets, opcode = Offsets(instruction), instruction.parts.opcode
    if has_written_name(instruction):
        kind, flags = _STYLES.get(instruction.opcode, _PLAIN)
        yield _token(offsets, name_span(instruction), kind, flags | _DEFINED)
    if (flags := _opcode_flags(opcode.text)) >= 0:
        yield _token(offsets, opcode, _OPCODE, flags)
    for reference in references(instruction):
        named = target(instruction, reference)
        if named and reference.name == reference.span.text:
            style = _STYLES.get(named.opcode, _PLAIN) if isinstance(named, Instruction) else (_COMPUTATION, 0)
            yield _token(offsets, reference.span, *style)


def _token(offsets: Offsets, span: Span, kind: int, flags: int) -> Token:
    return (*offsets.position(span.start), span.end - span.start, kind, flags)
