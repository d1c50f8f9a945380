"""What an instruction says, apart from names and metadata, in one spelling."""

from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.ir import value_kinds
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.spelling import plain_literal, without_blanks, without_default_layouts, without_name
from hlo_lsp.syntax.values.grammar import Malformed


class Aspect(StrEnum):
    """What a comparison can be told to leave out."""

    LAYOUT = "layout"
    BACKEND_CONFIG = "backend-config"
    SHARDING = "sharding"
    SCHEDULE = "schedule"


Ignored = frozenset[Aspect]

_NEVER_COMPARED = frozenset({"metadata", CONTROL_ATTRIBUTE, *CALLEE_ATTRIBUTES})
_ASPECT_OF = {
    "backend_config": Aspect.BACKEND_CONFIG,
    "operand_layout_constraints": Aspect.LAYOUT,
    "is_scheduled": Aspect.SCHEDULE,
    "sharding": Aspect.SHARDING,
    "allow_spmd_sharding_propagation_to_parameters": Aspect.SHARDING,
    "allow_spmd_sharding_propagation_to_output": Aspect.SHARDING,
}
# Passes rewrite these freely, so they say little about which instruction this is.
_ANNOTATIONS = frozenset({*_ASPECT_OF, "frontend_attributes", "channel_id", "origin", "statistics"})
_SHARDY_PREFIX = "xla.sdy."
_FINGERPRINT = "fingerprint_before_lhs"  # A GPU module's hash of itself, which adds nothing.


class Label(NamedTuple):
    """Instructions with the same text but for names share one."""

    opcode: str
    shape: str
    bare_shape: str
    literal: str
    attributes: dict[str, str]
    exact: int  # A hash of all that is compared.
    loose: int  # Without layouts and annotations, or one layout pass would hide every likeness.
    operation: int  # Without the shape too.


class Labels:
    """Makes each distinct label once."""

    def __init__(self, ignored: Ignored) -> None:
        self._ignored = ignored
        self._known: dict[object, Label] = {}

    def of(self, instructions: list[Instruction]) -> list[Label]:
        known, labels = self._known, []
        for each in instructions:
            attributes = each.attributes
            key: object = (each.opcode, each.shape, each.literal, attributes.pattern)
            if each.errors or each.missing or each.wrapped or "channel_id" in attributes:
                key = each
            label = known.get(key)
            if label is None:
                label = known[key] = self._label(each)
            labels.append(label)
        return labels

    def _label(self, instruction: Instruction) -> Label:
        opcode = written_opcode(instruction)
        bare = shape_text(instruction.shape and instruction.shape.bare)
        shape = bare if Aspect.LAYOUT in self._ignored else shape_text(instruction.shape)
        literal = plain_literal(instruction.literal)
        attributes = compared_attributes(instruction.attributes, self._ignored)
        if instruction.errors:  # Its parts are uncertain, so all of its text counts.
            attributes["text"] = without_name(instruction.text)
        elif instruction.missing:
            attributes["undefined"] = " ".join(instruction.missing)
        pairs = sorted(attributes.items())
        operation = hash((opcode, literal, *[pair for pair in pairs if pair[0] not in _ANNOTATIONS]))
        exact = hash((opcode, literal, shape, *pairs))
        return Label(opcode, shape, bare, literal, attributes, exact, hash((operation, bare)), operation)


def written_opcode(instruction: Instruction) -> str:
    """`fusion-start` rather than `async-start`, where the text says so."""
    opcode, wrapped = instruction.opcode, instruction.wrapped
    return wrapped + opcode.removeprefix("async") if wrapped else opcode


def compared_attributes(attributes: Mapping[str, str], ignored: Ignored) -> dict[str, str]:
    values = (
        (name, _plain_value(name, value, Aspect.SHARDING in ignored))
        for name, value in attributes.items()
        if name not in _NEVER_COMPARED and _ASPECT_OF.get(name) not in ignored
    )
    return {name: value for name, value in values if value}


@lru_cache(maxsize=4096)
def _plain_value(name: str, text: str, without_sharding: bool) -> str:
    if name == "backend_config" and not isinstance(config := value_kinds.CONFIG.read(text), Malformed):
        text = config.data.decode(errors="backslashreplace")
    elif name == "frontend_attributes" and isinstance(
        pairs := value_kinds.FRONTEND_ATTRIBUTES.read(text), dict
    ):
        keys = sorted(pairs.keys() - {_FINGERPRINT})
        kept = [key for key in keys if not (without_sharding and key.startswith(_SHARDY_PREFIX))]
        return "{" + ",".join(f'{key}="{pairs[key]}"' for key in kept) + "}" if kept else ""
    return without_blanks(text)


@lru_cache(maxsize=4096)
def shape_text(shape: Shape | None) -> str:
    """Without default layouts, since XLA fills those in where they are left out."""
    return without_default_layouts(str(shape)) if shape else "?"
