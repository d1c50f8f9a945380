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

const swatch = (kind) => titled(kind, make("span", `swatch ${kind}`));
const plural = (kind) => (kind === "temporary" ? "temporaries" : `${kind}s`);

function drawBars(model, { from, to }, withParameters, onChoose) {
  const rows = model.largest(from, to - 1, MOST_BARS, withParameters).map((buffer) => model.describe(buffer));
  element("bars").replaceChildren(
    ...rows.map((row) => {
      const bar = make("span", `bar ${row.kind}`);
      const [start, end] = [Math.max(row.start, from), Math.min(row.end + 1, to)];
      bar.style.left = `min(${percent((start - from) / (to - from))}, 100% - 2px)`;
      bar.style.width = percent((end - start) / (to - from));
      const label = make("span", "label", make("span", "", row.name), make("span", "quiet", sizeText(row.bytes)));
      const title = [row.name, row.shape, `steps ${row.start}\u2013${row.end}`, row.origin.python, row.origin.op];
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

function drawLegend(model, step) {
  const items = model.data.kinds.map((kind, number) =>
    make("li", "", swatch(kind), `${plural(kind)} `, make("span", "quiet", sizeText(model.byKind[number][step]))),
  );
  if (model.hasPadding) {
    items.push(make("li", "", swatch("padded"), "with padding ", make("span", "quiet", sizeText(model.padded[step]))));
  }
  element("legend").replaceChildren(...items);
}

// A column is its heading, its class, and what it shows of a row.

function sizeColumns(model) {
  const size = (bytes) => titled(counted(bytes, "byte"), make("span", "", sizeText(bytes)));
  const padded = ["Padded", "number", (row) => (row.padded > row.bytes ? size(row.padded) : "")];
  return [["Size", "number", (row) => size(row.bytes)], ...(model.hasPadding ? [padded] : [])];
}

const shapeCell = ({ shape }) => titled(shape, make("span", "", shape));

function pythonCell({ python, path, borrowed }) {
  const title = borrowed ? `${path}, borrowed from a neighbour` : path;
  return titled(title, make("span", borrowed ? "quiet" : "", borrowed ? `~${python}` : python));
}

function bufferColumns(model, link) {
  return [
    ...sizeColumns(model),
    ["Buffer", "name", (row) => make("span", "", swatch(row.kind), link(row))],
    ["Shape", "shape code", shapeCell],
    ["Steps", "lifetime", (row) => `${numberText(row.start)}\u2013${numberText(row.end)}`],
    model.hasLines && ["Python", "", (row) => pythonCell(row.origin)],
    model.hasOperations && ["Operation", "operation", (row) => titled(row.origin.op, make("bdi", "", row.origin.op))],
  ].filter(Boolean);
}

function lineColumns() {
  const place = ({ largest: { origin, kind } }) =>
    origin.python
      ? titled(origin.path, make("span", "", origin.python))
      : make("span", "quiet", `${plural(kind)} without a line`);
  return [
    ["Python", "", place],
    ["Function", "function", (group) => group.largest.origin.function],
  ];
}

const shapeColumns = () => [["Shape", "code", (group) => shapeCell(group.largest)]];

function groupColumns(model, link, keyColumns, total) {
  const share = (group) => {
    const bar = make("div", group.largest.kind);
    bar.style.width = percent(group.bytes / (total || 1));
    return bar;
  };
  return [
    ...sizeColumns(model),
    ...keyColumns,
    ["Buffers", "number", (group) => numberText(group.count)],
    ["Largest", "name", (group) => link(group.largest)],
    ["Share", "share", share],
  ];
}

function drawTable(columns, rows, most) {
  const shown = rows.slice(0, most);
  const rest = rows.slice(most);
  element("head").replaceChildren(
    make("tr", "", ...columns.map(([heading, style]) => make("th", style.replace("code", ""), heading))),
  );
  element("rows").replaceChildren(
    ...shown.map((row) => make("tr", "", ...columns.map(([, style, cell]) => make("td", style, cell(row))))),
  );
  const restBytes = rest.reduce((sum, row) => sum + row.bytes, 0);
  const note = rest.length ? `${numberText(rest.length)} more hold ${sizeText(restBytes)}.` : "";
  element("rest").textContent = rows.length ? note : "Nothing to show.";
  element("more").hidden = !rest.length;
}
