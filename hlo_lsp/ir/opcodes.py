"""Questions about opcodes, answered from the opcode table."""

from functools import cache

from hlo_lsp.ir.attributes import flag, partition_count
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.ir.opcode_table import TABLE
from hlo_lsp.ir.opcode_traits import Family, Trait

JAX_VERSION = "0.12.2"
XLA_VERSION = f"the XLA of JAX {JAX_VERSION}"
OPCODES = {opcode.name: opcode for opcode in TABLE}
_TRAITS = [(opcode.name, opcode.traits.value) for opcode in TABLE]  # Testing a `Flag` is slow.


@cache
def opcodes_with(quality: Family | Trait) -> frozenset[str]:
    """The names in a family, or with a trait. Call it once, at import, and test membership in the set."""
    if isinstance(quality, Family):
        return frozenset(opcode.name for opcode in TABLE if opcode.family is quality)
    bits = quality.value
    return frozenset([name for name, traits in _TRAITS if traits & bits == bits])


ELEMENTWISE = opcodes_with(Family.ELEMENTWISE)
_ALWAYS = opcodes_with(Trait.SIDE_EFFECT) | {UNKNOWN}
_BY_CHANNEL = opcodes_with(Trait.CHANNEL_EFFECT)
MAY_HAVE_SIDE_EFFECT = _ALWAYS | _BY_CHANNEL | {"custom-call"}
"""The only kinds for which `has_side_effect` can be true."""


def has_side_effect(instruction: Instruction) -> bool:
    """Of the instruction itself, whatever its callees do."""
    kind = instruction.kind
    if kind not in MAY_HAVE_SIDE_EFFECT:
        return False
    if kind in _BY_CHANNEL:
        # Unless one program runs on all partitions, another program waits at the channel's other end.
        awaited = (
            "channel_id" in instruction.attributes and partition_count(instruction.computation.module) == 1
        )
        return awaited or flag(instruction, "constrain_layout") or "all_reduce_id" in instruction.attributes
    return kind in _ALWAYS or flag(instruction, "custom_call_has_side_effect")
