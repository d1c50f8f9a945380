"""What one pass did to each instruction. It holds names and no graph, so it takes little room."""

from hlo_lsp.analysis.matching.differences import Differences
from hlo_lsp.analysis.matching.fingerprints import is_shorthand
from hlo_lsp.analysis.matching.moves import source_of
from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.analysis.sizes import memory_space
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.comparison.changes import change_text, full_name, instruction_text, shown_name
from hlo_lsp.reports.history.records import EventKind

_MOST_RELATIVES = 8
_MOST_NEIGHBOURS = 32


class Happening(NamedTuple):
    event: EventKind
    what: tuple[str, ...]
    relatives: tuple[str, ...]  # What it was made from, or what took its place.
    line: int  # In the later dump, from 0.
    deed: str  # For "... by a pass", as in "moved to S(1)".
    description: str


class Transition:
    """From one dump to the next. An instruction that it does not name is as it was."""

    def __init__(self, differences: Differences | None = None) -> None:
        self.forward: dict[str, str] = {}
        self.backward: dict[str, str] = {}
        self.happened: dict[str, Happening] = {}  # By the later name.
        self.removed: dict[str, Happening] = {}  # By the earlier name.
        if differences:
            self._note(differences)

    @property
    def created(self) -> dict[str, Happening]:
        return {name: each for name, each in self.happened.items() if each.event == "created"}

    def _note(self, differences: Differences) -> None:
        partners = differences.partners
        removed, added = list(differences.removed), list(differences.added)
        for old, new in paced(list(partners.forward.items())):
            what = differences.changed.get(old, ())
            if "opcode" in what:  # That makes it another instruction.
                removed.append(old)
                added.append(new)
                continue
            if old.name != new.name or old.computation.name != new.computation.name:
                self.forward[full_name(old)] = name = full_name(new)
                self.backward[name] = full_name(old)
            if what or old.name != new.name:
                self.happened[full_name(new)] = _change(partners, old, new, what)
        for new in paced(added):
            sources = tuple(map(full_name, _relatives(new, partners.backward)))
            self.happened[full_name(new)] = Happening(
                "created", (), sources, new.line, "made", instruction_text(new)
            )
        for old in paced(removed):
            heirs = _relatives(old, partners.forward)
            text = f"its place is taken by {shown_name(heirs[0])}" if heirs else ""
            line = heirs[0].line if heirs else 0
            self.removed[full_name(old)] = Happening(
                "removed", (), tuple(map(full_name, heirs)), line, "removed", text
            )


def _change(partners: Partners, old: Instruction, new: Instruction, what: tuple[str, ...]) -> Happening:
    renaming = f"{old.name} became {new.name}" if old.name != new.name else ""
    description = "; ".join(filter(None, (change_text(partners, old, what), renaming)))
    event: EventKind = "moved" if "computation" in what else "changed" if what else "renamed"
    deed = _deed(old, new, what) if what else "renamed"
    return Happening(event, (*what, "name") if renaming else what, (), new.line, deed, description)


def _deed(old: Instruction, new: Instruction, what: tuple[str, ...]) -> str:
    if "computation" in what:
        return "fused" if any(caller.opcode == "fusion" for caller in new.computation.callers) else "moved"
    if old.shape and new.shape and memory_space(old.shape) != (space := memory_space(new.shape)):
        return f"moved to S({space})" if space else "moved to main memory"
    return "rescheduled" if what == ("schedule",) else f"{what[0]} changed"


def _element(instruction: Instruction) -> Instruction | None:
    """What a get-tuple-element takes straight out of a tuple."""
    whole = (
        instruction.operands[0]
        if instruction.opcode == "get-tuple-element" and instruction.operands
        else None
    )
    return (
        whole.operands[instruction.number]
        if whole and whole.opcode == "tuple" and 0 <= instruction.number < len(whole.operands)
        else None
    )


def _relatives(lone: Instruction, across: dict[Instruction, Instruction]) -> list[Instruction]:
    """What stands for an instruction in the module that lacks it.

    That is what its users read there, or else what became of its fused instructions or of its operands.
    """
    checkpoint()
    if lone in across:
        return [across[lone]]
    found = []
    for user in lone.users[:_MOST_NEIGHBOURS]:
        partner = across.get(user)
        if partner and len(partner.operands) == len(user.operands) <= _MOST_NEIGHBOURS:
            found += [
                other for own, other in zip(user.operands, partner.operands, strict=True) if own is lone
            ]
    inside = (
        lone.callees[0].instructions[:-_MOST_NEIGHBOURS:-1]
        if lone.opcode == "fusion" and lone.callees
        else []
    )
    found += [across[each] for each in inside if each in across and each.opcode != "parameter"]
    near = [] if found else [lone]
    for each in near:
        if each in across:
            found.append(across[each])
        elif len(near) < _MOST_NEIGHBOURS:
            source = source_of(each) if each.opcode == "parameter" else _element(each)
            near += [source] if source else each.operands[:_MOST_RELATIVES]
    found = [each.operands[0] if is_shorthand(each) else each for each in found]
    return list(dict.fromkeys(found))[:_MOST_RELATIVES]
