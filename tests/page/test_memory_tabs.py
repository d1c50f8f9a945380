"""The tabs of memory and allocation, in real Chromium."""

import re

import pytest

from tests.support.allocations import scheduled
from tests.support.browsing import METADATA, TEXT, chain, fact, live, selection
from tests.support.pages import page_of
from tests.support.training import step

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_memory_chart_picks_a_step(show_html):
    page = show_html(page_of(TEXT))
    assert live(page) == ("cut", ["wide", "cut", "x"])
    assert page.locator(".bars a").all_text_contents() == ["wide", "cut", "out", "x"]
    page.click("#live td a:text('wide')")
    assert (selection(page), live(page)[0]) == ("wide", "cut")  # The table stays under the pointer.
    page.focus(".live-chart")
    for key, name in (("ArrowRight", "out"), ("P", "cut"), ("ArrowLeft", "wide")):
        page.keyboard.press(key)
        assert (selection(page), live(page)[0]) == (name, name)
    assert page.get_attribute(".live-chart", "aria-valuetext") == "Step 1, wide: 4 KiB"
    page.click(
        ".live-chart", position={"x": page.locator(".live-chart").bounding_box()["width"] - 2, "y": 50}
    )
    assert selection(page) == "host"


def test_a_long_schedule_makes_few_nodes_and_zooms(show_html):
    page = show_html(page_of(chain(3500)))
    assert page.evaluate("document.querySelectorAll('*').length") < 600
    page.evaluate("go({at: 'v2000'})")
    for _ in range(5):
        page.get_by_role("button", name="Zoom in").click()
    page.click(".live-chart", position={"x": 240, "y": 50})
    assert selection(page) == "v1996"


def test_memory_is_coloured_and_grouped_by_scope_or_phase(show_html):
    def legend():
        return [each.split("\n") for each in page.locator(".plot .legend li").all_inner_texts()]

    page = show_html(page_of(step()))
    assert ["mlp, forward", "4 KiB"] in legend()
    expect(page.locator("#live tbody tr").nth(1)).to_contain_text("model.py:7saved, stacked")
    page.select_option("[aria-label=Colours]", "phase")
    assert ["saved for backward", "6 KiB"] in legend()
    page.get_by_role("button", name="Scopes").click()
    assert page.locator("#live td.path").all_text_contents()[:2] == ["attention, backward", "mlp, forward"]


def test_a_value_is_followed_through_tuples_and_loops(show_html):
    page = show_html(page_of(step()))
    page.evaluate("go({at: 'residuals'})")
    expect(fact(page, "Value")).to_have_text("that of loop{2}")
    fact(page, "Value").get_by_role("link").click()
    expect(fact(page, "Also read by")).to_contain_text("both")
    page.evaluate("go({at: 'filled'})")
    expect(fact(page, "Buffer")).to_contain_text("4 KiB")
    expect(fact(page, "Shares with")).to_contain_text("stack")


def test_the_map_shows_where_buffers_lie_and_what_gaps_cost(show_html):
    body = "x = a[2] make()\n y = a[2] make(x)\n z = a[3] make(y)\n ROOT out = a[1] make(z)"
    page = show_html(page_of(scheduled(body, ":T(128)"), "analyze"))
    expect(page.locator(".view .paragraph").first).to_contain_text(re.compile("^Our estimate.*cost 128 KiB"))
    page.click(
        ".allocation-map",
        position={"x": page.locator(".allocation-map").bounding_box()["width"] - 5, "y": 30},
    )
    assert selection(page) == "z"
    expect(fact(page, "Buffer")).to_contain_text("offset 262,144")


@pytest.mark.parametrize(("scope", "colours"), [("", "python"), ("mlp/", "scope")])
def test_memory_is_coloured_by_python_lines_where_scopes_say_little(show_html, scope, colours):
    source = f'op_name="jit(f)/jvp()/{scope}neg" source_file="/a.py" source_line=7'
    page = show_html(page_of(TEXT.replace(METADATA, source)))
    assert page.input_value('select[aria-label="Colours"]:visible') == colours
