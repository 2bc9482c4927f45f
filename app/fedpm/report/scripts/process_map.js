// A model's map, as maps/process_map.py built it, and views of it with fewer activities.

const START = 0;
const END = 1;

function unpack(model) {
  const kindOf = (activity, id) => ["start", "end"][id] ?? (activity === null ? "junction" : "activity");
  return {
    nodes: model.nodes.map(([activity, frequency], id) => ({ id, kind: kindOf(activity, id), activity, frequency })),
    arcs: model.arcs.map(([source, target, frequency, wait], id) => ({ id, source, target, frequency, wait })),
  };
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** The map's activities, most frequent first. */
function rankedActivities(map) {
  const totals = new Map();
  for (const { kind, activity, frequency } of map.nodes) {
    if (kind === "activity") totals.set(activity, (totals.get(activity) ?? 0) + frequency);
  }
  return [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
}

/** The same flow of cases, led past the activities that are not in `shown`. */
function keepingOnly(map, shown) {
  const nodes = new Map(map.nodes.map((node) => [node.id, node]));
  const hidden = map.nodes.filter((node) => node.kind === "activity" && !shown.has(node.activity));
  if (!hidden.length) return map;
  for (const node of hidden) nodes.set(node.id, { ...node, kind: "junction", activity: null });
  // An arc into one of the model's own junctions takes no time: the wait is on the arc out of it.
  // A wait that is not known is NaN here, so that no sum with it is known either.
  const waitOf = (arc) => arc.wait ?? (map.nodes[arc.target].kind === "junction" || arc.target === END ? 0 : NaN);
  let arcs = map.arcs.map((arc) => ({
    ...arc,
    wait: arc.source === START ? NaN : waitOf(arc),
    skips: hidden.includes(map.nodes[arc.source]) ? arc.frequency : 0,
  }));
  for (const node of hidden.sort((a, b) => a.frequency - b.frequency)) {
    const bypassed = bypassing(arcs, node.id);
    if (bypassed) {
      arcs = bypassed;
      nodes.delete(node.id);
    }
  }
  const timed = (arc) => arc.wait >= 0 && arc.target !== END && (arc.wait > 0 || nodes.get(arc.target).kind === "activity");
  return {
    nodes: [...nodes.values()],
    arcs: arcs.map((arc, id) => ({ ...arc, id, wait: timed(arc) ? arc.wait : null })),
  };
}

/** The arcs with node `id` taken out, or null where that would add arcs. */
function bypassing(arcs, id) {
  const entries = arcs.filter((arc) => arc.target === id && arc.source !== id);
  const exits = arcs.filter((arc) => arc.source === id && arc.target !== id);
  const loops = arcs.filter((arc) => arc.source === id && arc.target === id);
  const leaving = sum(exits, (arc) => arc.frequency);
  const looping = sum(loops, (arc) => arc.wait * arc.frequency) / leaving;
  const kept = new Map();
  const add = (arc) => {
    const key = `${arc.source} ${arc.target}`;
    kept.set(key, kept.has(key) ? joined(kept.get(key), arc) : arc);
  };
  arcs.filter((arc) => arc.source !== id && arc.target !== id).forEach(add);
  for (const entry of entries) {
    for (const exit of exits) {
      const frequency = (entry.frequency * exit.frequency) / leaving;
      const direct = (1 - entry.skips / entry.frequency) * (1 - exit.skips / exit.frequency);
      const wait = entry.wait + looping + exit.wait;
      add({ source: entry.source, target: exit.target, frequency, wait, skips: frequency * (1 - direct) });
    }
  }
  return kept.size <= arcs.length + 1 ? [...kept.values()] : null;
}

/** Two arcs between the same nodes, as one. */
function joined(first, second) {
  const timed = [first, second].filter((arc) => arc.wait >= 0);
  return {
    ...first,
    frequency: first.frequency + second.frequency,
    skips: first.skips + second.skips,
    wait: sum(timed, (arc) => arc.wait * arc.frequency) / sum(timed, (arc) => arc.frequency),
  };
}

/** The arcs that a case with these activities takes from start to end. */
function route(map, activities) {
  const taken = [];
  let here = START;
  const take = (fits) => {
    const arc = map.arcs.find((arc) => arc.source === here && fits(map.nodes[arc.target]));
    if (!arc) return;
    taken.push(arc);
    here = arc.target;
  };
  for (const activity of [...activities, null]) {
    take((node) => node.kind === "junction");
    take((node) => (activity === null ? node.id === END : node.activity === activity));
  }
  return taken;
}
