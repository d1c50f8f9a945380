"""What stays although nothing reads it, each with the reason that hover gives.

XLA's verifier would accept the removal of nearly all of these, but a later pass or the runtime
relies on them. There are three strengths:

- `why_kept`: the instruction stays, with all its elements.
- `why_fixed`: it may go as a whole, but its operands, shape and callees' signatures may not change.
- `held_elements`: some of its elements stay for as long as it does.

Side effects and control edges spread from one instruction to others, so `kept_instructions.py` follows those.
A rule whose answer depends on dead code, as one that counts users does, notes that in the `DeadCodeReach`.
"""

from collections.abc import Container, Iterable
from enum import Enum

from hlo_lsp.analysis.calls import CONTROL_FLOW
from hlo_lsp.analysis.liveness.masks import WHOLE, full, nested, starts
from hlo_lsp.analysis.liveness.protection import protecting_attribute, xla_name
from hlo_lsp.analysis.liveness.reach import DeadCodeReach
from hlo_lsp.base.patterns import regex
from hlo_lsp.ir.attributes import config_of, flag, frontend_attributes, sharding, string
from hlo_lsp.ir.handoffs import Edge, Handoffs
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import has_side_effect, opcodes_with
from hlo_lsp.verify.attributes import attributes_of

Effectful = Container[Computation]  # Those that have a side effect when they run.


class KeepReason(Enum):
    """Why an instruction is kept. Each value completes "It is kept: ..."."""

    EFFECT = "it has a side effect"
    CONTROL = "it has a control edge"
    SHARDING = "it sets the sharding of its operand"
    IN_FLIGHT = "it is on the way from the start of an async operation to its done"
    AFTER_EFFECT = "it joins the token of a side effect, and XLA keeps such an after-all"
    PROTECTED = "a frontend attribute for XLA protects it"
    PREFETCH = "it prefetches a parameter for the program's next run"
    MANUAL = "it is the body of a shard_map, which Shardy expects between the two changes of shape"
    NEWER = "it has syntax that this version does not know, so it may have a side effect"
    NAMED = "an attribute that this version does not know may refer to it"
    NESTED = "a parameter or a side effect is written inside it"
    BROKEN = "text with an error may be meant to use it"
    SPARED = "a CHECK comment names it"


MAY_BE_KEPT = CONTROL_FLOW | {"custom-call", "after-all"}  # `why_kept` passes over any other.
NAMES_ONE_VALUE = opcodes_with(Trait.NAMES_A_VALUE)

_VIEWS = Handoffs(Edge.ELEMENT, Edge.BITCAST)
_SHARDY = regex(r"(?:xla\.)?sdy\.|mhlo\.")
_MANUAL_BODY = regex(r"shmap_body|manual_computation_body")
_DIGIT = regex(r"[0-9]")
_PLAIN_FUSIONS = frozenset({"kLoop", "kInput", "kOutput"})
# These hold no tuple index, or one that a fix renumbers.
_LOOP_SETTINGS = frozenset(
    {
        "known_trip_count",
        "known_init_step",
        "known_induction_variable",
        "dynamic_variables",
        "dynamic_variable_tuple_indices",
    }
)


def why_kept(instruction: Instruction, effectful: Effectful, reach: DeadCodeReach) -> KeepReason | None:
    kind = instruction.kind
    if is_kept_annotation(instruction):
        reach.instructions.add(instruction.operands[0])
        return KeepReason.SHARDING
    if kind == "after-all" and any(_comes_from_effect(each, effectful) for each in instruction.operands):
        return KeepReason.AFTER_EFFECT
    if protecting_attribute(instruction):
        return KeepReason.PROTECTED
    if kind == "call" and _is_manual(instruction) and any(map(_enters_manual, instruction.operands)):
        return KeepReason.MANUAL
    return None


def prefetches_across_runs(copies: Iterable[Instruction]) -> list[Instruction]:
    """Of these `copy-start`s, all that read what a cross-program prefetch reads.

    A program that reuses the fast memory fills it again at its end, and the next run relies on that.
    """
    sources = {copy: _VIEWS.behind(copy.operands[0]) for copy in copies}
    marked = {source for copy, source in sources.items() if "cross_program_prefetch_index" in copy.attributes}
    return [copy for copy, source in sources.items() if source in marked]


def unknown_attributes(instruction: Instruction) -> list[str]:
    known = attributes_of(instruction.opcode, instruction.wrapped)
    return [key for key in instruction.attributes if key not in known]


def why_fixed(instruction: Instruction, holds_kept: bool) -> str:
    """For an instruction that only routes values; "" if a fix may reshape it.

    `holds_kept` says whether its first callee has an instruction that is kept.
    """
    kind, attributes = instruction.kind, instruction.attributes
    if kind in NAMES_ONE_VALUE and not (instruction.shape and instruction.shape.is_tuple):
        return ""  # Its attributes describe one array, and stay true wherever that ends up.
    if reason := _why_callee_is_fixed(instruction, holds_kept):
        return reason
    if "backend_config" in attributes and not _is_understood(instruction):
        return "its backend_config may refer to operands and results by number"
    if "sharding" in attributes and sharding(instruction) is None:
        return "its sharding has a form that this version does not know"
    if unknown := unknown_attributes(instruction):
        return f"its attribute '{unknown[0]}' may refer to operands and results by number"
    return _why_frontend_fixes(instruction) if "frontend_attributes" in attributes else ""


def held_elements(instruction: Instruction, effectful: Effectful, reach: DeadCodeReach) -> int:
    """The mask of what a live barrier or loop keeps, read or not."""
    if instruction.kind == "opt-barrier":
        return _awaited(instruction, effectful, reach)
    return _induction_variable(instruction) if instruction.kind == "while" else 0


def why_held(instruction: Instruction) -> str:
    if instruction.kind == "while":
        return "its backend_config names this element as the induction variable"
    return "the barrier makes the other elements wait for it"


def is_kept_annotation(call: Instruction) -> bool:
    """XLA drops an unread Sharding call only together with its operand."""
    if call.kind != "custom-call" or call.users or not call.operands:
        return False
    if string(call, "custom_call_target") != "Sharding":
        return False
    operand = call.operands[0]
    return operand is call.computation.root or operand.kind == "parameter" or len(operand.users) > 1


def _comes_from_effect(value: Instruction, effectful: Effectful) -> bool:
    source, _ = _VIEWS.behind(value)
    return has_side_effect(source) or any(callee in effectful for callee in source.callees)


def _is_run_without_copies(loop: Instruction) -> bool:
    return any(
        xla_name(key) == "disable_while_loop_copies" and text != "false"
        for key, text in frontend_attributes(loop).items()
    )


def _is_manual(call: Instruction) -> bool:
    """XLA too knows the body of a shard_map by its name."""
    return bool(_MANUAL_BODY.search(call.callees[0].name))


def _enters_manual(operand: Instruction) -> bool:
    source, _ = _VIEWS.behind(operand)
    return string(source, "custom_call_target") == "xla.sdy.GlobalToLocalShape" and has_side_effect(source)


def _why_callee_is_fixed(caller: Instruction, holds_kept: bool) -> str:
    if caller.kind == "fusion":
        if caller.attributes.get("kind") not in _PLAIN_FUSIONS:
            return "a backend matches a custom fusion by its signature"
        if caller.attributes.get("output_to_operand_aliasing", "").strip("{ }"):
            return "its outputs share buffers with its operands, so an unread one may still be written"
        if holds_kept:
            return "it holds an instruction that must stay, and a backend only emits what leads to an output"
    elif caller.kind == "call":
        if flag(caller, "is_composite"):
            return "a backend matches a composite by its signature"
        if _is_manual(caller):
            return "it is the body of a shard_map, whose shardings list each operand and result"
    elif caller.kind == "while":
        if _is_run_without_copies(caller):
            return "a frontend attribute has XLA use its state's buffers as they are, without copies"
        if _is_uneven(caller):
            return "its body returns another shape than it takes"
    return ""


def _is_uneven(loop: Instruction) -> bool:
    """Whether the state changes shape on its way round the loop, which XLA's verifier allows."""
    ends = [loop, loop.operands[0], loop.callees[0].root, *(callee.parameters[0] for callee in loop.callees)]
    return len({end.shape.bare if end and end.shape else None for end in ends}) > 1


def _why_frontend_fixes(instruction: Instruction) -> str:
    if protecting := protecting_attribute(instruction):
        return f"its frontend attribute '{protecting}' protects it"
    for key, text in frontend_attributes(instruction).items():
        if key == "inlineable" and text not in ("true", "xla_early"):
            return "it is marked not to be inlined, so a later pass may rely on its signature"
        if key == "_xla_compute_type":
            return "it is compiled apart, for another processor"
        if _SHARDY.match(key) or _DIGIT.search(text):
            return f"its frontend attribute '{key}' may refer to operands and results by position"
    return ""


def _is_understood(instruction: Instruction) -> bool:
    config = config_of(instruction)
    if config.is_empty:
        return True
    if instruction.kind != "while" or config.form != "json":
        return False
    return all(key in _LOOP_SETTINGS for key, value in config.fields.items() if value)


def _induction_variable(loop: Instruction) -> int:
    """With a known trip count, a backend may count in it whatever the condition reads."""
    number = config_of(loop).induction_variable
    if number is None or not loop.shape or number >= len(loop.shape.elements):
        return 0
    return nested(loop.shape, number, full(loop.shape.elements[number]))


def _awaited(barrier: Instruction, effectful: Effectful, reach: DeadCodeReach) -> int:
    """The inputs of a barrier that are computed anyway. They are there so that the others wait for them."""
    mask = 0
    pending = [(barrier.operands[0], 0, 1)]  # A value, its bit, and those of the tuples around it.
    while pending:
        value, bit, around = pending.pop()
        if full(value.shape) == WHOLE:
            return WHOLE
        if _exists_anyway(value, effectful):
            reach.instructions.add(value)
            mask |= full(value.shape) << bit | around
        elif value.kind == "tuple" and value.shape:
            inner = around | 1 << bit
            pending += [
                (operand, bit + start, inner)
                for operand, start in zip(value.operands, starts(value.shape), strict=False)
            ]
    return mask


def _exists_anyway(value: Instruction, effectful: Effectful) -> bool:
    computation = value.computation
    if len(value.users) > 1 or value is computation.root or _comes_from_effect(value, effectful):
        return True
    if value.control_predecessors or value.control_successors:
        return True
    # XLA inlines calls first, and the argument may then have other users.
    is_argument = _VIEWS.behind(value)[0].kind == "parameter"
    return is_argument and any(caller.kind == "call" for caller in computation.callers)
