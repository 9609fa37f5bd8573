"""The one rule for built-in tables on events that simulate did not make."""

from pathlib import Path

import h5py
import pytest
from formats import assert_same_bits, datasets, fragment, raw_bin, stored_fragments
from recorded import MAPS, as_recorded, attribute, with_maps

ECAL = {
    "pedestals": "200 1.1 200 0.9 200 0.6",
    "gain-ratios": "2 6",
    "adc-to-gev": "0.04",
    "intercalib": "1.1",
    "status": "0",
    "time-calib": "0",
}


@pytest.fixture(scope="module")
def events(fedreco, tmp_path_factory):
    folder = tmp_path_factory.mktemp("builtin")
    fedreco("simulate", "--events", 2, "--pileup", 3, "-o", folder / "simulated.h5")
    return as_recorded(folder / "simulated.h5", folder / "raw.h5", run=380000)


def ecal_flags(**others):
    for name, values in ECAL.items():
        Path(name).write_text(others.get(name, f"EB {values}\nEE {values}\n"))
    return [word for name in ECAL for word in (f"--ecal-{name}", name)]


@pytest.mark.parametrize(
    "step, flag",
    [("pixel", "--pixel-cabling"), ("hits", "--pixel-geometry"), ("ecal", "--ecal-map"), ("hcal", "--hcal-emap")],
)
def test_invented_tables_are_never_used(fedreco, events, step, flag):
    fedreco.refuses("run", events, "--steps", step, "--allow-builtin", "-o", "out.h5", saying=[events, flag])


@pytest.mark.parametrize(
    "step, table, flag",
    [
        ("pixel", "pixel/gains", "--pixel-gains"),
        ("vertices", "pixel/beam_spot", "--beam-spot"),
        ("ecal", "ecal/pedestals", "--ecal-pedestals"),
        ("hcal", "hcal/gains", "--hcal-gains"),
    ],
)
def test_stand_ins_need_the_flag_and_are_named(fedreco, events, step, table, flag):
    run = "run", events, "-c", with_maps(fedreco, "c.h5"), "--steps", step, "-o", "out.h5"
    fedreco.refuses(*run, saying=[flag, "--allow-builtin"])
    assert fedreco(*run, "--allow-builtin", ranks=2).stderr.count(table) == 1
    assert table in attribute("out.h5", "stand_ins")


@pytest.mark.parametrize("ranks", [None, 2])
def test_steps_that_nobody_named_are_left_out_until_nothing_is_left(fedreco, events, ranks):
    with_maps(fedreco, "c.h5", *ecal_flags())
    result = fedreco("run", events, "-c", "c.h5", "-o", "out.h5", ranks=ranks)
    assert result.stderr.count("warning") == result.stderr.count("leaving out") == 3
    left_out = attribute("out.h5", "left_out")
    steps = [["pixel", "hits", "tracks", "vertices"], ["hcal", "hcal_clusters", "towers"], ["ecal_clusters"]]
    assert [item["steps"] for item in left_out] == steps
    assert left_out[0]["lacking"] == ["pixel/gains"] and attribute("out.h5", "stand_ins") == []
    assert len(datasets("out.h5")["ecal/rechits/energy"]) > 0
    fedreco.refuses("run", events, "-o", "none.h5", saying=["no step is left", "--ecal-map"], ranks=ranks)


def test_a_stray_fragment_stops_no_default_job(fedreco, events):
    Path("raw.bin").write_bytes(raw_bin([stored_fragments(events, "ecal", 0) + [(1300, fragment(1300))]]))
    fedreco("import", "raw.bin", "-o", "raw.h5")
    with_maps(fedreco, "c.h5", *ecal_flags(), tables=["ecal/endcap_map"])
    assert "leaving out pixel" in fedreco("run", "raw.h5", "-c", "c.h5", "-o", "out.h5").stderr
    fedreco.refuses("run", "raw.h5", "-c", "c.h5", "--keep", "pixel/clusters", "-o", "b.h5", saying=["--pixel-cabling"])


def test_only_the_tables_behind_the_kept_collections_count(fedreco, events):
    with_maps(fedreco, "c.h5", tables=["ecal/endcap_map"])
    result = fedreco("run", events, "-c", "c.h5", "--keep", "ecal/digis,hcal/digis", "-o", "out.h5")
    found = datasets("out.h5")
    assert len(found["ecal/digis/detid"]) > 0 and len(found["hcal/digis/detid"]) > 0
    assert not found["hcal/digis/detid"].any() and "detid 0" in result.stderr
    with_maps(fedreco, "c.h5", "--era", 2017, tables=["pixel/cabling", "pixel/gains"])
    fedreco("run", events, "-c", "c.h5", "--steps", "vertices", "--keep", "pixel/clusters", "-o", "clusters.h5")


def test_channels_that_a_table_leaves_built_in_are_stand_ins(fedreco, events):
    run = "run", events, "--steps", "ecal", "--force", "-o", "out.h5"
    with_maps(fedreco, "c.h5", *ecal_flags(intercalib="EB 1.1\n", status="1 1 0 14\n"))
    fedreco.refuses(*run, "-c", "c.h5", saying=["for ecal/intercalib. "])
    Path("rest.txt").write_text("EE 1.2\n")
    fedreco("conditions", "--base", "c.h5", "--ecal-intercalib", "rest.txt", "-o", "whole.h5")
    assert "warning" not in fedreco(*run, "-c", "whole.h5").stderr
    Path("laser.txt").write_text("EB 0.9 0.9 0.9\nEE 0.8 0.8 0.8\n")
    fedreco("conditions", "--base", "whole.h5", "--ecal-laser", "laser.txt", "-o", "laser.h5")
    fedreco.refuses(*run, "-c", "laser.h5", saying=["--ecal-laser-reference, --ecal-laser-alpha"])

    with h5py.File("c.h5") as file:
        cells = file["hcal/emap/0/detid"][:].tolist()
    names = {1: "HB", 2: "HE", 4: "HF"}
    rows = [
        f"{(d >> 10 & 511) * (1 if d >> 19 & 1 else -1)} {d & 1023} {d >> 20 & 15} {names[d >> 25 & 7]} 1.1\n"
        for d in cells
    ]
    for given, is_stand_in in (rows, False), (rows[1:], True):
        Path("factors.txt").write_text("".join(given))
        with_maps(fedreco, "c.h5", "--hcal-respcorrs", "factors.txt")
        fedreco("run", events, "-c", "c.h5", "--steps", "hcal", "--allow-builtin", "--force", "-o", "out.h5")
        assert ("hcal/response_corrections" in attribute("out.h5", "stand_ins")) == is_stand_in


def test_exported_events_come_back_as_simulated_only_if_import_is_told(fedreco, events):
    simulated = events.parent / "simulated.h5"
    fedreco("export", simulated, "--format", "frd", "-o", "a.raw")
    fedreco("import", "a.raw", "-o", "plain.h5")
    fedreco.refuses("run", "plain.h5", "--allow-builtin", "-o", "out.h5", saying=["import --simulated"])
    fedreco("import", "a.raw", "--simulated", "-o", "marked.h5")
    results = []
    for raw in simulated, "marked.h5":
        assert "warning" not in fedreco("run", raw, "--force", "-o", "out.h5").stderr
        results.append({name: values for name, values in datasets("out.h5").items() if "events/" not in name})
    assert_same_bits(*results)


def test_export_writes_no_built_in_table_beside_recorded_events(fedreco, events):
    with_maps(fedreco, "c.h5", tables=MAPS[:1])
    assert "--pixel-gains" in fedreco("export", events, "-c", "c.h5", "--format", "pixeltrack", "-o", "peer").stderr
    assert {path.name for path in Path("peer").iterdir()} == {"raw.bin", "cablingMap.bin", "fedIds.bin"}
