// Lays a diagram out with dagre, and draws it. A dump's text is only ever written as text.
//
// A diagram has `boxes`, `frames` around some of them, `arrows` between them, and `rows`: lists of boxes
// that should stand in that order from left to right.

const LINE = 15;
const PAD = 8;
const PILL_ROOM = 36;
const PILL_OVERLAP = 3;
const ARROWHEAD = 7;

let letterWidth = 0;

function svg(parent, tag, attributes = {}, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const name in attributes) made.setAttribute(name, attributes[name]);
  if (text) made.textContent = text;
  return made;
}

function textWidth(text = "") {
  return letterWidth * text.length;
}

/** dagre places things by their middles. */
const extentOf = ({ x, y, width, height }) => ({ x: x - width / 2, y: y - height / 2, width, height });

/** Gives each box, frame and arrow its place. Returns the size of the whole. */
function layOut({ boxes, frames, arrows, rows }) {
  const graph = new dagre.graphlib.Graph({ compound: frames.size > 0, multigraph: true });
  graph.setGraph({ nodesep: 20, ranksep: frames.size > 0 ? 38 : 52, edgesep: 14 });
  // dagre keeps its nodes in plain objects, so it gets numbers, and never a name from the dump.
  const numbers = new Map([...boxes.map(({ key }) => key), ...frames.keys()].map((key, n) => [key, `n${n}`]));
  const arriving = d3.group(arrows, ({ to }) => to);
  for (const box of boxes) {
    box.arrows = arriving.get(box.key) ?? [];
    const text = Math.max(...box.lines.map(([, left, right]) => textWidth(right ? `${left}  ${right}` : left)));
    const ports = box.arrows.reduce((sum, { port }) => sum + portWidth(port), PILL_ROOM);
    Object.assign(box, { width: Math.max(110, text + 2 * PAD, ports), height: 2 * PAD + LINE * box.lines.length + PILL_OVERLAP });
  }
  const members = [...boxes.map((box) => [box.key, box]), ...frames];
  for (const [key, member] of members) graph.setNode(numbers.get(key), member);
  for (const [key, { frame }] of members) if (frame) graph.setParent(numbers.get(key), numbers.get(frame));
  for (const arrow of arrows) {
    if (arrow.label) Object.assign(arrow, { width: textWidth(arrow.label), height: LINE, labelpos: "c" });
    graph.setEdge(numbers.get(arrow.from), numbers.get(arrow.to), arrow, arrow.kind);
  }
  dagre.layout(graph, { constraints: frames.size > 0 ? [] : orderOf(rows.map((row) => row.map((key) => numbers.get(key)))) });
  return graph.graph();
}

// dagre's first layout is slow, whatever its size.
definePreparation(() => {
  const boxes = ["a", "b", "c"].map((key) => ({ key, lines: [["", key]] }));
  const arrows = ["ab", "bc", "ac"].map(([from, to]) => ({ from, to, kind: "data" }));
  layOut({ boxes, arrows, frames: new Map(), rows: [] });
});

/** Pairs from the rows, without those that an earlier row wants the other way round. */
function orderOf(rows) {
  const order = new dagre.graphlib.Graph();
  for (const row of rows) {
    row.slice(1).forEach((right, n) => {
      const isOpposed = order.hasNode(right) && dagre.graphlib.alg.preorder(order, [right]).includes(row[n]);
      if (!isOpposed) order.setEdge(row[n], right);
    });
  }
  return order.edges().map(({ v, w }) => ({ left: v, right: w }));
}

function portWidth(port) {
  return 18 + textWidth(port);
}

/** A smooth line that is upright at each of the points. */
function curve([first, ...rest]) {
  const bends = rest.map(({ x, y }, n) => {
    const from = rest[n - 1] ?? first;
    const middle = (from.y + y) / 2;
    return `C${from.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return `M${first.x} ${first.y}${bends.join("")}`;
}

/** Arrows leave the bottom of a box and arrive at the top of another, side by side, so that none cross there. */
function drawArrows(parent, box, boxes) {
  const arrows = box.arrows.toSorted((one, other) => one.points.at(-2).x - other.points.at(-2).x);
  const needed = arrows.reduce((sum, { port }) => sum + portWidth(port), 0);
  const gap = (box.width - PILL_ROOM - needed) / (arrows.length + 1);
  let left = box.x - box.width / 2 + gap;
  for (const arrow of arrows) {
    const source = boxes.get(arrow.from);
    const end = { x: arrows.length > 1 ? left + 9 : box.x, y: box.y - box.height / 2 };
    left += portWidth(arrow.port) + gap;
    // Between neighbouring rows there is nothing to steer round, unless the arrow has a label.
    const between = arrow.points.length > 3 || arrow.label ? arrow.points.slice(1, -1) : [];
    const start = {
      x: clamp((between[0] ?? end).x, source.x - source.width / 3, source.x + source.width / 8),
      y: source.y + source.height / 2,
    };
    const neck = { x: end.x, y: end.y - ARROWHEAD };
    const course = `${curve([start, ...between, { x: end.x, y: neck.y - (arrow.port ? 7 : 1) }])}L${neck.x} ${neck.y}`;
    const group = (arrow.element = svg(parent, "g", { class: `graph-arrow graph-${arrow.kind}` }));
    const thickness = clamp(Math.log2(arrow.bytes + 1) / 8 - 0.75, 1, 3.5);
    svg(group, "path", { d: course, "stroke-width": thickness });
    if (arrow.label) {
      svg(group, "rect", { ...extentOf(arrow), rx: 3 });
      svg(group, "text", { x: arrow.x, y: arrow.y + 4 }, arrow.label);
    }
    if (arrow.port) svg(group, "text", { class: "graph-port", x: end.x + 6, y: end.y - 4 }, arrow.port);
  }
}

function drawPill(parent, name, right, y, { label, title, act }) {
  const pill = svg(parent, "g", { class: `graph-pill graph-${name}` });
  const width = 12 + textWidth(label);
  svg(pill, "title", {}, title);
  svg(pill, "rect", { x: right - width, y: y - 8, width, height: 16, rx: 8 });
  svg(pill, "text", { x: right - width / 2, y: y + 4 }, label);
  pill.addEventListener("click", act);
  return right - width - 4;
}

function drawBox(parent, box, number, pick) {
  const { key, lines, actions, style } = box;
  const { x, y, width, height } = extentOf(box);
  const transform = `translate(${x} ${y})`;
  const group = (box.element = svg(parent, "g", { class: "graph-node", "data-key": key, transform }));
  const name = lines.map(([, ...texts]) => texts.join(" ")).join(", ");
  const body = svg(group, "g", { id: `graph-box-${number}`, class: `graph-box graph-${style}`, role: "option", "aria-label": name });
  body.addEventListener("click", () => pick(box));
  body.addEventListener("dblclick", box.enter);
  svg(body, "rect", { width, height, rx: 6 });
  lines.forEach(([kind, left, right], n) => {
    const baseline = PAD + 11 + LINE * n;
    const text = svg(body, "text", { x: PAD, y: baseline, class: `graph-${kind || "plain"}` }, left);
    if (right) svg(body, "text", { x: width - PAD, y: baseline, class: "graph-figure" }, right);
    if (kind === "minor" && actions.scalars) {
      svg(text, "title", {}, "Give them boxes of their own");
      text.addEventListener("click", actions.scalars.act);
    }
  });
  if (actions.operands) drawPill(group, "operands", width - 4, 0, actions.operands);
  const right = actions.users ? drawPill(group, "users", width - 4, height, actions.users) : width - 4;
  if (actions.open) drawPill(group, "open", right, height, actions.open);
}

/** Returns the size of the whole. `pick(box)` is called on a click. */
function drawDiagram(parent, diagram, pick) {
  parent.replaceChildren();
  if (!letterWidth) {
    const probe = svg(parent, "text", {}, "0".repeat(20));
    letterWidth = probe.getComputedTextLength() / 20;
    probe.remove();
  }
  if (diagram.boxes.length === 0) return { width: 0, height: 0 };
  const size = layOut(diagram);
  const boxes = new Map(diagram.boxes.map((box) => [box.key, box]));
  for (const frame of diagram.frames.values()) {
    svg(parent, "rect", { class: `graph-frame graph-${frame.kind}`, ...extentOf(frame), rx: 10 });
  }
  for (const box of diagram.boxes) drawArrows(parent, box, boxes);
  for (const frame of diagram.frames.values()) {
    const { x, y } = extentOf(frame);
    const label = cut(frame.label, Math.floor((frame.width - PAD) / letterWidth));
    svg(svg(parent, "text", { class: "graph-frame-label", x: x + PAD, y: y + 4 }, label), "title", {}, frame.label);
  }
  diagram.boxes.forEach((box, n) => drawBox(parent, box, n, pick));
  return size;
}
