"""A comparison as blocks: the verdict, the figures that changed, and then the changes by computation."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, listed, shortened, size_text, time_text
from hlo_lsp.reports.blocks import Block, Detail, Listing, Note, Sentence, paragraph
from hlo_lsp.reports.comparison.changes import became
from hlo_lsp.reports.comparison.records import (
    Became,
    Comparison,
    ComputationChanges,
    MeasuredChange,
    MeasuredComparison,
)
from hlo_lsp.reports.source import python_text
from hlo_lsp.reports.words import amount, axes_text, short_name

_MOST_VALUES, _MOST_OPCODES, _MOST_DETAILS = 8, 8, 5
_WORTH_SAYING = 0.01  # Of a figure, or of the largest change in it.

_Number = TypeVar("_Number", int, float)


class PairOfPrograms(NamedTuple):
    """One line of the comparison of two folders."""

    name: str
    comparison: Comparison | None  # None if a side lacks the program, or cannot be read.
    only_in: str = ""  # "first" or "second".


def view(comparison: Comparison) -> Iterator[Block]:
    yield from summary(comparison)
    listing = comparison.listing
    yield from map(_changes, listing.computations)
    if listing.following_elsewhere:
        others = counted(listing.other_computations, "other computation")
        yield paragraph([Sentence(f"In {others}, {listing.following_elsewhere:,} changed only as a result.")])
    if listing.more_computations:
        more = counted(listing.more_computations, "more computation")
        yield paragraph([Sentence(f"There are changes in {more}; --top 0 lists them all.")])


def folder_view(pairs: Sequence[PairOfPrograms]) -> Iterator[Block]:
    """A line for each program, and then the report of each that differs."""
    reports = [pair.comparison for pair in pairs if pair.comparison and _has_news(pair.comparison)]
    if not len(pairs) == len(reports) == 1:
        yield Listing(list(map(_pair_line, pairs)))
    for report in reports:
        yield Listing([f"--- {report.before.path or '-'}", f"+++ {report.after.path or '-'}"])
        yield from view(report)


def _has_news(comparison: Comparison) -> bool:
    return not comparison.same or bool(_movements(comparison))


def _pair_line(pair: PairOfPrograms) -> str:
    mark, text = pair_verdict(pair)
    return f"{mark} {pair.name}: {text}"


def pair_verdict(pair: PairOfPrograms) -> tuple[str, str]:
    """Its mark is `!` if they differ, `=` if they are the same, and `?` if that is not known."""
    if comparison := pair.comparison:
        return "!" if comparison.differs else "=" if comparison.same else "?", verdict(comparison)
    return ("!", f"only in the {pair.only_in}") if pair.only_in else ("?", "could not be read")


def verdict(comparison: Comparison) -> str:
    kinds = [each.name for each in comparison.incidental]
    if not comparison.differs and comparison.unread:
        return "No difference in what could be read" + (f", apart from {listed(kinds)}" if kinds else "")
    if comparison.same:
        verb = "differs" if kinds == ["the order of lines"] else "differ"
        same = f"The same program; only {listed(kinds)} {verb}" if kinds else "The same program"
        return ". ".join(filter(None, [same, _movements(comparison)]))
    if comparison.interface:
        return _value_line(comparison.interface[0])
    return (
        _movements(comparison) or _counts(comparison) or f"The header differs in {listed(comparison.header)}"
    )


def summary(comparison: Comparison) -> Iterator[Block]:
    first, counts = verdict(comparison), _counts(comparison)
    sentences = [Sentence(first)]
    examples = (each for each in comparison.incidental if each.before or each.after)
    sentences += (Detail(f"for example, {became(each.before, each.after)}") for each in examples)
    sentences += (Sentence(_value_line(each)) for each in comparison.interface[1:_MOST_VALUES])
    if (more := len(comparison.interface) - _MOST_VALUES) > 0:
        sentences.append(Sentence(f"and {more:,} more parameters, results or settings"))
    if counts and counts != first:
        sentences.append(Sentence(counts))
    yield paragraph([*sentences, *map(Note, comparison.notes)])
    if comparison.measured:
        yield paragraph(_measured(comparison.measured))
    if comparison.differs:
        yield paragraph([*_time(comparison), *_peak(comparison), *_traffic(comparison), *_work(comparison)])


def _value_line(value: Became) -> str:
    return f"{value.name}: {became(value.before, value.after)}"


def _movements(comparison: Comparison) -> str:
    """`The peak fell by 3% and traffic rose by 42%` is what a reader first wants to know."""
    before, after = comparison.before, comparison.after
    figures: dict[str, tuple[float | None, float | None]] = {}
    if not (measured := comparison.measured):
        figures["the estimated time"] = before.estimated_us, after.estimated_us
    elif not _is_within_spread(measured):
        figures["the measured time"] = measured.before.mean_us, measured.after.mean_us
    figures |= {
        "the peak": (before.device_bytes, after.device_bytes),
        "traffic": (before.traffic_bytes, after.traffic_bytes),
    }
    text = listed(
        [
            f"{name} {'rose' if new > old else 'fell'} by {abs(new - old) / old:.0%}"
            for name, (old, new) in figures.items()
            if old and new is not None and abs(new - old) >= _WORTH_SAYING * old
        ]
    )
    return text[:1].upper() + text[1:]


def _counts(comparison: Comparison) -> str:
    following = sum(change.follows for change in comparison.changed)
    parts = [
        f"{len(some):,} {verb}"
        for verb, some in (("added", comparison.added), ("removed", comparison.removed))
        if some
    ]
    if changed := len(comparison.changed):
        parts.append(f"{changed:,} changed" + (f" ({following:,} only as a result)" if following else ""))
    return f"Instructions: {', '.join(parts)}, {len(comparison.unchanged):,} unchanged" if parts else ""


def _is_within_spread(measured: MeasuredComparison) -> bool:
    """Whether each side's mean lies among the other side's steps."""
    sides = measured.before, measured.after
    return all(one.shortest_us <= other.mean_us <= one.longest_us for one, other in (sides, sides[::-1]))


def _measured(measured: MeasuredComparison) -> Iterator[Sentence]:
    before, after = measured.before, measured.after
    devices = " and then the ".join(dict.fromkeys(shortened(side.device, 40) for side in (before, after)))
    yield Sentence(f"Time: {_from_to(before.mean_us, after.mean_us, time_text)}; measured on the {devices}")
    if before.mean_us != after.mean_us and _is_within_spread(measured):
        yield Detail("The steps within each profile differ by more than that.")
    for change in measured.instructions[:_MOST_DETAILS]:
        growth = change.after_us - change.before_us
        if growth and abs(growth) >= _WORTH_SAYING * before.mean_us / 2:
            source = f", from {python_text(change.python)}" if change.python else ""
            yield Detail(f"{_signed(growth, time_text)} in {_change_text(change)}{source}")


def _change_text(change: MeasuredChange) -> str:
    """`fusion.7 (was fusion.5), 2 ms -> 3 ms`"""
    old, new = (short_name(name or "", 48) for name in (change.before, change.after))
    if not (old and new):
        return f"{new}, which is new" if new else f"{old}, which is gone"
    name = new if old == new else f"{new} (was {old})"
    return f"{name}, {time_text(change.before_us)} -> {time_text(change.after_us)}"


def _time(comparison: Comparison) -> Iterator[Sentence]:
    old, new = comparison.before.estimated_us, comparison.after.estimated_us
    if old is None or new is None:
        return
    yield Sentence(f"Time: {_from_to(old, new, time_text)}; our estimate for the {comparison.after.device}")
    for change in comparison.times[:_MOST_DETAILS]:
        if abs(change.after - change.before) >= _WORTH_SAYING * old / 2:
            yield Detail(
                f"{_signed(change.after - change.before, time_text)} from {python_text(change.python)}"
            )


def _peak(comparison: Comparison) -> Iterator[Sentence]:
    before, after = comparison.before, comparison.after
    old, new = before.device_bytes, after.device_bytes
    if old is None or new is None:
        return
    basis = (
        "our estimate, without a schedule"
        if before.peak_is_estimate or after.peak_is_estimate
        else "our count"
    )
    yield Sentence(f"Peak: {_from_to(old, new, size_text)}; {basis}")
    if abs(new - old) < _WORTH_SAYING * old:
        return
    buffers = comparison.buffers[:_MOST_DETAILS]
    buffers = tuple(each for each in buffers if abs(each.bytes) >= _WORTH_SAYING * abs(buffers[0].bytes))
    for each in buffers:
        names = shortened(", ".join(each.names), 70) + (each.python and f", from {each.python}")
        yield Detail(
            f"{_signed(each.bytes, size_text)} of {each.shape}, {each.before} -> {each.after} live: {names}"
        )
    if rest := new - old - sum(each.bytes for each in buffers):
        yield Detail(f"{_signed(rest, size_text)} in other buffers")


def _traffic(comparison: Comparison) -> Iterator[Sentence]:
    old, new = comparison.before.traffic_bytes, comparison.after.traffic_bytes
    if old is None or new is None or not (old or new):
        return
    yield Sentence(f"Traffic: {_from_to(old, new, size_text)}; our count")
    for each in comparison.traffic[:_MOST_DETAILS]:
        lines = listed(list(map(python_text, each.python)))
        what = f"{each.kind}{axes_text(each.axes)}{lines and ', from '}{lines}"
        yield Detail(f"{_signed(each.after - each.before, size_text)} of {what}")


def _work(comparison: Comparison) -> Iterator[Sentence]:
    before, after = comparison.before, comparison.after
    if before.flops is not None and after.flops is not None:
        is_partial = before.flops_are_partial or after.flops_are_partial
        basis = "our count, which lacks some trip counts or custom calls" if is_partial else "our count"
        yield Sentence(f"FLOPs: {_from_to(before.flops, after.flops, amount)}; {basis}")
    yield Sentence(f"Instructions in all: {_from_to(before.instructions, after.instructions, '{:,}'.format)}")
    counts = {
        op: (before.opcodes.get(op, 0), after.opcodes.get(op, 0))
        for op in {**before.opcodes, **after.opcodes}
    }
    ranked = sorted(counts.items(), key=lambda item: -abs(item[1][1] - item[1][0]))
    if changes := [f"{opcode} {old:,} -> {new:,}" for opcode, (old, new) in ranked if old != new]:
        yield Detail(listed(changes, _MOST_OPCODES))


def _from_to(before: _Number, after: _Number, text: Callable[[_Number], str]) -> str:
    if before == after:
        return f"{text(before)}, as before"
    share = f" ({(after - before) / before:+.1%})" if before else ""
    if text(before) == text(after):
        return f"{text(before)}, {_signed(after - before, text)}{share}"
    return f"{text(before)} -> {text(after)}{share}"


def _signed(change: _Number, text: Callable[[_Number], str]) -> str:
    return f"+{text(change)}" if change > 0 else f"-{text(-change)}"


def _changes(home: ComputationChanges) -> Listing:
    lines = [f"{home.name} ({home.remark})" if home.remark else home.name]
    lines += (f"  {c.mark} {c.name}{':' if c.mark == '~' else ' ='} {c.text}" for c in home.changes)
    if home.more:
        lines.append(f"  and {home.more:,} more")
    if home.following:
        lines.append(f"  {home.following:,} more changed as a result ({home.following_kinds})")
    return Listing(lines)
