import json
from xml.etree.ElementTree import parse

import ebi
import pm4py
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pm4py.objects.log.obj import Event, EventLog, Trace

from fedpm.discovery.process_model import ProcessModel
from fedpm.exports.bpmn import _with_gateways, diagram_of
from fedpm.results import finished
from fedpm_shared.errors import InputError
from fedpm_shared.results.folder import write_folder
from tests.maps.samples import AWKWARD, ORDERS, automaton, discovery, random_traces

pytestmark = pytest.mark.filterwarnings("ignore::Warning")


@pytest.fixture
def job(tmp_path):
    write_folder(tmp_path / "job", discovery(ORDERS).files())
    return tmp_path / "job"


def as_log(traces):
    return EventLog([Trace([Event({"concept:name": name}) for name in one]) for one in traces])


def accepts(petri_net, trace):
    """Plays the token game, with silent transitions."""
    net, initial, final = petri_net
    semantics = pm4py.objects.petri_net.semantics
    reached = [(initial, 0)]
    for marking, done in reached:
        for transition in semantics.enabled_transitions(net, marking):
            if transition.label is None or [transition.label] == trace[done : done + 1]:
                after = semantics.execute(transition, net, marking), done + bool(transition.label)
                if after not in reached:
                    reached.append(after)
    return (final, len(trace)) in reached


def allows(dffa, trace):
    columns = zip(dffa.sources, dffa.labels, dffa.targets, strict=True)
    steps = {(source, dffa.activities[label]): target for source, label, target in columns}
    state = 0
    for name in trace:
        state = steps.get((state, name))
    return state is not None and dffa.stops[state] > 0


@settings(max_examples=15)
@given(random_traces, random_traces, st.integers(0, 2))
def test_the_net_and_the_diagram_have_the_language_of_the_model(traces, others, memory):
    model = ProcessModel(automaton(traces, memory))
    for net in (model.to_pm4py_petri_net(), pm4py.convert_to_petri_net(model.to_pm4py_bpmn())):
        for trace in traces + others:
            assert accepts(net, trace) == allows(model.dffa, trace)


@pytest.mark.parametrize("memory", [0, 1, 2])
def test_pm4py_finds_the_net_sound(memory):
    model = ProcessModel(automaton(ORDERS, memory))
    assert pm4py.check_soundness(*model.to_pm4py_petri_net())[0]
    assert pm4py.check_soundness(*pm4py.convert_to_petri_net(model.to_pm4py_bpmn()))[0]


def test_the_dfg_is_the_one_that_pm4py_discovers(job, tmp_path, cli):
    cli("export", job, "--to", tmp_path / "orders.dfg")
    expected = pm4py.discover_dfg(as_log(ORDERS))
    assert pm4py.read_dfg(str(tmp_path / "orders.dfg")) == expected
    assert ProcessModel.load(job).to_pm4py_dfg() == expected


def test_the_observed_graph_has_the_measured_counts(job, tmp_path, cli):
    said = cli("export", job, "--observed", "--to", tmp_path / "orders.dfg").stderr
    assert pm4py.read_dfg(str(tmp_path / "orders.dfg")) == pm4py.discover_dfg(as_log(ORDERS))
    assert "measured" in said


def test_the_mined_diagram_has_parallel_branches(tmp_path):
    observed = finished(discovery(ORDERS[:90])).observed
    observed.export(tmp_path / "orders.bpmn")
    assert len(parse(tmp_path / "orders.bpmn").findall(".//{*}parallelGateway")) == 2
    net = pm4py.convert_to_petri_net(observed.to_pm4py_bpmn())
    assert accepts(net, ORDERS[0]) and accepts(net, ORDERS[60])


@given(random_traces, st.integers(0, 2))
def test_no_gateway_both_joins_and_forks(traces, memory):
    shapes, flows = _with_gateways(diagram_of(automaton(traces, memory)))
    for number, shape in enumerate(shapes):
        leaving, entering = (sum(flow[end] == number for flow in flows) for end in (0, 1))
        assert (leaving > 1) + (entering > 1) == (shape.tag == "exclusiveGateway")


def test_the_net_is_as_prom_expects(job, tmp_path):
    ProcessModel.load(job).export(tmp_path / "orders.pnml")
    root = parse(tmp_path / "orders.pnml").getroot()
    assert root.tag == "{http://www.pnml.org/version-2009/grammar/pnml}pnml"
    for step in root.findall(".//{*}transition"):
        invisible = step.find(".//{*}property[@key='invisible']").text
        assert invisible == ("false" if step.get("id").startswith("t") else "true")


def test_ebi_opens_the_sdfa(job, tmp_path):
    ProcessModel.load(job / "models/02.dffa").export(tmp_path / "orders.sdfa")
    events = "".join(f'<event><string key="concept:name" value="{x}"/></event>' for x in ORDERS[0])
    log = f"<log><trace>{events}</trace></log>"
    chance = ebi.probability_log((tmp_path / "orders.sdfa").read_text(), log)
    assert chance[0] == pytest.approx(0.6)


def test_awkward_names_stay_text(tmp_path):
    names = [*AWKWARD, "two\r\nlines"]
    model = ProcessModel(automaton([names]))
    assert accepts(model.to_pm4py_petri_net(), names)
    model.export(tmp_path / "model.bpmn")
    tasks = parse(tmp_path / "model.bpmn").findall(".//{*}task")
    assert [task.get("name") for task in tasks] == names
    model.export(tmp_path / "model.dfg")
    assert ("End", AWKWARD[-1]) in pm4py.read_dfg(str(tmp_path / "model.dfg"))[0]


def test_every_part_of_the_diagram_has_a_position(job, tmp_path):
    ProcessModel.load(job).export(tmp_path / "orders.bpmn")
    root = parse(tmp_path / "orders.bpmn")
    parts = {part.get("id") for part in root.find("{*}process")}
    assert {shape.get("bpmnElement") for shape in root.find(".//{*}BPMNPlane")} == parts
    assert all(len(task.findall("{*}outgoing")) == 1 for task in root.findall(".//{*}task"))


@pytest.mark.parametrize(
    ("name", "opening"), [("m.PNG", b"\x89PNG"), ("m.svg", b"<svg"), ("m.dot", b"digraph")]
)
def test_the_extension_chooses_the_picture(job, tmp_path, name, opening):
    ProcessModel.load(job).export(tmp_path / "new" / name, "time")
    assert (tmp_path / "new" / name).read_bytes().startswith(opening)


def test_a_model_keeps_its_job_only_while_it_is_unchanged(job):
    path = job / "models/02.sdfa"
    assert ProcessModel.load(path).relevance == 4
    stored = json.loads(path.read_text())
    stored["transitions"][0]["label"] = "Edited"
    path.write_text(json.dumps(stored))
    edited = ProcessModel.load(path)
    assert edited.relevance is None
    assert "Edited" in edited.to_svg()


@pytest.mark.parametrize("target", ["01.sdfa", "01.dffa", "02.sdfa"])
def test_an_export_replaces_no_model_of_the_job(job, target):
    before = (job / "models" / target).read_bytes()
    with pytest.raises(InputError, match="would replace"):
        ProcessModel.load(job).export(job / "models" / target)
    assert (job / "models" / target).read_bytes() == before


def test_bad_input_is_named(job, tmp_path, cli):
    assert ".bpmn" in cli("export", job, "--to", tmp_path / "map.pdf", status=2).stderr
    (tmp_path / "broken.sdfa").write_text("{")
    (tmp_path / "notes.txt").write_text("")
    causes = {
        "broken.sdfa": "JSON",
        "notes.txt": "is no model",
        "absent": "no model at",
        "": "holds",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            ProcessModel.load(tmp_path / name)
    with pytest.raises(InputError, match="no waiting times"):
        ProcessModel(automaton(ORDERS)).to_svg("time")
