// Each kernel's rate of arithmetic against its FLOPs for each byte, below the device's peak rates.

const PLOT = { height: 320, left: 62, top: 8, right: 12, roofNames: 124 };
// Kernels on scalars would squeeze all others into a corner, so they are drawn at the edge.
const LEAST_INTENSITY = 0.02;
const RANGE_OF_RATES = 2e5;
const DOT_CELL = 4; // Pixels. The kernels within one such square share a dot.
const BOUND_COLOURS = { compute: "compute", memory: "hue1", latency: "parameter", "": "compute" };

const rateText = (rate) => amountText(rate, "FLOP/s");

/** A collective's time is that of the network, so it has no place here. */
function isKernel(id, { bound, measured, estimated }) {
  const runUs = figures.isMeasured ? measured : estimated;
  return isInstruction(id) && runUs > 0 && figures.flops[id] > 0 && figures.bytes[id] > 0 && bound !== "network" && hlo.family(id) !== "collective";
}

/** A model repeats its layers, so kernels with equal figures are one point, with their `ids`. The slowest come first. */
function kernelPoints() {
  const byTime = new Map();
  figures.times.forEach((time, id) => {
    if (!isKernel(id, time)) return;
    const runUs = figures.isMeasured ? time.measured : time.estimated;
    const [rate, intensity] = [(figures.flops[id] / figures.runs[id] / runUs) * 1e6, figures.flops[id] / figures.bytes[id]];
    const alike = byTime.get(time) ?? byTime.set(time, []).get(time);
    const last = alike.at(-1);
    if (last?.rate === rate && last.intensity === intensity) last.ids.push(id);
    else alike.push({ ids: [id], runUs, rate, intensity, us: time.step, bound: time.bound ?? "" });
  });
  return [...byTime.values()].flat().sort((a, b) => b.us - a.us);
}

const usOfPoints = (points) => d3.sum(points, ({ ids, us }) => ids.length * us);
const idsOfPoints = (points) => points.flatMap(({ ids }) => ids);

function hasKernels() {
  for (const [id, time] of figures.times) if (isKernel(id, time)) return true;
  return false;
}

/** The flat parts of the roof, highest first. Element types that have one rate share a line. */
function flatRoofs() {
  const byRate = d3.group(Object.entries(parts.roofs?.rates ?? {}), ([, rate]) => rate);
  const roofs = [...byRate].map(([rate, units]) => ({ rate, name: units.map(([unit]) => unit).join(", "), ridge: rate / parts.roofs.bandwidth }));
  return roofs.sort((a, b) => b.rate - a.rate);
}

class Roofline {
  constructor(root) {
    const help = "A click selects a dot's slowest instruction, and another click its next. Arrows go from the largest dot to the smallest.";
    Object.assign(this, pictureFrame(root, "roofline", help), { points: kernelPoints(), roofs: flatRoofs() });
    focusable(this.area, "The roofline plot");
    this.svg = d3.select(this.area).append("svg").attr("height", PLOT.height + AXIS_HEIGHT);
    this.describe();
    this.area.addEventListener("pointermove", (event) => {
      const dot = this.under(event);
      this.area.style.cursor = dot ? "pointer" : "";
      tip(event, ...(dot ? this.about(dot) : []));
    });
    this.area.addEventListener("click", (event) => {
      const dot = this.under(event);
      if (!dot) return;
      const ids = idsOfPoints(dot.points);
      select(ids[(ids.indexOf(this.id) + 1) % ids.length]);
      tip(event, ...this.about(dot));
    });
    onKeys(this.area, { ArrowRight: () => this.stepBy(1), ArrowLeft: () => this.stepBy(-1), ArrowDown: () => this.stepBy(1), ArrowUp: () => this.stepBy(-1) });
    this.repaint();
  }

  describe() {
    const basis = figures.isMeasured
      ? "Measured times, with our count of FLOPs and bytes."
      : `Times by ${parts.lanes.basis}. Only a profile shows how near a kernel really comes to its limit.`;
    const roofs = parts.roofs ? "" : " We have no peak rates for this device.";
    const share = shareText(usOfPoints(this.points), figures.stepUs);
    const isAbove = this.points.some(({ rate, intensity }) => rate / intensity > parts.roofs?.bandwidth);
    const above = isAbove ? " Bytes also count if a cache or a memory on the chip holds them, so a dot can lie above the slope." : "";
    this.caption.textContent = `${basis}${roofs} Shown: the ${counted(idsOfPoints(this.points).length, "kernel")} with FLOPs, ${share} of the step.${above}`;
    const bounds = new Set(this.points.map((point) => point.bound));
    const entries = Object.keys(BOUND_COLOURS).filter((bound) => bounds.has(bound)).map((bound) => [BOUND_COLOURS[bound], bound ? `bound by ${bound}` : "a kernel"]);
    const notes = [parts.roofs && "by our estimate", "a dot's area is its time in the step", "what lies beyond an axis is drawn on it"].filter(Boolean);
    this.legend.replaceChildren(...legendItems(entries), make("li", "quiet", notes.join("; ")));
  }

  under(event) {
    const [x, y] = d3.pointer(event, this.svg.node());
    const distance = (dot) => Math.hypot(dot.x - x, dot.y - y);
    return d3.least(this.dots.filter((dot) => distance(dot) <= dot.radius + 4), distance);
  }

  about({ points, us }) {
    const [point, id] = points.includes(this.point) ? [this.point, this.id] : [points[0], points[0].ids[0]];
    const { runUs, rate, intensity, bound, us: own } = point;
    const others = idsOfPoints(points).length - 1;
    const bandwidth = rate / intensity;
    const ofPeak = parts.roofs ? ` (${shareText(bandwidth, parts.roofs.bandwidth)} of main memory's peak)` : "";
    return aboutSubject(
      id,
      `${rateText(rate)} at ${intensityText(intensity, 1)} FLOP/B${bound && `, bound by ${bound}`}`,
      `${amountText(bandwidth, "B/s")}${ofPeak}`,
      `${timeText(runUs)} a run, ${shareText(own, figures.stepUs)} of the step (${figures.isMeasured ? "measured" : "estimated"})`,
      others > 0 && `With ${numberText(others)} more here, ${shareText(us, figures.stepUs)} of the step`,
    );
  }

  stepBy(step) {
    const from = this.dots.findIndex((dot) => dot.points.includes(this.point));
    const dot = this.dots[clamp(from < 0 ? 0 : from + step, 0, this.dots.length - 1)];
    select(dot.points[0].ids[0], { replace: true });
    tipAt(this.area, dot.x, dot.y, this.about(dot));
  }

  update() {
    [this.id] = selectedSteps();
    this.point = this.points.find(({ ids }) => ids.includes(this.id));
    const dots = this.dots.filter((dot) => dot.points.includes(this.point));
    const ring = this.svg.selectAll(".roofline-selected").data(dots).join("circle").attr("class", "roofline-selected");
    ring.attr("cx", (dot) => dot.x).attr("cy", (dot) => dot.y).attr("r", (dot) => dot.radius + 3);
  }

  repaint() {
    const right = this.area.clientWidth - (parts.roofs ? PLOT.roofNames : PLOT.right);
    const extent = (field, ofRoofs) => d3.extent([...this.points.map((point) => point[field]), ...this.roofs.map((roof) => roof[ofRoofs])]);
    const [[leanest, densest], [slowest, fastest]] = [extent("intensity", "ridge"), extent("rate", "rate")];
    const x = d3.scaleLog([Math.max(leanest, Math.min(LEAST_INTENSITY, densest)) / 2, densest * 3], [PLOT.left, right]).clamp(true);
    const y = d3.scaleLog([Math.max(slowest, fastest / RANGE_OF_RATES) / 2, fastest * 2], [PLOT.height, PLOT.top]).clamp(true);
    this.svg.selectChildren().remove();
    this.drawAxes(x, y);
    if (parts.roofs) this.drawRoofs(x, y);
    this.dots = this.dotsOf(x, y);
    const circles = this.svg.append("g").attr("class", "roofline-dots").selectAll("circle").data(this.dots).join("circle");
    circles.attr("cx", (dot) => dot.x).attr("cy", (dot) => dot.y).attr("r", (dot) => dot.radius);
    circles.style("fill", (dot) => `var(--${BOUND_COLOURS[dot.points[0].bound]})`);
    this.update();
  }

  /** The largest come first, so that the small ones are drawn over them. */
  dotsOf(x, y) {
    const cells = d3.group(this.points, (point) => Math.round(x(point.intensity) / DOT_CELL) * 1e4 + Math.round(y(point.rate) / DOT_CELL));
    const dots = [...cells.values()].map((points) => ({ points, x: x(points[0].intensity), y: y(points[0].rate), us: usOfPoints(points) }));
    dots.sort((a, b) => b.us - a.us);
    return dots.map((dot) => ({ ...dot, radius: Math.max(16 * Math.sqrt(dot.us / (dots[0].us || 1)), 2.5) }));
  }

  drawAxes(x, y) {
    const [left, right] = x.range();
    const ticks = (scale, room) => {
      const all = scale.ticks(room);
      const starting = (digits) => all.filter((tick) => digits.includes(tick.toExponential(0)[0]));
      return starting("1").length > 2 ? starting("1") : starting("125");
    };
    const bottom = d3.axisBottom(x).tickValues(ticks(x, (right - left) / 50)).tickFormat((tick) => (tick < 1 ? String(threeDigits(tick)) : numberText(tick)));
    const side = d3.axisLeft(y).tickValues(ticks(y, 12)).tickFormat((tick) => amountText(tick)).tickSize(left - right).tickSizeOuter(0);
    const group = this.svg.append("g").attr("class", "axis roofline-rates").attr("transform", `translate(${left}, 0)`).call(side);
    group.append("text").attr("class", "axis-title").attr("transform", `translate(${12 - left}, ${PLOT.height / 2}) rotate(-90)`).text("Rate (FLOP/s)");
    drawBottomAxis(this.svg.append("g").attr("transform", `translate(0, ${PLOT.height})`), bottom, "Intensity (FLOP for each byte accessed)");
  }

  drawRoofs(x, y) {
    const { bandwidth, device } = parts.roofs;
    const group = this.svg.append("g").attr("class", "roofline-roofs");
    const line = (from, to) => group.append("line").attr("x1", from[0]).attr("y1", from[1]).attr("x2", to[0]).attr("y2", to[1]);
    const onSlope = (intensity) => [x(intensity), y(intensity * bandwidth)];
    const [foot, top] = [onSlope(Math.max(x.domain()[0], y.domain()[0] / bandwidth)), onSlope(this.roofs[0].ridge)];
    line(foot, top);
    const heading = [`The lines are the peaks of the ${device}.`, `The slope is its main memory's ${amountText(bandwidth, "B/s")}.`];
    heading.forEach((text, row) => group.append("text").attr("x", x.range()[0] + 8).attr("y", PLOT.top + 12 + 14 * row).text(text));
    let free = 0; // Labels move down where the lines are too near each other.
    for (const { rate, ridge, name } of this.roofs) {
      line(onSlope(ridge), [x.range()[1], y(rate)]);
      free = Math.max(y(rate) + 4, free + 12);
      group.append("text").attr("x", x.range()[1] + 5).attr("y", free).text(`${name} ${rateText(rate)}`);
    }
  }
}

definePicture({
  tab: "time",
  order: 30,
  title: "Roofline",
  when: hasKernels,
  draw: (root) => new Roofline(root),
});
