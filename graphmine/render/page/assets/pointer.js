// The mouse and fingers on the picture.

/** Let the user pan and zoom. Call `onBox` for a click on a box, with the copy if it hit one. */
function watchPointer(onBox) {
  const canvas = byId("canvas");
  const pointers = new Map();
  let isDragging = false;
  const indexAt = (event) => event.target.closest(".box")?.dataset.box;
  const local = (x, y) => {
    const corner = canvas.getBoundingClientRect();
    return [x - corner.left, y - corner.top];
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button === 0) pointers.set(event.pointerId, [event.clientX, event.clientY]);
    isDragging = false;
  });
  addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [x, y] = pointers.get(event.pointerId);
    const [dx, dy] = [event.clientX - x, event.clientY - y];
    isDragging ||= Math.hypot(dx, dy) >= 4;
    if (!isDragging) return;
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    canvas.classList.add("dragging");
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    const apart = (px, py) => Math.max(1, Math.hypot(px - other[0], py - other[1]));
    if (other) zoom(apart(x + dx, y + dy) / apart(x, y), ...local(...other));
    else pan(dx, dy);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => {
      pointers.delete(event.pointerId);
      canvas.classList.remove("dragging");
      setTimeout(() => (isDragging = false)); // after the click that ends a drag
    });
  }
  canvas.addEventListener("click", (event) => {
    const copy = event.target.closest("[data-copy]")?.dataset.copy;
    const isRepeat = event.detail > 1; // the second click of a double one would land on the next screen
    if (!isDragging && !isRepeat && indexAt(event)) onBox(Number(indexAt(event)), copy && Number(copy));
  });
  canvas.addEventListener("pointerover", (event) => showEdgesOf(indexAt(event)));
  const onWheel = (event) => {
    if (isInNotebook && !event.ctrlKey && !document.hasFocus()) return; // the notebook is being scrolled
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
    zoom(Math.exp(-Math.max(-200, Math.min(200, pixels)) / 500), ...local(event.clientX, event.clientY));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
