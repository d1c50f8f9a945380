"""Lets an analysis follow edits, where it would otherwise start over after each.

An analysis that can do so is written as one function, which `Revisions.follow` calls:

    def _update(module: Module, earlier: Result | None, revision: Revision) -> Result: ...

    result = module.revisions.follow(_update, module)

An instruction keeps its identity when its line is edited. Before anything about it changes, its
meaning is noted. When an analysis is next wanted, that is compared with the meaning now, so a
comment, a rename, a change of metadata, or an edit that was undone comes out as no change at all.
"""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from hlo_lsp.base.records import Mutable, field
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.attribute_texts import Attributes
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.statements import Statement

if TYPE_CHECKING:
    from hlo_lsp.ir.nodes import Computation, Instruction, Module

S = TypeVar("S")
T = TypeVar("T")

_WORDING = frozenset({*CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE, "metadata"})
_MOST_NOTED = 5000  # Past this many instructions, starting over is quicker than following.


class Meaning(NamedTuple):
    """All that an analysis may read of one instruction. It has no name, metadata or position."""

    opcode: str
    kind: str
    shape: Shape | None
    operands: tuple["Instruction", ...]
    callees: tuple["Computation", ...]
    control_predecessors: tuple["Instruction", ...]
    literal: str
    attributes: dict[str, str]


def meaning(of: "Instruction") -> Meaning:
    attributes = {key: value for key, value in of.attributes.items() if key not in _WORDING}
    links = tuple(of.operands), tuple(of.callees), tuple(of.control_predecessors)
    return Meaning(of.opcode, of.kind, of.shape, *links, of.literal, attributes)


class Revision(Mutable):
    """The net effect of some edits."""

    noted: dict["Instruction", Meaning | None] = field(default_factory=dict)  # None for a new one.
    removed: set["Instruction"] = field(default_factory=set)
    reworded: set[Statement] = field(default_factory=set)  # Their text differs, so spans in it moved.
    roots: dict["Computation", "Instruction | None"] = field(default_factory=dict)  # As they were.
    # Their instructions are among the new ones, or the removed ones.
    new_computations: set["Computation"] = field(default_factory=set)
    removed_computations: set["Computation"] = field(default_factory=set)
    renamed: bool = False  # An instruction or a computation.
    regrouped: bool = False  # A computation's first or last line may differ, or the text between them.
    header: Attributes | None = None  # The module's attributes as they were, if it was regrouped.

    @cached_property
    def changed(self) -> dict["Instruction", Meaning | None]:
        """Each instruction that was added, removed or given another meaning, with the one that it had."""
        changed = {
            each: before
            for each, before in self.noted.items()
            if (before is not None if each in self.removed else before != meaning(each))
        }
        for each, before in list(changed.items()):
            if before and before.shape is not each.shape and each not in self.removed:
                changed |= {user: meaning(user) for user in each.users if user not in changed}
        return changed

    @property
    def new_roots(self) -> dict["Computation", "Instruction | None"]:
        """The computations that have another root, with the one that they had."""
        return {each: root for each, root in self.roots.items() if each.root is not root}

    def has_other_header(self, module: "Module", attribute: str = "") -> bool:
        """Whether that attribute of the module differs, or without one whether any does."""
        if self.header is None:
            return False
        now = module.attributes
        return self.header.get(attribute) != now.get(attribute) if attribute else self.header != now

    def unconnected(self) -> set["Computation"]:
        """The computations that came or went, and that neither call nor are called, then or now."""
        found = self.new_computations | self.removed_computations
        for each, before in self.noted.items() if found else ():
            if callees := (*each.callees, *(before.callees if before else ())):
                found -= {each.computation, *callees}
        return found

    def operands_of_changed(self) -> set["Instruction"]:
        """The instructions that may have gained or lost a user."""
        found = {operand for before in self.changed.values() if before for operand in before.operands}
        found.update(
            operand for each in self.changed if each not in self.removed for operand in each.operands
        )
        return found - self.removed


class Revisions:
    """Results that outlive an edit, each with what has changed since it was made."""

    def __init__(self) -> None:
        self._kept: dict[object, tuple[Any, Revision]] = {}

    def follow(self, update: Callable[[S, T | None, Revision], T], subject: S, key: Hashable = None) -> T:
        """Calls `update` with the subject, its own last result, and what has changed since that was made.

        The last result is None if there is none, or if an edit was too wide to follow. `update` may change
        it in place: if it is cancelled halfway, that result is forgotten. If it returns None, it must have
        changed nothing, and gets the same result again next time. `key` tells apart several results
        of one function.
        """
        kept = self._kept.pop((update, key), None)
        earlier, revision = kept or (None, Revision())
        result = update(subject, earlier, revision)
        if result is not None:
            self._kept[update, key] = result, Revision()
        elif kept:
            self._kept[update, key] = kept
        return result

    def clear(self) -> None:
        """After an edit that is too wide to follow."""
        self._kept.clear()

    def note(self, instruction: "Instruction") -> None:
        """Call this before the instruction's links, kind or shape change."""
        if unaware := [revision for revision in self._open() if instruction not in revision.noted]:
            before = meaning(instruction)
            for revision in unaware:
                revision.noted[instruction] = before

    def note_edit(
        self,
        computation: "Computation",
        removed: list["Instruction"],
        added: list["Instruction"],
        rewritten: dict["Instruction", "Instruction"],
    ) -> None:
        """Call this before the edit is applied. `rewritten` has the new text of those that stay."""
        for revision in self._open():
            revision.roots.setdefault(computation, computation.root)
            revision.noted.update(dict.fromkeys(added))
            revision.removed.update(removed)
            revision.reworded.update(old for old, new in rewritten.items() if old.text != new.text)
            revision.renamed |= any(old.name != new.name for old, new in rewritten.items())

    def note_regrouping(
        self,
        new: list["Computation"],
        removed: list["Computation"],
        replaced: list[Statement | None],
        is_renamed: bool,
        header: Attributes,
    ) -> None:
        """Call this before the edit is applied. `replaced` are first and last lines, and the header."""
        gone = [each for computation in removed for each in computation.instructions]
        for instruction in gone:
            self.note(instruction)
        for revision in self._open():
            revision.noted.update({each: None for computation in new for each in computation.instructions})
            revision.removed.update(gone)
            revision.new_computations.update(new)
            revision.removed_computations.update(removed)
            revision.reworded.update(filter(None, replaced))
            revision.renamed |= is_renamed
            if not revision.regrouped:
                revision.regrouped, revision.header = True, header

    def _open(self) -> list[Revision]:
        """The revisions that must hear of the next change. Each forgets what it worked out as `changed`."""
        revisions = []
        for key, (_, revision) in list(self._kept.items()):
            if len(revision.noted) > _MOST_NOTED:
                del self._kept[key]
            else:
                vars(revision).pop("changed", None)
                revisions.append(revision)
        return revisions
