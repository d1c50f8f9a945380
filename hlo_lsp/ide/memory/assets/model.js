"use strict";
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

const numberText = new Intl.NumberFormat("en-US").format;
const counted = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (number, low, high) => Math.max(low, Math.min(number, high));

/** One memory space of a module. A buffer is its row number in `data.buffers`. */
class Model {
  constructor(data, space) {
    const { bytes, padded, kind, start, end } = data.buffers;
    this.data = data;
    this.space = space;
    this.length = data.steps.name.length;
    this.buffers = [...bytes.keys()].filter((buffer) => data.buffers.space[buffer] === space);
    this.buffers.sort((a, b) => bytes[b] - bytes[a] || start[a] - start[b]);
    const totals = (buffers, sizes) => {
      const byStep = new Float64Array(this.length + 1);
      for (const buffer of buffers) {
        byStep[start[buffer]] += sizes[buffer];
        byStep[end[buffer] + 1] -= sizes[buffer];
      }
      for (let step = 1; step < this.length; step++) byStep[step] += byStep[step - 1];
      return byStep.subarray(0, this.length);
    };
    this.byKind = data.kinds.map((_, number) => totals(this.buffers.filter((b) => kind[b] === number), bytes));
    this.total = totals(this.buffers, bytes);
    this.padded = totals(this.buffers, padded);
    this.hasPadding = this.buffers.some((buffer) => padded[buffer] > bytes[buffer]);
    this.hasLines = data.origins.some((origin) => origin.python);
    this.hasOperations = data.origins.some((origin) => origin.op);
    this.peakStep = highest(this.total, 0, this.length);
    this.paddedPeak = this.padded[highest(this.padded, 0, this.length)];
  }

  isLive(buffer, from, to = from) {
    return this.data.buffers.start[buffer] <= to && from <= this.data.buffers.end[buffer];
  }

  /** Largest first. */
  liveAt(step) {
    return this.buffers.filter((buffer) => this.isLive(buffer, step));
  }

  describe(buffer) {
    const { buffers, steps, shapes, origins, kinds } = this.data;
    const step = buffers.step[buffer];
    return {
      buffer,
      step,
      name: steps.name[step] + buffers.path[buffer],
      line: steps.line[step],
      shape: shapes[buffers.shape[buffer]],
      origin: origins[buffers.origin[buffer]],
      kind: kinds[buffers.kind[buffer]],
      bytes: buffers.bytes[buffer],
      padded: buffers.padded[buffer],
      start: buffers.start[buffer],
      end: buffers.end[buffer],
    };
  }

  /** Of the buffers in use between two steps. Most places go to those that are live at the highest step. */
  largest(from, to, count, withParameters) {
    const { bytes, kind } = this.data.buffers;
    const parameter = this.data.kinds.indexOf("parameter");
    const top = highest(this.total, from, to + 1);
    const shown = this.buffers.filter((b) => this.isLive(b, from, to) && (withParameters || kind[b] !== parameter));
    const atTop = shown.filter((buffer) => this.isLive(buffer, top)).slice(0, Math.ceil(count * 0.75));
    return [...new Set([...atTop, ...shown.slice(0, count)])].slice(0, count).sort((a, b) => bytes[b] - bytes[a]);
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

/** `rows` come largest first, and so do the groups. */
function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, { largest: row, count: 0, bytes: 0, padded: 0 });
    const group = groups.get(key);
    group.count += 1;
    group.bytes += row.bytes;
    group.padded += row.padded;
  }
  return [...groups.values()].sort((a, b) => b.bytes - a.bytes);
}
