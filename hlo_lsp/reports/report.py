"""What a report on one module consists of. `registry.py` lists the reports."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.base.records import Record, abouts, field
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.blocks import Block
from hlo_lsp.reports.result import Result
from hlo_lsp.workspace.file import File

if TYPE_CHECKING:
    from hlo_lsp.workspace.evidence import Evidence

T = TypeVar("T")


class NoAnswer(Refused):
    """The call is right, but the module lacks what the report needs."""

    status = 1


class Subject(NamedTuple):
    """What a report is about."""

    file: File
    module: Module
    compiled: object = None  # The JAX `Compiled` that the module came from.
    profile: tuple[str, ...] = ()  # The files of one that an editor attached. It may be of another program.

    def evidence(self) -> "Evidence":
        from hlo_lsp.workspace.evidence import CompiledEvidence, Evidence  # Not every report needs it.

        if self.compiled is None:
            return Evidence(self.file.path, self.module, self.file.proto)
        return CompiledEvidence(self.module, self.compiled)


def has_entry(module: Module) -> bool:
    """Whether there is a program to run. This analyses nothing."""
    return bool(module.entry and module.entry.root) and not module.fragment


def require_entry(module: Module, figure: str) -> None:
    if not has_entry(module):
        lack = (
            "is only part of a module" if module.fragment else "has no instruction in its entry computation"
        )
        raise NoAnswer(f"'{shortened(module.name)}' {lack}, so it has no {figure}")


def measured(module: Module) -> Program:
    """Raises `NoAnswer` if there is nothing to measure."""
    require_entry(module, "peak")
    program = program_of(module)
    assert program
    return program


class Option(NamedTuple):
    """A flag of the command, a keyword of the Python method, and a key of the LSP command's argument."""

    metavar: str  # It is empty for a switch, which takes no value.
    help: str
    read: Callable[[str], object]  # Raises `Refused`.


def option(metavar: str, help: str, read: Callable[[str], T]) -> T | None:
    """Declares a field of `Options`."""
    declared: T | None = field(default_factory=lambda: None, about=Option(metavar, help, read))
    return declared


def switch(help: str) -> bool:
    """Declares a field of `Options`."""
    return field(default_factory=bool, about=Option("", help, bool))


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise Refused("expected a number from 0 up")
    return int(text)


class Options(Record):
    """Those of every report. A report with more has a subclass."""

    top: int | None = option("N", "rows in each table (0 for all)", whole_number)

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return abouts(cls)

    @classmethod
    def read(cls, given: Mapping[str, object]) -> Self:
        """Raises `Refused`, naming the option. None stands for one that is not given."""
        declared, values = cls.declared(), dict[str, Any]()
        for name, value in given.items():
            if name not in declared:
                raise Refused(f"there is no option '{shortened(name)}'; there are {listed(list(declared))}")
            metavar, _, read = declared[name]
            try:
                if value is not None:
                    values[name] = read(str(value)) if metavar else bool(value)
            except Refused as refusal:
                raise Refused(f"{name}: {refusal}") from None
        return cls(**values)

    def rows(self, usual: int) -> int:
        """For `blocks.table`."""
        return usual if self.top is None else self.top


class Complaint(NamedTuple):
    status: int  # The least with which the command exits.
    message: str  # For standard error. It is empty if the report says all there is to say.


class Brief(NamedTuple):
    """One program's part in the overview of a folder."""

    figures: dict[str, tuple[str, float]]  # Its row has these cells by heading, `remarks`, and its name.
    remarks: dict[str, str]
    notes: list[str]  # Each is said once, below the table.
    blocks: list[Block]  # They are shown only for the first program, or one with a `claim`.
    claim: str = ""  # Why this one matters most, as in "the program in the log".
    is_always_listed: bool = False


R = TypeVar("R", bound=Result)
O = TypeVar("O", bound=Options)  # noqa: E741


class Ranking(NamedTuple, Generic[R, O]):
    """With this, a folder stands for the last dump of each program in it, and gets an overview."""

    size: Callable[[R], float]  # The largest comes first.
    brief: Callable[[R, O], Brief | None]  # None if the options ask for the whole report.
    superlative: str = "largest"


class Surveyed(NamedTuple, Generic[R]):
    """One of the programs that a report has found by itself."""

    path: str
    module: str
    key: str  # What `--module` calls it.
    result: R
    subject: Subject | None = None  # Its module, if it has one.


class Report(NamedTuple, Generic[R, O]):
    options: type[O]
    build: Callable[[Subject, O], R]  # Raises `Refused`.
    view: Callable[[R, O], Iterable[Block]]
    ranking: Ranking[R, O] | None = None
    complaints: Callable[[R, O], Iterable[Complaint]] = lambda result, options: ()
    # Takes a path and `--module`, for programs that may have no module. With None, the path is read as usual.
    survey: Callable[[str, str | None, O], list[Surveyed[R]] | None] = lambda path, module, options: None
