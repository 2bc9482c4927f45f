// Figures as people read them.

const data = JSON.parse(document.getElementById("data").textContent);

const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });

const count = (frequency) => (frequency > 0 && frequency < 0.5 ? "<1" : number(frequency));

const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${number(100 * share, 1)}%`);

function duration(seconds) {
  const [unit, length] = data.time_units.find((pair) => seconds >= pair[1]) ?? data.time_units.at(-1);
  return `${number(seconds / length, seconds < 10 * length ? 1 : 0)} ${unit}`;
}

/** An element whose children are elements or text. Text is never read as markup. */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
