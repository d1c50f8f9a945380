// Bytes against the steps of the schedule. A chart draws one column a pixel, whatever the schedule's length.

const CHART_TOP = 20;
const CHART_BOTTOM = 20;

/** Its axes, and the pointer and keys that pick a step. The left margin is the canvas's `text-indent`. */
class Chart {
  constructor(className, label) {
    this.canvas = Object.assign(make("canvas", className), { tabIndex: 0, role: "slider", ariaLabel: label, ariaValueMin: 0 });
    this.pen = this.canvas.getContext("2d");
    this.canvas.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("pointerleave", () => tip());
  }

  /** Clears the canvas. False if it has no room. */
  prepare(scene, ceiling) {
    const { canvas, pen } = this;
    const [box, style, ratio] = [canvas.getBoundingClientRect(), getComputedStyle(canvas), devicePixelRatio];
    const { from, to, step } = scene.window();
    const left = Number.parseFloat(style.textIndent);
    Object.assign(this, { scene, from, to, step, left, width: box.width - left, base: box.height - CHART_BOTTOM });
    this.x = d3.scaleLinear([from, to], [left, box.width]);
    this.y = d3.scaleLinear([0, Math.max(ceiling, 1)], [this.base, CHART_TOP]);
    Object.assign(canvas, { width: Math.round(box.width * ratio), height: Math.round(box.height * ratio) });
    Object.assign(canvas, { ariaValueMax: scene.length - 1, ariaValueNow: step });
    canvas.ariaValueText = `Step ${step}, ${hlo.name(parts.memory.steps[step])}: ${sizeText(scene.total[step])}`;
    pen.scale(ratio, ratio);
    pen.font = `11px ${style.fontFamily}`;
    return this.width > 0;
  }

  drawAxes() {
    const { pen, left, width, x, y } = this;
    const [rule, quiet, ceiling] = [colour("rule"), colour("quiet"), y.domain()[1]];
    pen.textAlign = "right";
    pen.textBaseline = "middle";
    // At most four multiples of a power of two are exact in any unit.
    const gap = Math.max(1, 2 ** (Math.floor(Math.log2(ceiling / 5)) + 1));
    for (const bytes of d3.range(0, ceiling + 1, gap)) {
      pen.fillStyle = rule;
      pen.fillRect(left, Math.round(y(bytes)), width, 1);
      pen.fillStyle = quiet;
      pen.fillText(bytes ? sizeText(bytes) : "0", left - 8, y(bytes));
    }
    pen.fillText("step", left - 20, this.base + 12);
    pen.textAlign = "center";
    for (const step of x.ticks(width / 90).filter(Number.isInteger)) {
      if (x(step + 0.5) < left + width - 18) pen.fillText(numberText(step), x(step + 0.5), this.base + 12);
    }
  }

  drawCursor(text) {
    const { pen } = this;
    const [x, half] = [this.x(this.step + 0.5), pen.measureText(text).width / 2];
    pen.fillStyle = colour("ink");
    pen.textAlign = "center";
    pen.fillRect(Math.round(x), CHART_TOP - 4, 1, this.base - CHART_TOP + 4);
    pen.fillText(text, clamp(x, this.left + half, this.left + this.width - half), 8);
  }

  stepsOf(column, columns) {
    return [column, column + 1].map((edge) => this.from + Math.floor((edge * (this.to - this.from)) / columns));
  }

  /** Where several steps share the pixel, the highest of them. */
  stepUnder({ offsetX }) {
    return highest(this.scene.total, ...this.stepsOf(clamp(offsetX - this.left, 0, this.width - 1), this.width));
  }

  onKey(event) {
    const stride = event.shiftKey ? Math.ceil((this.to - this.from) / 20) : 1;
    const move = (step) => () => pickStep(clamp(step, 0, this.scene.length - 1), { replace: true });
    const action = {
      arrowleft: move(this.step - stride),
      arrowright: move(this.step + stride),
      p: move(this.scene.peakStep),
      "+": () => zoom(1 / 4),
      "=": () => zoom(1 / 4),
      "-": () => zoom(4),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

/** It selects the instruction that runs there. The keys leave the editor alone, which would take the focus. */
function pickStep(step, options) {
  const id = parts.memory.steps[step];
  if (options?.replace) go({ at: hlo.key(id), "at.step": step }, options);
  else select(id, {}, { "at.step": step });
}

function zoom(factor) {
  const scene = currentScene();
  const { from, to, step } = scene.window();
  const width = Math.max(Math.round((to - from) * factor), FEWEST_STEPS);
  const start = Math.max(0, Math.round(step - width / 2));
  go({ steps: width < scene.length ? `${start}-${start + width}` : undefined }, { replace: true });
}

/** The controls that both tabs have. Gives the function that makes them agree with the place. */
function addControls(toolbar) {
  const spaces = choice("Memory space", parts.memory.scenes.map(({ key, name }) => [key, name]), "", (space) => go({ space }));
  const colours = choice("Colours", [], "", (by) => go({ colours: by }, { replace: true }));
  const control = (text, label, action) => Object.assign(button("", action, text), { title: label, ariaLabel: label });
  const [closer, further] = [control("+", "Zoom in", () => zoom(1 / 4)), control("−", "Zoom out", () => zoom(4))];
  const peak = button("", () => go({ "at.step": currentScene().peakStep }), "Peak");
  toolbar.append(spaces, colours, make("span", "controls", peak, closer, further));
  return (scene) => {
    const { from, to } = scene.window();
    const offered = scene.colourings();
    if (colours.length !== offered.length) colours.replaceChildren(...offered.map(([key, text]) => new Option(text, key)));
    Object.assign(spaces, { value: scene.key, hidden: spaces.length < 2 });
    Object.assign(colours, { value: scene.layers().by, hidden: colours.length < 2 });
    closer.disabled = to - from <= FEWEST_STEPS;
    further.disabled = to - from === scene.length;
  };
}

/** Live bytes, stacked in layers. */
class LiveChart extends Chart {
  constructor() {
    super("live-chart", "Step of the schedule");
    this.canvas.addEventListener("click", (event) => pickStep(this.stepUnder(event)));
    this.canvas.addEventListener("pointermove", (event) => {
      const step = this.stepUnder(event);
      tip(event, `${sizeText(this.scene.total[step])} at step ${numberText(step)}`, hlo.name(parts.memory.steps[step]));
      if (event.buttons === 1) go({ "at.step": step }, { replace: true });
    });
  }

  draw(scene) {
    if (!this.prepare(scene, scene.peak)) return;
    const { pen } = this;
    const columns = Math.min(this.to - this.from, Math.ceil(this.width * devicePixelRatio));
    // A column stands for its highest step, so that no spike is lost.
    const steps = d3.range(columns).map((column) => highest(scene.total, ...this.stepsOf(column, columns)));
    this.drawAxes();
    this.drawAreas(steps);
    pen.fillStyle = pen.strokeStyle = colour("ink");
    if (scene.hasPadding) {
      this.outline(steps.map((step) => scene.unpadded(step)));
      pen.setLineDash([4, 3]);
      pen.stroke();
    }
    if (this.from <= scene.peakStep && scene.peakStep < this.to) {
      pen.beginPath();
      pen.arc(this.x(scene.peakStep + 0.5), this.y(scene.peak), 3.5, 0, 2 * Math.PI);
      pen.fill();
    }
    this.drawCursor(`${this.step === scene.peakStep ? "peak " : ""}${sizeText(scene.total[this.step])}`);
  }

  outline(heights) {
    const each = this.width / heights.length;
    this.pen.beginPath();
    heights.forEach((bytes, column) => {
      if (bytes !== heights[column - 1]) this.pen.lineTo(this.left + column * each, this.y(bytes));
      if (bytes !== heights[column + 1]) this.pen.lineTo(this.left + (column + 1) * each, this.y(bytes));
    });
  }

  /** From the top layer down, each over the last, which leaves no seams. */
  drawAreas(steps) {
    const { pen, scene } = this;
    let heights = steps.map((step) => scene.total[step]);
    for (const { name, series } of [...scene.layers().stack].reverse()) {
      this.outline(heights);
      pen.lineTo(this.left + this.width, this.base);
      pen.lineTo(this.left, this.base);
      pen.fillStyle = colour(name);
      pen.fill();
      heights = heights.map((bytes, column) => bytes - series[steps[column]]);
    }
  }
}
