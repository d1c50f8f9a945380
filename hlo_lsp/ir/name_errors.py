"""`undefined-name`, `duplicate-name`, and a second `ROOT`."""

from collections.abc import Iterator

from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.references import Reference, references, target
from hlo_lsp.ir.suggest import meant_computation, meant_instruction
from hlo_lsp.syntax.diagnostic import Diagnostic, Related, Replacement


def instruction_errors(instruction: Instruction, suggest: bool) -> Iterator[Diagnostic]:
    if instruction.errors:  # What looks like a name in it may be anything.
        yield from instruction.errors
        return
    computation = instruction.computation
    first = computation.names[instruction.name]
    if first is not instruction and not instruction.anonymous:
        message = f"'{instruction.name}' is already defined in this computation"
        related = Related(first.parts.name, "First defined here")
        yield Diagnostic("duplicate-name", instruction.parts.name, message, (related,))
    reported = set()
    for reference in references(instruction) if instruction.missing else ():
        if reference.name in instruction.missing and reference.name not in reported:
            found = target(instruction, reference)
            limit = computation.position if reference.names_computation else instruction.position
            if (found is None and not _may_be_elsewhere(computation, reference)) or (
                found and found.position >= limit
            ):
                reported.add(reference.name)
                yield (
                    _too_late(instruction, reference, found)
                    if found
                    else _undefined(instruction, reference, suggest)
                )


def _may_be_elsewhere(computation: Computation, reference: Reference) -> bool:
    """Whether it may have been in text that is missing, which is reported already."""
    module = computation.module
    if reference.names_computation:
        return (module.fragment and not module.header) or module.has_nameless
    return computation.opening is None and not module.bare


def _too_late(user: Instruction, reference: Reference, found: Instruction | Computation) -> Diagnostic:
    if found is user or found is user.computation:
        verb = "call" if found is user.computation else "depend on"
        return Diagnostic("undefined-name", reference.span, f"'{reference.name}' cannot {verb} itself")
    place = found.parts.name if isinstance(found, Instruction) else found.name_span
    message = f"'{reference.name}' is used before it is defined; move its definition above this"
    return Diagnostic("undefined-name", reference.span, message, (Related(place, "Defined here"),))


def _undefined(user: Instruction, reference: Reference, suggest: bool) -> Diagnostic:
    name, span = reference.name, reference.span
    if "@" in name:
        return Diagnostic("syntax", span, "This operand has a shape but no name")
    if reference.names_computation:
        message = f"No computation is named '{name}'"
    elif user.computation.module.bare:
        message = f"'{name}' is not defined; in a lone instruction, give each operand a shape"
    else:
        message = f"No instruction in '{user.computation.name}' is named '{name}'"
    meant = suggest and (meant_computation if reference.names_computation else meant_instruction)(user, name)
    if not meant:
        return Diagnostic("undefined-name", span, message)
    fix = Replacement(f"Change to '{meant.name}'", span, meant.name)
    return Diagnostic("undefined-name", span, f"{message}; did you mean '{meant.name}'?", (), (fix,))


def root_errors(computation: Computation) -> Iterator[Diagnostic]:
    roots = [root for root in computation.roots if not root.errors]
    for root in roots[1:]:
        whole = root.parts.whole
        keyword = whole._replace(end=whole.start + len("ROOT"))
        message = f"A computation has one ROOT, and '{roots[0].name}' already is"
        fixes = tuple(
            Replacement(f"Remove ROOT from '{other.name}'", span._replace(end=span.start + len("ROOT ")), "")
            for other in (roots[0], root)
            if (span := other.parts.whole).text.startswith("ROOT ")
        )
        yield Diagnostic(
            "invalid-structure", keyword, message, (Related(roots[0].parts.name, "The first ROOT"),), fixes
        )
