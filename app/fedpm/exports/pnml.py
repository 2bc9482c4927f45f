"""A model as a Petri net in PNML: a sound workflow net with the model's language.

Each state is a place, and one token moves among them. Silent transitions start and end a case.
Every transition carries its probability as a weight, in the way that ProM and pm4py read.
"""

from xml.etree.ElementTree import Element, SubElement

from fedpm.exports.xml_text import serialize
from fedpm_shared.discovery.automata.dffa import Dffa

_GRAMMAR = "http://www.pnml.org/version-2009/grammar"


def to_pnml(dffa: Dffa) -> bytes:
    root = Element("pnml", xmlns=f"{_GRAMMAR}/pnml")
    net = SubElement(root, "net", id="net", type=f"{_GRAMMAR}/pnmlcoremodel")
    _text(net, "name", "A model: its weights are probabilities")
    page = SubElement(net, "page", id="page")
    visits, chances = dffa.visits, dffa.probabilities
    _text(_place(page, "source"), "initialMarking", "1")
    for state in range(dffa.states):
        _place(page, f"p{state}")
    _place(page, "sink")
    _transition(page, "start", None, "source", "p0", 1.0)
    for step, chance in enumerate(chances):
        source, target = f"p{dffa.sources[step]}", f"p{dffa.targets[step]}"
        _transition(page, f"t{step}", dffa.activities[dffa.labels[step]], source, target, chance)
    for state in dffa.stops.nonzero()[0].tolist():
        chance = dffa.stops[state] / visits[state]
        _transition(page, f"stop{state}", None, f"p{state}", "sink", chance)
    marking = SubElement(SubElement(net, "finalmarkings"), "marking")
    _text(marking, "place", "1").set("idref", "sink")
    return serialize(root)


def _place(page: Element, name: str) -> Element:
    place = SubElement(page, "place", id=name)
    _text(place, "name", name)
    return place


def _transition(
    page: Element, name: str, activity: str | None, source: str, target: str, weight: float
) -> None:
    transition = SubElement(page, "transition", id=name)
    _text(transition, "name", name if activity is None else activity)
    timing = SubElement(transition, "toolspecific", tool="StochasticPetriNet", version="0.2")
    properties = {"distributionType": "IMMEDIATE", "priority": "1", "weight": str(float(weight))}
    properties["invisible"] = str(activity is None).lower()
    for key, value in properties.items():
        SubElement(timing, "property", key=key).text = value
    if activity is None:
        SubElement(transition, "toolspecific", tool="ProM", version="6.4", activity="$invisible$")
    SubElement(page, "arc", id=f"{name}-in", source=source, target=name)
    SubElement(page, "arc", id=f"{name}-out", source=name, target=target)


def _text(parent: Element, tag: str, text: str) -> Element:
    element = SubElement(parent, tag)
    SubElement(element, "text").text = text
    return element
