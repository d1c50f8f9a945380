"""A plane of a profile, with its numbers turned back into names."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace.profiles import XSPACE_CLASSES

Stats = dict[str, object]


class Line(NamedTuple):
    name: str
    origin: int  # What the offsets of its events count from, in picoseconds.
    data: bytes

    def events(self) -> Any:
        """Their stats are still serialized, since most are never read."""
        return XSPACE_CLASSES["XLine"].FromString(self.data).events


class Plane:
    def __init__(self, message: Any) -> None:
        self.name: str = message.name
        self._message = message

    @cached_property
    def stats(self) -> Stats:
        return self._named(self._message.stats)

    def lines(self, beginnings: tuple[str, ...] = ("",)) -> Iterator[Line]:
        """Those whose names begin so."""
        # Picoseconds since 1970 would lose their last digits in a float.
        first_ns = None
        for data in self._message.lines:
            head = XSPACE_CLASSES["LineHead"].FromString(data)
            if (name := _text(head.name)).startswith(beginnings):
                first_ns = head.timestamp_ns if first_ns is None else first_ns
                yield Line(name, 1000 * (head.timestamp_ns - first_ns), data)

    @cached_property
    def event_names(self) -> dict[int, str]:
        return {key: _text(metadata.name) for key, metadata in self._event_metadata.items()}

    def event_stats(self, metadata_id: int) -> Stats:
        """Those that all events of one name share."""
        metadata = self._event_metadata.get(metadata_id)
        return self._named(metadata.stats) if metadata else {}

    def stat_key(self, name: str) -> int | None:
        return next((key for key, own in self._stat_names.items() if own == name), None)

    def beginnings(self, *names: str) -> tuple[bytes, ...]:
        """How the stats of these names begin when they are serialized."""
        keys = (key for key, name in self._stat_names.items() if name in names)
        return tuple(XSPACE_CLASSES["XStat"](metadata_id=key).SerializeToString() for key in keys)

    def values(self, serialized: Iterable[bytes]) -> Stats:
        return self._named(map(XSPACE_CLASSES["XStat"].FromString, serialized))

    def _named(self, stats: Iterable[Any]) -> Stats:
        return {self._stat_names.get(stat.metadata_id, ""): self._value(stat) for stat in stats}

    def _value(self, stat: Any) -> object:
        if stat.ref_value:  # A text that recurs is kept among the stats' names.
            return self._stat_names.get(stat.ref_value, "")
        return _text(stat.str_value) or stat.uint64_value or stat.int64_value

    @cached_property
    def _event_metadata(self) -> dict[int, Any]:
        return {entry.key: entry.value for entry in self._message.event_metadata}

    @cached_property
    def _stat_names(self) -> dict[int, str]:
        return {entry.key: _text(entry.value.name) for entry in self._message.stat_metadata}


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def number_in(stats: Stats, name: str) -> int | None:
    """As an unsigned number, since XLA writes a program's id both ways."""
    value = stats.get(name)
    return value % 2**64 if isinstance(value, int) else None
