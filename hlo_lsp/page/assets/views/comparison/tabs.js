// A comparison's two tabs: the verdict with both sides, and the table of changes.

const SIDE_FIGURES = [
  ["Time, measured", ({ measured }) => measured?.mean_us, timeText],
  ["Time, estimated", ({ figures: own }) => own.estimated_us, timeText],
  ["Peak", ({ figures: own }) => own.device_bytes, sizeText],
  ["Traffic", ({ figures: own }) => own.traffic_bytes, sizeText],
  ["FLOPs", ({ figures: own }) => own.flops, amountText],
  ["Instructions", ({ figures: own }) => own.instructions, numberText],
];

function sideCard(side, number, sides) {
  const known = SIDE_FIGURES.filter(([, amount]) => sides.every((each) => typeof amount(each) === "number") && sides.some(amount));
  const figure = ([label, amount, text]) => {
    const [before, own] = [amount(sides[0]), amount(side)];
    const growth = own > before ? "+" : "−";
    const change = own === before || !before ? "" : make("span", own > before ? "compared-more" : "compared-less", ` ${growth}${shareText(Math.abs(own - before), before)}`);
    return make("div", "", make("dt", "quiet", label), make("dd", "", text(own), change));
  };
  const heading = make("h2", "", number ? "After " : "Before ", make("span", "quiet", side.sheet ? sideLink(side, "whole page") : ""));
  return make("div", "", heading, titled(side.figures.path, make("p", "code", side.file)), make("dl", "", ...known.map(figure)));
}

/** A line that starts with an amount says which instructions account for it. Their names lead to them. */
function linkMentions(line) {
  const { mentions, sides } = parts.comparison;
  if (!/^[+-]/.test(line.textContent)) return;
  const linked = (word) => (Object.hasOwn(mentions, word) ? sideLink(sides[mentions[word]], word, { tab: "graph", at: word }) : word);
  line.replaceChildren(...line.textContent.split(/([\w.-]+)/).map(linked));
}

defineTab("comparison", {
  title: "Comparison",
  draw(root) {
    const { blocks, sides } = parts.comparison;
    const [verdict, details] = [make("div", "lead compared-verdict"), make("div", "")];
    root.append(verdict, make("div", "compared-sides", ...sides.map(sideCard)));
    drawBlocks(verdict, blocks.slice(0, 1));
    drawBlocks(details, blocks.slice(1));
    for (const line of details.querySelectorAll(".detail")) linkMentions(line);
    root.append(details);
    const [body, toolbar] = section(root, "Side by side");
    toolbar.classList.add("compared-toolbar");
    return new SideBySide(body, toolbar);
  },
});

/** One for each instruction that changed. One that moved is in two rows, of which that of its new place counts. */
function changedInstructions({ sides, rows, changes }) {
  return Object.entries(changes).flatMap(([row, change]) =>
    change.sides.flatMap(([kind, what], side) => {
      const { keys, texts, numbers } = sides[side].lines;
      const line = rows[row][side];
      if (!kind || !keys[line] || (!side && kind !== "removed")) return [];
      const [text, slash] = [texts[line], keys[line].lastIndexOf("/")];
      const start = text.indexOf(" = ") + 3;
      const rest = text.length > start + 140 ? `${text.slice(start, start + 139)}…` : text.slice(start);
      return { row, kind, name: keys[line].slice(slash + 1), home: keys[line].slice(0, slash), line: numbers[line], what: what || rest };
    }),
  );
}

defineTab("changes", {
  title: "Changes",
  draw(root) {
    const columns = [
      { heading: "name", kind: "name", value: (each) => each.name, cell: (each) => placeLink(each.name, { tab: "comparison", row: each.row }) },
      { heading: "change", value: (each) => each.kind },
      numberColumn("line", (each) => each.line, String),
      { heading: "computation", value: (each) => each.home },
      { heading: "what", kind: "prose", value: (each) => each.what },
    ];
    const follows = (each) => each.kind === "changed as a result";
    const rows = changedInstructions(parts.comparison).sort((a, b) => follows(a) - follows(b));
    const ranking = "in the order of the text, causes before results";
    const table = new DataTable({ title: "Changes", first: 50, columns, rows, ranking, empty: "No instruction changed." });
    root.append(table.node);
    return table;
  },
});
