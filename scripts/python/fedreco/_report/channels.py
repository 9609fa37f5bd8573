"""Each detector's channels as a grid, and which of them are dead or hot."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._detids import EB, HB, HE, HF, HO, Columns, Values, hcal_phi_step
from .._pixel import LADDER_MODULES, LAYOUTS

# A channel is compared with the median of its ring: the channels that are alike by symmetry around the beam.
DEAD_MEDIAN = 20
HOT_FACTOR = 5
HOT_MARGIN = 20


@dataclass
class Grid:
    name: str
    sources: tuple[str, ...]  # The first of these collections that has rows is counted.
    rings: Values  # Each place's ring, or -1 where there is no channel.
    places: Callable[[Columns], tuple[Values, tuple[Values, ...]]]  # Which rows are on the grid, and their indices.
    label: Callable[..., str]
    pixel_phase: int | None = None
    parts: tuple[int, ...] = ()  # A channel may have parts, which the maps show apart.


# The ROCs of the modules on a blade of Phase 0, in rows and columns.
PLAQUETTES = np.array([(1, 2), (2, 3), (2, 4), (1, 5), (2, 3), (2, 4), (2, 5)])


def rocs_of(rows: Columns, sizes: Values) -> tuple[Values, Values]:
    """The row and the column of the ROC under a digi, a hit, or the middle of a cluster. `sizes` is by module."""
    if "row" in rows:
        return rows["row"] // 80, rows["col"] // 52
    if "min_row" in rows:
        return (rows["min_row"] + rows["max_row"]) // 160, (rows["min_col"] + rows["max_col"]) // 104
    size = sizes.take(rows["module"], axis=0, mode="clip")
    roc_cm = 0.81
    found = np.clip(np.column_stack([rows["x_local"], rows["y_local"]]) / roc_cm + size / 2, 0, size - 1).astype(int)
    return found[:, 0], found[:, 1]


def pixel_grid(phase: int) -> Grid:
    layout = LAYOUTS[phase]
    module = np.arange(layout.layer_starts[-1])
    layer = layout.layers(module)
    within = module - np.array(layout.layer_starts)[layer]
    if phase == 0:  # The half modules, on both sides of the cut between the barrel's halves, are rings of their own.
        quarter = np.diff(layout.layer_starts)[layer] // (4 * LADDER_MODULES)
        is_half = np.isin((within // LADDER_MODULES + 1) % (2 * quarter) - quarter, (0, 1))
        in_barrel, on_disk = within % LADDER_MODULES + LADDER_MODULES * is_half, within % layout.blade_modules
    else:  # A disk has 22 inner and 34 outer blades.
        in_barrel, on_disk = within % LADDER_MODULES, within % 2 + 2 * (within >= 44)
    sizes = np.array([(2, 8)] * len(module))
    if phase == 0:
        sizes[is_half & (layer < layout.barrel_layers), 0] = 1
        sizes[layer >= layout.barrel_layers] = PLAQUETTES[on_disk[layer >= layout.barrel_layers]]
    return Grid(
        layout.name,
        ("pixel/clusters", "pixel/digis", "pixel/hits"),
        2 * LADDER_MODULES * layer + np.where(layer < layout.barrel_layers, in_barrel, on_disk),
        lambda rows: (rows["phase"] == phase, (rows["module"], *rocs_of(rows, sizes))),
        lambda index: f"module {index}",
        phase,
        (2, 8),
    )


def barrel_grid() -> Grid:
    ieta, iphi = np.mgrid[-85:86, 0:361]
    return Grid(
        "ECAL barrel",
        ("ecal/rechits", "ecal/digis"),
        np.where((ieta != 0) & (iphi != 0), ieta + 85, -1),
        lambda rows: (rows["subdet"] == EB, (rows["ieta"] + 85, rows["iphi"])),
        lambda row, iphi: f"ieta {row - 85}, iphi {iphi}",
    )


def endcap_grid() -> Grid:
    side, ix, iy = np.mgrid[0:2, 0:101, 0:101]
    column, row = np.minimum(ix, 101 - ix), np.minimum(iy, 101 - iy)
    # The outline of a quadrant: the first and last crystal of each row, counted from the rim.
    first = np.repeat([51, 41, 36, 26, 21, 16, 14, 9, 6, 4, 1], [1, 3, 2, 3, 5, 2, 5, 5, 10, 5, 10])
    last = np.array([50] * 40 + [45, 43, 42, 41, 40, 40] + [39] * 5)
    radius = np.hypot(ix - 50.5, iy - 50.5).astype(int)
    return Grid(
        "ECAL endcaps",
        ("ecal/rechits", "ecal/digis"),
        np.where((column >= first[row]) & (column <= last[row]), 100 * side + radius, -1),
        lambda rows: (rows["ix"] > 0, ((rows["side"] + 1) // 2, rows["ix"], rows["iy"])),
        lambda side, ix, iy: f"ix {ix}, iy {iy}, {'+' if side else '-'}z",
    )


def hcal_grid() -> Grid:
    subdet, depth, ieta, iphi = np.mgrid[0:5, 0:8, -41:42, 0:73]
    step = hcal_phi_step(subdet, np.abs(ieta))
    # The set of rings has changed over the years. A ring without hits has no dead or hot channels.
    is_cell = np.isin(subdet, (HB, HE, HO, HF)) & (iphi > 0) & (iphi % step == step - 1)
    return Grid(
        "HCAL",
        ("hcal/rechits", "hcal/digis"),
        np.where(is_cell, (8 * subdet + depth) * 100 + ieta + 41, -1),
        lambda rows: (rows["subdet"] > 0, (rows["subdet"], rows["depth"], rows["ieta"] + 41, rows["iphi"])),
        lambda subdet, depth, row, iphi: f"H{' BEOF'[subdet]} ieta {row - 41}, iphi {iphi}, depth {depth}",
    )


GRIDS = [pixel_grid(0), pixel_grid(1), barrel_grid(), endcap_grid(), hcal_grid()]


class Occupancy:
    """Sums for each place of a grid."""

    HARD_ET = 1.0  # GeV. If every channel is read out, only hits above the noise can reveal a hot channel.

    def __init__(self, grid: Grid, source: str) -> None:
        self.grid, self.source = grid, source
        self.hits, self.hard_hits, self.energy = (np.zeros(grid.rings.shape + grid.parts) for _ in range(3))

    def add(self, _counts: Values, rows: Columns) -> None:
        mine, indices = self.grid.places(rows)
        for index, size in zip(indices, self.hits.shape):
            mine = mine & (index >= 0) & (index < size)
        flat = np.ravel_multi_index([index[mine] for index in indices], self.hits.shape)

        def sums(weights: Values | None) -> Values:
            return np.bincount(flat, weights, self.hits.size).reshape(self.hits.shape)

        self.hits += sums(None)
        if "et" in rows:
            self.hard_hits += sums(rows["et"][mine] > self.HARD_ET)
            self.energy += sums(rows["energy"][mine])


@dataclass
class Suspect:
    label: str
    state: str
    hits: int
    median: float


def ring_medians(rings: Values, counts: Values) -> Values:
    medians = np.zeros(counts.shape)
    for ring in np.unique(rings[(rings >= 0) & (counts > 0)]):
        medians[rings == ring] = np.median(counts[rings == ring])
    return medians


def find_suspects(occupancy: Occupancy) -> tuple[list[Suspect], int]:
    """Returns the hot and dead channels, most hits first, and how many channels could be tested for being dead."""
    grid = occupancy.grid
    hits, hard_hits = (sums.reshape(*grid.rings.shape, -1).sum(-1) for sums in (occupancy.hits, occupancy.hard_hits))
    usual = ring_medians(grid.rings, hits)
    hard = f"hot above {Occupancy.HARD_ET:g} GeV of transverse energy"
    found: dict[str, Suspect] = {}
    for state, counts, medians in (
        (hard, hard_hits, ring_medians(grid.rings, hard_hits)),
        ("hot", hits, usual),
        ("dead", hits, usual),
    ):
        is_dead = (counts == 0) & (medians >= DEAD_MEDIAN)
        is_hot = (counts > HOT_FACTOR * medians + HOT_MARGIN) & (grid.rings >= 0)
        for place in zip(*np.nonzero(is_dead if state == "dead" else is_hot)):
            label = grid.label(*place)
            found[label] = Suspect(label, state, int(counts[place]), float(medians[place]))
    return sorted(found.values(), key=lambda suspect: -suspect.hits), int((usual >= DEAD_MEDIAN).sum())
