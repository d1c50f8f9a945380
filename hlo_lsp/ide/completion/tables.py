"""Completions that come from the tables: opcodes, attributes, their values and element types."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import cache
from itertools import count

from hlo_lsp.base import markdown
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.vocabulary import opcode_lines, type_meaning, word_meaning
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.attribute_table import Attribute
from hlo_lsp.ir.opcode_traits import Opcode
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.syntax.lexis import LITERAL_OPCODES
from hlo_lsp.syntax.shape import ELEMENT_TYPES
from hlo_lsp.syntax.values.metadata import METADATA_FIELDS

_COMMON_TYPES = ("f32", "bf16", "s32", "pred", "f16", "u32")
_RARE_OPERANDS = {"masks_and_scales...", "more_operands..."}
_WINDOW_FIELDS = {
    "size": "3x3",
    "stride": "2x2",
    "pad": "1_1x1_1",
    "lhs_dilate": "2x2",
    "rhs_dilate": "2x2",
    "rhs_reversal": "0x1",
}
_SHARDINGS = {
    "replicated": "replicated",
    "devices=[2,1]<=[2]": "devices=[${1:2,1}]<=[${2:2}]",
    "maximal device=0": "maximal device=${1:0}",
    "manual": "manual",
    "unknown": "unknown",
    "unreduced": "unreduced",
}


class CompletionKind(Enum):
    KEYWORD = auto()
    TYPE = auto()
    OPCODE = auto()
    INSTRUCTION = auto()
    COMPUTATION = auto()
    ATTRIBUTE = auto()
    VALUE = auto()


class Item(NamedTuple):
    label: str
    kind: CompletionKind
    detail: str = ""
    text: str = ""  # What is inserted, if not the label.
    snippet: str = ""  # The same with tab stops, in TextMate's notation.
    documentation: str = ""  # Markdown.
    typed_as: str = ""  # What editors match the typed word against, if not the label.

    @property
    def wants_more(self) -> bool:
        """Whether the cursor lands where an operand or an attribute's value belongs."""
        if self.kind is CompletionKind.OPCODE:
            return "$1" in self.snippet and self.label not in LITERAL_OPCODES
        return self.kind is CompletionKind.ATTRIBUTE and bool(self.text) and "${1|" not in self.snippet

    def bare(self) -> "Item":
        """For a word whose brackets or `=` are already written."""
        return self._replace(text="", snippet="")


@cache
def element_types() -> list[Item]:
    names = [*_COMMON_TYPES, *sorted(ELEMENT_TYPES.difference(_COMMON_TYPES))]
    return [
        Item(
            name,
            CompletionKind.TYPE,
            type_meaning(name),
            snippet=f"{name}[{'' if name in ('token', 'opaque') else '$1'}]",
        )
        for name in names
    ]


def opcodes(next_parameter: int) -> list[Item]:
    return [
        item._replace(snippet=f"parameter(${{1:{next_parameter}}})") if item.label == "parameter" else item
        for item in _opcodes()
    ]


@cache
def _opcodes() -> list[Item]:
    return [
        Item(
            name,
            CompletionKind.OPCODE,
            snippet=_call(opcode),
            documentation="\n\n".join(opcode_lines(opcode)),
        )
        for name, opcode in sorted(OPCODES.items())
        if not opcode.legacy
    ]


def _call(opcode: Opcode) -> str:
    stops = count(1)
    arity = 1 if opcode.name in LITERAL_OPCODES else len(set(opcode.operands) - _RARE_OPERANDS)
    operands = ", ".join(f"${next(stops)}" for _ in range(arity))
    names = (*opcode.usual, *opcode.required)
    attributes = "".join(f", {_assignment(opcode.attributes[name], next(stops))}" for name in names)
    return f"{opcode.name}({operands}){attributes}"


def _assignment(attribute: Attribute, stop: int) -> str:
    kind = attribute.kind
    if closer := {"{": "}", '"': '"'}.get(kind.example[0]):
        return f"{attribute.name}={kind.example[0]}${stop}{closer}"
    return f"{attribute.name}=" + (f"${{{stop}|{','.join(kind.choices)}|}}" if kind.choices else f"${stop}")


def attributes(known: Mapping[str, Attribute], written: Iterable[str]) -> list[Item]:
    """Those not yet written, the required ones first."""
    taken = set(written)
    return [
        Item(
            attribute.name,
            CompletionKind.ATTRIBUTE,
            "required" if attribute.required else "",
            f"{attribute.name}=",
            _assignment(attribute, 1),
            f"{attribute.doc}\n\nTakes {markdown.text(attribute.kind.name)}.",
        )
        for attribute in sorted(known.values(), key=lambda attribute: not attribute.required)
        if attribute.name not in taken
    ]


def whole_values(attribute: Attribute) -> list[Item]:
    """For right after the `=`. A kind with no few choices offers its example."""
    kind = attribute.kind
    if kind is kinds.SHARDING:
        return [
            Item(f"{{{text}}}", CompletionKind.VALUE, snippet=f"{{{snippet}}}")
            for text, snippet in _SHARDINGS.items()
        ]
    if kind.choices and not kind.example.startswith("{"):
        return _choices(attribute)
    return [Item(kind.example, CompletionKind.VALUE, kind.name)]


def inner_values(attribute: Attribute, previous: str) -> list[Item]:
    """For inside the value's braces, after the token `previous`."""
    kind = attribute.kind
    if previous == "=":
        return []
    if kind is kinds.SHARDING and previous == "{":
        return [Item(text, CompletionKind.VALUE, snippet=snippet) for text, snippet in _SHARDINGS.items()]
    if kind is kinds.SHARDING:
        return [Item("last_tile_dim_replicate", CompletionKind.VALUE)] if previous in ("]", ")") else []
    if kind is kinds.METADATA:
        return [
            Item(
                name, CompletionKind.ATTRIBUTE, takes, f"{name}=", f'{name}="$1"' if "string" in takes else ""
            )
            for name, takes in METADATA_FIELDS.items()
        ]
    if kind is kinds.WINDOW:
        return [
            Item(name, CompletionKind.ATTRIBUTE, f"as in {name}={text}", f"{name}=")
            for name, text in _WINDOW_FIELDS.items()
        ]
    return _choices(attribute)


def _choices(attribute: Attribute) -> list[Item]:
    return [
        Item(word, CompletionKind.VALUE, word_meaning(attribute.name, word))
        for word in attribute.kind.choices
    ]
