// Graphviz in a worker, so that a slow layout can be ended and never holds up the page.

const LAYOUT_SECONDS = 30;

const WORKER = `
;const graphviz = Viz.instance();
onmessage = async ({ data }) => postMessage((await graphviz).render(data, { format: "svg" }).output);`;

class Layout {
  #program = null;
  #worker = null;
  #abandon = null;
  #drawings = new Map();

  /** The SVG text, or undefined if Graphviz fails, runs out of time or is given another map. */
  async draw(dot) {
    if (this.#drawings.has(dot)) return this.#drawings.get(dot);
    const program = await (this.#program ??= this.#unpack());
    this.#abandon?.();
    const worker = (this.#worker ??= new Worker(program));
    return new Promise((resolve) => {
      const finish = (drawing) => {
        clearTimeout(timer);
        this.#abandon = null;
        if (drawing) this.#drawings.set(dot, drawing);
        else {
          worker.terminate();
          this.#worker = null;
        }
        resolve(drawing);
      };
      this.#abandon = worker.onerror = () => finish();
      const timer = setTimeout(this.#abandon, 1000 * LAYOUT_SECONDS);
      worker.onmessage = (message) => finish(message.data);
      worker.postMessage(dot);
    });
  }

  async #unpack() {
    const parts = [await unpacked(data.graphviz).blob(), WORKER];
    return URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));
  }
}
