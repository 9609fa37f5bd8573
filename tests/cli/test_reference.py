"""Against CMS's data, and results that other programs computed from it."""
import json

import numpy as np
import pytest
from formats import assert_same_bits, datasets, errors


@pytest.fixture
def conditions(fedreco, data):
    fedreco(
        "conditions",
        "-o",
        "cond.h5",
        "--pixel-cabling",
        data / "pixel/cabling.csv",
        "--pixel-gains",
        data / "pixel/gain.bin",
    )
    return "cond.h5"


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=np.int64)


@pytest.mark.parametrize("ranks", [None, 2])
def test_cms_event_gives_the_expected_rows(fedreco, data, conditions, ranks):
    fedreco("import", data / "pixel/raw.bin", "-o", "raw.h5")
    result = fedreco(
        "run", "raw.h5", "-c", conditions, "--steps", "pixel", "--keep", "all", "-o", "reco.h5", ranks=ranks
    )
    assert "warning" not in result.stderr
    found = datasets("reco.h5")
    digis, clusters = table(data / "pixel/expected_digis.csv.gz"), table(data / "pixel/expected_clusters.csv.gz")
    assert (len(digis), len(clusters)) == (36284, 9593)
    for column in "module row col adc electrons".split():
        assert np.array_equal(found[f"pixel/digis/{column}"], digis[column]), column
    for column in "module size charge min_row max_row min_col max_col".split():
        assert np.array_equal(found[f"pixel/clusters/{column}"], clusters[column]), column
    labels, first_digis = np.unique(found["pixel/digis/cluster"], return_index=True)
    assert np.array_equal(labels, np.arange(-1, 9593))
    assert np.array_equal(digis["row"][first_digis[1:]], clusters["first_row"])
    assert np.array_equal(digis["col"][first_digis[1:]], clusters["first_col"])
    assert np.array_equal(found["pixel/modules/module"], np.unique(digis["module"]))
    assert errors("reco.h5", "pixel/errors") == errors("reco.h5", "daq/errors") == []


@pytest.mark.parametrize("ranks", [None, 2])
def test_timing_set_gives_the_expected_totals(fedreco, data, conditions, ranks):
    fedreco("import", data / "pixel/raw_readout_order.bin", "-o", "raw.h5")
    fedreco("run", "raw.h5", "-c", conditions, "--keep", "all", "--block-events", 3, "-o", "reco.h5", ranks=ranks)
    found, expected = datasets("reco.h5"), table(data / "pixel/expected_readout_order.csv")
    offsets = found["pixel/clusters/offsets"]
    assert np.array_equal(np.diff(found["pixel/digis/offsets"]), expected["digis"])
    assert np.array_equal(np.diff(offsets), expected["clusters"])
    assert np.array_equal(np.add.reduceat(found["pixel/clusters/size"], offsets[:-1]), expected["sum_size"])
    assert np.array_equal(np.add.reduceat(found["pixel/clusters/charge"], offsets[:-1]), expected["sum_charge"])


def test_every_real_file_imports_and_exports_unchanged(fedreco, data, tmp_path):
    files = sorted(data.glob("real/*/*.raw"))
    assert len(files) >= 8
    for file in files:
        fedreco("import", file, "-o", "raw.h5", "--force")
        fedreco("export", "raw.h5", "--format", "frd", "-o", "again.raw", "--force")
        assert (tmp_path / "again.raw").read_bytes() == file.read_bytes(), file
        expected = json.loads((file.parent / "expected.json").read_text())
        summary = fedreco.inspect("raw.h5")
        assert summary["events"] == expected["events"] and summary["errors"] == []
        fragments = sum(about["rows"] for name, about in summary["collections"].items() if name.endswith("/fragments"))
        assert fragments == expected["totals"]["feds.count"]


def test_tcds_record_names_the_event(fedreco, data):
    fedreco("import", *data.glob("real/tcds2017/*.raw"), "-o", "raw.h5")
    found = datasets("raw.h5")
    assert [int(found[f"events/{name}"][0]) for name in "run lumi event bx orbit time".split()] == [
        302403,
        6,
        112245,
        3490,
        1403708,
        1504693699 << 32 | 951296,
    ]


def test_event_of_2011_has_one_bad_crc(fedreco, data):
    fedreco("import", *data.glob("real/pp2011_whole_event/*.raw"), "-o", "raw.h5")
    fedreco.refuses("run", "raw.h5", "--steps", "pixel,daq", "-o", "reco.h5", saying=["--pixel-cabling"])
    fedreco("run", "raw.h5", "--steps", "daq", "-o", "reco.h5")
    assert errors("reco.h5", "daq/errors") == [(0, 1023, 1)]


def test_binary_and_csv_cabling_are_the_same_table(fedreco, data, conditions):
    fedreco(
        "conditions",
        "-o",
        "bin.h5",
        "--pixel-cabling",
        data / "pixel/cablingMap.bin",
        "--pixel-gains",
        data / "pixel/gain.bin",
    )
    assert_same_bits(datasets("bin.h5"), datasets(conditions))


def test_export_writes_the_peers_files_byte_for_byte(fedreco, data, conditions, tmp_path):
    fedreco("import", data / "pixel/raw.bin", "-o", "raw.h5")
    fedreco("export", "raw.h5", "-c", conditions, "--format", "pixeltrack", "-o", "peer")
    for name in "raw.bin", "fedIds.bin", "cablingMap.bin", "gain.bin":
        assert (tmp_path / "peer" / name).read_bytes() == (data / "pixel" / name).read_bytes(), name
