"""The records of `diff --format json`. An instruction is named `computation/instruction`."""

from collections.abc import Mapping
from typing import Literal

from hlo_lsp.base.records import Record
from hlo_lsp.reports.result import Result
from hlo_lsp.reports.source import PythonLine

# What was not read: `constants` are those that XLA printed as `{...}`.
Unread = Literal["everything", "missing-parts", "placeholders", "errors", "constants"]


class ChangedPair(Record):
    before: str
    after: str
    what: tuple[str, ...]
    follows: bool  # Whether another change explains it.


class Became(Record):
    """Something that is named has another value. An empty value is one that is absent."""

    name: str
    before: str
    after: str


class SideFigures(Record):
    """Of one side. A figure is None if it cannot be worked out, or if nothing differs."""

    path: str | None
    module: str
    instructions: int
    opcodes: Mapping[str, int]
    peak_bytes: int | None  # Without padding.
    device_bytes: int | None
    peak_is_estimate: bool
    flops: int | None
    flops_are_partial: bool  # A loop's trip count or a call's cost is unknown.
    traffic_bytes: int | None  # Of all collectives.
    device: str | None  # What the time is estimated for.
    estimated_us: float | None


class BufferChange(Record):
    """The buffers of one shape that are live at each side's peak."""

    shape: str
    before: int
    after: int
    bytes: int  # After, less before, with padding.
    names: tuple[str, ...]  # A few of those on the side that has more.
    python: str


class TrafficChange(Record):
    """The bytes of the collectives of one kind over some mesh axes."""

    kind: str
    axes: tuple[str, ...]
    before: int
    after: int
    python: tuple[PythonLine, ...]  # The lines that account for most of the change.


class LineChange(Record):
    """What one Python line is responsible for on each side. It has the number that it has on the second."""

    python: PythonLine
    before: float
    after: float


class MeasuredSteps(Record):
    profile: str
    device: str
    mean_us: float
    shortest_us: float
    longest_us: float


class MeasuredChange(Record):
    """What an instruction and its partner add to a step. A name is None if that side lacks it."""

    before: str | None
    after: str | None
    before_us: float
    after_us: float
    python: PythonLine | None


class MeasuredComparison(Record):
    before: MeasuredSteps
    after: MeasuredSteps
    instructions: tuple[MeasuredChange, ...]  # The largest change first.


class ListedChange(Record):
    mark: str  # "+", "-" or "~".
    name: str
    text: str


class ComputationChanges(Record):
    name: str
    remark: str  # "added", "removed", "was NAME" or nothing.
    changes: tuple[ListedChange, ...]
    more: int  # Changes that are left out.
    following: int  # Changes that are only a result of others.
    following_kinds: str


class ChangeListing(Record):
    """The first changes, in words."""

    computations: tuple[ComputationChanges, ...]
    more_computations: int
    other_computations: int  # Those in which all changes are only a result of others.
    following_elsewhere: int  # The number of those changes.


class Comparison(Result):
    same: bool  # Both were read in full, and nothing differs.
    differs: bool  # Something differs in what was read.
    unread: tuple[Unread, ...]
    header: tuple[str, ...]
    unchanged: tuple[tuple[str, str], ...]
    changed: tuple[ChangedPair, ...]
    removed: tuple[str, ...]
    added: tuple[str, ...]
    before: SideFigures
    after: SideFigures
    interface: tuple[Became, ...]  # Parameters, results and the header's attributes.
    buffers: tuple[BufferChange, ...]  # Largest first, as are the next two.
    traffic: tuple[TrafficChange, ...]
    times: tuple[LineChange, ...]  # In microseconds, by our estimate.
    measured: MeasuredComparison | None  # If each side has a profile. It has no say in `same`.
    listing: ChangeListing
    incidental: tuple[Became, ...]  # If nothing differs: an example of each kind of text that differs.
    notes: tuple[str, ...]  # What was not read, in words.
