// The allocation map: address against time, for the allocations that several buffers share.

const roleText = ({ role }) => (role === "temporary" ? "temporaries" : role);

class AllocationMap extends Chart {
  constructor() {
    super("allocation-map", "Address against step, for each allocation that buffers share");
    this.canvas.addEventListener("click", (event) => {
      const [buffer, step] = [this.bufferUnder(event), this.stepUnder(event)];
      if (buffer) select(buffer.id, {}, { "at.step": clamp(step, buffer.start, buffer.end) });
      else go({ "at.step": step });
    });
    this.canvas.addEventListener("pointermove", (event) => {
      const buffer = this.bufferUnder(event);
      tip(event, ...(buffer ? [nameOf(buffer), `${buffer.shape}, ${sizeText(buffer.size)}`, slotText(buffer), pythonText(pythonOf(buffer))] : []));
    });
  }

  /** Lays the allocations end to end: the heaps first, and then the largest. */
  load(scene) {
    const inside = d3.group(scene.buffers.filter(({ allocation }) => allocation), ({ allocation }) => allocation);
    const isHeap = ({ role }) => role === "temporary";
    const shown = [...inside.keys()].filter((allocation) => isHeap(allocation) || inside.get(allocation).length > 1);
    shown.sort((a, b) => isHeap(b) - isHeap(a) || b.bytes - a.bytes);
    this.ceiling = 0;
    this.bases = new Map(shown.map((allocation) => [allocation, (this.ceiling += allocation.bytes) - allocation.bytes]));
    this.buffers = shown.flatMap((allocation) => inside.get(allocation));
    this.inside = inside;
    const heaps = shown.filter(isHeap);
    const packed = scene.totals(heaps.flatMap((heap) => inside.get(heap)));
    /** What the heaps take beyond the most that is ever live in them. */
    this.gapBytes = Math.max(0, d3.sum(heaps, ({ bytes }) => bytes) - packed[highest(packed, 0, scene.length)]);
  }

  /** Its left, top, width and height. */
  boxOf({ allocation, offset, size, start, end }) {
    const low = this.bases.get(allocation) + offset;
    const [left, top] = [this.x(Math.max(start, this.from)), this.y(low + size)];
    return [left, top, this.x(Math.min(end + 1, this.to)) - left, this.y(low) - top];
  }

  draw(scene) {
    if (!this.ceiling || !this.prepare(scene, this.ceiling)) return;
    const { pen } = this;
    const layers = scene.layers();
    const shown = this.buffers.filter(({ start, end }) => this.from <= end && start < this.to);
    pen.fillStyle = colour("wash");
    pen.fillRect(this.left, CHART_TOP, this.width, this.base - CHART_TOP);
    this.drawAxes();
    pen.strokeStyle = colour("paper");
    for (const [name, buffers] of d3.group(shown, layers.colourOf)) {
      pen.fillStyle = colour(name);
      for (const box of buffers.map((buffer) => this.boxOf(buffer))) {
        if (box[2] * box[3] > 0.02) pen.fillRect(...box);
        if (box[2] > 3 && box[3] > 3) pen.strokeRect(...box);
      }
    }
    pen.fillStyle = pen.strokeStyle = colour("ink");
    this.drawBands();
    const picked = selected() < 0 ? -1 : hlo.host(selected());
    pen.lineWidth = 2;
    for (const buffer of shown) if (buffer.id === picked) pen.strokeRect(...this.boxOf(buffer));
    this.drawCursor(`step ${numberText(this.step)}`);
  }

  drawBands() {
    const { pen, y } = this;
    pen.textAlign = "left";
    for (const [allocation, base] of this.bases) {
      const top = y(base + allocation.bytes);
      if (y(base) - top < 12) continue;
      pen.fillRect(0, Math.round(top), this.left - 60, 0.5); // The axis has its labels between these two.
      pen.fillRect(this.left, Math.round(top), this.width, 0.5);
      const pieces = [`${allocation.number}: ${roleText(allocation)},`, sizeText(allocation.bytes)];
      const wraps = y(base) - top >= 26 && pen.measureText(pieces.join(" ")).width > this.left - 60;
      (wraps ? pieces : [pieces.join(" ")]).forEach((text, row) => pen.fillText(text, 0, top + 7 + 13 * row, this.left - 60));
    }
  }

  bufferUnder({ offsetX, offsetY }) {
    const [step, address] = [Math.floor(this.x.invert(offsetX)), this.y.invert(offsetY)];
    const holds = ({ allocation, offset, size, start, end }) => {
      const low = start <= step && step <= end && this.bases.get(allocation) + offset;
      return low !== false && low <= address && address <= low + size;
    };
    return offsetX < this.left ? undefined : this.buffers.findLast(holds);
  }
}

function slotText({ allocation, offset, start, end }) {
  return `steps ${stepsText(start, end)}${allocation ? `, in allocation ${allocation.number} at offset ${numberText(offset)}` : ""}`;
}
