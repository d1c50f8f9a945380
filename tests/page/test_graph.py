"""A user's jobs in the graph's tab, in real Chromium."""

import re

import pytest

from hlo_lsp.base.records import plain
from hlo_lsp.page.document import document
from hlo_lsp.page.explored import Explored
from hlo_lsp.page.program import program_sheet
from hlo_lsp.reports.comparison.changes import find
from tests.support.reports import subject_of

MARKUP = "</script><img src=x>$data"
INDICES = [f"i{n}" for n in range(10)]
ONES = ",".join(["1"] * 9)
TEXT = f"""HloModule m

inner {{
  q = f32[8] parameter(0)
  ROOT deep = f32[8] tanh(q)
}}
body {{
  state = (s32[], f32[33554432,{ONES}], f32[8]) parameter(0)
  count = s32[] get-tuple-element(state), index=0
  stack = f32[33554432,{ONES}] get-tuple-element(state), index=1
  {"".join(f"{name} = s32[] negate(count){chr(10)}" for name in INDICES)}
  cut = f32[8,{ONES}] dynamic-slice(stack, {", ".join(INDICES)}), dynamic_slice_sizes={{8,{ONES}}}
  flat = f32[8] reshape(cut), metadata={{op_name="jit(f)/block/attention/reshape"}}
  bent = f32[8] fusion(flat), kind=kLoop, calls=inner, metadata={{op_name="jit(f)/block/mlp/tanh"}}
  ROOT next = (s32[], f32[33554432,{ONES}], f32[8]) tuple(i0, stack, bent)
}}
test {{
  seen = (s32[], f32[33554432,{ONES}], f32[8]) parameter(0)
  so_far = s32[] get-tuple-element(seen), index=0
  four = s32[] constant(4)
  ROOT more = pred[] compare(so_far, four), direction=LT
}}
ENTRY %main {{
  %zero = s32[] constant(0)
  %weights = f32[33554432,{ONES}] parameter(0), sharding={{maximal device=0}}
  %x = f32[8] parameter(1), sharding={{replicated}}
  %start = (s32[], f32[33554432,{ONES}], f32[8]) tuple(%zero, %weights, %x)
  %loop = (s32[], f32[33554432,{ONES}], f32[8]) while(%start), condition=%test, body=%body
  %less = f32[8] subtract(%x, %loop#2), metadata={{op_name="jit(f)/head/sub"}}
  %odd = f32[8] custom-call(%less), custom_call_target="{MARKUP}"
  %far = f32[8] abs(%odd)
  ROOT %end = f32[8] negate(%far)
}}
"""
# For each arrow: the boxes at its ends, and its texts.
ARROWS = """() => [...document.querySelectorAll(".graph-arrow")].map((arrow) => {
  const path = arrow.querySelector("path");
  const boxAt = (length) => {
    const { x, y } = path.getPointAtLength(length).matrixTransform(path.getScreenCTM());
    return [...document.querySelectorAll(".graph-box")].find((box) => {
      const { left, right, top, bottom } = box.firstChild.getBoundingClientRect();
      return left - 2 < x && x < right + 2 && top - 12 < y && y < bottom + 2;
    }).querySelector(".graph-name").textContent;
  };
  const texts = [...arrow.querySelectorAll("text")].map((text) => text.textContent);
  return [boxAt(0), ">", boxAt(path.getTotalLength()), ...texts].join(" ");
})"""


def graph_sheet(at=None, text=TEXT):
    subject = subject_of(text)
    return program_sheet(Explored(subject), "graph", at and find(subject.module, at))


@pytest.fixture
def show(show_html):
    return lambda at=None, text=TEXT, **how: show_html(document([graph_sheet(at, text)]), **how)


def names(page):
    return {name.removeprefix("ROOT ") for name in page.locator(".graph-name").all_text_contents()}


def box(page, name):
    named = page.locator(".graph-name", has_text=re.compile(f"^(ROOT )?{re.escape(name)}$"))
    return page.locator(".graph-node", has=named)


def press(page, name, part="box"):
    page.click(".graph-zoom >> text=Fit")
    box(page, name).locator(f".graph-{part}").first.click()


def picked(page):
    return page.text_content("#selection h2")


def frames(page):
    return page.locator(".graph-frame-label title").all_text_contents()


def legend(page):
    return page.locator(".graph-legend > span:has(.graph-swatch)").all_text_contents()


def width_of(page, name):
    return round(box(page, name).locator("rect").first.bounding_box()["width"])


def test_finding_a_large_input_behind_its_indices(show):
    page = show("body/cut")
    assert names(page) == {"stack", "cut", "flat", "bent"}
    assert re.search("index=1.*128 MiB.*of state", box(page, "stack").text_content())
    press(page, "cut", "minor")
    assert {"i0", "i3"} < names(page)
    assert "5-10: 6 scalars" in box(page, "cut").text_content()
    page.get_by_label("Tuples, scalars").select_option("shown")
    assert "state" in names(page)


def test_arrows_see_through_tuples_and_are_numbered(show):
    page = show("main/less")
    assert sorted(page.evaluate(ARROWS)) == [
        *("less > odd", "loop > less #2 · 32 B 1", "odd > far"),
        *("weights > loop 0{1}", "x > less 0", "x > loop 0{2}"),
    ]
    assert "0{0}: 0" in box(page, "loop").text_content()
    assert MARKUP[:15] in box(page, "odd").text_content()
    page.get_by_label("Tuples, scalars").select_option("shown")
    assert "loop#2" in names(page)
    assert "@" not in page.text_content("#view-graph")
    assert page.locator("img").count() == 0


def test_going_into_a_loop_and_a_fusion_and_back(show):
    page = show("main/loop")
    press(page, "loop", "open")
    assert frames(page) == ["body: body", "condition: test"]
    assert {"ROOT next > loop body", "ROOT more > loop condition"} < set(page.evaluate(ARROWS))
    press(page, "bent", "open")
    assert frames(page) == ["fused: inner"]
    assert "flat > q" in page.evaluate(ARROWS)
    page.click(".graph-zoom >> text=Fit")
    box(page, "deep").locator(".graph-box").dblclick()
    assert names(page) == {"q", "deep"}
    trail = page.locator(".graph-trail > span").all_text_contents()
    assert trail == ["main", "loop", "body: body", "bent", "fused: inner"]
    page.locator(".graph-trail").get_by_text("bent").click()
    assert (picked(page), "flat" in names(page)) == ("bent", True)
    page.go_back()
    box(page, "deep").wait_for()


def test_from_the_scopes_to_their_instructions(show):
    page = show()
    assert names(page) >= {"block", "head"}
    press(page, "block", "open")
    assert sorted(page.evaluate(ARROWS))[0] == "attention > mlp"
    press(page, "mlp", "open")
    assert picked(page) == "bent"
    assert set(frames(page)) >= {
        "block/attention",
        "block/mlp",
    }
    page.locator("#selection").get_by_role("link", name="loop").first.click()  # It is not in the picture.
    assert "weights" in names(page)


def test_colours_have_a_legend_and_outlast_a_reload(show):
    page = show("main/less")
    page.get_by_label("Colour").select_option("by sharding")
    assert sorted(legend(page)) == ["not stated", "{maximal device=0}", "{replicated}"]
    page.get_by_label("Colour").select_option("by time")
    assert "are estimates" in page.text_content(".graph-legend")
    assert box(page, "loop").locator(".graph-heat4").count() == 1
    page.get_by_label("Colour").select_option("by bytes")
    page.reload()
    box(page, "weights").locator(".graph-heat4").wait_for()
    assert legend(page) == ["64 MiB to 256 MiB", "under 1 MiB"]


def test_all_by_keyboard_and_the_zoom_outlasts_a_resize(show):
    page = show("main/less")
    page.get_by_role("button", name="Overview").press("Tab")

    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return picked(page)

    assert after("ArrowDown", "ArrowDown", "ArrowDown") == "end"  # It had no box at first.
    assert after("ArrowLeft", "ArrowUp", "ArrowUp", "ArrowUp") in ("x", "loop")
    assert {after(*["ArrowLeft"] * 9), *(after("ArrowRight") for _ in range(6))} == names(page)
    after(*["ArrowLeft"] * 4)
    assert (after("o", "ArrowUp"), after("Enter", "u")) == ("next", "loop")
    before = width_of(page, "loop")
    after("+", "+")
    zoomed = width_of(page, "loop")
    page.set_viewport_size({"width": 700, "height": 500})
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert before < zoomed == width_of(page, "loop")


def test_in_an_editor_it_keeps_its_place_over_an_edit(show):
    page = show("main/less", in_editor=True)
    press(page, "far", "users")
    press(page, "loop")
    assert page.evaluate("posted").pop() == {
        "type": "reveal",
        "line": TEXT[: TEXT.index("%loop =")].count("\n"),
    }
    before, corner = names(page), box(page, "loop").bounding_box()
    edited = graph_sheet(text=TEXT.replace("%odd", "%even"))
    page.evaluate("data => postMessage({ type: 'data', data }, '*')", plain(edited))
    box(page, "even").wait_for()
    assert names(page) == before - {"odd"} | {"even"}
    assert box(page, "loop").bounding_box() == pytest.approx(corner, abs=1)


def test_a_picture_that_grows_too_large_loses_its_furthest_boxes(show):
    fans = (f"{fan}{n} = f32[8] abs({fan})\n" for fan in "ab" for n in range(32))
    head = "ENTRY e {\nx = f32[8] parameter(0)\na = f32[8] abs(x)\nb = f32[8] abs(x)\n"
    page = show("e/x", f"{head}{''.join(fans)}}}")
    for fan in "ab":
        while (more := box(page, fan).locator(".graph-users")).count():
            more.dispatch_event("click")
    assert len(names(page)) == 48
    assert {"x", "a", *(f"b{n}" for n in range(32))} < names(page)


def test_an_element_inside_its_user_has_an_address_made_of_the_dumps_names(show):
    page = show("main/less")
    page.click("#selection dd a:text('loop#2')")
    page.wait_for_url(re.compile("at=main/less:1"))
    page.reload()
    assert (picked(page), "%40" in page.url) == ("loop#2", False)


def test_a_wide_fan_shows_its_largest_first(show):
    users = "".join(f"b{n} = f32[{n}] broadcast(x), dimensions={{}}\n" for n in range(1, 21))
    page = show("e/x", f"ENTRY e {{\nx = f32[] parameter(0)\n{users}}}")
    assert names(page) == {"x", *(f"b{n}" for n in range(17, 21))}
    assert page.text_content(".graph-users text") == "+16"
    page.keyboard.press("Escape")
    corner = box(page, "b17").bounding_box()
    box(page, "x").locator(
        ".graph-box"
    ).click()  # The panel opens, and a second click must still hit the box.
    assert box(page, "b17").bounding_box() == pytest.approx(corner, abs=1)
