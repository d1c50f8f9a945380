"""Readers of attribute values: each takes a value's text, and returns it typed or raises `Malformed`.

A regular expression accepts the form that XLA prints; anything else goes to the grammar.
"""

import re
from collections.abc import Sequence
from itertools import chain

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.syntax.lalr import Token, Tree
from hlo_lsp.syntax.shape import Index
from hlo_lsp.syntax.values.grammar import (
    INT,
    INTS,
    STRING,
    Extent,
    Malformed,
    extent_of,
    ints_of,
    nodes_of,
    one_of,
    parse_value,
    plain_ints,
    repeatable,
    string_bytes,
    tokens_of,
    unquote,
)

_FLOAT_MAX = 3.4028234663852886e38
_LIST = rf"\{{(?:{INTS})?\}}"
_RANGE = rf"\[{INT}:{INT}(?::{INT})?\]"
_SIZES = r"[0-9]{1,18}+(?>x[0-9]{1,18}+)*+"
_EDGES = rf"{INT}_{INT}(?:_[0-9]{{1,18}}+)?"
_PADS = rf"{_EDGES}(?>x{_EDGES})*+"
_FIELD = rf"(?:(?:size|stride|[lr]hs_dilate|rhs_reversal)={_SIZES}|pad={_PADS})"
_INDEX = r"\{(?:[0-9]{1,18}+(?>, ?[0-9]{1,18}+)*+)?\}"
_TARGET = rf"\(([0-9]{{1,18}}+), ({_INDEX})"

_INTEGER = regex(INT)
_INTEGERS = regex(_LIST)
_INTEGER_LISTS = regex(rf"\{{(?:{_LIST}(?>, ?{_LIST})*+)?\}}")
_FLAGS = regex(r"\{(?:true|false)(?>, ?(?:/\*index=[0-9]++\*/)?(?:true|false))*+\}")
_NUMBER = regex(r"-?[0-9]{1,18}+(?:\.[0-9]*+)?(?:e[+-]?[0-9]++)?")
_STRING = regex(STRING)
_SLICES = regex(rf"\{{(?:{_RANGE}(?>, ?{_RANGE})*+)?\}}")
_PADDING = regex(_PADS)
_WINDOW = regex(rf"\{{(?:{_FIELD}(?> {_FIELD})*+)?\}}")
_WINDOW_FIELD = regex(r"(\w+)=([^ }]+)")
_DIM_LABELS = regex(r"[0-9bf?]{2,}+_[0-9io?]{2,}+->[0-9bf?]{2,}+")
_ALIAS = regex(rf"({_INDEX}): {_TARGET}(?:, (may|must)-alias)?\)")
_ALIASES = regex(rf"\{{ ?(?:{repeatable(_ALIAS)}(?>, {repeatable(_ALIAS)})*+)? ?\}}")
_DONOR = regex(rf"{_TARGET}\)")
_DONORS = regex(rf"\{{ ?(?:{repeatable(_DONOR)}(?>, {repeatable(_DONOR)})*+)? ?\}}")


class Slice(NamedTuple):
    start: int
    limit: int
    stride: int = 1


class Padding(NamedTuple):
    low: int
    high: int
    interior: int = 0


class WindowDimension(NamedTuple):
    size: int
    stride: int
    padding_low: int
    padding_high: int
    base_dilation: int  # `lhs_dilate`
    window_dilation: int  # `rhs_dilate`
    reversed: bool


class DimLabels(NamedTuple):
    """Dimension numbers. One whose letter is left out is 0, as in XLA."""

    input_batch: int
    input_feature: int
    input_spatial: tuple[int, ...]
    kernel_input_feature: int
    kernel_output_feature: int
    kernel_spatial: tuple[int, ...]
    output_batch: int
    output_feature: int
    output_spatial: tuple[int, ...]


class Alias(NamedTuple):
    """`{output}: (number, {index})`, where `number` is that of an operand or an entry parameter."""

    output: Index
    number: int
    at: Index
    must: bool
    output_extent: Extent  # Braces included.
    number_extent: Extent
    at_extent: Extent


class Donor(NamedTuple):
    """`(number, {index})`"""

    number: int
    at: Index
    number_extent: Extent
    at_extent: Extent


def read_integer(text: str) -> int:
    return int(text) if _INTEGER.fullmatch(text) else ints_of(parse_value("integer", text))[0]


def read_int32(text: str) -> int:
    value = read_integer(text)
    if not -(2**31) <= value < 2**31:
        raise Malformed("this integer does not fit in 32 bits", (0, len(text)))
    return value


def read_number(text: str) -> float:
    value = float(text if _NUMBER.fullmatch(text) else tokens_of(parse_value("number", text))[0])
    if abs(value) > _FLOAT_MAX:
        raise Malformed("this number does not fit in an f32", (0, len(text)))
    return value


def read_flag(text: str) -> bool:
    return (text if text in ("true", "false") else tokens_of(parse_value("flag", text))[0]) == "true"


def read_flags(text: str, rule: str = "flags") -> tuple[bool, ...]:
    is_plain = _FLAGS.fullmatch(text) or (rule == "flag_or_flags" and text in ("true", "false"))
    words = re.findall("true|false", text) if is_plain else tokens_of(parse_value(rule, text))
    return tuple(word == "true" for word in words)


def read_flag_or_flags(text: str) -> tuple[bool, ...]:
    return read_flags(text, "flag_or_flags")


def read_string(text: str) -> str:
    return unquote(_quoted(text))


def read_bytes(text: str) -> bytes:
    return string_bytes(_quoted(text))


def _quoted(text: str) -> str:
    return text if _STRING.fullmatch(text) else tokens_of(parse_value("string", text))[0]


def read_choice(text: str, choices: Sequence[str], any_case: bool = False) -> str:
    """One of `choices`, spelt as it is there."""
    if text in choices:
        return text
    return _choice(tokens_of(parse_value("word", text))[0], choices, any_case)


def read_choices(text: str, choices: Sequence[str]) -> tuple[str, ...]:
    words = text[1:-1].split(",")
    if text[:1] + text[-1:] == "{}" and all(word in choices for word in words):
        return tuple(words)
    return tuple(_choice(word, choices, True) for word in tokens_of(parse_value("words", text)))


def _choice(word: Token, choices: Sequence[str], any_case: bool) -> str:
    for choice in choices:
        if word == choice or (any_case and word.lower() == choice.lower()):
            return choice
    wanted = one_of(f"'{choice}'" for choice in choices)
    raise Malformed(f"expected {wanted}, found '{shortened(word)}'", extent_of(word), choices)


def read_integers(text: str) -> tuple[int, ...]:
    return plain_ints(text) if _INTEGERS.fullmatch(text) else ints_of(parse_value("integers", text))


def read_one_dimension(text: str) -> tuple[int, ...]:
    numbers = read_integers(text)
    if len(numbers) != 1:
        raise Malformed(f"expected exactly one dimension, found {len(numbers)}", (0, len(text)))
    return numbers


def read_integer_lists(text: str) -> tuple[tuple[int, ...], ...]:
    if _INTEGER_LISTS.fullmatch(text):
        return tuple(map(plain_ints, text.split("{")[2:]))
    return tuple(map(ints_of, nodes_of(parse_value("integer_lists", text))))


def read_pairs(text: str) -> tuple[tuple[int, ...], ...]:
    pairs = read_integer_lists(text)
    for number, pair in enumerate(pairs):
        if len(pair) != 2:
            message = f"each entry is a pair {{source,target}}, but entry {number} has {len(pair)} numbers"
            raise Malformed(message, (0, len(text)))
    return pairs


def read_slices(text: str) -> tuple[Slice, ...]:
    if _SLICES.fullmatch(text):
        return tuple(Slice(*plain_ints(part)) for part in text.split("[")[1:])
    return tuple(Slice(*ints_of(node)) for node in nodes_of(parse_value("slices", text)))


def read_padding(text: str) -> tuple[Padding, ...]:
    if not _PADDING.fullmatch(text):
        text = _fitting(tokens_of(parse_value("padding", text))[0])
    return tuple(Padding(*plain_ints(part)) for part in text.split("x"))


def _fitting(token: Token) -> str:
    """A token such as `0_1x2_3`, with its integers as XLA reads them."""
    values = iter(ints_of(token))
    return re.sub(r"-?[0-9]+", lambda _: str(next(values)), token)


def read_window(text: str) -> tuple[WindowDimension, ...]:
    if _WINDOW.fullmatch(text):
        written = [(field[1], field[2], field.span()) for field in _WINDOW_FIELD.finditer(text)]
    else:
        parts = [(tokens_of(node), extent_of(node)) for node in nodes_of(parse_value("window", text))]
        written = [(key[:-1], _fitting(value), extent) for (key, value), extent in parts]
    rank = next((value.count("x") + 1 for key, value, _ in written if key == "size"), 0)
    fields: dict[str, list[tuple[int, ...]]] = {}
    for key, value, extent in written:
        if key in fields:
            raise Malformed(f"'{key}=' is given twice", extent)
        fields[key] = entries = list(map(plain_ints, value.split("x")))
        if len(entries) != rank:
            message = (
                f"'{key}=' and 'size=' need an entry for each dimension, but have {len(entries)} and {rank}"
            )
            raise Malformed(message, extent)
        if any(len(entry) > 2 for entry in entries):
            raise Malformed("a window has no interior padding: write low_high", extent)

    defaults = {"size": (0,), "stride": (1,), "pad": (0, 0), "lhs_dilate": (1,), "rhs_dilate": (1,)}
    columns = [fields.get(key, [default] * rank) for key, default in defaults.items()]
    rows = zip(*columns, fields.get("rhs_reversal", [(0,)] * rank), strict=True)
    return tuple(WindowDimension._make([*chain(*numbers), flag == (1,)]) for *numbers, flag in rows)


def read_dim_labels(text: str) -> DimLabels:
    labels = text if _DIM_LABELS.fullmatch(text) else tokens_of(parse_value("dim_labels", text))[0]
    start = text.index(labels)
    lhs, rhs, out = re.split("_|->", labels)
    result = DimLabels(
        *_labelled(lhs, "bf", start),
        *_labelled(rhs, "io", start + len(lhs) + 1),
        *_labelled(out, "bf", start + len(labels) - len(out)),
    )
    counts = len(result.input_spatial), len(result.kernel_spatial), len(result.output_spatial)
    if len(set(counts)) > 1:
        message = "input, kernel and output need the same spatial dimensions, but have {}, {} and {}"
        raise Malformed(message.format(*counts), (0, len(text)))
    return result


def _labelled(labels: str, letters: str, start: int) -> tuple[int, int, tuple[int, ...]]:
    spatial = sum(map(str.isdigit, labels))
    for n, label in enumerate(labels):
        extent = (start + n, start + n + 1)
        if label != "?" and labels.index(label) < n:
            raise Malformed(f"'{label}' labels two dimensions of '{shortened(labels)}'", extent)
        if label.isdigit() and int(label) >= spatial:
            raise Malformed(
                f"number the spatial dimensions of '{shortened(labels)}' from 0, without gaps", extent
            )
    first, second = (max(labels.find(letter), 0) for letter in letters)
    return first, second, tuple(labels.index(str(n)) for n in range(spatial))


def read_parameter_aliases(text: str) -> tuple[Alias, ...]:
    """Of two for one output, XLA keeps the first."""
    by_output: dict[Index, Alias] = {}
    for alias in read_operand_aliases(text, "parameter_aliases"):
        by_output.setdefault(alias.output, alias)
    return tuple(by_output.values())


def read_operand_aliases(text: str, rule: str = "operand_aliases") -> tuple[Alias, ...]:
    if (rule != "operand_aliases" or "-alias" not in text) and _ALIASES.fullmatch(text):
        return tuple(
            Alias(plain_ints(m[1]), int(m[2]), plain_ints(m[3]), m[4] == "must", *map(m.span, (1, 2, 3)))
            for m in _ALIAS.finditer(text)
        )
    aliases = []
    for node in nodes_of(parse_value(rule, text)):
        output, (number, at, *extents) = nodes_of(node)[0], _target(node)
        must = bool(tokens_of(node, "MUST_ALIAS"))
        aliases.append(Alias(ints_of(output), number, at, must, extent_of(output), *extents))
    return tuple(aliases)


def read_donors(text: str) -> tuple[Donor, ...]:
    if _DONORS.fullmatch(text):
        return tuple(Donor(int(m[1]), plain_ints(m[2]), m.span(1), m.span(2)) for m in _DONOR.finditer(text))
    return tuple(map(_target, nodes_of(parse_value("donors", text))))


def _target(node: Tree) -> Donor:
    number = next(child for child in node.children if isinstance(child, str))
    at = nodes_of(node)[-1]
    return Donor(ints_of(number)[0], ints_of(at), extent_of(number), extent_of(at))


def read_result_accuracy(text: str) -> str | dict[str, float]:
    """The mode, or the tolerances that are not zero."""
    if text in ("{mode=highest}", "{mode=default}"):
        return text[len("{mode=") : -1]
    tokens = tokens_of(parse_value("result_accuracy", text))
    if tokens and tokens[0].type == "WORD":
        return _choice(tokens[0], ("default", "highest"), any_case=True)
    tolerances = {key[:-1]: float(number) for key, number in zip(tokens[::2], tokens[1::2], strict=True)}
    return {name: number for name, number in sorted(tolerances.items()) if number}


def read_operand_configs(text: str, rule: str) -> dict[str, dict[str, tuple[int, ...]]]:
    """`{lhs={field=1x2 ...} rhs={...}}`, by side and field."""
    sides: dict[str, dict[str, tuple[int, ...]]] = {}
    for side in nodes_of(parse_value(rule, text)):
        fields = sides.setdefault(tokens_of(side)[0][:-1], {})
        for field in nodes_of(side):
            key, value = tokens_of(field)
            fields[key[:-1]] = ints_of(value)
            if key == "sparsity=" and value.count("x") != 1:
                raise Malformed("expected the kept count and the block size, such as 2x4", extent_of(value))
    return sides
