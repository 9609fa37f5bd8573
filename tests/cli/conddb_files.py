"""Fixtures for the reference files of CMS's conditions database."""

import json
import lzma
import subprocess
from pathlib import Path

import h5py
import pytest


@pytest.fixture(scope="module")
def files(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conddb")
    for path in (data / "conddb").rglob("*.xz"):
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return folder


@pytest.fixture(scope="module")
def expected(data):
    return {Path(name).name: about for name, about in json.loads((data / "conddb/expected.json").read_text()).items()}


@pytest.fixture(scope="module")
def decoded(fedreco, files):
    def payloads(name):
        """The columns of each payload, by hash."""
        output = files / f"{name}.payloads"
        if not output.exists():
            subprocess.run([Path(fedreco.path).with_name("fedreco_dump_payloads"), files / name, output], check=True)
        with h5py.File(output) as file:
            return {own: {column: values[:] for column, values in group.items()} for own, group in file.items()}

    return payloads
