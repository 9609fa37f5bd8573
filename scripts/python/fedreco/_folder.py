"""The outputs of a campaign's folder, read as if they were merged."""

import bisect
import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ._campaign import FILTERS, Record, read_campaign
from ._detids import Columns, Values
from ._errors import InputError
from ._file import OutputFile, json_attribute


def joined_attributes(records: list[Record]) -> dict[str, str]:
    def each(name: str) -> list[str]:
        return [record.attributes[name] for record in records if name in record.attributes]

    attributes = {name: text for name, text in records[0].attributes.items() if name not in ("ledger", "partial")}
    attributes["build"] = "; ".join(dict.fromkeys(each("build")))
    attributes["inputs"] = json.dumps([item for record in records for item in record.inputs])
    tables = {json.dumps(table): table for record in records for table in record.conditions["tables"]}
    attributes["conditions"] = json.dumps(records[0].conditions | {"tables": list(tables.values())})
    for name in filter(each, ("eras", "stand_ins", "left_out")):
        attributes[name] = json.dumps(
            list({json.dumps(item): item for text in each(name) for item in json.loads(text)}.values())
        )
    for name in FILTERS:
        if each(name) != each(name)[:1] * len(records):
            attributes.pop(name, None)
    timings = [json.loads(text) for text in each("timing")]
    steps = dict.fromkeys(step for timing in timings for step in timing["seconds"])
    seconds = {step: sum(timing["seconds"].get(step, 0) for timing in timings) for step in steps}
    return attributes | {
        "timing": json.dumps({"events": sum(timing["events"] for timing in timings), "seconds": seconds})
    }


class OutputFolder:
    """A folder of outputs, with the interface of OutputFile. Only one file is open at a time."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        try:
            campaign = read_campaign(Path(path))
        except (KeyError, TypeError) as error:
            raise InputError(f"{self.path}: a record in this folder is damaged: {error!r}") from error
        if not campaign.records:
            raise InputError(f"{self.path}: this folder has no finished output of 'fedreco run'")
        self._campaign = campaign
        self._starts = [0, *itertools.accumulate(record.events for record in campaign.records)]
        self._open = (0, OutputFile(campaign.records[0].path))
        self.events = self._starts[-1]
        self.collections = self._open[1].collections
        self.attributes = joined_attributes(campaign.records)

    def close(self) -> None:
        self._open[1].close()

    def type_names(self, errors: str) -> dict[str, str]:
        return self._open[1].type_names(errors)

    def rows(self, collection: str) -> int:
        return sum(file.rows(collection) for file, _, _ in self._shares(range(self.events)))

    def given_up(self) -> int:
        return sum(record.given_up for record in self._campaign.records)

    def missing(self) -> list[str]:
        return self._campaign.missing

    def read(self, collection: str, events: range) -> tuple[Values, Columns]:
        parts = [file.read(collection, own) for file, _, own in self._shares(events)]
        parts = parts or [self._open[1].read(collection, range(0))]
        columns = {name: np.concatenate([part[name] for _, part in parts]) for name in parts[0][1]}
        return np.concatenate([counts for counts, _ in parts]), columns

    def pixel_phases(self, events: range) -> Values:
        parts = [file.pixel_phases(own) for file, _, own in self._shares(events)]
        return np.concatenate(parts or [np.zeros(0, np.int8)])

    def pieces(self, collections: list[str], events: range) -> Iterator[range]:
        for file, start, own in self._shares(events):
            # The caller may read another file between two pieces.
            yield from [range(start + piece.start, start + piece.stop) for piece in file.pieces(collections, own)]

    def _shares(self, events: range) -> Iterator[tuple[OutputFile, int, range]]:
        """For each file that has some of `events`: the file, the index of its first event, and its own range."""
        for index in range(
            bisect.bisect_right(self._starts, events.start) - 1, bisect.bisect_left(self._starts, events.stop)
        ):
            start, stop = self._starts[index : index + 2]
            if own := range(max(events.start, start) - start, min(events.stop, stop) - start):
                yield self._file(index), start, own

    def _file(self, index: int) -> OutputFile:
        if self._open[0] != index:
            record = self._campaign.records[index]
            file = OutputFile(record.path)
            if file.attributes != record.attributes:
                raise InputError(f"{record.path}: it was replaced after the folder was opened")
            self.close()
            self._open = (index, file)
        return self._open[1]


Source = OutputFile | OutputFolder


def open_source(path: str | os.PathLike[str]) -> Source:
    return OutputFolder(path) if os.path.isdir(path) else OutputFile(path)


def missing_notice(source: Source) -> str:
    missing = source.missing()
    shown = ", ".join(missing[:3]) + (", ..." if len(missing) > 3 else "")
    if not missing:
        return source.attributes.get("partial", "")
    return f"{len(missing)} files are pending or have failed ({shown}). 'fedreco status' lists them."


@dataclass
class Skim:
    """What a job kept of its results. Each item is written as in the job file."""

    columns: dict[str, list[str]]  # The collections of which only some columns are kept.
    cuts: list[str]
    selections: list[str]

    @staticmethod
    def of(source: Source) -> "Skim":
        lines = (line.partition(" = ") for line in source.attributes.get("configuration", "").splitlines())
        settings = {key: value for key, _, value in lines}
        # fedreco writes these lists in the form that TOML shares with JSON.
        keep, cuts, selections = (json_attribute(source.path, settings, key, list) for key in ("keep", "cut", "select"))
        items = (item.partition(":") for item in keep)
        return Skim({name: columns.split("+") for name, _, columns in items if columns}, cuts, selections)

    def has_cut(self, collection: str) -> bool:
        return any(cut.startswith(f"{collection}.") for cut in self.cuts)


def notices_of(source: Source) -> list[str]:
    """One sentence for each kind of missing result that the user must be told about."""
    notices = [text] if (text := missing_notice(source)) else []
    if given_up := source.given_up():
        lines = (line.partition(" = ") for line in source.attributes.get("configuration", "").splitlines())
        limits = [f"{key} (now {value})" for key, _, value in lines if key.startswith("tracking.max_")]
        notices.append(
            f"{given_up} events were given up at a work limit, and lack their tracks or vertices. "
            f"Raise {' or '.join(limits)} in the job file, and run again with --force."
        )
    return notices
