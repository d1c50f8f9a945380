"""Part of a module gets one error that says so, and nothing that follows from what is missing."""

import re

import pytest

from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.verify.checked import Checked
from tests.support.samples import all_diagnostics, check_every_reading, summary

DUMP = """HloModule m, is_scheduled=true, entry_computation_layout={(f32[8]{0}, f32[8]{0})->f32[]}

%sum (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %s = f32[] add(%a, %b)
}

%fused (p: f32[8]) -> f32[8] {
  %p = f32[8]{0} parameter(0)
  %e = f32[8]{0} exponential(%p), metadata={op_name="jit(f)/exp"}
  ROOT %t = f32[8]{0} tanh(%e)
}

ENTRY %main (x: f32[8], y: f32[8]) -> f32[] {
  %x = f32[8]{0} parameter(0)
  %y = f32[8]{0} parameter(1)
  %f = f32[8]{0} fusion(%x), kind=kLoop, calls=%fused
  %m = f32[8]{0} multiply(%f, %y)
  %zero = f32[] constant(0)
  ROOT %r = f32[] reduce(%m, %zero), dimensions={0}, to_apply=%sum
}
"""
LINES = DUMP.splitlines(keepends=True)


def the_error(text):
    checked = Checked(text)
    found = [d for d in all_diagnostics(checked) if d.code != "wrapped-text"]
    assert [d.severity for d in found] == ["error"], (text, [d.message for d in found])
    assert re.search("excerpt|part of", found[0].message), text
    assert checked.document.modules[0].fragment
    return found[0]


@pytest.mark.parametrize(
    "mark",
    [
        *("...", "\N{HORIZONTAL ELLIPSIS}", "[...]", "(...)", "<...>", "......", ". . .", "<snip>", "[SNIP]"),
        *(
            "-- snip --",
            "... 300 more lines ...",
            "[... truncated ...]",
            "(12 lines omitted)",
            "... (it's long)",
        ),
    ],
)
@pytest.mark.parametrize("indent", ["", "  "])
def test_each_way_to_write_a_gap(mark, indent):
    text = "".join([*LINES[:18], indent + mark + "\n", *LINES[20:]])
    assert the_error(text).span.text == mark
    check_every_reading(text)


@pytest.mark.parametrize("around", ["{}", "See:\n```\n{}```\nWhy?\n"])
def test_any_lines_may_be_left_out(around):
    for first in range(len(LINES)):
        for end in range(first + 1, len(LINES) + 1):
            kept = [*LINES[:first], "...\n", *LINES[end:]]
            if any(" = " in line for line in kept):
                the_error(around.format("".join(kept)))


def test_several_gaps_get_one_error():
    text = "".join("  ...\n" if re.match("  %[apxm] ", line) else line for line in LINES)
    assert the_error(text).range.start.line == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [("(%f, %y)", "(%f, ...)"), ("kind=kLoop, calls=%fused", "..."), ("(x: f32[8], y: f32[8])", "(...)")],
)
def test_a_gap_inside_a_line(old, new):
    assert the_error(DUMP.replace(old, new)).span.text == "..."


def test_a_mistake_away_from_the_gap_is_still_reported():
    text = DUMP.replace("add(%a, %b)", "add(%a, %c)").replace(LINES[18], "  ...\n")
    assert sorted(d.span.text for d in all_diagnostics(Checked(text))) == ["...", "c"]


def test_a_file_may_be_cut_anywhere_before_its_entry():
    for end in range(DUMP.index("%sum") + 2, DUMP.index("ENTRY") + 1):
        assert "before its ENTRY" in the_error(DUMP[:end]).message


@pytest.mark.parametrize("typed", [False, True])
def test_any_lines_from_the_middle(typed):
    text = re.sub(r"(?<=[( ])(%[pexfym][,)])", r"f32[8]{0} \1", DUMP) if typed else DUMP
    lines = text.splitlines(keepends=True)
    for first in (4, 5, 6, 10, 11, 12, 16, 17, 18):
        for end in range(first + 2, len(lines) + 1):
            if any(" = " in line for line in lines[first:end]):
                the_error("".join(lines[first:end]))


@pytest.mark.parametrize("line", [16, 17, 18, 20])
def test_one_line_that_needs_others(line):
    the_error(LINES[line])


def test_an_excerpt_may_start_in_the_stack_frame_tables():
    the_error('2 "b.py"\n\nFunctionNames\n1 "f"\n\n' + "".join(LINES[2:10]))


def test_an_entry_without_its_callees():
    assert "'fused' and 1 other computation" in the_error("".join(LINES[14:])).message


def test_xla_takes_the_last_computation_if_none_is_marked():
    assert all_diagnostics(Checked(DUMP.replace("ENTRY ", ""))) == []


def test_filling_the_gap_gives_the_whole_module():
    checked = Checked(DUMP.replace(LINES[18], "  ...\n"))
    checked.apply([Edit(Range(Position(18, 0), Position(19, 0)), LINES[18])])
    assert summary(checked) == summary(Checked(DUMP))
