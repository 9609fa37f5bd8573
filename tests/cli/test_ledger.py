"""No lumi section is listed unless it is whole, and no merge joins what one job could not have made."""
import json
import os
import shutil
from pathlib import Path

import h5py
import pytest
from daq import VERTICES, WORK_LIMIT, cut_short
from formats import assert_same_bits, datasets
from jobs import PIXEL, events_computed, lumis, status

IMPORT = ["import", "--simulated"]
RUN = ["run", *PIXEL]
ALL = {"7": [[1, 3]]}
WITHOUT_2 = {"7": [[1, 1], [3, 3]]}


@pytest.fixture
def raw(fedreco, daq):
    daq.write_four()
    fedreco(*IMPORT, "daq", "-o", "raw/")
    return sorted(Path("raw").glob("*.h5"))


def thresholds(fedreco, name, value, *more):
    fedreco("conditions", "-o", name, "--pixel-thresholds", f"{value},{value}", *more)
    return ["-c", name]


@pytest.mark.parametrize("imported", ["raw/", "raw.h5"])
@pytest.mark.parametrize("output", ["reco/", "reco.h5"])
def test_file_lost_at_import_counts_up_to_the_merge_and_until_it_is_mended(fedreco, daq, imported, output):
    lost = daq.write_four()[2]
    whole = cut_short(lost)
    fedreco(*IMPORT, "daq", "--skip-bad-files", "-o", imported, code=3)
    assert lost.name in fedreco(*RUN, imported, "-o", output, code=3).stderr
    fedreco.refuses("merge", output, "-o", "all.h5", saying=[lost.name, "--partial"])
    assert "It is partial" in fedreco("merge", output, "-o", "all.h5", "--partial").stdout
    assert lost.name in fedreco.inspect("all.h5")["provenance"]["partial"]
    for path in imported, output, "all.h5":
        found = status(fedreco, path)
        [failed] = [item for item in found["inputs"] if item["state"] == "failed"]
        assert failed["path"].endswith(lost.name) and "truncated" in failed["error"]
        assert not found["finished"] and found["events"]["done"] == 6 and lumis(fedreco, path) == WITHOUT_2
    fedreco.refuses("merge", "all.h5", "-o", "again.h5", saying=["--partial"])

    lost.write_bytes(whole)
    fedreco(*IMPORT, lost, "-o", "late.h5")
    fedreco(*RUN, "late.h5", "-o", "rest.h5")
    fedreco("merge", "all.h5", "rest.h5", "-o", "whole.h5")
    assert lumis(fedreco, "whole.h5") == ALL and "partial" not in fedreco.inspect("whole.h5")["provenance"]
    fedreco(*IMPORT, "daq", "-o", imported, "--force")
    fedreco(*RUN, imported, "-o", output, "--force")
    assert status(fedreco, output)["finished"] and lumis(fedreco, output) == ALL


@pytest.mark.parametrize("name", ["some.raw", "run000007_ls0009_index000002.raw"])
def test_file_whose_name_does_not_tell_its_section_stops_the_list(fedreco, daq, name):
    lost = daq.write_four()[2].rename(Path("daq", name))
    cut_short(lost)
    fedreco(*IMPORT, "daq", "--skip-bad-files", "-o", "raw/", code=3)
    fedreco(*RUN, "raw", "-o", "reco/", code=3)
    for path in "raw", "reco":
        fedreco.refuses("status", path, "--lumis", "done.json", saying=[name, "not known"])
    assert name in fedreco("status", "reco", "--lumis", "done.json", "--assume-whole", code=3).stderr
    assert json.loads(Path("done.json").read_text()) == ALL


@pytest.mark.parametrize("how", ["folder", "files", "links"])
@pytest.mark.parametrize("output", ["reco/", "reco.h5"])
def test_half_imported_folder(fedreco, daq, how, output):
    daq.write_four()
    fedreco(*IMPORT, "daq", "-o", "raw/", "--shard", "0/2")
    assert status(fedreco, "raw")["files"] == {"done": 2, "pending": 2, "failed": 0}
    inputs = ["raw"] if how == "folder" else sorted(Path("raw").glob("*.h5"))
    if how == "links":
        inputs = [os.symlink(path, path.name) or path.name for path in inputs]
    assert "not imported yet" in fedreco(*RUN, *inputs, "-o", output, code=3).stderr
    shutil.rmtree("raw")
    assert status(fedreco, output)["files"] == {"done": 2, "pending": 2, "failed": 0}
    assert lumis(fedreco, output) == {"7": [[1, 1]]}


def test_some_files_of_a_campaign_do_not_make_a_shared_section_whole(fedreco, raw):
    for name, files in ("early.h5", raw[:2]), ("late.h5", raw[2:]):
        fedreco(*RUN, *files, "-o", name)
        assert status(fedreco, name)["finished"]
    assert lumis(fedreco, "early.h5") == {"7": [[1, 1]]}
    fedreco("merge", "early.h5", "late.h5", "-o", "both.h5")
    assert lumis(fedreco, "both.h5") == ALL

    fedreco(*RUN, *raw[:2], "-o", "reco/")
    assert lumis(fedreco, "reco") == {"7": [[1, 1]]}
    fedreco(*RUN, *raw[2:], "-o", "reco/")
    assert lumis(fedreco, "reco") == ALL
    outputs = sorted(Path("reco").glob("*.h5"))
    assert lumis(fedreco, outputs[1]) == {}
    fedreco("merge", *outputs[:2], "-o", "first.h5")
    fedreco("merge", *outputs[2:], "-o", "second.h5")
    assert lumis(fedreco, "second.h5") == {"7": [[3, 3]]}
    fedreco("merge", "first.h5", "second.h5", "-o", "joined.h5")
    assert lumis(fedreco, "joined.h5") == ALL


@pytest.mark.parametrize("sharded", ["import", "run"])
def test_shards_in_files_of_their_own_know_of_each_other(fedreco, daq, sharded):
    for path in daq.write_four() if sharded == "run" else []:
        fedreco(*IMPORT, path, "-o", path.with_suffix(".h5"))
    for shard in 0, 1:
        if sharded == "import":
            daq.write_four()
            fedreco(*IMPORT, "daq", "--shard", f"{shard}/2", "-o", f"raw{shard}.h5")
        inputs = [f"raw{shard}.h5"] if sharded == "import" else ["daq", "--shard", f"{shard}/2"]
        fedreco(*RUN, *inputs, "-o", f"{shard}.h5")
    assert status(fedreco, "0.h5")["finished"] and lumis(fedreco, "0.h5") == {"7": [[1, 1]]}
    fedreco.refuses("merge", "1.h5", "-o", "all.h5", saying=["belongs to another shard", "--partial"])
    fedreco("merge", "0.h5", "1.h5", "-o", "all.h5")
    assert lumis(fedreco, "all.h5") == ALL


@pytest.mark.parametrize("events,listed", [(1, {}), (2, {"7": [[1, 1]]}), (4, {"7": [[1, 1]]}), (7, {"7": [[1, 2]]})])
@pytest.mark.parametrize("output", ["reco/", "reco.h5"])
def test_section_that_max_events_cut_is_not_listed(fedreco, raw, output, events, listed):
    fedreco(*RUN, "raw", "--max-events", events, "-o", output)
    fedreco("merge", output, "--partial", "-o", "merged.h5")
    assert lumis(fedreco, output) == listed
    shutil.rmtree("raw")
    assert lumis(fedreco, "merged.h5") == listed


def test_trial_output_does_not_pass_for_the_whole_one(fedreco, raw):
    fedreco(*RUN, raw[0], "--max-events", 1, "-o", "reco/")
    fedreco.refuses(*RUN, "raw", "-o", "reco/", "--shard", "1/2", saying=["--max-events", "--force"])
    fedreco(*RUN, "raw", "-o", "reco/", "--shard", "1/4", "--force")
    assert status(fedreco, "reco")["events"] == {"done": 2, "pending": 6, "failed": 0, "left_out": 0}


def test_outputs_of_one_input_under_other_masks_add_up(fedreco, daq):
    daq.write_four()
    fedreco(*IMPORT, "daq", "-o", "raw.h5")
    for name, sections in ("a", [1, 1]), ("b", [2, 3]), ("c", [1, 2]):
        Path("mask.json").write_text(json.dumps({"7": [sections]}))
        fedreco(*RUN, "raw.h5", "--lumi-mask", "mask.json", "-o", f"{name}.h5")
    fedreco("merge", "a.h5", "b.h5", "-o", "all.h5")
    assert lumis(fedreco, "all.h5") == ALL
    fedreco.refuses("merge", "b.h5", "c.h5", "-o", "twice.h5", saying=["count twice"])


@pytest.mark.parametrize("output,ranks", [("reco/", 2), ("reco.h5", None), ("reco.h5", 2)])
def test_events_given_up_are_shown_and_their_section_is_not_listed(fedreco, daq, output, ranks):
    daq.write_four()
    daq.write(2, 2, busy=[21])
    fedreco(*IMPORT, "daq", "-o", "raw/")
    Path("job.toml").write_text(WORK_LIMIT)
    job = ["run", "raw", *VERTICES, "--config", "job.toml", "--keep", "pixel/vertices", "-o", output]
    said = [fedreco(*job, code=3, ranks=ranks).stderr for _ in ("made", "found finished")]
    said += [fedreco("status", output).stdout, fedreco("merge", output, "-o", "all.h5", code=3).stderr]
    assert all("1 events were given up" in text and "tracking.max_tests (now 3000)" in text for text in said)
    for path in output, "all.h5":
        found = status(fedreco, path)
        assert found["events"] == {"done": 7, "pending": 0, "failed": 1, "left_out": 0}
        assert found["given_up"] == 1 and "max_tests" in found["work_limit"] and lumis(fedreco, path) == WITHOUT_2


def test_events_given_up_in_an_earlier_attempt_still_count(fedreco, daq):
    daq.write(1, 0, busy=[0])
    for index in range(1, 9):
        daq.write(2, index)
    fedreco(*IMPORT, "daq", "-o", "raw.h5")
    Path("job.toml").write_text(WORK_LIMIT)
    job = ["run", "raw.h5", *VERTICES, "--config", "job.toml", "-o", "reco.h5"]
    fedreco(*job, "--time-limit", 0, "--block-events", 2, "--threads", 1, code=75)
    assert status(fedreco, "reco.h5")["given_up"] == 1 and lumis(fedreco, "reco.h5") == {}
    fedreco(*job, code=3)
    assert lumis(fedreco, "reco.h5") == {"7": [[2, 2]]}


@pytest.mark.parametrize("change", ["conditions", "configuration", "mask"])
def test_stopped_force_leaves_the_other_outputs_pending(fedreco, raw, change):
    Path("mask.json").write_text('{"7": [[1, 2]]}')
    other = {"conditions": thresholds(fedreco, "c.h5", 30000), "configuration": ["--no-crc"]}
    job = [*RUN, "raw", *other.get(change, ["--lumi-mask", "mask.json"])]
    fedreco(*RUN, "raw", "-o", "reco/")
    fedreco(*job, "-o", "reco/", "--force", "--shard", "0/4")
    # File dates must not decide which job is the latest.
    for age, path in enumerate(sorted(Path("reco/.fedreco").glob("*.json"), key=os.path.getmtime)):
        os.utime(path, (1000 - age, 1000 - age))
    found = status(fedreco, "reco")
    assert found["files"] == {"done": 1, "pending": 3, "failed": 0} and "outdated" in found["inputs"][1]["note"]
    assert lumis(fedreco, "reco") == {"7": [[1, 1]]}
    for named in ["reco"], sorted(Path("reco").glob("*.h5")), sorted(Path("reco").glob("*.h5"))[:1]:
        fedreco.refuses("merge", *named, "-o", "all.h5", saying=["not finished"])
    fedreco("merge", "reco", "-o", "some.h5", "--partial")
    assert fedreco.inspect("some.h5")["events"] == 2 and status(fedreco, "some.h5")["files"]["pending"] == 3
    fedreco(*job, "-o", "reco/", "--force")
    fedreco("merge", "reco", "-o", "all.h5")
    fedreco(*job, "-o", "clean.h5")
    assert_same_bits(datasets("all.h5"), datasets("clean.h5"))


def test_shard_with_other_constants_cannot_join_a_folder(fedreco, raw):
    fedreco(*RUN, "raw", "-o", "reco/", "--shard", "0/2")
    other = thresholds(fedreco, "c.h5", 30000)
    for inputs in ["raw", "--shard", "1/2"], raw[2:]:
        fedreco.refuses(*RUN, *inputs, *other, "-o", "reco/", saying=["another job", "pixel/thresholds", "--force"])
    assert status(fedreco, "reco")["files"] == {"done": 2, "pending": 2, "failed": 0}
    fedreco.refuses(*IMPORT, "daq", "-o", "reco/", "--force", saying=["outputs of 'fedreco run'"])


def test_conditions_may_differ_only_as_one_file_could_have_them(fedreco, raw):
    old = thresholds(fedreco, "old.h5", 20000)
    new = thresholds(fedreco, "new.h5", 30000, "--base", "old.h5", "--runs", "7:2-")
    os.mkdir("loose")
    for name, file, conditions in ("1", raw[0], old), ("2", raw[1], new), ("3", raw[3], old):
        fedreco(*RUN, file, *conditions, "-o", f"loose/{name}.h5")
    # The patch starts after section 1, and reaches section 3.
    fedreco("merge", "loose/2.h5", "loose/1.h5", "-o", "fine.h5")
    fedreco("merge", "fine.h5", "-o", "again.h5")
    for named in ["loose"], ["fine.h5", "loose/3.h5"]:
        fedreco.refuses("merge", *named, "-o", "all.h5", "--partial", saying=["pixel/thresholds"])
    found = status(fedreco, "loose")
    assert not found["finished"] and "pixel/thresholds" in found["mixed"]
    fedreco.refuses("status", "loose", "--lumis", saying=["not of one job"])

    fedreco(*RUN, raw[0], *old, "-o", "reco/")
    fedreco(*RUN, "raw", *new, "-o", "reco/", "--metrics", "metrics.json")
    assert events_computed() == 6 and lumis(fedreco, "reco") == ALL


def test_input_that_was_imported_again_outdates_its_output(fedreco, daq, raw):
    fedreco(*RUN, "raw", "-o", "reco/")
    grown = sorted(Path("daq").iterdir())[2]
    grown.write_bytes(daq.content(7, 2, range(20, 25)))
    fedreco(*IMPORT, "daq", "-o", "raw/", "--force", "--shard", "0/4")
    assert status(fedreco, "raw")["files"]["pending"] == 1
    fedreco(*RUN, "raw", "-o", "reco/", code=3)
    assert lumis(fedreco, "raw") == lumis(fedreco, "reco") == WITHOUT_2
    fedreco(*IMPORT, "daq", "-o", "raw/", "--force")
    assert status(fedreco, "reco")["events"]["pending"] == 5 and lumis(fedreco, "reco") == WITHOUT_2
    fedreco(*RUN, "raw", "-o", "reco/", "--force")
    assert status(fedreco, "reco")["events"]["done"] == 11 and lumis(fedreco, "reco") == ALL


def test_merged_file_in_the_folder_is_never_counted_twice(fedreco, raw):
    fedreco(*RUN, "raw", "-o", "reco/")
    fedreco("merge", "reco", "-o", "reco/all.h5")
    for flags in [], ["--partial"]:
        fedreco.refuses("merge", "reco", "-o", "all.h5", *flags, saying=["reco/all.h5", "count twice"])
    fedreco.refuses("merge", "reco", "-o", "reco/all.h5", "--force", saying=["reco/all.h5"])
    assert "not counted: reco/all.h5" in fedreco("status", "reco").stderr
    assert status(fedreco, "reco")["events"]["done"] == 8
    for path in raw:
        Path("reco", path.name).unlink()
    assert status(fedreco, "reco")["events"] == {"done": 0, "pending": 8, "failed": 0, "left_out": 0}


def test_folder_with_older_results_is_done_again(fedreco, raw):
    fedreco(*RUN, "raw", "-o", "reco/")
    older = sorted(Path("reco").glob("*.h5"))[1]
    with h5py.File(older, "r+") as file:
        del file.attrs["results_version"]
    assert status(fedreco, "reco")["files"]["pending"] == 1
    fedreco.refuses("merge", "reco", "-o", "all.h5", saying=["results_version was 1"])
    fedreco.refuses(*RUN, raw[1], "-o", "reco/", "--no-crc", saying=["check_crc", "--force"])
    assert "done again" in fedreco(*RUN, "raw", "-o", "reco/", "--metrics", "metrics.json").stderr
    assert events_computed() == 2 and lumis(fedreco, "reco") == ALL


def test_damaged_output_is_a_failure_and_holds_its_section_back(fedreco, raw):
    fedreco(*RUN, "raw", "-o", "reco/")
    Path("reco", raw[1].name).write_text("not HDF5")
    assert status(fedreco, "reco")["events"]["failed"] == 2 and lumis(fedreco, "reco") == WITHOUT_2
    shutil.rmtree("reco/.fedreco")
    assert status(fedreco, "reco")["files"]["failed"] == 1
    fedreco.refuses("merge", "reco", "-o", "all.h5", saying=[raw[1].name])


def test_file_leaves_a_campaign_only_with_its_list(fedreco, raw):
    for command in IMPORT, RUN:
        fedreco.refuses(*command, "typo", "--skip-bad-files", "-o", "reco/", saying=["typo", "no such file"])
    fedreco(*RUN, "raw", "typo", "--skip-bad-files", "-o", "reco/", code=3)
    fedreco(*RUN, "raw", "-o", "reco/")
    assert status(fedreco, "reco")["files"] == {"done": 4, "pending": 0, "failed": 1}
    for path in Path("reco/.fedreco").glob("*.json"):
        path.unlink()
    assert "already finished" in fedreco(*RUN, "raw", "-o", "reco/").stdout and lumis(fedreco, "reco") == ALL
