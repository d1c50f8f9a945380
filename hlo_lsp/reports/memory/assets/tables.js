// The bars, the legend, and the columns of the table of what is live.

const MOST_BARS = 12;

const element = (id) => document.getElementById(id);
const percent = (share) => `${100 * share}%`;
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
  for (const id of ["bars-cursor", "map-cursor"]) element(id).style.left = percent((step + 0.5 - from) / (to - from));
}

function drawLegend(model, layers, step) {
  const item = (label, colour, size) =>
    titled(label, make("li", "", swatch(colour), make("span", "key", make("bdi", "", label)), make("span", "quiet", sizeText(size))));
  const items = [...layers.stack].reverse().map(({ label, colour, series }) => item(label, colour, series[step]));
  if (model.hasPadding) items.push(item("without padding", "unpadded", model.unpadded[step]));
  element("legend").replaceChildren(...items);
}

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
