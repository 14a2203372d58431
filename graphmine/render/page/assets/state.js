// The state of the page. It lives in the address, so Back and links work.
//
// path: the screen shown. node: the operator or parameter selected. row: the row highlighted.
// member: which of that row's members the user is at. shade: the column of costs that fills boxes.

const isInNotebook = window.parent !== window; // there, the history is the notebook's
const cameras = new Map(); // where the user left each screen
let state = { path: [] };
let level = null;

function toHash({ path, ...rest }) {
  const given = Object.entries(rest).filter(([, value]) => value !== undefined);
  return ["#/" + path.map((step) => step.join(".")).join("/"), ...given.sort().map((pair) => pair.join("="))].join("&");
}

function fromHash(hash) {
  const [way, ...pairs] = hash.split("&");
  const given = new Map(pairs.map((pair) => pair.split("=")));
  const [node, row, member] = ["node", "row", "member"].map((key) => Number(given.get(key)));
  return {
    path: [...way.matchAll(/(\d+)\.(\d+)/g)].map((match) => [Number(match[1]), Number(match[2])]),
    node: isNode(node) ? node : undefined,
    row: rows[row]?.index,
    member: rows[row]?.members[member]?.number,
    shade: data.columns.find(([key]) => key === given.get("shade"))?.[0],
  };
}

/** Change the state, keeping the shading. Every change is a step in the history. */
function go(next) {
  const before = toHash(state);
  show({ shade: state.shade, ...next });
  try {
    if (!isInNotebook && toHash(state) !== before) history.pushState(null, "", toHash(state));
  } catch {
    // Browsers limit how fast the address may change. The page works without it.
  }
}

/** Bring the picture and all panels in line with a state. */
function show(next) {
  const [previous, before, focused] = [level, state, document.activeElement];
  level = follow(next.path);
  if (!level.screen.size) layOut(level.screen);
  state = { ...next, path: level.path };
  const hasMoved = previous === null || `${previous.path}` !== `${level.path}`;
  showPanel();
  showBar();
  showStepper();
  showChosenRow();
  if (hasMoved) {
    if (previous !== null) cameras.set(previous.screen, { ...camera });
    const remembered = cameras.get(level.screen);
    if (remembered && !remembered.refit) moveCamera(remembered);
    else fit(level.screen, level.outer ? READABLE : undefined); // the first screen is the overview
  }
  if (hasMoved || before.shade !== state.shade) {
    draw(level); // after the camera has moved, so that its text is laid out once
    if (state.shade) shade(level, state.shade);
  }
  byId("shade").value = state.shade ?? "";
  const selected = showEmphasis();
  if (selected !== undefined) reveal(level.screen.boxes[selected]);
  else if (hasMoved || before.row !== state.row) revealMarked();
  const isLost = !focused.isConnected || focused.closest("[hidden]") || focused === byId("canvas");
  if (isLost && previous) moveFocus(focused, selected, previous, before.node);
}

/** Bring the first highlighted box into view, unless one is there. */
function revealMarked() {
  const boxes = [...byId("picture").querySelectorAll(".box.marked")].map((each) => level.screen.boxes[each.dataset.box]);
  if (boxes.length && !boxes.some(isInView)) reveal(boxes[0]);
}

/** Highlight the chosen row, unless the level lies within a block of it. Return the selected box, if any. */
function showEmphasis() {
  const row = rows[state.row];
  const marked = row && (row.isEntry || !memberAround(row)) ? rangesOfRow(row) : undefined;
  const op = state.node === undefined ? undefined : shownAs(state.node);
  const selected = op === undefined ? marked && row.members[state.member]?.ranges : rangeOf(op);
  highlight(level, marked, selected);
  const element = byId("picture").querySelector(".box.selected");
  return element ? Number(element.dataset.box) : undefined;
}

/** Return the member of a row that holds everything on the level, if any. */
const memberAround = (row) => row.members.find(({ ranges }) => covers(ranges, level.start, level.end));

/** The focus was on an element that is gone, or on no box. Put it where the keyboard would want to go on. */
function moveFocus(lost, selected, previous, closedNode) {
  if (lost.matches(".link") && state.node !== undefined) return byId("details").focus();
  const isOutward = previous.path.length > level.path.length;
  const [cameFrom] = placeOf(level, isOutward ? previous.start : closedNode);
  (boxElement(selected ?? cameFrom) ?? byId("canvas")).focus({ preventScroll: true });
}
