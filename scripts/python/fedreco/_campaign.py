"""Finds the outputs of a folder that belong together, by the rules of `fedreco status` (docs/campaigns.md)."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ._errors import InputError
from ._file import OutputFile, missing_inputs, open_hdf5, text_of

_NEWEST_LIST_VERSION = 2
_LAST = 0xFFFFFFFF
FILTERS = "lumi_mask", "pick"  # The attributes that say which events a job took.

Json = dict[str, Any]
Moment = tuple[int, int, int]  # An event's run, lumi section and time.


class Table(NamedTuple):
    """One entry of a conditions table, with its range of validity."""

    name: str
    first: tuple[int, ...]
    last: tuple[int, ...]
    times: tuple[int, int]
    builtin: bool
    content_id: str

    @staticmethod
    def of(item: Json) -> "Table":
        first, last = ([int(number) for number in end.split(":") if number] for end in item["runs"].split("-"))
        ends = tuple([*first, 0][:2]), tuple([*last, _LAST, _LAST][:2])
        times = item.get("first_time", 0), item.get("last_time", _LAST << 32 | _LAST)
        return Table(item["table"], *ends, times, item.get("builtin", False), item["content_id"])


def covering(tables: Iterable[Table], moments: list[Moment]) -> Iterator[list[Table]]:
    """Yields the entries that cover each of the sorted moments. A year has thousands, so it halves the search."""
    if not moments:
        return
    first, last = moments[0][:2], moments[-1][:2]
    earliest, latest = (end(moment[2] for moment in moments) for end in (min, max))
    in_runs = (table for table in tables if table.first <= last and first <= table.last)
    nearby = [table for table in in_runs if table.times[0] <= latest and earliest <= table.times[1]]
    if len(moments) == 1:
        yield nearby
    else:
        yield from covering(nearby, moments[: len(moments) // 2])
        yield from covering(nearby, moments[len(moments) // 2 :])


def tables_at(tables: list[Table], moments: list[Moment]) -> Iterator[dict[str, Table]]:
    return ({table.name: table for table in found} for found in covering(tables, moments))


def path_at(item: Json, key: str) -> str:
    return os.fsdecode(bytes(item[key + "_bytes"])) if key + "_bytes" in item else str(item[key])


class Record:
    """The provenance of one output. The file is not kept open."""

    def __init__(self, path: Path) -> None:
        with closing(OutputFile(path)) as file:
            self.path, self.attributes, self.events = path, file.attributes, file.events
            self.inputs: list[Json] = file.json_attribute("inputs", list)
            self.ledger: Json = file.json_attribute("ledger", dict)
            self.conditions: Json = file.json_attribute("conditions", dict)
            self.tables = [Table.of(item) for item in self.conditions["tables"]]
            self.settings = int(file.attributes.get("results_version", 1)), file.attributes["configuration"]
            self.given_up = file.given_up()
            times: dict[tuple[int, int], set[int]] = {}
            for piece in file.pieces([], range(file.events)):
                ids = file.read("events", piece)[1]
                rows = np.unique(np.stack([ids["run"], ids["lumi"], ids["time"]], axis=1), axis=0)
                is_first = np.append(True, (rows[1:, :2] != rows[:-1, :2]).any(axis=1))
                is_end = is_first | np.roll(is_first, -1) | np.roll(rows[:, 2] == 0, 1)
                for run, lumi, time in rows[is_end].tolist():
                    # An event without a time uses the tables of the other events in its lumi section.
                    seen = {time, *times.get((run, lumi), ())} - {0} or {0}
                    times[run, lumi] = {min(seen), max(seen)}
        self.sections = set(times)
        self.moments = sorted((*at, time) for at, ends in times.items() for time in ends)


@dataclass
class Member:
    """An output that a campaign's folder expects."""

    source: str
    job: Json  # The record of the latest job that names this output.
    jobs: list[Json]  # The records of all the folder's jobs, oldest first.

    def accepts(self, record: Record) -> bool:
        latest = self.jobs[-1]
        if "results_version" in latest and record.settings != (latest["results_version"], latest["configuration"]):
            return False
        if any(record.attributes.get(name, "") != self.job.get(name, "") for name in FILTERS):
            return False
        if len(record.inputs) != 1 or record.inputs[0].get("cut") and not self.job.get("has_max_events"):
            return False
        return self._has_input(record.inputs[0]) and self._has_tables(record)

    def _has_tables(self, record: Record) -> bool:
        undecided = dict(zip(record.moments, tables_at(record.tables, record.moments)))
        for job in (job for job in reversed(self.jobs) if "results_version" in job):
            needed = {table.name for table in job["tables"]} - {"era"}
            moments = list(undecided)
            for moment, wanted in zip(moments, tables_at(job["tables"], moments)):
                if needed <= wanted.keys() and wanted != undecided.pop(moment):
                    return False
        return True

    def _has_input(self, stored: Json) -> bool:
        try:
            with open_hdf5(self.source) as raw:
                return bool(text_of(raw.attrs["content_id"]) == stored["content_id"])
        except (OSError, KeyError):
            return True  # Users may delete a raw file after they have processed it. An FRD file is not checked.


def read_jobs(folder: Path) -> list[Json]:
    found = []
    for path in folder.glob(".fedreco/inputs-*.json"):
        try:
            job = json.loads(path.read_bytes())
            is_later = job["format_version"] > _NEWEST_LIST_VERSION
            job["tables"] = [Table.of(item) for item in job.get("tables", [])]
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{path}: this list of inputs is damaged: {error}") from error
        if is_later:
            raise InputError(f"{path}: a later release wrote this file: use a newer fedreco")
        # Records of version 1 have no number, so they are ordered by their modification times.
        found.append((job.get("number", 0), 0 if "number" in job else path.stat().st_mtime_ns, path.name, job))
    return [job for *_, job in sorted(found, key=lambda item: item[:3])]


def walk(folder: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Yields the folder and each subfolder, with the names of its files and of its checkpoints."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot read this folder: {error.strerror}")

    seen = set()
    for top, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        parts = [name for name in folders if name.endswith(".parts")]
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in parts)
        if os.path.realpath(top) in seen:
            folders.clear()
        else:
            seen.add(os.path.realpath(top))
            yield Path(top), [name for name in files if not name.startswith(".")], parts


def holds_another_format(path: Path) -> bool:
    try:
        with open_hdf5(str(path)) as file:
            return text_of(file.attrs.get("format")) in ("fedreco-raw", "fedreco-conditions")
    except OSError:
        return False


def expect_one_job(records: list[Record]) -> None:
    def conflict(one: Record, other: Record, what: str) -> InputError:
        return InputError(f"{one.path} cannot be joined to {other.path}: they were made with different {what}")

    users = {table: record for record in records for table in record.tables}
    overrides = set()
    for record in records:
        if record.settings != records[0].settings:
            raise conflict(record, records[0], "settings or releases")
        for used, tables in zip(tables_at(record.tables, record.moments), covering(users, record.moments)):
            for table in tables:
                own = used.get(table.name)
                if own is None or (table, own) in overrides:
                    raise conflict(record, users[table], f"{table.name} tables for the same runs")
                if own.content_id != table.content_id:
                    overrides.add((own, table))


@dataclass
class Campaign:
    records: list[Record] = field(default_factory=list)  # The finished outputs, sorted by path.
    missing: list[str] = field(default_factory=list)  # Inputs and outputs that are pending or have failed.


def without_repeats(records: list[Record], members: dict[Path, Member]) -> list[Record]:
    """Drops the outputs that repeat events of others, such as a merged file in the same folder."""
    counted: dict[str, set[tuple[int, int]]] = {}
    kept = []
    for record in sorted(records, key=lambda record: (record.path not in members, len(record.inputs))):
        names = [
            str((item["content_id"], item["events"], Path(item["path"]).name, item.get("sections")))
            for item in record.inputs
            if "error" not in item and item.get("events_taken", item["events"])
        ]
        if not any(counted.get(name, set()) & record.sections for name in names):
            kept.append(record)
            for name in names:
                counted.setdefault(name, set()).update(record.sections)
    return sorted(kept, key=lambda record: record.path)


def read_campaign(folder: Path) -> Campaign:
    members: dict[Path, Member] = {}
    ledgers: list[Json] = []
    files: set[Path] = set()
    begun: set[Path] = set()
    real = folder.resolve()
    tops = [(above, real, folder) for above in real.parents]
    for top, names, parts in walk(folder):
        files |= {top / name for name in names if name.lower().endswith(".h5")}
        begun |= {top / name.removesuffix(".parts") for name in parts}
        tops.append((top, top, top))
    for top, start, shown in tops:
        jobs = read_jobs(top)
        for job in jobs:
            outputs = {top / path_at(item, "output"): path_at(item, "input") for item in job["files"]}
            for output, source in outputs.items():
                if output.is_relative_to(start):
                    members[shown / output.relative_to(start)] = Member(source, job, jobs)
            ledgers += [job.get("ledger", {})] if top == start else []

    records = [Record(path) for path in sorted(files) if path in members or not holds_another_format(path)]
    current = [record for record in records if record.path not in members or members[record.path].accepts(record)]
    if awaited := members.keys() - {record.path for record in current}:
        # A merged file must not take the place of an output that is pending.
        inputs_awaited = {Path(members[path].source).name for path in awaited}
        current = [
            record
            for record in current
            if record.path in members
            or not any(Path(path_at(item, "path")).name in inputs_awaited for item in record.inputs)
        ]
    campaign = Campaign(without_repeats(current, members))
    expect_one_job(campaign.records)
    campaign.missing = [str(path) for path in sorted((members.keys() | begun) - {record.path for record in current})]
    inputs = [item for record in campaign.records for item in record.inputs]
    campaign.missing += missing_inputs([*(record.ledger for record in campaign.records), *ledgers], inputs)
    return campaign
