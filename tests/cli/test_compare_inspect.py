import shutil

import h5py
import numpy as np
import pytest


@pytest.fixture
def outputs(fedreco, simulated):
    fedreco("run", simulated, "-o", "a.h5")
    shutil.copy("a.h5", "b.h5")


def test_compare_names_the_column_and_the_event(fedreco, outputs):
    assert "same" in fedreco("compare", "a.h5", "b.h5").stdout
    with h5py.File("b.h5", "r+") as file:
        row = file["pixel/clusters/offsets"][60] + 2
        before = file["pixel/clusters/charge"][row]
        file["pixel/clusters/charge"][row] = before + 1
        file["pixel/modules/offsets"][10] += 1
        del file["pixel/errors"], file["events/bx"]
    report = fedreco("compare", "a.h5", "b.h5", "--tolerance", 1, code=1).stdout
    assert "pixel/clusters/charge: 1 of " in report
    assert "first in event 1:1:61 (index 60), row 2 (module " in report and f": {before} against {before + 1}" in report
    assert "pixel/modules: the number of rows differs in 2 of 70 events, first in event 1:1:10" in report
    assert "pixel/errors: only in a.h5" in report and "events/bx: only in a.h5" in report


def test_tolerance_applies_to_floats(fedreco, outputs):
    for name, value in ("a.h5", 1000), ("b.h5", 1001):
        with h5py.File(name, "r+") as file:
            file["events/energy"] = np.full(70, value, np.float32)
    fedreco("compare", "a.h5", "b.h5", code=1)
    fedreco("compare", "a.h5", "b.h5", "--tolerance", "9e-4", code=1)
    fedreco("compare", "a.h5", "b.h5", "--tolerance", "1e-3")


def test_compare_takes_raw_and_conditions_files(fedreco, simulated):
    fedreco("simulate", "--events", 1, "-o", "one.h5")
    assert "events: 70 against 1" in fedreco("compare", simulated, "one.h5", code=1).stdout
    fedreco("conditions", "-o", "a.h5")
    fedreco("conditions", "-o", "b.h5", "--runs", 4, "--pixel-thresholds", "1,4000")
    report = fedreco("compare", "a.h5", "b.h5", code=1).stdout
    assert "ranges of validity differ" in report and "2000 against 1" in report
    fedreco.refuses("compare", "a.h5", "one.h5", saying=["one.h5", "fedreco-raw"])
    fedreco.refuses("compare", "a.h5", "absent.h5", saying=["absent.h5"])


def test_inspect_counts_what_the_file_holds(fedreco, simulated, outputs):
    summary = fedreco.inspect("a.h5")
    with h5py.File("a.h5") as file:
        clusters = len(file["pixel/clusters/size"])
    assert summary["runs"] == [{"run": 1, "events": 70, "first_lumi": 1, "last_lumi": 1}]
    assert summary["collections"]["pixel/clusters"]["rows"] == clusters
    assert f"{clusters} rows" in fedreco("inspect", "a.h5").stdout
    assert fedreco.inspect(simulated)["provenance"]["source"] == {"pileup": 8, "seed": 3}
    fedreco("conditions", "-o", "c.h5")
    assert "pixel/gains" in fedreco("inspect", "c.h5").stdout


def drop_row(file, collection, event, row):
    group = file[collection]
    at = group["offsets"][event] + row
    for name in [name for name in group if name != "offsets"]:
        values = np.delete(group[name][:], at, axis=0)
        del group[name]
        group[name] = values
    group["offsets"][event + 1 :] -= 1


def test_compare_matches_objects_where_counts_differ(fedreco, outputs):
    with h5py.File("b.h5", "r+") as file:
        hits = file["ecal/rechits"]
        first = hits["offsets"][5]
        lost, changed = hits["detid"][first + 1], hits["detid"][first + 9]
        hits["energy"][first + 9] += 0.5
        drop_row(file, "ecal/rechits", 5, 1)
    lines = fedreco("compare", "a.h5", "b.h5", code=1).stdout.splitlines()[1:]
    assert len(lines) == 4
    assert f"1 rows are only in a.h5, first in event 1:1:6 (index 5), row 1 (detid {lost})" in lines[1]
    assert "ecal/rechits: 1 of the " in lines[2]
    assert "energy: 1 of " in lines[3] and "by up to 0.5 GeV" in lines[3] and f"row 9 (detid {changed})" in lines[3]


def test_compare_follows_references_to_rows_that_have_moved(fedreco, outputs):
    with h5py.File("b.h5", "r+") as file:
        tracks = slice(*file["pixel/tracks/offsets"][:2])
        hits = file["pixel/tracks/hits"][tracks]
        unused = min(set(range(100)) - set(hits.ravel().tolist()))
        drop_row(file, "pixel/hits", 0, unused)
        drop_row(file, "pixel/clusters", 0, unused)
        file["pixel/tracks/hits"][tracks] = hits - (hits > unused)
        assert (hits > unused).any()
    report = fedreco("compare", "a.h5", "b.h5", code=1).stdout
    assert "pixel/hits: 1 rows are only in a.h5" in report
    assert "pixel/tracks" not in report and "pixel/hits/" not in report


def test_compare_matches_events_by_their_ids(fedreco, simulated):
    fedreco("simulate", "--events", 2, "--pileup", 1, "--run", 2, "-o", "other.h5")
    run = ["--steps", "pixel", "--keep", "all", "-o"]
    fedreco("run", simulated, "other.h5", *run, "ab.h5")
    fedreco("run", "other.h5", simulated, *run, "ba.h5")
    fedreco("run", "other.h5", *run, "b.h5")
    assert fedreco("compare", "ab.h5", "ba.h5", code=1).stdout.splitlines()[1:] == ["  events: their order differs"]
    assert fedreco("compare", "b.h5", "ab.h5", code=1).stdout.splitlines()[1:] == [
        "  events: 2 against 72",
        "  events: 70 are only in ab.h5, first event 1:1:1 (index 0)",
    ]
