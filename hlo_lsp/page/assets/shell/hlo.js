// The one table of instructions, from page/instructions.py and page/origins.py. An id is a place in text order. Lines count from 1.

/** Row `row` of a column that page/columns.py has coded. */
const decoded = ({ values, codes }, row) => values[codes[row]];

class Hlo {
  constructor({ instructions: data, texts, origins, figures: { cost } }) {
    Object.assign(this, { data, texts, origins });
    this.count = data.names.length;
    this.entry = data.entry;
    this.homes = new Int32Array(this.count);
    let end = 0;
    this.computations = data.computations.map(([name, length, root], home) => {
      end += length;
      this.homes.fill(home, end - length, end);
      return { name, first: end - length, end, root };
    });
    this.operandStarts = new Int32Array(this.count + 1);
    data.arities.forEach((arity, id) => (this.operandStarts[id + 1] = this.operandStarts[id] + arity));
    this.frames = origins.frames.map((frame) => pythonLine(...frame));
    this.borrowedFrames = origins.frames.map((frame) => pythonLine(...frame, true));
    this.callersByCallee = once(() => inverted(data.callees));
    this.successors = once(() => inverted(data.after));
    this.idsByLine = once(() => this.indexLines());
    this.namesakes = once(() => this.indexNames());
    this.uses = once(() => this.indexUses());
    this.hosts = this.findHosts(cost?.runs ?? {});
    this.lendOrigins();
    this.hasLines = origins.frames.length > 0;
    this.hasScopes = origins.values.some(([, scope]) => scope);
    this.hasPhases = origins.values.some(([, , phase]) => phase !== "other");
  }

  /** For each computation, the instruction that it runs inside, or -1. `stepwise` has those that run step by step. */
  findHosts(stepwise) {
    const hosts = new Int32Array(this.computations.length).fill(-1);
    // Callers come after their callees, and the first caller is the last to be written here.
    for (const [caller, callees] of Object.entries(this.data.callees).reverse()) {
      const home = this.homes[caller];
      for (const callee of callees) if (!(callee in stepwise)) hosts[callee] = home in stepwise ? caller : hosts[home];
    }
    return hosts;
  }

  /** What has no metadata inside a fusion borrows the fusion's. */
  lendOrigins() {
    const { values, codes } = this.origins;
    this.computations.forEach(({ first, end }, home) => {
      if (this.hosts[home] < 0) return;
      const [, scope, phase, source] = values[codes[this.hosts[home]]];
      const lent = values.push(["", scope, phase, source, true]) - 1;
      for (let id = first; id < end; id++) codes[id] ||= lent;
    });
  }

  name(id) {
    return this.data.unnamed[id] ?? this.data.names[id];
  }

  /** Whether it has no statement of its own, as with `tuple#1`. */
  isUnnamed(id) {
    return id in this.data.unnamed;
  }

  /** `body/dot.3`. What is written inside its user goes by its place among the operands, as in `body/dot.3:1`. */
  key(id) {
    const holderOf = (each) => (this.isUnnamed(each) ? this.users(each).find((user) => user > each) : undefined);
    let [named, numbers] = [id, ""];
    for (let user = holderOf(named); user !== undefined; user = holderOf(named)) {
      [named, numbers] = [user, `:${this.operands(user).indexOf(named)}${numbers}`];
    }
    return `${this.computations[this.homes[named]].name}/${this.data.names[named]}${numbers}`;
  }

  opcode(id) {
    return decoded(this.data.opcodes, id)[0];
  }

  family(id) {
    return decoded(this.data.opcodes, id)[1];
  }

  summary(id) {
    return decoded(this.data.opcodes, id)[2];
  }

  shape(id) {
    return decoded(this.data.shapes, id)[0];
  }

  /** With padding. */
  bytes(id) {
    return decoded(this.data.shapes, id)[1];
  }

  dataBytes(id) {
    return decoded(this.data.shapes, id)[2];
  }

  line(id) {
    return this.data.lines[id] + 1;
  }

  text(id) {
    return this.texts?.[id].trim() ?? "";
  }

  number(id) {
    return this.data.numbers[id];
  }

  computation(id) {
    return this.homes[id];
  }

  operands(id) {
    return this.data.operands.slice(this.operandStarts[id], this.operandStarts[id + 1]);
  }

  users(id) {
    const { firsts, next, users } = this.uses();
    const ids = [];
    for (let use = firsts[id]; use >= 0; use = next[use]) if (users[use] !== ids.at(-1)) ids.push(users[use]);
    return ids;
  }

  after(id) {
    return this.data.after[id] ?? [];
  }

  before(id) {
    return this.successors().get(id) ?? [];
  }

  callees(id) {
    return this.data.callees[id] ?? [];
  }

  callers(computation) {
    return this.callersByCallee().get(computation) ?? [];
  }

  /** The outermost fusion or reduction that it runs inside, or else itself. */
  host(id) {
    return this.hosts[this.homes[id]] < 0 ? id : this.hosts[this.homes[id]];
  }

  /** `[op_name, scope, phase, source, whether the line is borrowed]` */
  origin(id) {
    return decoded(this.origins, id);
  }

  opName(id) {
    return this.origin(id)[0];
  }

  scope(id) {
    return this.origin(id)[1];
  }

  phase(id) {
    return this.origin(id)[2];
  }

  python(id) {
    const { 3: source, 4: isBorrowed } = this.origin(id);
    return source < 0 ? null : (isBorrowed ? this.borrowedFrames : this.frames)[this.origins.sources[source][0]];
  }

  /** The user's own frames, outermost first. */
  stack(id) {
    return (this.origins.sources[this.origin(id)[3]] ?? []).slice(1).map((frame) => this.frames[frame]);
  }

  named(name) {
    const { firsts, next } = this.namesakes();
    const ids = [];
    for (let id = firsts.get(name) ?? -1; id >= 0; id = next[id]) ids.push(id);
    return ids;
  }

  /** `key` may also be a bare name. */
  withKey(key) {
    const [path, ...numbers] = key.split(":");
    const slash = path.lastIndexOf("/");
    const [home, name] = [path.slice(0, slash), path.slice(slash + 1)];
    const { first, end } = slash < 0 ? { first: 0, end: this.count } : (this.computations.find((each) => each.name === home) ?? { first: this.count });
    const named = name ? this.data.names.indexOf(name, first) : -1;
    return numbers.reduce((id, number) => (id < 0 ? id : (this.operands(id)[Number(number)] ?? -1)), named < end ? named : -1);
  }

  /** Where several share the line, `name` tells them apart. */
  atLine(line, name = "") {
    const first = this.idsByLine()[line - 1] ?? -1;
    const isShared = first >= 0 && this.line(first + 1) === line;
    return (isShared ? this.named(name).find((id) => this.line(id) === line) : null) ?? first;
  }

  indexLines() {
    const { lines, unnamed } = this.data;
    const ids = new Int32Array(lines.reduce((a, b) => Math.max(a, b), 0) + 1).fill(-1);
    for (let id = this.count - 1; id >= 0; id--) if (!unnamed[id]) ids[lines[id]] = id;
    return ids;
  }

  /** The first instruction of each name, and for each instruction the next of its name. */
  indexNames() {
    const [firsts, next] = [new Map(), new Int32Array(this.count)];
    for (let id = this.count - 1; id >= 0; id--) {
      next[id] = firsts.get(this.data.names[id]) ?? -1;
      firsts.set(this.data.names[id], id);
    }
    return { firsts, next };
  }

  /** A use is a place in the column of operands. This gives each instruction's first use, and each use's user and next. */
  indexUses() {
    const { operands } = this.data;
    const [firsts, next, users] = [new Int32Array(this.count).fill(-1), new Int32Array(operands.length), new Int32Array(operands.length)];
    for (let use = operands.length - 1, user = this.count - 1; use >= 0; use--) {
      while (use < this.operandStarts[user]) user--;
      users[use] = user;
      next[use] = firsts[operands[use]];
      firsts[operands[use]] = use;
    }
    return { firsts, next, users };
  }
}

/** From `{id: [target, ...]}` to the ids of each target. */
function inverted(targetsById) {
  const ids = new Map();
  for (const [id, targets] of Object.entries(targetsById)) {
    for (const target of new Set(targets)) ids.get(target)?.push(Number(id)) ?? ids.set(target, [Number(id)]);
  }
  return ids;
}
