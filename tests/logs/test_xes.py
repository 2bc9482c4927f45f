"""XES, in every spelling that XML allows."""

import io
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.logs.formats import markup, xml_text
from fedpm_shared.errors import InputError
from tests.logs.samples import (
    CLEAN_EVENTS,
    events_of,
    names,
    random_events,
    read,
    traces_of,
    xes_of,
)

CLEAN = xes_of(CLEAN_EVENTS)
DECOY = '<event><string key="concept:name" value="decoy"/></event>'
ASIDES = ["", "\n\t", f"<!-- {DECOY} <? -->", f"<![CDATA[{DECOY}<!--]]>", f"<?x {DECOY}?>", "a/>'"]


@st.composite
def awkward_xes(draw):
    prefix = draw(st.sampled_from(["", "x:"]))

    def attribute(name, text):
        quote, spaces = draw(st.sampled_from("\"'")), draw(st.sampled_from(["", " ", "\r\n"]))
        escaped = "<&" + quote + draw(st.sampled_from(["", ":\n\t审>"]))
        spelled = "".join(f"&#x{ord(c):x};" if c in escaped else c for c in text)
        return f" {name}{spaces}={spaces}{quote}{spelled}{quote}"

    def element(name, children=(), **attributes):
        head = "".join(draw(st.permutations([attribute(*pair) for pair in attributes.items()])))
        aside = draw(st.sampled_from(ASIDES))
        if not children and draw(st.booleans()):
            return f"<{prefix}{name}{head}/>{aside}"
        content = "".join(draw(st.permutations(children)))
        return f"<{prefix}{name}{head}>{aside}{content}</{prefix}{name} >"

    def named(*children):
        return element("string", children, key="concept:name", value=f"n{draw(names)}")

    def event():
        other = element("string", key="note", value=' key="concept:name" value="x"')
        return element("event", [named(named()), other, element("list", [named()], key="list")])

    def trace():
        return element("trace", [named(), *(event() for _ in range(draw(st.integers(1, 2))))])

    parts = [element("global", [named()]), named(), trace(), trace()]
    return "<!DOCTYPE log><!-- a -->" + element("log", parts, **{"xmlns:x": "urn:x"})


def plainly_read(text):
    def name(element):
        (found,) = (child for child in element if child.get("key") == "concept:name")
        return found.get("value").strip()

    traces = ElementTree.parse(io.StringIO(text)).findall("{*}trace")
    return [(name(t), name(event), None) for t in traces for event in t.findall("{*}event")]


@given(awkward_xes(), st.sampled_from([53, 400, 2**20]))
def test_any_legal_xml_reads_as_a_tree_parser_reads_it(save, text, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_text, "BLOCK_CHARACTERS", block)
        patch.setattr(markup, "BATCH_TAGS", 1)
        assert events_of(save(text)) == plainly_read(text)


@given(random_events(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin1", "shift_jis"]))
def test_random_logs_come_back(save, events, encoding):
    text = f"<?xml version='1.0' encoding='{encoding.removesuffix('-sig')}'?>{xes_of(events)}"
    assert events_of(save(text.encode(encoding, "xmlcharrefreplace"))) == events


def test_a_file_cut_anywhere_is_refused(save):
    whole = CLEAN.encode()
    for length in range(len(whole)):
        with pytest.raises(InputError, match=r"cut\.xes"):
            read(save(whole[:length], "cut.xes"))


@given(st.integers(0, len(CLEAN) - 1), st.sampled_from(["", *'<>/"&= \0']))
def test_what_is_not_well_formed_is_refused(save, place, replacement):
    text = CLEAN[:place] + replacement + CLEAN[place + 1 :]
    try:
        ElementTree.fromstring(text)
    except ElementTree.ParseError:
        with pytest.raises(InputError, match=r"log\.xes"):
            read(save(text, "log.xes"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE log [<!ENTITY a "b">]>' + CLEAN, "entities"),
        ('<!DOCTYPE log SYSTEM "log.dtd">' + CLEAN.replace("Close", "&a;"), "entities"),
        (CLEAN.replace("Close", "&a;"), "damaged"),
        (CLEAN + CLEAN, "damaged"),
        (CLEAN.replace("</log>", "<a>" * 101 + "</a>" * 101 + "</log>"), "deeper than the limit"),
        (CLEAN.replace("Close", "a" * 2**21), "over the limit"),
        (CLEAN.replace("</log>", "<!--" + "a" * 2**23), "over the limit"),
        (CLEAN.encode("cp1252"), "not utf-8 text near .*--encoding"),
        ('<?xml version="1.0" encoding="runes"?>' + CLEAN, "unknown encoding 'runes'"),
        ("<html><body/></html>", "not XES"),
        ("<log/>", "no events"),
        (CLEAN.replace("</trace>", "<event/></trace>"), "event 3 of case 'k1' has no activity"),
        (CLEAN.replace("03-14", "02-30"), "event 2 of case 'k1': '2024-02-30"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_faults_are_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content, "log.xes"))


def test_events_keep_their_order_and_oddities_are_counted(save):
    backwards = xes_of(CLEAN_EVENTS[::-1]).removeprefix("<log>").removesuffix("</log>")
    path = save(f"<log>{backwards}<trace/>{DECOY}<trace>{DECOY}</trace>{backwards}</log>")
    assert traces_of(path) == [["Close", "Prüfung"], ["decoy"], ["Close", "Prüfung"]]
    assert sorted(read(path).reading.notes) == [
        "1 event outside any trace: skipped.",
        "1 event with no time: kept in place.",
        "1 trace with no events: skipped.",
        "1 trace with no id: named by content.",
        "1 trace with the id of an earlier one: kept as separate cases.",
        "2 events earlier than the one before: kept in place.",
    ]


RICH = """<log><classifier name="Who does what" keys="concept:name 'Team Name'"/>
<classifier name="Team" keys="Team Name"/>
<trace><string key="concept:name" value="k"/>
<event><string key="concept:name" value="a"/><string key="Team Name" value="red"/>
<string key="org:resource" value="Zoë"/></event><int key="Größe" value="3"/></trace></log>"""


def test_classifiers_and_attributes(save):
    path = save(RICH)
    assert traces_of(path, classifier="who does what") == [["a+red"]]
    assert traces_of(path, classifier="Team") == traces_of(path, activity="Team Name") == [["red"]]
    wanted = ["resource", "Größe", "case:Größe"]
    assert read(path, wanted).log.attributes.rows() == [("Zoë", "3", "3")]
    with pytest.raises(InputError, match="It has 'Who does what', 'Team'"):
        read(path, classifier="Other")
    with pytest.raises(InputError, match=r"no attribute 'cost'.*'org:resource'"):
        read(path, ["cost"])


def test_a_pm4py_log_and_its_frame_read_as_the_file(save):
    pm4py = pytest.importorskip("pm4py")
    path = str(save(CLEAN, "log.xes"))
    log = pm4py.read_xes(path, variant="iterparse", return_legacy_log_object=True)
    assert events_of(log) == events_of(pm4py.convert_to_dataframe(log)) == CLEAN_EVENTS


@given(st.lists(st.text("ab", min_size=1, max_size=2), min_size=2, max_size=6), st.data())
def test_removing_a_trace_with_no_id_leaves_the_others_their_ids(save, traces, data):
    def by_id(traces):
        body = "".join(
            f"<trace>{''.join(DECOY.replace('decoy', a) for a in t)}</trace>" for t in traces
        )
        log = read(save(f"<log>{body}</log>"))
        return dict(zip(log.log.case_ids, traces_of(log), strict=True))

    whole = by_id(traces)
    assert len(whole) == len(traces)
    del traces[data.draw(st.integers(0, len(traces) - 1))]
    assert all(whole[case] == trace for case, trace in by_id(traces).items())
