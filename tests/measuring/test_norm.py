"""Conformance to a model that people drew."""

from itertools import product

import pm4py
import pytest
from pm4py.objects.log.obj import Event, EventLog, Trace

import fedpm
from fedpm_shared.measuring.norm import MAX_STATES
from tests.federation.rig import frame_of
from tests.measuring.oracle import cases_of

pytestmark = pytest.mark.filterwarnings("ignore::Warning")

PARALLEL = "->('a', +('b', *('c', tau)), X('d', tau), 'z')"


def drawn(tree, path):
    tree = pm4py.parse_process_tree(tree) if isinstance(tree, str) else tree
    if path.suffix == ".pnml":
        pm4py.write_pnml(*pm4py.convert_to_petri_net(tree), str(path))
    else:
        pm4py.write_bpmn(pm4py.convert_to_bpmn(tree), str(path), auto_layout=False)
    return path


def as_log(traces):
    return EventLog([Trace([Event({"concept:name": name}) for name in one]) for one in traces])


def aligned(traces, tree):
    net, method = pm4py.convert_to_petri_net(tree), "Variants.VERSION_DIJKSTRA_LESS_MEMORY"
    found = pm4py.conformance_diagnostics_alignments(as_log(traces), *net, variant_str=method)
    return sum(
        all(seen == allowed or allowed is None for seen, allowed in one["alignment"])
        for one in found
    )


def norm_of(log, path, **options):
    return fedpm.measure(log, norm=path, progress=False, **options).result.all.norm


@pytest.mark.parametrize("name", ["norm.bpmn", "norm.pnml"])
def test_every_short_trace_fits_as_in_an_alignment(tmp_path, name):
    traces = [("a", *rest, "z") for n in range(5) for rest in product("bcd", repeat=n)]
    norm = norm_of(frame_of(traces), drawn(PARALLEL, tmp_path / name), min_cases=1, split=3)
    assert norm.fitting == aligned(traces, pm4py.parse_process_tree(PARALLEL)) > 10
    assert sum(one.cases for one in norm.deviations) == norm.deviating == len(traces) - norm.fitting


def test_deviations_say_where_and_open_cases_are_not_blamed(tmp_path):
    traces = ["abcz"] * 9 + ["abz"] * 8 + ["bcz"] * 7 + ["ab"] * 6
    norm = norm_of(frame_of(traces), drawn(PARALLEL, tmp_path / "n.bpmn"), complete_when="z")
    assert (norm.fitting, norm.deviating, norm.pending) == (9, 15, 6)
    assert [tuple(dict(one).values()) for one in norm.deviations] == [("b", "z", 8), (None, "b", 7)]


def test_sepsis_fits_a_mined_norm_as_in_pm4pys_alignments(data, tmp_path):
    log = fedpm.read_log(data / "logs/sepsis.xes.gz", complete_when="always")
    traces = [names for names, *_ in cases_of(log)]
    tree = pm4py.discover_process_tree_inductive(as_log(traces), noise_threshold=0.2)
    path = drawn(tree, tmp_path / "norm.bpmn")
    assert "parallelGateway" in path.read_text()
    norm = norm_of(log, path, split=3, min_cases=1)
    assert 0 < norm.fitting == aligned(traces, tree) < len(traces)


def test_bad_models_are_refused_by_their_cause(tmp_path):
    wide = "+(" + ", ".join(f"'a{n}'" for n in range(20)) + ")"
    (tmp_path / "broken.bpmn").write_text("<definitions")
    (tmp_path / "norm.txt").write_text("")
    causes = {
        drawn(wide, tmp_path / "wide.pnml"): f"{MAX_STATES:,} states",
        tmp_path / "broken.bpmn": "damaged",
        tmp_path / "norm.txt": ".bpmn or .pnml",
        tmp_path / "absent.bpmn": "No such file",
    }
    for path, cause in causes.items():
        with pytest.raises(fedpm.InputError, match=cause):
            norm_of(frame_of(["ab"]), path)
