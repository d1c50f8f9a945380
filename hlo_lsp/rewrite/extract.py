"""Cuts an instruction or a computation out of a module, as a module of its own."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from hlo_lsp.analysis.liveness.flow import STARTS
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import listed
from hlo_lsp.ir.linking import position_of
from hlo_lsp.ir.nodes import Computation, ImplicitInstruction, Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.dce.removal import is_written_apart
from hlo_lsp.rewrite.dce.tuple_builder import host_of
from hlo_lsp.rewrite.draft import Names
from hlo_lsp.rewrite.headers import header_of_part
from hlo_lsp.rewrite.naming import input_stem, is_generated
from hlo_lsp.rewrite.real import Real, module_of
from hlo_lsp.rewrite.splices import Splice, spliced
from hlo_lsp.syntax.frame_pruning import with_used_frames
from hlo_lsp.syntax.hosts.escapes import RealText
from hlo_lsp.syntax.lexis import CONTROL_ATTRIBUTE
from hlo_lsp.syntax.parts import with_percent
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.verify.async_trace import PRODUCERS, carriers_of

_GIVEN = opcodes_with(Trait.GIVEN)
_PIN = 'custom_call_target="Pin", output_to_operand_aliasing={{}: (0, {})}'
_MOST_NAMES = 3
_ELIDED = (
    "The dump leaves out the data of {}, which XLA will read as arbitrary values. "
    "To keep it, dump with --xla_dump_large_constants=true."
)


class Extract(NamedTuple):
    text: RealText
    warnings: list[str]
    has_errors: bool


def extract(wanted: Real[Instruction | Computation], depth: int | None = None) -> Extract:
    """An instruction comes with its operands, `depth` levels of them or all. The rest become parameters."""
    target = wanted.node
    if isinstance(target, Computation):
        if target.root is None:
            raise Refused(f"'{target.name}' has no instruction")
        root, inside = target.root, target.instructions
    else:
        target = host_of(target)
        root, inside = _completion(target), _cone(target, depth)
    callees = _callees(inside)
    everything = [*inside, *(instruction for callee in callees for instruction in callee.instructions)]
    if root.computation.module.bare:  # XLA reads a lone instruction as a module already.
        text = root.parts.whole.text + "\n"
    else:
        body = _computations_text(root.computation, _cut_out(inside, root), callees)
        text = f"{_header(root.computation.module, target, everything)}\n\n{body}\n"
    return checked_result(text, everything, [wanted])


def checked_result(text: str, instructions: list[Instruction], sources: Sequence[Real[Any]]) -> Extract:
    """A new module, made of these instructions."""
    error = gate.first_error(text, any(module_of(each.node).is_dump for each in sources))
    elided = [f"'{each.name}'" for each in instructions if each.is_elided]
    warnings = list(dict.fromkeys(warning for each in sources for warning in each.warnings))
    warnings += [_ELIDED.format(listed(elided, _MOST_NAMES))] if elided else []
    if error:
        warnings.append(f"The result has an error on line {error.range.start.line + 1}: {error.message}")
    return Extract(RealText(text), warnings, error is not None)


def _computations_text(home: Computation, body: list[str], callees: list[Computation]) -> str:
    paragraphs = [_callee_text(callee) for callee in callees if is_written_apart(callee)]
    name = home.name.replace("@", ".") or "main"
    paragraphs.append(_computation_text(f"ENTRY %{name} {{", body, home))
    return with_used_frames(home.module.tables, "\n\n".join(paragraphs))


def _is_start(instruction: Instruction) -> bool:
    return instruction.opcode in STARTS or instruction.opcode in PRODUCERS


def _follows_start(instruction: Instruction) -> bool:
    return instruction.opcode.endswith(("-done", "-update"))


def _completion(instruction: Instruction) -> Instruction:
    """For a start, the done that has its result."""
    while _is_start(instruction) and (later := next(filter(_follows_start, instruction.users), None)):
        instruction = later
    return host_of(instruction)


def _cone(target: Instruction, depth: int | None) -> list[Instruction]:
    in_flight = _in_flight(target.computation)
    levels = {target: 0}
    queue = deque(levels)
    while queue:
        checkpoint()
        user = queue.popleft()
        # XLA refuses a start without its done, so what reads a start comes along too.
        readers = user.users if user in in_flight else []
        for other in user.operands + [each for each in readers if each in in_flight or _follows_start(each)]:
            is_part = other in in_flight or other.position > user.position or _is_inseparable(other, user)
            level = levels[user] + (not is_part)
            if level < levels.get(other, level + 1) and (depth is None or level <= depth):
                levels[other] = level
                (queue.appendleft if is_part else queue.append)(other)
    return sorted(levels, key=position_of)


def _in_flight(computation: Computation) -> set[Instruction]:
    """Starts, and the tuples and the like that carry them on."""
    starts = list(filter(_is_start, paced(computation.instructions)))
    return {*starts, *carriers_of(starts, set())}


def _is_inseparable(operand: Instruction, user: Instruction) -> bool:
    """Whether a parameter could not stand in for it."""
    is_leaf = operand.opcode in _GIVEN
    return is_leaf or operand.anonymous or (_follows_start(user) and operand is user.operands[0])


def _cut_out(inside: list[Instruction], root: Instruction) -> list[str]:
    members = set(inside)
    outside = {operand for user in paced(inside) for operand in user.operands if operand not in members}
    own = sorted((each for each in inside if each.opcode == "parameter"), key=lambda each: each.number)
    numbers, statements, replaced = count(), [], set()
    inputs = [*own, *sorted(outside, key=position_of)]
    names = _input_names(inputs, inside)
    changes: defaultdict[Instruction, list[Splice]] = defaultdict(list)
    for each in inputs:
        if each in outside or isinstance(each, ImplicitInstruction) or _has_buffer(each.shape):
            *first, last = _input(each, names.get(each), numbers)
            statements += [*first, ("ROOT " if each is root else "") + last]
            replaced.add(each)
        else:
            _, start, end = each.parts.arguments
            changes[host_of(each)].append(Splice(start, end, str(next(numbers))))
            changes[each] += [_renamed(each.name_span, names[each])] if each in names else []
    for user in dict.fromkeys(user for each in names for user in each.users if user in members):
        places = zip(user.operands, user.parts.operands, strict=False)
        changes[host_of(user)] += [
            _renamed(place.name, names[each]) for each, place in places if each in names
        ]
    for each in paced(inside):
        if not each.anonymous and each not in replaced:
            text = _edited(each, [*changes.get(each, ()), *_control_edges(each, members, names)])
            statements.append(("ROOT " if each is root else "") + text)
    return statements


def _input_names(inputs: list[Instruction], inside: list[Instruction]) -> dict[Instruction, str]:
    """A parameter that is called `fusion.12` or `param_3.1` would mislead, so it gets another name."""
    named = [each for each in inputs if not each.anonymous and is_generated(each)]
    fresh = Names({each.name for each in (*inputs, *inside)} - {each.name for each in named}).fresh
    return {
        each: ("%" if each.written_name != each.name else "") + fresh(input_stem(each))
        for each in paced(named)
    }


def _renamed(name: Span, new: str) -> Splice:
    return Splice(with_percent(name).start, name.end, new)


def _has_buffer(shape: Shape | None) -> bool:
    return shape is not None and any(leaf.element_type == "buffer" for _, leaf in shape.leaves())


def _input(instruction: Instruction, name: str | None, numbers: Iterator[int]) -> list[str]:
    """The statements that stand in for it. An entry takes no buffer, so it pins an array instead."""
    shape = instruction.shape
    if shape is None:
        raise Refused(f"'{instruction.name}' has an error and no shape, so it cannot become a parameter")
    name = name or (f"%{instruction.name}" if instruction.anonymous else instruction.written_name)
    if not _has_buffer(shape):
        sharding = instruction.attributes.get("sharding")
        return [
            f"{name} = {shape} parameter({next(numbers)})" + (f", sharding={sharding}" if sharding else "")
        ]
    leaves, tuples = [], []
    for index, inner in shape.subshapes():
        part = "-".join([name, *map(str, index)])
        if inner.is_tuple:
            operands = ", ".join(f"{part}-{number}" for number in range(len(inner.elements)))
            tuples.append(f"{part} = {inner} tuple({operands})")
        elif inner.elements:
            leaves.append(f"{part}-array = {inner.elements[0]} parameter({next(numbers)})")
            leaves.append(f"{part} = {inner} custom-call({part}-array), {_PIN}")
        else:
            leaves.append(f"{part} = {inner} parameter({next(numbers)})")
    return leaves + tuples[::-1]


def _control_edges(
    instruction: Instruction, members: set[Instruction], renamed: dict[Instruction, str]
) -> Iterator[Splice]:
    """Drops those from instructions that are left behind."""
    if all(each in members and each not in renamed for each in instruction.control_predecessors):
        return
    names = [
        renamed.get(each, each.written_name) for each in instruction.control_predecessors if each in members
    ]
    parts = instruction.parts
    before = parts.arguments.end + 1
    for key, value in parts.attributes:
        if key.text == CONTROL_ATTRIBUTE:
            yield Splice(before, value.end, f", {CONTROL_ATTRIBUTE}={{{', '.join(names)}}}" if names else "")
        before = value.end


def _edited(instruction: Instruction, splices: list[Splice]) -> str:
    """Its text from its name on, with changes at offsets in the statement."""
    parts = instruction.parts
    is_named = parts.name != parts.opcode  # A lone instruction need not be.
    origin = with_percent(parts.name).start if is_named else parts.whole.start
    text = spliced(instruction.text, sorted(splices), origin, parts.whole.end)
    return text if is_named else f"{instruction.name} = {text}"


def _callees(instructions: Iterable[Instruction]) -> list[Computation]:
    """At any depth, in the order of the module."""
    found: dict[Computation, None] = {}
    pending = [instructions]
    while pending:
        checkpoint()
        for callee in [callee for instruction in pending.pop() for callee in instruction.callees]:
            if callee not in found:
                found[callee] = None
                pending.append(callee.instructions)
    return sorted(found, key=position_of)


def _callee_text(callee: Computation) -> str:
    parts = callee.parts
    assert parts
    opening = parts.whole._replace(start=with_percent(parts.name).start)  # Without `ENTRY`.
    statements = [each.parts.whole.text for each in paced(callee.instructions) if not each.anonymous]
    return _computation_text(opening.text, statements, callee)


def _computation_text(opening: str, statements: list[str], original: Computation) -> str:
    closing = original.closing.whole.text if original.closing else "}"
    return "\n".join([opening, *(f"  {statement}" for statement in statements), closing])


def _header(module: Module, target: Instruction | Computation, instructions: list[Instruction]) -> str:
    attributes: Mapping[str, str] = module.attributes
    if target is not module.entry:
        attributes = header_of_part(attributes, [(each.opcode, each.attributes) for each in instructions])
    name = f"HloModule {module.name}.{target.name.replace('@', '.')}"
    return ", ".join([name, *(f"{key}={value}" for key, value in attributes.items())])
