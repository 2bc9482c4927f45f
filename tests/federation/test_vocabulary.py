from fedpm_server.federation.vocabulary import similar_names
from tests.federation.rig import Adding, Rig, frame_of, record_of


def federation_of(**traces):
    rig = Rig()
    for name, log in traces.items():
        rig.add(name, frame_of(log), task=Adding)
    return rig.federation()


def test_the_vocabulary_is_every_released_name_most_common_first():
    federation = federation_of(
        large=["za"] * 40 + ["zm"] * 9 + ["zr"] * 4, small=["bz"] * 5 + ["br"] * 4 + ["b"]
    )
    assert federation.vocabulary == ("z", "a", "m", "b")
    shared = {activity.name: activity.sites for activity in record_of(federation).activities}
    assert shared == {"z": 2, "a": 1, "m": 1, "b": 1}


def test_names_that_nearly_match_across_sites_are_pointed_out():
    names = {
        "north": ["Send invoice", "Check order", "Approve request", "Step 10", "Pay", "pay"],
        "south": ["send_invoice", "Check order", "Aprove request", "Step 11", "Pay"],
    }
    assert similar_names(names) == [
        ("Approve request", "Aprove request"),
        ("Send invoice", "send_invoice"),
    ]


def test_a_site_with_almost_nothing_in_common_gets_a_clear_note():
    alike = record_of(federation_of(a=["abc"] * 5, b=["abd"] * 5))
    apart = record_of(federation_of(a=["abc"] * 5, b=["abd"] * 5, odd=["xyz"] * 5))
    assert alike.notes == []
    assert "Almost no activity of odd" in apart.notes[0]
    assert "--rename" in apart.notes[0]


def test_a_sites_copy_has_no_other_sites_figures():
    copy = record_of(federation_of(a=["abc"] * 5, b=["abd"] * 7)).for_site("a")
    assert [(site.name, site.cases) for site in copy.sites] == [("a", 5)]
    assert copy.participants == ["a", "b"]
