// Places a dependency graph: each connected group in columns, dependencies first, and the groups packed in rows.

export const NODE = { width: 208, height: 54 };

const COLUMN_GAP = 52;
const ROW_GAP = 16;
const LANE_GAP = 5;
const GROUP_GAP = 36;
const MARGIN = 32;
const PITCH = NODE.width + COLUMN_GAP;
// The shape, width over height, that the picture aims for.
const ASPECT = 2.4;
// A resource with more neighbours than this would tie the whole picture in a knot, so it is set apart.
const HUB_DEGREE = 24;
// Smaller groups are never folded or narrowed.
const MIN_COLUMNS = 6;
const MIN_ROWS = 12;
// The most lanes, for each node of a group, that are kept free for edges that skip columns.
const LANES_PER_NODE = 3;
const SWEEPS = 4;

/**
 * Takes [{name, dependsOn, newDependsOn}] and returns {width, height, nodes, edges}. A node has its name, its top
 * left x and y, its degree, and hub if it was set apart. An edge has the nodes from and to, isNew, and an SVG path.
 */
export function layout(resources) {
  const nodes = resources.map(({ name }) => ({ name, height: NODE.height, direction: 1, before: [], after: [] }));
  const edges = edgesOf(resources, nodes);
  markHubs(edges);
  const drawn = edges.filter(({ from, to }) => !from.hub && !to.hub);
  for (const { from, to } of drawn) link(from, to);
  const groups = groupsOf(nodes, drawn).map(arrange);
  const size = pack(groups);
  for (const edge of edges) edge.path = pathOf([edge.from, ...edge.lanes, edge.to]);
  return { ...size, nodes, edges };
}

function edgesOf(resources, nodes) {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  return resources.flatMap(({ name, dependsOn = [], newDependsOn = [] }, i) => [...new Set([...dependsOn, ...newDependsOn])]
    .filter((other) => other !== name && byName.has(other))
    .map((other) => ({ from: byName.get(other), to: nodes[i], isNew: newDependsOn.includes(other), lanes: [] })));
}

function markHubs(edges) {
  for (const [node, ends] of Map.groupBy(edges.flatMap(({ from, to }) => [from, to]), (end) => end)) {
    Object.assign(node, { degree: ends.length, hub: ends.length > HUB_DEGREE });
  }
}

function link(from, to) {
  from.after.push(to);
  to.before.push(from);
}

function groupsOf(nodes, edges) {
  const groupOf = new Map();
  const groups = [];
  for (const start of nodes) {
    if (groupOf.has(start)) continue;
    const members = new Set([start]);
    for (const node of members) for (const other of [...node.before, ...node.after]) members.add(other);
    const group = { nodes: [...members], edges: [], hub: Boolean(start.hub) };
    for (const node of members) groupOf.set(node, group);
    groups.push(group);
  }
  for (const edge of edges) groupOf.get(edge.from).edges.push(edge);
  return groups;
}

/** Dependencies first. A cycle is broken at any one of its members. */
function inOrder(nodes) {
  const waiting = new Map(nodes.map((node) => [node, node.before.length]));
  const order = new Set(nodes.filter((node) => node.before.length === 0));
  const breakCycle = () => order.size < nodes.length && order.add(nodes.find((node) => !order.has(node)));
  if (order.size === 0) breakCycle();
  let visited = 0;
  for (const node of order) {
    for (const next of node.after) {
      waiting.set(next, waiting.get(next) - 1);
      if (waiting.get(next) === 0) order.add(next);
    }
    if (++visited === order.size) breakCycle();
  }
  return [...order];
}

function columnsOf(nodes) {
  const maxRows = Math.max(MIN_ROWS, Math.sqrt((nodes.length * PITCH) / (NODE.height + ROW_GAP) / ASPECT));
  const order = inOrder(nodes);
  const sizes = [];
  const put = (node, column) => {
    node.column = column;
    sizes[column] = (sizes[column] ?? 0) + 1;
  };
  for (const node of order) {
    let column = Math.max(0, ...node.before.map((other) => (other.column ?? -1) + 1));
    while (sizes[column] >= maxRows) column++;
    put(node, column);
  }
  // What has more dependants than dependencies moves up to the first of them, for shorter edges.
  for (const node of order.toReversed()) {
    const column = Math.min(...node.after.map((other) => other.column)) - 1;
    if (node.after.length <= node.before.length || column <= node.column || sizes[column] >= maxRows) continue;
    sizes[node.column]--;
    put(node, column);
  }
  const columns = Array.from(sizes, () => []);
  for (const node of order) columns[node.column].push(node);
  return columns;
}

/** Gives an edge a thin place of its own in each column that it skips, so that it passes no node. */
function addLanes({ nodes, edges }, columns) {
  const long = edges.filter(({ from, to }) => to.column - from.column > 1);
  const needed = long.reduce((sum, { from, to }) => sum + to.column - from.column - 1, 0);
  if (needed > nodes.length * LANES_PER_NODE) return;
  for (const { from, to, lanes } of long) {
    from.after.splice(from.after.indexOf(to), 1);
    to.before.splice(to.before.indexOf(from), 1);
    for (let column = from.column + 1; column < to.column; column++) {
      const lane = { height: 0, before: [], after: [] };
      link(lanes.at(-1) ?? from, lane);
      lanes.push(lane);
      columns[column].push(lane);
    }
    link(lanes.at(-1), to);
  }
}

/** Sorts a column by where its neighbours on one side are, and sets each middle as near to them as fits. */
function align(column, side) {
  for (const node of column) {
    const placed = node[side].filter((other) => other.middle !== undefined);
    node.wish = placed.length ? placed.reduce((sum, other) => sum + other.middle, 0) / placed.length : node.middle ?? 0;
  }
  column.sort((a, b) => a.wish - b.wish);
  // Nodes that would overlap join in a block, which sits at the mean of their wishes.
  const blocks = [];
  let stacked = 0;
  for (const node of column) {
    const room = node.height ? node.height + ROW_GAP : LANE_GAP;
    node.offset = stacked + room / 2;
    stacked += room;
    let block = { nodes: [node], shift: node.wish - node.offset };
    while (blocks.length && blocks.at(-1).shift > block.shift) {
      const above = blocks.pop();
      const nodes = above.nodes.concat(block.nodes);
      block = { nodes, shift: (above.shift * above.nodes.length + block.shift * block.nodes.length) / nodes.length };
    }
    blocks.push(block);
  }
  for (const { nodes, shift } of blocks) for (const node of nodes) node.middle = shift + node.offset;
}

function extent(places) {
  const top = places.reduce((least, { middle, height }) => Math.min(least, middle - height / 2), Infinity);
  const bottom = places.reduce((most, { middle, height }) => Math.max(most, middle + height / 2), -Infinity);
  return { top, height: bottom - top };
}

/** Lays out one group from (0, 0). A deep one is folded into bands that run right and left in turn. */
function arrange(group) {
  const sparse = columnsOf(group.nodes);
  addLanes(group, sparse);
  const columns = sparse.filter((column) => column.length);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of columns) align(column, "before");
    for (const column of columns.toReversed()) align(column, "after");
  }
  for (const column of columns) align(column, "before");

  const places = columns.flat();
  const bandHeight = extent(places).height + GROUP_GAP;
  const fitting = Math.max(MIN_COLUMNS, Math.ceil(Math.sqrt((columns.length * bandHeight * ASPECT) / PITCH)));
  const perBand = columns.length < fitting * 1.3 ? columns.length : fitting;
  let y = 0;
  for (let first = 0, direction = 1; first < columns.length; first += perBand, direction = -direction) {
    const band = columns.slice(first, first + perBand);
    const { top, height } = extent(band.flat());
    band.forEach((column, i) => {
      const x = (direction > 0 ? i : perBand - 1 - i) * PITCH;
      for (const place of column) Object.assign(place, { x, y: y + place.middle - place.height / 2 - top, direction });
    });
    y += height + GROUP_GAP;
  }
  return { places, hub: group.hub, width: perBand * PITCH - COLUMN_GAP, height: y - GROUP_GAP };
}

/** Sets groups in rows: the hubs in rows of their own, then the rest, tallest first. */
function pack(groups) {
  const area = groups.reduce((sum, { width, height }) => sum + (width + COLUMN_GAP) * (height + GROUP_GAP), 0);
  const rowWidth = groups.reduce((most, { width }) => Math.max(most, width), Math.sqrt(area * ASPECT) + NODE.width / 2);
  groups.sort((a, b) => b.hub - a.hub || b.height - a.height || b.width - a.width);
  let [x, y, right, bottom] = [0, 0, 0, 0];
  groups.forEach((group, i) => {
    if (x > 0 && (x + group.width > rowWidth || group.hub !== groups[i - 1].hub)) [x, y] = [0, bottom + GROUP_GAP];
    for (const place of group.places) {
      place.x += x + MARGIN;
      place.y = Math.round(place.y + y + MARGIN);
    }
    right = Math.max(right, x + group.width);
    bottom = Math.max(bottom, y + group.height);
    x += group.width + COLUMN_GAP;
  });
  return { width: right + 2 * MARGIN, height: Math.ceil(bottom) + 2 * MARGIN };
}

/** A curve from place to place, which leaves and enters each in the direction of its band. */
function pathOf(places) {
  const port = ({ x, y, height, direction }, side) => [x + (NODE.width / 2) * (1 + side * direction), y + height / 2];
  const bend = COLUMN_GAP * 0.6;
  return places.slice(1).map((to, i) => {
    const from = places[i];
    const [[x1, y1], [x2, y2]] = [port(from, 1), port(to, -1)];
    return `${i ? "L" : "M"}${x1} ${y1}C${x1 + bend * from.direction} ${y1} ${x2 - bend * to.direction} ${y2} ${x2} ${y2}`;
  }).join("");
}
