"""The moves of the refining search: merge a state, redirect a transition, or clone its target."""

from typing import NamedTuple

import numpy as np

from fedpm_shared.arrays import NONE, Floats, Ints, Longs
from fedpm_shared.discovery.search.replaying import STOP, TOTAL, Prices, Replayed, cell_cost, divert
from fedpm_shared.kernel import kernel, wide

_HOSTS = 3
"""How many existing states are tried in full for each move."""
_CHAINS = (0, 1, 2, 4)
"""How many states a clone copies. 0 copies one, and leaves its loops to the original."""
_LENIENCE = 4
"""A host is not tried if its next step alone costs this many elements more than staying."""
_LEAST_GAIN = 1e-6


class Scratch(NamedTuple):
    residents: Ints
    """The events of the state whose turn it is."""
    movers: Ints
    """The events that follow the transition whose turn it is."""
    twins: Ints
    reach: Longs
    """One number: no row from this one on has been used yet, so none need be looked at."""
    histogram: Longs
    columns: Ints
    hosts: Longs
    host_costs: Floats


def scratch_for(log: Replayed) -> Scratch:
    rows, width = log.grid.shape
    return Scratch(
        residents=np.zeros_like(log.states),
        movers=np.zeros_like(log.states),
        twins=np.arange(rows, dtype=np.int32),
        reach=np.flatnonzero(log.grid["count"][:, TOTAL])[-1:] + 1,
        histogram=np.zeros(width, np.int64),
        columns=np.zeros(width, np.int32),
        hosts=np.zeros(_HOSTS, np.int64),
        host_costs=np.zeros(_HOSTS),
    )


@kernel
def sweep(log: Replayed, prices: Prices, scratch: Scratch) -> int:
    """Give each transition and state its best move, if one lowers the cost. Returns how many."""
    grid, width, made = log.grid, log.grid.shape[1], 0
    for state in range(len(grid)):
        if not grid[state, TOTAL]["count"]:
            continue
        residents = NONE
        for column in range(width):
            is_merge = column == width + TOTAL
            if not grid[state, column]["count"] or column == width + STOP:
                continue
            if residents == NONE:
                residents = _find_residents(log, state, scratch.residents)
            movers = wide(0)
            for event in scratch.residents[:residents]:
                scratch.movers[movers] = event if is_merge else event + 1
                movers += is_merge or log.symbols[event] == column
            if (state or not is_merge) and _move(log, prices, scratch, state, column, movers):
                made, residents = made + 1, NONE
    return made


@kernel
def _find_residents(log: Replayed, state: int, residents: Ints) -> int:
    found = 0
    for event in range(len(log.states) - 1):
        if log.states[event] == state:
            residents[found] = event
            found += 1
    return found


@kernel
def _move(
    log: Replayed, prices: Prices, scratch: Scratch, state: int, column: int, movers: int
) -> bool:
    """Try each host and each clone for a transition, or each host for a whole state, then make
    the best move if it pays."""
    grid, events = log.grid, scratch.movers[:movers]
    cell, is_merge = grid[state, column], column == grid.shape[1] + TOTAL
    old, gone = (state, state) if is_merge else (wide(cell["target"]), NONE)
    _rank_hosts(log, prices, scratch, events, old)
    shares_target = cell["count"] < grid[old, TOTAL]["count"]
    options = _HOSTS + len(_CHAINS) * shares_target
    least, best = -_LEAST_GAIN, NONE
    for turn in range(options + 1):
        commit = turn == options
        option = best if commit else turn
        if option == NONE:
            return False
        entry = scratch.hosts[min(option, _HOSTS - 1)]
        if option >= _HOSTS:
            entry = _give_twins(log, scratch, old, _CHAINS[option - _HOSTS])
        if entry != NONE:
            cell["target"] = entry
            change = divert(log, prices, events, entry, gone, scratch.twins, commit)
            if not commit:
                cell["target"] = old
            if change < least:
                least, best = change, option
        for twin in range(scratch.reach[0] if option >= _HOSTS else 0):
            scratch.twins[twin] = twin
    for row in range(scratch.reach[0] if is_merge else 0):
        for symbol in range(grid.shape[1]):
            if grid[row, symbol]["target"] == gone:
                grid[row, symbol]["target"] = entry
    return True


@kernel
def _rank_hosts(log: Replayed, prices: Prices, scratch: Scratch, events: Ints, old: int) -> None:
    """Find the other states that would take these events most cheaply, looking one step ahead."""
    grid, histogram, last = log.grid, scratch.histogram, log.grid.shape[1] - 1
    scratch.columns[0], used = last, 1
    for event in events:
        if not histogram[log.symbols[event]]:
            scratch.columns[used], used = log.symbols[event], used + 1
        histogram[log.symbols[event]] += log.weights[event]
        histogram[last] += log.weights[event]
    hopeless = _LENIENCE * prices.element
    for column in scratch.columns[:used]:
        count = grid[old, column]["count"]
        hopeless += cell_cost(prices, count, last - column)
        hopeless -= cell_cost(prices, count - histogram[column], last - column)
    for place in range(_HOSTS):
        scratch.hosts[place], scratch.host_costs[place] = NONE, hopeless
    for state in range(scratch.reach[0]):
        if state == old or not grid[state, last]["count"]:
            continue
        host, cost = state, 0.0
        for column in scratch.columns[:used]:
            count = grid[state, column]["count"]
            cost += cell_cost(prices, count + histogram[column], last - column)
            cost -= cell_cost(prices, count, last - column)
        for place in range(_HOSTS):
            if cost < scratch.host_costs[place]:
                cost, scratch.host_costs[place] = scratch.host_costs[place], cost
                host, scratch.hosts[place] = scratch.hosts[place], host
    for column in scratch.columns[:used]:
        histogram[column] = 0


@kernel
def _give_twins(log: Replayed, scratch: Scratch, first: int, length: int) -> int:
    """Pair `first` and its likeliest successors with free states, so that a clone can carry what
    it knows over several steps. Returns the twin of `first`, or NONE if there is no such chain."""
    grid, twins, state, free = log.grid, scratch.twins, first, 0
    for _ in range(max(length, 1)):
        free += 1
        while free < len(grid) and grid[free, TOTAL]["count"]:
            free += 1
        if state == NONE or free == len(grid):
            return NONE
        scratch.reach[0] = max(scratch.reach[0], free + 1)
        if length == 0:
            return free
        twins[state], most, likeliest = free, 0, NONE
        for symbol in range(grid.shape[1] + STOP):
            cell = grid[state, symbol]
            if cell["count"] > most and twins[cell["target"]] == cell["target"]:
                most, likeliest = cell["count"], wide(cell["target"])
        state = likeliest
    return wide(twins[first])
