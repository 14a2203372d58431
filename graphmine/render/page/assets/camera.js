// Which part of the picture is in view.

const READABLE = 0.92; // the smallest text has 11 px, and an opened box shows it at 10 or more
const MARGIN = 8;
const camera = { x: 0, y: 0, scale: 1, refit: null }; // `refit` is called when the canvas changes its size

const canvasSize = () => [byId("canvas").clientWidth, byId("canvas").clientHeight];

function moveCamera(change) {
  Object.assign(camera, { refit: null }, change);
  byId("picture").setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
  followZoom(level, camera.scale);
}

const pan = (dx, dy) => moveCamera({ x: camera.x + dx, y: camera.y + dy });

function zoom(factor, x = canvasSize()[0] / 2, y = canvasSize()[1] / 2) {
  const scale = Math.min(6, Math.max(0.02, camera.scale * factor));
  const ratio = scale / camera.scale;
  moveCamera({ scale, x: x - (x - camera.x) * ratio, y: y - (y - camera.y) * ratio });
}

/** Show a whole screen; or, if that takes a scale below `least`, where it starts. */
function fit(screen, least = 0.01) {
  const room = canvasSize().map((length) => length - 2 * MARGIN);
  const scale = Math.max(least, Math.min(1.2, room[0] / screen.size[0], room[1] / screen.size[1]));
  const spare = room.map((length, axis) => length - screen.size[axis] * scale);
  let x = spare[0] / 2;
  if (spare[0] < 0) {
    const [left, , width] = screen.lanes[0]?.[1] ?? topmost(screen).rect;
    x = Math.max(spare[0], Math.min(0, room[0] / 2 - (left + width / 2) * scale));
  }
  moveCamera({ scale, x: MARGIN + x, y: MARGIN + Math.max(0, spare[1] / 2), refit: () => fit(screen, least) });
}

const topmost = ({ boxes }) => boxes.reduce((best, box) => (box.rect[1] < best.rect[1] ? box : best));

function isInView({ rect: [left, top, width, height] }) {
  const [x, y] = [camera.x + left * camera.scale, camera.y + top * camera.scale];
  return x >= 0 && y >= 0 && x + width * camera.scale <= canvasSize()[0] && y + height * camera.scale <= canvasSize()[1];
}

/** Bring a box into view, at a readable size. */
function reveal({ rect: [left, top, width, height] }) {
  const scale = camera.scale < 0.5 ? READABLE : camera.scale;
  const along = (offset, from, length, room) => {
    const fits = scale === camera.scale && offset + from * scale >= 0 && offset + (from + length) * scale <= room;
    return fits ? offset : room / 2 - (from + length / 2) * scale;
  };
  const [x, y] = [along(camera.x, left, width, canvasSize()[0]), along(camera.y, top, height, canvasSize()[1])];
  if (x !== camera.x || y !== camera.y) moveCamera({ scale, x, y });
}
