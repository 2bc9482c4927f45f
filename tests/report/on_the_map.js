// Read from the picture alone: a figure belongs to the boxes that its lines touch.
() => {
  const svg = document.querySelector("#map svg");
  const lines = (group) => [...group.querySelectorAll("text")].map((text) => text.textContent.trim());
  const boxes = [...svg.querySelectorAll(".node[id^=n]")];
  const name = (box) => lines(box).slice(0, -1).join(" ");
  const away = (box, { x, y }) => {
    const b = box.getBBox();
    return Math.hypot(Math.max(b.x - x, 0, x - b.x - b.width), Math.max(b.y - y, 0, y - b.y - b.height));
  };
  const nearest = (point, among) => among.reduce((a, b) => (away(b, point) < away(a, point) ? b : a));
  const ends = (edge) => [0, 1].map((end) => edge.firstElementChild.getPointAtLength(end * edge.firstElementChild.getTotalLength()));
  const arcs = [...svg.querySelectorAll(".edge[id^=a]")].map((head) => {
    const [figure, tail] = [..."ft"].map((kind) => svg.getElementById(kind + head.id.slice(1)));
    const stub = figure && !tail ? [figure] : [];
    const tip = head.querySelector("polygon").points[1];
    const from = figure && tail ? ends(tail).sort((a, b) => away(figure, b) - away(figure, a))[0]
      : ends(head).sort((a, b) => Math.hypot(b.x - tip.x, b.y - tip.y) - Math.hypot(a.x - tip.x, a.y - tip.y))[0];
    const text = lines(figure ?? head).join("");
    const called = (box) => (box === figure ? text.split(" ")[0] : name(box));
    const pair = [from, tip].map((point) => called(nearest(point, [...boxes, ...stub])));
    return [...pair, stub.length ? text.split(" ").slice(1).join(" ") : text];
  });
  return [Object.fromEntries(boxes.map((box) => [name(box), lines(box).at(-1)])), arcs];
}
