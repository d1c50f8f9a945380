"""Two modules printed so that a text diff shows only real changes: partners have one name and one place."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from hlo_lsp.analysis.matching.differences import ENTRY_LAYOUT, Differences, closing_meanings, header_meanings
from hlo_lsp.analysis.matching.fingerprints import Fingerprints, Label, is_shorthand
from hlo_lsp.analysis.matching.matcher import known_entry
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.reports.comparison.changes import shown_name, spelling
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE, LIST_ATTRIBUTES, names_in
from hlo_lsp.syntax.spelling import without_blanks

Node = TypeVar("Node", Instruction, Computation)


class Printed(NamedTuple):
    lines: list[str]
    places: dict[Instruction, int]  # The number of each instruction's line.


class _Spellings:
    """Writes each value the way that it was first seen, so that another spelling shows as no change."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], str] = {}

    def of_attributes(self, attributes: Mapping[str, str], meanings: Mapping[str, str]) -> dict[str, str]:
        for name, meaning in meanings.items():
            if (name, meaning) not in self._known:
                # These meanings read well, and lack the parts of the text that are not compared.
                is_plain = name in (ENTRY_LAYOUT, "frontend_attributes")
                self._known[name, meaning] = meaning if is_plain else spelling(name, attributes, meanings)
        return {name: self._known[name, meaning] for name, meaning in meanings.items()}

    def of_literal(self, text: str, label: Label) -> str:
        return text and self._known.setdefault((label.bare_shape, label.literal), without_blanks(text))


def aligned(differences: Differences) -> tuple[Printed, Printed]:
    """The second module keeps its names and its order, and the first takes them from it."""
    partners = differences.partners
    before, after = partners.before, partners.after
    names: dict[Instruction | Computation, str] = {}
    names.update(_names(before.computations, after.computations, partners.computations).items())
    names.update(_names(before.instructions(), after.instructions(), partners.forward).items())
    title, spellings = after.module.name, _Spellings()
    second = _printed(after, title, {}, spellings, after.computations, lambda each: each.instructions)

    def instructions(old: Computation) -> Sequence[Instruction]:
        new = partners.computations.get(old)
        if not new or any("schedule" in differences.changed.get(each, ()) for each in old.instructions):
            return old.instructions
        return _in_order_of(old.instructions, new.instructions, partners.forward)

    computations = _in_order_of(before.computations, after.computations, partners.computations)
    first = _printed(before, title, names, spellings, computations, instructions)
    for old, new in partners.forward.items():
        # A callee that was only cloned has another name, which is no real change.
        if (
            old.callees
            and old not in differences.changed
            and (old is old.computation.root) == (new is new.computation.root)
        ):
            first.lines[first.places[old]] = second.lines[second.places[new]]
    return first, second


def _names(olds: Iterable[Node], news: Iterable[Node], partners: Mapping[Node, Node]) -> dict[Node, str]:
    """One without a partner keeps its name, unless the second module gives that to something else."""
    taken, names = {new.name for new in news}, {}
    for old in olds:
        name = partners[old].name if old in partners else old.name
        while old not in partners and name in taken:
            name += ".old"
        names[old] = name
    return names


def _in_order_of(olds: Sequence[Node], news: Sequence[Node], partners: Mapping[Node, Node]) -> list[Node]:
    """One without a partner among `news` stays behind the one that it followed."""
    positions = {new: position for position, new in enumerate(news)}
    places, place = {}, -1
    for old in olds:
        places[old] = place = positions.get(partners.get(old, old), place)
    return sorted(olds, key=places.__getitem__)


def _printed(
    side: Fingerprints,
    title: str,
    names: Mapping[Instruction | Computation, str],
    spellings: _Spellings,
    computations: Sequence[Computation],
    instructions: Callable[[Computation], Sequence[Instruction]],
) -> Printed:
    header = spellings.of_attributes(side.module.attributes, header_meanings(side))
    lines, places = [f"HloModule {title}{_attribute_text(header)}"], {}
    for computation in paced(computations):
        entry = "ENTRY " if computation is known_entry(side.module) else ""
        lines += ["", f"{entry}{names.get(computation, computation.name)} {{"]
        for instruction in paced(instructions(computation)):
            places[instruction] = len(lines)
            if not is_shorthand(instruction):
                lines.append(_line(side, instruction, names, spellings))
        closing = computation.closing.attributes if computation.closing else {}
        lines.append(
            "}" + _attribute_text(spellings.of_attributes(closing, closing_meanings(side, computation)))
        )
    return Printed(lines, places)


def _line(
    side: Fingerprints,
    instruction: Instruction,
    names: Mapping[Instruction | Computation, str],
    spellings: _Spellings,
) -> str:
    def name_of(node: Instruction | Computation) -> str:
        return shown_name(node, names)

    label = side.label(instruction)
    root = "ROOT " if instruction is instruction.computation.root else ""
    start = f"  {root}{name_of(instruction)} = "
    if instruction.errors:
        return start + label.attributes["text"]
    attributes = spellings.of_attributes(label.texts, label.attributes)
    for key in CALLEE_ATTRIBUTES if instruction.attributes.callees else ():
        if written := instruction.attributes.get(key):
            known = side.module.names
            callees = ", ".join(name_of(known[name]) if name in known else name for name in names_in(written))
            attributes[key] = f"{{{callees}}}" if key in LIST_ATTRIBUTES else callees
    if predecessors := instruction.control_predecessors:
        attributes[CONTROL_ATTRIBUTE] = f"{{{', '.join(sorted(map(name_of, predecessors)))}}}"
    inside = spellings.of_literal(instruction.literal, label) or ", ".join(map(name_of, instruction.operands))
    return f"{start}{label.shape} {label.opcode}({inside}){_attribute_text(attributes)}"


def _attribute_text(attributes: Mapping[str, str]) -> str:
    """On one line. The bulky `backend_config` comes last."""
    keys = sorted(attributes, key=lambda key: (key == "backend_config", key))
    return "".join(f", {key}={' '.join(attributes[key].splitlines())}" for key in keys)
