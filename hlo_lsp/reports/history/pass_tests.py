"""Makes a test of a pass out of the dumps before and after it."""

import os
from collections.abc import Collection
from contextlib import suppress

from hlo_lsp.base.refusal import Refused
from hlo_lsp.reports.history.passes import PassDump, pass_dumps
from hlo_lsp.rewrite.check_writer import check_lines
from hlo_lsp.rewrite.cpp_tests import as_pass_test
from hlo_lsp.rewrite.extract import Extract
from hlo_lsp.rewrite.real import real
from hlo_lsp.rewrite.tidy import tidy
from hlo_lsp.syntax.hosts.escapes import RealText
from hlo_lsp.workspace.dumps import siblings
from hlo_lsp.workspace.file import File
from hlo_lsp.workspace.regions import module_at

_UNKNOWN_PASS = "YourPass"


def input_of(after: File) -> File | None:
    """The dump before this one, if a pass made this one out of it."""
    dumps = _dumps_up_to(after)
    if len(dumps) < 2 or not dumps[-1].is_after_pass:
        return None
    before = after.other(dumps[-2].path)
    return before if before.lines != after.lines else None


def pass_test(before: File, after: File, strip: Collection[str] = ()) -> Extract:
    """The first module as the input, the pass, and CHECK lines for the second."""
    first, second = (real(file.document, module_at(file.document, None)) for file in (before, after))
    if before.lines == after.lines:
        raise Refused("the two dumps are the same, so there is no change to test")
    if before.dump and after.dump and before.dump.module_number != after.dump.module_number:
        raise Refused("the two dumps are of different modules")
    if before.dump and after.dump and before.dump.order > after.dump.order:
        raise Refused("the dump from before the pass must come first")
    given = tidy([first], strip)
    name, advice = _pass_between(before, after)
    checks = check_lines(second, strip=strip, made_from=first.node)
    text = as_pass_test(first.node.name, given.text, name, checks)
    return given._replace(text=RealText(text), warnings=[*given.warnings, *advice])


def _pass_between(before: File, after: File) -> tuple[str, list[str]]:
    dumps = _dumps_up_to(after)
    if not dumps or not dumps[-1].is_after_pass:
        return _UNKNOWN_PASS, [
            f"The dumps' names do not give the pass: write it in place of {_UNKNOWN_PASS}."
        ]
    name, caveat = dumps[-1].pass_, dumps[-1].caveat
    if len(dumps) > 1 and after.other(dumps[-2].path).lines != before.lines:
        caveat = "the dump just before it differs from the input"
    advice = (
        [f"The test runs only {name}, which may not have made the whole change: {caveat}."] if caveat else []
    )
    return name, [*advice, f"A dump does not record the arguments of {name}: check those of its constructor."]


def _dumps_up_to(file: File) -> list[PassDump]:
    with suppress(Refused):
        dumps = pass_dumps(siblings(file.path), "")
        for index, dump in enumerate(dumps):
            if os.path.basename(dump.path) == file.name:
                return dumps[: index + 1]
    return []
