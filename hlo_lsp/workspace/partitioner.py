"""What XLA's partitioner leaves beside a dump: the module as it made it, and its warnings in a log."""

import os
from functools import lru_cache

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dumps import dump_at, stage_file
from hlo_lsp.workspace.logs import from_logs_beside

_MARK = "Involuntary full rematerialization"
# XLA has worded it in two ways. The operation is printed as a line of HLO.
_WARNING = regex(
    r"from sharding (?P<before>\{.{0,2000}?\}) to (?P<after>\{.{0,2000}?\}) "
    r"(?:efficiently|without doing a full rematerialization of the tensor) for HLO operation:? "
    r"%?\S{1,500} = (?P<shape>\w{1,20}\[[0-9,]{0,200}\]).{0,4000}?metadata=(?P<metadata>\{.{0,4000}?\})\. "
)


class Rematerialization(NamedTuple):
    """The partitioner found no way from one sharding to another, but through a whole copy on each device."""

    place: str  # As in `train.log:12`.
    before: str  # The shardings, as the log has them.
    after: str
    shape: str  # Of the piece that is gathered, without its layout.
    metadata: str


def partitioned_file(path: str | None) -> str | None:
    """Only a GPU's compiler dumps this stage without being asked for the pass."""
    if not path or not (own := dump_at(path)):
        return None
    if found := stage_file(path, "after_spmd_partitioner"):
        return found
    passes = (each for each in disk.files_in(os.path.dirname(path)) if ".after_spmd-partitioning." in each)
    return next(
        (each for each in sorted(passes) if (name := dump_at(each)) and name.module == own.module), None
    )


def first_file(path: str | None) -> str | None:
    return stage_file(path, "before_optimizations")


def stating_lines(dump: str) -> str:
    """A dump without the instructions that state no sharding, which is much quicker to read."""
    lines = dump.split("\n")
    return "\n".join(line for line in lines if not line.startswith("  %") or "sharding=" in line)


def rematerializations_beside(path: str | None) -> tuple[Rematerialization, ...]:
    return from_logs_beside(path, lambda log: _rematerializations(log, disk.version(log)))


@lru_cache(maxsize=64)
def _rematerializations(log: str, version: disk.Version | None) -> list[Rematerialization]:
    lines = enumerate(disk.read_text(log).split("\n"), 1)
    warnings = ((number, _WARNING.search(line, line.index(_MARK))) for number, line in lines if _MARK in line)
    return [
        Rematerialization(f"{os.path.basename(log)}:{number}", **match.groupdict())
        for number, match in warnings
        if match
    ]
