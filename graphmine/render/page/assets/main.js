// Starting the page.

function watchButtons() {
  const actions = {
    previous: () => step(-1),
    next: () => step(1),
    "zoom-in": () => zoom(1.3),
    "zoom-out": () => zoom(1 / 1.3),
    fit: () => fit(level.screen),
    skip: focusList,
    "save-svg": () => download(screenAsSvg(), "svg"),
    "save-png": async () => download(await screenAsPng(), "png"),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("step-number").onchange = stepToTyped;
  // The number is selected whenever one may be typed, so that the next replaces it.
  byId("step-number").onfocus = ({ target }) => target.select();
  byId("step-number").onmousedown = (event) => {
    event.preventDefault();
    event.target.focus();
    event.target.select();
  };
  byId("step-number").onkeydown = ({ key, target }) => {
    if (key !== "Enter") return;
    stepToTyped();
    target.select();
  };
  byId("shade").append(...data.columns.map(([value, heading]) => make("option", { value }, `Shade by ${heading}`)));
  byId("shade").hidden = data.columns.length === 0;
  byId("shade").onchange = ({ target }) => go({ ...state, shade: target.value || undefined });
}

async function start() {
  await loadGraph();
  loadParts();
  loadCosts();
  loadMarks();
  showMetrics();
  showEntries();
  showTable();
  watchButtons();
  watchSearch();
  watchKeys();
  watchPointer(openBox);
  addEventListener("popstate", () => show(fromHash(location.hash)));
  // In a notebook the page may start before its frame has a size, and is then not always told of a resize.
  new ResizeObserver(() => camera.refit?.()).observe(byId("canvas"));
  show(fromHash(location.hash));
  document.body.ariaBusy = "false";
}

start();
