// A large program's tab is drawn piece by piece, each in a frame of its own, so that the page answers in between.

const MOST_DRAWN_AT_ONCE = 5000; // Instructions.
let lastTurn = Promise.resolve();
/** While it is set nothing is put off, so that a tab gets its whole height at once. */
let keepsScroll = false;

const PREPARATIONS = [];
const isLarge = () => hlo?.count > MOST_DRAWN_AT_ONCE;

/** Once a large program is open, `work` is done in its turn, so that the first click that needs it does not wait. */
function definePreparation(work) {
  PREPARATIONS.push(work);
}

/** In it, the browser paints and takes input. */
const afterPause = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 15)));

/** Does `work` after all that is waiting. */
function later(work) {
  lastTurn = lastTurn.then(afterPause).then(work).catch(reportError);
}

/** The view that `draw(root)` gives. In a large program it is drawn in its turn, and follows changes at once only while it is in sight. */
function inTurn(root, draw) {
  if (!isLarge()) return draw(root);
  let [view, isInSight, isWaiting] = [keepsScroll ? draw(root) : null, keepsScroll, false];
  const due = new Set();
  const catchUp = () => {
    view ??= draw(root);
    root.ariaBusy = null;
    for (const method of ["update", "repaint"]) if (due.delete(method)) view[method]();
  };
  const takeTurn = () => {
    isWaiting = false;
    if (shownTab?.root.contains(root)) catchUp(); // Otherwise it is told again when its tab is back.
  };
  const tell = (method) => {
    due.add(method);
    if (view && isInSight) return catchUp();
    root.ariaBusy = true;
    if (!isWaiting) later(takeTurn);
    isWaiting = true;
  };
  new IntersectionObserver((changes) => (isInSight = changes.at(-1).isIntersecting)).observe(root);
  tell("update"); // Pieces get their turns from the top down.
  return { update: () => tell("update"), repaint: () => view && tell("repaint") };
}
