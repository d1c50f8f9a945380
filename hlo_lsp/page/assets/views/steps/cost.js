// The cost of each instruction: its table, and its facts in the selection's panel.

const COSTLIEST = "Costliest fusions and instructions";

function costliestTable() {
  const { flops, bytes, cycles, transcendentals, total } = figures;
  const { name, line, python, scope, phase } = instructionColumns();
  const runs = (id) => figures.homes[hlo.computation(id)][0];
  // What only moves memory ranks too.
  const rank = flops.map((own, id) => Math.max(own / (total.flops || 1), bytes[id] / (total.bytes || 1), cycles[id] / (total.cycles || 1)));
  return new DataTable({
    title: COSTLIEST,
    key: "costliest",
    ranking: `ranked by the largest share of FLOPs${total.cycles ? ", bytes or cycles" : " or bytes"}`,
    rows: parts.figures.cost.ids.filter((id) => rank[id] || transcendentals[id]).sort((a, b) => rank[b] - rank[a]),
    idOf: (id) => id,
    columns: [
      numberColumn("FLOPs", (id) => flops[id], amountText),
      numberColumn("% FLOPs", (id) => flops[id], (own) => shareText(own, total.flops)),
      numberColumn("bytes", (id) => bytes[id], sizeText),
      numberColumn("% bytes", (id) => bytes[id], (own) => shareText(own, total.bytes)),
      numberColumn("FLOP/B", (id) => flops[id] / (bytes[id] || 1), (ratio) => intensityText(ratio, 1)),
      numberColumn("cycles", (id) => cycles[id], amountText),
      { ...numberColumn("runs", (id) => (runs(id) === 1 ? 0 : (runs(id) ?? -1))), text: (id) => runsText(runs(id)) },
      name,
      line,
      python,
      scope,
      phase,
    ],
  });
}

defineTab("cost", {
  title: "Cost and collectives",
  draw: (root) => drawReport(root, "cost", parts.figures?.cost ? { [COSTLIEST]: costliestTable } : {}),
});

defineFacts(20, (selection) => {
  const id = hlo.host(selection);
  const { flops, bytes, cycles, transcendentals, total } = figures;
  const lines = [
    flops[id] && `${amountText(flops[id], "FLOP")} (${shareText(flops[id], total.flops)})`,
    transcendentals[id] && `${amountText(transcendentals[id])} transcendentals`,
    bytes[id] && `${sizeText(bytes[id])} accessed (${shareText(bytes[id], total.bytes)})`,
    flops[id] && bytes[id] && `${intensityText(flops[id], bytes[id])} FLOP/B`,
    cycles[id] && `${amountText(cycles[id])} cycles, by XLA's estimate`,
  ].filter(Boolean);
  return [lines.length > 0 && ["Cost", lines.join(", "), aside("in a step, by our count")]];
});
