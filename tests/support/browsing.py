"""Modules for the page's tests, and ways to read what a page in the browser shows."""

from tests.support.modules import DATA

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
