// What the map says about one node or arc, and which parts of it stand out.

const PARTS = ".node, .edge";

/** An element whose children are elements or text. Text is never read as markup. */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** The node or arc that a group of the drawing belongs to. maps/dot.py gives the ids. */
const partOf = (map, group) => (group.id.startsWith("n") ? map.nodes : map.arcs)[group.id.slice(1)];

const groupsOf = (arcs) => arcs.flatMap((arc) => [..."aft"].map((kind) => kind + arc.id).concat(arc.ends.map((id) => `n${id}`)));

const titleOf = (map, part) => part.name ?? `${map.nodes[part.source].name} → ${map.nodes[part.target].name}`;

/** Shows the details of a group of the drawing beside a point, or else beside the group. */
function showDetails({ map, cut, svg }, group, pointer) {
  const tooltip = document.getElementById("tooltip");
  const part = group && partOf(map, group);
  const touches = (arc) => arc === part || (part?.name && [arc.source, arc.target].includes(part.id));
  mark(svg, "near", groupsOf(cut.arcs.filter(touches)));
  tooltip.hidden = !part;
  if (!part) return;
  const rows = part.facts.map((row) => element("tr", ...row.map((cell) => element("td", cell))));
  tooltip.replaceChildren(element("strong", titleOf(map, part)), element("table", ...rows));
  const box = group.getBoundingClientRect();
  const [x, y] = [pointer?.clientX ?? box.right, pointer?.clientY ?? box.bottom];
  const page = document.documentElement;
  const above = y + tooltip.offsetHeight + 20 > page.clientHeight;
  tooltip.style.left = `${scrollX + Math.max(4, Math.min(x + 14, page.clientWidth - tooltip.offsetWidth - 4))}px`;
  tooltip.style.top = `${scrollY + (above ? y - tooltip.offsetHeight - 14 : y + 14)}px`;
}

/** Gives exactly the groups with these ids the class `name`, and the drawing `has-<name>` if there are any. */
function mark(svg, name, ids) {
  const wanted = new Set(ids);
  svg.classList.toggle(`has-${name}`, wanted.size > 0);
  for (const group of svg.querySelectorAll(PARTS)) group.classList.toggle(name, wanted.has(group.id));
}

/** Graphviz's text as an element. The highlight is in attributes, so that a download keeps it. */
function pictureOf(drawing, highlighted) {
  const svg = new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
  svg.querySelectorAll("title").forEach((title) => title.remove());
  for (const group of highlighted.length ? svg.querySelectorAll(PARTS) : []) {
    if (highlighted.includes(group.id)) group.classList.add("chosen");
    else group.setAttribute("opacity", 0.18);
  }
  return svg;
}

/** Thin arcs get a wide, invisible twin to point at, and Tab visits every node and arc from the top down. */
function makeReachable(map, svg) {
  for (const path of svg.querySelectorAll(".edge > path")) {
    const twin = document.createElementNS(svg.namespaceURI, "path");
    twin.setAttribute("d", path.getAttribute("d"));
    twin.classList.add("twin");
    path.after(twin);
  }
  const hasNoFigure = (group) => group.id.startsWith("a") && !svg.getElementById(`f${group.id.slice(1)}`);
  const stops = [...svg.querySelectorAll(PARTS)].filter((group) => group.matches(".node") || hasNoFigure(group));
  const tops = new Map(stops.map((group) => [group, group.getBBox().y]));
  for (const group of stops.sort((a, b) => tops.get(a) - tops.get(b))) {
    Object.assign(group, { tabIndex: 0, role: "img", ariaLabel: titleOf(map, partOf(map, group)) });
    group.parentNode.append(group);
  }
}
