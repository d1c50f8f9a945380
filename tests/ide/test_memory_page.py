"""The page, in real Chromium."""

import pytest

from hlo_lsp.base.records import plain
from hlo_lsp.ide.memory.page import page_data, page_html
from tests.support.installed import chromium
from tests.support.modules import checked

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
EDITOR = (
    "window.posted = []; window.acquireVsCodeApi = () => ({postMessage: (message) => posted.push(message)})"
)
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(27, 29, 33)"


def data_of(text):
    result = checked(text)
    return page_data(result, result.document.modules[0], "<i>dump</i>.txt")


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, which must then log no error and load nothing but itself."""
    page, complaints, requests = browser.new_page(), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "memory.html"

    def opened(text=TEXT, in_editor=False):
        path.write_text(page_html(data_of(text)), encoding="utf-8")
        if in_editor:
            page.add_init_script(EDITOR)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert (complaints, requests) == ([], [path.as_uri()])


def names(page):
    return page.locator("#rows .link").all_text_contents()


def picked(page):
    return page.text_content("#picked .link")


def send(page, **message):
    page.evaluate("(data) => void window.dispatchEvent(new MessageEvent('message', {data}))", message)


def chain(length):
    lines = [f"v{n} = f32[8] negate(v{n - 1})" for n in range(1, length)]
    tuple_line = f"t = ({', '.join(['f32[8]'] * 60)}) tuple({', '.join(f'v{n}' for n in range(60))})"
    return "\n".join(["ENTRY e {", "v0 = f32[8] parameter(0)", *lines, tuple_line, "}"])


def test_it_opens_at_the_peak(show):
    page = show()
    assert page.inner_text(".headline") == "Peak in main memory 4 KiB at cut, line 9"
    assert (picked(page), names(page)) == ("cut", ["wide", "cut", "x"])
    assert page.locator("#bars .label :first-child").all_text_contents() == ["wide", "cut", "out", "x"]


def test_the_dumps_text_stays_text(show):
    page = show()
    assert page.locator("#rows .operation").first.text_content() == MARKUP
    assert page.text_content("#file") == "<i>dump</i>.txt"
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


def test_spaces_and_padding(show):
    page = show()
    page.select_option("#space", "5")
    assert page.inner_text(".headline") == "Peak in host memory S(5) 8 B at host, line 11; 512 B with padding"
    assert page.locator("#rows td").all_text_contents()[:3] == ["8 B", "512 B", "host"]


def test_filter_and_groups(show):
    page = show()
    page.fill("#filter", "PARAM")
    assert names(page) == ["x"]
    page.fill("#filter", "")
    page.click("#by-line")
    assert page.locator("#rows td").all_text_contents()[:4] == ["4 KiB", "<b>.py:7", "", "2"]
    page.click("#by-shape")
    assert page.locator("#rows .code").all_text_contents() == ["f32[1024]", "f32[2]", "f32[]"]


def test_a_long_schedule_makes_few_nodes_and_zooms(show):
    page = show(chain(5000))
    assert "no schedule" in page.text_content("#estimate")
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    assert (len(names(page)), page.text_content("#rest")) == (50, "11 more hold 352 B.")
    page.click("#more")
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
