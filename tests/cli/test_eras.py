"""Defaults that go by each event's run."""

import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from recorded import MAPS, as_recorded, attribute, by_event, same_rows, with_maps

# By run: the era, bunch spacing, layer 1's threshold, morphing, the chi2 switch and the HB- correction.
RULES = {
    1: ("none", 25, 2000, False, -1, "none"),
    180250: ("run1", 50, 2000, False, 15, "run1"),
    209089: ("run1", 25, 2000, False, 15, "run1"),
    252126: ("2015", 50, 2000, False, 15, "run2"),
    254833: ("2015", 50, 2000, False, 15, "run2"),
    289999: ("2015", 25, 2000, False, 15, "run2"),
    329999: ("2017", 25, 2000, False, 15, "run2"),
    330000: ("2022", 25, 4000, False, -1, "none"),
    390000: ("2025", 25, 2000, True, -1, "none"),
}
COLLECTIONS = "pixel/clusters", "ecal/rechits", "hcal/rechits"
STEPS = "--steps", "pixel,ecal,hcal", "--allow-builtin", "--force"


@pytest.fixture(scope="module")
def events(fedreco, tmp_path_factory):
    path = tmp_path_factory.mktemp("eras") / "raw.h5"
    fedreco("simulate", "--events", len(RULES), "--pileup", 25, "--run", 398000, "-o", path)
    return path


def hb_minus_factors(detids, energies, era):
    curves = {
        0x43100420: (0.741, 0.973, 16.4253, 0.2272),
        0x43101C20: (0.861, 1.0, 12.1371, 0.2272),
        0x43103C06: (0.579, 0.778, 11.3475, 0.1956) if era == "run1" else (1, 1, 0, 0),
    }
    low, high, middle, slope = np.array([curves.get(detid, (1, 1, 0, 0)) for detid in detids.tolist()]).T
    return np.where(energies > 100, high, low + (high - low) / (1 + np.exp(slope * (middle - energies.clip(0)))))


@pytest.mark.parametrize("schedule", [[], ["--schedule", "teams"]])
def test_each_event_of_a_mixed_file_gets_the_values_of_its_run(fedreco, events, schedule):
    as_recorded(events, "mixed.h5", run=list(RULES))
    fedreco("run", "mixed.h5", "-c", with_maps(fedreco, "c.h5"), *STEPS, *schedule, "-o", "mixed-out.h5")
    for index, (era, rules) in enumerate(zip(attribute("mixed-out.h5", "eras"), RULES.values(), strict=True)):
        name, spacing, threshold, morphing, switch, hb_minus = rules
        assert era == {
            "run": list(RULES)[index],
            "era": name,
            "pixel_phase": 1,
            "pixel_gain_form": "run2",
            "pixel_thresholds": [threshold, 4000],
            "pixel_morphing": morphing,
            "bunch_spacing": spacing,
            "ecal_spike_cuts": "run1" if name == "run1" else "run2",
            "hcal_chi2_switch": switch,
            "hcal_phase_as_in_simulation": switch < 0,
            "hcal_hb_minus": hb_minus,
            "hcal_sipm_shape": 208 if name == "none" else 207,
            "hcal_vme_method": "window_sum" if name in ("none", "run1") else "mahi",
            "hcal_window_sum": {"length": 2, "phase": 6, "forward_length": 1},
        }
        flags = "--bunch-spacing", spacing, "--pixel-thresholds", f"{threshold},4000"
        fedreco("conditions", *flags, "--hcal-sipm-shape", era["hcal_sipm_shape"], "-o", "given.h5", "--force")
        Path("job.toml").write_text(
            f"pixel.morphing = {str(morphing).lower()}\nhcal.mahi.chi2_switch = {switch}\n"
            f"hcal.method0.phase_as_in_simulation = {str(switch < 0).lower()}\n"
        )
        fedreco("run", events, "-c", "given.h5", "--config", "job.toml", *STEPS, "-o", "given-out.h5")
        for collection in COLLECTIONS:
            found, expected = (by_event(path, collection)[index] for path in ("mixed-out.h5", "given-out.h5"))
            if collection == "hcal/rechits":
                # HB's cells at -z with iphi 6 or 32.
                others = ~np.isin(found["detid"] & 0xFE0803FF, [0x42000006, 0x42000020]) | (hb_minus == "none")
                found, expected = ({key: rows[key][others] for key in rows} for rows in (found, expected))
            assert same_rows(found, expected), (index, collection)


def test_simulated_events_have_an_era_only_if_one_is_given_and_given_values_win(fedreco, events):
    def run(name, *flags, job=""):
        fedreco("conditions", *flags, "-o", "c.h5", "--force")
        Path("job.toml").write_text(job)
        fedreco("run", events, "-c", "c.h5", "--config", "job.toml", *STEPS, "-o", name)
        return [by_event(name, collection)[0] for collection in COLLECTIONS]

    plain, late, early = run("plain.h5"), run("late.h5", "--era", 2025), run("early.h5", "--era", "run1")
    assert [attribute(name, "eras")[0]["era"] for name in ("plain.h5", "late.h5")] == ["none", "2025"]
    assert list(map(same_rows, plain, late)) == [False, True, True]
    assert list(map(same_rows, plain, early)) == [True, False, False]
    assert attribute("early.h5", "eras")[0]["hcal_hb_minus"] == "none"
    job = "hcal.mahi.chi2_switch = -1\nhcal.method0.phase_as_in_simulation = true"
    assert all(map(same_rows, plain, run("a.h5", "--era", "run1", "--bunch-spacing", 25, job=job)))
    assert all(map(same_rows, plain, run("b.h5", "--era", 2025, job="pixel.morphing = false")))
    assert all(map(same_rows, plain, run("c1.h5", "--era", 2022, "--pixel-thresholds", "2000,4000")))


@pytest.mark.parametrize("schedule", [[], ["--schedule", "teams"]])
@pytest.mark.parametrize("run, era", [(180250, "run1"), (320000, "run2")])
def test_hb_minus_correction_is_for_recorded_events(fedreco, events, schedule, run, era):
    with_maps(fedreco, "c.h5", "--hcal-sipm-shape", 207)
    with h5py.File("c.h5", "r+") as file:
        cells = file["hcal/emap/0/detid"]
        # Every cell of HB becomes one of three that have a curve, or a neighbour that has none.
        few = np.array([0x43100420, 0x43101C20, 0x43103C06, 0x43180420, 0x43102020, 0x4310041F], "u4")
        cells[:] = np.where(cells[:] >> 25 == 0x21, few[np.arange(len(cells)) % 6], cells[:])
    hits = []
    for simulated in 1, 0:
        as_recorded(events, "raw.h5", run=run, simulated=simulated)
        fedreco("run", "raw.h5", "-c", "c.h5", *STEPS, *schedule, "-o", "out.h5")
        hits.append(by_event("out.h5", "hcal/rechits")[0])
    for column in "energy", "energy_m0":
        factors = hb_minus_factors(hits[0]["detid"], hits[0][column], era)
        assert (factors < 0.9).sum() > 100
        assert np.allclose(hits[1][column], hits[0][column] * factors, rtol=2e-6, atol=0)


def write_gains(fedreco, events, name, gain):
    fedreco("export", events, "--format", "pixeltrack", "-o", "peer", "--force")
    table = bytearray(Path("peer/gain.bin").read_bytes())
    struct.pack_into("<6f", table, 24008, 10, 10, gain, gain, 0, 0)
    Path(name).write_bytes(table)
    return name


def test_export_takes_runs_of_several_eras_if_their_gains_have_one_form(fedreco, events):
    with_maps(fedreco, "c.h5", "--pixel-gains", write_gains(fedreco, events, "old.bin", 3))
    job = "export", "raw.h5", "-c", "c.h5", "--format", "pixeltrack", "-o"
    as_recorded(events, "raw.h5", run=np.resize([1, 252126, 320000], len(RULES)))
    fedreco(*job, "one-form")
    assert Path("one-form/gain.bin").read_bytes() == Path("old.bin").read_bytes()
    as_recorded(events, "raw.h5", run=np.resize([320000, 380000], len(RULES)))
    fedreco.refuses(*job, "two-forms", saying=["raw.h5", "different conditions"])


def test_gain_form_goes_by_the_run_and_gains_of_the_other_form_are_refused(fedreco, events):
    runs = np.resize([320000, 380000], len(RULES))
    job = "run", as_recorded(events, "raw.h5", run=runs), "--steps", "pixel", "--keep", "all", "-o", "out.h5"
    old, new = write_gains(fedreco, events, "old.bin", 3), write_gains(fedreco, events, "new.bin", 150)
    for gains, form in (old, "run3"), (new, "run2"):
        flags = "--pixel-gains", gains, "--pixel-gain-form", form
        fedreco.refuses("conditions", *flags, "-o", "c.h5", saying=[gains, "likely Run"])
    for gains, era in (new, "2017"), (old, "2022"):
        fedreco.refuses(*job, "-c", with_maps(fedreco, "c.h5", "--pixel-gains", gains), saying=[era, "likely Run"])
    fedreco("conditions", "--base", "c.h5", "--runs", "330000-", "--pixel-gains", new, "-o", "both.h5")
    fedreco(*job, "-c", "both.h5")
    for run, digis in zip(runs, by_event("out.h5", "pixel/digis")):
        counts, inner = digis["adc"].astype(int) - 10, digis["module"] < 96
        electrons = 150 * counts if run > 330000 else np.where(inner, 150 * counts - 670, 141 * counts - 60)
        assert np.array_equal(digis["electrons"], electrons.clip(100))


def test_released_conditions_keep_a_stated_gain_form_and_leave_its_thresholds_to_the_era(fedreco, events):
    gains = write_gains(fedreco, events, "gain.bin", 150)
    with_maps(fedreco, "c.h5", "--pixel-gains", gains, "--pixel-gain-form", "run3", tables=[*MAPS, "pixel/thresholds"])
    with h5py.File("c.h5", "r+") as file:
        del file["pixel/gain_form"]
        file["pixel/thresholds/0"].attrs["source"] = np.bytes_("usual with run3 gains")
        file["pixel/thresholds/0/layer1"][0] = 4000
    as_recorded(events, "raw.h5", run=np.resize([1, 320000, 398000], len(RULES)))
    fedreco("run", "raw.h5", "-c", "c.h5", "--steps", "pixel", "-o", "out.h5")
    found = [(era["pixel_gain_form"], era["pixel_thresholds"][0]) for era in attribute("out.h5", "eras")]
    assert found == [("run3", 4000), ("run3", 2000), ("run3", 2000)]

    with h5py.File("c.h5", "r+") as file:
        file["pixel/thresholds/0/layer1"][0] = 3000
    fedreco("run", "raw.h5", "-c", "c.h5", "--steps", "pixel", "-o", "edited.h5")
    assert [era["pixel_thresholds"][0] for era in attribute("edited.h5", "eras")] == [3000] * 3


@pytest.mark.parametrize(
    "dataset, row, value, choice, expected",
    [
        ("ecal/bunch_spacing/0/values", 0, 75, "bunch_spacing", 75),
        ("ecal/bunch_spacing/0/values", 1, 75, "bunch_spacing", 75),
        ("pixel/thresholds/0/layer1", 0, 3000, "pixel_thresholds", [3000, 4000]),
        ("pixel/gain_form/0/run", 0, 3, "pixel_gain_form", "run3"),
        ("hcal/sipm_shape/0/number", 0, 207, "hcal_sipm_shape", 207),
    ],
)
def test_edited_builtin_entry_wins_over_the_era(fedreco, events, dataset, row, value, choice, expected):
    with h5py.File(with_maps(fedreco, "c.h5"), "r+") as file:
        file[dataset][row] = value
    as_recorded(events, "raw.h5", run=np.resize([1, 180250, 320000, 380000], len(RULES)))
    fedreco("run", "raw.h5", "-c", "c.h5", *STEPS, "-o", "out.h5")
    assert [era[choice] for era in attribute("out.h5", "eras")] == [expected] * 4


def test_edited_builtin_gains_get_the_form_of_the_era(fedreco, events):
    with_maps(fedreco, "given.h5", "--pixel-gains", write_gains(fedreco, events, "new.bin", 150))
    with h5py.File("given.h5") as given, h5py.File(with_maps(fedreco, "edited.h5"), "r+") as edited:
        for name, values in given["pixel/gains/0"].items():
            edited["pixel/gains/0"][name][...] = values[...]
    job = "run", "raw.h5", "--steps", "pixel", "--allow-builtin"
    as_recorded(events, "raw.h5", run=380000)
    for name in "given", "edited":
        fedreco(*job, "-c", f"{name}.h5", "-o", f"{name}-out.h5")
    assert attribute("edited-out.h5", "eras")[0]["pixel_gain_form"] == "run3"
    assert same_rows(*(by_event(name, "pixel/clusters")[0] for name in ("given-out.h5", "edited-out.h5")))
    as_recorded(events, "raw.h5", run=320000)
    fedreco.refuses(*job, "-c", "edited.h5", "-o", "out.h5", saying=["2017", "likely Run"])
