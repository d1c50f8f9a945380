"""Labels each instruction, and hashes the graph around it."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from hlo_lsp.analysis.matching.meanings import (
    ASPECT_OF,
    Aspect,
    Ignored,
    instruction_meanings,
    literal_meaning,
    shape_text,
)
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.literal_values import is_elided
from hlo_lsp.syntax.spelling import without_name

_ASYNC = opcodes_with(Family.ASYNC)
# Shorthand for a collective or a copy may be spelt exactly as these older opcodes are.
_OWN_DONES = opcodes_with(Trait.DONE) - _ASYNC - opcodes_with(Family.TRANSFER)
# Passes rewrite these freely, so they say little about which instruction this is.
_ANNOTATIONS = frozenset({*ASPECT_OF, "frontend_attributes", "channel_id", "origin", "statistics"})
# A channel is not in the attributes' pattern, and a comparison's defaults go by its operands.
_UNSHARED = frozenset({"channel_id", "type", "order"})


class Label(NamedTuple):
    """What an instruction says by itself. Instructions whose texts differ only in names share one."""

    opcode: str
    shape: str
    bare_shape: str
    literal: str  # Its meaning, as with each attribute.
    attributes: dict[str, str]
    texts: Mapping[str, str]  # The attributes as they are written.
    exact: int
    loose: int
    operation: int  # A hash like `loose` that leaves out the shape too.


class Labels:
    """Makes each distinct label once."""

    def __init__(self, ignored: Ignored, as_shorthand: bool, earlier: Mapping[object, Label]) -> None:
        self._ignored, self._as_shorthand, self._earlier = ignored, as_shorthand, earlier
        self.known: dict[object, Label] = {}

    def of(self, instructions: list[Instruction]) -> list[Label]:
        known, labels = self.known, []
        for each in instructions:
            key = (each.opcode, each.wrapped, each.shape, each.literal, each.attributes.pattern)
            if each.errors or each.missing:
                label = self._label(each)
            else:
                label = known.get(key) or self._first_with(key, each)
            labels.append(label)
        return labels

    def _first_with(self, key: object, instruction: Instruction) -> Label:
        label = self._earlier.get(key) or self._label(instruction)
        # The label of the others depends on more than the key holds.
        is_looked_through = self._as_shorthand and instruction.opcode in _ASYNC
        if not is_looked_through and _UNSHARED.isdisjoint(instruction.attributes):
            self.known[key] = label
        return label

    def _label(self, instruction: Instruction) -> Label:
        opcode, inner = written_opcode(instruction), None
        if self._as_shorthand and opcode in _OWN_DONES:
            opcode = "async-done"
        elif self._as_shorthand and instruction.opcode in _ASYNC:
            inner = _wrapped_by(instruction)
            # Only the start says what is wrapped, since the long form of a later step does not.
            opcode = f"{inner.opcode}-start" if inner else instruction.opcode
        bare = shape_text(instruction.shape and instruction.shape.bare)
        shape = bare if Aspect.LAYOUT in self._ignored else shape_text(instruction.shape)
        literal = instruction.literal
        if opcode == "constant":
            literal = literal_meaning(literal, instruction.shape and instruction.shape.bare)
        elif opcode == "parameter" and instruction.number >= 0:
            literal = str(instruction.number)
        attributes = instruction_meanings(instruction, self._ignored)
        texts: Mapping[str, str] = instruction.attributes
        if inner:  # As in XLA's parser, the start's config and frontend attributes replace the inner ones.
            attributes = instruction_meanings(inner, self._ignored) | attributes
            texts = {**inner.attributes, **texts}
        if instruction.errors:  # Its parts are uncertain, so all of its text counts.
            attributes["text"] = without_name(instruction.text)
        elif instruction.missing:
            attributes["undefined"] = " ".join(instruction.missing)
        pairs = sorted(attributes.items())
        operation = hash((opcode, literal, *[pair for pair in pairs if pair[0] not in _ANNOTATIONS]))
        exact = hash((opcode, literal, shape, *pairs))
        return Label(
            opcode, shape, bare, literal, attributes, texts, exact, hash((operation, bare)), operation
        )


def written_opcode(instruction: Instruction) -> str:
    """`fusion-start` rather than `async-start`, where the text says so."""
    opcode, wrapped = instruction.opcode, instruction.wrapped
    return wrapped + opcode.removeprefix("async") if wrapped else opcode


def is_shorthand(instruction: Instruction) -> bool:
    """Whether it is a get-tuple-element that is written in its user, as `tuple#1`."""
    return instruction.anonymous and instruction.opcode == "get-tuple-element" and bool(instruction.operands)


def _wrapped_by(start: Instruction) -> Instruction | None:
    """What an async-start runs, if shorthand can say so: one instruction that reads the operands in order."""
    callee = start.callees[0] if start.opcode == "async-start" and start.callees else None
    if callee and callee.root and callee.root.operands == callee.parameters:
        return callee.root if len(callee.instructions) == len(callee.parameters) + 1 else None
    return None


def mixes_async_forms(before: Module, after: Module) -> bool:
    """Whether shorthand such as `all-gather-start` must be compared with an `async-start` and its callee.

    A dump has the long form, where JAX's `as_text()` of the same program has the shorthand.
    """
    longs = [_in_long_form(module) for module in (before, after)]
    if not any(longs):
        return False
    shorts = [_in_shorthand(module) for module in (before, after)]
    is_alike = longs[0] == longs[1] and shorts[0] == shorts[1]
    return not is_alike and bool(longs[0] & shorts[1] or longs[1] & shorts[0])


def _in_long_form(module: Module) -> set[str]:
    """The opcodes that it runs asynchronously in a callee."""
    inner = [_wrapped_by(caller) for each in module.computations for caller in each.callers]
    return {each.opcode for each in inner if each}


def _in_shorthand(module: Module) -> set[str]:
    return {
        (each.wrapped or each.opcode).removesuffix("-done")
        for computation in module.computations
        for each in computation.instructions
        if each.wrapped or each.opcode in _OWN_DONES
    }


def callees_of(
    caller: Instruction, bodies: Mapping[Computation, "LabelledComputation"]
) -> Sequence[Computation]:
    """Those that are compared. The computation that async shorthand stands for is looked through."""
    callees = caller.callees
    if caller.opcode in _ASYNC and callees:
        if caller.opcode != "async-start":
            return ()  # A later step may repeat its start's callee, or leave it out.
        if callees[0] not in bodies and callees[0].root:
            return callees[0].root.callees
    return callees


class Edges(NamedTuple):
    """A computation's graph without its labels, by position."""

    operands: bytes  # Of one instruction after another. An `array`'s bytes are small, and can be a key.
    operand_counts: bytes
    control: tuple[tuple[int, int], ...]
    root: int


def _edges_of(computation: Computation) -> Edges:
    instructions = computation.instructions
    controlled = [each for each in instructions if each.control_predecessors]
    return Edges(
        array("I", [operand.position for each in instructions for operand in each.operands]).tobytes(),
        array("I", [len(each.operands) for each in instructions]).tobytes(),
        tuple(
            [(other.position, each.position) for each in controlled for other in each.control_predecessors]
        ),
        computation.root.position if computation.root else -1,
    )


class Hashes(NamedTuple):
    """A model repeats its reducers and fusions, and so does the other module. Equal ones share this."""

    edges: Edges
    exact_own: tuple[int, ...]  # Of each label and its instruction's callees.
    own: list[int]  # The same, but loose.
    inputs: Sequence[int]
    loose: int  # Of the whole computation.
    exact: int


_Graph = tuple[Edges, tuple[int, ...]]


class LabelledComputation:
    """One computation's labels and hashes. Each list goes by an instruction's position."""

    loose: int
    exact: int

    def __init__(
        self,
        computation: Computation,
        labels: list[Label],
        edges: Edges,
        bodies: Mapping[Computation, "LabelledComputation"],
        known: dict[_Graph, Hashes],
        earlier: Mapping[_Graph, Hashes],
    ):
        self.instructions = instructions = computation.instructions
        self.labels = labels
        self.callers = [each for each in instructions if each.callees and callees_of(each, bodies)]
        called = {
            each.position: [bodies[callee] for callee in callees_of(each, bodies) if callee in bodies]
            for each in self.callers
        }
        exact = [label.exact for label in labels]
        for at, callees in called.items():
            exact[at] = hash((exact[at], *[callee.exact for callee in callees]))
        graph = edges, tuple(exact)
        if not (hashes := known.get(graph)):
            hashes = known[graph] = earlier.get(graph) or self._hashes(graph, called)
        self.edges, self.exact_own, self.own, self.inputs, self.loose, self.exact = hashes
        self._outputs: list[int] | None = None
        self._nearby: list[int] | None = None

    def _hashes(self, graph: _Graph, called: Mapping[int, list["LabelledComputation"]]) -> Hashes:
        edges, exact = graph
        own = [label.loose for label in self.labels]
        for at, callees in called.items():
            own[at] = hash((own[at], *[callee.loose for callee in callees]))
        inputs = downward(self.instructions, own)
        loose = hash((inputs[edges.root] if inputs else 0, sum(inputs)))
        return Hashes(edges, exact, own, array("q", inputs), loose, hash((loose, sum(exact))))

    @property
    def outputs(self) -> list[int]:
        if self._outputs is None:
            self._outputs = upward(self.instructions, self.own)
        return self._outputs

    @property
    def nearby(self) -> list[int]:
        """For each instruction, a hash of the opcodes of its operands and users."""
        if self._nearby is None:
            self._nearby = [
                hash((*[other.opcode for other in each.operands], sum([hash(u.opcode) for u in each.users])))
                for each in paced(self.instructions)
            ]
        return self._nearby

    def skeleton(self) -> list[int]:
        """Like `inputs`, but blind to shapes and attributes."""
        own = [hash((each.opcode, each.number, len(each.users))) for each in self.instructions]
        return downward(self.instructions, own)


class Fingerprints:
    """The labels and hashes of a whole module. `census` counts the computations with each exact hash."""

    def __init__(
        self,
        module: Module,
        ignored: Ignored = frozenset(),
        as_shorthand: bool = False,
        like: "Fingerprints | None" = None,
    ) -> None:
        """With `as_shorthand`, a callee that shorthand would not write counts as part of its caller.

        What the module shares with `like`, which must have the same options, is not worked out again.
        """
        self.module, self.ignored = module, ignored
        self.bodies: dict[Computation, LabelledComputation] = {}
        self.computations = [
            each
            for each in module.computations
            if not (
                as_shorthand
                and any(map(_wrapped_by, each.callers))
                and _ASYNC.issuperset(c.opcode for c in each.callers)
            )
        ]
        labels = Labels(ignored, as_shorthand, like._labels if like else {})
        self._labels: dict[object, Label] = labels.known
        self._hashes: dict[_Graph, Hashes] = {}
        earlier = like._hashes if like else {}
        for computation in paced(self.computations):
            if twin := like._with_text_of(computation) if like and not as_shorthand else None:
                own, edges = twin.labels, twin.edges
            else:
                own, edges = labels.of(computation.instructions), _edges_of(computation)
            self.bodies[computation] = LabelledComputation(
                computation, own, edges, self.bodies, self._hashes, earlier
            )
        self.size = sum(len(each.instructions) for each in self.computations)
        self.census = Counter(body.exact for body in self.bodies.values())
        self._elided: list[Instruction] | None = None

    def _with_text_of(self, other: Computation) -> LabelledComputation | None:
        """Its namesake here, if that has the same sound lines. A shape that is left out may differ."""
        namesake = self.module.names.get(other.name)
        if not namesake or len(namesake.instructions) != len(other.instructions):
            return None
        for place, new in enumerate(other.instructions):
            old = namesake.instructions[place]
            if old.text != new.text or old.shape is not new.shape or old.missing or new.missing:
                return None
            if not (old.fills_line and new.fills_line):
                return None
        return self.bodies.get(namesake)

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable([each.instructions for each in self.computations])

    @property
    def elided(self) -> list[Instruction]:
        """The instructions whose values XLA printed as `{...}`, and which therefore cannot be compared."""
        if self._elided is None:
            self._elided = [
                each
                for computation in self.module.computations
                for each in computation.instructions
                if (each.literal or "literal" in each.attributes)
                and is_elided(each.literal or each.attributes["literal"])
            ]
        return self._elided

    def label(self, instruction: Instruction) -> Label:
        return self.bodies[instruction.computation].labels[instruction.position]


def downward(instructions: Sequence[Instruction], own: list[int]) -> list[int]:
    """Folds the hashes of each instruction's operands into its own."""
    hashes: list[int] = []
    for each, value in zip(paced(instructions), own, strict=True):
        for operand in each.operands:
            value = hash((value, hashes[operand.position]))
        if each.control_predecessors:
            value = hash((value, sum(hashes[other.position] for other in each.control_predecessors)))
        hashes.append(value)
    return hashes


def upward(instructions: Sequence[Instruction], own: list[int]) -> list[int]:
    """Folds the hashes of each instruction's users into its own, in any order."""
    hashes = [0] * len(own)
    for each in paced(instructions[::-1]):
        at = each.position
        value = edge = hashes[at] = hash((own[at], hashes[at]))
        for operand in each.operands:
            edge = hash((edge, 0))  # Each operand gets another hash, so `a - b` tells a from b.
            hashes[operand.position] += edge
        for other in each.control_predecessors:
            hashes[other.position] += value
    return hashes
