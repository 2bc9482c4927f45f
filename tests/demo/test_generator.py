import polars as pl

from fedpm.demo.generator import generate_sites


def traces(log):
    return log.group_by("case", maintain_order=True).agg("activity")["activity"].to_list()


def test_the_seed_decides_the_logs():
    first, again, other = (generate_sites(90, seed)["office"] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_work_happens_in_office_hours():
    moments = pl.concat(generate_sites().values())["timestamp"]
    assert moments.dt.weekday().max() == 5
    assert (moments.dt.hour().min(), moments.dt.hour().max()) == (8, 16)


def test_the_sites_share_one_process_and_differ_in_habits():
    sites = generate_sites()
    assert sum(log["case"].n_unique() for log in sites.values()) == 1500
    assert len({frozenset(log["activity"]) for log in sites.values()}) == 1
    changed = [
        sum("Change price" in trace for trace in traces(log)) / len(traces(log))
        for log in sites.values()
    ]
    assert max(changed) > 2 * min(changed)


def test_some_cases_are_still_open():
    endings = [trace[-1] for trace in traces(generate_sites()["factory"])]
    still_open = sum(last not in ("Pay invoice", "Reject requisition") for last in endings)
    assert 0.01 < still_open / len(endings) < 0.15
