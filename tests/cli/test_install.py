"""The package, unpacked far from the checkout."""

import platform
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, Program, needed_program
from formats import datasets


def shell(*words):
    result = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_package_simulates_runs_reports_and_links(fedreco):
    shell("cpack", "--config", Path(fedreco.path).parents[1] / "CPackConfig.cmake", "-B", Path.cwd() / "made")
    [archive] = Path("made").glob("*.tar.gz")
    # Kokkos's wrapper of nvcc splits a path at its spaces.
    prefix = Path("moved" if fedreco.is_gpu else "moved here").absolute()
    prefix.mkdir()
    shell("tar", "-xf", archive, "-C", prefix, "--strip-components", 1)
    assert all(prefix in path.resolve().parents for path in prefix.rglob("*"))
    assert not any(str(ROOT) in path.read_text() for path in prefix.rglob("*.cmake"))

    installed = Program(prefix / "bin/fedreco")
    assert installed("--version").stdout == fedreco("--version").stdout
    installed("simulate", "--events", 4, "--pileup", 10, "-o", "raw.h5")
    installed("run", "raw.h5", "-o", "reco.h5", ranks=2)
    installed("report", "reco.h5", "-o", "report.html")
    assert "Vertex z" in Path("report.html").read_text()

    shell("cmake", "-S", prefix / "share/fedreco/examples", "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", "example")
    found = datasets("reco.h5")
    lines = [line.split() for line in shell("example/event_summary", "raw.h5").splitlines()]
    assert [line[1] for line in lines] == ["1:1:1", "1:1:2", "1:1:3", "1:1:4"]
    assert sum(int(line[3]) for line in lines) == len(found["pixel/tracks/pt"]) > 0
    assert sum(float(line[6]) for line in lines) == pytest.approx(found["ecal/rechits/energy"].sum(), rel=1e-4)
    installed("export", "raw.h5", "--format", "pixeltrack", "-o", "fragments")
    charge, offsets = found["pixel/clusters/charge"], found["pixel/clusters/offsets"]
    sums = [int(line.split()[3]) for line in shell("example/cluster_charge", "fragments/raw.bin").splitlines()]
    assert sums == [charge[a:b].sum() for a, b in zip(offsets, offsets[1:])] and min(sums) > 0
    refusal = subprocess.run(["example/event_summary", "reco.h5"], capture_output=True, text=True)
    assert refusal.returncode == 1 and "reco.h5: this is a fedreco-output file" in refusal.stderr


def test_older_cpu_gets_a_message(fedreco):
    if platform.machine() != "x86_64" or "AVX" not in fedreco("--version").stdout:
        pytest.skip("this build needs no AVX")
    command = [needed_program("qemu-x86_64"), "-cpu", "Nehalem", fedreco.path, "--version"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "needs a CPU with avx" in result.stderr
