"""The HCAL's charge by channel and sample, for test stands. It needs neither a map nor constants."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .._detids import Columns, Values

MOST_SAMPLES = 32
_ADDRESS = "fed", "crate", "slot", "spigot", "fiber", "channel"
_MOST_LABELS = 48


def _bin_centres(runs: list[tuple[int, int]], growth: int, starts: list[float]) -> Values:
    widths = np.repeat([width for _, width in runs], [count for count, _ in runs])
    centres = np.concatenate([start + (np.cumsum(widths) - widths / 2) * growth**i for i, start in enumerate(starts)])
    return np.resize(centres, 256)


_QIE8 = _bin_centres([(15, 1), (7, 2), (4, 3), (3, 4), (3, 5)], 5, [-1, 57, 347, 1797])
# CMS's nominal table for a QIE10, and for a QIE11 without a shunt, starts at 0 and has steps of 3.15 fC.
_QIE10 = 3.15 * _bin_centres([(16, 1), (20, 2), (21, 4), (7, 8)], 8, [0, 172, 1548, 12556])
_FC_BY_FLAVOUR = {0: _QIE10, 1: _QIE10, 2: _QIE10, 3: _QIE10, 5: _QIE8, 6: _QIE8}


class Pulses:
    """The sum of the charge in each sample of each channel, and how many charges it has."""

    def __init__(self) -> None:
        self.sums: dict[tuple[int, ...], Values] = {}

    def add(self, digi_counts: Values, digis: Columns, sample_counts: Values, adcs: Values) -> None:
        first = digis["first_sample"] + np.repeat(np.cumsum(sample_counts) - sample_counts, digi_counts)
        address = np.column_stack([digis.get(name, np.full(len(first), -1)) for name in _ADDRESS]).astype(np.int64)
        for flavour, charges in _FC_BY_FLAVOUR.items():
            own = np.flatnonzero(digis["flavour"] == flavour)
            channels, channel_of = np.unique(address[own], axis=0, return_inverse=True)
            sums = np.zeros((len(channels), 2, MOST_SAMPLES))
            for sample in range(min(int(digis["n_samples"][own].max(initial=0)), MOST_SAMPLES)):
                has_it = digis["n_samples"][own] > sample
                where = channel_of.ravel()[has_it]
                sums[:, 0, sample] = np.bincount(where, charges[adcs[first[own][has_it] + sample]], len(channels))
                sums[:, 1, sample] = np.bincount(where, minlength=len(channels))
            for channel, more in zip(channels.tolist(), sums):
                self.sums[tuple(channel)] = self.sums.get(tuple(channel), 0) + more

    def means(self) -> tuple[list[str], Values]:
        """A label for each channel, and its mean charges. They are NaN for samples that it never has."""
        channels = sorted(self.sums)
        charges, counts = np.array([self.sums[channel] for channel in channels]).transpose(1, 0, 2)
        labels = [
            f"{fed}/{slot if spigot < 0 else spigot}/{fibre}/{channel}"
            for fed, _, slot, spigot, fibre, channel in channels
        ]
        means = np.divide(charges, counts, out=np.full(counts.shape, np.nan), where=counts > 0)
        return labels, means[:, counts.any(axis=0)]

    def figure(self) -> Any:
        labels, means = self.means()
        figure = Figure(figsize=(12, 4.6), layout="constrained")
        by_channel, by_sample = figure.subplots(1, 2, width_ratios=[2.6, 1])
        positive = means[means > 0]
        is_wide = positive.size and positive.max() > 100 * positive.min()
        image = by_channel.imshow(
            means.T, norm="symlog" if is_wide else None, aspect="auto", interpolation="nearest", origin="lower"
        )
        shown = range(0, len(labels), -(-len(labels) // _MOST_LABELS))
        by_channel.set_xticks(shown, [labels[i] for i in shown], rotation=90, fontsize=7)
        by_channel.set(xlabel="FED / slot or spigot / fibre / channel", ylabel="sample", facecolor="#ececec")
        by_channel.locator_params("y", integer=True)
        figure.colorbar(image, label="mean charge (fC)", pad=0.01)
        by_sample.plot(means[shown].T, linewidth=0.8, alpha=0.7)
        by_sample.set(xlabel="sample", ylabel="mean charge (fC)", yscale="symlog" if is_wide else "linear")
        by_sample.locator_params("x", integer=True)
        return figure
