"""The Python package, as pip installs it."""

import gzip
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT, needed_module
from daq import VERTICES, WORK_LIMIT
from formats import datasets, frd_file
from jobs import PIXEL, flip_a_stored_byte, status

uproot = needed_module("uproot")
ak = needed_module("awkward")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pip")
    shutil.copytree(ROOT / "scripts", folder / "source")
    flags = ["--no-deps", "--no-index", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *flags, folder / "source"], check=True)
    assert (folder / "site/fedreco/py.typed").exists()
    sys.path.insert(0, str(folder / "site"))
    return importlib.import_module("fedreco")


@pytest.fixture(scope="module")
def reco(fedreco, simulated, tmp_path_factory):
    path = tmp_path_factory.mktemp("reco") / "reco.h5"
    fedreco("run", simulated, "--keep", "all", "-o", path)
    return path


def with_detids(package, reco, collection, detids):
    """The records that the package makes of those ids."""
    shutil.copy(reco, "ids.h5")
    with h5py.File("ids.h5", "r+") as file:
        file[f"{collection}/detid"][: len(detids)] = detids
    with package.open("ids.h5") as output:
        return ak.flatten(output[collection])[: len(detids)].to_numpy().view(np.recarray)


def test_every_collection_by_event_range(package, reco):
    stored = datasets(reco)
    with package.open(reco) as output:
        assert len(output) == 70 and output["events"].event.tolist() == list(range(1, 71))
        assert {f"{name}/offsets" for name in output.collections} == {name for name in stored if "offsets" in name}
        for name in output.collections:
            offsets = stored[f"{name}/offsets"]
            some = output.array(name, 3, -60)
            assert ak.num(some).tolist() == np.diff(offsets[3:11]).tolist()
            for column in (path.rpartition("/")[2] for path in stored if path.startswith(f"{name}/")):
                if column != "offsets":
                    expected = stored[f"{name}/{column}"][offsets[3] : offsets[10]]
                    assert np.array_equal(ak.to_numpy(ak.flatten(some[column])), expected), (name, column)
            assert len(output.array(name, 90)) == len(output.array(name, 9, 2)) == 0
        pieces = list(output.iterate("hcal/samples"))
        assert len(pieces) > 1 and np.array_equal(ak.flatten(ak.concatenate(pieces).adc), stored["hcal/samples/adc"])
        hits = output.array("ecal/rechits", 0, 1)[0]
        assert np.allclose(hits.et, hits.energy * np.sin(2 * np.arctan(np.exp(-hits.eta))), atol=1e-6)


def test_crystals_against_the_published_geometry(package, reco, data):
    detids, eta, phi, _ = np.loadtxt(data / "ecal/detid_geom.dat.gz", unpack=True)
    found = with_detids(package, reco, "ecal/rechits", detids)
    assert np.abs(found.eta - eta)[:61200].max() < 0.02
    assert np.abs(found.eta - eta).max() < 0.05
    assert np.abs((found.phi - phi + np.pi) % (2 * np.pi) - np.pi).max() < 0.04
    table = np.loadtxt(data / "ecal/expected_geometry.csv.gz", delimiter=",", skiprows=1, usecols=(1, 2, 3, 4))
    found = with_detids(package, reco, "ecal/rechits", table[:, 0])
    assert np.array_equal(found.ieta + found.ix, table[:, 1]) and np.array_equal(found.iphi + found.iy, table[:, 2])
    assert np.array_equal(found.side * (found.subdet == 2), table[:, 3])


def test_cells_against_the_published_map(package, reco, data):
    rows = [line.split() for line in gzip.open(data / "hcal/emap_2025.txt.gz", "rt") if not line.startswith("#")]
    rows = [row for row in rows if row and row[8] in ("HB", "HE", "HO", "HF")]
    found = with_detids(package, reco, "hcal/digis", [int(row[0], 16) for row in rows])
    assert [" HB HE HO HF".split(" ")[number] for number in found.subdet.tolist()] == [row[8] for row in rows]
    indices = np.column_stack([found.ieta, found.iphi, found.depth])
    assert indices.tolist() == [list(map(int, row[9:12])) for row in rows]


def test_hcal_directions(package, reco):
    # HB (1, 1), HE (-21, 3), HF (41, 71), and a channel that is not in the map.
    found = with_detids(package, reco, "hcal/digis", [0x43180401, 0x45105403, 0x4918A447, 0])
    assert np.allclose(found.eta, [0.0435, -1.785, 5.04, np.nan], equal_nan=True)
    assert np.allclose(np.degrees(found.phi), [2.5, 15, 0, np.nan], atol=1e-4, equal_nan=True)


@pytest.mark.parametrize("era, barrel_radii", [([], [2.9, 6.8, 10.9, 16]), (["--era", "run1"], [4.4, 7.3, 10.2])])
def test_layers_follow_the_detector(fedreco, package, era, barrel_radii):
    fedreco("simulate", *era, "--events", 2, "-o", "raw.h5")
    fedreco("run", "raw.h5", "--steps", "hits", "-o", "reco.h5")
    with package.open("reco.h5") as output:
        hits = ak.flatten(output["pixel/hits"]).to_numpy().view(np.recarray)
    barrel = len(barrel_radii)
    radii = [np.hypot(hits.x, hits.y)[hits.layer == layer].mean() for layer in range(barrel)]
    assert np.allclose(radii, barrel_radii, atol=0.2)
    disks = [np.sign(np.unique(np.fix(hits.z[hits.layer == n] / 28))).tolist() for n in np.unique(hits.layer)[barrel:]]
    assert disks == [[1]] * (barrel - 1) + [[-1]] * (barrel - 1)


def test_root_file(package, reco):
    with package.open(reco) as output:
        output.to_root("all.root", stop=5)
        output.to_root("none.root", ["pixel/tracks"], 99)
        tree = uproot.open("all.root")["Events"]
        assert tree.classname == "TTree" and tree["event"].array().tolist() == [1, 2, 3, 4, 5]
        assert tree["ecal_rechits_et"].array().tolist() == output.array("ecal/rechits", 0, 5).et.tolist()
        assert tree["pixel_tracks_hits2"].array().tolist() == output.array("pixel/tracks", 0, 5).hits[..., 2].tolist()
        assert uproot.open("none.root")["Events"].num_entries == 0
        with pytest.raises(FileExistsError):
            output.to_root("all.root")
        with pytest.raises(FileExistsError):
            output.to_root(reco, force=True)


def test_bad_files_are_named(package, reco, simulated):
    for path, cause in (simulated, "fedreco-raw"), ("absent.h5", "no such file"), (ROOT / "README.md", "HDF5"):
        with pytest.raises(package.InputError, match=cause):
            package.open(path)
    shutil.copy(reco, "bad.h5")
    flip_a_stored_byte("bad.h5", "ecal/rechits/energy", 0)
    with h5py.File("bad.h5", "r+") as file:
        file["pixel/hits/offsets"][4] = 1
    with package.open("bad.h5") as output:
        for name, cause in ("ecal/rechits", "rechits/energy"), ("pixel/hits", "backwards"), ("muons", "no muons"):
            with pytest.raises(package.InputError, match=f"bad.h5.*{cause}"):
                output.array(name)


@pytest.mark.parametrize("source, events", [(1, (4, 6)), (6, (2, 4))], ids=["first", "last"])
def test_bad_offset_at_an_end_of_the_range_gives_no_other_events_rows(package, reco, source, events):
    shutil.copy(reco, "bad.h5")
    with h5py.File("bad.h5", "r+") as file:
        file["pixel/hits/offsets"][4] = file["pixel/hits/offsets"][source]
    with package.open("bad.h5") as output, pytest.raises(package.InputError, match="bad.h5.*backwards"):
        output.array("pixel/hits", *events)


@pytest.mark.parametrize("options", [{}, {"locking": False}, {"mode": "r+"}])
def test_file_that_h5py_has_open(package, reco, options):
    shutil.copy(reco, "reco.h5")
    with h5py.File("reco.h5", **options) as file, package.open("reco.h5") as output:
        assert output["events"].event.tolist() == file["events/event"][:].tolist()
    with package.open("reco.h5") as output, h5py.File("reco.h5", **options) as file:
        assert len(output) == len(file["events/event"])


def test_folder_reads_as_its_merged_file(fedreco, package, daq):
    daq.write_four()
    daq.write(4, 4, folder=os.fsdecode(b"daq/sub\xff"))
    Path("daq/run000007_ls0002_index000009.raw").write_bytes(frd_file([]))
    fedreco("import", "--simulated", "daq", "-o", "raw/")
    fedreco("run", "raw", *VERTICES, "-o", "reco/")
    fedreco("merge", "reco", "-o", "reco/all.h5")
    with package.open("reco") as folder, package.open("reco/all.h5") as merged:
        assert len(folder) == len(merged) == 10 and folder.collections == merged.collections and folder.notices == []
        for name in "events", "pixel/hits":
            for start, stop in (None, None), (1, 7), (4, 6), (3, 3), (10, None):
                assert folder.array(name, start, stop).tolist() == merged.array(name, start, stop).tolist()
            assert ak.concatenate(list(folder.iterate(name, 1))).tolist() == merged.array(name, 1).tolist()
        assert json.loads(folder.provenance["inputs"]) == json.loads(merged.provenance["inputs"])
        folder.to_root("all.root")
        with pytest.raises(FileExistsError):
            folder.to_root("reco/all.h5", force=True)
    assert uproot.open("all.root")["Events"].num_entries == 10
    assert len(package.open(os.fsdecode(b"reco/sub\xff"))) == 2
    os.remove("reco/run000007_ls0001_index000000.h5")
    with pytest.warns(package.IncompleteWarning):
        assert len(package.open("reco", partial=True)) == status(fedreco, "reco")["events"]["done"] == 8


@pytest.mark.parametrize("fault", ["pending", "not imported", "conditions", "settings", "cut", "input"])
def test_folder_that_status_calls_unfinished_needs_partial(fedreco, package, daq, fault):
    last = daq.write_four()[3]
    imports = ["import", "--simulated", "daq", "-o", "raw/", "--force"]
    fedreco(*imports, *["--shard", "0/2"] * (fault == "not imported"))
    fedreco("conditions", "-o", "c.h5", "--pixel-thresholds", "9000,9000")
    job = ["run", "raw", *PIXEL, "-o", "reco/", "--force"]
    first = {"pending": ["--shard", "0/2"], "cut": ["--max-events", 7]}
    fedreco(*job, *first.get(fault, []), code=3 * (fault == "not imported"))
    if fault in ("conditions", "settings", "cut"):
        fedreco(*job, "--shard", "0/2", *{"conditions": ["-c", "c.h5"], "settings": ["--no-crc"], "cut": []}[fault])
    if fault == "input":
        last.write_bytes(daq.content(7, 3, [5]))
        fedreco(*imports)
    with pytest.raises(package.InputError, match="not finished.*partial=True"):
        package.open("reco")
    with pytest.warns(package.IncompleteWarning, match="pending or have failed"):
        assert 0 < len(package.open("reco", partial=True)) == status(fedreco, "reco")["events"]["done"] < 8
    fedreco("merge", "reco", "--partial", "-o", "some.h5")
    with pytest.warns(package.IncompleteWarning, match="pending or have failed"):
        package.open("some.h5")
    if fault in ("conditions", "settings"):
        shutil.rmtree("reco/.fedreco")
        with pytest.raises(package.InputError, match="cannot be joined"):
            package.open("reco", partial=True)


@pytest.mark.parametrize("output", ["reco.h5", "reco/"])
def test_events_given_up_are_shown(fedreco, package, daq, output):
    daq.write(1, 0)
    daq.write(2, 1, busy=[10])
    fedreco("import", "--simulated", "daq", "-o", "raw/")
    Path("job.toml").write_text(WORK_LIMIT)
    fedreco("run", "raw", *VERTICES, "--config", "job.toml", "-o", output, code=3)
    with pytest.warns(package.IncompleteWarning, match=r"1 events were given up.*tracking.max_tests \(now 3000\)"):
        opened = package.open(output)
    assert opened.given_up == 1 and len(opened.notices) == 1


def test_skim(package, fedreco, simulated, reco):
    with package.open(reco) as whole:
        hits, vertices = whole["ecal/rechits"], whole["pixel/vertices"]
        assert whole.selected.all() and whole.cuts == whole.selections == []
    selected = (ak.num(vertices) > 6).to_numpy()
    assert 0 < selected.sum() < 70
    options = ["--keep", "objects,ecal/rechits:detid+energy,ecal/clusters:seed", "--cut", "ecal/rechits.energy>1"]
    fedreco("run", simulated, *options, "--select", "count(pixel/vertices)>6", "-o", "skim/")
    with package.open("skim") as skim:
        assert skim.selected.tolist() == selected.tolist() and not skim.notices
        assert (skim.cuts, skim.selections) == (["ecal/rechits.energy > 1"], ["count(pixel/vertices) > 6"])
        assert skim["ecal/rechits"][selected].et.tolist() == hits[hits.energy > 1][selected].et.tolist()
        assert "ieta" in skim["ecal/clusters"].fields and "eta" not in skim["ecal/clusters"].fields
        skim.to_root("skim.root")
    assert uproot.open("skim.root")["Events/ncalo_sums"].array().tolist() == selected.tolist()

    fedreco("run", simulated, *PIXEL, "--pick", "1:1:2,1:1:5", "-o", "picked/")
    with package.open("picked") as picked:
        assert picked["events"].event.tolist() == [2, 5] and picked.provenance["pick"] == "1:1:2,1:1:5"
