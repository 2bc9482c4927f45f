// Turns what the reader does into changes of the state.

const on = (id, type, listener) => control(id)?.addEventListener(type, listener);

/** At its end, a slider stays there on a larger map. */
const amount = (slider) => (slider.value === slider.max ? Infinity : slider.valueAsNumber);

async function find(query) {
  await update({ query, path: null });
  shown?.svg.querySelector(".found")?.scrollIntoView({ block: "nearest", inline: "center" });
}

async function visitMatch(step) {
  await rendering;
  const groups = [...(shown?.svg.querySelectorAll(".found") ?? [])];
  if (!groups.length) return;
  const last = groups.findIndex((group) => group.matches(".visited"));
  const next = (Math.max(last, step < 0 ? 0 : -1) + step + groups.length) % groups.length;
  mark(shown.svg, "visited", [groups[next].id]);
  groups[next].scrollIntoView({ block: "center", inline: "center" });
  control("matches").textContent = `${next + 1} of ${groups.length}`;
  showDetails(shown, groups[next]);
}

/** A button elsewhere in the page shows a group's differences, or one of its variants. */
async function showOnMap({ dataset, ariaPressed }) {
  if (ariaPressed === "true") return update({ path: null });
  const path = dataset.path ? +dataset.path : null;
  const view = path === null ? "difference" : state.view === "time" ? "time" : "frequency";
  await update({ group: dataset.group, view, path, query: "" });
  control("map").focus({ preventScroll: true });
  control("explorer").scrollIntoView();
}

async function download() {
  await rendering;
  if (!shown) return;
  const svg = pictureOf(shown.drawing, groupsOf(shown.path));
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: "map.svg" }).click();
}

function point(event) {
  if (shown) showDetails(shown, event.target.closest(PARTS), event.type === "focusin" ? undefined : event);
}

on("group", "change", ({ target }) => update({ group: target.value, path: null }));
on("views", "change", ({ target }) => update({ view: target.value }));
on("detail", "input", ({ target }) => update({ model: target.valueAsNumber }));
on("activities", "input", ({ target }) => update({ activities: amount(target) }));
on("arcs", "input", ({ target }) => update({ arcs: amount(target) }));
on("reset", "click", () => update(FIRST_STATE));
on("zoom-in", "click", () => viewport.zoom(ZOOM_STEP));
on("zoom-out", "click", () => viewport.zoom(1 / ZOOM_STEP));
on("fit", "click", () => viewport.fit());
on("download", "click", download);
on("search", "input", ({ target }) => find(target.value));
on("search", "keydown", (event) => event.key === "Enter" && visitMatch(event.shiftKey ? -1 : 1));
for (const type of ["pointermove", "pointerdown", "focusin"]) on("map", type, point);
on("map", "pointerleave", (event) => event.pointerType === "mouse" && point(event));
on("map", "focusout", () => shown && showDetails(shown, null));
on("map", "keydown", (event) => event.key === "Escape" && control("after-map").focus());
for (const button of document.querySelectorAll("button[data-group]")) button.addEventListener("click", () => showOnMap(button));

if (charts.front) {
  charts.front.options.onClick = (_, [nearest], chart) => {
    const series = chart.data.datasets[nearest?.datasetIndex];
    if (series?.label === "Models") update({ model: nearest.index });
  };
}

update({});
