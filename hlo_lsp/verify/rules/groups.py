"""Which devices take part in a collective. This depends on the counts in the module's header."""

from typing import NamedTuple

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import flag, integer, replica_groups
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.verify.rules.operation import Operation

_GROUPS = "replica_groups"


class Devices(NamedTuple):
    """What the numbers in a collective's groups stand for."""

    noun: str
    total: int  # 1 also means that the header does not say.
    copies: int = 1  # How many devices each number stands for.


def devices_of(op: Operation) -> Devices:
    instruction = op.instruction
    module = instruction.computation.module
    replicas, partitions = (max(integer(module, name, 1), 1) for name in ("replica_count", "num_partitions"))
    has_channel = "channel_id" in instruction.attributes
    has_global_ids = "use_global_device_ids" in OPCODES[op.opcode].attributes
    if has_global_ids and flag(instruction, "use_global_device_ids"):
        if not has_channel:
            raise op.bad_attribute("use_global_device_ids", "needs a 'channel_id'")
        if not replica_groups(instruction).group_count:
            raise op.bad_attribute("use_global_device_ids", "needs 'replica_groups' that list the devices")
        return Devices("device", replicas * partitions)
    if has_channel and not has_global_ids:
        return Devices("partition", partitions)
    return Devices("replica", replicas, partitions if has_channel else 1)


def group_size(op: Operation, uniform: bool = True) -> int:
    """Checks the groups, and gives the number of devices in the first."""
    devices, groups = devices_of(op), replica_groups(op.instruction)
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
