import csv
import gzip
import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from formats import assert_same_bits, datasets, errors

STEPS = ("--steps", "hits,tracks,vertices")
BEAM_SPOT = "0.0107682,0.041722,0.035748"
NO_FED, WORK_LIMIT = 0xFFFF, 10


def pixel_columns(path):
    found = {name: values for name, values in datasets(path).items() if name.startswith("pixel/")}
    assert all(np.isfinite(values).all() for values in found.values())
    return found


def rows_of(found, collection, event):
    rows = slice(*found[f"{collection}/offsets"][event : event + 2])
    return {
        name: values[rows] for name, values in found.items() if name.startswith(collection) and "offsets" not in name
    }


def geometry_in(path):
    return {name.split("/")[-1]: values for name, values in datasets(path).items() if "geometry" in name}


@pytest.fixture(scope="module")
def geometry_rows(fedreco, tmp_path_factory):
    """The built-in geometry, as the rows of a CSV file."""
    path = tmp_path_factory.mktemp("geometry") / "c.h5"
    fedreco("conditions", "-o", path)
    columns = geometry_in(path)
    return [["module", *columns], *([str(i), *map(str, row)] for i, row in enumerate(zip(*columns.values())))]


def write_rows(rows, separator=","):
    Path("g.csv").write_text("".join(separator.join(row) + "\n" for row in rows))


def test_cms_event_from_raw_data(fedreco, data):
    fedreco("import", data / "pixel/raw.bin", "-o", "raw.h5")
    fedreco(
        "conditions",
        "-o",
        "c.h5",
        "--pixel-cabling",
        data / "pixel/cabling.csv",
        "--pixel-gains",
        data / "pixel/gain.bin",
    )
    fedreco.refuses("run", "raw.h5", "-c", "c.h5", *STEPS, "-o", "x.h5", saying=["--pixel-geometry"])
    assert "no cpefast.bin" in fedreco("export", "raw.h5", "-c", "c.h5", "--format", "pixeltrack", "-o", "part").stderr
    for name in "pixel_modules.csv", "cpefast.bin":
        geometry = ("--pixel-geometry", data / "geometry" / name, "--beam-spot", BEAM_SPOT)
        fedreco("conditions", "--base", "c.h5", *geometry, "-o", "full.h5", "--force")
        fedreco("run", "raw.h5", "-c", "full.h5", *STEPS, "-o", "reco.h5", "--force")
        found = pixel_columns("reco.h5")
        hits = np.genfromtxt(gzip.open(data / "geometry/expected_hits.csv.gz"), delimiter=",", names=True)
        assert max(abs(found[f"pixel/hits/{axis}"] - hits[axis]).max() for axis in "xyz") < 1e-5
        good = [row for row in csv.DictReader(open(data / "geometry/expected_tracks.csv")) if row["quality"] == "good"]
        expected = {tuple(int(row[f"hit{k}"]) for k in range(4)): float(row["pt"]) for row in good}
        ours = dict(zip(map(tuple, found["pixel/tracks/hits"][:, :4].tolist()), found["pixel/tracks/pt"]))
        assert len(found["pixel/tracks/pt"]) == pytest.approx(562, rel=0.01)
        assert sum(ours.get(key) == pytest.approx(pt, rel=1e-3) for key, pt in expected.items()) >= 0.99 * 562
        assert len(found["pixel/vertices/z"]) == pytest.approx(20, abs=1)
        assert found["pixel/vertices/z"][0] == pytest.approx(3.790, abs=5e-4)

    fedreco("export", "raw.h5", "-c", "full.h5", "--format", "pixeltrack", "-o", "peer")
    ours, theirs = Path("peer/cpefast.bin").read_bytes(), (data / "geometry/cpefast.bin").read_bytes()
    assert len(ours) == len(theirs) and ours[:20] == theirs[:20] and ours[211452:] == theirs[211452:]
    record = np.dtype([("names", "u2", 3), ("padding", "u2"), ("detid", "u4"), ("values", "f4", 25)])
    ours, theirs = (np.frombuffer(content, record, 1856, 20) for content in (ours, theirs))
    assert np.array_equal(ours["names"], theirs["names"]) and np.array_equal(ours["detid"], theirs["detid"])
    assert np.allclose(ours["values"], theirs["values"], rtol=0, atol=2e-5)
    assert Path("peer/beamspot.bin").read_bytes()[:12] == (data / "geometry/beamspot.bin").read_bytes()[:12]


def test_performance_against_the_truth(fedreco):
    fedreco("simulate", "--events", 10, "--pileup", 50, "-o", "raw.h5")
    fedreco("run", "raw.h5", *STEPS, "-o", "reco.h5")
    command = [sys.executable, ROOT / "scripts/studies/tracking-performance.py", "raw.h5", "reco.h5", "--json"]
    figures = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    limits = {
        "hits_per_event": (13000, 17000),
        "vertices_per_event": (25, 40),
        "efficiency": (0.9, 1),
        "fake_rate": (0, 0.5),
        "fake_rate_4_hits": (0, 0.02),
        "duplicate_rate": (0, 0.01),
        "relative_pt_width": (0.01, 0.05),
        "tip_width_um": (30, 80),
        "zip_width_um": (50, 150),
        "vertex_z_width_um": (15, 55),
        **{f"pull_{name}_width": (0.8, 1.3) for name in "hit_x hit_y phi tip charge_over_pt cot_theta zip".split()},
    }
    assert {name: figures[name] for name, (least, most) in limits.items() if not least <= figures[name] <= most} == {}


def test_same_bits_for_any_ranks_threads_blocks_and_schedule(fedreco, simulated):
    fedreco("run", simulated, "--steps", "vertices", "--threads", 1, "-o", "first.h5")
    expected = pixel_columns("first.h5")
    assert len(expected["pixel/vertices/z"]) > 70
    for ranks, *options in (
        (2, "--block-events", 9),
        (None, "--threads", 3, "--block-events", 1),
        (None, "--schedule", "teams"),
    ):
        fedreco("run", simulated, *STEPS, *options, "-o", "again.h5", "--force", ranks=ranks)
        assert_same_bits(pixel_columns("again.h5"), expected)

    fedreco("run", simulated, "--steps", "tracks", "-o", "tracks.h5")
    found = pixel_columns("tracks.h5")
    assert set(found.pop("pixel/tracks/vertex")) == {-1}
    assert_same_bits(found, {name: values for name, values in expected.items() if "/vert" not in name})


def test_pileup_200_runs_and_a_limit_gives_up_that_event_alone(fedreco):
    fedreco("simulate", "--events", 1, "--pileup", 200, "-o", "dense.h5")
    fedreco("run", "dense.h5", *STEPS, "-o", "lanes.h5")
    fedreco("run", "dense.h5", *STEPS, "--schedule", "teams", "-o", "teams.h5")
    found = pixel_columns("lanes.h5")
    assert len(found["pixel/tracks/pt"]) > 3000 and errors("lanes.h5", "pixel/errors") == []
    assert_same_bits(pixel_columns("teams.h5"), found)

    # One file, so that the events share a block.
    fedreco("simulate", "--events", 2, "--pileup", 10, "-o", "sparse.h5")
    for name in "dense", "sparse":
        fedreco("export", f"{name}.h5", "--format", "pixeltrack", "-o", name)
    fedreco("import", "--simulated", "sparse/raw.bin", "dense/raw.bin", "sparse/raw.bin", "-o", "mixed.h5")
    Path("job.toml").write_text("[tracking]\nmax_tests = 5_000_000\n")
    fedreco("run", "mixed.h5", *STEPS, "--config", "job.toml", "-o", "limited.h5", code=3)
    fedreco("run", "sparse.h5", *STEPS, "-o", "alone.h5")
    assert errors("limited.h5", "pixel/errors") == [(2, NO_FED, WORK_LIMIT)]
    found, alone = datasets("limited.h5"), datasets("alone.h5")
    assert [found[f"events/status_{step}"].tolist() for step in ("hits", "tracks", "vertices")] == [
        [0, 0, 0, 0, 0],
        [0, 0, 2, 0, 0],
        [0, 0, 2, 0, 0],
    ]
    for collection in "pixel/tracks", "pixel/vertices":
        assert np.diff(found[f"{collection}/offsets"])[2] == 0
        for event, original in (0, 0), (1, 1), (3, 0), (4, 1):
            assert_same_bits(rows_of(found, collection, event), rows_of(alone, collection, original))


def test_default_work_limits_pass_pileup_400(fedreco):
    fedreco("simulate", "--events", 3, "--pileup", 400, "-o", "dense.h5")
    fedreco("run", "dense.h5", *STEPS, "-o", "reco.h5")
    found = datasets("reco.h5")
    assert found["events/status_vertices"].tolist() == [0, 0, 0] and min(np.diff(found["pixel/vertices/offsets"])) > 50


def test_beam_spot_and_field_are_conditions(fedreco, simulated):
    fedreco("conditions", "--beam-spot", "0, 0, -0.25", "--field", 2 * 3.8112024, "-o", "c.h5")
    fedreco("run", simulated, *STEPS, "-c", "c.h5", "-o", "moved.h5")
    fedreco("run", simulated, *STEPS, "-o", "plain.h5")
    moved, plain = datasets("moved.h5"), datasets("plain.h5")
    assert np.allclose(moved["pixel/hits/z"], plain["pixel/hits/z"] + 0.25, rtol=0, atol=1e-5)
    moved, plain = (rows_of(found, "pixel/tracks", 0) for found in (moved, plain))
    moved, plain = (
        dict(zip(map(bytes, rows["pixel/tracks/hits"]), rows["pixel/tracks/pt"])) for rows in (moved, plain)
    )
    assert np.median([moved[hits] / plain[hits] for hits in moved.keys() & plain.keys()]) == pytest.approx(2, rel=0.01)
    for flag, text, cause in (
        ("--beam-spot", "1,2", "three numbers"),
        ("--beam-spot", "0,x,0", "three numbers"),
        ("--beam-spot", "0,0,nan", "z is nan"),
        ("--beam-spot", "107,417,357", "x is 107"),
        ("--field", "0", "outside"),
        ("--field", "3.8T", "tesla"),
    ):
        fedreco.refuses("conditions", flag, text, "-o", "x.h5", saying=[flag, text, cause])


def test_geometry_in_any_row_order_with_decimal_commas(fedreco, geometry_rows):
    write_rows([[field.replace(".", ",") for field in row] for row in [geometry_rows[0], *geometry_rows[:0:-1]]], ";")
    fedreco("conditions", "--pixel-geometry", "g.csv", "-o", "given.h5")
    fedreco("conditions", "-o", "builtin.h5")
    assert_same_bits(geometry_in("given.h5"), geometry_in("builtin.h5"))


@pytest.mark.parametrize(
    "column, text, cause",
    [
        ("module", "0", "module 0 is there twice"),
        ("module", "1.5", "not a whole number"),
        ("z", "nan", 'z is "nan"'),
        ("z", "-234.5", "not a number from -100 to 100"),
        ("err_x_big", "0", "err_x_big"),
        ("r22", "0.5", "not a rotation"),
    ],
)
def test_bad_geometry_row(fedreco, geometry_rows, column, text, cause):
    rows = [list(row) for row in geometry_rows]
    rows[9][rows[0].index(column)] = text
    write_rows(rows)
    fedreco.refuses("conditions", "--pixel-geometry", "g.csv", "-o", "x.h5", saying=["g.csv", "line 10", cause])


def test_incomplete_or_foreign_geometry(fedreco, geometry_rows, simulated):
    write_rows(geometry_rows[:1000])
    fedreco.refuses("conditions", "--pixel-geometry", "g.csv", "-o", "x.h5", saying=["g.csv", "first module 999"])
    fedreco("export", simulated, "--format", "pixeltrack", "-o", "peer")
    whole = Path("peer/cpefast.bin").read_bytes()
    for content, cause in (
        (whole[:5000], "truncated"),
        (whole[:16] + struct.pack("<I", 1440) + whole[20:], "1440 modules"),
        (whole[:84] + struct.pack("<f", np.nan) + whole[88:], "module 0: x is nan"),
    ):
        Path("g.bin").write_bytes(content)
        fedreco.refuses("conditions", "--pixel-geometry", "g.bin", "-o", "x.h5", saying=["g.bin", cause])
