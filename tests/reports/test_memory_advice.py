import pytest

import hlo_lsp
from tests.support.allocations import scheduled

UNIT = 64 * 1024
CACHE = 'cache = a[8] parameter(0), metadata={op_name="cache[0]"}\n'
KERNEL = """copied = a[8] copy(cache)
    read = (a[1], a[8]) custom-call(copied), custom_call_target="k",
      output_to_operand_aliasing={{1}: (0, {})}, metadata={source_file="a.py" source_line=7}
    part = a[1] get-tuple-element(read), index=0
"""


def report(body, **options):
    return hlo_lsp.load(scheduled(CACHE + body)).memory(**options)


@pytest.mark.parametrize(
    ("body", "saved", "copied"),
    [
        ("ROOT new = a[8] negate(cache)", 8, 0),
        ("ROOT new = a[8] reverse(cache), dimensions={0}", 0, 8),
        ("small = a[1] make(cache)\n ROOT new = a[8] make(small)", 8, 0),
        # The output's memory was of use already.
        ("wide = a[8] make(cache)\n small = a[1] make(wide)\n ROOT new = a[8] make(small)", 0, 0),
        ("new = a[8] negate(cache)\n late = a[1] make(cache)\n ROOT t = (a[8], a[1]) tuple(new, late)", 0, 8),
        (
            "copied = a[8] copy(cache)\n"
            'ROOT new = a[8] custom-call(copied), custom_call_target="k", '
            "output_to_operand_aliasing={{}: (0, {})}",
            8,
            0,
        ),
    ],
)
def test_what_a_donation_saves(body, saved, copied):
    (advice,) = report(body, advice=True).advice
    assert (advice.kind, advice.saved_bytes, advice.copied_bytes) == ("donate", saved * UNIT, copied * UNIT)
    assert "donate_argnames=['cache']" in advice.change


def test_the_saving_is_that_of_the_module_with_the_alias():
    text = scheduled(CACHE + "small = a[1] make(cache)\n ROOT new = a[8] make(small)")
    before = hlo_lsp.load(text).memory(advice=True)
    after = hlo_lsp.load(text.replace("true", "true, input_output_alias={ {}: (0, {}) }")).memory(advice=True)
    assert (before.needed_bytes - after.needed_bytes, after.advice) == (before.advice[0].saved_bytes, ())


def test_arguments_are_also_tried_together():
    body = (
        'm = a[4] parameter(1), metadata={op_name="args[1].m"}\n x = a[8] negate(cache)\n y = a[4] negate(m)'
    )
    found = report(body + "\n ROOT t = (a[8], a[4]) tuple(x, y)", limit=14 * UNIT).advice
    assert [(each.saved_bytes // UNIT, each.makes_it_fit) for each in found] == [
        (12, True),
        (8, False),
        (4, False),
    ]
    assert found[0].change.startswith("Donate cache and args[1] with donate_argnums")


def test_an_alias_is_dropped_only_if_nothing_reads_its_output():
    (advice,) = report(KERNEL + "ROOT out = a[2] make(part)", advice=True).advice
    assert (advice.kind, advice.saved_bytes, advice.python.line) == ("drop-alias", 8 * UNIT, 7)
    kept = KERNEL + "new = a[8] get-tuple-element(read), index=1\n ROOT out = a[2] make(new)"
    assert report(kept, advice=True).advice == ()


def test_advice_is_worked_out_only_if_asked_for_or_needed():
    body = "ROOT new = a[8] negate(cache)"
    assert (report(body).advice, report(body, limit=16 * UNIT).advice) == (None, None)
    assert "512 KiB  fits" in str(report(body, limit=9 * UNIT))
    unscheduled = scheduled(CACHE + body).replace(", is_scheduled=true", "")
    assert hlo_lsp.load(unscheduled).memory(advice=True).advice is None
