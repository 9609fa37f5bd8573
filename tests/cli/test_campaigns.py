import json
import os
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import assert_same_bits, datasets, fragment, frd_event, frd_file, only
from jobs import PIXEL, SLOWLY, Running, events_computed, flip_a_stored_byte, lumis, renumbered, status

NAMES = ["a.h5", "b $(touch x) 'c'.h5", "d;e.h5", "f.h5", "g.h5"]
RUN = ["run", *PIXEL]


@pytest.fixture(scope="module")
def source(fedreco, tmp_path_factory):
    """Five files of 12 events, of runs 11 to 15, each with lumi sections 1, 2 and 3, and their output."""
    folder = tmp_path_factory.mktemp("campaign")
    (folder / "raw").mkdir()
    for index, name in enumerate(NAMES):
        fedreco("simulate", "--events", 12, "--pileup", 2, "--seed", index, "-o", folder / "one.h5", "--force")
        renumbered(folder / "one.h5", folder / "raw" / name, 11 + index, [1, 2, 3])
    fedreco(*RUN, *(folder / "raw" / name for name in NAMES), "-o", folder / "all.h5")
    return folder


@pytest.fixture
def expected(source):
    shutil.copytree(source / "raw", "raw")
    Path("list.txt").write_text("".join(f"raw/{name}\n" for name in NAMES))
    return datasets(source / "all.h5")


def test_lists_and_folders_stand_for_their_files(fedreco, expected):
    Path("windows.txt").write_bytes(
        ("\ufeff# runs\r\n\r\n" + " \r\n".join(f"raw/{name}" for name in NAMES[1:])).encode()
    )
    for inputs in ["@list.txt"], ["raw"], ["raw/a.h5", "@windows.txt"]:
        assert "warning" not in fedreco(*RUN, *inputs, "-o", "reco.h5", "--force").stderr
        assert_same_bits(datasets("reco.h5"), expected)


@pytest.mark.parametrize(
    "content,cause",
    [
        (b"# nothing\n", "list.txt: this list names no file"),
        ("a.h5".encode("utf-16"), "list.txt: line 1: this is UTF-16"),
        (b"absent.h5", "absent.h5: cannot open"),
        (b"\n" + b"x" * 5000, "line 2"),
        (b"x\n" * 1_000_001, "limit of 1000000"),
    ],
    ids=range(5),
)
def test_bad_list(fedreco, content, cause):
    Path("list.txt").write_bytes(content)
    fedreco.refuses(*RUN, "@list.txt", "-o", "reco.h5", saying=[cause])


@pytest.mark.parametrize("ranks", [None, 2, 7])
def test_an_output_for_each_input_merges_into_the_one_output(fedreco, source, expected, ranks):
    fedreco(*RUN, "@list.txt", "-o", "out/reco/", ranks=ranks)
    assert sorted(os.listdir("out/reco")) == [".fedreco", *NAMES]
    assert_same_bits(datasets("out/reco/f.h5"), only(expected["events/run"] == 14, expected))
    assert "already finished" in fedreco(*RUN, "@list.txt", "-o", "out/reco/").stdout
    fedreco("merge", "out/reco", "-o", "merged.h5")
    assert_same_bits(datasets("merged.h5"), expected)
    assert "already finished" in fedreco(*RUN, "@list.txt", "-o", "merged.h5").stdout


def test_shards_cover_the_list_once_and_status_follows_them(fedreco, expected):
    fedreco(*RUN, "@list.txt", "-o", "out/", "--shard", "1/3")
    found = status(fedreco, "out")
    assert [entry["state"] for entry in found["inputs"]] == ["pending", "pending", "done", "done", "pending"]
    assert found["events"] == {"done": 24, "pending": 36, "failed": 0, "left_out": 0} and not found["finished"]
    assert lumis(fedreco, "out") == {"13": [[1, 3]], "14": [[1, 3]]}
    fedreco.refuses("merge", "out", "-o", "some.h5", saying=["3 of its inputs are missing", "--partial"])
    for shard in "0/3", "2/3":
        fedreco(*RUN, "@list.txt", "-o", "out/", "--shard", shard)
    assert status(fedreco, "out")["finished"] and "Events: 60 done, 0 pending" in fedreco("status", "out").stdout

    for shard in range(7):
        fedreco(*RUN, "@list.txt", "-o", f"{shard}.h5", "--shard", f"{shard}/7")
    fedreco("merge", *(f"{shard}.h5" for shard in range(7)), "-o", "merged.h5", "--compress", 1)
    assert_same_bits(datasets("merged.h5"), expected)
    fedreco.refuses(*RUN, "@list.txt", "-o", "out/", "--shard", "3/3", saying=["--shard '3/3'"])


def test_folder_of_outputs_replaces_nothing_unasked(fedreco, expected):
    fedreco.refuses(*RUN, "@list.txt", "raw/a.h5", "-o", "out/", saying=["out/a.h5", "both"])
    fedreco.refuses(*RUN, "@list.txt", "-o", "raw/", "--force", saying=["it is an input"])
    fedreco(*RUN, "@list.txt", "-o", "out/")
    fedreco.refuses(*RUN, "@list.txt", "-o", "out/", "--no-crc", saying=["out/a.h5", "check_crc", "--force"])
    fedreco.refuses("merge", "out/a.h5", "raw/a.h5", "-o", "merged.h5", saying=["raw/a.h5", "fedreco-output"])

    # With --force the same command still resumes.
    again = [*RUN, "@list.txt", "-o", "out/", "--no-crc", "--force", "--metrics", "metrics.json", "--threads", 1]
    for _ in range(2):
        fedreco(*again, "--time-limit", 0, code=75)
    fedreco.refuses("merge", "out", "-o", "merged.h5", saying=["outdated", "check_crc"])
    fedreco(*again)
    assert events_computed() == 48
    fedreco(*again)
    assert events_computed() == 60


def test_signal_stops_all_files_and_idle_ranks_join_the_last(fedreco, simulated, expected):
    job = [*RUN, "@list.txt", simulated, "--keep", "all", "-o", "out/"]
    with Running(fedreco, *job, *SLOWLY, ranks=2) as running:
        assert running.until(lambda: list(Path().glob("out/raw.h5.parts/*.data")))
        running.signal(signal.SIGUSR1, 1)
        assert running.wait() == 75
    pending = status(fedreco, "out")["events"]["pending"]
    assert pending > 0
    fedreco(*job, "--metrics", "metrics.json", ranks=3)
    assert events_computed() == pending and status(fedreco, "out")["finished"]

    # The second rank has the larger of the last two files, and stands still for most of the time.
    os.remove("out/a.h5")
    shutil.copy(simulated, "copy.h5")
    os.rename("out/raw.h5", "whole.h5")
    with Running(fedreco, *job, "copy.h5", *SLOWLY, "--metrics", "metrics.json", ranks=2) as running:
        assert running.until(lambda: list(Path().glob("out/copy.h5.parts/*.data")))
        running.signal(signal.SIGSTOP, 1)
        assert running.until(lambda: Path("out/raw.h5").exists() and Path("out/a.h5").exists())
        # The root rank waits this long before it asks for teams.
        age = Path("out/a.h5").stat().st_mtime - running.started
        assert running.until(lambda: running.seconds() > 1.1 * age + 1.5)
        running.signal(signal.SIGCONT, 1)
        assert running.wait() == 0
    assert json.loads(Path("metrics.json").read_text())["ranks"][0]["events"] > 70 + 12
    fedreco("compare", "out/copy.h5", "whole.h5")


def test_lumi_mask_and_max_events_choose_events(fedreco, expected):
    Path("golden.json").write_text('{"15": [[3, 3], [1, 1]], "11": [[2, 0]], "13": [], "99": [[1, 5]]}')
    run, lumi = expected["events/run"], expected["events/lumi"]
    chosen = (run == 11) & (lumi >= 2) | (run == 15) & (lumi != 2)
    # Events outside the mask need no conditions.
    fedreco("conditions", "-o", "c.h5", "--runs", "11:2-")
    fedreco(*RUN, "@list.txt", "-c", "c.h5", "--lumi-mask", "golden.json", "-o", "reco.h5", ranks=2)
    assert_same_bits(datasets("reco.h5"), only(chosen, expected))
    fedreco("status", "reco.h5", "--lumis", "done.json")
    assert json.loads(Path("done.json").read_text()) == {"11": [[2, 3]], "15": [[1, 1], [3, 3]]}
    fedreco.refuses("status", "reco.h5", "--lumis", "golden.json", saying=["golden.json", "--force"])
    assert status(fedreco, "reco.h5")["events"] == {"done": 16, "pending": 0, "failed": 0, "left_out": 44}

    fedreco(*RUN, "@list.txt", "--lumi-mask", "done.json", "--max-events", 10, "-o", "few.h5", ranks=2)
    assert_same_bits(datasets("few.h5"), only(chosen & (np.cumsum(chosen) <= 10), expected))
    fedreco(*RUN, "@list.txt", "--max-events", 15, "-o", "out/")
    assert status(fedreco, "out")["events"] == {"done": 15, "pending": 36, "failed": 0, "left_out": 9}


@pytest.mark.parametrize(
    "text,cause",
    [
        ('{"1": [[1, 2]]', "line 1"),
        ("[[1, 2]]", "looks like"),
        ('{"run": [[1, 2]]}', '"run" is not a run number'),
        ('{"1": [1, 2]}', "run 1: 1 is not a range"),
        ('{"1": [[5, 2]]}', "[5,2]"),
        ('{"1": [[-1, 2]]}', "[-1,2]"),
        ('{"1": [[1, 2]], "1": [[4, 5]]}', "comes twice"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(8),
)
def test_bad_lumi_mask(fedreco, simulated, text, cause):
    Path("golden.json").write_text(text)
    fedreco.refuses(*RUN, simulated, "--lumi-mask", "golden.json", "-o", "reco.h5", saying=["golden.json", cause])


def test_section_with_pending_events_is_not_called_processed(fedreco, expected):
    fedreco(*RUN, "raw/a.h5", "-o", "reco.h5", "--time-limit", 0, "--block-events", 5, "--threads", 1, code=75)
    done = status(fedreco, "reco.h5")["events"]["done"]
    result = fedreco("status", "--lumis", "reco.h5")
    assert json.loads(result.stdout) == {"11": [[1, done // 4]]}
    assert done == 12 or "1 lumi sections are left out" in result.stderr


@pytest.mark.parametrize("output,ranks", [("reco.h5", None), ("reco.h5", 3), ("out/", 2)])
def test_bad_files_are_skipped_whole_and_reported(fedreco, expected, output, ranks):
    Path("raw/a.h5").write_text("not HDF5")
    flip_a_stored_byte("raw/f.h5", "pixel/data/bytes", 0)
    job = [*RUN, "@list.txt", "-o", output, "--block-events", 2]
    fedreco.refuses(*job, saying=["raw/a.h5"])
    for _ in range(2):
        report = fedreco(*job, "--skip-bad-files", code=3, ranks=ranks).stderr.partition("2 bad input files")[2]
        assert "raw/a.h5: this is not an HDF5 file" in report and "raw/f.h5: pixel/data/bytes is damaged" in report
    found = status(fedreco, output)
    assert [entry["state"] for entry in found["inputs"]] == ["failed", "done", "done", "failed", "done"]
    assert found["events"] == {"done": 36, "pending": 0, "failed": 12, "left_out": 0}
    # The lumi sections of the first file are unknown.
    fedreco.refuses("status", output, "--lumis", "done.json", saying=["a.h5", "not known", "--assume-whole"])
    assert list(json.loads(fedreco("status", output, "--lumis", "--assume-whole", code=3).stdout)) == ["12", "13", "15"]
    fedreco.refuses("merge", output, "-o", "merged.h5", saying=["f.h5 has failed", "--partial"])
    fedreco("merge", output, "-o", "merged.h5", "--partial")
    assert_same_bits(datasets("merged.h5"), only(np.isin(expected["events/run"], [12, 13, 15]), expected))


def test_mended_file_is_taken_up(fedreco, source, expected):
    flip_a_stored_byte("raw/f.h5", "pixel/data/bytes", 0)
    job = [*RUN, "@list.txt", "--metrics", "metrics.json"]
    assert "raw/f.h5" in fedreco(*job, "-o", "out/", code=2).stderr
    assert status(fedreco, "out")["files"] == {"done": 3, "pending": 1, "failed": 1}
    fedreco(*job, "-o", "reco.h5", "--skip-bad-files", code=3)
    shutil.copy(source / "raw/f.h5", "raw/f.h5")
    fedreco(*job, "-o", "out/")
    assert events_computed() == 24 and status(fedreco, "out")["finished"]
    fedreco.refuses(*job, "-o", "reco.h5", saying=["it skipped raw/f.h5", "--force"])


def test_error_rate_stops_a_job_on_the_wrong_cabling(fedreco, simulated):
    fedreco("conditions", "-o", "wrong.h5")
    with h5py.File("wrong.h5", "r+") as file:
        feds = file["pixel/cabling/0/fed"]
        feds[:] = np.where(feds[:] == 1200, 1349, feds[:])
    job = [*RUN, *[simulated] * 100, "--keep", "pixel/modules", "-o", "reco.h5", "--max-error-rate", 0.1]
    message = fedreco(*job, "-c", "wrong.h5", code=2, ranks=2).stderr
    assert "--max-error-rate 0.1" in message and " 20%" not in message and os.listdir() == ["wrong.h5"]
    fedreco.refuses(*job, "-c", "wrong.h5", "--max-events", 3, saying=["3 of 3 events"])
    fedreco(*job, "--max-events", 140)


def test_duplicate_events_get_one_warning_and_are_kept(fedreco, expected):
    renumbered("raw/a.h5", "again.h5", 11, [3, 4, 5])
    with h5py.File("again.h5", "r+") as file:
        file["events/event"][:] = file["events/event"][:][::-1]
    warning = "4 events repeat an earlier one's, such as 11:3:9, which is in "
    assert fedreco(*RUN, "@list.txt", "again.h5", "-o", "out/", ranks=2).stderr.count(warning + "raw/a.h5") == 1
    assert warning in fedreco("status", "out").stderr
    assert warning in fedreco("merge", "out", "-o", "merged.h5").stderr
    assert warning.replace("is in ", "is twice in merged.h5") in fedreco("status", "merged.h5").stderr
    assert fedreco.inspect("merged.h5")["events"] == 72


def test_runs_that_alternate_get_their_own_conditions_on_every_stream(fedreco, expected):
    with h5py.File("raw/a.h5", "r+") as file:
        file["events/run"][:] = np.arange(12) % 6 + 1
    fedreco("conditions", "-o", "0.h5", "--runs", 0)
    fedreco("conditions", "-o", "c.h5", "--force")
    for run in range(1, 7):
        thresholds = f"{10000 * run},{10000 * run}"
        fedreco(
            "conditions", "-o", "c.h5", "--force", "--base", "c.h5", "--runs", run, "--pixel-thresholds", thresholds
        )
    fedreco(*RUN, "raw/a.h5", "-c", "c.h5", "-o", "reco.h5", "--streams", 3)
    found, usual = datasets("reco.h5"), only(expected["events/run"] == 11, expected)
    least = np.repeat(10000 * found["events/run"], np.diff(usual["pixel/clusters/offsets"]))
    charges = usual["pixel/clusters/charge"]
    assert np.array_equal(found["pixel/clusters/charge"], charges[charges >= least])
    fedreco.refuses(*RUN, "raw/a.h5", "-c", "0.h5", "-o", "x.h5", "--skip-bad-files", saying=["run 1,", "raw/a.h5"])


def test_metrics_account_for_each_ranks_time(fedreco, expected):
    fedreco(*RUN, "@list.txt", "-o", "reco.h5", "--metrics", "metrics.json", "--threads", 1, "--streams", 1, ranks=2)
    metrics = json.loads(Path("metrics.json").read_text())
    assert metrics["finished"] and sum(rank["events"] for rank in metrics["ranks"]) == metrics["events"] == 60
    for rank in metrics["ranks"]:
        assert rank["events"] > 0 and all(
            rank["seconds"][name] > 0 for name in ("read", "copy", "pixel", "write", "wait")
        )
        assert sum(rank["seconds"].values()) < metrics["seconds"]
    fedreco.refuses(*RUN, "@list.txt", "-o", "x.h5", "--metrics", "list.txt", saying=["list.txt", "it is an input"])


@pytest.fixture
def daq_files():
    os.mkdir("daq")
    for index in range(5):
        events = [frd_event(fragment(50), lumi=index + 1, event=10 * index + event) for event in range(index + 1)]
        Path(f"daq/ls {index}.raw").write_bytes(frd_file(events))
    Path("daq/ls 0.jsn").write_text("{}")


def test_import_takes_folders_lists_and_shards_on_all_ranks(fedreco, daq_files):
    fedreco("import", "daq", "-o", "all.h5")
    assert datasets("all.h5")["events/lumi"].tolist() == [1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 5]
    Path("list.txt").write_text("".join(f"daq/ls {index}.raw\n" for index in range(5)))
    fedreco("import", "@list.txt", "-o", "raw/", "--shard", "1/2", ranks=3)
    assert sorted(os.listdir("raw")) == [".fedreco", "ls 3.h5", "ls 4.h5"]
    assert "2 files were already imported\nImported 6 events" in fedreco("import", "daq", "-o", "raw/", ranks=2).stdout
    fedreco.refuses("import", "daq", "-o", "raw/", "--assign", "hcal=50", saying=["ls 0.h5", "--force"])
    for source, output in ("raw", "a.h5"), ("all.h5", "b.h5"):
        fedreco("run", source, "--steps", "daq", "-o", output)
    fedreco("compare", "a.h5", "b.h5")


@pytest.mark.parametrize("output", ["raw.h5", "raw/"])
def test_import_skips_bad_files_whole(fedreco, daq_files, output):
    Path("daq/ls 1.raw").write_text("hello")
    Path("daq/ls 3.raw").write_bytes(b"".join(frd_event(fragment(50), event=event) for event in range(3))[:-5])
    fedreco.refuses("import", "daq", "-o", output, saying=["ls 1.raw"], ranks=2)
    result = fedreco("import", "daq", "-o", output, "--skip-bad-files", code=3, ranks=2)
    assert "ls 1.raw" in result.stderr and "ls 3.raw: the file is truncated" in result.stderr
    assert "Imported 9 events" in result.stdout
