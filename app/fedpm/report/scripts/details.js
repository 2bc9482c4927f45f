// What the map says about one node or arc, and which parts of it stand out.

const MOST_NEXT_STEPS = 8;

const nodeOf = (map, id) => map.nodes.find((node) => node.id === id);

const nameOf = (node) =>
  node.kind === "activity" ? data.names[node.activity] : { start: "(start)", end: "(end)", junction: "(junction)" }[node.kind];

const table = (rows) => element("table", ...rows.map((row) => element("tr", ...row.map((cell) => element("td", cell)))));

function describeNode(map, node) {
  const exits = map.arcs.filter((arc) => arc.source === node.id).sort((a, b) => b.frequency - a.frequency);
  const places = map.nodes.filter((other) => other.kind === "activity" && other.activity === node.activity);
  const lines = [`${count(node.frequency)} ${node.id <= END ? "cases" : "times"}`];
  if (places.length > 1) {
    lines.push(`${count(sum(places, (place) => place.frequency))} times over its ${places.length} places on the map`);
  }
  if (node.kind === "junction") lines.push("Any way in may be followed by any way out.");
  const rows = exits
    .slice(0, MOST_NEXT_STEPS)
    .map((arc) => [
      `→ ${nameOf(nodeOf(map, arc.target))}`,
      percent(arc.frequency / sum(exits, (exit) => exit.frequency)),
      arc.wait === null ? "" : duration(arc.wait),
    ]);
  if (exits.length > rows.length) rows.push([`and ${exits.length - rows.length} more`]);
  return [element("strong", nameOf(node)), ...lines.map((line) => element("p", line)), table(rows)];
}

function describeArc(map, arc) {
  const leaving = sum(map.arcs, (other) => (other.source === arc.source ? other.frequency : 0));
  const rows = [
    ["Times taken", count(arc.frequency)],
    ["Probability", percent(arc.frequency / leaving)],
  ];
  if (arc.wait !== null) rows.push(["Mean wait", duration(arc.wait)]);
  if (arc.skips) rows.push(["Through hidden activities", percent(arc.skips / arc.frequency)]);
  return [element("strong", `${nameOf(nodeOf(map, arc.source))} → ${nameOf(nodeOf(map, arc.target))}`), table(rows)];
}

/** Shows the details of a part of the drawing beside a point, or else beside the part. */
function showDetails(map, part, pointer) {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = !part;
  if (!part) return;
  const id = Number(part.id.slice(1));
  const isNode = part.id.startsWith("n");
  tooltip.replaceChildren(...(isNode ? describeNode(map, nodeOf(map, id)) : describeArc(map, map.arcs[id])));
  const box = part.getBoundingClientRect();
  const [x, y] = [pointer?.clientX ?? box.right, pointer?.clientY ?? box.bottom];
  const page = document.documentElement;
  const above = y + tooltip.offsetHeight + 20 > page.clientHeight;
  tooltip.style.left = `${scrollX + Math.max(4, Math.min(x + 14, page.clientWidth - tooltip.offsetWidth - 4))}px`;
  tooltip.style.top = `${scrollY + (above ? y - tooltip.offsetHeight - 14 : y + 14)}px`;
}

/** Gives exactly the parts with these ids the class `name`, and the drawing `has-<name>` if there are any. */
function mark(svg, name, ids) {
  const wanted = new Set(ids);
  svg.classList.toggle(`has-${name}`, wanted.size > 0);
  for (const part of svg.querySelectorAll(".node, .edge")) part.classList.toggle(name, wanted.has(part.id));
}

const partsOf = (arcs) => arcs.flatMap((arc) => [`a${arc.id}`, `e${arc.id}`, `n${arc.source}`, `n${arc.target}`]);

/** Thin arcs are hard to point at, so each gets a wide, invisible twin. */
function widenArcs(svg) {
  for (const path of svg.querySelectorAll(".edge > path")) {
    const twin = document.createElementNS(svg.namespaceURI, "path");
    twin.setAttribute("d", path.getAttribute("d"));
    twin.classList.add("twin");
    path.after(twin);
  }
}
