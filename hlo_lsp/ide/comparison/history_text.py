"""A history as lines of text, and as the line of a hover."""

from collections.abc import Callable, Iterator, Sequence

from hlo_lsp.base.wording import counted, listed, shortened
from hlo_lsp.ide import markdown
from hlo_lsp.ide.comparison.history import Moment
from hlo_lsp.ide.comparison.passes import PassDump
from hlo_lsp.ide.comparison.records import Event, Step

_MOST_IN_HOVER = 5
_WIDEST_PASS = 44


def step_label(dump: PassDump, names_author: bool = True) -> str:
    """`0057 layout-assignment (probably)`"""
    return f"{dump.number} {dump.author if names_author else dump.pass_}".strip()


def step_lines(title: str, dumps: Sequence[PassDump], steps: Sequence[Step], show_all: bool) -> Iterator[str]:
    changes = sum(step.changed for step in steps)
    yield f"{title}: {counted(len(steps), 'dump')}, of which {changes:,} changed the program"
    yield ""
    rows = [
        (d, s) for d, s in zip(dumps, steps, strict=True) if show_all or s.changed or s.note or s is steps[0]
    ]
    names = [dump.author if step.changed else dump.pass_ for dump, step in rows]
    width = min(max(map(len, names)), _WIDEST_PASS)
    yield f"Step  {'Pass':{width}}  Instructions  What it did"
    for (dump, step), name in zip(rows, names, strict=True):
        unchanged = "nothing" if step.same else "nothing in what could be read"
        text = step.description or ("the first dump" if step is steps[0] else unchanged)
        yield f"{dump.number:4}  {name:{width}}  {step.instructions:12,}  {text}"
    yield from _notes([(dump, step.note) for dump, step in rows])
    if len(rows) < len(steps):
        yield ""
        yield f"{counted(len(steps) - len(rows), 'dump')} without a change not shown; --all lists them."
    if unsure := sum(not (step.same or step.changed or step.note) for step in steps[1:]):
        yield (
            f"Constants are printed as {{...}} in {counted(unsure, 'dump')} without a change, so a pass may "
            "have changed their values. XLA prints them with --xla_dump_large_constants."
        )


def event_lines(name: str, dumps: Sequence[PassDump], events: Sequence[Event]) -> Iterator[str]:
    by_path = {dump.path: dump for dump in dumps}
    rows = [(by_path[event.path], event) for event in events]
    names = [dump.pass_ if dump is dumps[0] else dump.author for dump, _ in rows]
    width = min(max(map(len, names)), _WIDEST_PASS)
    yield f"{name}, through {counted(len(dumps), 'dump')}"
    yield ""
    for (dump, event), author in zip(rows, names, strict=True):
        yield f"{dump.number:4}  {author:{width}}  {event.event:7}  {event_text(event)}".rstrip()
    if events[-1].event != "removed":
        yield ""
        yield f"It is still there in the last dump, as {events[-1].name.rpartition('/')[2]}."
    yield from _notes([(dump, event.note) for dump, event in rows])


def event_text(event: Event) -> str:
    if event.event != "created":
        return event.description
    sources = listed([name.rpartition("/")[2] for name in event.from_], 4)
    return f"{event.name.rpartition('/')[2]} = {event.description}" + (f", from {sources}" if sources else "")


def _notes(notes: list[tuple[PassDump, str]]) -> Iterator[str]:
    places: dict[str, list[str]] = {}
    for dump, note in notes:
        if note:
            places.setdefault(note, []).append(dump.number or dump.name.stage)
    if places:
        yield ""
    for note, numbers in places.items():
        yield f"{listed(numbers)}: {note}."


def moment_label(moment: Moment, author: str) -> str:
    """`made by layout-assignment`"""
    return f"{moment.happening.deed} by {author}" if moment.step else moment.happening.deed


def hover_line(dumps: Sequence[PassDump], moments: list[Moment], link: Callable[[str, Moment], str]) -> str:
    """Markdown. It leaves out new names and operands, which say more about the neighbours."""
    first, *rest = moments
    rest = [
        each
        for each in rest
        if each.happening.event == "removed" or set(each.happening.what) - {"name", "operands"}
    ]
    hidden = max(len(rest) - _MOST_IN_HOVER + 1, 0)
    parts = [
        moment_label(each, link(markdown.text(shortened(dumps[each.step].author)), each) if each.step else "")
        for each in (first, *rest[hidden:])
    ]
    if hidden:
        parts.insert(1, counted(hidden, "more change"))
    line = "; ".join(parts)
    return line[0].upper() + line[1:]
