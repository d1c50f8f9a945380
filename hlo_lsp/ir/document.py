"""A document's modules, kept linked under edits."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING

from hlo_lsp.base.diagnostic import Anchor, Diagnostic
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.text import Edit, Position
from hlo_lsp.ir.assembly import assemble
from hlo_lsp.ir.changes import Changes
from hlo_lsp.ir.excerpts import is_gap, lacks_promised_entry, own_errors
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.refusals import calls_too_deep, refusal_of_modules, refusal_of_text
from hlo_lsp.ir.reuse import can_continue, link_modules, note_troubled
from hlo_lsp.syntax.foreign import foreign_kind
from hlo_lsp.syntax.lexis import MAX_CHARACTERS
from hlo_lsp.syntax.source import Change, Source
from hlo_lsp.syntax.statements import Separator, Statement
from hlo_lsp.syntax.wrappers import is_of_session, is_quoted, log_prefix, unwrapped

if TYPE_CHECKING:
    from hlo_lsp.syntax.hosts.host import Host
    from hlo_lsp.syntax.hosts.regions import Region


class Document:
    def __init__(
        self, text: str, fast: bool = True, is_dump: bool = False, like: "Document | None" = None
    ) -> None:
        """`like` is another document that may have many of the same lines, which saves time and memory."""
        self.is_dump = self._is_named_as_dump = is_dump
        self.host: Host | None = None  # The source file, if this is only the HLO in its strings.
        self.source = Source(text, Instruction, fast)
        self.modules: list[Module] = []
        self.refusal: Diagnostic | None = None  # `not-hlo` or `too-large`; there are no modules then.
        self.first_fence: Statement | None = None
        self._current: set[Module] = set()
        self._troubled: dict[Computation, list[Instruction]] = {}
        self._troubled_in: dict[Module, list[Computation]] = {}  # The same, in order.
        self._changes: dict[Module, Changes] = {}
        self._assembled = False
        # While edits wait to be assembled: how many lines at the top and at the bottom they have left alone.
        self._untouched = 0, 0
        if like and not refusal_of_text(self.lines, self.source.size):
            self.source.read(like.source)
        self.apply([])

    @property
    def lines(self) -> list[str]:
        return self.source.lines

    @property
    def text(self) -> str:
        return "".join(self.source.lines)

    def apply(self, edits: Iterable[Edit]) -> None:
        """Apply edits in turn: each refers to the text that the one before it left."""
        for edit in edits:
            line_count = len(self.lines)
            change = self.source.apply(edit)
            self._assembled = self._assembled and change is not None and self._patched(change)
            if self._assembled:
                self._move_boundaries(min(edit.range).line, len(self.lines) - line_count)
            else:
                self._note_touched(change)
        if not self._assembled:
            self._assemble()
        self._troubled_in = grouped(sorted(self._troubled, key=attrgetter("position")), attrgetter("module"))

    def hold(self, text: str) -> None:
        """Keep `text` without reading it. The next edit reads it afresh."""
        self.source = Source(text, Instruction)
        self.modules, self._current, self._troubled, self._assembled = [], set(), {}, False

    def take_changes(self) -> dict[Module, Changes]:
        changes, self._changes = self._changes, {}
        return changes

    def module_at(self, line: int) -> Module | None:
        index = bisect_right(self.modules, line, key=attrgetter("first_line"))
        return self.modules[index - 1] if index else None

    def module_holding(self, statement: Anchor) -> Module | None:
        """Unlike `module_at`, it tells apart the strings that share a line."""
        index = bisect_right(self.modules, statement.line, key=attrgetter("first_line"))
        end = (statement.line, statement.column + len(statement.text))
        while index > 1 and self.modules[index - 1].first_line == statement.line:
            start = module_start(self.modules[index - 1])
            if start.line != statement.line or start < end:
                break
            index -= 1
        return self.modules[index - 1] if index else None

    def region_of(self, module: Module) -> "Region | None":
        """The string of a source file that holds it."""
        return self.host.region_from(module_start(module)) if self.host else None

    def statements_between(self, first_line: int, last_line: int) -> list[Statement]:
        """The statements there that belong to a module, and perhaps a few just outside the lines."""
        found = []
        linked = object()  # The computation last found to be linked. Asking once for each is quicker.
        for statement in self.source.between(first_line, last_line) if self.modules else ():
            if type(statement) is Instruction and getattr(statement, "computation", None) is not linked:
                if not self._is_linked(statement):
                    continue
                linked = statement.computation
            found.append(statement)
        return found

    def statement_at(self, position: Position) -> Statement | None:
        """The innermost statement there, or else the nearest one on that line."""
        nearest, nearest_distance = None, 0
        for statement in self.statements_between(position.line, position.line):
            start, end = statement.whole.range
            if start <= position <= end:
                return statement
            distance = abs(position.column - (start if position < start else end).column)
            if start.line <= position.line <= end.line and (nearest is None or distance <= nearest_distance):
                nearest, nearest_distance = statement, distance
        return nearest

    def is_troubled(self, whole: Module | Computation) -> bool:
        """Whether it has an error of syntax or names."""
        if isinstance(whole, Computation):
            return whole in self._troubled
        return bool(whole.errors) or whole in self._troubled_in

    def diagnostics(self, module: Module) -> list[Diagnostic]:
        """The errors of syntax and of names."""
        errors = module.errors[:]
        if module in self._troubled_in:
            from hlo_lsp.ir.name_errors import errors_of

            errors += errors_of([(each, self._troubled[each]) for each in self._troubled_in[module]])
        return list(own_errors(module, errors)) if module.fragment else errors

    def _note_touched(self, change: Change | None) -> None:
        top = change.before.line + 1 if change and change.before else 0
        bottom = len(self.lines) - change.after.line if change and change.after else 0
        self._untouched = min(self._untouched[0], top), min(self._untouched[1], bottom)

    def _assemble(self) -> None:
        self.refusal = refusal_of_text(self.lines, self.source.size)
        if not self.refusal:
            self.source.read()
            wrapped = (self.lines[number] for number in self.source.wrapped_lines())
            logged = any(is_quoted(line) or is_of_session(line) or log_prefix(line) for line in wrapped)
            statements: list[Statement] = []
            if logged or not (modules := self._assembled_around_edits()):
                statements = self.source.statements()
                modules = assemble(statements, len(self.lines), logged, {})
            suspects = statements if any(module.wrapped for module in modules) else ()
            self.first_fence = next((s for s in suspects if type(s) is Separator and s.is_fence), None)
            self.is_dump = self._is_named_as_dump or any(module.is_dump for module in modules)
            for module in modules:
                module.is_dump = self.is_dump
            modules = link_modules(modules, self._current, self._troubled, self._changes)
            self.refusal = refusal_of_modules(self.lines, modules, any(self._troubled.values()), logged)
            if not self.refusal:
                self.modules, self._current, self._assembled = modules, set(modules), True
                self._untouched = MAX_CHARACTERS, MAX_CHARACTERS  # More lines than any text has.
                return
        self.modules, self._current, self._troubled = [], set(), {}

    def _assembled_around_edits(self) -> list[Module]:
        """Nothing, unless the text was one whole module and still is."""
        if len(self.modules) != 1:
            return []
        from hlo_lsp.ir.untouched import folded

        old, (top, bottom) = self.modules[0], self._untouched
        if old.wrapped or old.fragment or old.has_inline:
            return []
        statements, folds = folded(self.source, old, top - 1, len(self.lines) - bottom, self._is_linked)
        modules = assemble(statements, len(self.lines), False, folds) if folds else []
        is_same = len(modules) == 1 and not modules[0].wrapped and can_continue(old, modules[0])
        return modules if is_same else []

    def _patched(self, change: Change) -> bool:
        """Follow an edit that stayed among one computation's instructions, if it did."""
        from hlo_lsp.ir.patching import Patch

        removed = [s for s in change.removed if isinstance(s, Instruction)]
        added = [s for s in change.added if isinstance(s, Instruction)]
        if len(removed) + len(added) != len(change.removed) + len(change.added):
            return False
        anchor = next(
            (s for s in (*removed, change.before, change.after) if isinstance(s, Instruction)), None
        )
        if anchor is None or not self._is_linked(anchor):
            return not removed and not added and anchor is None
        computation = anchor.computation
        opening, closing = computation.opening, computation.closing
        module = computation.module
        if computation.regrouped or module.has_inline or not opening or not closing:
            return False
        # Otherwise the edit may change whether this is taken for HLO at all.
        if not (opening.is_entry or (module.header and (opening.result or not module.wrapped))):
            return False
        if _may_change_what_is_missing(computation, [*removed, *added]):
            return False
        if foreign_kind(map(unwrapped, self.lines)):
            return False
        if len(computation.instructions) - len(removed) + len(added) == 0:
            return False
        before, after = change.before, change.after
        if not (before is opening or _is_in(before, computation)) or not (
            after is closing or _is_in(after, computation)
        ):
            return False

        start = before.position + 1 if isinstance(before, Instruction) else 0
        changes = self._changes.setdefault(module, Changes())
        patch = Patch(self.source, computation, start, removed, added)
        note_troubled(self._troubled, computation, patch.apply(self._troubled.get(computation, []), changes))
        module.forget_derived()
        return not (any(instruction.attributes.callees for instruction in added) and calls_too_deep(module))

    def _is_linked(self, instruction: Instruction) -> bool:
        """Text around the modules of a log may look like an instruction, and belongs to none."""
        computation: Computation | None = getattr(instruction, "computation", None)
        if computation is None or computation.module not in self._current:
            return False
        # An edit may have taken its computation out of the module.
        listed, position = computation.module.computations, computation.position
        return position < len(listed) and listed[position] is computation

    def _move_boundaries(self, line: int, shift: int) -> None:
        for module in self.modules if shift else ():
            if module.end_line > line:
                module.first_line += shift if module.first_line > line else 0
                module.end_line += shift


def module_start(module: Module) -> Position:
    """Where its first word is."""
    firsts = (each.opening or next(iter(each.instructions), None) for each in module.computations)
    if first := module.header or next(filter(None, firsts), None):
        return first.whole.range.start
    return module.errors[0].range.start if module.errors else Position(module.first_line, 0)


def _may_change_what_is_missing(computation: Computation, edited: list[Instruction]) -> bool:
    """Whether the module may become an excerpt, or stop being one."""
    module = computation.module
    if module.fragment or any(map(is_gap, edited)):
        return True
    if module.header:
        return computation is module.entry and lacks_promised_entry(module)
    return any(name not in module.names for i in edited for name in i.attributes.callees)


def _is_in(statement: Statement | None, computation: Computation) -> bool:
    return isinstance(statement, Instruction) and getattr(statement, "computation", None) is computation
