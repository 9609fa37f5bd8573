"""An output file's checked columns, as NumPy arrays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._detids import Columns, Values, derived_columns
from ._errors import InputError

_NEWEST_VERSION = 1
_PIECE_EVENTS = 1 << 16
_PIECE_ROWS = 1 << 20


def text_of(attribute: Any) -> str:
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else str(attribute)


class OutputFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        import h5py  # Importing a ROOT file goes through this package too, and needs none.

        self.path = os.fspath(path)
        if not os.path.isfile(self.path):
            raise InputError(f"{self.path}: there is no such file")
        with self.reading("it as HDF5"):
            self.h5 = h5py.File(self.path, "r", locking=False)
            self.attributes = {name: text_of(value) for name, value in self.h5.attrs.items()}
            self._check_format()
            self.events = len(self.h5["events/event"])
            groups = [f"{top}/{name}" for top in self.h5 if top != "events" for name in self.h5[top]]
            self.collections = sorted(groups)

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
                raise InputError(f"{self.path}: {collection}: its offsets do not fit its events and columns")
            # A wrong offset at either end of the range shows only beside its neighbour outside.
            before = min(events.start, 1)
            wider: Values = stored[events.start - before : events.stop + 2]
        if wider[0] < 0 or wider[-1] > max(rows) or (np.diff(wider) < 0).any():
            raise InputError(f"{self.path}: {collection}: its offsets run backwards or past the last row")
        return wider[before : before + len(events) + 1]

    def read(self, collection: str, events: range) -> tuple[Values, Columns]:
        """The rows in each event, and the stored and derived columns."""
        offsets = self.offsets(collection, events)
        stored: Columns = {}
        with self.reading(collection):
            names = [name for name in self.h5[collection] if name != "offsets"]
        for name in names:
            with self.reading(f"{collection}/{name}"):
                stored[name] = self.h5[collection][name][offsets[0] : offsets[-1]]
            if len(stored[name]) != offsets[-1] - offsets[0]:
                raise InputError(f"{self.path}: {collection}: column {name} is too short")
        return np.diff(offsets), stored | derived_columns(collection, stored)

    def pieces(self, collections: list[str], events: range) -> Iterator[range]:
        """Ranges of events whose rows fit in memory."""
        for first in range(events.start, events.stop, _PIECE_EVENTS):
            stretch = range(first, min(first + _PIECE_EVENTS, events.stop))
            rows = np.sum([self.offsets(name, stretch) for name in ["events", *collections]], axis=0)
            start = 0
            while start < len(stretch):
                stop = max(start + 1, int(np.searchsorted(rows, rows[start] + _PIECE_ROWS, side="right")) - 1)
                yield stretch[start:stop]
                start = stop
