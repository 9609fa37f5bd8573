#!/usr/bin/env python3
"""Times fedreco beside pixeltrack-standalone's serial program, raw data to clusters, on one core.

The peer must be cut down to that stage: see docs/performance.md. The programs take turns, so that both meet the same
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

# Keeps glibc from handing the peer's 9 MB an event back to the system each time.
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
    def __init__(self, fedreco: Path, peer: Path, folder: Path) -> None:
        self.fedreco, self.peer = fedreco, peer
        self.raw, self.conditions, self.peer_data = folder / "raw.h5", folder / "conditions.h5", folder / "data"

    def prepare(self, events: Path, cabling: Path, gains: Path) -> None:
        output_of(self.fedreco, "import", events, "-o", self.raw)
        output_of(self.fedreco, "conditions", "-o", self.conditions, "--pixel-cabling", cabling, "--pixel-gains", gains)
        output_of(
            self.fedreco, "export", self.raw, "-c", self.conditions, "--format", "pixeltrack", "-o", self.peer_data
        )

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
                "pixel",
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
    parser.add_argument("events", type=Path, help="events in the format of raw.bin")
    parser.add_argument("--cabling", type=Path, help="default: cablingMap.bin beside the events")
    parser.add_argument("--gains", type=Path, help="default: gain.bin beside the events")
    parser.add_argument("--fedreco", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin/fedreco")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=1, help="for each program in each round")
    options = parser.parse_args()
    if options.rounds < 1 or not options.seconds > 0:
        parser.error("--rounds and --seconds must be positive")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(options.fedreco.resolve(), options.peer.resolve(), Path(folder))
        contest.prepare(
            options.events,
            options.cabling or options.events.parent / "cablingMap.bin",
            options.gains or options.events.parent / "gain.bin",
        )
        print(output_of(contest.fedreco, "--version"), end="")
        peer_events = max(16, round(1000 * options.seconds / contest.peer_ms(32)))
        print("ms an event:   peer  fedreco  with CRC   ratio  CRC cost")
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
