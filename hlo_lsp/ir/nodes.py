"""Modules, computations and instructions.

Only `ir` and `verify` write to these nodes. Everything above reads them, and keeps what it
works out in `Module.derived`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from mypy_extensions import mypyc_attr

from hlo_lsp.base.derived import Derived
from hlo_lsp.base.diagnostic import Diagnostic, Span
from hlo_lsp.ir.positions import Run
from hlo_lsp.ir.revisions import Revisions
from hlo_lsp.syntax.attribute_texts import NO_ATTRIBUTES, Attributes
from hlo_lsp.syntax.parts import InstructionParts, OpeningParts
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.statements import Closing, Header, InstructionText, Opening, TableRow

T = TypeVar("T")
UNKNOWN = "unknown"


class Instruction(InstructionText):
    """An instruction with its names resolved.

    Analyses go by `kind`, not `opcode`. Unless it is UNKNOWN, the instruction passed every
    check: it and its operands have shapes, and its operands, callees and attributes are what
    its opcode needs. An UNKNOWN one reads all its operands and callees and has side effects.
    """

    __slots__ = (
        "callees",
        "computation",
        "control_predecessors",
        "control_successors",
        "kind",
        "missing",
        "number",
        "operands",
        "rank",
        "run",
        "shape",
        "users",
        "wrapped",
    )
    computation: "Computation"
    run: Run
    rank: int  # In its run.
    kind: str
    shape: Shape | None  # Declared, or inferred if left out; None if broken.
    number: int  # Of a parameter, or the index of a get-tuple-element; otherwise -1.
    operands: list["Instruction"]  # Lacks those that are undefined.
    users: list["Instruction"]  # In text order, once each.
    control_predecessors: Sequence["Instruction"]
    control_successors: Sequence["Instruction"]
    # A while has (body, condition), a conditional its branches in order, select-and-scatter
    # (select, scatter). Callees come earlier in the module, so calls never recurse.
    callees: Sequence["Computation"]
    # `fusion-start` has the opcode `async-start` and wraps "fusion". Its one callee is implicit,
    # as XLA makes it: parameters, and a root with that opcode and this instruction's text.
    wrapped: str
    missing: tuple[str, ...]  # Names of operands, predecessors and callees that are not defined above.

    @property
    def position(self) -> int:
        """In `computation.instructions`. Operands and control predecessors come earlier."""
        return self.run.start + self.rank

    def __repr__(self) -> str:
        return f"<{self.opcode} {self.name}>"


class ImplicitInstruction(Instruction):
    """One that XLA makes for another, its host, whose text stands for both."""

    __slots__ = ("host",)

    def __init__(
        self, host: Instruction, parts: InstructionParts, name: str, opcode: str, shape: Shape | None
    ) -> None:
        """`parts` are the host's. Finding them again for each of its operands would be quadratic."""
        self.host = host
        self.text, self.origin, self.row, self.column, self.errors = host.text, host, 0, host.column, ()
        self.fill(name, opcode, parts)
        self.declared, self.anonymous = shape, True


class Computation:
    __slots__ = (
        "callers",
        "closing",
        "implicit",
        "index",
        "instructions",
        "module",
        "name",
        "names",
        "opening",
        "parameters",
        "regrouped",
        "root",
        "roots",
    )

    def __init__(self, module: "Module", name: str, opening: Opening | None) -> None:
        self.module = module
        self.name = name
        self.index = len(module.computations)
        self.opening = opening  # None for bare instructions and for an implicit computation.
        self.closing: Closing | None = None
        self.implicit = False  # Made for async shorthand: not in `module.computations`.
        self.regrouped = False  # Stray instructions follow it, so where it ends was a guess.
        self.instructions: list[Instruction] = []
        self.names: dict[str, Instruction] = {}  # The first of each name.
        self.parameters: list[Instruction] = []  # By number; callers are UNKNOWN if there are gaps.
        self.root: Instruction | None = None  # None only if there is no instruction.
        self.roots: list[Instruction] = []  # All that say `ROOT`.
        self.callers: list[Instruction] = []  # In text order, once each.

    @property
    def position(self) -> int:
        """In `module.computations`."""
        return self.index

    @property
    def parts(self) -> OpeningParts | None:
        return self.opening.parts if self.opening else None

    @property
    def has_written_name(self) -> bool:
        """An inline or broken computation may have none."""
        return bool(self.name and self.opening and not self.opening.inline)

    @property
    def name_span(self) -> Span:
        """Its name, or failing that the name of its first instruction."""
        return (self.opening or self.instructions[0]).name_span

    def __repr__(self) -> str:
        return f"<computation {self.name}>"


class ImplicitComputation(Computation):
    """The one that an asynchronous shorthand wraps. It stands where its host's computation does."""

    __slots__ = ("host",)

    def __init__(self, host: Instruction) -> None:
        super().__init__(host.computation.module, f"{host.name}@wrapped", None)
        self.host, self.implicit = host, True

    @property
    def position(self) -> int:
        return self.host.computation.position


@mypyc_attr(native_class=False)  # `take_over` needs its `__dict__`.
class Module:
    def __init__(self, header: Header | None) -> None:
        self.header = header
        self.name = header.name if header else "module"
        self.attributes: Attributes = header.attributes if header else NO_ATTRIBUTES
        self.scheduled = self.attributes.get("is_scheduled") == "true"
        self.is_dump = False  # Whether XLA printed it, going by its file's name or form.
        self.lacks_config = False  # A proto has no HloModuleConfig, from which part of a header is printed.
        self.computations: list[Computation] = []  # Callees first: in the order that they close.
        self.names: dict[str, Computation] = {}
        self.entry: Computation | None = None  # None only if there is no computation.
        self.tables: list[TableRow] = []
        self.bare = False  # A single instruction, whose typed operands are made into parameters.
        self.fragment = False  # Cut off, or lacking its start: what is not there may explain anything.
        self.cut: Instruction | None = None  # The last one, if the text ends before its computation does.
        self.wrapped = False  # Found in a log or a page, whose other text was passed over.
        self.has_inline = False  # Whether a computation is written inside an instruction.
        self.has_nameless = False  # Whether a computation's name may be missing or cut short.
        self.first_line = 0
        self.end_line = 0  # One past its last line. Modules tile the document.
        self.errors: list[Diagnostic] = []  # Of syntax, and of how statements nest.
        self.revisions = Revisions()
        self._derived = Derived()

    def instructions(self) -> Iterator[Instruction]:
        for computation in self.computations:
            yield from computation.instructions

    def derived(self, analysis: Callable[["Module"], T]) -> T:
        """`analysis(self)`, remembered until an edit inside the module. It may hold no line number."""
        return self._derived.get(analysis, self)

    def ready(self, analysis: Callable[["Module"], T]) -> T | None:
        """`derived`, if that takes no time."""
        return self._derived.ready(analysis)

    def take_over(self, other: "Module") -> None:
        """Says what `other` does from now on, but keeps its own results."""
        vars(self).update(vars(other), revisions=self.revisions, _derived=self._derived)

    def forget_derived(self) -> None:
        self._derived = Derived()
