#!/usr/bin/env python3
"""How time and memory grow with the occupancy, on one core.

Each detector goes from the usual pile-up to ten times that. Digis do not follow the pile-up exactly, so the
pixels and the ECAL have a second case in which they are about tenfold. The HCAL has too few cells for that.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

EVENTS = 8
ECAL_TIMERS = ["ecal_unpack", "ecal_multifit", "ecal_time"]
HCAL_TIMERS = ["hcal_unpack", "hcal_hits"]
# The step, its timers, the collection that measures its work, and the two pile-ups.
CASES = [
    ("pixel", ["pixel"], "pixel/clusters", 60, 600),
    ("pixel", ["pixel"], "pixel/clusters", 60, 560),
    ("ecal", ECAL_TIMERS, "ecal/rechits", 60, 600),
    ("ecal", ECAL_TIMERS, "ecal/rechits", 60, 1400),
    ("hcal", HCAL_TIMERS, "hcal/rechits", 60, 600),
    ("ecal_clusters", ["ecal_clusters"], "ecal/clusters", 60, 600),
    ("hcal_clusters", ["hcal_clusters"], "hcal/rechits", 60, 600),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fedreco", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/fedreco")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    def fedreco(*words: object) -> str:
        command = [str(word) for word in (options.fedreco, *words)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for step, timers, collection, *pileups in CASES:
            flags = ["--steps", step, "--threads", 1, "--block-events", 4]
            files = [folder / f"{pileup}.h5" for pileup in pileups]
            memory = []
            for path, pileup in zip(files, pileups):
                if not path.exists():
                    fedreco("simulate", "--events", EVENTS, "--pileup", pileup, "-o", path)
                fedreco("run", path, *flags, "-o", folder / "out.h5", "--metrics", folder / "metrics.json", "--force")
                memory.append(json.loads((folder / "metrics.json").read_text())["ranks"][0]["peak_memory_bytes"] >> 20)
            rounds: list[list[Any]] = [
                [json.loads(fedreco("bench", path, *flags, "--seconds", 0.3, "--json")) for path in files]
                for _ in range(options.rounds)
            ]
            rows = [result["rows"][collection] / EVENTS for result in rounds[0]]
            print(f"{step}, pile-up {pileups[0]} to {pileups[1]}: {rows[0]:.0f} to {rows[1]:.0f} rows of {collection}")
            print(f"  {'rows':<14}{rows[1] / rows[0]:6.1f} times")
            for timer in timers:
                growth = [high["ms_per_event"][timer] / low["ms_per_event"][timer] for low, high in rounds]
                print(f"  {timer:<14}{statistics.median(growth):6.1f} times")
            print(f"  {'peak memory':<14}{memory[1] / memory[0]:6.1f} times: {memory[0]} to {memory[1]} MiB")


if __name__ == "__main__":
    main()
