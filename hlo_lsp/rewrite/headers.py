"""Says what still holds of a module's header for a part of the module."""

from collections.abc import Mapping, Sequence

from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.lists import item_extents

_BETWEEN_DEVICES = (
    opcodes_with(Family.COLLECTIVE) | opcodes_with(Family.TRANSFER) | opcodes_with(Trait.NAMES_DEVICE)
)
_GENERAL = ("is_scheduled", "replica_count", "num_partitions")
_DEVICE_ATTRIBUTES = ("sharding", "channel_id", "replica_groups", "custom_call_has_side_effect")
# Frontend attributes about the old entry's arguments and results, or about the whole program.
_OUTDATED = ("arg_", "out_", "fingerprint", "xla.sdy.use_tuple_args", "xla.sdy.tuple_results_shardings")
_SHARDY = "xla.sdy."


def describes_entry(header: Mapping[str, str]) -> bool:
    """Whether it holds only as long as the entry's parameters and result stay as they are."""
    return not header.keys() <= {*_GENERAL, "frontend_attributes", "backend_config"}


def header_of_part(
    header: Mapping[str, str], instructions: Sequence[tuple[str, Mapping[str, str]]]
) -> dict[str, str]:
    """`instructions` has each one's opcode and attributes. The rest of a header is about the old entry."""
    uses_shardy = any(_SHARDY in attributes.get("frontend_attributes", "") for _, attributes in instructions)
    uses_devices = uses_shardy or any(
        opcode in _BETWEEN_DEVICES or not attributes.keys().isdisjoint(_DEVICE_ATTRIBUTES)
        for opcode, attributes in instructions
    )
    wanted = _GENERAL if uses_devices else ("is_scheduled",)
    kept = {key: value for key, value in header.items() if key in wanted}
    hints, outdated = header.get("frontend_attributes", ""), _OUTDATED + (() if uses_shardy else (_SHARDY,))
    items = [hints[start:end] for start, end in item_extents(hints).get(0, ())]
    if items := [item for item in items if not item.startswith(outdated)]:
        kept["frontend_attributes"] = f"{{{','.join(items)}}}"
    return kept
