"""What `check` prints for other programs: JSON, SARIF 2.1.0 and GitHub's workflow commands."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from hlo_lsp import __version__
from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.base.text import Range
from hlo_lsp.cli.output import printable
from hlo_lsp.ide.diagnostics import RULES

_SARIF_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _json_row(path: str, diagnostic: Diagnostic) -> str:
    place = dict(zip(("line", "column", "end_line", "end_column"), _numbers(diagnostic.range), strict=True))
    rest = {"severity": diagnostic.severity, "code": diagnostic.code, "message": diagnostic.message}
    return json.dumps({"path": path} | place | rest)


def _github_row(path: str, diagnostic: Diagnostic) -> str:
    line, column, end_line, end_column = _numbers(diagnostic.range)
    # GitHub takes columns only within one line, and counts the last one in.
    columns = f",col={column},endColumn={max(end_column - 1, column)}" if line == end_line else ""
    return printable(
        f"::{_SARIF_LEVELS.get(diagnostic.severity, 'notice')} title=hlo-lsp ({diagnostic.code}),"
        f"file={_from_here(path).as_posix().translate(_IN_PROPERTY)},line={line},endLine={end_line}{columns}"
        f"::{diagnostic.message.translate(_IN_MESSAGE)}"
    )


def _sarif_row(path: str, diagnostic: Diagnostic) -> str:
    near = _from_here(path)
    uri = near.as_uri() if near.is_absolute() else quote(os.fsencode(near.as_posix()))

    def location(place: Range) -> dict[str, object]:
        region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), _numbers(place), strict=True))
        return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}

    related = [
        {"id": number, "message": {"text": other.message}} | location(other.span.range)
        for number, other in enumerate(diagnostic.related)
    ]
    result = {
        "ruleId": diagnostic.code,
        "level": _SARIF_LEVELS.get(diagnostic.severity, "note"),
        "message": {"text": diagnostic.message},
        "locations": [location(diagnostic.range)],
    }
    return json.dumps(result | ({"relatedLocations": related} if related else {}))


ROWS: dict[str, Callable[[str, Diagnostic], str]] = {
    "json": _json_row,
    "sarif": _sarif_row,
    "github": _github_row,
}


def joined(kind: str, rows: list[str], complaints: list[str]) -> str:
    """The whole output, with its last line end."""
    if kind == "github":
        return "".join(row + "\n" for row in rows)
    array = "[" + ",\n".join(rows) + "]"
    if kind == "json":
        return array + "\n"
    rules = [
        {"id": code, "defaultConfiguration": {"level": _SARIF_LEVELS.get(rule.severity, "note")}}
        for code, rule in RULES.items()
    ]
    failures = [{"level": "error", "message": {"text": complaint}} for complaint in complaints]
    run = {
        "tool": {"driver": {"name": "hlo-lsp", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not complaints, "toolExecutionNotifications": failures}],
        "columnKind": "unicodeCodePoints",
    }
    return f'{{"version": "2.1.0", "runs": [{json.dumps(run)[:-1]}, "results": {array}}}]}}\n'


def _numbers(place: Range) -> list[int]:
    return [number + 1 for position in place for number in position]


def _from_here(path: str) -> Path:
    """Services match paths against the repository, which is where checks are run from."""
    whole = Path(os.path.abspath(path))
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole
