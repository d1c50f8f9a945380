"""Chooses the part of a module that some edits can affect, and writes it out with the edits made.

It has the changed lines, their readers, and whatever the verifier compares those with. Any error that the
edits add to the real module is in that part too. The converse need not hold, so a new error in the part
only means that the module has to be read.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import split_lines
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.linking import written
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.rewrite.module_part import (
    ModulePart,
    Rows,
    can_be_taken_apart,
    is_owned,
    is_read_by_caller,
    is_stand_in,
)
from hlo_lsp.rewrite.splices import LineEdit
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, names_in
from hlo_lsp.syntax.statements import Closing, Header, Opening
from hlo_lsp.verify.reach import HEADER_ATTRIBUTES, Reach, has_reach, opcodes_reaching

_OF_SIGNATURE = ("parameter", "ROOT", "ENTRY")


class ChangedPart(NamedTuple):
    text: str
    origins: list[int]  # For each of its lines, the document's. New lines have the first that they replace.
    has_signature: bool  # If not, the edits leave the entry's as it is.


def changed_part(document: Document, module: Module, changes: list[LineEdit]) -> ChangedPart | None:
    """None if the module is too unusual for its lines to be taken apart."""
    if not can_be_taken_apart(module):
        return None
    selection = _Selection(document, module)
    if not all(map(selection.add, paced(changes))) or (rows := selection.rows()) is None:
        return None
    return _with_changes(rows, changes, module.entry in selection.part.opened)


def _with_changes(rows: Rows, changes: list[LineEdit], has_signature: bool) -> ChangedPart:
    replaced = {line for first, end, _ in changes for line in range(first, end)}
    pieces = [(first, 0, text) for first, _, text in changes if text]
    pieces += [(line, 1, text) for line, text in rows.items() if text and line not in replaced]
    pieces.sort(key=lambda piece: piece[:2])
    origins = [line for line, _, text in pieces for each in split_lines(text) if each]
    return ChangedPart("".join(text for _, _, text in pieces), origins, has_signature)


def stands_for(part: Module, module: Module) -> bool:
    """Whether the part, once it is read, can speak for the whole."""
    if part.errors or part.fragment:
        return False
    if any(part.attributes.get(key) != module.attributes.get(key) for key in HEADER_ATTRIBUTES):
        return False
    if any(map(_reaches_outside, part.instructions())):
        return False
    # Without `ROOT` the last line is the root, and a thinned computation may end with another.
    olds = ((new, module.names.get(new.name)) for new in part.computations)
    return not any(old and old.roots and not new.roots for new, old in olds)


def _reaches_outside(instruction: Instruction) -> bool:
    """The part was chosen before the new lines were read, so it may lack what their rules look at."""
    if has_reach(instruction, Reach.MODULE) or has_reach(instruction, Reach.PEERS):
        return True
    return has_reach(instruction, Reach.OPERANDS) and any(map(is_stand_in, instruction.operands))


def _keys_of_whole_callees() -> set[str]:
    """The attributes, such as `calls`, that may name a computation of which a rule reads every line."""
    opcodes = opcodes_reaching(Reach.CALLEES) | opcodes_reaching(Reach.OWNED_CALLEES)
    return {key for opcode in opcodes for key in OPCODES[opcode].attributes if key in CALLEE_ATTRIBUTES}


class _Selection:
    def __init__(self, document: Document, module: Module) -> None:
        self._document, self._module = document, module
        self.part = ModulePart(document.lines, module)
        self._firsts = [each.opening.line for each in module.computations if each.opening]
        self._lasts = [each.closing.line for each in module.computations if each.closing]
        self._whole_callee_keys = _keys_of_whole_callees()
        self._mentioned: set[str] = set()  # The names in the new lines.
        self._spread: set[Instruction] = set()  # Those whose shapes or names may change.
        self._reshaped: set[Computation] = set()

    def add(self, change: LineEdit) -> bool:
        """False if the change may bear on the whole module."""
        first, end, text = change
        module, part, names = self._module, self.part, set(names_in(text))
        self._mentioned |= names
        around = module.computations[bisect_left(self._lasts, first) : bisect_left(self._firsts, end)]
        for computation in around:
            self._add_within(computation, names)
        may_need_whole = not names.isdisjoint(self._whole_callee_keys)
        for callee in map(module.names.__getitem__, names & module.names.keys()):
            part.call(callee)
            if may_need_whole or is_owned(callee):
                part.keep_whole(callee)
                part.open(callee)
        if "ENTRY" in names and module.entry:
            part.open(module.entry)
        for statement in self._document.statements_between(first, max(first, end - 1)):
            if isinstance(statement, Instruction) and statement.fills_line:
                start = last = statement.line
            else:
                start, last = (each.line for each in statement.whole.range)
            if last < first or end <= start:
                continue
            if isinstance(statement, Instruction):
                self._add_changed(statement, is_replaced=first <= start and last < end)
            elif isinstance(statement, Header) and module.entry:
                part.open(module.entry)
            elif isinstance(statement, Opening | Closing):
                self._affect((), [module.computations[bisect_right(self._firsts, start) - 1]])
            else:
                return False
        return True

    def rows(self) -> Rows | None:
        if self._document.is_troubled(self._module):  # A new name may be one that was undefined.
            lacking = (each for each in self._module.instructions() if each.missing)
            self.part.keep(each for each in lacking if not self._mentioned.isdisjoint(each.missing))
        return self.part.rows()

    def _add_within(self, computation: Computation, names: set[str]) -> None:
        self.part.enter(computation)
        for name in names:
            if other := computation.names.get(name):
                self.part.name(other)
        if is_owned(computation):
            self.part.keep_whole(computation)
        may_change_signature = len(computation.roots) != 1 or not names.isdisjoint(_OF_SIGNATURE)
        if may_change_signature or is_owned(computation) or is_read_by_caller(computation):
            self._affect((), [computation])

    def _add_changed(self, instruction: Instruction, is_replaced: bool) -> None:
        part = self.part
        part.keep([instruction, *(each for each in instruction.operands if has_reach(each, Reach.USERS))])
        if is_replaced and not has_reach(instruction, Reach.USERS):
            part.skipped.add(instruction)
        self._affect([instruction], ())

    def _affect(self, changed: Iterable[Instruction], reshaped: Iterable[Computation]) -> None:
        """Keeps the readers and callers of these, and goes on from any that may change in turn."""
        instructions, computations = list(changed), list(reshaped)
        while instructions or computations:
            readers: list[Instruction] = []
            if computations and (computation := computations.pop()) not in self._reshaped:
                self._reshaped.add(computation)
                self.part.open(computation)
                readers += map(written, computation.callers)
            if instructions and (instruction := instructions.pop()) not in self._spread:
                self._spread.add(instruction)
                readers += (*instruction.users, *instruction.control_successors)
                if instruction.opcode == "parameter" or instruction is instruction.computation.root:
                    computations.append(instruction.computation)
            self.part.keep(readers)
            instructions += filter(_passes_on_changes, readers)


def _passes_on_changes(reader: Instruction) -> bool:
    """Its shape is inferred, or it has an error, which may hide those of its own readers."""
    return reader.kind == UNKNOWN or reader.shape is not reader.declared
