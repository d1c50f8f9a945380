"""Two modules printed so that a text diff shows only real changes: partners have one name and one place."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.matching.differences import Differences, header_values
from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.analysis.matching.labels import compared_attributes
from hlo_lsp.analysis.matching.matcher import known_entry
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ide.comparison.words import is_shorthand, shown_name
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE, LIST_ATTRIBUTES, names_in

Node = TypeVar("Node", Instruction, Computation)


class Printed(NamedTuple):
    lines: list[str]
    places: dict[Instruction, int]  # The number of each instruction's line.


def aligned(differences: Differences) -> tuple[Printed, Printed]:
    """The second module keeps its names and its order, and the first takes them from it."""
    partners = differences.partners
    before, after = partners.before, partners.after
    names: dict[Instruction | Computation, str] = {}
    names.update(_names(before.module.computations, after.module.computations, partners.computations).items())
    names.update(_names(before.module.instructions(), after.module.instructions(), partners.forward).items())
    second = _printed(after, after.module.name, {}, after.module.computations, lambda each: each.instructions)

    def instructions(old: Computation) -> Sequence[Instruction]:
        new = partners.computations.get(old)
        if not new or any("schedule" in differences.changed.get(each, ()) for each in old.instructions):
            return old.instructions
        return _in_order_of(old.instructions, new.instructions, partners.forward)

    computations = _in_order_of(before.module.computations, after.module.computations, partners.computations)
    first = _printed(before, after.module.name, names, computations, instructions)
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
    computations: Sequence[Computation],
    instructions: Callable[[Computation], Sequence[Instruction]],
) -> Printed:
    lines, places = [f"HloModule {title}{_attribute_text(header_values(side))}"], {}
    for computation in paced(computations):
        entry = "ENTRY " * (computation is known_entry(side.module))
        lines += ["", f"{entry}{names.get(computation, computation.name)} {{"]
        for instruction in paced(instructions(computation)):
            places[instruction] = len(lines)
            if not is_shorthand(instruction):
                lines.append(_line(side, instruction, names))
        closing = computation.closing
        lines.append(
            "}" + (_attribute_text(compared_attributes(closing.attributes, side.ignored)) if closing else "")
        )
    return Printed(lines, places)


def _line(
    side: Fingerprints, instruction: Instruction, names: Mapping[Instruction | Computation, str]
) -> str:
    def name_of(node: Instruction | Computation) -> str:
        return shown_name(node, names)

    label = side.label(instruction)
    start = f"  {'ROOT ' * (instruction is instruction.computation.root)}{name_of(instruction)} = "
    if instruction.errors:
        return start + label.attributes["text"]
    attributes = dict(label.attributes)
    for key in CALLEE_ATTRIBUTES if instruction.attributes.callees else ():
        if written := instruction.attributes.get(key):
            known = side.module.names
            callees = ", ".join(name_of(known[name]) if name in known else name for name in names_in(written))
            attributes[key] = f"{{{callees}}}" if key in LIST_ATTRIBUTES else callees
    if predecessors := instruction.control_predecessors:
        attributes[CONTROL_ATTRIBUTE] = f"{{{', '.join(sorted(map(name_of, predecessors)))}}}"
    inside = label.literal or ", ".join(map(name_of, instruction.operands))
    return f"{start}{label.shape} {label.opcode}({inside}){_attribute_text(attributes)}"


def _attribute_text(attributes: Mapping[str, str]) -> str:
    """On one line. The bulky `backend_config` comes last."""
    keys = sorted(attributes, key=lambda key: (key == "backend_config", key))
    return "".join(f", {key}={' '.join(attributes[key].splitlines())}" for key in keys)
