// What stands out in the picture: highlighted and selected boxes, shading, and nearby edges.

function eachBox(level, visit) {
  boundsOn(level.screen).forEach((_, index) => visit(boxElement(index), rangeAt(level, index), index));
}

/** Outline the boxes that hold any of `marked` and fade the others; and those of `selected` too. */
function highlight(level, marked, selected) {
  eachBox(level, (element, range) => {
    const [isMarked, isSelected] = [marked, selected].map((ranges) => overlaps(ranges ?? [], ...range));
    element.classList.toggle("marked", isMarked);
    element.classList.toggle("selected", isSelected);
    element.classList.toggle("faded", marked !== undefined && !isMarked && !isSelected);
  });
}

/** Return the fill for a share of the largest box's cost, from white to orange. */
const shadeColour = (share) => `rgb(255, ${Math.round(255 - 100 * share)}, ${Math.round(255 - 185 * share)})`;

/** Fill each box by a column of costs, and tag it with its share of the screen's. A stack shows its copies' too. */
function shade(level, column) {
  const costs = [];
  eachBox(level, (_, range) => costs.push(costOf(range)[column]));
  const most = Math.max(...costs.map(({ value }) => value));
  eachBox(level, (element, _, index) => {
    const depth = Math.sqrt(costs[index].value / most || 0);
    element.classList.add("shaded");
    element.style.setProperty("--depth", depth);
    for (const rect of element.querySelectorAll(":scope > rect")) rect.style.fill = shadeColour(depth);
    const [left, top, width, height] = faceOf(level.screen.boxes[index]);
    const text = formatShare(costs[index], costOf([level.start, level.end])[column]);
    if (text) element.append(drawTag("share", text, left + width - tagWidth(text) + 6, top + height - 4));
    element.append(makeSvg("g", { class: "spreading" }, ...drawSpread(level, index, column)));
  });
}

/** Bring out the edges of one box, given its index as text; or of none. */
function showEdgesOf(index) {
  for (const edge of byId("picture").querySelectorAll(".edge")) {
    edge.classList.toggle("near", edge.dataset.ends.split(" ").includes(index));
  }
}
