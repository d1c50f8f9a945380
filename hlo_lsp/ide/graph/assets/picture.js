// Lays the shown instructions out, and draws them. A dump's text is only ever written as text.

const LINE = 14;
const PAD = 9;
const PORT = 22; // The room that an arrow and its operand's number take on a box.
const PILL_ROOM = 30;
const MOST_KEPT_IN_ORDER = 4; // Operands. Ordering more would tangle the rest of the picture.

function svg(parent, tag, attributes = {}, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function cut(text, longest = 48) {
  return text.length > longest ? `${text.slice(0, longest - 1)}…` : text;
}

/** A shape that acts on a click, and on Enter. */
function control(parent, className, title, act) {
  const made = svg(parent, "g", { class: className, tabindex: 0, role: "button" });
  svg(made, "title", {}, title);
  made.addEventListener("click", act);
  made.addEventListener("keydown", (event) => event.key === "Enter" && act());
  return made;
}

function pill(parent, className, right, y, label, title, act) {
  const [made, width] = [control(parent, `pill ${className}`, title, act), 12 + 6 * label.length];
  svg(made, "rect", { x: right - width, y: y - 7, width, height: 14, rx: 7 });
  svg(made, "text", { x: right - width / 2, y: y + 3.5 }, label);
  return right - width - 4;
}

/** A smooth line from the first point to the last, drawn toward those between. */
function curve(points) {
  const middles = points.slice(1, -1).map((point, n) => {
    const next = points[n + 2];
    return `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`;
  });
  return `M${points[0].x} ${points[0].y}${middles.join("")}L${points.at(-1).x} ${points.at(-1).y}`;
}

class Picture {
  /** `actions` are what clicks do: reveal, refocus, expand and toggle. */
  constructor(parent, scope, focus, actions) {
    parent.replaceChildren();
    const probe = svg(parent, "text", {}, "0".repeat(20));
    this.letter = probe.getComputedTextLength() / 20 || 6.7;
    probe.remove();
    this.layout = new dagre.graphlib.Graph({ compound: true, multigraph: true });
    this.layout.setGraph({ nodesep: 22, ranksep: 44, edgesep: 14 });
    this.order = new dagre.graphlib.Graph(); // An edge says that one box should be left of another.
    this.addScope(scope, null);
    dagre.layout(this.layout, { constraints: this.order.edges().map(({ v, w }) => ({ left: v, right: w })) });
    const boxes = this.layout.nodes().map((key) => ({ key, ...this.layout.node(key) }));
    for (const { x, y, width, height } of boxes.filter((box) => !box.node)) {
      svg(parent, "rect", { class: "cluster", x: x - width / 2, y: y - height / 2, width, height, rx: 10 });
    }
    for (const edge of this.layout.edges()) this.drawEdge(parent, this.layout.edge(edge), this.layout.node(edge.w));
    for (const box of boxes.filter((each) => each.node)) this.drawNode(parent, box, box.key === focus, actions);
  }

  /** An opened instruction is the last box in its own cluster, since dagre draws no edge to a cluster. */
  addScope(scope, cluster) {
    for (const id of scope.shown) {
      const node = known.get(id);
      const inner = scope.opened.get(id);
      const lines = [
        [cut(node.name), "name"],
        [`${cut(node.shape, 30)} ${cut(node.opcode, 30)}`.trim(), ""],
        [cut(node.summary), ""],
        [cut(node.python), "quiet"],
      ].filter(([text]) => text);
      const longest = Math.max(...lines.map(([text]) => text.length));
      const width = Math.max(90, 2 * PAD + this.letter * longest, PORT * scope.operands(id).size + PILL_ROOM);
      this.layout.setNode(scope.key(id), { node, scope, lines, width, height: 2 * PAD + LINE * lines.length });
      const own = inner ? `${scope.key(id)} ` : cluster;
      if (inner) {
        this.layout.setNode(own, {});
        if (cluster) this.layout.setParent(own, cluster);
        this.addScope(inner, own);
      }
      if (own) this.layout.setParent(scope.key(id), own);
    }
    for (const id of scope.shown) this.addEdges(scope, known.get(id), scope.opened.get(id));
  }

  addEdges(scope, node, inner) {
    const to = scope.key(node.id);
    const operands = [...scope.operands(node.id)];
    operands.forEach(([operand, numbers], place) => {
      const size = node.takes || known.get(operand).size;
      const fed = node.feeds.filter(([from, parameter]) => from === operand && inner?.shown.has(parameter));
      for (const [, parameter] of fed) this.addEdge(scope.key(operand), inner.key(parameter), size);
      // The boxes cannot always stand in order, so arrows arrive in order, each with its operand's number.
      const port = node.operands.length > 1 && { share: (place + 0.5) / operands.length, text: cut(numbers.join(), 4) };
      if (fed.length === 0) this.addEdge(scope.key(operand), to, size, "data", port);
    });
    const plain = operands.filter(([id]) => !scope.opened.has(id)).map(([id]) => scope.key(id));
    if (plain.length <= MOST_KEPT_IN_ORDER) plain.slice(1).forEach((right, n) => this.keepInOrder(plain[n], right));
    for (const root of node.roots.filter((id) => inner?.shown.has(id))) this.addEdge(inner.key(root), to, "");
    for (const id of node.after.filter((each) => scope.shown.has(each))) this.addEdge(scope.key(id), to, "", "control");
  }

  /** Unless other instructions want them the other way round. */
  keepInOrder(left, right) {
    const isOpposed = this.order.hasNode(right) && dagre.graphlib.alg.preorder(this.order, [right]).includes(left);
    if (!isOpposed) this.order.setEdge(left, right);
  }

  addEdge(from, to, size, kind = "data", port = null) {
    const room = size ? { width: this.letter * size.length, height: LINE, labelpos: "c" } : {};
    this.layout.setEdge(from, to, { size, kind, port, ...room }, kind);
  }

  drawEdge(parent, { points, size, kind, port, x, y }, box) {
    const edge = svg(parent, "g", { class: `edge ${kind}` });
    const end = port && { x: box.x - box.width / 2 + (box.width - PILL_ROOM) * port.share, y: box.y - box.height / 2 };
    const ending = port ? [{ x: end.x, y: end.y - LINE }, end] : points.slice(-1);
    svg(edge, "path", { d: curve([...points.slice(0, -1), ...ending]) });
    if (size) svg(edge, "text", { x, y: y + 4 }, size);
    if (port) svg(edge, "text", { class: "port", x: end.x + 6, y: end.y - 3 }, port.text);
  }

  drawNode(parent, { node, scope, lines, x, y, width, height }, isFocus, actions) {
    const group = svg(parent, "g", {
      class: `node ${node.family}${isFocus ? " focus" : ""}`,
      "data-id": node.id,
      transform: `translate(${x - width / 2} ${y - height / 2})`,
    });
    const box = control(group, "box", `${node.name}, ${node.size}, line ${node.line + 1}`, () => actions.reveal(node));
    box.addEventListener("dblclick", () => actions.refocus(node.id, scope.trail));
    svg(box, "rect", { width, height, rx: 6 });
    lines.forEach(([text, style], n) => svg(box, "text", { x: PAD, y: PAD + 11 + LINE * n, class: style }, text));
    const more = (way, right, at) => {
      const count = scope.rest(node.id, way).length;
      const act = () => actions.expand(scope, node.id, way);
      return count > 0 ? pill(group, `more-${way}`, right, at, `+${count}`, `Show more ${way}`, act) : right;
    };
    more("operands", width - 6, 0);
    const right = more("users", width - 6, height);
    if (node.roots.length > 0) {
      const word = scope.opened.has(node.id) ? "close" : "open";
      pill(group, "open", right, height, word, "Show or hide what it calls", () => actions.toggle(scope, node.id));
    }
  }
}
