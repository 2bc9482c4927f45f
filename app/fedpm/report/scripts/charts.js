// Draws the charts that report/charts.py describes. Series differ in marker and dash, not only in colour.

const ROLES = {
  main: { colour: "#17559b", pointStyle: "circle", borderDash: [] },
  other: { colour: "#c2410c", pointStyle: "triangle", borderDash: [6, 4] },
  third: { colour: "#15803d", pointStyle: "rect", borderDash: [2, 3] },
  faint: { colour: "#64748b", pointStyle: "rectRot", borderDash: [10, 3, 2, 3] },
  band: { colour: "#17559b22", pointStyle: "rect", pointRadius: 0, borderWidth: 0, fill: "shape" },
  marker: { colour: "#0f172a", pointStyle: "circle", pointRadius: 8, pointHoverRadius: 8, backgroundColor: "#ffffff00" },
};
const FORMATS = { percent, number: (value) => number(value, Math.abs(value) < 1 ? 3 : 2) };

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#475569";
Chart.defaults.borderColor = "#e8edf3";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;

function dataset(series) {
  const { colour, ...marks } = ROLES[series.role];
  const alone = series.points.length === 1;
  return {
    label: series.name,
    data: series.points.map(([x, y]) => ({ x, y })),
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    pointRadius: alone ? 6 : series.points.length > 20 ? 2 : 3,
    pointHoverRadius: 7,
    ...marks,
  };
}

function scale(axis) {
  const format = FORMATS[axis.format];
  const settings = { type: axis.scale, beginAtZero: axis.from_zero, title: { display: true, text: axis.title } };
  if (axis.scale === "category") return { ...settings, offset: true, labels: axis.labels ?? undefined };
  const ticks = { maxTicksLimit: 7, maxRotation: 0, callback: (value) => format(value) };
  if (axis.scale === "logarithmic") {
    const round = (tick) => /^[125]0*$/.test(tick.value);
    return { ...settings, ticks, afterBuildTicks: (built) => (built.ticks = built.ticks.filter(round)) };
  }
  return { ...settings, ticks: axis.whole ? { ...ticks, precision: 0 } : ticks };
}

function drawChart(canvas, chart) {
  const show = (axis, value) => (axis.scale === "category" ? value : FORMATS[axis.format](value));
  return new Chart(canvas, {
    type: "line",
    data: { datasets: chart.series.map(dataset) },
    options: {
      interaction: { mode: "nearest", intersect: false },
      scales: { x: scale(chart.x), y: scale(chart.y) },
      plugins: {
        legend: {
          display: chart.series.length > 1,
          position: "bottom",
          labels: { usePointStyle: true, boxWidth: 7, boxHeight: 7, padding: 10 },
          onClick: null,
        },
        tooltip: {
          usePointStyle: true,
          callbacks: {
            title: ([point]) => `${chart.x.title}: ${show(chart.x, point.raw.x)}`,
            label: (point) => `${point.dataset.label}: ${show(chart.y, point.raw.y)}`,
          },
        },
      },
    },
  });
}

const charts = Object.fromEntries(
  Object.entries(data.charts).map(([id, chart]) => [id, drawChart(document.getElementById(id), chart)]),
);
