"""Reads and checks the columns of an output file, as NumPy arrays."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ._detids import Columns, Values, derived_columns
from ._errors import InputError
from ._pixel import phases_by_run

_NEWEST_VERSION = 1
_PIECE_EVENTS = 1 << 16
_PIECE_ROWS = 1 << 20
_GIVEN_UP = 2


def text_of(attribute: Any) -> str:
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else str(attribute)


def json_attribute(path: str, attributes: dict[str, str], name: str, shape: type) -> Any:
    """Parses a JSON attribute. Returns an empty value of type `shape` if the file has no such attribute."""
    try:
        value = json.loads(attributes.get(name, "null"))
    except ValueError as error:
        raise InputError(f"{path}: its attribute {name} is damaged: {error}") from error
    return value if isinstance(value, shape) else shape()


def missing_inputs(ledgers: list[dict[str, Any]], inputs: list[dict[str, Any]]) -> list[str]:
    """Lists the inputs that no file has, given the `ledger` and `inputs` attributes of one or more files."""
    keys = [key for ledger in ledgers for key in ledger.get("input_keys", [])]
    keyed = list(zip(keys if len(keys) == len(inputs) else range(len(inputs)), inputs))
    present = {key for ledger in ledgers for key in ledger.get("sources", [])}
    present |= {key for key, item in keyed if "error" not in item}
    lost = {key: item.get("path") for key, item in keyed if "error" in item}
    for ledger in ledgers:
        lost |= {
            item["key"]: item["path"] for item in ledger.get("missing", []) if item["cause"] in ("failed", "pending")
        }
    return [str(path) for key, path in lost.items() if key not in present]


@contextmanager
def open_hdf5(path: str) -> Iterator[Any]:
    import h5py  # Imported here, because `fedreco import` loads this package for ROOT files and needs no h5py.

    # HDF5 refuses to open a path twice in one process with different flags. A file object avoids that, and the lock.
    with open(path, "rb") as stream, h5py.File(stream, "r") as file:
        yield file


class OutputFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        if not os.path.isfile(self.path):
            raise InputError(f"{self.path}: there is no such file")
        with self.reading("it as HDF5"), ExitStack() as stack:
            self.h5 = stack.enter_context(open_hdf5(self.path))
            self.attributes = {name: text_of(value) for name, value in self.h5.attrs.items()}
            self._check_format()
            self.events = len(self.h5["events/event"])
            groups = [f"{top}/{name}" for top in self.h5 if top != "events" for name in self.h5[top]]
            self.collections = sorted(groups)
            self.close = stack.pop_all().close

    def _check_format(self) -> None:
        kind, version = self.attributes.get("format"), self.attributes.get("format_version", "")
        if kind != "fedreco-output":
            raise InputError(f"{self.path}: this is a {kind or 'foreign HDF5'} file, not an output of 'fedreco run'")
        if not version.isdecimal() or not 1 <= int(version) <= _NEWEST_VERSION:
            raise InputError(
                f"{self.path}: it has format version {version!r}, and this release reads up to version "
                f"{_NEWEST_VERSION}: use a newer fedreco"
            )

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        try:
            yield
        except (OSError, KeyError, RuntimeError) as error:
            raise InputError(f"{self.path}: cannot read {place}: {error}") from error

    def json_attribute(self, name: str, shape: type) -> Any:
        return json_attribute(self.path, self.attributes, name, shape)

    def type_names(self, errors: str) -> dict[str, str]:
        names: dict[str, str] = json.loads(text_of(self.h5[errors].attrs.get("type_names", "{}")))
        return names

    def rows(self, collection: str) -> int:
        return int(self.offsets(collection, range(self.events, self.events))[0])

    def given_up(self) -> int:
        """The number of events in which a step exceeded a work limit."""
        with self.reading("events"):
            statuses = [column for name, column in self.h5["events"].items() if name.startswith("status_")]
            pieces = (slice(first, first + _PIECE_ROWS) for first in range(0, self.events, _PIECE_ROWS))
            return sum(
                int(np.any([column[piece] == _GIVEN_UP for column in statuses], axis=0).sum()) for piece in pieces
            )

    def missing(self) -> list[str]:
        """The inputs whose events belong in this file but are missing."""
        return missing_inputs([self.json_attribute("ledger", dict)], self.json_attribute("inputs", list))

    def offsets(self, collection: str, events: range) -> Values:
        if collection == "events":
            return np.arange(events.start, events.stop + 1)
        if collection not in self.collections:
            raise InputError(f"{self.path}: it has no {collection}, only {', '.join(self.collections)}")
        with self.reading(f"{collection}/offsets"):
            group = self.h5[collection]
            stored = group["offsets"]
            rows = {len(column) for name, column in group.items() if name != "offsets"}
            if stored.shape != (self.events + 1,) or stored.dtype != np.int64 or rows != {stored[-1]} or stored[0] != 0:
                raise InputError(f"{self.path}: {collection}: its offsets do not match its events and columns")
            # Read one more offset on each side, since a wrong offset shows only in comparison with its neighbours.
            before = min(events.start, 1)
            wider: Values = stored[events.start - before : events.stop + 2]
        if wider[0] < 0 or wider[-1] > max(rows) or (np.diff(wider) < 0).any():
            raise InputError(f"{self.path}: {collection}: its offsets run backwards or past the last row")
        return wider[before : before + len(events) + 1]

    def read(self, collection: str, events: range) -> tuple[Values, Columns]:
        """Returns the number of rows in each event, and the stored and derived columns."""
        offsets = self.offsets(collection, events)
        stored: Columns = {}
        with self.reading(collection):
            names = [name for name in self.h5[collection] if name != "offsets"]
        for name in names:
            with self.reading(f"{collection}/{name}"):
                stored[name] = self.h5[collection][name][offsets[0] : offsets[-1]]
            if len(stored[name]) != offsets[-1] - offsets[0]:
                raise InputError(f"{self.path}: {collection}: column {name} is too short")
        counts = np.diff(offsets)
        return counts, stored | derived_columns(collection, stored, lambda: self.pixel_phases(events).repeat(counts))

    def pixel_phases(self, events: range) -> Values:
        """The phase of the pixel detector in each event. The first release knew only Phase 1."""
        by_run = phases_by_run(self.json_attribute("eras", list))
        with self.reading("events/run"):
            runs, places = np.unique(self.h5["events/run"][events.start : events.stop], return_inverse=True)
        return np.array([by_run.get(run, 1) for run in runs.tolist()], np.int8)[places]

    def pieces(self, collections: list[str], events: range) -> Iterator[range]:
        """Splits `events` into ranges whose rows fit in memory."""
        for first in range(events.start, events.stop, _PIECE_EVENTS):
            stretch = range(first, min(first + _PIECE_EVENTS, events.stop))
            rows = np.sum([self.offsets(name, stretch) for name in ["events", *collections]], axis=0)
            start = 0
            while start < len(stretch):
                stop = max(start + 1, int(np.searchsorted(rows, rows[start] + _PIECE_ROWS, side="right")) - 1)
                yield stretch[start:stop]
                start = stop
