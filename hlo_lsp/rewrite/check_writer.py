"""Writes the CHECK lines that match a module as XLA prints it, with a variable for each name.

XLA prints in an order and a spelling of its own. A dump has that spelling, so all of it is checked but its
metadata. Of a module that a person wrote, only the attributes whose printed form is sure are checked.
"""

from collections.abc import Collection, Container, Iterable, Iterator

from hlo_lsp.analysis.ordering.post_order import computation_post_order, instruction_post_order
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.linking import called
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.rewrite.draft import DraftLine, Names, Node, draft_of, require_readable
from hlo_lsp.rewrite.naming import telling_names
from hlo_lsp.rewrite.real import Real
from hlo_lsp.rewrite.tidy import stripped
from hlo_lsp.syntax.check_patterns import as_literal
from hlo_lsp.syntax.lexis import CONTROL_ATTRIBUTE, LIST_ATTRIBUTES
from hlo_lsp.syntax.printed_forms import printed_scalar, printed_shape, printed_value

_ANYTHING, _ANY_NAME = "{{.*}}", "%{{[^ ]+}}"
_ANY_INSTRUCTION = "{{^ +(ROOT )?%}}"
_LONGEST = 400  # Characters of a value. A longer one is a kernel or a table, which nobody would review.
_INDEX_STEP = 5  # XLA numbers every fifth operand and tuple element in a comment.
_IGNORING_SHAPE = opcodes_with(Trait.IGNORES_SHAPE)
# In the order in which XLA prints those of one instruction.
_SURE_ATTRIBUTES = (
    *("channel_id", "kind", "custom_call_target", "index", "direction", "iota_dimension", "slice"),
    *("lhs_batch_dims", "lhs_contracting_dims", "rhs_batch_dims", "rhs_contracting_dims"),
    *("offset_dims", "collapsed_slice_dims", "start_index_map", "update_window_dims", "inserted_window_dims"),
    *("scatter_dims_to_operand_dims", "index_vector_dim", "slice_sizes", "dynamic_slice_sizes", "dimensions"),
    *("condition", "body", "select", "scatter", "true_computation", "false_computation"),
    *("branch_computations", "to_apply", "calls", "called_computations"),
)


def check_lines(
    wanted: Real[Module],
    chosen: Container[Node] | None = None,
    taken: Iterable[str] = (),
    strip: Collection[str] = (),
    made_from: Module | None = None,
) -> list[str]:
    """For the `chosen` computations and instructions, or else for all. No variable gets a `taken` name.

    They match what XLA prints once it has read the module, or has read `made_from` and run a pass on it.
    """
    require_readable(wanted.document, wanted.node)
    return list(
        _Writer(wanted.node, wanted.document.is_dump, taken, strip).lines(chosen, made_from or wanted.node)
    )


class _Writer:
    def __init__(
        self, module: Module, is_printed: bool, taken: Iterable[str], strip: Collection[str]
    ) -> None:
        self._module, self._is_printed = module, is_printed
        self._names = telling_names(module)
        self._draft = stripped(draft_of(module, self._names), strip)
        self._variables = Names(map(_dotted, taken))
        self._computations: dict[str, str] = {}  # Variables by name.
        self._instructions: dict[str, str] = {}

    def lines(self, chosen: Container[Node] | None, made_from: Module) -> Iterator[str]:
        read, module = list(made_from.instructions()), self._module
        places = {(each.computation.name, each.name): place for place, each in enumerate(read)}

        def made_at(call: Instruction) -> int:
            """A pass's new calls come after those that were read, and the dump has their callees in turn."""
            new = len(read) + max((each.position for each in called(call)), default=0)
            return places.get((call.computation.name, call.name), new)

        # Lines for what stays would also match the input of a pass that only removes.
        has_shrunk = len(list(module.instructions())) < len(read)
        between = [f"CHECK-NOT:   {_ANY_INSTRUCTION}"] if has_shrunk else []
        for computation in computation_post_order(module, made_at):
            if not computation.implicit and not self._is_hidden(computation):
                yield from between
                yield from self._lines_of(computation, chosen)
        yield from between

    def _lines_of(self, computation: Computation, chosen: Container[Node] | None) -> Iterator[str]:
        name = self._names[computation]
        body, self._instructions = self._draft.bodies[name], {}
        by_name, follows = body.by_name, chosen is None or computation in chosen
        if follows and computation is self._module.entry:
            yield "CHECK-LABEL: ENTRY"
        elif follows:
            yield f"CHECK:       {self._define(self._computations, name)} ({_ANYTHING}) ->"
        order = computation.instructions if self._module.scheduled else instruction_post_order(computation)
        for each in paced(order):
            is_chosen = chosen is None or each in chosen
            if is_chosen and (line := by_name.pop(self._names[each], None)):
                root = "ROOT " if line.name == body.root else ""
                yield f"{'CHECK-NEXT:' if follows else 'CHECK:':13}  {root}{self._pattern(each, line)}"
            follows = is_chosen

    def _is_hidden(self, computation: Computation) -> bool:
        """XLA prints an asynchronous call of one instruction in its short form, without what it calls."""
        is_async = any(each.opcode == "async-start" for each in computation.callers)
        has_one_step = len(computation.instructions) <= len(computation.parameters) + 1
        return is_async and has_one_step and not self._is_printed

    def _define(self, variables: dict[str, str], name: str) -> str:
        variables[name] = self._variables.fresh(_dotted(name)).replace(".", "_")
        return f"%[[{variables[name]}:[^ ]+]]"

    def _pattern(self, instruction: Instruction, line: DraftLine) -> str:
        start = f"{self._define(self._instructions, line.name)} = {self._shape(instruction, line)}"
        if line.opcode.startswith("async-") and not self._is_printed:
            return f"{start} {_ANYTHING}{line.opcode.removeprefix('async')}("
        inside = self._literal(line) if line.literal else self._operands(line)
        return f"{start} {line.opcode}({inside}){''.join(self._attributes(instruction, line))}"

    def _shape(self, instruction: Instruction, line: DraftLine) -> str:
        if any(len(each.elements) > _INDEX_STEP for _, each in line.shape.subshapes()):
            return _ANYTHING
        if not self._is_printed and instruction.opcode in _IGNORING_SHAPE:
            return _ANYTHING
        return printed_shape(line.shape)

    def _literal(self, line: DraftLine) -> str:
        literal = line.literal
        if line.opcode == "parameter" or (
            self._is_printed and not line.shape.dims and not line.shape.is_tuple
        ):
            return literal
        return printed_scalar(literal, line.shape.element_type) or _ANYTHING

    def _operands(self, line: DraftLine) -> str:
        operands = []
        for index, name in enumerate(line.operands):
            has_comment = index and index % _INDEX_STEP == 0
            operands.append((_ANYTHING if has_comment else "") + _used(self._instructions, name))
        return ", ".join(operands)

    def _attributes(self, instruction: Instruction, line: DraftLine) -> Iterator[str]:
        has_gap = False
        for key in instruction.attributes if self._is_printed else _SURE_ATTRIBUTES:
            value = self._value(key, line)
            # Metadata is printed just before the config.
            has_gap |= value is None or not self._is_printed or key == "backend_config"
            if value is not None:
                yield f"{_ANYTHING if has_gap else ''}, {key}={value}"
                has_gap = False

    def _value(self, key: str, line: DraftLine) -> str | None:
        if key == CONTROL_ATTRIBUTE:
            return f"{{{', '.join(_used(self._instructions, each) for each in line.predecessors)}}}"
        if key in line.callees:
            names = ", ".join(_used(self._computations, each) for each in line.callees[key])
            return f"{{{names}}}" if key in LIST_ATTRIBUTES else names
        value = line.attributes.get(key)
        if value is None or len(value) > _LONGEST or not value.isprintable():
            return None
        return as_literal(value) if self._is_printed else printed_value(value)


def _used(variables: dict[str, str], name: str) -> str:
    return f"%[[{variables[name]}]]" if name in variables else _ANY_NAME


def _dotted(name: str) -> str:
    """`Names` tells names apart by `.1`, so every separator is a dot until the variable is written."""
    return name.upper().replace("_", ".").replace("-", ".")
