// What the pictures share. This file's name puts it before those that use it.

/** Where nothing is in a phase of training, there is nothing to tell apart. */
const phaseColour = (phase, phases) => (phases.size === 1 && phases.has("other") ? "compute" : PHASE_COLOURS[phase]);

/** A subject is an instruction's id, or a name that only the profile has. */
const isInstruction = (subject) => typeof subject === "number";
const nameOf = (subject) => (isInstruction(subject) ? hlo.name(subject) : subject);
const phaseOf = (subject) => (isInstruction(subject) ? hlo.phase(subject) : "other");

/** The step of the schedule that the selection is, or runs inside. A start and its done stand for each other. */
function selectedSteps() {
  if (selected() < 0) return new Set();
  const id = hlo.host(selected());
  const isDone = (each) => hlo.opcode(each).endsWith("-done");
  const others = isDone(id) ? hlo.operands(id).slice(0, 1) : hlo.opcode(id).endsWith("-start") ? hlo.users(id).filter(isDone) : [];
  return new Set([id, ...others]);
}

/** The lines of a tooltip, with `facts` below the instruction. */
function aboutSubject(subject, ...facts) {
  if (!isInstruction(subject)) return [make("code", "", subject), ...facts];
  const source = [hlo.scope(subject), pythonText(hlo.python(subject))].filter(Boolean).join(" · ");
  const text = `${hlo.name(subject)} = ${hlo.shape(subject)} ${hlo.opcode(subject)}`;
  return [make("code", "", text), ...facts, source && make("span", "quiet", source)];
}

/** Shows a tooltip at a point of `node`, as the keyboard needs. */
function tipAt(node, x, y, lines) {
  const { left, top } = node.getBoundingClientRect();
  tip({ clientX: left + x, clientY: top + y }, ...lines);
}

/** `entries` are pairs of a colour and its meaning. */
const legendItems = (entries) => entries.map(([name, ...text]) => make("li", "", swatch(name), ...text));

/** Adds a caption, the area to draw in, a legend and a line of help. */
function pictureFrame(root, className, help) {
  const [caption, area, legend] = [make("p", "quiet"), make("div", "picture-area"), make("ul", "picture-legend")];
  root.className = `picture ${className}`;
  root.append(caption, area, legend, make("p", "picture-help", help));
  for (const type of ["pointerleave", "focusout"]) area.addEventListener(type, () => tip());
  return { caption, area, legend };
}

/** `actions` has a function for each key that the node takes. */
function onKeys(node, actions) {
  node.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/** Lets the keyboard reach an area that handles its own keys. */
function focusable(area, label) {
  Object.assign(area, { tabIndex: 0, role: "application", ariaLabel: label });
  area.setAttribute("aria-describedby", "tip");
}

function drawBottomAxis(group, axis, title) {
  const [left, right] = axis.scale().range();
  group.attr("class", "axis").call(axis.tickSizeOuter(0));
  group.selectAll(".axis-title").data([title]).join("text").attr("class", "axis-title").attr("x", (left + right) / 2).attr("y", 33).text(title);
}

const AXIS_HEIGHT = 38;
const TIME_UNITS = [["µs", 1], ["ms", 1e3], ["s", 1e6]];

/** An axis whose ticks are round in the largest of `units` that its end reaches. `title` gets that unit. */
function drawLinearAxis(group, scale, units, title) {
  const [unit, size] = units.findLast(([, each]) => each <= scale.domain()[1]) ?? units[0];
  const scaled = scale.copy().domain(scale.domain().map((end) => end / size));
  const [left, right] = scale.range();
  drawBottomAxis(group, d3.axisBottom(scaled).ticks((right - left) / 100), `${title} (${unit})`);
}
