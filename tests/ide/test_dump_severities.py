import pytest

from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.settings import DiagnosticSettings
from hlo_lsp.ir.source_map import op_name
from hlo_lsp.reports.values.build import value_report
from hlo_lsp.verify.checked import Checked
from tests.support.analysed import loop, text_of

MIXED = """
    HloModule m%s
    ENTRY main {
      x = f32[4] parameter(0)
      narrow = bf16[4] negate(x)
      pair = (bf16[4], f32[4]) tuple(narrow, x)
      ROOT r = bf16[4] get-tuple-element(pair), index=0
    }
"""
SCHEDULED, UNSCHEDULED = MIXED % ", is_scheduled=true", MIXED % ""
WARNINGS = [("mixed-precision", "warning"), ("dead-element", "warning")]


def found(text, is_dump, severity=None):
    checked, settings = Checked(text, is_dump=is_dump), DiagnosticSettings(severity=severity or {})
    everything = diagnostics.local(checked, settings) + diagnostics.whole_module(
        checked, settings, pytest.fail
    )
    return [(d.code, d.severity) for d in everything]


def test_only_a_scheduled_dump_is_quiet():
    assert found(SCHEDULED, is_dump=True) == [("dead-element", "hint")]
    assert found(SCHEDULED, is_dump=False) == found(UNSCHEDULED, is_dump=True) == WARNINGS


def test_each_module_of_a_file_goes_by_its_own_schedule():
    assert found(SCHEDULED + UNSCHEDULED, is_dump=True) == [
        WARNINGS[0],
        ("dead-element", "hint"),
        WARNINGS[1],
    ]


def test_the_settings_win():
    assert found(SCHEDULED, True, dict(WARNINGS)) == WARNINGS


def test_a_constant_that_starts_two_elements_is_no_news_in_a_dump():
    body = loop("""
        first = V get-tuple-element(state), index=0
        second = V get-tuple-element(state), index=1
        m = V abs(first)
        n = V negate(second)
        ROOT t = (V, V) tuple(m, n)
    """)
    entry = """
        zero = V constant({0, 0, 0, 0})
        init = (V, V) tuple(zero, zero)
        ROOT w = (V, V) while(init), body=body, condition=body_test
    """
    assert found(text_of(entry, body), is_dump=False) == [("interference", "information")]
    assert found(text_of(entry, body), is_dump=True) == []


def test_an_unknown_instruction_in_a_dump_reads_all_its_operands():
    entry = """
        x = V parameter(0)
        a = V sine(x)
        b = V cosine(x)
        new = V opcode-of-next-year(a, b), mode=FAST
        ROOT r = V negate(new), metadata={op_name="last" field_of_next_year=1}
    """
    text = text_of(entry, header="is_scheduled=true")
    assert {code for code, _ in found(text, is_dump=True)} == {"newer-syntax"}
    (module,) = Checked(text, is_dump=True).document.modules
    values = value_report(module).values
    assert [values[f"main/{name}{{}}"].range for name in "ab"] == [(1, 3), (2, 3)]
    assert op_name(module.entry.root) == "last"
