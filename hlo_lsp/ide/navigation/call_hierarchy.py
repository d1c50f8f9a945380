"""Which computations call a computation, and which it calls."""

from collections.abc import Iterator

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Position, Range
from hlo_lsp.ide.cursor import computation_of, name_at
from hlo_lsp.ide.navigation.names import mentions, name_range
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.linking import written
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.statements import Opening

Calls = dict[Computation, list[Range]]
"""The computation at the other end, and where each call is written."""


def computation_at(document: Document, position: Position) -> Computation | None:
    """The one that is named there, or else the one around it."""
    named = name_at(document, position)
    if named and isinstance(named.target, Computation):
        return named.target
    statement = document.statement_at(position)
    if isinstance(statement, Opening):
        return computation_of(document, statement)
    return statement.computation if isinstance(statement, Instruction) else None


def find_again(document: Document, name: str, position: Position) -> Computation | None:
    """One that was listed with its name at `position`, perhaps before an edit."""
    there = computation_at(document, position)
    if there and (there.name == name or not there.name):
        return there
    module = document.module_at(position.line)
    return module.names.get(name) if module else None


def callers(computation: Computation) -> list[Instruction]:
    """As written: async shorthand stands for the computation that XLA wraps around its call."""
    return list(map(written, computation.callers))


def call_places(caller: Instruction, callee: Computation) -> list[Range]:
    return list(mentions(caller, callee)) or [name_range(caller)]


def incoming(computation: Computation) -> Calls:
    calls: Calls = {}
    for caller in callers(computation):
        calls.setdefault(caller.computation, []).extend(call_places(caller, computation))
    return calls


def outgoing(computation: Computation) -> Calls:
    calls: Calls = {}
    for caller in paced(computation.instructions):
        for callee in dict.fromkeys(_callees(caller)) if caller.callees else ():
            calls.setdefault(callee, []).extend(call_places(caller, callee))
    return calls


def _callees(caller: Instruction) -> Iterator[Computation]:
    for callee in caller.callees:
        yield from callee.root.callees if callee.implicit and callee.root else [callee]
