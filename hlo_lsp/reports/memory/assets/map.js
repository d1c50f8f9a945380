// The allocation map: address against time, for the allocations that several buffers share.

class AllocationMap extends Chart {
  /** Lays the allocations end to end: the heaps first, and then the largest. */
  load(model) {
    const { allocations, buffers } = model.data;
    const inside = new Map(allocations.map((_, index) => [index, []]));
    for (const buffer of model.buffers) inside.get(buffers.allocation[buffer])?.push(buffer);
    const isHeap = (index) => allocations[index].role === "temporary";
    const shown = [...inside.keys()].filter((index) => inside.get(index).length > (isHeap(index) ? 0 : 1));
    shown.sort((a, b) => isHeap(b) - isHeap(a) || allocations[b].bytes - allocations[a].bytes);
    this.model = model;
    this.ceiling = 0;
    this.bands = shown.map((index) => {
      this.ceiling += allocations[index].bytes;
      return { ...allocations[index], base: this.ceiling - allocations[index].bytes };
    });
    this.boxes = shown.flatMap((index, place) =>
      inside.get(index).map((buffer) => ({
        buffer,
        band: this.bands[place],
        low: this.bands[place].base + buffers.offset[buffer],
        size: buffers.padded[buffer],
        start: buffers.live_from[buffer],
        end: buffers.live_to[buffer],
      })),
    );
  }

  draw(layers, view) {
    if (!this.ceiling || !this.prepare(view)) return;
    const { pen } = this;
    const [paper, ink] = [this.colour("paper"), this.colour("ink")];
    pen.fillStyle = this.colour("wash");
    pen.fillRect(this.left, CHART_TOP, this.width, this.base - CHART_TOP);
    this.drawAxes();
    pen.strokeStyle = paper;
    for (const { buffer, low, size, start, end } of this.boxes) {
      if (end < this.from || start >= this.to) continue;
      const [left, top] = [this.x(Math.max(start, this.from)), this.y(low + size)];
      const box = [left, top, this.x(Math.min(end + 1, this.to)) - left, this.y(low) - top];
      pen.fillStyle = this.colour(layers.colourOf(buffer));
      pen.fillRect(...box);
      if (box[2] > 3 && box[3] > 3) pen.strokeRect(...box);
    }
    pen.fillStyle = ink;
    pen.textAlign = "left";
    for (const { number, role, bytes, base } of this.bands) {
      if (this.y(base) - this.y(base + bytes) < 12) continue;
      pen.fillRect(0, Math.round(this.y(base + bytes)), this.left + this.width, 0.5);
      const label = `${number}: ${role === "temporary" ? "temporaries" : role}, ${sizeText(bytes)}`;
      pen.fillText(label, 0, this.y(base + bytes) + 7, this.left - 60);
    }
  }

  boxUnder({ offsetX, offsetY }) {
    const step = Math.floor(this.from + ((offsetX - this.left) / this.width) * (this.to - this.from));
    const holds = ({ low, size, start, end }) =>
      start <= step && step <= end && this.y(low + size) <= offsetY && offsetY <= this.y(low);
    return this.boxes.findLast(holds);
  }

  /** What the heaps take beyond the most that is ever live in them. */
  gapBytes() {
    const heaps = this.bands.filter(({ role }) => role === "temporary");
    const packed = this.boxes.filter(({ band }) => band.role === "temporary").map(({ buffer }) => buffer);
    return Math.max(0, sum(heaps, "bytes") - this.model.totals(packed).reduce((a, b) => Math.max(a, b), 0));
  }

  describe({ buffer, band, low, start, end }) {
    const row = this.model.describe(buffer);
    const place = `allocation ${band.number}, offset ${numberText(low - band.base)}, steps ${start}\u2013${end}`;
    return [row.name, `${row.shape}, ${sizeText(row.size)}`, place, pythonText(row.origin)].filter(Boolean).join("\n");
  }
}
