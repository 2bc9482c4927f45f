// Keeps a page up to date, and asks before a step that cannot be undone.

const REFRESH_MILLISECONDS = 1500;
const PATIENCE_MILLISECONDS = 10000;

/** Takes over each part marked `data-live` that has changed. Gives the address to ask next. */
async function refresh(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  if (response.status >= 500) throw new Error(response.statusText);
  if (!response.ok) return location.assign(address);
  const latest = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    update(part, latest.getElementById(part.id));
  }
  return latest.body.dataset.refresh;
}

/** Replaces as little as it can, so that the keyboard's place and a selection stay. */
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  const children = [...node.childNodes];
  const freshChildren = [...fresh.childNodes];
  const isAlike = node.cloneNode().isEqualNode(fresh.cloneNode());
  if (!isAlike || children.length !== freshChildren.length) return node.replaceWith(fresh);
  children.forEach((child, index) => update(child, freshChildren[index]));
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const offline = document.getElementById("offline");
for (let address = document.body.dataset.refresh; address; ) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
  if (document.hidden) continue;
  try {
    address = await refresh(address);
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}
