import random
from xml.etree.ElementTree import fromstring

import pytest
from pygraphviz import AGraph

from fedpm.discovery.process_model import ProcessModel
from fedpm.maps.cuts import Cut, readable_cut, to_dot
from fedpm.maps.direction import upward_arcs
from fedpm.maps.layout import LayoutError, lay_out
from fedpm.maps.of_figures import observed_map
from fedpm.maps.of_model import paths_of
from fedpm.maps.pictures import to_svg
from fedpm.results import finished
from fedpm.wording import duration
from tests.maps.samples import AWKWARD, ORDERS, automaton, discovery


def texts(svg, tag="text"):
    return [element.text for element in fromstring(svg).findall(f".//{{*}}{tag}")]


def test_awkward_names_stay_text():
    model = ProcessModel(automaton([AWKWARD]))
    svg = model._repr_svg_()
    assert all(name in " ".join(texts(svg)) for name in AWKWARD)
    assert texts(svg, "title") == AWKWARD
    assert len(AGraph(string=to_dot(model.process_map()))) == len(AWKWARD) + 2


def test_control_characters_and_long_names_are_tamed():
    long_name = "word " * 5000
    svg = ProcessModel(automaton([["bell\x07\nring", long_name]])).to_svg()
    assert "bell\\x07\\nring" in texts(svg)
    assert max(len(text) for text in texts(svg) if "word" in text) <= 20
    assert long_name in texts(svg, "title")


def test_arcs_thicken_with_frequency():
    drawn = paths_of(automaton(ORDERS))
    svg = fromstring(to_svg(drawn))
    widths = {
        arc.frequency: float(svg.find(f".//*[@id='a{number}']/{{*}}path").get("stroke-width"))
        for number, arc in enumerate(drawn.arcs)
    }
    assert widths[10] < widths[30] < widths[100]


def test_the_time_view_shows_waits():
    model = ProcessModel.all_of(discovery(ORDERS))[1]
    assert {"1 h", "3 d"} <= set(texts(model.to_svg("time")))


def test_a_rare_ending_gets_a_mark_of_its_own():
    graph = AGraph(string=to_dot(paths_of(automaton([*ORDERS, ["Order"]]))))
    assert graph.in_degree("n1") == 1
    assert sum(node.startswith("f") for node in graph) == 1


def test_only_the_rarer_arc_of_a_cycle_points_up():
    drawn = paths_of(automaton(ORDERS))
    names = [node.activity for node in drawn.nodes]
    upward = [tuple(names[end] for end in drawn.arcs[n][:2]) for n in upward_arcs(drawn)]
    assert upward == [("Bill", "Ship")]


def test_a_picture_says_whether_it_is_measured_or_a_model():
    found = finished(discovery(ORDERS))
    measured, model = (texts(one.to_svg()) for one in (found.observed, found.selected))
    assert {"Measured on cases: counts.", "70", "100"} <= set(measured)
    assert {"A model. Its figures are probabilities, not counts.", "60%"} <= set(model)
    assert not [text for text in model if text.isdigit()]


def test_a_cut_keeps_the_most_frequent_arcs_and_places_the_rest():
    drawn = observed_map(discovery(ORDERS).result.observed)
    graph = AGraph(string=to_dot(drawn, Cut(5, 4)))
    ids = sorted(edge.attr["id"] for edge in graph.edges() if edge.attr["style"] != "invis")
    assert [name for name in ids if name.startswith("a")] == ["a0", "a1", "a2", "a3"]
    assert [node for node in graph if not graph.in_degree(node)] == ["n0"]
    assert "4 of 11 arcs are drawn" in graph.graph_attr["label"]
    assert readable_cut(drawn).activities == 5


def test_a_layout_that_takes_too_long_is_ended():
    draw = random.Random(0).randrange
    tangle = "digraph {" + "\n".join(f"{draw(500)} -> {draw(500)}" for _ in range(5000)) + "}"
    with pytest.raises(LayoutError, match="smaller model"):
        lay_out(tangle, "svg", seconds=0.3)


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0 s"), (90, "1.5 min"), (17.6 * 86400, "17.6 d"), (1e8, "1,157 d")]
)
def test_durations_read_well(seconds, text):
    assert duration(seconds) == text
