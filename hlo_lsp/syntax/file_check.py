"""Reads the comments that FileCheck takes for directives."""

import re

from hlo_lsp.syntax.lexis import NAMES
from hlo_lsp.syntax.wrappers import unwrapped

# `// CHECK:`, `// CHECK-NEXT:`, `// GPU-CHECK:`
_DIRECTIVE = re.compile(r"//[ \t]*+(?=[\w-]{0,80}CHECK)[\w-]++(.*)")


def check_directives(lines: list[str], first: int, end: int) -> dict[int, list[str]]:
    """The words of each directive among these lines, or in the comments just above them, by line."""
    while first and _is_note(unwrapped(lines[first - 1]).strip()):
        first -= 1
    return {
        number: NAMES.findall(match[1])
        for number, line in enumerate(lines[first:end], first)
        if "CHECK" in line and (match := _DIRECTIVE.search(line))
    }


def _is_note(line: str) -> bool:
    return not line or (line.startswith("//") and "-----" not in line)
