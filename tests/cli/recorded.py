"""Simulated events and built-in tables, relabelled as if they were CMS's."""

import json
import shutil

import h5py
import numpy as np
from formats import datasets

MAPS = "pixel/cabling", "pixel/geometry", "ecal/endcap_map", "hcal/emap"


def as_recorded(source, path, **columns):
    """The keywords are columns of /events."""
    shutil.copy(source, path)
    with h5py.File(path, "r+") as file:
        file.attrs["origin"] = np.bytes_("import")
        for name, values in {"simulated": 0, **columns}.items():
            file["events"][name][:] = values
    return path


def with_maps(fedreco, path, *flags, tables=MAPS):
    """A conditions file in which those tables pass for the user's own."""
    fedreco("conditions", "-o", path, "--force", *flags)
    with h5py.File(path, "r+") as file:
        for table in tables:
            file[table]["0"].attrs["builtin"] = 0
    return path


def attribute(path, name):
    with h5py.File(path) as file:
        return json.loads(file.attrs[name])


def by_event(path, collection):
    """A dictionary of columns for each event."""
    found = {name.split("/")[-1]: values for name, values in datasets(path).items() if name.startswith(collection)}
    offsets = found.pop("offsets")
    return [{name: values[a:b] for name, values in found.items()} for a, b in zip(offsets, offsets[1:])]


def same_rows(a, b):
    return all(np.array_equal(a[name], b[name]) for name in a)
