// The tabs of memory and allocation, and what the selection's panel says about buffers.

const MOST_BARS = 12;
const percent = (share) => `${100 * share}%`;
const holderIn = (root, className = "") => root.appendChild(make("div", className));

function liveChart(root) {
  const [body, toolbar] = section(root, "Live bytes over the schedule");
  const [chart, legend, setControls] = [new LiveChart(), make("ul", "legend"), addControls(toolbar)];
  body.className = "plot";
  body.append(chart.canvas, legend);
  const update = () => {
    const scene = currentScene();
    setControls(scene);
    legend.replaceChildren(...legendItems(scene, scene.step()));
    chart.draw(scene);
  };
  return { update, repaint: update };
}

function lifetimes(root) {
  const [body, toolbar] = section(root, "Lifetimes of the largest buffers");
  const box = Object.assign(make("input", ""), { type: "checkbox", autocomplete: "off" });
  const [list, cursor] = [make("ol", "bars"), make("div", "")];
  box.addEventListener("change", () => go({ parameters: box.checked ? undefined : "no" }, { replace: true }));
  toolbar.append(make("label", "", box, " Parameters too"));
  body.className = "plot";
  body.append(list, make("div", "bars-cursor", cursor));
  let shown = [];
  const drawBars = onChange((scene, layers, from, to, withParameters) => {
    shown = scene.largest(from, to - 1, MOST_BARS, withParameters);
    const item = (buffer) => {
      const [bar, start, end] = [make("span", "bar"), Math.max(buffer.first, from), Math.min(buffer.last + 1, to)];
      bar.style.background = `var(--${layers.colourOf(buffer)})`;
      bar.style.left = `min(${percent((start - from) / (to - from))}, 100% - 2px)`;
      bar.style.width = percent((end - start) / (to - from));
      const track = titled(`steps ${stepsText(buffer.first, buffer.last)}`, make("span", "track", bar));
      track.addEventListener("click", () => select(buffer.id));
      return make("li", "", make("span", "label", link(buffer.id, shortName(nameOf(buffer))), make("span", "quiet", sizeText(buffer.size))), track);
    };
    list.replaceChildren(...shown.map(item));
  });
  return {
    update() {
      const scene = currentScene();
      const { from, to, step } = scene.window();
      box.checked = place.parameters !== "no";
      drawBars(scene, scene.layers(), from, to, box.checked);
      shown.forEach((buffer, index) => list.children[index].classList.toggle("live", isLive(buffer, step)));
      cursor.style.left = percent((step + 0.5 - from) / (to - from));
    },
  };
}

function liveTable(root) {
  const table = new DataTable({ key: "live", sort: "size", first: 15, sizeOf: ({ size }) => size, holds: (row, id) => row.ids?.has(id) ?? row.id === id, empty: "Nothing is live." });
  const switches = Object.entries(GROUPINGS).map(([by, text]) => Object.assign(button("", () => go({ by, "live.from": undefined }), text), { value: by }));
  table.filter.before(make("span", "switch", ...switches));
  table.node.id = "live";
  root.append(table.node);
  const fill = onChange((scene, layers, step, by) => {
    const live = scene.buffers.filter((buffer) => isLive(buffer, step));
    const [total, keep] = [scene.total[step], { "at.step": step }];
    const moment = step === scene.peakStep ? "Live at the peak, " : `Live at step ${numberText(step)}, `;
    table.heading.replaceChildren(moment, link(parts.memory.steps[step], undefined, keep), `: ${sizeText(total)}`);
    if (by === "buffer") table.setRows([...shareColumns(total), ...bufferColumns(layers, keep)], live);
    else table.setRows([...shareColumns(total), ...groupColumns(by, layers, keep)], groupsOf(live, by));
    const offered = { buffer: true, shape: true, scope: scene.hasScopes, line: hlo.hasLines };
    for (const each of switches) Object.assign(each, { ariaPressed: each.value === by, hidden: !offered[each.value] });
  });
  return {
    update() {
      const scene = currentScene();
      fill(scene, scene.layers(), scene.step(), Object.hasOwn(GROUPINGS, place.by) ? place.by : "buffer");
      table.update();
    },
    repaint: () => table.repaint(),
  };
}

/** The blocks under `key` of whichever scene is shown. */
function sceneBlocks(root, key, className) {
  const node = holderIn(root, className);
  const viewOf = onChange((scene) => drawBlocks(node, scene[key]));
  return { update: () => viewOf(currentScene()).update(), repaint: () => viewOf(currentScene()).repaint() };
}

defineTab("memory", {
  title: "Memory",
  draw(root) {
    if (!parts.memory.buffers) return drawReport(root, "memory");
    const lead = sceneBlocks(root, "summary", "lead");
    return together([lead, liveChart(root), lifetimes(root), inTurn(holderIn(root), liveTable), drawPictures(root, "memory"), sceneBlocks(root, "savings", "")]);
  },
});

function allocationMap(root) {
  const note = root.appendChild(make("p", "paragraph"));
  const [body, toolbar] = section(root, "Allocation map");
  const [map, legend, setControls] = [new AllocationMap(), make("ul", "legend"), addControls(toolbar)];
  const table = new DataTable({ title: "Allocations", sort: "size", sizeOf: ({ bytes }) => bytes });
  body.append(map.canvas, legend);
  root.append(table.node);
  const load = onChange((scene, layers) => {
    map.load(scene);
    body.hidden = !map.ceiling;
    const whose = parts.memory.assignment.is_xlas ? "XLA's buffer assignment" : "Our estimate of XLA's buffer assignment";
    const total = d3.sum(map.inside.keys(), ({ bytes }) => bytes);
    const gaps = map.ceiling ? `Gaps between temporaries cost ${sizeText(map.gapBytes)}. The map leaves out allocations that hold one buffer.` : "No two buffers share one, so there is no map.";
    note.replaceChildren(`${whose} puts the buffers of ${scene.name} in ${counted(map.inside.size, "allocation")}, of `, make("strong", "", sizeText(total)), ` together. ${gaps}`);
    legend.replaceChildren(...legendItems(scene));
    const largest = (allocation) => map.inside.get(allocation)[0];
    table.holds = (allocation, id) => map.inside.get(allocation).some((buffer) => buffer.id === id);
    const columns = [
      { ...sizeColumn("size", "bytes"), text: ({ bytes }) => sizeText(bytes) },
      { heading: "allocation", kind: "number", value: ({ number }) => number },
      { heading: "holds", value: roleText },
      numberColumn("buffers", (allocation) => map.inside.get(allocation).length),
      nameColumn("largest", largest, layers),
      { heading: "shape", kind: "code", value: (allocation) => largest(allocation).shape },
      { heading: "operation", kind: "path", value: (allocation) => operationOf(largest(allocation)) },
    ];
    table.setRows(columns, [...map.inside.keys()]);
  });
  const update = () => {
    const scene = currentScene();
    setControls(scene);
    load(scene, scene.layers());
    map.draw(scene);
    table.update();
  };
  return { update, repaint: () => (map.draw(currentScene()), table.repaint()) };
}

function bufferTable(root) {
  const table = new DataTable({ title: "All buffers", sort: "size", idOf: ({ id }) => id });
  root.append(table.node);
  const fill = onChange((scene, layers) => {
    const [name, ...others] = bufferColumns(layers);
    const slot = (heading, value) => ({ heading, kind: "number", value, text: (row) => (row.allocation ? numberText(value(row)) : "") });
    const slots = parts.memory.assignment ? [slot("allocation", (row) => row.allocation?.number ?? -1), slot("offset", (row) => row.offset)] : [];
    table.setRows([...shareColumns(), name, ...slots, ...others], scene.buffers);
  });
  return { update: () => (fill(currentScene(), currentScene().layers()), table.update()), repaint: () => table.repaint() };
}

defineTab("allocation", {
  title: "Allocation",
  draw(root) {
    const views = [];
    root.classList.add("lead");
    if (parts.memory.assignment) views.push(allocationMap(root));
    else root.append(make("p", "note", "XLA assigns buffers to allocations once it has scheduled a module. This one has no schedule, so there is no map."));
    if (parts.memory.buffers) views.push(inTurn(holderIn(root), bufferTable));
    if (parts.allocation) views.push(drawBlocks(holderIn(root), parts.allocation.blocks));
    return together(views);
  },
});

/** The instructions that pass on what each one makes. */
const passersOf = onChange(({ passed }) => d3.group(Object.keys(passed).map(Number), (id) => passed[id][0]));

defineFacts(30, (selection) => {
  const step = parts.memory?.buffers ? stepOf(selection) : -1;
  if (step < 0) return [];
  const { passed, shared, steps, scenes } = parts.memory;
  const id = hlo.host(selection);
  const [maker, path] = passed[id] ?? [id];
  const sharers = new Set(shared.filter((ids) => ids.includes(maker)).flat());
  const own = allBuffers().filter((buffer) => buffer.id === maker && (path === undefined || buffer.path === path));
  // What is written in place has the buffer of an earlier value. A tuple's elements are not told apart here.
  const mayInherit = !own.length && !hlo.shape(maker).startsWith("(");
  const buffers = mayInherit ? allBuffers().filter((buffer) => sharers.has(buffer.id) && buffer.start <= step && step <= buffer.end) : own;
  const describe = (buffer) => {
    const isAtPeak = scenes[0].spaces.includes(buffer.space) && isLive(buffer, scenes[0].peak_step);
    const notes = [isAtPeak && "live at the peak", notesOf(buffer), buffer.space && `S(${buffer.space})`, buffer.padding];
    return [`${buffer.path} ${sizeText(buffer.size)}, ${slotText(buffer)}`.trim(), aside(notes.filter(Boolean).join(", "))];
  };
  const passers = passersOf(parts.memory).get(id) ?? [];
  const readers = new Set(passers.flatMap((passer) => hlo.users(passer)).filter((user) => !passed[user] && hlo.family(user) !== "structure"));
  const withOpcode = (other) => [link(other), aside(hlo.opcode(other))];
  return [
    ["Step", placeLink(numberText(step), { tab: "memory", "at.step": step }), aside(`of ${numberText(steps.length)}`)],
    maker !== id && ["Value", "that of ", link(maker, hlo.name(maker) + path)],
    [buffers.length > 1 ? "Buffers" : "Buffer", listOf(buffers, describe)],
    ["Shares with", listOf(path ? [] : [...sharers].filter((other) => other !== maker), withOpcode)],
    ["Also read by", listOf([...readers], withOpcode)],
  ];
});
