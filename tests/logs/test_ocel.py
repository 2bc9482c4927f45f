"""OCEL 2.0 as pm4py writes it, against pm4py's flattening."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fedpm_shared.errors import InputError
from tests.logs.samples import START, events_of, read

pm4py = pytest.importorskip("pm4py")

ORDERS = ["o/1", "o#2{x\\", "it's", 'ö, "4"']
TYPES = dict.fromkeys(ORDERS, "order") | {f"i{n}": "line item" for n in range(8)}
WRITERS = {
    "log.sqlite": pm4py.write_ocel2_sqlite,
    "log.json": pm4py.write_ocel2_json,
    "log.xml": pm4py.write_ocel2_xml,
    "log.ocel.csv": pm4py.write_ocel2_csv,
    "lists.csv": lambda log, path: log.get_extended_table().to_csv(path, index=False),
}


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    times = pd.to_datetime([START + timedelta(hours=n // 2) for n in range(60)], utc=True)
    events = pd.DataFrame(
        {
            "ocel:eid": [f"e{n:02}" for n in range(60)],
            "ocel:activity": rng.choice(["Create order", "Pick & pack", "Ship"], 60),
            "ocel:timestamp": times,
            "who": rng.choice(["Ann", "Bo"], 60),
        }
    )
    objects = pd.DataFrame(
        {"ocel:oid": list(TYPES), "ocel:type": list(TYPES.values()), "price": 1.0}
    )
    pairs = {
        (event, str(rng.choice(list(TYPES))), q) for event in events["ocel:eid"] for q in "pqr"
    }
    relations = pd.DataFrame(sorted(pairs), columns=["ocel:eid", "ocel:oid", "ocel:qualifier"])
    change = {"ocel:oid": ["o/1"], "ocel:type": "order", "ocel:timestamp": times[30:31]}
    return pm4py.OCEL(
        events=events,
        objects=objects,
        relations=relations.merge(events.iloc[:, :3]).merge(objects.iloc[:, :2]),
        o2o=pd.DataFrame({"ocel:oid": ["o/1"], "ocel:oid_2": "i1", "ocel:qualifier": "has"}),
        object_changes=pd.DataFrame(change | {"ocel:field": "price", "price": 5.0}),
    )


@pytest.fixture(scope="module")
def folder(log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ocel")
    for name, write in WRITERS.items():
        write(log, str(folder / name))
    return folder


def by_case(source, **options):
    return read(source, ["who"], **options).to_polars().sort("case", maintain_order=True)


@pytest.mark.parametrize("kind", ["order", "line item"])
@pytest.mark.parametrize("name", [*WRITERS, None])
def test_each_format_flattens_as_in_pm4py(log, folder, name, kind):
    theirs = pm4py.ocel_flattening(log, kind).drop_duplicates().sort_values("ocel:eid")
    assert by_case(folder / name if name else log, case=kind.upper()).equals(by_case(theirs))


@pytest.mark.parametrize("name", ["log.sqlite", "log.json", "log.xml"])
def test_an_objects_attribute_is_as_it_was_at_the_event(folder, name):
    events = read(folder / name, ["price"], case="order").to_polars()
    time = pl.col("timestamp").dt.replace_time_zone(None)
    changed = (pl.col("case") == "o/1") & (time >= START + timedelta(hours=15))
    assert set(events.filter(changed)["price"]) == {"5"}
    assert set(events.filter(~changed)["price"]) == {"1"}


@pytest.mark.parametrize("name", WRITERS)
def test_the_type_must_be_named(folder, name):
    with pytest.raises(InputError, match=r"Say with --case.*'order'"):
        read(folder / name)
    with pytest.raises(InputError, match="no objects of the type 'orders'"):
        read(folder / name, case="orders")
    notes = read(folder / name, case="order").reading.notes
    assert len(notes) == 1 and "with no object of the type 'order': skipped" in notes[0]


def test_typed_lists_and_a_single_type():
    objects = [["a", "b", "a"], [], None]
    frame = pl.DataFrame(
        {"ocel:activity": "x", "ocel:timestamp": START, "ocel:type:order": objects}
    )
    assert events_of(frame) == events_of(frame.to_dicts()) == [("a", "x", START), ("b", "x", START)]


EVENT = {"id": "e", "type": "a", "time": "2024-03-13", "relationships": [{"objectId": "o"}]}
OBJECTS = [{"id": "o", "type": "order"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"events": [EVENT], "objects": OBJECTS})[:-5], "cut short"),
        (json.dumps({"events": [EVENT, EVENT], "objects": OBJECTS}), "two events with the id 'e'"),
        (json.dumps({"events": [EVENT | {"time": "soon"}], "objects": OBJECTS}), "'soon'"),
        (json.dumps({"events": [EVENT]}), "'objects' is missing"),
        (json.dumps({"events": [], "objects": []}), "no events"),
        (json.dumps([EVENT]), "not OCEL 2.0"),
        ('{"a":' + "[" * 10**6, "damaged"),
        ('{"ocel:events": {}}', "OCEL 1.0"),
        ('<log><events><event><string key="id" value="e"/></event></events></log>', "OCEL 1.0"),
        ('<log><objects><object id="o" type="t">', "cut short"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log><objects/></log>', "entities"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content))
