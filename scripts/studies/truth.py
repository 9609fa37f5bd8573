"""What the comparisons with a simulation's truth share."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Columns = dict[str, Any]


def events_of(path: Path, *names: str) -> Iterator[list[Columns]]:
    try:
        with h5py.File(path) as file:
            groups = [{column: values[:] for column, values in file[name].items()} for name in names]
    except (OSError, KeyError) as error:
        sys.exit(f"{path}: cannot read {', '.join(names)}: {error}")
    offsets = [group.pop("offsets") for group in groups]
    for event in range(len(offsets[0]) - 1):
        rows = [slice(starts[event], starts[event + 1]) for starts in offsets]
        yield [{column: values[own] for column, values in group.items()} for group, own in zip(groups, rows)]


def width(values: list[float]) -> float:
    if not values:
        return float("nan")
    low, high = np.percentile(values, [15.87, 84.13])
    return float(high - low) / 2
