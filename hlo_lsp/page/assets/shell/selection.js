// The panel of the selected instruction. The views add what they know about it.

const FACTS = [];
const MOST_LISTED = 8;
const LONGEST_GIST = 260;
const MAY_BE_NAME = /((?<=[(\s%=/{])[\w.#-]+(?![\w.#[(=-]))/;
let described = null;

/** `factsOf(id)` gives rows of a label and its content. A row that is false, or has no content, is left out. */
function defineFacts(order, factsOf) {
  FACTS.push({ order, factsOf });
  FACTS.sort((a, b) => a.order - b.order);
}

function drawSelection() {
  const [panel, id] = [element("selection"), selected()];
  panel.hidden = !hlo || !place.at;
  if (described?.hlo === hlo && described.at === place.at) return;
  described = { hlo, at: place.at };
  if (panel.hidden) return;
  const hadFocus = panel.contains(document.activeElement);
  const name = make("h2", "", id < 0 ? place.at : hlo.name(id));
  const close = titled("Clear the selection (Escape)", button("plain", () => select(-1), "✕"));
  close.ariaLabel = "Clear the selection";
  const back = hasAddress ? "" : titled("Back", button("plain", () => trail.length && arriveAt(trail.pop()), "←"));
  const body = id < 0 ? [make("p", "note", "This program has no such instruction.")] : [textOf(id), factsOf(id)];
  panel.replaceChildren(make("div", "toolbar", back, name, close), ...body);
  panel.scrollTop = 0;
  name.tabIndex = -1;
  if (hadFocus) name.focus({ preventScroll: true }); // The link that had it is gone.
}

/** The names of its operands and callees are links. */
function textOf(id) {
  const text = hlo.text(id);
  const named = new Map([...hlo.operands(id), ...hlo.after(id)].map((other) => [hlo.name(other), other]));
  for (const callee of hlo.callees(id)) named.set(hlo.computations[callee].name, hlo.computations[callee].root);
  const linked = (words) =>
    words.split(MAY_BE_NAME).map((word, index) => (index % 2 && named.get(word) >= 0 ? link(named.get(word), word) : word));
  const gist = abridged(text, hlo.opcode(id));
  const node = make("pre", "text", ...linked(gist));
  const unfold = () => node.replaceChildren(...linked(text));
  if (gist !== text) node.append(" ", button("fold", unfold, "all"));
  node.hidden = !text;
  return node;
}

/** Leaves out what is long and seldom read: a large tuple's shape, the metadata and what follows it, and the end of a long line. */
function abridged(text, opcode) {
  const [shapeStart, shapeEnd] = [text.indexOf(" = (") + 3, text.indexOf(`) ${opcode}(`)];
  const isLongTuple = shapeStart > 2 && shapeEnd - shapeStart > 100;
  const short = isLongTuple ? `${text.slice(0, shapeStart)}(…${text.slice(shapeEnd)}` : text;
  const [start] = short.split(/, (?:metadata|backend_config|frontend_attributes)=/, 1);
  const kept = start.length > LONGEST_GIST ? start.slice(0, LONGEST_GIST).replace(/,[^,]*$/, "") : start;
  return kept === short ? kept : `${kept}, …`;
}

function factsOf(id) {
  const rows = FACTS.flatMap((each) => each.factsOf(id)).filter((row) => row && row.slice(1).some(Boolean));
  return make("dl", "", ...rows.flatMap(([label, ...content]) => [make("dt", "", label), make("dd", "", ...content)]));
}

/** A line for each of the first few items, and a button for more. */
function listOf(items, describe) {
  const list = make("ul", "");
  const add = (from, count) => {
    list.append(...items.slice(from, from + count).map((item, index) => make("li", "", ...describe(item, from + index))));
    const left = items.length - from - count;
    const more = make("li", "", button("more", () => (more.remove(), add(from + count, 200)), `and ${numberText(left)} more`));
    if (left > 0) list.append(more);
  };
  add(0, MOST_LISTED);
  return items.length ? list : "";
}

const aside = (text) => make("span", "quiet", ` ${text}`);
const withShape = (id) => [link(id), aside(`${hlo.shape(id).replace(/\{[^}]*\}/g, "")},`), " ", make("span", "quiet unbroken", sizeText(hlo.bytes(id)))];

function computationLink(computation) {
  const { name, root } = hlo.computations[computation];
  return root < 0 ? name : link(root, name);
}

defineFacts(0, (id) => {
  const padding = hlo.bytes(id) - hlo.dataBytes(id);
  const python = hlo.python(id);
  return [
    ["Opcode", searchLink(hlo.opcode(id), `opcode:${hlo.opcode(id)}`), aside(hlo.summary(id))],
    ["Size", sizeText(hlo.bytes(id)), padding > 0 ? aside(`with ${sizeText(padding)} of padding`) : ""],
    python && ["Python", pythonLink(python), aside(python.function), python.borrowed ? aside("(a neighbour's line)") : ""],
  ];
});

defineFacts(5, (id) => {
  const withCode = (text) => text.split(/`+/).map((piece, index) => (index % 2 ? make("code", "", piece) : piece));
  const mayLackOne = !parts.formulas && ["product", "collective", "movement", "reduction"].includes(hlo.family(id));
  return [
    ["Findings", listOf(parts.findings?.[id] ?? [], ([code, message]) => [message, aside(code)])],
    ...(parts.formulas?.[id] ?? []).map(([title, text]) => [title, ...withCode(text)]),
    mayLackOne && ["Formula", make("span", "quiet", "A page this large has no formulas. The hover in an editor has them.")],
  ];
});

defineFacts(50, (id) => {
  const home = hlo.computation(id);
  const { first, end } = hlo.computations[home];
  const callers = hlo.stack(id).slice(0, -1).reverse();
  const numbered = (operand, number) => [make("span", "quiet", `${number} `), ...withShape(operand)];
  const size = (callee) => aside(counted(hlo.computations[callee].end - hlo.computations[callee].first, "instruction"));
  return [
    ["Operands", listOf(hlo.operands(id), numbered)],
    ["Users", listOf(hlo.users(id), withShape) || (hlo.computations[home].root === id ? "It is the root." : "none")],
    ["After", listOf(hlo.after(id), withShape)],
    ["Before", listOf(hlo.before(id), withShape)],
    ["Calls", listOf(hlo.callees(id), (callee) => [computationLink(callee), size(callee)])],
    ["In", searchLink(hlo.computations[home].name, `in:${hlo.computations[home].name}`), aside(`line ${hlo.line(id)}, one of ${numberText(end - first)}`)],
    ["Called by", listOf(hlo.callers(home), (caller) => [link(caller), aside(hlo.opcode(caller))])],
    ["Scope", scopeLink(hlo.scope(id)), hlo.phase(id) === "other" ? "" : aside(hlo.phase(id))],
    ["Called from", listOf(callers, (frame) => [pythonLink(frame), aside(frame.function)])],
    ["op_name", hlo.opName(id)],
  ];
});
