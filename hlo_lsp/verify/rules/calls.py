"""Operations that pass their operands to a computation: control flow and fusion."""

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import flag, frontend_attributes, operand_aliases
from hlo_lsp.syntax.lexis import decimal
from hlo_lsp.syntax.shape import Shape, index_text
from hlo_lsp.verify.compatibility import compatible, contents, difference
from hlo_lsp.verify.findings import Invalid, callee_name, defined, finding, mismatch
from hlo_lsp.verify.rules.operation import PRED, S32, Operation, rule

ALIASING = "output_to_operand_aliasing"


@rule("call", "fusion")
def call(op: Operation) -> Shape:
    """XLA lets a fusion have more operands than its computation has parameters."""
    callee = op.callees[0]
    if op.opcode == "call" or len(callee.parameters) > len(op.shapes):
        op.takes(callee, len(op.shapes), "")
    for number in range(len(callee.parameters)):
        op.passes(number, callee, number)
    if op.opcode == "fusion":
        check_aliases(op, op.shapes, op.result_of(callee))
    elif flag(op.instruction, "is_composite"):
        _check_composite(op)
    return op.result_of(callee)


def _check_composite(op: Operation) -> None:
    fields = frontend_attributes(op.instruction)
    if not fields.get("composite.name"):
        raise op.bad_attribute("is_composite", 'needs frontend_attributes={composite.name="..."}')
    if fields.get("composite.attributes") == "":
        raise op.bad_attribute("frontend_attributes", "must not have an empty composite.attributes")
    version = decimal(fields.get("composite.version", "0"))
    if version is None or version < 0:
        raise op.bad_attribute("frontend_attributes", "needs a composite.version of 0 or more")


def check_aliases(
    op: Operation, operands: list[Shape], result: Shape, as_arrays: bool = False, any_shapes: bool = False
) -> None:
    """Each entry of `output_to_operand_aliasing` must join two places of one shape."""
    for alias in operand_aliases(op.instruction):
        number, index = alias.number, index_text(alias.output)
        if not 0 <= number < len(operands):
            problem = f"names operand {number}, but {op.opcode} has {counted(len(operands), 'operand')}"
            raise op.bad_attribute(ALIASING, problem)
        output, operand = result.at(alias.output), operands[number].at(alias.at)
        if not output:
            raise op.bad_attribute(ALIASING, f"names index {index}, which the result lacks")
        if not operand:
            problem = f"names index {index_text(alias.at)}, which {op.name(number)} lacks"
            raise op.bad_attribute(ALIASING, problem, number)
        if as_arrays:
            output, operand = contents(output), contents(operand)
        if not any_shapes and (found := difference(output, operand)):
            first, second = found.texts
            problem = f"joins output {index} to {op.name(number)}, but they differ"
            raise op.bad_attribute(ALIASING, f"{problem}{found.where}: {first} and {second}", number)


@rule("while")
def while_loop(op: Operation) -> Shape:
    body, condition = op.callees
    for callee in op.callees:
        op.takes(callee, 1, ", the loop's state")
        op.passes(0, callee, 0)
    if not compatible(op.result_of(condition), PRED):
        raise op.bad_callee_result(condition, "its condition to return pred[]")
    result = op.result_of(body)
    if not (op.declared and compatible(op.declared, result)) and (changed := changed_state(op)):
        raise Invalid(changed)
    return result


def changed_state(op: Operation) -> Diagnostic | None:
    """XLA's verifier lets this through if the loop is declared with the shape that its body returns."""
    body = op.callees[0]
    if not body.root or not (found := difference(op.result_of(body), op.shapes[0])):
        return None
    returned, taken = found.texts
    message = f"{callee_name(body)} returns {returned}{found.where}, but the next iteration takes {taken}"
    related = defined(body.root, found.at), defined(body.parameters[0], found.at)
    return finding("shape-mismatch", op.callee_span(body), message, related)


@rule("conditional")
def conditional(op: Operation) -> Shape:
    op.at_least(1)
    _check_selector(op)
    if len(op.shapes) != len(op.callees) + 1:
        raise op.bad_count(f"{len(op.callees) + 1} operands here, the selector and one for each branch")
    for number, branch in enumerate(op.callees, 1):
        op.takes(branch, 1, "")
        op.passes(number, branch, 0)
    first = op.callees[0]
    for branch in op.callees[1:]:
        if found := difference(op.result_of(branch), op.result_of(first)):
            assert branch.root and first.root
            one, other = found.texts
            message = (
                f"{callee_name(branch)} returns {one}{found.where}, but {callee_name(first)} returns {other}"
            )
            related = defined(branch.root, found.at), defined(first.root, found.at)
            raise mismatch(op.callee_span(branch), message, *related)
    return op.result_of(first)


def _check_selector(op: Operation) -> None:
    if op.shapes[0].bare not in (PRED, S32):
        raise op.bad_operand(0, "pred[] or s32[] to choose a branch")
    by_truth, by_index = ["true_computation", "false_computation"], ["branch_computations"]
    wanted, unwanted = (by_truth, by_index) if op.shapes[0].bare is PRED else (by_index, by_truth)
    attributes, names = op.instruction.attributes, " and ".join(map(repr, wanted))
    for name in unwanted:
        if name in attributes:
            problem = f"does not go with this selector: {op.describe(0)}, so write {names}"
            raise op.bad_attribute(name, problem, 0)
    for name in wanted:
        if name not in attributes or not op.callees:
            raise op.bad_attribute(name, f"must name a computation, as {op.describe(0)}", 0)
