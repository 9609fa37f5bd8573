"""Recorded ECAL and HCAL data, and published maps and conditions, through the commands."""

import csv
import gzip
import json
from collections import Counter

import h5py
import numpy as np
import pytest
from formats import error_counts

ECAL = "--steps", "ecal", "--keep", "all", "--allow-builtin"
HCAL_DIGIS = "--keep", "hcal/digis,hcal/samples,hcal/errors"


def import_set(fedreco, folder, *options):
    fedreco("import", next(folder.glob("*.raw")), "-o", "raw.h5", *options)


def listed(text):
    return [int(word) for word in text.split()]


def expected_ecal_digis(folder):
    rows = list(csv.DictReader(open(folder / "ecal_channels.csv")))
    return rows, [(int(r["detid"]), listed(r["adc"]), listed(r["gain_id"])) for r in rows if r["status"] == "ok"]


def run_ecal(fedreco, data, folder, *options):
    import_set(fedreco, folder)
    fedreco("conditions", "--ecal-map", data / "ecal/EEMap.txt", "-o", "c.h5")
    result = fedreco("run", "raw.h5", "-c", "c.h5", *ECAL, "-o", "out.h5", *options)
    out = h5py.File("out.h5")
    digis = list(zip(*(out["ecal/digis"][column][:].tolist() for column in ("detid", "adc", "gain_id"))))
    return out, digis, result.stderr


@pytest.mark.parametrize("schedule", [[], ["--schedule", "teams"]])
def test_collision_of_2011(fedreco, data, schedule):
    folder = data / "real/pp2011_whole_event"
    out, digis, warnings = run_ecal(fedreco, data, folder, *schedule)
    rows, expected = expected_ecal_digis(folder)
    assert digis == expected
    assert Counter(detid >> 25 & 7 for detid, _, _ in digis) == {1: 2599, 2: 561}
    rejected = [int(row["detid"]) for row in rows if row["status"] in ("gain_zero", "bad_id")]
    assert out["ecal/errors/detid"][:].tolist() == rejected
    assert error_counts(out, "ecal") == {"gain_zero": 4, "crystal_id": 5}
    hits = out["ecal/rechits"]
    assert hits["detid"][:].tolist() == [detid for detid, _, _ in digis]
    assert all(np.isfinite(hits[column][:]).all() for column in ("amplitude", "chi2", "energy", "time"))
    stuck = [int(row["detid"]) for row in rows if row["gain_id"] == " ".join("3" * 10)]
    assert hits["detid"][:][hits["flags"][:] & 2 != 0].tolist() == stuck and len(stuck) == 2
    assert hits["energy"][:].max() < 100
    [era] = json.loads(out.attrs["eras"])
    assert (era["run"], era["era"], era["bunch_spacing"]) == (180250, "run1", 50)
    assert warnings.count("ecal/pedestals") == 1


def test_simulation_of_2014(fedreco, data):
    folder = data / "real/sim2014_single_muon"
    out, digis, _ = run_ecal(fedreco, data, folder)
    assert len(digis) == 595 and digis == expected_ecal_digis(folder)[1]
    assert error_counts(out, "ecal") == {"crc_mismatch": 54}
    assert out["ecal/errors/fed"][:].tolist() == list(range(601, 655))


def test_published_ecal_tables(fedreco, data):
    tables = data / "ecal"
    status = dict(listed(line) for line in gzip.open(tables / "channel_status_172409.dat.gz", "rt"))
    flags = ("--ecal-status", tables / "channel_status_172409.dat.gz", "--ecal-map", tables / "EEMap.txt")
    result = fedreco("conditions", *flags, "--ecal-laser-alpha", tables / "EBLaserAlpha_fromFile.txt.gz", "-o", "c.h5")
    assert "gives 61200 crystals; the other 14648 keep" in result.stderr
    alphas = h5py.File("c.h5")["ecal/laser_alpha/0/values"][:].ravel()
    assert np.array_equal(alphas[:61200], np.loadtxt(tables / "EBLaserAlpha_fromFile.txt.gz", np.float32)[:, 2])
    import_set(fedreco, data / "real/pp2011_whole_event")
    fedreco("run", "raw.h5", "-c", "c.h5", *ECAL, "-o", "out.h5")
    out = h5py.File("out.h5")
    kept = [detid for detid in out["ecal/digis/detid"][:].tolist() if status[detid] & 31 in (0, 2, 5, 6, 7)]
    assert out["ecal/rechits/detid"][:].tolist() == kept and len(kept) < 3160


def test_real_events_without_maps(fedreco, data):
    import_set(fedreco, data / "real/pp2011_whole_event")
    for asked in (("--steps", "ecal"), ("--keep", "ecal/rechits")):
        fedreco.refuses("run", "raw.h5", *asked, "-o", "out.h5", saying=["raw.h5", "--ecal-map"])
    fedreco.refuses("run", "raw.h5", "-o", "out.h5", saying=["no step is left", "--ecal-map", "--hcal-emap"], ranks=2)
    notices = fedreco("run", "raw.h5", *HCAL_DIGIS, "-o", "out.h5", ranks=2).stderr
    assert "leaving out ecal" in notices and "detid 0" in notices
    assert error_counts(h5py.File("out.h5"), "hcal").keys() == {"unmapped_channel"}


@pytest.mark.parametrize(
    "name, fed",
    [
        ("hf2016_utca_qie8", 1118),
        ("teststand2017_qie11_flavour3", 1776),
        ("testbeam2015_qie11_flavour0", 928),
        ("teststand2015_qie10_run2002", 932),
        ("teststand2015_qie10_run204", 928),
    ],
)
def test_utca_runs(fedreco, data, name, fed):
    folder = data / "real" / name
    import_set(fedreco, folder, "--assign", f"hcal={fed}", "--assign", "other=700-731")
    run = ("run", "raw.h5", "--steps", "hcal", *HCAL_DIGIS)
    assert "detid 0" in fedreco(*run, "-o", "out.h5").stderr
    fedreco(*run, "-o", "teams.h5", "--schedule", "teams")
    fedreco("compare", "out.h5", "teams.h5")
    out = h5py.File("out.h5")
    digis = {column: values[:] for column, values in out["hcal/digis"].items()}
    samples = {column: values[:] for column, values in out["hcal/samples"].items()}
    assert not digis["detid"].any()
    assert set(error_counts(out, "hcal")) <= {"unmapped_channel", "channel_link", "channel_capid"}

    totals = json.load(open(folder / "expected.json"))["totals"]
    found = {}
    for flavour in np.unique(digis["flavour"]):
        own = digis["flavour"] == flavour
        sound = own & (digis["error_bits"] == 0)
        adc_sums = [samples["adc"][np.repeat(mask, digis["n_samples"])].sum() for mask in (own, sound)]
        figures = {"channels": own.sum(), "channels_error_bits_0": sound.sum()}
        figures.update(adc_sum=adc_sums[0], et_sum=adc_sums[0], adc_sum_error_bits_0=adc_sums[1])
        figures.update(samples=digis["n_samples"][own].sum())
        figures.update(tdc_sum=samples["tdc"][np.repeat(own, digis["n_samples"])].sum())
        found.update({f"hcal_utca.flavour{flavour}.{key}": value for key, value in figures.items()})
    expected = {
        key: value for key, value in totals.items() if key.startswith("hcal_utca.flavour") and "fill" not in key
    }
    assert {key: found.get(key) for key in expected} == expected
    assert len(digis["fed"]) == sum(value for key, value in expected.items() if key.endswith(".channels"))

    events = {number: index for index, number in enumerate(out["events/event"][:].tolist())}
    seen = Counter()
    for row in csv.DictReader(open(folder / "hcal_utca_channels.csv")):
        event = events[int(row["event"])]
        at = digis["offsets"][event] + seen[event]
        seen[event] += 1
        for column in ("fed", "crate", "slot", "flavour", "fiber", "channel", "header", "error_bits"):
            assert digis[column][at] == int(row[column], 0), (row, column)
        first = samples["offsets"][event] + digis["first_sample"][at]
        for column in ("adc", "capid", "tdc"):
            if row[column]:
                assert samples[column][first:][: digis["n_samples"][at]].tolist() == listed(row[column]), (row, column)
        if row["soi"]:
            assert digis["soi"][at] == (listed(row["soi"]).index(1) if "1" in row["soi"] else -1), row
    assert len(seen) == 3 and all(count == np.diff(digis["offsets"])[event] for event, count in seen.items())


def test_map_of_2016_covers_hf(fedreco, data):
    import_set(fedreco, data / "real/hf2016_utca_qie8")
    fedreco("conditions", "--hcal-emap", data / "hcal/emap_2016.txt.gz", "-o", "c.h5")
    fedreco("run", "raw.h5", "-c", "c.h5", "--steps", "hcal", "--keep", "all", "--allow-builtin", "-o", "out.h5")
    digis = h5py.File("out.h5")["hcal/digis"]
    detids = digis["detid"][:][digis["flavour"][:] == 5]
    assert len(detids) == 74304 and len(set(detids)) == 1728 and set(detids >> 25) == {0x24}
    # Nearly all channels of this quiet run are marked.
    hits = h5py.File("out.h5")["hcal/rechits"]
    assert np.array_equal(hits["detid"], detids[digis["marked"][:][digis["flavour"][:] == 5] == 0])
    assert len(hits["energy"]) == 33 and 0 < np.median(hits["energy"]) < 5


HCAL_FILES = {
    "emap_2025.txt.gz": ("emap", "emap", 27243),
    "emap_2016.txt.gz": ("emap", "emap", 23897),
    "qiedata_HB_2019_shunt6.txt.gz": ("qie", "qie", 9216),
    "qiedata_HF_2017.txt.gz": ("qie", "qie", 3456),
    "qiedata_HEP17_2017_shunt6.txt.gz": ("qie", "qie", 188),
    "run1_pedestals_adc.txt.gz": ("pedestals", "pedestals", 9072),
    "run1_widths_adc.txt.gz": ("widths", "widths", 9072),
    "run1_gains.txt.gz": ("gains", "gains", 9442),
    "run1_respcorrs.txt.gz": ("respcorrs", "response_corrections", 9094),
    "run1_qiedata.txt.gz": ("qie", "qie", 9094),
    "zdc2024_gains.txt": ("gains", "gains", 54),
    "zdc2024_pedestals.txt": ("effective-pedestals", "effective_pedestals", 54),
    "zdc2024_qiedata.txt": ("qie", "qie", 54),
    "zdc2024_qietypes.txt": ("qie-types", "qie_types", 54),
    "zdc2024_quality.txt": ("quality", "quality", 54),
    "zdc2024_widths.txt": ("widths", "widths", 19),
}


def test_every_published_hcal_table_loads(fedreco, data):
    assert {path.name for path in (data / "hcal").glob("*.txt*")} == set(HCAL_FILES)
    for name, (flag, table, rows) in HCAL_FILES.items():
        result = fedreco("conditions", f"--hcal-{flag}", data / "hcal" / name, "-o", "c.h5", "--force")
        assert ("no #U line" in result.stderr) == name.endswith("_adc.txt.gz")
        with h5py.File("c.h5") as conditions:
            detids = conditions[f"hcal/{table}/0/detid"][:].tolist()
            assert len(detids) == rows, name
            if name == "run1_widths_adc.txt.gz":
                assert np.allclose(conditions["hcal/widths/0/values"][0] ** 2, [0.60263, 0.58847, 0.59437, 0.55078, 1])
        if name == "emap_2025.txt.gz":
            lines = [line.split() for line in gzip.open(data / "hcal" / name, "rt") if not line.startswith("#")]
            assert all(detid == int(line[0], 16) for detid, line in zip(detids, lines) if "ZDC" not in line[8])
