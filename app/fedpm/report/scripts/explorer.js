// Ties the sliders, the search and the buttons to the map.

const control = (id) => document.getElementById(id);
const frame = control("map");
const viewport = new Viewport(frame);
const layout = new Layout();

/** SVG text by "<model> <activities shown>". The selected map came laid out with the page. */
const drawings = new Map();
let shown = null;
let wanted = null;
let match = -1;

const view = () => document.querySelector("[name=view]:checked").value;

function chooseModel(index) {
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
  return redraw();
}

async function redraw() {
  const [index, kept] = [control("detail").valueAsNumber, control("activities").valueAsNumber];
  const whole = unpack(data.models[index]);
  const ranked = rankedActivities(whole);
  const key = (wanted = `${index} ${kept}`);
  control("activities-shown").textContent = `${Math.min(kept, ranked.length)} of ${ranked.length}`;
  frame.ariaBusy = "true";
  control("status").textContent = "Drawing…";
  // A slider that is being dragged asks for many maps that nobody will see.
  if (!drawings.has(key)) await new Promise((resolve) => setTimeout(resolve, 60));
  if (key !== wanted) return;
  const map = keepingOnly(whole, new Set(ranked.slice(0, kept)));
  const drawing = drawings.get(key) ?? (await layout.draw(toDot(map)));
  if (drawing) drawings.set(key, drawing);
  if (key !== wanted) return;
  frame.ariaBusy = "false";
  control("status").textContent = drawing ? "" : "This map is too tangled to draw. Lower the detail or the activities.";
  if (drawing) return display(map, drawing);
  shown = null;
  frame.replaceChildren();
}

function parse(drawing) {
  const svg = new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
  svg.querySelectorAll("title").forEach((title) => title.remove());
  return svg;
}

function display(map, drawing) {
  const svg = parse(drawing);
  shown = { map, svg, drawing };
  widenArcs(svg);
  viewport.open(svg);
  paint(svg, map, view());
  search();
}

function search() {
  if (!shown) return [];
  const query = control("search").value.trim().toLowerCase();
  const found = shown.map.nodes.filter((node) => node.kind === "activity" && nameOf(node).toLowerCase().includes(query));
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
  mark(shown.svg, "near", partsOf(shown.map.arcs.filter(touches)));
  showDetails(shown.map, part, event);
}

async function showPath(activities) {
  control("search").value = "";
  control("activities").value = control("activities").max;
  await chooseModel(data.selected);
  if (shown) mark(shown.svg, "path", partsOf(route(shown.map, activities)));
  frame.focus({ preventScroll: true });
  control("explorer").scrollIntoView();
}

function download() {
  if (!shown) return;
  const svg = parse(shown.drawing);
  paint(svg, shown.map, view());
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
on("activities", "input", redraw);
on("views", "change", () => shown && paint(shown.svg, shown.map, view()));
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

if (frame.querySelector("svg")) {
  const activities = rankedActivities(unpack(data.models[data.selected])).length;
  drawings.set(`${data.selected} ${activities}`, new XMLSerializer().serializeToString(frame.querySelector("svg")));
}
chooseModel(data.selected);
