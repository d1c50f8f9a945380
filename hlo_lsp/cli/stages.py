"""XLA dumps a module at many stages. A finding that several of them share is reported at one."""

import os
from collections import Counter
from collections.abc import Iterator

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted
from hlo_lsp.workspace.dump_name import dump_name
from hlo_lsp.workspace.dumps import dump_at

_NAME = regex(r"\s*(?:(?:ROOT|ENTRY)\s+)?%?([\w.-]*)")
_LEVELS = list(Severity)
_MOST_LISTED = 6
_OPTIMIZED, _FIRST, _BETWEEN = range(3)

Identity = tuple[str, str, str, int]


class Finding(NamedTuple):
    identity: Identity | None  # None unless its file is one stage of a dump.
    severity: Severity
    text: str  # Empty if it is only counted.
    is_fixable: bool
    is_passed_over: bool = False  # Only `--all` shows it.


def module_of(path: str) -> object:
    """Equal for the stages of one module: dumps in one folder, with one number and name."""
    name = dump_at(path)
    return (os.path.dirname(path), name.module) if name else path


def claim(diagnostic: Diagnostic) -> tuple[str, str, str]:
    """What a finding says about which name. It leaves out lines and costs, which change."""
    name = _NAME.match(diagnostic.anchor.text)
    # An instruction is dead or not, whichever reason is given.
    said = "" if diagnostic.code == "dead-instruction" else diagnostic.message.partition(". ")[0]
    return diagnostic.code, name[1] if name else "", said


def identities(diagnostics: list[Diagnostic]) -> Iterator[Identity]:
    """Keys that match findings across stages."""
    seen: Counter[tuple[str, str, str]] = Counter()
    for key in map(claim, diagnostics):
        seen[key] += 1  # The count keeps two equal findings in one file apart.
        yield (*key, seen[key])


def once_each(stages: dict[str, list[Finding]]) -> Iterator[tuple[Finding, str]]:
    """Each finding where it is most useful, with a note that names its other stages, or ""."""
    if len(stages) == 1:
        yield from ((finding, "") for findings in stages.values() for finding in findings)
        return
    places: dict[Identity | None, dict[str, Finding]] = {}
    usefulness = {path: _usefulness(path) for path in stages}
    for path in sorted(stages, key=lambda path: (usefulness[path], path)):
        for finding in stages[path]:
            places.setdefault(finding.identity, {})[path] = finding
    homes = {identity: _home(found, usefulness) for identity, found in places.items()}
    labels = {path: _label(path) for path in stages}
    for path, findings in stages.items():
        for finding in findings:
            if homes[finding.identity] == path:
                others = places[finding.identity].keys() - {path}
                yield finding, _note(others, labels) if others else ""


def _home(found: dict[str, Finding], usefulness: dict[str, int]) -> str:
    """The stage that shows a finding: one where it is an error, or else the last or first stage."""

    def rank(path: str) -> tuple[bool, bool, bool, int]:
        severity, is_end = found[path].severity, usefulness[path] != _BETWEEN
        return (severity is not Severity.ERROR, not found[path].text, not is_end, _LEVELS.index(severity))

    return min(found, key=rank)


def _usefulness(path: str) -> int:
    """The program that runs matters most, then what the user wrote, and then the passes."""
    name = dump_name(path)
    return _OPTIMIZED if name and name.is_optimized else _FIRST if name and name.is_first else _BETWEEN


def _label(path: str) -> str:
    """A pass's number, or else the stage."""
    name = dump_name(path)
    return path if not name else name.stage if name.pass_number is None else f"{name.pass_number:04}"


def _note(paths: set[str], labels: dict[str, str]) -> str:
    names: list[str] = []
    first = previous = ""
    for label in sorted({labels[path] for path in paths}, key=lambda label: (label.isdecimal(), label)):
        if label.isdecimal() and previous.isdecimal() and int(label) == int(previous) + 1:
            names[-1] = f"{first}-{label}"
        else:
            names.append(first := label)
        previous = label
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    return f"in {counted(len(paths), 'other stage')}: {listed}"
