"""`undefined-name`, `duplicate-name`, and a second `ROOT`."""

from collections.abc import Iterable, Iterator

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.references import Reference, references, target
from hlo_lsp.ir.suggest import meant_computation, meant_instruction
from hlo_lsp.syntax.error_recovery import may_define


def instruction_errors(
    instruction: Instruction, broken: Iterable[Instruction], suggest: bool
) -> Iterator[Diagnostic]:
    """For one without a syntax error. `broken` are some above it that have one."""
    computation = instruction.computation
    if instruction is computation.module.cut:
        return
    first = computation.names[instruction.name]
    if first is not instruction and not instruction.anonymous:
        message = f"'{instruction.name}' is already defined in this computation"
        related = Related(first.name_span, "First defined here")
        yield Diagnostic("duplicate-name", instruction.name_span, message, (related,))
    unreported = set(instruction.missing)
    for reference in references(instruction) if unreported else ():
        if reference.name in unreported:
            found = target(instruction, reference)
            limit = computation.position if reference.names_computation else instruction.position
            if found.position >= limit if found else not _may_be_elsewhere(computation, reference, broken):
                unreported.remove(reference.name)
                yield unresolved(instruction, reference, found, suggest)


def _may_be_elsewhere(computation: Computation, reference: Reference, broken: Iterable[Instruction]) -> bool:
    """Whether it may have been in text that is missing, which is reported already."""
    module = computation.module
    if reference.names_computation:
        return (module.fragment and not module.header) or (module.has_nameless and not module.bare)
    if computation.opening is None and not module.bare:
        return True
    return may_define(broken, reference.name)


def unresolved(
    user: Instruction, reference: Reference, late: Instruction | Computation | None, suggest: bool
) -> Diagnostic:
    name, span = reference.name, reference.span
    if late is user or late is user.computation:
        verb = "depend on" if late is user else "call"
        return Diagnostic("undefined-name", span, f"'{name}' cannot {verb} itself")
    if late:
        message = f"'{name}' is used before it is defined; move its definition above this"
        return Diagnostic("undefined-name", span, message, (Related(late.name_span, "Defined here"),))
    if "@" in name:
        return Diagnostic("syntax", span, "This operand has a shape but no name")
    if reference.names_computation:
        message = f"No computation is named '{name}'"
    elif user.computation.module.bare:
        message = f"'{name}' is not defined; in a lone instruction, give each operand a shape"
    else:
        message = f"No instruction in '{user.computation.name}' is named '{name}'"
    meant = suggest and (meant_computation if reference.names_computation else meant_instruction)(user, name)
    if not meant or not meant.name:  # A broken definition may have lost its name.
        return Diagnostic("undefined-name", span, message)
    fix = Replacement(f"Change to '{meant.name}'", span, meant.name)
    return Diagnostic("undefined-name", span, f"{message}; did you mean '{meant.name}'?", (), (fix,))


def root_errors(computation: Computation) -> Iterator[Diagnostic]:
    roots = [root for root in computation.roots if not root.errors]
    for root in roots[1:]:
        keyword = root.span(root.whole.start, root.whole.start + len("ROOT"))
        message = f"A computation has one ROOT, and '{roots[0].name}' already is"
        fixes = tuple(
            Replacement(f"Remove ROOT from '{other.name}'", span, "")
            for other in (roots[0], root)
            if (span := other.root_span)
        )
        yield Diagnostic(
            "invalid-structure", keyword, message, (Related(roots[0].name_span, "The first ROOT"),), fixes
        )
