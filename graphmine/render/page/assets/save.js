// Saving the screen as a picture: all of it, in light colours, with its shading and highlights.

const MOST_PIXELS = 16000; // along a side of a PNG; browsers draw nothing larger

const HEADING = 44; // the height of a picture's title

/** Return the phase of what is shown, unless that is the whole graph or all is forward. */
const phaseShown = () => (hasPhases() && (openedPart(level)?.row.phase ?? levelsTo(level)[1]?.box.lane)) || "";

/** Return the two lines above a picture: what it shows; and in which graph and phase, with which shading. */
function heading() {
  const shading = data.columns.find(([key]) => key === state.shade);
  const around = levelsTo(level).slice(0, -1).map(levelTitle).join(" › ");
  const facts = [around, phaseShown(), sized([level.start, level.end], "operator"), shading && `shaded by ${shading[1]}`];
  return [levelTitle(level), facts.filter(Boolean).join(" · ")].map((text, index) => {
    return makeSvg("text", { class: `heading ${index ? "note" : "title"}`, x: MARGIN, y: 20 + 16 * index }, text);
  });
}

function screenAsSvg() {
  const lines = heading();
  byId("canvas").append(...lines); // to measure them
  const widest = Math.ceil(1.05 * Math.max(...lines.map((line) => line.getComputedTextLength())));
  const width = Math.max(level.screen.size[0], widest) + 2 * MARGIN;
  const height = level.screen.size[1] + 2 * MARGIN + HEADING;
  writeLines(level, 1);
  const picture = byId("picture").cloneNode(true);
  writeLines(level, camera.scale);
  picture.setAttribute("transform", `translate(${(width - level.screen.size[0]) / 2} ${MARGIN + HEADING})`);
  const svg = makeSvg(
    "svg",
    { class: "gm", width, height, viewBox: `0 0 ${width} ${height}` },
    makeSvg("style", {}, byId("picture-style").textContent),
    byId("canvas").querySelector("defs").cloneNode(true),
    makeSvg("rect", { width, height, fill: "#fff" }),
    ...lines,
    picture,
  );
  const text = new XMLSerializer().serializeToString(svg).replace(/[\0-\b\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  return new Blob([text], { type: "image/svg+xml" }); // XML cannot hold control characters
}

async function screenAsPng() {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(await screenAsSvg().text())}` });
  await image.decode();
  const scale = Math.min(2, MOST_PIXELS / Math.max(image.width, image.height));
  const canvas = make("canvas", { width: image.width * scale, height: image.height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

/** Return a file name that no other screen has: the graph, the block, its phase, and the way into any groups. */
function fileName() {
  const part = openedPart(level);
  const groups = level.path.slice(levelsTo(level).findLast((each) => each.part)?.path.length ?? 0);
  const words = [
    data.name.replace(/\.\w+$/, "").slice(0, 60),
    part && clipStart(titleOf(part), 80),
    part && (data.isFlat || !part.module) && !part.row.isBody && (part.id === null ? `pattern ${part.pattern}` : `block ${part.id}`),
    phaseShown(),
    ...groups.map(([box]) => `group ${box}`),
  ];
  return words.filter(Boolean).join(" ").replace(/[^\p{L}\p{N}_.]+/gu, "-");
}

function download(blob, suffix) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: `${fileName()}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
