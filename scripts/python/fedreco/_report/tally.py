"""Reads an output in pieces, and sums everything that the page shows."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._detids import Columns, Values
from .._errors import InputError
from .._file import json_attribute
from .._folder import Skim, Source
from .._pixel import phases_by_run
from .channels import GRIDS, Occupancy
from .pulses import Pulses
from .spectra import SECTIONS, Histogram, Spectrum

ErrorKey = tuple[str, int, str]  # The collection, the FED and the type's name.


def count_into(counter: Counter[Any], values: Values) -> None:
    found, counts = np.unique(values, return_counts=True)
    counter.update(dict(zip(found.tolist(), counts.tolist())))


class Tally:
    def __init__(self, file: Source) -> None:
        self.file = file
        self.skim = Skim.of(file)
        whole = range(file.events)
        self.rows = {name: file.rows(name) for name in file.collections}
        self.selected = 0
        self.runs: Counter[int] = Counter()
        self.statuses: dict[str, Counter[int]] = {}
        self.errors: Counter[ErrorKey] = Counter()
        self.events_with_error: Counter[ErrorKey] = Counter()
        self.histograms: dict[Spectrum, Histogram] = {
            spectrum: Histogram(spectrum)
            for spectra in SECTIONS.values()
            for spectrum in spectra
            if spectrum.collection in self.rows and self.can(spectrum.collection, Histogram(spectrum).add)
        }
        self.occupancies: dict[str, Occupancy] = {}
        phases = set(phases_by_run(self.json_attribute("eras", list)).values()) or {1}
        for grid in GRIDS:
            filled = (name for name in grid.sources if self.rows.get(name))
            source = next((name for name in filled if self.can(name, Occupancy(grid, name).add)), None)
            if source and grid.pixel_phase in {None, *phases}:
                self.occupancies[grid.name] = Occupancy(grid, source)

        self.error_collections = [
            name for name in self.rows if name.endswith("/errors") and self.can(name, partial(self._add_errors, name))
        ]
        wanted = {spectrum.collection for spectrum in self.histograms}
        wanted |= {occupancy.source for occupancy in self.occupancies.values()}
        for name in sorted(wanted | {"events", *self.error_collections}):
            for piece in file.pieces([name], whole):
                try:
                    self._add(name, *self._read(name, piece))
                except KeyError as error:
                    raise InputError(f"{file.path}: {name}: {error} is missing") from error

    def can(self, collection: str, add: Callable[[Values, Columns], None]) -> bool:
        """Whether the job kept the columns that `add` needs. It is tried on no rows."""
        try:
            if collection in self.skim.columns:
                add(*self._read(collection, range(0)))
        except KeyError:
            return False
        return True

    def _read(self, collection: str, events: range) -> tuple[Values, Columns]:
        """The events that were not selected are left out, so that they do not count as events without rows."""
        counts, rows = self.file.read(collection, events)
        if "module" in rows:
            rows["phase"] = self.file.pixel_phases(events).repeat(counts)
        if self.skim.selections and collection != "events":
            counts = counts[self.file.read("events", events)[1]["selected"] != 0]
        return counts, rows

    def pulses(self) -> Pulses:
        found, names = Pulses(), ["hcal/digis", "hcal/samples"]
        needed = {"first_sample", "n_samples", "flavour", "fed", "slot", "fiber", "channel"}, {"adc"}
        if not all(columns <= set(self.skim.columns.get(name, columns)) for name, columns in zip(names, needed)):
            return found
        for piece in self.file.pieces(names, range(self.file.events)) if all(map(self.rows.get, names)) else ():
            (digi_counts, digis), (sample_counts, samples) = (self.file.read(name, piece) for name in names)
            try:
                found.add(digi_counts, digis, sample_counts, samples["adc"])
            except (KeyError, IndexError) as error:
                raise InputError(f"{self.file.path}: hcal/digis and hcal/samples do not fit: {error}") from error
        return found

    def json_attribute(self, name: str, shape: type) -> Any:
        return json_attribute(self.file.path, self.file.attributes, name, shape)

    def _add(self, collection: str, counts: Values, rows: Columns) -> None:
        if collection == "events":
            count_into(self.runs, rows["run"])
            self.selected += int(rows.get("selected", counts).sum())
            for name in filter(lambda name: name.startswith("status_"), rows):
                count_into(self.statuses.setdefault(name.removeprefix("status_"), Counter()), rows[name])
        if collection in self.error_collections:
            self._add_errors(collection, counts, rows)
        for spectrum, histogram in self.histograms.items():
            if spectrum.collection == collection:
                histogram.add(counts, rows)
        for occupancy in self.occupancies.values():
            if occupancy.source == collection:
                occupancy.add(counts, rows)

    def _add_errors(self, collection: str, counts: Values, rows: Columns) -> None:
        names = self.file.type_names(collection)
        kinds = rows["fed"].astype(np.int64) << 16 | rows["type"]
        once_per_event = np.unique(np.repeat(np.arange(len(counts)), counts) << 32 | kinds) & 0xFFFFFFFF
        for counter, values in (self.errors, kinds), (self.events_with_error, once_per_event):
            for kind, count in zip(*np.unique(values, return_counts=True)):
                number = kind & 0xFFFF
                counter[collection, int(kind >> 16), f"{names.get(str(number), 'unknown')} ({number})"] += int(count)
