"""The values of a payload reach the right channels, and those that it lacks are stand-ins."""

from pathlib import Path

import conddb as db
import numpy as np
import pytest
from conddb import lumi, moment
from conddb_jobs import START, convert, entries, relabelled, results
from formats import assert_same_bits, datasets
from recorded import as_recorded, attribute, by_event, with_maps

pytest_plugins = ["conddb_jobs"]


def test_offline_gains_give_each_pixel_its_pedestal(fedreco, events, schedule):
    job = "pixel/digis", "--steps", "pixel", "--schedule", schedule
    before = results(fedreco, events, *job)
    fedreco("conditions", "-o", "builtin.h5")
    detids = datasets("builtin.h5")["pixel/geometry/0/detid"][:24].tolist()
    rng = np.random.default_rng(1)
    codes = rng.integers(40, 90, (24, 416, 2, 81))
    codes[rng.random(codes.shape) < 0.1] = 255
    offline = db.gains("Offline", {detid: own.reshape(416, -1) for detid, own in zip(detids, codes)})
    assert "lacks 1832 modules" in convert(fedreco, {"SiPixelGainCalibrationOffline": ("Run", {1: offline})}).stderr
    compared = 0
    for old, new in zip(before, results(fedreco, events, *job, "-c", "c.h5")):
        module, row, col, adc = (old[name][old["module"] < 24].astype(int) for name in ("module", "row", "col", "adc"))
        pedestal, gain = codes[module, col, row // 80, row % 80], codes[module, col, row // 80, 80]
        alive = (pedestal < 254) & (gain < 254)
        expected = np.clip((adc - pedestal / 4) * (1 + gain / 32) * 50 - 670, 100, 65535)
        assert np.abs(new["electrons"][new["module"] < 24] - expected[alive]).max(initial=0) <= 1
        compared += alive.sum()
    assert compared > 100

    trigger = db.gains("ForHLT", {detids[0]: np.full((416, 4), 60)})
    both = {
        "SiPixelGainCalibrationOffline": ("Run", {1: offline}),
        "SiPixelGainCalibrationForHLT": ("Run", {1: trigger}),
    }
    for flags, count in ([], 0), (
        ["--global-tag", "GT", "--tag", "SiPixelGainCalibrationOfflineRcd=SiPixelGainCalibrationOffline"],
        1,
    ):
        convert(fedreco, both, *flags)
        assert len(entries(fedreco, "pixel/offline_gains")) == count and len(entries(fedreco, "pixel/gains")) == 1
    fedreco("conditions", "--base", "c.h5", "--conddb", "a.db", "-o", "trigger.h5")
    assert entries(fedreco, "pixel/offline_gains", "trigger.h5") == []


def test_each_hcal_cell_gets_its_own_pulse_shape_and_phase(fedreco, events, schedule):
    def hits(*flags, phase=None):
        Path("job.toml").write_text("" if phase is None else f"hcal.method0.phase = {phase}")
        job = "--steps", "hcal", "--schedule", schedule, "--config", "job.toml", *flags
        fedreco("run", events, *job, "-o", "reco.h5", "--force")
        return {
            name: values for name, values in datasets("reco.h5").items() if "rechits" in name and "offsets" not in name
        }

    def where(found, chosen):
        return {name: values[chosen] for name, values in found.items()}

    usual = hits()
    detids = usual["hcal/rechits/detid"]
    pulses = {detid: [(207, 9.5), (205, 6)][detid % 3 - 1] for detid in set(detids.tolist()) if detid % 3}
    tags = {"HcalRecoParams": ("Run", {1: db.reco_params(pulses)})}
    convert(fedreco, tags)
    found = hits("-c", "c.h5")
    assert attribute("reco.h5", "eras")[0]["hcal_sipm_shape"] == "cell"
    fedreco("conditions", "--hcal-sipm-shape", 207, "-o", "207.h5")
    measured = hits("-c", "207.h5", phase=9.5)
    assert_same_bits(where(found, detids % 3 == 0), where(usual, detids % 3 == 0))
    assert_same_bits(where(found, detids % 3 == 1), where(measured, detids % 3 == 1))
    energies = [where(some, detids % 3 == 2)["hcal/rechits/energy"].sum() for some in (found, usual, measured)]
    assert len(set(energies)) == 3 and energies[0] == pytest.approx(energies[1], rel=0.2)
    # What the user gives wins.
    convert(fedreco, tags, "--hcal-sipm-shape", 207)
    assert_same_bits(hits("-c", "c.h5", phase=9.5), measured)


def test_bad_rocs_lose_their_digis(fedreco, events):
    job = "pixel/digis", "--steps", "pixel"
    raw = relabelled(events, lumi=[1, 2] * 3)
    before = results(fedreco, raw, *job)
    fedreco("conditions", "-o", "builtin.h5")
    detids = datasets("builtin.h5")["pixel/geometry/0/detid"].tolist()
    bad = db.quality(
        *((detid, 0, 0) for detid in detids[:48]), *((detid, 3, 0xFFFF) for detid in detids[48:96]), (detids[99], 3, 0)
    )
    tags = {"SiPixelQualityFromDb:forRawToDigi": ("Lumi", {1: db.quality(), lumi(1, 2): bad})}
    convert(fedreco, {**tags, "SiPixelQualityFromDb": ("Run", {1: bad})})
    for i, (old, new) in enumerate(zip(before, results(fedreco, raw, *job, "-c", "c.h5"))):
        assert old["module"].min() < 48 and np.array_equal(new["adc"], old["adc"][old["module"] >= 96 * (i % 2)])


def test_sipm_characteristics_give_the_non_linearity(fedreco, events):
    job = "hcal/rechits", "--steps", "hcal", "-c", "c.h5"
    fedreco("conditions", "-o", "c.h5")
    cells = sorted({detid for own in results(fedreco, events, *job) for detid in own["detid"].tolist()})
    sipms = db.hcal_table(
        "HcalSiPMParameters",
        [
            db.integer(detid) + db.integer(3 + detid % 2) + db.reals([40, 0]) + db.integer(0) + db.reals(0)
            for detid in cells
        ],
    )
    found = []
    for factor in 1, 2:
        items = [
            db.integer(kind) + db.integer(27370) + db.reals([own, 0, 0, 0.2]) + db.integer(0) + db.reals(0)
            for kind, own in ((3, 1), (4, factor))
        ]
        convert(
            fedreco,
            {
                "HcalSiPMParameters": ("Run", {1: sipms}),
                "HcalSiPMCharacteristics": (
                    "Run",
                    {1: db.payload("HcalSiPMCharacteristics", db.H + db.objects(items))},
                ),
            },
        )
        found.append(results(fedreco, events, *job)[0])
    large = (found[0]["detid"] >> 25 & 7 <= 2) & (found[0]["energy_m0"] > 1)
    ratios = found[1]["energy_m0"][large] / found[0]["energy_m0"][large]
    assert large.sum() > 10 and ratios == pytest.approx(1 + found[0]["detid"][large] % 2, rel=0.02)


def test_crystals_without_a_usable_value_are_stand_ins(fedreco):
    values = np.full(db.CRYSTALS, 1.25)
    values[[5, 70000]] = np.nan, 1e30
    assert (
        "2 crystals have no usable value"
        in convert(fedreco, {"EcalIntercalibConstants": ("Run", {1: db.floats(values)})}).stderr
    )
    stored = datasets("c.h5")
    assert np.flatnonzero(stored["ecal/intercalib/0/builtin"]).tolist() == [5, 70000]
    assert np.flatnonzero(stored["ecal/intercalib/0/values"] == 1).tolist() == [5, 70000]


@pytest.mark.parametrize("value, stand_ins", [(1, []), (np.nan, ["ecal/linear"])])
def test_an_unusable_crystal_needs_allow_builtin_even_if_the_table_has_a_default(fedreco, events, value, stand_ins):
    tables = {entry["table"] for entry in fedreco.inspect(with_maps(fedreco, "base.h5"))["tables"]}
    with_maps(fedreco, "base.h5", tables=[name for name in tables if name.startswith("ecal/")])
    points = np.ones((db.CRYSTALS, 3))
    points[5] = value
    linear = "EcalTimeDependentCorrections", db.laser(points, START, START + 100)[1]
    convert(fedreco, {"EcalLinearCorrections": ("Run", {1: linear})}, "--base", "base.h5")
    as_recorded(events, "raw.h5", run=320000, time=moment(START))
    job = "run", "raw.h5", "-c", "c.h5", "--steps", "ecal", "-o", "reco.h5"
    if stand_ins:
        fedreco.refuses(*job, saying=["only stand-ins for ecal/linear", "--allow-builtin"])
    fedreco(*job, "--allow-builtin")
    assert attribute("reco.h5", "stand_ins") == stand_ins


def test_a_cell_that_a_payload_lacks_is_a_stand_in_even_if_the_table_has_a_default(fedreco, events):
    as_recorded(events, "raw.h5", run=320000)
    job = "run", "raw.h5", "--steps", "hcal", "--allow-builtin", "-o", "reco.h5", "--force"
    fedreco(*job, "-c", with_maps(fedreco, "base.h5"))
    before = set(attribute("reco.h5", "stand_ins"))
    detid = int(by_event("reco.h5", "hcal/rechits")[0]["detid"][0])
    types = db.hcal_table("HcalQIETypes", [db.integer(detid) + db.integer(0)])
    convert(fedreco, {"HcalQIETypes": ("Run", {1: types})}, "--base", "base.h5")
    fedreco(*job, "-c", "c.h5")
    assert set(attribute("reco.h5", "stand_ins")) - before == {"hcal/qie_types"}
