"""Reads and writes what follows a FileCheck directive: text, `{{regular expressions}}` and `[[variables]]`.

Its regular expressions are POSIX's extended ones, so Python's `re` cannot judge them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened

_OPENING = regex(r"\{\{|\[\[(?!\[)")
_IN_VARIABLE = regex(r"\\.|[\[\]]")
_VARIABLE = regex(r"(\$?[A-Za-z_]\w*+)(?::(.*))?", re.ASCII)
_NUMBER_DEFINED = regex(r"#(?:[^,:]*+,)?\s*+(\$?\w++)\s*+:")
_REGEX_TOKEN = regex(
    r"(?P<set>\[\^?+\]?+(?>\[([:.=]).{1,20}?\2\]|[^\]])*+\])"
    r"|(?P<repeat>[*+?]|\{(?P<least>[0-9]{1,9})(?:,(?P<most>[0-9]{0,9}))?\})|\\.|\{[0-9]|."
)
_IN_SET = regex(r"\[:(\w*+):\]|\[[.=].+?[.=]\]|(.)-([^\[])|.")
_CLASSES = regex("alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit")
_PERL_CLASSES = {r"\d": "[0-9]", r"\s": "[[:space:]]", r"\S": "[^ ]", r"\w": "[[:alnum:]_]"}
_MOST_REPEATS = 255
_SPECIAL_RUN = regex(r"\{\{++|\[\[++")


class PatternPart(NamedTuple):
    """A variable or a regular expression, with its brackets."""

    start: int
    end: int
    variable: str = ""
    defines: bool = False
    fault: str = ""


def parts(pattern: str) -> Iterator[PatternPart]:
    at = 0
    while opening := _OPENING.search(pattern, at):
        start, inside = opening.span()
        is_regex = opening[0] == "{{"
        end = pattern.find("}}", inside) if is_regex else _end_of_variable(pattern, inside)
        if end < 0:
            fault = f"This '{opening[0]}' has no matching '{'}}' if is_regex else ']]'}'"
            name = _VARIABLE.match(pattern, inside)
            yield PatternPart(start, len(pattern), name[1] if name else "", True, fault)
            return
        at, text = end + 2, pattern[inside:end]
        yield (
            PatternPart(start, at, fault=_regex_fault(text))
            if is_regex
            else PatternPart(start, at, *_variable(text))
        )


def as_literal(text: str) -> str:
    """A pattern that matches just this text."""
    return _SPECIAL_RUN.sub(lambda run: "{{" + "".join(f"\\{each}" for each in run[0]) + "}}", text)


def _end_of_variable(pattern: str, start: int) -> int:
    depth = 0
    for token in _IN_VARIABLE.finditer(pattern, start):
        if token[0] == "]" and not depth:
            return token.start() if pattern.startswith("]]", token.start()) else -1
        depth += {"[": 1, "]": -1}.get(token[0], 0)
    return -1


def _variable(text: str) -> tuple[str, bool, str]:
    """Its name, whether it is defined here, and its fault. Expressions of numbers are not checked."""
    if text.startswith(("#", "@LINE")):
        number = _NUMBER_DEFINED.match(text)
        return (number[1], True, "") if number else ("", False, "")
    if found := _VARIABLE.fullmatch(text):
        return found[1], found[2] is not None, _regex_fault(found[2]) if found[2] else ""
    name = shortened(text.partition(":")[0], 40)
    return "", False, f"FileCheck takes '[[' for a variable, and '{name}' is no name for one"


@lru_cache(maxsize=1024)
def _regex_fault(regex: str) -> str:
    reason = _reason_against(regex)
    return reason and f"This regular expression {reason}"


def _reason_against(regex: str) -> str:
    depth, previous, can_repeat = 0, "", False
    for token in _REGEX_TOKEN.finditer(regex):
        text = token[0]
        if token["repeat"]:
            if not can_repeat:
                return f"has nothing for its '{text}' to repeat"
            least = int(token["least"] or 0)
            if not least <= int(token["most"] or least) <= _MOST_REPEATS:
                return f"has the count '{text}', whose bounds must rise and be at most {_MOST_REPEATS}"
        elif token["set"]:
            if reason := _reason_against_set(text):
                return reason
        elif text == "[" or (text[0] == "{" and text != "{"):
            return f"does not close its '{text[0]}'"
        elif text == "\\":
            return "ends in a backslash"
        elif text in _PERL_CLASSES:
            return f"has '{text}', which FileCheck takes for the letter; write '{_PERL_CLASSES[text]}'"
        elif (text == "|" and previous in ("", "(", "|")) or (text == ")" and previous == "|"):
            return "has an empty alternative"
        depth += {"(": 1, ")": -1}.get(text, 0)
        if depth < 0:
            return "has a ')' that closes nothing"
        previous, can_repeat = text, not token["repeat"] and text not in ("(", "|", "^")
    if depth:
        return "does not close its '('"
    return {"": "is empty", "|": "has an empty alternative"}.get(previous, "")


def _reason_against_set(text: str) -> str:
    for item in _IN_SET.finditer(text[1:-1].removeprefix("^")):
        if item[1] is not None and not _CLASSES.fullmatch(item[1]):
            return f"has the unknown class '{item[0]}'"
        if item[2] and item[2] > item[3]:
            return f"has the range '{item[0]}', which runs backwards"
    return ""
