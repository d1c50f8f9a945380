// The chart's colours. A layer is some buffers with one label and one colour, which the style sheet defines.

const HUES = 8;
const plural = (kind) => (kind === "temporary" ? "temporaries" : `${kind}s`);

const KIND_LAYERS = ["parameter", "constant", "output", "temporary"].map((kind) => [plural(kind), kind]);
const PHASE_LAYERS = [
  ["parameters", "parameter"],
  ["saved for backward", "hue1"],
  ["forward", "hue0"],
  ["recomputed", "hue2"],
  ["backward", "hue3"],
  ["other", "rest"],
];

class Layers {
  /** `by` is "scope", "phase" or "kind". */
  constructor(model, by) {
    const [labelOf, layers] = this[by](model);
    const colours = new Map(layers);
    this.labelOf = (buffer) => (colours.has(labelOf(buffer)) ? labelOf(buffer) : layers.at(-1)[0]);
    this.colourOf = (buffer) => colours.get(this.labelOf(buffer));
    const members = new Map(layers.map(([label]) => [label, []]));
    for (const buffer of model.buffers) members.get(this.labelOf(buffer)).push(buffer);
    /** From the bottom of the chart up. */
    this.stack = layers
      .map(([label, colour]) => ({ label, colour, series: model.totals(members.get(label)) }))
      .filter(({ series }) => series.some(Boolean));
  }

  kind(model) {
    return [(buffer) => plural(model.kindOf(buffer)), KIND_LAYERS];
  }

  phase(model) {
    const { buffers, scopes } = model.data;
    const labelOf = (buffer) => {
      if (model.kindOf(buffer) === "parameter") return "parameters";
      return buffers.saved[buffer] ? "saved for backward" : scopes[buffers.scope[buffer]][1];
    };
    return [labelOf, PHASE_LAYERS];
  }

  /** The colours go to the scopes that are largest at the peak, on average, or in one buffer. */
  scope(model) {
    const { padded, start, end } = model.data.buffers;
    const weights = new Map();
    for (const buffer of model.buffers) {
      const time = model.isLive(buffer, model.peakStep) + (end[buffer] + 1 - start[buffer]) / model.length;
      const label = model.scopeOf(buffer);
      weights.set(label, (weights.get(label) ?? padded[buffer]) + padded[buffer] * time); // The largest is first.
    }
    weights.delete("parameters");
    const heaviest = [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a)).slice(0, HUES);
    const layers = heaviest.map((label, rank) => [label, `hue${rank}`]);
    return [(buffer) => model.scopeOf(buffer), [["parameters", "parameter"], ...layers, ["the rest", "rest"]]];
  }
}
