"""Applies an edit that replaced some instructions of one computation by others.

An instruction keeps its identity where it can: the old object takes over the new line's text.
"""

from bisect import bisect_left
from operator import attrgetter

from hlo_lsp.ir import linking
from hlo_lsp.ir.changes import Changes
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.positions import renumber
from hlo_lsp.syntax.source import Source
from hlo_lsp.syntax.statements import Statement

_MOST_ONE_BY_ONE = 400  # Past this, linking the whole computation again is quicker.


class Patch:
    """Replaces `old`, at position `start`, by `new`, which are in the source already."""

    def __init__(
        self,
        source: Source,
        computation: Computation,
        start: int,
        old: list[Instruction],
        new: list[Instruction],
    ) -> None:
        self._source, self._computation = source, computation
        # Reading takes in whole lines, so the lines at either end may be as they were.
        head = self._keep_equal(old, new)
        tail = self._keep_equal(old[head:][::-1], new[head:][::-1])
        self._start = start + head
        self._old, self._new = old[head : len(old) - tail], new[head : len(new) - tail]
        pairs = zip(self._old, self._new, strict=True) if len(self._old) == len(self._new) else ()
        self._rewritten = {one: other for one, other in pairs if self._can_become(one, other)}

    def apply(self, troubled: list[Instruction], changes: Changes) -> list[Instruction]:
        """Takes the computation's troubled instructions, and returns those that are troubled now."""
        computation, rewritten, start = self._computation, self._rewritten, self._start
        instructions, names, revisions = (
            computation.instructions,
            computation.names,
            computation.module.revisions,
        )
        removed = [each for each in self._old if each not in rewritten]
        kept_for = {new: old for old, new in rewritten.items()}
        added = [each for each in self._new if each not in kept_for]
        # Whoever names one of these still names the same instruction.
        steady = [old for old, new in rewritten.items() if old.name == new.name]
        edited = [
            *removed,
            *added,
            *(i for pair in rewritten.items() if pair[0].name != pair[1].name for i in pair),
        ]
        changed_names = dict.fromkeys(instruction.name for instruction in edited)
        affected = dict.fromkeys(i for i in troubled if i.name in changed_names or _lacks(i, changed_names))
        for holder in filter(None, map(names.get, changed_names)):
            affected.update(dict.fromkeys((holder, *holder.users, *holder.control_successors)))
        for instruction in self._old:
            affected.pop(instruction, None)
        changes.computations.update(dict.fromkeys([computation, *_callees(self._old)]))

        if len(affected) + len(self._old) + len(self._new) > _MOST_ONE_BY_ONE:
            revisions.clear()
            linking.drop_calls(instructions)
            instructions[start : start + len(self._old)] = self._new
            troubled = linking.link_computation(computation)
            changes.computations.update(dict.fromkeys(_callees(self._new)))
            changes.instructions += instructions
            changes.removed += self._old
            return troubled

        revisions.note_edit(computation, removed, added, rewritten)
        for instruction in (*self._old, *affected):
            revisions.note(instruction)
            linking.unlink(instruction)
        for old, new in rewritten.items():
            self._become(old, new)
        current = instructions[start : start + len(self._old)] = [kept_for.get(i, i) for i in self._new]
        renumber(instructions, start, start + len(current))
        for instruction in added:
            instruction.computation = computation
            instruction.users, instruction.control_successors = [], ()

        relinked = sorted((*current, *affected), key=linking.position_of)
        for name in changed_names:
            names.pop(name, None)
        for instruction in relinked:
            names.setdefault(instruction.name, instruction)
        for instruction in relinked:
            linking.link(instruction)

        gone = set(self._old)
        if any(each.opcode == "parameter" for each in (*self._old, *current)):
            parameters = [each for each in computation.parameters if each not in gone]
            parameters += [each for each in current if each.opcode == "parameter"]
            computation.parameters = sorted(parameters, key=attrgetter("number", "position"))
        roots = [root for root in computation.roots if root not in gone] + [i for i in current if i.is_root]
        computation.roots = sorted(roots, key=linking.position_of)
        computation.root = (computation.roots or instructions)[-1]
        changes.computations.update(dict.fromkeys(_callees(current)))
        changes.instructions += [*relinked, *(user for each in steady for user in each.users)]
        changes.removed += removed
        untouched = [i for i in troubled if i not in gone and i not in affected]
        return sorted([*untouched, *filter(linking.is_troubled, relinked)], key=linking.position_of)

    def _keep_equal(self, old: list[Instruction], new: list[Instruction]) -> int:
        """Returns how many at the start of both lists have the same text."""
        count = 0
        for one, other in zip(old, new, strict=False):
            if one.text != other.text or not self._is_line(one, other):
                break
            one.origin, one.row = other.origin, other.row
            self._source.blocks[self._index(other)] = one
            count += 1
        return count

    def _can_become(self, old: Instruction, new: Instruction) -> bool:
        if old.wrapped or old.opcode != new.opcode:
            return False
        # A state's shape decides whether an `all-gather-start` and its done are shorthand.
        if old.declared is not new.declared and any(map(_depends_on_state, (old, *old.users))):
            return False
        return self._is_line(old, new)

    def _is_line(self, old: Instruction, new: Instruction) -> bool:
        """Whether each has a line to itself, so that nothing else refers to its text."""
        index = self._index(new)
        return old.fills_line and new.fills_line and self._source.blocks[index : index + 1] == [new]

    def _become(self, old: Instruction, new: Instruction) -> None:
        self._source.blocks[self._index(new)] = old
        old.take_text(new)

    def _index(self, statement: Statement) -> int:
        return bisect_left(self._source.blocks, statement.line, key=attrgetter("line"))


def _depends_on_state(instruction: Instruction) -> bool:
    return bool(instruction.wrapped) or instruction.opcode in linking.AMBIGUOUS


def _callees(instructions: list[Instruction]) -> list[Computation]:
    return [callee for instruction in instructions for callee in linking.called(instruction)]


def _lacks(instruction: Instruction, names: dict[str, None]) -> bool:
    return bool(instruction.missing) and not names.keys().isdisjoint(
        (*instruction.operand_names, *instruction.attributes.predecessors)
    )
