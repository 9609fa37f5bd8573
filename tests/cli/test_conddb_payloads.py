"""The payloads of the reference files decode to the values that another reader found in them."""

import math

import numpy as np
from formats import leaves

pytest_plugins = ["conddb_files"]

UNUSED_TYPES = {"AlignmentSurfaceDeformations", "HcalTimeCorrs"}


def members_of(columns, path, count, names):
    """The values of a vector's members, with a row for each item. Consecutive members may share a column."""
    found = {name: columns[f"{path}.{name}"].reshape(count, -1) for name in names if f"{path}.{name}" in columns}
    shared = [name for name in columns if name.startswith(path + ".") and name[len(path) + 1 :] not in found]
    # HDF5 sorts the columns by name.
    shared.sort(key=lambda name: name.endswith("angles"))
    rest = [name for name in names if name not in found]
    if rest:
        values = np.hstack([columns[name].reshape(count, -1) for name in shared])
        found.update(zip(rest, np.hsplit(values, len(rest))))
    return found


def check_vector(columns, path, about):
    count = about["count"]
    if count == 0:
        assert all(len(values) == 0 for name, values in columns.items() if name == path or name.startswith(path + "."))
        return
    if isinstance(about.get("sums"), dict):
        members, sums = members_of(columns, path, count, list(about["sums"])), about["sums"]
    else:
        values = columns[path].view(np.uint8) if path == "codes" else columns[path]
        members, sums = {"": values.reshape(count, 1)}, {"": about["sums"]} if "sums" in about else {}
    for name, total in sums.items():
        values = members[name].ravel().tolist()
        assert (math.fsum(values) if members[name].dtype.kind == "f" else sum(values)) == total, (path, name)
    for place, item in about["spots"].items():
        for name, value in leaves(item).items():
            if name == "cov_row_1":
                assert members["cov"][int(place)][12:24].tolist() == value
            elif name != "detid" or "detid" in members:
                assert members[name if name in members else ""][int(place)].tolist() == np.ravel(value).tolist(), (
                    path,
                    name,
                )


def check_content(columns, content, path=""):
    for name, value in content.items():
        own = f"{path}.{name}".strip(".")
        if isinstance(value, dict):
            value = value.get("all", value)
        if isinstance(value, dict):
            check_vector(columns, own, value) if "count" in value else check_content(columns, value, own)
        elif isinstance(value, str):
            assert columns[own].tobytes().decode() == value
        elif own == "strings":
            assert columns[own].tobytes().decode() == "".join(text for texts in value for text in texts)
        else:
            rows = value if isinstance(value, list) else [value]
            assert columns[own].tolist() == [
                item for row in rows for item in (row if isinstance(row, list) else [row])
            ], own


def test_every_payload_has_the_expected_values(fedreco, files, expected, decoded):
    checked = 0
    for name, about in expected.items():
        found = decoded(name)
        for own, item in about["payloads"].items():
            assert (own in found) == (item["type"] not in UNUSED_TYPES), item["type"]
            if own in found:
                check_content(found[own], item["content"])
                checked += 1
        summary = fedreco.inspect(files / name)
        assert [tag["name"] for tag in summary["global_tags"]] == list(about.get("global_tags", []))
        assert {tag["name"] for tag in summary["tags"]} == set(about["tags"])
        for tag in summary["tags"]:
            wanted = about["tags"][tag["name"]]
            assert (tag["type"], tag["time_type"]) == (wanted["type"], wanted["time_type"])
            assert [(row["since"], row["hash"]) for row in tag["iovs"]] == [
                (row["since"], row["hash"]) for row in wanted["iovs"]
            ]
    assert checked > 70
