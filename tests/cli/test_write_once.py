"""How many bytes a job writes, and what happens to them when a rank stalls."""
import json
import os
import signal
import time
from pathlib import Path

import h5py
import pytest
from formats import assert_same_bits, datasets
from jobs import PIXEL, Running, events_computed, indexes, status

COPIES = 8
EVENTS = 70 * COPIES


@pytest.fixture(scope="module")
def arguments(simulated):
    return ["run", *[simulated] * COPIES, *PIXEL, "--keep", "all", "--threads", 1]


@pytest.fixture(scope="module")
def expected(fedreco, arguments, tmp_path_factory):
    """Compressed, so that it is assembled from parts and shares no code with a draft."""
    path = tmp_path_factory.mktemp("expected") / "reco.h5"
    fedreco(*arguments, "--compress", 1, "-o", path)
    return datasets(path)


@pytest.fixture
def job(arguments):
    return [*arguments, "-o", "reco.h5", "--metrics", "metrics.json"]


def ranks_of_job():
    return json.loads(Path("metrics.json").read_text())["ranks"]


def bytes_written():
    return sum(rank["bytes_written"] for rank in ranks_of_job())


def written_by_children():
    """The system's own count. It includes a child, and its children, once the child has ended."""
    return int(dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())["wchar"])


@pytest.mark.parametrize("ranks", [None, 2, 4])
def test_each_byte_is_written_once(fedreco, job, expected, ranks):
    before = written_by_children()
    fedreco(*job, "--checkpoint-seconds", 0.05, ranks=ranks)
    by_system, size = written_by_children() - before, os.path.getsize("reco.h5")
    assert_same_bits(datasets("reco.h5"), expected)
    assert 0.9 * size < bytes_written() <= by_system
    assert size < 1.15 * sum(values.nbytes for values in expected.values())
    # On a busy machine a rank may be held up for long enough that blocks overflow. They are then copied.
    has_overflowed = any(rank["seconds"]["assemble"] > 0 for rank in ranks_of_job())
    assert by_system < 1.1 * size or (ranks and has_overflowed)
    with h5py.File("reco.h5") as file:
        assert all(file[name].fletcher32 for name, values in expected.items() if values.size)


def test_job_that_was_stopped_goes_on_in_the_same_file(fedreco, job, expected):
    total = 0
    for _ in range(3):
        fedreco(*job, "--time-limit", 0, "--block-events", 70, code=75)
        total += bytes_written()
    (draft,) = Path().glob("reco.h5.parts/*.draft")
    inode, overflow = draft.stat().st_ino, sum(path.stat().st_size for path in draft.parent.glob("*.data"))
    fedreco(*job)
    assert os.stat("reco.h5").st_ino == inode
    assert total + bytes_written() < 1.05 * os.path.getsize("reco.h5") + overflow
    assert_same_bits(datasets("reco.h5"), expected)


@pytest.mark.parametrize("ending", ["goes on", "is killed"])
def test_stalled_rank_holds_nobody_up_and_memory_stays_within_the_budget(fedreco, job, expected, ending):
    options = ["--block-events", 2, "--memory", "48M", "--checkpoint-seconds", 0]
    fedreco(*job, *options, ranks=2)
    usual = ranks_of_job()[0]["peak_memory_bytes"]
    os.remove("reco.h5")

    with Running(fedreco, *job, *options, ranks=2) as running:
        assert running.until(lambda: len(indexes()) == 2)
        running.signal(signal.SIGSTOP, 1)

        def is_only_its_share_left():
            time.sleep(0.1)
            return status(fedreco, "reco.h5")["events"]["pending"] < 30

        assert running.until(is_only_its_share_left)
        overflow = sum(path.stat().st_size for path in Path().glob("reco.h5.parts/*.data"))
        running.signal(signal.SIGCONT if ending == "goes on" else signal.SIGKILL, 1)
        code = running.wait()
    if ending == "goes on":
        growth = ranks_of_job()[0]["peak_memory_bytes"] - usual
        # The sanitizers keep freed memory for a while.
        assert code == 0 and (growth < 16 << 20 < overflow or "sanitize" in fedreco("--version").stdout.lower())
    else:
        fedreco(*job)
        assert 0 < events_computed() < 30
    assert_same_bits(datasets("reco.h5"), expected)
