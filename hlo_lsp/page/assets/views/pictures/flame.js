// A flame graph of time, FLOPs or memory, by scope or by call stack. Its root is at the top.
//
// An *item* is an instruction or a buffer: `{subject, name, value, phase, scope, stack, operation, shape}`. A *node* of the tree is
// an item, or a group `{name, value, children}`.

const FLAME_ROW = 20;
const NARROWEST_BOX = 5; // Pixels. Narrower boxes are joined.
const PATH_SEPARATOR = " > ";
const powersOf = (base, units) => units.map((unit, power) => [unit, base ** power]);
const SIZE_UNITS = powersOf(1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const FLOP_UNITS = powersOf(1000, ["", "k", "M", "G", "T", "P", "E"].map((prefix) => `${prefix}FLOP`));

/** Its opcode, unless that says nothing. The `op_name` of a copy or a collective is that of some other operation. */
function operationOf(id) {
  const opcode = hlo.opcode(id);
  const start = opcode === "async-done" ? (hlo.operands(id)[0] ?? id) : id;
  const wrapped = hlo.opcode(start) === "async-start" ? hlo.computations[hlo.callees(start)[0]]?.root : -1;
  if (wrapped >= 0) return hlo.opcode(wrapped);
  const opName = opcode === "fusion" || opcode === "custom-call" ? hlo.opName(id) : "";
  return opName.slice(opName.lastIndexOf("/") + 1) || opcode;
}

/** A model has 30,000, so it holds little. Items with one `origin` share their phase, scope and stack. */
class InstructionItem {
  constructor(subject, value) {
    this.subject = subject;
    this.value = value;
    this.parent = null;
  }

  get name() { return hlo.name(this.subject); }
  get origin() { return hlo.origin(this.subject); }
  get phase() { return hlo.phase(this.subject); }
  get scope() { return hlo.scope(this.subject); }
  get stack() { return hlo.stack(this.subject); }
  get operation() { return operationOf(this.subject); }
  get shape() { return hlo.shape(this.subject); }
}

function itemsOf(values) {
  const items = [];
  values.forEach((value, id) => value && items.push(new InstructionItem(id, value)));
  return items;
}

function timeItems(field) {
  const stranger = (name, value) => ({ subject: name, name, value, phase: "other", scope: "", stack: [], operation: "not in the module" });
  const items = [];
  figures.times.forEach((time, subject) => time[field] && items.push(isInstruction(subject) ? new InstructionItem(subject, time[field]) : stranger(subject, time[field])));
  return items;
}

function bufferItems({ ids, paths, bytes, shapes, scopes, stacked, arguments: argumentPaths }) {
  return ids.map((id, row) => {
    const [scope, phase] = decoded(scopes, row);
    const [operation, frames] = stacked[row] ?? [];
    return {
      subject: id,
      name: hlo.name(id) + paths[row],
      value: bytes[row],
      phase,
      scope,
      stack: frames?.map((frame) => pythonLine(...frame)) ?? hlo.stack(id),
      operation: operation || operationOf(id),
      shape: decoded(shapes, row),
      argument: argumentPaths[row]?.filter(Boolean),
    };
  });
}

/** What the width can stand for. `whole` is what a share is of, if that is not the sum of the items. */
function offeredMeasures() {
  const time = { text: timeText, units: TIME_UNITS, title: "Time in one step", of: "the step" };
  const size = { text: sizeText, units: SIZE_UNITS };
  const counts = "all runs in one step, by our count";
  const all = {
    measured: figures.isMeasured && { ...time, name: "Measured time", basis: "Measured: the mean time in one step", whole: figures.stepUs, items: () => timeItems("measuredStep") },
    estimated: parts.lanes?.plans && { ...time, name: "Estimated time", basis: `The time in one step, by ${parts.lanes.basis}`, items: () => timeItems("estimatedStep") },
    flops: figures.total.flops && { name: "FLOPs", text: (count) => amountText(count, "FLOP"), units: FLOP_UNITS, title: "Arithmetic in one step", of: "all FLOPs", basis: `The FLOPs of ${counts}`, items: () => itemsOf(figures.flops) },
    bytes: figures.total.bytes && { ...size, name: "Bytes accessed", title: "Accessed in one step", of: "all bytes accessed", basis: `The bytes read and written by ${counts}`, items: () => itemsOf(figures.bytes) },
    memory: parts.peak?.ids.length && { ...size, name: "Memory at the peak", title: "Live at the peak", of: "the peak", noun: "buffer", basis: "The buffers that are live at the peak of device memory, with padding, by our count", items: () => bufferItems(parts.peak) },
  };
  return new Map(Object.entries(all).filter(([, measure]) => measure));
}

/** Of `model.<locals>.block`, a narrow box has room only for the end. */
const frameName = (frame) => (frame.shortName ??= `${frame.function.replace(/.*<locals>\./, "")} ${frame.text}`.trim());

/** The groups around an item's operation, outermost first. */
function groupsOf(item, by, hasPhases) {
  if (item.argument) return ["parameters", ...item.argument];
  if (by === "shape") return [];
  if (by === "scope") return [...(hasPhases ? [item.phase] : []), ...(item.scope ? item.scope.split("/") : [])];
  return item.stack.length ? item.stack.map(frameName) : ["(no Python line)"];
}

function treeOf(items, by) {
  const [phases, nodes, byOrigin] = [new Set(items.map((item) => item.phase)), [], new Map()];
  const group = (name, parent) => {
    const node = { name, parent, value: 0, count: 0, children: [], groups: new Map(), byPhase: {} };
    nodes.push(node);
    parent?.groups.set(name, node);
    parent?.children.push(node);
    return node;
  };
  const inside = (node, name) => node.groups.get(name) ?? group(name, node);
  const add = (node, phase, value) => (node.byPhase[phase] = (node.byPhase[phase] ?? 0) + value);
  const root = group("all");
  for (const item of items) {
    const origin = item.origin ?? item;
    let node = byOrigin.get(origin);
    if (!node) byOrigin.set(origin, (node = groupsOf(item, by, phases.size > 1).reduce(inside, root)));
    if (!item.argument) node = inside(node, item.operation);
    if (by === "shape" && item.shape && !item.argument) node = inside(node, item.shape);
    item.parent = node;
    node.children.push(item);
    node.count++;
    add(node, item.phase, item.value);
  }
  // A group is made after its parent.
  for (const node of nodes.reverse()) {
    node.value = d3.sum(Object.values(node.byPhase));
    if (!node.parent) break;
    node.parent.count += node.count;
    for (const phase in node.byPhase) add(node.parent, phase, node.byPhase[phase]);
  }
  return { root, phases, items };
}

const largestFirst = (node) => (node.sorted ??= node.children.sort((a, b) => b.value - a.value));
const mainPhase = (node) => node.phase ?? d3.greatest(Object.keys(node.byPhase), (phase) => node.byPhase[phase]);

/** One box for those of a node's children that are too narrow. It can be opened like any group. */
function smallerOf(parent, from, to) {
  const children = largestFirst(parent).slice(from, to);
  const sum = (amount) => d3.sum(children, amount);
  return { name: `${numberText(children.length)} smaller`, key: `+${from}-${to}`, parent, children, value: sum((each) => each.value), count: sum((each) => each.count ?? 1), isSmaller: true };
}

/** The nodes from the root to the one that the place names, or as far as there are such. */
function lineageAt(root, path) {
  const nodes = [root];
  for (const key of path ? path.split(PATH_SEPARATOR) : []) {
    const [parent, range] = [nodes.at(-1), key.match(/^\+(\d+)-(\d+)$/)];
    const node = range ? smallerOf(parent, Number(range[1]), Number(range[2])) : parent.children.find((each) => each.children && each.name === key);
    if (!node?.value) break;
    nodes.push(node);
  }
  return nodes;
}

/** If even the largest child of the open node is too narrow, they come in several boxes, so that opening one gets further. */
function shownChildren(node, least, isOpen) {
  if (!node.children || (node.isSmaller && !isOpen)) return null;
  const children = largestFirst(node);
  const wide = d3.bisector((each) => -each.value).right(children, -least);
  if (children.length - wide < 2) return children;
  const size = isOpen && !wide ? Math.ceil(children.length / 8) : children.length;
  return [...children.slice(0, wide), ...d3.range(wide, children.length, size).map((from) => smallerOf(node, from, Math.min(from + size, children.length)))];
}

class Flame {
  /** `usual` has the measures to start with, of which the first that there is counts. */
  constructor(root, toolbar, key, usual) {
    const help = "A click or Enter opens a group, or selects an instruction. Arrows go from box to box.";
    Object.assign(this, pictureFrame(root, "flame", help), { key, measures: offeredMeasures(), trees: new Map(), boxes: [] });
    this.usual = usual.find((name) => this.measures.has(name));
    this.rows = make("div", "flame-rows");
    this.area.append(this.rows);
    this.axis = d3.select(this.area).append("svg").attr("height", AXIS_HEIGHT).append("g");
    const hasScopes = hlo.hasScopes || hlo.hasPhases;
    const ways = [hasScopes && ["scope", "by scope"], hlo.frames.length && ["stack", "by call stack"], ["shape", "by operation and shape"]].filter(Boolean);
    this.ways = ways.map(([way]) => way);
    this.chooseMeasure = choice("What the width stands for", [...this.measures].map(([name, measure]) => [name, measure.name]), "", (of) => go({ [`${key}.of`]: of }));
    this.chooseWay = choice("What to group by", ways, "", (by) => go({ [`${key}.by`]: by, [`${key}.in`]: undefined }));
    toolbar.append(this.chooseMeasure, this.chooseWay);
    this.listen();
  }

  listen() {
    const boxAt = (event) => this.boxes.find(({ button: own }) => own === event.target);
    const move = (pick) => (event) => pick(boxAt(event))?.button.focus();
    const row = (depth) => this.boxes.filter((box) => box.row === depth);
    const along = (step) => move((box) => row(box.row)[row(box.row).indexOf(box) + step]);
    const across = (step) => move((box) => row(box.row + step).find(({ x0, x1 }) => x1 > box.x0 + 1e-9 && x0 < box.x1));
    onKeys(this.rows, { ArrowLeft: along(-1), ArrowRight: along(1), ArrowUp: across(-1), ArrowDown: across(1) });
    this.rows.addEventListener("click", (event) => boxAt(event) && this.activate(boxAt(event)));
    this.rows.addEventListener("pointermove", (event) => tip(event, ...(boxAt(event) ? this.about(boxAt(event).node) : [])));
    this.rows.addEventListener("focusin", (event) => {
      for (const { button: each } of this.boxes) each.tabIndex = each === event.target ? 0 : -1;
      if (event.target.matches(":focus-visible")) tipAt(event.target, 0, 6, this.about(boxAt(event).node));
    });
  }

  activate({ node, path }) {
    tip();
    if (node.children) go({ [`${this.key}.in`]: path().join(PATH_SEPARATOR) || undefined });
    else if (isInstruction(node.subject)) select(node.subject);
  }

  amountOf(node) {
    const { text, of, whole = this.tree.root.value } = this.measure;
    return `${text(node.value)}, ${shareText(node.value, whole)} of ${of}`;
  }

  about(node) {
    if (!node.children) return aboutSubject(node.subject, this.amountOf(node));
    return [make("strong", "", node.name), this.amountOf(node), counted(node.count, this.measure.noun)];
  }

  update() {
    const [of, by, path] = ["of", "by", "in"].map((field) => place[`${this.key}.${field}`]);
    this.of = this.chooseMeasure.value = this.measures.has(of) ? of : this.usual;
    this.chooseWay.value = this.ways.includes(by) ? by : this.ways[0];
    const name = `${this.of} ${this.chooseWay.value}`;
    if (this.state === `${name} ${path}`) return this.mark();
    this.state = `${name} ${path}`;
    this.measure = { noun: "instruction", ...this.measures.get(this.of) };
    if (!this.trees.has(name)) this.trees.set(name, treeOf(this.measure.items(), this.chooseWay.value));
    this.tree = this.trees.get(name);
    this.lineage = lineageAt(this.tree.root, path);
    this.caption.textContent = `${this.measure.basis}.${this.measure.units === TIME_UNITS ? " Of a transfer, only what is exposed counts." : ""}`;
    const phases = Object.keys(PHASE_COLOURS).filter((phase) => this.tree.phases.has(phase));
    const entries = phases.map((phase) => [phaseColour(phase, this.tree.phases), phases.length > 1 ? `mostly ${phase}` : "a group"]);
    const styled = (style, text) => make("li", "", make("span", `swatch flame-${style}`), text);
    this.legend.replaceChildren(...legendItems(entries), styled("item", `one ${this.measure.noun}`), styled("smaller", "several that are too narrow to show"));
    this.repaint();
  }

  repaint() {
    const [open, width, above] = [this.lineage.at(-1), this.area.clientWidth, this.lineage.length - 1];
    const least = (open.value * NARROWEST_BOX) / width;
    const shown = d3.hierarchy(open, (node) => shownChildren(node, least, node === open)).each((each) => (each.value = each.data.value));
    const keys = (nodes) => nodes.slice(1).map((node) => node.key ?? node.name);
    const hadFocus = this.rows.contains(document.activeElement);
    this.boxes = [
      ...this.lineage.slice(0, -1).map((node, row) => ({ node, row, x0: 0, x1: 1, path: () => keys(this.lineage.slice(0, row + 1)) })),
      ...d3.partition()(shown).descendants().map((each) => {
        const path = () => [...keys(this.lineage), ...keys(each.ancestors().reverse().map(({ data }) => data))];
        return { node: each.data, row: above + each.depth, x0: each.x0, x1: each.x1, path };
      }),
    ];
    for (const box of this.boxes) box.button = this.buttonOf(box, width, box.row < above);
    this.rows.replaceChildren(...this.boxes.map((box) => box.button));
    this.rows.style.height = `${(above + shown.height + 1) * FLAME_ROW}px`;
    this.boxes[above].button.tabIndex = 0;
    if (hadFocus) this.boxes[above].button.focus({ preventScroll: true });
    drawLinearAxis(this.axis, d3.scaleLinear([0, open.value], [0, width]), this.measure.units, this.measure.title);
    this.mark();
  }

  buttonOf({ node, row, x0, x1 }, width, isAbove) {
    const pixels = (x1 - x0) * width;
    const amount = this.measure.text(node.value);
    const box = make("button", isAbove ? "flame-above" : node.isSmaller ? "flame-smaller" : node.children ? "" : "flame-item", pixels > 24 ? node.name : "");
    if (pixels > 6.5 * (node.name.length + amount.length) + 12) box.append(" ", make("span", "", amount));
    Object.assign(box, { tabIndex: -1, ariaLabel: `${node.name}, ${amount}` });
    Object.assign(box.style, { left: `${x0 * 100}%`, width: `${(x1 - x0) * 100}%`, top: `${row * FLAME_ROW}px` });
    box.style.setProperty("--hue", `var(--${node.isSmaller || !node.parent ? "rest" : phaseColour(mainPhase(node), this.tree.phases)})`);
    return box;
  }

  /** The selected instruction may be too narrow to show, so the boxes that hold it are marked too. */
  mark() {
    const [steps, holders] = [selectedSteps(), new Set()];
    for (const item of steps.size ? this.tree.items.filter(({ subject }) => steps.has(subject)) : []) {
      for (let node = item; node; node = node.parent) holders.add(node);
    }
    for (const { node, button: box } of this.boxes) {
      const holds = holders.size > 0 && (node.isSmaller ? node.children.some((each) => holders.has(each)) : holders.has(node));
      box.ariaCurrent = !holds ? null : node.children && !node.isSmaller ? "location" : "true";
    }
  }
}

for (const [tab, usual] of Object.entries({ time: ["measured", "estimated"], cost: ["flops", "bytes"], memory: ["memory"] })) {
  definePicture({
    tab,
    order: 20,
    title: "Flame graph",
    when: () => Boolean(hlo) && usual.some((name) => offeredMeasures().has(name)),
    draw: (root, toolbar) => new Flame(root, toolbar, `${tab}-flame`, usual),
  });
}
