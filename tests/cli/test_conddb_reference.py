"""Tables and event results from the reference files of CMS's conditions database."""

import math
import shutil
import xml.etree.ElementTree as xml
from pathlib import Path

import conddb as db
import h5py
import numpy as np
import pytest
from conddb import moment
from formats import assert_same_bits, leaves
from recorded import as_recorded, attribute, by_event, same_rows

pytest_plugins = ["conddb_files"]

GLOBAL_TAG = "--global-tag", "MADE_Phase1_v1"
ERRORS = [f"err_{axis}_{kind}" for axis in "xy" for kind in ("multi", "single", "big")]


@pytest.fixture(scope="module")
def made(fedreco, files):
    result = fedreco("conditions", "--conddb", files / "made_global_tag.db", *GLOBAL_TAG, "-o", files / "made.h5")
    assert result.stderr == "" and result.stdout.split("Missing")[1].count("Rcd") == 1
    return files / "made.h5"


def table_of(path, name, entry=0):
    with h5py.File(path) as file:
        return {column: values[:] for column, values in file[name][str(entry)].items()}


def csv(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding=None)


def test_twins_agree(fedreco, data, files, decoded):
    [alignment] = decoded("eb_alignment_2018.db").values()
    rows = np.hstack([alignment["items.euler.angles"].reshape(-1, 3), alignment["items.t.xyz"].reshape(-1, 3)])
    assert np.array_equal(rows, np.loadtxt(data / "conddb/eb_alignment_2018.txt"))

    [vcal] = decoded("pixel_vcal_phase1.db").values()
    factors = {
        line.split()[0]: float(line.split()[1])
        for line in (data / "conddb/pixel_vcal_factors.txt").read_text().splitlines()
    }
    parts = [
        f"L{d >> 20 & 15}" if d >> 25 == 9 else f"R{' mp'[d >> 23 & 3]}{d >> 18 & 15}"
        for d in vcal["map.first"].tolist()
    ]
    assert vcal["map.second.slope"] == pytest.approx(
        [factors[part] * (50 if part == "L1" else 47) for part in parts], rel=1e-6
    )

    info = decoded("made_extra.db")["000fe8a4f606d6b6ad6a0fd9f14ac4264e0fd94f"]
    dump = xml.fromstring((data / "conddb/runinfo_113547.xml").read_text() + "</boost_serialization>").find(
        "cmsCondPayload"
    )
    assert [info[name][0] for name in ("run", "start", "stop")] == [
        int(dump.findtext(name)) for name in ("m_run", "m_start_time_ll", "m_stop_time_ll")
    ]
    assert info["feds"].tolist() == [int(item.text) for item in dump.findall("m_fed_in/item")]

    def barrel_links(*flags):
        fedreco("conditions", *flags, "-o", "c.h5", "--force")
        table, links = table_of("c.h5", "pixel/cabling"), {}
        for fed, link, detid, roc in zip(*(table[name].tolist() for name in ("fed", "link", "detid", "roc_in_module"))):
            if detid >> 25 == 9:
                links.setdefault((fed, link), set()).add((detid >> 16 & 15, detid >> 2 & 63, roc))
        return links

    older = barrel_links("--pixel-cabling", files / "pixel_cabling_phase0_v16.txt")
    newer = barrel_links(
        "--conddb", files / "pixel_cabling_phase0.db", "--tag", "SiPixelFedCablingMapRcd=SiPixelFedCablingMap_v21"
    )
    # The text numbers the ROCs of 48 half modules from 8, and the database from 0. Without those, 1066 links agree.
    assert (len(older), sum(newer.get(link) == rocs for link, rocs in older.items())) == (1116, 1114)
    cabling = table_of("c.h5", "pixel/cabling")
    assert (len(cabling["fed"]), cabling["date"][0]) == (15840, 20151014)


def test_real_alignment_gives_the_worked_frame_and_other_real_files_are_refused(fedreco, files):
    tags = [
        "TrackerAlignmentRcd=Alignments",
        "GlobalPositionRcd=GlobalPositionRecord",
        "TrackerAlignmentErrorExtendedRcd=AlignmentErrorsExtended",
    ]
    fedreco(
        "conditions",
        *(f"--conddb={files / name}.db" for name in ("tracker_alignment_2016", "global_position_2022")),
        *(f"--tag={tag}" for tag in tags),
        "-o",
        "c.h5",
    )
    geometry = table_of("c.h5", "pixel/geometry")
    assert len(geometry["detid"]) == 1440 and geometry["detid"][0] == 302055684 and "builtin" in geometry
    assert [geometry[name][0] for name in "xyz"] == pytest.approx([4.5680677, 0.7119701, -23.9886386], abs=2e-6)
    rotation = [0.1677379, -0.0010798, 0.9858310, -0.9858269, -0.0032720, 0.1677336, 0.0030445, -0.9999941, -0.0016134]
    assert [geometry[f"r{i}{j}"][0] for i in range(3) for j in range(3)] == pytest.approx(rotation, abs=2e-7)
    assert geometry["err_x_multi"][0] == pytest.approx(math.hypot(0.0027, 0.001))
    muons = "--conddb", files / "csc_alignment_5_iovs.db", "--tag", "TrackerAlignmentRcd=CSCAlignment_v11_offline"
    fedreco.refuses("conditions", *muons, "-o", "new.h5", saying=["CSCAlignment_v11_offline", "no module of the pixel"])
    for command in ["inspect"], ["conditions", "-o", "new.h5", "--conddb"]:
        fedreco.refuses(*command, files / "old_format_v1.db", saying=["version 1", "conddb copy"])


def test_phase0_gains_calibrate_modules_of_every_size(fedreco, data):
    cabling = "--pixel-cabling", data / "run1/pixelToLNK_v16.txt.gz"
    fedreco("conditions", *cabling, "-o", "nominal.h5")
    rocs = table_of("nominal.h5", "pixel/cabling")
    modules = {}
    for detid, count in zip(*np.unique(rocs["detid"], return_counts=True)):
        rows = 1 if count in (2, 5) or (count == 8 and detid >> 25 == 9) else 2
        codes = modules[int(detid)] = np.full((52 * count // rows, 2 * rows), 112)
        codes[:, ::2] = 50 + np.arange(len(codes))[:, None] % 7 + 10 * np.arange(rows)
    db.write("a.db", {"SiPixelGainCalibrationForHLT": ("Run", {1: db.gains("ForHLT", modules, has_steps=True)})})
    fedreco("conditions", "--conddb", "a.db", *cabling, "-o", "c.h5")
    fedreco("import", *data.glob("real/pp2011_whole_event/*.raw"), "-o", "raw.h5")
    job = "run", "raw.h5", "-c", "c.h5", "--steps", "pixel", "--keep", "all", "-o", "reco.h5"
    fedreco(*job, "--allow-builtin")
    [digis] = by_event("reco.h5", "pixel/digis")
    gain = 1 + (50 + digis["col"] % 7 + 10 * (digis["row"] // 80)) / 32
    assert (
        len(gain) == 12059
        and np.abs(digis["electrons"] - np.maximum((digis["adc"] - 28.0) * gain * 65 - 414, 100)).max() <= 1
    )
    assert attribute("reco.h5", "stand_ins") == ["pixel/gains"] * (len(modules) < 1440)


def test_tables_equal_those_from_the_same_values_as_text(fedreco, data, files, made):
    sources = {
        "--pixel-cabling": "pixel/cabling.csv",
        "--pixel-gains": "pixel/gain.bin",
        "--pixel-geometry": "geometry/pixel_modules.csv",
        "--ecal-map": "ecal/EEMap.txt",
        "--ecal-status": "ecal/channel_status_172409.dat.gz",
        "--hcal-emap": "hcal/emap_2025.txt.gz",
        "--hcal-qie": "hcal/qiedata_HF_2017.txt.gz",
        "--hcal-pedestals": "hcal/run1_pedestals_adc.txt.gz",
        "--hcal-widths": "hcal/run1_widths_adc.txt.gz",
        "--hcal-gains": "hcal/run1_gains.txt.gz",
    }
    fedreco("conditions", *(f"{flag}={data / name}" for flag, name in sources.items()), "-o", "text.h5")
    for name in "pixel/cabling", "pixel/gains", "ecal/endcap_map":
        assert_same_bits(table_of(made, name), table_of("text.h5", name))
    assert np.array_equal(table_of(made, "ecal/status")["values"], table_of("text.h5", "ecal/status")["values"])
    for name in "ecal/correlations", "ecal/time_bias":
        assert_same_bits(table_of(made, name), table_of("text.h5", name))
    for name in "ecal/templates", "ecal/covariances":
        assert np.allclose(table_of(made, name)["values"][[0, -1]], table_of("text.h5", name)["values"], rtol=1e-6)
    own, text = table_of(made, "pixel/geometry"), table_of("text.h5", "pixel/geometry")
    assert own.keys() == text.keys() and np.array_equal(own["detid"], text["detid"])
    for name in text.keys() - {"detid"}:
        if name in ERRORS:
            assert np.quantile(np.abs(own[name] / text[name] - 1), 0.9) < 0.1, name
        else:
            assert np.abs(own[name] - text[name]).max() < (1e-7 if name[0] == "r" else 3e-6), name

    def rows(path, name, key="detid", value="values"):
        table = table_of(path, name)
        return dict(zip(table[key].tolist(), table[value]))

    own, text = (rows(path, "hcal/emap", "electronics_id", "detid") for path in (made, "text.h5"))
    precision = {address: detid for address, detid in own.items() if not address >> 25 & 1}
    assert len(precision) == 21456 and precision.items() <= text.items()
    old = [f"--tag=Hcal{name}Rcd=made_Hcal{name}" for name in ("Pedestals", "PedestalWidths", "Gains")]
    fedreco("conditions", "--conddb", files / "made_extra.db", *old, "-o", "old.h5")
    for path, name in (made, "qie"), ("old.h5", "pedestals"), ("old.h5", "widths"), ("old.h5", "gains"):
        own, text = rows(path, f"hcal/{name}"), rows("text.h5", f"hcal/{name}")
        cells = [detid for detid in text if detid >> 28 == 4 and 1 <= detid >> 25 & 7 <= 4]
        assert len(cells) > 3000 and np.allclose(
            [own[cell] for cell in cells], [text[cell] for cell in cells], rtol=1e-6
        ), name


def test_each_record_goes_into_its_table(fedreco, made, expected):
    """The sums of the payloads, and so of the tables that have no text twin."""
    payloads = expected["made_global_tag.db"]["payloads"]
    names = []
    for entry in fedreco.inspect(made)["tables"]:
        name = entry["table"]
        names.append(name)
        if entry["builtin"] or name.startswith("pixel/") or name.endswith("map"):
            continue
        content, table = payloads[entry["hash"]]["content"], table_of(made, name, names.count(name) - 1)
        record = entry["tag"].removeprefix("made_")
        if "base" in content and name != "hcal/reco_params":
            parts = [content["base"][part]["sums"] for part in ("HB", "HE", "HO", "HF")]
            sums = {key: sum(part[key] for part in parts) for key in parts[0]}
            assert table["detid"].sum() == sums.pop("detid")
            values = table["values"].reshape(len(table["detid"]), -1)
            if "widths" in name:
                sums, values = {key: sums[key] for key in ("s00", "s11", "s22", "s33")}, values**2
            if "unit_is_adc" in content:
                sums = {**dict(list(sums.items())[:4]), "unit": len(values) * content["unit_is_adc"]}
            assert values.sum(axis=0) == pytest.approx(list(sums.values()), rel=1e-9), name
            assert ("effective" in name) == ("effective" in record)
        elif isinstance(content.get("points", content).get("eb"), dict):
            values = table["values"].reshape(db.CRYSTALS, -1).astype(float)
            for part, own in ("eb", values[: db.BARREL]), ("ee", values[db.BARREL :]):
                sums = list(leaves(content.get("points", content)[part]["items"]["sums"]).values())
                assert own.reshape(len(own), len(sums), -1).sum(axis=(0, 2)) == pytest.approx(sums, rel=1e-9), name
            if "times" in content:
                assert [sum(times) for times in table["times"].reshape(92, 3).T.tolist()] == list(
                    content["times"]["sums"].values()
                )
        elif "eb" in content:
            assert table["values"].tolist() == [content["eb"], content["ee"]], name
    pulses = table_of(made, "hcal/reco_params")
    assert set(zip((pulses["detid"] >> 25 & 7).tolist(), pulses["shape"].tolist(), pulses["phase"].tolist())) == {
        (1, 207, 6),
        (2, 207, 6),
        (3, 301, 6),
    }
    sipms = table_of(made, "hcal/sipm_characteristics")
    assert [sipms["type"][1], *sipms["nonlinearity"][1], sipms["crosstalk"][1]] == pytest.approx(
        [4, 1, 2e-5, 7e-11, 0.196], rel=1e-6
    )
    assert table_of(made, "pixel/field")["bz"][0] == 3.8112024


def error_row(cot_alpha, cot_beta, values):
    row = np.zeros(32)
    row[1:5] = cot_alpha, cot_beta, 1, 20000
    row[[9, 13, 7, 11]] = values[1], values[2], values[4], values[5]
    row[19::4], row[17::4] = values[0], values[3]
    return row


def run_cms_event(fedreco, data, conditions):
    fedreco("import", data / "pixel/raw.bin", "-o", "raw.h5", "--force")
    assert "warning" not in fedreco("run", "raw.h5", "-c", conditions, "-o", "reco.h5", "--force").stderr
    [clusters], [tracks], [vertices] = (
        by_event("reco.h5", f"pixel/{name}") for name in ("clusters", "tracks", "vertices")
    )
    expected = csv(data / "pixel/expected_clusters.csv.gz")
    assert all(np.array_equal(values, expected[name]) for name, values in clusters.items())
    good = [row for row in csv(data / "geometry/expected_tracks.csv") if row["quality"] == "good"]
    own = {tuple(hits[:4]): i for i, hits in enumerate(tracks["hits"].tolist())}
    pairs = [(own[key], row) for row in good if (key := tuple(row[f"hit{i}"] for i in range(4))) in own]
    assert abs(len(own) - 562) <= 5 and len(pairs) >= 0.99 * 562 and abs(len(vertices["z"]) - 20) <= 1
    found = [
        np.any(
            (abs(vertices["z"] - row["z"]) < 5e-4)
            & (vertices["n_tracks"] == row["n_tracks"])
            & (abs(vertices["sum_pt2"] / row["sum_pt2"] - 1) < 2e-3)
        )
        for row in csv(data / "geometry/expected_vertices.csv")
    ]
    assert found[0] and sum(found) >= 19
    return {name: values[[i for i, _ in pairs]] for name, values in tracks.items()}, np.array([row for _, row in pairs])


def test_cms_event_with_the_global_tag(fedreco, data, made):
    run_cms_event(fedreco, data, made)


def test_cms_event_track_by_track_with_the_hit_errors_of_the_reference(fedreco, data, files):
    """The global tag has no error tables, and a fit can agree this closely only if it has the same weights."""
    modules = csv(data / "geometry/pixel_modules.csv")
    rows = [error_row(0, 0, [1e4 * module[name] for name in ERRORS]) for module in modules]
    errors = db.error_tables([(0, [row], [[row]]) for row in rows], dict(zip(modules["detid"].tolist(), range(1856))))
    db.write("errors.db", {"errors": ("Run", {1: errors})})
    flags = (
        "--conddb",
        files / "made_global_tag.db",
        "--conddb",
        "errors.db",
        *GLOBAL_TAG,
        "--tag",
        "SiPixelGenErrorDBObjectRcd=errors",
    )
    fedreco("conditions", *flags, "-o", "c.h5")
    tracks, expected = run_cms_event(fedreco, data, "c.h5")
    assert (
        np.array_equal(tracks["charge"], expected["charge"]) and np.abs(tracks["pt"] / expected["pt"] - 1).max() < 1e-3
    )
    assert (
        np.abs(np.sin(tracks["phi"] - expected["phi"])).max() < 1e-5
        and np.abs(tracks["tip"] - expected["tip"]).max() < 1e-4
    )
    for name, tolerance in ("eta", 1e-5), ("zip", 1e-4), ("chi2_ndof", 0.02):
        assert np.abs(tracks[name] - expected[name])[expected["charge"] > 0].max() < tolerance, name


def test_cms_error_tables_are_interpolated(fedreco, data, files, decoded, expected):
    flags = "--conddb", files / "made_global_tag.db", "--conddb", files / "made_extra.db", *GLOBAL_TAG
    fedreco("conditions", *flags, "--tag", "SiPixelGenErrorDBObjectRcd=made_SiPixelGenErrorDBObject", "-o", "c.h5")
    geometry = table_of("c.h5", "pixel/geometry")
    [payload] = [own for own in decoded("made_extra.db").values() if "numbers" in own]
    numbers, tables = payload["numbers"].astype(float), {}
    while len(numbers):
        header = numbers[20:43]
        y_rows, groups, x_rows = header[3:6].astype(int)
        rows = numbers[43 : 43 + 32 * (y_rows + groups * x_rows)].reshape(-1, 32)
        tables[header[0]], numbers = (header, rows[:y_rows], rows[y_rows:].reshape(groups, x_rows, 32)), numbers[
            43 + rows.size :
        ]
    ids = dict(zip(payload["ids.first"].tolist(), payload["ids.second"].tolist()))
    modules = csv(data / "geometry/pixel_modules.csv")
    for module in modules:
        header, y, groups = tables[ids[module["detid"]]]
        rotation = np.array([[module[f"r{i}{j}"] for j in range(3)] for i in range(3)])
        origin = -rotation.T @ [module[axis] for axis in "xyz"]
        a, b, kind = (origin[0] + 0.4) / origin[2], origin[1] / origin[2], header[6]
        own_b = abs(b) if kind == 0 else b if (rotation[2, 2] < 0 if kind == 1 else rotation[2, 0] > 0) else -b
        own_a = -a if kind >= 2 and rotation[2, 0] * rotation[2, 2] < 0 else a
        in_y = [np.interp(own_b, y[:, 2] / y[:, 3], column) for column in y.T]
        in_x = np.array([[np.interp(own_a, x[:, 1] / x[:, 3], column) for column in x.T] for x in groups])
        f = header[10] * 20000 / in_y[4] / math.sqrt((1 + a * a + b * b) / (1 + (y[0, 1] / y[0, 3]) ** 2 + b * b))
        q = 4 * np.sum(f <= header[20:23])
        wanted = [
            np.interp(abs(b), groups[:, 0, 2] / groups[:, 0, 3], in_x[:, 19 + q]),
            *in_x[0, [9, 13]],
            in_y[17 + q],
            in_y[7],
            in_y[11],
        ]
        assert [1e4 * geometry[name][module["module"]] for name in ERRORS] == pytest.approx(wanted, rel=1e-3)
    # These tables are of 2021, and CMSSW's errors of 2018.
    assert all(0.6 < np.median(geometry[name] / modules[name]) < 1.6 for name in ERRORS)


def test_pixel_changes_take_effect_at_the_right_event(fedreco, data, files, made):
    sections = [
        (320000, 9),
        (320000, 10),
        (320000, 24),
        (320000, 25),
        (320000, 9999),
        (320001, 1),
        (320004, 7),
        (320005, 1),
    ]
    Path("raw.bin").write_bytes((data / "pixel/raw.bin").read_bytes() * len(sections))
    fedreco("import", "raw.bin", "-o", "one.h5")
    as_recorded("one.h5", "raw.h5", run=[run for run, _ in sections], lumi=[section for _, section in sections])
    fedreco(
        "conditions",
        "--conddb",
        files / "made_global_tag.db",
        "--snapshot",
        "none",
        "--runs",
        "320000-320100",
        "-o",
        "late.h5",
    )
    cabling = table_of(made, "pixel/cabling")
    for conditions, spots in (made, [0.0107682] * 3 + [0.0965] * 5), ("late.h5", [0.0107682] * 3 + [0.2] * 4 + [0.3]):
        fedreco("run", "raw.h5", "-c", conditions, "--steps", "hits", "--keep", "all", "-o", "reco.h5", "--force")
        hits, digis = by_event("reco.h5", "pixel/hits"), by_event("reco.h5", "pixel/digis")
        assert [hits[0]["x"][0] + spots[0] - own["x"][0] for own in hits] == pytest.approx(spots, abs=1e-6)
    # The cabling's own flags say which digis each list must remove. The last list has only module 21, without a digi.
    for events, rocs in ([0, 5, 6, 7], {}), ([1, 2, 3, 4], {21: range(16), 500: range(8), 1300: [0, 15]}):
        cabling["bad"] = [
            roc in rocs.get(module, []) for module, roc in zip(cabling["module"], cabling["roc_in_module"])
        ]
        np.savetxt(
            "cabling.csv", np.column_stack(list(cabling.values())), "%d", ",", header=",".join(cabling), comments=""
        )
        fedreco(
            "conditions",
            "--pixel-cabling",
            "cabling.csv",
            "--pixel-gains",
            data / "pixel/gain.bin",
            "-o",
            "text.h5",
            "--force",
        )
        fedreco("run", "raw.h5", "-c", "text.h5", "--steps", "pixel", "--keep", "all", "-o", "text-reco.h5", "--force")
        flagged = by_event("text-reco.h5", "pixel/digis")
        assert [i for i in range(len(sections)) if same_rows(digis[i], flagged[i])] == events
    used = attribute("reco.h5", "conditions")["tables"]
    runs = [entry["runs"] for entry in used if entry["table"] == "pixel/bad_rocs"]
    assert runs == ["320000-320000:9", "320000:10-320001:0", "320001:1-320100"]


def test_ecal_changes_take_effect_at_the_right_event(fedreco, data, made):
    """Each event must get the results of a file that has only its own entries, for all events."""
    start = 1_532_000_000
    # The second laser sequence ends with the values at which the third starts, so their results differ only later.
    cases = [  # The run and the time, and the entries of the laser, the pedestals and the intercalibration.
        (320000, moment(start - 1, 999_999), 0, 0, 0),
        (320000, moment(start), 1, 0, 0),
        (320000, moment(start + 1000, 499_999), 1, 0, 0),
        (320000, moment(start + 1000, 500_000), 1, 1, 0),
        (320000, moment(start + 2399, 999_999), 1, 1, 0),
        (320000, moment(start + 2401), 2, 1, 0),
        (320001, moment(start + 2401), 2, 1, 1),
    ]
    fedreco("import", *data.glob("real/pp2011_whole_event/*.raw"), "-o", "one.h5")
    fedreco("export", "one.h5", "--format", "pixeltrack", "-o", "peer")
    Path("raw.bin").write_bytes(Path("peer/raw.bin").read_bytes() * len(cases))
    fedreco("import", "raw.bin", "-o", "all.h5")
    as_recorded(
        "all.h5", "raw.h5", run=[case[0] for case in cases], time=np.array([case[1] for case in cases], np.uint64)
    )
    job = "run", "raw.h5", "--steps", "ecal", "-o", "reco.h5", "--force"
    fedreco(*job, "-c", made)
    assert attribute("reco.h5", "stand_ins") == []
    found = by_event("reco.h5", "ecal/rechits")
    for numbers in {case[2:] for case in cases}:
        shutil.copy(made, "c.h5")
        with h5py.File("c.h5", "r+") as file:
            for name, number in zip(["laser", "pedestals", "intercalib"], numbers):
                entries = file["ecal"][name]
                for other in set(entries) - {str(number)}:
                    del entries[other]
                entries[str(number)].attrs.update(first_run=0, last_run=2**32 - 1, first_time=0, last_time=-1)
        fedreco(*job, "-c", "c.h5")
        assert [same_rows(a, b) for a, b in zip(found, by_event("reco.h5", "ecal/rechits"))] == [
            case[2:] == numbers for case in cases
        ]
