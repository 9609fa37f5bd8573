import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import pytest
from conftest import with_own_mounts
from formats import assert_same_bits, datasets
from jobs import PIXEL, SLOWLY, Running, events_computed, flip_a_byte, indexes, status

EVENTS = 140


@pytest.fixture(scope="module")
def unbroken(fedreco, simulated, tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "reco.h5"
    fedreco("run", simulated, simulated, *PIXEL, "--keep", "all", "-o", path)
    return datasets(path)


@pytest.fixture
def job(simulated):
    return ["run", simulated, simulated, *PIXEL, "--keep", "all", "-o", "reco.h5"]


@pytest.fixture
def finish(fedreco, job, unbroken):
    """Resumes the job, and checks that it does only what status calls pending."""

    def resume(ranks=None, pending=None):
        result = fedreco(*job, "--metrics", "metrics.json", ranks=ranks)
        assert_same_bits(datasets("reco.h5"), unbroken)
        assert not Path("reco.h5.parts").exists()
        assert pending is None or events_computed() == pending
        return result

    return resume


def stop_early(fedreco, job, times=1, ranks=None):
    """Returns the number of events that are still pending."""
    for _ in range(times):
        fedreco(*job, "--time-limit", 0, "--block-events", 10, "--threads", 1, "--streams", 1, code=75, ranks=ranks)
    return status(fedreco, "reco.h5")["events"]["pending"]


@pytest.mark.parametrize(
    "number,ranks,rank",
    [(signal.SIGTERM, None, 0), (signal.SIGUSR1, 2, 1), (signal.SIGTERM, 3, None)],
    ids=["alone", "one rank", "all ranks"],
)
def test_signal_stops_cleanly_and_other_ranks_resume(fedreco, job, finish, number, ranks, rank):
    with Running(fedreco, *job, *SLOWLY, ranks=ranks) as running:
        assert running.until(lambda: list(Path().glob("reco.h5.parts/*.data")))
        running.signal(number, rank)
        assert running.wait() == 75
    events = status(fedreco, "reco.h5")["events"]
    assert not Path("reco.h5").exists() and events["done"] > 0 and events["done"] + events["pending"] == EVENTS
    assert f"Stopped with {events['done']} of {EVENTS} events" in running.log.read_text()
    assert (
        f"{events['done']} of {EVENTS} events are done" in finish(2 if ranks != 2 else None, events["pending"]).stdout
    )


def test_any_time_limit_brings_the_job_to_its_end(fedreco, job, unbroken):
    command = fedreco.command(*job, "--time-limit", 0, "--block-events", 40, "--force")
    codes = []
    while not Path("reco.h5").exists() and len(codes) < 6:
        codes.append(subprocess.run(command, capture_output=True).returncode)
    assert set(codes[:-1]) == {75} and codes[-1] == 0
    assert_same_bits(datasets("reco.h5"), unbroken)


def test_finished_job_says_so_and_another_is_refused(fedreco, job, simulated):
    fedreco(*job, "--time-limit", 0, "--block-events", 1, code=75)
    shutil.copytree("reco.h5.parts", "left behind")
    fedreco(*job)
    made = os.stat("reco.h5").st_mtime_ns
    os.rename("left behind", "reco.h5.parts")
    assert "already finished" in fedreco(*job, ranks=2).stdout
    assert os.listdir() == ["reco.h5"] and os.stat("reco.h5").st_mtime_ns == made
    fedreco.refuses(*job, "--no-crc", saying=["reco.h5", "check_crc", "--force"])
    assert f"{EVENTS} events in" in fedreco(*job, "--force").stdout


def test_resuming_another_job_is_refused_with_what_changed(fedreco, simulated):
    shutil.copy(simulated, "raw.h5")
    fedreco("simulate", "--events", 70, "--pileup", 0, "-o", "other.h5")
    fedreco("conditions", "-o", "c.h5", "--pixel-thresholds", "1,2")
    Path("job.toml").write_text("pixel.min_electrons = 7")
    Path("mask.json").write_text('{"1": [[1, 0]]}')
    start = ["run", *PIXEL, "-o", "reco.h5"]
    pending = stop_early(fedreco, [*start, "raw.h5"])
    for arguments, change in (
        (["other.h5"], "raw.h5 is now other.h5"),
        (["raw.h5", "other.h5"], "number of inputs was 1"),
        (["raw.h5", "-c", "c.h5"], "conditions have a different pixel/thresholds"),
        (["raw.h5", "--config", "job.toml"], "pixel.min_electrons = 100, and now 7"),
        (["raw.h5", "--keep", "all"], "keep ="),
        (["raw.h5", "--lumi-mask", "mask.json"], "lumi mask"),
        (["raw.h5", "--max-events", 60], "took 70 events"),
    ):
        fedreco.refuses(*start, *arguments, saying=["reco.h5.parts", change, "--force"])
    with h5py.File("raw.h5", "r+") as file:
        file["pixel/data/bytes"][100] ^= 1
    fedreco.refuses(*start, "raw.h5", saying=["raw.h5 was edited"])

    # A copy under another name is the same input.
    shutil.copy(simulated, "moved.h5")
    fedreco(*start, "moved.h5", "--metrics", "metrics.json")
    assert events_computed() == pending


def test_input_that_is_replaced_while_the_job_runs_is_refused(fedreco, simulated):
    shutil.copy(simulated, "last.h5")
    fedreco("simulate", "--events", 1, "--pileup", 0, "-o", "other.h5")
    job = ["run", simulated, simulated, "last.h5", *PIXEL, "--keep", "all", "--compress", 4, "--threads", 1]
    with Running(fedreco, *job, "-o", "reco.h5") as running:
        assert running.until(Path("reco.h5.parts").exists)
        os.rename("other.h5", "last.h5")
        assert running.wait() == 2 and "last.h5: it was replaced" in running.log.read_text()


def test_force_discards_only_another_jobs_work(fedreco, job, unbroken):
    stop_early(fedreco, [*job, "--no-crc"])
    assert (
        "starting from the beginning"
        in fedreco(*job, "--force", "--time-limit", 0, "--block-events", 1, code=75).stderr
    )
    assert "Resuming" in fedreco(*job, "--force").stdout
    assert_same_bits(datasets("reco.h5"), unbroken)


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


DAMAGE = {
    "flipped data": lambda index: flip_a_byte(index.with_suffix(".data"), 9000),
    "short data": lambda index: os.truncate(index.with_suffix(".data"), 5000),
    "missing data": lambda index: index.with_suffix(".data").unlink(),
    "flipped index": lambda index: flip_a_byte(index, 8),
    "torn index": lambda index: os.truncate(index, index.stat().st_size - 3),
    "missing index": lambda index: index.unlink(),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_damaged_checkpoint_costs_only_what_is_damaged(fedreco, job, finish, case):
    pending = stop_early(fedreco, [*job, "--compress", 1], times=3)
    DAMAGE[case](indexes()[1])
    result = finish(2 if case == "flipped data" else None)
    assert pending < events_computed() <= pending + 20 < EVENTS
    assert "damaged" in result.stderr or case in ("torn index", "missing index")


@pytest.mark.parametrize("case", ["flipped", "short", "missing", "missing index"])
def test_damaged_draft_costs_only_what_is_damaged(fedreco, job, finish, unbroken, case):
    pending = stop_early(fedreco, job, times=3)
    (draft,) = Path().glob("reco.h5.parts/*.draft")
    if case == "flipped":
        flip_a_byte(draft, draft.read_bytes().index(unbroken["pixel/digis/adc"][:32].tobytes()))
    else:
        {"short": halve, "missing": Path.unlink, "missing index": lambda _: indexes()[1].unlink()}[case](draft)
    result = finish(2 if case == "flipped" else None)
    assert pending < events_computed() <= (pending + 20 if case in ("flipped", "missing index") else EVENTS)
    assert "damaged" in result.stderr or case == "missing index"


@pytest.mark.parametrize("levels", [(0, 3), (3, 0), (0, 3, 0)])
def test_compression_may_change_between_attempts(fedreco, job, unbroken, levels):
    for level in levels[:-1]:
        pending = stop_early(fedreco, [*job, "--compress", level], times=2)
    fedreco(*job, "--compress", levels[-1], "--metrics", "metrics.json", ranks=2)
    assert_same_bits(datasets("reco.h5"), unbroken)
    assert events_computed() == pending


def test_rank_that_outlives_its_job_cannot_corrupt_the_output(fedreco, job, unbroken):
    with Running(fedreco, *job, "--block-events", 1, "--checkpoint-seconds", 0, "--poison-buffers") as first:
        assert first.until(indexes)
        first.signal(signal.SIGSTOP)
        os.remove("reco.h5.parts/lock")
        fedreco(*job, "--block-events", 9)
        first.signal(signal.SIGCONT)
        assert first.wait() != 0
    assert_same_bits(datasets("reco.h5"), unbroken)


@pytest.mark.parametrize("damage", [halve, Path.unlink, lambda path: flip_a_byte(path, 400)])
def test_damaged_job_file_loses_nothing(fedreco, job, finish, damage):
    pending = stop_early(fedreco, job)
    damage(Path("reco.h5.parts/job.json"))
    assert "job.json is missing or damaged" in finish(pending=pending).stderr


def test_another_jobs_parts_are_never_used(fedreco, job, finish):
    Path("job.toml").write_text("pixel.min_electrons = 9000")
    stop_early(fedreco, [*job, "--config", "job.toml"])
    os.remove("reco.h5.parts/job.json")
    finish(pending=EVENTS)


def test_checkpoint_of_a_later_release_is_refused(fedreco, job):
    pending = stop_early(fedreco, job)
    path = Path("reco.h5.parts/job.json")
    text = path.read_text()
    path.write_text(json.dumps({**json.loads(text), "format_version": 3}))
    fedreco.refuses(*job, saying=["job.json", "newer fedreco"])
    path.write_text(text)
    assert status(fedreco, "reco.h5")["events"]["pending"] == pending


@pytest.mark.parametrize("ranks", [None, 2])
def test_full_disk_is_named_and_committed_work_stays(fedreco, job, finish, ranks):
    pending = stop_early(fedreco, job, times=2)
    size = sum(path.stat().st_size for path in Path("reco.h5.parts").iterdir()) + 3_000_000
    command = shlex.join(fedreco.command(*job, ranks=ranks))
    log = with_own_mounts(
        f"mkdir small && mount -t tmpfs -o size={size} none small && mv reco.h5.parts small && cd small && "
        f"{{ {command}; echo exit $?; mv * ..; }}"
    )
    assert "exit 1" in log and log.count("fedreco: error:") == 1
    assert re.search(r"error: (rank \d: )?reco.h5.parts/part-.*No space left on device", log)
    assert not Path("reco.h5").exists()
    finish(pending=pending)


def test_unwritable_folder_is_named_and_committed_work_stays(fedreco, job, finish):
    pending = stop_early(fedreco, job)
    command = shlex.join(fedreco.command(*job))
    for folder in "$PWD", "$PWD/reco.h5.parts":
        log = with_own_mounts(f'mount --bind -o ro "{folder}" "{folder}" && cd "$PWD" && {command}; echo exit $?')
        assert "exit 2" in log and re.search("error: reco.h5.*Read-only file system", log)
    finish(pending=pending)


def test_second_job_is_refused_while_the_first_runs(fedreco, job, unbroken):
    with Running(fedreco, *job, "--compress", 4, "--block-events", 1, "--checkpoint-seconds", 0) as first:
        assert first.until(indexes)
        first.signal(signal.SIGSTOP)
        fedreco.refuses(*job, "--force", saying=["another job"], ranks=2)
        assert status(fedreco, "reco.h5")["events"]["done"] > 0
        first.signal(signal.SIGCONT)
        assert first.wait() == 0
    assert_same_bits(datasets("reco.h5"), unbroken)


def test_two_jobs_without_a_lock_cannot_corrupt_the_output(fedreco, job, unbroken):
    with Running(fedreco, *job, *SLOWLY, "--checkpoint-seconds", 0, "--force") as first:
        assert first.until(indexes)
        first.signal(signal.SIGSTOP)
        os.remove("reco.h5.parts/lock")
        with Running(fedreco, *job, "--force", log="second.log") as second:
            second.until(lambda: len(list(Path().glob("reco.h5.parts/*.data"))) > 1)
            first.signal(signal.SIGCONT)
            assert first.wait() == 1 and second.wait() in (0, 1)
    fedreco(*job)
    assert_same_bits(datasets("reco.h5"), unbroken)


def test_failure_of_one_rank_ends_all_with_its_message(fedreco, job):
    limit = 'if [ "$OMPI_COMM_WORLD_RANK" = 2 ]; then trap "" XFSZ; ulimit -f 64; fi; exec "$@"'
    command = fedreco.command(*job, ranks=3)
    at = command.index(str(fedreco.path))
    # The limit would also hit the file behind MPI's shared memory.
    over_tcp = ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
    command[at:at] = [*over_tcp, "sh", "-c", limit, "sh"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL)
    assert result.returncode == 1 and result.stderr.count("fedreco: error:") == 1
    assert re.search("error: rank 2: reco.h5.parts/part-.*File too large", result.stderr)


def test_memory_budget_splits_blocks_and_one_event_too_large_is_resumable(fedreco, job, unbroken, finish):
    fedreco(*job, "--memory", "12M", "--block-events", 70, "--metrics", "metrics.json")
    assert_same_bits(datasets("reco.h5"), unbroken)
    assert json.loads(Path("metrics.json").read_text())["ranks"][0]["blocks"] > 4
    os.remove("reco.h5")
    pending = stop_early(fedreco, job)
    assert re.search(r"raw.h5: the event at index \d+ .*--memory", fedreco(*job, "--memory", "3M", code=1).stderr)
    finish(pending=pending)
    fedreco.refuses(*job, "--memory", "much", saying=["--memory 'much'"])
