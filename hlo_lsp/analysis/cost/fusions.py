"""The bytes that a fusion reads and writes. Values inside it never reach memory."""

from hlo_lsp.analysis.cost.custom_calls import is_marker, target_of
from hlo_lsp.analysis.cost.figures import accessed, elements, shape_of, size
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.attributes import frontend_attributes
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

_SLICES = opcodes_with(Trait.SLICES)
_COLLECTIVES = opcodes_with(Family.COLLECTIVE)
_READS_PART = opcodes_with(Trait.READS_PART)
_SAME_ELEMENTS = opcodes_with(Trait.REARRANGES) | opcodes_with(Family.ELEMENTWISE)


def fusion_bytes(fused: Computation) -> int:
    """As XLA counts them."""
    reads = fused.module.derived(_reads)
    operands = [_read(leaf, reads) for parameter in fused.parameters for leaf in _leaves(parameter)]
    return _written(fused) + _constant_bytes(fused) + sum(operands)


def touched_bytes(fused: Computation) -> int:
    """XLA counts a whole array wherever a gather or a scatter touches it, or a slice behind a bitcast."""
    root, (carried, once) = fused.root, _in_flight(fused)
    assert root
    shares: dict[Instruction, float] = {}
    for each in paced(fused.instructions[::-1]):
        hands_on = each in carried and root.kind == "tuple"
        readers = [user for user in each.users if user not in carried and not (hands_on and user is root)]
        shares[each] = 1 if each is root else min(sum(_share_read(each, user, shares) for user in readers), 1)
    reads = fused.module.derived(_reads)
    leaves = [leaf for parameter in fused.parameters for leaf in _leaves(parameter)]
    read = sum(min(_read(leaf, reads), _part_of(size(leaf), shares[leaf])) for leaf in leaves)
    outputs = root.operands if root.kind == "tuple" else [root]
    written = sum(_changed_bytes(output) for output in outputs if output not in carried)
    return read + written + _constant_bytes(fused) + once


def _part_of(whole: int, share: float) -> int:
    """A float would lose the last digits of a huge whole."""
    return whole if share == 1 else round(whole * share)


def _in_flight(fused: Computation) -> tuple[set[Instruction], int]:
    """A TPU repeats a collective in each fusion that runs while it is under way, and hands its buffers on.

    Gives what only stands for the collective here, and its bytes if this is the fusion that starts it.
    """
    collectives = [each for each in fused.instructions if each.kind in _COLLECTIVES]
    repeats = [each for each in collectives if "chain_id" in frontend_attributes(each)]
    if not repeats:
        return set(), 0
    markers = list(filter(is_marker, fused.instructions))
    starts = any(target_of(marker) == "AsyncCollectiveStart" for marker in markers)
    return {*repeats, *markers, *fused.parameters}, sum(map(accessed, repeats)) if starts else 0


def _share_read(value: Instruction, user: Instruction, shares: dict[Instruction, float]) -> float:
    """The part of the value's elements that this user needs."""
    if user.kind in _SAME_ELEMENTS:
        return shares[user]
    if user.operands[0] is not value or value in user.operands[1:] or not elements(value):
        return 1
    if user.kind in _READS_PART:
        return elements(user) / elements(value)
    if user.kind == "scatter":
        return elements(user.operands[-1]) / elements(value)
    return 0 if user.kind == "dynamic-update-slice" else 1


def _changed_bytes(output: Instruction) -> int:
    """An update in place writes only the update."""
    maker = output
    while maker.kind == "bitcast":
        maker = maker.operands[0]
    whole = data_bytes(shape_of(output))
    if maker.kind == "dynamic-update-slice":
        return size(maker.operands[1])
    if maker.kind == "scatter":
        return min(sum(map(size, maker.operands[len(maker.operands) // 2 + 1 :])), whole)
    return whole


def _constant_bytes(fused: Computation) -> int:
    """A scalar is part of the code."""
    return sum(
        size(each) for each in paced(fused.instructions) if each.kind == "constant" and elements(each) > 1
    )


def _written(fused: Computation) -> int:
    """An update in place writes only the update."""
    total, root = 0, fused.root
    assert root
    for index, shape in shape_of(root).leaves():
        maker = root.operands[index[0]] if len(index) == 1 and root.kind == "tuple" else root
        if shape.is_array:
            total += size(maker.operands[1]) if maker.kind == "dynamic-update-slice" else shape.byte_size
    return total


def _leaves(parameter: Instruction) -> list[Instruction]:
    """For each array of a tuple, the get-tuple-element that comes nearest to it."""
    found, pending = [], [(parameter, shape_of(parameter))]
    while pending:
        holder, shape = pending.pop()
        if not shape.is_tuple:
            found.append(holder)
            continue
        picks = {user.number: user for user in reversed(holder.users) if user.kind == "get-tuple-element"}
        pending += [(picks.get(number, holder), element) for number, element in enumerate(shape.elements)]
    return found


def _reads(module: Module) -> dict[Instruction, int]:
    """One for the module, so that a nest of fusions is walked once and not at each level."""
    return {}


def _read(parameter: Instruction, reads: dict[Instruction, int]) -> int:
    """XLA's FusionParameterReadBytes. `reads` remembers it, for parameters of nested fusions too."""
    pending = [parameter]
    while pending:
        checkpoint()
        value = pending.pop()
        if value in reads:
            continue
        nested = [(user, inner) for user in value.users for inner in _parameters_for(value, user)]
        if missing := [inner for _, inner in nested if inner not in reads]:
            pending += [value, *missing]
            continue
        own = [user for user in value.users if user.kind != "fusion"]
        reads[value] = _by_users(value, own, size(value)) + sum(
            _by_nested(fusion, inner, reads[inner]) for fusion, inner in nested
        )
    return reads[parameter]


def _parameters_for(value: Instruction, user: Instruction) -> list[Instruction]:
    if user.kind != "fusion":
        return []
    pairs = zip(user.operands, user.callees[0].parameters, strict=False)
    return [parameter for operand, parameter in pairs if operand is value]


def _by_users(value: Instruction, users: list[Instruction], whole: int) -> int:
    """A slice reads only its part. Other users share one read, except for broadcasts and reshapes."""
    total, shared = 0, 0
    for user in users:
        if (part := _part_read(value, user)) is not None:
            total += part
        elif user.kind in ("broadcast", "reshape"):
            total += whole
        else:
            shared = whole
    return total + shared


def _by_nested(fusion: Instruction, parameter: Instruction, inside: int) -> int:
    """If a nested fusion's root takes the parameter directly, XLA looks at how its result is sliced."""
    root = fusion.callees[0].root
    if root and root.operands and root.operands[0] is not parameter:
        return inside if fusion.users else 0
    parts = [(user, _part_read(fusion, user)) for user in fusion.users]
    first = next((user for user, part in parts if part is None), None)
    shared = 0 if first is None else size(fusion) if first.kind in _INDEXED else inside
    return shared + sum(part or 0 for _, part in parts)


_INDEXED = ("dynamic-slice", "dynamic-update-slice")


def _part_read(value: Instruction, user: Instruction) -> int | None:
    """None if the user reads all of it."""
    if user.operands[0] is not value:
        return None
    if user.kind == "dynamic-update-slice":
        return 0
    return size(user) if user.kind in _SLICES else None
