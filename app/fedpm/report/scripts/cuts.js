// The part of a map that is drawn, by the rule of maps/cuts.py.

const MOST_REVEALED = 12;

/** `pinned` arcs are drawn too, with their nodes. `revealed` nodes bring their busiest way in and out. */
function cutOf(map, most, pinned, revealed) {
  const visible = new Set(map.nodes.filter((node) => node.rank < most.activities).map((node) => node.id));
  const between = (nodes) => map.arcs.filter((arc) => arc.ends.every((end) => nodes.has(end)));
  const eligible = between(visible);
  const drawn = new Set([...eligible.slice(0, most.arcs), ...pinned]);
  const hidden = revealed.filter((node) => !visible.has(node.id)).slice(0, MOST_REVEALED);
  for (const node of hidden) {
    const ways = between(new Set([...visible, node.id])).filter((arc) => arc.source !== arc.target);
    for (const side of ["source", "target"]) drawn.add(ways.find((arc) => arc[side] === node.id));
  }
  const arcs = map.arcs.filter((arc) => drawn.has(arc));
  const staying = [...visible].filter((id) => map.nodes[id].stays);
  const nodes = new Set([...staying, ...hidden.map((node) => node.id), ...arcs.flatMap((arc) => arc.ends)]);
  const placed = new Set(arcs.filter((arc) => arc.ghost).map((arc) => arc.target));
  const ghosts = between(nodes).filter((arc) => arc.ghost && !placed.has(arc.target) && placed.add(arc.target));
  return { nodes: map.nodes.filter((node) => nodes.has(node.id)), arcs, ghosts, eligible: eligible.length };
}

function toDot(map, { nodes, arcs, ghosts }) {
  const shown = `<br/>${number(arcs.length)} of ${number(map.all_arcs)} arcs are drawn.`;
  return [
    "digraph map {",
    map.head.replace(data.shown_arcs, arcs.length < map.all_arcs ? shown : ""),
    ...data.shortcuts.filter(([above]) => arcs.length > above).map(([, statement]) => statement),
    ...[...nodes, ...arcs].map((part) => part.dot),
    ...ghosts.map((arc) => arc.ghost),
    "}",
  ].join("\n");
}
