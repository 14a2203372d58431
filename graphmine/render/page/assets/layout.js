// Laying out a screen that Graphviz has not placed (see `pictures.py`), by Sugiyama's method: the boxes
// get rows, then an order within each row, then coordinates. An edge has a node in each row that it passes.

/* exported layOut */

const PADDING = 12; // around the picture
const NODE_GAP = 14;
const ROW_GAPS = [20, 56]; // the least and the most; the further its edges run sideways, the wider a gap is
const ORDER_STARTS = 8;
const ORDER_SWEEPS = 6; // from each start
const PLACE_SWEEPS = 80;

const sumOf = (items, term) => items.reduce((sum, item) => sum + term(item), 0);
const newNode = (width, height, row) => ({ width, height, row, x: 0, above: [], below: [] });

/** Give a screen of one lane its size, each box its rectangle, and each edge its path and the place of its count. */
function layOut(screen) {
  const nodes = screen.boxes.map(({ size }) => newNode(...size, 0));
  // The boxes are in topological order but for the inputs, which come last, and for edges that close a cycle.
  const turn = screen.boxes.map(({ uses }, index) => (uses && uses[0][1] !== null ? index - nodes.length : index));
  const runsUp = ([source, target]) => turn[source] > turn[target];
  const links = screen.edges.map((edge) => (runsUp(edge) ? [edge[1], edge[0]] : edge.slice(0, 2)));
  assignRows(nodes, links, [...nodes.keys()].sort((a, b) => turn[a] - turn[b]));
  const ways = links.map(([upper, lower]) => joinThroughRows(nodes[upper], nodes[lower]));
  const rows = orderRows(nodes);
  const width = placeAcross(rows);
  const bands = placeDown(rows);
  screen.size = [width + PADDING, bands.at(-1)[1] + PADDING].map(Math.round);
  nodes.forEach(({ x, y, width, height }, index) => {
    screen.boxes[index].rect = [x - width / 2, y - height / 2, width, height].map(Math.round);
  });
  screen.edges.forEach((edge, index) => {
    const points = route(ways[index], bands, runsUp(edge) ? 8 : 0);
    if (runsUp(edge)) points.reverse();
    const [[x1, y1], [x2, y2]] = points.slice(points.length / 2 - 1);
    edge.push(pathThrough(points), edge[2] > 1 && [(x1 + x2) / 2 + 4, (y1 + y2) / 2 + 3]);
  });
}

/** Put each node below its inputs, and near the side on which it has more edges. `order` is topological. */
function assignRows(nodes, links, order) {
  const [before, after] = [nodes.map(() => []), nodes.map(() => [])];
  for (const [upper, lower] of links) {
    before[lower].push(nodes[upper]);
    after[upper].push(nodes[lower]);
  }
  for (const at of order) nodes[at].row = Math.max(-1, ...before[at].map(({ row }) => row)) + 1;
  for (const at of [...order].reverse()) {
    if (after[at].length > before[at].length) nodes[at].row = Math.min(...after[at].map(({ row }) => row)) - 1;
  }
  const alone = nodes.filter((_, at) => before[at].length + after[at].length === 0);
  const across = Math.max(1, Math.round(Math.sqrt(alone.length) / 2)); // as `_stagger` has them
  alone.forEach((node, index) => (node.row = Math.floor(index / across)));
}

/** Return the nodes of an edge from top to bottom, with a new one of no size in each row between its ends. */
function joinThroughRows(upper, lower) {
  const way = [upper];
  for (let row = upper.row + 1; row <= lower.row; row++) {
    const node = row < lower.row ? newNode(0, 0, row) : lower;
    way.at(-1).below.push(node);
    node.above.push(way.at(-1));
    way.push(node);
  }
  return way;
}

/** Return the rows, each from left to right, in the order with the fewest crossings that some sweeps find. */
function orderRows(nodes) {
  let best = { crossings: Infinity };
  for (let start = 0; start < ORDER_STARTS; start++) {
    const rows = rowsAsMet([nodes[Math.floor((start * nodes.length) / ORDER_STARTS)], ...nodes]);
    for (let sweep = start; sweep < start + ORDER_SWEEPS && best.crossings; sweep++) {
      for (const row of sweep % 2 ? [...rows].reverse() : rows) sortByNeighbours(row, sweep % 2 ? "below" : "above");
      while (rows.filter(swapNeighbours).length);
      const crossings = sumOf(rows.flat(), (a) => sumOf(rows[a.row].slice(a.place + 1), (b) => crossingsOf(a, b, "below")));
      if (crossings < best.crossings) best = { crossings, rows: rows.map((row) => [...row]) };
    }
  }
  return best.rows;
}

/** Return the rows in the order in which a depth-first search from each of some nodes meets their members. */
function rowsAsMet(starts) {
  const [rows, seen, pending] = [[], new Set(), [...starts].reverse()];
  while (pending.length) {
    const node = pending.pop();
    if (seen.has(node)) continue;
    seen.add(node);
    node.place = (rows[node.row] ??= []).push(node) - 1;
    pending.push(...[...node.above, ...node.below].reverse());
  }
  return rows;
}

/** Sort a row by the mean place of each node's neighbours on one side. A node with none keeps its place. */
function sortByNeighbours(row, side) {
  const mean = (node) => sumOf(node[side], ({ place }) => place) / node[side].length;
  const moving = row.filter((node) => node[side].length).sort((a, b) => mean(a) - mean(b));
  row.forEach((node, place) => ((row[place] = node[side].length ? moving.shift() : node).place = place));
}

/** Return how many edges on one side of two nodes cross, if the first lies to the left. */
const crossingsOf = (left, right, side) => sumOf(left[side], (a) => sumOf(right[side], (b) => a.place > b.place));

/** Swap adjacent nodes of a row wherever that saves a crossing, and tell whether any did. */
function swapNeighbours(row) {
  const crossings = (left, right) => crossingsOf(left, right, "above") + crossingsOf(left, right, "below");
  let hasSwapped = false;
  for (let place = 1; place < row.length; place++) {
    const [left, right] = [row[place - 1], row[place]];
    if (crossings(right, left) >= crossings(left, right)) continue;
    [row[place - 1], row[place], left.place, right.place, hasSwapped] = [right, left, place, place - 1, true];
  }
  return hasSwapped;
}

/**
 * Set each node's `x` near its neighbours', and return the right edge of all.
 *
 * Early sweeps minimise the squares of the edges' slants. Later ones weigh an edge the more, the straighter it is.
 */
function placeAcross(rows) {
  for (let sweep = 0; sweep < PLACE_SWEEPS; sweep++) {
    const pull = (a, b) => (a.width || b.width ? 1 : 4) / (2 * sweep < PLACE_SWEEPS ? 1 : Math.abs(a.x - b.x) + 1);
    for (const row of sweep % 2 ? [...rows].reverse() : rows) placeRow(row, pull);
  }
  const nodes = rows.flat();
  const shift = PADDING - Math.min(...nodes.map(({ x, width }) => x - width / 2));
  return Math.max(...nodes.map((node) => (node.x += shift) + node.width / 2));
}

/** Move a row's nodes to the weighted means of their neighbours. Those that would overlap move as one run. */
function placeRow(row, pull) {
  const runs = [];
  let end = 0;
  for (const node of row) {
    const offset = end + node.width / 2; // its centre, were the row packed tight
    end += node.width + NODE_GAP;
    const others = [...node.above, ...node.below];
    const weight = 1e-6 + sumOf(others, (other) => pull(node, other));
    let run = { members: [[node, offset]], weight, sum: sumOf(others, (other) => pull(node, other) * other.x) - weight * offset };
    while (runs.length && runs.at(-1).sum / runs.at(-1).weight >= run.sum / run.weight) {
      const left = runs.pop();
      run = { members: [...left.members, ...run.members], weight: left.weight + run.weight, sum: left.sum + run.sum };
    }
    runs.push(run);
  }
  for (const { members, weight, sum } of runs) for (const [node, offset] of members) node.x = sum / weight + offset;
}

/** Set each node's `y`, and return the top and the bottom of each row. */
function placeDown(rows) {
  let top = PADDING;
  return rows.map((row) => {
    const band = [top, top + Math.max(...row.map(({ height }) => height))];
    for (const node of row) node.y = (band[0] + band[1]) / 2;
    const slant = Math.max(0, ...row.flatMap((node) => node.below.map(({ x }) => Math.abs(x - node.x))));
    top = band[1] + Math.min(ROW_GAPS[1], ROW_GAPS[0] + slant / 12);
    return band;
  });
}

/** Return the points at which an edge enters and leaves each row, from top to bottom. It is upright within a row. */
function route(way, bands, shift) {
  const towards = (node, other) => node.x + Math.max(-node.width / 3, Math.min(node.width / 3, (other.x - node.x) / 3));
  const [first, last] = [way[0], way.at(-1)];
  return way.flatMap((node) => {
    const x = shift + (node === first ? towards(node, way[1]) : node === last ? towards(node, way.at(-2)) : node.x);
    const [top, bottom] = bands[node.row];
    const ends = [node === first ? node.y + node.height / 2 : top, node === last ? node.y - node.height / 2 : bottom];
    return ends.map((y) => [Math.round(x), Math.round(y)]);
  });
}

/** Return an SVG path that joins some points by curves which are upright at both ends. */
function pathThrough(points) {
  const curves = points.slice(1).map(([x, y], index) => {
    const [fromX, fromY] = points[index];
    return y === fromY ? "" : `C${fromX} ${fromY + 0.6 * (y - fromY)} ${x} ${y - 0.6 * (y - fromY)} ${x} ${y}`;
  });
  return `M${points[0].join(" ")}${curves.join("")}`;
}
