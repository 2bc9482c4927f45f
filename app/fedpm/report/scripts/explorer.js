// What the reader has chosen, and the map that follows from it.

const LAPTOP_WIDTH = 900;
const models = maps.filter((map) => map.view === "model").sort((a, b) => a.scores.size - b.scores.size);

/** Where a number is null, the map's own opening applies. */
const FIRST_STATE = Object.freeze({
  group: maps[0].group,
  view: maps[0].view,
  model: models.findIndex((map) => map.scores.is_selected),
  activities: null,
  arcs: null,
  zoom: null,
  path: null,
  query: "",
});
const state = { ...FIRST_STATE };

const control = (id) => document.getElementById(id);
const viewport = new Viewport(control("map"), (zoom) => (state.zoom = zoom));
const layout = new Layout();

/** What is on the screen, or null. It follows the state once `rendering` is done. */
let shown = null;
let rendering = null;
let renderings = 0;

function update(change) {
  Object.assign(state, change);
  return (rendering = render(++renderings));
}

function chosenMap() {
  if (state.view === "model") return models[state.model];
  const views = maps.filter((map) => map.group === state.group);
  return views.find((map) => map.view === state.view) ?? views[0];
}

async function render(turn) {
  const map = chosenMap();
  const query = state.query.trim().toLowerCase();
  const found = map.nodes.filter((node) => query && node.kind === "activity" && node.name.toLowerCase().includes(query));
  const path = (map.paths[state.path] ?? []).map((id) => map.arcs[id]);
  const most = { activities: state.activities ?? map.opening.activities, arcs: state.arcs ?? map.opening.arcs };
  const cut = cutOf(map, most, path, found);
  showControls(map, most, cut, found);
  control("map").ariaBusy = "true";
  // A slider that is being dragged asks for many maps that nobody will see.
  await new Promise((resolve) => setTimeout(resolve, 30));
  const drawing = turn === renderings && (await layout.draw(toDot(map, cut)));
  if (turn !== renderings) return rendering;
  const svg = drawing && pictureOf(drawing, groupsOf(path));
  if (svg && isOpening() && !fitsAcross(svg) && cut.arcs.length > cut.nodes.length / 2) {
    map.opening.arcs = Math.floor(0.9 * Math.min(most.arcs, cut.eligible));
    return render(turn);
  }
  shown = svg ? { map, cut, svg, drawing, path, found: found.filter((node) => cut.nodes.includes(node)) } : null;
  control("map").ariaBusy = "false";
  control("status").textContent = svg ? "" : "This map is too tangled to draw. Show fewer arcs.";
  control("tooltip").hidden = true;
  if (!svg) return control("map").replaceChildren();
  viewport.show(svg, state.zoom);
  makeReachable(map, svg);
  mark(svg, "found", shown.found.map((node) => `n${node.id}`));
}

const isOpening = () => !state.query && [state.activities, state.arcs, state.path].every((value) => value === null);

const fitsAcross = (svg) => svg.viewBox.baseVal.width * READABLE_SCALE <= Math.max(control("map").clientWidth, LAPTOP_WIDTH);

function showControls(map, most, cut, found) {
  const slide = (id, value, max, whole) => {
    Object.assign(control(id), { max, value: Math.min(value, max), disabled: max < 2 });
    control(`${id}-shown`).textContent = `${number(Math.min(value, max))} of ${number(whole)}`;
  };
  slide("activities", most.activities, map.activities, map.activities);
  slide("arcs", most.arcs, cut.eligible, map.all_arcs);
  control("explorer").dataset.view = map.view;
  control("search").value = state.query;
  control("matches").textContent = state.query.trim() && `${found.length} found`;
  if (control("group")) control("group").value = state.group;
  for (const radio of control("views").querySelectorAll("input")) {
    radio.checked = radio.value === map.view;
    radio.disabled = !maps.some((other) => other.group === state.group && other.view === radio.value);
  }
  for (const button of document.querySelectorAll("[data-path]")) {
    button.ariaPressed = map.view !== "model" && button.dataset.group === state.group && +button.dataset.path === state.path;
  }
  if (map.view === "model") showScores(map.scores);
}

function showScores(scores) {
  Object.assign(control("detail"), { max: models.length - 1, value: state.model, ariaValueText: `size ${scores.size}` });
  control("detail-shown").textContent = scores.is_selected ? "the selected model" : "";
  control("size").textContent = number(scores.size);
  control("relevance").textContent = number(scores.relevance, 1);
  control("coverage").textContent = percent(scores.coverage);
  control("unseen").textContent = scores.unseen_share === null ? "–" : percent(scores.unseen_share);
  control("model-file").textContent = scores.file;
  charts.front.data.datasets[0].data = [{ x: scores.size, y: scores.relevance }];
  charts.front.update();
}
