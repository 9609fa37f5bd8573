"""Each event gets the right payloads of CMS's database, with files that the tests write."""

import json
import os
import random
from pathlib import Path

import conddb as db
import numpy as np
import pytest
from conddb import lumi, moment
from conddb_jobs import START, convert, entries, relabelled, results
from formats import datasets
from recorded import as_recorded, attribute, same_rows, with_maps

pytest_plugins = ["conddb_jobs"]

LASER = "EcalLaserAPDPNRatios"
SCALE = "EcalADCToGeVConstant"


def energy_scales(fedreco, raw, *flags):
    """The barrel's GeV per ADC count in each event, with the laser correction."""
    hits = results(fedreco, raw, "ecal/rechits", "--steps", "ecal", "-c", "c.h5", *flags)
    return [
        float(
            np.median(
                (own["energy"] / np.maximum(own["amplitude"], 1))[
                    (own["detid"] >> 25 & 7 == 1) & (own["amplitude"] > 1)
                ]
            )
        )
        for own in hits
    ]


@pytest.mark.parametrize("seed", range(6))
def test_each_event_gets_the_last_row_before_it_within_the_snapshot(fedreco, events, seed):
    rng = random.Random(seed)
    time_type, column, key_of = [
        ("Run", "run", int),
        ("Lumi", "lumi", lambda n: lumi(1, n)),
        ("Time", "time", lambda n: moment(START, n)),
    ][seed % 3]
    rows = {(1, "2019-01-01 00:00:00"): 0.03}
    while len(rows) < 12:
        rows[key_of(rng.randint(2, 8)), f"2020-01-0{rng.randint(1, 9)} 12:00:00.5"] = rng.choice(
            [0.02, 0.04, 0.05, 0.07]
        )
    snapshot = f"2020-01-0{rng.randint(3, 7)} 12:00:00.5000"
    convert(
        fedreco,
        {"EcalADCToGeVConstant": (time_type, {key: db.adc_to_gev(value) for key, value in rows.items()})},
        snapshot=snapshot,
    )
    places = [rng.randint(1, 9) for _ in range(6)]
    raw = relabelled(events, **{column: [key_of(n) if column == "time" else n for n in places]})
    expected = [rows[max(row for row in rows if row[0] <= key_of(n) and row[1] <= snapshot)] for n in places]
    assert energy_scales(fedreco, raw) == pytest.approx(expected, rel=1e-5)


def test_flags_choose_the_tag_and_the_snapshot_and_provenance_names_them(fedreco, events):
    early, late, other = map(db.adc_to_gev, (0.03, 0.04, 0.05))
    tags = {"EcalADCToGeVConstant": ("Run", {1: early, (1, "2021-01-01 00:00:00"): late})}
    printed = convert(fedreco, tags, snapshot="2020-06-01 00:00:00").stdout
    took, missing = printed.split("Missing")
    assert "tag EcalADCToGeVConstant" in took and "EcalPedestalsRcd" in missing and "ADCToGeV" not in missing
    fedreco("run", events, "-c", "c.h5", "--steps", "ecal", "-o", "reco.h5")
    [used] = [entry for entry in attribute("reco.h5", "conditions")["tables"] if not entry["builtin"]]
    assert (used["global_tag"], used["tag"], used["hash"]) == ("GT", "EcalADCToGeVConstant", db.hash_of(early))
    db.write("b.db", {"mine": ("Run", {1: other})})
    named = "--tag", "EcalADCToGeVConstantRcd=EcalADCToGeVConstant"
    for flags, item, global_tag in [
        (["--snapshot", "none"], late, "GT"),
        (["--snapshot", "2021-01-01T00:00:00Z"], late, "GT"),
        (named, late, None),
        ([*named, "--snapshot", "2020-12-31"], early, None),
        (["--conddb", "b.db", "--tag", "EcalADCToGeVConstantRcd=mine"], other, None),
    ]:
        convert(fedreco, tags, *flags, snapshot="2020-06-01 00:00:00")
        [entry] = entries(fedreco, "ecal/adc_to_gev")
        assert (entry["hash"], entry.get("global_tag")) == (db.hash_of(item), global_tag)


def test_a_gap_in_a_tag_is_a_stand_in_even_for_a_table_that_is_off_by_default(fedreco, events):
    with_maps(
        fedreco,
        "base.h5",
        tables=[
            name
            for name in {entry["table"] for entry in fedreco.inspect(with_maps(fedreco, "base.h5"))["tables"]}
            if name.startswith("ecal/") and name not in ("ecal/laser", "ecal/linear")
        ],
    )
    tags = {LASER: ("Time", {moment(START): db.laser([0.9, 0.8, 0.7], START, START + 100)})}
    convert(fedreco, tags, "--base", "base.h5", end=moment(START + 100))
    job = "run", "raw.h5", "-c", "c.h5", "--steps", "ecal", "-o", "reco.h5"
    for time in moment(START - 1, 999_999), moment(START + 100, 1):
        as_recorded(events, "raw.h5", run=320000, time=time)
        fedreco.refuses(*job, saying=["the tag of ecal/laser has no payload"])
    fedreco(*job, "--allow-builtin")
    assert attribute("reco.h5", "stand_ins") == ["ecal/laser"]
    as_recorded(events, "raw.h5", run=320000, time=moment(START + 100))
    assert "warning" not in fedreco(*job, "--force").stderr


def test_an_event_without_a_time_follows_its_neighbours_or_is_refused(fedreco, events):
    convert(fedreco, {"EcalADCToGeVConstant": ("Time", {1: db.adc_to_gev(0.03), moment(START): db.adc_to_gev(0.04)})})
    raw = relabelled(events, time=[0, moment(START), 0, moment(START - 1), 0, moment(START)])
    assert energy_scales(fedreco, raw) == pytest.approx([0.04, 0.04, 0.04, 0.03, 0.03, 0.04], rel=1e-5)
    raw = relabelled(events, time=0)
    fedreco.refuses("run", raw, "-c", "c.h5", "-o", "new.h5", saying=["ecal/adc_to_gev", "without a time"])
    fedreco("run", raw, "-c", "c.h5", "--steps", "pixel", "-o", "new.h5")


def test_only_the_payloads_of_the_runs_are_read(fedreco):
    runs = {
        run: db.run_info(run, START + 10_000 * i, START + 10_000 * i + 5000)
        for i, run in enumerate(range(320000, 320004))
    }
    by_time = {moment(START + 2500 * i + 1000): db.adc_to_gev(0.02 + i / 1000) for i in range(16)}
    by_run = {run: db.beam_spot(0, 0, run - 320000) for run in runs}
    db.write(
        "a.db",
        {"RunInfo": ("Run", runs), "EcalADCToGeVConstant": ("Time", by_time), "BeamSpotObjects": ("Run", by_run)},
    )
    needed = [
        db.hash_of(item)
        for item in (*list(by_time.values())[3:10], runs[320001], runs[320002], by_run[320001], by_run[320002])
    ]
    db.execute("a.db", f"UPDATE PAYLOAD SET DATA = '' WHERE HASH NOT IN ({','.join('?' * len(needed))})", *needed)
    os.chmod("a.db", 0o444)
    before = Path("a.db").read_bytes()
    fedreco("conditions", "--conddb", "a.db", "--runs", "320001-320002", "-o", "c.h5")
    assert [entry["hash"] for entry in entries(fedreco, "ecal/adc_to_gev")] == needed[:7]
    assert [entry["runs"] for entry in entries(fedreco, "pixel/field")] == ["320001-320002"]
    assert Path("a.db").read_bytes() == before and sorted(os.listdir()) == ["a.db", "c.h5"]


def test_text_flags_patch_every_interval(fedreco):
    Path("one.txt").write_text("-85 1 0 7.5\n")
    items = [db.floats(1.25), db.floats(1.5)]
    convert(
        fedreco,
        {"EcalIntercalibConstants": ("Time", {1: items[0], moment(START): items[1]})},
        "--ecal-intercalib",
        "one.txt",
    )
    found = entries(fedreco, "ecal/intercalib")
    assert [(entry["hash"], entry["source"]) for entry in found] == [(db.hash_of(item), "one.txt") for item in items]
    assert [(entry["first_time"], entry["last_time"]) for entry in found] == [
        (0, moment(START) - 1),
        (moment(START), 2**64 - 1),
    ]
    stored = datasets("c.h5")
    for number, value in enumerate([1.25, 1.5]):
        assert sorted(set(stored[f"ecal/intercalib/{number}/values"])) == [value, 7.5]


def test_a_payload_is_stored_once_and_a_long_series_is_small(fedreco):
    fedreco("conditions", "-o", "empty.h5")
    two = [db.floats(np.linspace(1, top, db.CRYSTALS)) for top in (2, 3)]
    spots = {lumi(5, n): db.beam_spot(0, 0, n / 1000) for n in range(1, 1001)}
    convert(
        fedreco,
        {
            "EcalIntercalibConstants": ("Run", {run: two[run % 2] for run in range(1, 41)}),
            "BeamSpotObjects": ("Lumi", spots),
        },
    )
    assert os.path.getsize("c.h5") - os.path.getsize("empty.h5") < os.path.getsize("a.db")
    assert [entry["hash"] for entry in entries(fedreco, "pixel/beam_spot")] == [
        db.hash_of(item) for item in spots.values()
    ]
    assert len(entries(fedreco, "ecal/intercalib")) == 40
    fedreco("conditions", "--base", "c.h5", "-o", "again.h5")
    fedreco("compare", "c.h5", "again.h5")
    assert os.path.getsize("again.h5") < 1.01 * os.path.getsize("c.h5")
    assert [fedreco.inspect(name)["format_version"] for name in ("empty.h5", "c.h5")] == [1, 2]


@pytest.mark.parametrize("time_type", ["Lumi", "Time"])
def test_beam_spots_change_within_a_block(fedreco, events, schedule, time_type):
    places = [3, 3, 150, 7, 7, 3]
    key_of = (lambda n: lumi(1, n)) if time_type == "Lumi" else (lambda n: moment(START, n))
    convert(
        fedreco,
        {
            "BeamSpotObjects": (
                time_type,
                {key_of(n): db.beam_spot(n / 2**14, -n / 2**13, n / 64) for n in range(1, 200)},
            )
        },
    )
    raw = relabelled(events, **({"lumi": places} if time_type == "Lumi" else {"time": list(map(key_of, places))}))
    flags = "--steps", "hits", "--schedule", schedule, "--block-events", 6, "--metrics", "metrics.json"
    found = results(fedreco, raw, "pixel/hits", "-c", "c.h5", *flags)
    assert json.loads(Path("metrics.json").read_text())["ranks"][0]["blocks"] == 1
    assert (
        len([entry for entry in attribute("reco.h5", "conditions")["tables"] if entry["table"] == "pixel/beam_spot"])
        == 3
    )
    for n in set(places):
        fedreco("conditions", f"--beam-spot={n / 2**14},{-n / 2**13},{n / 64}", "-o", "one.h5", "--force")
        alone = results(fedreco, raw, "pixel/hits", "-c", "one.h5", *flags)
        assert [same_rows(a, b) for a, b in zip(found, alone)] == [place == n for place in places]


def test_beam_spot_of_an_event_without_a_time_does_not_depend_on_the_blocks(fedreco, events):
    convert(fedreco, {"BeamSpotObjects": ("Time", {moment(START + n): db.beam_spot(0, 0, n) for n in range(3)})})
    job = "pixel/hits", "--steps", "hits", "-c", "c.h5"
    whole = results(fedreco, relabelled(events, time=[moment(START + n) for n in (0, 1, 1, 1, 2, 2)]), *job)
    raw = relabelled(events, time=[moment(START), moment(START + 1), 0, 0, moment(START + 2), 0])
    for size, ranks in (1, 2), (6, None):
        assert all(map(same_rows, results(fedreco, raw, *job, "--block-events", size, ranks=ranks), whole))


def test_failed_online_fits_leave_gaps_and_a_magnet_that_is_off_stops_the_tracks(fedreco, events):
    spots = {
        1: db.old_online_beam_spot(0.1, 0, 0),
        2: db.old_online_beam_spot(0.2, 0, 0, kind=0),
        3: db.old_online_beam_spot(9, 0, 0),
    }
    currents = {run: db.run_info(run, current=current) for run, current in enumerate([-1, 18000, 9000, 2], start=1)}
    convert(fedreco, {"BeamSpotOnlineHLTObjects": ("Run", spots), "RunInfo": ("Run", currents)})
    assert [entry["runs"] for entry in entries(fedreco, "pixel/beam_spot")] == ["0-1"]
    assert [entry["runs"] for entry in entries(fedreco, "pixel/field")] == ["0-2", "3-3", "4-"]
    assert [datasets("c.h5")[f"pixel/field/{n}/bz"][0] for n in range(3)] == [3.8112024, 2, 0]
    job = "run", relabelled(events, run=4), "-c", "c.h5", "-o", "reco.h5"
    fedreco.refuses(*job, saying=["the magnet was off", "--steps"])
    fedreco(*job, "--steps", "hits")


def test_inspect_lists_tags_of_any_type(fedreco):
    unknown = "SiStripNoises", b"anything"
    db.write(
        "a.db", {"SiStripNoises:odd": ("Lumi", {lumi(7, 3): unknown}), LASER: ("Time", {moment(START, 5): unknown})}
    )
    summary = fedreco.inspect("a.db")
    iovs = [{"since": lumi(7, 3), "hash": db.hash_of(unknown), "inserted": db.INSERTED}]
    assert summary["tags"][1] == {
        "name": "SiStripNoises:odd",
        "type": "SiStripNoises",
        "time_type": "Lumi",
        "iovs": iovs,
    }
    assert summary["global_tags"][0]["records"][1] == {
        "record": "SiStripNoisesRcd",
        "label": "odd",
        "tag": "SiStripNoises:odd",
    }
    printed = fedreco("inspect", "a.db").stdout
    assert "Global tag GT" in printed and "from 7:3" in printed and "from 2018-07-19 11:33:20.000005 UTC" in printed


def test_a_campaign_notices_a_change_of_one_interval(fedreco, events):
    scales = {moment(START + n): db.adc_to_gev(0.03 + n / 100) for n in range(4)}
    convert(fedreco, {SCALE: ("Time", scales)})
    for n in 0, 1:
        os.rename(relabelled(events, lumi=n + 1, time=[moment(START + 2 * n + i // 3) for i in range(6)]), f"raw{n}.h5")
    job = "run", "raw0.h5", "raw1.h5", "-c", "c.h5", "--steps", "ecal", "-o", "reco/"
    fedreco(*job)
    fedreco("merge", "reco", "-o", "all.h5")
    assert [entry["hash"] for entry in attribute("all.h5", "conditions")["tables"] if "hash" in entry] == list(
        map(db.hash_of, scales.values())
    )
    convert(fedreco, {SCALE: ("Time", {**scales, moment(START + 3): db.adc_to_gev(0.09)})})
    fedreco.refuses(*job, saying=["raw1.h5", "different ecal/adc_to_gev"])
