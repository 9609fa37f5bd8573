import gzip
import shutil
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import assert_same_bits, datasets

COLUMNS = "fed link roc detid roc_in_module module bad".split()


@pytest.fixture(scope="module")
def peer(fedreco, simulated, tmp_path_factory):
    """The built-in detector's tables as files that come from outside."""
    folder = tmp_path_factory.mktemp("peer")
    fedreco("export", simulated, "--format", "pixeltrack", "-o", folder)
    fedreco("conditions", "-o", folder / "builtin.h5")
    tables = datasets(folder / "builtin.h5")
    rows = np.column_stack([tables[f"pixel/cabling/0/{name}"] for name in COLUMNS])
    np.savetxt(folder / "cabling.csv", rows[::-1], fmt="%d", delimiter=",", header=",".join(COLUMNS), comments="")
    return folder


def test_gzipped_tables(fedreco, peer):
    for name in "cabling.csv", "gain.bin":
        Path(name).write_bytes(gzip.compress((peer / name).read_bytes(), 1))
    fedreco("conditions", "-o", "c.h5", "--pixel-cabling", "cabling.csv", "--pixel-gains", "gain.bin")
    assert_same_bits(datasets("c.h5"), datasets(peer / "builtin.h5"))


@pytest.mark.parametrize("flag,name", [("--pixel-cabling", "cablingMap.bin"), ("--pixel-gains", "gain.bin")])
def test_truncated_foreign_and_missing_tables(fedreco, peer, flag, name):
    whole = (peer / name).read_bytes()
    for content, cause in (
        (whole[:-1], "truncated"),
        (gzip.compress(whole, 1)[:-30], "truncated"),
        (b"hello" * 9000, "no "),
    ):
        Path("table").write_bytes(content)
        fedreco.refuses("conditions", "-o", "c.h5", flag, "table", saying=["table: ", cause])
    fedreco.refuses("conditions", "-o", "c.h5", flag, "absent", saying=["absent", "No such file"])


def test_partial_cabling_gets_a_warning_and_its_gaps_error_records(fedreco, simulated, peer):
    lines = (peer / "cabling.csv").read_text().splitlines()
    Path("part.csv").write_text("\n".join(line for line in lines if not line.startswith("1200,")))
    assert "of the 29696 ROCs" in fedreco("conditions", "-o", "c.h5", "--pixel-cabling", "part.csv").stderr
    fedreco("run", simulated, "-c", "c.h5", "-o", "reco.h5")
    [error] = fedreco.inspect("reco.h5")["errors"]
    assert (error["type"], error["name"], list(error["by_fed"])) == (35, "bad_link", ["1200"])


def test_run3_form_has_no_vcal_factors_and_one_threshold(fedreco, simulated, peer):
    table = bytearray((peer / "gain.bin").read_bytes())
    struct.pack_into("<6f", table, 24008, 10, 10, 30, 30, 0, 0)  # Pedestal 10 and gain 30 everywhere.
    Path("gain.bin").write_bytes(table)
    fedreco("conditions", "-o", "c.h5", "--pixel-gains", "gain.bin", "--pixel-gain-form", "run3")
    fedreco("run", simulated, "-c", "c.h5", "--keep", "all", "-o", "reco.h5")
    found = datasets("reco.h5")
    assert np.array_equal(
        found["pixel/digis/electrons"], np.maximum(100, (found["pixel/digis/adc"].astype(int) - 10) * 30)
    )
    assert 4000 <= found["pixel/clusters/charge"][found["pixel/clusters/module"] < 96].min() < 4100


@pytest.mark.parametrize("ranks", [None, 2])
def test_each_event_gets_the_tables_of_its_run_and_lumi_section(fedreco, simulated, ranks):
    shutil.copy(simulated, "mixed.h5")
    runs, lumis = np.arange(70) // 5 % 3 + 5, np.arange(70) % 5 + 1
    with h5py.File("mixed.h5", "r+") as file:
        file["events/run"][:], file["events/lumi"][:] = runs, lumis
    fedreco("conditions", "-o", "c.h5", "--runs", "5-6")
    fedreco.refuses("run", "mixed.h5", "-c", "c.h5", "-o", "reco.h5", saying=["c.h5", "run 7"], ranks=ranks)

    fedreco("conditions", "-o", "all.h5")
    fedreco(
        "conditions",
        "-o",
        "c.h5",
        "--force",
        "--base",
        "all.h5",
        "--runs",
        "6:3-7:1",
        "--pixel-thresholds",
        "50000,50000",
    )
    limited = [(table["table"], table["runs"]) for table in fedreco.inspect("c.h5")["tables"] if table["runs"] != "0-"]
    assert limited == [("pixel/thresholds", "6:3-7:1")]
    fedreco("run", "mixed.h5", "-c", "c.h5", "-o", "reco.h5", ranks=ranks)
    found = datasets("reco.h5")
    least = np.minimum.reduceat(found["pixel/clusters/charge"], found["pixel/clusters/offsets"][:-1])
    assert np.array_equal(least >= 50000, (runs == 6) & (lumis >= 3) | (runs == 7) & (lumis == 1))


@pytest.mark.parametrize(
    "options", [["--runs", "9-1"], ["--runs", "x"], ["--pixel-thresholds", "5"], ["--pixel-gain-form", "run3"]]
)
def test_bad_usage(fedreco, options):
    fedreco.refuses("conditions", "-o", "c.h5", *options, saying=[options[0]])


def test_stored_table_is_checked_before_use(fedreco, simulated, peer):
    shutil.copy(peer / "builtin.h5", "c.h5")
    with h5py.File("c.h5", "r+") as file:
        file["pixel/cabling/0/module"][0] = 5000
    fedreco.refuses("run", simulated, "-c", "c.h5", "-o", "reco.h5", saying=["c.h5", "pixel/cabling", "module 5000"])
