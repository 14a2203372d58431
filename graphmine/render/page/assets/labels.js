// The text of a box, for the very copy that is shown. `labels.py` chose the lines.

const sized = (ranges, noun) => `${sizeText(ranges)} ${noun}${sizeOf(ranges) === 1 ? "" : "s"}`;

/** Return some figures of a box, leaving out those that are 0, as `cost_text` does. */
function costText(ranges, wanted) {
  const total = costOf(ranges);
  const shown = data.columns.filter(([key]) => wanted.includes(key) && (total[key].value || total[key].partial));
  const words = shown.map(([key, heading, noun]) => formatCost(total[key], key) + (noun || (total[key].value ? "" : ` ${heading}`)));
  return [...(wanted.includes("operators") ? [sized(ranges, "op")] : []), ...words].join(" · ");
}

/** Return the first weight that an operator reads, from the module shown. */
function weightText(level, op) {
  const [first, ...others] = weightsOf(op).map(weightName);
  if (first === undefined) return field("op", op);
  return withoutPrefix(first, `${moduleAround(openedPart(level))}.`) + (others.length ? ` +${others.length}` : "");
}

const clipEnd = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);
const clipStart = (text, room) => (text.length > room ? `…${text.slice(1 - room)}` : text);

/** Return the text of a line that differs between copies, cut to so many characters. */
function fillLine(fill, level, range, room) {
  const [op] = range;
  if (fill === "shape") {
    const size = ledger?.bytes[op] ? ` · ${costText(range, ["bytes"])}` : "";
    const shape = field("outputs", op)[0] ?? "";
    const most = Math.floor(1.2 * room); // `writeLines` narrows the rest
    return shape.length + size.length <= most ? shape + size : clipEnd(shape, most);
  }
  if (fill === "weight") return clipStart(weightText(level, op), room);
  if (fill === "callee") return clipStart(field("callee", op) ?? "", room);
  return costText(range, fill.split(" "));
}

/** Return the node at the far end of a stub's use on this level, or nothing if this copy has none. */
function farEnd({ start, end }, [position, operand]) {
  const op = start + position;
  const ends = operand === null ? consumersOf(op) : [inputsOf(op)[operand]?.source];
  return ends.find((node) => node < start || node >= end);
}

/** Return the node that a stub stands for, and the boxes that it is joined to. */
function resolveStub(level, { uses }) {
  const node = uses.map((use) => farEnd(level, use)).find((each) => each !== undefined);
  const own = uses.filter((use) => node !== undefined && farEnd(level, use) === node);
  let text = isOperator(node) ? `from ${field("op", node)}` : "input";
  if (uses[0][1] === null) text = "output";
  else if (weightIn(node) !== undefined) text = shortName(node);
  return { node, text, boxes: own.map(([position]) => placeOf(level, level.start + position)[0]) };
}

/** Return a node's whole name and shapes, which its box may cut. */
const nodeTip = (node) => [nameOf(node), ...field("outputs", node)].join("\n");

/** Return what a box says when it is pointed at. */
function tipOf(level, index) {
  const box = level.screen.boxes[index];
  const range = rangeAt(level, index);
  if (!box.opens && box.count > 1) return `${field("op", range[0])} ×${box.count}`;
  if (!box.opens) return nodeTip(weightIn(range[0]) ?? range[0]);
  const members = box.isGroup ? [] : box.sizes.map((_, copy) => partAt(...rangeAt(level, index, copy)));
  const odd = members.filter((part) => part.difference).slice(0, 8);
  const title = members.length === 1 ? titleOf(members[0]) : box.lines[0][1];
  return [`${title}: click to open`, ...odd.map((part) => `${titleOf(part)}: ${part.difference}`)].join("\n");
}
