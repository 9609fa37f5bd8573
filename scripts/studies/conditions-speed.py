#!/usr/bin/env python3
"""Times the conversion of many payloads from CMS's database, and jobs whose conditions change often, on one core.

The cases take turns for several rounds, and each case counts with its fastest round.
"""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1]))

from scaling import ROOT, positive  # noqa: E402

sys.path.append(str(ROOT / "tests/cli"))
db = importlib.import_module("conddb")

START = 1_717_200_000
LASER_SECONDS = 2400
EVENTS_PER_SECTION = 20


def beam_spots(count: int) -> dict[str, Any]:
    return {"BeamSpotObjects": ("Lumi", {db.lumi(1, n + 1): db.beam_spot(n * 1e-7, 0, 0) for n in range(count)})}


def lasers(count: int) -> dict[str, Any]:
    random = np.random.default_rng(1)
    starts = range(START, START + count * LASER_SECONDS, LASER_SECONDS)
    points = (random.uniform(0.9, 1, (db.CRYSTALS, 3)) for _ in starts)
    rows = {db.moment(start): db.laser(own, start, start + LASER_SECONDS) for start, own in zip(starts, points)}
    return {"EcalLaserAPDPNRatios": ("Time", rows)}


def bad_rocs(count: int) -> dict[str, Any]:
    return {"SiPixelQualityFromDb": ("Lumi", {db.lumi(1, n + 1): db.quality((n, 0, 0)) for n in range(count)})}


class Study:
    def __init__(self, program: Path, folder: Path, rounds: int) -> None:
        self.program, self.folder, self.rounds = program, folder, rounds

    def seconds(self, *arguments: object) -> float:
        start = time.perf_counter()
        subprocess.run([self.program, *map(str, arguments)], cwd=self.folder, capture_output=True, check=True)
        return time.perf_counter() - start

    def fastest(self, measure: Callable[[str], float], names: list[str]) -> list[float]:
        return [min(times) for times in zip(*([measure(name) for name in names] for _ in range(self.rounds)))]

    def convert(self, name: str) -> float:
        return self.seconds("conditions", "--conddb", f"{name}.db", "-o", f"{name}.h5", "--force")

    def conversions(self) -> None:
        cases = {
            f"{spots} beam spots and {count} laser payloads": (spots, count)
            for spots, count in [(100, 10), (1000, 100), (60_000, 0)]
        }
        for name, (spots, count) in cases.items():
            db.write(self.folder / f"{name}.db", beam_spots(spots) | (lasers(count) if count else {}))
        times = self.fastest(self.convert, list(cases))
        for name, seconds in zip(cases, times):
            database, converted = ((self.folder / f"{name}.{suffix}").stat().st_size / 1e6 for suffix in ("db", "h5"))
            print(f"{name}: {seconds:.3f} s, from {database:.1f} MB to {converted:.1f} MB")
        print(f"Ten times as many take {times[1] / times[0]:.1f} times as long")

    def job(self, steps: str, conditions: str) -> float:
        flags = "--steps", steps, "--threads", 1, "--metrics", "metrics.json", "--force"
        self.seconds("run", "raw.h5", "-c", f"{conditions}.h5", *flags, "-o", "reco.h5")
        return float(json.loads((self.folder / "metrics.json").read_text())["seconds"])

    def jobs(self, events: int, pileup: int) -> None:
        self.seconds("simulate", "--events", events, "--pileup", pileup, "-o", "raw.h5")
        sections = np.arange(events, dtype=np.uint64) // np.uint64(EVENTS_PER_SECTION)
        with h5py.File(self.folder / "raw.h5", "r+") as file:
            file["events/lumi"][:] = 1 + sections
            file["events/time"][:] = np.uint64(START) + sections * np.uint64(LASER_SECONDS) << np.uint64(32)
        changes = int(sections[-1])
        for make, steps in (beam_spots, "vertices"), (bad_rocs, "vertices"), (lasers, "ecal"):
            names = [f"{make.__name__}-{count}" for count in (1, max(changes + 1, 1000 * (make == beam_spots)))]
            for name in names:
                db.write(self.folder / f"{name}.db", make(int(name.split("-")[1])))
                self.convert(name)
            one, many = self.fastest(partial(self.job, steps), names)
            print(
                f"--steps {steps} at {events / one:.0f} events/s, with other {make.__name__} every "
                f"{EVENTS_PER_SECTION} events: {one / many:.1%} of the speed, "
                f"{1e3 * (many - one) / changes:.2f} ms per change"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fedreco", type=Path, default=ROOT / "build/bin/fedreco")
    parser.add_argument("--events", type=positive, default=600)
    parser.add_argument("--pileup", type=positive, default=30)
    parser.add_argument("--rounds", type=positive, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        study = Study(options.fedreco.resolve(), Path(folder), options.rounds)
        study.conversions()
        study.jobs(options.events, options.pileup)


if __name__ == "__main__":
    main()
