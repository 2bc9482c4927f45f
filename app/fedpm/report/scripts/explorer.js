// Ties the sliders, the search and the buttons to the map.

const READABLE_ARCS = 60;

const control = (id) => document.getElementById(id);
const frame = control("map");
const viewport = new Viewport(frame);
const layout = new Layout();

/** SVG text by its DOT source. */
const drawings = new Map();
let shown = null;
let requests = 0;
let match = -1;

const view = () => document.querySelector("[name=view]:checked").value;

function chooseModel(index, trace) {
  const model = data.models[index];
  const activities = rankedActivities(unpack(model)).length;
  control("detail").value = index;
  control("detail").ariaValueText = `size ${model.size}`;
  control("size").textContent = number(model.size);
  control("relevance").textContent = number(model.relevance, 1);
  control("coverage").textContent = percent(model.coverage);
  control("model-file").textContent = model.file;
  control("back").disabled = index === data.selected;
  const slider = control("activities");
  const kept = slider.value === slider.max ? activities : slider.value;
  Object.assign(slider, { max: activities, value: kept, disabled: activities < 2 });
  charts.front.data.datasets[0].data = [{ x: model.size, y: model.relevance }];
  charts.front.update();
  return redraw(trace);
}

/** `trace` is a likely path to keep on the map and to mark. */
async function redraw(trace) {
  const whole = unpack(data.models[control("detail").valueAsNumber]);
  const ranked = rankedActivities(whole);
  const visible = ranked.slice(0, control("activities").valueAsNumber);
  const map = keepingOnly(whole, new Set(visible));
  const path = trace ? route(map, trace) : [];
  const drawn = mainPaths(map, arcBudget(map), path);
  const steps = (part) => sum(part.arcs, (arc) => arc.frequency);
  control("activities-shown").textContent = `${visible.length} of ${ranked.length}`;
  control("arcs-shown").textContent =
    drawn.arcs.length === map.arcs.length
      ? `all ${map.arcs.length}`
      : `${drawn.arcs.length} of ${map.arcs.length}, with ${percent(steps(drawn) / steps(map))} of steps`;
  const drawing = await layOut(toDot(drawn));
  if (drawing === undefined) return;
  shown = drawing && { map, drawn, drawing, svg: parse(drawing) };
  frame.ariaBusy = "false";
  control("status").textContent = shown ? "" : "This map is too tangled to draw. Show fewer arcs or less detail.";
  if (!shown) return frame.replaceChildren();
  widenArcs(shown.svg);
  viewport.open(shown.svg);
  paint(shown.svg, drawn, view());
  search();
  mark(shown.svg, "path", partsOf(path));
}

/** The slider is at what a reader can take in, until it is moved. Then it keeps its share of the arcs. */
function arcBudget(map) {
  const slider = control("arcs");
  if (slider.dataset.moved) return (slider.valueAsNumber / 100) * map.arcs.length;
  slider.value = Math.ceil((100 * READABLE_ARCS) / map.arcs.length);
  return READABLE_ARCS;
}

/** The SVG text, null if there can be none, or undefined if another map is wanted by now. */
async function layOut(dot) {
  const request = ++requests;
  if (drawings.has(dot)) return drawings.get(dot);
  frame.ariaBusy = "true";
  control("status").textContent = "Drawing…";
  // A slider that is being dragged asks for many maps that nobody will see.
  await new Promise((resolve) => setTimeout(resolve, 50));
  if (request !== requests) return undefined;
  const drawing = await layout.draw(dot);
  if (drawing) drawings.set(dot, drawing);
  return request === requests ? (drawing ?? null) : undefined;
}

function parse(drawing) {
  const svg = new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
  svg.querySelectorAll("title").forEach((title) => title.remove());
  return svg;
}

function search() {
  if (!shown) return [];
  const query = control("search").value.trim().toLowerCase();
  const found = shown.drawn.nodes.filter((node) => node.kind === "activity" && nameOf(node).toLowerCase().includes(query));
  mark(shown.svg, "found", query ? found.map((node) => `n${node.id}`) : []);
  mark(shown.svg, "path", []);
  showDetails(shown.map, null);
  control("matches").textContent = query ? `${found.length} found` : "";
  return found;
}

function visitMatch(step) {
  const found = search();
  if (!found.length) return;
  match = (Math.max(match, step < 0 ? 0 : -1) + step + found.length) % found.length;
  const part = shown.svg.getElementById(`n${found[match].id}`);
  part.scrollIntoView({ block: "center", inline: "center" });
  control("matches").textContent = `${match + 1} of ${found.length}`;
  showDetails(shown.map, part);
}

function point(event) {
  if (!shown) return;
  const part = event.type === "pointerleave" ? null : event.target.closest(".node, .edge");
  const touches = (arc) => partsOf([arc]).includes(part?.id);
  mark(shown.svg, "near", partsOf(shown.drawn.arcs.filter(touches)));
  showDetails(shown.map, part, event);
}

async function showPath(activities) {
  control("search").value = "";
  control("activities").value = control("activities").max;
  await chooseModel(data.selected, activities);
  frame.focus({ preventScroll: true });
  control("explorer").scrollIntoView();
}

function download() {
  if (!shown) return;
  const svg = parse(shown.drawing);
  paint(svg, shown.drawn, view());
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: "map.svg" }).click();
}

function showFirstMatch() {
  match = -1;
  const [first] = search();
  if (!first || !control("search").value) return;
  shown.svg.getElementById(`n${first.id}`).scrollIntoView({ block: "nearest", inline: "center" });
}

const on = (id, type, listener) => control(id).addEventListener(type, listener);

on("detail", "input", () => chooseModel(control("detail").valueAsNumber));
on("back", "click", () => chooseModel(data.selected));
on("activities", "input", () => redraw());
on("arcs", "input", ({ target }) => {
  target.dataset.moved = "yes";
  redraw();
});
on("views", "change", () => shown && paint(shown.svg, shown.drawn, view()));
on("zoom-in", "click", () => viewport.zoom(ZOOM_STEP));
on("zoom-out", "click", () => viewport.zoom(1 / ZOOM_STEP));
on("fit", "click", () => viewport.fit());
on("download", "click", download);
on("search", "input", showFirstMatch);
on("search", "keydown", (event) => event.key === "Enter" && visitMatch(event.shiftKey ? -1 : 1));
on("explorer", "keydown", (event) => event.key === "Escape" && search());
on("map", "pointermove", point);
on("map", "pointerdown", point);
on("map", "pointerleave", (event) => event.pointerType === "mouse" && point(event));
on("map", "click", () => shown && mark(shown.svg, "path", []));
on("paths", "click", ({ target }) => target.dataset.path && showPath(data.paths[target.dataset.path]));
charts.front.options.onClick = (event) => {
  const distance = (model) => Math.abs(charts.front.scales.x.getPixelForValue(model.size) - event.x);
  chooseModel(data.models.indexOf(data.models.reduce((a, b) => (distance(b) < distance(a) ? b : a))));
};

chooseModel(data.selected);
