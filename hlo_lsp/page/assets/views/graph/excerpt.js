// Which instructions of a computation are in the picture.

const WAYS = ["operands", "scalars", "users"];
const ROW = 4; // So many boxes appear at a time.
const MOST_AT_FIRST = 30;
const MOST_BOXES = 48; // Laying more out would take longer than a click should.

class Excerpt {
  constructor(folding, id) {
    this.folding = folding;
    this.shown = new Set([id]);
  }

  /** The neighbours of `ids` that have no box, largest first. */
  rest(ids, way) {
    const sizes = new Map();
    for (const id of ids) {
      if (way !== "scalars") for (const other of way === "users" ? hlo.before(id) : hlo.after(id)) sizes.set(other, 0);
      if (way === "users") {
        for (const reader of this.folding.readers(id)) sizes.set(reader, hlo.bytes(reader));
        continue;
      }
      for (const { source, value, isMinor } of this.folding.inputs(id)) {
        if (isMinor === (way === "scalars")) sizes.set(source, Math.max(sizes.get(source) ?? 0, hlo.bytes(value)));
      }
    }
    return [...sizes.keys()].filter((id) => !this.shown.has(id)).sort((one, other) => sizes.get(other) - sizes.get(one));
  }

  /** Shows one more row, and returns it. */
  grow(ids, way) {
    const added = this.rest(ids, way).slice(0, ROW);
    for (const id of added) this.shown.add(id);
    return added;
  }

  /** Puts away the boxes furthest from `id`, if there are too many. Its neighbours stay, and so does the way to the first box. */
  trim(id) {
    if (this.shown.size <= MOST_BOXES) return;
    const earlier = (each) => [...this.folding.inputs(each).map(({ source }) => source), ...hlo.after(each)].filter((other) => this.shown.has(other));
    const pairs = [...this.shown].flatMap((each) => earlier(each).flatMap((other) => [[each, other], [other, each]]));
    const [neighbours, nearer] = [d3.group(pairs, ([each]) => each), new Map([[id, id]])];
    for (const [each] of nearer) for (const [, other] of neighbours.get(each) ?? []) if (!nearer.has(other)) nearer.set(other, each);
    const wanted = new Set([...nearer.keys()].filter((each, rank) => rank < MOST_BOXES || nearer.get(each) === id));
    for (let [each] = this.shown; each !== undefined && !wanted.has(each); each = nearer.get(each)) wanted.add(each);
    for (const each of this.shown) if (!wanted.has(each)) this.shown.delete(each);
  }

  /** Shows so many hops each way from what is shown. */
  spread(depth) {
    const rows = { operands: [...this.shown], users: [...this.shown] };
    for (let hop = 0; hop < Math.min(depth, MOST_AT_FIRST) && this.shown.size < MOST_AT_FIRST; hop++) {
      for (const way in rows) rows[way] = this.grow(rows[way], way);
    }
    return this;
  }

  /** Shows producers until there are `most` boxes. */
  climb(most) {
    let row = [...this.shown];
    while (row.length > 0 && this.shown.size < most) row = this.grow(this.shown, "operands");
    return this;
  }

  /** Shows those of the `wanted` that are still joined to what is shown. */
  restore(wanted) {
    for (const id of this.shown) {
      for (const other of WAYS.flatMap((way) => this.rest([id], way))) if (wanted.has(other)) this.shown.add(other);
    }
  }
}
