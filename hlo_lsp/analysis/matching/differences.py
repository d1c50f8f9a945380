"""What differs between the partners of a matching."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from hlo_lsp.analysis.matching.causes import consequences
from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.analysis.matching.labels import Aspect, Label, compared_attributes, shape_text
from hlo_lsp.analysis.matching.matcher import known_entry
from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir import attributes
from hlo_lsp.ir.linking import called
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.lexis import CONTROL_ATTRIBUTE
from hlo_lsp.syntax.shape import Shape

ENTRY_LAYOUT = "entry_computation_layout"
_HEADER_DEFAULTS = {"is_scheduled": "false", "num_partitions": "1", "replica_count": "1"}


class Differences:
    """`changed` says what differs for each instruction of the first module that has a changed partner."""

    def __init__(self, partners: Partners) -> None:
        self.partners = partners
        before, after = partners.before.module, partners.after.module
        self.removed, self.added = partners.free(before.instructions(), after.instructions())
        self.changed: dict[Instruction, tuple[str, ...]] = {}
        self.header = header_differences(partners.before, partners.after)
        self.compares_order = (
            before.scheduled and after.scheduled and Aspect.SCHEDULE not in partners.before.ignored
        )
        for computation in paced(before.computations):
            self._compare(computation)

    @property
    def same(self) -> bool:
        return not (self.removed or self.added or self.changed or self.header)

    @cached_property
    def following(self) -> set[Instruction]:
        """Those of `changed` that another difference explains."""
        return consequences(self.partners, self.changed)

    def _compare(self, computation: Computation) -> None:
        partners, changed = self.partners, self.changed
        forward, bodies = partners.forward, partners.bodies
        home = partners.computations.get(computation)
        labels = bodies[home].labels if home else []
        for old, label in zip(paced(computation.instructions), bodies[computation].labels, strict=True):
            new = forward.get(old)
            if new is None:
                continue
            if (
                new.computation is not home
                or label.exact != labels[new.position].exact
                or list(map(forward.get, old.operands)) != new.operands
                or old.attributes.refers
                or new.attributes.refers
            ) and (what := tuple(self._what(old, new, label))):
                changed[old] = what
        if home:
            for old, word in self._of_computation(computation, home):
                changed[old] = (*changed.get(old, ()), word)

    def _what(self, old: Instruction, new: Instruction, label: Label) -> Iterator[str]:
        partners = self.partners
        other = partners.after.label(new)
        if label.exact != other.exact:
            if label.opcode != other.opcode:
                yield "opcode"
            if label.shape != other.shape:
                yield "layout" if label.bare_shape == other.bare_shape else "shape"
            if label.literal != other.literal:
                yield "number" if old.opcode == new.opcode == "parameter" else "literal"
            yield from _differing(label.attributes, other.attributes)
        if list(map(partners.forward.get, old.operands)) != new.operands:
            yield "operands"
        if set(map(partners.forward.get, old.control_predecessors)) != set(new.control_predecessors):
            yield CONTROL_ATTRIBUTE
        olds, news = called(old), called(new)
        if len(olds) != len(news) or not all(map(self._is_same_callee, olds, news)):
            yield "callees"
        if partners.computations.get(old.computation) is not new.computation:
            yield "computation"

    def _is_same_callee(self, old: Computation, new: Computation) -> bool:
        """A pass that clones or merges computations leaves their callers as they were."""
        partners = self.partners
        if partners.computations.get(old) is new:
            return True
        is_copy = old not in partners.computations or new not in partners.computations_back
        first, second = partners.bodies.get(old), partners.bodies.get(new)
        return bool(is_copy and first and second and first.exact == second.exact)

    def _of_computation(self, old: Computation, new: Computation) -> Iterator[tuple[Instruction, str]]:
        partners = self.partners
        # A root that was added or removed is a difference already.
        root = partners.backward.get(new.root) if new.root else None
        if root and root is not old.root and old.root in partners.forward:
            yield root, "root"
        if root and old.closing and new.closing and (old.closing.attributes or new.closing.attributes):
            ignored = partners.before.ignored
            first, second = (compared_attributes(c.attributes, ignored) for c in (old.closing, new.closing))
            yield from ((root, name) for name in _differing(first, second))
        if self.compares_order and not any(caller.opcode == "fusion" for caller in old.callers):
            stayed = [
                each
                for each in old.instructions
                if (partner := partners.forward.get(each))
                and partner.computation is new
                and not (each.anonymous or partner.anonymous)
            ]
            places = [partners.forward[each].position for each in stayed]
            if places != sorted(places):
                in_order = longest_rising(places)
                yield from ((each, "schedule") for at, each in enumerate(stayed) if at not in in_order)


def longest_rising(numbers: list[int]) -> set[int]:
    """The indices of a longest increasing subsequence. The others are the fewest that must have moved."""
    tails: list[int] = []
    previous: list[int] = []
    for at, number in enumerate(numbers):
        length = bisect_left(tails, number, key=numbers.__getitem__)
        previous.append(tails[length - 1] if length else -1)
        tails[length : length + 1] = [at]
    found, at = set(), tails[-1] if tails else -1
    while at >= 0:
        found.add(at)
        at = previous[at]
    return found


def _differing(first: dict[str, str], second: dict[str, str]) -> list[str]:
    return [name for name in first | second if first.get(name) != second.get(name)]


def header_differences(before: Fingerprints, after: Fingerprints) -> dict[str, tuple[str, str]]:
    """The two values of each attribute that differs; "" for one that is absent."""
    first, second = header_values(before), header_values(after)
    return {name: (first.get(name, ""), second.get(name, "")) for name in _differing(first, second)}


def header_values(side: Fingerprints) -> dict[str, str]:
    module = side.module
    values = _HEADER_DEFAULTS | compared_attributes(module.attributes, side.ignored)
    if shapes := signature(side):
        values[ENTRY_LAYOUT] = f"{{({', '.join(map(shape_text, shapes[:-1]))})->{shape_text(shapes[-1])}}}"
    return values


def signature(side: Fingerprints) -> list[Shape | None]:
    """The shapes that a caller passes, and then the one that it gets. Empty if they are unknown."""
    shapes: list[Shape | None] = []
    if layout := attributes.entry_layout(side.module):
        shapes = [*layout.parameters, layout.result]
    elif ENTRY_LAYOUT not in side.module.attributes and (entry := known_entry(side.module)) and entry.root:
        shapes = [each.shape for each in (*entry.parameters, entry.root)]
    return [shape and shape.bare for shape in shapes] if Aspect.LAYOUT in side.ignored else shapes
