"""A user's jobs on the page, from the command to the answer, in real Chromium."""

import gzip
import random
import re

import pytest

import hlo_lsp
from hlo_lsp.base.records import plain
from hlo_lsp.base.wording import size_text, time_text
from hlo_lsp.reports.blocks import Paragraph, Table
from hlo_lsp.workspace.uris import file_uri
from tests.support.allocations import scheduled
from tests.support.commands import run
from tests.support.modules import DATA
from tests.support.pages import page_of, part_of, sheet_of
from tests.support.pass_dumps import write_passes
from tests.support.profiles import gpu, logged, project, xspace
from tests.support.reports import subject_of
from tests.support.training import step

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!-- **b** $data &lt;"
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
SHARDED = DATA / "cost" / "sharded" / "module_0020.jit_layers.sm_9.0a_gpu_after_optimizations.txt.gz"
LOG = "RESOURCE_EXHAUSTED: Out of memory while trying to allocate 6144 bytes.\n"
FITS = "[...document.querySelectorAll('html, .table')].every((n) => n.scrollWidth <= n.clientWidth)"
TABS = ("summary", "memory", "allocation", "time", "cost", "instructions")


@pytest.fixture
def command(show_html, tmp_path):
    """Runs one with `--html`, and opens what it wrote."""

    def opened(*words, status=0):
        assert run(*words, "--html", tmp_path / "out.html").returncode == status
        return show_html((tmp_path / "out.html").read_text(encoding="utf-8"))

    return opened


def written(path, text):
    path.write_text(text)
    return path


def chain(length):
    lines = (f"v{n} = f32[8] negate(v{n - 1})" for n in range(1, length))
    return "\n".join(["ENTRY e {", "v0 = f32[8] parameter(0)", *lines, "}"])


def open_tab(page):
    return page.get_attribute("#tabs [aria-current]", "id").removeprefix("tab-")


def selection(page):
    return page.text_content("#selection h2") if page.is_visible("#selection") else None


def fact(page, label):
    return page.locator(f'#selection dt:text-is("{label}") + dd')


def table(page, title):
    return page.locator(".view:visible .table", has=page.locator("h2", has_text=title))


def names(rows):
    return rows.locator("tbody:not(.pinned) td.name a").all_text_contents()


def live(page):
    return page.text_content("#live h2 a"), names(page.locator("#live"))


def wait_until(page, condition):
    """Playwright's own way needs `eval`, which the page forbids."""
    page.evaluate(f"""async () => {{
        for (let frames = 0; !({condition}); frames++) {{
            if (frames > 300) throw Error("It never came true");
            await new Promise(requestAnimationFrame);
        }}
    }}""")


def send(page, **message):
    page.evaluate("(data) => void window.dispatchEvent(new MessageEvent('message', {data}))", message)


def test_why_it_ran_out_of_memory_and_which_python_line_to_change(command, tmp_path):
    dump, log = written(tmp_path / "a.hlo", step()), written(tmp_path / "train.log", LOG)
    page = command("memory", dump, "--limit", "8KiB", "--log", log, status=1)
    assert open_tab(page) == "memory"
    page.click("#tab-summary")
    expect(page.locator(".answer.bad")).to_have_text("Does not fit")
    expect(page.locator(".failure")).to_contain_text(
        "Out of memory in train.log, line 1: an allocation of 6 KiB"
    )
    page.locator(".leads li", has_text="any other line").get_by_text("model.py:12").click()
    assert {"both", "scores"} <= set(names(table(page, "model.py:12")))
    page.get_by_role("link", name="scores").click()
    expect(page.locator("#selection pre")).to_contain_text("scores = f32[2,256] broadcast(x)")
    expect(fact(page, "Python")).to_contain_text("model.py:12")
    expect(fact(page, "Buffer")).to_contain_text(re.compile(r"2 KiB, steps \d+.\d+.*live at the peak, saved"))
    page.click("#tab-memory")
    expect(page.locator("#live tr.selected")).to_contain_text("scores")
    page.click("#tab-summary")
    page.select_option("[aria-label=Device]", "H100")
    expect(page.locator(".answer.good")).to_have_text("Fits")


def test_what_is_slow_in_a_profile_and_a_link_to_it(command, tmp_path):
    page = command("time", project(tmp_path))
    assert open_tab(page) == "time"
    page.click("#tab-summary")
    assert page.locator(".answer").all_text_contents() == ["Fits", "1 ms measured"]
    expect(page.locator(".leads")).to_contain_text("The device waits for the all-reduce in psum.5")
    page.locator(".leads li").first.get_by_role("link", name="sort.2").click()
    expect(fact(page, "Time")).to_contain_text("600 µs in a step (60.0%), measured")
    for tab, title in (("time", "Slowest"), ("time", "By Python line"), ("cost", "Costliest")):
        page.click(f"#tab-{tab}")
        expect(table(page, title).locator("tr.selected")).to_contain_text("model.py:4")
    fact(page, "Operands").get_by_role("link").first.click()
    assert selection(page) == "dot.1"

    address = page.url
    page.go_back()
    assert (open_tab(page), selection(page)) == ("cost", "sort.2")
    page.go_back()
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert (open_tab(page), selection(page)) == ("time", "sort.2")
    page.goto(address)
    expect(page.locator("#selection h2")).to_have_text("dot.1")
    page.keyboard.press("Escape")
    assert selection(page) is None


@pytest.mark.parametrize(
    ("report", "tab"), [(name, name) for name in ("memory", "time", "cost")] + [("analyze", "allocation")]
)
def test_a_tab_says_all_that_the_terminal_does(command, report, tab):
    page = command(report, SHARDED)
    assert open_tab(page) == tab
    shown = page.text_content(".view:visible")
    blocks = list(getattr(hlo_lsp.load(SHARDED), report)()._blocks())
    sentences = [each.text for block in blocks if isinstance(block, Paragraph) for each in block.sentences]
    assert [each for each in sentences if each not in shown] == []
    # The script words some tables itself. Those of memory are one, which groups its rows on request.
    for block in (each for each in blocks if isinstance(each, Table) and each.columns and each.title):
        by = {"Live at the peak": "Buffers", "By scope and phase": "Scopes", "By Python line": "Python lines"}
        if is_live := report == "memory" and block.title in by:
            page.get_by_role("button", name=by[block.title], exact=True).click()
        row = (page.locator("#live") if is_live else table(page, block.title)).locator("tbody tr").first
        cells = (
            each.texts[0] for each in block.columns if each.heading != "line" and "%" not in each.texts[0]
        )
        assert [each for each in cells if each.strip("()…") not in row.text_content()] == []


def test_a_small_module_gets_advice_unasked():
    body = "x = f32[4096] parameter(0)\n ROOT y = f32[4096] negate(x)"
    text = f"HloModule m, is_scheduled=true\nENTRY e {{ {body} }}"
    (saved, basis, blocks), *_ = part_of(sheet_of(text), "fit")["leads"]
    assert (saved, basis, "Donate" in str(blocks)) == (16384, "saved, by our estimate", True)


def test_a_log_alone(command, tmp_path):
    page = command("memory", written(tmp_path / "train.log", LOG))
    assert page.locator("#tabs a").all_text_contents() == ["Memory"]
    expect(page.locator(".view")).to_contain_text("an allocation of 6 KiB failed")


def test_a_profile_alone(command, tmp_path):
    page = command("time", logged(tmp_path / "logs", xspace(gpu())))
    expect(page.locator(".view")).to_contain_text("A step takes 1 ms")
    expect(table(page, "Slowest").locator("tbody tr").first).to_contain_text("sort.2")


def test_a_history(command, tmp_path):
    page = command("history", write_passes(tmp_path / "passes")[0].parent)
    page.fill(".filter", "dce")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_run(jaxlib, command, tmp_path):
    page = command(
        "run",
        written(tmp_path / "a.hlo", "ENTRY e { z = f32[] constant(0)\n ROOT q = f32[] divide(z, z) }"),
        "--find-nan",
        status=1,
    )
    assert open_tab(page) == "run"
    page.locator(".view p", has_text="The first NaN").get_by_role("link").click()
    expect(page.locator("#selection pre")).to_have_text("ROOT q = f32[] divide(z, z)")


def test_the_options_hold(command, tmp_path):
    page = command("memory", written(tmp_path / "a.hlo", TEXT), "--space", 5, "--top", 1)
    assert live(page) == ("host", ["host"])
    page.select_option("[aria-label='Memory space']:visible", "0")
    assert live(page) == ("cut", ["wide"])


def test_search(show_html):
    page = show_html(page_of(step()))
    for query, found in (
        ("RESID", {"residuals"}),
        ("%hidden", {"hidden"}),
        ("body/i", {"i"}),
        ("tanh", {"hidden"}),
        ("f32[3,256] opcode:broadcast", {"logged"}),
        ("attention forward", {"scores", "logged"}),
        ("model.py:13", {"logged"}),
        ("model.py:1", set()),
        ("in:test", {"tested", "go"}),
        ("(", {"state", "next", "tested", "initial", "loop", "result"}),
    ):
        page.fill("#search", query)
        assert (query, set(names(page.locator("#view-instructions")))) == (query, found)
    page.go_back()  # Typing is one step of the history.
    assert (open_tab(page), page.input_value("#search")) == ("memory", "")
    page.click("#title")
    page.keyboard.type("/row")
    page.keyboard.press("Enter")  # The exact name comes before `rows`.
    assert (selection(page), fact(page, "Runs inside").get_by_role("link").inner_text()) == ("row", "filled")


def test_a_table_sorts_filters_and_opens_its_other_rows(show_html):
    page = show_html(page_of(chain(230), "cost"))
    rows = table(page, "Costliest")
    expect(rows.locator(".ranking")).to_have_text("229 rows, ranked by the largest share of FLOPs or bytes")
    rows.get_by_role("button", name="name", exact=True).click()
    assert names(rows) == [f"v{n}" for n in range(1, 11)]
    page.keyboard.press("Enter")
    rows.get_by_role("button", name="and 219 more").click()
    rows.get_by_role("button", name="and 179 more").click()
    assert names(rows) == [f"v{n}" for n in range(179, 129, -1)]
    rows.get_by_role("link", name="v140").click()
    rows.get_by_role("button", name="show fewer").click()
    assert rows.locator(".pinned").inner_text().startswith("The selection is in row 90")
    rows.locator(".filter").fill("V11")
    expect(page).to_have_url(re.compile("V11"))
    page.reload()
    expect(rows.locator(".ranking")).to_have_text("11 of 229 rows, ranked by “name”, Z to A")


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


@pytest.mark.parametrize("width", [640, 1280])
def test_nothing_overflows_or_is_dropped_and_the_keys_scroll(show_html, width):
    page = show_html(page_of(gzip.decompress(SHARDED.read_bytes()).decode()))
    page.set_viewport_size({"width": width, "height": 500})
    page.click("#live td a")
    for tab in TABS:
        page.click(f"#tab-{tab}")
        wait_until(page, FITS)
    page.click("#tab-memory")
    assert {"shape", "python"} <= set(page.locator("#live th button:visible").all_text_contents())
    page.focus(".live-chart")
    top = page.evaluate("scrollY")
    page.keyboard.press("PageDown")
    wait_until(page, f"scrollY > {top + 100}")
    page.keyboard.press("End")
    wait_until(page, "scrollY + innerHeight > document.documentElement.scrollHeight - 2")


def test_themes(show_html):
    page = show_html(page_of(TEXT))
    for system, theme, is_dark in (
        ("light", "", False),
        ("dark", "", True),
        ("light", "vscode-dark", True),
        ("dark", "vscode-high-contrast vscode-high-contrast-light", False),
    ):
        page.emulate_media(color_scheme=system)
        page.evaluate("(theme) => { document.body.className = theme }", theme)
        expect(page.locator("body")).to_have_css(
            "background-color", "rgb(27, 29, 33)" if is_dark else "rgb(255, 255, 255)"
        )


def test_users_text_stays_text_and_a_bad_address_does_no_harm(show_html):
    page = show_html(page_of(subject_of(TEXT, file_uri("/<i>dump.txt"))))
    page.click("#live td a:text('wide')")
    assert (fact(page, "op_name").text_content(), page.text_content("#subtitle")) == (MARKUP, "<i>dump.txt")
    keys = [
        "at",
        "at.step",
        "space",
        "steps",
        "by",
        "colours",
        "q",
        "top",
        "device",
        "sheet",
        "live.sort",
        "live.from",
        "live.filter",
    ]
    for value in ("<b>", "constructor", "-9", "1e99"):
        for tab in TABS:
            page.evaluate("(next) => go(next)", dict.fromkeys(keys, value) | {"tab": tab})
    assert page.evaluate("[window.ran, document.querySelectorAll('img, b, i').length]") == [None, 0]


def test_a_page_has_nothing_of_a_source_file_but_its_instructions():
    source = (
        'int secret;\nauto text = R"(\nHloModule m\nENTRY e { ROOT x = f32[] constant(1) }\n)"; // secret\n'
    )
    assert part_of(sheet_of(subject_of(source, "file:///a_test.cc")), "texts") == [
        "ROOT x = f32[] constant(1)"
    ]


def test_a_nul_in_an_instruction_does_not_shift_the_texts_of_others():
    text = 'ENTRY e {\nx = f32[] parameter(0), metadata={op_name="é\0"}\nROOT y = f32[] abs(x)\n}'
    assert part_of(sheet_of(text), "texts") == text.replace("\0", "\ufffd").splitlines(True)[1:3]


def test_it_follows_an_editors_cursor_and_edits_and_leads_back(show_html):
    page = show_html(page_of(TEXT), in_editor=True)
    page.click("#live td a:text('wide')")
    send(page, type="cursor", line=7)  # The editor's echo.
    assert (live(page)[0], page.evaluate("posted")) == ("cut", [{"type": "reveal", "line": 7}])
    for line, name in ((6, "x"), (3, "cut"), (9, "out"), (0, "out")):
        send(page, type="cursor", line=line)
        expect(page.locator("#live h2 a")).to_have_text(name)
    send(
        page,
        type="data",
        data=plain(sheet_of(TEXT.replace("1024", "2048").replace("  cut", "  n = f32[] abs(x)\n  cut"))),
    )
    expect(page.locator(".lead")).to_contain_text("Peak of device memory: 8 KiB")
    assert live(page)[0] == "out"


def test_two_pages_in_a_notebook_keep_apart(show_html):
    cells = (hlo_lsp.load(text).memory()._repr_html_() for text in (TEXT, step()))
    page = show_html(f"<body data-ready>{''.join(cells)}")
    first, second = (page.frame_locator("iframe").nth(number) for number in range(2))
    first.locator("#live td a:text('wide')").click()
    first.locator("#selection dd a:text('x')").click()
    first.get_by_title("Back").click()
    expect(first.locator("#selection h2")).to_have_text("wide")
    expect(second.locator("#title")).to_have_text("jit_step")
    assert (second.locator("#selection").is_hidden(), "#" in page.url) == (True, False)


def test_the_panel_has_the_hovers_formula_and_says_what_is_dead(show_html):
    text = """ENTRY e {
      x = f32[4,4] parameter(0)
      spare = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      ROOT y = f32[4,4] negate(x)
    }"""
    page = show_html(page_of(text))
    page.fill("#search", "spare")
    page.keyboard.press("Enter")
    expect(fact(page, "Findings")).to_contain_text("'spare' is never used")
    expect(fact(page, "Formula").locator("code")).to_contain_text("spare[i,j] = sum(")


@pytest.mark.parametrize(("scope", "colours"), [("", "python"), ("mlp/", "scope")])
def test_memory_is_coloured_by_python_lines_where_scopes_say_little(show_html, scope, colours):
    source = f'op_name="jit(f)/jvp()/{scope}neg" source_file="/a.py" source_line=7'
    page = show_html(page_of(TEXT.replace(METADATA, source)))
    assert page.input_value('select[aria-label="Colours"]:visible') == colours


def test_amounts_are_rounded_as_the_terminal_rounds_them(show_html):
    numbers = [0, 1125, 1135, 1280, 1792, 2**25 - 3 * 2**18, 201 * 2**9, 1234567]
    worded = show_html(page_of(TEXT)).evaluate(
        "all => all.map((n) => [sizeText(n), timeText(n), numberText(n)])", numbers
    )
    assert worded == [[size_text(each), time_text(each), f"{each:,}"] for each in numbers]


def test_a_large_program_is_drawn_in_turn_and_says_what_it_leaves_out(show_html):
    text = chain(5001).replace("negate(v0)", "all-gather(v0), dimensions={0}")
    page = show_html(page_of(f"HloModule m, is_scheduled=true\n{text}"))
    page.click("#tab-time")  # The memory tab is left before its tables' turn.
    expect(page.locator("#view-time [aria-busy]")).to_have_count(0)
    page.click("#tab-summary")
    expect(page.locator("#view-summary")).to_contain_text("hlo-lsp memory --advice")
    page.click("#tab-memory")
    expect(page.locator("#live tbody").first).to_contain_text("v0")
    page.fill("#search", "v1")
    page.keyboard.press("Enter")
    expect(fact(page, "Formula")).to_contain_text("hover in an editor")
    page.wait_for_url(re.compile("at=e/v1"))
    page.go_back()
    expect(page.locator("#selection")).to_be_hidden()


def test_a_large_programs_text_follows_its_first_picture(show_html):
    noise = random.Random(0).randbytes(120_000).hex()
    lines = (f'c{n} = f32[] constant(0), metadata={{op_name="{noise[n::30]}"}}' for n in range(30))
    page = show_html(page_of("\n".join(["ENTRY e {", *lines, "}"])))
    page.fill("#search", "c17")
    page.keyboard.press("Enter")
    expect(page.locator("#selection pre")).to_contain_text("c17 = f32[] constant(0)")
