"""Finds what a FileCheck test relies on, which fix-all must spare even if it is dead."""

from bisect import bisect_left

from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.file_check import check_directives


def spared_names(lines: list[str], module: Module) -> set[str]:
    """Every word of the directives in and just above the module, and the computations that hold one."""
    directives = check_directives(lines, module.first_line, module.end_line)
    words = {word for directive in directives.values() for word in directive}
    numbers = list(directives)
    for computation in module.computations if numbers else ():
        opening, closing = computation.opening, computation.closing
        if opening and closing and bisect_left(numbers, opening.line) < bisect_left(numbers, closing.line):
            words.add(computation.name)
    return words | {word.rstrip(".") for word in words}
