"""CMS's conditions database and its payloads, written without fedreco."""

import hashlib
import sqlite3
import struct
from contextlib import closing

import numpy as np

BARREL, CRYSTALS = 61200, 75848
H = b"\0\0"  # A class header.
INSERTED = "2020-01-01 00:00:00.000000"
SCHEMA = """
CREATE TABLE TAG (NAME TEXT PRIMARY KEY, TIME_TYPE TEXT, OBJECT_TYPE TEXT, END_OF_VALIDITY INT);
CREATE TABLE IOV (TAG_NAME TEXT, SINCE INT, INSERTION_TIME TEXT, PAYLOAD_HASH TEXT,
                  PRIMARY KEY (TAG_NAME, SINCE, INSERTION_TIME));
CREATE TABLE PAYLOAD (HASH TEXT PRIMARY KEY, OBJECT_TYPE TEXT, DATA BLOB);
CREATE TABLE GLOBAL_TAG (NAME TEXT PRIMARY KEY, SNAPSHOT_TIME TEXT);
CREATE TABLE GLOBAL_TAG_MAP (GLOBAL_TAG_NAME TEXT, RECORD TEXT, LABEL TEXT, TAG_NAME TEXT);
"""


def integer(value):
    size = ((~value if value < 0 else value).bit_length() + 7) // 8 or int(value < 0)
    return struct.pack("b", -size if value < 0 else size) + (value % 256**size).to_bytes(size, "little")


def reals(values, dtype="<f4"):
    """With all their bytes, even if the highest are 0."""
    rows = np.ascontiguousarray(values, dtype).reshape(-1, 1).view(np.uint8)
    return np.insert(rows, 0, rows.shape[1], axis=1).tobytes()


def doubles(values):
    return reals(values, "<f8")


def count(number):
    """The start of a vector, after any header."""
    return integer(number) + integer(0)


def objects(items, first_headers=H):
    """A vector whose type has not occurred before."""
    return H + count(len(items)) + first_headers * bool(items) + b"".join(items)


def payload(type_name, body):
    return type_name, b"\x7f" + integer(18) + body


def hash_of(item):
    return hashlib.sha1(item[0].encode() + item[1]).hexdigest()


def lumi(run, section):
    return run << 32 | section


def moment(seconds, microseconds=0):
    return seconds << 32 | microseconds


def container(values, width=None):
    """Of floats, or of items with `width` floats."""
    values = np.broadcast_to(values, (CRYSTALS, width) if width else CRYSTALS)
    item = H if width else b""
    return (
        H
        + H
        + item
        + count(BARREL)
        + item
        + reals(values[:BARREL])
        + H
        + count(CRYSTALS - BARREL)
        + reals(values[BARREL:])
    )


def floats(values):
    return payload("EcalCondObjectContainer<float>", container(values))


def pedestals(mean):
    return payload("EcalCondObjectContainer<EcalPedestal>", container([mean, 1.5] * 3, 6))


def laser(points, first, last):
    t1, t2, t3 = (integer(moment(seconds)) for seconds in (first, (first + last) // 2, last))
    return payload("EcalLaserAPDPNRatios", H + container(points, 3) + objects([t1 + t2 + t3] * 92, H + H))


def adc_to_gev(barrel, endcap=0.06):
    return payload("EcalADCToGeVConstant", H + reals([barrel, endcap]))


def beam_spot_body(position, kind=2):
    covariance = integer(7) + (integer(7) + doubles(np.eye(7)[0] * 1e-9)) * 7
    return (
        H
        + integer(3)
        + doubles([*position, 3.5, 1e-3, 1e-3, 1e-5, 1e-5, 3e-5, 4e-5])
        + covariance
        + integer(kind)
        + doubles([1, 1, 30])
    )


def beam_spot(*position):
    return payload("BeamSpotObjects", beam_spot_body(position))


def old_online_beam_spot(*position, kind=2):
    return payload("BeamSpotOnlineObjects", H + beam_spot_body(position, kind) + integer(1) * 3)


def run_info(run, start=0, stop=-1, current=18164):
    times = integer(start * 10**6) + integer(0) + integer(max(stop * 10**6, -1)) + integer(0)
    return payload("RunInfo", H + integer(run) + times + count(0) + reals([current] * 5 + [0]) + count(0) * 2)


def quality(*modules):
    """Each module is (detid, error type, bad ROCs)."""
    return payload("SiPixelQuality", H + objects([b"".join(map(integer, module)) for module in modules]))


def gains(kind, modules, has_steps=False):
    """`modules` maps each detid to its codes, with a row for each column."""
    codes = np.concatenate([np.asarray(own, np.uint8).ravel() for own in modules.values()])
    ends = np.cumsum([np.size(own) for own in modules.values()]).tolist()
    index = [
        b"".join(map(integer, (detid, end - np.size(own), end, len(own))))
        for (detid, own), end in zip(modules.items(), ends)
    ]
    signed = np.stack([np.where(codes > 127, 255, 1).astype(np.uint8), codes], axis=1).tobytes()
    scale = reals([0, 63.25, 1, 8.90625] + [0, 0] * has_steps) + b"".join(map(integer, (80, 253, 255, 254)))
    return payload("SiPixelGainCalibration" + kind, H + count(len(codes)) + signed + objects(index) + scale)


def error_tables(tables, ids):
    """Each table is (kind, Y rows, groups of X rows), and `ids` maps each detid to a table's place."""
    numbers = []
    for place, (kind, y_rows, groups) in enumerate(tables):
        header = np.zeros(43)
        header[[20, 23, 24, 25, 26, 30, 40, 41, 42]] = (
            place,
            len(y_rows),
            len(groups),
            len(groups[0]),
            kind,
            1,
            1.5,
            1,
            0.85,
        )
        numbers += [header, np.ravel(y_rows), np.ravel(groups)]
    numbers = np.concatenate(numbers)
    start = H + integer(0) + integer(len(numbers)) + integer(len(tables)) + reals(1) + b"\0"
    pairs = [integer(detid) + integer(place) for detid, place in sorted(ids.items())]
    return payload("SiPixelGenErrorDBObject", start + count(len(numbers)) + reals(numbers) + objects(pairs))


def hcal_table(type_name, items):
    """All items go into the first of the eight vectors."""
    return payload(type_name, H * 3 + objects(items) + count(0) * 7)


def reco_params(pulses):
    """`pulses` maps each detid to (shape, phase in ns)."""
    words = {detid: shape << 18 | round(4 * (phase + 32)) << 2 | 1 for detid, (shape, phase) in pulses.items()}
    return hcal_table("HcalRecoParams", [integer(detid) + integer(word) + integer(0) for detid, word in words.items()])


def write(path, tags, snapshot="9999-12-31 23:59:59", end=-1):
    """`tags` maps RECORD[:LABEL], less its Rcd, to (time type, {since or (since, inserted): payload}).

    Each tag is named like its key, and the global tag GT has them all.
    """
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        database.execute("INSERT INTO GLOBAL_TAG VALUES ('GT', ?)", [snapshot])
        for name, (time_type, rows) in tags.items():
            record, _, label = name.partition(":")
            database.execute("INSERT INTO GLOBAL_TAG_MAP VALUES ('GT', ?, ?, ?)", [record + "Rcd", label or "-", name])
            for key, item in rows.items():
                since, inserted = key if isinstance(key, tuple) else (key, INSERTED)
                database.execute("INSERT OR IGNORE INTO TAG VALUES (?, ?, ?, ?)", [name, time_type, item[0], end])
                database.execute("INSERT INTO IOV VALUES (?, ?, ?, ?)", [name, since, inserted, hash_of(item)])
                database.execute("INSERT OR IGNORE INTO PAYLOAD VALUES (?, ?, ?)", [hash_of(item), *item])
    return path


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()
