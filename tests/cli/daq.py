"""Small DAQ files with real pixel fragments, for whole campaigns."""
from pathlib import Path

from formats import frd_event, stored_fragments

VERTICES = ["--steps", "vertices"]
# Tracking reaches this limit in a busy event, but not in a quiet one.
WORK_LIMIT = "[tracking]\nmax_tests = 3000\n"


class Daq:
    def __init__(self, fedreco, folder):
        self.payloads = {}
        for is_busy, pileup in (False, 0.5), (True, 10):
            path = folder / f"{pileup}.h5"
            fedreco("simulate", "--events", 3, "--pileup", pileup, "--seed", 2, "-o", path)
            self.payloads[is_busy] = [
                b"".join(data for _, data in stored_fragments(path, "pixel", i)) for i in range(3)
            ]

    def content(self, run, lumi, numbers, busy=()):
        events = ((self.payloads[number in busy][number % 3], number) for number in numbers)
        return b"".join(frd_event(payload, 4, run, lumi, number) for payload, number in events)

    def write(self, lumi, index, busy=(), folder="daq", run=7):
        """Two events, whose numbers are 10 * index and the next."""
        path = Path(folder, f"run{run:06}_ls{lumi:04}_index{index:06}.raw")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content(run, lumi, (10 * index, 10 * index + 1), busy))
        return path

    def write_four(self):
        """Section 2 is split over the two middle files."""
        return [self.write(lumi, index) for index, lumi in enumerate((1, 2, 2, 3))]


def cut_short(path):
    """Returns the original content of the file."""
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    return whole
