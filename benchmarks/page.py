"""python -m benchmarks.page [FILE]: how soon Chromium has opened the page and answered a click.

In each tab it clicks every button, picks every choice, and clicks the first links and the pictures. A time
runs until the next frame is drawn. The main thread's processor time also holds on a busy machine. A large
program's tables and pictures follow in frames of their own, so those are timed too.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import modules
from tests.support.installed import chromium

_OPENINGS = 9
_WATCH = """
    addEventListener("error", (event) => (window.failure = event.error));
    addEventListener("unhandledrejection", (event) => (window.failure = event.reason));
"""
_CHECK = "if (window.failure) throw failure;"
_DRAWN = f"await new Promise((done) => requestAnimationFrame(() => setTimeout(done))); {_CHECK}"
_OPENED = f"""async () => {{
    while (!("ready" in document.body.dataset || window.failure)) {{
        await new Promise((done) => setTimeout(done, 5));
    }}
    {_DRAWN}
    return performance.now();
}}"""
_SETTLED = f"""async () => {{
    let longest = 0;
    while (document.querySelector(".view:not([hidden]) [aria-busy], #selection[aria-busy]")) {{
        const start = performance.now();
        {_DRAWN}
        longest = Math.max(longest, performance.now() - start);
    }}
    return [performance.now(), longest];
}}"""
_FIND = f"""async ([selector, number]) => {{
    window.node = [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility())[number];
    if (!node) return null;
    node.scrollIntoView({{ block: "nearest" }});
    {_DRAWN}
    return (node.ariaLabel || node.textContent || node.tagName).slice(0, 30);
}}"""
_ACT = f"""async (value) => {{
    const {{ x, y, width, height }} = node.getBoundingClientRect();
    const start = performance.now();
    if (node.matches("select, [type=search]")) {{
        node.value = value ?? node.options[(node.selectedIndex + 1) % node.length].value;
        for (const type of ["input", "change"]) node.dispatchEvent(new Event(type));
    }} else {{
        const where = {{ clientX: x + width / 2, clientY: y + height / 2, bubbles: true, cancelable: true }};
        node.dispatchEvent(new MouseEvent("click", where));
    }}
    {_DRAWN}
    const answered = performance.now();
    {_DRAWN}
    return [answered - start, performance.now() - answered];
}}"""
# What to click in a tab, and how many of them at most.
_KINDS = {
    "sort": ("button.sort", 200),
    "open more rows": (".rest button:first-of-type", 20),
    "another button": ("button:not(.sort, .more)", 40),
    "a choice": ("select", 10),
    "a picture": (":is(canvas, svg)", 6),
    "a box of the graph, or its button": (":is(.graph-box, .graph-pill)", 20),
    "select a name": ("a.name", 6),
}


class _Tab:
    def __init__(self, browser) -> None:
        self.page = browser.new_page(viewport={"width": 1280, "height": 800})
        self.page.add_init_script(_WATCH)
        self.later_frames: list[tuple[str, tuple[float, float, str]]] = []
        self._session = self.page.context.new_cdp_session(self.page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def _busy_ms(self) -> float:
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    def open(self, path: Path) -> tuple[float, float]:
        self.page.goto(path.as_uri())
        return self.page.evaluate(_OPENED), self._busy_ms()

    def settle(self, after: str) -> float:
        """When the rest of the tab was drawn."""
        end, longest = self.page.evaluate(_SETTLED)
        self.later_frames.append((f"after {after}", (longest, 0, "")))
        return end

    def act(
        self, selector: str, number: int = 0, value: str | None = None
    ) -> tuple[float, float, str] | None:
        if not (what := self.page.evaluate(_FIND, [selector, number])):
            return None
        before = self._busy_ms()
        answer, next_frame = self.page.evaluate(_ACT, value)
        self.later_frames.append((f"after {what}", (next_frame, 0, "")))
        return answer, self._busy_ms() - before, what


def _clicks(tab: _Tab) -> Iterator[tuple[str, str, tuple[float, float, str] | None]]:
    for name in tab.page.locator("#tabs a").evaluate_all("(all) => all.map((each) => each.id.slice(4))"):
        yield "open a tab", name, tab.act(f"#tab-{name}")
        tab.settle(name)
        for kind, (selector, most) in _KINDS.items():
            for number in range(most):
                if not (done := tab.act(f"#view-{name} {selector}", number)):
                    break
                yield kind, name, done
        for number in range(tab.page.locator(f"#view-{name} .filter").count()):
            for text in ("add", ""):
                yield "filter", name, tab.act(f"#view-{name} .filter", number, text)
    for query in ("a", "add.1", "f32[", "mlp", ".py:12", ""):
        yield "search", query, tab.act("#search", 0, query)


def _opening(browser, path: Path) -> list[float]:
    times = []
    for _ in range(_OPENINGS):
        tab = _Tab(browser)
        times.append((*tab.open(path), tab.settle("opening")))
        tab.page.close()
    return list(map(median, zip(*times, strict=True)))


def _written(dump: Path, page: Path) -> Path:
    command = [sys.executable, "-m", "hlo_lsp", "memory", dump, "--html", page]
    subprocess.run(command, stdout=subprocess.DEVNULL)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.page", description="Prints a Markdown table.")
    parser.add_argument("file", nargs="?", type=Path, help="a dump; generated if left out")
    given = parser.parse_args().file
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder, dumps = Path(name), Path(name, "dumps")
        dumps.mkdir()
        (dumps / "large.hlo").write_text(given.read_text() if given else modules.small_computations(40_000))
        (dumps / "small.hlo").write_text("HloModule small\nENTRY e { ROOT x = pred[] parameter(0) }\n")
        full, index = (
            _written(dumps / "large.hlo", folder / "full.html"),
            _written(dumps, folder / "index.html"),
        )
        empty = folder / "empty.html"
        empty.write_text("<!DOCTYPE html><body data-ready><button>Nothing</button>")
        print("| | times | median, ms | slowest, ms | main thread at most, ms | the slowest is |")
        print("|---" * 6 + "|")
        for what, path in (("an empty page", empty), (f"the page, {full.stat().st_size / 1e6:.1f} MB", full)):
            wall, busy, whole = _opening(browser, path)
            rest = f"all is drawn after {whole:.0f}" if path is full else ""
            print(f"| open {what} | {_OPENINGS} | {wall:.0f} | | {busy:.0f} (median) | {rest} |", flush=True)
        tab = _Tab(browser)
        tab.open(empty)
        rows = {"click on an empty page": [("", tab.act("button")) for _ in range(20)]}
        rows["go from an index to the program"] = []
        for _ in range(_OPENINGS):
            tab.open(index)
            rows["go from an index to the program"].append(("", tab.act("#views tbody a")))
        tab.open(full)
        tab.settle("opening")
        for kind, where, done in _clicks(tab):
            rows.setdefault(kind, []).extend([(where, done)] if done else [])
        rows["a frame after the answer"] = tab.later_frames
        for kind, own in rows.items():
            walls = [wall for _, (wall, _, _) in own]
            where, (slowest, _, what) = max(own, key=lambda each: each[1][0])
            busiest = max(busy for _, (_, busy, _) in own)
            figures = f"{median(walls):.0f} | {slowest:.0f} | {round(busiest) or ''}"
            print(f"| {kind} | {len(own)} | {figures} | {where} {what} |")


if __name__ == "__main__":
    main()
