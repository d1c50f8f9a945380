"""`undefined-name`, `duplicate-name`, and a second `ROOT`."""

from collections.abc import Iterator

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement, Unworded
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.references import Reference, references, target
from hlo_lsp.ir.suggest import meant_computation, meant_instruction
from hlo_lsp.syntax.error_recovery import BrokenNames

_MOST_SUGGESTIONS = 20  # Each costs about a millisecond.


def errors_of(troubled: list[tuple[Computation, list[Instruction]]]) -> list[Diagnostic]:
    """Of one module's computations, each with its instructions that have an error of syntax or names."""
    errors: list[Diagnostic] = []
    count = 0
    for computation, instructions in troubled:
        broken = BrokenNames()
        for instruction in instructions:
            count += 1
            if instruction.errors:  # What looks like a name in it may be anything.
                errors += instruction.errors
                broken.add(instruction)
            elif instruction is not computation.module.cut:
                errors += _instruction_errors(instruction, broken, suggest=count <= _MOST_SUGGESTIONS)
        errors += _root_errors(computation)
    return errors


def _instruction_errors(instruction: Instruction, broken: BrokenNames, suggest: bool) -> list[Diagnostic]:
    computation = instruction.computation
    errors: list[Diagnostic] = []
    first = computation.names[instruction.name]
    if first is not instruction and not instruction.anonymous:
        errors.append(Unworded("duplicate-name", None, instruction, _duplicate, first))
    if suggest or instruction.attributes.refers or not instruction.fills_line:
        return [*errors, *_unresolved_references(instruction, broken, suggest)]
    for name in dict.fromkeys(instruction.missing):  # They are all operands, so no span is needed yet.
        if name in computation.names or not _may_be_elsewhere(computation, name, broken):
            errors.append(Unworded("undefined-name", None, instruction, _unresolved_operand, name))
    return errors


def _duplicate(instruction: Instruction, first: Instruction) -> Diagnostic:
    message = f"'{instruction.name}' is already defined in this computation"
    related = Related(first.name_span, "First defined here")
    return Diagnostic("duplicate-name", instruction.name_span, message, (related,))


def _unresolved_operand(user: Instruction, name: str) -> Diagnostic:
    reference = next(each for each in references(user) if each.name == name)
    return unresolved(user, reference, target(user, reference), suggest=False)


def _unresolved_references(user: Instruction, broken: BrokenNames, suggest: bool) -> Iterator[Diagnostic]:
    computation, module, unreported = user.computation, user.computation.module, set(user.missing)
    may_lack_callees = (module.fragment and not module.header) or (module.has_nameless and not module.bare)
    for reference in references(user) if unreported else ():
        if reference.name not in unreported:
            continue
        if found := target(user, reference):
            is_error = found.position >= (computation if reference.names_computation else user).position
        elif reference.names_computation:
            is_error = not may_lack_callees
        else:
            is_error = not _may_be_elsewhere(computation, reference.name, broken)
        if is_error:
            unreported.remove(reference.name)
            yield unresolved(user, reference, found, suggest)


def _may_be_elsewhere(computation: Computation, name: str, broken: BrokenNames) -> bool:
    """Whether the instruction may have been in text that is missing or broken, which is reported already."""
    return (computation.opening is None and not computation.module.bare) or broken.may_define(name)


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


def _root_errors(computation: Computation) -> Iterator[Diagnostic]:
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
