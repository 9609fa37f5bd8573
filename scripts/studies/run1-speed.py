#!/usr/bin/env python3
"""Times Run 1 on one core: its clusters per digi beside those of Phase 1, and whole events.

The cases take turns for several rounds, and each figure is the median of the rounds'. It needs a quiet machine.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1]))

from scaling import ROOT, Job, positive  # noqa: E402

OPEN_DATA_EVENTS = 35e6
COPIES = 256


class Sample:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        folder.mkdir()

    def fedreco(self, *arguments: object) -> str:
        command = [str(word) for word in (self.program, *arguments)]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(result.stderr)
        return result.stdout

    def simulate(self, *flags: object) -> "Sample":
        self.fedreco("simulate", *flags, "-o", "raw.h5")
        self.fedreco("conditions", "-o", "c.h5")
        return self

    def read(self, path: Path, copies: int, *tables: object) -> "Sample":
        copied = [self.folder / f"{number}{path.suffix}" for number in range(copies)]
        for copy in copied:
            copy.write_bytes(path.read_bytes())
        self.fedreco("import", *copied, "-o", "raw.h5")
        self.fedreco("conditions", *tables, "-o", "c.h5")
        return self

    def bench(self, *flags: object, seconds: float = 1) -> Any:
        job = "raw.h5", "-c", "c.h5", "--allow-builtin", "--threads", 1
        return json.loads(self.fedreco("bench", *job, "--json", "--seconds", seconds, *flags))

    def ns_per_digi(self) -> float:
        counted = self.bench("--steps", "pixel", "--keep", "all", seconds=0.01)
        digis = counted["rows"]["pixel/digis"] / counted["events_loaded"]
        return float(1e6 * self.bench("--steps", "pixel")["ms_per_event"]["pixel"] / digis)

    def file_to_file(self) -> float:
        """The input is used again and again, so that the start-up counts little."""
        job = Job(self.program, [self.folder / "raw.h5"], self.folder, ["-c", f"{self.folder}/c.h5", "--allow-builtin"])
        metrics = job.finish(job.start([], 16 * COPIES, 1))
        if metrics is None:
            sys.exit("the job was stopped")
        return float(metrics["events_per_second"])


def one_round(pairs: dict[str, tuple[Sample, Sample]]) -> dict[str, float]:
    figures: dict[str, float] = {}
    for kind, (run1, phase1) in pairs.items():
        ours, theirs = run1.ns_per_digi(), phase1.ns_per_digi()
        rate = run1.file_to_file()
        figures |= {
            f"{kind}: Run 1, ns per digi": ours,
            f"{kind}: Phase 1, ns per digi": theirs,
            f"{kind}: their ratio (goal 1.5)": ours / theirs,
            f"{kind}: whole events/s, computing": run1.bench(seconds=2)["events_per_second"],
            f"{kind}: whole events/s, file to file": rate,
            f"{kind}: core-hours for 35 million": OPEN_DATA_EVENTS / rate / 3600,
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the reference data, for the rows with CMS's events")
    parser.add_argument("--rounds", type=positive, default=9)
    parser.add_argument("--fedreco", type=Path, default=ROOT / "build/bin/fedreco")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:

        def sample(name: str) -> Sample:
            return Sample(options.fedreco.resolve(), Path(folder) / name)

        pairs = {
            "Simulated": (
                sample("run1").simulate("--era", "run1", "--pileup", 16, "--events", COPIES),
                sample("phase1").simulate("--events", 64),
            )
        }
        if options.data:
            data = options.data.resolve()
            tables = {
                "--pixel-cabling": data / "run1/pixelToLNK_v16.txt.gz",
                "--hcal-emap": data / "run1/hcal_emap_2011.txt.gz",
                "--ecal-map": data / "ecal/EEMap.txt",
                "--beam-spot": "0.073,0.041,0",
            }
            collision = next(data.glob("real/pp2011_whole_event/*.raw"))
            phase1_tables = "--pixel-cabling", data / "pixel/cablingMap.bin", "--pixel-gains", data / "pixel/gain.bin"
            pairs["CMS's"] = (
                sample("2011").read(collision, COPIES, *(word for pair in tables.items() for word in pair)),
                sample("timing-set").read(data / "pixel/raw_readout_order.bin", 4, *phase1_tables),
            )
        rounds = [one_round(pairs) for _ in range(options.rounds)]
    for name in rounds[0]:
        values = [figures[name] for figures in rounds]
        print(f"{name:<44}{statistics.median(values):>10.3f}  ({min(values):.3f} to {max(values):.3f})")


if __name__ == "__main__":
    main()
