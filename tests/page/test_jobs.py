"""A user's jobs on the page, from the command to the answer, in real Chromium."""

import re

import pytest

import hlo_lsp
from hlo_lsp.reports.blocks import Paragraph, Table
from tests.support.browsing import LOG, SHARDED, TEXT, fact, live, names, open_tab, selection, table
from tests.support.commands import run
from tests.support.pages import part_of, sheet_of
from tests.support.pass_dumps import write_passes
from tests.support.profiles import gpu, logged, project, xspace
from tests.support.training import step

expect = pytest.importorskip("playwright.sync_api").expect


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
