"""The Phase-0 pixels and the VME HCAL, on CMS's data."""

import csv
import gzip
import shutil

import h5py
import numpy as np
import pytest
from formats import assert_same_bits, datasets, errors
from recorded import attribute, by_event

LARGE_VERTICES = np.array([-7.643, -4.075, -0.492, 6.799, 9.959])
BEAM = "0.073,0.041,0"
TRIGGER = 4


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(csv.DictReader(file))


def column(table, name, kind=int):
    return np.array([kind(row[name]) for row in table])


def detid(row):
    ieta, subdet = int(row["ieta"]), ["HB", "HE", "HO", "HF"].index(row["subdet"]) + 1
    return 0x41000000 | subdet << 25 | int(row["depth"]) << 20 | (ieta > 0) << 19 | abs(ieta) << 10 | int(row["iphi"])


def reconstruct(fedreco, data, sample, *tables, steps="all"):
    fedreco("import", *data.glob(f"real/{sample}/*.raw"), "-o", "raw.h5", "--force")
    maps = "--pixel-cabling", data / "run1/pixelToLNK_v16.txt.gz", "--hcal-emap", data / "run1/hcal_emap_2011.txt.gz"
    fedreco("conditions", *maps, *tables, "-o", "c.h5", "--force")
    fedreco("run", "raw.h5", "-c", "c.h5", "--steps", steps, "--keep", "all", "--allow-builtin", "-o", "reco.h5")
    return lambda collection: by_event("reco.h5", collection + "/")[0]


def pixel_detids(data):
    return column(rows(data / "run1/pixel_modules_design.csv.gz"), "detid")


def hcal_digis(found):
    """A dictionary for each digi, with its samples as text."""
    digis, samples = found("hcal/digis"), found("hcal/samples")
    for values in zip(*digis.values()):
        digi = dict(zip(digis, map(int, values)))
        own = slice(digi["first_sample"], digi["first_sample"] + digi["n_samples"])
        texts = {"adc": samples["adc"], "capid": samples["capid"], "fine_grain": samples["word"] >> 8 & 1}
        yield digi | {name: " ".join(map(str, values[own])) for name, values in texts.items()}


def test_pixels_of_2011(fedreco, data):
    aligned = data / "run1/pixel_modules_aligned.csv.gz"
    found = reconstruct(fedreco, data, "pp2011_whole_event", "--pixel-geometry", aligned, steps="hits")
    digis, expected = found("pixel/digis"), rows(data / "run1/pp2011_pixel_digis.csv.gz")
    ours = zip(pixel_detids(data)[digis["module"]], *(digis[name] for name in ("row", "col", "adc", "cluster")))
    assert len(expected) == 12059
    assert sorted(ours) == sorted(zip(*(column(expected, name) for name in ("detid", "row", "col", "adc", "cluster"))))
    assert errors("reco.h5", "pixel/errors") == [(0, 35, 37)] and found("pixel/errors")["word"] == [0x4672002F]

    expected = rows(data / "run1/pp2011_pixel_clusters.csv.gz")
    assert len(expected) == 3305
    for name, values in found("pixel/clusters").items():
        assert np.array_equal(values, column(expected, name)), name
    for ours, theirs in ("x_local", "local_x"), ("y_local", "local_y"), "xx", "yy", "zz":
        assert np.abs(found("pixel/hits")[ours] - column(expected, theirs, float)).max() < 1e-4


@pytest.mark.parametrize("is_aligned, beam, window", [(True, BEAM, 0.05), (False, BEAM, 0.08), (False, "0,0,0", 0.08)])
def test_vertices_of_2011(fedreco, data, is_aligned, beam, window):
    geometry = ["--pixel-geometry", data / "run1/pixel_modules_aligned.csv.gz"] * is_aligned
    found = reconstruct(fedreco, data, "pp2011_whole_event", *geometry, "--beam-spot", beam, steps="vertices")
    z = found("pixel/vertices")["z"]
    assert np.sum(np.abs(z[:, np.newaxis] - LARGE_VERTICES).min(axis=0) < window) >= 4 and len(z) <= 12
    assert ("pixel/geometry" in attribute("reco.h5", "stand_ins")) != is_aligned


def test_hcal_of_2011(fedreco, data):
    tables = {"pedestals": "pedestals_adc", "gains": "gains", "respcorrs": "respcorrs", "qie": "qiedata"}
    flags = [word for flag, name in tables.items() for word in (f"--hcal-{flag}", data / f"hcal/run1_{name}.txt.gz")]
    found = reconstruct(fedreco, data, "pp2011_whole_event", *flags, steps="hcal")
    hits, expected = found("hcal/rechits"), rows(data / "run1/pp2011_hcal_hits.csv.gz")
    assert len(expected) == 1914 and hits["detid"].tolist() == list(map(detid, expected))
    assert np.abs(hits["energy"] / column(expected, "energy", float) - 1).max() < 0.004
    assert np.abs(hits["time"] - column(expected, "time", float)).max() < 0.001
    # Eight trigger channels of the ZDC are in no map.
    assert errors("reco.h5", "hcal/errors") == [(0, 722, 13)] * 2 and sum(found("hcal/errors")["word"] & 0xFFFF) == 8

    primitives = [digi for digi in hcal_digis(found) if digi["flavour"] == TRIGGER]
    expected = rows(data / "run1/pp2011_hcal_trigger.csv")
    assert len(primitives) == len(expected) == 487
    for digi, row in zip(primitives, expected):
        ours = [digi[name] for name in ("fed", "spigot", "fiber", "channel", "soi", "adc", "fine_grain")]
        assert list(map(str, ours)) == [row[name] for name in "fed spigot site channel soi et fine_grain".split()]
        ieta, iphi = int(row["ieta"] or 0), int(row["iphi"] or 0)
        assert digi["detid"] == (ieta and 0x4A000000 | (ieta > 0) << 13 | abs(ieta) << 7 | iphi)


def test_simulation_of_2014(fedreco, data):
    found = reconstruct(fedreco, data, "sim2014_single_muon", steps="hits,hcal")
    digis, expected = found("pixel/digis"), rows(data / "run1/sim2014_pixel_digis.csv")
    modules = pixel_detids(data)[digis["module"]].tolist()
    places = zip(modules, digis["row"].tolist(), digis["col"].tolist(), digis["adc"].tolist())
    ours = dict(zip(places, digis["cluster"].tolist()))
    theirs = {tuple(int(row[name]) for name in ("detid", "row", "col", "adc")): row for row in expected}
    assert theirs.keys() == ours.keys()
    pairs = {(cluster, theirs[place]["cluster"]) for place, cluster in ours.items()}
    assert len(pairs) == len(dict(pairs)) == len({stored for _, stored in pairs}) == len(found("pixel/hits")["x"])
    for place, cluster in ours.items():
        for axis in "xy":
            crossing = float(theirs[place][f"true_local_{axis}"])
            assert abs(found("pixel/hits")[f"{axis}_local"][cluster] - crossing) < 35e-4

    stored = {detid(row): row["adc"] for row in rows(data / "run1/sim2014_hcal_digis.csv.gz")}
    cells = {digi["detid"]: digi["adc"] for digi in hcal_digis(found) if digi["detid"] >> 25 in (0x21, 0x22, 0x24)}
    assert len(stored) == 457 and cells == stored


def test_format_6_of_a_test_stand(fedreco, data):
    fedreco("import", *data.glob("real/teststand2015_qie10_run2002/*.raw"), "-o", "raw.h5")
    fedreco("run", "raw.h5", "--keep", "hcal/digis,hcal/samples", "-o", "reco.h5")
    assert attribute("reco.h5", "left_out") == []
    digis = hcal_digis(lambda name: by_event("reco.h5", name + "/")[0])
    ours = [
        (digi["fed"], digi["spigot"], digi["fiber"], digi["channel"], int(digi["capid"][0]), digi["adc"])
        for digi in digis
        if digi["error_bits"] == 0
    ]
    names = "fed spigot fibre channel first_capid".split()
    expected = rows(data / "run1/teststand2015_format6.csv")
    assert len(expected) == 24 and ours == [(*(int(row[name]) for name in names), row["adc"]) for row in expected]


def test_the_2011_event_as_the_first_release_stored_it(fedreco, data):
    reconstruct(fedreco, data, "pp2011_whole_event", steps="vertices,daq")
    fedreco("import", *data.glob("real/pp2011_whole_event/*.raw"), "--assign", "other=0-39", "-o", "assigned.h5")
    job = "-c", "c.h5", "--steps", "vertices,daq", "--keep", "all", "--allow-builtin", "-o", "other.h5"
    fedreco.refuses("run", "assigned.h5", *job, saying=["no input has a fragment"])
    with h5py.File(shutil.copy("assigned.h5", "old.h5"), "r+") as file:
        file.attrs["source"] = np.bytes_('{"files": [], "settings": {"run": 1, "assign": {}}}')
    fedreco("run", "old.h5", *job)
    assert_same_bits(datasets("other.h5"), datasets("reco.h5"))


@pytest.mark.parametrize(
    "flag, table, cause",
    [
        ("--pixel-cabling", "run1/pixelToLNK_v17.txt.gz", "dated 2012-02-29"),
        ("--pixel-cabling", "pixel/cablingMap.bin", "Phase-1"),
        ("--pixel-gains", "pixel/gain.bin", "Phase-1"),
        ("--pixel-geometry", "geometry/cpefast.bin", "Phase-1"),
        ("--hcal-emap", "hcal/emap_2016.txt.gz", "uTCA"),
        ("--hcal-emap", "hcal/emap_2025.txt.gz", "uTCA"),
    ],
)
def test_later_tables_are_refused_for_2011(fedreco, data, flag, table, cause):
    reconstruct(fedreco, data, "pp2011_whole_event", steps="pixel")
    fedreco("conditions", "--base", "c.h5", flag, data / table, "-o", "later.h5")
    fedreco.refuses("run", "raw.h5", "-c", "later.h5", "--allow-builtin", "-o", "x.h5", saying=["later.h5", cause])
