"""XLA dumps a module at many stages. A finding that several of them share is reported at one."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.wording import counted
from hlo_lsp.cli.files import GZIP_SUFFIX
from hlo_lsp.syntax.dump_names import is_dump_name

_MODULE = re.compile(r".*?module_\d+\.[^.]*")
_PASS_NUMBER = re.compile(r"\.(\d{4,})\.")
_BETWEEN_PARTS = re.compile(r"\.(?!\d)")  # Not the dot in `sm_9.0a_gpu_after_optimizations`.
_NAME = re.compile(r"\s*(?:(?:ROOT|ENTRY)\s+)?%?([\w.-]*)")
_ENDS = ("after_optimizations", "before_optimizations")
_LEVELS = list(Severity)
_MOST_LISTED = 6

Identity = tuple[str, str, str, int]


class Finding(NamedTuple):
    identity: Identity
    severity: Severity
    text: str  # Empty if it is past the most that a file shows.
    is_fixable: bool


def module_of(path: str) -> tuple[str, str]:
    """Equal for the stages of one module: dumps in one folder, with one number and name."""
    folder, name = os.path.split(path)
    found = _MODULE.match(name) if is_dump_name(path) else None
    return (folder, found[0]) if found else (path, "")


def identities(diagnostics: list[Diagnostic]) -> Iterator[Identity]:
    """What stays from stage to stage. Lines move, and so do the costs that follow a first sentence."""
    seen: Counter[tuple[str, str, str]] = Counter()
    for diagnostic in diagnostics:
        name = _NAME.match(diagnostic.span.anchor.text)
        # An instruction is dead or not, whichever reason is given.
        claim = "" if diagnostic.code == "dead-instruction" else diagnostic.message.partition(". ")[0]
        key = (diagnostic.code, name[1] if name else "", claim)
        seen[key] += 1  # Two findings in one file are never one.
        yield (*key, seen[key])


def once_each(stages: dict[str, list[Finding]]) -> Iterator[tuple[Finding, str]]:
    """Each finding where it is most useful, with a note that names its other stages, or ""."""
    places: dict[Identity, dict[str, Finding]] = {}
    for path in sorted(stages, key=_usefulness):
        for finding in stages[path]:
            places.setdefault(finding.identity, {})[path] = finding
    homes = {identity: _home(found) for identity, found in places.items()}
    labels = {path: _label(path) for path in stages}
    for path, findings in stages.items():
        for finding in findings:
            if homes[finding.identity] == path:
                others = places[finding.identity].keys() - {path}
                yield finding, _note(others, labels) if others else ""


def _home(found: dict[str, Finding]) -> str:
    """An error never hides. Otherwise the module's two ends matter more than the passes between them."""

    def rank(path: str) -> tuple[bool, bool, bool, int]:
        severity, is_end = found[path].severity, _stem(path).endswith(_ENDS)
        return (severity is not Severity.ERROR, not found[path].text, not is_end, _LEVELS.index(severity))

    return min(found, key=rank)


def _usefulness(path: str) -> tuple[list[bool], str]:
    """What runs, then what the user wrote, then the earliest pass, which brought the finding in."""
    name = _stem(path)
    return [not name.endswith(end) for end in _ENDS], name


def _stem(path: str) -> str:
    return os.path.basename(path).removesuffix(GZIP_SUFFIX).removesuffix(".txt")


def _label(path: str) -> str:
    """A pass's number, or else the last part of the name."""
    stage = _stem(path)[len(module_of(path)[1]) :]
    number = _PASS_NUMBER.search(stage)
    return number[1] if number else _BETWEEN_PARTS.split(stage)[-1]


def _note(paths: set[str], labels: dict[str, str]) -> str:
    names: list[str] = []
    first = previous = ""
    for label in sorted({labels[path] for path in paths}, key=lambda label: (label.isdecimal(), label)):
        if label.isdecimal() and previous.isdecimal() and int(label) == int(previous) + 1:
            names[-1] = f"{first}-{label}"
        else:
            names.append(first := label)
        previous = label
    listed = ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
    return f"in {counted(len(paths), 'other stage')}: {listed}"
