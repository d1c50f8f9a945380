import pytest

from tests.support.installed import chromium

_EDITOR = (
    "window.posted = []; window.acquireVsCodeApi = () => ({postMessage: (message) => posted.push(message)})"
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show_html(browser, tmp_path):
    """Opens a page in real Chromium. It must then log no error, and load nothing but itself."""
    page, complaints, requests = browser.new_page(), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "page.html"

    def opened(html, in_editor):
        path.write_text(html, encoding="utf-8")
        if in_editor:
            page.add_init_script(_EDITOR)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert (complaints, set(requests)) == ([], {path.as_uri()})
