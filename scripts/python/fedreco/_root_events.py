"""Sends the events of an EDM or HCAL local-run ROOT file to `fedreco import`.

lib/io/foreign/root_events.cpp reads them. uproot decompresses the baskets, but it cannot interpret CMSSW's classes, so
the entries are parsed here.
"""

import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import uproot

from ._errors import InputError, run_as_program

BASKET_BYTES_LIMIT = 512 << 20
NO_FED = 0xFFFF

Fragments = list[tuple[int, bytes | memoryview]]


@dataclass
class Header:
    run: int
    lumi: int
    event: int
    time: int = 0
    bx: int = -1
    orbit: int = -1
    simulated: bool = False


class Cursor:
    """Reads ROOT's big-endian numbers, and its frames: a byte count, a version and a body."""

    def __init__(self, data: memoryview, version: int = 0) -> None:
        self.rest = data
        self.version = version

    def take(self, count: int) -> memoryview:
        if count > len(self.rest):
            raise ValueError(f"an object needs {count} bytes, but only {len(self.rest)} are left")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def number(self, size: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(size), "big", signed=signed)

    def class_version(self) -> int:
        version = self.number(2)
        if version == 0:
            self.take(4)  # A class without a version has a checksum.
        return version

    def frame(self) -> "Cursor":
        count = self.number(4)
        if count >> 30 != 1:
            raise ValueError("an object has no byte count")
        body = Cursor(self.take(count & 0x3FFFFFFF))
        body.version = body.class_version()
        return body


def entries(branch: Any) -> Iterator[memoryview]:
    """Yields the bytes of each entry, with only one basket in memory at a time."""
    for index in range(branch.num_baskets):
        if branch.basket_uncompressed_bytes(index) > BASKET_BYTES_LIMIT:
            raise ValueError(f"a basket of {branch.name} is over the limit of {BASKET_BYTES_LIMIT >> 20} MiB")
        basket = branch.basket(index)
        data = memoryview(basket.data)
        ends = basket.byte_offsets
        if ends is None:
            ends = np.linspace(0, len(data), basket.num_entries + 1).astype(np.int64)
        for start, stop in zip(ends[:-1], ends[1:]):
            yield data[start:stop]


def edm_header(entry: memoryview) -> Header:
    body = Cursor(entry)
    body.frame()  # The process history.
    ids = body.frame()
    header = Header(ids.number(4), ids.number(4), ids.number(4 if len(ids.rest) < 8 else 8))
    body.frame()  # The process.
    clock = body.frame()
    microseconds, seconds = clock.number(4), clock.number(4)
    # If an event has no real time, CMSSW stores a counter that starts at 0.
    header.time = seconds << 32 | microseconds if seconds >= 365 * 86400 else 0
    old_lumi = body.number(4)
    header.lumi = header.lumi or old_lumi
    header.simulated = body.number(1) == 0
    body.number(4)  # The trigger type.
    header.bx, header.orbit = body.number(4, signed=True), body.number(4)
    if header.orbit == 0xFFFFFFFF:
        header.orbit = -1
    return header


def edm_fragments(entry: memoryview) -> Fragments:
    body = Cursor(entry).frame()
    body.frame()  # A base class.
    vector = body.frame()
    # Until 2010, each FED was an object around a vector. In later files, one frame holds the bytes of all FEDs.
    is_memberwise = bool(vector.version & 0x4000)
    if is_memberwise:
        vector.class_version()
    count = vector.number(4)
    slots = vector.frame() if is_memberwise and count else vector
    fragments: Fragments = []
    for fed in range(count):
        slot = slots if is_memberwise else slots.frame().frame()
        if data := slot.take(slot.number(4)):
            fragments.append((fed, data))
        if slot.rest and not is_memberwise:
            raise ValueError(f"{len(slot.rest)} bytes follow FED {fed}")
    if slots.rest:
        raise ValueError(f"{len(slots.rest)} bytes follow its last FED")
    return fragments


def raw_product(tree: Any, wanted: str) -> str:
    products = tree.keys(recursive=False)
    names = [name for name in products if name.startswith("FEDRawDataCollection_") and name.endswith(".")]
    if not names and any(name.startswith("RawDataBuffer_") for name in products):
        raise InputError(
            "its raw data are a RawDataBuffer, the format of CMS's Phase-2 DAQ, which fedreco does not read. "
            "Use a file with a FEDRawDataCollection, or convert this file with CMSSW"
        )
    if not names:
        raise InputError("this ROOT file has no raw data: its tree Events has no FEDRawDataCollection. Use a RAW file")
    chosen = [name for name in names if wanted in ("", name, name.rstrip("."), name.split("_")[1])]
    if len(chosen) != 1:
        listed = ", ".join(name.rstrip(".") for name in names)
        raise InputError(f"use --root-branch to choose one of its collections of raw data: {listed}")
    return str(chosen[0])


def edm_events(tree: Any, wanted: str) -> Iterator[tuple[Header, Fragments]]:
    product = raw_product(tree, wanted)
    branches = tree["EventAuxiliary"], tree[product + "present"], tree[product + "obj"]
    for ids, present, raw in zip(*map(entries, branches), strict=True):
        yield edm_header(ids), edm_fragments(raw) if present[0] else []


def local_fragment(entry: memoryview) -> tuple[int, bytes]:
    words = np.frombuffer(entry[1:], ">u8").astype("<u8")
    header = int(words[0])
    return header >> 8 & 0xFFF if header >> 60 == 5 else NO_FED, words.tobytes()


def local_events(tree: Any) -> Iterator[tuple[Header, Fragments]]:
    chunks = [top["fChunk"] for top in tree.branches if "fChunk" in top.keys()]
    if not chunks:
        raise InputError("this ROOT file has no raw data: its tree CMSRAW has no chunk")
    ids = [tree["CDFEventInfo"][name] for name in ("fRunNumber", "fEventNumber", "fBunchNumber", "fOrbitNumber")]
    for row in zip(*map(entries, ids + chunks), strict=True):
        run, event, bx, orbit = (int.from_bytes(value, "big", signed=i > 1) for i, value in enumerate(row[:4]))
        fragments: Fragments = [local_fragment(entry) for entry in row[4:] if len(entry) > 1]
        yield Header(run, 0, event, 0, bx, orbit), sorted(fragments, key=lambda fragment: fragment[0])


def check_length(path: str) -> None:
    with open(path, "rb") as stream:
        header = Cursor(memoryview(stream.read(20)))
        size = stream.seek(0, 2)
    _, version, _ = header.take(4), header.number(4), header.take(4)
    if (promised := header.number(8 if version >= 1_000_000 else 4)) > size:
        raise InputError(f"the file is truncated: its header states {promised} bytes, but it has {size}")


def encoded_events(path: str, wanted: str) -> Iterator[bytes]:
    place = "the ROOT file"
    try:
        check_length(path)
        # Pass an open file: uproot could read a name as a URL, or split it at a colon.
        with open(path, "rb") as stream, uproot.open(stream, object_cache=None, array_cache=None) as file:
            trees = file.keys(filter_classname="TTree", cycle=False, recursive=False)
            name = next((name for name in ("CMSRAW", "Events") if name in trees), None)
            if name is None:
                raise InputError("this ROOT file has no raw data: it has neither a tree Events nor a tree CMSRAW")
            tree, count = file[name], 0
            place = "the event at index 0"
            for ids, fragments in local_events(tree) if name == "CMSRAW" else edm_events(tree, wanted):
                fields = ids.event, ids.time, ids.orbit, ids.run, ids.lumi, ids.bx, ids.simulated, len(fragments)
                parts = [part for fed, data in fragments for part in (struct.pack("<2I", fed, len(data)), data)]
                yield b"".join([struct.pack("<2Qq2Ii2I", *fields), *parts])
                count += 1
                place = f"the event at index {count}"
            if count != tree.num_entries:
                raise ValueError(f"the tree states that it has {tree.num_entries} events")
    except InputError:
        raise
    except Exception as error:  # uproot and the decompressors raise errors of every kind.
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(f"{place} is damaged: {cause}") from error


def main(arguments: list[str]) -> None:
    sys.stdout.buffer.writelines(encoded_events(*arguments))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    run_as_program(main)
