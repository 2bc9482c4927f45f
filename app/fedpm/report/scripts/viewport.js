// Pan and zoom. The frame is an ordinary scrolling box, so keys and touch work as they do anywhere.

/** At this scale the smallest text is 11 pixels high. */
const READABLE_SCALE = 0.85;
const ZOOM_STEP = 1.3;

class Viewport {
  #frame;
  #svg = null;
  #scale = 1;
  #fingers = 0;
  #onZoom;

  /** `onZoom` is told each scale that the reader chooses, or "fit". */
  constructor(frame, onZoom) {
    this.#frame = frame;
    this.#onZoom = onZoom;
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    for (const type of ["touchstart", "touchmove"]) frame.addEventListener(type, (event) => this.#pinch(event), { passive: false });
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

  /** With no `zoom`, as much of the map as stays readable. The frame grows to hold it. */
  show(svg, zoom) {
    this.#svg = svg;
    this.#frame.replaceChildren(svg);
    if (zoom === "fit") return this.fit();
    const { width, height } = svg.viewBox.baseVal;
    const room = parseFloat(getComputedStyle(this.#frame).minHeight) - 20;
    const whole = Math.min(this.#frame.clientWidth / width, room / height);
    this.#resize(zoom ?? Math.min(1.2, Math.max(whole, READABLE_SCALE)));
    this.#frame.style.height = `${Math.min(height * this.#scale + 36, 4 * innerHeight)}px`;
    const [start, frame] = [svg.getElementById("n0"), this.#frame].map((part) => part.getBoundingClientRect());
    this.#frame.scrollLeft += start.left + start.width / 2 - frame.left - frame.width / 2;
  }

  fit() {
    if (!this.#svg) return;
    const { width, height } = this.#svg.viewBox.baseVal;
    this.#frame.style.height = "";
    this.#resize(0.01);
    this.#resize(Math.min(this.#frame.clientWidth / width, (this.#frame.clientHeight - 20) / height, 2));
    this.#onZoom("fit");
  }

  /** Keeps the point under the pointer in place, or else the middle of what can be seen. */
  zoom(factor, pointer) {
    if (!this.#svg) return;
    const frame = this.#frame.getBoundingClientRect();
    const x = pointer?.clientX ?? frame.left + frame.width / 2;
    const y = pointer?.clientY ?? (Math.max(frame.top, 0) + Math.min(frame.bottom, innerHeight)) / 2;
    const before = this.#svg.getBoundingClientRect();
    this.#frame.style.height = `${frame.height}px`;
    this.#resize(Math.min(4, Math.max(0.03, this.#scale * factor)));
    const after = this.#svg.getBoundingClientRect();
    const grown = after.width / before.width;
    this.#frame.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
    this.#onZoom(this.#scale);
  }

  #resize(scale) {
    const { width, height } = this.#svg.viewBox.baseVal;
    this.#scale = scale;
    this.#svg.setAttribute("width", width * scale);
    this.#svg.setAttribute("height", height * scale);
  }

  #pan(x, y) {
    const before = this.#frame.scrollTop;
    this.#frame.scrollBy(x, y);
    if (this.#frame.scrollTop === before) scrollBy(0, y);
  }

  #pinch(event) {
    if (event.touches.length !== 2) return;
    event.preventDefault();
    const [a, b] = event.touches;
    const apart = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    const middle = { clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 };
    if (event.type === "touchmove" && this.#fingers) this.zoom(apart / this.#fingers, middle);
    this.#fingers = apart;
  }

  #wheel(event) {
    // A pinch on a touchpad arrives as a wheel with Ctrl. The plain wheel scrolls.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 120), event);
  }
}
