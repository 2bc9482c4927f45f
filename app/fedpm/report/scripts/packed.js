// The large parts of the page are compressed.

function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** As report/explorer.py describes them. */
const maps = await unpacked(data.maps).json();
for (const map of maps) {
  for (const parts of [map.nodes, map.arcs]) parts.forEach((part, id) => (part.id = id));
  map.activities = 1 + Math.max(...map.nodes.map((node) => node.rank));
}
