// Figures as people read them.

const data = JSON.parse(document.getElementById("data").textContent);
document.documentElement.classList.add("scripted");

const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });

const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${number(100 * share, 1)}%`);
