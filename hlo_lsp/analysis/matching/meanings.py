"""What attributes and literals mean, whichever way they are spelt.

A meaning is a string that is equal for two texts if XLA reads the same value from both:

    replica_groups={{0,1},{2,3}}    and    replica_groups=[2,2]<=[4]
    f32[] constant(0.1)             and    f32[] constant(0.100000001)

Meanings are made from what `syntax/values` reads. A text that cannot be read means itself, so a doubt
shows as a difference. They are strings because Python's hashes of numbers collide: that of -1 is that of -2.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from math import prod
from typing import Any, TypeVar

from hlo_lsp.analysis.replica_groups import listed_groups, mesh_sharding_devices
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.attribute_table import COMMON_ATTRIBUTES, Attribute
from hlo_lsp.ir.iotas import iota_devices
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.ir.value_kinds import ValueKind
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE
from hlo_lsp.syntax.literal_values import ZEROS, literal_values, rounded
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.spelling import without_blanks, without_default_layouts
from hlo_lsp.syntax.values.backend_config import BackendConfig, is_unset
from hlo_lsp.syntax.values.basics import read_bytes
from hlo_lsp.syntax.values.devices import ReplicaGroups
from hlo_lsp.syntax.values.grammar import Malformed
from hlo_lsp.syntax.values.meshes import named_meshes
from hlo_lsp.syntax.values.metadata import read_frontend_bytes
from hlo_lsp.syntax.values.mlir_attributes import Typed, Value, Verbatim
from hlo_lsp.syntax.values.sharding import Sharding, Shardings, beyond_placement, read_sharding

T = TypeVar("T")


class Aspect(StrEnum):
    """What a comparison can be told to leave out."""

    LAYOUT = "layout"
    BACKEND_CONFIG = "backend-config"
    SHARDING = "sharding"
    SCHEDULE = "schedule"


Ignored = frozenset[Aspect]

ASPECT_OF = {
    "backend_config": Aspect.BACKEND_CONFIG,
    "operand_layout_constraints": Aspect.LAYOUT,
    "is_scheduled": Aspect.SCHEDULE,
    "sharding": Aspect.SHARDING,
    "allow_spmd_sharding_propagation_to_parameters": Aspect.SHARDING,
    "allow_spmd_sharding_propagation_to_output": Aspect.SHARDING,
}
# The first two only say where values came from. Callees and predecessors are compared as edges.
_NOT_COMPARED = frozenset({"metadata", "origin_recovery_table", CONTROL_ATTRIBUTE, *CALLEE_ATTRIBUTES})
_READ_IN_PART = (kinds.ORIGIN, kinds.DEBUG_TABLE)  # Their readers keep too little to compare.
_SHARDY_PREFIX = "xla.sdy."
_FINGERPRINT = "fingerprint_before_lhs"  # A GPU module's hash of itself, which adds nothing.
_MOST_DEVICES = 2**17  # An iota of more is compared as it is written.


@lru_cache(maxsize=4096)
def shape_text(shape: Shape | None) -> str:
    """Without default layouts, since XLA fills those in where they are left out."""
    return without_default_layouts(str(shape)) if shape else "?"


def meanings(
    attributes: Mapping[str, str], table: Mapping[str, Attribute], ignored: Ignored
) -> dict[str, str]:
    """Of the attributes that count. One that has its default value is left out."""
    found = {}
    for name, text in attributes.items():
        if name not in _NOT_COMPARED and ASPECT_OF.get(name) not in ignored:
            meaning = _unless_default(table.get(name), text, ignored)
            if meaning is not None:
                found[name] = meaning
    return found


def instruction_meanings(instruction: Instruction, ignored: Ignored) -> dict[str, str]:
    if not instruction.attributes:
        return {}
    found = meanings(instruction.attributes, _table(instruction.opcode, instruction.wrapped), ignored)
    if instruction.opcode == "map":
        found.pop("dimensions", None)  # XLA maps over all of them, whatever is written.
    if instruction.opcode == "compare" and instruction.operands and instruction.operands[0].shape:
        _settle_order(found, instruction.operands[0].shape.element_type)
    return found


@lru_cache(maxsize=256)
def _table(opcode: str, wrapped: str) -> dict[str, Attribute]:
    """Async shorthand has the attributes of both its opcodes."""
    tables = [OPCODES[name].attributes for name in (opcode, wrapped) if name in OPCODES]
    return {name: each for table in (COMMON_ATTRIBUTES, *tables) for name, each in table.items()}


def _settle_order(found: dict[str, str], element_type: str) -> None:
    """A comparison's defaults go by its operands. Newer XLA writes `type=TOTALORDER` as `order=TOTAL`."""
    usual = {"s": "SIGNED", "u": "UNSIGNED", "p": "UNSIGNED"}.get(element_type[0], "FLOAT")
    if found.get("type") == usual:
        del found["type"]
    if found.get("order") == ("PARTIAL" if usual == "FLOAT" else "TOTAL"):
        del found["order"]
    if found.get("order") == "TOTAL":
        found["type"] = "TOTALORDER"
        del found["order"]


@lru_cache(maxsize=4096)
def _unless_default(attribute: Attribute | None, text: str, ignored: Ignored) -> str | None:
    if attribute is None:
        return without_blanks(text)
    meaning = _meaning(attribute.kind, text, ignored)
    is_default = attribute.default and meaning == _meaning(attribute.kind, attribute.default, ignored)
    return None if is_default else meaning


def _meaning(kind: ValueKind[Any], text: str, ignored: Ignored) -> str:
    value = kind.read(text)
    if isinstance(value, Malformed) or kind in _READ_IN_PART:
        return without_blanks(text)
    if kind is kinds.FRONTEND_ATTRIBUTES:
        pairs = _frontend_fields(text, ignored)
        return "{" + ",".join(f"{key}={pairs[key]}" for key in sorted(pairs)) + "}"
    return str(_NORMAL_FORMS[kind](value, text) if kind in _NORMAL_FORMS else value)


class InnerValue(NamedTuple):
    text: str
    is_unset: bool


def inner_values(name: str, text: str | None, ignored: Ignored) -> dict[str, InnerValue] | None:
    """Each value within a config or the frontend attributes, in words. None for any other attribute."""
    if name == "backend_config":
        config = kinds.CONFIG.read(text or '""')
        return None if isinstance(config, Malformed) or config.form == "opaque" else dict(_leaves(config))
    with suppress(Malformed):
        if name == "frontend_attributes":
            return {
                key: InnerValue(value, False)
                for key, value in _frontend_fields(text or "{}", ignored).items()
            }
    return None


def _frontend_fields(text: str, ignored: Ignored) -> dict[str, str]:
    return {
        key: _quoted(value)
        for key, value in read_frontend_bytes(text).items()
        if key != _FINGERPRINT and not (Aspect.SHARDING in ignored and key.startswith(_SHARDY_PREFIX))
    }


def _quoted(data: bytes) -> str:
    escaped = data.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return f'"{escaped.decode(errors="backslashreplace")}"'


def _leaves(config: BackendConfig) -> Iterator[tuple[str, InnerValue]]:
    """The path and the text of each value. A list of plain values is one value."""
    pending: list[tuple[str, Value]] = [("", config.fields)] if config.fields else []
    while pending:
        path, value = pending.pop()
        if value and isinstance(value, dict):
            names = ((key if key.isidentifier() else json.dumps(key), item) for key, item in value.items())
            pending += reversed([(f"{path}.{name}" if path else name, item) for name, item in names])
        elif isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
            pending += reversed([(f"{path}[{index}]", item) for index, item in enumerate(value)])
        else:
            yield (
                path,
                InnerValue(
                    _leaf_text(value, config.form == "json"), config.form == "json" and is_unset(value)
                ),
            )


def _leaf_text(value: Value, is_json: bool, element_type: str = "") -> str:
    """It calls itself only for a typed value and for a flat list."""
    if isinstance(value, Typed):
        inner = value.type.removeprefix("array<").removesuffix(">")
        return f"{_leaf_text(value.value, is_json, inner)} : {value.type}"
    if isinstance(value, Verbatim):
        return without_blanks(value.text)
    if isinstance(value, list):
        return f"[{', '.join(_leaf_text(item, is_json, element_type) for item in value)}]"
    if isinstance(value, str | bytes):
        return _quoted(value.encode(errors="surrogatepass") if isinstance(value, str) else value)
    if isinstance(value, float) and is_json and value and value.is_integer() and abs(value) < 2**53:
        return str(int(value))  # JSON has one kind of number.
    if isinstance(value, float) and element_type in ("f32", "f16", "bf16"):
        return f"{rounded(value, element_type):.9g}"
    return "0" if is_json and repr(value) == "0.0" else json.dumps(value)


def _config(config: BackendConfig, _: str) -> object:
    if config.form == "opaque" or not config.data:
        return config.data
    return config.form, sorted(_leaves(config))


def _shardings(shardings: Shardings, text: str) -> object:
    """One sharding for a tuple applies to each of its arrays."""
    texts = [text[start:end] for start, end in shardings.extents]
    distinct = dict(zip(texts, shardings.elements, strict=True))
    placements = {own: _digest(repr(_placement(sharding, own))) for own, sharding in distinct.items()}
    return _one_for_all(placements[own] for own in texts)


def _placement(sharding: Sharding, text: str) -> object:
    extra, count = beyond_placement(text, sharding), sharding.device_count
    if sharding.kind != "tiled":
        return sharding.kind, sharding.devices, extra, named_meshes(text) if sharding.named else []
    sizes = (*sharding.tiles, *(size for _, size in sharding.subgroups), *(sharding.iota or [[]])[0])
    if min(sizes, default=1) < 1 or count > _MOST_DEVICES:
        return without_blanks(text)
    devices, subgroups = list(sharding.devices), sharding.subgroups
    if sharding.iota:
        devices = iota_devices(sharding.iota)
    elif sharding.named and not extra:
        devices = mesh_sharding_devices(text)
        copies = count // prod(sharding.tiles)
        subgroups = (("replicated", copies),) if copies > 1 else ()
    if subgroups and subgroups[-1][0] == "replicated" and len(subgroups) == 1:
        # The devices that hold copies of one piece have no order.
        size = subgroups[-1][1]
        devices = [each for at in range(0, len(devices), size) for each in sorted(devices[at : at + size])]
    return sharding.tiles, subgroups, devices, extra


def _one_for_all(items: Iterable[T]) -> list[T]:
    listed = list(items)
    return listed[:1] if len(set(listed)) == 1 else listed


def _without_trailing_defaults(precisions: tuple[str, ...], _: str) -> object:
    stated = [at for at, precision in enumerate(precisions) if precision != "default"]
    return precisions[: stated[-1] + 1] if stated else ()


def _typed_literal(parts: list[tuple[Shape, str] | str], _: str) -> object:
    return [
        part if isinstance(part, str) else (shape_text(part[0]), literal_meaning(part[1], part[0].bare))
        for part in parts
    ]


def _groups(groups: ReplicaGroups, text: str) -> object:
    listed = listed_groups(groups, text, _MOST_DEVICES)
    return without_blanks(text) if listed is None else _digest(repr(listed))


# From a value and its text, what is compared. Any other kind of value is compared as it was read.
_NORMAL_FORMS: dict[ValueKind[Any], Callable[[Any, str], object]] = {
    kinds.STRING: lambda _, text: read_bytes(text),
    kinds.NUMBER: lambda number, _: rounded(number, "f32"),
    kinds.FLAG_OR_FLAGS: lambda flags, _: _one_for_all(flags),
    kinds.PRECISIONS: _without_trailing_defaults,
    kinds.OPERAND_ALIASES: lambda aliases, _: [(each.output, each.number, each.at) for each in aliases],
    kinds.PARAMETER_ALIASES: lambda aliases, _: sorted((a.output, a.number, a.at, a.must) for a in aliases),
    kinds.DONORS: lambda donors, _: sorted({(each.number, each.at) for each in donors}),
    kinds.SPARSITY: lambda sides, _: json.dumps(sides, sort_keys=True),
    kinds.BLOCK_SCALING: lambda sides, _: json.dumps(sides, sort_keys=True),
    kinds.STATISTICS: lambda figures, _: {name: float(figure) for name, figure in figures.items()},
    kinds.REPLICA_GROUPS: _groups,
    kinds.SHARDING: _shardings,
    kinds.DOMAIN: lambda sides, _: [
        _shardings(read_sharding(text), text) for _, text in sorted(sides.items())
    ],
    kinds.CONFIG: _config,
    kinds.SHAPE: lambda shape, _: shape_text(shape),
    kinds.SHAPES: lambda shapes, _: list(map(shape_text, shapes)),
    kinds.LITERAL: _typed_literal,
}


@lru_cache(maxsize=256)
def literal_meaning(text: str, shape: Shape | None) -> str:
    values = literal_values(text, shape) if shape else None
    if values is None:
        return without_blanks(text)
    while len(values) > 1 and values[-1] in ZEROS:  # A lone number leaves these out.
        values.pop()
    return _digest(" ".join(values))


def _digest(text: str) -> str:
    """It keeps the meaning of a megabyte of numbers small."""
    return text if len(text) < 64 else blake2b(text.encode()).hexdigest()
