// The page's state, and what changes it: the pointer, the keyboard, and VS Code's messages.

const ROWS_AT_FIRST = 50;
const FEWEST_STEPS = 8;
const TABLES = ["buffer", "line", "shape"];

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;
const chart = new Chart(element("chart"));
const view = { from: 0, to: 1, step: 0, table: "buffer", rows: ROWS_AT_FIRST };
let model = null;
let revealed = -1; // The editor answers a jump with its new cursor, which must not change the table.

/** After an edit, the space, the zoom and the picked instruction stay if they still exist. */
function load(data, space = model?.space) {
  const old = model?.data.module === data.module ? model : null;
  model = new Model(data, (data.spaces.find((each) => each.space === space) ?? data.spaces[0]).space);
  const followsPeak = !old || view.step === old.peakStep;
  const width = old && view.to - view.from < old.length ? view.to - view.from : model.length;
  view.step = followsPeak ? model.peakStep : nearestNamed(old.data.steps.name[view.step], view.step);
  if (!old) element("with-parameters").checked = model.buffers.length <= MOST_BARS;
  drawHeader();
  frame(view.from, width);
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
  drawBars(model, view, element("with-parameters").checked, chooseBar);
  drawStep();
}

function zoom(factor) {
  frame(-Infinity, (view.to - view.from) * factor);
}

function pick(step) {
  view.step = clamp(step, 0, model.length - 1);
  view.rows = ROWS_AT_FIRST;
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
    pick(step);
  };
  return titled(`${name}, line ${line + 1}`, button("link", follow, name));
}

function stepLink(step) {
  return link({ name: model.data.steps.name[step], line: model.data.steps.line[step], step });
}

function drawHeader() {
  const { data, peakStep } = model;
  document.title = `Memory of ${data.module}`;
  element("module").textContent = data.module;
  element("file").textContent = data.file;
  const space = data.spaces.find((each) => each.space === model.space);
  const where = data.spaces.length > 1 || model.space ? ` in ${space.name}` : "";
  element("peak-label").textContent = `${data.estimate.length ? "Estimated peak" : "Peak"}${where}`;
  element("peak").textContent = sizeText(model.total[peakStep]);
  element("peak-detail").replaceChildren(
    "at ",
    stepLink(peakStep),
    `, line ${data.steps.line[peakStep] + 1}`,
    model.hasPadding ? `; ${sizeText(model.paddedPeak)} with padding` : "",
  );
  element("xla").textContent = xlaText(data.xla);
  element("estimate").replaceChildren(...data.estimate.map((reason) => make("li", "", reason)));
  element("space").replaceChildren(...data.spaces.map((each) => new Option(each.name, each.space)));
  element("space").value = model.space;
  element("space").hidden = data.spaces.length < 2;
  element("by-line").hidden = !model.hasLines;
  element("chart").setAttribute("aria-valuemax", model.length - 1);
}

function xlaText(xla) {
  if (xla?.mismatch) return `XLA's buffer assignment beside the dump is left out: ${xla.mismatch}.`;
  const space = xla?.spaces.find((each) => each.space === model.space);
  if (!space) return "";
  const why = space.total_bytes < model.total[model.peakStep] ? ", as it can write results over their operands" : "";
  return `XLA's buffer assignment allocates ${why ? "only " : ""}${sizeText(space.total_bytes)}${why}.`;
}

function drawStep() {
  const { step } = view;
  const live = model.liveAt(step);
  const summary = `${sizeText(model.total[step])} in ${counted(live.length, "buffer")}`;
  chart.draw(model, view);
  markBars(model, view);
  drawLegend(model, step);
  element("chart").setAttribute("aria-valuenow", step);
  element("chart").setAttribute("aria-valuetext", `Step ${step}, ${model.data.steps.name[step]}: ${summary}`);
  element("picked").replaceChildren(
    `Live at step ${numberText(step)}, `,
    stepLink(step),
    make("span", "quiet", `: ${summary}`),
  );
  drawRows(live);
}

function drawRows(live) {
  for (const table of TABLES) element(`by-${table}`).setAttribute("aria-pressed", table === view.table);
  const wanted = element("filter").value.trim().toLowerCase();
  const fits = ({ name, shape, kind, origin }) =>
    [name, shape, kind, origin.python, origin.op].some((text) => text.toLowerCase().includes(wanted));
  const rows = live.map((buffer) => model.describe(buffer)).filter((row) => !wanted || fits(row));
  const drawGroups = (columns, keyOf) =>
    drawTable(groupColumns(model, link, columns, model.total[view.step]), grouped(rows, keyOf), view.rows);
  if (view.table === "line") drawGroups(lineColumns(), (row) => row.origin.path || row.kind);
  else if (view.table === "shape") drawGroups(shapeColumns(), (row) => row.shape);
  else drawTable(bufferColumns(model, link), rows, view.rows);
}

function change(fields) {
  Object.assign(view, fields);
  drawStep();
}

function onKey(event) {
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

listen("chart", "keydown", onKey);
listen("chart", "pointerdown", (event) => pick(chart.stepUnder(event.clientX)));
listen("chart", "pointermove", (event) => event.buttons === 1 && pick(chart.stepUnder(event.clientX)));
listen("chart", "click", () => reveal(model.data.steps.line[view.step]));
listen("to-peak", "click", () => pick(model.peakStep));
listen("zoom-in", "click", () => zoom(1 / 4));
listen("zoom-out", "click", () => zoom(4));
listen("space", "change", () => load(model.data, Number(element("space").value)));
listen("with-parameters", "change", () => frame(view.from, view.to - view.from));
listen("filter", "input", () => change({ rows: ROWS_AT_FIRST }));
for (const table of TABLES) listen(`by-${table}`, "click", () => change({ table }));
listen("more", "click", () => change({ rows: view.rows * 4 }));
window.addEventListener("message", onMessage);

load(JSON.parse(element("data").textContent));

const repaint = () => chart.draw(model, view);
new ResizeObserver(repaint).observe(element("chart"));
new MutationObserver(repaint).observe(document.body, { attributeFilter: ["class"] });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
