// Which arcs to draw when a map has too many to read, and which way they run.

const heavyFirst = (items) => items.toSorted((a, b) => b.frequency - a.frequency);

/** For each node, the arc by which the strongest way from `origin` reaches it. */
function strongestWays(arcs, origin, from, to) {
  const ways = new Map([[origin, null]]);
  for (;;) {
    const next = arcs.find((arc) => ways.has(arc[from]) && !ways.has(arc[to]));
    if (!next) return ways;
    ways.set(next[to], next);
  }
}

/**
 * The map with about `most` of its most frequent arcs, and all of `pinned`. Every activity stays, at its
 * busiest place at least, and every arc lies on a way from the start to an end.
 */
function mainPaths(map, most, pinned) {
  const arcs = heavyFirst(map.arcs);
  const before = strongestWays(arcs, START, "source", "target");
  const after = strongestWays(arcs, END, "target", "source");
  const kept = new Set(pinned);
  const connect = (source, target) => {
    for (let arc = before.get(source); arc; arc = before.get(arc.source)) kept.add(arc);
    for (let arc = after.get(target); arc; arc = after.get(arc.target)) kept.add(arc);
  };
  const seen = new Set([null]);
  for (const node of heavyFirst(map.nodes)) {
    if (!seen.has(node.activity)) connect(node.id, node.id);
    seen.add(node.activity);
  }
  for (const arc of arcs) {
    if (kept.size >= most) break;
    kept.add(arc);
    connect(arc.source, arc.target);
  }
  const touched = new Set([...kept].flatMap((arc) => [arc.source, arc.target]));
  return { nodes: map.nodes.filter((node) => touched.has(node.id)), arcs: map.arcs.filter((arc) => kept.has(arc)) };
}

/** The arcs that must point up the page, by the rule of maps/direction.py. */
function upwardArcs(map) {
  const arcs = heavyFirst(map.arcs);
  const backbone = [...strongestWays(arcs, START, "source", "target").values()].filter(Boolean);
  const below = new Map(map.nodes.map((node) => [node.id, []]));
  const upward = new Set();
  for (const arc of new Set([...backbone, ...arcs])) {
    const reached = new Set([arc.target]);
    for (const id of reached) below.get(id).forEach((next) => reached.add(next));
    if (!reached.has(arc.source)) below.get(arc.source).push(arc.target);
    else if (arc.source !== arc.target) upward.add(arc);
  }
  return upward;
}
