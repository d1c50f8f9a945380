"""The graph's page, in real Chromium."""

import pytest

from hlo_lsp.base.records import plain
from hlo_lsp.ide.graph.neighbourhood import graph, with_id
from hlo_lsp.ide.graph.page import graph_html
from tests.support.modules import checked

MARKUP = "</script><img src=x onerror=window.ran=1>&lt;$data"
TEXT = f"""HloModule m
inner {{
  q = f32[1024] parameter(0)
  ROOT deep = f32[1024] tanh(q)
}}
fused {{
  p = f32[1024] parameter(0)
  nested = f32[1024] fusion(p), kind=kLoop, calls=inner
  ROOT head = f32[2] slice(nested), slice={{[0:2]}}
}}
ENTRY e {{
  x = f32[] parameter(0)
  y = f32[] custom-call(x), custom_call_target="{MARKUP}"
  wide = f32[1024] broadcast(y), dimensions={{}}
  cut = f32[2] fusion(wide), kind=kLoop, calls=fused
  ROOT out = f32[2] negate(cut)
}}
"""


def data_of(focus="e/cut", text=TEXT, spare=100):
    return graph(with_id(checked(text).document.modules[0], focus), "<i>dump</i>.txt", spare=spare)


@pytest.fixture
def show(show_html):
    return lambda data, in_editor=False: show_html(graph_html(data), in_editor)


def names(page):
    return set(page.locator(".node .name").all_text_contents())


def press(page, node, part):
    page.click("#fit")
    page.click(f'.node[data-id="{node}"] .{part}')


def send(page, kind, data):
    page.evaluate(
        "data => dispatchEvent(new MessageEvent('message', {data}))", {"type": kind, "data": plain(data)}
    )


def test_two_hops_with_sizes_and_then_more(show):
    page = show(data_of())
    assert names(page) == {"y", "wide", "cut", "out"}
    assert sorted(page.locator(".edge text").all_text_contents()) == ["4 B", "4 KiB", "8 B"]
    above, below = (page.locator(f'[data-id="e/{name}"]').bounding_box()["y"] for name in ("wide", "out"))
    assert above < page.locator(".focus").bounding_box()["y"] < below
    press(page, "e/y", "more-operands")
    assert "x" in names(page)
    page.click("#reset")
    assert "x" not in names(page)


def test_fusions_open_inside_each_other_and_close(show):
    page = show(data_of())
    press(page, "e/cut", "open")
    press(page, "fused/nested", "open")
    assert {"p", "nested", "head", "q", "deep"} < names(page)
    assert page.locator(".cluster").count() == 2
    press(page, "e/cut", "open")
    assert names(page) == {"y", "wide", "cut", "out"}


def test_a_double_click_centres_and_a_button_leads_to_the_caller(show):
    page = show(data_of("fused/head"))
    page.dblclick('[data-id="fused/p"] .box')
    assert page.text_content(".focus .name") == "p"
    page.click("#caller")
    assert page.text_content(".focus .name") == "cut"


TWO_CALLERS = TEXT.replace("negate(cut)", "fusion(wide), kind=kLoop, calls=fused")


def test_up_leads_back_through_the_callers_that_were_opened(show):
    page = show(data_of("e/out", TWO_CALLERS))
    press(page, "e/out", "open")
    press(page, "fused/nested", "open")
    page.click("#fit")
    page.dblclick('[data-id="inner/q"] .box')
    for caller in ("nested", "out"):
        assert page.text_content("#caller") == f"Up to {caller}"
        page.click("#caller")
        assert page.text_content(".focus .name") == caller


def test_up_says_when_it_picks_one_of_several_callers(show):
    assert show(data_of("fused/p", TWO_CALLERS)).text_content("#caller") == "Up to cut, first of 2 callers"


SUBTRACTIONS = """ENTRY e {
  a = f32[2] parameter(0)
  b = f32[2] parameter(1)
  one = f32[2] subtract(a, b)
  other = f32[2] subtract(b, a)
  ROOT both = f32[2] subtract(other, one)
}"""
# For each numbered arrow: the boxes at its ends, its number, and where it arrives.
ARROWS = """() => [...document.querySelectorAll(".edge:has(.port)")].map((edge) => {
  const path = edge.querySelector("path");
  const onScreen = (at) => path.getPointAtLength(at).matrixTransform(path.getScreenCTM());
  const ends = [0, path.getTotalLength()].map(onScreen);
  const boxAt = ({ x, y }) => [...document.querySelectorAll(".node")].find((node) => {
    const { left, right, top, bottom } = node.querySelector("rect").getBoundingClientRect();
    return left - 2 < x && x < right + 2 && top - 2 < y && y < bottom + 2;
  }).dataset.id;
  return [boxAt(ends[1]), ends[1].x, boxAt(ends[0]), edge.querySelector(".port").textContent];
})"""


@pytest.mark.parametrize(("focus", "left", "right"), [("one", "a", "b"), ("other", "b", "a")])
def test_operands_stand_in_their_order(show, focus, left, right):
    page = show(data_of(f"e/{focus}", SUBTRACTIONS))
    first, second = (page.locator(f'[data-id="e/{name}"]').bounding_box()["x"] for name in (left, right))
    assert first < second


def test_arrows_arrive_in_order_even_where_the_boxes_cannot(show):
    arrows = sorted(show(data_of("e/both", SUBTRACTIONS)).evaluate(ARROWS))
    assert [f"{user} {number} {operand}".replace("e/", "") for user, _, operand, number in arrows] == [
        *("both 0 other", "both 1 one"),
        *("one 0 a", "one 1 b"),
        *("other 0 b", "other 1 a"),
    ]


def test_a_wide_fan_shows_its_largest_first(show):
    users = "".join(f"b{n} = f32[{n}] broadcast(x), dimensions={{}}\n" for n in range(1, 21))
    page = show(data_of("e/x", f"ENTRY e {{\nx = f32[] parameter(0)\n{users}}}"))
    assert names(page) == {"x", *(f"b{n}" for n in range(13, 21))}
    assert page.text_content(".more-users text") == "+12"


def test_in_an_editor_it_jumps_asks_for_more_and_follows_edits(show):
    page = show(data_of(spare=0), in_editor=True)
    press(page, "e/wide", "box")
    press(page, "e/y", "more-operands")
    assert page.evaluate("posted") == [
        {"type": "focus", "node": "e/cut", "line": 14},
        {"type": "reveal", "line": 13},
        {"type": "fetch", "node": "e/y"},
    ]
    send(page, "nodes", data_of("e/y"))
    assert "x" in names(page)
    send(page, "data", data_of(text=TEXT.replace("wide", "broad")))
    assert names(page) == {"x", "y", "broad", "cut", "out"}


def test_without_an_editor_it_says_where_it_ends(show):
    page = show(data_of(spare=0))
    press(page, "e/y", "more-operands")
    assert "hlo-lsp graph FILE e/y" in page.text_content("#status")


def test_a_dumps_text_stays_text(show):
    page = show(data_of())
    assert MARKUP[:40] in page.text_content('[data-id="e/y"]')
    assert "<i>dump</i>.txt" in page.text_content("h1")
    assert page.locator("img, i").count() == 0
