"""What one attribute's value says, for those whose notation is hard to read."""

from collections.abc import Callable, Sequence
from typing import Any

from hlo_lsp.base import markdown
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.wording import counted, listed, shortened
from hlo_lsp.ide.explain.config import config_lines, key_lines
from hlo_lsp.ide.explain.groups import group_lines
from hlo_lsp.ide.explain.shardings import sharding_lines
from hlo_lsp.ide.explain.targets import TARGETS
from hlo_lsp.ide.vocabulary import word_meaning
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.attribute_table import Attribute
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.value_kinds import ValueKind
from hlo_lsp.syntax.shape import UNBOUNDED, index_text
from hlo_lsp.syntax.values.basics import Alias, DimLabels, Padding, Slice, WindowDimension
from hlo_lsp.syntax.values.devices import ReplicaGroups
from hlo_lsp.syntax.values.grammar import Malformed
from hlo_lsp.syntax.values.sharding import Shardings

# Attributes that list dimensions of an operand, and which operand.
_OPERAND_DIMENSIONS = {
    "lhs_contracting_dims": 0,
    "lhs_batch_dims": 0,
    "rhs_contracting_dims": 1,
    "rhs_batch_dims": 1,
    "collapsed_slice_dims": 0,
    "start_index_map": 0,
    "dimensions": 0,
}


def value_lines(
    attribute: Attribute, span: Span, owner: Instruction | None, at: int
) -> tuple[Span, list[str]]:
    """The part of the value that the paragraphs speak of, and the paragraphs."""
    kind = attribute.kind
    value = kind.read(span.text)
    if isinstance(value, Malformed):
        return span, [f"Takes {markdown.text(kind.name)}, such as {markdown.code(kind.example)}."]
    if isinstance(value, Shardings):
        return sharding_lines(value, span, owner, at)
    if isinstance(value, ReplicaGroups) and owner:
        return span, group_lines(owner)
    if kind is kinds.CONFIG:
        place, about_key = key_lines(value, span, owner.opcode if owner else "", at) or (span, [])
        return place, [*about_key, *config_lines(value)]
    if attribute.name == "custom_call_target" and value in TARGETS:
        return span, [f"{markdown.code(value)}: {TARGETS[value]}"]
    if kind in _READINGS:
        return span, [line for line in [_READINGS[kind](value)] if line]
    if meaning := word_meaning(attribute.name, span.text):
        return span, [f"{markdown.code(span.text)}: {meaning}."]
    if owner and isinstance(value, tuple) and attribute.name in _OPERAND_DIMENSIONS:
        return span, _dimensions(value, owner, _OPERAND_DIMENSIONS[attribute.name])
    is_choice = isinstance(value, str) and kind.choices
    return span, [f"Takes {markdown.text(kind.name)}."] if is_choice else []


def _dimensions(numbers: tuple[int, ...], owner: Instruction, operand: int) -> list[str]:
    if owner.missing or owner.errors or operand >= len(owner.operands):
        return []
    shape = owner.shape if owner.opcode == "broadcast" else owner.operands[operand].shape
    if not shape or not numbers or not all(0 <= number < shape.rank for number in numbers):
        return []
    sizes = [
        "unknown" if shape.dims[number] == UNBOUNDED else f"{shape.dims[number]:,}" for number in numbers
    ]
    subject = "its size is" if len(sizes) == 1 else "their sizes are"
    return [f"In {markdown.code(shortened(str(shape.bare)))}, {subject} {listed(sizes)}."]


def _by_dimension(phrases: Sequence[str], otherwise: str = "") -> str:
    said = [f"Dimension {number}: {phrase}." for number, phrase in enumerate(phrases) if phrase]
    return " ".join([*said[:6], "…"] if len(said) > 6 else said) or otherwise


def _slices(slices: Sequence[Slice]) -> str:
    return _by_dimension(
        [
            f"from {start:,} up to {limit:,}{f' in steps of {stride:,}' if stride > 1 else ''}, "
            + counted(max(-((start - limit) // max(stride, 1)), 0), "element")
            for start, limit, stride in slices
        ]
    )


def _amounts(*amounts: tuple[int, str]) -> str:
    return ", ".join(f"{amount:,} {where}" for amount, where in amounts if amount)


def _paddings(paddings: Sequence[Padding]) -> str:
    phrases = [
        _amounts((low, "before"), (high, "after"), (inner, "between")) for low, high, inner in paddings
    ]
    return _by_dimension(phrases, "Nothing is added.")


def _window_dimension(dimension: WindowDimension) -> str:
    factors = (
        ("stride", dimension.stride),
        ("input dilated by", dimension.base_dilation),
        ("window dilated by", dimension.window_dilation),
    )
    phrases = [f"size {dimension.size:,}", *(f"{name} {factor:,}" for name, factor in factors if factor != 1)]
    padding = _amounts((dimension.padding_low, "before"), (dimension.padding_high, "after"))
    return ", ".join(phrases + [f"padded {padding}"] * bool(padding) + ["reversed"] * dimension.reversed)


def _labels(labels: DimLabels) -> str:
    return (
        f"Input: batch is dimension {labels.input_batch}, features {labels.input_feature}. "
        f"Kernel: input features {labels.kernel_input_feature}, "
        f"output features {labels.kernel_output_feature}. "
        f"Output: batch {labels.output_batch}, features {labels.output_feature}."
    )


def _aliases(aliases: Sequence[Alias], source: str) -> str:
    said = [
        f"output {markdown.code(shortened(index_text(alias.output)))} reuses {source} {alias.number}"
        + (f" at {markdown.code(shortened(index_text(alias.at)))}" if alias.at else "")
        for alias in aliases
    ]
    return f"Here {listed(said, 3)}." if said else ""


_READINGS: dict[ValueKind[Any], Callable[[Any], str]] = {
    kinds.SLICES: _slices,
    kinds.PADDING: _paddings,
    kinds.WINDOW: lambda window: _by_dimension([_window_dimension(dimension) for dimension in window]),
    kinds.DIM_LABELS: _labels,
    kinds.OPERAND_ALIASES: lambda aliases: _aliases(aliases, "operand"),
    kinds.PARAMETER_ALIASES: lambda aliases: _aliases(aliases, "parameter"),
}
