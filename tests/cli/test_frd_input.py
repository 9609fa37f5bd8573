"""`run` on FRD files must give what `import` followed by `run` gives."""
import json
import shutil
from pathlib import Path

import pytest
from daq import cut_short
from formats import assert_same_bits, datasets, fragment, frd_event, frd_file, raw_bin, stored_fragments, tcds_record
from jobs import PIXEL, events_computed, flip_a_byte, lumis, status


def assert_same_as_imported(fedreco, files, *options, reading=(), ranks=None):
    fedreco("import", *files, *reading, "-o", "imported.h5", "--force")
    fedreco("run", "imported.h5", *options, "-o", "expected.h5", "--force")
    fedreco("run", *files, *reading, *options, "-o", "direct.h5", "--force", "--block-events", 2, ranks=ranks)
    found = datasets("direct.h5")
    assert_same_bits(found, datasets("expected.h5"))
    one, other = (fedreco.inspect(name)["provenance"] for name in ("direct.h5", "expected.h5"))
    assert all(one[name] == other[name] for name in ("eras", "stand_ins", "left_out", "conditions"))
    return found


@pytest.mark.parametrize("era,ranks", [([], 2), (["--era", "run1"], None)], ids=["run3", "run1"])
def test_simulated_events(fedreco, era, ranks):
    fedreco("simulate", "--events", 5, "--pileup", 4, *era, "-o", "raw.h5")
    fedreco("export", "raw.h5", "--format", "frd", "-o", "run.raw")
    found = assert_same_as_imported(fedreco, ["run.raw"], "--keep", "all", reading=["--simulated"], ranks=ranks)
    assert found["pixel/tracks/pt"].size and found["hcal/clusters/energy"].size
    assert json.loads(fedreco("bench", "run.raw", "--simulated", "--seconds", 0, "--json").stdout)["events_loaded"] == 5
    fedreco.refuses("run", "run.raw", "--steps", "hits", "-o", "x.h5", saying=["invented", "--simulated"])


@pytest.mark.parametrize("header,version", [(0, 3), (1, 4), (2, 5), (2, 6)])
def test_damaged_events_and_ids_from_the_tcds_record(fedreco, simulated, header, version):
    pixels = [data for _, data in stored_fragments(simulated, "pixel", 0)[:6]]
    events = [
        frd_event(b"".join([*pixels[::-1], tcds_record(event=77, seconds=1_700_000_000)]), version),
        frd_event(b"".join([tcds_record(lumi=5), *pixels, pixels[0]]), version, checksum_error=1),
        frd_event(b"".join([b"rubbish!", *pixels, tcds_record(), tcds_record(1025)]), version, event=3),
        frd_event(b"", version, event=4),
        frd_event(b"".join([fragment(50), *pixels, fragment(3)]), version, event=5),
    ]
    Path("a.raw").write_bytes(frd_file(events, header))
    Path("b").write_bytes(frd_file(events[:2], header))
    Path("empty.raw").write_bytes(frd_file([], header))
    reading = "--simulated", "--assign", "other=0-39,1200"
    found = assert_same_as_imported(fedreco, ["a.raw", "empty.raw", "b"], *PIXEL, "--keep", "all", reading=reading)
    assert found["events/event"].tolist() == [77, 1, 3, 4, 5, 77, 1] and {5, 7, 8, 9} <= set(found["daq/errors/type"])


def test_campaign_of_a_folder_with_a_bad_file(fedreco, daq):
    files = daq.write_four()
    whole = cut_short(files[1])
    job = ["run", "daq", "--simulated", *PIXEL, "-o", "reco/"]
    fedreco.refuses(*job, saying=[files[1], "truncated"])
    fedreco(*job, "--skip-bad-files", code=3, ranks=2)
    assert status(fedreco, "reco")["files"] == {"done": 3, "pending": 0, "failed": 1}
    assert lumis(fedreco, "reco") == {"7": [[1, 1], [3, 3]]}
    files[1].write_bytes(whole)
    fedreco(*job, "--metrics", "metrics.json")
    assert events_computed() == 2 and lumis(fedreco, "reco") == {"7": [[1, 3]]}
    fedreco("merge", "reco", "-o", "merged.h5")
    assert_same_bits(datasets("merged.h5"), assert_same_as_imported(fedreco, ["daq"], *PIXEL, reading=["--simulated"]))

    files[0].write_bytes(daq.content(7, 1, (8, 9)))
    assert status(fedreco, "reco")["files"]["pending"] == 1


def test_folder_with_both_kinds_stands_for_its_raw_files(fedreco, daq):
    files = daq.write_four()
    fedreco("import", files[0], "--simulated", "-o", "daq/first.h5")
    assert "2 events in" in fedreco("run", "daq", *PIXEL, "-o", "reco.h5").stdout


def test_stopped_job_resumes_only_with_the_same_events_and_flags(fedreco, daq):
    Path("a.raw").write_bytes(daq.content(7, 1, range(40)))
    shutil.copy("a.raw", "copy.raw")
    options = ["--simulated", *PIXEL, "-o", "reco.h5"]
    fedreco("run", "a.raw", *options, "--time-limit", 0, "--block-events", 1, "--streams", 1, code=75)
    pending = status(fedreco, "reco.h5")["events"]["pending"]
    fedreco.refuses("run", "a.raw", *options, "--assign", "other=1200", saying=["frd.assign"])
    flip_a_byte("a.raw", 100)
    fedreco.refuses("run", "a.raw", *options, saying=["a.raw was edited"])
    fedreco("run", "copy.raw", *options, "--metrics", "metrics.json")
    assert 0 < events_computed() == pending < 40


def test_other_containers_are_sent_to_import(fedreco):
    Path("raw.bin").write_bytes(raw_bin([[(1200, fragment(1200))]]))
    Path("RAW.root").write_bytes(b"root" + bytes(100))
    for name in "raw.bin", "RAW.root":
        fedreco.refuses("run", name, "-o", "reco.h5", saying=[name, "fedreco import"])
