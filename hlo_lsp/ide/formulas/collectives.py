"""The formulas of collectives. `x@d` is `x` on the device at place `d` of the group."""

from hlo_lsp.analysis.replica_groups import device_groups
from hlo_lsp.base import markdown
from hlo_lsp.base.wording import listed
from hlo_lsp.ide.formulas.notation import Notation
from hlo_lsp.ide.formulas.terms import ArrayElement, Formula, Reduction, Term, divided, plus, times
from hlo_lsp.ir.attributes import flag, integers, replica_groups, source_target_pairs

ME, GROUP_SIZE, SOURCE = "me", "group_size", "source"


class _Exchange:
    """The parts that all these formulas share. Of several operands, it speaks of the first."""

    def __init__(self, op: Notation, dims: tuple[int, ...]) -> None:
        self._op = op
        self._ranges: dict[str, Term] = {}
        self.at = op.indices(dims, self._ranges)
        self.dimension = next(iter(integers(op.instruction, "dimensions")), 0)

    @property
    def size(self) -> Term:
        """Groups may differ in size, and a test may give the number of devices outside the text."""
        groups, size = replica_groups(self._op.instruction), device_groups(self._op.instruction, 0).group_size
        is_uneven = len(set(map(len, groups.listed or ()))) > 1
        return GROUP_SIZE if is_uneven or size < 1 or (size == 1 and not groups.group_count) else size

    def on(self, device: Term, index: Term | None = None) -> ArrayElement:
        """The operand's element on that device, with `index` in the dimension that is split or joined."""
        at = [index if index is not None and d == self.dimension else own for d, own in enumerate(self.at)]
        return ArrayElement(self._op.operands[0], at, device=device)

    def reduced(self, size: Term, index: Term | None = None) -> Reduction:
        device = self._op.letter("d")
        return Reduction(self._op.reducer(), self.on(device, index), {device: size})

    def formula(self, value: Term, *remarks: str) -> Formula:
        count = len(self._op.operands)
        likewise = ["Likewise for each other operand."] if count > 1 else []
        target = ArrayElement(self._op.results(min(count, 2))[0], self.at)
        return Formula(target, value, self._ranges, remarks=[*remarks, *likewise])


def _legend(op: Notation, has_me: bool = False) -> str:
    name = op.operands[0]
    legend = f"{markdown.code(f'{name}@d')} is on device `d` of the group"
    return legend + (f", and `{ME}` is this device's place in it." if has_me else ".")


def all_reduce(op: Notation) -> Formula:
    exchange = _Exchange(op, op.dims(0))
    return exchange.formula(exchange.reduced(exchange.size), _legend(op))


def all_gather(op: Notation) -> Formula:
    shape = op.instruction.shape
    result = shape.elements[1] if shape and op.instruction.kind == "all-gather-start" else shape
    assert result
    exchange = _Exchange(op, next(iter(result.leaves()))[1].dims)
    index, width = exchange.at[exchange.dimension], op.dims(0)[exchange.dimension]
    return exchange.formula(exchange.on(divided(index, "//", width), divided(index, "%", width)), _legend(op))


def reduce_scatter(op: Notation) -> Formula:
    exchange = _Exchange(op, op.result_dims)
    index, width = exchange.at[exchange.dimension], op.result_dims[exchange.dimension]
    value = exchange.reduced(op.dims(0)[exchange.dimension] // width, plus(times(width, ME), index))
    return exchange.formula(value, _legend(op, has_me=True))


def all_to_all(op: Notation) -> Formula:
    if "dimensions" not in op.instruction.attributes:
        device = op.letter("d")
        target = ArrayElement(f"{op.result}{{{device}}}", ())
        value = ArrayElement(f"operand{{{ME}}}", (), device=device)
        remark = (
            f"`{ME}` is this device's place in the group, and each device `{device}` sends it that operand."
        )
        return Formula(target, value, {device: len(op.operands)}, remarks=[remark])
    exchange = _Exchange(op, op.dims(0))
    index, whole, size = exchange.at[exchange.dimension], op.dims(0)[exchange.dimension], exchange.size
    width = whole // size if isinstance(size, int) else divided(whole, "//", size)
    value = exchange.on(divided(index, "//", width), plus(times(width, ME), divided(index, "%", width)))
    return exchange.formula(value, _legend(op, has_me=True))


def collective_broadcast(op: Notation) -> Formula | None:
    if flag(op.instruction, "has_dynamic_root"):
        return None
    exchange = _Exchange(op, op.dims(0))
    return exchange.formula(exchange.on(0), _legend(op), "A device that is in no group gets zeros.")


def collective_permute(op: Notation) -> Formula | None:
    if "slice_sizes" in op.instruction.attributes:
        return None
    exchange = _Exchange(op, op.dims(0))
    pairs = listed(
        [f"{pair[0]} \N{RIGHTWARDS ARROW} {pair[1]}" for pair in source_target_pairs(op.instruction)], 4
    )
    sender = f"`{SOURCE}` is the device that sends to this one" + (f": {pairs}." if pairs else ".")
    return exchange.formula(exchange.on(SOURCE), sender, "A device to which none sends gets zeros.")
