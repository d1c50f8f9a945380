// A table that sorts, filters and opens its other rows. It words only the rows in sight, and keeps its state in the place.
//
// A column is `{heading, value(row)}`, and may have:
//   text(row)   what is shown and filtered by, if that is not the value
//   cell(row)   the node to show
//   kind        "number", which sorts largest first; "name"; "code"; "prose"; or a Python "line" or a "path", whose end says most
//   isMinor     whether it is among the first to go on a second line; or `isMajor`, the last

const USUAL_ROWS = 10;
const PAGE_ROWS = 50;
const CELL_PADDING = 14;
const collator = once(() => new Intl.Collator("en", { numeric: true })); // Line 9 comes before line 10.

/** How many pixels of a text must be in sight. The rest may be cut off. */
const NEEDED_WIDTHS = { number: Infinity, name: 250, prose: 380, code: 140, path: 120, line: 190 };

/** Gives the function that measures a text. Tables have no kerning, and digits of one width, so letters' widths add up. */
function rulerFor(font) {
  const [pen, widths] = [Object.assign(new OffscreenCanvas(0, 0).getContext("2d"), { font }), new Map()];
  const measured = (letter) => pen.measureText(letter).width;
  const digit = Math.max(...Array.from("0123456789", measured));
  for (const letter of "0123456789") widths.set(letter, digit);
  return (text) => d3.sum(text, (letter) => widths.get(letter) ?? widths.set(letter, measured(letter)).get(letter));
}

const [plainRuler, codeRuler] = [onChange(rulerFor), onChange(rulerFor)];

const headingOf = (column) => column.heading;
const textIn = (column, row) => String((column.text ?? column.value)(row));

/** A column of numbers, whose cell for 0 is empty. */
const numberColumn = (heading, value, word = numberText) => ({
  heading,
  kind: "number",
  value,
  text: (row) => (value(row) ? word(value(row)) : ""),
});

class DataTable {
  /**
   * `rows` come in the order that `ranking` describes, as in "by size", or else are sorted by the column `sort`.
   * `idOf(row)` is a row's instruction, or else `holds(row, id)` tells whether a group has one.
   * `sizeOf(row)` lets it say what the other rows hold. `key` names it in the place.
   */
  constructor({ title = "", key = title, first = USUAL_ROWS, columns = [], rows = [], ...options }) {
    Object.assign(this, options, { key: key.toLowerCase().replace(/\W+/g, "-"), first });
    this.heading = make("h2", "", title);
    this.order = make("span", "quiet ranking");
    this.filter = Object.assign(make("input", "filter"), { type: "search", placeholder: "Filter", autocomplete: "off" });
    this.filter.ariaLabel = `Filter ${title}`;
    this.filter.addEventListener("input", () => this.change({ filter: this.filter.value || undefined, from: undefined }));
    this.toolbar = make("div", "toolbar", this.heading, this.order, this.filter);
    [this.head, this.body, this.pinned, this.foot] = [make("thead", ""), make("tbody", ""), make("tbody", "pinned"), make("p", "rest")];
    this.table = make("table", "", this.head, this.body, this.pinned);
    this.node = make("section", "table", this.toolbar, this.table, this.foot);
    this.setRows(columns, rows);
  }

  within(parent) {
    parent.append(this.node);
    return this;
  }

  /** The next `update` draws them. A column with nothing in it is left out. */
  setRows(columns, rows) {
    const isFilled = (column) => !rows.length || rows.some((row) => column.value(row)) || textIn(column, rows[0]);
    Object.assign(this, { columns: columns.filter((column) => column && isFilled(column)), rows, state: null, matches: null });
  }

  change(fields) {
    go(Object.fromEntries(Object.entries(fields).map(([field, value]) => [`${this.key}.${field}`, value])), { replace: true });
  }

  update() {
    const [filter = "", sort, from] = ["filter", "sort", "from"].map((field) => place[`${this.key}.${field}`]);
    const state = [filter, sort, from].join("\n");
    if (state !== this.state) {
      this.state = state;
      if (this.filter.value !== filter) this.filter.value = filter;
      if (this.matches?.filter !== filter) this.matches = { filter, rows: this.matching(filter) };
      this.arrange(sort, from);
      return this.markSelection(true);
    }
    if (this.marked !== selected()) this.markSelection(false);
  }

  repaint() {
    if (this.state === null || String(this.foldedColumns().map(headingOf)) === String(this.folded.map(headingOf))) return;
    this.markSelection(true);
  }

  /** A row must have each word in one of its cells. Numbers count too, unless there are too many to word. */
  matching(filter) {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    const columns = this.columns.filter(({ kind }) => kind !== "number" || this.rows.length < 2000);
    return words.reduce((rows, word) => {
      const pattern = new RegExp(word.replace(/[^\w]/g, "\\$&"), "i");
      return rows.filter((row) => columns.some((column) => pattern.test(textIn(column, row))));
    }, this.rows);
  }

  /** `sort` is a heading, after a `-` for the reverse of its usual order. `from` is the first row, once the rest is open. */
  arrange(sort, from) {
    const { rows } = this.matches;
    const named = (heading) => this.columns.find((column) => column.heading === heading);
    const chosen = named(sort?.replace(/^-/, ""));
    this.sorted = chosen ?? named(this.sort);
    this.isReversed = Boolean(chosen) && sort.startsWith("-");
    this.isOpen = from !== undefined;
    this.from = Number(from) > 0 && Number(from) < rows.length ? Math.floor(from) : 0;
    const atFirst = place.top === undefined ? this.first : Number(place.top) || PAGE_ROWS;
    this.pageRows = Math.max(PAGE_ROWS, atFirst);
    const end = Math.min(this.from + (this.isOpen ? this.pageRows : atFirst), rows.length);
    const indices = new Uint32Array(rows.length).map((_, index) => index);
    this.compare = this.sorted ? this.comparison(rows) : (a, b) => a - b;
    if (this.sorted) {
      // Only the rows in sight are put in order.
      d3.quickselect(indices, end, 0, rows.length - 1, this.compare);
      if (this.from) d3.quickselect(indices, this.from, 0, end - 1, this.compare);
    }
    this.shown = [...indices.subarray(this.from, end)].sort(this.compare).map((index) => rows[index]);
    this.after = indices.subarray(end);
  }

  /** Of two indices. Texts go from A, with the empty ones last. */
  comparison(rows) {
    const values = rows.map(this.sorted.value);
    this.most = this.sorted === this.columns[0] && this.sorted.kind === "number" ? values[d3.maxIndex(values)] : 0; // For its bars.
    const sign = this.isReversed ? -1 : 1;
    if (this.sorted.kind === "number") return (a, b) => sign * (values[b] - values[a]) || a - b;
    const { compare } = collator();
    return (a, b) => (values[a] === values[b] ? 0 : !values[a] - !values[b] || sign * compare(values[a], values[b])) || a - b;
  }

  /** For each column, the `least` width that these rows need and the `most` that they can use. */
  measure(rows) {
    const plain = plainRuler(`${themed("font-size")} ${themed("font-family")}`);
    const widthsOf = (column) => {
      const ruler = column.kind === "code" ? codeRuler(`12px ${themed("--mono")}`) : plain;
      const widest = Math.max(...rows.map((row) => ruler(textIn(column, row))));
      const heading = plain(column === this.sorted ? `${column.heading} ↓` : column.heading);
      const room = column.kind === "name" ? 16 : 1; // A name may have a swatch before it.
      const padded = (width) => Math.ceil(Math.max(heading, width) + room + CELL_PADDING);
      return { least: padded(Math.min(widest, NEEDED_WIDTHS[column.kind] ?? 130)), most: padded(widest) };
    };
    return new Map(this.columns.map((column) => [column, widthsOf(column)]));
  }

  /** Those that go on a second line. The first line takes each that still fits, from the most important down. */
  foldedColumns() {
    const importance = (column) => {
      if (!this.shown.some((row) => textIn(column, row))) return 0;
      if (column.isMajor) return 8;
      return column.isMinor ? 3 : ({ prose: 1, path: 2, code: 4, line: 5, number: 6, name: 7 }[column.kind] ?? 3);
    };
    const folded = new Set();
    let room = this.node.clientWidth - this.widths.get(this.columns[0])?.least;
    for (const column of this.columns.slice(1).sort((a, b) => importance(b) - importance(a))) {
      if (this.widths.get(column).least <= room) room -= this.widths.get(column).least;
      else folded.add(column);
    }
    return this.columns.filter((column) => folded.has(column));
  }

  /** `pinned` are further rows that must fit. With widths in pixels, the browser lays out each cell only once. */
  draw(pinned) {
    const focused = this.node.contains(document.activeElement) && document.activeElement.dataset.control;
    this.widths = this.measure([...this.shown, ...pinned]);
    this.folded = this.foldedColumns();
    this.beside = this.columns.filter((column) => !this.folded.includes(column));
    const track = (column) => `minmax(${this.widths.get(column).least}px, ${column.kind === "prose" ? "1fr" : `${this.widths.get(column).most}px`})`;
    const filler = this.beside.some(({ kind }) => kind === "prose") ? "" : " minmax(0, 1fr)";
    this.table.style.gridTemplateColumns = this.beside.map(track).join(" ") + filler;
    const below = this.folded.length ? [make("th", "folded", ...this.folded.map((column) => this.sorter(column)))] : [];
    this.head.replaceChildren(make("tr", "", ...this.beside.map((column) => this.headingCell(column)), ...below));
    this.body.replaceChildren(...this.shown.map((row) => this.line(row)));
    this.order.textContent = this.orderText();
    this.foot.replaceChildren(...this.rest());
    if (focused) (this.node.querySelector(`[data-control="${focused}"]`) ?? this.foot.querySelector("button"))?.focus({ preventScroll: true });
  }

  orderText() {
    const count = this.matches.filter ? `${numberText(this.matches.rows.length)} of ${counted(this.rows.length, "row")}` : counted(this.rows.length, "row");
    if (!this.sorted) return this.ranking ? `${count}, ${this.ranking}` : count;
    const directions = this.sorted.kind === "number" ? ["largest first", "smallest first"] : ["A to Z", "Z to A"];
    return `${count}, ranked by “${this.sorted.heading}”, ${directions[Number(this.isReversed)]}`;
  }

  sorter(column) {
    const isSorted = column === this.sorted;
    const sortByIt = () => this.change({ sort: (isSorted && !this.isReversed ? "-" : "") + column.heading, from: this.isOpen ? 0 : undefined });
    const node = button("sort", sortByIt, column.heading);
    node.dataset.control = `sort${this.columns.indexOf(column)}`;
    if (isSorted) node.dataset.sort = (column.kind === "number") === this.isReversed ? "ascending" : "descending";
    return node;
  }

  headingCell(column) {
    const node = make("th", column.kind === "number" ? "number" : "", this.sorter(column));
    node.ariaSort = node.firstChild.dataset.sort ?? null;
    return node;
  }

  line(row) {
    const content = (column) => {
      const node = column.cell ? column.cell(row) : textIn(column, row);
      return column.kind === "path" || column.kind === "line" ? make("bdi", "", node) : node;
    };
    const cell = (column) => {
      const text = textIn(column, row);
      const node = make("td", column.kind, content(column));
      if (column === this.sorted && this.most) node.style.setProperty("--share", `${(100 * column.value(row)) / this.most}%`);
      return titled(text.length > 16 && column.kind !== "prose" && column.kind !== "name" && text, node);
    };
    const needsLabel = ({ kind }) => !kind || kind === "number"; // The other kinds speak for themselves.
    const labelled = (column) => make("span", column.kind, needsLabel(column) ? `${column.heading} ` : "", content(column));
    const below = this.folded.filter((column) => textIn(column, row)).map(labelled);
    return make("tr", "", ...this.beside.map(cell), ...(below.length ? [make("td", "folded", ...below)] : []));
  }

  rest() {
    const control = (name, from, text) => {
      const turn = () => {
        this.change({ from });
        if (name !== "more" || from) this.node.scrollIntoView({ block: this.node.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
      };
      const node = button("more", turn, text);
      node.dataset.control = name;
      return node;
    };
    if (!this.shown.length) return [this.rows.length ? "No row matches the filter." : (this.empty ?? "There is nothing to list.")];
    const { rows } = this.matches;
    const held = this.sizeOf ? `, of ${sizeText(d3.sum(this.after, (index) => this.sizeOf(rows[index])))} together` : "";
    const next = this.isOpen ? this.from + this.shown.length : 0;
    return [
      this.from > 0 && `Rows ${numberText(this.from + 1)} to ${numberText(next)}`,
      this.after.length > 0 && control("more", next, `and ${numberText(this.after.length)} more${held}`),
      this.from > 0 && control("back", Math.max(0, this.from - this.pageRows), "previous"),
      this.isOpen && control("fewer", undefined, "show fewer"),
    ].filter(Boolean);
  }

  /** Draws the rows if `isStale`, and marks the selected instruction's. If that is out of sight, it is added below the others. */
  markSelection(isStale) {
    const id = (this.marked = selected());
    const wanted = id < 0 ? [] : [id, hlo.host(id)];
    const isWanted = (row) => id >= 0 && (this.holds ? this.holds(row, wanted[1]) : wanted.includes(this.idOf?.(row)));
    const { rows } = this.matches;
    const index = id < 0 || !(this.idOf ?? this.holds) || this.shown.some(isWanted) ? -1 : rows.findIndex(isWanted);
    const pinned = index < 0 ? [] : [rows[index]];
    const isWider = ([column, { most }]) => most > this.widths.get(column).most;
    if (isStale || [...this.measure(pinned)].some(isWider)) this.draw(pinned);
    this.shown.forEach((row, number) => this.body.children[number].classList.toggle("selected", isWanted(row)));
    if (index < 0) return this.pinned.replaceChildren();
    const rank = d3.sum(rows, (_, other) => this.compare(other, index) <= 0);
    const line = Object.assign(this.line(rows[index]), { className: "selected" });
    this.pinned.replaceChildren(make("tr", "", make("td", "folded quiet", `The selection is in row ${numberText(rank)}:`)), line);
  }
}
