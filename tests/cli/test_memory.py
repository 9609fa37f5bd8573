import os
import subprocess

import pytest


def peak_mib(command):
    """Of the largest process, which under mpirun is a rank."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


@pytest.fixture(scope="module")
def inputs(fedreco, tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    for events in 1000, 10000:
        fedreco("simulate", "--events", events, "--pileup", 8, "-o", folder / f"{events}.h5")
    yield folder / "1000.h5", folder / "10000.h5"
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.parametrize("ranks", [None, 2])
def test_memory_does_not_grow_with_the_events(fedreco, inputs, ranks):
    few, many = (peak_mib(fedreco.command("run", raw, "-o", "reco.h5", "--force", ranks=ranks)) for raw in inputs)
    os.remove("reco.h5")
    assert many < 1024 and many < 1.1 * few


def test_a_huge_block_is_split(fedreco, inputs):
    peak = peak_mib(fedreco.command("run", inputs[1], "-o", "reco.h5", "--block-events", 10000))
    assert fedreco.inspect("reco.h5")["events"] == 10000
    os.remove("reco.h5")
    assert peak < 1024
