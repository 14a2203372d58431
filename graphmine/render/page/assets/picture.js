// Drawing a level. The elements are those of `svg.py`, and `picture.css` styles both.

const boxElement = (index) => byId("picture").querySelector(`[data-box="${index}"]`);
const rectangle = ([x, y, width, height], rx, more) => makeSvg("rect", { x, y, width, height, rx, ...more });

function draw(level) {
  const { lanes, edges, boxes } = level.screen;
  const stubs = boxes.map((box) => box.uses && resolveStub(level, box));
  const isJoined = (stub, box) => !stubs[stub] || stubs[stub].boxes.includes(box);
  byId("picture").replaceChildren(
    ...lanes.map(drawLane),
    ...edges.filter(([from, to]) => isJoined(from, to) && isJoined(to, from)).map((edge) => drawEdge(edge, boxes)),
    ...boxes.flatMap((_, index) => (stubs[index]?.boxes.length === 0 ? [] : drawBox(level, index, stubs[index]))),
  );
  writeLines(level, camera.scale);
}

function drawLane([name, rect]) {
  return makeSvg("g", { class: "lane" }, rectangle(rect, 12), makeSvg("text", { x: rect[0] + rect[2] / 2, y: 21 }, name));
}

function drawEdge([source, target, count, d, label], boxes) {
  const classes = ["edge", boxes[source].lane === boxes[target].lane ? "" : "far", count ? "" : "order"];
  const edge = makeSvg("g", { class: classes.join(" "), "data-ends": `${source} ${target}` }, makeSvg("path", { d }));
  if (label) edge.append(makeSvg("text", { x: label[0], y: label[1] }, figure(count)));
  return edge;
}

/** Return the rectangle of a box, without the copies that stick out behind it. */
function faceOf({ rect: [left, top, width, height], isStack }) {
  const stack = isStack ? data.geometry.stack : 0;
  return [left, top + stack, width - stack, height - stack];
}

function drawBox(level, index, stub) {
  const box = level.screen.boxes[index];
  const [left, top, width, height] = faceOf(box);
  const tip = stub ? nodeTip(stub.node) : tipOf(level, index);
  const element = makeSvg("g", { class: `box ${box.role}`, "data-box": index, tabindex: 0, role: "button" });
  const [degrees, fill, stroke] = data.hues[box.hue] ?? [];
  if (fill) element.style.setProperty("--hue", degrees);
  for (const shift of box.isStack ? [data.geometry.stack, data.geometry.stack / 2, 0] : [0]) {
    element.append(rectangle([left + shift, top - shift, width, height], stub ? height / 2 : 6, fill && { fill, stroke }));
  }
  element.lastChild.classList.add("face");
  if (box.count > 1) {
    const place = { x: left + width - box.badge / 2 - 4, y: top + height / 2 + 6 };
    element.append(makeSvg("text", { class: "copies", ...place, fill: stroke ?? "#5b6675" }, `×${box.count}`));
  }
  if (box.hasStrip) element.append(drawStrip(level, index, top + height - 4 - data.geometry.strip / 2));
  if (!stub) drawMarks(element, rangeAt(level, index), faceOf(box));
  element.append(makeSvg("title", {}, tip));
  return element;
}

/** Return a small square for each copy in a stack. Odd and marked ones stand out, and lie on top. */
function drawStrip(level, index, y) {
  const box = level.screen.boxes[index];
  const [left, , width] = faceOf(box);
  const step = Math.min(10, (width - 16) / box.count);
  const [plain, special] = [[], []];
  box.sizes.forEach((_, copy) => {
    const range = rangeAt(level, index, copy);
    const kind = kindOfMarks(range) ?? (partAt(...range).difference ? "odd" : "");
    const d = `M${left + (width - step * box.count) / 2 + step * copy} ${y}h${Math.max(step - 2, 1)}`;
    const isSeen = kind || copy % Math.ceil(1 / step) === 0; // of a very long stack, one for each pixel
    if (isSeen) (kind ? special : plain).push(makeSvg("path", { class: `pip ${kind}`, d, "data-copy": copy }));
  });
  const strip = makeSvg("g", {});
  for (const pip of [...plain, ...special]) strip.append(pip);
  return strip;
}

/** Colour a box that holds marked operators, and count them on its upper edge. */
function drawMarks(element, range, [left, top]) {
  const kind = kindOfMarks(range);
  if (!kind) return;
  element.classList.add(kind);
  const tags = element.appendChild(makeSvg("g", { class: "marks" }));
  for (const [each, count] of marksIn(range)) {
    const text = SIGNS[each] + (sizeOf(range) > 1 ? figure(count) : "");
    tags.append(drawTag(each, text, left - 4, top - 9));
    left += tagWidth(text) + 2;
  }
}

const tagWidth = (text) => 7 + 6.5 * text.length;

function drawTag(kind, text, left, top) {
  const label = makeSvg("text", { x: left + tagWidth(text) / 2, y: top + 10.5 }, text);
  return makeSvg("g", { class: `tag ${kind}` }, rectangle([left, top, tagWidth(text), 13], 4), label);
}
