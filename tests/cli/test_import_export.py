import random
import struct
from pathlib import Path

import pytest
from formats import (
    assert_same_bits,
    datasets,
    errors,
    fragment,
    frd_event,
    frd_file,
    raw_bin,
    stored_fragments,
    tcds_record,
)

NO_FED = 0xFFFF
PAYLOAD = fragment(1201) + fragment(610, b"\2" * 8) + fragment(1200, b"") + fragment(50) + fragment(1118)


def imported(fedreco, content, *options):
    Path("input").write_bytes(content)
    fedreco("import", "input", "-o", "raw.h5", *options)
    return datasets("raw.h5")


@pytest.mark.parametrize("file_version", [None, 1, 2])
@pytest.mark.parametrize("version", [3, 4, 5, 6])
def test_every_frd_header_version(fedreco, file_version, version):
    number = 2**40 + 5 if version == 4 else 5
    events = [
        frd_event(PAYLOAD, version, event=number),
        frd_event(b"", version, event=6),
        frd_event(PAYLOAD, version, event=7, checksum_error=1),
    ]
    found = imported(fedreco, frd_file(events, file_version))
    assert [found[f"events/{name}"].tolist() for name in ("run", "lumi", "event", "bx")] == [
        [7] * 3,
        [2] * 3,
        [number, 6, 7],
        [-1] * 3,
    ]
    assert errors("raw.h5", "daq/errors") == [(2, NO_FED, 7)]
    for event in 0, 2:
        assert stored_fragments("raw.h5", "pixel", event) == [(1200, fragment(1200, b"")), (1201, fragment(1201))]
        assert stored_fragments("raw.h5", "ecal", event) == [(610, fragment(610, b"\2" * 8))]
        assert stored_fragments("raw.h5", "hcal", event) == [(1118, fragment(1118))]
        assert stored_fragments("raw.h5", "other", event) == [(50, fragment(50))]

    fedreco("export", "raw.h5", "--format", "frd", "-o", "again.raw")
    assert Path("again.raw").read_bytes().count(PAYLOAD) == 2
    fedreco("import", "again.raw", "-o", "again.h5")
    again = datasets("again.h5")
    del found["daq/errors/word"], again["daq/errors/word"]  # The bad checksum itself.
    assert_same_bits(again, found)


@pytest.mark.parametrize("feds", range(9))
def test_raw_bin_is_not_taken_for_frd_whatever_its_fed_count(fedreco, feds):
    event = [(1210 - i, fragment(1210 - i) if i != 1 else b"") for i in range(feds)]
    found = imported(fedreco, raw_bin([event, event]), "--run", 0)
    assert [found[f"events/{name}"].tolist() for name in ("run", "lumi", "event")] == [[0, 0], [1, 1], [1, 2]]
    assert stored_fragments("raw.h5", "pixel", 1) == sorted(event)
    assert errors("raw.h5", "daq/errors") == []
    assert "only raw.bin" in fedreco("export", "raw.h5", "--format", "pixeltrack", "-o", "peer").stderr
    assert Path("peer/raw.bin").read_bytes() == raw_bin([event, event])


def test_several_inputs_are_joined_in_order_with_the_given_assignment(fedreco):
    Path("a").write_bytes(frd_file([frd_event(fragment(928) + fragment(1200), event=9, flags=1)]))
    Path("b").write_bytes(raw_bin([[(932, fragment(932))]]))
    fedreco("import", "--assign", "hcal=928,932", "a", "b", "b", "--assign", "other=1200-1201", "-o", "raw.h5")
    found = datasets("raw.h5")
    assert found["events/event"].tolist() == [9, 1, 2] and found["events/simulated"].tolist() == [1, 0, 0]
    assert found["hcal/fragments/fed"].tolist() == [928, 932, 932] and found["other/fragments/fed"].tolist() == [1200]
    for rule in "hcal", "muon=1", "hcal=4096", "hcal=9-1", "hcal=x":
        fedreco.refuses("import", "a", "-o", "x.h5", "--assign", rule, saying=[rule])


def test_broken_chain_keeps_every_byte(fedreco):
    broken = fragment(1200) + fragment(1201)[:-8] + struct.pack("<Q", 0xA << 60 | 999 << 32)
    payloads = [broken + fragment(1202), b"odd", fragment(1200) * 2]
    imported(fedreco, frd_file([frd_event(payload) for payload in payloads]))
    assert errors("raw.h5", "daq/errors") == [(0, NO_FED, 8), (1, NO_FED, 8), (2, 1200, 5)]
    assert stored_fragments("raw.h5", "other", 0) == [(NO_FED, broken)]
    assert stored_fragments("raw.h5", "pixel", 0) == [(1202, fragment(1202))]
    fedreco("export", "raw.h5", "--format", "frd", "-o", "again.raw")
    assert Path("again.raw").read_bytes()[32:] == b"".join(frd_event(payload) for payload in payloads)
    fedreco("run", "raw.h5", "--steps", "daq", "-o", "reco.h5")
    assert errors("reco.h5", "daq/errors") == errors("raw.h5", "daq/errors")


def test_malformed_fragments_are_kept_and_recorded_once(fedreco):
    event = [(50, b"12345"), (51, fragment(52)), (53, fragment(53)[:-1] + b"\0"), (54, fragment(54))]
    imported(fedreco, raw_bin([event]))
    assert stored_fragments("raw.h5", "other", 0) == event
    assert errors("raw.h5", "daq/errors") == [(0, 50, 4), (0, 51, 32), (0, 53, 33)]
    fedreco("run", "raw.h5", "--steps", "daq", "-o", "reco.h5")
    assert errors("reco.h5", "daq/errors") == [(0, 50, 4), (0, 51, 32), (0, 53, 33), (0, 53, 1)]
    assert "left out 3 damaged fragments" in fedreco("export", "raw.h5", "--format", "frd", "-o", "again.raw").stderr


def test_only_a_sound_tcds_record_names_the_event(fedreco):
    record = bytearray(936)
    for offset, layout, values in (
        (36, "<2I", (1, 99)),
        (68, "<I", (4,)),
        (80, "<2HI", (12, 1, 2)),
        (96, "<Q", (2**33,)),
    ):
        struct.pack_into(layout, record, offset - 8, *values)
    sound = fragment(1024, bytes(record))
    payloads = [sound, sound[:40] + b"\0" + sound[41:], fragment(1024)]
    found = imported(fedreco, frd_file([frd_event(payload) for payload in payloads]))
    assert [found[f"events/{name}"].tolist() for name in ("run", "lumi", "event", "bx", "orbit")] == [
        [99, 7, 7],
        [4, 2, 2],
        [2**33, 1, 1],
        [12, -1, -1],
        [0x20001, -1, -1],
    ]
    assert errors("raw.h5", "daq/errors") == [(1, 1024, 9), (2, 1024, 9)]


def test_tcds_record_in_any_of_its_feds(fedreco):
    payloads = [tcds_record(fed, seconds=1760000000) for fed in (1024, 1025, 1050, 1099)]
    payloads += [tcds_record(microseconds=5), fragment(1030), fragment(1050), tcds_record() + tcds_record(1050)]
    found = imported(fedreco, frd_file([frd_event(payload) for payload in payloads]))
    assert found["events/run"].tolist() == [99] * 5 + [7] * 3
    assert found["events/time"].tolist() == [1760000000 << 32] * 4 + [0] * 4
    assert errors("raw.h5", "daq/errors") == [(6, 1050, 9), (7, 1024, 9)]


def test_names_and_files_as_cms_has_them(fedreco):
    Path("a.raw").write_bytes(frd_file([frd_event(PAYLOAD)]))
    Path("list.txt").write_text(f"file:a.raw\n'file://{Path('a.raw').absolute()}'  # again\n")
    assert "Imported 3 events" in fedreco("import", "file:a.raw", "@list.txt", "-o", "raw.h5").stdout
    fedreco("run", "file:raw.h5", "--steps", "daq", "-o", "reco.h5")
    for name, kind in ("root://host.invalid//store/a.root", "URL"), ("/store/data/a.root", "logical file name"):
        Path("list.txt").write_text(f"a.raw\n{name}\n")
        fedreco.refuses("import", "@list.txt", "-o", "b.h5", saying=["list.txt: line 2", kind, "xrdcp"])
        fedreco.refuses("run", name, "-o", "b.h5", saying=[name, kind])
    Path("a.dat").write_bytes(b"\1" + struct.pack("<IB16x2IB", 200, 11, 1, 60, 12) + b"CMSSW_14_0_1" + bytes(160))
    fedreco.refuses("import", "a.dat", "-o", "b.h5", saying=["a.dat", "streamer", "repack"])


WHOLE = [frd_event(PAYLOAD), frd_event(PAYLOAD)]
BAD_INPUTS = {
    "frd cut in an event": (frd_file(WHOLE)[:-9], "truncated"),
    "frd cut between events": (frd_file(WHOLE)[: -len(WHOLE[1])], "truncated"),
    "frd cut in its header": (frd_file(WHOLE)[:20], "truncated"),
    "bare frd cut": (frd_file(WHOLE, None)[:-9], "truncated"),
    "bare frd cut in its first event": (WHOLE[0][:-9], "truncated"),
    "raw.bin cut": (raw_bin([[(1200, fragment(1200))]] * 5)[:-1], "truncated"),
    "raw.bin cut in its first event": (raw_bin([[(1200, fragment(1200))]])[:-1], "truncated"),
    "file header version": (b"RAW_0003" + frd_file(WHOLE)[8:], "bad file header"),
    "file header length": (frd_file(WHOLE) + b"extra", "bad file header"),
    "file header count": (frd_file([b"".join(WHOLE)]), "promises 1 events"),
    "event version": (frd_file([WHOLE[0], b"\2" + WHOLE[1][1:]]), "header version 2"),
    "huge event": (frd_file([struct.pack("<6I", 6, 1, 1, 1, 2**32 - 8, 0)]), "over the limit"),
    "text": (b"run,lumi,event\n1,2,3\n", "neither an FRD file"),
    "noise": (random.Random(1).randbytes(4096), "neither an FRD file"),
    "zeros": (bytes(4096), "neither an FRD file"),
    "root": (b"root" + bytes(100), "ROOT file"),
}


@pytest.mark.parametrize("case", BAD_INPUTS)
def test_bad_input_is_refused_by_name(fedreco, case):
    content, cause = BAD_INPUTS[case]
    Path("bad input.raw").write_bytes(content)
    fedreco.refuses("import", "bad input.raw", "-o", "raw.h5", saying=["bad input.raw", cause])


def test_missing_input_folder_and_hdf5_are_refused(fedreco, simulated):
    fedreco.refuses("import", "absent.raw", "-o", "raw.h5", saying=["absent.raw", "No such file"])
    fedreco.refuses("import", simulated.parent, "-o", "raw.h5", saying=[simulated.parent, "folder"])
    fedreco.refuses("import", simulated, "-o", "raw.h5", saying=[simulated, "HDF5"])


@pytest.mark.parametrize("content", [b"", frd_file([], 1), frd_file([], 2)], ids=["raw.bin", "frd1", "frd2"])
def test_file_without_events(fedreco, content):
    assert imported(fedreco, content)["pixel/fragments/offsets"].tolist() == [0]


def test_exported_folder_gives_the_same_results_again(fedreco, simulated):
    fedreco("export", simulated, "--format", "pixeltrack", "-o", "peer")
    fedreco("import", "peer/raw.bin", "-o", "raw.h5", "--compress", 1)
    tables = "--pixel-cabling peer/cablingMap.bin --pixel-gains peer/gain.bin --pixel-geometry peer/cpefast.bin"
    fedreco("conditions", "-o", "c.h5", *tables.split(), "--beam-spot", "0,0,0")
    fedreco("run", "raw.h5", "-c", "c.h5", "-o", "again.h5")
    fedreco("run", simulated, "-o", "reco.h5")
    found, expected = (
        {name: values for name, values in datasets(path).items() if name.startswith("pixel")}
        for path in ("again.h5", "reco.h5")
    )
    assert_same_bits(found, expected)
    fedreco.refuses("export", simulated, "--format", "pixeltrack", "-o", "peer", saying=["--force"])
