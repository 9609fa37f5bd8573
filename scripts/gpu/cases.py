#!/usr/bin/env python3
"""Writes the jobs that gpu-check.sh runs, a folder for each, with a CPU build's results."""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]

# The paths that no default takes.
RARE_SETTINGS = """ecal.amplitude_error = true
hcal.mahi = {chi2_switch = 15, time_method = "derivative"}
calo.join_depths = false
"""

SKIM = """cut = ["ecal/rechits.energy > 0.2", "pixel/tracks.charge == -1", "hcal/digis.fed != 1100"]
select = ["count(pixel/vertices) >= 5", "sum(ecal/rechits.energy) > 1", "max(calo/towers.et) > 0.1"]
"""


@dataclass
class Case:
    program: Path
    folder: Path

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True)
        self.fedreco("conditions", "-o", "conditions.h5", "--compress", 1)

    def fedreco(self, *arguments: object, code: int = 0) -> None:
        command = [str(word) for word in (self.program, *arguments)]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode != code:
            sys.exit(f"{self.folder.name}: {result.stderr}")

    def simulate(self, events: int, pileup: int, *flags: object) -> None:
        size = "--events", events, "--pileup", pileup
        self.fedreco("simulate", *size, *flags, "--seed", 7, "-o", "raw.h5", "--compress", 1)

    def read(self, path: Path, *flags: object) -> None:
        self.fedreco("import", path, *flags, "-o", "raw.h5", "--compress", 1)

    def set_tables(self, *flags: object) -> None:
        self.fedreco("conditions", "--base", "conditions.h5", *flags, "-o", "new.h5", "--compress", 1)
        (self.folder / "new.h5").replace(self.folder / "conditions.h5")

    def finish(self, filled: str, settings: str = "", keep: str = '"all"', code: int = 0) -> None:
        """`filled` names collections that must have rows, for the case to show anything."""
        (self.folder / "job.toml").write_text(f"keep = [{keep}]\n" + settings)
        job = "raw.h5", "-c", "conditions.h5", "--config", "job.toml", "--allow-builtin"
        self.fedreco("run", *job, "-o", "cpu.h5", "--compress", 1, code=code)
        (self.folder / "exit-code").write_text(f"{code}\n")
        with h5py.File(self.folder / "cpu.h5") as file:
            for name in filled.split():
                if file[f"{name}/offsets"][-1] == 0:
                    sys.exit(f"{self.folder.name}: {name} has no rows")
            (self.folder / "block-events").write_text(f"{max(2, len(file['events/run']) // 5)}\n")


def change_conditions(case: Case, sections: int) -> None:
    """Every section has its own tables, and the events go through the sections twice."""
    with h5py.File(case.folder / "raw.h5", "r+") as file:
        count = len(file["events/lumi"])
        file["events/lumi"][:] = 1 + np.arange(count) * 2 * sections // count % sections
    for lumi in range(2, sections + 1):
        (case.folder / "scale.txt").write_text(f"EB= {0.03 + lumi / 1000} EE= {0.06 + lumi / 1000}\n")
        tables = ["--ecal-adc-to-gev", "scale.txt", "--hcal-sipm-shape", 207 + lumi % 2]
        tables += ["--beam-spot", f"0,0,{lumi / 10}", "--pixel-thresholds", f"{1000 * lumi},{2000 * lumi}"]
        case.set_tables("--runs", f"1:{lumi}-1:{lumi}", *tables)
    (case.folder / "scale.txt").unlink()


def add_database_tables(case: Case) -> None:
    """A beam spot for each event, pedestals by pixel, and pulse shapes by cell, as CMS's database gives them."""
    with h5py.File(case.folder / "raw.h5", "r+") as file:
        count = len(file["events/lumi"])
        file["events/lumi"][:] = 1 + np.arange(count)
    for lumi in range(1, count + 1):
        case.set_tables("--runs", f"1:{lumi}-1:{lumi}", "--beam-spot", f"{lumi / 1000},0,{lumi / 10}")
    with h5py.File(case.folder / "conditions.h5", "r+") as file:
        cells = np.unique(file["hcal/emap/0/detid"])
        shapes = np.resize(np.array([205, 207, 206], np.uint16), len(cells))
        pulses = {"detid": cells, "shape": shapes, "phase": np.resize(np.array([6, 9], np.float32), len(cells))}
        modules = np.arange(0, 96, 3, dtype=np.uint16)
        pedestals = np.resize(np.array([*range(90, 120), 255], np.uint8), len(modules) * 160 * 416)
        gains = {**file["pixel/gains/0"], "module": modules, "pixel_pedestal_code": pedestals}
        for table, columns in ("hcal/reco_params/0", pulses), ("pixel/offline_gains/0", gains):
            file[table].clear()
            file[table].attrs["builtin"] = 0
            for name, values in columns.items():
                file[table].create_dataset(name, data=values, compression="gzip")


def mix_eras(case: Case) -> None:
    """The events pass for recorded ones of three eras, and the built-in maps for CMS's."""
    with h5py.File(case.folder / "raw.h5", "r+") as file:
        file.attrs["origin"] = np.bytes_("import")
        file["events/simulated"][:] = 0
        file["events/run"][:] = np.resize([398000, 180250, 398001, 320000], len(file["events/run"]))
        second = int(file["events/time"][0]) >> 32
    (case.folder / "laser.txt").write_text(f"T {second - 99} {second - 9}{f' {second - 50}' * 92}\nEB 0.9 0.8 0.7\n")
    case.set_tables("--ecal-laser", "laser.txt")
    (case.folder / "laser.txt").unlink()
    with h5py.File(case.folder / "conditions.h5", "r+") as file:
        for table in "pixel/cabling", "pixel/geometry", "ecal/endcap_map", "hcal/emap":
            file[f"{table}/0"].attrs["builtin"] = 0


def damage(case: Case) -> None:
    """Flips bits in about half of the fragments, often among the first words, which steer the rest."""
    random = np.random.default_rng(1)
    with h5py.File(case.folder / "raw.h5", "r+") as file:
        for detector in "pixel", "ecal", "hcal":
            data = file[f"{detector}/data/bytes"][:]
            sizes = file[f"{detector}/fragments/size"][:].astype(int)
            for start, size in zip(np.cumsum(sizes) - sizes, sizes):
                for _ in range(random.choice([0, 0, 1, 6])):
                    data[start + random.integers(random.choice([min(size, 80), size]))] ^= 1 << random.integers(8)
            file[f"{detector}/data/bytes"][:] = data


def write_simulated(program: Path, folder: Path, quick: bool) -> None:
    results = "pixel/vertices ecal/fractions hcal/fractions calo/towers"
    case = Case(program, folder / "simulated")
    case.simulate(*((6, 20) if quick else (30, 60)), "--process", "dijet")
    change_conditions(case, 2 if quick else 5)
    case.finish(results)

    case = Case(program, folder / "database")
    case.simulate(3 if quick else 10, 10)
    add_database_tables(case)
    case.finish(results)

    case = Case(program, folder / "eras")
    case.simulate(4, 20 if quick else 60)
    mix_eras(case)
    case.finish(results)

    for name, settings in ("damaged", ""), ("damaged-no-crc", "check_crc = false\n" + RARE_SETTINGS):
        case = Case(program, folder / name)
        case.simulate(4 if quick else 8, 20)
        damage(case)
        case.finish("pixel/clusters ecal/rechits hcal/rechits pixel/errors ecal/errors hcal/errors", settings)

    case = Case(program, folder / "run1")
    case.simulate(4 if quick else 20, 15, "--era", "run1", "--process", "photon")
    case.finish(results)

    case = Case(program, folder / "run1-damaged")
    case.simulate(4 if quick else 8, 15, "--era", "run1")
    damage(case)
    case.finish("pixel/clusters hcal/rechits pixel/errors hcal/errors")

    case = Case(program, folder / "work-limits")
    case.simulate(6, 20)
    case.finish("pixel/vertices pixel/errors", 'steps = ["vertices"]\ntracking.max_tests = 500_000\n', code=3)

    case = Case(program, folder / "skim")
    case.simulate(5 if quick else 12, 10)
    damage(case)
    kept = '"objects", "hcal/digis", "ecal/rechits:energy"'
    case.finish("pixel/tracks ecal/rechits hcal/digis ecal/errors", SKIM, kept)
    with h5py.File(case.folder / "cpu.h5") as file:
        if file["events/selected"][:].all():
            sys.exit("skim: every event is selected")

    if not quick:
        case = Case(program, folder / "pileup-200")
        case.simulate(2, 200)
        case.finish(results)


def write_recorded(program: Path, folder: Path, data: Path, quick: bool) -> None:
    case = Case(program, folder / "cms-pixel")
    case.read(data / "pixel/raw.bin")
    case.set_tables("--pixel-cabling", data / "pixel/cabling.csv", "--pixel-gains", data / "pixel/gain.bin")
    case.set_tables("--pixel-geometry", data / "geometry/cpefast.bin", "--beam-spot", "0.0107682,0.041722,0.035748")
    case.finish("pixel/vertices", 'steps = ["vertices"]\n')

    case = Case(program, folder / "collision-2011")
    case.read(next(data.glob("real/pp2011_whole_event/*.raw")))
    case.set_tables("--ecal-map", data / "ecal/EEMap.txt", "--ecal-status", data / "ecal/channel_status_172409.dat.gz")
    case.set_tables("--pixel-cabling", data / "run1/pixelToLNK_v16.txt.gz", "--beam-spot", "0.073,0.041,0")
    case.set_tables(
        "--hcal-emap", data / "run1/hcal_emap_2011.txt.gz", "--ecal-geometry", data / "ecal/detid_geom.dat.gz"
    )
    case.finish("pixel/vertices calo/towers hcal/clusters pixel/errors ecal/errors hcal/errors daq/errors")

    feds = {"hf2016_utca_qie8": 1118, "teststand2017_qie11_flavour3": 1776}
    if not quick:
        feds.update(testbeam2015_qie11_flavour0=928, teststand2015_qie10_run2002=932, teststand2015_qie10_run204=928)
    for name, fed in feds.items():
        case = Case(program, folder / f"hcal-{name}")
        case.read(next(data.glob(f"real/{name}/*.raw")), "--assign", f"hcal={fed}")
        if name.startswith("hf2016"):
            case.set_tables("--hcal-emap", data / "hcal/emap_2016.txt.gz")
        kept = '"all"' if name.startswith("hf2016") else '"hcal/digis", "hcal/samples", "hcal/umnio", "hcal/errors"'
        case.finish("hcal/samples", 'steps = ["hcal"]\n', kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the CPU build's fedreco")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    write_simulated(options.program.resolve(), options.folder, options.quick)
    data = Path(os.environ.get("FEDRECO_TEST_DATA", ROOT.parent / "shared/data")).resolve()
    if data.is_dir():
        write_recorded(options.program.resolve(), options.folder, data, options.quick)
    else:
        print(f"No reference data in {data}: the cases with CMS's data are skipped")


if __name__ == "__main__":
    main()
