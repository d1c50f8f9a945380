"""Finds the mistakes in one FileCheck script, which is a lit test or a string of a source file.

FileCheck passes over a line that it does not recognise, so most of them leave a test green.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.text import Position
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, listed, shortened
from hlo_lsp.syntax.check_patterns import parts

CHECK = "CHECK"
_KINDS = ("NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY")
_FOLLOWING = ("NEXT", "SAME", "EMPTY")
_LABEL = regex(r"(?<![\w-])([\w-]++)(\{[A-Z, ]++\})?:")
_KIND = regex(rf"(.+?)(?:-({'|'.join(_KINDS)}|COUNT-[0-9]++))?")
_FIRST_WORD = regex(
    r"(?:^[ \t]*+[;#]*+|//++|/\*)[ \t]*+(?P<word>[A-Za-z][\w-]{1,80}+)(?>\{[A-Z, ]++\})?+"
    r"(?P<colon>[ \t]*+:(?!:)|;|(?=[ \t]))(?!//)"
)
_LOOKS_LIKE_PATTERN = regex(r"\[\[|\{\{|%\w| = ")
_COMMENTS = ("COM", "RUN")
_NO_PREFIXES = ("RUN", "DO")  # `RUN-NOT:` switches a command off, and `DO-NOT:` is a remark.


class ScriptMistake(NamedTuple):
    place: Position
    text: str
    message: str
    correction: str = ""


class Script(NamedTuple):
    lines: Iterable[tuple[Position, str]]
    is_prefix: Callable[[str], object]  # Whether FileCheck may be told to read it.
    unread: str  # Why any other prefix is not read.
    is_bound_outside: Callable[[str], bool]
    is_verbatim: Callable[[str], bool]  # Whether FileCheck gets this part of a pattern as it is written.
    is_whole: bool
    first_line: int = 0


class _Directive(NamedTuple):
    place: Position
    label: str
    kind: str
    pattern: str
    is_literal: bool

    def mistake(self, message: str) -> ScriptMistake:
        return ScriptMistake(self.place, self.label, message)


def mistakes(script: Script) -> list[ScriptMistake]:
    found: list[ScriptMistake] = []
    directives: list[_Directive] = []
    unread: defaultdict[str, list[Position]] = defaultdict(list)
    for (line, column), text in paced(list(script.lines)):
        if directive := _directive(script, Position(line, column), text):
            directives += [] if directive.label[:-1] in _COMMENTS else [directive]
        elif first := _FIRST_WORD.search(text):
            word, place = first["word"], Position(line, column + first.start("word"))
            if slip := _slip(script, first, place):
                found.append(slip)
            elif first["colon"] == ":" and _is_surely_directive(word):
                unread[_split(word)[0]].append(place)
    for prefix, places in unread.items():
        lines = "this line is" if len(places) == 1 else f"its {counted(len(places), 'line')} are"
        found.append(
            ScriptMistake(places[0], prefix, f"{script.unread} '{prefix}', so {lines} never checked")
        )
    return sorted([*found, *_in_order(script, directives), *_in_patterns(script, directives)])


def _split(word: str) -> tuple[str, str]:
    """Its prefix and its kind."""
    found = _KIND.fullmatch(word)
    assert found
    return found[1], found[2] or ""


def _directive(script: Script, start: Position, text: str) -> _Directive | None:
    """FileCheck takes the first that it finds, anywhere on a line."""
    for label in _LABEL.finditer(text):
        prefix, kind = _split(label[1])
        if label[1] in _COMMENTS or script.is_prefix(prefix):
            place = Position(start.line, start.column + label.start())
            return _Directive(place, label[0], kind, text[label.end() :].rstrip(), bool(label[2]))
    return None


def _is_surely_directive(word: str) -> bool:
    """`NOTE:` may be one too, but is likelier a remark."""
    prefix, kind = _split(word)
    return CHECK in prefix.split("-") or (bool(kind) and prefix.isupper() and prefix not in _NO_PREFIXES)


def _slip(script: Script, first: re.Match[str], place: Position) -> ScriptMistake | None:
    word, colon, line = first["word"], first["colon"], first.string
    prefix, kind = _split(word)
    if script.is_prefix(prefix):
        is_prose = not kind and not (CHECK in word and _LOOKS_LIKE_PATTERN.search(line, first.end()))
        if is_prose and not colon:
            return None
        written = line[first.start("word") : first.end()]
        message = f"FileCheck skips this line, as no colon comes right after '{word}'"
        return ScriptMistake(place, written, message, written.removesuffix(colon) + ":")
    # `Check: ...` starts a sentence.
    if not colon.endswith(":") or (word.isalpha() and not word.isupper()):
        return None
    if meant := _meant(script, word):
        return ScriptMistake(
            place, word, f"'{word}' is no FileCheck directive; did you mean '{meant}'?", meant
        )
    if script.is_prefix(word.removesuffix("-COUNT")):
        return ScriptMistake(place, word, f"'{word}' needs a number, as in '{word}-2'")
    inner, other = _split(prefix)
    if other and script.is_prefix(inner):
        return ScriptMistake(place, word, f"A FileCheck directive cannot be both {listed([other, kind])}")
    return None


def _meant(script: Script, word: str) -> str | None:
    pieces = re.split("[-_]", word)
    mended = [next((k for k in (CHECK, *_KINDS, "COUNT") if _is_near(p.upper(), k)), p) for p in pieces]
    # A prefix of the test's own may hold underscores.
    stem = word[: -len(pieces[-1])].rstrip("-_")
    joined = (f"{word[: -len(kind)]}-{kind}" for kind in _KINDS if word.endswith(kind))
    candidates = ("-".join(filter(None, mended)), f"{stem}-{mended[-1]}", *joined)
    return next((each for each in candidates if each != word and script.is_prefix(_split(each)[0])), None)


def _is_near(word: str, known: str) -> bool:
    if abs(len(word) - len(known)) > 1 or word in ("NOTE", "NAME", "CHECKS"):
        return False
    return sorted(word) == sorted(known) or SequenceMatcher(None, word, known).ratio() >= 0.75


def _in_order(script: Script, directives: list[_Directive]) -> Iterator[ScriptMistake]:
    first = next((each for each in directives if each.kind not in ("DAG", "NOT")), None)
    if first and first.kind in _FOLLOWING and script.is_whole:
        yield first.mistake(f"'{first.label}' needs a plain directive before it")


def _in_patterns(script: Script, directives: list[_Directive]) -> Iterator[ScriptMistake]:
    read = [(each, [] if each.is_literal else list(parts(each.pattern))) for each in paced(directives)]
    defined = {part.variable for _, own in read for part in own if part.defines}
    bound: set[str] = set()
    for directive, own in read:
        (line, column), label, kind, pattern, _ = directive
        if kind == "EMPTY" and pattern and script.is_verbatim(pattern):
            yield directive.mistake(f"'{label}' takes no pattern")
        elif kind != "EMPTY" and not pattern and script.is_verbatim(pattern):
            yield directive.mistake(f"'{label}' needs a pattern")
        for start, end, variable, defines, fault in own:
            # What a `NOT` looks for is filled in only once the next directive has matched.
            is_bound = variable in (defined if kind == "NOT" else bound)
            if variable and kind == "LABEL":
                fault = fault or f"'{label}' cannot define or use a variable"
            elif variable and not defines and not is_bound and not script.is_bound_outside(variable):
                name = shortened(variable, 40)
                fault = f"No directive before this one defines '{name}', as '[[{name}:...]]' would"
            bound.add(variable)
            if fault and script.is_verbatim(pattern[start:end]):
                yield ScriptMistake(Position(line, column + len(label) + start), pattern[start:end], fault)
