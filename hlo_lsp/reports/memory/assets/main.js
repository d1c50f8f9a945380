// The page's state, and what changes it: the pointer, the keyboard, and VS Code's messages.

const ROWS_AT_FIRST = 50;
const FEWEST_STEPS = 8;
const TABLES = ["buffer", "scope", "line", "shape"];

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;
const chart = new Chart(element("chart"));
const map = new AllocationMap(element("map"));
const view = { from: 0, to: 1, step: 0, table: "buffer" };
const restText = (rest) => (rest.length ? `${numberText(rest.length)} more hold ${sizeText(sum(rest, "size"))}.` : "");
const liveTable = new SortedTable(ROWS_AT_FIRST, restText, "Size");
let model = null;
let layers = null;
let revealed = -1; // The editor answers a jump with its new cursor, which must not change the table.

/** After an edit, the space, the zoom and the picked instruction stay if they still exist. */
function load(data, scene = model?.scene.key ?? data.opens_on) {
  const old = model?.data.module === data.module ? model : null;
  model = new Model(data, data.scenes.find(({ key }) => key === scene) ?? data.scenes[0]);
  const followsPeak = !old || view.step === old.peakStep;
  const width = old && view.to - view.from < old.length ? view.to - view.from : model.length;
  view.step = followsPeak ? model.peakStep : nearestNamed(old.data.steps.name[view.step], view.step);
  drawHeader();
  loadMap();
  drawBlocks(element("savings"), model.scene.savings, lineLink);
  drawBlocks(element("time-body"), data.time, lineLink);
  drawBlocks(element("cost-body"), data.cost, lineLink);
  chooseColours(old ? element("colours").value : "scope");
  frame(view.from, width);
}

/** A module without JAX's metadata has only kinds to tell apart. */
function chooseColours(wanted) {
  const offered = { scope: model.hasScopes, phase: model.hasPhases, kind: true };
  const select = element("colours");
  for (const option of select.options) option.hidden = option.disabled = !offered[option.value];
  select.value = offered[wanted] ? wanted : "kind";
  select.hidden = !model.hasScopes;
  layers = new Layers(model, select.value);
}

function nearestNamed(name, step) {
  const { name: names } = model.data.steps;
  const found = [names.lastIndexOf(name, step), names.indexOf(name, step)].filter((other) => other >= 0);
  return found.sort((a, b) => Math.abs(a - step) - Math.abs(b - step))[0] ?? Math.min(step, model.length - 1);
}

/** Shows so many steps, starting at `from` if that keeps the picked one in sight. */
function frame(from, wanted) {
  const width = Math.min(Math.max(Math.round(wanted), FEWEST_STEPS), model.length);
  const start = from <= view.step && view.step < from + width ? from : view.step - width / 2;
  view.from = clamp(Math.round(start), 0, model.length - width);
  view.to = view.from + width;
  element("zoom-in").disabled = width <= FEWEST_STEPS;
  element("zoom-out").disabled = width === model.length;
  drawBars(model, layers, view, element("with-parameters").checked, chooseBar);
  map.draw(layers, view);
  drawStep();
}

function zoom(factor) {
  frame(-Infinity, (view.to - view.from) * factor);
}

function pick(step) {
  view.step = clamp(step, 0, model.length - 1);
  liveTable.most = ROWS_AT_FIRST;
  if (view.from <= view.step && view.step < view.to) drawStep();
  else frame(view.from, view.to - view.from);
}

function reveal(line) {
  revealed = line;
  editor?.postMessage({ type: "reveal", line });
}

function chooseBar(row) {
  pick(row.start);
  reveal(row.line);
}

/** A name that jumps to its instruction; without an editor to jump in, it picks that step. */
function link({ name, line, step }) {
  const follow = () => {
    if (editor) return reveal(line);
    element("chart").focus(); // The table is about to be replaced, and this link with it.
    pick(step ?? model.stepAt(line));
  };
  return titled(`${name}, line ${line + 1}`, button("link", follow, name));
}

/** A block counts lines from 1. */
const lineLink = ({ text, line }) => link({ name: text, line: line - 1 });

function stepLink(step) {
  return link({ name: model.data.steps.name[step], line: model.data.steps.line[step], step });
}

function drawHeader() {
  const { data, scene } = model;
  document.title = `Memory of ${data.module}`;
  element("module").textContent = data.module;
  element("file").textContent = data.file;
  drawBlocks(element("summary"), scene.summary, lineLink);
  const figures = [...element("summary").querySelectorAll("strong")];
  figures[0].className = "headline";
  figures.find((figure) => /peak of/i.test(figure.previousSibling?.textContent)).id = "peak";
  element("space").replaceChildren(...data.scenes.map(({ name, key }) => new Option(name, key)));
  element("space").value = scene.key;
  element("space").hidden = data.scenes.length < 2;
  element("by-line").hidden = !model.hasLines;
  element("by-scope").hidden = !model.hasScopes;
  element("chart").setAttribute("aria-valuemax", model.length - 1);
}

function loadMap() {
  map.load(model);
  const whose = model.data.map_is_xlas ? "XLA's buffer assignment" : "Our estimate of XLA's buffer assignment";
  element("map-section").hidden = !map.ceiling;
  element("map-note").textContent =
    `${whose}, without allocations that hold one buffer. Gaps between temporaries cost ${sizeText(map.gapBytes())}.`;
}

function chooseOnMap(event) {
  const box = map.boxUnder(event);
  pick(chart.stepUnder(event.clientX));
  if (box) reveal(model.describe(box.buffer).line);
}

function drawStep() {
  const { step } = view;
  const live = model.liveAt(step);
  const summary = `${sizeText(model.total[step])} in ${counted(live.length, "buffer")}`;
  chart.draw(model, layers, view);
  markBars(model, view);
  drawLegend(model, layers, step);
  element("chart").setAttribute("aria-valuenow", step);
  element("chart").setAttribute("aria-valuetext", `Step ${step}, ${model.data.steps.name[step]}: ${summary}`);
  drawRows(live);
}

function drawRows(live) {
  for (const table of TABLES) element(`by-${table}`).setAttribute("aria-pressed", table === view.table);
  const wanted = element("filter").value.trim().toLowerCase();
  const fits = ({ name, shape, kind, scope, notes, origin }) =>
    [name, shape, kind, scope, notes, pythonText(origin), origin.op].some((text) => text.toLowerCase().includes(wanted));
  const rows = live.map((buffer) => model.describe(buffer)).filter((row) => !wanted || fits(row));
  const [size, total] = [sum(rows, "size"), model.total[view.step]];
  const exact = exactText(size) && ` (${exactText(size)})`;
  const count = wanted
    ? `${numberText(rows.length)} of ${counted(live.length, "buffer")}, ${shareText(size, total)} of what is live`
    : counted(live.length, "buffer");
  element("picked").replaceChildren(
    `Live at step ${numberText(view.step)}, `,
    stepLink(view.step),
    make("span", "quiet", `: ${sizeText(size)}${exact} in ${count}`),
  );
  const draw = (columns, shown) => liveTable.show([...sizeColumns(total), ...columns], shown);
  const drawGroups = (columns, keyOf) => draw(groupColumns(model, link, columns), grouped(rows, keyOf));
  if (view.table === "line") drawGroups(lineColumns(), (row) => row.origin.path || row.kind);
  else if (view.table === "scope") drawGroups(scopeColumns(), (row) => row.scope);
  else if (view.table === "shape") drawGroups(shapeColumns(model), (row) => row.shape);
  else draw(bufferColumns(model, layers, link), rows);
}

function change(fields) {
  Object.assign(view, fields);
  drawStep();
}

/** The keys work anywhere, except in a control that has its own use for them. */
function onKey(event) {
  const { target } = event;
  if (target.matches("select, [type=search]") || (event.key === "Enter" && target.matches("button, summary"))) return;
  const page = Math.ceil((view.to - view.from) / 20);
  const stride = event.shiftKey ? page : 1;
  const action = {
    ArrowLeft: () => pick(view.step - stride),
    ArrowRight: () => pick(view.step + stride),
    PageUp: () => pick(view.step - page),
    PageDown: () => pick(view.step + page),
    Home: () => pick(0),
    End: () => pick(model.length - 1),
    Enter: () => reveal(model.data.steps.line[view.step]),
    p: () => pick(model.peakStep),
    P: () => pick(model.peakStep),
    "+": () => zoom(1 / 4),
    "=": () => zoom(1 / 4),
    "-": () => zoom(4),
  }[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
}

function onMessage({ data: message }) {
  if (message?.type === "data") {
    load(message.data);
  } else if (message?.type === "cursor" && message.line !== revealed) {
    revealed = -1;
    const step = model.stepAt(message.line);
    // In a shared callee, the picked call site stays.
    if (step >= 0 && model.data.steps.line[view.step] !== message.line) pick(step);
  }
}

function listen(id, type, handler) {
  element(id).addEventListener(type, handler);
}

document.addEventListener("keydown", onKey);
listen("chart", "pointerdown", (event) => pick(chart.stepUnder(event.clientX)));
listen("chart", "pointermove", (event) => event.buttons === 1 && pick(chart.stepUnder(event.clientX)));
listen("chart", "click", () => reveal(model.data.steps.line[view.step]));
listen("map", "click", chooseOnMap);
listen("map", "pointermove", (event) => {
  const box = map.boxUnder(event);
  event.target.title = box ? map.describe(box) : "";
});
listen("to-peak", "click", () => pick(model.peakStep));
listen("zoom-in", "click", () => zoom(1 / 4));
listen("zoom-out", "click", () => zoom(4));
listen("space", "change", () => load(model.data, element("space").value));
listen("colours", "change", () => load(model.data));
listen("with-parameters", "change", () => frame(view.from, view.to - view.from));
listen("filter", "input", () => {
  liveTable.most = ROWS_AT_FIRST;
  drawStep();
});
for (const table of TABLES) listen(`by-${table}`, "click", () => change({ table }));
window.addEventListener("message", onMessage);

liveTable.body.id = "rows";
element("live").append(liveTable.node);
load(JSON.parse(element("data").textContent));

function repaint() {
  chart.draw(model, layers, view);
  map.draw(layers, view);
}

new ResizeObserver(repaint).observe(element("chart"));
new MutationObserver(repaint).observe(document.body, { attributeFilter: ["class"] });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
