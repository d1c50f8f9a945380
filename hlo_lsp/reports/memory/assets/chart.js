// Live bytes by step, stacked in layers. It draws one column a pixel, whatever the schedule's length.

const CHART_TOP = 20;
const CHART_BOTTOM = 20;

class Chart {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.style = getComputedStyle(canvas); // Live: it follows the theme.
  }

  /** Clears the canvas for the steps from `from` up to, but not including, `to`. False if it has no room. */
  prepare({ from, to }) {
    const { canvas, pen } = this;
    const box = canvas.getBoundingClientRect();
    const ratio = window.devicePixelRatio || 1;
    const left = element("bars-overlay").getBoundingClientRect().left - box.left;
    Object.assign(this, { from, to, left, ratio, width: box.width - left, base: box.height - CHART_BOTTOM });
    canvas.width = Math.round(box.width * ratio);
    canvas.height = Math.round(box.height * ratio);
    pen.scale(ratio, ratio);
    pen.font = `11px ${this.style.fontFamily}`;
    return this.width > 0;
  }

  draw(model, layers, { from, to, step }) {
    this.model = model;
    if (!this.prepare({ from, to })) return;
    this.ceiling = Math.max(model.peak, 1);
    const columns = Math.min(to - from, Math.ceil(this.width * this.ratio));
    // A column stands for its highest step, so that no spike is lost.
    const steps = Array.from({ length: columns }, (_, column) => highest(model.total, ...this.stepsOf(column, columns)));
    this.drawAxes();
    this.drawAreas(steps, layers);
    if (model.hasPadding) this.drawUnpadded(steps);
    this.drawMarks(step);
  }

  stepsOf(column, columns) {
    return [column, column + 1].map((edge) => this.from + Math.floor((edge * (this.to - this.from)) / columns));
  }

  /** Where several steps share the pixel, the highest of them. */
  stepUnder(clientX) {
    const pixel = clamp(clientX - this.canvas.getBoundingClientRect().left - this.left, 0, this.width - 1);
    return highest(this.model.total, ...this.stepsOf(pixel, this.width));
  }

  x(step) {
    return this.left + ((step - this.from) / (this.to - this.from)) * this.width;
  }

  y(bytes) {
    return this.base - (bytes / this.ceiling) * (this.base - CHART_TOP);
  }

  colour(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  drawAxes() {
    const { pen, left, width } = this;
    const [rule, quiet] = [this.colour("rule"), this.colour("quiet")];
    pen.textAlign = "right";
    pen.textBaseline = "middle";
    // At most four multiples of a power of two are exact in any unit.
    const gap = Math.max(1, 2 ** (Math.floor(Math.log2(this.ceiling / 5)) + 1));
    for (let bytes = 0; bytes <= this.ceiling; bytes += gap) {
      pen.fillStyle = rule;
      pen.fillRect(left, Math.round(this.y(bytes)), width, 1);
      pen.fillStyle = quiet;
      pen.fillText(bytes ? sizeText(bytes) : "0", left - 8, this.y(bytes));
    }
    pen.fillText("step", left - 20, this.base + 12);
    pen.textAlign = "center";
    const stride = Math.max(1, roundGap(((this.to - this.from) * 70) / width));
    for (let step = Math.ceil(this.from / stride) * stride; step < this.to; step += stride) {
      if (this.x(step + 0.5) < left + width - 18) pen.fillText(numberText(step), this.x(step + 0.5), this.base + 12);
    }
  }

  outline(heights) {
    const each = this.width / heights.length;
    this.pen.beginPath();
    heights.forEach((bytes, column) => {
      this.pen.lineTo(this.left + column * each, this.y(bytes));
      this.pen.lineTo(this.left + (column + 1) * each, this.y(bytes));
    });
  }

  /** From the top layer down, each over the last, which leaves no seams. */
  drawAreas(steps, layers) {
    const { pen, model } = this;
    let heights = steps.map((step) => model.total[step]);
    for (const { colour, series } of [...layers.stack].reverse()) {
      this.outline(heights);
      pen.lineTo(this.left + this.width, this.base);
      pen.lineTo(this.left, this.base);
      pen.fillStyle = this.colour(colour);
      pen.fill();
      heights = heights.map((bytes, column) => bytes - series[steps[column]]);
    }
  }

  drawUnpadded(steps) {
    this.outline(steps.map((step) => this.model.unpadded[step]));
    this.pen.strokeStyle = this.colour("ink");
    this.pen.setLineDash([4, 3]);
    this.pen.stroke();
  }

  drawMarks(step) {
    const { pen, model } = this;
    pen.fillStyle = this.colour("ink");
    if (this.from <= model.peakStep && model.peakStep < this.to) {
      pen.beginPath();
      pen.arc(this.x(model.peakStep + 0.5), this.y(model.total[model.peakStep]), 3.5, 0, 2 * Math.PI);
      pen.fill();
    }
    const x = this.x(step + 0.5);
    const text = `${step === model.peakStep ? "peak " : ""}${sizeText(model.total[step])}`;
    const half = pen.measureText(text).width / 2;
    pen.fillRect(Math.round(x), CHART_TOP - 4, 1, this.base - CHART_TOP + 4);
    pen.fillText(text, clamp(x, this.left + half, this.left + this.width - half), 8);
  }
}

/** The next of 1, 2, 5, 10, 20... */
function roundGap(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
