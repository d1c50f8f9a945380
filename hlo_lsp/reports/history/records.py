"""The records of `history --format json`. An instruction is named `computation/instruction`."""

from typing import Literal

from hlo_lsp.base.records import Record

EventKind = Literal["created", "changed", "moved", "renamed", "removed"]


class PassStep(Record):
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


class InstructionEvent(Record):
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
