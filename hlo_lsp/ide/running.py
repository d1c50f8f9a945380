"""Runs a copy of a module for an editor, so that the document can be edited meanwhile."""

from collections.abc import Iterable

from hlo_lsp.base.records import replace
from hlo_lsp.base.text import Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.navigation.names import name_range
from hlo_lsp.ide.shown_run import MOST_ELEMENTS, ModuleAsRun, ShownRun
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.blocks import Block, Paragraph, paragraph
from hlo_lsp.reports.render.text import text_lines
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.run.build import report_of, runner_of
from hlo_lsp.reports.run.odd_values import first_odd_values
from hlo_lsp.reports.run.records import RunOptions
from hlo_lsp.reports.run.runner import Wanted
from hlo_lsp.reports.run.values import shown_instructions
from hlo_lsp.reports.run.view import basis, odd_values
from hlo_lsp.reports.words import written_name
from hlo_lsp.rewrite.real import as_tested
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace.file import File


class FinishedRun(NamedTuple):
    shown: ShownRun
    message: str
    odd_name: str | None  # Of the instruction that made the first NaN, or else the first infinity.

    def odd_place(self, document: Document) -> Range | None:
        module, _ = self.shown.module.find(document)
        instructions = module.instructions() if module and self.odd_name else ()
        return next((name_range(each) for each in instructions if written_name(each) == self.odd_name), None)


class ModuleCopy:
    """Once it is made, it reads none of the document's nodes."""

    def __init__(self, file: File, module: Module) -> None:
        found = as_tested(file.document, module)
        self._file, self._module = file, ModuleAsRun.of(file.document, module)
        self._text, self._number = found.document.text, found.document.modules.index(found.node)
        self._is_dump = found.document.is_dump

    def run(self, options: RunOptions) -> FinishedRun:
        """A search for a NaN shows the values of the iteration, and the device, in which it is made."""
        file = self._file._replace(checked=Checked(self._text, is_dump=self._is_dump))
        runner = runner_of(Subject(file, file.document.modules[self._number]), options)
        nan, infinity = first_odd_values(runner) if options.find_nan else (None, None)
        odd, probed = nan or infinity, runner.probed()
        iterations, device = (odd.iterations, odd.device) if odd else (options.iterations, 0)
        reply = runner.run(Wanted(MOST_ELEMENTS, most_runs=1, iterations=iterations, device=device), probed)
        report = replace(report_of(runner, reply), first_nan=nan, first_infinity=infinity)
        found = shown_instructions(reply, probed, 1)
        made = (shown for each, shown in found.items() if each.kind != "constant")
        leaves = [*report.result, *(leaf for each in made for value in each.values for leaf in value.leaves)]
        run = ShownRun(
            self._module,
            {each.name: each for each in found.values()},
            options.seed,
            iterations,
            _prose([paragraph(basis(report))]),
            has_loop=any(each.kind == "while" for each in found),
            has_odd_value=any(leaf.nans or leaf.infinities for leaf in leaves),
        )
        return FinishedRun(
            run, _prose(odd_values(report)) if options.find_nan else run.basis, odd.name if odd else None
        )


def _prose(blocks: Iterable[Block]) -> str:
    """On one line, and without the tables, whose values the hints show."""
    lines = text_lines(each for each in blocks if isinstance(each, Paragraph))
    return " ".join(filter(None, map(str.strip, lines)))
