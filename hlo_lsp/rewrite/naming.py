"""Chooses short names that tell what a thing is. A name that a person chose stays.

A name with a suffix such as `.12` or `.clone` counts as generated. Its new name comes from what it is:

    Arg_0.1, param_0.394     params_w, p0, state    the argument's path in JAX, its number, or its role
    get-tuple-element.567    state_3                its tuple and index
    constant.372.clone       zero                   its value
    fusion.113               convolution_fusion     the main operation in it
    custom-call.63           ConcatBitcast          its target
    region_0.5               add_f32, body          what it computes, or its role

Anything else is named after its opcode. Repeats within a computation are numbered: `add`, `add.1`.
"""

from collections.abc import Callable, Collection, Sequence
from typing import TypeGuard, TypeVar

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.handoffs import BODY, Edge, Handoffs, arguments_for
from hlo_lsp.ir.linking import called
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.ir.source_map import op_name
from hlo_lsp.rewrite.draft import ALL, Names, Node
from hlo_lsp.syntax.naming import kind_of, name_from, stem_of, usable

_WRAPPERS = opcodes_with(Trait.OWNS_CALLEE)
_INLINABLE = opcodes_with(Trait.INLINABLE)
T = TypeVar("T", Instruction, Computation)
_Stem = Callable[[T, dict[Node, str]], str]

_PARAMETERS = ("Arg", "arg", "param", "parameter", "arg_tuple", "arg_empty_tuple", "wide_param", "p")
_COMPUTATIONS = ("region", "fused_computation", "async_computation", "fused_reduce", "wrapped", "computation")
_CONSTANTS = {
    **{"0": "zero", "1": "one", "inf": "infinity", "-inf": "minus_infinity", "-1": "minus_one"},
    **{"true": "always", "false": "never", "nan": "not_a_number"},
}
# What a fusion is named after, the most telling first.
_TELLING = (Family.PRODUCT, Family.CUSTOM, Family.COLLECTIVE, Family.REDUCTION, Family.ELEMENTWISE)
_MOVES = Handoffs(Edge.TUPLE, Edge.ELEMENT, Edge.COPY, Edge.BITCAST, Edge.BARRIER, Edge.TRANSFER)
_LONGEST_HOLDER = 32


def own_names(module: Module) -> dict[Node, str]:
    """The names as written, and telling ones for what has none."""
    return _names(module, lambda node: node.has_written_name and "@" not in node.name, _plain_stem)


def telling_names(module: Module, spared: Collection[str] = (), part: slice = ALL) -> dict[Node, str]:
    """Of every computation, and of the instructions in this `part` of the computations."""

    def stays(node: Node) -> bool:
        name = node.name
        is_chosen = name in spared or (stem_of(name) == name == usable(name))
        return is_chosen and node.has_written_name and "@" not in name

    return _names(module, stays, _instruction_stem, part)


def reduced_names(module: Module) -> dict[Node, str]:
    """For a module that is so changed that no old name is to be trusted."""
    return _names(module, lambda _: False, _plain_stem)


def is_generated(node: Node) -> bool:
    """Whether XLA or the parser made its name up."""
    return stem_of(node.name) != node.name or "@" in node.name or not node.has_written_name


def _names(
    module: Module, stays: Callable[[Node], bool], instruction_stem: _Stem[Instruction], part: slice = ALL
) -> dict[Node, str]:
    names: dict[Node, str] = {}

    def give(nodes: Sequence[T], stem: _Stem[T]) -> None:
        kept = {node: node.name for node in nodes if stays(node)}
        fresh = Names(kept.values()).fresh
        elements: dict[tuple[str, int] | None, str] = {}
        for node in paced(nodes):
            # XLA makes one instruction for all the `t#1` of a computation, so they get one name.
            element = (names[node.operands[0]], node.number) if _is_shorthand(node) else None
            names[node] = elements.get(element) or kept.get(node) or fresh(usable(stem(node, names)))
            if element:
                elements[element] = names[node]

    for computation in module.computations[part]:
        give(computation.instructions, instruction_stem)
    give(module.computations, _computation_stem)
    return names


def _is_shorthand(node: Node) -> TypeGuard[Instruction]:
    return isinstance(node, Instruction) and node.anonymous and node.parts.opcode.text.isdigit()


def _instruction_stem(instruction: Instruction, names: dict[Node, str]) -> str:
    opcode = instruction.opcode
    stem = stem_of(instruction.name) if instruction.has_written_name and "@" not in instruction.name else ""
    if stem and instruction.control_successors:
        # XLA's fingerprint of a module has a control predecessor's name, up to its first dot.
        first = stem.partition(".")[0]
        return first if first == usable(first) else instruction.name
    if opcode == "parameter" and (argument := _argument_name(instruction)):
        return argument
    # JAX names each instruction after the primitive that it is part of, so a `mul.3` may be a broadcast.
    is_borrowed = stem in OPCODES or (instruction.metadata and opcode not in _INLINABLE)
    if not stem or is_borrowed or (opcode == "parameter" and kind_of(stem) in _PARAMETERS):
        return _plain_stem(instruction, names)
    return stem.rstrip("_") or stem  # JAX's `jit(f)` has become `jit_f_`.


def _plain_stem(instruction: Instruction, names: dict[Node, str]) -> str:
    opcode, callers = instruction.opcode, instruction.computation.callers
    if opcode == "parameter":
        return "state" if callers and callers[0].opcode == "while" else f"p{instruction.number}"
    if opcode == "get-tuple-element" and instruction.operands:
        holder = names[instruction.operands[0]]
        return f"{holder if len(holder) <= _LONGEST_HOLDER else 'element'}_{instruction.number}"
    if opcode == "constant":
        return _CONSTANTS.get(instruction.literal, opcode)
    return _operation(instruction)


def _operation(instruction: Instruction) -> str:
    if instruction.opcode == "custom-call":
        return name_from(string(instruction, "custom_call_target")) or instruction.opcode
    if instruction.opcode == "fusion" and instruction.callees:
        return f"{_main_opcode(instruction.callees[0])}_fusion"
    return instruction.opcode


def _argument_name(parameter: Instruction) -> str:
    """JAX gives an entry's parameter the path of the argument, as in `params['w']`."""
    path = op_name(parameter) if parameter.computation is parameter.computation.module.entry else ""
    return "" if "/" in path else name_from(path)


def _main_opcode(computation: Computation) -> str:
    def rank(instruction: Instruction) -> tuple[int, int]:
        known = OPCODES.get(instruction.opcode)
        if known and known.family in _TELLING and instruction.opcode != "convert":
            return _TELLING.index(known.family), -instruction.position
        is_parameter = instruction.opcode == "parameter"
        return len(_TELLING) + (
            instruction.opcode in _MOVES.opcodes
        ) + 2 * is_parameter, -instruction.position

    return min(computation.instructions, key=rank).opcode


def _computation_stem(computation: Computation, names: dict[Node, str]) -> str:
    stem = stem_of(computation.name) if computation.has_written_name else ""
    if computation is computation.module.entry:
        return "main"
    if not computation.callers or (stem and kind_of(stem) not in _COMPUTATIONS):
        return stem or "computation"
    caller = computation.callers[0]
    if caller.opcode == "while":
        return "body" if caller.callees[BODY] is computation else "condition"
    if caller.opcode == "conditional":
        return f"branch{list(called(caller)).index(computation)}"
    opcode, result = _main_opcode(computation), computation.root and computation.root.shape
    if caller.opcode in _WRAPPERS:
        return f"{'fused' if caller.opcode == 'fusion' else 'async'}_{opcode}"
    return f"{opcode}_{result.element_type}" if result and result.is_array else opcode


def input_stem(instruction: Instruction) -> str:
    """For the parameter that stands in for it: after the argument or the operation that it comes from."""
    source, index = _MOVES.behind(instruction)
    while source.opcode == "parameter" and len(callers := source.computation.callers) == 1:
        if callers[0].opcode == "while" or not (passed := arguments_for(source, callers[0])):
            break
        source, index = _MOVES.behind(passed[0], index)
    if source.opcode == "parameter":
        stem = _instruction_stem(source, {}) if is_generated(source) else source.name
        stem = "input" if stem == f"p{source.number}" else stem
    elif is_generated(source):
        stem = name_from(op_name(source).rpartition("/")[2]) or name_from(_operation(source))
        stem = f"{stem}_result"
    else:
        stem = source.name
    return usable("_".join([stem, *map(str, index)]))
