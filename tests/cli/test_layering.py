"""The check that keeps the folders of lib/ in their order, and small."""

import subprocess
from pathlib import Path

import pytest
from conftest import ROOT


def check(files):
    for name, text in files.items():
        Path("ecal", name).parent.mkdir(parents=True, exist_ok=True)
        Path("ecal", name).write_text(text)
    Path("check.cmake").write_text(
        f'include("{ROOT}/cmake/Layering.cmake")\nfedreco_check_layering("{Path.cwd()}/ecal" "ecal;core;io/text")\n'
    )
    result = subprocess.run(["cmake", "-P", "check.cmake"], capture_output=True, text=True)
    return result.returncode, " ".join(result.stderr.split())


def test_includes_from_reachable_folders_pass():
    names = "core/simd/lanes.hpp", "ecal/lanes/fits.hpp", "io/text/json.hpp"
    assert check({"lanes/a.cpp": "".join(f'#include "{name}"\n' for name in names)}) == (0, "")


@pytest.mark.parametrize("file", ["a.hpp", "lanes/a.cpp", "lanes/deeper/a.hpp"])
@pytest.mark.parametrize("header", ["hcal/ids.hpp", "io/store/format.hpp", "core/../hcal/ids.hpp", "ids.hpp"])
def test_any_other_include_fails_at_any_depth(file, header):
    code, message = check({file: f'#include "core/view.hpp"\n#include "{header}"\n'})
    assert code == 1 and file in message and header in message


def test_a_folder_may_have_25_units_and_no_more():
    assert check({f"lanes/u{i}.{kind}pp": "" for i in range(25) for kind in "ch"} | {"a.cpp": ""}) == (0, "")
    code, message = check({"lanes/one_more.hpp": ""})
    assert code == 1 and "ecal/lanes has more than 25 units" in message
