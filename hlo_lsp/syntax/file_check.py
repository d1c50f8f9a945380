"""Reads the comments that FileCheck takes for directives."""

from collections.abc import Iterator

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.text import Position, Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.lexis import NAME, NAMES, SEPARATOR
from hlo_lsp.syntax.source import Source
from hlo_lsp.syntax.wrappers import unwrapped

# `// CHECK:`, `// GPU-CHECK-NEXT:`, a CHECK string's `; CHECK:`, and a prefix of the test's own: `// GPU:`
_DIRECTIVE = regex(
    r"(?://[ \t]*+(?=[\w-]{0,80}CHECK|[A-Z][\w-]*+:)|(?<![\w-])(?=[\w-]{0,80}CHECK[\w-]*+:))([\w-]++)(.*)"
)
_RUN = regex(r"(?://|/\*|^[ \t]*+[#;])[ \t]*+RUN:")
_CHECK = regex(r"(?://|/\*|^)[ \t;#]*+[\w-]{0,80}CHECK[\w-]*+(?:\{\w++\})?:")
_PREFIXES = regex(r"""-check-prefix(?:es)?[= ]++["']?([^\s"']++)""")
_TOKEN = regex(
    r'\{\{.*?\}\}(?!\})|"[^"]*+"|\[\[[$#]?(?P<variable>\w++)(?P<pattern>:.*?)?\]\](?!\])'
    rf"|(?<![\w.-])(?P<percent>%)?(?P<name>{NAME})"
)
_NAME_BEFORE = ("(", ", ", "=", "ROOT ", "ENTRY ")
_NAME_AFTER = (" =", " (", " {", ")", ",", ":")


class Word(NamedTuple):
    """A word of a directive that may be a name, or a FileCheck variable."""

    text: str
    range: Range
    is_variable: bool = False
    defines: bool = False  # As `[[VAR:.*]]` does.
    is_marked: bool = False  # It has a `%`, or stands where only a name can.
    is_value: bool = False  # It follows an attribute's `=`.
    may_be_computation: bool = False


def has_directives(source: Source) -> bool:
    """Whether the file has a `RUN:` line or a `CHECK` line."""
    kinds = ((source.run_lines, _RUN), (source.check_lines, _CHECK))
    return any(form.search(source.lines[number]) for found, form in kinds for number in found.numbers)


def run_commands(source: Source) -> str:
    """What the `RUN:` lines run, with a semicolon between two commands."""
    found = (_RUN.search(source.lines[number]) for number in source.run_lines.numbers)
    commands = (run.string[run.end() :].strip() for run in found if run)
    return " ".join(each[:-1] if each.endswith("\\") else f"{each} ;" for each in commands)


def listed_prefixes(command: str) -> list[str]:
    return [prefix for each in _PREFIXES.findall(command) for prefix in each.split(",") if prefix]


def directive_lines(source: Source, first: int, end: int) -> list[int]:
    """Among a module's lines up to any separator, and in the comments just above them."""
    lines = source.lines
    prefixes = tuple(listed_prefixes(run_commands(source)))
    if not source.check_lines.numbers and not prefixes:
        return []
    while first and _is_note(unwrapped(lines[first - 1]).strip()):
        first -= 1
    likely = range(first, end) if prefixes else source.check_lines.between(first, end)
    labels = ((number, _DIRECTIVE.search(lines[number])) for number in likely)
    found = [n for n, label in labels if label and ("CHECK" in label[1] or label[1].startswith(prefixes))]
    cut = next((n for n in reversed(range(first, end)) if not _is_note(unwrapped(lines[n]).strip())), first)
    return [number for number in found if number <= cut or not SEPARATOR.match(lines[cut])]


def all_words(line: str, with_negative: bool = True) -> list[str]:
    """Even those inside patterns. A negative directive is a `CHECK-NOT`."""
    match = _DIRECTIVE.search(line)
    return NAMES.findall(match[2]) if match and (with_negative or not match[1].endswith("-NOT")) else []


def hidden_places(lines: list[str], number: int, name: str) -> Iterator[Range]:
    """Where a directive has the name inside a pattern or just before one, which `words` leaves out."""
    line = lines[number]
    directive = _DIRECTIVE.search(line)
    for token in _TOKEN.finditer(line, directive.start(2)) if directive else ():
        is_prefix = token["name"] and not token["percent"] and line.startswith("{{", token.end())
        if is_prefix or token["pattern"] or token[0].startswith("{{"):
            start = token.start("pattern") if token["pattern"] else token.start()
            for word in NAMES.finditer(line, start, token.end()):
                if word[0].rstrip(".") == name:
                    yield Range(Position(number, word.start()), Position(number, word.end()))


def words(lines: list[str], number: int) -> Iterator[Word]:
    """Leaves out patterns, strings, and what is plainly an opcode, a type or an attribute's name."""
    line = lines[number]
    directive = _DIRECTIVE.search(line)
    for token in _TOKEN.finditer(line, directive.start(2)) if directive else ():
        if kind := "variable" if token["variable"] else "name" if token["name"] else None:
            start, end = token.span(kind)
            place = Range(Position(number, start), Position(number, end))
            if token["variable"]:
                yield Word(token[kind], place, is_variable=True, defines=bool(token["pattern"]))
            elif token["percent"] or not line.startswith(("(", "[", "=", "{{"), end):
                is_placed = line.endswith(_NAME_BEFORE, 0, start) or line.startswith(_NAME_AFTER, end)
                is_value = line.endswith("=", 0, token.start())
                opens = line.startswith((" (", " {"), end) or bool(directive and "-LABEL" in directive[1])
                yield Word(
                    token[kind],
                    place,
                    False,
                    False,
                    bool(token["percent"]) or is_placed,
                    is_value,
                    is_value or opens,
                )


def _is_note(line: str) -> bool:
    return not line or (line.startswith("//") and "-----" not in line)
