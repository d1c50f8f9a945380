// Opens a sheet, and shows the tab that the place names. A tab is drawn when it is first shown.

const TABS = new Map();
const PICTURES = [];
let sheets = [];
let shownSheet = null;
let openingSheet = null;
const MOST_AWAITED_TEXT = 100_000;
let parts = {};
let hlo = null;
let figures = null;
let drawnTabs = new Map();
let shownTab = null;

/** `draw(root)` may return `{update, repaint}`, which follow the place, and the size or theme. `fills` makes `root` as high as the window. */
function defineTab(name, tab) {
  TABS.set(name, tab);
}

/** `{tab, order, title, when, draw(root, toolbar)}`. Pictures come between a tab's opening paragraphs and its tables. */
function definePicture(picture) {
  PICTURES.push(picture);
  PICTURES.sort((a, b) => a.order - b.order);
}

async function unpacked(name, base64) {
  const inflated = new Response(new Response(bytesOf(base64)).body.pipeThrough(new DecompressionStream("deflate")));
  return name === "texts" ? (await inflated.text()).split("\0") : inflated.json();
}

/** The browser's own way is several times as quick, but older versions of VS Code lack it. */
function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}

const wantedSheet = () => sheets[Number(place.sheet ?? 0)] ?? sheets[0];

async function openSheet(sheet) {
  if (sheet === openingSheet) return;
  openingSheet = sheet;
  delete document.body.dataset.ready;
  // After an edit, the old figures stay in sight until the new ones are ready.
  if (!shownSheet || sheets.includes(shownSheet)) await announce(sheet);
  // Only the selection's panel shows the instructions' text, which is half of a model's data.
  const { texts = "", ...others } = sheet.parts;
  const isTextLate = texts.length > MOST_AWAITED_TEXT;
  const entries = [];
  // One at a time, so that the page stays responsive between them.
  for (const [name, text] of Object.entries(isTextLate ? others : sheet.parts)) entries.push([name, await unpacked(name, text)]);
  if (sheet !== openingSheet) return;
  parts = Object.fromEntries(entries);
  hlo = parts.instructions ? new Hlo(parts) : null;
  figures = new Figures(parts.figures, parts.memory);
  [openingSheet, shownSheet, drawnTabs, shownTab] = [null, sheet, new Map(), null];
  const scrolled = scrollY;
  element("views").replaceChildren();
  drawHeading(sheet);
  keepsScroll = scrolled > 0;
  show();
  keepsScroll = false;
  scrollTo(0, scrolled);
  document.body.dataset.ready = "";
  if (isTextLate) addTexts(hlo, texts);
  if (isLarge()) for (const work of [() => factsOf(0), collator, ...PREPARATIONS]) later(() => shownSheet === sheet && work());
}

function addTexts(table, texts) {
  element("selection").ariaBusy = true;
  later(async () => {
    if (table === hlo) table.texts = await unpacked("texts", texts);
    described = element("selection").ariaBusy = null;
    drawSelection();
  });
}

/** A large sheet takes a moment to unpack, so its heading is painted first. */
function announce(sheet) {
  [shownSheet, shownTab, hlo] = [null, null, null];
  drawHeading(sheet);
  drawSelection();
  element("views").replaceChildren(make("p", "view quiet", "Opening…"));
  return painted();
}

/** A hidden page gets no frames, and does not wait. */
function painted() {
  return new Promise((done) => {
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 50);
  });
}

function offeredTabs(sheet = shownSheet) {
  return sheet.tabs.filter((name) => TABS.has(name) || name in sheet.parts);
}

function drawHeading(sheet) {
  const titleOf = (name) => TABS.get(name)?.title ?? name[0].toUpperCase() + name.slice(1);
  element("title").textContent = element("title").title = sheet.title;
  element("subtitle").textContent = element("subtitle").title = sheet.subtitle;
  element("up").replaceChildren(...(sheet === sheets[0] ? [] : [placeLink(sheets[0].title, { sheet: undefined })]));
  element("search").hidden = !hlo;
  const links = offeredTabs(sheet).map((tab) => Object.assign(placeLink(titleOf(tab), { tab }), { id: `tab-${tab}` }));
  element("tabs").replaceChildren(...links);
}

/** Makes the page agree with the place. */
function show() {
  const sheet = wantedSheet();
  if (sheet !== shownSheet) return void openSheet(sheet);
  if (!place.tab) place = { ...sheet.opens, ...place };
  if (selected() >= 0 && hlo.isUnnamed(selected())) place.at = hlo.key(selected());
  const offered = offeredTabs();
  const name = offered.includes(place.tab) ? place.tab : offered[0];
  for (const each of offered) element(`tab-${each}`).ariaCurrent = each === name ? "page" : null;
  document.title = `${sheet.title} · ${element(`tab-${name}`).textContent}`;
  if (element("search").value !== (place.q ?? "")) element("search").value = place.q ?? "";
  drawSelection();
  const isAnother = !shownTab || shownTab !== drawnTabs.get(name);
  if (isAnother) switchTo(name);
  shownTab.view.update?.();
  if (isAnother) {
    repaint();
    scrollTo(0, shownTab.scrolled);
  }
  markSelected();
}

function switchTo(name) {
  if (shownTab) {
    shownTab.scrolled = scrollY;
    shownTab.root.hidden = true;
  }
  tip();
  const { fills = false, draw = (root) => drawReport(root, name) } = TABS.get(name) ?? {};
  document.body.toggleAttribute("data-fills", fills);
  shownTab = drawnTabs.get(name);
  if (shownTab) {
    shownTab.root.hidden = false;
    return;
  }
  const root = make("div", fills ? "view fills" : "view");
  root.id = `view-${name}`;
  element("views").append(root);
  shownTab = { root, view: draw(root) ?? {}, scrolled: 0, painted: paintedFor(root) };
  drawnTabs.set(name, shownTab);
}

/** The room and the theme. The height of a tab that scrolls follows from its content. */
function paintedFor(root) {
  return [root.clientWidth, root.matches(".fills") && root.clientHeight, devicePixelRatio, colour("paper")].join();
}

function repaint() {
  if (!shownTab || shownTab.painted === paintedFor(shownTab.root)) return;
  shownTab.painted = paintedFor(shownTab.root);
  shownTab.view.repaint?.();
}

/** One view that stands for several. */
function together(views) {
  const tell = (method) => () => views.forEach((view) => view?.[method]?.());
  return { update: tell("update"), repaint: tell("repaint") };
}

/** Adds a titled section, and gives its body and its toolbar. */
function section(parent, title) {
  const [body, toolbar] = [make("div", ""), make("div", "toolbar", make("h2", "", title))];
  parent.append(make("section", "", toolbar, body));
  return [body, toolbar];
}

function drawPictures(root, tab) {
  const wanted = PICTURES.filter((picture) => picture.tab === tab && (picture.when?.() ?? true));
  const draw = (picture) => {
    const [body, toolbar] = section(root, picture.title);
    return inTurn(body, () => picture.draw(body, toolbar));
  };
  return together(wanted.map(draw));
}

/** A report's opening paragraphs, the tab's pictures, and then the report's other blocks. `tables` are as for `drawBlocks`. */
function drawReport(root, tab, tables = {}) {
  const blocks = parts[tab]?.blocks ?? [];
  const firstTable = blocks.findIndex(({ type }) => type === "table");
  const split = firstTable < 0 ? blocks.length : firstTable;
  const [lead, rest] = [make("div", "lead"), make("div", "")];
  root.append(lead);
  const views = [drawBlocks(lead, blocks.slice(0, split)), drawPictures(root, tab)];
  root.append(rest);
  return together([...views, drawBlocks(rest, blocks.slice(split), tables)]);
}

function markSelected() {
  for (const node of document.querySelectorAll("a.selected")) node.classList.remove("selected");
  for (const node of shownTab.root.querySelectorAll(`a[data-id="${selected()}"]`)) node.classList.add("selected");
}

function onKey(event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target.matches("input, select, textarea");
  if (event.key === "/" && !isTyping && hlo) {
    event.preventDefault();
    element("search").focus();
    element("search").select();
  } else if (event.key === "Escape" && !isTyping) {
    select(-1);
  }
}

function followEditor() {
  onEditorMessage("cursor", async ({ line }) => {
    await openedSheet();
    const id = hlo?.atLine(line + 1) ?? -1;
    // The editor answers a jump with its new cursor, which must change nothing.
    if (id >= 0 && (selected() < 0 || hlo.line(selected()) !== line + 1)) go({ at: hlo.key(id) }, { replace: true });
  });
  onEditorMessage("data", ({ data }) => {
    sheets = [data];
    arriveAt(placeAfter({ at: place.at }));
  });
  onEditorMessage("go", (message) => go(message.place));
}

/** A line means nothing until the sheet that the editor sent last is open. */
async function openedSheet() {
  while (wantedSheet() !== shownSheet) await new Promise((done) => setTimeout(done, 10));
}

function start() {
  sheets = JSON.parse(element("data").textContent);
  document.addEventListener("keydown", onKey);
  window.addEventListener("popstate", () => arriveAt(placeInAddress()));
  new ResizeObserver(() => requestAnimationFrame(repaint)).observe(element("views"));
  const followTheme = () => (theme.clear(), repaint());
  // VS Code names the kind of theme on the body, and gives its colours and fonts on the root.
  for (const node of [document.body, document.documentElement]) new MutationObserver(followTheme).observe(node, { attributeFilter: ["class", "style"] });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", followTheme);
  followEditor();
  arriveAt(placeInAddress());
}
