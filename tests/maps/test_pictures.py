import random
from xml.etree.ElementTree import fromstring

import pytest
from pygraphviz import AGraph

from fedpm.discovery.process_model import ProcessModel
from fedpm.maps.direction import upward_arcs
from fedpm.maps.dot import to_dot
from fedpm.maps.layout import LayoutError, lay_out
from fedpm.maps.pictures import to_svg
from fedpm.maps.process_map import map_of
from fedpm.wording import duration
from tests.maps.samples import AWKWARD, ORDERS, automaton, discovery


def texts(svg, tag="text"):
    return [element.text for element in fromstring(svg).findall(f".//{{*}}{tag}")]


def test_awkward_names_stay_text():
    model = ProcessModel(automaton([AWKWARD]))
    svg = model._repr_svg_()
    assert set(AWKWARD) <= set(texts(svg))
    assert texts(svg, "title") == AWKWARD
    assert len(AGraph(string=to_dot(model.process_map()))) == len(AWKWARD) + 2


def test_control_characters_and_long_names_are_tamed():
    long_name = "word " * 5000
    svg = ProcessModel(automaton([["bell\x07\nring", long_name]])).to_svg()
    assert "bell\\x07\\nring" in texts(svg)
    assert max(map(len, texts(svg))) <= 24
    assert long_name in texts(svg, "title")


def test_arcs_thicken_with_frequency():
    drawn = map_of(automaton(ORDERS))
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
    graph = AGraph(string=to_dot(map_of(automaton([*ORDERS, ["Order"]]))))
    assert graph.in_degree("n1") == 1
    assert sum(node.startswith("e") for node in graph) == 1


def test_only_the_rarer_arc_of_a_cycle_points_up():
    drawn = map_of(automaton(ORDERS))
    names = [node.activity for node in drawn.nodes]
    upward = [(names[arc.source], names[arc.target]) for arc in upward_arcs(drawn.arcs)]
    assert upward == [("Bill", "Ship")]


def test_a_layout_that_takes_too_long_is_ended():
    draw = random.Random(0).randrange
    tangle = "digraph {" + "\n".join(f"{draw(500)} -> {draw(500)}" for _ in range(5000)) + "}"
    with pytest.raises(LayoutError, match="smaller model"):
        lay_out(tangle, "svg", seconds=0.3)


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0 s"), (90, "1.5 min"), (40_000, "11 h"), (1e8, "1,157 d")]
)
def test_durations_read_well(seconds, text):
    assert duration(seconds) == text
