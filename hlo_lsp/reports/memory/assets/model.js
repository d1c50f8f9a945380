// The figures behind the page. The scripts of this folder are joined into one, in the order
// that ../page.py gives, which is also where the data's columns are described.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

function sizeText(bytes) {
  let power = 0;
  while (bytes >= 1024 && power < UNITS.length - 1) {
    bytes /= 1024;
    power += 1;
  }
  return `${Number(bytes.toFixed(bytes < 100 ? 1 : 0))} ${UNITS[power]}`;
}

const exactText = (bytes) => (bytes < 1024 ? "" : counted(bytes, "byte"));
const shareText = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;
const counted = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (number, low, high) => Math.max(low, Math.min(number, high));

/** One scene of a module: device memory, or one space. A buffer is its row number in `data.buffers`. Its size includes padding. */
class Model {
  constructor(data, scene) {
    const { bytes, padded, start } = data.buffers;
    this.data = data;
    this.scene = scene;
    this.length = data.steps.name.length;
    this.buffers = [...bytes.keys()].filter((buffer) => scene.spaces.includes(data.buffers.space[buffer]));
    this.buffers.sort((a, b) => padded[b] - padded[a] || start[a] - start[b]);
    this.total = this.totals(this.buffers);
    this.unpadded = this.totals(this.buffers, bytes);
    this.peakStep = scene.peak_step;
    this.peak = this.total[this.peakStep];
    this.hasPadding = this.total.some((size, step) => size - this.unpadded[step] >= Math.max(this.peak / 100, 1));
    this.hasLines = data.origins.some((origin) => origin.python);
    this.hasOperations = data.origins.some((origin) => origin.op);
    this.hasPhases = data.scopes.some(([, phase]) => phase !== "other");
    this.hasScopes = this.hasPhases || data.scopes.some(([path]) => path);
  }

  /** The size of some buffers at each step. */
  totals(buffers, sizes = this.data.buffers.padded) {
    const { start, end } = this.data.buffers;
    const byStep = new Float64Array(this.length + 1);
    for (const buffer of buffers) {
      byStep[start[buffer]] += sizes[buffer];
      byStep[end[buffer] + 1] -= sizes[buffer];
    }
    for (let step = 1; step < this.length; step++) byStep[step] += byStep[step - 1];
    return byStep.subarray(0, this.length);
  }

  kindOf(buffer) {
    return this.data.kinds[this.data.buffers.kind[buffer]];
  }

  /** `attention, backward` */
  scopeOf(buffer) {
    if (this.kindOf(buffer) === "parameter") return "parameters";
    const [path, phase] = this.data.scopes[this.data.buffers.scope[buffer]];
    return phase === "other" ? path || "no scope" : path ? `${path}, ${phase}` : phase;
  }

  isLive(buffer, from, to = from) {
    return this.data.buffers.start[buffer] <= to && from <= this.data.buffers.end[buffer];
  }

  /** Largest first. */
  liveAt(step) {
    return this.buffers.filter((buffer) => this.isLive(buffer, step));
  }

  describe(buffer) {
    const { buffers, steps, shapes, paddings, origins } = this.data;
    const step = buffers.step[buffer];
    return {
      buffer,
      step,
      name: steps.name[step] + buffers.path[buffer],
      line: steps.line[step],
      shape: shapes[buffers.shape[buffer]],
      origin: origins[buffers.origin[buffer]],
      padding: paddings[buffers.shape[buffer]],
      kind: this.kindOf(buffer),
      scope: this.scopeOf(buffer),
      size: buffers.padded[buffer],
      wasted: buffers.padded[buffer] - buffers.bytes[buffer],
      saved: buffers.saved[buffer] * buffers.padded[buffer],
      notes: [buffers.saved[buffer] && "saved", buffers.stacked[buffer] && "stacked"].filter(Boolean).join(", "),
      start: buffers.start[buffer],
      end: buffers.end[buffer],
    };
  }

  /** The largest buffers in use between two steps. Among equals, those live at the highest step come first. */
  largest(from, to, count, withParameters) {
    const { padded } = this.data.buffers;
    const top = highest(this.total, from, to + 1);
    return this.buffers
      .filter((buffer) => this.isLive(buffer, from, to) && (withParameters || this.kindOf(buffer) !== "parameter"))
      .sort((a, b) => padded[b] - padded[a] || this.isLive(b, top) - this.isLive(a, top))
      .slice(0, count);
  }

  /** The step that runs a line, at its first call site; -1 if none does. */
  stepAt(line) {
    const step = this.data.steps.line.indexOf(line);
    return step >= 0 ? step : (this.data.inner.find(([first, last]) => first <= line && line <= last)?.[2] ?? -1);
  }
}

/** The first step in [from, to) at which the series is highest. */
function highest(series, from, to) {
  let best = from;
  for (let step = from + 1; step < to; step++) if (series[step] > series[best]) best = step;
  return best;
}

const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);

/** `rows` come largest first, and so do the groups. */
function grouped(rows, keyOf) {
  const members = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!members.has(key)) members.set(key, []);
    members.get(key).push(row);
  }
  const groups = [...members.values()].map((group) => ({
    largest: group[0],
    count: group.length,
    size: sum(group, "size"),
    wasted: sum(group, "wasted"),
    saved: sum(group, "saved"),
    borrowed: sum(group.filter((row) => row.origin.borrowed), "size"),
  }));
  return groups.sort((a, b) => b.size - a.size);
}
