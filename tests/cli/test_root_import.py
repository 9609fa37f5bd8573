"""ROOT files. This file and test_package.py run in the Python that has uproot."""

import os
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import needed_module
from formats import datasets, errors, fragment, stored_fragments, tcds_record

uproot = needed_module("uproot")

RUN_204 = "teststand2015_qie10_run204"
PP_2011 = "pp2011_whole_event/rawData_old_format_CMSSW_4_2_8.root"


@pytest.mark.parametrize(
    "name", [PP_2011, f"{RUN_204}/B904_Integration_000204.root", f"{RUN_204}/HFanalysis_000204.root"]
)
def test_same_fragments_and_ids_as_the_frd_file(fedreco, data, name):
    path = data / "real" / name
    [frd] = path.parent.glob("*.raw")
    fedreco("import", path, "-o", "root.h5")
    fedreco("import", frd, "-o", "frd.h5")
    found, expected = datasets("root.h5"), datasets("frd.h5")
    for column in expected.keys() - {"events/time", "events/bx", "events/orbit"}:
        assert np.array_equal(found[column], expected[column]), column
    fedreco("export", "root.h5", "--format", "frd", "-o", "back.raw")
    assert Path("back.raw").read_bytes() == frd.read_bytes()


def test_2011_file_goes_to_a_report_in_four_commands(fedreco, data):
    fedreco("import", data / "real" / PP_2011, "-o", "raw.h5")
    fedreco("conditions", "--ecal-map", data / "ecal/EEMap.txt", "-o", "conditions.h5")
    fedreco("run", "raw.h5", "-c", "conditions.h5", "--steps", "ecal", "--allow-builtin", "-o", "reco.h5")
    fedreco("report", "reco.h5", "--event", 0, "-o", "report.html")
    page = Path("report.html").read_text()
    assert "Run 180250" in page and "3,160" in page and "gain_zero" in page
    found = datasets("reco.h5")
    assert np.datetime64(int(found["events/time"][0]) >> 32, "s").astype("datetime64[D]") == np.datetime64("2011-10-30")
    # Each FED header has the crossing too.
    header = int.from_bytes(stored_fragments("raw.h5", "ecal", 0)[0][1][:8], "little")
    assert found["events/bx"][0] == header >> 20 & 0xFFF


def test_slots_that_are_no_fragments_stay_and_are_marked(fedreco, data):
    [path] = (data / "real/edm_layout_2023").glob("*.root")
    assert "2 error records" in fedreco("import", path, "-o", "raw.h5").stderr
    assert stored_fragments("raw.h5", "pixel", 0) == [(0, bytes(range(8))), (3, bytes(range(100, 108)))]
    assert errors("raw.h5", "daq/errors") == [(0, 0, 4), (0, 3, 4)]
    fedreco.refuses("import", path, "--root-branch", "x", "-o", "b.h5", saying=["fedRawDataCollectionProducer__PROD"])
    fedreco("import", path, "--root-branch", "fedRawDataCollectionProducer", "-o", "b.h5")


def test_damaged_files_and_awkward_names(fedreco, data):
    whole = (data / "real" / PP_2011).read_bytes()
    with uproot.open(data / "real" / PP_2011) as file:
        at = file["Events"]["FEDRawDataCollection_source__HLT.obj"].member("fBasketSeek")[0] + 5000
    Path("in").mkdir()
    Path("in/cut.root").write_bytes(whole[:500_000])
    Path("in/flipped.root").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    Path("in/a:b $c.root").write_bytes(whole)
    Path("uproot.py").write_text("raise SystemExit(9)")
    fedreco.refuses("import", "in/cut.root", "-o", "raw.h5", saying=["cut.root", "truncated"])
    fedreco.refuses("import", "in/flipped.root", "-o", "raw.h5", saying=["flipped.root", "index 0 is damaged"])
    fedreco("import", "in", "--skip-bad-files", "-o", "out/", ranks=2, code=3)
    assert sorted(os.listdir("out")) == [".fedreco", "a:b $c.h5"]


@pytest.mark.parametrize("tree, cause", [("Events", "no FEDRawDataCollection"), ("Muons", "neither a tree Events")])
def test_file_without_raw_data_is_refused(fedreco, tree, cause):
    with uproot.recreate("nano.root") as file:
        file.mktree(tree, {"pt": "float32"}).extend({"pt": np.ones(3, "float32")})
    fedreco.refuses("import", "nano.root", "-o", "raw.h5", saying=["nano.root", "no raw data", cause])


def test_without_uproot_it_says_how_to_get_it(fedreco, monkeypatch):
    uproot.recreate("empty.root").close()
    Path("bare").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    Path("bare").chmod(0o755)
    monkeypatch.setenv("FEDRECO_PYTHON", str(Path("bare").absolute()))
    fedreco.refuses("import", "empty.root", "-o", "raw.h5", saying=["empty.root", "pip install uproot"])


def framed(version, *parts):
    body = b"".join(parts)
    return struct.pack(">IH", 0x40000000 + 2 + len(body), version) + body


def write_edm(path, raw, seconds=0, product="FEDRawDataCollection_source__HLT."):
    """One event, 146644:12:7."""
    awkward = needed_module("awkward")
    ids, clock = struct.pack(">2IQ", 146644, 12, 7), struct.pack(">2I", 0, seconds)
    auxiliary = framed(10) + framed(11, ids) + framed(9) + framed(11, clock) + struct.pack(">IB4i", 0, 1, 1, 9, 5, 0)
    entries = {"EventAuxiliary": auxiliary, product: b"\0", product + "present": b"\1", product + "obj": raw}
    with uproot.recreate(path) as file:
        tree = file.mktree("Events", dict.fromkeys(entries, "var * uint8"))
        tree.extend({name: awkward.unflatten(np.frombuffer(data, "u1"), [len(data)]) for name, data in entries.items()})


def object_by_object(fragments):
    slots = [fragments.get(fed, b"") for fed in range(1100)]
    objects = [framed(10, framed(8, struct.pack(">I", len(slot)), slot)) for slot in slots]
    return framed(11, framed(10), framed(8, struct.pack(">I", len(slots)), *objects))


@pytest.mark.parametrize("own, recorded, time", [(1285000000, 1500000000, 1285000000), (0, 1500000000, 1500000000)])
def test_feds_stored_object_by_object_and_the_files_own_ids(fedreco, own, recorded, time):
    fragments = {611: fragment(611), 1024: tcds_record(run=99, lumi=4, event=7, seconds=recorded)}
    write_edm("a.root", object_by_object(fragments), own)
    fedreco("import", "a.root", "-o", "raw.h5")
    assert stored_fragments("raw.h5", "ecal", 0) == [(611, fragments[611])]
    found = datasets("raw.h5")
    assert [found[f"events/{name}"][0] for name in ("run", "lumi", "event", "time")] == [146644, 12, 7, time << 32]


def test_raw_data_buffer_is_refused_by_name(fedreco):
    write_edm("a.root", b"\0", product="RawDataBuffer_rawDataCollector__LHC.")
    fedreco.refuses("import", "a.root", "-o", "raw.h5", saying=["a.root", "RawDataBuffer", "FEDRawDataCollection"])
