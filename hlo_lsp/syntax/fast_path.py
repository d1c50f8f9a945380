"""Reads the statements that fill one line, spaced as XLA prints them.

Each function returns None for a line that it is not sure of, and the grammar then reads that line.
"""

import re
from collections.abc import Iterable, Sequence
from sys import intern
from typing import Final

from hlo_lsp.base.patterns import regex
from hlo_lsp.syntax.attribute_texts import NO_ATTRIBUTES, Attributes
from hlo_lsp.syntax.fast_attributes import known_tails, offsets_in, read_tail
from hlo_lsp.syntax.lexis import LITERAL_OPCODES, NAME, RESERVED, TABLE_TITLES, literal_too_deep
from hlo_lsp.syntax.paging import PAGE_LINES, Page
from hlo_lsp.syntax.parts import INSTRUCTION, OPENING, OPERAND, PARAMETER, AttributeParts
from hlo_lsp.syntax.shape import ELEMENT_BITS, Shape
from hlo_lsp.syntax.shape_parser import known_shapes, parse_shape
from hlo_lsp.syntax.statements import Closing, Header, InstructionText, Opening, Statement, TableRow

# This only cuts a line up. `INSTRUCTION` checks the shape and the opcode when their text is first seen.
# A choice with an empty branch is quicker than an optional group.
_INDEX = r"(?:/\*index=[0-9]++\*/|)"
_USUAL = regex(
    rf"(?: ++|(?=%))(ROOT |)%?+(?!__)({NAME}) = ((?:\((?>[^)]*+\)(?! [a-z]))*+[^)]*+\)|[^ ]*+) [^(]*+)\("
    rf"(?:%?+({NAME})(?:\)|, %?+({NAME})(?:\)|((?>, {_INDEX}%?{NAME})++)\)))"
    r"|([-+.0-9{][-+.0-9a-z{}, ]{0,999}+|)\))(.*+)",
    re.DOTALL,
)
_UNTYPED = regex(rf"%?{NAME}(?>, {_INDEX}%?{NAME})*+(?=\))")
_UNTYPED_NAME = regex(rf"{_INDEX}%?({NAME})")
_LITERAL = regex(r"""(?>[^()"'/\r\n]++|\([^()"'/\r\n]*+\))*+(?=\))""")

_PLAIN_ARRAY = rf"(?:{'|'.join(reversed(ELEMENT_BITS))})\[(?:[0-9]{{1,18}}+(?>,[0-9]{{1,18}}+){{0,63}}+)?\]"
_ONE_ARRAY = regex(_PLAIN_ARRAY)
_PLAIN_OPENING = regex(
    rf"(ENTRY |)%?({NAME})(?: \((?>{NAME}: {_PLAIN_ARRAY}(?:, (?!\))|(?=\))))*+\)"
    r" -> ([a-z0-9]++\[[!-.0-~]++|\((?>[ -'*-.0-~]++|/\*index=[0-9]++\*/)*+\)))? \{\r?\n"
)
_PLAIN_CLOSING = regex(r"\}(?: //[ -~]*+)?\r?\n")
_NO_STATEMENT = regex(r"(?:\r\n| *+//(?![ \t]*+-----)[^\\]*+)\Z")
_HEADER = regex(rf"HloModule %?({NAME})")
_TABLE_ROW = regex(r'[0-9]++ (?:"[^"\\\r\n]*+"|\{[a-z_0-9= ]*+\})[\r\n]*+\Z')
_MOST_FORMS = 4096
_LONGEST_FORM = 1000

_Form = tuple[Shape, str, bool]  # With the opcode, and whether that takes a literal.
_known_forms: Final[dict[str, _Form]] = {}


def read_usual(
    lines: list[str],
    page: Page,
    start: int,
    end: int,
    kind: type[InstructionText],
    earlier: dict[str, Statement],
    made: list[Statement],
) -> int:
    """Adds the plain statements of the page from line `start` up to `end`. Returns the first line left.

    Nearly all of a dump goes through this loop, so it calls no function of ours for a usual instruction.
    A line that is in `earlier`, which `by_text` gives, is copied instead of read.
    """
    is_usual, new = _USUAL.match, kind.__new__
    top = page.line
    stop = min(top + PAGE_LINES, end)
    for number in range(start, stop):
        line, row = lines[number], number - top
        if line == "\n":
            continue
        statement: Statement | None = None
        if line == "}\n":
            statement = Closing("}", row, 0)
        elif earlier and (model := earlier.get(line)):
            lines[number] = model.text  # One string serves both files.
            statement = _copied(model, new(kind))
        elif match := is_usual(line):
            root, name, form_text, first, second, others, literal, tail = match.groups("")
            if form := _known_forms.get(form_text) or _new_form(line, form_text):
                rest = known_tails.get(tail) or (tail.isascii() and read_tail(tail))
                if not rest or name in RESERVED:
                    return number
                shape, opcode, takes_literal = form
                if takes_literal is (literal != "") and (opcode != "parameter" or literal.isdigit()):
                    each = new(kind)
                    if not second:
                        each.operand_names = (first,) if first else ()
                    elif not others:
                        each.operand_names = (first, second)
                    elif "/" in others:
                        each.operand_names = (first, second, *_UNTYPED_NAME.findall(others))
                    else:
                        each.operand_names = (first, second, *others[2:].replace("%", "").split(", "))
                    each.attributes, each.metadata = rest
                    each.text = line
                    each.origin = page
                    each.row = row
                    each.column = 0
                    each.errors = ()
                    each.name = name
                    each.is_root = root != ""
                    each.declared = shape
                    each.opcode = opcode
                    each.literal = literal
                    each.anonymous = False
                    each.operand_shapes = each.stored_parts = None
                    made.append(each)
                    continue
        if statement := statement or _plain_statement(line, row, kind):
            statement.origin, statement.row = page, row
            made.append(statement)
        elif not (line.isascii() and _NO_STATEMENT.match(line)):
            return number
    return stop


def by_text(blocks: Iterable[Statement]) -> dict[str, Statement]:
    """The instructions and openings that fill a plain line. Linking changes the opcode of async shorthand."""
    found: dict[str, Statement] = {}
    for each in blocks:
        if isinstance(each, InstructionText):
            if each.fills_line and is_plain(each.text) and not each.opcode.startswith("async-"):
                found[each.text] = each
        elif isinstance(each, Opening) and each.fills_line and each.text.isascii():
            found[each.text] = each
    return found


def _copied(model: Statement, blank: InstructionText) -> Statement:
    if isinstance(model, Opening):
        return Opening(model.text, 0, 0, model.name, model.is_entry, model.result)
    assert isinstance(model, InstructionText)
    blank.take_text(model)
    return blank


def is_plain(line: str) -> bool:
    """Whether `read_usual` has tried all that `instruction` would."""
    return line.startswith((" ", "%")) and line.isascii()


def _plain_statement(line: str, row: int, kind: type[InstructionText]) -> Statement | None:
    if line.startswith("}") and _PLAIN_CLOSING.match(line):
        return Closing("}", row, 0)
    if match := _PLAIN_OPENING.match(line):
        entry, name, result_text = match.groups()
        result = known_shapes.get(result_text) or parse_shape(result_text) if result_text else None
        is_sound = name not in RESERVED and (result or not result_text)
        return Opening(line, row, 0, name, entry != "", result) if is_sound else None
    if is_plain(line):
        return instruction(line, row, kind)
    content = line.rstrip("\r\n")
    is_row = content in TABLE_TITLES or (_TABLE_ROW.match(line) and line.isascii())
    return TableRow(content, row, 0) if is_row else None


def _new_form(line: str, text: str) -> _Form | None:
    match = INSTRUCTION.match(line) if len(text) <= _LONGEST_FORM and text.isascii() else None
    shape = (
        match and text == f"{match[3]} {match[4]}" and (known_shapes.get(match[3]) or parse_shape(match[3]))
    )
    if not match or not shape:
        return None
    if len(_known_forms) > _MOST_FORMS:
        _known_forms.clear()
    form = _known_forms[text] = shape, intern(match[4]), match[4] in LITERAL_OPCODES
    return form


def instruction(line: str, number: int, kind: type[InstructionText]) -> InstructionText | None:
    match = INSTRUCTION.match(line)
    if not match or line.find(")", match.end()) < 0:
        return None
    root, name, shape_text, opcode = match.groups()
    shape = known_shapes.get(shape_text) or parse_shape(shape_text)
    if not shape or name in RESERVED:
        return None
    made = kind(line, number, 0)
    made.fill(name, intern(opcode))
    made.is_root, made.declared = root is not None, shape
    if opcode in LITERAL_OPCODES:
        literal = _LITERAL.match(line, match.end())
        if not literal or not _is_literal(literal[0], opcode):
            return None
        made.literal, end = literal[0], literal.end()
    elif operands := _operands(line, match.end()):
        made.operand_names, made.operand_shapes, end = operands
    else:
        return None
    tail = line[end + 1 :]
    if not (rest := known_tails.get(tail) or read_tail(tail)):
        return None
    made.attributes, made.metadata = rest
    return made


def _is_literal(text: str, opcode: str) -> bool:
    is_plain = text.isdigit() if opcode == "parameter" else text.strip() and not literal_too_deep(text)
    return bool(is_plain) and text.isascii()


def _operands(line: str, at: int) -> tuple[Sequence[str], tuple[Shape | None, ...] | None, int] | None:
    """They may be typed, or have `/*index=N*/` comments among them. Also gives where they end."""
    if untyped := _UNTYPED.match(line, at):
        return tuple(_UNTYPED_NAME.findall(untyped[0])), None, untyped.end()
    names, shapes = [], []
    while match := OPERAND.match(line, at):
        shape = match[1] and (known_shapes.get(match[1]) or parse_shape(match[1]))
        if match[1] and not shape:
            return None
        names.append(match[3])
        shapes.append(shape or None)
        at = match.end()
    if not line.startswith(")", at) or line.endswith(" ", 0, at):
        return None
    return tuple(names), tuple(shapes) if any(shapes) else None, at


def other(line: str, number: int) -> Statement | None:
    """Any statement but an instruction."""
    content = line.strip(" \t\r\n")
    if content.startswith("}"):
        closing = Closing("}", number, line.index("}"))
        return _with_attributes(closing, content, 1)
    if match := _HEADER.match(content):
        header = Header(content, number, line.index("H"))
        header.name, header.name_span = match[1], header.span(*match.span(1))
        return None if header.name in RESERVED else _with_attributes(header, content, match.end())
    if content.endswith("{"):
        return _opening(line, number)
    if content in TABLE_TITLES:
        return TableRow(content, number, line.index(content))
    return TableRow(content, number, 0) if _TABLE_ROW.match(line) else None


def _with_attributes(owner: Header | Closing, content: str, start: int) -> Statement | None:
    if (offsets := offsets_in(content, start)) is None:
        return None
    owner.text = content[: offsets[-1][2] if offsets else start]
    if isinstance(owner, Closing):
        owner.extent = (0, len(owner.text))
    parts = [
        AttributeParts(owner.span(name, value - 1), owner.span(value, end)) for name, value, end in offsets
    ]
    owner.attribute_parts = tuple(parts)
    owner.attributes = (
        Attributes([(name.text, value.text) for name, value in parts]) if parts else NO_ATTRIBUTES
    )
    return owner


def _opening(line: str, number: int) -> Opening | None:
    match = OPENING.match(line)
    if not match:
        return None
    entry, name, parameters, result_text = match.groups()
    result = result_text and (known_shapes.get(result_text) or parse_shape(result_text))
    if name in RESERVED or (result_text and not result) or (parameters and not _well_formed(parameters)):
        return None
    return Opening(line, number, 0, name, entry is not None, result or None)


def _well_formed(parameters: str) -> bool:
    at = 0
    while at < len(parameters):
        match = PARAMETER.match(parameters, at)
        if not match or not (_ONE_ARRAY.fullmatch(shape := match[2]) or _is_bare_shape(shape)):
            return False
        at = match.end()
    return True


def _is_bare_shape(text: str) -> bool:
    """Whether it is a shape with no space or comment around it."""
    return text == text.strip() and "/" not in (text[:1], text[-1:]) and bool(parse_shape(text))
