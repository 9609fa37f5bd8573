"""Files that released versions wrote must open, and give what they gave then. They are never regenerated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from formats import datasets
from jobs import events_computed, lumis, status

RELEASED = ROOT / "data/released"
ALL_STEPS = "pixel,hits,tracks,vertices,ecal,hcal,daq"
STEPS = {"version-1": "pixel,daq", "version-1-all-steps": ALL_STEPS, "conditions-version-2": ALL_STEPS}


def job(folder):
    steps = STEPS[folder.name]
    return ["run", folder / "raw.h5", "-c", folder / "conditions.h5", "--steps", steps, "--keep", "all"]


def assert_same_results(path, folder):
    """Another C library may round the tables made from the conditions otherwise."""
    found = datasets(path)
    for name, values in datasets(folder / "output.h5").items():
        assert found[name].dtype == values.dtype and found[name].shape == values.shape, name
        tolerance = 1e-3 if values.dtype.kind == "f" else 0
        assert (
            np.allclose(found[name], values, tolerance, tolerance) if tolerance else (found[name] == values).all()
        ), name


@pytest.mark.parametrize("folder", sorted(RELEASED.glob("*/")), ids=lambda folder: folder.name)
def test_released_files_open_and_give_their_results(fedreco, folder):
    for name in "raw", "conditions", "output":
        assert fedreco.inspect(folder / f"{name}.h5")["format"] == f"fedreco-{name}"
        fedreco("compare", folder / f"{name}.h5", folder / f"{name}.h5")
    fedreco(*job(folder), "-o", "now.h5")
    assert_same_results("now.h5", folder)


@pytest.mark.parametrize("parts", sorted(RELEASED.glob("*/stopped.h5.parts")), ids=lambda parts: parts.parent.name)
def test_half_finished_job_is_finished(fedreco, parts):
    shutil.copytree(parts, parts.name)
    events = status(fedreco, "stopped.h5")["events"]
    assert events["done"] > 0 and events["pending"] > 0
    result = fedreco(*job(parts.parent), "-o", "stopped.h5", "--metrics", "metrics.json")
    # Its results were those of version 1.
    assert events_computed() == events["done"] + events["pending"] and "done again" in result.stderr
    assert_same_results("stopped.h5", parts.parent)
    assert "; " not in fedreco.inspect("stopped.h5")["provenance"]["build"]


def test_checkpoint_of_version_2_is_finished(fedreco):
    """It has one block in a draft and one in a part."""
    folder = RELEASED / "version-1-all-steps"
    shutil.copytree(folder / "checkpoint-version-2.h5.parts", "stopped.h5.parts")
    events = status(fedreco, "stopped.h5")["events"]
    assert events["done"] > 0 and events["pending"] > 0
    result = fedreco(*job(folder), "-o", "stopped.h5", "--metrics", "metrics.json")
    assert events_computed() == events["pending"] and "damaged" not in result.stderr
    assert_same_results("stopped.h5", folder)


def test_released_configuration_is_a_job_file_and_its_output_is_not_mixed_with_new_ones(fedreco):
    folder = RELEASED / "version-1-all-steps"
    Path("job.toml").write_text(fedreco.inspect(folder / "output.h5")["provenance"]["configuration"])
    shutil.copy(folder / "raw.h5", "other.h5")
    fedreco("run", "other.h5", "-c", folder / "conditions.h5", "--config", "job.toml", "-o", "now.h5")
    assert_same_results("now.h5", folder)
    fedreco.refuses("merge", folder / "output.h5", "now.h5", "-o", "both.h5", saying=["results_version was 1"])
    fedreco("merge", folder / "output.h5", "-o", "copy.h5")
    assert fedreco.inspect("copy.h5")["provenance"]["results_version"] == 1


def test_released_folder_is_read_and_then_done_again(fedreco):
    """Its list is written out here, since a real one holds absolute paths."""
    folder = RELEASED / "version-1-all-steps"
    Path("reco/.fedreco").mkdir(parents=True)
    shutil.copy(folder / "output.h5", "reco/raw.h5")
    files = [{"input": str(folder / "raw.h5"), "output": "raw.h5"}, {"input": "/gone.h5", "output": "gone.h5"}]
    listed = {"format": "fedreco-campaign", "format_version": 1, "lumi_mask": "", "files": files}
    Path("reco/.fedreco/inputs-0.json").write_text(json.dumps(listed))
    Path("reco/.fedreco/gone.h5.failed").write_text("it was bad")
    assert [item.get("error", item["state"]) for item in status(fedreco, "reco")["inputs"]] == ["it was bad", "done"]
    Path("reco/.fedreco/inputs-0.json").write_text(json.dumps({**listed, "files": files[:1]}))
    assert lumis(fedreco, "reco") == lumis(fedreco, folder / "raw.h5") != {}

    Path("job.toml").write_text("pixel.min_electrons = 7")
    fedreco.refuses(*job(folder), "--config", "job.toml", "-o", "reco/", saying=["--force"])
    fedreco.refuses(*job(folder), "-o", "reco/raw.h5", saying=["earlier release", "--force"])
    assert "done again" in fedreco(*job(folder), "-o", "reco/").stderr
    assert fedreco.inspect("reco/raw.h5")["provenance"]["results_version"] == 2 and status(fedreco, "reco")["finished"]
    assert_same_results("reco/raw.h5", folder)
