"""A file's content decides whether it is the same, and its dates never do."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from conftest import ROOT
from formats import assert_same_bits, datasets
from jobs import PIXEL, events_computed, flip_a_byte, flip_a_stored_byte, status

STOP = ["--time-limit", 0, "--block-events", 2, "--threads", 1]


def edited(source, path, dataset, change):
    """A copy with the dates of its source."""
    shutil.copy(source, path)
    with h5py.File(path, "r+") as file:
        file[dataset][...] = change(file[dataset][...])
    shutil.copystat(source, path)
    return path


def touch_all(*paths):
    for path in paths:
        os.chmod(path, 0o600)
        os.utime(path)
        shutil.copy(path, "copy")
        os.replace("copy", path)


@pytest.mark.parametrize("stops", [True, False])
def test_edited_conditions_are_others_and_touched_ones_are_not(fedreco, simulated, stops):
    fedreco("conditions", "-o", "a.h5")
    edited("a.h5", "b.h5", "ecal/adc_to_gev/0/values", lambda values: 1.2 * values)
    job = ["run", simulated, "--steps", "ecal", "-o", "reco.h5"]
    for first, second in ("a.h5", "b.h5"), ("b.h5", "a.h5"):
        fedreco(*job, "-c", first, "--force", *STOP * stops, code=75 * stops)
        fedreco.refuses(*job, "-c", second, saying=["a different ecal/adc_to_gev"])
        touch_all(first)
        assert ("Resuming" if stops else "already finished") in fedreco(*job, "-c", first).stdout
        os.remove("reco.h5")

    def content_id(path):
        return [table["content_id"] for table in fedreco.inspect(path)["tables"] if table["table"] == "ecal/adc_to_gev"]

    fedreco("conditions", "--base", "b.h5", "-o", "c.h5")
    assert content_id("a.h5") != content_id("b.h5") == content_id("c.h5")
    assert [h5py.File("c.h5")["ecal/adc_to_gev/0"].attrs["content_id"].decode()] == content_id("b.h5")


def flip_first(values):
    values[:1] ^= 1
    return values


@pytest.mark.parametrize("dataset", ["pixel/data/bytes", "events/time"])
@pytest.mark.parametrize("stops", [True, False])
def test_edited_input_is_another_and_a_touched_one_is_not(fedreco, simulated, stops, dataset):
    shutil.copy(simulated, "a.h5")
    edited("a.h5", "b.h5", dataset, flip_first)
    job = ["run", *PIXEL, "-o", "reco.h5"]
    for first, second in ("a.h5", "b.h5"), ("b.h5", "a.h5"):
        fedreco(*job, first, *STOP * stops, code=75 * stops)
        fedreco.refuses(*job, second, saying=[f"{second} was edited"], ranks=2 if stops else None)
        touch_all(first)
        assert ("Resuming" if stops else "already finished") in fedreco(*job, first).stdout
        touch_all(first, "reco.h5")
        assert "already finished" in fedreco(*job, first, "--block-events", 7).stdout
        os.remove("reco.h5")


def test_edit_of_events_that_are_not_done_yet_gives_the_edited_files_results(fedreco, simulated):
    shutil.copy(simulated, "raw.h5")
    fedreco("run", "raw.h5", *PIXEL, "-o", "reco.h5", *STOP, code=75)
    pending = status(fedreco, "reco.h5")["events"]["pending"]
    with h5py.File("raw.h5", "r+") as file:
        file["pixel/data/bytes"][-100] ^= 1
    fedreco("run", "raw.h5", *PIXEL, "-o", "reco.h5", "--metrics", "metrics.json")
    fedreco("run", "raw.h5", *PIXEL, "-o", "clean.h5")
    assert events_computed() == pending
    assert_same_bits(datasets("reco.h5"), datasets("clean.h5"))


def test_touching_a_skipped_file_does_not_mend_it(fedreco, simulated):
    shutil.copy(simulated, "bad.h5")
    flip_a_stored_byte("bad.h5", "pixel/data/bytes", 1)
    job = ["run", simulated, "bad.h5", *PIXEL, "--skip-bad-files", "-o", "reco.h5"]
    fedreco(*job, code=3)
    touch_all("bad.h5")
    assert "already finished" in fedreco(*job, code=3).stdout
    shutil.copy2(simulated, "bad.h5")
    fedreco.refuses(*job, saying=["it skipped bad.h5"])


@pytest.mark.parametrize("has_checksums", [True, False])
def test_import_goes_by_content(fedreco, daq, has_checksums):
    files = daq.write_four()
    fedreco("import", "daq", "-o", "raw/")
    for path in [] if has_checksums else Path("raw").glob("*.h5"):
        with h5py.File(path, "r+") as file:
            source = json.loads(file.attrs["source"])
            del source["files"][0]["checksum"], source["files"][0]["stamp"]
            file.attrs["source"] = json.dumps(source)
    touch_all(*files)
    assert "4 files were already imported" in fedreco("import", "daq", "-o", "raw/").stdout
    flip_a_byte(files[1], 100)
    os.utime(files[1], (0, 0))
    fedreco.refuses("import", "daq", "-o", "raw/", saying=[files[1].name, "--force"])
    assert len(os.listdir("raw")) == 5


def test_build_names_its_commit(fedreco, simulated):
    [commit] = re.findall(r", commit (\w+)(?:-dirty)?\)", fedreco("--version").stdout)
    if (ROOT / ".git").exists():
        assert subprocess.run(["git", "-C", ROOT, "cat-file", "-e", commit + "^{commit}"]).returncode == 0
    fedreco("run", simulated, "--steps", "daq", "-o", "reco.h5")
    assert f"commit {commit}" in fedreco.inspect("reco.h5")["provenance"]["build"]
