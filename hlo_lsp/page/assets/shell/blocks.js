// Draws the blocks that reports/render/page.py sends.

/** Replaces what `parent` holds, and gives the view of the tables. For some titles, `own` has a function that makes the table instead. */
function drawBlocks(parent, blocks, own = {}) {
  const tables = [];
  const draw = {
    heading: ({ text }) => make("h2", "heading", text),
    listing: ({ lines }) => make("pre", "listing", lines.join("\n")),
    paragraph: ({ sentences }) => make("div", "paragraph", ...sentences.map(sentenceNode)),
    table: (block) => {
      const [holder, number] = [make("div", ""), tables.length];
      const draw = () => (Object.hasOwn(own, block.title) ? own[block.title]() : tableOf(block, number)).within(holder);
      tables.push(inTurn(holder, draw));
      return holder;
    },
  };
  parent.replaceChildren(...blocks.map((block) => draw[block.type](block)));
  const view = together(tables);
  view.update();
  return view;
}

function sentenceNode({ type, parts: own }) {
  const node = (part) => (typeof part === "string" ? linkedWords(part) : [part.line ? lineLink(part.text, part.line) : make("strong", "", part.text)]);
  return make("p", type, ...own.flatMap(node));
}

/** `name` may have a computation before it, or a tuple's index after it. */
const bareName = (name) => name.slice(name.lastIndexOf("/") + 1).replace(/\{.*/, "");

function lineLink(text, line) {
  const id = hlo?.atLine(line, bareName(text)) ?? -1;
  return id < 0 ? text : link(id, text);
}

/** A name that only one instruction has is a link. So is one whose middle is left out, if only one fits. */
function nameLink(text) {
  const [start, end] = bareName(text).split("…");
  const ids = end === undefined ? hlo.named(start) : d3.range(hlo.count).filter((id) => hlo.name(id).startsWith(start) && hlo.name(id).endsWith(end));
  const id = ids.length === 1 ? ids[0] : hlo.withKey(text.includes("/") ? text.replace(/\{.*/, "") : "");
  return id >= 0 ? link(id, text) : ids.length ? searchLink(text, `name:${start}`) : text;
}

const MENTION = /(~?[\w.-]+\.(?:py|ipynb):\d+)|(?<=')([^'\s]+)(?=' on line (\d+))|((?:[\w.-]+\/)?[A-Za-z_][\w.…-]*[.…][\w-]*\d(?:[\w.-]*\w)?(?:\{[\d,]*\})?)/g;

/** Python lines become links, and so do names that cannot be plain words: those with a line, or with a number as in `dot.3`. */
function linkedWords(text) {
  if (!hlo) return [text];
  const nodes = [];
  let done = 0;
  for (const { 0: whole, 1: python, 3: line, index } of text.matchAll(MENTION)) {
    const node = python ? searchLink(python, python.replace("~", "")) : line ? lineLink(whole, Number(line)) : nameLink(whole);
    nodes.push(text.slice(done, index), node);
    done = index + whole.length;
  }
  return [...nodes, text.slice(done)];
}

/** A row is its number, since the cells come by column. */
function tableOf({ title, columns, rest, ranking, sizes }, number) {
  const named = columns.find(({ lines }) => lines);
  const [{ heading, numbers }] = columns;
  const isFalling = numbers?.every((each, row) => !row || each <= numbers[row - 1]);
  const table = new DataTable({
    title,
    key: title || `${place.tab} ${number}`,
    columns: columns.map(columnOf),
    rows: d3.range(columns[0].texts.length),
    ranking: ranking || "in the report's order",
    sort: !ranking && isFalling ? heading : undefined,
    sizeOf: sizes && ((row) => sizes[row]),
    idOf: hlo && named && ((row) => hlo.atLine(named.lines[row], bareName(named.texts[row]))),
    holds: hlo && !named ? groupTest(columns) : undefined,
  });
  if (rest) table.node.append(make("p", "rest", rest));
  return table;
}

/** For a table whose rows are scopes or Python lines, whether a row has an instruction. */
function groupTest(columns) {
  const [scopes, phases, lines] = ["scope", "phase", "python"].map((heading) => columns.find((column) => column.heading === heading)?.texts);
  const inScope = (text, id) => (text.startsWith("…") ? hlo.scope(id).endsWith(text.slice(1)) : text === (hlo.scope(id) || "(none)"));
  if (scopes) return (row, id) => inScope(scopes[row], id) && (phases?.[row] || "other") === hlo.phase(id);
  return lines && ((row, id) => lines[row].replace("~", "") === hlo.python(id)?.text);
}

function columnOf({ heading, texts, numbers, lines, is_prose: isProse, is_name: isName }) {
  const text = (row) => texts[row];
  if (numbers && !lines) return { heading, kind: "number", value: (row) => numbers[row], text };
  if (lines) return { heading, kind: "name", value: text, cell: (row) => lineLink(texts[row], lines[row]) };
  if (isName) return { heading, value: text, cell: (row) => (hlo ? nameLink(texts[row]) : texts[row]) };
  if (heading === "scope") return { heading, kind: "path", value: text, cell: (row) => (texts[row].startsWith("(") ? texts[row] : scopeLink(texts[row])) };
  const kind = { python: "line", shape: "code" }[heading] ?? (isProse || texts.some((each) => each.length > 60) ? "prose" : "");
  return { heading, kind, value: text, cell: (row) => make("span", "", ...linkedWords(texts[row])) };
}

/** The columns that say which instruction a row is about. `idOf` may give a name that the module lacks. One that would be empty is false. */
function instructionColumns(idOf = (id) => id) {
  const of = (get, otherwise = "") => (row) => (typeof idOf(row) === "number" ? get(idOf(row)) : otherwise);
  const name = (get) => (row) => of(get, idOf(row))(row);
  return {
    name: { heading: "name", kind: "name", value: name((id) => hlo.name(id)), cell: name((id) => link(id, shortName(hlo.name(id)))) },
    line: numberColumn("line", of((id) => hlo.line(id), 0), String),
    opcode: { heading: "opcode", value: of((id) => hlo.opcode(id)) },
    shape: { heading: "shape", kind: "code", value: of((id) => hlo.shape(id)) },
    python: hlo.hasLines && { heading: "python", kind: "line", value: of((id) => pythonText(hlo.python(id))), cell: of((id) => pythonLink(hlo.python(id))) },
    scope: hlo.hasScopes && { heading: "scope", kind: "path", value: of((id) => hlo.scope(id)), cell: of((id) => scopeLink(hlo.scope(id))) },
    phase: hlo.hasPhases && { heading: "phase", value: of((id) => (hlo.phase(id) === "other" ? "" : hlo.phase(id))) },
  };
}
