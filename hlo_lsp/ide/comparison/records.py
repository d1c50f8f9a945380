"""What `diff` and `history` report. An instruction is named `computation/instruction`."""

from collections.abc import Mapping
from typing import Literal

from hlo_lsp.base.records import Record

EventKind = Literal["created", "changed", "moved", "renamed", "removed"]
# What was not read: `constants` are those that XLA printed as `{...}`.
Unread = Literal["everything", "missing-parts", "placeholders", "errors", "constants"]


class Change(Record):
    before: str
    after: str
    what: tuple[str, ...]
    follows: bool  # Whether another change explains it.


class Became(Record):
    """Something that is named has another value. An empty value is one that is absent."""

    name: str
    before: str
    after: str


class Figures(Record):
    """Of one side. A figure is None if it cannot be worked out, or if nothing differs."""

    path: str | None
    module: str
    instructions: int
    opcodes: Mapping[str, int]
    peak_bytes: int | None
    padded_peak_bytes: int | None
    peak_is_estimate: bool
    flops: int | None
    flops_are_partial: bool  # A loop's trip count or a call's cost is unknown.


class BufferChange(Record):
    """The buffers of one shape that are live at each side's peak."""

    shape: str
    before: int
    after: int
    bytes: int  # After, less before, with padding.
    names: tuple[str, ...]  # A few of those on the side that has more.
    python: str


class Comparison(Record):
    same: bool  # Both were read in full, and nothing differs.
    differs: bool  # Something differs in what was read.
    unread: tuple[Unread, ...]
    header: tuple[str, ...]
    unchanged: tuple[tuple[str, str], ...]
    changed: tuple[Change, ...]
    removed: tuple[str, ...]
    added: tuple[str, ...]
    before: Figures
    after: Figures
    interface: tuple[Became, ...]  # Parameters, results and the header's attributes.
    buffers: tuple[BufferChange, ...]  # Largest first.
    incidental: tuple[Became, ...]  # If nothing differs: an example of each kind of text that differs.
    notes: tuple[str, ...]  # What was not read, in words.


class Step(Record):
    path: str
    module: str
    pipeline: str
    pass_: str
    changed: bool
    same: bool  # Not if it changed, nor if a part of either dump was not read.
    instructions: int
    certain: bool  # Whether the files' names settle the pass.
    description: str
    note: str


class Event(Record):
    path: str
    pass_: str
    name: str
    event: EventKind
    what: tuple[str, ...]
    from_: tuple[str, ...]  # In the dump before.
    line: int  # From 1. Of a removed instruction, that of what took its place.
    certain: bool
    description: str
    note: str
