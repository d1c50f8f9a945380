"""Writes out the part of a module that some edits can affect, as a small module with the edits made.

It has the changed lines, their readers, and whatever the verifier compares those with. Any other operand is
a stand-in of the same shape. If that module has no error, then the edits add none to the real one. The
converse need not hold, so an error in it only means that the whole text has to be read.
"""

from bisect import bisect_right
from collections.abc import Iterator

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.linking import called, written
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.rewrite.splices import clusters
from hlo_lsp.syntax.lexis import names_in
from hlo_lsp.verify.context import CONTEXTUAL, needs_context

_STAND_IN = 'custom-call(), custom_call_target=""'
_NUMBERS = ("replica_count", "num_partitions", "is_scheduled")  # Rules anywhere may read these.
_MODULE_WIDE = ("constrain_layout", "is_host_transfer")  # Rules compare all that have these.

Rows = dict[int, str]  # Text by the line at which it goes.


def changed_part(document: Document, module: Module, edits: list[Edit]) -> str | None:
    """None if the module is too unusual for its lines to be taken apart."""
    if module.errors or module.fragment or module.wrapped or module.has_inline or module.bare:
        return None
    starts = [computation.opening.line for computation in module.computations if computation.opening]
    if not module.entry or len(set(starts)) < len(module.computations):
        return None
    changes = list(_changed_lines(document.lines, edits))
    mentioned = {name for _, _, text in paced(changes) for name in names_in(text)}
    if not mentioned.isdisjoint(_MODULE_WIDE):
        return None
    touched = {module.names[name] for name in mentioned & module.names.keys()}
    seeds: list[Instruction] = []
    for first, last, _ in paced(changes):
        touched.update(
            module.computations[max(bisect_right(starts, first) - 1, 0) : bisect_right(starts, last)]
        )
        for statement in document.statements_between(first, last):
            if isinstance(statement, Instruction):
                seeds += (statement, *statement.users, *statement.control_successors)
    for computation in touched:
        seeds += map(written, computation.callers)
    for computation in {*touched, *(seed.computation for seed in seeds)}:
        seeds += filter(_is_contextual, paced(computation.instructions))
    rows = _rows(document.lines, _needed(seeds, [module.entry, *touched]), mentioned)
    if module.header:
        rows |= _lines(document.lines, module.header.line, module.header.whole.range.end.line)
    for first, last, text in changes:
        rows |= dict.fromkeys(range(first, last + 1), "") | {first: text}
    return "".join(rows[number] for number in sorted(rows))


def stands_for(part: Module, module: Module) -> bool:
    """Whether the part, once it is read, can speak for the whole."""
    if any(part.attributes.get(key) != module.attributes.get(key) for key in _NUMBERS):
        return False
    # Without `ROOT` the last line is the root, and a thinned computation may end with another.
    olds = ((new, module.names.get(new.name)) for new in part.computations)
    return not any(old and old.roots and not new.roots for new, old in olds)


def _changed_lines(lines: list[str], edits: list[Edit]) -> Iterator[tuple[int, int, str]]:
    """A first and a last line, and what they become."""
    for first, last, group in clusters((edit.range.start.line, edit.range.end.line, edit) for edit in edits):
        moved = [
            Edit(Range(*(Position(line - first, column) for line, column in place)), text)
            for place, text in group
        ]
        yield first, last, apply_edits(lines[first : last + 1], moved)


def _is_contextual(instruction: Instruction) -> bool:
    return instruction.opcode in CONTEXTUAL and needs_context(instruction)


def _needed(seeds: list[Instruction], computations: list[Computation]) -> dict[Computation, set[Instruction]]:
    """With the parameters and the root of each computation that they are in or call."""
    kept: dict[Computation, set[Instruction]] = {}
    while seeds or computations:
        checkpoint()
        if computations:
            computation = computations.pop()
            if computation not in kept:
                kept[computation] = set()
                seeds += _ends(computation) if _can_be_thinned(computation) else computation.instructions
                if computation.root and computation.root.shape is not computation.root.declared:
                    seeds += map(written, computation.callers)  # The shape of its result is inferred.
        elif (instruction := seeds[-1]).computation not in kept:
            computations.append(instruction.computation)
        elif seeds.pop() not in kept[instruction.computation]:
            kept[instruction.computation].add(instruction)
            computations += called(instruction)
    return kept


def _ends(computation: Computation) -> list[Instruction]:
    return [*computation.parameters, *computation.roots]


def _can_be_thinned(computation: Computation) -> bool:
    """In a fusion every instruction must have a reader, and a shape that is left out depends on others."""
    if not computation.roots or any(
        caller.opcode in ("fusion", "async-start") for caller in computation.callers
    ):
        return False
    return all(each.fills_line for each in computation.instructions)


def _rows(lines: list[str], kept: dict[Computation, set[Instruction]], mentioned: set[str]) -> Rows:
    rows: Rows = {}
    for computation, instructions in kept.items():
        opening, closing = computation.opening, computation.closing
        assert opening and closing
        last = closing.whole.range.end.line
        if len(instructions) == len(computation.instructions):
            rows |= _lines(lines, opening.line, last)
            continue
        rows |= _lines(lines, opening.line, opening.whole.range.end.line) | _lines(lines, closing.line, last)
        others = [computation.names[name] for name in computation.names.keys() & mentioned]
        others += [other for each in instructions for other in (*each.operands, *each.control_predecessors)]
        rows |= {
            each.line: f"  %{each.name} = {each.shape} {_STAND_IN}\n" for each in set(others) - instructions
        }
        rows |= {each.line: lines[each.line] for each in instructions}
    return rows


def _lines(lines: list[str], first: int, last: int) -> Rows:
    return dict(enumerate(lines[first : last + 1], first))
