// Search, and the tab that lists what it finds. Each word must match, and `scope:mlp` looks in one field only.

/** Each field gives the test of an instruction. A coded column's values are tried once each. */
const FIELDS = {
  name: (word) => {
    const pattern = new RegExp(word.replace(/^%/, "").replace(/\W/g, "\\$&"), "i");
    return word.includes("/") ? (id) => pattern.test(hlo.key(id)) : (id) => pattern.test(hlo.data.names[id]);
  },
  opcode: (word, isAlone) => inColumn(hlo.data.opcodes, ([name]) => (isAlone ? name === word : name.includes(word))),
  shape: (word) => inColumn(hlo.data.shapes, ([text]) => text.toLowerCase().includes(word)),
  scope: (word) => inColumn(hlo.origins, ([, path, phase]) => path.toLowerCase().includes(word) || phase === word),
  python: (word) => {
    // A file or a line counts anywhere in the call stack. `model.py:12` is not line 120.
    const [, file, line] = word.match(/^(.*?)(?::(\d+))?$/);
    const isPlace = line || /\.(py|ipynb)$/.test(file);
    const isAt = (frame) => frame.file.toLowerCase().includes(file) && (!line || frame.line === Number(line));
    const fits = hlo.frames.map((frame) => (isPlace ? isAt(frame) : frame.function.toLowerCase() === word));
    const stacks = hlo.origins.sources.map((frames) => (isPlace ? frames.some((frame) => fits[frame]) : fits[frames[0]]));
    return inColumn(hlo.origins, ([, , , source]) => stacks[source]);
  },
};
const NAMED_FIELDS = {
  in: (word) => inColumn({ values: hlo.computations, codes: hlo.homes }, ({ name }) => name.toLowerCase() === word),
  line: (word) => (id) => hlo.line(id) === Number(word),
  op_name: (word) => inColumn(hlo.origins, ([name]) => name.toLowerCase().includes(word)),
};

function inColumn({ values, codes }, test) {
  const fits = values.map(test);
  return (id) => fits[codes[id]];
}

function testOf(term) {
  const [, key, rest] = term.match(/^(\w+):(.+)/) ?? [];
  const field = Object.entries({ ...FIELDS, ...NAMED_FIELDS }).find(([name]) => name === key)?.[1];
  if (field) return field(rest, true);
  const tests = Object.values(FIELDS).map((each) => each(term));
  return tests.reduce((one, other) => (id) => other(id) || one(id));
}

const timeOrder = onChange(({ us }) => d3.range(hlo.count).filter((id) => !hlo.isUnnamed(id)).sort((a, b) => us[b] - us[a]));

definePreparation(() => timeOrder(figures));

function found(query) {
  const terms = (query.toLowerCase().match(/(?:"[^"]*"|\S)+/g) ?? []).map((term) => term.replaceAll('"', ""));
  return terms.map(testOf).reduce((ids, test) => ids.filter(test), timeOrder(figures));
}

/** What has exactly the name comes first. */
function ranked(ids, query) {
  const name = bareName(query.trim().replace(/^%/, ""));
  const exact = ids.filter((id) => hlo.data.names[id] === name);
  return exact.length ? exact.concat(ids.filter((id) => hlo.data.names[id] !== name)) : ids;
}

let results = null;

defineTab("instructions", {
  title: "Instructions",
  draw(root) {
    const { name, line, opcode, shape, python, scope, phase } = instructionColumns();
    const homeOf = (id) => hlo.computations[hlo.computation(id)].name;
    const columns = [
      name,
      opcode,
      shape,
      numberColumn("size", (id) => hlo.bytes(id), sizeText),
      numberColumn(figures.isMeasured ? "measured" : "estimated", (id) => figures.us[id], timeText),
      line,
      python,
      scope,
      phase,
      { heading: "computation", value: homeOf, cell: (id) => searchLink(homeOf(id), `in:${homeOf(id)}`) },
    ];
    const ranking = figures.stepUs ? "ranked by time in a step, and then in text order" : "in text order";
    const empty = "Nothing matches. Try part of a name, an opcode, a shape such as f32[8,128], a scope, or model.py:12.";
    const help = "Each word of a search must match. To look in one field, put name:, opcode:, shape:, scope:, python:, op_name:, line: or in: (a computation) before it.";
    const table = (results = new DataTable({ key: "instructions", first: 30, ranking, empty, idOf: (id) => id }));
    root.append(table.node, make("p", "quiet paragraph", help));
    let query = null;
    return {
      update() {
        if (query !== (place.q ?? "")) {
          query = place.q ?? "";
          table.heading.textContent = query ? `Instructions that match “${query}”` : "All instructions";
          table.setRows(columns, ranked(found(query), query));
        }
        table.update();
      },
      repaint: () => table.repaint(),
    };
  },
});

const box = element("search");
box.addEventListener("input", () => {
  go({ tab: "instructions", q: box.value || undefined, "instructions.from": undefined }, { replace: place.tab === "instructions" });
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  go({ tab: "instructions" });
  const first = results.body.querySelector("a.name");
  first?.focus();
  if (event.key === "Enter") first?.click();
});
