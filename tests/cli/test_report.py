import os
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT, needed_module, needed_program
from daq import VERTICES, WORK_LIMIT
from formats import fragment, frd_event, frd_file

needed_module("matplotlib")

HOSTILE = '<img src=x onerror=alert(1)> & $\\x{ "q" <b>.h5'


def rows_of(page, section):
    text = re.search(f'<section id="{section}">(.*?)</section>', Path(page).read_text(), re.DOTALL)[1]
    return [cells for row in text.split("<tr>") if (cells := re.findall("<td[^>]*>(.*?)</td>", row))]


@pytest.fixture
def browser():
    webdriver = needed_module("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = needed_program("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in flags.split() + ["disable-sync"] + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    service = webdriver.chrome.service.Service(needed_program("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def test_page_in_a_browser(fedreco, simulated, browser):
    fedreco("run", simulated, "--max-events", 10, "-o", "old.h5")
    Path("<i>ic.txt").write_text("EB= 2 EE= 2")
    fedreco("conditions", "--ecal-intercalib", "<i>ic.txt", "-o", "c.h5")
    shutil.copy(simulated, "<u>raw.h5")
    fedreco("run", "<u>raw.h5", "-c", "c.h5", "--max-events", 10, "-o", HOSTILE)
    fedreco("report", HOSTILE, "--reference", "old.h5", "--event", "1:1:3", "-o", "report.html")

    browser.get(Path("report.html").absolute().as_uri())
    assert browser.find_element("tag name", "h1").text == f"fedreco report: {HOSTILE}"
    assert not browser.find_elements("css selector", "b, i, u, script, link")
    images = browser.execute_script("return [...document.images].map(i => [i.alt, i.naturalWidth, i.src.slice(0, 5)])")
    assert all(width > 400 and scheme == "data:" for _, width, scheme in images)
    wanted = {"Pixel occupancy", "ECAL barrel energy ratio", "HCAL occupancy", "Vertex z (cm)", "The event's tracks"}
    assert wanted <= {title for title, _, _ in images}
    assert "event 3 (index 2)" in browser.find_element("id", "event").text
    assert "<u>raw.h5" in browser.find_element("id", "provenance").text
    assert "ecal/intercalib, runs 0- <i>ic.txt" in browser.find_element("id", "provenance").text
    browser.find_element("link text", "Time per step").click()
    assert browser.execute_script("return scrollY") > 1000
    times = {step: float(own) for step, own, _ in rows_of("report.html", "time-per-step")}
    assert min(times[step] for step in ("pixel", "tracks", "ecal_multifit", "hcal_hits")) > 0

    caption = browser.find_element("css selector", "#ecal-hits figcaption").text
    new, old = map(float, re.findall(r"mean (\S+)", caption))
    with h5py.File("old.h5") as file:
        barrel = file["ecal/rechits/energy"][:][file["ecal/rechits/detid"][:] < 0x34000000]
    assert [new, old] == pytest.approx([2 * barrel.mean(), barrel.mean()], rel=1e-3)


def test_dead_and_hot_channels(fedreco, simulated):
    fedreco("run", simulated, "--steps", "ecal", "-o", "reco.h5")
    ring = 0x32000000 | 1 << 16 | 7 << 9
    iphi = np.tile(np.setdiff1d(np.arange(1, 361), [33]), 70)
    columns = {"detid": ring | iphi, "energy": np.where(iphi == 200, 9, 0.1), "time": 0 * iphi, "chi2": 0 * iphi}
    with h5py.File("reco.h5", "r+") as file:
        del file["ecal/rechits"]
        for name, values in {**columns, "offsets": 359 * np.arange(71)}.items():
            file[f"ecal/rechits/{name}"] = values
    fedreco("report", "reco.h5", "-o", "report.html")
    assert rows_of("report.html", "dead-and-hot-channels") == [
        ["ECAL barrel", "360", "1", "1"],
        ["ECAL endcaps", "0", "0", "0"],
        ["ECAL barrel", "ieta 7, iphi 200", "hot above 1 GeV of transverse energy", "70", "0"],
        ["ECAL barrel", "ieta 7, iphi 33", "dead", "0", "70"],
    ]


def test_both_pixel_detectors_get_their_maps(fedreco, simulated):
    fedreco("simulate", "--era", "run1", "--events", 3, "-o", "run1.h5")
    fedreco("run", "run1.h5", simulated, "--max-events", 5, "-o", "reco.h5")
    fedreco("report", "reco.h5", "--event", 0, "-o", "report.html")
    page = Path("report.html").read_text()
    assert all(f'alt="{name}"' in page for name in ("Phase-0 pixel occupancy", "Pixel occupancy", "HO energy (GeV)"))


def test_errors_worst_first_and_a_file_without_events(fedreco):
    def bad_crc(fed):
        return fragment(fed)[:8] + b"\2" + fragment(fed)[9:]

    events = [frd_event(bad_crc(50) * (i == 0) + bad_crc(60), event=i + 1) for i in range(3)]
    Path("run.raw").write_bytes(frd_file(events))
    fedreco("import", "run.raw", "-o", "raw.h5")
    fedreco("run", "raw.h5", "--steps", "all,daq", "-o", "reco.h5")
    fedreco("report", "reco.h5", "--event", 3, "-o", "report.html")
    assert rows_of("report.html", "errors") == [
        ["daq/errors", "60", "crc_mismatch (1)", "3", "3"],
        ["daq/errors", "50", "crc_mismatch (1)", "1", "1"],
    ]
    assert "event 3 (index 2)" in Path("report.html").read_text()
    fedreco("run", "raw.h5", "--steps", "all,daq", "--max-events", 0, "-o", "empty.h5")
    fedreco("report", "empty.h5", "--reference", "reco.h5", "-o", "empty.html")
    assert ["all", "0", "3"] in rows_of("empty.html", "summary")

    fedreco.refuses("report", "reco.h5", "-o", "report.html", saying=["report.html", "--force"])
    fedreco.refuses("report", "raw.h5", "-o", "x.html", saying=["raw.h5", "fedreco-output"])
    fedreco.refuses("report", "reco.h5", "--event", 9, "-o", "x.html", saying=["reco.h5", "no event 9"])
    fedreco.refuses("report", "reco.h5", "--event", "x", "-o", "x.html", saying=["--event"])


def test_folder_with_events_given_up_and_outputs_pending(fedreco, daq):
    daq.write_four()
    daq.write(1, 0, busy=[1])
    fedreco("import", "--simulated", "daq", "-o", "raw/")
    Path("job.toml").write_text(WORK_LIMIT)
    fedreco("run", "raw", *VERTICES, "--config", "job.toml", "-o", "reco/", "--shard", "0/2", code=3)
    fedreco("merge", "reco", "--partial", "-o", "some.h5", code=3)
    fedreco("report", "reco", "--reference", "reco/", "--event", "7:2:11", "-o", "folder.html")
    fedreco("report", "some.h5", "--reference", "reco/", "-o", "file.html")
    assert (
        rows_of("folder.html", "summary") == rows_of("file.html", "summary")
        and "(index 3)" in Path("folder.html").read_text()
    )
    for page in "folder.html", "file.html":
        warnings = " ".join(re.findall('class="warning">(.*?)</p>', Path(page).read_text()))
        assert (
            "1 events were given up" in warnings
            and "tracking.max_tests" in warnings
            and "2 files are pending" in warnings
        )


def test_objects_and_tracks_by_number_of_hits(fedreco, simulated):
    fedreco("run", simulated, "--max-events", 5, "-o", "reco.h5")
    with h5py.File("reco.h5", "r+") as file:
        file["pixel/vertices/z"][0] = 22
        three = int((file["pixel/tracks/n_hits"][:] == 3).sum())
        more = len(file["pixel/tracks/n_hits"]) - three
        met = np.hypot(file["calo/sums/met_x"], file["calo/sums/met_y"]).mean()
    fedreco("report", "reco.h5", "--event", 0, "-o", "report.html")
    captions = dict(re.findall('alt="([^"]*)"><figcaption>(.*?)</figcaption>', Path("report.html").read_text()))
    assert captions["η, 3 hits"].startswith(f"{three:,} entries")
    assert captions["η, 4 or more hits"].startswith(f"{more:,} entries")
    assert captions["Tracks per event, 3 hits"].endswith(f"mean {three / 5:.4g}")
    assert " 0 out of range" in captions["Vertex z (cm)"]
    assert captions["Missing ET (GeV)"].endswith(f"mean {met:.4g}")
    wanted = "HF time above 1 GeV (ns)", "HB and HE time above 1 GeV (ns)", "HCAL cluster ET (GeV)", "Tower ET (GeV)"
    assert {*wanted, "The event&#x27;s towers and clusters"} <= captions.keys()


@pytest.fixture
def tally_of(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/python")
    folder, tally = (needed_module(f"fedreco.{name}") for name in ("_folder", "_report.tally"))
    return lambda path: tally.Tally(folder.open_source(path))


@pytest.mark.parametrize("era, name", [([], "Pixel"), (["--era", "run1"], "Phase-0 pixel")])
def test_pixel_occupancy_is_by_roc(fedreco, tally_of, era, name):
    fedreco("simulate", *era, "--events", 3, "--pileup", 20, "-o", "raw.h5")
    counts = {}
    for kept in "digis", "clusters", "hits":
        fedreco("run", "raw.h5", "--steps", "hits", "--keep", f"pixel/{kept}", "-o", f"{kept}.h5")
        counts[kept] = tally_of(f"{kept}.h5").occupancies[name].hits
    with h5py.File("digis.h5") as file:
        digis = {column: file[f"pixel/digis/{column}"][:] for column in ("module", "row", "col")}
    expected = np.zeros_like(counts["digis"])
    np.add.at(expected, (digis["module"], digis["row"] // 80, digis["col"] // 52), 1)
    assert np.array_equal(counts["digis"], expected) and expected.any()
    assert abs(counts["hits"] - counts["clusters"]).sum() < 0.05 * counts["clusters"].sum()


def test_charge_by_channel_and_sample_of_a_test_stand(fedreco, tally_of, data):
    folder = data / "real/teststand2015_qie10_run2002"
    fedreco("import", next(folder.glob("*.raw")), "--assign", "hcal=932", "-o", "raw.h5")
    fedreco("run", "raw.h5", "--steps", "hcal", "--keep", "hcal/digis,hcal/samples", "-o", "reco.h5")
    fedreco("report", "reco.h5", "-o", "report.html")
    assert 'alt="HCAL charge by channel and sample"' in Path("report.html").read_text()
    with h5py.File("reco.h5", "r+") as file:
        digis = {name: values[:] for name, values in file["hcal/digis"].items()}
        address = [digis[name] for name in ("fed", "slot", "fiber", "channel")]
        first = np.flatnonzero(digis["flavour"] == 2)[0]
        own = np.all([values == values[first] for values in address], axis=0)
        starts = np.repeat(file["hcal/samples/offsets"][:-1], np.diff(digis["offsets"])) + digis["first_sample"]
        adcs = np.zeros(len(file["hcal/samples/adc"]), np.uint8)
        adcs[starts[own] + 2] = 16
        file["hcal/samples/adc"][:] = adcs
    labels, means = tally_of("reco.h5").pulses().means()
    row = labels.index("/".join(str(values[first]) for values in address))
    # CMS's table for the QIE10 has 1.58 fC for code 0, and 53.6 fC for code 16.
    assert means[row, :4] == pytest.approx([1.58, 1.58, 53.6, 1.58], rel=0.005)


def test_skim(fedreco, simulated):
    job = ["run", simulated, "--max-events", 8, "--force", "-o", "skim.h5"]
    fedreco(*job, "--keep", "pixel/vertices")
    with h5py.File("skim.h5") as file:
        counts = np.diff(file["pixel/vertices/offsets"])
    selected = counts > counts.min()
    kept = "objects,ecal/rechits:detid+energy,hcal/rechits:time,pixel/clusters:size,ecal/clusters:seed+et"
    options = ["--keep", f"{kept},hcal/errors:word,hcal/digis:fed,hcal/samples", "--cut", "ecal/rechits.energy > 0.5"]
    fedreco(*job, *options, "--select", f"count(pixel/vertices) > {counts.min()}")
    fedreco("report", "skim.h5", "--event", selected.argmax(), "--reference", "skim.h5", "-o", "report.html")
    page = Path("report.html").read_text()
    assert f"skim of {selected.sum()} of 8 events, by count(pixel/vertices) &gt; {counts.min()}" in page
    titles = set(re.findall(r'alt="([^"]*)"', page))
    assert {"ECAL barrel occupancy", "Cluster size (pixels)", "ECAL cluster ET (GeV)"} <= titles
    assert not {"HCAL occupancy", "Cluster charge (electrons)", "ECAL cluster η", "ECAL χ²"} & titles
    assert any("tracks" in title for title in titles)
    caption = re.search(r'alt="Vertices per event".*?<figcaption>(.*?)\n', page, re.DOTALL)[1]
    assert caption == f"{selected.sum()} entries, 0 out of range, mean {counts[selected].mean():.4g}"
    assert rows_of("report.html", "dead-and-hot-channels") == []
    fedreco("report", "skim.h5", "--event", selected.argmin(), "-o", "other.html")
    assert "This event was not selected" in Path("other.html").read_text()

    fedreco(*job, "--select", "count(pixel/vertices) < 0")
    fedreco("report", "skim.h5", "-o", "empty.html")
    assert "skim of 0 of 8 events" in Path("empty.html").read_text()
