// Compares two lists of lines. Lines that occur once on each side anchor the comparison, which keeps
// it quick on long manifests and lines resources up by their names.

// The most cells of a comparison table; a larger stretch with no anchor counts as replaced.
const MAX_CELLS = 4_000_000;

/** Returns every line as {kind: "same" | "removed" | "added", text, before, after}, the last two being line numbers. */
export function diffLines(before, after) {
  const rows = [];
  let i = 0;
  let j = 0;
  const advanceTo = (endI, endJ) => {
    while (i < endI) rows.push({ kind: "removed", text: before[i], before: ++i });
    while (j < endJ) rows.push({ kind: "added", text: after[j], after: ++j });
  };
  const keep = (atI, atJ) => {
    advanceTo(atI, atJ);
    rows.push({ kind: "same", text: before[i], before: ++i, after: ++j });
  };
  for (const [endI, endJ] of [...anchors(before, after), [before.length, after.length]]) {
    const [fromI, fromJ] = [i, j];
    for (const [x, y] of commonLines(before.slice(i, endI), after.slice(j, endJ))) keep(fromI + x, fromJ + y);
    if (endI < before.length) keep(endI, endJ);
  }
  advanceTo(before.length, after.length);
  return rows;
}

function uniqueLines(lines) {
  const places = new Map();
  lines.forEach((line, i) => places.set(line, places.has(line) ? -1 : i));
  return places;
}

/** The longest run of index pairs, rising on both sides, of lines that are unique on both. */
function anchors(before, after) {
  const inAfter = uniqueLines(after);
  const tails = [];
  for (const [line, i] of uniqueLines(before)) {
    const j = inAfter.get(line) ?? -1;
    if (i < 0 || j < 0) continue;
    let [low, high] = [0, tails.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tails[middle].j < j) low = middle + 1;
      else high = middle;
    }
    tails[low] = { i, j, previous: tails[low - 1] };
  }
  const run = [];
  for (let link = tails.at(-1); link; link = link.previous) run.push([link.i, link.j]);
  return run.reverse();
}

/** How many items two lists or strings share at their start, and then at their end. */
export function sharedEnds(a, b) {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [head, tail];
}

/** The index pairs of a longest common subsequence. */
function* commonLines(a, b) {
  const [head, tail] = sharedEnds(a, b);
  for (let k = 0; k < head; k++) yield [k, k];
  const [height, width] = [a.length - head - tail, b.length - head - tail];
  if (height > 0 && width > 0 && height * width <= MAX_CELLS) {
    const best = Array.from({ length: height + 1 }, () => new Uint16Array(width + 1));
    const equal = (x, y) => a[head + x] === b[head + y];
    for (let x = height - 1; x >= 0; x--) {
      for (let y = width - 1; y >= 0; y--) {
        best[x][y] = equal(x, y) ? best[x + 1][y + 1] + 1 : Math.max(best[x + 1][y], best[x][y + 1]);
      }
    }
    for (let x = 0, y = 0; x < height && y < width;) {
      if (equal(x, y)) yield [head + x++, head + y++];
      else if (best[x + 1][y] >= best[x][y + 1]) x++;
      else y++;
    }
  }
  for (let k = tail; k > 0; k--) yield [a.length - k, b.length - k];
}
