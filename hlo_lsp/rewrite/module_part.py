"""Writes out some instructions of a module as a small module of their own.

A *kept* instruction is copied as it is. What it reads becomes a *stand-in* of the same shape, and what it
calls keeps only its signature:

    %x = f32[4] custom-call(), custom_call_target=""    // a stand-in
    %y = f32[4] negate(%x)                              // kept

Where a rule of the verifier looks further than that, as `verify/reach.py` tells, more is kept. So a kept
instruction gets the same verdict in the part as in the module.

Each row has the number of its line in the document, so edits of the document apply to it too.
"""

from collections.abc import Callable, Iterable, Sequence

from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.linking import called, written
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module
from hlo_lsp.syntax.statements import Statement
from hlo_lsp.syntax.wrappers import unwrapped
from hlo_lsp.verify.reach import HEADER_ATTRIBUTES, ROOT_ATTRIBUTES, Reach, has_reach, opcodes_reaching

Rows = dict[int, str]  # Text by the line at which it goes.
# For each stand-in of a computation, what it must follow; given those that are kept, and the stand-ins.
Order = Callable[[Computation, set[Instruction], set[Instruction]], dict[Instruction, list[Instruction]]]


def can_be_taken_apart(module: Module) -> bool:
    """False if its structure is in doubt, or a rule may relate instructions that lie far apart."""
    if module.errors or module.fragment or module.has_inline or module.bare or not module.entry:
        return False
    # In a log or a page, text beyond its ends is passed over, so a part must have the same ends.
    if module.wrapped and not (module.header and module.entry is module.computations[-1]):
        return False
    is_complete = all(each.opening and each.closing for each in module.computations)
    return is_complete and not module.derived(_has_distant_rules)


def _has_distant_rules(module: Module) -> bool:
    opcodes = opcodes_reaching(Reach.MODULE)
    return any(
        has_reach(instruction, Reach.MODULE)
        for computation in paced(module.computations)
        for instruction in computation.instructions
        if instruction.opcode in opcodes
    )


class ModulePart:
    """For a module that `can_be_taken_apart`."""

    def __init__(self, lines: list[str], module: Module, with_fused: bool = False) -> None:
        """An analysis looks into fusions, and so needs `with_fused`. The verifier does not."""
        assert module.entry
        self._lines, self._module, self._with_fused = lines, module, with_fused
        self._kept: dict[Computation, set[Instruction]] = {}
        self._named: dict[Computation, set[Instruction]] = {}  # Those that are not kept get stand-ins.
        self._called: set[Computation] = set()
        self._pending: list[Instruction] = []
        self._whole: set[Computation] = set()
        self.opened: set[Computation] = set()
        self.skipped: set[Instruction] = set()  # Their lines will be replaced, so they need nothing.
        self.enter(module.entry)

    def keep(self, instructions: Iterable[Instruction]) -> None:
        self._pending += instructions

    def name(self, instruction: Instruction) -> None:
        """Gives it a stand-in. It is kept instead if it is broken or nameless, or a rule reads its users."""
        self.enter(instruction.computation)
        self._named[instruction.computation].add(instruction)
        if instruction.kind == UNKNOWN or instruction.anonymous or has_reach(instruction, Reach.USERS):
            self._pending.append(instruction)

    def enter(self, computation: Computation) -> None:
        if computation not in self._kept:
            self._kept[computation], self._named[computation] = set(), set()
            if not _can_be_thinned(self._lines, computation):
                self.keep_whole(computation)

    def keep_whole(self, computation: Computation) -> None:
        if computation not in self._whole:
            self._whole.add(computation)
            self.enter(computation)
            self._pending += computation.instructions
            if computation is self._module.entry:
                self.open(computation)

    def call(self, computation: Computation) -> None:
        """Keeps its signature."""
        if computation not in self._called:
            self._called.add(computation)
            self.enter(computation)
            self._pending += computation.parameters
            if computation.root:
                self.name(computation.root)

    def open(self, computation: Computation) -> None:
        """Keeps its signature, and all that must agree with that: its callers, or the module's header."""
        if computation not in self.opened:
            self.opened.add(computation)
            self.call(computation)
            self._pending += map(written, computation.callers)

    def rows(self, order: Order | None = None) -> Rows | None:
        """None if a line that is needed is shared with something else."""
        while self._pending:
            checkpoint()
            self._take(self._pending.pop())
        module, lines = self._module, self._lines
        rows: Rows = {}
        if module.entry not in self.opened:
            rows[-1] = f"HloModule part{_attributes(module, HEADER_ATTRIBUTES)}\n"
        elif module.header:
            if not (_starts_line(lines, module.header) and _ends_line(lines, module.header)):
                return None
            rows |= _lines_of(lines, module.header)
        for computation in paced(list(self._kept)):
            opening, closing = computation.opening, computation.closing
            assert opening and closing
            if not (_starts_line(lines, opening) and _ends_line(lines, closing)):
                return None
            is_whole = computation in self._whole
            rows |= _lines_of(lines, opening, closing) if is_whole else self._thinned(computation, order)
        return rows

    def _take(self, instruction: Instruction) -> None:
        computation = instruction.computation
        self.enter(computation)
        if instruction in self._kept[computation]:
            return
        self._kept[computation].add(instruction)
        if instruction.opcode == "parameter":
            self.call(computation)  # Their numbers may have no gaps.
        elif is_owned(computation):
            self.keep_whole(computation)
        if instruction in self.skipped:
            return
        for other in (*instruction.operands, *instruction.control_predecessors):
            self.name(other)
        if has_reach(instruction, Reach.OPERANDS):
            self._pending += instruction.operands
        if has_reach(instruction, Reach.USERS) or instruction.anonymous:
            self._pending += instruction.users
        for callee in called(instruction):
            self.call(callee)
            if self._with_fused and "fusion" in (instruction.opcode, instruction.wrapped):
                self.keep_whole(callee)

    def _thinned(self, computation: Computation, order: Order | None) -> Rows:
        lines, kept, root = self._lines, self._kept[computation], computation.root
        opening, closing = computation.opening, computation.closing
        assert opening and closing and root
        rows = _lines_of(lines, closing)
        if computation in self.opened:
            rows |= _lines_of(lines, opening)
        else:  # A signature may take many kilobytes.
            prefix = "ENTRY " if opening.is_entry else ""
            rows[opening.line] = f"{prefix}%{computation.name} {{\n"
        if root not in kept and root not in self._named[computation]:
            rows[root.line] = f"  ROOT %{root.name} = () tuple()\n"
        absent = self._named[computation] - kept
        earlier = order(computation, kept, absent) if order and absent else {}
        for each in absent:
            # An owned computation stays valid only if its parameters are still read.
            reads = computation.parameters if each is root and is_owned(computation) else ()
            rows[each.line] = _stand_in(each, reads, earlier.get(each, ()))
        for each in kept:
            rows |= {each.line: lines[each.line]} if each.fills_line else _lines_of(lines, each)
        return rows


def is_owned(computation: Computation) -> bool:
    """Whether a rule reads all of it, as one does for a fusion's. Such a computation has one caller."""
    return any(has_reach(caller, Reach.OWNED_CALLEES) for caller in computation.callers[:2])


def is_read_by_caller(computation: Computation) -> bool:
    return any(has_reach(caller, Reach.CALLEES) for caller in computation.callers)


def is_stand_in(instruction: Instruction) -> bool:
    """For an instruction of a part that has been read."""
    return instruction.attributes.get("custom_call_target") == '""'


def _stand_in(real: Instruction, reads: Sequence[Instruction], earlier: Sequence[Instruction]) -> str:
    text = f'%{real.name} = {real.shape} custom-call({_listed(reads)}), custom_call_target=""'
    if real.is_root:
        text = f"ROOT {text}{_attributes(real, ROOT_ATTRIBUTES)}"
    if earlier:
        text += f", control-predecessors={{{_listed(earlier)}}}"
    return f"  {text}\n"


def _attributes(owner: Instruction | Module, keys: Sequence[str]) -> str:
    return "".join(f", {key}={owner.attributes[key]}" for key in keys if key in owner.attributes)


def _listed(instructions: Sequence[Instruction]) -> str:
    return ", ".join(f"%{each.name}" for each in instructions)


def _can_be_thinned(lines: list[str], computation: Computation) -> bool:
    """Whether lines may be left out of it. Without `ROOT` they may not, since the last one is the root."""
    opening, closing = computation.opening, computation.closing
    assert opening and closing
    if len(computation.roots) != 1 or is_read_by_caller(computation):
        return False
    unusual = (each for each in computation.instructions if not each.fills_line and not each.anonymous)
    return all(_starts_line(lines, each) and _ends_line(lines, each) for each in (opening, *unusual, closing))


def _starts_line(lines: list[str], statement: Statement) -> bool:
    line, column = statement.whole.range.start
    return not unwrapped(lines[line][:column]).strip()


def _ends_line(lines: list[str], statement: Statement) -> bool:
    line, column = statement.whole.range.end
    return lines[line][column:].strip()[:2] in ("", "//")


def _lines_of(lines: list[str], first: Statement, last: Statement | None = None) -> Rows:
    start, end = first.whole.range.start.line, (last or first).whole.range.end.line
    return dict(enumerate(lines[start : end + 1], start))
