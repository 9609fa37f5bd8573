"""Every text and XML form of the calorimeters' tables."""

from pathlib import Path

import h5py
import numpy as np
import pytest

# Dense indices 0 and 61200.
BARREL, ENDCAP = 838904321, 872420481
HEADER = "<EcalCondHeader><method>m</method><since>1</since></EcalCondHeader>"


def load(fedreco, flag, text, *options):
    Path("table.txt").write_bytes(text.encode())
    result = fedreco("conditions", flag, "table.txt", "-o", "c.h5", "--force", *options)
    with h5py.File("c.h5") as file:
        groups = []
        file.visititems(lambda _, item: groups.append(item) if item.attrs.get("source") == b"table.txt" else None)
        return {name: values[:] for name, values in groups[-1].items()}, result.stderr


def xml(root, barrel, endcap, more=""):
    def children(values):
        return "".join(f"\n<{name}>{value}</{name}>" for name, value in values.items())

    cells = f'<cell iEta="-85" iPhi="1">{children(barrel)}</cell>\n'
    cells += f'<cell ix="41" iy="1" zside="-1">{children(endcap)}</cell>'
    return f'<?xml version="1.0"?>\n<{root}>{HEADER}\n{cells}{more}</{root}>'


def dump(barrel, endcap):
    return f"-85 1 0 {' '.join(map(str, barrel))} {BARREL}\n41 1 -1 {' '.join(map(str, endcap))} {ENDCAP}\n"


@pytest.mark.parametrize(
    "flag, root, names",
    [
        ("pedestals", "EcalPedestals", [f"{kind}_x{gain}" for gain in (12, 6, 1) for kind in ("mean", "rms")]),
        ("gain-ratios", "EcalGainRatios", ["Gain12Over6", "Gain6Over1"]),
        ("status", "EcalChannelStatus", ["ChannelStatusCode"]),
        ("intercalib", "EcalFloatCondObjectContainer", ["Value"]),
        ("templates", None, range(12)),
    ],
)
def test_ecal_dumps_and_xml(fedreco, flag, root, names):
    barrel, endcap = [3 + i % 2 for i in range(len(names))], [4 - i % 3 for i in range(len(names))]
    texts = [dump(barrel, endcap)] + [xml(root, dict(zip(names, barrel)), dict(zip(names, endcap)))] * bool(root)
    for text in texts:
        table, warnings = load(fedreco, f"--ecal-{flag}", text)
        values = table["values"].reshape(75848, -1)
        assert values[[0, 61200]].tolist() == [barrel, endcap]
        assert (values[1] != barrel).any() and "the other 75846 keep" in warnings


def test_ecal_covariance_items_and_tables_by_subdetector(fedreco):
    items = [f"{i},{j}={i + j}e-6" for i in range(12) for j in range(12)]
    values = load(fedreco, "--ecal-covariances", dump(items, items))[0]["values"]
    assert np.allclose(values[61200].reshape(12, 12), 1e-6 * np.add.outer(range(12), range(12)))
    assert load(fedreco, "--ecal-time-offset", "EB= 1.5 EE= -2\n")[0]["values"].tolist() == [1.5, -2]
    text = "<EcalADCToGeVConstant><BarrelValue>0.5</BarrelValue><EndcapValue>0.25</EndcapValue></EcalADCToGeVConstant>"
    assert load(fedreco, "--ecal-adc-to-gev", text)[0]["values"].tolist() == [0.5, 0.25]
    values = load(fedreco, "--ecal-correlations", "EEG6 [10] = 1 0.25 0 0 0 0 0 0 0 0\n")[0]["values"]
    assert values[1, 9:13].tolist() == pytest.approx([0.08098, 1, 0.25, 0])


def test_ecal_laser_forms(fedreco):
    sequence = f"T 1000 3000 {' '.join(str(2000 + i) for i in range(92))}\nP {BARREL} 0.5 0.75 0.25\n"
    table, _ = load(fedreco, "--ecal-laser", sequence)
    assert table["values"][0].tolist() == [0.5, 0.75, 0.25]
    assert (table["times"][-3:] >> 32).tolist() == [1000, 2091, 3000]
    points = {"p1": 0.5, "p2": 0.75, "p3": 0.25}
    cells = "".join(
        f"<cell><t1>{1000 << 32}</t1><t2>{2000 + i << 32}</t2><t3>{3000 << 32}</t3></cell>" for i in range(92)
    )
    from_xml, _ = load(fedreco, "--ecal-laser", xml("EcalLaserAPDPNRatios", points, points, cells))
    assert from_xml["times"].tolist() == table["times"].tolist() and from_xml["values"][61200, 2] == 0.25
    table, warnings = load(fedreco, "--ecal-laser", dump(points.values(), points.values()))
    assert table["values"][0].tolist() == [0.75] * 3 and "no times" in warnings


def test_conditions_reach_the_hits(fedreco):
    fedreco("simulate", "--events", 2, "--pileup", 3, "-o", "raw.h5")
    fedreco("run", "raw.h5", "--steps", "ecal,hcal", "-o", "plain.h5")
    plain = h5py.File("plain.h5")
    cell = next(
        int(detid)
        for detid in plain["hcal/rechits/detid"][:][plain["hcal/rechits/energy"][:] > 1]
        if detid >> 25 == 0x21
    )
    ieta = (cell >> 10 & 0x1FF) * (1 if cell >> 19 & 1 else -1)
    Path("response.txt").write_text(f"{ieta} {cell & 0x3FF} {cell >> 20 & 15} HB 2\n")
    fedreco("conditions", "--hcal-respcorrs", "response.txt", "-o", "base.h5")
    load(fedreco, "--ecal-intercalib", "EB= 2 EE= 2", "--base", "base.h5")
    fedreco("run", "raw.h5", "--steps", "ecal,hcal", "-c", "c.h5", "-o", "out.h5")
    out = h5py.File("out.h5")
    assert np.array_equal(out["ecal/rechits/energy"][:], 2 * plain["ecal/rechits/energy"][:])
    factors = np.where(plain["hcal/rechits/detid"][:] == cell, 2, 1)
    assert np.array_equal(out["hcal/rechits/energy"][:], factors * plain["hcal/rechits/energy"][:])


def test_amplitude_error_adds_a_column(fedreco):
    fedreco("simulate", "--events", 2, "--pileup", 1, "-o", "raw.h5")
    Path("job.toml").write_text("[ecal]\namplitude_error = true\n")
    fedreco("run", "raw.h5", "--steps", "ecal", "--config", "job.toml", "-o", "out.h5")
    hits = h5py.File("out.h5")["ecal/rechits"]
    assert len(hits["amplitude_error"]) == len(hits["detid"]) and 1 < np.median(hits["amplitude_error"]) < 5
    assert np.array_equal(hits["extra"][:] >> 8 & 0x1FFF > 0, hits["amplitude_error"][:] > 0)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff#U fC << unit\r\n\r\n-1 1 1 hb 1.5 2 3 4 42004081\r\n# again\r\n2 01 1 HB 5 6 7 8 42004101",
        "Pedestals of 2024\n#U FC\neta\tphi\tdep\tdet\n-1\t1\t1\tHB\t1.5\t2\t3\t4\neta phi dep det\n2 1 1 HB 5 6 7 8\n",
        "#U;fC;;\n-1;1;1;HB;1,5;2;3;4;;\n2;1;1;HB;5;6;7;8;;\n",
        '#U fC\n"-1","1","1","HB","1.5",2,3,4,9,9,9,9\n2, 1, 1, HB, 5, 6, 7, 8, 9, 9, 9, 9\n',
    ],
)
def test_hcal_tables_as_people_save_them(fedreco, text):
    table, warnings = load(fedreco, "--hcal-pedestals", text)
    assert table["detid"].tolist() == [0x43100401, 0x43180801]
    assert table["values"].tolist() == [[1.5, 2, 3, 4, 0], [5, 6, 7, 8, 0]]
    assert "19294 cells keep" in warnings


def test_hcal_short_rows_and_status_words(fedreco):
    text = "0 20 01 u 0 0 08 1 NA\n0 20 1 u 0 0 2 9 NT\n0 20 1 u 0 0 0 1 HT -1 12\n0 3 4 t 24 4 5 1 HOX -4 1 -999\n"
    table, _ = load(fedreco, "--hcal-emap", text)
    assert table["detid"].tolist() == [0, 0, 0x4A00008C, 0x4E240201]
    assert table["electronics_id"].tolist() == [0x4028281, 0x6028229, 0x6028201, 0x393091]
    table, _ = load(fedreco, "--hcal-quality", "1 1 1 HB (hex) 8002 0\n2 1 1 HB (dec) 20 0\n")
    assert table["values"].tolist() == [0x8002, 20]
    assert len(load(fedreco, "--hcal-qie", "SHAPE " + "1 " * 32 + "\n1 1 1 HB " + "1 " * 33)[0]["detid"]) == 1


@pytest.mark.parametrize(
    "flag, text, saying",
    [
        ("ecal-intercalib", dump([1], ["nan"]), ["line 2", "nan"]),
        ("ecal-intercalib", dump([1], []), ["line 2", "4 fields"]),
        ("ecal-intercalib", f"-85 2 0 1 {BARREL}", ["line 1", "raw id"]),
        ("ecal-intercalib", "1 1 1 1", ["line 1", "no crystal at (1, 1, 1)"]),
        ("ecal-status", f"{BARREL} 1\n{BARREL} 2", ["line 2", "comes again"]),
        ("ecal-status", "8.38904E+08 1", ["line 1", "raw id"]),
        ("ecal-pedestals", xml("EcalGainRatios", {}, {}), ["line 2", "<EcalPedestals>"]),
        ("ecal-intercalib", xml("EcalFloatCondObjectContainer", {"Value": 1}, {}), ["line 5", "Value"]),
        ("ecal-intercalib", "<EcalFloatCondObjectContainer>\n<cell", ["line 2", "bad XML"]),
        ("ecal-correlations", "EBG12 [10] = 1 0.9 0 0 0 0 0 0 0 0", ["positive definite"]),
        ("ecal-laser", ("T 1" + " 5" * 93 + f"\nP {BARREL} 1 1 1\n") * 2, ["the same times"]),
        ("ecal-map", "100 60 -1 1 1 2 4 1 20 1 1 1", ["lacks 14647"]),
        ("hcal-gains", "", ["no row"]),
        ("hcal-gains", "1 1 1 HB 1 1 1 1 43180401\n2 1 1 HB 1 1 1 43", ["line 2", "8 fields"]),
        ("hcal-gains", "1 99 1 HB 1 1 1 1", ["line 1", "no channel (1, 99, 1)"]),
        ("hcal-pedestals", "#U volt\n1 1 1 HB 1 1 1 1", ["volt"]),
        ("hcal-emap", "0 20 1 u 0 0 0 0 HB 1 1 1\n0 20 1 u 0 0 0 0 HB 2 1 1", ["line 2", "comes again"]),
    ],
)
def test_bad_tables_are_refused(fedreco, flag, text, saying):
    Path("table.txt").write_text(text)
    fedreco.refuses("conditions", f"--{flag}", "table.txt", "-o", "c.h5", saying=["table.txt", *saying])
