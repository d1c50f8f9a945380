// The charts' colours. A layer is some buffers with one label and one colour of the theme.

const HUES = 8;
const PLURALS = { parameter: "parameters", constant: "constants", output: "outputs", temporary: "temporaries" };
const plural = (kind) => PLURALS[kind] ?? `${kind}s`;

const KIND_LAYERS = Object.entries(PLURALS).map(([kind, label]) => [label, kind]);
const PHASE_LAYERS = [
  ["parameters", "parameter"],
  ["saved for backward", "hue1"],
  ...["forward", "recomputed", "backward"].map((phase) => [phase, PHASE_COLOURS[phase]]),
  ["other", "rest"],
];

const lineLabel = (buffer) => (buffer.kind === "parameter" ? "parameters" : (pythonOf(buffer)?.text ?? "no line"));

/** Whether Python lines tell more of the peak than scopes, as where a model has no scopes, or one for each layer. */
function prefersLines(scene) {
  const live = scene.buffers.filter((buffer) => buffer.kind !== "parameter" && isLive(buffer, scene.peakStep));
  const coloured = (buffers, labelOf) => {
    const sizes = [...d3.group(buffers, labelOf).values()].map((own) => d3.sum(own, ({ size }) => size));
    return d3.sum(sizes.sort((a, b) => b - a).slice(0, HUES));
  };
  const byScope = coloured(live.filter(({ scope }) => scope), ({ label }) => label);
  return coloured(live.filter(pythonOf), lineLabel) > 1.5 * byScope;
}

class Layers {
  /** `by` is "scope", "python", "phase" or "kind". */
  constructor(scene, by) {
    const [labelOf, layers] = this[by](scene);
    const colours = new Map(layers);
    this.by = by;
    this.labelOf = (buffer) => (colours.has(labelOf(buffer)) ? labelOf(buffer) : layers.at(-1)[0]);
    this.colourOf = (buffer) => colours.get(this.labelOf(buffer));
    const members = d3.group(scene.buffers, this.labelOf);
    /** From the bottom of the chart up. */
    this.stack = layers
      .map(([label, name]) => ({ label, name, series: scene.totals(members.get(label) ?? []) }))
      .filter(({ series }) => series.some(Boolean));
  }

  kind() {
    return [({ kind }) => plural(kind), KIND_LAYERS];
  }

  phase() {
    return [({ kind, saved, phase }) => (kind === "parameter" ? "parameters" : saved ? "saved for backward" : phase), PHASE_LAYERS];
  }

  scope(scene) {
    return this.heaviest(scene, ({ label }) => label);
  }

  python(scene) {
    return this.heaviest(scene, lineLabel);
  }

  /** The colours go to the labels that are largest at the peak, on average, or in one buffer. */
  heaviest(scene, labelOf) {
    const weights = new Map();
    for (const buffer of scene.buffers) {
      const time = isLive(buffer, scene.peakStep) + (buffer.last + 1 - buffer.first) / scene.length;
      const label = labelOf(buffer);
      weights.set(label, (weights.get(label) ?? buffer.size) + buffer.size * time); // The largest is first.
    }
    weights.delete("parameters");
    const heaviest = [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a)).slice(0, HUES);
    const layers = heaviest.map((label, rank) => [label, `hue${rank}`]);
    return [labelOf, [["parameters", "parameter"], ...layers, ["the rest", "rest"]]];
  }
}

/** With `step`, it also gives each layer's size there. */
function legendItems(scene, step) {
  const item = (label, mark, size) => titled(label, make("li", "", mark, make("span", "key", make("bdi", "", label)), step === undefined ? "" : make("span", "quiet", sizeText(size))));
  const items = [...scene.layers().stack].reverse().map(({ label, name, series }) => item(label, swatch(name), series[step]));
  const isDrawn = scene.hasPadding && step !== undefined;
  return isDrawn ? [...items, item("without padding", make("span", "swatch unpadded"), scene.unpadded(step))] : items;
}
