"""Files that released versions wrote must open, and give what they gave then. They are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from formats import datasets
from jobs import events_computed, status

RELEASED = ROOT / "data/released"
STEPS = {"version-1": "pixel,daq", "version-1-all-steps": "pixel,hits,tracks,vertices,ecal,hcal,daq"}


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


def test_released_configuration_is_a_job_file_and_its_output_is_not_mixed_with_new_ones(fedreco):
    folder = RELEASED / "version-1-all-steps"
    Path("job.toml").write_text(fedreco.inspect(folder / "output.h5")["provenance"]["configuration"])
    fedreco("run", folder / "raw.h5", "-c", folder / "conditions.h5", "--config", "job.toml", "-o", "now.h5")
    assert_same_results("now.h5", folder)
    fedreco.refuses("merge", folder / "output.h5", "now.h5", "-o", "both.h5", saying=["version 1"])
    fedreco("merge", folder / "output.h5", "-o", "copy.h5")
    assert fedreco.inspect("copy.h5")["provenance"]["results_version"] == 1
