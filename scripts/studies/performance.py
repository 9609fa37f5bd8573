#!/usr/bin/env python3
"""Reruns the tables and the plot of docs/performance.md, in several minutes. It needs a quiet machine.

The peers are two builds of pixeltrack-standalone's serial program: see that page. Rows that lack theirs are left out,
and so is the row for an earlier release.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

STUDIES = Path(__file__).resolve().parent
sys.path.append(str(STUDIES.parent))

from scaling import find_matplotlib  # noqa: E402

PILEUPS = (20, 60, 100, 140, 200)
BLOCK_EVENTS = (1, 2, 4, 8, 16, 32)

# For each timer: the collection that counts its work, and the bytes and operations that one row needs. Bytes are input,
# conditions and output, each moved once. Operations are estimated from the formulas, for this simulation's events.
WORK = {
    "pixel": ("pixel/clusters", 45, 160),  # 4 digis of 40.
    "hits": ("pixel/hits", 65, 100),
    "tracks": ("pixel/hits", 30, 2800),  # 84 doublet tests of 20, 70 link tests of 10, and the fits.
    "vertices": ("pixel/tracks", 20, 150),
    "ecal_unpack": ("ecal/rechits", 60, 20),
    "ecal_multifit": ("ecal/rechits", 470, 4000),  # 2.4 passes of 1800, less the first one's covariance.
    "ecal_time": ("ecal/rechits", 100, 7100),  # 45 pairs of 25, and 19 of 315.
    "ecal_hits": ("ecal/rechits", 150, 80),
    "hcal_unpack": ("hcal/rechits", 60, 20),
    "hcal_hits": ("hcal/rechits", 300, 2500),  # 86% are MAHI's: 2.5 passes of 900, and 600 before them.
}


def output_of(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{command[0]} ended with code {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def figure_after(label: str, text: str) -> str:
    found = re.search(re.escape(label) + r"\s+(.*)", text)
    if not found:
        sys.exit(f"no '{label}' in:\n{text}")
    return " ".join(found[1].split())


class Study:
    def __init__(self, build: Path, folder: Path, rounds: int) -> None:
        self.fedreco, self.benchmark = build / "bin/fedreco", build / "bin/fedreco_benchmark_calorimeters"
        self.folder, self.rounds = folder, rounds

    def events(self, pileup: int, count: int = max(BLOCK_EVENTS)) -> Path:
        path = self.folder / f"{pileup}-{count}.h5"
        if not path.exists():
            output_of(self.fedreco, "simulate", "--events", count, "--pileup", pileup, "-o", path)
        return path

    def bench(self, pileup: int, *flags: object) -> Any:
        return json.loads(output_of(self.fedreco, "bench", self.events(pileup), "--threads", 1, "--json", *flags))

    def beside_peer(self, title: str, peer: Path, *arguments: object) -> None:
        flags = "--fedreco", self.fedreco, "--rounds", self.rounds, "--seconds", 0.5
        text = output_of(sys.executable, STUDIES / "compare-peer.py", peer, *arguments, *flags)
        ratios = sorted(float(line.split()[5]) for line in text.splitlines() if line.startswith("round"))
        theirs, ours, _, ratio, crc = figure_after("median", text).split()
        print(f"{title}: {ratio} ({ratios[0]} to {ratios[-1]}); {ours} ms against {theirs} ms; CRC {crc}", flush=True)

    def beside_release(self, release: Path) -> None:
        def ms_per_event(program: Path) -> float:
            flags = "--steps", "vertices,ecal,hcal", "--threads", 1, "--seconds", 1, "--json"
            return 1000 / float(json.loads(output_of(program, "bench", self.events(60), *flags))["events_per_second"])

        times = [(ms_per_event(release), ms_per_event(self.fedreco)) for _ in range(self.rounds)]
        ratios = sorted(theirs / ours for theirs, ours in times)
        theirs, ours = (statistics.median(column) for column in zip(*times))
        print(
            f"Vertices and calorimeter hits: {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}); "
            f"{ours:.2f} ms against the release's {theirs:.2f} ms",
            flush=True,
        )

    def steps(self) -> None:
        rounds = [[self.bench(pileup, "--seconds", 0.5) for pileup in PILEUPS] for _ in range(self.rounds)]

        def print_row(name: str, figure: Callable[[Any], Any], digits: int = 2) -> None:
            medians = (statistics.median(map(figure, results)) for results in zip(*rounds))
            print(f"{name:<16}" + "".join(f"{median:>10.{digits}f}" for median in medians), flush=True)

        print(f"{'ms at pile-up':<16}" + "".join(f"{pileup:>10}" for pileup in PILEUPS))
        for step in rounds[0][0]["ms_per_event"]:
            print_row(step, lambda result: result["ms_per_event"][step])
        print_row("all", lambda result: 1000 / result["events_per_second"])
        for name in "pixel/hits", "pixel/tracks", "ecal/rechits", "hcal/rechits":
            print_row(name, lambda result: result["rows"][name] / result["events_loaded"], 0)

    def calorimeters(self) -> None:
        for part in "ecal", "hcal":
            print(output_of(self.benchmark, part, self.rounds).split("\n", 3)[3], end="", flush=True)

    def floors(self) -> None:
        text = output_of(self.benchmark, "host", self.rounds)
        operations, memory = (float(figure_after(name, text).split()[0]) for name in ("multiply-adds/s", "from memory"))
        print(f"{operations:.1f} billion multiply-adds/s, {memory:.1f} GB/s. At pile-up 60, in ms per event:")
        print(f"{'step':<16}{'rows':>8}{'by bytes':>10}{'by work':>10}{'measured':>10}")
        result = self.bench(60, "--seconds", 5)
        for step, (collection, row_bytes, row_operations) in WORK.items():
            rows = result["rows"][collection] / result["events_loaded"]
            times = 1e-6 * rows * row_bytes / memory, 1e-6 * rows * row_operations / operations
            print(f"{step:<16}{rows:>8.0f}{times[0]:>10.3f}{times[1]:>10.3f}{result['ms_per_event'][step]:>10.2f}")

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6.4, 4), layout="constrained")
        axes = figure.subplots()
        for pileup in PILEUPS:
            results = [self.bench(pileup, "--block-events", size, "--seconds", 0.5) for size in BLOCK_EVENTS]
            axes.loglog(BLOCK_EVENTS, [result["events_per_second"] for result in results], "o-", label=str(pileup))
        axes.set_xticks(BLOCK_EVENTS, [str(size) for size in BLOCK_EVENTS])
        axes.set(xlabel="events in a block", ylabel="events/s, all detectors, one core")
        axes.yaxis.set_major_formatter("{x:g}")
        figure.legend(title="pile-up", loc="center right")
        figure.get_layout_engine().set(rect=(0, 0, 0.87, 1))
        figure.savefig(path, dpi=100)
        print(f"Wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=STUDIES.parents[1] / "build")
    parser.add_argument("--data", type=Path, help="the reference data, for the rows with a peer")
    parser.add_argument("--cluster-peer", type=Path, help="the peer, cut down to raw data to clusters")
    parser.add_argument("--peer", type=Path, help="the whole peer")
    parser.add_argument("--release", type=Path, help="the fedreco program of an earlier release")
    parser.add_argument("--plot", type=Path, default=Path("throughput.png"))
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if options.rounds < 1 or ((options.peer or options.cluster_peer) and not options.data):
        parser.error("--rounds must be positive, and a peer needs --data")
    if not find_matplotlib():
        sys.exit("The plot needs matplotlib.")

    with tempfile.TemporaryDirectory(dir=options.build) as folder:
        study = Study(options.build.resolve(), Path(folder).resolve(), options.rounds)
        print(output_of(study.fedreco, "--version"), end="")
        if options.cluster_peer:
            study.beside_peer("Raw to clusters", options.cluster_peer, options.data / "pixel/raw_readout_order.bin")
        if options.peer:
            geometry = "--geometry", options.data / "geometry/pixel_modules.csv"
            event = options.data / "pixel/raw.bin", *geometry, "--beam-spot", "0.0107682,0.041722,0.035748"
            study.beside_peer("Raw to vertices, sample event", options.peer, *event, "--steps", "vertices")
            study.beside_peer("Raw to vertices, pile-up 50", options.peer, study.events(50, 100), "--steps", "vertices")
        study.calorimeters()
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        if options.release:
            study.beside_release(options.release)
        study.steps()
        study.floors()
        study.plot(options.plot)


if __name__ == "__main__":
    main()
