"""A module as plain values that refer to each other by name, for rewrites that print a new module.

Nested instructions and inline computations get names and lines of their own.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Self

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.linking import called
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.syntax.attribute_texts import Attributes
from hlo_lsp.syntax.frame_pruning import with_used_frames
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE, LIST_ATTRIBUTES, RESERVED
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.spacing import VERBATIM, without_comments
from hlo_lsp.syntax.statements import TableRow

Node = Instruction | Computation
ALL = slice(None)


class Names:
    """Hands out names that differ: `add`, `add.1`, `add.2`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._suffixes = dict.fromkeys(taken, 0)

    def fresh(self, stem: str) -> str:
        name = stem
        while name in self._suffixes:
            self._suffixes[stem] += 1
            name = f"{stem}.{self._suffixes[stem]}"
        self._suffixes[name] = 0
        return name


class DraftLine(NamedTuple):
    """An instruction."""

    name: str
    shape: Shape
    opcode: str  # As written: `fusion-start`, not `async-start`.
    operands: tuple[str, ...] = ()
    literal: str = ""
    attributes: Mapping[str, str] = {}  # Other than those below.
    callees: Mapping[str, tuple[str, ...]] = {}  # By attribute.
    predecessors: tuple[str, ...] = ()
    shows_shape: bool = True
    comments: tuple[str, ...] = ()

    @property
    def called(self) -> list[str]:
        return [name for names in self.callees.values() for name in names]

    def without(self, *attributes: str) -> Self:
        if self.attributes.keys().isdisjoint(attributes):
            return self
        return self._replace(attributes={k: v for k, v in self.attributes.items() if k not in attributes})


class Body(NamedTuple):
    """A computation."""

    lines: Sequence[DraftLine]
    root: str
    attributes: Mapping[str, str] = {}
    comments: tuple[str, ...] = ()

    @property
    def by_name(self) -> dict[str, DraftLine]:
        return {line.name: line for line in self.lines}

    @property
    def parameters(self) -> list[DraftLine]:
        return sorted(
            (line for line in self.lines if line.opcode == "parameter"), key=lambda p: int(p.literal)
        )


class Draft(NamedTuple):
    name: str
    attributes: Mapping[str, str]
    bodies: Mapping[str, Body]  # Callees first.
    entry: str
    tables: Sequence[TableRow] = ()
    percent: str = ""  # What comes before each name.
    has_typed_operands: bool = False

    def with_body(self, name: str, body: Body) -> Self:
        return self._replace(bodies={**self.bodies, name: body})

    def text(self, body_texts: Sequence[str] = ()) -> str:
        """With these in place of its own, if there are any."""
        header = f"HloModule {self.name}{_listed(self.attributes)}"
        bodies = "\n\n".join(body_texts or self.body_texts())
        return f"{header}\n\n{with_used_frames(self.tables, bodies)}\n"

    def body_texts(self) -> list[str]:
        shape_text = cache(str)
        return [self._body_text(name, body, shape_text) for name, body in paced(list(self.bodies.items()))]

    def _written(self, name: str) -> str:
        return f"%{name}" if self.percent or name in RESERVED else name

    def _body_text(self, name: str, body: Body, shape_text: Callable[[Shape], str]) -> str:
        rows = [*body.comments, f"{'ENTRY ' if name == self.entry else ''}{self._written(name)} {{"]
        typed = (
            {line.name: f"{shape_text(line.shape)} " for line in body.lines}
            if self.has_typed_operands
            else {}
        )
        are_bare = not (self.percent or typed) and RESERVED.isdisjoint([line.name for line in body.lines])
        for line in paced(body.lines):
            own, operands = line.name, line.operands
            if not are_bare:
                own = self._written(own)
                operands = tuple([typed.get(each, "") + self._written(each) for each in operands])
            if line.comments:
                rows += [f"  {comment}" for comment in line.comments]
            root = "ROOT " if line.name == body.root else ""
            kind = f"{shape_text(line.shape)} {line.opcode}" if line.shows_shape else line.opcode
            rest = self._attributes_text(line) if line.attributes or line.callees or line.predecessors else ""
            rows.append(f"  {root}{own} = {kind}({line.literal or ', '.join(operands)}){rest}")
        return "\n".join([*rows, "}" + _listed(body.attributes)])

    def _attributes_text(self, line: DraftLine) -> str:
        attributes = line.attributes
        if line.callees or line.predecessors or not _LAST.isdisjoint(attributes):
            named = {**line.callees, CONTROL_ATTRIBUTE: line.predecessors}
            references = {key: self._references(key, names) for key, names in named.items() if names}
            first = {key: value for key, value in attributes.items() if key not in _LAST}
            attributes = {**first, **references, **attributes}
        return _listed(attributes)

    def _references(self, key: str, names: Sequence[str]) -> str:
        text = ", ".join(map(self._written, names))
        return f"{{{text}}}" if key in LIST_ATTRIBUTES or key == CONTROL_ATTRIBUTE else text


_LAST = frozenset({"sharding", "frontend_attributes", "metadata", "backend_config"})  # XLA writes these last.
_REFERRING = frozenset({*CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE})


def _listed(attributes: Mapping[str, str]) -> str:
    return "".join([f", {key}={value}" for key, value in attributes.items()])


def require_readable(document: Document, module: Module) -> None:
    """A draft can hold a wrong shape or attribute, but no broken statement or undefined name."""
    for error in document.diagnostics(module):
        raise Refused(f"line {error.range.start.line + 1} has an error: {error.message}")
    for instruction in module.instructions():
        if instruction.shape is None:
            raise Refused(f"'{instruction.name}' on line {instruction.line + 1} has an error and no shape")
    if module.entry is None or not all(each.root for each in module.computations):
        raise Refused(f"'{module.name}' lacks instructions")


def draft_of(
    module: Module,
    names: Mapping[Node, str],
    comments: Mapping[Node, tuple[str, ...]] = {},
    keeps_metadata: bool = True,
    part: slice = ALL,
) -> Draft:
    """For a module that `require_readable` passes. It has this `part` of the computations."""
    bodies, own_attributes = {}, cache(_own_attributes)
    for computation in module.computations[part]:
        assert computation.root
        lines = []
        for each in {names[each]: each for each in paced(computation.instructions)}.values():
            attributes = own_attributes(each.attributes)
            if keeps_metadata and each.metadata:
                attributes = {**attributes, "metadata": each.metadata}
            lines.append(_line(each, names, attributes, comments.get(each, ())))
        attributes = computation.closing.attributes if computation.closing else {}
        body = Body(lines, names[computation.root], attributes, comments.get(computation, ()))
        bodies[names[computation]] = body
    assert module.entry
    return Draft(module.name, module.attributes, bodies, names[module.entry], module.tables)


def _own_attributes(written: Attributes) -> Mapping[str, str]:
    return {
        key: value if key in VERBATIM else without_comments(value)
        for key, value in written.items()
        if key not in _REFERRING
    }


def _line(
    instruction: Instruction,
    names: Mapping[Node, str],
    attributes: Mapping[str, str],
    comments: tuple[str, ...],
) -> DraftLine:
    assert instruction.shape
    opcode, literal, predecessors = instruction.opcode, instruction.literal, instruction.control_predecessors
    if opcode == "parameter":
        literal = str(instruction.number)
    elif literal:
        literal = without_comments(literal).strip()
    return DraftLine(
        names[instruction],
        instruction.declared or instruction.shape,
        opcode.replace("async", instruction.wrapped) if instruction.wrapped else opcode,
        tuple([names[operand] for operand in instruction.operands]),
        literal,
        attributes,
        _callees(instruction, names) if instruction.callees else {},
        tuple([names[each] for each in predecessors]) if predecessors else (),
        instruction.declared is not None or instruction.anonymous,
        comments,
    )


def _callees(instruction: Instruction, names: Mapping[Node, str]) -> dict[str, tuple[str, ...]]:
    found, rest = {}, [names[callee] for callee in called(instruction)]
    for key in CALLEE_ATTRIBUTES if rest else ():
        if key in instruction.attributes:
            count = len(rest) if key in LIST_ATTRIBUTES else 1
            found[key], rest = tuple(rest[:count]), rest[count:]
    return found
