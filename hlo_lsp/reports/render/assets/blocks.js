"use strict";
// Draws the blocks that ../page.py sends. Text from the dump only ever becomes text nodes and `title` values.

const ROWS_OF_A_BLOCK = 10;

const numberText = new Intl.NumberFormat("en-US").format;
const collator = new Intl.Collator("en", { numeric: true }); // Line 9 comes before line 10.

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function titled(title, node) {
  node.title = title;
  return node;
}

function button(className, onClick, ...children) {
  const node = make("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

/** `value` is what the column sorts by, and what it shows unless there is a `cell`. */
const column = (heading, style, value, cell = value) => ({ heading, style, value, cell });

/** Numbers sort largest first, and texts from A with the empty ones last. `reversed` turns that round. */
function sortedBy({ value }, reversed, rows) {
  const order = (a, b) => (typeof a === "number" ? b - a : !a - !b || collator.compare(a, b));
  return [...rows].sort((a, b) => (reversed ? -1 : 1) * order(value(a), value(b)));
}

/** A table that sorts by any heading, and shows more of its rows on request. */
class SortedTable {
  /** Without `sort`, the rows come as they are given. `restText` words those that are not shown. */
  constructor(rowsAtFirst, restText, sort) {
    Object.assign(this, { rowsAtFirst, restText, sort, most: rowsAtFirst, reversed: false });
    [this.head, this.body, this.rest] = [make("thead", ""), make("tbody", ""), make("span", "quiet")];
    this.more = button("", () => this.limit(this.most * 4), "Show more");
    const scroller = make("div", "scroller", make("table", "", this.head, this.body));
    this.node = make("div", "", scroller, make("p", "", this.rest, " ", this.more));
  }

  limit(most = this.rowsAtFirst) {
    this.most = most;
    this.show(this.columns, this.rows);
  }

  show(columns, rows) {
    Object.assign(this, { columns, rows });
    const wanted = columns.find(({ heading }) => heading === this.sort);
    const chosen = wanted ?? (this.sort && columns[0]);
    const isReversed = Boolean(wanted) && this.reversed;
    const sorted = chosen ? sortedBy(chosen, isReversed, rows) : rows;
    const [shown, rest] = [sorted.slice(0, this.most), sorted.slice(this.most)];
    const headingCell = (each) => {
      const sortByIt = () => this.sortBy(each.heading, each === chosen && !isReversed);
      const cell = make("th", each.style.replace("code", ""), button("sort", sortByIt, each.heading));
      const isNumeric = rows.length > 0 && typeof each.value(rows[0]) === "number";
      if (each === chosen) cell.setAttribute("aria-sort", isNumeric === isReversed ? "ascending" : "descending");
      return cell;
    };
    const line = (row) => make("tr", "", ...columns.map(({ style, cell }) => make("td", style, cell(row))));
    this.head.replaceChildren(make("tr", "", ...columns.map(headingCell)));
    this.body.replaceChildren(...shown.map(line));
    this.rest.textContent = rows.length ? this.restText(rest) : "Nothing to show.";
    this.more.hidden = !rest.length;
  }

  sortBy(sort, reversed) {
    Object.assign(this, { sort, reversed });
    this.show(this.columns, this.rows);
    this.head.querySelector("[aria-sort] button").focus(); // The clicked one has been replaced.
  }
}

/** `link` makes the node for an instruction's `{text, line}`. */
function drawBlocks(parent, blocks, link) {
  const part = (each) => (typeof each === "string" ? each : each.line ? link(each) : make("strong", "", each.text));
  const draw = {
    heading: ({ text }) => make("h2", "", text),
    listing: ({ lines }) => make("pre", "code", lines.join("\n")),
    paragraph: ({ sentences }) =>
      make("div", "paragraph", ...sentences.map(({ type, parts }) => make("p", type, ...parts.map(part)))),
    table: (block) => tableBlock(block, link),
  };
  parent.replaceChildren(...blocks.map((block) => draw[block.type](block)));
}

/** A row is its number, since the cells come by column. */
function tableBlock({ title, columns, rest }, link) {
  const drawn = columns.map(({ heading, texts, numbers, lines, is_prose: isProse }) => {
    const style = numbers ? "number" : isProse ? "reason" : heading === "python" ? "python" : "";
    const cell = (row) => (lines ? link({ text: texts[row], line: lines[row] }) : texts[row]);
    return column(heading, style, (row) => (numbers ?? texts)[row], cell);
  });
  const table = new SortedTable(ROWS_OF_A_BLOCK, (hidden) => (hidden.length ? `and ${numberText(hidden.length)} more` : rest));
  table.show(drawn, [...columns[0].texts.keys()]);
  return make("div", "block", make("h3", "", title), table.node);
}
