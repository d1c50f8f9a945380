// The columns of the tables of buffers, and of groups of them.

const GROUPINGS = { buffer: "Buffers", scope: "Scopes", line: "Python lines", shape: "Shapes" };

const sizeColumn = (heading, field) => numberColumn(heading, (row) => row[field], sizeText);
const pythonColumn = (of) => ({ heading: "python", kind: "line", value: (row) => pythonText(of(row)), cell: (row) => pythonLink(of(row)) });

/** `total` is all that is live at the step, whatever the filter. */
function shareColumns(total) {
  const exactly = (row) => titled(counted(row.size, "byte"), make("span", "", sizeText(row.size)));
  return [
    { ...sizeColumn("size", "size"), text: (row) => sizeText(row.size), cell: exactly },
    total && numberColumn("share", (row) => row.size, (size) => shareText(size, total)),
  ];
}

/** `keep` is what a click on a name keeps of the place. */
function nameColumn(heading, bufferOf, layers, keep) {
  const cell = (buffer) => make("span", "", titled(layers.labelOf(buffer), swatch(layers.colourOf(buffer))), link(buffer.id, shortName(nameOf(buffer)), keep));
  return { heading, kind: "name", value: (row) => nameOf(bufferOf(row)), cell: (row) => cell(bufferOf(row)) };
}

function bufferColumns(layers, keep) {
  const padding = (row) => (row.wasted ? titled(row.padding, make("span", "", sizeText(row.wasted))) : "");
  return [
    nameColumn("buffer", (row) => row, layers, keep),
    { heading: "shape", kind: "code", value: (row) => row.shape },
    { ...sizeColumn("padding", "wasted"), cell: padding },
    { heading: "steps", kind: "number", isMinor: true, value: (row) => row.start, text: (row) => stepsText(row.start, row.end) },
    { ...numberColumn("line", (row) => hlo.line(row.id), String), isMinor: true },
    hlo.hasLines && pythonColumn(pythonOf),
    { heading: "notes", value: notesOf },
    { heading: "operation", kind: "path", value: operationOf },
  ];
}

/** `buffers` come largest first. A line counts as borrowed if most of its bytes only borrow it. */
function groupsOf(buffers, by) {
  const lineKey = (python, kind) => (python ? `${python.file}:${python.line}` : kind);
  const keyOf = { scope: ({ label }) => label, shape: ({ shape }) => shape, line: (buffer) => lineKey(pythonOf(buffer), buffer.kind) }[by];
  return [...d3.group(buffers, keyOf).values()].map((own) => {
    const [size, wasted, saved] = ["size", "wasted", "saved"].map((field) => d3.sum(own, (buffer) => buffer[field]));
    const borrowed = d3.sum(own, (buffer) => (pythonOf(buffer)?.borrowed ? buffer.size : 0)) > size / 2;
    return { ids: new Set(own.map(({ id }) => id)), largest: own[0], count: own.length, size, wasted, saved, python: pythonOf(own[0]) && { ...pythonOf(own[0]), borrowed } };
  });
}

function groupColumns(by, layers, keep) {
  const lineText = ({ python, largest }) => pythonText(python) || `(${plural(largest.kind)} without a line)`;
  const scopeCell = ({ largest: { kind, scope, label } }) => (kind === "parameter" || !scope ? label : searchLink(label, `scope:${quotedTerm(scope)}`));
  const keys = {
    scope: [{ heading: "scope and phase", kind: "path", value: ({ largest }) => largest.label, cell: scopeCell }],
    line: [
      { heading: "python", kind: "line", value: lineText, cell: (group) => pythonLink(group.python) || lineText(group) },
      { heading: "function", value: ({ python }) => python?.function ?? "" },
    ],
    shape: [{ heading: "shape", kind: "code", value: ({ largest }) => largest.shape }],
  }[by];
  return [
    numberColumn("buffers", ({ count }) => count),
    ...keys,
    sizeColumn("saved", "saved"),
    sizeColumn("padding", "wasted"),
    nameColumn("largest", ({ largest }) => largest, layers, keep),
    by === "shape" && { heading: "why it is padded", kind: "prose", value: ({ largest }) => largest.padding },
  ];
}
