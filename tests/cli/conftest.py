import functools
import importlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from daq import Daq

ROOT = Path(__file__).resolve().parents[2]
# A command that takes longer is taken to be stuck. An emulated GPU needs more time.
HANG_SECONDS = int(os.environ.get("FEDRECO_TEST_TIMEOUT", "600"))


def pytest_addoption(parser):
    parser.addoption("--fedreco", default=str(ROOT / "build/bin/fedreco"))


def lacks(what):
    """CI installs everything, so there nothing may be skipped for that."""
    assert not os.environ.get("CI"), f"{what} is missing"
    pytest.skip(f"{what} is missing", allow_module_level=True)


def needed_module(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        return lacks(name)


def needed_program(name):
    return shutil.which(name) or lacks(name)


def with_own_mounts(script):
    for flags in "-m", "-rm":
        if subprocess.run(["unshare", flags, "mount", "-t", "tmpfs", "none", "."], capture_output=True).returncode == 0:
            result = subprocess.run(
                ["unshare", flags, "sh", "-c", script], capture_output=True, text=True, timeout=HANG_SECONDS
            )
            return result.stdout + result.stderr
    pytest.skip("mounting is not allowed here")


class Program:
    def __init__(self, path):
        self.path = path

    @functools.cached_property
    def is_gpu(self):
        return bool(re.search(r" (Cuda|HIP),", self("--version").stdout))

    def command(self, *arguments, ranks=None):
        # Open MPI leaks.
        launcher = ["env", "ASAN_OPTIONS=detect_leaks=0", ROOT / "scripts/mpirun-local.sh", ranks] if ranks else []
        return [str(word) for word in (*launcher, self.path, *arguments)]

    def __call__(self, *arguments, ranks=None, code=0, **options):
        result = subprocess.run(
            self.command(*arguments, ranks=ranks),
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=HANG_SECONDS,
            stdin=subprocess.DEVNULL,
            **options,
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result

    def refuses(self, *arguments, saying, ranks=None):
        """Exit code 2, one message with all those words, and nothing left behind."""
        before = set(Path().iterdir())
        message = self(*arguments, ranks=ranks, code=2).stderr
        assert message.count("fedreco: error:") == 1, message
        for words in saying:
            assert str(words) in message
        assert set(Path().iterdir()) == before

    def inspect(self, path):
        return json.loads(self("inspect", path, "--json").stdout)


@pytest.fixture(scope="session")
def fedreco(request):
    return Program(request.config.getoption("--fedreco"))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def simulated(fedreco, tmp_path_factory):
    """A raw file of 70 events, large enough for columns of several chunks."""
    path = tmp_path_factory.mktemp("simulated") / "raw.h5"
    fedreco("simulate", "--events", 70, "--pileup", 8, "--seed", 3, "-o", path)
    return path


@pytest.fixture(scope="session")
def daq(fedreco, tmp_path_factory):
    return Daq(fedreco, tmp_path_factory.mktemp("daq"))


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("FEDRECO_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_absolute():
        folder = ROOT / folder
    if not folder.is_dir():
        pytest.skip(f"no reference data in {folder}")
    return folder
