"""Which detector a job takes, on simulated events of Run 1."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import assert_same_bits, datasets, fragment, frd_event, stored_fragments
from recorded import as_recorded, attribute, with_maps

LINKS = """FED: 0
  LNK: 1 MOD: BPix_BpI_SEC1_LYR1_LDR2F_MOD2  ROC: 0, 7
FED: 32
  LNK: 1 MOD: FPix_BpI_D1_BLD3_PNL1_PLQ0 TYP: P4L
"""
VME_ROWS = "0 4 2 t 0 0 1 0 HB -11 4 1\n0 2 2 t 18 0 1 0 HF 30 3 1\n"
UTCA_ROWS = "0 20 1 u 0 0 0 0 HB -11 4 1\n0 22 1 u 0 0 0 0 HF 30 3 1\n"


@pytest.fixture(scope="module")
def run1(fedreco, tmp_path_factory):
    path = tmp_path_factory.mktemp("run1") / "raw.h5"
    fedreco("simulate", "--era", "run1", "--events", 6, "-o", path)
    return path


def conditions(fedreco, flag, text, *more):
    Path("table.txt").write_text(text)
    fedreco("conditions", flag, "table.txt", *more, "-o", "c.h5", "--force")
    return "-c", "c.h5", "--allow-builtin", "-o", "reco.h5", "--force"


def results(fedreco, raw, *flags):
    fedreco("run", raw, "--keep", "all", *flags, "-o", "reco.h5", "--force")
    return {name: values for name, values in datasets("reco.h5").items() if not name.startswith("events/")}


def store_as_first_release(path):
    """Rewrites a raw file whose group 'other' is empty, so that it holds the pixel FEDs."""
    with h5py.File(path, "r+") as file:
        for old, new in ("other", "empty"), ("pixel", "other"), ("empty", "pixel"):
            file.move(old, new)


def test_simulated_events_need_no_table_and_give_no_error(fedreco, run1):
    found = results(fedreco, run1)
    assert [fed for fed, _ in stored_fragments(run1, "pixel", 0)] == list(range(40))
    assert [fed for fed, _ in stored_fragments(run1, "hcal", 0)] == list(range(700, 732))
    assert all(len(found[f"{name}/errors/fed"]) == 0 for name in ("pixel", "ecal", "hcal", "daq"))
    assert len(found["pixel/vertices/z"]) > 30 and np.mean(found["pixel/tracks/n_hits"] == 3) > 0.9
    assert set(found["hcal/rechits/detid"] >> 25 & 7) == {1, 2, 3, 4}
    assert set(found["hcal/digis/flavour"]) == {4, 5, 6} and found["hcal/digis/spigot"].min() == 0
    (era,) = attribute("reco.h5", "eras")
    assert (era["era"], era["pixel_phase"], era["bunch_spacing"]) == ("run1", 0, 50)
    assert_same_bits(results(fedreco, run1, "--schedule", "teams", "--block-events", 4), found)


def test_one_job_takes_both_detectors(fedreco, run1):
    fedreco("simulate", "--events", 2, "--pileup", 5, "-o", "later.h5")
    for name, raw in ("a.raw", run1), ("b.raw", "later.h5"):
        fedreco("export", raw, "--format", "frd", "-o", name)
    fedreco("import", "a.raw", "b.raw", "--simulated", "-o", "both.h5")
    parts = [results(fedreco, raw) for raw in (run1, "later.h5")]
    both = results(fedreco, "both.h5")
    for name in "pixel/vertices/z", "hcal/rechits/energy", "ecal/rechits/energy":
        assert np.array_equal(both[name], np.concatenate([part[name] for part in parts]))
    assert [era["pixel_phase"] for era in attribute("reco.h5", "eras")] == [0, 1]


def test_a_file_of_the_first_release_needs_no_new_import(fedreco, run1):
    shutil.copy(run1, "old.h5")
    store_as_first_release("old.h5")
    assert_same_bits(results(fedreco, "old.h5", "--block-events", 4), results(fedreco, run1))


def test_low_fed_ids_of_an_hcal_local_run_are_no_pixels(fedreco):
    trigger_record = b"\x08" + fragment(1)[1:]
    Path("local.raw").write_bytes(frd_event(trigger_record + fragment(2) + fragment(3), run=180250))
    fedreco("import", "local.raw", "--assign", "other=2-3", "-o", "raw.h5")
    assert [fed for fed, _ in stored_fragments("raw.h5", "other", 0)] == [1, 2, 3]
    fedreco.refuses("run", "raw.h5", "--steps", "pixel", "-o", "reco.h5", saying=["no input has a fragment"])
    fedreco("import", "local.raw", "-o", "raw.h5", "--force")
    assert [fed for fed, _ in stored_fragments("raw.h5", "pixel", 0)] == [2, 3]


@pytest.mark.parametrize(
    "version, run, refusal",
    [
        ("16 09.02.2009", 180250, None),
        ("16 09.02.2009", 193834, "version 17"),
        ("17 29.02.2012", 193834, None),
        ("17 29.02.2012", 180250, "version 16"),
        ("17 2012-02-29", 146428, "version 16"),
        ("17 29.02.2012", 1, None),
        ("of unknown date", 193834, None),
    ],
)
def test_the_date_of_the_cabling_must_fit_the_run(fedreco, run1, version, run, refusal):
    flags = conditions(fedreco, "--pixel-cabling", f"VERSION {version}\n{LINKS}")
    job = "run", as_recorded(run1, "raw.h5", run=run), "--steps", "vertices", *flags
    fedreco.refuses(*job, saying=["c.h5", "raw.h5", f"run {run}", refusal]) if refusal else fedreco(*job)


def test_pixel_tables_of_the_other_detector_are_refused(fedreco, run1, simulated):
    early, late = as_recorded(run1, "early.h5"), as_recorded(simulated, "late.h5")
    flags = conditions(fedreco, "--pixel-cabling", LINKS)
    fedreco.refuses("run", late, *flags, saying=["cabling is of the Phase-0", "readout", "Phase-1"])
    conditions(fedreco, "--pixel-cabling", LINKS, "--era", "2017")
    fedreco.refuses("run", early, *flags, saying=["cabling is of the Phase-0", "era"])
    with_maps(fedreco, "c.h5")
    fedreco.refuses("run", early, *flags, saying=["cabling is of the Phase-1", "Phase-0"])
    conditions(fedreco, "--pixel-cabling", LINKS)
    for table in "pixel/geometry", "pixel/gains":
        with_maps(fedreco, "c.h5", "--pixel-cabling", "table.txt", tables=[table])
        fedreco.refuses("run", early, "--steps", "hits", *flags, saying=[table, "of the Phase-1 pixel detector"])


def test_the_builtin_geometry_is_a_stand_in_for_run_1_only(fedreco, run1):
    flags = conditions(fedreco, "--pixel-cabling", LINKS)
    fedreco("run", as_recorded(run1, "raw.h5"), "--steps", "hits", *flags)
    assert "pixel/geometry" in attribute("reco.h5", "stand_ins")
    job = "run", "raw.h5", "--steps", "hits", "-c", "c.h5", "-o", "other.h5"
    fedreco.refuses(*job, saying=["stand-ins for pixel/gains, pixel/geometry", "--allow-builtin"])
    as_recorded(run1, "raw.h5", run=260000)
    fedreco.refuses(*job, "--allow-builtin", saying=["--pixel-geometry"])


def test_an_hcal_map_of_other_crates_is_refused(fedreco, run1, simulated):
    early, late = as_recorded(run1, "early.h5"), as_recorded(simulated, "late.h5")
    flags = "--steps", "hcal", *conditions(fedreco, "--hcal-emap", VME_ROWS)
    fedreco.refuses("run", late, *flags, saying=["c.h5", "only VME crates", "--hcal-emap"])
    fedreco("run", early, *flags)
    for rows in UTCA_ROWS, UTCA_ROWS + VME_ROWS.splitlines()[0]:
        conditions(fedreco, "--hcal-emap", rows)
        fedreco.refuses("run", early, *flags, saying=["c.h5", "only uTCA crates", "--hcal-emap"])


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("LYR1", "LYR4", 'line 2: "BPix_BpI_SEC1_LYR4_LDR2F_MOD2" is not the name'),
        ("LDR2F", "LDR1F", 'line 2: "BPix_BpI_SEC1_LYR1_LDR1F_MOD2" is not the name'),
        ("0, 7", "0, 16", "line 2: the last ROC"),
        ("0, 7", "0", "line 2: a link's line has the form"),
        ("LNK: 1 MOD: F", "LNK: 37 MOD: F", "line 4: the link"),
        ("P4L", "P3L", "line 4: the type"),
        ("FED: 32", "FED: 0", "line 4: link 1 of FED 0 is there twice"),
        ("FED: 32", "FEE: 32", "line 3: it starts with"),
        ("FED: 0", "", "line 2: a link comes before"),
    ],
)
def test_a_bad_link_map_is_refused_with_its_line(fedreco, old, new, cause):
    Path("links.txt").write_text(LINKS.replace(old, new))
    fedreco.refuses("conditions", "--pixel-cabling", "links.txt", "-o", "c.h5", saying=["links.txt", cause])


def test_pixeltrack_gets_no_phase0_tables(fedreco, run1):
    assert "Phase-0" in fedreco("export", run1, "--format", "pixeltrack", "-o", "folder").stderr
    assert [path.name for path in Path("folder").iterdir()] == ["raw.bin"]
    with h5py.File(run1) as file:
        assert json.loads(file.attrs["source"])["era"] == "run1"
