#!/usr/bin/env python3
"""Times fedreco beside pixeltrack-standalone's serial program, on one core.

For raw data to clusters, the peer must be cut down to that stage: see docs/performance.md. With --steps vertices, give
the whole program. The programs take turns, so that both meet the same
load from the rest of the machine, and the ratio is the median over the rounds.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# Keeps glibc from handing the peer's 9 MB per event back to the system each time.
TUNED_MALLOC = {"MALLOC_MMAP_THRESHOLD_": "1000000000", "MALLOC_TRIM_THRESHOLD_": "1000000000"}


def output_of(*command: object, environment: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    try:
        result = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **(environment or {})})
    except OSError as error:
        sys.exit(f"{words[0]}: {error.strerror}")
    if result.returncode != 0:
        sys.exit(f"{words[0]} ended with code {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


class Contest:
    def __init__(self, fedreco: Path, peer: Path, folder: Path, steps: str) -> None:
        self.fedreco, self.peer, self.steps = fedreco, peer, steps
        self.raw, self.conditions, self.peer_data = folder / "raw.h5", folder / "conditions.h5", folder / "data"

    def prepare(self, events: Path, tables: dict[str, object]) -> int:
        """Returns the number of events."""
        if events.suffix == ".h5":
            self.raw = events
        else:
            output_of(self.fedreco, "import", events, "-o", self.raw)
        flags = [f"{flag}={value}" for flag, value in tables.items() if value is not None]
        output_of(self.fedreco, "conditions", "-o", self.conditions, *flags)
        output_of(
            self.fedreco, "export", self.raw, "-c", self.conditions, "--format", "pixeltrack", "-o", self.peer_data
        )
        return int(json.loads(output_of(self.fedreco, "inspect", self.raw, "--json"))["events"])

    def peer_ms(self, events: int) -> float:
        text = output_of(
            self.peer,
            "--data",
            self.peer_data,
            "--numberOfThreads",
            1,
            "--warmupEvents",
            32,
            "--maxEvents",
            events,
            environment=TUNED_MALLOC,
        )
        found = re.search(r"throughput (\S+) events/s", text)
        if not found:
            sys.exit(f"{self.peer} printed no throughput:\n{text}")
        return 1000 / float(found.group(1))

    def our_ms(self, seconds: float, *options: str) -> tuple[float, float]:
        """The time for an event, and the share of it that went into checking the fragments."""
        result = json.loads(
            output_of(
                self.fedreco,
                "bench",
                self.raw,
                "-c",
                self.conditions,
                "--steps",
                self.steps,
                "--threads",
                1,
                "--seconds",
                seconds,
                "--json",
                *options,
            )
        )
        total = 1000 / result["events_per_second"]
        return total, result["ms_per_event"]["check"] / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the peer's serial program")
    parser.add_argument("events", type=Path, help="events in the format of raw.bin, or a raw file (.h5) from simulate")
    parser.add_argument("--steps", choices=["pixel", "vertices"], default="pixel", help="the last step")
    parser.add_argument("--cabling", type=Path, help="default: cablingMap.bin beside raw.bin")
    parser.add_argument("--gains", type=Path, help="default: gain.bin beside raw.bin")
    parser.add_argument("--geometry", type=Path, help="needed to take raw.bin to vertices")
    parser.add_argument("--beam-spot", metavar="X,Y,Z")
    parser.add_argument("--fedreco", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/fedreco")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=1, help="for each program in each round")
    options = parser.parse_args()
    if options.rounds < 1 or not options.seconds > 0:
        parser.error("--rounds and --seconds must be positive")
    if options.events.suffix != ".h5":
        options.cabling = options.cabling or options.events.parent / "cablingMap.bin"
        options.gains = options.gains or options.events.parent / "gain.bin"
        if options.steps == "vertices" and not options.geometry:
            parser.error("--steps vertices needs --geometry for these events")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(options.fedreco.resolve(), options.peer.resolve(), Path(folder), options.steps)
        events = contest.prepare(
            options.events,
            {
                "--pixel-cabling": options.cabling,
                "--pixel-gains": options.gains,
                "--pixel-geometry": options.geometry,
                "--beam-spot": options.beam_spot,
            },
        )
        print(output_of(contest.fedreco, "--version"), end="")
        peer_events = max(16, round(1000 * options.seconds / contest.peer_ms(32)))
        peer_events += -peer_events % events  # Whole passes, as fedreco makes.
        print("ms per event:  peer  fedreco  with CRC   ratio  CRC cost")
        rows = []
        for number in range(options.rounds):
            peer = contest.peer_ms(peer_events)
            plain, plain_share = contest.our_ms(options.seconds, "--no-crc")
            checked, checked_share = contest.our_ms(options.seconds)
            # From the shares, since the whole times differ by more than this between runs.
            crc_cost = (1 - plain_share) / (1 - checked_share) - 1
            rows.append((peer, plain, checked, peer / plain, crc_cost))
            print("round {:<3} {:9.3f} {:8.3f} {:9.3f} {:7.2f} {:9.1%}".format(number + 1, *rows[-1]), flush=True)
    medians = [statistics.median(column) for column in zip(*rows)]
    print("median    {:9.3f} {:8.3f} {:9.3f} {:7.2f} {:9.1%}".format(*medians))
    print(f"fedreco runs at {medians[3]:.1f} times the peer's events/s")


if __name__ == "__main__":
    main()
