"""Red-blue ALERGIA (Carrasco and Oncina, 1994) on the most frequent variants of a log."""

import math

import numpy as np

from fedpm_shared.arrays import NONE, Ints, Longs, Records
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.kernel import kernel, wide

# A node of the prefix tree is both a state and the transition that first led to it.
_NODE = np.dtype(
    [
        ("parent", np.int32),
        ("symbol", np.int32),
        ("target", np.int32),  # The node itself, until it is folded into a red one.
        ("sibling", np.int32),
        ("first_child", np.int32),
        ("number", np.int32),  # Its row in the resulting table. Only red nodes have one at first.
        ("count", np.int64),  # Of the transition.
        ("visits", np.int64),  # Of the state.
        ("unsettled", np.bool_),  # Whether it may have a blue child.
    ],
    align=True,
)


class Alergia:
    """Builds the prefix tree once. Variants enter it most frequent first, so the tree of the
    first few is the start of its array. A stop is a transition on the end mark."""

    def __init__(self, variants: Traces, max_size: int) -> None:
        offsets, symbols, self._weights = variants.marked
        self._width = len(variants.activities) + 1
        self._leaves = np.zeros(len(variants), np.int64)
        nodes = np.zeros(len(symbols) + 1, _NODE)
        nodes["first_child"] = NONE
        self._nodes = nodes[: _grow_tree(nodes, offsets, symbols, self._leaves)].copy()
        self._pending = np.zeros((len(self._nodes), 2), np.int64)
        self._states = np.zeros(max_size + 1, np.int64)
        self._rows = np.zeros((max_size // 2 + 2, self._width), np.int32)

    def learn(self, variants: int, tolerance: float, threshold: int) -> Ints | None:
        """The structure for this many variants, or None if it exceeds the size limit. A state
        with fewer visits than `threshold` is never folded."""
        nodes, end = self._nodes[: self._leaves[variants - 1] + 1], self._width - 1
        _count_tree(nodes, self._leaves[:variants], self._weights)
        reds = _merge(nodes, self._rows, self._states, self._pending, tolerance, threshold)
        states = _number(nodes, self._states, reds, end)
        if states == NONE:
            return None
        table = np.full((states, self._width), NONE, np.int32)
        _tabulate(nodes, self._states, table)
        return table


@kernel
def _child(nodes: Records, state: int, symbol: int) -> int:
    child: int = nodes[state]["first_child"]
    while child != NONE and nodes[child]["symbol"] != symbol:
        child = nodes[child]["sibling"]
    return child


@kernel
def _attach(nodes: Records, state: int, child: int) -> None:
    nodes[child]["sibling"] = nodes[state]["first_child"]
    nodes[state]["first_child"] = child
    nodes[state]["unsettled"] = True


@kernel
def _grow_tree(nodes: Records, offsets: Longs, symbols: Ints, leaves: Longs) -> int:
    used = wide(1)
    for trace in range(len(leaves)):
        for event in range(offsets[trace], offsets[trace + 1]):
            child = _child(nodes, leaves[trace], wide(symbols[event]))
            if child == NONE:
                child, used = used, used + 1
                nodes[child]["parent"], nodes[child]["symbol"] = leaves[trace], symbols[event]
                _attach(nodes, leaves[trace], child)
            leaves[trace] = child
    return used


@kernel
def _count_tree(nodes: Records, leaves: Longs, weights: Longs) -> None:
    """Undo all folds, and count the variants that end in these leaves."""
    for index in range(len(nodes)):
        node = nodes[index]
        node["target"], node["first_child"], node["number"], node["visits"] = index, NONE, NONE, 0
    for trace in range(len(leaves)):
        nodes[leaves[trace]]["visits"] = weights[trace]
    for index in range(len(nodes) - 1, 0, -1):
        node = nodes[index]
        node["count"] = node["visits"]
        nodes[node["parent"]]["visits"] += node["visits"]
        _attach(nodes, wide(node["parent"]), index)


@kernel
def _merge(
    nodes: Records, rows: Ints, reds: Longs, pending: Longs, tolerance: float, threshold: int
) -> int:
    """Returns the number of red states. It gives up once they alone exceed the size limit."""
    reds[0], count, end = 0, wide(1), rows.shape[1] - 1
    _turn_red(nodes, rows, reds[0], wide(0))
    while 2 * count <= len(reds):
        blue = _most_frequent_blue(nodes, reds, count, end)
        if blue == NONE or nodes[blue]["visits"] < threshold:
            break
        for place in range(count):
            red = reds[place]
            if _within(nodes, rows, blue, red, tolerance) and _within(
                nodes, rows, red, blue, tolerance
            ):
                nodes[blue]["target"] = red
                _fold(nodes, rows, pending, red, blue)
                break
        else:
            _turn_red(nodes, rows, blue, count)
            reds[count], count = blue, count + 1
    return count


@kernel
def _turn_red(nodes: Records, rows: Ints, state: int, number: int) -> None:
    """Red states gather many children and are looked up most, so each gets a row by symbol."""
    nodes[state]["number"] = number
    for symbol in range(rows.shape[1]):
        rows[number, symbol] = _child(nodes, state, symbol)


@kernel
def _twin(nodes: Records, rows: Ints, state: int, child: int) -> int:
    """The child of `state` with the same symbol as this one."""
    number, symbol = nodes[state]["number"], wide(nodes[child]["symbol"])
    return _child(nodes, state, symbol) if number == NONE else wide(rows[number, symbol])


@kernel
def _most_frequent_blue(nodes: Records, reds: Longs, count: int, end: int) -> int:
    """Of equally frequent ones, that of the earliest red state and the first symbol."""
    blue, most = NONE, 0
    for place in range(count):
        red = nodes[reds[place]]
        if not red["unsettled"]:
            continue
        child, earlier, red["unsettled"] = red["first_child"], blue, False
        while child != NONE:
            node = nodes[child]
            if node["target"] == child and node["number"] == NONE and node["symbol"] != end:
                red["unsettled"] = True
                tied = node["visits"] == most and blue != earlier
                if node["visits"] > most or (tied and node["symbol"] < nodes[blue]["symbol"]):
                    blue, most = child, node["visits"]
            child = node["sibling"]
    return blue


@kernel
def _within(nodes: Records, rows: Ints, one: int, other: int, tolerance: float) -> bool:
    """Hoeffding's test, on the symbols that leave `one`."""
    visits, other_visits = nodes[one]["visits"], nodes[other]["visits"]
    bound = tolerance * (1 / math.sqrt(visits) + 1 / math.sqrt(other_visits))
    if bound > 1:
        return True
    child = nodes[one]["first_child"]
    while child != NONE:
        twin = _twin(nodes, rows, other, wide(child))
        other_count = 0 if twin == NONE else nodes[twin]["count"]
        if abs(nodes[child]["count"] / visits - other_count / other_visits) >= bound:
            return False
        child = nodes[child]["sibling"]
    return True


@kernel
def _fold(nodes: Records, rows: Ints, pending: Longs, red: int, blue: int) -> None:
    """Add the tree under `blue` to the automaton from `red` on."""
    pending[0, 0], pending[0, 1], waiting = red, blue, 1
    while waiting:
        waiting -= 1
        state, folded = pending[waiting, 0], pending[waiting, 1]
        nodes[state]["visits"] += nodes[folded]["visits"]
        child = wide(nodes[folded]["first_child"])
        while child != NONE:
            sibling = nodes[child]["sibling"]
            twin = _twin(nodes, rows, state, child)
            if twin == NONE:
                _attach(nodes, state, child)
                if nodes[state]["number"] != NONE:
                    rows[nodes[state]["number"], nodes[child]["symbol"]] = child
            else:
                nodes[twin]["count"] += nodes[child]["count"]
                pending[waiting, 0], pending[waiting, 1] = nodes[twin]["target"], child
                waiting += 1
            child = sibling


@kernel
def _number(nodes: Records, states: Longs, count: int, end: int) -> int:
    """List the states that were never folded after the red ones. NONE if they are too many."""
    size, place = count, 0
    while place < count:
        child = nodes[states[place]]["first_child"]
        while child != NONE:
            target = nodes[child]["target"]
            if nodes[child]["symbol"] != end:
                size += 2 if nodes[target]["number"] == NONE else 1
                if size >= len(states):
                    return NONE
                if nodes[target]["number"] == NONE:
                    nodes[target]["number"], states[count] = count, target
                    count += 1
            child = nodes[child]["sibling"]
        place += 1
    return count


@kernel
def _tabulate(nodes: Records, states: Longs, table: Ints) -> None:
    for row in range(len(table)):
        child = nodes[states[row]]["first_child"]
        while child != NONE:
            node = nodes[child]
            table[row, node["symbol"]] = max(nodes[node["target"]]["number"], 0)
            child = node["sibling"]
