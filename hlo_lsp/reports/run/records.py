"""The JSON of `run`. JSON has no NaN or infinity, so those are the strings `nan`, `inf` and `-inf`."""

from typing import TypeAlias

from hlo_lsp.base.records import Record
from hlo_lsp.base.refusal import Refused
from hlo_lsp.reports.result import Result
from hlo_lsp.reports.source import PythonLine

USUAL_SECONDS = 60.0

Element: TypeAlias = bool | int | float | str | tuple[float | str, float | str]  # The pair is complex.


class RunOptions(Record):
    # By parameter: the path of a `.npy` file, or its bytes. The path of a `.npz` or a snapshot has no name.
    inputs: tuple[tuple[str, str | bytes], ...] = ()
    seed: int = 0
    show: tuple[str, ...] = ()
    iterations: tuple[int, ...] = ()
    find_nan: bool = False
    bisect: bool = False
    tolerance: float | None = None
    timeout: float = USUAL_SECONDS

    def __post_init__(self) -> None:
        if not all(isinstance(each, int) and each >= 0 for each in (self.seed, *self.iterations)):
            raise Refused("a seed or an iteration is a whole number from 0 up")
        if not all(
            isinstance(each, int | float) and each >= 0 for each in (self.timeout, self.tolerance or 0)
        ):
            raise Refused("a timeout or a tolerance is a number from 0 up")


class LeafValue(Record):
    """One array, or a token. The range and the mean are those of its finite elements."""

    shape: str
    values: tuple[Element, ...] | None  # In row-major order. None if there are too many.
    min: Element | None
    max: Element | None
    mean: Element | None
    nans: int
    infinities: int


class InstructionRun(Record):
    """One of the times that an instruction ran."""

    name: str
    line: int
    iterations: tuple[int, ...]  # Of the loops around it, from 0 and outermost first.
    device: int
    python: PythonLine | None


class InstructionValue(InstructionRun):
    leaves: tuple[LeafValue, ...]


class ShownInstruction(Record):
    name: str
    line: int
    runs: int
    values: tuple[InstructionValue, ...]  # Of its first runs.


class OddValue(InstructionValue):
    """Where a NaN or an infinity was made."""

    opcode: str
    operands: tuple[InstructionValue, ...]
    reaches_result: bool


class LeafDifference(Record):
    """The element that differs most."""

    leaf: int
    count: int  # Of the elements that differ by more than the tolerance.
    element: tuple[int, ...]
    first: Element
    second: Element
    relative: Element


class FirstDifference(InstructionRun):
    difference: LeafDifference


class Bisection(Record):
    """In each difference, `first` is without the pass."""

    candidates: tuple[str, ...]  # The optional passes that changed the module, in order.
    compiles: int
    differences: tuple[LeafDifference, ...] = ()
    first_difference: FirstDifference | None = None
    reproducer: str | None = None


class RunReport(Result):
    module: str
    devices: int
    seed: int
    random_arguments: tuple[str, ...]
    given_arguments: tuple[str, ...]
    elided_constants: tuple[str, ...]
    result: tuple[LeafValue, ...]  # On the first device.
    other_results: tuple[tuple[LeafValue, ...], ...]  # On each of the others.
    shown: tuple[ShownInstruction, ...] = ()
    first_nan: OddValue | None = None
    first_infinity: OddValue | None = None
    pass_: str | None = None
    bisection: Bisection | None = None
    differences: tuple[LeafDifference, ...] | None = None  # From the other module, if there is one.

    @property
    def has_finding(self) -> bool:
        return bool(self.first_nan or self.first_infinity or self.pass_ or self.differences)
