"""Which pass made each of a module's dumps, as far as the files' names tell.

XLA dumps at the start of a pipeline, and after a pass that says it changed something. A pass may also
dump from inside itself, under a name of its choice. A GPU's compiler also dumps between two pipelines, under
names without a number. Such a dump stands among the passes only if it repeats one of their dumps, which
fixes its place, so no change is ever put down to it.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import DumpName

_START, _END = "pipeline-start", "pipeline-end"
# Several dumps in a row may be equal. These are the pipelines that XLA starts after an unnumbered one.
_NEXT_PIPELINES = {
    "after_spmd_partitioner": ("optimization",),
    "before_config_assignment": ("autotuner", "config-assigner"),
}
DUMP_FLAGS = "XLA_FLAGS='--xla_dump_to=FOLDER --xla_dump_hlo_pass_re=.*'"


class PassDump(NamedTuple):
    path: str
    name: DumpName
    pass_: str  # The likeliest author of its changes, or its stage if there is none to name.
    author: str  # The same for a sentence, as in "made by ...".
    caveat: str  # Why the names do not settle the pass; empty if they do.

    @property
    def is_after_pass(self) -> bool:
        """Whether it was made when a pass had finished, and not from inside one."""
        return self.name.after_pass not in ("", _START)

    @property
    def number(self) -> str:
        return "" if self.name.pass_number is None else f"{self.name.pass_number:04}"


def pass_dumps(stages: Mapping[str, DumpName], where: str) -> list[PassDump]:
    """`stages` are one module's, in order. Raises `Refused` if none is a pass's."""
    if all(name.pass_number is None for name in stages.values()):
        raise Refused(f"there are no pass dumps {where}; to get them, run the program with {DUMP_FLAGS}")
    placed = {
        path: name
        for path, name in stages.items()
        if name.pass_number is not None or name.is_first or name.is_late
    }
    dumps = _attributed(placed)
    for path, name in stages.items():
        if path not in placed and (place := _place(path, name, dumps)):
            dumps.insert(place, PassDump(path, name, name.stage, name.stage, ""))
    return dumps


def _place(path: str, name: DumpName, dumps: list[PassDump]) -> int | None:
    """The index for an unnumbered dump, which is always right after a dump with the same text."""
    place, following = None, _NEXT_PIPELINES.get(name.stage, ())
    for index in _repeats(path, dumps):
        if place and (index > place or dumps[index].name.pipeline in following):
            break
        place = index + 1
    return place


def _repeats(path: str, dumps: list[PassDump]) -> Iterator[int]:
    """The indices of the dumps that have this file's contents. Most are ruled out by their size."""
    with suppress(Refused):
        data = disk.read_bytes(path)
        for index, dump in enumerate(dumps):
            _, other_size = disk.version(dump.path) or (0, 0)
            may_repeat = other_size == len(data) or dump.path.endswith(disk.COMPRESSED_SUFFIXES)
            if may_repeat and not dump.name.is_late and disk.read_bytes(dump.path) == data:
                yield index


def _attributed(stages: Mapping[str, DumpName]) -> list[PassDump]:
    names = list(stages.values())
    # The next dump between two passes names the pass that was running.
    running, upcoming = [""] * len(names), ""
    for at in reversed(range(len(names))):
        running[at] = upcoming = names[at].after_pass or upcoming
    dumps: list[PassDump] = []
    started = set()
    for (path, name), enclosing in zip(stages.items(), running, strict=True):
        if name.after_pass == _START:
            started.add(name.pipeline)
        previous = dumps[-1].name if dumps else None
        dumps.append(PassDump(path, name, *_attribution(name, previous, enclosing, name.pipeline in started)))
    return dumps


def _attribution(
    name: DumpName, previous: DumpName | None, enclosing: str, is_started: bool
) -> tuple[str, str, str]:
    if name.pass_number is None:
        if previous is None:
            return name.stage, name.stage, ""
        return name.stage, f"a late pass (before {name.stage})", "XLA names no pass for this dump"
    if name.after_pass == _START:
        caveat = "the dump is from the start of a pipeline, so a pass that made no dump did this"
        return _START, f"a pass before {name.pipeline}", caveat
    own = name.after_pass or name.pipeline
    if previous and name.pass_number - 1 != (-1 if previous.pass_number is None else previous.pass_number):
        return own, f"{own} or an earlier pass", "dumps are missing before this one"
    if name.after_pass and not is_started:
        return own, f"{own} or an earlier pass", "only some of the passes were dumped"
    if name.after_pass or not name.step.startswith("before"):
        return own, own, ""
    candidates = (enclosing, previous.before_pass if previous else "")
    likely = next((each for each in candidates if each not in ("", _START, _END)), "")
    caveat = f"{own} made this dump before its own work, from inside another pass"
    return (likely, f"{likely} (probably)", caveat) if likely else (name.step, f"a pass before {own}", caveat)
