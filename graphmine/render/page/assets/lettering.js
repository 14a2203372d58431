// The lines of text in the boxes. In a picture that is drawn small they keep a readable size, and fewer are shown.

/* global boxElement, byId, clipEnd, clipStart, data, faceOf, fillLine, makeSvg, rangeAt, resolveStub */
/* exported followZoom, writeLines */

const SMALLEST_TEXT = 10; // pixels in the window
const [PLAIN_FONT, LARGEST_FONT] = [11, 22]; // pixels in the picture: its smallest font, and what a box of one line holds
const TIGHTEST = 0.85; // an enlarged line is cut, rather than narrowed further
const KEPT_FIRST = ["title", "path", "odd", "note", "text", "shape"];
let written = {}; // the screen whose lines were last written, and their smallest font

const smallestFont = (scale) => Math.min(LARGEST_FONT, Math.max(PLAIN_FONT, Math.ceil((2 * SMALLEST_TEXT) / scale) / 2));

/** Write the lines again, if the level is drawn and this scale takes another font. */
function followZoom(level, scale) {
  if (written.screen === level.screen && written.font !== smallestFont(scale)) writeLines(level, scale);
}

/** Give each drawn box its lines, for a picture at some scale. */
function writeLines(level, scale) {
  const font = smallestFont(scale);
  written = { screen: level.screen, font };
  const lines = level.screen.boxes.flatMap((box, index) => {
    const element = boxElement(index);
    if (!element) return []; // an input that only other copies have
    for (const old of element.querySelectorAll(":scope > text:not(.copies)")) old.remove();
    const own = lineElements(level, index, font);
    element.querySelector(".face").after(...own);
    return own.map((line) => [line, faceOf(box)[2] - box.badge - 8]);
  });
  enlarge(font);
  // The layout did not know the reader's font. All lines are measured before any is changed, which is quicker.
  const tooLong = (share) => lines.map((each) => [...each, each[0].getComputedTextLength()]).filter(([, room, length]) => share * length > room);
  for (const [line, room, length] of font > PLAIN_FONT ? tooLong(TIGHTEST) : []) cutLine(line, room / TIGHTEST / length);
  for (const [line, room] of tooLong(1)) {
    line.setAttribute("textLength", room);
    line.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
}

/** Return the elements of those lines of a box that it has room for in a font. */
function lineElements(level, index, font) {
  const box = level.screen.boxes[index];
  const [left, top, width] = faceOf(box);
  const plainHeight = ([style]) => data.geometry.lines[style][0];
  const heightOf = (line) => Math.max(plainHeight(line), 1.08 * font);
  const kept = new Set();
  let spare = box.lines.reduce((sum, line) => sum + plainHeight(line), 0);
  for (const line of [...box.lines].sort(([a], [b]) => KEPT_FIRST.indexOf(a) - KEPT_FIRST.indexOf(b))) {
    if (kept.size && heightOf(line) > spare + 4) break; // the margins give a little
    kept.add(line);
    spare -= heightOf(line);
  }
  let y = top + 4 + spare / 2;
  return box.lines.filter((line) => kept.has(line)).map((line) => {
    const [style, text, aside, fill] = line;
    const room = Math.max(text.length, Math.floor((width - box.badge) / data.geometry.lines[style][1]));
    const own = box.uses ? clipStart(resolveStub(level, box).text, room) : fill ? fillLine(fill, level, rangeAt(level, index), room) : text;
    y += heightOf(line);
    const element = makeSvg("text", { class: style, x: left + (width - box.badge) / 2, y: y - Math.max(3, font / 4) }, own);
    if (aside) element.append(makeSvg("tspan", { class: "path", dx: 6 }, aside));
    return element;
  });
}

/** Bring all text of the picture up to a font size. Tags grow as a whole; see `canvas.css`. */
function enlarge(font) {
  const texts = [...byId("picture").querySelectorAll(":is(.box, .edge, .lane) > text, tspan")];
  for (const text of texts) text.style.removeProperty("font-size");
  const small = font > PLAIN_FONT ? texts.filter((text) => parseFloat(getComputedStyle(text).fontSize) < font) : [];
  for (const text of small) text.style.fontSize = `${font}px`;
  byId("canvas").style.setProperty("--grow", font / PLAIN_FONT);
}

/** Cut a line to a share of its characters. A path keeps its end, a title outlasts its path, and figures stay whole. */
function cutLine(line, share) {
  if (line.matches(".stub > *")) return; // too short to lose a character
  const [text, aside] = line.childNodes;
  const most = Math.max(2, Math.floor(share * line.textContent.length));
  if (aside && most - text.length > 4) {
    aside.textContent = clipStart(aside.textContent, most - text.length);
    return;
  }
  aside?.remove();
  const hasWhole = line.matches(".note, .shape") && text.data.slice(0, most + 3).includes(" · ");
  if (hasWhole) text.data = text.data.slice(0, text.data.lastIndexOf(" · ", most));
  else text.data = (line.matches(".path, .weight > *") ? clipStart : clipEnd)(text.data, most);
}
