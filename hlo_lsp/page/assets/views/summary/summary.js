// The three questions that a reader comes with, from page/fit.py and page/step.py.

const STEP_PARTS = { compute: "compute", exposed: "exposed transfers", idle: "idle" };
const KIND_COLOURS = ["parameter", "output", "constant", "temporary"];

/** `shares` are a colour, a label and an amount each. `limit` is marked if there is one. */
function meter(shares, word, limit) {
  const whole = Math.max(d3.sum(shares, ([, , amount]) => amount), limit ?? 0) || 1;
  const bar = make("div", "meter");
  for (const [name, label, amount] of shares) {
    const piece = titled(`${label}: ${word(amount)}`, make("span", ""));
    Object.assign(piece.style, { width: `${(100 * amount) / whole}%`, background: `var(--${name})` });
    bar.append(piece);
  }
  const keys = shares.map(([name, label, amount]) => make("li", "", swatch(name), label, aside(word(amount))));
  if (limit) {
    const mark = make("span", "limit");
    mark.style.left = `${(100 * limit) / whole}%`;
    bar.append(mark);
    keys.push(make("li", "", make("span", "swatch limit"), "limit", aside(word(limit))));
  }
  return make("div", "", bar, make("ul", "keys", ...keys));
}

function blocksNode(blocks, views = []) {
  const node = make("div", "");
  views.push(drawBlocks(node, blocks));
  return node;
}

function card(question, tab, control, ...body) {
  const more = placeLink(`${TABS.get(tab).title} →`, { tab });
  return make("section", "card", make("div", "toolbar", make("h2", "", question), control, more), ...body);
}

/** The one that the reader has picked, or else the profile's. It is "" for the report's own verdict. */
function deviceOf(fit) {
  const wanted = place.device ?? (fit.answer.limit ? "" : parts.step?.measured_on);
  return Object.hasOwn(fit.on_devices, wanted) ? wanted : "";
}

const fitAnswer = (fit) => fit.on_devices[deviceOf(fit)] ?? fit.answer;

function fitCard(fit) {
  const shares = fit.split.map(([kind, label, size]) => [KIND_COLOURS.includes(kind) ? kind : "rest", label, size]);
  const names = Object.keys(fit.on_devices).map((name) => [name, `On the ${name}`]);
  const devices = choice("Device", [["", fit.answer.limit ? "As reported" : "Pick a device"], ...names], "", (device) => go({ device }));
  devices.hidden = !names.length;
  const body = make("div", "");
  const update = () => {
    const { headline, tone, text, limit } = fitAnswer(fit);
    devices.value = deviceOf(fit);
    body.replaceChildren(make("p", `answer ${tone}`, headline), meter(shares, sizeText, limit), make("p", "paragraph", text));
  };
  return { node: card("Does it fit?", "memory", devices, body, blocksNode(fit.notes)), update };
}

function stepCard({ headline, basis, split, blocks }) {
  const shares = Object.entries(split ?? {}).filter(([, us]) => us).map(([part, us]) => [part, STEP_PARTS[part], us]);
  const answer = make("p", "answer", headline, aside(basis));
  return card("How long is a step?", "time", "", answer, shares.length ? meter(shares, timeText) : "", blocksNode(blocks));
}

/** Speed is no use to a program that does not fit. */
function leadsCard(fit, step) {
  const rows = (leads = [], word, tab) =>
    leads.map(([stake, basis, blocks]) => {
      const figure = make("div", "stake", make("strong", "", word(stake)), make("span", "quiet", basis));
      return make("li", "", figure, blocksNode(blocks), placeLink(TABS.get(tab).title, { tab }));
    });
  const [memory, time] = [rows(fit?.leads, sizeText, "memory"), rows(step?.leads, timeText, "time")];
  const [order, list] = [aside(""), make("ol", "leads")];
  let wasShort = null;
  const update = () => {
    const isShort = Boolean(fit) && ["bad", "notice"].includes(fitAnswer(fit).tone);
    if (isShort === wasShort) return;
    wasShort = isShort;
    list.replaceChildren(...(isShort ? [...memory, ...time.slice(0, 2)] : [...time, ...memory.slice(0, 2)]));
    order.textContent = !list.children.length ? "Nothing stands out." : isShort ? "memory first, since it may not fit" : "time first, and then memory";
  };
  const command = make("code", "", "hlo-lsp memory --advice");
  const lacking = fit?.lacks_advice ? make("p", "note", "For a program this large, what donating, recomputing or offloading would save is worked out only on request: ", command) : "";
  return { node: make("section", "card wide", make("div", "toolbar", make("h2", "", "What should I change first?"), order), list, lacking), update };
}

defineTab("summary", {
  title: "Summary",
  draw(root) {
    const { fit, step } = parts;
    if (!fit && !step) return drawBlocks(root, parts.memory.blocks);
    const [fitting, leads] = [fit && fitCard(fit), leadsCard(fit, step)];
    const views = [fitting, leads];
    const failure = fit?.failure.length ? make("section", "card wide failure", blocksNode(fit.failure, views)) : "";
    root.append(make("div", "cards", fitting?.node ?? "", step ? stepCard(step) : "", failure, leads.node));
    return together([...views, drawPictures(root, "summary")]);
  },
});
