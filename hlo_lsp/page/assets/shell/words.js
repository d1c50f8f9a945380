// Amounts, worded as base/wording.py and reports/words.py word them.

/** `Intl` would take longer to start than a whole tab takes to draw. */
const numberText = (number) => String(Number(Number(number).toFixed(3))).replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ",");
const clamp = (number, low, high) => Math.max(low, Math.min(number, high));
const counted = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;
const shareText = (part, whole) => `${fixed((100 * part) / (whole || 1), 1)}%`;

/** Python rounds an exact half to the even digit, and JavaScript rounds it up. `exact` has 30 digits too many. */
const halfToEven = (exact) => Number(exact.replace(/(?<=[02468]\.?)5(?=0{29}(?!\d))/, "4"));
const fixed = (number, decimals) => halfToEven(number.toFixed(decimals + 30)).toFixed(decimals);
const threeDigits = (number) => Number(halfToEven(number.toExponential(32)).toPrecision(3));

function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  const scaled = bytes / 1024 ** power;
  return `${Number(fixed(scaled, scaled < 100 ? 1 : 0))} ${units[power]}`;
}

function timeText(microseconds) {
  const rounded = threeDigits(microseconds);
  if (rounded < 1e3) return `${numberText(rounded)} µs`;
  return rounded < 1e6 ? `${numberText(rounded / 1e3)} ms` : `${numberText(rounded / 1e6)} s`;
}

function amountText(count, unit = "") {
  const prefixes = ["", "k", "M", "G", "T", "P", "E"];
  const rounded = threeDigits(count);
  const power = clamp(Math.floor(Math.log10(rounded) / 3), 0, prefixes.length - 1);
  return `${threeDigits(rounded / 1000 ** power)} ${prefixes[power]}${unit}`.trim();
}

/** FLOPs for each byte. */
function intensityText(flops, bytes) {
  if (!flops || !bytes) return "";
  const ratio = flops / bytes;
  return ratio >= 9.95 ? numberText(Math.round(ratio)) : ratio >= 0.01 ? String(Number(ratio.toPrecision(2))) : "<0.01";
}

/** The middle of a long name is left out, since its number tells it from others. */
const shortName = (name) => (name.length <= 34 ? name : `${name.slice(0, 19)}…${name.slice(-14)}`);

/** `text` is `model.py:12`. */
function pythonLine(file, line, name, borrowed = false) {
  const text = file.split(/[/\\]/).at(-1) + (line ? `:${line}` : "");
  return { file, line, function: name, borrowed, text };
}

const pythonText = (python) => (python ? (python.borrowed ? "~" : "") + python.text : "");
