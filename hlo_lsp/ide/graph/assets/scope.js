// Which instructions are in the picture.

const FAN = 8; // So many operands or users appear at a time.
const FAN_FURTHER_OUT = 3;
const BODY_AT_FIRST = 40;

/** All nodes that have arrived, by id. */
const known = new Map();

/** The shown part of the outermost computation, or of the callees of one opened instruction. */
class Scope {
  /**
   * `trail` has the callers that led here, outermost first.
   * A callee may be open in two places, so keys in the picture start with those of the opened callers.
   */
  constructor(trail = [], prefix = "") {
    this.trail = trail;
    this.prefix = prefix;
    this.shown = new Set();
    this.opened = new Map();
  }

  key(id) {
    return this.prefix + id;
  }

  /** The operands that are shown, in order, each with its numbers among all operands. */
  operands(id) {
    const numbers = new Map();
    known.get(id).operands.forEach((operand, number) => {
      if (!this.shown.has(operand)) return;
      if (!numbers.has(operand)) numbers.set(operand, []);
      numbers.get(operand).push(number);
    });
    return numbers;
  }

  /** The neighbours that are not shown. `way` is "operands" or "users". */
  rest(id, way) {
    const node = known.get(id);
    const all = way === "operands" ? [...node.operands, ...node.after] : [...node.users, ...node.before];
    return [...new Set(all)].filter((other) => !this.shown.has(other));
  }

  /** Shows the largest of them. */
  expand(id, way, most = FAN) {
    const largestFirst = (one, other) => known.get(other).bytes - known.get(one).bytes;
    const added = this.rest(id, way).filter((other) => known.has(other)).sort(largestFirst).slice(0, most);
    for (const other of added) this.shown.add(other);
    return added;
  }

  showAround(id, depth) {
    this.shown.add(id);
    for (const way of ["operands", "users"]) {
      let edge = [id];
      for (let hop = 0; hop < depth && edge.length > 0; hop++) {
        edge = edge.flatMap((each) => this.expand(each, way, hop === 0 ? FAN : FAN_FURTHER_OUT));
      }
    }
  }

  /** Shows the callees from their roots upward. */
  open(id) {
    const inner = new Scope([...this.trail, id], `${this.key(id)} `);
    for (const root of known.get(id).roots) if (known.has(root)) inner.shown.add(root);
    for (const each of inner.shown) if (inner.shown.size < BODY_AT_FIRST) inner.expand(each, "operands");
    this.opened.set(id, inner);
  }

  /** Drops what an edit removed, or what the new data leaves out. */
  prune() {
    for (const id of this.shown) if (!known.has(id)) this.shown.delete(id);
    for (const [id, inner] of this.opened) {
      if (this.shown.has(id) && known.get(id).roots.length > 0) inner.prune();
      else this.opened.delete(id);
    }
  }
}
