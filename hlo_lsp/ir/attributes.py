"""Typed attribute values. Each getter gives its default if the attribute is absent or malformed.

An extent in a value is an offset into its text; `span_in` makes a span of it.
"""

from typing import Protocol, TypeVar

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.value_kinds import ValueKind
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.statements import Attributes, Header
from hlo_lsp.syntax.values.basics import Alias, DimLabels, Donor, Padding, Slice, WindowDimension
from hlo_lsp.syntax.values.devices import NO_GROUPS, ReplicaGroups
from hlo_lsp.syntax.values.grammar import Extent, Malformed
from hlo_lsp.syntax.values.shapes import EntryLayout
from hlo_lsp.syntax.values.sharding import Shardings

T = TypeVar("T")
D = TypeVar("D")


class Owner(Protocol):
    """An instruction, a module or a computation's closing line."""

    attributes: Attributes


def value(owner: Owner, name: str, kind: ValueKind[T], default: D) -> T | D:
    text = owner.attributes.get(name)
    if text is None:
        return default
    result = kind.read(text)
    return default if isinstance(result, Malformed) else result


def span_in(whole: Span, extent: Extent) -> Span:
    """A part of the value that is at `whole`."""
    return Span(whole.anchor, whole.start + extent[0], whole.start + extent[1])


def value_span(header: Header, name: str) -> Span:
    """The value of one of a module's attributes, or the module's name if it is absent."""
    return next(
        (span for key, span in reversed(header.attribute_parts) if key.text == name), header.name_span
    )


def header_span(module: Module, name: str) -> Span | None:
    return value_span(module.header, name) if module.header and name in module.attributes else None


def integer(owner: Owner, name: str, default: int = 0) -> int:
    return value(owner, name, kinds.INTEGER, default)


def integers(owner: Owner, name: str) -> tuple[int, ...]:
    return value(owner, name, kinds.INTEGERS, ())


def integer_lists(owner: Owner, name: str) -> tuple[tuple[int, ...], ...]:
    return value(owner, name, kinds.INTEGER_LISTS, ())


def flag(owner: Owner, name: str) -> bool:
    return value(owner, name, kinds.FLAG, False)


def string(owner: Owner, name: str, default: str = "") -> str:
    """Without its quotes and escapes."""
    return value(owner, name, kinds.STRING, default)


def shape(instruction: Instruction, name: str) -> Shape | None:
    return value(instruction, name, kinds.SHAPE, None)


def shapes(instruction: Instruction, name: str) -> tuple[Shape, ...] | None:
    return value(instruction, name, kinds.SHAPES, None)


def window(instruction: Instruction) -> tuple[WindowDimension, ...]:
    return value(instruction, "window", kinds.WINDOW, ())


def dim_labels(instruction: Instruction) -> DimLabels | None:
    return value(instruction, "dim_labels", kinds.DIM_LABELS, None)


def slices(instruction: Instruction) -> tuple[Slice, ...]:
    return value(instruction, "slice", kinds.SLICES, ())


def padding(instruction: Instruction) -> tuple[Padding, ...]:
    return value(instruction, "padding", kinds.PADDING, ())


def replica_groups(instruction: Instruction) -> ReplicaGroups:
    return value(instruction, "replica_groups", kinds.REPLICA_GROUPS, NO_GROUPS)


def sharding(instruction: Instruction) -> Shardings | None:
    return value(instruction, "sharding", kinds.SHARDING, None)


def operand_aliases(instruction: Instruction) -> tuple[Alias, ...]:
    return value(instruction, "output_to_operand_aliasing", kinds.OPERAND_ALIASES, ())


def frontend_attributes(owner: Owner) -> dict[str, str]:
    return value(owner, "frontend_attributes", kinds.FRONTEND_ATTRIBUTES, None) or {}


def backend_config(instruction: Instruction) -> str:
    """Usually JSON, whether or not it is written in quotes."""
    return value(instruction, "backend_config", kinds.CONFIG, "")


def execution_thread(computation: Computation) -> str:
    return string(computation.closing, "execution_thread", "main") if computation.closing else "main"


def partition_count(module: Module) -> int:
    return integer(module, "num_partitions", 1)


def input_output_aliases(module: Module) -> tuple[Alias, ...]:
    return value(module, "input_output_alias", kinds.PARAMETER_ALIASES, ())


def buffer_donors(module: Module) -> tuple[Donor, ...]:
    return value(module, "buffer_donor", kinds.DONORS, ())


def entry_layout(module: Module) -> EntryLayout | None:
    return value(module, "entry_computation_layout", kinds.ENTRY_LAYOUT, None)
