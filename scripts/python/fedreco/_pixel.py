"""The layouts of the two pixel detectors, and which of them an event comes from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

LADDER_MODULES = 8
UNKNOWN = -1


@dataclass(frozen=True)
class Layout:
    name: str
    barrel_layers: int
    blade_modules: int
    layer_starts: tuple[int, ...]  # The first module of each layer, then the number of modules.

    def layers(self, modules: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.searchsorted(self.layer_starts, modules, side="right") - 1)


# By phase.
LAYOUTS = (
    Layout("Phase-0 pixel", 3, 7, (0, 160, 416, 768, 936, 1104, 1272, 1440)),
    Layout("Pixel", 4, 2, (0, 96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744, 1856)),
)


def phases_by_run(eras: list[Any]) -> dict[int, int]:
    """Reads an output's attribute `eras`. A run is UNKNOWN if some of its events are of each detector."""
    found: dict[int, int] = {}
    for item in eras:
        if isinstance(item, dict) and isinstance(item.get("run"), int):
            phase = 0 if item.get("pixel_phase") == 0 else 1
            found[item["run"]] = phase if found.get(item["run"], phase) == phase else UNKNOWN
    return found


def layers_of(modules: NDArray[Any], phases: NDArray[Any]) -> NDArray[Any]:
    layers = np.full(len(modules), UNKNOWN, np.int16)
    for phase, layout in enumerate(LAYOUTS):
        own = phases == phase
        layers[own] = layout.layers(modules[own])
    return layers
