"""CMS's own FRD files, read directly and by way of `import`."""
import pytest
from test_frd_input import assert_same_as_imported


def test_collision_of_2011(fedreco, data):
    tables = ["--ecal-map", data / "ecal/EEMap.txt", "--hcal-emap", data / "run1/hcal_emap_2011.txt.gz"]
    fedreco("conditions", *tables, "--pixel-cabling", data / "run1/pixelToLNK_v16.txt.gz", "-o", "c.h5")
    files = list(data.glob("real/pp2011_whole_event/*.raw"))
    found = assert_same_as_imported(fedreco, files, "-c", "c.h5", "--allow-builtin", "--keep", "all")
    assert found["pixel/clusters/charge"].size > 3000 and found["hcal/rechits/energy"].size > 1000


@pytest.mark.parametrize("name,fed", [("hf2016_utca_qie8", 1118), ("teststand2017_qie11_flavour3", 1776)])
def test_hcal_runs(fedreco, data, name, fed):
    options = "--steps", "hcal,daq", "--keep", "hcal/digis,hcal/samples,hcal/errors,daq/errors"
    files = list(data.glob(f"real/{name}/*.raw"))
    assert assert_same_as_imported(fedreco, files, *options, reading=["--assign", f"hcal={fed}"])["hcal/digis/fed"].size
