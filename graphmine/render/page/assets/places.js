// Finding the way among screens.
//
// Every screen, box and copy holds a range of operators (see `planner.py`). A level is a screen with
// the range that it shows. A path leads to it from the first screen, as a list of [box, copy].

/** Return a screen by its number, with boxes of its own. Its inputs and outputs are the last of them. */
function screenAt(number) {
  const screen = data.screens[number];
  if (!screen) return undefined;
  const { shown, values, rects } = screen;
  screen.boxes ??= shown.map((box, index) => {
    return { ...data.boxes[box], rect: rects?.[index], uses: values[index - shown.length + values.length] };
  });
  return screen;
}

const firstLevel = () => ({ screen: screenAt(0), start: 0, end: nodes.operators, path: [] });

/** Return, for each box, where its copies start within the screen, and where the last one ends. */
function boundsOn(screen) {
  let offset = 0;
  screen.bounds ??= screen.boxes
    .filter((box) => box.sizes)
    .map((box) => [offset, ...box.sizes.map((size) => (offset += size))]);
  return screen.bounds;
}

/** Return the range of a box on a level, or that of one of its copies. */
function rangeAt({ screen, start }, box, copy) {
  const bounds = boundsOn(screen)[box];
  const ends = copy === undefined ? [bounds[0], bounds.at(-1)] : bounds.slice(copy, copy + 2);
  return ends.map((offset) => start + offset);
}

/** Return the [box, copy] that holds an operator, or nothing if the level does not. */
function placeOf({ screen, start, end }, op) {
  if (!(op >= start && op < end)) return [];
  const box = boundsOn(screen).findIndex((bounds) => op - start < bounds.at(-1));
  return [box, countBelow(boundsOn(screen)[box], op - start + 1) - 1];
}

/** Return the level that a copy opens onto, if any. */
function enter(outer, index, copy) {
  const box = outer.screen.boxes[index];
  const screen = screenAt(box?.opens?.[copy]);
  if (!screen) return undefined;
  const [start, end] = rangeAt(outer, index, copy);
  const part = box.isGroup ? undefined : partAt(start, end);
  return { screen, start, end, box, part, outer, path: [...outer.path, [index, copy]] };
}

/** Return the level that a path leads to, as far as it makes sense. */
function follow(path) {
  let level = firstLevel();
  for (const [box, copy] of path) {
    const inner = enter(level, box, copy);
    if (!inner) break;
    level = inner;
  }
  return level;
}

/** Return the levels from the first screen down to this one. */
const levelsTo = (level) => (level ? [...levelsTo(level.outer), level] : []);

/** Return the innermost level that has all of some operators. */
function levelOf(ranges) {
  let level = firstLevel();
  for (;;) {
    const inner = enter(level, ...placeOf(level, ranges[0]));
    if (!inner || inner.end < ranges.at(-1)) return level;
    level = inner;
  }
}

/** Return the innermost part that was opened on the way to a level. */
const openedPart = (level) => levelsTo(level).findLast(({ part }) => part)?.part;
