"""The report's histograms. Their bins are fixed, so that any two reports can be compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._detids import EB, EE, HB, HE, HF, HO, Columns, Values

ROWS = "rows"  # In place of a column: the number of rows in an event.


@dataclass(frozen=True)
class Spectrum:
    collection: str
    column: str
    title: str
    least: float
    most: float
    is_log: bool = False
    select: Callable[[Columns], Values] | None = None
    bins: int = 60

    def edges(self) -> Values:
        span = self.least, self.most, self.bins + 1
        edges = np.geomspace(*span) if self.is_log else np.linspace(*span)
        return np.asarray(np.unique(np.ceil(edges)) - 0.5 if self.column == ROWS else edges)


def part(*subdets: int) -> Callable[[Columns], Values]:
    return lambda rows: np.isin(rows["subdet"], subdets)


def timed(rows: Columns) -> Values:
    return np.asarray((rows["energy"] > 1) & (rows["time"] > -99))


SECTIONS = {
    "Pixel clusters": [
        Spectrum("pixel/clusters", "charge", "Cluster charge (electrons)", 1e3, 1e6, True),
        Spectrum("pixel/clusters", "size", "Cluster size (pixels)", 0.5, 40.5, bins=40),
        Spectrum("pixel/clusters", ROWS, "Clusters per event", 1, 1e5, True),
    ],
    "Tracks": [
        Spectrum("pixel/tracks", "pt", "Track pT (GeV)", 0.2, 200, True),
        Spectrum("pixel/tracks", "eta", "Track η", -3, 3),
        Spectrum("pixel/tracks", "phi", "Track φ (rad)", -np.pi, np.pi),
        Spectrum("pixel/tracks", "tip", "Transverse impact parameter (cm)", -0.5, 0.5),
        Spectrum("pixel/tracks", "zip", "Longitudinal impact parameter (cm)", -15, 15),
        Spectrum("pixel/tracks", "chi2_ndof", "Track χ²/ndof", 0, 30),
        Spectrum("pixel/tracks", "n_hits", "Hits per track", 2.5, 5.5, bins=3),
        Spectrum("pixel/tracks", ROWS, "Tracks per event", 1, 1e4, True),
    ],
    "Vertices": [
        Spectrum("pixel/vertices", "z", "Vertex z (cm)", -15, 15, bins=30),
        Spectrum("pixel/vertices", "n_tracks", "Tracks per vertex", -0.5, 149.5, bins=50),
        Spectrum("pixel/vertices", "sum_pt2", "Vertex ΣpT² (GeV²)", 0.1, 1e4, True, bins=30),
        Spectrum("pixel/vertices", ROWS, "Vertices per event", 0, 150, bins=50),
    ],
    "ECAL hits": [
        Spectrum("ecal/rechits", "energy", "Barrel energy (GeV)", 0.01, 1e3, True, part(EB)),
        Spectrum("ecal/rechits", "energy", "Endcap energy (GeV)", 0.01, 1e3, True, part(EE)),
        Spectrum("ecal/rechits", "time", "ECAL time above 1 GeV (ns)", -30, 30, select=timed),
        Spectrum("ecal/rechits", "chi2", "ECAL χ²", 0, 60),
    ],
    "HCAL hits": [
        Spectrum("hcal/rechits", "energy", "HB and HE energy (GeV)", 0.01, 1e3, True, part(HB, HE)),
        Spectrum("hcal/rechits", "energy", "HF energy (GeV)", 0.1, 1e4, True, part(HF)),
        Spectrum("hcal/rechits", "energy", "HO energy (GeV)", 0.01, 1e3, True, part(HO)),
        Spectrum("hcal/rechits", "time", "HCAL time above 1 GeV (ns)", -30.5, 29.5, select=timed),
        Spectrum("hcal/rechits", "chi2", "MAHI χ²", 0, 60, select=lambda rows: rows["chi2"] >= 0),
    ],
}


class Histogram:
    def __init__(self, spectrum: Spectrum) -> None:
        self.spectrum = spectrum
        self.counts = np.zeros(len(spectrum.edges()) - 1)
        self.entries = 0
        self.total = 0.0

    def add(self, counts: Values, rows: Columns) -> None:
        spectrum = self.spectrum
        values = counts if spectrum.column == ROWS else rows[spectrum.column]
        values = (values[spectrum.select(rows)] if spectrum.select else values).astype(np.float64)
        self.counts += np.histogram(values, spectrum.edges())[0]
        self.entries += len(values)
        self.total += float(values.sum())

    def summary(self) -> str:
        if not self.entries:
            return "no entries"
        outside = self.entries - int(self.counts.sum())
        return f"{self.entries:,} entries, {outside:,} out of range, mean {self.total / self.entries:.4g}"
