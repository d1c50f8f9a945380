"""Compares two modules, and gathers what a person first wants to know about the result."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from hlo_lsp.analysis.matching.differences import ENTRY_LAYOUT, Differences, signature
from hlo_lsp.analysis.matching.fingerprints import Fingerprints, mixes_async_forms
from hlo_lsp.analysis.matching.matcher import known_entry, match
from hlo_lsp.analysis.matching.meanings import Aspect, Ignored, shape_text
from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.base.diagnostic import Severity
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.wording import counted, listed, shortened
from hlo_lsp.ir.attribute_table import MODULE_ATTRIBUTES
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.source_map import op_name, stack
from hlo_lsp.reports.comparison.changes import changed_fields, full_name, spelling, unchanged_names
from hlo_lsp.reports.comparison.figures import FigureChanges, MeasuredSide
from hlo_lsp.reports.comparison.listing import listing
from hlo_lsp.reports.comparison.records import Became, ChangedPair, Comparison, MeasuredComparison, Unread
from hlo_lsp.reports.report import Subject, has_entry
from hlo_lsp.reports.source import line_text
from hlo_lsp.rewrite.spared import usage_of
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.workspace.file import File

USUAL_ROWS = 10


def first_subject(file: File) -> Subject:
    """An empty file is an empty module, which is how git gives a file that was added or deleted."""
    return Subject(file, file.document.modules[0] if file.document.modules else Module(None))


def aspects(words: Iterable[object]) -> Ignored:
    """Raises `Refused` for a word that is not one of `--ignore`."""
    try:
        return frozenset(Aspect(str(word).strip().replace("_", "-")) for word in words)
    except ValueError:
        raise Refused(f"only {listed(list(Aspect))} can be ignored") from None


def differences_of(before: Module, after: Module, ignored: Ignored = frozenset()) -> Differences:
    if before is after:
        raise ValueError("a matching needs two graphs; parse the text twice")
    as_shorthand = mixes_async_forms(before, after)
    old = Fingerprints(before, ignored, as_shorthand)
    new = Fingerprints(after, ignored, as_shorthand, like=old)
    return Differences(match(old, new))


def compare(
    before: Subject, after: Subject, ignored: Ignored = frozenset(), top: int = USUAL_ROWS
) -> Comparison:
    """`top` limits the listing, unless it is 0."""
    if before.module is after.module:
        file = File.parse(after.file.uri, after.file.path, "".join(after.file.lines))
        after = Subject(
            file, file.document.module_at(after.module.first_line) or Module(None), after.compiled
        )
    return comparison(before, after, differences_of(before.module, after.module, ignored), top)


def comparison(
    before: Subject, after: Subject, differences: Differences, top: int = USUAL_ROWS
) -> Comparison:
    return of_sides(MeasuredSide(before), MeasuredSide(after), differences, top)


def of_sides(
    old_side: MeasuredSide, new_side: MeasuredSide, differences: Differences, top: int
) -> Comparison:
    """It asks for the figures last, since forks may still be working them out."""
    before, after = old_side.subject, new_side.subject
    partners, changed, differs = differences.partners, differences.changed, differences.differs
    forward, following = partners.forward, differences.following
    unread = [*_unread(before, "first"), *_unread(after, "second"), *_elided(partners)]
    unchanged = unchanged_names(differences)
    listed_changes, measured = listing(differences, top or None), _measured(before, after, partners)
    figures = FigureChanges(old_side, new_side, partners, differs)
    first, second = figures.sides()
    return Comparison(
        same=not differs and not unread,
        differs=differs,
        unread=tuple(dict.fromkeys(kind for kind, _ in unread)),
        header=tuple(differences.header),
        unchanged=unchanged,
        changed=tuple(
            ChangedPair(full_name(old), full_name(forward[old]), what, old in following)
            for old, what in changed.items()
        ),
        removed=tuple(map(full_name, differences.removed)),
        added=tuple(map(full_name, differences.added)),
        before=first,
        after=second,
        interface=tuple(_interface(differences)),
        buffers=figures.buffers(),
        traffic=figures.traffic(),
        times=figures.times(),
        measured=measured,
        listing=listed_changes,
        incidental=() if differs else _incidental(partners),
        notes=tuple(note for _, note in unread),
    )


def _measured(before: Subject, after: Subject, partners: Partners) -> MeasuredComparison | None:
    if not all(side.module.scheduled and has_entry(side.module) for side in (before, after)):
        return None
    from hlo_lsp.reports.comparison.measured import measured_comparison

    return measured_comparison(before, after, partners)


def _interface(differences: Differences) -> Iterator[Became]:
    partners = differences.partners
    olds, news = signature(partners.before), signature(partners.after)
    if olds and news:
        entries = [known_entry(side.module) for side in (partners.before, partners.after)]
        parameters = [entry.parameters if entry else [] for entry in entries]
        if len(olds) != len(news):
            yield Became("the number of parameters", str(len(olds) - 1), str(len(news) - 1))
        is_paired = [len(each) + 1 for each in parameters] == [len(olds), len(news)]
        if len(olds) != len(news) and is_paired:
            yield from _paired_parameters(partners, *parameters)
        else:
            for number, pair in enumerate(zip_longest(olds[:-1], news[:-1])):
                named = parameters[1][number : number + 1]
                yield from _shapes(_parameter(named[0]) if named else f"parameter {number}", *pair)
                if is_paired and "sharding" in differences.changed.get(old := parameters[0][number], ()):
                    values = (each.attributes.get("sharding", "") for each in (old, partners.forward[old]))
                    yield Became(f"sharding of {_parameter(old)}", *values)
        old_result, new_result = olds[-1], news[-1]
        if old_result and new_result and old_result.is_tuple and new_result.is_tuple:
            counts = len(old_result.elements), len(new_result.elements)
            if counts[0] != counts[1]:
                yield Became("the number of results", *map(str, counts))
            else:
                for number, pair in enumerate(zip(old_result.elements, new_result.elements, strict=True)):
                    yield from _shapes(f"result {number}", *pair)
        else:
            yield from _shapes("result", old_result, new_result)
    yield from (_setting(partners, name) for name in differences.header if name != ENTRY_LAYOUT)


def _setting(partners: Partners, name: str) -> Became:
    """An attribute of the header. Of one that has fields, only those that differ."""
    sides = partners.before, partners.after
    written = [side.module.attributes for side in sides]
    if fields := changed_fields(name, written[0], written[1], partners.before.ignored):
        olds = [f"{each.path}={each.before}" for each in fields if each.before]
        news = [f"{each.path}={each.after}" for each in fields if each.after]
        return Became(name, ", ".join(olds), ", ".join(news))
    default = MODULE_ATTRIBUTES[name].default if name in MODULE_ATTRIBUTES else None
    return Became(name, *(spelling(name, attributes, {name: default or ""}) for attributes in written))


def _paired_parameters(
    partners: Partners, olds: list[Instruction], news: list[Instruction]
) -> Iterator[Became]:
    """One more parameter renumbers those after it, so these go by their partners."""
    for new in news:
        old = partners.backward.get(new)
        yield from _shapes(_parameter(new), old.shape if old else None, new.shape)
    for old in olds:
        if old not in partners.forward:
            yield from _shapes(_parameter(old), old.shape, None)


def _parameter(parameter: Instruction) -> str:
    name = op_name(parameter)
    return f"parameter {parameter.number}" + (f" ({shortened(name, 40)})" if name else "")


def _shapes(name: str, old: Shape | None, new: Shape | None) -> Iterator[Became]:
    """Layouts are shown only if nothing else differs."""
    if not (old and new and old.bare is new.bare):
        old, new = old and old.bare, new and new.bare
    texts = [shape_text(shape) if shape else "" for shape in (old, new)]
    if texts[0] != texts[1]:
        yield Became(name, *texts)


def _incidental(partners: Partners) -> tuple[Became, ...]:
    found: dict[str, tuple[str, str]] = {}
    seen: set[tuple[str, str]] = set()
    before, after = partners.before.module, partners.after.module
    same_tables = [row.text for row in before.tables] == [row.text for row in after.tables]
    for old, new in partners.forward.items():
        if old.name != new.name:
            found.setdefault("names", (old.name, new.name))
        if old.position != new.position:
            found.setdefault("the order of lines", ("", ""))
        if (old.metadata != new.metadata or not same_tables) and (old.metadata, new.metadata) not in seen:
            seen.add((old.metadata, new.metadata))
            if op_name(old) != op_name(new):
                found.setdefault("op names", (op_name(old), op_name(new)))
            if "source positions" not in found and (olds := stack(old)) != (news := stack(new)):
                frames = next(pair for pair in zip_longest(olds, news) if pair[0] != pair[1])
                first, second = (line_text(f.file, f.line) if f else "" for f in frames)
                found["source positions"] = (first, second) if first != second else ("", "")
    for names in ((before.name, after.name), *((a.name, b.name) for a, b in partners.computations.items())):
        if names[0] != names[1]:
            found.setdefault("names", names)
    return tuple(Became(name, *example) for name, example in sorted(found.items(), reverse=True))


def _unread(side: Subject, which: str) -> Iterator[tuple[Unread, str]]:
    file, module = side.file, side.module
    usage = usage_of(file.document, module) if module.computations else None
    if not module.computations:
        yield "everything", f"The {which} file holds no instruction."
    elif _has_placeholders(side):
        yield "placeholders", f"The {which} module has placeholders, and what fills them is not compared."
    elif module.fragment or (usage and usage.is_piece):
        note = f"The {which} file is cut off or is an excerpt, so it is compared as far as it goes."
        yield "missing-parts", note
    elif file.checked.has_errors(module):
        found = file.checked.diagnostics(module)
        lines = [each.span.range.start.line + 1 for each in found if each.severity is Severity.ERROR]
        where = f"{counted(len(lines), 'error')}, from line {min(lines):,}," if lines else "errors,"
        note = (
            f"The {which} file has {where} so it is compared as far as it can be read; see `hlo-lsp check`."
        )
        yield "errors", note


def _has_placeholders(side: Subject) -> bool:
    """Those in comments, such as FileCheck's, do not count."""
    host, region = side.file.host, side.file.document.region_of(side.module)
    if not host or not region:
        return False
    texts = (each.text for each in (side.module.header, *side.module.instructions()) if each)
    return host.usage_of(region).placeholders.is_template or host.may_be_filled_in(region, texts)


def _elided(partners: Partners) -> Iterator[tuple[Unread, str]]:
    if count := max(len(partners.before.elided), len(partners.after.elided)):
        note = f"The values of {counted(count, 'constant')} are printed as {{...}}, so they are not compared."
        yield "constants", f"{note} XLA prints them with --xla_dump_large_constants."
