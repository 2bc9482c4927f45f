// Fills in the statements of maps/look.json, and colours the drawing for a view.

const look = data.look;

const fill = (statement, values) => statement.replace(/\$(\w+)/g, (_, key) => values[key]);

/** For a value of one of these items, its step on the scale of widths and shades. */
function steps(items, value) {
  const most = Math.max(0, ...items.map(value));
  const last = look.weights.length - 1;
  return (item) => (most ? Math.min(Math.floor((last + 1) * Math.sqrt(value(item) / most)), last) : 0);
}

function toDot(map) {
  const text = (item) => count(item.frequency).replace("<", "&lt;");
  const weight = steps(map.arcs, (arc) => arc.frequency);
  const shade = look.frequency[0];
  const nodes = map.nodes.map((node) =>
    fill(look[node.kind], { ...shade, id: node.id, name: data.labels[node.activity], text: text(node) }),
  );
  const junctions = new Set(map.nodes.filter((node) => node.kind === "junction").map((node) => node.id));
  const mainEnding = Math.max(...map.arcs.map((arc) => (arc.target === END ? arc.frequency : 0)));
  const stopsShort = (arc) => arc.target === END && arc.frequency < look.stop.below * mainEnding;
  const stops = map.arcs.filter(stopsShort).map((arc) => fill(look.stop.node, arc));
  const upward = upwardArcs(map);
  const arcs = map.arcs.map((arc) => {
    const ends = [`n${arc.source}`, stopsShort(arc) ? `e${arc.id}` : `n${arc.target}`];
    const labelled = map.arcs.length <= look.labelled_arcs && (arc.wait !== null || !junctions.has(arc.target));
    return fill(look.arc, {
      ...shade,
      ...look.weights[weight(arc)],
      id: arc.id,
      ends: (upward.has(arc) ? ends.reverse() : ends).join(" -> "),
      dir: upward.has(arc) ? "back" : "forward",
      style: arc.skips > arc.frequency / 2 ? "dashed" : "solid",
      label: labelled ? fill(look.arc_label, { text: text(arc) }) : "",
    });
  });
  const shortcuts = look.shortcuts.filter((cut) => map.arcs.length > cut.above_arcs).map((cut) => cut.graph);
  return ["digraph map {", look.graph, ...shortcuts, ...nodes, ...stops, ...arcs, "}"].join("\n");
}

/** Changes colours and figures in place, so that the layout stays as it is. */
function paint(svg, map, view) {
  const set = (id, selector, attribute, value) =>
    svg.getElementById(id).querySelectorAll(selector).forEach((part) => part.setAttribute(attribute, value));
  const activities = map.nodes.filter((node) => node.kind === "activity");
  const nodeStep = steps(activities, (node) => (view === "time" ? 0 : node.frequency));
  for (const node of activities) {
    const shade = look[view][nodeStep(node)];
    set(`n${node.id}`, "path", "fill", shade.fill);
    set(`n${node.id}`, "text", "fill", shade.ink);
  }
  const arcStep = steps(map.arcs, (arc) => (view === "time" ? (arc.wait ?? 0) : arc.frequency));
  for (const arc of map.arcs) {
    const { line } = look[view][arcStep(arc)];
    set(`a${arc.id}`, "path, polygon", "stroke", line);
    set(`a${arc.id}`, "polygon", "fill", line);
    const caption = svg.getElementById(`a${arc.id}`).querySelector("text");
    const wait = arc.wait === null ? "" : duration(arc.wait);
    if (caption) caption.textContent = view === "time" ? wait : count(arc.frequency);
  }
}
