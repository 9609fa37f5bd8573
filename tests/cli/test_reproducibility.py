import itertools
import random
import struct
from pathlib import Path

import h5py
import pytest
from formats import assert_same_bits, datasets, raw_bin, stored_fragments
from jobs import PIXEL


@pytest.fixture(scope="module")
def job(fedreco, simulated, tmp_path_factory):
    """Two inputs; the second has damaged words, duplicates and an event without pixels."""
    folder = tmp_path_factory.mktemp("job")
    generator = random.Random(5)
    events = []
    for index in range(9):
        event = []
        for fed, data in stored_fragments(simulated, "pixel", index) if index != 4 else []:
            words = list(struct.unpack(f"<{len(data) // 4}I", data))
            if len(words) > 8 and generator.random() < 0.3:
                words[2], words[3] = words[4], generator.getrandbits(32)
            event.append((fed, struct.pack(f"<{len(words)}I", *words)))
        events.append(event + [(50, b"odd")])
    (folder / "raw.bin").write_bytes(raw_bin(events))
    fedreco("import", "--simulated", folder / "raw.bin", "-o", folder / "damaged.h5")
    arguments = ["run", simulated, folder / "damaged.h5", *PIXEL, "--keep", "all"]
    fedreco(*arguments, "-o", folder / "expected.h5")
    expected = datasets(folder / "expected.h5")
    assert len(expected["pixel/errors/type"]) > 100 and expected["pixel/modules/n_duplicates"].sum() > 100
    assert len(expected["daq/errors/type"]) == 9 and expected["events/status_pixel"].sum() == 1

    def check(*options, ranks=None):
        fedreco(*arguments, *options, "-o", "reco.h5", ranks=ranks)
        assert_same_bits(datasets("reco.h5"), expected)
        with h5py.File("reco.h5") as found, h5py.File(folder / "expected.h5") as reference:
            for name in "/", "pixel/errors", "pixel/clusters/charge":
                assert dict(found[name].attrs, timing=None) == dict(reference[name].attrs, timing=None)
            assert found["pixel/clusters/charge"].fletcher32
        assert [path.name for path in Path().iterdir()] == ["reco.h5"]

    return check


@pytest.mark.parametrize("ranks,threads,block", itertools.product([1, 2, 3], [1, 2], [1, 7, 64]))
def test_same_bits_for_any_ranks_threads_and_blocks(job, ranks, threads, block):
    job("--threads", threads, "--block-events", block, ranks=ranks)


@pytest.mark.parametrize("options", [["--threads", 1, "--streams", 3], ["--threads", 4, "--streams", 2]])
def test_same_bits_for_any_streams(job, options):
    job(*options)


@pytest.mark.parametrize("ranks", [3, 5])
def test_same_bits_with_more_ranks_than_blocks(job, ranks):
    job("--block-events", 1000, ranks=ranks)


@pytest.mark.parametrize("ranks,block", [(None, 1), (2, 7), (None, 64)])
def test_same_bits_with_poisoned_buffers(job, ranks, block):
    job("--poison-buffers", "--block-events", block, ranks=ranks)


@pytest.mark.parametrize("options", [["--team-size", 1], ["--team-size", 2, "--scratch-bytes", 1000]], ids=["1", "2"])
def test_same_bits_in_teams(job, options):
    job("--schedule", "teams", *options)


@pytest.mark.parametrize("ranks", [None, 2])
def test_same_bits_compressed(job, ranks):
    job("--compress", 1, ranks=ranks)
    with h5py.File("reco.h5") as file:
        assert file["pixel/digis/row"].compression == "gzip"


def test_keeping_digis_changes_nothing_else(fedreco, simulated):
    fedreco("run", simulated, *PIXEL, "-o", "usual.h5")
    fedreco("run", simulated, *PIXEL, "-o", "all.h5", "--keep", "all")
    assert_same_bits(
        datasets("usual.h5"), {name: values for name, values in datasets("all.h5").items() if "digis" not in name}
    )


def test_same_bits_from_every_step(fedreco):
    fedreco("simulate", "--events", 7, "--pileup", 12, "-o", "raw.h5")
    job = ["run", "raw.h5", "--keep", "all", "--force"]
    fedreco(*job, "--threads", 1, "-o", "expected.h5")
    expected = datasets("expected.h5")
    assert min(len(expected[f"{detector}/rechits/energy"]) for detector in ("ecal", "hcal")) > 5000
    for ranks, options in (
        (3, ["--threads", 1, "--block-events", 1]),
        (2, ["--threads", 2, "--block-events", 3, "--poison-buffers"]),
        (None, ["--threads", 2, "--streams", 1]),
        (None, ["--schedule", "teams", "--team-size", 2]),
    ):
        fedreco(*job, *options, "-o", "reco.h5", ranks=ranks)
        assert_same_bits(datasets("reco.h5"), expected)
