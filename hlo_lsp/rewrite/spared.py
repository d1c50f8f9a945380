"""Finds what must be neither called dead nor removed, although nothing in its module reads it."""

from bisect import bisect_left

from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.file_check import all_words, directive_lines
from hlo_lsp.syntax.hosts.surroundings import Usage
from hlo_lsp.syntax.ignores import EVERY_CODE, ignored_at

_DEAD_CODE = {EVERY_CODE, "dead-element", "dead-instruction", "dead-computation", "unused-parameter"}


def spared_names(document: Document, module: Module) -> set[str]:
    """All that fix-all leaves. A test relies on what its `CHECK-NOT` names too."""
    lines, usage = document.lines, usage_of(document, module)
    if _DEAD_CODE & ignored_in(document, module) or (usage and usage.is_open):
        return {*module.names, *(instruction.name for instruction in module.instructions())}
    names = checked_names(document, module, with_negative=True) | templated_names(module, usage)
    if document.source.ignore_lines.between(module.first_line, module.end_line):
        names |= {each.name for each in module.instructions() if _DEAD_CODE & ignored_at(lines, each.line)}
        names |= {
            c.name
            for c in module.computations
            if c.opening and _DEAD_CODE & ignored_at(lines, c.opening.line)
        }
    return names


def checked_names(document: Document, module: Module, with_negative: bool) -> set[str]:
    """Every word of the module's FileCheck directives, and the computations that hold one."""
    lines = document.lines
    directives = {
        n: all_words(lines[n], with_negative)
        for n in directive_lines(document.source, module.first_line, module.end_line)
    }
    words = {word for directive in directives.values() for word in directive}
    numbers = [number for number, directive in directives.items() if directive or with_negative]
    for computation in module.computations if numbers else ():
        opening, closing = computation.opening, computation.closing
        if opening and closing and bisect_left(numbers, opening.line) < bisect_left(numbers, closing.line):
            words.add(computation.name)
    return words | {word.rstrip(".") for word in words}


def templated_names(module: Module, usage: Usage | None) -> set[str]:
    """What holds a placeholder, what reads that, and what a placeholder may stand for."""
    if not usage or not usage.placeholders.is_template:
        return set()
    placeholders, names = usage.placeholders, set()
    for computation in module.computations:
        tainted: set[Instruction] = set()
        hidden = 0
        for instruction in computation.instructions:
            if placeholders.are_in(instruction.text):
                tainted.add(instruction)
                hidden = instruction.position + 1 if placeholders.may_hide_names(instruction) else hidden
            elif not tainted.isdisjoint(instruction.operands) or any(
                placeholders.may_define(name) for name in instruction.missing
            ):
                tainted.add(instruction)
        names |= {each.name for each in (*tainted, *computation.instructions[:hidden])}
        if hidden:
            names |= {callee.name for callee in module.computations[: computation.position]}
        if tainted or (computation.opening and placeholders.are_in(computation.opening.text)):
            names.add(computation.name)
    return names


def usage_of(document: Document, module: Module) -> Usage | None:
    """None unless the module is a string of a source file."""
    return document.host.usage_on(_first_line(module)) if document.host else None


def ignored_in(document: Document, module: Module) -> set[str]:
    """The codes that a comment just before the module silences."""
    usage = usage_of(document, module)
    return ignored_at(document.lines, _first_line(module), is_itself=False) | (
        usage.ignored if usage else set()
    )


def _first_line(module: Module) -> int:
    first = module.header or next((each.opening for each in module.computations if each.opening), None)
    return first.line if first else module.first_line
