"""One view in every medium."""

import pickle

from hlo_lsp.reports.blocks import (
    Column,
    Detail,
    Heading,
    Link,
    Listing,
    Note,
    Sentence,
    Strong,
    paragraph,
    size_column,
    table,
)
from hlo_lsp.reports.render.markdown import to_markdown
from hlo_lsp.reports.render.notebook import to_html
from hlo_lsp.reports.render.page import page_blocks
from hlo_lsp.reports.render.text import text_lines

ROWS = [("a|<b>", 2048, 3), ("c", 16, 4), ("d", 8, 5)]
COLUMNS = [
    size_column("size", lambda row: row[1]),
    Column("name", lambda row: row[0], line=lambda row: row[2], footnote=lambda _: "A footnote."),
    Column("empty", lambda _: ""),
]
BLOCKS = [
    Heading("m*"),
    paragraph([Sentence("Peak: ", Strong("2 KiB")), Detail("at ", Link("<x>", 3)), Note("Roughly.")]),
    paragraph([]),
    table("Largest", ROWS, COLUMNS, 2, lambda row: row[1]),
    table("Nothing", [], COLUMNS),
    Listing(["  + ```<i>"]),
]


def test_text():
    assert "\n".join(text_lines(BLOCKS)) == (
        """m*

Peak: 2 KiB
  at <x>
Note: Roughly.

Largest:
   size  name
  2 KiB  a|<b>
   16 B  c
  and 1 more, of 8 B together

  + ```<i>

A footnote."""
    )


def test_markdown():
    assert to_markdown(BLOCKS, lambda link: f"L{link.line}" if link.text == "c" else "name") == (
        r"""## m\*

- Peak: **2 KiB**
  - at name
- Note: Roughly.

### Largest

| size | name |
| --: | --- |
| 2 KiB | name |
| 16 B | L4 |

and 1 more, of 8 B together

````text
  + ```<i>
````

- A footnote."""
    )
    assert r"| 2 KiB | a\|\<b\> |" in to_markdown(BLOCKS)


def test_html_keeps_text_as_text():
    html = to_html(BLOCKS)
    assert not [tag for tag in ("<x>", "<b>", "<i>") if tag in html]
    assert '<td style="text-align:right">2 KiB</td><td style="text-align:left">a|&lt;b&gt;</td>' in html


def test_a_page_gets_what_it_sorts_and_links_by():
    (drawn,) = (block for block in page_blocks(BLOCKS) if block["type"] == "table")
    assert [(column["numbers"], column["lines"]) for column in drawn["columns"]] == [
        ([2048, 16], None),
        (None, [3, 4]),
    ]


def test_long_prose_goes_under_its_row():
    columns = [Column("name", str), Column("why", lambda _: "word " * 30, is_prose=True)]
    lines = list(text_lines([table("", ["x"], columns)]))
    assert [line.split()[0] for line in lines] == ["name", "x", "word", "word"]


def test_a_table_words_only_the_rows_that_it_shows():
    worded = []
    table("", range(10_000), [Column("n", lambda row: worded.append(row) or "n")], 2)
    assert worded == [0, 1]


def test_a_worker_can_send_blocks():
    assert list(text_lines(pickle.loads(pickle.dumps(BLOCKS)))) == list(text_lines(BLOCKS))
