"""The page, in real Chromium."""

import pytest

from hlo_lsp.base.records import plain
from hlo_lsp.reports.memory.page import page_data, page_html
from hlo_lsp.workspace.uris import file_uri
from tests.support.allocations import scheduled
from tests.support.reports import subject_of
from tests.support.training import step

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!-- **b** [l](x) $data &lt;"
METADATA = f'op_name="{MARKUP}" source_file="/<b>.py" source_line=7'
TEXT = f"""HloModule m, is_scheduled=true
fused {{
  p = f32[1024] parameter(0)
  ROOT head = f32[2] slice(p), slice={{[0:2]}}
}}
ENTRY e {{
  x = f32[] parameter(0)
  wide = f32[1024] broadcast(x), dimensions={{}}, metadata={{{METADATA}}}
  cut = f32[2] fusion(wide), kind=kLoop, calls=fused
  out = f32[2] negate(cut)
  ROOT host = f32[2]{{0:T(128)S(5)}} copy(out)
}}
"""
PADDED = """HloModule m, is_scheduled=true
ENTRY e {
  wide = f32[1024]{0} iota(), iota_dimension=0
  one = f32[1]{0} slice(wide), slice={[0:1]}
  ROOT column = f32[16,1]{1,0:T(8,128)} broadcast(one), dimensions={1}
}
"""
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(27, 29, 33)"


def data_of(text, space=None):
    return page_data(subject_of(text, file_uri("/<i>dump.txt")), space=space)


@pytest.fixture
def show(show_html):
    return lambda text=TEXT, in_editor=False: show_html(page_html(data_of(text)), in_editor)


def headline(page):
    lines = page.locator("#summary p:has(#peak), #summary p:has(#peak) + p").all_text_contents()
    return tuple(text.partition(", ")[0] for text in lines)


def names(page):
    return page.locator("#rows .link").all_text_contents()


def picked(page):
    return page.text_content("#picked .link")


def bars(page):
    return page.locator("#bars .label :first-child").all_text_contents()


def cells(page, heading):
    number = page.locator("#live thead th").all_text_contents().index(heading) + 1
    return page.locator(f"#rows td:nth-child({number})").all_text_contents()


def legend(page):
    columns = (page.locator(f"#legend .{part}").all_text_contents() for part in ("key", "quiet"))
    return dict(zip(*columns, strict=True))


def chart_colours(page):
    """It reads a copy, since Chromium warns of a canvas that is read twice."""
    return page.evaluate("""() => {
        const chart = document.getElementById("chart");
        const { width, height } = chart;
        const pen = new OffscreenCanvas(width, height).getContext("2d");
        pen.drawImage(chart, 0, 0);
        const pixels = new Set(new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer));
        return [...pixels].map((n) => `rgb(${n & 255}, ${(n >> 8) & 255}, ${(n >> 16) & 255})`);
    }""")


def send(page, **message):
    page.evaluate("(data) => void window.dispatchEvent(new MessageEvent('message', {data}))", message)


def chain(length):
    lines = [f"v{n} = f32[8] negate(v{n - 1})" for n in range(1, length)]
    tuple_line = f"t = ({', '.join(['f32[8]'] * 60)}) tuple({', '.join(f'v{n}' for n in range(60))})"
    return "\n".join(["ENTRY e {", "v0 = f32[8] parameter(0)", *lines, tuple_line, "}"])


def test_it_opens_at_the_peak(show):
    page = show()
    assert headline(page) == ("Peak of device memory: 4 KiB (4,108 bytes)", "at cut on line 9")
    assert (picked(page), names(page)) == ("cut", ["wide", "cut", "x"])
    assert bars(page) == ["wide", "cut", "out", "x"]


def test_the_dumps_text_stays_text(show):
    page = show()
    assert page.locator("#rows .operation").first.text_content() == MARKUP
    assert page.text_content("#file") == "<i>dump.txt"
    page.click("#by-line")
    assert "<b>.py:7" in page.text_content("#rows")
    assert page.evaluate("[window.ran, document.querySelectorAll('img, b, i, a').length]") == [None, 0]


def test_the_keyboard_picks_a_step(show):
    page = show()
    page.focus("#chart")
    for key, name in (
        ("ArrowRight", "out"),
        ("Home", "x"),
        ("ArrowLeft", "x"),
        ("End", "host"),
        ("p", "cut"),
    ):
        page.keyboard.press(key)
        assert picked(page) == name
    assert page.get_attribute("#chart", "aria-valuetext") == "Step 2, cut: 4 KiB in 3 buffers"
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # On the first bar.
    assert (picked(page), names(page)) == ("wide", ["wide", "x"])


def test_keys_need_no_focus_and_no_lower_case(show):
    page = show()
    page.keyboard.press("ArrowRight")
    assert picked(page) == "out"
    page.click("#by-shape")
    page.keyboard.press("P")
    assert picked(page) == "cut"
    page.keyboard.press("ArrowLeft")
    page.type("#filter", "p-")
    assert (picked(page), page.input_value("#filter")) == ("wide", "p-")


def test_each_space_has_its_own_peak(show):
    page = show()
    page.select_option("#space", "5")
    assert headline(page) == ("Peak of host memory S(5): 512 B", "at host on line 11")
    assert [cells(page, heading) for heading in ("Size", "Padding", "Buffer")] == [
        ["512 B"],
        ["504 B"],
        ["host"],
    ]


def test_the_headline_and_its_padding_are_of_one_step(show):
    page = show(PADDED)
    assert headline(page) == ("Peak of device memory: 8 KiB (8,196 bytes)", "at one on line 4")
    assert "7.9 KiB (99%) is padding" in page.inner_text("#summary")
    assert "Dimension 1 is padded from 1 to 128 to fill tiles of 8x128." in page.inner_text("#savings")
    assert (bars(page)[0], legend(page)["without padding"]) == ("column", "68 B")


def test_after_back_the_controls_and_the_content_agree(show):
    page = show(step(("f32[3,256] negate", "f32[3,256]{1,0:S(1)} negate")))
    before = page.inner_text("main")
    page.select_option("#space", "1")
    page.select_option("#colours", "kind")
    page.uncheck("#with-parameters")
    page.fill("#filter", "loss")
    page.goto("about:blank")
    page.go_back()
    page.evaluate("new Promise((done) => setTimeout(done, 100))")  # Controls are restored after the load.
    assert page.inner_text("main") == before
    assert [page.input_value(each) for each in ("#space", "#colours", "#filter")] == ["0,1", "scope", ""]
    assert page.is_checked("#with-parameters")


def test_filter_and_groups(show):
    page = show()
    page.fill("#filter", "PARAM")
    assert names(page) == ["x"]
    page.fill("#filter", "")
    page.click("#by-line")
    assert [cells(page, heading)[0] for heading in ("Size", "Python", "Buffers")] == [
        "4 KiB",
        "<b>.py:7",
        "2",
    ]
    page.click("#by-shape")
    assert cells(page, "Shape") == ["f32[1024]", "f32[2]", "f32[]"]


def test_a_filtered_table_has_its_own_total(show):
    page = show(step())
    page.fill("#filter", "saved")
    assert page.inner_text("#picked").endswith(
        ": 6 KiB (6,144 bytes) in 2 of 8 buffers, 37.5% of what is live"
    )


def test_rows_have_exact_bytes_and_shares(show):
    page = show()
    assert (cells(page, "Bytes"), cells(page, "Share")) == (["4,096", "8", "4"], ["99.7%", "0.2%", "0.1%"])


def test_columns_sort(show):
    page = show()
    for heading, order, direction in (
        ("Size", ["x", "cut", "wide"], "ascending"),
        ("Buffer", ["cut", "wide", "x"], "ascending"),
        ("Buffer", ["x", "wide", "cut"], "descending"),
        ("Steps", ["cut", "wide", "x"], "descending"),
    ):
        page.locator("#live thead").get_by_role("button", name=heading).click()
        assert (names(page), page.get_attribute("#live th[aria-sort]", "aria-sort")) == (order, direction)
    page.keyboard.press("Enter")
    assert names(page) == ["x", "wide", "cut"]


@pytest.mark.parametrize("width", [480, 640, 810, 960])
def test_the_python_line_is_in_sight_at_half_width(show, width):
    shape = "f32[6,256]{1,0:T(8,128)(2,1)} concatenate"
    page = show(
        step(("f32[6,256] concatenate", shape), ("both", "bitcast_dynamic-update-slice_fusion.clone.18"))
    )
    page.set_viewport_size({"width": width, "height": 900})
    box = page.locator("td.python span").first.bounding_box()
    assert box["x"] + box["width"] <= page.locator(".scroller").first.evaluate("(node) => node.clientWidth")


def test_the_largest_buffers_are_the_largest(show):
    lines = [
        "weights = f32[4096] parameter(0)",
        *(f"early{n} = f32[1024] slice(weights), slice={{[0:1024]}}" for n in range(12)),
        *(f"tiny{n} = f32[2] iota(), iota_dimension=0" for n in range(12)),
        "top = f32[2048] iota(), iota_dimension=0",
        f"all = ({', '.join(['f32[2]'] * 12)}) tuple({', '.join(f'tiny{n}' for n in range(12))})",
    ]
    page = show("\n".join(["ENTRY e {", *lines, "}"]))
    assert bars(page) == ["weights", "top", *(f"early{n}" for n in range(10))]


@pytest.mark.parametrize(
    ("size", "labels"),
    [(971, ["256 MiB", "512 MiB", "768 MiB"]), (1100, ["256 MiB", "512 MiB", "768 MiB", "1 GiB"])],
)
def test_the_axis_has_round_steps(show, size, labels):
    page = show(f"ENTRY e {{ ROOT x = u8[{size},1048576] parameter(0) }}")
    drawn = page.evaluate("""() => {
        const texts = [];
        CanvasRenderingContext2D.prototype.fillText = (text) => texts.push(text);
        document.getElementById("to-peak").click();
        return texts;
    }""")
    assert drawn[: drawn.index("step")] == ["0", *labels]


def test_a_borrowed_line_keeps_its_mark(show):
    page = show()
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    assert cells(page, "Python")[0] == "~<b>.py:7"
    assert "~<b>.py:7" in page.locator("#bars button").nth(1).get_attribute("title")
    page.click("#by-line")
    assert cells(page, "Python")[0] == "~<b>.py:7"


def test_colours_go_by_scope_phase_or_kind(show):
    page = show(step())
    assert legend(page).items() >= {"attention, forward": "2 KiB", "mlp, forward": "4 KiB"}.items()
    assert cells(page, "Notes")[:2] == ["", "saved, stacked"]
    for label in ("mlp, forward", "attention, backward"):
        swatches = page.locator(f'#legend [title="{label}"] .swatch, #rows .swatch[title="{label}"]')
        (colour,) = set(
            swatches.evaluate_all("(all) => all.map((one) => getComputedStyle(one).backgroundColor)")
        )
        assert colour in chart_colours(page)
    page.select_option("#colours", "phase")
    assert legend(page).items() >= {"saved for backward": "6 KiB", "backward": "6 KiB"}.items()
    page.click("#by-scope")
    assert cells(page, "Scope and phase")[:2] == ["attention, backward", "mlp, forward"]
    assert cells(page, "Saved")[:2] == ["", "4 KiB"]


def test_without_scopes_the_colours_go_by_kind(show):
    page = show(PADDED)
    assert (page.is_hidden("#colours"), page.is_hidden("#by-scope"), "outputs" in legend(page)) == (True,) * 3


def test_it_opens_on_the_space_that_is_asked_for(show_html):
    page = show_html(page_html(data_of(TEXT, space=5)), False)
    assert (page.input_value("#space"), names(page)) == ("5", ["host"])


def test_a_gpus_spaces_are_shown_together_and_apart(show):
    page = show(
        PADDED.replace(":T(8,128)", "")
        .replace("f32[1]{0} slice", "f32[1]{0:S(7)} slice")
        .replace("16,1", "2,1")
    )
    assert page.locator("#space option").all_text_contents() == [
        "device memory",
        "main memory",
        "memory space S(7)",
    ]
    assert names(page) == ["wide", "column", "one"]


def test_a_table_of_another_report_sorts_links_and_shows_more(show):
    page = show(chain(70))
    table = page.locator("#cost .block").first
    assert (table.locator("tbody tr").count(), table.locator("p .quiet").inner_text()) == (10, "and 60 more")
    table.get_by_role("button", name="Show more").click()
    table.get_by_role("button", name="line").click()
    assert table.locator(".link").all_text_contents()[:3] == ["t", "v69", "v68"]
    table.get_by_role("button", name="v68").click()
    assert picked(page) == "v68"


def test_a_long_schedule_makes_few_nodes_and_zooms(show):
    page = show(chain(5000))
    assert "no schedule" in page.text_content("#summary .note")
    assert page.evaluate("document.querySelectorAll('*').length") < 1400
    assert (len(names(page)), page.text_content("#live p .quiet")) == (50, "11 more hold 352 B.")
    page.click("#live p button")
    assert len(names(page)) == 61
    for _ in range(5):
        page.click("#zoom-in")
    page.click("#chart", position={"x": 275, "y": 50})  # Just right of the axis.
    assert picked(page) == "v4993"


def test_clicks_jump_to_the_editor(show):
    page = show(in_editor=True)
    page.click("#rows .link")
    send(page, type="cursor", line=7)  # The editor's echo.
    assert picked(page) == "cut"
    page.click("#chart", position={"x": page.locator("#chart").bounding_box()["width"] - 2, "y": 50})
    assert page.evaluate("posted") == [{"type": "reveal", "line": 7}, {"type": "reveal", "line": 10}]


def test_it_follows_the_cursor_and_edits(show):
    page = show(in_editor=True)
    for line, name in ((6, "x"), (3, "cut"), (9, "out"), (0, "out")):
        send(page, type="cursor", line=line)
        assert picked(page) == name
    send(
        page,
        type="data",
        data=plain(data_of(TEXT.replace("1024", "2048").replace("  cut", "  n = f32[] abs(x)\n  cut"))),
    )
    assert (page.text_content("#peak"), picked(page)) == ("8 KiB", "out")


@pytest.mark.parametrize(
    ("system", "theme", "paper"),
    [
        ("light", "", LIGHT),
        ("dark", "", DARK),
        ("light", "vscode-dark", DARK),
        ("dark", "vscode-light", LIGHT),
        ("dark", "vscode-high-contrast vscode-high-contrast-light", LIGHT),
    ],
)
def test_themes(show, system, theme, paper):
    page = show()
    page.emulate_media(color_scheme=system)
    page.evaluate("(theme) => { document.body.className = theme }", theme)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper


def test_the_map_shows_where_buffers_lie_and_what_gaps_cost(show):
    body = "x = a[2] make()\n y = a[2] make(x)\n z = a[3] make(y)\n ROOT out = a[1] make(z)"
    page = show(scheduled(body, ":T(128)"))
    assert page.inner_text("#map-note").startswith("Our estimate")
    assert page.inner_text("#map-note").endswith("cost 128 KiB.")
    box = page.locator("#map").bounding_box()
    page.hover("#map", position={"x": box["width"] - 5, "y": 30})
    title = page.get_attribute("#map", "title")
    assert (title.split()[0], "offset 262,144, steps 2\u20133" in title) == ("z", True)


def test_a_module_without_a_schedule_has_no_map(show):
    assert show(chain(70)).locator("#map-section").is_hidden()
