"""Which pass made each of a module's dumps, as far as the files' names tell.

XLA dumps at the start of a pipeline, and after a pass that says it changed something. A pass may also
dump from inside itself, under a name of its choice.
"""

from collections.abc import Mapping
from typing import NamedTuple

from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace.dump_name import DumpName

_START, _END = "pipeline-start", "pipeline-end"
DUMP_FLAGS = "XLA_FLAGS='--xla_dump_to=FOLDER --xla_dump_hlo_pass_re=.*'"


class PassDump(NamedTuple):
    path: str
    name: DumpName
    pass_: str  # The likeliest author of its changes, or its stage if there is none to name.
    author: str  # The same for a sentence, as in "made by ...".
    caveat: str  # Why the names do not settle the pass; empty if they do.

    @property
    def number(self) -> str:
        return "" if self.name.pass_number is None else f"{self.name.pass_number:04}"


def pass_dumps(stages: Mapping[str, DumpName], where: str) -> list[PassDump]:
    """`stages` are one module's, in order. Raises `Refused` if none is a pass's."""
    names = list(stages.values())
    if all(name.pass_number is None for name in names):
        raise Refused(f"there are no pass dumps {where}; to get them, run the program with {DUMP_FLAGS}")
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
