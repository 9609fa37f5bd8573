"""--keep with columns, --cut and --select, against the same work done with NumPy on a whole output."""
import json
import operator
import random
from pathlib import Path

import numpy as np
import pytest
from formats import assert_same_bits, datasets, frd_event, only, stored_fragments
from jobs import lumis, renumbered, status

EVENTS = 12
RELATIONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
OBJECTS = "pixel/tracks pixel/vertices ecal/clusters hcal/clusters calo/sums".split()
ERRORS = [f"{detector}/errors" for detector in ("pixel", "ecal", "hcal", "daq")]


@pytest.fixture(scope="module")
def raw(fedreco, tmp_path_factory):
    path = tmp_path_factory.mktemp("skims") / "raw.h5"
    fedreco("simulate", "--events", EVENTS, "--pileup", 3, "--seed", 5, "-o", path)
    return path


@pytest.fixture(scope="module")
def whole(fedreco, raw):
    fedreco("run", raw, "--keep", "all", "-o", raw.with_name("whole.h5"))
    return datasets(raw.with_name("whole.h5"))


def collection_of(name):
    return name.rpartition("/")[0]


def kept(data, *collections):
    return {name: values for name, values in data.items() if collection_of(name) in ("events", *collections)}


def with_rows(data, collection, passes):
    result = dict(data)
    for name in data:
        if collection_of(name) == collection:
            is_offsets = name.endswith("/offsets")
            result[name] = np.append(0, np.cumsum(passes))[data[name]] if is_offsets else data[name][passes]
    return result


def with_events(data, selected):
    for collection in {collection_of(name) for name in data} - {"events"}:
        data = with_rows(data, collection, np.repeat(selected, np.diff(data[f"{collection}/offsets"])))
    return data | {"events/selected": selected.astype(np.uint8)}


def by_event(data, collection, column):
    return np.split(data[f"{collection}/{column}"], data[f"{collection}/offsets"][1:-1])


def skim(fedreco, raw, *options, **how):
    fedreco("run", raw, *options, "-o", "skim.h5", "--force", **how)
    return datasets("skim.h5")


def test_objects_and_columns(fedreco, raw, whole):
    assert_same_bits(skim(fedreco, raw, "--keep", "objects"), kept(whole, *OBJECTS, *ERRORS))
    lists = "objects, ECAL/rechits: energy + detid,daq/errors:type", "ecal/digis:adc"
    found = skim(fedreco, raw, "--keep", lists[0], "--keep", lists[1])
    expected = kept(whole, *OBJECTS, *ERRORS[:-1])
    for name in "ecal/rechits/detid ecal/rechits/energy ecal/digis/adc daq/errors/type".split():
        expected |= {key: whole[key] for key in (name, f"{collection_of(name)}/offsets")}
    assert_same_bits(found, expected)


@pytest.mark.parametrize("seed", range(6))
def test_random_skims(fedreco, raw, whole, seed):
    generator = random.Random(seed)
    free = "ecal/rechits ecal/digis hcal/rechits hcal/digis pixel/digis pixel/tracks calo/towers hcal/clusters".split()

    def some_column(data):
        names = [name for name, values in data.items() if values.ndim == 1 and len(set(values[:999].tolist())) > 1]
        return generator.choice([name for name in names if collection_of(name) in free and "offsets" not in name])

    options, expected = ["--keep", ",".join(free), "--block-events", generator.choice([1, 5, 16])], whole
    for relation in generator.sample(sorted(RELATIONS), 4):
        name = some_column(expected)
        value = generator.choice(expected[name])
        options += ["--cut", f"{'.'.join(name.rsplit('/', 1))} {relation} {value!s}"]
        passes = getattr(operator, RELATIONS[relation])(expected[name], value)
        expected = with_rows(expected, collection_of(name), passes)
    assert_same_bits(skim(fedreco, raw, *options), kept(expected, *free))

    selected = np.ones(EVENTS, bool)
    for summary in generator.sample(["count", "max", "min", "sum"], 2):
        collection, column = some_column(expected).rsplit("/", 1)
        function = {"count": len, "max": np.max, "min": np.min, "sum": lambda rows: rows.sum(dtype=float)}[summary]
        has_value = summary in ("count", "sum")
        events = by_event(expected, collection, column)
        values = [function(rows) if len(rows) or has_value else np.nan for rows in events]
        # A sum may be rounded otherwise, so its limit lies between two events.
        low, high = sorted(value for value in values * 2 if not np.isnan(value))[:3:2] or (0, 0)
        limit = (low + high) / 2 if summary == "sum" else low
        operand = collection if summary == "count" else f"{collection}.{column}"
        options += ["--select", f"{summary}({operand}) > {limit!s}"]
        selected &= np.array([value > limit for value in values])
    more = [["--poison-buffers"], ["--schedule", "teams"], ["--threads", 2, "--streams", 1]][seed % 3]
    found = skim(fedreco, raw, *options, *more, ranks=2 if seed == 0 else None)
    assert_same_bits(found, kept(with_events(expected, selected), *free))


def test_selection_sees_collections_that_are_not_kept_and_rows_after_their_cuts(fedreco, raw, whole):
    hard = np.array([(adc > 200).sum() for adc in by_event(whole, "pixel/digis", "adc")])
    least = int(np.median(hard)) + 1
    options = "--cut", "pixel/digis.adc>200", "--select", f" COUNT ( pixel/digis )>=+{least} ", "--keep", "calo/sums"
    assert 0 < (hard >= least).sum() < EVENTS
    assert_same_bits(skim(fedreco, raw, *options), kept(with_events(whole, hard >= least), "calo/sums"))


def test_event_without_rows_has_no_max_or_min_but_a_count_and_a_sum(fedreco, raw):
    for expression, count in (
        ("max(pixel/clusters.size) != 1", 0),
        ("min(pixel/clusters.size) < 1e9", 0),
        ("sum(pixel/clusters.size) == 0", EVENTS),
        ("count(pixel/clusters) == 0", EVENTS),
    ):
        options = "--steps", "pixel", "--keep", "pixel/clusters", "--cut", "pixel/clusters.size < 0"
        assert skim(fedreco, raw, *options, "--select", expression)["events/selected"].sum() == count


def test_selection_sees_the_error_records_of_the_container(fedreco, raw):
    payload = b"".join(data for _, data in stored_fragments(raw, "pixel", 0))
    Path("run.raw").write_bytes(b"".join(frd_event(payload, 4, event=i, checksum_error=i % 2) for i in range(4)))
    found = skim(fedreco, "run.raw", "--simulated", "--steps", "pixel", "--select", "count(daq/errors) == 0")
    assert found["events/selected"].tolist() == [1, 0, 1, 0] and found["daq/errors/type"].size == 0
    skim(fedreco, "run.raw", "--simulated", "--steps", "pixel", "--keep", "daq/errors:word")
    assert fedreco.inspect("skim.h5")["collections"]["daq/errors"]["rows"] == 2


REFUSALS = [
    (["--cut", "ecal/rechit.energy > 1"], ["character 1,", "'ecal/rechit'", "ecal/rechits, "]),
    (["--cut", "ecal/rechits.enrgy > 1"], ["character 14,", "'enrgy'", "detid, ", "energy"]),
    (["--cut", "ecal/rechits > 1"], ["character 14,", "ecal/rechits.COLUMN"]),
    (["--cut", "ecal/rechits.energy = 1"], ["character 21,", "== !="]),
    (["--cut", "ecal/rechits.energy > nan"], ["character 23,", "number"]),
    (["--cut", "ecal/rechits.energy > 0,5"], ["character 24,", "decimal point"]),
    (["--cut", "ecal/rechits.energy > 1 && ecal/rechits.time < 2"], ["character 25,", "of its own"]),
    (["--cut", ""], ["character 1,"]),
    (["--cut", "pixel/tracks.hits > 1"], ["several values", "pt"]),
    (["--cut", "ecal/digis.detid > 1"], ["would change nothing"]),
    (["--cut", "pixel/vertices.z > 0"], ["vertex of pixel/tracks", "Leave pixel/tracks out"]),
    (["--cut", "pixel/clusters.size > 1", "--keep", "pixel/clusters,pixel/hits"], ["pixel/hits is kept"]),
    (["--cut", "pixel/hits.x > 1", "--keep", "pixel/clusters,pixel/hits"], ["pixel/clusters is kept"]),
    (["--cut", "ecal/rechits.energy > 1", "--keep", "all"], ["hit of ecal/fractions"]),
    (["--cut", "hcal/samples.adc > 1", "--keep", "all"], ["first_sample of hcal/digis"]),
    (["--select", "pixel/vertices.z > 1"], ["character 1,", "count(COLLECTION)", "max, min or sum"]),
    (["--select", "count(pixel/vertices.z) > 1"], ["character 21,", ")"]),
    (["--select", "max(pixel/vertices) > 1"], ["character 19,", "COLUMN"]),
    (["--select", "max(pixel/vertices.zz) > 1"], ["character 20,", "n_tracks"]),
    (["--select", "count(pixel/vertices) > 1", "--steps", "ecal"], ["not a collection of these steps"]),
    (["--keep", "ecal/rechits:detid+enrgy"], ["'enrgy'", "ecal/rechits", "energy"]),
    (["--keep", "daq/errors:typo"], ["'typo'", "type"]),
    (["--keep", "ecal/rechits:"], ["ecal/rechits:detid+energy"]),
    (["--keep", "all:energy"], ["one collection"]),
    (["--keep", "object"], ["'object'", "objects"]),
]


@pytest.mark.parametrize("options,words", REFUSALS, ids=[options[1] for options, _ in REFUSALS])
def test_mistake_is_refused_before_any_input_is_read(fedreco, options, words):
    Path("raw.h5").write_text("not an event file")
    fedreco.refuses("run", "raw.h5", *options, "-o", "out/", saying=words)


def test_cut_is_allowed_once_the_column_that_refers_to_it_is_dropped(fedreco, raw, whole):
    found = skim(fedreco, raw, "--keep", "pixel/vertices,pixel/tracks:pt", "--cut", "pixel/vertices.z > 0")
    assert np.array_equal(found["pixel/vertices/z"], whole["pixel/vertices/z"][whole["pixel/vertices/z"] > 0])


def test_provenance_is_a_job_file_and_another_skim_is_another_job(fedreco, raw):
    options = ["--steps", "ecal", "--keep", "ecal/rechits:energy+detid", "--select", "sum(ecal/rechits.energy)>30"]
    cuts = ["--cut", "ecal/rechits.time<5", "--cut", "ecal/rechits.energy>.50"]
    expected = skim(fedreco, raw, *options, *cuts)
    configuration = fedreco.inspect("skim.h5")["provenance"]["configuration"]
    assert 'cut = ["ecal/rechits.energy > 0.5", "ecal/rechits.time < 5"]' in configuration
    Path("job.toml").write_text(configuration)
    assert "already finished" in fedreco("run", raw, "--config", "job.toml", "-o", "skim.h5").stdout
    fedreco.refuses("run", raw, *options, "-o", "skim.h5", saying=["cut = ", "--force"])
    assert_same_bits(skim(fedreco, raw, "--config", "job.toml"), expected)
    Path("job.toml").write_text('cut = ["ecal/rechits.e > 1"]')
    fedreco.refuses("run", raw, "--config", "job.toml", "-o", "other.h5", saying=["job.toml", "'e'"])


def test_status_merge_and_compare_understand_a_skim(fedreco, raw, whole):
    inputs = [renumbered(raw, f"{lumi}.h5", 1, [lumi]) for lumi in (1, 2)]
    counts = np.diff(whole["pixel/tracks/offsets"])
    selected = counts > np.median(counts)
    options = ["--keep", "objects,hcal/digis:first_sample,hcal/samples"]
    options += ["--select", f"count(pixel/tracks) > {np.median(counts)}"]
    fedreco("run", *inputs, *options, "--time-limit", 0, "--block-events", 3, "--streams", 1, "-o", "one.h5", code=75)
    stopped = status(fedreco, "one.h5")
    assert stopped["selected"] == np.tile(selected, 2)[: stopped["events"]["done"]].sum()
    fedreco("run", *inputs, *options, "-o", "one.h5")
    fedreco("run", *inputs, *options, "-o", "each/")
    for output in "one.h5", "each":
        found = status(fedreco, output)
        assert found["finished"] and found["events"]["done"] == 2 * EVENTS and found["selected"] == 2 * selected.sum()
        assert lumis(fedreco, output) == {"1": [[1, 2]]}
    fedreco("merge", "each", "-o", "merged.h5")
    assert_same_bits(datasets("merged.h5"), datasets("one.h5"))
    first = only(np.arange(2 * EVENTS) < EVENTS, datasets("merged.h5"))
    assert_same_bits(kept(first, "pixel/tracks"), kept(with_events(whole, selected), "pixel/tracks"))

    fedreco("run", inputs[1], *options[:2], "--select", "count(pixel/tracks) > 0", "-o", "looser.h5")
    fedreco.refuses("merge", "each/1.h5", "looser.h5", "-o", "mixed.h5", saying=["select = "])
    assert "events/selected" in fedreco("compare", "each/2.h5", "looser.h5", code=1).stdout
    assert "selected" not in status(fedreco, raw.with_name("whole.h5"))


def test_bench_times_the_skim(fedreco, raw):
    options = "--steps", "pixel", "--select", "count(pixel/clusters) > 1", "--seconds", 0, "--json"
    assert json.loads(fedreco("bench", raw, *options).stdout)["ms_per_event"]["skim"] > 0
