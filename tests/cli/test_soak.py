"""100,000 small events, most with damaged fragments, through import and run."""

import random
import struct

import h5py
import numpy as np
from formats import crc16, fragment, raw_bin, stored_fragments

EVENTS = 100_000
TEMPLATES = 40
DETECTORS = ("pixel", "ecal", "hcal", "other")
CRC, COUNTER, HEADER, MALFORMED, REPEATED, FED_ID, TRAILER, LENGTH = 1, 2, 3, 4, 5, 32, 33, 34


def crc_table():
    table = np.arange(1 << 16, dtype=np.uint32)
    for _ in range(16):
        table = (table << 1 ^ (table >> 15) * 0x8005) & 0xFFFF
    return table


def crcs(fragments):
    """All at once, 16 bits a step. Leading zeros change nothing, so the fragments are aligned at their ends."""
    words = np.zeros((len(fragments), max(map(len, fragments)) // 8), np.uint64)
    for row, data in zip(words, fragments):
        row[-len(data) // 8 :] = np.frombuffer(data, "<u8")
        row[-len(data) // 8] ^= np.uint64(0xFFFF << 48)
    words[:, -1] &= np.uint64(~0xFFFFC004 % 2**64)
    table, crc = crc_table(), np.zeros(len(fragments), np.uint32)
    for column in np.ascontiguousarray(words.astype(">u8").view(">u2").T):
        crc = table[crc ^ column]
    return crc


def make_templates(fedreco):
    """For each event and detector, three fragments."""
    fedreco("simulate", "--events", TEMPLATES, "--pileup", 2, "--seed", 5, "-o", "simulated.h5")
    rng = random.Random(1)
    templates = []
    for event in range(TEMPLATES):
        own = {"other": [(fed, fragment(fed, rng.randbytes(24))) for fed in (60, 61, 62)]}
        for name in DETECTORS[:3]:
            by_size = sorted(stored_fragments("simulated.h5", name, event), key=lambda item: len(item[1]))
            own[name] = sorted(rng.sample(by_size, 3) if name == "pixel" else by_size[:2] + [rng.choice(by_size[2:6])])
        templates.append(own)
    return templates


def damaged(rng, fragments, foreign):
    """One of the fragments is changed. Another may get its id."""
    fragments = list(fragments)
    which = rng.randrange(3)
    fed, data = fragments[which]
    changed = bytearray(data)
    kind = rng.randrange(8)
    if kind < 2:
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data)) if kind == 0 else rng.randrange(-8, 8)
            changed[at] ^= 1 << rng.randrange(8)
    elif kind == 2:
        changed = changed[: rng.randrange(1, len(data)) if rng.random() < 0.5 else 8 * rng.randrange(1, len(data) // 8)]
    elif kind == 3:
        changed[-4:-1] = rng.choice([0, 1, len(data) // 8 + 1, 0xFFFFFF]).to_bytes(3, "little")
    elif kind == 4:
        other = (which + 1) % 3
        fragments[other], changed = (fragments[other][0], data), fragments[other][1]
    elif kind == 5:
        fragments.append((fed, data))
    elif kind == 6:
        start = rng.randrange(len(data))
        changed[start : start + 64] = rng.randbytes(len(changed[start : start + 64]))
    else:
        changed = rng.choice([rng.randbytes(8 * rng.randint(1, 40)), foreign[which][1]])
    fragments[which] = (fed, bytes(changed))
    return fragments


def faults_of(fragments, counter):
    """(FED id, type) for all but the CRC. The `other` FEDs are of many systems, and have no common counter."""
    seen = set()
    for fed, data in fragments:
        if len(data) < 16 or len(data) % 8:
            yield fed, MALFORMED
            continue
        header, trailer = struct.unpack("<2Q", data[:8] + data[-8:])
        wrong = {
            REPEATED: fed in seen,
            HEADER: header >> 60 != 5,
            FED_ID: header >> 8 & 0xFFF != fed,
            COUNTER: counter is not None and header >> 32 & 0xFFFFFF != counter,
            TRAILER: trailer >> 60 != 0xA,
            LENGTH: trailer >> 32 & 0xFFFFFF != len(data) // 8,
        }
        seen.add(fed)
        yield from ((fed, kind) for kind, is_wrong in wrong.items() if is_wrong)


def write_damaged_events(templates, path):
    """Returns each event's template, whether each detector is unharmed in it, and the records that are due."""
    rng = random.Random(2)
    chosen = [rng.randrange(TEMPLATES) for _ in range(EVENTS)]
    unharmed = {name: np.ones(EVENTS, bool) for name in DETECTORS}
    due, whole = set(), []
    with open(path, "wb") as file:
        for event, template in enumerate(chosen):
            parts = dict(templates[template])
            for name in DETECTORS:
                if rng.random() < 0.25:
                    parts[name] = damaged(rng, parts[name], templates[template - 1][name])
                    unharmed[name][event] = False
                    counter = None if name == "other" else template + 1
                    due |= {(event, fed, kind) for fed, kind in faults_of(parts[name], counter)}
                    whole += [(event, *item) for item in parts[name] if len(item[1]) >= 16 and len(item[1]) % 8 == 0]
            file.write(raw_bin([sum(parts.values(), [])]))
    whole.sort(key=lambda item: len(item[2]))
    for first in range(0, len(whole), 4000):
        events, feds, fragments = zip(*whole[first : first + 4000])
        found = crcs(fragments)
        assert found[0] == crc16(fragments[0])
        stored = [int.from_bytes(data[-6:-4], "little") for data in fragments]
        due |= {(event, fed, CRC) for event, fed, a, b in zip(events, feds, found, stored) if a != b}
    return np.array(chosen), unharmed, due


def rows_of(offsets, events):
    counts = np.diff(offsets)[events]
    return np.repeat(offsets[events] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def test_damage_is_recorded_and_harms_nothing_else(fedreco, tmp_path):
    templates = make_templates(fedreco)
    (tmp_path / "clean.bin").write_bytes(raw_bin([sum(template.values(), []) for template in templates]))
    chosen, unharmed, due = write_damaged_events(templates, "damaged.bin")
    keep = ["--keep", "default,pixel/digis,ecal/digis"]
    for name, options in ("clean", ["--block-events", 1]), ("damaged", ["--block-events", 200]):
        fedreco("import", "--simulated", f"{name}.bin", "-o", f"{name}.h5")
        (tmp_path / f"{name}.bin").unlink()
        fedreco("run", f"{name}.h5", *keep, *options, "-o", f"{name}-reco.h5")
        (tmp_path / f"{name}.h5").unlink()

    with h5py.File("clean-reco.h5") as alone, h5py.File("damaged-reco.h5") as soaked:
        found = set()
        for name in "pixel", "ecal", "hcal", "daq":
            group = soaked[f"{name}/errors"]
            events = np.repeat(np.arange(EVENTS), np.diff(group["offsets"]))
            found |= set(zip(events.tolist(), group["fed"][:].tolist(), group["type"][:].tolist()))
            assert len(alone[f"{name}/errors/fed"]) == 0
        kinds = {CRC, COUNTER, HEADER, MALFORMED, REPEATED, FED_ID, TRAILER, LENGTH}
        assert {kind for _, _, kind in due} == kinds and len(due) > EVENTS
        assert {record for record in found if record[2] in kinds} == due

        for name in DETECTORS:
            # daq/errors also has what import found in any detector.
            events = np.flatnonzero(np.all(list(unharmed.values()), axis=0) if name == "other" else unharmed[name])
            top = "daq" if name == "other" else name
            for collection, group in soaked[top].items():
                offsets, own = group["offsets"][:], alone[top][collection]["offsets"][:]
                assert np.array_equal(np.diff(offsets)[events], np.diff(own)[chosen[events]]), collection
                rows, expected = rows_of(offsets, events), rows_of(own, chosen[events])
                for column in group.keys() - {"offsets"}:
                    values = group[column][:]
                    assert np.isfinite(values).all(), (collection, column)
                    assert np.array_equal(values[rows], alone[top][collection][column][:][expected]), column
        assert all(len(alone[name]) for name in ("pixel/hits/x", "ecal/rechits/time", "hcal/rechits/time"))
    (tmp_path / "damaged-reco.h5").unlink()
