"""The names in FileCheck lines, and what they name."""

from collections.abc import Iterator

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Position, Range
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.cursor import Named
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.rewrite.real import module_of
from hlo_lsp.syntax.file_check import Word, directive_lines, hidden_places, words
from hlo_lsp.syntax.statements import Junk

_Target = Instruction | Computation


def own_places(document: Document, target: _Target) -> list[Range]:
    module = module_of(target)
    found = resolved(document.lines, _own_lines(document, module), module)
    return [word.range for word, named in found if named is target]


def own_places_to_rename(document: Document, target: _Target) -> list[Range]:
    return places_to_rename(document.lines, _own_lines(document, module_of(target)), target)


def places_to_rename(lines: list[str], numbers: list[int], target: _Target) -> list[Range]:
    """Where the directives on these lines name it. Raises `Refused` if a pattern may match its name."""
    for number in numbers:
        for (_, start), _ in hidden_places(lines, number, target.name):
            if target.name not in OPCODES or lines[number].endswith(("%", "%?"), 0, start):
                raise Refused(
                    f"'{shortened(target.name)}' cannot be renamed: a pattern on line {number + 1} has it."
                )
    return [word.range for word, named in resolved(lines, numbers, module_of(target)) if named is target]


def named_at(document: Document, position: Position) -> Named | None:
    word = _word_at(document.lines, position)
    if not word or word.is_variable:
        return None
    # The comments just above a module count as lines of the one before.
    below = next((module for module in document.modules if module.first_line > position.line), None)
    for module in filter(None, (document.module_at(position.line), below)):
        for other, target in resolved(document.lines, _own_lines(document, module), module):
            if other == word:
                return Named(Junk(word.text, *word.range.start).span(0, len(word.text)), target, None)
    return None


def variable_definition(document: Document, position: Position) -> Range | None:
    """For `[[VAR]]`, the nearest `[[VAR:...]]` before it."""
    host, lines, first = document.host, document.lines, 0
    if host and (region := host.region_at(position)):
        first = region.start.line
    elif host:
        lines, first = host.lines, host.code.block_around(position.line).start
    word = _word_at(lines, position)
    if not word or not word.is_variable:
        return None
    for number in reversed(range(first, position.line + 1)):
        for other in reversed(list(words(lines, number))):
            if other.defines and other.text == word.text and other.range <= word.range:
                return other.range
    return None


def _word_at(lines: list[str], position: Position) -> Word | None:
    found = words(lines, position.line) if position.line < len(lines) else ()
    return next((word for word in found if word.range.start <= position <= word.range.end), None)


def _own_lines(document: Document, module: Module) -> list[int]:
    return directive_lines(document.source, module.first_line, module.end_line)


def resolved(lines: list[str], numbers: list[int], module: Module) -> Iterator[tuple[Word, _Target]]:
    """A name that several computations have is that of the one around the line, or else of the last named."""
    label = None
    for number in numbers:
        around = [
            c
            for c in module.computations
            if c.opening and c.closing and c.opening.line <= number <= c.closing.line
        ]
        for word in words(lines, number):
            if word.is_variable or (word.text in OPCODES and not word.is_marked):
                continue
            homes = (*around, label, module.entry, *module.computations)
            own = next((home.names[word.text] for home in homes if home and word.text in home.names), None)
            computation = module.names.get(word.text)
            if computation and (not own or word.may_be_computation):
                label = label if word.is_value else computation
                yield word, computation
            elif own:
                yield word, own
