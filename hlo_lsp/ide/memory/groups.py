"""Live buffers, added up by Python line or by scope."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from hlo_lsp.analysis.memory.timeline import BufferKind
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ide.memory.records import LineGroup, LiveBuffer, PythonLine, ScopeGroup


def by_line(buffers: tuple[LiveBuffer, ...]) -> Iterator[LineGroup]:
    for group in _grouped(buffers, lambda b: (b.python.file, b.python.line) if b.python else b.kind):
        origin = group[0].python
        python = PythonLine(origin.file, origin.line, origin.function) if origin else None
        borrowed = sum(buffer.padded_bytes for buffer in group if buffer.python and buffer.python.borrowed)
        yield LineGroup(python, None if python else group[0].kind, *_totals(group), borrowed)


def by_scope(buffers: tuple[LiveBuffer, ...]) -> Iterator[ScopeGroup]:
    for group in _grouped(buffers, lambda b: (b.scope, b.phase, b.kind is BufferKind.PARAMETER)):
        first, saved = group[0], sum(buffer.padded_bytes for buffer in group if buffer.saved_for_backward)
        kind = first.kind if first.kind is BufferKind.PARAMETER else None
        yield ScopeGroup(first.scope, first.phase, kind, *_totals(group), saved)


def _grouped(
    buffers: tuple[LiveBuffer, ...], key: Callable[[LiveBuffer], Hashable]
) -> Iterable[list[LiveBuffer]]:
    groups: dict[Hashable, list[LiveBuffer]] = {}
    for buffer in paced(buffers):
        groups.setdefault(key(buffer), []).append(buffer)
    return groups.values()


def _totals(group: list[LiveBuffer]) -> tuple[int, int, int]:
    return sum(buffer.bytes for buffer in group), sum(buffer.padded_bytes for buffer in group), len(group)
