"""What every tab shares, such as search, tables, layout and the address, in real Chromium."""

import gzip
import random
import re

import pytest

import hlo_lsp
from hlo_lsp.base.records import plain
from hlo_lsp.base.wording import size_text, time_text
from hlo_lsp.workspace.uris import file_uri
from tests.support.browsing import (
    FITS,
    MARKUP,
    SHARDED,
    TABS,
    TEXT,
    chain,
    fact,
    live,
    names,
    open_tab,
    selection,
    send,
    table,
    wait_until,
)
from tests.support.pages import page_of, part_of, sheet_of
from tests.support.reports import subject_of
from tests.support.training import step

expect = pytest.importorskip("playwright.sync_api").expect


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
