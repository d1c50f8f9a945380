"""Reads `// hlo-lsp: ignore` and `// hlo-lsp: ignore CODE,...`."""

import re

EVERY_CODE = "*"
_IGNORE = re.compile(r"(?://|#|/\*|<!--)[ \t]*+hlo-lsp:[ \t]*+ignore\b((?:[ \t]++[a-z][a-z-]*+(?:, ?[a-z][a-z-]*+)*+)?)")
_NOTE = ("//", "#", "/*", "<!--")
_CONTINUED = ("=", "(", ",", "\\")
_MOST_ABOVE = 40  # Lines.


def ignored_on(line: str) -> set[str]:
    found = _IGNORE.search(line) if "hlo-lsp:" in line else None
    return set(found[1].replace(",", " ").split() or [EVERY_CODE]) if found else set()


def ignored_at(lines: list[str], number: int, past_code: bool = False) -> set[str]:
    """The codes that are silenced on this line, or by the comments just above it.

    With `past_code`, the comments may be above the start of a statement that goes on to this line.
    """
    codes = ignored_on(lines[number])
    for line in reversed(lines[max(number - _MOST_ABOVE, 0) : number]):
        text = line.strip()
        if text and not text.startswith(_NOTE) and not (past_code and text.endswith(_CONTINUED)):
            break
        codes |= ignored_on(text)
    return codes
