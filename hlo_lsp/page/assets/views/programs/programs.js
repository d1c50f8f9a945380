// The index of a page about several programs, from page/index.py. A figure leads to the tab that explains it.

const TONES = { fits: "good", same: "good", "does not fit": "bad", differs: "bad" };

/** Those that any row has. */
const keysOf = (rows, cellsOf) => [...new Set(rows.flatMap((row) => Object.keys(cellsOf(row) ?? {})))];

function programColumns(rows) {
  const leading = (row, text, changes) => (row.sheet && text ? placeLink(text, { sheet: row.sheet, ...changes }) : text);
  const figure = (tab, heading) => {
    const cell = (row) => row.figures[tab]?.[heading] ?? ["", 0];
    return { heading, kind: "number", isMinor: tab === "cost" || heading === "peak", value: (row) => cell(row)[1], text: (row) => cell(row)[0], cell: (row) => leading(row, cell(row)[0], { tab }) };
  };
  const remark = (tab, heading) => {
    const value = (row) => row.remarks[tab]?.[heading] ?? "";
    return { heading, kind: heading === "what changed" ? "prose" : "", isMajor: heading === "verdict", value, cell: (row) => make("span", `programs-${TONES[value(row)] ?? "plain"}`, value(row)) };
  };
  return [
    { heading: "program", kind: "name", value: (row) => row.program, cell: (row) => leading(row, row.program) },
    { heading: rows.every((row) => /^\d*$/.test(row.file)) ? "id" : "file", kind: "name", value: (row) => row.file ?? "", cell: (row) => titled(row.file, make("span", "quiet", row.file)) },
    ...keysOf(rows, (row) => row.remarks).flatMap((tab) => [
      ...keysOf(rows, (row) => row.figures?.[tab]).map((heading) => figure(tab, heading)),
      ...keysOf(rows, (row) => row.remarks[tab]).map((heading) => remark(tab, heading)),
    ]),
  ];
}

defineTab("programs", {
  title: "Programs",
  draw(root) {
    const { rows, order, blocks } = parts.programs;
    const table = new DataTable({ key: "programs", first: 50, columns: programColumns(rows), rows, ranking: order });
    const notes = make("div", "");
    root.append(table.node, notes);
    drawBlocks(notes, blocks);
    return table;
  },
});
