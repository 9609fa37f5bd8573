import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ._errors import IncompleteWarning, InputError
from ._folder import Skim, missing_notice, notices_of, open_source


class Output:
    """An output of `fedreco run`, or a folder of them. Events count from 0; `start` and `stop` work as in a slice."""

    def __init__(self, path: str | os.PathLike[str], *, partial: bool = False) -> None:
        self._file = open_source(path)
        if os.path.isdir(path) and self._file.missing() and not partial:
            self.close()
            raise InputError(
                f"{self._file.path}: the campaign is not finished: {missing_notice(self._file)} "
                "Give partial=True to read only the finished outputs."
            )
        self._notices = notices_of(self._file)
        for notice in self._notices:
            warnings.warn(f"{self._file.path}: {notice}", IncompleteWarning, stacklevel=3)

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._file.events

    @property
    def collections(self) -> list[str]:
        return list(self._file.collections)

    @property
    def provenance(self) -> dict[str, str]:
        """The file's root attributes."""
        return dict(self._file.attributes)

    @property
    def given_up(self) -> int:
        """The number of events in which tracking exceeded a work limit."""
        return self._file.given_up()

    @property
    def notices(self) -> list[str]:
        """Sentences that say what is missing from the output. The list is empty if the output is complete."""
        return list(self._notices)

    @property
    def cuts(self) -> list[str]:
        """The expressions of the job's --cut."""
        return Skim.of(self._file).cuts

    @property
    def selections(self) -> list[str]:
        """The expressions of the job's --select."""
        return Skim.of(self._file).selections

    @property
    def selected(self) -> Any:
        """A NumPy array that says whether each event passed the job's --select. Without one, all events did."""
        import numpy as np

        pieces = (self._file.read("events", piece)[1] for piece in self._file.pieces([], self._range(None, None)))
        flags = [ids.get("selected", np.ones(len(ids["event"]))).astype(bool) for ids in pieces]
        return np.concatenate([np.zeros(0, bool), *flags])

    def array(self, collection: str, start: int | None = None, stop: int | None = None) -> Any:
        """Returns an awkward array with a list of records per event. "events" gives one record per event."""
        import awkward

        counts, columns = self._file.read(collection, self._range(start, stop))
        rows = awkward.zip(columns, depth_limit=1)
        return rows if collection == "events" else awkward.unflatten(rows, counts)

    def __getitem__(self, collection: str) -> Any:
        return self.array(collection)

    def iterate(self, collection: str, start: int | None = None, stop: int | None = None) -> Iterator[Any]:
        """Yields the result of `array` in pieces of about a million rows."""
        for piece in self._file.pieces([collection], self._range(start, stop)):
            yield self.array(collection, piece.start, piece.stop)

    def to_root(
        self,
        path: str | os.PathLike[str],
        collections: Iterable[str] | None = None,
        start: int | None = None,
        stop: int | None = None,
        *,
        force: bool = False,
    ) -> None:
        """Writes a TTree "Events" with branches such as `run`, `necal_rechits` and `ecal_rechits_energy`."""
        import uproot

        target = Path(path)
        if target.exists() and (not force or self._is_read(target)):
            raise FileExistsError(f"{target} exists: force=True replaces it, unless it is the input")
        names = [collections] if isinstance(collections, str) else collections
        names = self.collections if names is None else [name for name in names if name != "events"]
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            pending = Path(folder, "pending.root")
            with uproot.recreate(pending) as file:
                empty = self._branches(names, range(0))
                tree = file.mktree("Events", {name: values.type.content for name, values in empty.items()})
                for piece in self._file.pieces(names, self._range(start, stop)):
                    tree.extend(self._branches(names, piece))
            pending.replace(target)

    def _is_read(self, file: Path) -> bool:
        own = Path(self._file.path)
        return any(file.samefile(path) for path in (own.rglob("*.h5") if own.is_dir() else [own]) if path.exists())

    def _range(self, start: int | None, stop: int | None) -> range:
        events = range(len(self))[start:stop]
        return range(events.start, events.start + len(events))

    def _branches(self, collections: list[str], events: range) -> dict[str, Any]:
        import awkward

        branches = {name: awkward.Array(values) for name, values in self._file.read("events", events)[1].items()}
        for collection in collections:
            counts, columns = self._file.read(collection, events)
            flat: dict[str, Any] = {}
            for name, values in columns.items():
                # A TTree's lists hold plain numbers, so a row of ten samples becomes ten branches.
                flat |= {name: values} if values.ndim == 1 else {f"{name}{i}": v for i, v in enumerate(values.T)}
            branches[collection.replace("/", "_")] = awkward.unflatten(awkward.zip(flat), counts)
        return branches


def open(path: str | os.PathLike[str], *, partial: bool = False) -> Output:
    """Opens an output of `fedreco run`, or a folder of outputs.

    Raises InputError if a file is damaged or is not such an output, if a folder's outputs do not belong to one job, or
    if a folder is not finished and `partial` is false. Gives an IncompleteWarning for anything else that is missing.
    """
    return Output(path, partial=partial)
