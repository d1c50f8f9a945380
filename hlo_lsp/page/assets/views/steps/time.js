// The time of each instruction: its table, and its facts in the selection's panel.

const SLOWEST = "Slowest instructions, in a step and for each run";

const runsText = (runs) => (runs === null ? "?" : runs === 1 ? "" : numberText(runs));

function slowestTable() {
  const time = (id) => figures.times.get(id);
  const { name, line, opcode, python } = instructionColumns();
  const estimated = numberColumn("estimated", (id) => time(id).estimated ?? 0, timeText);
  const estimateText = (id) => (time(id).doubt ? "? " : "") + estimated.text(id);
  const doubt = (id) => time(id).doubt;
  const table = new DataTable({
    title: SLOWEST,
    key: "slowest",
    sort: "in a step",
    rows: [...figures.times.keys()].filter((id) => time(id).step),
    idOf: (id) => id,
    columns: [
      numberColumn("in a step", (id) => time(id).step, timeText),
      numberColumn("share", (id) => time(id).step, (us) => shareText(us, figures.stepUs)),
      { ...numberColumn("runs", (id) => (time(id).runs === 1 ? 0 : (time(id).runs ?? -1))), text: (id) => runsText(time(id).runs) },
      numberColumn("measured", (id) => time(id).measured ?? 0, timeText),
      { ...estimated, text: estimateText, cell: (id) => titled(doubt(id), make("span", "", estimateText(id))) },
      { heading: "bound", value: (id) => figures.bound(id) },
      name,
      line,
      python,
      opcode,
    ],
  });
  const doubts = new Set(Array.from(figures.times.values(), (each) => each.doubt).filter(Boolean));
  table.node.append(...[...doubts].map((each) => make("p", "quiet", `? marks an estimate that cannot be trusted: ${each}.`)));
  return table;
}

defineTab("time", {
  title: "Time",
  draw: (root) => drawReport(root, "time", figures.stepUs ? { [SLOWEST]: slowestTable } : {}),
});

defineFacts(10, (id) => {
  const host = hlo.host(id);
  const time = figures.times.get(host);
  const inside = host !== id && ["Runs inside", link(host), aside("whose figures these are")];
  if (!time) return [inside];
  const basis = time.isXlas ? "by XLA's cycles" : "by our estimate";
  const lines = [
    time.step && `${timeText(time.step)} in a step (${shareText(time.step, figures.stepUs)}), ${figures.isMeasured ? "measured" : basis}`,
    time.runs !== 1 && (time.runs === null ? "runs an unknown number of times" : counted(time.runs, "run")),
    time.runs !== 1 && time.measured && `${timeText(time.measured)} a run, measured`,
    (time.runs !== 1 || figures.isMeasured || !time.step) && time.estimated && `${timeText(time.estimated)} a run, ${basis}`,
    time.bound && `bound by ${time.bound}`,
    time.doubt && `The estimate cannot be trusted: ${time.doubt}.`,
  ];
  return [inside, ["Time", listOf(lines.filter(Boolean), (line) => [line])]];
});
