"""A comparison as lines of text: a summary, and then the changes by computation."""

from collections.abc import Callable, Iterator
from itertools import filterfalse

from hlo_lsp.analysis.matching.differences import Differences
from hlo_lsp.analysis.matching.fingerprints import is_shorthand
from hlo_lsp.base.wording import counted, listed, shortened, size_text
from hlo_lsp.ide.comparison.records import Became, BufferChange, Comparison
from hlo_lsp.ide.comparison.words import (
    became,
    change_text,
    instruction_text,
    shown_name,
    tally,
)
from hlo_lsp.ide.cost.words import amount
from hlo_lsp.ir.nodes import Computation, Instruction

_MOST_VALUES, _MOST_BUFFERS, _MOST_OPCODES = 8, 6, 8


def verdict(comparison: Comparison) -> str:
    kinds = [each.name for each in comparison.incidental]
    if not comparison.differs and comparison.unread:
        return "No difference in what could be read" + (f", apart from {listed(kinds)}" if kinds else "")
    if comparison.same:
        verb = "differs" if kinds == ["the order of lines"] else "differ"
        return f"The same program; only {listed(kinds)} {verb}" if kinds else "The same program"
    if comparison.interface:
        return _value_line(comparison.interface[0])
    return _counts(comparison) or f"The header differs in {listed(comparison.header)}"


def summary_lines(comparison: Comparison) -> list[str]:
    """The first is the verdict."""
    lines = [verdict(comparison)]
    examples = [each for each in comparison.incidental if each.before or each.after]
    lines += [f"  for example, {became(each.before, each.after)}" for each in examples]
    lines += map(_value_line, comparison.interface[1:_MOST_VALUES])
    if len(comparison.interface) > _MOST_VALUES:
        lines.append(f"and {len(comparison.interface) - _MOST_VALUES:,} more parameters, results or settings")
    if comparison.interface and (counts := _counts(comparison)):
        lines.append(counts)
    lines += [f"Note: {note}" for note in comparison.notes]
    return [*lines, "", *_figure_lines(comparison)] if comparison.differs else lines


def _value_line(value: Became) -> str:
    return f"{value.name}: {became(value.before, value.after)}"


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


def _figure_lines(comparison: Comparison) -> Iterator[str]:
    before, after = comparison.before, comparison.after
    growth = {
        op: after.opcodes.get(op, 0) - before.opcodes.get(op, 0) for op in {**before.opcodes, **after.opcodes}
    }
    opcodes = sorted(filter(growth.get, growth), key=lambda opcode: -abs(growth[opcode]))
    counts = [f"{op} {before.opcodes.get(op, 0):,} -> {after.opcodes.get(op, 0):,}" for op in opcodes]
    yield "Size     " + _from_to(before.instructions, after.instructions, "{:,}".format, " instructions")
    if counts:
        yield f"Opcodes  {listed(counts, _MOST_OPCODES)}"
    if before.flops is not None and after.flops is not None:
        is_partial = before.flops_are_partial or after.flops_are_partial
        basis = "our count, which lacks some trip counts or custom calls" if is_partial else "our count"
        yield f"FLOPs    {_from_to(before.flops, after.flops, amount)}; {basis}"
    old, new = before.padded_peak_bytes, after.padded_peak_bytes
    if old is not None and new is not None:
        is_unscheduled = before.peak_is_estimate or after.peak_is_estimate
        basis = "our estimate, without a schedule" if is_unscheduled else "our estimate"
        yield f"Peak     {_from_to(old, new, size_text)}; {basis}"
        buffers = comparison.buffers[:_MOST_BUFFERS]
        buffers = tuple(each for each in buffers if abs(each.bytes) * 100 >= abs(buffers[0].bytes))
        yield from map(_buffer_line, buffers)
        if rest := new - old - sum(each.bytes for each in buffers):
            yield f"  {_signed(rest):>10}  in other buffers"


def _from_to(before: int, after: int, text: Callable[[int], str], unit: str = "") -> str:
    if before == after:
        return f"{text(before)}{unit}, as before"
    if text(before) == text(after):
        sign = "+" if after > before else "-"
        return f"{text(before)}{unit}, about as before ({sign}{text(abs(after - before))})"
    share = f" ({(after - before) / before:+.1%})" if before else ""
    return f"{text(before)} -> {text(after)}{unit}{share}"


def _signed(size: int) -> str:
    return f"{'+' if size > 0 else '-'}{size_text(abs(size))}"


def _buffer_line(change: BufferChange) -> str:
    names = shortened(", ".join(change.names), 70)
    counts = f"{change.shape}, {change.before} -> {change.after} live"
    return f"  {_signed(change.bytes):>10}  {counts}: {names}  {change.python}".rstrip()


def listing_lines(differences: Differences, most: int | None) -> Iterator[str]:
    """Callers come first, and operands before users. `most` limits computations, and lines in each."""
    partners, following = differences.partners, differences.following
    entries: dict[Computation, list[tuple[float, str, Instruction]]] = {}
    results: dict[Computation, list[str]] = {}
    for old, what in differences.changed.items():
        new = partners.forward[old]
        if old in following:
            results.setdefault(new.computation, []).append(what[0])
        else:
            # One that only runs at another time goes last, since a new schedule moves hundreds.
            place = new.position + len(new.computation.instructions) * (what == ("schedule",))
            entries.setdefault(new.computation, []).append((place, "~", old))
    for new in filterfalse(is_shorthand, differences.added):
        entries.setdefault(new.computation, []).append((new.position, "+", new))
    places: dict[Instruction, float] = {}
    for old in filterfalse(is_shorthand, differences.removed):
        home = partners.computations.get(old.computation, old.computation)
        above = old.computation.instructions[old.position - 1] if old.position else None
        partner = partners.forward.get(above) if above else None
        places[old] = partner.position + 0.5 if partner else places.get(above or old, -1)
        entries.setdefault(home, []).append((places[old], "-", old))

    def is_paired(each: Computation) -> bool:
        return each in partners.computations_back

    def rank(each: Computation) -> tuple[bool, bool, bool, int]:
        is_fused = any(caller.opcode == "fusion" for caller in each.callers)
        return not is_paired(each), each is not each.module.entry, is_fused, -each.position

    homes = sorted(entries, key=rank)
    for home in homes[:most]:
        yield ""
        if is_paired(home):
            name = partners.computations_back[home].name
            yield home.name if name == home.name else f"{home.name} (was {name})"
        else:
            yield f"{home.name} ({'added' if home.module is partners.after.module else 'removed'})"
        own = sorted(entries[home], key=lambda entry: entry[0])
        for _, mark, each in own[:most]:
            if mark == "~":
                name = shown_name(partners.forward[each])
                yield f"  ~ {name}: {change_text(partners, each, differences.changed[each])}"
            else:
                yield f"  {mark} {each.name} = {instruction_text(each)}"
        if most and len(own) > most:
            yield f"  and {len(own) - most:,} more"
        if words := results.pop(home, None):
            yield f"  {len(words):,} more changed as a result ({tally(words)})"
    hidden = homes[most:] if most else []
    if words := [word for home in results.keys() - hidden for word in results[home]]:
        yield ""
        others = counted(len(results.keys() - hidden), "other computation")
        yield f"In {others}, {len(words):,} changed only as a result."
    if hidden:
        yield ""
        yield f"There are changes in {counted(len(hidden), 'more computation')}; --top 0 lists them all."
