"""Files that released versions wrote must open, and give what they gave then. They are never regenerated."""
import numpy as np
import pytest
from conftest import ROOT
from formats import datasets


@pytest.mark.parametrize("folder", sorted((ROOT / "data/released").glob("*/")), ids=lambda folder: folder.name)
def test_released_files_open_and_give_their_results(fedreco, folder):
    for name in "raw", "conditions", "output":
        assert fedreco.inspect(folder / f"{name}.h5")["format"] == f"fedreco-{name}"
    fedreco("compare", folder / "output.h5", folder / "output.h5")
    fedreco(
        "run",
        folder / "raw.h5",
        "-c",
        folder / "conditions.h5",
        "--steps",
        "pixel,daq",
        "--keep",
        "all",
        "-o",
        "now.h5",
    )
    found = datasets("now.h5")
    for name, values in datasets(folder / "output.h5").items():
        assert np.array_equal(found[name], values), name
