// Small helpers for the document. Users' text only ever becomes text nodes and `title` values.

const element = (id) => document.getElementById(id);

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function titled(title, node) {
  if (title) node.title = title;
  return node;
}

function button(className, onClick, ...children) {
  const node = make("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

/** `options` are pairs of a value and its text. */
function choice(label, options, value, onChange) {
  const node = make("select", "", ...options.map(([own, text]) => new Option(text, own)));
  Object.assign(node, { value, ariaLabel: label, autocomplete: "off" });
  node.addEventListener("change", () => onChange(node.value));
  return node;
}

/** Puts `between` between the items. */
const joined = (items, between) => items.flatMap((item, index) => (index ? [between, item] : [item]));

/** Asking the browser would make it lay the page out, so answers are kept until the theme changes. A hidden frame may have none yet. */
const theme = new Map();
const themed = (property) => theme.get(property) || theme.set(property, getComputedStyle(document.body).getPropertyValue(property).trim()).get(property);

/** A colour of the theme, as a canvas takes it. */
const colour = (name) => themed(`--${name}`);

function swatch(name) {
  const node = make("span", "swatch");
  node.style.background = `var(--${name})`;
  return node;
}

/** Shows some lines beside the pointer. Without lines, it hides them. */
function tip(event, ...lines) {
  const node = element("tip");
  const shown = lines.filter(Boolean);
  node.hidden = !shown.length;
  if (node.hidden) return;
  node.replaceChildren(...shown.map((line) => make("div", "", line)));
  const { clientWidth, clientHeight } = document.documentElement;
  const left = clamp(event.clientX + 14, 0, clientWidth - node.offsetWidth - 4);
  const fitsBelow = event.clientY + 18 + node.offsetHeight < clientHeight;
  node.style.translate = `${left}px ${fitsBelow ? event.clientY + 18 : event.clientY - 10 - node.offsetHeight}px`;
}

/** `work()`, which is done when it is first needed. */
function once(work) {
  let result;
  return () => (result ??= work());
}

/** Gives a function that calls `work` only if its arguments are not those of the last time. */
function onChange(work) {
  let [last, result] = [null, undefined];
  return (...given) => {
    if (!last || given.some((each, index) => each !== last[index])) [last, result] = [given, work(...given)];
    return result;
  };
}
