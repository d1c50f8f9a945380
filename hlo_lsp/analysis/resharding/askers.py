"""Follows a resharded value forward, to the first instruction that cares how it is sharded."""

from collections.abc import Container
from heapq import heappop, heappush

from hlo_lsp.analysis.resharding.specs import exchange_before
from hlo_lsp.analysis.resharding.stages import stage_shape
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import op_name

RESHARDS = opcodes_with(Trait.RESHARDS)
# JAX's primitives by which a person sets a sharding.
_CONSTRAINTS = ("sharding_constraint", "reshard", "mesh_cast", "device_put", "shard_map")
_ELEMENTWISE = opcodes_with(Family.ELEMENTWISE)
_REARRANGING = opcodes_with(Trait.MAPS_DIMENSIONS)
_MOST_STEPS = 64


class Asker(NamedTuple):
    instruction: Instruction | None  # None for the result of the computation.
    resharded: Instruction  # The last step of the change of sharding.
    is_aligned: bool  # Whether it gets that array's dimensions as they are.
    reshape: Instruction | None  # The first on the way, which may have needed the change itself.


def primitive(instruction: Instruction) -> str:
    return op_name(instruction).partition(";")[0].rpartition("/")[2]


def is_constraint(instruction: Instruction) -> bool:
    """It is a custom call before partitioning, and a copy after."""
    return instruction.opcode in ("copy", "custom-call") and primitive(instruction) in _CONSTRAINTS


def askers(start: Instruction, by_device: Container[Instruction] = ()) -> list[Asker]:
    """In text order; empty if they are too far away.

    XLA spreads a sharding back through operations that work on any, so it may reshard well before the asker.
    """
    reached = {start: Asker(None, start, True, None)}
    pending: list[tuple[int, int, Instruction, Instruction]] = []
    found, seen, last = list[Asker](), {start}, start
    while True:
        if last in reached:
            if len(seen) + len(last.users) > _MOST_STEPS:
                return []
            found += [reached[last]] if last is last.computation.root else []
            for user in last.users:
                if user not in seen:
                    seen.add(user)
                    heappush(pending, (user.position, len(seen), user, last))
        if not pending:
            return found
        _, _, last, source = heappop(pending)
        way = reached[source]
        if source is way.resharded and _goes_on_resharding(last, source, by_device):
            reached[last] = way._replace(resharded=last)
        elif last.opcode in _REARRANGING:
            reshape = way.reshape or (last if last.opcode == "reshape" and op_name(last) else None)
            reached[last] = way._replace(is_aligned=False, reshape=reshape)
        elif works_on_any_sharding(last, reached):
            reached[last] = way
        else:
            found.append(way._replace(instruction=last))


def works_on_any_sharding(at: Instruction, resharded: Container[Instruction]) -> bool:
    """Whether it is elementwise, and none of its other operands ties it to a sharding."""
    return (
        _is_elementwise(at)
        and not is_constraint(at)
        and all(each in resharded or _is_anywhere(each) or _ends_reshard(each) for each in at.operands)
    )


def _is_elementwise(at: Instruction) -> bool:
    """Before inlining, a function such as `relu` is a call."""
    if at.opcode != "call":
        return at.opcode in _ELEMENTWISE
    inside = at.callees[0].instructions
    return len(inside) < _MOST_STEPS and all(
        each.opcode in _ELEMENTWISE or each.opcode == "parameter" or _is_anywhere(each) for each in inside
    )


def _is_anywhere(value: Instruction) -> bool:
    source = value.operands[0] if value.opcode == "broadcast" else value
    return source.opcode in ("constant", "iota") or not stage_shape(source).rank


def _ends_reshard(value: Instruction) -> bool:
    return value.opcode in RESHARDS or (value.opcode == "reshape" and bool(exchange_before(value)))


def _goes_on_resharding(at: Instruction, source: Instruction, by_device: Container[Instruction]) -> bool:
    if at.opcode == "dynamic-slice":  # Each device takes its own part.
        return any(each in by_device for each in at.operands[1:])
    if at.opcode == "transpose":
        return source.opcode == "all-to-all"
    starts_exchange = at.opcode == "reshape" and any(user.opcode == "all-to-all" for user in at.users)
    return starts_exchange or _ends_reshard(at)
