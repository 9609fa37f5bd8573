"""The foreign formats and fedreco's files, written and read without fedreco."""
import json
import struct
import zlib
from collections import Counter

import h5py
import numpy as np


def crc16(fragment):
    words = list(struct.unpack(f"<{len(fragment) // 8}Q", fragment))
    words[-1] &= ~0xFFFFC004
    crc = 0xFFFF
    for byte in struct.pack(f">{len(words)}Q", *words):
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
    return crc


def crc32c(payload):
    crc = 0xFFFFFFFF
    for byte in payload:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def fragment(fed, payload=b"\1" * 16):
    start = struct.pack("<Q", 0x51 << 56 | 1 << 32 | fed << 8) + payload
    trailer = 0xA << 60 | (len(payload) // 8 + 2) << 32
    return start + struct.pack("<Q", trailer | crc16(start + struct.pack("<Q", trailer)) << 16)


def tcds_record(fed=1024, run=99, lumi=4, event=1, seconds=0, microseconds=0):
    record = bytearray(944)
    struct.pack_into("<2I", record, 36, 1, run)
    struct.pack_into("<I", record, 68, lumi)
    struct.pack_into("<Q", record, 96, event)
    struct.pack_into("<2I", record, 360, microseconds, seconds)
    return fragment(fed, bytes(record[8:]))


def frd_event(payload, version=6, run=7, lumi=2, event=1, flags=0, checksum_error=0):
    checksum = (zlib.adler32(payload) if version < 5 else crc32c(payload)) ^ checksum_error
    if version >= 5:
        return struct.pack("<2H5I", version, flags, run, lumi, event, len(payload), checksum) + payload
    number = struct.pack("<Q" if version == 4 else "<I", event)
    return (
        struct.pack("<3I", version, run, lumi)
        + number
        + struct.pack("<3I", len(payload), 4, checksum)
        + payload
        + b"pad!"
    )


def frd_file(events, version=2):
    body = b"".join(events)
    if version == 1:
        return b"RAW_0001" + struct.pack("<2HIQ", 24, len(events), 2, 24 + len(body)) + body
    if version == 2:
        return b"RAW_0002" + struct.pack("<2H3IQ", 40, 0, len(events), 7, 2, 40 + len(body)) + bytes(8) + body
    return body


def raw_bin(events):
    """Each event is a list of (FED id, bytes)."""
    return b"".join(
        struct.pack("<I", len(event)) + b"".join(struct.pack("<2I", fed, len(data)) + data for fed, data in event)
        for event in events
    )


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()]}) if isinstance(item, h5py.Dataset) else None)
    return found


def assert_same_bits(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert found[name].dtype == values.dtype and np.array_equal(found[name], values), name


def only(events, data):
    """The datasets of the chosen events."""
    chosen = {}
    for name, values in data.items():
        offsets = data.get(name.rpartition("/")[0] + "/offsets")
        if offsets is None:
            chosen[name] = values[events]
        elif name.endswith("offsets"):
            chosen[name] = np.concatenate([[0], np.cumsum(np.diff(offsets)[events])])
        else:
            chosen[name] = values[np.repeat(events, np.diff(offsets))]
    return chosen


def stored_fragments(path, detector, event):
    """A list of (FED id, bytes), by the rule in docs/formats.md."""
    with h5py.File(path) as file:
        group = file[detector]
        rows = slice(*group["fragments/offsets"][event : event + 2])
        start = int(group["data/offsets"][event])
        found = []
        for fed, size in zip(group["fragments/fed"][rows].tolist(), group["fragments/size"][rows].tolist()):
            found.append((fed, group["data/bytes"][start : start + size].tobytes()))
            start += -(-size // 8) * 8
    return found


def errors(path, collection):
    """A list of (event index, FED id, type)."""
    with h5py.File(path) as file:
        group = file[collection]
        counts = np.diff(group["offsets"])
        return list(
            zip(np.repeat(np.arange(len(counts)), counts).tolist(), group["fed"][:].tolist(), group["type"][:].tolist())
        )


def error_counts(file, detector):
    """The number of records of each type, by the names that the file gives them."""
    group = file[f"{detector}/errors"]
    names = json.loads(group.attrs["type_names"])
    return dict(Counter(names[str(number)] for number in group["type"][:]))


def leaves(value, path=""):
    """Flattens nested objects."""
    if not isinstance(value, dict):
        return {path: value}
    return {
        key: leaf for name, inner in value.items() for key, leaf in leaves(inner, f"{path}.{name}".strip(".")).items()
    }
