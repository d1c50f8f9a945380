"""The command of each report in the registry, such as `hlo-lsp memory`."""

import argparse
import os
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from hlo_lsp.base.records import field, fields_of, to_json
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.cli import files
from hlo_lsp.cli.arguments import add_module, add_paths, add_report_format, chosen_paths
from hlo_lsp.cli.outcome import Outcome
from hlo_lsp.cli.output_file import add_html, write_output
from hlo_lsp.cli.parallel import for_each
from hlo_lsp.cli.rendering import rendered
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.blocks import Heading
from hlo_lsp.reports.overview import BriefedProgram, file_text, overview
from hlo_lsp.reports.registry import REPORTS
from hlo_lsp.reports.report import Brief, NoAnswer, Options, Subject, Surveyed
from hlo_lsp.reports.result import Result
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.file import File
from hlo_lsp.workspace.picking import choices_in, picked
from hlo_lsp.workspace.regions import chosen_modules

if TYPE_CHECKING:
    from hlo_lsp.page.document import Sheet


class _Invocation(NamedTuple):
    """What a worker process needs to know of the command line."""

    name: str
    options: Options
    format: str
    module: str | None
    is_folder: bool
    html: str | None
    is_indexed: bool = False  # Whether the page may have other programs too.


class _Answer(NamedTuple):
    size: float
    path: str
    module: str
    output: str | Brief
    key: str = ""
    sheet: "Sheet | None" = None
    briefs: dict[str, Brief] | None = None  # For the page's index.
    line: int = 0  # Where its file has several modules.


class _Answers(Outcome):
    """For the modules of one file."""

    modules: list[_Answer] = field(default_factory=list)


def configure(parser: argparse.ArgumentParser) -> None:
    report = REPORTS[parser.get_default("command")].load()
    if report.ranking:
        parser.add_argument(
            "path", metavar="PATH", help="a file, a profile or folder of dumps, or - for standard input"
        )
    else:
        add_paths(parser)
    add_report_format(parser)
    add_module(parser)
    add_html(parser)
    for key, (metavar, explanation, _) in report.options.declared().items():
        flag = f"--{key.replace('_', '-')}"
        if metavar:
            parser.add_argument(flag, metavar=metavar, help=explanation)
        else:
            parser.add_argument(flag, action="store_true", help=explanation)


def run(arguments: argparse.Namespace) -> int:
    name, report = arguments.command, REPORTS[arguments.command].load()
    if list(vars(arguments).values()).count(disk.STDIN) > 1:
        raise Refused("standard input can be read only once")
    options = report.options.read({key: getattr(arguments, key) for key in report.options.declared()})
    call = _Invocation(
        name, options, arguments.format, arguments.module, is_folder=False, html=arguments.html
    )
    if not report.ranking:
        paths = chosen_paths(arguments)
        return _run_in_turn(call._replace(module=arguments.module, is_indexed=len(paths) > 1), paths)
    if surveyed := report.survey(arguments.path, arguments.module, options):
        call = call._replace(is_folder=len(surveyed) > 1, is_indexed=len(surveyed) > 1)
        found = sorted(map(partial(_surveyed, call), surveyed), key=lambda each: -each.size)
        _write(call, arguments.path, found)
        _print_folder(call, arguments.path, found)
        return 0
    if disk.is_folder(arguments.path):
        return _run_on_folder(call, arguments.path)
    answers = _answers(call, arguments.path)
    _write(call, arguments.path, answers.modules, answers.complaints)
    _print(call, answers.modules)
    return answers.tell()


def _run_in_turn(call: _Invocation, paths: list[str]) -> int:
    status, is_first = 0, True
    said: set[str] = set()  # A missing jaxlib is said once, not for each file.
    paged: list[_Answer] = []
    for answers in for_each(partial(_answers, call), paths, "Analysing"):
        _print(call, answers.modules, is_first)
        is_first = is_first and not answers.modules
        answers.complaints = [each for each in answers.complaints if each not in said]
        said.update(answers.complaints)
        status = max(status, answers.tell())
        paged += answers.modules if call.html else ()
    _write(call, "", paged, sorted(said))
    return status


def _run_on_folder(call: _Invocation, folder: str) -> int:
    choices = choices_in(folder)
    if call.module is not None:
        # Only a file of text can have the module further down.
        called = [choice for choice in choices if choice.is_called(call.module)]
        choices = called or [choice for choice in choices if not disk.is_binary(choice.path)]
        call = call._replace(module=called[0].name or None) if called else call
    # A profile or a log of one program is asked about as that program.
    call = call._replace(is_folder=len(choices) != 1 or not disk.is_file(folder), is_indexed=len(choices) > 1)
    results = list(for_each(partial(_answers, call), [choice.path for choice in choices], "Analysing"))
    modules = sorted((each for result in results for each in result.modules), key=lambda each: -each.size)
    outcome = Outcome(
        list(dict.fromkeys(complaint for result in results for complaint in result.complaints)),
        max((result.status for result in results), default=0),
    )
    _write(call, folder, modules, outcome.complaints)
    _print_folder(call, folder, modules)
    if not modules and not outcome.status:
        picked(folder, call.module)  # Its refusal lists the modules that there are.
        raise Refused(f"{folder} holds no HLO module")
    return outcome.tell()


def _print_folder(call: _Invocation, folder: str, modules: list[_Answer]) -> None:
    ranking = REPORTS[call.name].load().ranking
    programs = [
        BriefedProgram(a.path, a.module, a.output, a.key) for a in modules if isinstance(a.output, Brief)
    ]
    if programs and ranking:
        print(rendered(overview(call.name, folder, programs, call.options, ranking.superlative), call.format))
    else:
        _print(call, modules)


def _answers(call: _Invocation, path: str) -> _Answers:
    answers = _Answers()
    try:
        file = files.load(path)
        for module in _chosen(call, path, file):
            try:
                _answer(call, path, Subject(file, module), answers)
            except NoAnswer as refusal:
                answers.fail(refusal.status, f"{path}: {refusal}; see `hlo-lsp check`")
    except Refused as refusal:
        answers.refuse(refusal)
    return answers


def _chosen(call: _Invocation, path: str, file: File) -> list[Module]:
    if call.is_folder:
        return [module for module in file.document.modules if call.module in (None, module.name)]
    if not file.document.modules and REPORTS[call.name].load().ranking:
        raise NoAnswer(f"{path} holds no HLO module")
    return chosen_modules(file.document, call.module)


def _answer(call: _Invocation, path: str, subject: Subject, answers: _Answers) -> None:
    report, options, name = REPORTS[call.name].load(), call.options, shortened(subject.module.name)
    sheet, briefs, is_one_of_several = None, None, len(subject.file.document.modules) > 1
    if call.html:
        from hlo_lsp.page.explored import Explored
        from hlo_lsp.page.index import briefs_of
        from hlo_lsp.page.program import program_sheet

        explored = Explored(subject, call.name, options)
        briefs = briefs_of(explored) if call.is_indexed or is_one_of_several else None
        sheet, result = program_sheet(explored), explored.result(call.name)
    else:
        result = report.build(subject, options)
    if subject.file.checked.has_errors(subject.module):
        answers.fail(1, f"{path}: {name} has errors, so its figures may be off; see `hlo-lsp check`")
    for status, complaint in report.complaints(result, options):
        answers.status = max(answers.status, status)
        if complaint:
            answers.complaints.append(complaint)
    answer = _worded(call, path, subject.module.name, result)
    line = subject.module.first_line + 1 if is_one_of_several else 0
    answers.modules.append(answer._replace(sheet=sheet, briefs=briefs, line=line))


def _surveyed(call: _Invocation, found: Surveyed[Result]) -> _Answer:
    path, module, key, result, subject = found
    answer = _worded(call, path, module, result)._replace(key=key)
    if not call.html:
        return answer
    from hlo_lsp.page.explored import Explored
    from hlo_lsp.page.index import brief_of, briefs_of
    from hlo_lsp.page.lanes import with_lanes
    from hlo_lsp.page.program import program_sheet, report_sheet

    if subject:
        explored = Explored(subject, call.name, call.options, result)
        briefs = briefs_of(explored) if call.is_indexed else None
        return answer._replace(sheet=program_sheet(explored), briefs=briefs)
    sheet = report_sheet(module, os.path.basename(path), call.name, result, call.options)
    briefs = brief_of(call.name, result, call.options) if call.is_indexed else None
    return answer._replace(sheet=with_lanes(sheet, result), briefs=briefs)


def _worded(call: _Invocation, path: str, module: str, result: Result) -> _Answer:
    report, options, name = REPORTS[call.name].load(), call.options, shortened(module)
    ranking = report.ranking
    output: str | Brief
    if call.format == "json":
        output = to_json({"path": path, **fields_of(result)})
    elif ranking and call.is_folder and call.module is None and (brief := ranking.brief(result, options)):
        output = brief
    else:
        output = rendered([Heading(f"{path}: {name}"), *report.view(result, options)], call.format)
    return _Answer(ranking.size(result) if ranking else 0, path, name, output)


def _write(call: _Invocation, source: str, modules: list[_Answer], problems: Iterable[str] = ()) -> None:
    """Several programs get an index. `source` is the folder or file that they are in, if there is one."""
    ranking = REPORTS[call.name].load().ranking
    paged = [each for each in sorted(modules, key=lambda each: -each.size) if each.sheet]
    if not call.html or not paged:
        return
    from hlo_lsp.page.document import document
    from hlo_lsp.page.index import IndexedProgram, indexed

    programs = [
        IndexedProgram(each.sheet, _whereabouts(source, each), each.briefs or {})
        for each in paged
        if each.sheet
    ]
    title = os.path.basename(os.path.abspath(source)) if source else "Programs"
    order = f"{ranking.superlative} first by {call.name}" if ranking else "as they were given"
    sheets = indexed(title, programs, order, problems) if len(programs) > 1 else [programs[0].sheet]
    write_output(call.html, [each.path for each in modules], document(sheets))


def _whereabouts(source: str, answer: _Answer) -> str:
    """What tells a program from its namesakes."""
    if answer.key:
        return "" if answer.key == answer.module else answer.key
    path = os.path.basename(source) if source == answer.path else answer.path
    if source and disk.is_folder(source):
        path = file_text(source, answer.path).replace(f".{answer.module}.*", ".*")  # The index has the name.
    return f"{path}:{answer.line}" if answer.line else path


def _print(call: _Invocation, modules: Iterable[_Answer], is_first: bool = True) -> None:
    for answer in modules:
        print(answer.output if is_first or call.format == "json" else f"\n{answer.output}")
        is_first = False
