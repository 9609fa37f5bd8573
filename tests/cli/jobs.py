"""Jobs that are watched, signalled and killed while they run."""
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np

PIXEL = ["--steps", "pixel,daq"]
# With these flags a job takes seconds. They do not change its results, so it may resume without them.
SLOWLY = ["--compress", 9, "--block-events", 1]


def observe(condition):
    """A running job may remove a file or a folder just as a condition looks at it. The condition is then not met."""
    try:
        return condition()
    except FileNotFoundError:
        return False


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := observe(condition)):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return value


def status(fedreco, path):
    return json.loads(fedreco("status", path, "--json").stdout)


def lumis(fedreco, path):
    return json.loads(fedreco("status", path, "--lumis").stdout)


def events_computed(metrics="metrics.json"):
    return json.loads(Path(metrics).read_text())["events"]


def indexes(output="reco.h5"):
    return sorted(path for path in Path(f"{output}.parts").glob("*.index") if path.stat().st_size > 0)


def renumbered(source, path, run, lumis):
    """A copy of a raw file, whose events are spread evenly over those lumi sections of that run."""
    shutil.copy(source, path)
    with h5py.File(path, "r+") as file:
        count = len(file["events/run"])
        file["events/run"][:] = np.full(count, run)
        file["events/lumi"][:] = np.array(lumis)[np.arange(count) * len(lumis) // count]
    return path


def flip_a_byte(path, offset):
    with open(path, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 4]))


def flip_a_stored_byte(path, dataset, chunk):
    with h5py.File(path) as file:
        offset = file[dataset].id.get_chunk_info(chunk).byte_offset
    flip_a_byte(path, offset + 5)


class Running:
    """A command in the background. Its log has both standard output and standard error."""

    def __init__(self, fedreco, *arguments, ranks=None, log="job.log"):
        self.ranks = ranks
        self.started = time.time()
        self.log = Path(log)
        with open(log, "w") as stream:
            command = fedreco.command(*arguments, ranks=ranks)
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.signal(signal.SIGKILL)
            self.process.wait()

    def seconds(self):
        return time.time() - self.started

    def until(self, condition):
        """Returns False if the job ended first."""
        wait_until(lambda: observe(condition) or self.process.poll() is not None)
        return self.process.poll() is None

    def pids(self):
        """The process ids, by rank."""
        if not self.ranks:
            return {0: self.process.pid}
        found = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                if int(stat.read_text().rpartition(")")[2].split()[1]) == self.process.pid:
                    variables = (stat.parent / "environ").read_bytes()
                    found[int(variables.split(b"OMPI_COMM_WORLD_RANK=")[1].split(b"\0")[0])] = int(stat.parent.name)
            except (OSError, IndexError):
                pass  # It has just ended.
        return found

    def signal(self, number, rank=None):
        for own_rank, pid in self.pids().items():
            try:
                if rank in (None, own_rank):
                    os.kill(pid, number)
            except ProcessLookupError:
                pass

    def wait(self):
        return self.process.wait(timeout=300)
