"""Applies an edit that replaced some instructions of one computation by others."""

from hlo_lsp.ir import linking
from hlo_lsp.ir.nodes import Computation, Instruction

_MOST_ONE_BY_ONE = 400  # Past this, linking the whole computation again is quicker.


def patch(
    computation: Computation,
    start: int,
    removed: list[Instruction],
    added: list[Instruction],
    troubled: list[Instruction],
) -> tuple[list[Instruction], list[Instruction]]:
    """Replace `removed`, at position `start`. Returns what was linked again, and what is troubled now."""
    instructions, names = computation.instructions, computation.names
    changed_names = dict.fromkeys(instruction.name for instruction in (*removed, *added))
    affected = dict.fromkeys(i for i in troubled if i.name in changed_names or _lacks(i, changed_names))
    for holder in filter(None, map(names.get, changed_names)):
        affected.update(dict.fromkeys((holder, *holder.users, *holder.control_successors)))
    for instruction in removed:
        affected.pop(instruction, None)
    if len(affected) + len(removed) + len(added) > _MOST_ONE_BY_ONE:
        linking.drop_calls(instructions)
        instructions[start : start + len(removed)] = added
        return instructions, linking.link_computation(computation)

    for instruction in (*removed, *affected):
        linking.unlink(instruction)
    instructions[start : start + len(removed)] = added
    for position in range(start, start + len(added) if len(added) == len(removed) else len(instructions)):
        instructions[position].position = position
    for instruction in added:
        instruction.computation = computation
        instruction.users, instruction.control_successors = [], ()

    relinked = sorted((*added, *affected), key=linking.position_of)
    for name in changed_names:
        names.pop(name, None)
    for instruction in relinked:
        names.setdefault(instruction.name, instruction)
    for instruction in relinked:
        linking.link(instruction)

    gone = set(removed)
    parameters = [p for p in computation.parameters if p not in gone] + [
        i for i in added if i.opcode == "parameter"
    ]
    roots = [root for root in computation.roots if root not in gone] + [i for i in added if i.is_root]
    linking.set_interface(computation, parameters, sorted(roots, key=linking.position_of))
    untouched = [i for i in troubled if i not in gone and i not in affected]
    return relinked, sorted([*untouched, *filter(linking.is_troubled, relinked)], key=linking.position_of)


def _lacks(instruction: Instruction, names: dict[str, None]) -> bool:
    return bool(instruction.missing) and not names.keys().isdisjoint(
        (*instruction.operand_names, *instruction.attributes.predecessors)
    )
