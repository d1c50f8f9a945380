// The place: the tab, the selection and whatever else the views keep. The address holds it, so that Back, a reload and a
// pasted link lead to it. Its values are strings. A key that starts with `at.` holds only until another instruction is selected.

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;
/** In a notebook or an editor, the address is not ours. `trail` then stands in for the history. */
const hasAddress = window.top === window && !editor;
const trail = [];
let place = {};

function placeAfter(changes) {
  const leavesSheet = "sheet" in changes && String(changes.sheet ?? 0) !== (place.sheet ?? "0");
  const kept = leavesSheet ? [] : Object.entries(place).filter(([key]) => !("at" in changes && key.startsWith("at.")));
  const entries = Object.entries({ ...Object.fromEntries(kept), ...changes });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined).map(([key, value]) => [key, String(value)]));
}

const addressOf = (somewhere) => `#${new URLSearchParams(somewhere)}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
const placeInAddress = () => (hasAddress ? Object.fromEntries(new URLSearchParams(location.hash.slice(1))) : {});

/** With `replace`, Back passes over the place that is left. */
function go(changes, { replace = false } = {}) {
  const next = placeAfter(changes);
  if (addressOf(next) === addressOf(place)) return;
  const left = place;
  place = next;
  if (replace) saveAddressSoon();
  else if (!hasAddress) trail.push(left);
  else if (isLarge()) afterPause().then(() => addEntry(left, next)); // That keeps the browser busy, so the page answers first.
  else addEntry(left, next);
  show();
}

function addEntry(left, next) {
  saveAddress(left);
  history.pushState(null, "", addressOf(next));
  saveAddressSoon();
}

/** Browsers refuse to change the address as often as a drag would. */
function saveAddressSoon() {
  clearTimeout(saveAddress.timer);
  saveAddress.timer = setTimeout(() => saveAddress(place), 100);
}

function saveAddress(somewhere) {
  if (hasAddress && addressOf(placeInAddress()) !== addressOf(somewhere)) history.replaceState(null, "", addressOf(somewhere));
}

function arriveAt(somewhere) {
  clearTimeout(saveAddress.timer);
  place = somewhere;
  show();
}

const idAt = onChange((table, key) => (table && key ? table.withKey(key) : -1));
const selected = () => idAt(hlo, place.at);

/** `also` has further changes of the place. */
function select(id, options, also) {
  go({ at: id < 0 ? undefined : hlo.key(id), ...also }, options);
  if (id >= 0) editor?.postMessage({ type: "reveal", line: hlo.line(id) - 1 });
}

/** It is a real link, so it can be copied or opened in another tab. */
function anchor(className, text, changes, follow) {
  const node = make("a", className, text);
  node.href = "#";
  const aim = () => (node.href = addressOf(placeAfter(changes)));
  for (const type of ["pointerenter", "focus"]) node.addEventListener(type, aim);
  node.addEventListener("click", (event) => {
    if (hasAddress && (event.ctrlKey || event.metaKey || event.shiftKey)) return aim();
    event.preventDefault();
    event.stopPropagation(); // VS Code would follow the link too.
    tip();
    follow();
  });
  return node;
}

const placeLink = (text, changes) => anchor("", text, changes, () => go(changes));

function link(id, text = hlo.name(id), also = {}) {
  const node = anchor("name", text, { at: hlo.key(id), ...also }, () => select(id, {}, also));
  node.dataset.id = id;
  node.addEventListener("pointerenter", (event) => {
    const about = [sizeText(hlo.bytes(id)), `line ${hlo.line(id)}`, pythonText(hlo.python(id))];
    tip(event, make("code", "", `${hlo.name(id)} = ${hlo.shape(id)} ${hlo.opcode(id)}`), about.filter(Boolean).join(" · "));
  });
  node.addEventListener("pointerleave", () => tip());
  return node;
}

const search = (query) => go({ tab: "instructions", q: query });

/** Leads to the instructions that have this Python line, scope, shape or opcode. */
function searchLink(text, query) {
  if (!hlo || !text) return text;
  const node = placeLink(text, { tab: "instructions", q: query });
  node.className = "search";
  return node;
}

function pythonLink(python) {
  if (!python) return "";
  const borrowed = python.borrowed ? ", borrowed from a neighbouring instruction" : "";
  return titled(`${python.file}:${python.line} ${python.function}`.trim() + borrowed, searchLink(pythonText(python), python.text));
}

const quotedTerm = (text) => (/\s/.test(text) ? `"${text}"` : text);
const scopeLink = (scope) => searchLink(scope, `scope:${quotedTerm(scope.replace(/^…/, ""))}`);

function onEditorMessage(type, handler) {
  if (editor) window.addEventListener("message", ({ data }) => data?.type === type && handler(data));
}
