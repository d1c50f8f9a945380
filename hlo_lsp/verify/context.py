"""Rules that read more than operand shapes and callee signatures, so their results cannot be cached.

Each says what else it reads with `@reaches`, which `reach.py` explains.
"""

from collections.abc import Callable, Iterable

from hlo_lsp.base.diagnostic import Diagnostic, Related
from hlo_lsp.ir.attributes import flag, frontend_attributes, integer
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.verify import pairs
from hlo_lsp.verify.async_chains import EARLIER, LATER, check_link
from hlo_lsp.verify.async_trace import is_carrier, producer_of
from hlo_lsp.verify.buffers import check_buffer_users, check_parameter_buffers
from hlo_lsp.verify.callees import check_body
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.findings import finding, quoted
from hlo_lsp.verify.reach import Reach, reaches
from hlo_lsp.verify.rules.custom_call import buffer_indices
from hlo_lsp.verify.shardings import same_sharding

_ALL_REDUCES = opcodes_with(Trait.ALL_REDUCES)
_TRANSFERS = opcodes_with(Trait.MESSAGE)


def _check_while(loop: Instruction) -> list[Diagnostic]:
    body, condition = loop.callees
    holders = [loop, body.root, *body.parameters, *condition.parameters]
    return _check_same_sharding(loop, holders, "the loop's state") or check_buffer_users(loop)


def _check_conditional(choice: Instruction) -> list[Diagnostic]:
    holders = [choice, *(branch.root for branch in choice.callees)]
    return _check_same_sharding(choice, holders, "the conditional's result")


def _check_same_sharding(
    owner: Instruction, holders: list[Instruction | None], what: str
) -> list[Diagnostic]:
    sharded = [holder for holder in holders if holder and "sharding" in holder.attributes]
    for other in sharded[1:]:
        first = sharded[0]
        if not same_sharding(first, other):
            message = f"{quoted(first)} and {quoted(other)} both hold {what}, but have different shardings"
            related = tuple(
                Related(n.attribute_span("sharding"), f"the sharding of {quoted(n)}") for n in (first, other)
            )
            return [finding("invalid-attribute", owner.attribute_span("sharding"), message, related)]
    return []


_CHECKS: dict[str, Callable[[Instruction], list[Diagnostic]]] = {
    **pairs.CHECKS,
    **dict.fromkeys((*EARLIER, *LATER), check_link),
    "all-reduce": lambda _: [],  # Only `check_together` has a rule for it.
    "conditional": _check_conditional,
    "custom-call": check_buffer_users,
    "while": _check_while,
}
CONTEXTUAL = frozenset(_CHECKS)


def needs_context(instruction: Instruction) -> bool:
    """False for most all-reduces and custom calls, of which a dump has thousands. It reads only the text."""
    if instruction.opcode == "all-reduce":
        return _constrains_layout(instruction)
    if instruction.opcode == "custom-call":
        return bool(instruction.declared and buffer_indices(instruction.declared))
    return True


def check_context(instruction: Instruction) -> list[Diagnostic]:
    """For an instruction with a CONTEXTUAL opcode whose shapes are right."""
    return [] if _is_carried(instruction) else _CHECKS[instruction.opcode](instruction)


def _is_carried(link: Instruction) -> bool:
    """Whether its async state passes through a tuple, a loop or the like, and so may cross computations."""
    if link.opcode in EARLIER and (link is link.computation.root or any(map(is_carrier, link.users))):
        return True
    if link.opcode in LATER or link.opcode in pairs.COLLECTIVE_DONES:
        return link.operands[0].opcode == "parameter" or is_carrier(link.operands[0])
    return False


def check_callee(computation: Computation) -> list[Diagnostic]:
    """The rules for a computation that depend on what calls it."""
    return check_body(computation) + check_parameter_buffers(computation)


def check_together(instructions: Iterable[Instruction]) -> list[Diagnostic]:
    """The rules across a whole module, given its CONTEXTUAL instructions in text order."""
    constrained, hosted, carried = [], [], []
    for instruction in instructions:
        if instruction.opcode in _ALL_REDUCES and _constrains_layout(instruction):
            constrained.append(instruction)
        elif instruction.opcode in _TRANSFERS and _is_host_transfer(instruction):
            hosted.append(instruction)
        if instruction.kind != UNKNOWN and _is_carried(instruction):
            carried.append(instruction)
    return _check_layout_constraints(constrained) + _check_host_channels(hosted) + _check_carried(carried)


def _may_go_far(start: Instruction) -> bool:
    return start.is_root or any(map(is_carrier, start.users))


def _may_come_far(done: Instruction) -> bool:
    return not (done.operands and done.operands[0].opcode in pairs.STARTS)


@reaches(Reach.MODULE, pairs.STARTS, where=_may_go_far)
@reaches(Reach.MODULE, pairs.DONES, where=_may_come_far)
def _check_carried(links: list[Instruction]) -> list[Diagnostic]:
    distant: dict[Instruction | None, list[Instruction]] = {}
    for link in links:
        if link.opcode in LATER and link.operands[0].opcode not in EARLIER:
            distant.setdefault(producer_of(link.operands[0]), []).append(link)
    found = []
    for link in links:
        is_collective = link.opcode in pairs.COLLECTIVE_DONES
        found += _CHECKS[link.opcode](link) if is_collective else check_link(link, distant.get(link, ()))
    return found


def _constrains_layout(instruction: Instruction) -> bool:
    return flag(instruction, "constrain_layout")


@reaches(Reach.MODULE, _ALL_REDUCES, where=_constrains_layout)
def _check_layout_constraints(constrained: list[Instruction]) -> list[Diagnostic]:
    others = constrained[0].computation.module.instructions() if constrained else ()
    free = next((i for i in others if i.opcode in _ALL_REDUCES and not _constrains_layout(i)), None)
    if not free:
        return []
    message = (
        f"every all-reduce of a module must have 'constrain_layout' or none may, but {quoted(free)} has not"
    )
    related = (Related(free.parts.opcode, "without 'constrain_layout'"),)
    return [finding("invalid-attribute", constrained[0].attribute_span("constrain_layout"), message, related)]


def _is_host_transfer(instruction: Instruction) -> bool:
    return flag(instruction, "is_host_transfer")


@reaches(Reach.PEERS, _TRANSFERS, where=_is_host_transfer)
def _check_host_channels(transfers: list[Instruction]) -> list[Diagnostic]:
    found, owners = list[Diagnostic](), dict[int, Instruction]()
    for transfer in transfers:
        if "channel_id" in transfer.attributes:
            channel = integer(transfer, "channel_id")
            first = owners.setdefault(channel, transfer)
            if not _same_transfer(first, transfer):
                message = (
                    f"{quoted(first)} uses host channel {channel} for a different transfer; pick another"
                )
                related = (Related(first.attribute_span("channel_id"), "first used here"),)
                found.append(
                    finding("invalid-attribute", transfer.attribute_span("channel_id"), message, related)
                )
    return found


def _same_transfer(first: Instruction, second: Instruction) -> bool:
    same_data = not (first.shape and second.shape) or compatible(first.shape, second.shape)
    return (
        first.opcode == second.opcode
        and same_data
        and frontend_attributes(first) == frontend_attributes(second)
    )
