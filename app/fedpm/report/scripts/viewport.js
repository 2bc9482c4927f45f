// Pan and zoom. The frame is an ordinary scrolling box, so keys and touch work as they do anywhere.

const READABLE_SCALE = 0.72;
const ZOOM_STEP = 1.3;

class Viewport {
  #frame;
  #svg = null;
  #scale = 1;

  constructor(frame) {
    this.#frame = frame;
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && event.buttons === 1) this.#pan(-event.movementX, -event.movementY);
    });
    frame.addEventListener("dblclick", (event) => this.zoom(ZOOM_STEP ** 2, event));
    frame.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
      if (factor) this.zoom(factor);
      if (event.key === "0") this.fit();
    });
  }

  /** Shows as much of the map as stays readable, from its start. The frame grows to hold it. */
  open(svg) {
    this.#svg = svg;
    this.#frame.replaceChildren(svg);
    const { width, height } = svg.viewBox.baseVal;
    const whole = Math.min(this.#frame.clientWidth / width, this.#room() / height);
    const wide = this.#frame.clientWidth / width;
    // A map that nearly fits is better seen whole than slightly larger.
    const least = wide > 0.85 * READABLE_SCALE ? Math.min(wide, READABLE_SCALE) : READABLE_SCALE;
    this.#resize(Math.min(1.25, Math.max(whole, least)));
    this.#frame.style.height = `${Math.min(height * this.#scale + 20, 2.5 * innerHeight)}px`;
    this.#frame.scrollTop = 0;
    this.#frame.scrollLeft += this.#offCentre(svg.getElementById("n0"));
  }

  fit() {
    if (!this.#svg) return;
    const { width, height } = this.#svg.viewBox.baseVal;
    this.#frame.style.height = "";
    this.#resize(Math.min(this.#frame.offsetWidth / width, this.#frame.offsetHeight / height) * 0.98);
  }

  /** Keeps the point under the pointer in place, or else the middle of what can be seen. */
  zoom(factor, pointer) {
    if (!this.#svg) return;
    const frame = this.#frame.getBoundingClientRect();
    const x = pointer?.clientX ?? frame.left + frame.width / 2;
    const y = pointer?.clientY ?? (Math.max(frame.top, 0) + Math.min(frame.bottom, innerHeight)) / 2;
    const before = this.#svg.getBoundingClientRect();
    this.#resize(Math.min(4, Math.max(0.03, this.#scale * factor)));
    const after = this.#svg.getBoundingClientRect();
    const grown = after.width / before.width;
    this.#frame.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  }

  #resize(scale) {
    const { width, height } = this.#svg.viewBox.baseVal;
    this.#scale = scale;
    this.#svg.setAttribute("width", Math.floor(width * scale));
    this.#svg.setAttribute("height", Math.floor(height * scale));
  }

  #room() {
    return parseFloat(getComputedStyle(this.#frame).minHeight) - 20;
  }

  #offCentre(part) {
    const [box, frame] = [part.getBoundingClientRect(), this.#frame.getBoundingClientRect()];
    return box.left + box.width / 2 - frame.left - frame.width / 2;
  }

  #pan(x, y) {
    const before = this.#frame.scrollTop;
    this.#frame.scrollBy(x, y);
    if (this.#frame.scrollTop === before) scrollBy(0, y);
  }

  #wheel(event) {
    // A pinch on a touchpad arrives as a wheel with Ctrl. The plain wheel scrolls.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 120), event);
  }
}
