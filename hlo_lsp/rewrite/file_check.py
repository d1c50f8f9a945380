"""Finds what a FileCheck test relies on, which fix-all must spare even if it is dead."""

import re
from bisect import bisect_left

from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.lexis import NAMES
from hlo_lsp.syntax.wrappers import unwrapped

# `// CHECK:`, `// CHECK-NEXT:`, `// GPU-CHECK:`
_DIRECTIVE = re.compile(r"//[ \t]*+(?=[\w-]{0,80}CHECK)[\w-]++(.*)")


def spared_names(lines: list[str], module: Module) -> set[str]:
    """Every word of the directives in and just above the module, and the computations that hold one."""
    first = module.first_line
    while first and _is_note(unwrapped(lines[first - 1]).strip()):
        first -= 1
    directives = {
        number: match[1]
        for number, line in enumerate(lines[first : module.end_line], first)
        if "CHECK" in line and (match := _DIRECTIVE.search(line))
    }
    words = {word for directive in directives.values() for word in NAMES.findall(directive)}
    numbers = list(directives)
    for computation in module.computations if numbers else ():
        opening, closing = computation.opening, computation.closing
        if opening and closing and bisect_left(numbers, opening.line) < bisect_left(numbers, closing.line):
            words.add(computation.name)
    return words | {word.rstrip(".") for word in words}


def _is_note(line: str) -> bool:
    return not line or (line.startswith("//") and "-----" not in line)
