import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import with_own_mounts
from formats import raw_bin, stored_fragments
from jobs import PIXEL

RUN = ["run", *PIXEL, "--force", "-o", "reco.h5"]


def peak_mib(command):
    """The peak memory of the largest process, which under mpirun is a rank."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


@pytest.fixture(scope="module")
def inputs(fedreco, simulated, tmp_path_factory):
    if fedreco.is_gpu:
        pytest.skip("a GPU's buffers do not count in the process's memory")
    folder = tmp_path_factory.mktemp("memory")
    (folder / "raw.bin").write_bytes(raw_bin([stored_fragments(simulated, "pixel", event) for event in range(20)]))
    for events in 1000, 10000:
        fedreco("import", "--simulated", *[folder / "raw.bin"] * (events // 20), "-o", folder / f"{events}.h5")
    yield folder / "1000.h5", folder / "10000.h5"
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.parametrize("ranks", [None, 2])
def test_memory_does_not_grow_with_the_events(fedreco, inputs, ranks):
    few, many = (peak_mib(fedreco.command(*RUN, raw, ranks=ranks)) for raw in inputs)
    os.remove("reco.h5")
    assert many < 1024 and many < 1.1 * few


def test_a_huge_block_is_split(fedreco, inputs):
    peak = peak_mib(fedreco.command(*RUN, inputs[1], "--block-events", 10000, "--threads", 1))
    assert fedreco.inspect("reco.h5")["events"] == 10000
    os.remove("reco.h5")
    assert peak < 1024


def test_buffers_stay_within_the_budget(fedreco, inputs):
    job = [*RUN, inputs[0], "--keep", "all", "--threads", 2]
    least, limited, free = (
        peak_mib(fedreco.command(*job, *options))
        for options in (["--block-events", 1], ["--block-events", 500, "--memory", "128M"], ["--block-events", 500])
    )
    os.remove("reco.h5")
    assert limited < least + 128 < free


@pytest.mark.parametrize("ranks", [None, 2])
def test_default_budget_is_a_share_of_the_control_groups_limit(fedreco, inputs, ranks):
    limit = (ranks or 1) * 240 << 20
    command = shlex.join(fedreco.command(*RUN, inputs[0], "--block-events", 500, "--metrics", "m.json", ranks=ranks))
    # The files of both versions of cgroups, at the root of a tree of the test's own.
    log = with_own_mounts(
        "mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory && "
        f"echo {limit} | tee /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes && {command}"
    )
    assert "Wrote reco.h5" in log, log
    limited = json.loads(Path("m.json").read_text())["ranks"]
    assert [rank["memory_budget_bytes"] for rank in limited] == [114 << 20] * (ranks or 1)
    fedreco(*RUN, inputs[0], "--block-events", 500, "--metrics", "m.json", ranks=ranks)
    free = json.loads(Path("m.json").read_text())["ranks"]
    assert max(rank["peak_memory_bytes"] for rank in limited) < max(rank["peak_memory_bytes"] for rank in free) - (
        64 << 20
    )
