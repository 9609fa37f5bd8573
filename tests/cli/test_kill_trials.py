"""SIGKILL at a random moment, then another number of ranks. FEDRECO_KILL_TRIALS sets the number of trials."""
import os
import random
import signal
import time
from pathlib import Path

import pytest
from formats import assert_same_bits, datasets
from jobs import PIXEL, Running, events_computed, status

EVENTS = 140


def arguments(simulated):
    return ["run", simulated, simulated, *PIXEL, "--keep", "all", "--threads", 1, "--checkpoint-seconds", 0.01]


@pytest.fixture(scope="module")
def unbroken(fedreco, simulated, tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "reco.h5"
    fedreco(*arguments(simulated), "-o", path)
    return datasets(path)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FEDRECO_KILL_TRIALS", 4))))
def test_killed_job_resumes_to_the_unbroken_output(fedreco, simulated, unbroken, seed):
    generator = random.Random(seed)
    job = [*arguments(simulated), "-o", "reco.h5"]
    ranks, other_ranks = generator.sample([None, 2, 3, 4], 2)
    victim = generator.choice([None, generator.randrange(ranks or 1)])
    # Every third trial aims at the last writes, which start when the log says 100%.
    tenths = 10 if seed % 3 == 2 else generator.randrange(10)
    options = ["--block-events", generator.choice([1, 3, 7]), "--compress", generator.choice([0, 0, 0, 1, 4])]

    def progress():
        percents = [line.partition("%")[0] for line in running.log.read_text().splitlines() if " s left" in line]
        return max(map(int, percents), default=0)

    with Running(fedreco, *job, *options, ranks=ranks) as running:
        running.until(lambda: Path("reco.h5.parts").exists() and progress() >= 10 * tenths)
        time.sleep(generator.uniform(0, 0.03))
        running.signal(signal.SIGKILL, victim)
        code = running.wait()

    is_published = Path("reco.h5").exists()
    done = status(fedreco, "reco.h5")["events"]["done"] if Path("reco.h5.parts/job.json").exists() else 0
    phase = "published" if is_published else "last writes" if progress() == 100 else "computing"
    print(f"trial {seed}: {phase}, exit {code}, rank {victim} of {ranks}, {done} committed, then {other_ranks} ranks")
    fedreco(*job, "--block-events", 5, "--metrics", "metrics.json", ranks=other_ranks)
    assert events_computed() == (0 if is_published else EVENTS - done)
    assert_same_bits(datasets("reco.h5"), unbroken)
    assert sorted(os.listdir()) == ["job.log", "metrics.json", "reco.h5"]
