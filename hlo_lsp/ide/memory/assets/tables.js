// The bars and the table. Text from the dump only ever becomes text nodes and `title` values.

const MOST_BARS = 12;

const element = (id) => document.getElementById(id);
const percent = (share) => `${100 * share}%`;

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

const swatch = (colour) => make("span", `swatch ${colour}`);
const pythonText = ({ python, borrowed }) => (borrowed ? `~${python}` : python);

function drawBars(model, layers, { from, to }, withParameters, onChoose) {
  const rows = model.largest(from, to - 1, MOST_BARS, withParameters).map((buffer) => model.describe(buffer));
  element("bars").replaceChildren(
    ...rows.map((row) => {
      const bar = make("span", `bar ${layers.colourOf(row.buffer)}`);
      const [start, end] = [Math.max(row.start, from), Math.min(row.end + 1, to)];
      bar.style.left = `min(${percent((start - from) / (to - from))}, 100% - 2px)`;
      bar.style.width = percent((end - start) / (to - from));
      const label = make("span", "label", make("span", "", row.name), make("span", "quiet", sizeText(row.size)));
      const steps = `steps ${row.start}\u2013${row.end}`;
      const title = [row.name, row.shape, steps, pythonText(row.origin), row.origin.op, row.notes];
      const choice = button("", () => onChoose(row), label, make("span", "track", bar));
      const item = make("li", "", titled(title.filter(Boolean).join("\n"), choice));
      item.dataset.buffer = row.buffer;
      return item;
    }),
  );
}

function markBars(model, { from, to, step }) {
  for (const item of element("bars").children) {
    item.classList.toggle("live", model.isLive(Number(item.dataset.buffer), step));
  }
  element("bars-cursor").style.left = percent((step + 0.5 - from) / (to - from));
}

function drawLegend(model, layers, step) {
  const item = (label, colour, size) =>
    titled(label, make("li", "", swatch(colour), make("span", "key", make("bdi", "", label)), make("span", "quiet", sizeText(size))));
  const items = [...layers.stack].reverse().map(({ label, colour, series }) => item(label, colour, series[step]));
  if (model.hasPadding) items.push(item("without padding", "unpadded", model.unpadded[step]));
  element("legend").replaceChildren(...items);
}

/** `value` is what the column sorts by, and what it shows unless there is a `cell`. */
const column = (heading, style, value, cell = value) => ({ heading, style, value, cell });

function sizeColumn(heading, field) {
  const cell = (row) => (row[field] || field === "size" ? sizeText(row[field]) : "");
  return column(heading, "number", (row) => row[field], (row) => titled(counted(row[field], "byte"), make("span", "", cell(row))));
}

/** `total` is all that is live at the step, whatever the filter. */
function sizeColumns(total) {
  const size = (row) => row.size;
  return [
    sizeColumn("Size", "size"),
    column("Bytes", "number exact", size, (row) => numberText(row.size)),
    column("Share", "number", size, (row) => shareText(row.size, total)),
  ];
}

const shapeCell = ({ shape }) => titled(shape, make("span", "", shape));

function pythonCell(origin) {
  const title = origin.borrowed ? `${origin.path}, borrowed from a neighbour` : origin.path;
  return titled(title, make("span", origin.borrowed ? "quiet" : "", pythonText(origin)));
}

function bufferColumns(model, layers, link) {
  const name = (row) => make("span", "", titled(layers.labelOf(row.buffer), swatch(layers.colourOf(row.buffer))), link(row));
  const padding = (row) => (row.wasted ? titled(row.padding, make("span", "", sizeText(row.wasted))) : "");
  const steps = (row) => `${numberText(row.start)}\u2013${numberText(row.end)}`;
  const operation = (row) => titled(row.origin.op, make("bdi", "", row.origin.op));
  return [
    column("Buffer", "name", (row) => row.name, name),
    model.hasLines && column("Python", "python", (row) => row.origin.python, (row) => pythonCell(row.origin)),
    column("Notes", "notes", (row) => row.notes),
    model.hasPadding && column("Padding", "number", (row) => row.wasted, padding),
    column("Shape", "shape code", (row) => row.shape, shapeCell),
    column("Steps", "lifetime", (row) => row.start, steps),
    model.hasOperations && column("Operation", "operation", (row) => row.origin.op, operation),
  ].filter(Boolean);
}

/** A line counts as borrowed if most of its bytes only borrow it. */
function lineColumns() {
  const place = ({ largest: { origin, kind }, borrowed, size }) =>
    origin.python
      ? pythonCell({ ...origin, borrowed: borrowed > size / 2 })
      : make("span", "quiet", `${plural(kind)} without a line`);
  return [
    column("Python", "python", (group) => group.largest.origin.python, place),
    column("Function", "function", (group) => group.largest.origin.function),
  ];
}

function scopeColumns() {
  const scope = (group) => group.largest.scope;
  return [column("Scope and phase", "scope", scope, (group) => titled(scope(group), make("span", "", scope(group))))];
}

function shapeColumns(model) {
  return [
    column("Shape", "code", (group) => group.largest.shape, (group) => shapeCell(group.largest)),
    model.hasPadding && column("Why it is padded", "reason", (group) => group.largest.padding),
  ].filter(Boolean);
}

function groupColumns(model, link, keyColumns) {
  return [
    ...keyColumns,
    model.hasPhases && sizeColumn("Saved", "saved"),
    model.hasPadding && sizeColumn("Padding", "wasted"),
    column("Buffers", "number", (group) => group.count, (group) => numberText(group.count)),
    column("Largest", "name largest", (group) => group.largest.name, (group) => link(group.largest)),
  ].filter(Boolean);
}

/** The cost report comes as sentences and finished tables, in order of cost. */
function drawCost({ sentences, tables, numeric }) {
  const table = ({ title, rows: [headings, ...rows], more }) => {
    const styles = headings.map((heading) => (numeric.includes(heading) ? "number" : heading === "python" ? heading : ""));
    const row = (tag, cells) => make("tr", "", ...cells.map((text, at) => make(tag, styles[at], text)));
    const body = make("tbody", "", ...rows.map((cells) => row("td", cells)));
    return [
      make("h3", "", title),
      make("div", "scroller", make("table", "", make("thead", "", row("th", headings)), body)),
      make("p", "quiet", more ? `and ${numberText(more)} more` : ""),
    ];
  };
  element("cost-body").replaceChildren(...sentences.map((text) => make("p", "", text)), ...tables.flatMap(table));
}

const collator = new Intl.Collator("en", { numeric: true }); // Line 9 comes before line 10.

/** Numbers sort largest first, and texts from A with the empty ones last. `reversed` turns that round. */
function sortedBy({ value }, reversed, rows) {
  const order = (a, b) => (typeof a === "number" ? b - a : !a - !b || collator.compare(a, b));
  return [...rows].sort((a, b) => (reversed ? -1 : 1) * order(value(a), value(b)));
}

function drawTable(columns, rows, { rows: most, sort, reversed }, onSort) {
  const chosen = columns.find(({ heading }) => heading === sort) ?? columns[0];
  const isReversed = reversed && chosen.heading === sort;
  const sorted = sortedBy(chosen, isReversed, rows);
  const [shown, rest] = [sorted.slice(0, most), sorted.slice(most)];
  const headingCell = (each) => {
    const sortByIt = () => onSort(each.heading, each === chosen && !isReversed);
    const cell = make("th", each.style.replace("code", ""), button("sort", sortByIt, each.heading));
    const isNumeric = rows.length > 0 && typeof each.value(rows[0]) === "number";
    if (each === chosen) cell.setAttribute("aria-sort", isNumeric === isReversed ? "ascending" : "descending");
    return cell;
  };
  element("head").replaceChildren(make("tr", "", ...columns.map(headingCell)));
  element("rows").replaceChildren(
    ...shown.map((row) => make("tr", "", ...columns.map(({ style, cell }) => make("td", style, cell(row))))),
  );
  const note = rest.length ? `${numberText(rest.length)} more hold ${sizeText(sum(rest, "size"))}.` : "";
  element("rest").textContent = rows.length ? note : "Nothing to show.";
  element("more").hidden = !rest.length;
}
