"""Over-limit and damaged files, with 1 GiB of address space and 2 s of processor time."""

import gzip
import os
import random
import resource
import shutil
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import fragment, frd_event, frd_file, raw_bin
from jobs import flip_a_byte, flip_a_stored_byte


def confined():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def outcome(fedreco, *arguments):
    # A GPU's runtime reserves terabytes of addresses.
    limits = None if fedreco.is_gpu and arguments[0] in ("run", "bench") else confined
    return subprocess.run(fedreco.command(*arguments), capture_output=True, timeout=60, preexec_fn=limits)


def assert_refused(fedreco, cause, *arguments):
    before = set(os.listdir())
    result = outcome(fedreco, *arguments)
    message = result.stderr.decode()
    assert result.returncode == 2 and "error: bad" in message and cause in message, (arguments, result)
    assert set(os.listdir()) == before


@pytest.fixture(scope="module")
def good(fedreco, tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    fedreco("simulate", "--events", 3, "--pileup", 1, "--compress", 1, "-o", folder / "raw")
    fedreco("conditions", "--compress", 1, "-o", folder / "conditions")
    fedreco("run", folder / "raw", "--compress", 1, "-o", folder / "output")
    return folder


def commands_for(kind, good):
    run = ["run", "--threads", 1, "-o", "new"]
    return {
        "raw": [[*run, "bad"], ["export", "bad", "--format", "frd", "-o", "new"], ["compare", "bad", good / kind]],
        "conditions": [[*run, good / "raw", "-c", "bad"], ["conditions", "--base", "bad", "-o", "new"]],
        "output": [["merge", "bad", "-o", "new"], ["compare", "bad", good / kind], ["inspect", "bad"]],
    }[kind]


def edited(change):
    def apply():
        with h5py.File("bad", "r+") as file:
            change(file)

    return apply


def put(name, index, value):
    return edited(lambda file: file[name].__setitem__(index, value))


def endless(*names):
    def change(file):
        for name in names:
            kind = file.pop(name).dtype
            file.create_dataset(name, (1 << 40,), kind, chunks=(1 << 16,))

    return edited(change)


ANY_FILE = {
    "truncated": (lambda: os.truncate("bad", os.path.getsize("bad") - 1), "truncated"),
    "empty": (lambda: os.truncate("bad", 0), "not an HDF5 file"),
    "flipped superblock": (lambda: flip_a_byte("bad", 20), "damaged"),
    "newer": (edited(lambda file: file.attrs.modify("format_version", 3)), "newer fedreco"),
    "of no kind": (edited(lambda file: file.attrs.pop("format")), "not one of fedreco's"),
}
OWN_FILES = {(kind, name): case for kind in ("raw", "conditions", "output") for name, case in ANY_FILE.items()} | {
    ("raw", "flipped data"): (lambda: flip_a_stored_byte("bad", "hcal/data/bytes", 0), "damaged"),
    ("raw", "backwards"): (put("ecal/fragments/offsets", 2, 1), "backwards"),
    ("raw", "past the end"): (put("ecal/data/offsets", 1, 1 << 50), "past the last row"),
    ("raw", "no column"): (edited(lambda file: file.pop("events/run")), "run is missing"),
    ("raw", "endless"): (endless("events/event"), "more than the file can hold"),
    ("conditions", "flipped data"): (lambda: flip_a_stored_byte("bad", "pixel/cabling/0/detid", 0), "damaged"),
    ("conditions", "endless"): (endless("pixel/cabling/0/fed"), "more than the file can hold"),
    ("output", "flipped data"): (lambda: flip_a_stored_byte("bad", "events/run", 0), "damaged"),
    ("output", "backwards"): (put("ecal/rechits/offsets", 2, 1), "backwards"),
    ("output", "past the end"): (put("ecal/rechits/offsets", 3, 1 << 50), "rows"),
    ("output", "no column"): (edited(lambda file: file.pop("events/run")), "run is missing"),
    ("output", "endless"): (endless("events/event"), "more than the file can hold"),
}


@pytest.mark.parametrize("kind, case", OWN_FILES)
def test_damaged_own_files(fedreco, good, kind, case):
    damage, cause = OWN_FILES[kind, case]
    shutil.copy(good / kind, "bad")
    damage()
    for command in commands_for(kind, good):
        assert_refused(fedreco, cause, *command)


@pytest.mark.parametrize("kind, other", [("raw", "output"), ("conditions", "raw"), ("output", "conditions")])
def test_wrong_kind_of_file(fedreco, good, kind, other):
    shutil.copy(good / other, "bad")
    assert_refused(fedreco, f"fedreco-{other} file", *commands_for(kind, good)[0])


@pytest.mark.parametrize("kind", ["raw", "conditions", "output"])
def test_a_flipped_byte_is_refused_or_changes_nothing(fedreco, good, kind):
    rng = random.Random(3)
    for _ in range(int(os.environ.get("FEDRECO_FLIPS", 25))):
        shutil.copy(good / kind, "bad")
        flip_a_byte("bad", offset := rng.randrange(os.path.getsize("bad")))
        result = outcome(fedreco, "compare", "bad", good / kind)
        assert result.returncode == 0 or (result.returncode == 2 and b"error: bad" in result.stderr), (offset, result)


@pytest.mark.parametrize(
    "name, index, value, cause",
    [
        ("ecal/pedestals/0/values", (1, 1), np.nan, "nan"),
        ("ecal/templates/0/values", (0, 2), np.inf, "inf"),
        ("ecal/correlations/0/values", (0, 1), -0.99, "positive definite"),
        ("ecal/endcap_map/0/electronics_id", 7, 0xFFFFF, "not an address"),
        ("hcal/emap/0/electronics_id", 7, 0x400000F, "not an electronics id"),
        ("hcal/sipm_shape/0/number", 0, 9, "shape is 9"),
        ("pixel/cabling/0/link", 7, 200, "link"),
        ("pixel/gains/0/gain_step", 0, np.nan, "pixel/gains"),
        ("pixel/geometry/0/x", 7, np.nan, "nan"),
        ("pixel/beam_spot/0/z", 0, -np.inf, "inf"),
        ("pixel/field/0/bz", 0, np.nan, "nan"),
    ],
)
def test_conditions_are_checked_on_loading(fedreco, good, name, index, value, cause):
    shutil.copy(good / "conditions", "bad")
    put(name, index, value)()
    assert_refused(fedreco, cause, *commands_for("conditions", good)[0])


def test_fragment_sizes_in_a_raw_file(fedreco, good):
    shutil.copy(good / "raw", "bad")
    put("pixel/fragments/size", 5, 0xFFFFFFFF)()
    assert_refused(fedreco, "limit of 8 MiB", *commands_for("raw", good)[0])


def claiming(size):
    return frd_file([struct.pack("<2H5I", 6, 0, 1, 1, 1, size, 0)])


def big(fed, size):
    return struct.pack("<Q", 5 << 60 | fed << 8) + bytes(size - 16) + struct.pack("<Q", 0xA << 60 | size // 8 << 32)


ONE = raw_bin([[(601, fragment(601))]] * 2)
CONTAINERS = {
    "event size": (lambda: claiming(0xFFFFFFF8), "limit of 32 MiB"),
    "size past the end": (lambda: claiming(30 << 20), "truncated"),
    "fragment size": (lambda: frd_file([frd_event(big(601, 9 << 20), version=3)]), "limit of 8 MiB"),
    "fragments": (lambda: frd_file([frd_event(big(601, 16) * 9000, version=3)]), "limit of 8192"),
    "raw.bin's count": (lambda: ONE + struct.pack("<I", 0xFFFFFFFF), "limit of 8192"),
    "raw.bin's size": (lambda: ONE + struct.pack("<3I", 1, 601, 0xFFFFFFFF), "limit of 32 MiB"),
}


@pytest.mark.parametrize("case", CONTAINERS)
def test_containers_past_a_limit(fedreco, case):
    content, cause = CONTAINERS[case]
    Path("bad").write_bytes(content())
    assert_refused(fedreco, cause, "import", "bad", "-o", "new")


@pytest.mark.parametrize("case", ["long line", "large file", "zipped"])
def test_text_past_a_limit(fedreco, good, case):
    # The last is many gzip members, whose trailer does not give the size away.
    Path("bad").write_bytes(gzip.compress(b"1 1 1\n" * (1 << 20)) * 700 if case == "zipped" else b"1 " * 40_000)
    if case == "large file":
        os.truncate("bad", 5 << 30)
    run = ["run", good / "raw", "-o", "new"]
    commands = [[*run, "--config", "bad"], [*run, "@bad"]] + [[*run, "--lumi-mask", "bad"]] * (case != "long line")
    for flag in "pixel-cabling", "pixel-geometry", "ecal-map", "ecal-covariances", "hcal-emap", "hcal-gains":
        commands.append(["conditions", f"--{flag}", "bad", "-o", "new"])
    for command in commands:
        assert_refused(fedreco, "limit", *command)
