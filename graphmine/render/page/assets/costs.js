// What any operators cost. This follows `Ledger.total` and `format_figure`; a test compares them.

let ledger;

function loadCosts() {
  if (!data.costs) return;
  const { calls, runs, recursive } = data.costs;
  const runsByName = new Map(runs);
  ledger = { ...data.costs, recursive: new Set(recursive), members: new Map(), wholes: {} };
  ledger.runs = nodes.function[0].map((name) => runsByName.get(name));
  ledger.callers = new Set(calls.map(([op]) => op));
  if (calls.length) eachOperator([0, nodes.operators], (op) => addTo(ledger.members, field("function", op), op));
}

/** Return what is known of an operator's cost: some of its outputs may have a size. */
const knownOf = (column, op) => ledger[column][op] ?? (column === "bytes" ? ledger.knownBytes[op] : 0);
const runsOf = (op) => ledger.runs[nodes.function[1][op]];

/** Return [operator, runs] for the operators in the bodies that some given ones call. */
function calledBy(ranges) {
  const given = new Set();
  eachOperator(ranges, (op) => given.add(op));
  const caused = new Map();
  for (const [op, body, turns] of ledger.calls) {
    const runs = given.has(op) ? runsOf(op) : caused.get(field("function", op));
    if (runs) caused.set(body, (caused.get(body) ?? 0) + runs * turns);
  }
  const membersOf = (body) => (ledger.members.get(body) ?? []).filter((op) => !given.has(op));
  return [...caused].flatMap(([body, runs]) => membersOf(body).map((op) => [op, runs]));
}

// A span is [least, most, least per turn, most per turn].
const NO_SPAN = [0, 0, 0, 0];
const plusSpan = (a, b) => a.map((each, at) => each + b[at]);
const eitherSpan = (a, b) => a.map((each, at) => (at % 2 ? Math.max : Math.min)(each, b[at]));
const timesSpan = (a, turns) => (turns === null ? [0, 0, a[0] + a[2], a[1] + a[3]] : a.map((each) => each * turns));

/** Return the span of some operators in one run of each function, as `Calls.bounds` does. */
function bounds(ranges, column, wholes) {
  const [spans, given] = [new Map(), new Set()];
  const add = (home, span) => spans.set(home, plusSpan(spans.get(home) ?? NO_SPAN, span));
  eachOperator(ranges, (op) => {
    const [amount, home] = [knownOf(column, op), field("function", op)];
    if (amount) add(home, timesSpan([amount, amount, 0, 0], ledger.recursive.has(home) ? null : 1));
    if (wholes) given.add(op);
  });
  for (const [op, home, bodies, isChoice] of [...ledger.sites].reverse()) {
    const known = given.has(op) ? wholes : spans;
    const parts = bodies.map(([body, turns]) => timesSpan(known.get(body) ?? NO_SPAN, turns));
    add(home, parts.reduce(isChoice ? eitherSpan : plusSpan));
  }
  return spans;
}

const totals = new Map(); // of single ranges, as boxes have

/** Return the figures of some operators, by column. Each has a value, and may be partial or vary. */
function costOf(ranges) {
  if (ranges.length !== 2) return addUp(ranges);
  if (!totals.has(`${ranges}`)) totals.set(`${ranges}`, addUp(ranges));
  return totals.get(`${ranges}`);
}

function addUp(ranges) {
  const zero = () => ({ value: 0, partial: false, varies: null });
  const total = { flops: zero(), parameters: zero(), bytes: zero(), seconds: zero() };
  if (!ledger) return total;
  const read = new Set();
  let hasCalls = false;

  function add(op, runs, weightsOfEach) {
    for (const column of ["flops", "bytes"]) {
      total[column].value += knownOf(column, op) * runs;
      total[column].partial ||= ledger[column][op] === null;
    }
    if (ledger.seconds) {
      total.seconds.value += (ledger.seconds[op] * runs) / (runsOf(op) || 1);
      total.seconds.partial ||= ledger.seconds[op] === null && !ledger.isMatched;
    }
    weightsOfEach[op]?.forEach((weight) => read.add(weight));
    hasCalls ||= ledger.callers.has(op);
  }

  eachOperator(ranges, (op) => add(op, runsOf(op), ledger.read));
  for (const [op, runs] of hasCalls ? calledBy(ranges) : []) add(op, runs, ledger.inner);
  for (const column of ledger.sites.length ? ["flops", "bytes"] : []) {
    ledger.wholes[column] ??= bounds([0, nodes.operators], column, null);
    const spans = bounds(ranges, column, ledger.wholes[column]);
    const span = ledger.roots.map((name) => spans.get(name) ?? NO_SPAN).reduce(plusSpan, NO_SPAN);
    total[column].value = span[1] + span[3];
    total[column].varies = span[0] !== span[1] || span[3] ? span : null;
  }
  for (const weight of read) {
    total.parameters.value += ledger.elements[weight];
    total.parameters.partial ||= ledger.elements[weight] === null;
  }
  return total;
}

const PREFIXES = ["", "k", "M", "G", "T", "P", "E"];
const UNITS = { bytes: PREFIXES.map((prefix) => ` ${prefix}B`), seconds: [" ns", " µs", " ms", " s"] };
const THREE_DIGITS = new Intl.NumberFormat("en-US", {
  maximumSignificantDigits: 3,
  roundingMode: "halfEven",
  useGrouping: false,
});

function threeDigits(amount, column) {
  if (!amount) return "0";
  const rounded = Number(THREE_DIGITS.format(amount * (column === "seconds" ? 1e9 : 1)));
  const units = UNITS[column] ?? PREFIXES;
  const power = units.findLastIndex((_, index) => index === 0 || rounded >= 1000 ** index);
  return `${THREE_DIGITS.format(rounded / 1000 ** power)}${units[power]}`;
}

function formatCost({ value, partial, varies }, column) {
  if (!value) return partial ? "?" : "0";
  const between = (...ends) => [...new Set(ends.map((each) => threeDigits(each, column)))].join("–");
  const [least, most, leastPerTurn, mostPerTurn] = varies ?? [value, value, 0, 0];
  const parts = [most && between(least, most), mostPerTurn && `${between(leastPerTurn, mostPerTurn)}/turn`];
  return (partial ? "≥" : "") + parts.filter(Boolean).join(" + ");
}

/** Return a figure's share of a whole, or nothing unless both are exact and above 0. */
function formatShare(figure, whole) {
  const share = figure.value / whole.value;
  if (!share || [figure, whole].some((each) => each.partial || each.varies)) return "";
  return share < 0.01 ? "<1%" : share > 0.99 && share < 1 - 1e-9 ? ">99%" : `${Math.round(100 * share)}%`;
}
