"""Clusters, towers and missing ET, from the command line."""

import json
import subprocess
import sys
from pathlib import Path

import conddb as db
import h5py
import numpy as np
import pytest
from conftest import ROOT
from crystals import geometry_text, tower_map_text
from formats import assert_same_bits, datasets
from recorded import as_recorded, attribute, by_event, with_maps

STEPS = "--steps", "ecal_clusters,hcal_clusters,towers"


@pytest.fixture(scope="module")
def jets(fedreco, tmp_path_factory):
    path = tmp_path_factory.mktemp("calo") / "raw.h5"
    fedreco("simulate", "--events", 4, "--pileup", 10, "--process", "dijet", "-o", path)
    return path


@pytest.fixture(scope="module")
def builtin(fedreco, tmp_path_factory):
    path = tmp_path_factory.mktemp("builtin") / "c.h5"
    fedreco("conditions", "-o", path)
    return datasets(path)


def results(fedreco, raw, *flags, tables=()):
    fedreco("conditions", *tables, "-o", "c.h5", "--force")
    fedreco("run", raw, "-c", "c.h5", *STEPS, *flags, "-o", "reco.h5", "--force")
    return datasets("reco.h5")


def of(found, prefix):
    return {name: values for name, values in found.items() if name.startswith(prefix)}


def performance(fedreco, process, events):
    fedreco("simulate", "--events", events, "--pileup", 2, "--process", process, "-o", "raw.h5")
    fedreco("run", "raw.h5", *STEPS, "-o", "reco.h5")
    command = sys.executable, "-B", ROOT / "scripts/studies/calo-performance.py", "raw.h5", "reco.h5", "--json"
    figures = json.loads(subprocess.check_output(command))
    for axis in "xy":
        assert abs(figures[f"met_{axis}_mean"]) < 3 * figures[f"met_{axis}_mean_error"]
    return figures


def test_photons_come_back(fedreco):
    figures = performance(fedreco, "photon", 80)
    for part, energy, angle in ("barrel", 0.01, 0.001), ("endcap", 0.012, 0.003):
        assert figures[f"{part}_photon_efficiency"] == 1
        assert figures[f"{part}_photon_response"] == pytest.approx(1, abs=0.015)
        assert figures[f"{part}_photon_energy_resolution"] < energy
        assert max(figures[f"{part}_photon_{name}_resolution"] for name in ("eta", "phi")) < angle
    assert figures["met_x_resolution"] < 6


def test_jets_come_back_and_every_collision_is_balanced(fedreco):
    figures = performance(fedreco, "dijet", 80)
    for part in "barrel", "endcap":
        assert 0.85 < figures[f"{part}_jet_response"] < 1.05 and figures[f"{part}_jet_energy_resolution"] < 0.15
    assert figures["met_x_resolution"] < 20
    assert datasets("raw.h5")["truth/hcal_energies/energy"].max() > 250
    for event in zip(by_event("raw.h5", "truth/particles"), by_event("raw.h5", "truth/neutrals")):
        pt, phi, vertex = (np.concatenate([own[name] for own in event]) for name in ("pt", "phi", "vertex"))
        assert max(abs(np.bincount(vertex, pt * along(phi))).max() for along in (np.cos, np.sin)) < 1e-3


def test_fractions_add_up_and_are_kept_only_on_request(fedreco, jets):
    usual = results(fedreco, jets)
    assert not any("fractions" in name for name in usual)
    found = results(fedreco, jets, "--keep", "all", "--schedule", "teams", "--block-events", 3)
    for collection in "ecal/clusters", "hcal/clusters", "calo/":
        assert_same_bits(of(found, collection), of(usual, collection))
    for detector in "ecal", "hcal":
        collections = (by_event("reco.h5", f"{detector}/{name}") for name in ("rechits", "clusters", "fractions"))
        for hits, clusters, parts in zip(*collections):
            shares = parts["fraction"] * hits["energy"][parts["hit"]]
            assert np.bincount(parts["cluster"], shares) == pytest.approx(clusters["energy"], rel=1e-5)
            assert np.array_equal(np.bincount(parts["cluster"]), clusters["n_hits"])
            assert np.bincount(parts["hit"], parts["fraction"]).max() < 1 + 1e-5
            assert (np.diff(clusters["seed"].astype(int)) > 0).all() and np.isin(clusters["seed"], hits["detid"]).all()
    for towers, sums in zip(by_event("reco.h5", "calo/towers"), by_event("reco.h5", "calo/sums")):
        et = np.where(towers["et"] > 0.3, towers["et"], 0)
        expected = -et @ np.cos(towers["phi"]), -et @ np.sin(towers["phi"]), et.sum()
        assert [*sums["met_x"], *sums["met_y"], *sums["sum_et"]] == pytest.approx(expected, abs=0.005)


def test_a_spike_is_flagged_and_stays_out_of_missing_et(fedreco, jets):
    usual = results(fedreco, jets)
    hits = by_event("reco.h5", "ecal/rechits")[0]
    alone = next(row for row, id in enumerate(hits["detid"]) if id < 0x34000000 and 0.1 < hits["energy"][row] < 0.15)
    # A wrong constant makes a spike of a small hit.
    Path("ic.txt").write_text(f"{hits['detid'][alone]} 50\n")
    found = results(fedreco, jets, tables=["--ecal-intercalib", "ic.txt"])
    assert found["ecal/rechits/flags"][alone] & (1 | 1 << 14) == 1 << 14
    assert hits["detid"][alone] not in by_event("reco.h5", "ecal/clusters")[0]["seed"]
    assert found["calo/sums/sum_et"][0] == pytest.approx(usual["calo/sums/sum_et"][0], abs=0.5)
    Path("job.toml").write_text('ecal.spike_cuts = "off"')
    found = results(fedreco, jets, "--config", "job.toml", tables=["--ecal-intercalib", "ic.txt"])
    assert found["calo/sums/sum_et"][0] > usual["calo/sums/sum_et"][0] + 2


def test_recorded_events_need_the_positions_of_the_crystals(fedreco, jets, builtin):
    as_recorded(jets, "raw.h5", run=380000)

    def with_all_but_the_geometry(*flags):
        with_maps(fedreco, "c.h5", *flags, tables=[])
        with h5py.File("c.h5", "r+") as file:
            for name in "pedestals gain_ratios adc_to_gev intercalib status time_calib endcap_map".split():
                file[f"ecal/{name}/0"].attrs["builtin"] = 0

    with_all_but_the_geometry()
    job = "run", "raw.h5", "-c", "c.h5", "-o", "reco.h5", "--force"
    fedreco.refuses(*job, "--steps", "ecal_clusters", saying=["--ecal-geometry", "--allow-builtin"])
    assert "leaving out ecal_clusters" in fedreco(*job).stderr and "ecal/rechits/energy" in datasets("reco.h5")
    fedreco(*job, "--steps", "ecal_clusters", "--allow-builtin")
    assert attribute("reco.h5", "stand_ins") == ["ecal/geometry"]
    nominal = datasets("reco.h5")
    Path("crystals.txt").write_text(geometry_text(builtin, shift=1))
    with_all_but_the_geometry("--ecal-geometry", "crystals.txt")
    assert "warning" not in fedreco(*job, "--steps", "ecal_clusters").stderr
    found = datasets("reco.h5")
    assert np.median(found["ecal/clusters/z"]) - np.median(nominal["ecal/clusters/z"]) == pytest.approx(1, abs=0.15)


def test_thresholds_by_run_by_cell_and_from_the_database(fedreco, jets):
    as_recorded(jets, "raw.h5", run=[300000, 320000, 360000, 370000])
    fedreco("run", "raw.h5", "-c", with_maps(fedreco, "c.h5"), *STEPS, "--allow-builtin", "-o", "reco.h5")
    assert [run["hcal_thresholds_year"] for run in attribute("reco.h5", "eras")] == [2009, 2018, 2022, 2023]
    least = [event["energy"].min() for event in by_event("reco.h5", "hcal/clusters")]
    assert least[0] >= 1 and max(least[1:]) < 0.3

    usual = results(fedreco, jets)
    crystal, cell = (
        usual[f"{name}/clusters/seed"][usual[f"{name}/clusters/energy"].argmax()] for name in ("ecal", "hcal")
    )
    ieta = int(cell >> 10 & 0x1FF) * (1 if cell >> 19 & 1 else -1)
    Path("ecal.txt").write_text(f"{crystal} 999\n")
    Path("hcal.txt").write_text(f"{ieta} {cell & 0x3FF} {cell >> 20 & 15} H{' BE'[cell >> 25 & 7]} 999 999\n")
    found = results(fedreco, jets, tables=["--ecal-thresholds", "ecal.txt", "--hcal-thresholds", "hcal.txt"])
    assert crystal not in found["ecal/clusters/seed"] and cell not in found["hcal/clusters/seed"]
    assert found["calo/towers/had"].sum() < usual["calo/towers/had"].sum() - 5

    Path("ecal.txt").write_text("EB= 0.5 EE= 0.5\n")
    from_text = results(fedreco, jets, tables=["--ecal-thresholds", "ecal.txt", "--hcal-thresholds", "hcal.txt"])
    cuts = db.hcal_table("HcalPFCuts", [db.integer(int(cell)) + db.reals([999, 999])])
    db.write("x.db", {"crystals": ("Run", {1: db.floats(0.5)}), "cells": ("Run", {1: cuts})})
    tags = "--tag", "EcalPFRecHitThresholdsRcd=crystals", "--tag", "HcalPFCutsRcd=cells"
    assert_same_bits(results(fedreco, jets, tables=["--conddb", "x.db", *tags]), from_text)


@pytest.mark.parametrize("removed, year", [((), 2023), (("HB",), 2018), (("HB", "HE"), 2009)])
def test_without_an_era_the_map_decides_on_the_thresholds(fedreco, jets, removed, year):
    with h5py.File(with_maps(fedreco, "c.h5"), "r+") as file:
        entry = file["hcal/emap"][max(file["hcal/emap"])]
        detids = entry["detid"][:]
        part, depth = detids >> 25 & 7, detids >> 20 & 15
        is_new = ("HB" in removed) & (part == 1) & (depth > 2) | ("HE" in removed) & (part == 2) & (depth > 3)
        for name in list(entry):
            if len(entry[name]) == len(detids):
                entry[name] = entry.pop(name)[:][~is_new]
    as_recorded(jets, "raw.h5", run=1)
    fedreco("run", "raw.h5", "-c", "c.h5", "--steps", "hcal_clusters", "--allow-builtin", "-o", "reco.h5")
    assert attribute("reco.h5", "eras")[0]["hcal_thresholds_year"] == year
    assert (datasets("reco.h5")["hcal/clusters/energy"].min() >= 1) == (year == 2009)


def test_a_tower_map_moves_crystals(fedreco, jets, builtin):
    Path("map.txt").write_text(tower_map_text(builtin).replace(" 29 ", " 28 ").replace(" -29 ", " -28 "))
    for tables, has_em in ([], True), (["--ecal-tower-map", "map.txt"], False):
        found = results(fedreco, jets, tables=tables)
        assert found["calo/towers/em"][abs(found["calo/towers/ieta"]) == 29].any() == has_em


def test_wrong_tables_are_refused(fedreco, builtin):
    crystals, towers = geometry_text(builtin).splitlines(), tower_map_text(builtin).splitlines()
    swapped = [" ".join(np.array(line.split())[[0, 2, 1, 3]]) for line in crystals[:3]]
    for flag, lines, words in (
        ("--ecal-geometry", crystals[:-2], ["lacks 2 of the 75848"]),
        ("--ecal-geometry", swapped, ["line 1", "from its nominal place"]),
        ("--ecal-geometry", [crystals[0], crystals[0][:-6] + "1.0"], ["line 2", "comes again"]),
        ("--ecal-geometry", ["17 0 0 130"], ["line 1", "no crystal's raw id"]),
        ("--ecal-tower-map", [towers[0], "0x340000a9 18 39"], ["line 2", "far from it"]),
        ("--ecal-tower-map", ["0x340000a9 -21 40"], ["no tower"]),
        ("--ecal-tower-map", ["838904321 -18 39"], ["in the barrel"]),
        ("--hcal-thresholds", ["1 1 1 HB 0.6 0.4"], ["line 1", "swapped"]),
    ):
        Path("table.txt").write_text("\n".join(lines))
        fedreco.refuses("conditions", flag, "table.txt", "-o", "c.h5", saying=["table.txt", *words])


def test_depths_may_stay_apart(fedreco, jets):
    results(fedreco, jets, "--keep", "all")
    Path("reco.h5").rename("usual.h5")
    Path("job.toml").write_text("calo.join_depths = false")
    results(fedreco, jets, "--keep", "all", "--config", "job.toml")
    report = fedreco("compare", "usual.h5", "reco.h5", code=1).stdout
    assert "hcal/fractions" in report and "hcal/clusters" in report
    with h5py.File("usual.h5") as joined, h5py.File("reco.h5") as apart:
        assert len(apart["hcal/clusters/seed"]) > 1.5 * len(joined["hcal/clusters/seed"])
        assert set(apart["hcal/clusters/depth"]) <= set(range(1, 8))
