import fcntl
import json
import os
import pty
import re
import resource
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT
from formats import assert_same_bits, datasets, fragment, raw_bin
from jobs import PIXEL, flip_a_stored_byte, renumbered


@pytest.mark.parametrize("ranks", [None, 2])
def test_no_events_give_every_collection_with_no_rows(fedreco, simulated, ranks):
    fedreco("simulate", "--events", 0, "-o", "raw.h5")
    fedreco("run", "raw.h5", "--keep", "all", "-o", "empty.h5", ranks=ranks)
    fedreco("run", simulated, "--max-events", 2, "--keep", "all", "-o", "full.h5")
    assert_same_bits(
        datasets("empty.h5"),
        {name: values[: 1 if name.endswith("offsets") else 0] for name, values in datasets("full.h5").items()},
    )


def test_status_tells_an_empty_detector_from_an_absent_one(fedreco):
    Path("raw.bin").write_bytes(raw_bin([[(1200, fragment(1200, b""))], [], [(1200, b"")]]))
    fedreco("import", "--simulated", "raw.bin", "-o", "raw.h5")
    fedreco("run", "raw.h5", "-o", "reco.h5")
    assert datasets("reco.h5")["events/status_pixel"].tolist() == [0, 1, 1]


def test_output_says_what_made_it(fedreco, simulated):
    Path("job.toml").write_text('keep = ["pixel/digis"]\n[pixel]\nmin_electrons = 3000\n')
    fedreco("run", simulated, "--config", "job.toml", "--no-crc", "--steps", "pixel", "-o", "reco.h5")
    with h5py.File("reco.h5") as file, h5py.File(simulated) as raw:
        assert (file.attrs["format"], file.attrs["format_version"]) == (b"fedreco-output", 1)
        assert json.loads(file.attrs["inputs"])[0]["content_id"] == raw.attrs["content_id"].decode()
        assert len(json.loads(file.attrs["conditions"])["tables"]) == 6
        assert list(file) == ["events", "pixel"] and list(file["pixel"]) == ["digis"]
        assert file["pixel/digis/electrons"][:].min() == 3000 and file["pixel/digis/adc"].attrs["unit"] == b"ADC"
        assert np.array_equal(file["events/time"], raw["events/time"])
        assert b"check_crc = false" in file.attrs["configuration"]
        Path("again.toml").write_bytes(file.attrs["configuration"])
    fedreco("run", simulated, "--config", "again.toml", "-o", "again.h5")
    fedreco("compare", "reco.h5", "again.h5")


def test_example_job_file_holds_the_defaults(fedreco, simulated):
    fedreco("run", simulated, "--config", ROOT / "data/job.toml", "--max-events", 1, "-o", "a.h5")
    fedreco("run", simulated, "--max-events", 1, "-o", "b.h5")
    assert fedreco.inspect("a.h5")["provenance"] == fedreco.inspect("b.h5")["provenance"]


@pytest.mark.parametrize(
    "text,cause",
    [
        ("\n[pixel]\nmin_electron = 1", "line 3: unknown key 'pixel.min_electron'"),
        ("[muon]", "line 1: unknown key 'muon'"),
        ("check_crc = 1", "true or false"),
        ("pixel.min_electrons = 70000", "0 to 65535"),
        ("steps = 'pixel'", "a list"),
        ("steps = ['muon']", "'muon' is not a step"),
        ("steps = ", "line 1"),
    ],
)
def test_bad_job_file(fedreco, simulated, text, cause):
    Path("job.toml").write_text(text)
    fedreco.refuses("run", simulated, "--config", "job.toml", "-o", "reco.h5", saying=["job.toml", cause])


@pytest.mark.parametrize(
    "options",
    [
        ["--steps", "muon"],
        ["--keep", "pixel/hit"],
        ["--block-events", "0"],
        ["--threads", "-1"],
        ["--schedule", "fast"],
        ["--frobnicate"],
    ],
)
def test_bad_usage(fedreco, simulated, options):
    fedreco.refuses("run", simulated, "-o", "reco.h5", *options, saying=[options[-1]])


def test_log_has_plain_progress_and_ends_with_the_rate(fedreco, simulated):
    result = fedreco("run", simulated, *PIXEL, "--block-events", 5, "-o", "reco.h5", ranks=2)
    assert "\r" not in result.stderr and "100% 70 of 70 events" in result.stderr
    assert re.search(r"Back end: Kokkos \d.*\nDevice: +\S", result.stdout)
    for step in "read", "check", "pixel", "write", "assemble":
        assert re.search(rf"^  {step} +\d+\.\d+ ", result.stdout, re.MULTILINE)
    assert re.search(r"70 events in 14 blocks on 2 ranks in .* \d+ events/s\n$", result.stdout)


@pytest.mark.parametrize("ranks", [None, 2])
def test_terminal_gets_a_bar(fedreco, simulated, ranks):
    screen, terminal = pty.openpty()
    subprocess.run(
        fedreco.command("run", simulated, *PIXEL, "-o", "reco.h5", ranks=ranks),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        check=True,
    )
    os.close(terminal)
    assert b"\r[####################] 100%" in os.read(screen, 65536)


def test_outputs_are_replaced_only_with_force_and_inputs_never(fedreco, simulated):
    Path("reco.h5").write_text("precious")
    for command in (
        ["run", simulated],
        ["simulate", "--events", 1],
        ["conditions"],
        ["export", simulated, "--format", "frd"],
    ):
        fedreco.refuses(*command, "-o", "reco.h5", saying=["reco.h5", "--force"])
        fedreco.refuses(*command, "-o", "absent/reco.h5", saying=["absent/reco.h5", "folder"])
    assert Path("reco.h5").read_text() == "precious"
    fedreco("run", simulated, *PIXEL, "-o", "reco.h5", "--force")
    assert fedreco.inspect("reco.h5")["events"] == 70
    shutil.copy(simulated, "raw.h5")
    fedreco.refuses("run", "raw.h5", "-o", "./raw.h5", "--force", saying=["it is an input"])


def test_names_with_spaces_and_colons(fedreco, simulated):
    fedreco("run", simulated, *PIXEL, "-o", "run 1:2 $x.h5", ranks=2)
    assert fedreco.inspect("run 1:2 $x.h5")["events"] == 70


def test_second_job_on_an_output_is_refused_and_leftovers_are_cleared(fedreco, simulated):
    Path("reco.h5.parts").mkdir()
    Path("reco.h5.parts/part-7.h5.tmp").write_text("from a killed job")
    with open("reco.h5.parts/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        fedreco.refuses("run", simulated, "-o", "reco.h5", saying=["another job"])
        assert Path("reco.h5.parts/part-7.h5.tmp").exists()
    fedreco("run", simulated, *PIXEL, "-o", "reco.h5")
    assert os.listdir() == ["reco.h5"]


@pytest.mark.parametrize("command", ["run", "simulate", "export"])
def test_failed_write_leaves_nothing(fedreco, simulated, command):
    arguments = {"run": [simulated, *PIXEL], "simulate": ["--events", 10], "export": [simulated, "--format", "frd"]}[
        command
    ]
    result = fedreco(
        command,
        *arguments,
        "-o",
        "out",
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert re.search("error: out.*File too large", result.stderr)
    assert os.listdir() == []


def edit(change):
    def apply(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return apply


DAMAGE = {
    "missing": (os.remove, "No such file"),
    "truncated": (lambda path: os.truncate(path, 1_000_000), "truncated"),
    "foreign": (lambda path: Path(path).write_text("hello"), "not an HDF5 file"),
    "another program's": (lambda path: h5py.File(path, "w").close(), "not one of fedreco's"),
    "newer": (edit(lambda file: file.attrs.modify("format_version", 2)), "newer fedreco"),
    "flipped byte": (lambda path: flip_a_stored_byte(path, "pixel/data/bytes", 6), "pixel/data/bytes is damaged"),
    "missing column": (edit(lambda file: file.pop("pixel/fragments/size")), "size is missing"),
    "offsets": (edit(lambda file: file["pixel/data/offsets"].__setitem__(40, 3)), "runs backwards"),
    "sizes": (edit(lambda file: file["pixel/fragments/size"].__setitem__(3000, 10**6)), "do not add up"),
}


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("case", DAMAGE)
def test_bad_raw_file_is_refused_by_name(fedreco, simulated, case, ranks):
    damage, cause = DAMAGE[case]
    shutil.copy(simulated, "bad.h5")
    damage("bad.h5")
    fedreco.refuses("run", simulated, *PIXEL, "bad.h5", "-o", "reco.h5", saying=["bad.h5", cause], ranks=ranks)


@pytest.mark.parametrize("group", ["pixel/data", "pixel/fragments"])
@pytest.mark.parametrize("source, falling", [(1, 40), (42, 41)], ids=["too small", "too large"])
@pytest.mark.parametrize("lumis", [[1, 4], [4, 5], [5, 7]], ids=["end", "middle", "start"])
def test_bad_offset_is_named_wherever_it_lies_in_a_block(fedreco, simulated, group, source, falling, lumis):
    with h5py.File(renumbered(simulated, "bad.h5", 1, range(1, 8)), "r+") as file:
        file[group]["offsets"][40] = file[group]["offsets"][source]
    Path("mask.json").write_text(json.dumps({"1": [lumis]}))
    cause = [f"{group}: offset {falling} is", "runs backwards"]
    fedreco.refuses("run", "bad.h5", *PIXEL, "--lumi-mask", "mask.json", "-o", "reco.h5", saying=cause)


def test_wrong_kind_of_file(fedreco, simulated):
    fedreco("conditions", "-o", "c.h5")
    fedreco.refuses("run", "c.h5", "-o", "reco.h5", saying=["c.h5", "fedreco-conditions", "fedreco-raw"])
    fedreco.refuses("run", simulated, "-c", simulated, "-o", "reco.h5", saying=[simulated, "fedreco-conditions"])


def test_bench_computes_what_run_writes(fedreco, simulated):
    bench = json.loads(fedreco("bench", simulated, *PIXEL, "--seconds", 0, "--json").stdout)
    fedreco("run", simulated, *PIXEL, "-o", "reco.h5")
    assert bench["rows"] == {name: about["rows"] for name, about in fedreco.inspect("reco.h5")["collections"].items()}
    assert bench["events_per_second"] == pytest.approx(70 / bench["seconds"])
    assert {"check", "pixel"} <= bench["ms_per_event"].keys()
