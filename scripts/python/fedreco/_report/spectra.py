"""The report's histograms. Their bins are fixed, so that one pass fills them and any two files can be compared."""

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
    fits_data: bool = False  # The plot shows only the range that has entries, in fewer bins.

    def edges(self) -> Values:
        span = self.least, self.most, self.bins + 1
        edges = np.geomspace(*span) if self.is_log else np.linspace(*span)
        return np.asarray(np.unique(np.ceil(edges)) - 0.5 if self.column == ROWS else edges)


def part(*subdets: int) -> Callable[[Columns], Values]:
    return lambda rows: np.isin(rows["subdet"], subdets)


def timed(*subdets: int) -> Callable[[Columns], Values]:
    return lambda rows: part(*subdets)(rows) & (rows["energy"] > 1) & (rows["time"] > -99)


def track_spectra(kind: str, select: Callable[[Columns], Values]) -> list[Spectrum]:
    return [
        Spectrum("pixel/tracks", "pt", f"pT, {kind} (GeV)", 0.2, 200, True, select),
        Spectrum("pixel/tracks", "eta", f"η, {kind}", -3, 3, select=select),
        Spectrum("pixel/tracks", "phi", f"φ, {kind} (rad)", -np.pi, np.pi, select=select),
        Spectrum("pixel/tracks", "tip", f"Transverse impact parameter, {kind} (cm)", -0.5, 0.5, select=select),
        Spectrum("pixel/tracks", "zip", f"Longitudinal impact parameter, {kind} (cm)", -15, 15, select=select),
        Spectrum("pixel/tracks", "chi2_ndof", f"χ²/ndof, {kind}", 0, 30, select=select),
        Spectrum(
            "pixel/tracks", ROWS, f"Tracks per event, {kind}", 0, 1e4, select=select, bins=10**4, fits_data=True
        ),
    ]


def cluster_spectra(name: str) -> list[Spectrum]:
    collection = f"{name.lower()}/clusters"
    return [
        Spectrum(collection, "et", f"{name} cluster ET (GeV)", 0.01, 1e3, True),
        Spectrum(collection, "eta", f"{name} cluster η", -3, 3),
        Spectrum(collection, "phi", f"{name} cluster φ (rad)", -np.pi, np.pi, bins=36),
        Spectrum(collection, ROWS, f"{name} clusters per event", 0, 2e4, bins=2 * 10**4, fits_data=True),
    ]


# The text that a section starts with.
REMARKS = {
    "Tracks with 3 hits": "Many of these are chance combinations of hits, above all at high pT and high pile-up.",
}

SECTIONS = {
    "Pixel clusters": [
        Spectrum("pixel/clusters", "charge", "Cluster charge (electrons)", 1e3, 1e6, True),
        Spectrum("pixel/clusters", "size", "Cluster size (pixels)", 0.5, 40.5, bins=40),
        Spectrum("pixel/clusters", ROWS, "Clusters per event", 1, 1e5, True),
    ],
    "Tracks with 4 or more hits": [
        *track_spectra("4 or more hits", lambda rows: rows["n_hits"] > 3),
        Spectrum("pixel/tracks", "n_hits", "Hits per track, all tracks", 2.5, 5.5, bins=3),
    ],
    "Tracks with 3 hits": track_spectra("3 hits", lambda rows: rows["n_hits"] < 4),
    "Vertices": [
        Spectrum("pixel/vertices", "z", "Vertex z (cm)", -50, 50, bins=2000, fits_data=True),
        Spectrum("pixel/vertices", "n_tracks", "Tracks per vertex", -0.5, 9999.5, bins=10**4, fits_data=True),
        Spectrum("pixel/vertices", "sum_pt2", "Vertex ΣpT² (GeV²)", 0.01, 1e8, True, bins=200, fits_data=True),
        Spectrum("pixel/vertices", ROWS, "Vertices per event", 0, 2000, bins=2000, fits_data=True),
    ],
    "ECAL hits": [
        Spectrum("ecal/rechits", "energy", "Barrel energy (GeV)", 0.01, 1e3, True, part(EB)),
        Spectrum("ecal/rechits", "energy", "Endcap energy (GeV)", 0.01, 1e3, True, part(EE)),
        Spectrum("ecal/rechits", "time", "ECAL time above 1 GeV (ns)", -30, 30, select=timed(EB, EE)),
        Spectrum("ecal/rechits", "chi2", "ECAL χ²", 0, 60),
    ],
    "HCAL hits": [
        Spectrum("hcal/rechits", "energy", "HB and HE energy (GeV)", 0.01, 1e3, True, part(HB, HE)),
        Spectrum("hcal/rechits", "energy", "HF energy (GeV)", 0.1, 1e4, True, part(HF)),
        Spectrum("hcal/rechits", "energy", "HO energy (GeV)", 0.01, 1e3, True, part(HO)),
        Spectrum("hcal/rechits", "time", "HB and HE time above 1 GeV (ns)", -30.5, 29.5, select=timed(HB, HE)),
        Spectrum("hcal/rechits", "time", "HF time above 1 GeV (ns)", -30.25, 29.75, select=timed(HF)),
        Spectrum("hcal/rechits", "chi2", "MAHI χ²", 0, 60, select=lambda rows: rows["chi2"] >= 0),
    ],
    "Calorimeter clusters": [*cluster_spectra("ECAL"), *cluster_spectra("HCAL")],
    "Towers and missing ET": [
        Spectrum("calo/towers", "et", "Tower ET (GeV)", 0.01, 1e3, True),
        Spectrum("calo/sums", "met", "Missing ET (GeV)", 0, 5000, bins=10**4, fits_data=True),
        Spectrum("calo/sums", "met_phi", "Missing ET φ (rad)", -np.pi, np.pi, bins=24),
        Spectrum("calo/sums", "met_x", "Missing ET along x (GeV)", -2500, 2500, bins=10**4, fits_data=True),
        Spectrum("calo/sums", "met_y", "Missing ET along y (GeV)", -2500, 2500, bins=10**4, fits_data=True),
        Spectrum("calo/sums", "sum_et", "ΣET (GeV)", 0, 1e5, bins=2 * 10**4, fits_data=True),
    ],
}


class Histogram:
    def __init__(self, spectrum: Spectrum) -> None:
        self.spectrum = spectrum
        self.counts = np.zeros(len(spectrum.edges()) - 1)
        self.has_rows = False
        self.entries = 0
        self.total = 0.0

    def add(self, counts: Values, rows: Columns) -> None:
        spectrum = self.spectrum
        chosen: Values | slice = spectrum.select(rows) if spectrum.select else slice(None)
        if spectrum.column == ROWS:
            values = np.bincount(np.repeat(np.arange(len(counts)), counts)[chosen], minlength=len(counts))
            self.has_rows |= bool(values.any())
        else:
            values = rows[spectrum.column][chosen].astype(np.float64)
            self.has_rows |= len(values) > 0
        self.counts += np.histogram(values, spectrum.edges())[0]
        self.entries += len(values)
        self.total += float(values.sum())

    def summary(self) -> str:
        if not self.entries:
            return "no entries"
        outside = self.entries - int(self.counts.sum())
        return f"{self.entries:,} entries, {outside:,} out of range, mean {self.total / self.entries:.4g}"


def shown_bins(histograms: list[Histogram]) -> tuple[Values, list[Values]]:
    """Returns the edges to plot, and the counts of each histogram between them."""
    most_bins, least_bins = 40, 20
    spectrum, edges = histograms[0].spectrum, histograms[0].spectrum.edges()
    filled = np.flatnonzero(np.sum([histogram.counts for histogram in histograms], axis=0))
    if not spectrum.fits_data or not filled.size:
        return edges, [histogram.counts for histogram in histograms]
    span = int(filled[-1] - filled[0]) + 1
    width = -(-span // most_bins)
    margin = max(width, (least_bins - span) // 2)
    starts = np.arange(max(filled[0] - margin, 0), min(filled[-1] + margin + 1, len(edges) - 1), width)
    shown = np.append(edges[starts], edges[min(starts[-1] + width, len(edges) - 1)])
    return shown, [np.add.reduceat(histogram.counts, starts) for histogram in histograms]
