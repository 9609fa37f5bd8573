"""Fixtures and helpers for jobs whose database the test writes. PYTEST_DONT_REWRITE: tests import this plugin too."""

import shutil
from pathlib import Path

import conddb as db
import h5py
import numpy as np
import pytest
from recorded import by_event


START = 1_532_000_000


@pytest.fixture(scope="module")
def events(fedreco, tmp_path_factory):
    path = tmp_path_factory.mktemp("conddb") / "raw.h5"
    fedreco("simulate", "--events", 6, "--pileup", 4, "-o", path)
    return path


@pytest.fixture(params=["lanes", "teams"])
def schedule(fedreco, request):
    if fedreco.is_gpu and request.param == "lanes":
        pytest.skip("a GPU has no lane schedule")
    return request.param


def relabelled(source, **columns):
    shutil.copy(source, "raw.h5")
    with h5py.File("raw.h5", "r+") as file:
        for name, values in columns.items():
            file["events"][name][:] = np.array(values, np.uint64)
    return "raw.h5"


def convert(fedreco, tags, *flags, **options):
    Path("a.db").unlink(missing_ok=True)
    return fedreco("conditions", "--conddb", db.write("a.db", tags, **options), *flags, "-o", "c.h5", "--force")


def entries(fedreco, table, path="c.h5"):
    return [entry for entry in fedreco.inspect(path)["tables"] if entry["table"] == table and not entry["builtin"]]


def results(fedreco, raw, collection, *flags, **options):
    fedreco("run", raw, "--keep", collection, *flags, "-o", "reco.h5", "--force", **options)
    return by_event("reco.h5", collection)
