// Draws one step as lanes. Each column of pixels asks the tracks how much of it they cover, so the work does not grow with the step.

const LANE_LABELS = 104;
const LANE_GAP = 6;
const NARROWEST_SPAN = 6; // Pixels. What is narrower shows as the height to which its column is filled.
const LANE_COLOURS = { control: "rest", exposed: "exposed", idle: "idle", transfer: "transfer", copy: "hue6" };

const estimateOf = onChange(estimatedStep);
definePreparation(() => parts.lanes?.plans && estimateOf(parts.lanes));

/** The steps that there are to show, each as its value in the place, its name, and what makes it. */
function offeredSteps() {
  const { recorded, plans, basis } = parts.lanes;
  const measured = recorded.map((step) => {
    const which = step.steps > 1 ? `step ${step.step} of ${step.steps}, which is nearest to their mean,` : "the one step";
    const others = step.devices > recorded.length ? ` Of ${numberText(step.devices)} devices, those that compute longest and shortest are offered.` : "";
    const limit = step.is_serial ? " A TPU's profile has only the time spent starting transfers and waiting for them." : "";
    const caption = `Measured: ${which} on ${step.device}. It takes ${timeText(step.us)}.${others}${limit}`;
    return { key: step.device, name: `Measured on ${step.device}`, caption, step: once(() => recordedStep(step)) };
  });
  const estimated = { key: "estimated", name: "Estimated", caption: `This follows the schedule, and is ${basis}.`, step: () => estimateOf(parts.lanes) };
  return plans ? [...measured, estimated] : measured;
}

class Lanes {
  constructor(root, toolbar) {
    const help = "Drag to move, and Ctrl+scroll, + or − to zoom. Arrows go from span to span, and Enter zooms to one.";
    Object.assign(this, pictureFrame(root, "lanes", help), { offered: offeredSteps(), canvas: make("canvas", "") });
    focusable(this.area, "The step as lanes");
    this.area.append(this.canvas);
    this.svg = d3.select(this.area).append("svg");
    [this.labels, this.axis] = [this.svg.append("g"), this.svg.append("g")];
    this.scale = d3.scaleLinear();
    this.chooser = choice("Which step", this.offered.map(({ key, name }) => [key, name]), "", (key) => go({ "lanes.of": key, "lanes.from": undefined, "lanes.to": undefined }));
    this.chooser.hidden = this.offered.length < 2;
    this.toSelection = button("", () => this.zoomToCursor(), "Zoom to selection");
    this.toWhole = button("", () => this.moveTo(0, this.step.us), "Whole step");
    const zoomButton = (label, text, factor) => Object.assign(titled(label, button("", () => this.zoomBy(factor), text)), { ariaLabel: label });
    toolbar.append(this.chooser, zoomButton("Zoom in", "+", 2), zoomButton("Zoom out", "−", 0.5), this.toSelection, this.toWhole);
    this.listen();
  }

  listen() {
    this.zoom = d3
      .zoom()
      .clickDistance(3)
      .wheelDelta((event) => clamp(-event.deltaY * (event.deltaMode ? 0.2 : 0.02), -0.6, 0.6)) // A wheel's notch is far more than a pinch.
      .filter((event) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button))
      .on("zoom", ({ transform, sourceEvent }) => sourceEvent && this.moveTo(...transform.rescaleX(this.wholeScale()).domain()));
    d3.select(this.canvas).call(this.zoom).on("dblclick.zoom", null);
    this.canvas.addEventListener("dblclick", () => this.zoomToCursor());
    this.canvas.addEventListener("pointermove", (event) => {
      const found = this.under(event);
      this.canvas.style.cursor = isInstruction(found?.span.subject) ? "pointer" : "";
      tip(event, ...(found && !event.buttons ? this.about(found) : []));
    });
    this.canvas.addEventListener("click", (event) => {
      this.area.focus({ preventScroll: true });
      this.pick(this.under(event));
    });
    onKeys(this.area, {
      ArrowLeft: () => this.stepAlong(-1),
      ArrowRight: () => this.stepAlong(1),
      ArrowUp: () => this.stepAcross(-1),
      ArrowDown: () => this.stepAcross(1),
      Enter: () => this.zoomToCursor(),
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(0.5),
      0: () => this.moveTo(0, this.step.us),
    });
  }

  update() {
    const wanted = this.offered.find(({ key }) => key === place["lanes.of"]) ?? this.offered[0];
    const state = [wanted.key, place.at, place["lanes.from"], place["lanes.to"]].join();
    if (state === this.state) return;
    this.state = state;
    if (wanted !== this.shown) this.open(wanted);
    if (place.at !== this.markedAt) this.mark();
    const [from, to] = [Number(place["lanes.from"]), Number(place["lanes.to"])];
    this.scale.domain(0 <= from && from < to && to <= this.step.us ? [from, to] : [0, this.step.us]);
    this.repaint();
  }

  open(wanted) {
    Object.assign(this, { shown: wanted, step: wanted.step(), cursor: null, markedAt: null, rows: [] });
    this.chooser.value = wanted.key;
    this.caption.textContent = wanted.caption;
    const lanes = this.step.lanes.filter((lane) => lane.tracks.length);
    let top = 2;
    for (const lane of lanes) {
      const height = clamp(Math.floor((lane.kind === "control" ? 18 * lane.tracks.length : 30 * Math.sqrt(lane.tracks.length)) / lane.tracks.length), 4, 30);
      this.rows.push(...lane.tracks.map((track, row) => ({ lane, track, top: top + row * height, height: height - 1 })));
      Object.assign(lane, { top, height: height * lane.tracks.length });
      top += lane.height + LANE_GAP;
    }
    this.height = top;
    const labels = this.labels.selectAll("text").data(lanes).join("text").attr("class", "lane-label").attr("y", (lane) => lane.top + (lane.us ? 12 : 13));
    labels.text((lane) => lane.name).filter((lane) => lane.us).append("tspan").attr("x", 0).attr("dy", 14).text((lane) => `${timeText(lane.us)}, ${shareText(lane.us, this.step.us)}`);
    this.drawLegend(lanes);
  }

  drawLegend(lanes) {
    const tracks = lanes.find(({ kind }) => kind === "compute")?.tracks ?? [];
    this.phases = new Set();
    for (const track of tracks) for (const { spans } of track.sums.values()) for (const { subject } of spans) this.phases.add(phaseOf(subject));
    const phases = Object.keys(PHASE_COLOURS).filter((phase) => this.phases.has(phase));
    const compute = phases.map((phase) => [phaseColour(phase, this.phases), phase !== "other" ? phase : phases.length > 1 ? "other compute" : "compute"]);
    const meanings = { transfer: "hidden transfer", exposed: "exposed transfer: no compute runs beside it", copy: "copy within the device", idle: "idle" };
    const others = Object.keys(meanings).filter((kind) => lanes.some((lane) => lane.kind === kind));
    this.legend.replaceChildren(...legendItems([...compute, ...others.map((kind) => [LANE_COLOURS[kind], meanings[kind]])]));
  }

  /** Finds the runs of the selected instruction. The cursor goes to its first, unless it is on one. */
  mark() {
    const steps = selectedSteps();
    this.markedAt = place.at;
    for (const row of this.rows) row.marks = steps.size ? row.track.only((span) => steps.has(span.subject)) : null;
    const row = this.rows.findLast(({ marks }) => marks?.us);
    if (!steps.has(this.cursor?.span.subject)) this.cursor = row ? { row, span: row.marks.beside(0, 1) } : null;
  }

  wholeScale() {
    return this.scale.copy().domain([0, this.step.us]);
  }

  moveTo(from, to) {
    const length = clamp(to - from, Math.max(this.step.us * 1e-9, 1e-3), this.step.us);
    const start = clamp((from + to - length) / 2, 0, this.step.us - length);
    const ends = length < this.step.us * (1 - 1e-9) ? [start, Math.min(start + length, this.step.us)] : [];
    go({ "lanes.from": ends[0], "lanes.to": ends[1] }, { replace: true });
  }

  /** Around the cursor, if that is in sight. */
  zoomBy(factor) {
    const [from, to] = this.scale.domain();
    const wanted = this.cursor && this.cursor.span.start + this.cursor.span.us / 2;
    const middle = wanted && from < wanted && wanted < to ? wanted : (from + to) / 2;
    this.moveTo(middle - (middle - from) / factor, middle + (to - middle) / factor);
  }

  /** For a loop, the margins are narrow, since its iterations are what there is to see. */
  zoomToCursor() {
    if (!this.cursor) return;
    const { span, row } = this.cursor;
    const margin = span.us * (row.lane.kind === "control" ? 0.02 : 2);
    this.moveTo(span.start - margin, endOf(span) + margin);
  }

  /** The span at the pointer, or one within a few pixels of it. */
  under({ offsetX: x, offsetY: y }) {
    const row = this.rows.find(({ top, height }) => top <= y && y <= top + height + 1);
    if (!row) return null;
    const near = (pixels) => this.scale.invert(x + pixels);
    const span = row.track.at(near(0.5)).span ?? row.track.beside(near(-2), 1);
    return span && span.start < near(3) ? { row, span } : null;
  }

  about({ row, span }) {
    const what = span.isWait ? (row.lane.kind === "exposed" ? "Exposed for" : "Waited for") : row.lane.kind === "idle" ? "For" : "Takes";
    const basis = this.shown.key === "estimated" ? "estimated" : "measured";
    const rounds = span.rounds > 1 ? ` in ${counted(span.rounds, "iteration")}` : "";
    const { round, call } = span.iteration ?? {};
    const subject = span.subject === undefined ? "Nothing of the program runs" : span.subject === "" ? "Several short kernels" : span.subject;
    return aboutSubject(
      subject,
      `${what} ${timeText(span.us)}${rounds}, from ${timeText(span.start)} (${basis})`,
      call && `Iteration ${numberText(round)} of ${numberText(call.rounds)} of ${hlo.name(call.subject)}`,
    );
  }

  pick(found, options) {
    if (!found) return;
    const before = place.at;
    this.cursor = found;
    if (isInstruction(found.span.subject)) select(found.span.subject, options);
    if (place.at === before) this.repaint();
  }

  stepAlong(direction) {
    const { row, span } = this.cursor ?? { row: this.rows.find(({ lane }) => lane.kind !== "control") };
    const next = span ? row.track.beside(direction > 0 ? endOf(span) : span.start, direction) : row.track.beside(this.scale.domain()[0], 1);
    this.stepTo(row, next ?? span);
  }

  stepAcross(direction) {
    if (!this.cursor) return this.stepAlong(1);
    const row = this.rows[this.rows.indexOf(this.cursor.row) + direction] ?? this.cursor.row;
    const time = this.cursor.span.start + this.cursor.span.us / 2;
    this.stepTo(row, row.track.at(time).span ?? row.track.beside(time, 1) ?? row.track.beside(time, -1));
  }

  stepTo(row, span) {
    if (!span) return;
    const [from, to] = this.scale.domain();
    if (endOf(span) <= from || span.start >= to) this.moveTo(span.start - (to - from) / 2, span.start + (to - from) / 2);
    this.pick({ row, span }, { replace: true });
    tipAt(this.canvas, Math.max(this.scale(span.start), 0), this.height, this.about(this.cursor));
  }

  repaint() {
    const width = Math.max(this.area.clientWidth - LANE_LABELS, 100);
    const [from, to] = this.scale.range([0, width]).domain();
    this.svg.attr("height", this.height + AXIS_HEIGHT);
    this.axis.attr("transform", `translate(${LANE_LABELS}, ${this.height})`);
    drawLinearAxis(this.axis, this.scale, TIME_UNITS, "Time since the step began");
    const factor = this.step.us / (to - from);
    this.zoom.scaleExtent([1, 1e9]).translateExtent([[0, 0], [width, 0]]).extent([[0, 0], [width, 0]]);
    d3.select(this.canvas).property("__zoom", d3.zoomIdentity.scale(factor).translate(-this.wholeScale()(from), 0));
    this.toWhole.disabled = factor === 1;
    this.toSelection.disabled = !this.cursor;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: this.height * devicePixelRatio });
    Object.assign(this.canvas.style, { left: `${LANE_LABELS}px`, width: `${width}px`, height: `${this.height}px` });
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const painter = new LanePainter(pen, this.scale, this.phases, this.rows.find(({ lane }) => lane.kind === "exposed")?.track);
    for (const row of this.rows) painter.paint(row);
    for (const row of this.rows) if (row.marks?.us) painter.outline(row);
    if (this.cursor) painter.point(this.cursor);
  }
}

/** For each column of pixels, the `share` of it that the track covers, and a `span` that runs at one of its edges. */
function columnsOf(track, scale) {
  const edges = d3.range(scale.range()[1] + 1).map((x) => track.at(scale.invert(x)));
  const pixelUs = scale.invert(1) - scale.invert(0);
  return d3.pairs(edges, (left, right) => {
    const covered = right.before - left.before;
    return { share: covered > track.us * 1e-13 ? Math.min(covered / pixelUs, 1) : 0, span: left.span ?? right.span };
  });
}

class LanePainter {
  constructor(pen, scale, phases, exposed) {
    Object.assign(this, { pen, scale, phases, width: scale.range()[1] });
    this.exposed = exposed ? this.columns(exposed) : [];
    pen.font = `11px ${themed("font-family")}`;
    pen.textBaseline = "middle";
  }

  fill(name, x, y, width, height) {
    this.pen.fillStyle = colour(name);
    this.pen.fillRect(x, y, width, height);
  }

  /** They are kept while only the selection changes. */
  columns(track) {
    track.columnsFor ??= onChange((from, to, width) => columnsOf(track, d3.scaleLinear([from, to], [0, width])));
    return track.columnsFor(...this.scale.domain(), this.width);
  }

  paint({ lane: { kind }, track, top, height }) {
    const columns = kind === "exposed" ? this.exposed : this.columns(track);
    const [wide, names] = [[], []];
    let name = LANE_COLOURS[kind] ?? phaseColour([...this.phases][0], this.phases);
    for (const { span } of columns) {
      if (span && kind === "compute") name = phaseColour(phaseOf(span.subject), this.phases);
      names.push(name);
      const isNew = span && (!wide.length || span.start + span.us / 2 > endOf(wide.at(-1)));
      if (isNew && this.scale(endOf(span)) - this.scale(span.start) >= NARROWEST_SPAN) wide.push(span);
    }
    this.fill("wash", 0, top, this.width, height);
    this.bars(top, height, columns.map(({ share }) => share), (x) => names[x]);
    if (kind === "transfer") this.bars(top, height, this.exposed.map(({ share }, x) => Math.min(share, columns[x].share)), () => "exposed");
    for (const span of wide) this.label(span, top, height, kind);
  }

  /** Fills each column to its share of the height. Equal neighbours are one rectangle. */
  bars(top, height, shares, nameAt) {
    const heights = shares.map((share) => share && Math.max(Math.round(share * height), 1));
    let left = 0;
    heights.forEach((own, x) => {
      if (own === heights[x + 1] && nameAt(x) === nameAt(x + 1)) return;
      if (own) this.fill(nameAt(x), left, top + height, x + 1 - left, -own);
      left = x + 1;
    });
  }

  /** Sets a wide span off from its neighbours, and names it. A loop shows where its iterations begin. */
  label(span, top, height, kind) {
    const [left, right] = [span.start, endOf(span)].map((time) => clamp(Math.round(this.scale(time)), -1, this.width + 1));
    for (const x of [left, right]) this.fill("paper", x, top, 1, height);
    const roundWidth = span.rounds > 1 ? this.scale(span.roundUs) - this.scale(0) : 0;
    if (roundWidth >= NARROWEST_SPAN) {
      const first = this.scale(span.start) + Math.ceil((left - this.scale(span.start)) / roundWidth) * roundWidth;
      for (const x of d3.range(first, right, roundWidth)) this.fill("quiet", Math.round(x), top + height - 3, 1, 3);
    }
    if (right - left < 36 || height < 12 || span.subject === undefined) return;
    let text = nameOf(span.subject) + (span.rounds > 1 ? ` × ${numberText(span.rounds)}` : "");
    const fitting = (right - left - 8) / this.pen.measureText(text).width;
    if (fitting < 1) text = `${text.slice(0, Math.floor(text.length * fitting) - 2)}…`;
    // The colours of spans are the same in both themes, but those of loops are not.
    this.pen.fillStyle = kind === "control" ? colour("ink") : "#000";
    this.pen.fillText(text, Math.max(left, 0) + 4, top + height / 2 + 0.5);
  }

  /** Frames each stretch in which the selected instruction runs. */
  outline({ marks, top, height }) {
    const columns = this.columns(marks);
    Object.assign(this.pen, { strokeStyle: colour("ink"), lineWidth: 2 });
    let left = 0;
    columns.forEach(({ share }, x) => {
      if (!share) left = x + 1;
      else if (!columns[x + 1]?.share) this.pen.strokeRect(left, top, x + 1 - left, height);
    });
  }

  /** A bar below the one span that the keyboard goes on from. */
  point({ row: { top, height }, span }) {
    const [left, right] = [span.start, endOf(span)].map((time) => clamp(this.scale(time), -9, this.width + 9));
    this.fill("accent", left - 2, top + height + 2, right - left + 4, 3);
  }
}

definePicture({ tab: "time", order: 10, title: "The step", when: () => Boolean(parts.lanes), draw: (root, toolbar) => new Lanes(root, toolbar) });
