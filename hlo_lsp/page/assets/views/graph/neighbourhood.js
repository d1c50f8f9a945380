// The instructions around one, as a diagram for `drawing.js`.

const MOST_KEPT_IN_ORDER = 3; // Operands. Ordering more would tangle the rest of the picture.
const MOST_IN_FUSION = 16;
const MOST_IN_CALLEES = 12;

/** For each computation's name, the key of the caller that the reader opened to get there. */
const waysIn = new Map();

function callerOf(computation) {
  const callers = hlo.callers(computation);
  const opened = hlo.withKey(waysIn.get(hlo.computations[computation].name) ?? "");
  return callers.includes(opened) ? opened : (callers[0] ?? -1);
}

/** The changes of the place that put an instruction at the centre. */
const around = (id) => ({ centre: hlo.key(id), open: undefined, graphScope: undefined });

const boxKeys = onChange(() => new Map());

/** Its name, which outlasts an edit. Half-typed text may have a name twice. */
function boxKey(id) {
  const known = boxKeys(hlo);
  if (!known.has(id)) known.set(id, hlo.withKey(hlo.key(id)) === id ? hlo.key(id) : `${hlo.key(id)} ${id}`);
  return known.get(id);
}

function scopeText(id) {
  const phase = hlo.phase(id);
  return hlo.scope(id) && [hlo.scope(id), phase === "other" ? "" : phase].filter(Boolean).join(" · ");
}

class Neighbourhood {
  /** `redraw(id)` is called when the reader has shown more around that instruction. */
  constructor(centre, redraw) {
    this.centre = centre;
    this.redraw = redraw;
    const folding = new Folding(place.fold !== "no", centre);
    const hasRoot = (callee) => hlo.computations[callee].root >= 0;
    this.callees = place.open ? [...new Set(hlo.callees(centre))].filter(hasRoot).slice(0, ROW) : [];
    // An opened instruction leaves the room to its callees.
    const isFusion = hlo.opcode(centre).startsWith("fusion");
    const most = isFusion ? MOST_IN_FUSION : MOST_IN_CALLEES / this.callees.length;
    this.outer = new Excerpt(folding, centre).spread(this.callees.length > 0 ? Number(isFusion) : Number(place.depth ?? 2));
    this.inner = this.callees.map((callee) => new Excerpt(folding, hlo.computations[callee].root).climb(most));
    for (const callee of this.callees) waysIn.set(hlo.computations[callee].name, hlo.key(centre));
  }

  /** Shows again what was shown before an edit or a pass, as far as it is still there. */
  restore(keys) {
    const wanted = new Set(keys.map((key) => hlo.withKey(key)));
    for (const excerpt of [this.outer, ...this.inner]) excerpt.restore(wanted);
  }

  diagram() {
    const diagram = { boxes: [], frames: new Map(), arrows: [], rows: [] };
    const add = (excerpt, id, frame) => {
      diagram.boxes.push(this.box(excerpt, id, frame));
      this.addArrows(diagram, excerpt, id);
    };
    const framed = (label, kind, frame) => {
      const key = `${frame} ${kind} ${label}`;
      diagram.frames.set(key, { label, kind, frame });
      return key;
    };
    const scopeFrame = (id, outer) => (place.graphGroup && scopeText(id) ? framed(scopeText(id), "scope", outer) : outer);
    for (const id of this.outer.shown) add(this.outer, id, scopeFrame(id));
    this.callees.forEach((callee, n) => {
      const { name, root } = hlo.computations[callee];
      const role = roleText(this.centre, callee);
      const frame = framed(`${role}: ${name}`, "callee");
      for (const id of this.inner[n].shown) add(this.inner[n], id, scopeFrame(id, frame));
      const label = hasRoles(this.centre) ? role : "";
      diagram.arrows.push({ from: boxKey(root), to: boxKey(this.centre), bytes: hlo.bytes(root), label, kind: "data" });
    });
    return diagram;
  }

  box(excerpt, id, frame) {
    const minor = excerpt.folding.inputs(id).filter(({ isMinor, source }) => isMinor && !excerpt.shown.has(source));
    const actions = {};
    for (const way of WAYS) {
      const count = excerpt.rest([id], way).length;
      const act = () => {
        excerpt.grow([id], way);
        excerpt.trim(id);
        this.redraw(id);
      };
      if (count > 0) actions[way] = { label: `+${numberText(count)}`, title: `Show more ${way}`, act };
    }
    if (hlo.callees(id).length > 0) {
      const isOpen = id === this.centre && this.callees.length > 0;
      const act = () => select(id, {}, { ...around(id), open: isOpen ? undefined : "yes" });
      actions.open = { label: isOpen ? "close" : "open", title: "Show or hide what it calls", act };
    }
    const us = timeWithin(id);
    const traits = { us, bytes: hlo.bytes(id), sharding: shardingOf(id), kind: kindOf(id) };
    const enter = () => select(id, {}, around(id));
    return { key: boxKey(id), id, frame, lines: boxLines(id, minor, us), actions, traits, enter };
  }

  addArrows(diagram, excerpt, id) {
    const inputs = excerpt.folding.inputs(id);
    const parameters = id === this.centre ? this.shownParameters() : new Map();
    const endsOf = ({ source, port }) => [source, parameters.get(port) ?? id];
    const arrows = d3.group(inputs.filter(({ source }) => excerpt.shown.has(source)), (input) => endsOf(input).join());
    for (const together of arrows.values()) {
      const [from, to] = endsOf(together[0]).map(boxKey);
      const elements = new Map(together.map((input) => [takenText(input), hlo.bytes(input.value)]));
      const bytes = [...elements.values()].reduce((sum, each) => sum + each);
      const taken = cutEnd([...elements.keys()].join(), 16);
      const isNumbered = inputs.length > 1 || inputs[0].port !== "0";
      const port = isNumbered ? portsText(together) : "";
      diagram.arrows.push({ from, to, bytes, port, label: taken && `${taken} · ${sizeText(bytes)}`, kind: "data" });
    }
    if (arrows.size <= MOST_KEPT_IN_ORDER) diagram.rows.push([...arrows.values()].map(([{ source }]) => boxKey(source)));
    for (const earlier of hlo.after(id)) {
      if (excerpt.shown.has(earlier)) diagram.arrows.push({ from: boxKey(earlier), to: boxKey(id), bytes: 0, kind: "control" });
    }
  }

  /** In an opened fusion or call, an operand's arrow goes on to its parameter. These are by the operand's number. */
  shownParameters() {
    const shown = /^(fusion|call)\b/.test(hlo.opcode(this.centre)) ? [...(this.inner[0]?.shown ?? [])] : [];
    return new Map(shown.filter((id) => hlo.opcode(id) === "parameter").map((id) => [String(hlo.number(id)), id]));
  }

  /** The way from the entry to the centre's computation, through one caller of each. */
  trail() {
    const steps = [];
    let computation = hlo.computation(this.centre);
    for (let caller = callerOf(computation); caller >= 0; caller = callerOf(computation)) {
      const count = hlo.callers(computation).length;
      const role = roleText(caller, computation);
      const among = count > 1 ? ` (one of ${counted(count, "caller")})` : "";
      steps.push(`${role}: ${cut(hlo.computations[computation].name)}${among}`);
      steps.push(link(caller, cut(hlo.name(caller)), around(caller)));
      computation = hlo.computation(caller);
    }
    return [cut(hlo.computations[computation].name), ...steps.reverse()];
  }
}
