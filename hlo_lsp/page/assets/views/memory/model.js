// The figures behind the tabs of memory and allocation, from page/memory.py.

/** Its size includes padding, and it takes memory of its own from `first` to `last`. A model has 30,000, so it holds little. */
class BufferRow {
  constructor(data, number, array, origin, isSaved) {
    this.data = data;
    this.number = number;
    this.array = array;
    this.origin = origin;
    this.isSaved = isSaved;
    this.first = data.buffers.first[number];
    this.last = data.buffers.last[number];
  }

  get id() { return this.data.buffers.ids[this.number]; }
  get start() { return this.data.buffers.start[this.number]; }
  get end() { return this.data.buffers.end[this.number]; }
  get path() { return decoded(this.data.buffers.paths, this.number); }
  get stack() { return this.data.buffers.stacks[this.number]; }
  get allocation() { return this.data.assignment && decoded(this.data.assignment.allocations, this.number); }
  get offset() { return this.data.assignment?.offsets[this.number]; }
  get shape() { return this.array.shape; }
  get padding() { return this.array.padding; }
  get size() { return this.array.size; }
  get wasted() { return this.array.wasted; }
  get space() { return this.array.space; }
  get kind() { return this.array.kind; }
  get saved() { return this.isSaved ? this.size : 0; }
  get scope() { return this.origin.scope; }
  get phase() { return this.origin.phase; }
  get label() { return this.kind === "parameter" ? "parameters" : this.origin.label; }
}

/** Every buffer, largest first. */
function bufferRows(data) {
  const { ids, arrays, scopes } = data.buffers;
  const saved = new Set(data.buffers.saved);
  const kinds = arrays.values.map(([shape, padding, bytes, size, space, kind]) => ({ shape, padding, size, wasted: size - bytes, space, kind }));
  const origins = scopes.values.map(([scope, phase]) => ({ scope, phase, label: scopeText(scope, phase) }));
  const rows = ids.map((_, number) => new BufferRow(data, number, kinds[arrays.codes[number]], origins[scopes.codes[number]], saved.has(number)));
  return rows.sort((a, b) => b.array.size - a.array.size || a.first - b.first);
}

const rowsOfSheet = onChange(bufferRows);
const allBuffers = () => rowsOfSheet(parts.memory);

const nameOf = (buffer) => hlo.name(buffer.id) + buffer.path;
const isLive = (buffer, from, to = from) => buffer.first <= to && from <= buffer.last;
const stepsText = (from, to) => `${numberText(from)}–${numberText(to)}`;

// A loop's stack comes from what makes its slices.
const operationOf = ({ id, stack }) => (stack ? stack[0] : hlo.opName(id));

function pythonOf({ id, stack }) {
  if (!stack) return hlo.python(id);
  const [, frame, isBorrowed] = stack;
  return frame && pythonLine(frame[0], frame[1], frame[3], isBorrowed);
}

/** `attention, backward` */
function scopeText(scope, phase) {
  return (scope || "no scope") + (phase === "other" ? "" : `, ${phase}`);
}

const notesOf = ({ kind, saved, stack }) => [kind !== "temporary" && kind, saved && "saved", stack && "stacked"].filter(Boolean).join(", ");

/** The step that runs an instruction, at its first call site; -1 if none does. */
const stepOf = (id) => (id < 0 ? -1 : parts.memory.steps.indexOf(hlo.host(id)));

const sceneOf = onChange((data) => new Scene(data));

/** The one that the place names. */
function currentScene() {
  const { scenes, opens_on: usual } = parts.memory;
  return sceneOf(scenes.find(({ key }) => key === (place.space ?? usual)) ?? scenes[0]);
}

/** Device memory, or one space. */
class Scene {
  constructor(data) {
    Object.assign(this, data);
    this.length = parts.memory.steps.length;
    this.buffers = allBuffers().filter(({ space }) => data.spaces.includes(space)); // Largest first.
    this.total = this.totals(this.buffers);
    this.wasted = this.totals(this.buffers.filter(({ wasted }) => wasted), "wasted");
    this.peakStep = data.peak_step;
    this.peak = this.total[this.peakStep];
    this.hasPadding = this.wasted.some((size) => size >= Math.max(this.peak / 100, 1));
    this.hasPhases = this.buffers.some(({ phase }) => phase !== "other");
    this.hasScopes = this.hasPhases || this.buffers.some(({ scope }) => scope);
    this.prefersLines = hlo.hasLines && prefersLines(this);
    this.layersBy = onChange((by) => new Layers(this, by));
  }

  /** The size of some buffers at each step. */
  totals(buffers, field = "size") {
    const byStep = new Float64Array(this.length + 1);
    buffers.forEach(({ first, last, array }) => {
      byStep[first] += array[field];
      byStep[last + 1] -= array[field];
    });
    for (let step = 1; step < this.length; step++) byStep[step] += byStep[step - 1];
    return byStep.subarray(0, this.length);
  }

  unpadded(step) {
    return this.total[step] - this.wasted[step];
  }

  /** What the colours can go by. A module without JAX's metadata has only kinds to tell apart. */
  colourings() {
    const labelled = [this.hasScopes && ["scope", "By scope and phase"], hlo.hasLines && ["python", "By Python line"]];
    return [...(this.prefersLines ? labelled.reverse() : labelled), this.hasPhases && ["phase", "By phase"], ["kind", "By kind"]].filter(Boolean);
  }

  layers() {
    const [by] = this.colourings().find(([key]) => key === place.colours) ?? this.colourings()[0];
    return this.layersBy(by);
  }

  /** The picked step: the place's, or else the selection's, or else the peak. */
  step() {
    const own = Number.parseInt(place["at.step"] ?? stepOf(selected()));
    return own >= 0 ? Math.min(own, this.length - 1) : this.peakStep;
  }

  /** The steps from `from` up to, but not including, `to`. They always have the picked one. */
  window() {
    const step = this.step();
    const [wanted, end] = (place.steps ?? "").split("-").map((text) => Number.parseInt(text) || 0);
    const width = end ? clamp(end - wanted, Math.min(FEWEST_STEPS, this.length), this.length) : this.length;
    const from = clamp(wanted <= step && step < wanted + width ? wanted : Math.round(step - width / 2), 0, this.length - width);
    return { from, to: from + width, step };
  }

  /** The largest buffers in use between two steps. Among equals, those live at the highest step come first. */
  largest(from, to, count, withParameters) {
    const top = highest(this.total, from, to + 1);
    const wanted = this.buffers.filter((buffer) => isLive(buffer, from, to) && (withParameters || buffer.kind !== "parameter"));
    const least = wanted[count - 1]?.size ?? 0;
    return wanted.filter(({ size }) => size >= least).sort((a, b) => b.size - a.size || isLive(b, top) - isLive(a, top)).slice(0, count);
  }
}

const FEWEST_STEPS = 8;

/** The first step in [from, to) at which the series is highest. */
function highest(series, from, to) {
  let best = from;
  for (let step = from + 1; step < to; step++) if (series[step] > series[best]) best = step;
  return best;
}
