"""Which devices take part in a collective. This depends on the counts in the module's header."""

from enum import Enum, auto

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import flag, integer, replica_groups
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.verify.rules.operation import Operation

_GROUPS, _GLOBAL = "replica_groups", "use_global_device_ids"


class GroupMode(Enum):
    """XLA's CollectiveOpGroupMode."""

    CROSS_REPLICA = auto()  # The numbers are replicas, and each partition has groups of its own.
    CROSS_PARTITION = auto()  # They are partitions, and each replica has groups of its own.
    CROSS_REPLICA_AND_PARTITION = auto()  # They are replicas, and each brings all its partitions.
    FLATTENED_ID = auto()  # They are devices.


class Numbering(NamedTuple):
    """What the numbers in a collective's groups stand for."""

    mode: GroupMode
    noun: str
    total: int  # 1 also means that the header does not say.
    copies: int = 1  # How many devices each number stands for.


def device_counts(collective: Instruction) -> list[int]:
    """How many replicas and partitions there are."""
    module = collective.computation.module
    return [max(integer(module, name, 1), 1) for name in ("replica_count", "num_partitions")]


def numbering_of(collective: Instruction) -> Numbering:
    replicas, partitions = device_counts(collective)
    opcode = OPCODES.get(collective.wrapped or collective.opcode)
    if "channel_id" not in collective.attributes:
        return Numbering(GroupMode.CROSS_REPLICA, "replica", replicas)
    if not opcode or _GLOBAL not in opcode.attributes:
        return Numbering(GroupMode.CROSS_PARTITION, "partition", partitions)
    if flag(collective, _GLOBAL):
        return Numbering(GroupMode.FLATTENED_ID, "device", replicas * partitions)
    return Numbering(GroupMode.CROSS_REPLICA_AND_PARTITION, "replica", replicas, partitions)


def group_size(op: Operation, uniform: bool = True) -> int:
    """Checks the groups, and gives the number of devices in the first."""
    devices, groups = numbering_of(op.instruction), replica_groups(op.instruction)
    if _GLOBAL in OPCODES[op.opcode].attributes and flag(op.instruction, _GLOBAL):
        if "channel_id" not in op.instruction.attributes:
            raise op.bad_attribute(_GLOBAL, "needs a 'channel_id'")
        if not groups.group_count:
            raise op.bad_attribute(_GLOBAL, "needs 'replica_groups' that list the devices")
    if not groups.group_count:
        return devices.total * devices.copies
    total = groups.group_count * groups.group_size
    if groups.listed:
        total = _check_listed(op, groups.listed, devices.noun, uniform)
    if not total:
        raise op.bad_attribute(_GROUPS, "has an empty group")
    if devices.total not in (1, total):
        problem = f"names {counted(total, devices.noun)}, but the module's header gives {devices.total}"
        raise op.bad_attribute(_GROUPS, problem)
    return groups.group_size * devices.copies


def _check_listed(op: Operation, groups: tuple[tuple[int, ...], ...], noun: str, uniform: bool) -> int:
    total, seen = sum(map(len, groups)), set()
    for group in groups:
        if not group:
            raise op.bad_attribute(_GROUPS, "has an empty group")
        for member in group:
            if member in seen:
                raise op.bad_attribute(_GROUPS, f"names {noun} {member} twice")
            if not 0 <= member < total:
                problem = (
                    f"names {noun} {member}, but {counted(total, noun)} must be numbered 0 to {total - 1}"
                )
                raise op.bad_attribute(_GROUPS, problem)
            seen.add(member)
        if uniform and len(group) != len(groups[0]):
            problem = f"has groups of {len(groups[0])} and {len(group)}, but {op.opcode} needs one size"
            raise op.bad_attribute(_GROUPS, problem)
    return total
