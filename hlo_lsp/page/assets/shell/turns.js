// A large program's tab is drawn piece by piece, each in a frame of its own, so that the page answers in between.

const MOST_DRAWN_AT_ONCE = 5000; // Instructions.
let lastTurn = Promise.resolve();
/** While it is set nothing is put off, so that a tab gets its whole height at once. */
let keepsScroll = false;

/** In it, the browser paints and takes input. */
const afterPause = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 15)));

/** Does `work` after all that is waiting. */
function later(work) {
  lastTurn = lastTurn.then(afterPause).then(work).catch(reportError);
}

/** The view that `draw(root)` gives. In a large program, `root` stays empty until its turn. */
function inTurn(root, draw) {
  if (!hlo || hlo.count <= MOST_DRAWN_AT_ONCE || keepsScroll) return draw(root);
  let [view, isWaiting] = [null, false];
  const catchUp = () => {
    isWaiting = false;
    if (!shownTab?.root.contains(root)) return;
    root.ariaBusy = null;
    view = draw(root);
    view.update();
  };
  const update = () => {
    if (view) return view.update();
    if (!isWaiting) later(catchUp);
    isWaiting = true;
  };
  root.ariaBusy = true;
  update(); // Pieces get their turns from the top down.
  return { update, repaint: () => view?.repaint() };
}
