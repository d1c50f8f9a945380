// The page: panning and zooming, and talking to the editor if there is one.

const MARGIN = 20;
const SMALLEST_AT_FIRST = 0.7; // Below this scale, text is hard to read.

const element = (id) => document.getElementById(id);
const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;
const canvas = element("canvas");
const camera = { x: 0, y: 0, scale: 1 };
const HINT = `${editor ? "Click to go to the line, double-click" : "Double-click"} to centre on it. Drag to move, scroll to zoom.`;
const first = JSON.parse(element("data").textContent);
let graph = first;
let focus, outermost, picture;
let waiting = null; // What to do once the editor has sent the nodes that were asked for.
let drag = null;

function learn(data) {
  for (const node of data.nodes) known.set(node.id, node);
}

function say(text) {
  element("status").textContent = text;
}

/** Acts once the `needed` nodes are known. They are neighbours of `id`, or in its callees. */
function whenKnown(id, needed, act) {
  if (needed.every((each) => known.has(each))) return act();
  if (editor) {
    waiting = act;
    return editor.postMessage({ type: "fetch", node: id });
  }
  act();
  say(`This page ends here. To go on, run: hlo-lsp graph FILE ${id} --html OUT`);
}

function move(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  element("picture").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(3, Math.max(0.05, camera.scale * factor));
  const ratio = scale / camera.scale;
  move(x - (x - camera.x) * ratio, y - (y - camera.y) * ratio, scale);
}

/** Shows all of the picture, or as much around the focus as `smallest` allows. */
function fit(smallest = 0) {
  const { width, height } = picture.layout.graph();
  const [across, down] = [canvas.clientWidth, canvas.clientHeight];
  const scale = Math.max(smallest, 0.05, Math.min(1.2, (across - 2 * MARGIN) / width, (down - 2 * MARGIN) / height));
  const offset = (room, size, at) => {
    const spare = room - size * scale;
    return spare >= 0 ? spare / 2 : Math.min(MARGIN, Math.max(spare - MARGIN, room / 2 - at * scale));
  };
  const { x, y } = picture.layout.node(focus);
  move(offset(across, width, x), offset(down, height, y), scale);
}

/** The box with the key `steady` stays where it is on the screen. */
function draw(steady) {
  const before = picture?.layout.node(steady);
  picture = new Picture(element("picture"), outermost, focus, actions);
  const after = picture.layout.node(steady);
  if (before && after) {
    move(camera.x + (before.x - after.x) * camera.scale, camera.y + (before.y - after.y) * camera.scale);
  }
  const { name, computation, caller_count: count } = known.get(focus);
  const caller = wayUp();
  const among = outermost.trail.length === 0 && count > 1 ? `, first of ${count} callers` : "";
  document.title = element("focus").textContent = name;
  element("place").textContent = `in ${computation} · ${graph.file || graph.module}`;
  element("caller").hidden = !caller;
  element("caller").textContent = caller ? `Up to ${cut(caller.split("/").pop())}${among}` : "";
  say(HINT);
}

/** The caller that the reader came through, or else the first. */
function wayUp() {
  return outermost.trail.at(-1) ?? known.get(focus).caller;
}

function centreOn(id, trail) {
  if (!known.has(id)) return;
  focus = id;
  editor?.postMessage({ type: "focus", node: id, line: known.get(id).line });
  outermost = new Scope(trail);
  outermost.showAround(id, graph.depth);
  draw();
  fit(SMALLEST_AT_FIRST);
}

function start({ focus: id, via }) {
  centreOn(id, via ? [via] : []);
}

const actions = {
  reveal(node) {
    editor?.postMessage({ type: "reveal", line: node.line });
    say([node.id, `line ${node.line + 1}`, node.size, node.python].filter(Boolean).join(" · "));
  },
  refocus(id, trail) {
    const node = known.get(id);
    whenKnown(id, node ? [...node.operands, ...node.users] : [id], () => centreOn(id, trail));
  },
  expand(scope, id, way) {
    whenKnown(id, scope.rest(id, way).slice(0, FAN), () => {
      scope.expand(id, way);
      draw(scope.key(id));
    });
  },
  toggle(scope, id) {
    whenKnown(id, known.get(id).roots, () => {
      if (!scope.opened.delete(id)) scope.open(id);
      draw(scope.key(id));
    });
  },
};

window.addEventListener("message", ({ data: message }) => {
  if (message?.type === "nodes") {
    learn(message.data);
    waiting?.();
    waiting = null;
  } else if (message?.type === "data") {
    graph = message.data;
    waiting = null;
    known.clear();
    learn(graph);
    // The editor knows the focus by its place, so this is the same instruction under a new name.
    if (!known.has(focus)) return centreOn(graph.focus, outermost.trail);
    const around = new Scope();
    around.showAround(focus, graph.depth);
    for (const id of around.shown) outermost.shown.add(id);
    outermost.prune();
    draw(focus);
  }
});

canvas.addEventListener("pointerdown", (event) => {
  drag = event.target.closest(".node") ? null : { x: event.clientX - camera.x, y: event.clientY - camera.y };
  if (drag) canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => drag && move(event.clientX - drag.x, event.clientY - drag.y));
canvas.addEventListener("lostpointercapture", () => (drag = null));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { left, top } = canvas.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
}, { passive: false });

const pan = (right, down) => move(camera.x - 60 * right, camera.y - 60 * down);
const KEYS = {
  "+": () => zoom(1.25),
  "-": () => zoom(0.8),
  0: () => fit(),
  ArrowLeft: () => pan(-1, 0),
  ArrowRight: () => pan(1, 0),
  ArrowUp: () => pan(0, -1),
  ArrowDown: () => pan(0, 1),
};
window.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || KEYS[event.key]?.());
element("zoom-in").addEventListener("click", KEYS["+"]);
element("zoom-out").addEventListener("click", KEYS["-"]);
element("fit").addEventListener("click", KEYS[0]);
element("reset").addEventListener("click", () => (known.has(first.focus) ? start(first) : start(graph)));
element("caller").addEventListener("click", () => actions.refocus(wayUp(), outermost.trail.slice(0, -1)));

learn(graph);
start(graph);
// An editor's panel may get its size only after the page has loaded.
new ResizeObserver(() => fit(SMALLEST_AT_FIRST)).observe(document.body);
