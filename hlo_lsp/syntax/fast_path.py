"""Reads the statements that fill one line, spaced as XLA prints them.

Each function returns None for a line that it is not sure of, and the grammar then reads that line.
"""

import re
from sys import intern

from hlo_lsp.syntax.lexis import NAME, RESERVED, Mistake, holds_inline, literal_too_deep
from hlo_lsp.syntax.parts import INSTRUCTION, OPENING, OPERAND, PARAMETER, attribute_offsets
from hlo_lsp.syntax.shape import ELEMENT_BITS, Shape
from hlo_lsp.syntax.shape_parser import known_shapes, parse_shape
from hlo_lsp.syntax.statements import NO_ATTRIBUTES, Attributes, InstructionText, Opening
from hlo_lsp.syntax.values.metadata import PLAIN_METADATA, UNESCAPED_METADATA

_LITERAL = re.compile(r"""[^()"'/\r\n]*+(?=\))""")

_PLAIN_ARRAY = rf"(?:{'|'.join(ELEMENT_BITS)})\[(?:[0-9]{{1,18}}+(?>,[0-9]{{1,18}}+){{0,63}}+)?\]"
_PLAIN_PARAMETERS = re.compile(rf"{NAME}: {_PLAIN_ARRAY}(?>, {NAME}: {_PLAIN_ARRAY})*+")

_WORD_ATTRIBUTE = re.compile(rf"({NAME})=((?!mesh)%?[A-Za-z0-9_.-]++)")
_LINE_TAIL = re.compile(r"[ \t]*+(?://[^\r\n]*+)?[\r\n]*+\Z")
_METADATA_KEY = ", metadata="
_CACHE_LIMIT = 20_000
_CACHED_LENGTH = 2000

_known_attributes: dict[str, Attributes] = {}
_known_pairs: dict[str, tuple[str, str]] = {}


def instruction(line: str, number: int, kind: type[InstructionText]) -> InstructionText | None:
    match = INSTRUCTION.match(line)
    if not match:
        return None
    root, name, shape_text, opcode, arguments = match.groups()
    tail = line[match.end() :].rstrip("\r\n")
    shape = known_shapes.get(shape_text) or parse_shape(shape_text)
    if not shape or name in RESERVED:
        return None
    made = object.__new__(kind)
    made.literal = made.metadata = ""
    made.operand_shapes = made.known_parts = None
    if opcode == "parameter" or opcode == "constant":
        if arguments is None:
            arguments, tail = _literal(tail)
        if not arguments or (opcode == "parameter" and not arguments.isdigit()) or not arguments.isascii():
            return None
        made.literal = arguments
        made.operand_names = ()
    elif arguments is None:
        if not (found := _operands(tail)):
            return None
        made.operand_names, made.operand_shapes, tail = found
    elif arguments[0] <= "9" and arguments[0] != "%":
        return None
    else:
        made.operand_names = tuple(arguments.replace("%", "").split(", "))

    if not tail:
        made.attributes = NO_ATTRIBUTES
    else:
        before, key, after = tail.partition(_METADATA_KEY)
        if key:
            metadata = (PLAIN_METADATA if "\\" in after else UNESCAPED_METADATA).match(after)
            rest = after[metadata.end() :] if metadata else "?"
            if metadata and rest[:1] in ("", ",") and (not before or _is_whole(before)):
                made.metadata = metadata[0]
                tail = before + rest
        attributes = _known_attributes.get(tail) or _attributes(tail)
        if attributes is None or (made.metadata and "metadata" in attributes):
            return None
        made.attributes = attributes
        if key and not made.metadata:
            made.metadata = attributes.get("metadata", "")
            if not made.metadata or PLAIN_METADATA.fullmatch(made.metadata):
                return None
    made.text = line
    made.line = number
    made.column = 0
    made.errors = ()
    made.name = name
    made.is_root = root is not None
    made.declared = shape
    made.opcode = intern(opcode)
    made.anonymous = False
    return made


def _literal(rest: str) -> tuple[str, str]:
    match = _LITERAL.match(rest)
    if not match or literal_too_deep(match[0]):
        return "", ""
    return match[0], rest[match.end() + 1 :]


def _operands(rest: str) -> tuple[list[str], tuple[Shape | None, ...] | None, str] | None:
    """Operands that are typed, or have `/*index=N*/` comments among them."""
    names, shapes, at = [], [], 0
    while match := OPERAND.match(rest, at):
        shape = match[1] and (known_shapes.get(match[1]) or parse_shape(match[1]))
        if match[1] and not shape:
            return None
        names.append(match[3])
        shapes.append(shape or None)
        at = match.end()
    if not rest.startswith(")", at) or rest.endswith(" ", 0, at):
        return None
    return names, tuple(shapes) if any(shapes) else None, rest[at + 1 :]


def _attributes(tail: str) -> Attributes | None:
    if (known := _known_attributes.get(tail)) is not None:
        return known
    pairs = _known_pairs_in(tail) or _scanned_pairs(tail)
    if pairs is None:
        return None
    attributes = Attributes(pairs) if pairs else NO_ATTRIBUTES
    # A tail is reused as the start of a longer one, which a comment would hide.
    if len(tail) <= _CACHED_LENGTH and "//" not in tail:
        if len(_known_attributes) > _CACHE_LIMIT:
            _known_attributes.clear()
            _known_pairs.clear()
        _known_attributes[tail] = attributes
    return attributes


def _is_whole(start_of_tail: str) -> bool:
    """Whether what follows it is outside any string, bracket or comment."""
    return start_of_tail in _known_attributes or (
        "//" not in start_of_tail and bool(_attributes(start_of_tail))
    )


def _known_pairs_in(tail: str) -> list[tuple[str, str]] | None:
    """Thousands of tails differ only in a callee or a channel, so need no scanning."""
    first, *pieces = tail.split(", ")
    pairs = []
    for piece in pieces:
        if pair := _known_pairs.get(piece):
            pairs.append(pair)
        elif match := _WORD_ATTRIBUTE.fullmatch(piece):
            pairs.append((intern(match[1]), match[2]))
        else:
            return None
    return None if first else pairs


def _scanned_pairs(tail: str) -> list[tuple[str, str]] | None:
    try:
        offsets = list(attribute_offsets(tail, 0))
    except Mistake:
        return None
    pairs = [(intern(tail[name : value - 1]), tail[value:end]) for name, value, end in offsets]
    if any(not value or holds_inline(name, value) for name, value in pairs):
        return None
    if not _LINE_TAIL.match(tail, offsets[-1][2] if offsets else 0):
        return None
    if len(tail) <= _CACHED_LENGTH and "//" not in tail and "mesh" not in tail:  # A mesh holds a comma.
        _known_pairs.update({"=".join(pair): pair for pair in pairs})
    return pairs


def opening(line: str, number: int) -> Opening | None:
    match = OPENING.match(line) if line.count(") -> ") < 2 else None
    if not match:
        return None
    entry, name, parameters, result_text = match.groups()
    result = result_text and (known_shapes.get(result_text) or parse_shape(result_text))
    if name in RESERVED or (result_text and not result):
        return None
    if parameters and not _PLAIN_PARAMETERS.fullmatch(parameters) and not _well_formed(parameters):
        return None
    return Opening(line, number, 0, name, entry is not None, result or None)


def _well_formed(parameters: str) -> bool:
    at = 0
    while at < len(parameters):
        match = PARAMETER.match(parameters, at)
        if not match or match[2] != match[2].strip() or match[2].endswith("/") or not parse_shape(match[2]):
            return False
        at = match.end()
    return True
