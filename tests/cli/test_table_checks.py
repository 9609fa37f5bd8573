"""Tables that patch others, name their columns, depend on the time, or hold implausible values."""

import random
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import datasets
from recorded import as_recorded, by_event, with_maps

DAY = 86400
START = 1760000000


def written(name, text):
    Path(name).write_text(text)
    return name


def holding(path, table, run):
    with h5py.File(path) as file:
        entries = [file[table][name] for name in sorted(file[table], key=int)]
        entry = [entry for entry in entries if entry.attrs["first_run"] <= run <= entry.attrs["last_run"]][-1]
        return {name: values[:] for name, values in entry.items()}


@pytest.mark.parametrize("seed", range(3))
def test_a_patch_leaves_every_other_channel_the_value_of_its_own_range(fedreco, seed):
    rng = random.Random(seed)
    expected = np.ones((10, 4))
    fedreco("conditions", "-o", "0.h5")
    for step in range(6):
        first, last = sorted(rng.sample(range(10), 2))
        channels, value = rng.sample(range(4), rng.randint(1, 3)), 2 + step
        expected[first : last + 1, channels] = value
        ecal = written("ecal.txt", "".join(f"-85 {i + 1} 0 {value}\n" for i in channels))
        hcal = written("hcal.txt", "".join(f"1 {i + 1} 1 HB {value}\n" for i in channels))
        flags = "--runs", f"{first}-{last}", "--ecal-intercalib", ecal, "--hcal-respcorrs", hcal
        fedreco("conditions", "--base", f"{step}.h5", *flags, "-o", f"{step + 1}.h5")
    for run, row in enumerate(expected.tolist()):
        assert np.resize(holding("6.h5", "ecal/intercalib", run)["values"], 4).tolist() == row
        cells = holding("6.h5", "hcal/response_corrections", run)
        factors = dict(zip((cells["detid"] & 1023).tolist(), cells["values"].tolist()))
        assert [factors.get(i + 1, 1) for i in range(4)] == row


def many(row):
    return "".join(row(ieta, iphi) + "\n" for ieta in range(1, 30) for iphi in range(1, 361))


def many_cells(values):
    return "".join(f"{ieta} {iphi} 1 HB {values}\n" for ieta in range(1, 16) for iphi in range(1, 73))


IMPLAUSIBLE = [
    ("ecal-pedestals", "1 1 0 200 1 200 1 200 1\n1 2 0 1.1 200 0.9 200 0.6 200", ["line 2", "swapped"]),
    ("ecal-pedestals", "1 1 0 1.1 199 0.9 200 0.6", ["line 1", "lost"]),
    ("ecal-pedestals", "ieta,iphi,iz,mean12,rms12,mean6,rms6,mean1\n1,1,0,201,1,199,1,200", ["line 2", "rms1"]),
    ("ecal-gain-ratios", "1 1 0 6 2", ["line 1", "another order"]),
    ("ecal-gain-ratios", "1 1 0 1.9\n1 2 0 2", ["line 1", "lost"]),
    ("ecal-intercalib", "EB 1\nEE -1", ["line 2", "sign"]),
    ("ecal-intercalib", "1 1 0 838926849", ["line 1", "an id"]),
    ("ecal-intercalib", "ix iy iz value\n1 1 0.9", ["line 2", "header 4"]),
    ("ecal-intercalib", "ieta iphi end value\n1 1 0 0.9\n41 1 -1 0.9", ["line 3", "looks like iz"]),
    ("ecal-intercalib", "ieta iphi status\n1 1 1", ["line 2", "a status"]),
    ("ecal-intercalib", many(lambda ieta, iphi: f"{ieta} {iphi} 0 {(iphi < 5) * iphi}"), ["line 1:", "status"]),
    ("ecal-intercalib", many(lambda ieta, iphi: f"{ieta} {iphi} 0 0.035"), ["line 1:", "another table"]),
    ("ecal-time-calib", many(lambda ieta, iphi: f"{ieta} {iphi} 0 {(iphi < 5) * iphi}"), ["line 1:", "status"]),
    ("ecal-adc-to-gev", "EB= 35 EE= 60", ["line 1", "unit"]),
    ("ecal-laser-alpha", "EB -1.5", ["line 1", "sign"]),
    ("ecal-laser", "T 5 5" + " 5" * 92 + "\nP 838904321 1 1 1", ["does not end"]),
    ("hcal-gains", "1 1 1 HB 0.2 -0.2 0.2 0.2", ["line 1", "sign"]),
    ("hcal-gains", "1 1 1 HB 0.2 0.2 0.2 43180401", ["line 1", "an id"]),
    ("hcal-gains", many_cells("3.1 3.2 2.9 3"), ["line 1:", "another table"]),
    ("hcal-respcorrs", many_cells("0"), ["line 1:", "another table"]),
    ("hcal-quality", "# eta phi dep det value\n1 1 1 HB 0 43180401\n1 2 1 HB 43180402", ["line 3", "first row"]),
    ("hcal-pedestals", "#U ADC\n1 1 1 HB 300 300 300 300", ["line 2", "unit"]),
    ("hcal-pedestals", "1 1 1 HB 3.1 3.1 3.1 3.1", ["line 1", "--hcal-unit"]),
    ("hcal-pedestals", "1 1 1 HB 3.1 3.1 3.1 3.1\n30 1 1 HF 8.1 8.1 8.1 8.1", ["line 1", "--hcal-unit"]),
    ("hcal-widths", "1 1 1 HB" + " 1" * 16, ["line 1", "--hcal-unit"]),
    ("hcal-qie", "1 1 1 HB" + " 0.9" * 16 + " -0.5 1.8 7.2 37.9" * 4, ["line 1", "sign"]),
    ("hcal-emap", "0 24 1 u 0 0 0 0 HB 1 99 1", ["line 1", "no channel"]),
    ("hcal-emap", "0 24 1 u 0 0 0 0 HB 1 1 1\n0 24 1 u 0 0 0 1 BH 1 2 1", ["line 2", "no channel"]),
]


@pytest.mark.parametrize("flag, text, saying", IMPLAUSIBLE, ids=range(len(IMPLAUSIBLE)))
def test_implausible_tables_are_refused_with_the_line_and_the_likely_cause(fedreco, flag, text, saying):
    fedreco.refuses("conditions", f"--{flag}", written("table.txt", text), "-o", "c.h5", saying=["table.txt", *saying])


@pytest.mark.parametrize(
    "flag, plain, other",
    [
        (
            "ecal-pedestals",
            "41 1 -1 201 1.1 199 0.9 0 0",
            "iz;ix;iy;RMS_x12;mean_x12;rms_x6;mean_x6;note;rms_x1;mean_x1\n-1;41;1;1,1;201;0,9;199;dead;0;0",
        ),
        ("ecal-gain-ratios", "3 7 0 2 6", "# iphi ieta Gain6Over1 Gain12Over6\n7 3 6 2"),
        ("ecal-intercalib", "3 7 0 1.2\n3 8 0 1", "iphi\tnote\tieta\tvalue\n7\tnew in 2024\t3\t1.2\n8\t\t3\t1"),
        ("ecal-intercalib", "3 7 0 1.2", "iphi ieta value\n# ieta and iphi are as in CMSSW\n7 3 1.2"),
        ("ecal-intercalib", "3 7 0 1.2", '"iphi ieta value"\n"7 3 1,2"'),
        ("ecal-intercalib", "-85 1 0 1.2", "ic,rawid\n1.2,838904321"),
        ("ecal-intercalib", "3 7 0 1.2", "iphi ieta value error\n7 3 1.2 0.01"),
        ("ecal-intercalib", "3 7 0 0", "# ieta iphi from the scan of March\n3 7 0 0"),
        ("hcal-gains", "3 7 1 HB 1 2 3 4", "det,depth,iphi,ieta,cap3,cap2,cap1,cap0\nHB,1,7,3,4,3,2,1"),
        ("hcal-gains", "3 7 1 HB 1 2 3 4", "# eta phi dep det cap2 cap1 cap3 cap4\n3 7 1 HB 2 1 3 4"),
        ("hcal-respcorrs", "3 7 1 HB 1.2", "phi eta dep det factor\n7 3 1 HB 1.2"),
        ("hcal-quality", "3 7 1 HB 32", "# phi eta dep det (base) value DetId\n7 3 1 HB (hex) 20 43180C07"),
        (
            "hcal-emap",
            "0 24 1 u 0 0 2 3 HB 3 7 1\n0 24 1 u 0 0 2 4 NA",
            "slot crate tb dcc spigot channel fiber subdet iphi ieta depth\n1 24 u 0 0 3 2 HB 7 3 1\n1 24 u 0 0 4 2 NA",
        ),
    ],
)
def test_a_header_names_the_columns(fedreco, flag, plain, other):
    for name, text in ("plain", plain), ("other", other):
        fedreco("conditions", f"--{flag}", written("table.txt", text), "-o", f"{name}.h5")
    fedreco("compare", "plain.h5", "other.h5")


def test_odd_rows_of_channels_without_hits_do_not_refuse_a_map(fedreco):
    rows = [
        "24 1 u 0 0 0 0 CALIB_HB 1 3 0",
        "24 1 u 0 0 0 0 HB 1 1 1",
        "24 1 u 0 0 0 0 NA",
        "20 3 u 0 0 0 1 HT -19 12 0",
        "20 3 u 0 0 0 1 HT -21 12 0",
        "4 8 t 0 12 1 0 HB -1 3 -99",
        "36 4 u 0 0 2 0 HF 1 1 0",
        "10 5 b 1 7 8 0 HT -8 1 -99",
        "24 1 u 0 0 0 1 HB NA NA NA",
        "36 4 u 0 0 2 9 ZDC_FSC 1 1 -99",
    ]
    result = fedreco("conditions", "--hcal-emap", written("m.txt", "".join(f"0 {row}\n" for row in rows)), "-o", "c.h5")
    assert "8 odd rows" in result.stderr
    assert datasets("c.h5")["hcal/emap/0/detid"].tolist() == [0x43180401, 0x4A00098C, 0, 0, 0]


@pytest.fixture(scope="module")
def events(fedreco, tmp_path_factory):
    path = tmp_path_factory.mktemp("laser") / "raw.h5"
    fedreco("simulate", "--events", 6, "--pileup", 3, "-o", path)
    return path


def sequence(start, end, points):
    return f"# T {start} {end}" + f" {start + 1000}" * 92 + f"\nEB {points}\nEE {points}\n"


def laser_job(fedreco, events, seconds, *flags, lumis=range(1, 7), alpha=1):
    as_recorded(events, "raw.h5", time=np.array(seconds, "u8") << np.uint64(32), lumi=lumis)
    with_maps(fedreco, "c.h5", *flags, "--ecal-laser-alpha", written("alpha.txt", f"EB {alpha}\nEE {alpha}"))
    return "run", "raw.h5", "-c", "c.h5", "--steps", "ecal", "--allow-builtin", "--force", "-o", "out.h5"


def responses():
    """Returns the factor that each event's energies were divided by. With an alpha of 1, it is the laser response."""
    events = by_event("out.h5", "ecal/rechits")
    barrel = [(hits, (hits["detid"] >> 25 == 0x19) & (hits["amplitude"] > 1)) for hits in events]
    return [np.median(0.035 * hits["amplitude"][own] / hits["energy"][own]) for hits, own in barrel]


@pytest.mark.parametrize("schedule", [[], ["--schedule", "teams"]])
def test_laser_sequences_hold_level_for_a_week_and_each_event_gets_its_own(fedreco, events, schedule):
    text = sequence(START + 30 * DAY, -1, "0.6 0.5 0.4") + sequence(START, START + 2000, "0.9 0.8 0.7")
    seconds = START + np.array([-7 * DAY, 500, 31 * DAY, 2000 + 7 * DAY, 30 * DAY + 1500, 24 * DAY])
    job = laser_job(fedreco, events, seconds, "--ecal-laser", written("laser.txt", text), lumis=1)
    fedreco(*job, *schedule)
    assert responses() == pytest.approx([0.9, 0.85, 0.4, 0.7, 0.45, 0.6], 1e-5)


@pytest.mark.parametrize("table", ["laser", "linear"])
@pytest.mark.parametrize("second", [START - 7 * DAY - 1, START + 2001 + 7 * DAY, 0])
def test_events_outside_a_sequence_are_refused(fedreco, events, table, second):
    flags = f"--ecal-{table}", written("table.txt", sequence(START, START + 2000, "0.9 0.8 0.7"))
    job = laser_job(fedreco, events, [START] * 5 + [second], *flags)
    fedreco.refuses(*job, saying=[f"ecal/{table}", "2025-10", "lumi section 6", "raw.h5"])
    fedreco(*job, "--keep", "ecal/digis")


def test_a_linear_correction_alone_is_applied_and_holds_level_too(fedreco, events):
    flags = "--ecal-linear", written("linear.txt", sequence(START, START + 2000, "0.9 0.8 0.7"))
    fedreco(*laser_job(fedreco, events, START + np.array([-DAY, 0, 500, 1000, 2000, DAY]), *flags, alpha=2))
    assert responses() == pytest.approx(1 / np.array([0.9, 0.9, 0.85, 0.8, 0.7, 0.7]), 1e-5)


def test_events_without_a_time(fedreco, events):
    fedreco(*laser_job(fedreco, events, [0, START] * 3, "--ecal-laser", written("laser.txt", "EB 0.9 0.8 0.7")))
    assert responses() == pytest.approx([0.8] * 6, 1e-5)
    # An event that has lost its time gets the sequence of its lumi section, and its hits are flagged.
    flags = "--ecal-laser", written("laser.txt", sequence(START, START + 2000, "0.9 0.8 0.7"))
    fedreco(*laser_job(fedreco, events, [0] + [START] * 5, *flags, lumis=1))
    assert responses() == pytest.approx([0.8] + [0.9] * 5, 1e-5)
    assert [(hits["flags"] & 32).all() for hits in by_event("out.h5", "ecal/rechits")] == [True] + [False] * 5


def test_a_laser_patch_does_not_move_the_other_crystals_points(fedreco):
    fedreco("conditions", "--ecal-laser", written("a.txt", sequence(START, START + 2000, "1 0.5 0.25")), "-o", "a.h5")
    patch = "conditions", "--base", "a.h5", "--ecal-laser", "b.txt", "-o", "b.h5"
    written("b.txt", "T 1 3" + " 2" * 92 + "\nP 838904321 1 1 1 -85 1 0")
    fedreco.refuses(*patch, saying=["b.txt", "other times"])
    written("b.txt", "-85 1 0 1 0.75 0.5")
    fedreco(*patch)
    before, after = holding("a.h5", "ecal/laser", 1), holding("b.h5", "ecal/laser", 1)
    assert after["values"][:2].tolist() == [[0.75] * 3, [1, 0.5, 0.25]] and (after["times"] == before["times"]).all()
