"""The report's figures. They contain no text from the user, which matplotlib could read as a formula."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from .._detids import HB, HE, HF, HO, Values, hcal_phi_step
from .._pixel import LADDER_MODULES, LAYOUTS, Layout
from .channels import Grid
from .spectra import Histogram, shown_bins

BLUE, ORANGE = "#1f5fa8", "#d9730d"

Panel = tuple[str, str, str, Values, tuple[float, float, float, float]]  # Title, axes' labels, values, extent.


def spectrum_figure(own: Histogram, events: int, reference: tuple[Histogram, int] | None) -> Any:
    spectrum = own.spectrum
    edges, counts = shown_bins([own, reference[0]] if reference else [own])
    figure = Figure(figsize=(4.2, 3.8 if reference else 3.0))
    figure.subplots_adjust(0.17, 0.16, 0.96, 0.97, hspace=0.06)
    axes = figure.subplots(2, sharex=True, height_ratios=[3, 1]) if reference else [figure.subplots()]
    values = counts[0] / max(events, 1)
    axes[0].stairs(values, edges, fill=True, color=BLUE, alpha=0.75, label="this file")
    if reference:
        earlier = counts[1] / max(reference[1], 1)
        axes[0].stairs(earlier, edges, color=ORANGE, linewidth=1.4, label="reference")
        axes[0].legend(fontsize=8, frameon=False)
        ratio = np.divide(values, earlier, out=np.full(len(values), np.nan), where=earlier > 0)
        axes[1].axhline(1, color=ORANGE, linewidth=1)
        axes[1].plot((edges[:-1] + edges[1:]) / 2, np.clip(ratio, 0.52, 1.48), ".", color=BLUE, markersize=4)
        axes[1].set(ylabel="ratio", ylim=(0.5, 1.5))
    filled = values[values > 0]
    if filled.size and filled.max() > 200 * filled.min():
        axes[0].set_yscale("log")
    axes[0].set_ylabel("entries per event")
    axes[-1].set(xlabel=spectrum.title, xscale="log" if spectrum.is_log else "linear", xlim=(edges[0], edges[-1]))
    return figure


def pixel_panels(layout: Layout, values: Values) -> list[Panel]:
    """`values` has a row of 2 by 8 ROCs for each module."""

    def side_by_side(layer: Values, modules: int) -> Values:
        rows, columns = layer.shape[1:]
        return layer.reshape(-1, modules, rows, columns).transpose(0, 2, 1, 3).reshape(-1, modules * columns)

    found: list[Panel] = []
    layers = np.split(values, layout.layer_starts[1:-1])
    for number, layer in enumerate(layers[: layout.barrel_layers]):
        rocs = side_by_side(layer, LADDER_MODULES)
        extent = 0.5, LADDER_MODULES + 0.5, 0.5, len(rocs) / 2 + 0.5
        found.append((f"Layer {number} (BPix{number + 1})", "module", "ladder", rocs, extent))
    disks = [side_by_side(layer, layout.blade_modules) for layer in layers[layout.barrel_layers :]]
    count = len(disks) // 2
    for side, start in ("+", 0), ("−", count):
        first = layout.barrel_layers + start
        extent = first - 0.5, first + count - 0.5, 0.5, len(disks[0]) / 2 + 0.5
        found.append((f"Disks at {side}z", "layer", "blade", np.hstack(disks[start : start + count]), extent))
    return found


def panels(grid: Grid, values: Values) -> list[Panel]:
    """Arranges a grid's sums in maps that follow the layout of the detector."""
    if grid.pixel_phase is not None:
        return pixel_panels(LAYOUTS[grid.pixel_phase], values)
    if grid.name == "ECAL barrel":
        return [("ECAL barrel", "iphi", "ieta", values[:, 1:], (0.5, 360.5, -85.5, 85.5))]
    if grid.name == "ECAL endcaps":
        return [(f"Endcap at {z}z", "ix", "iy", values[i, 1:, 1:].T, (0.5, 100.5) * 2) for i, z in enumerate("−+")]
    towers = values.sum(axis=1)[:, :, 1:]
    steps = hcal_phi_step(np.arange(len(towers))[:, np.newaxis], np.abs(np.arange(-41, 42)))[..., np.newaxis]
    towers = sum(np.roll(towers, shift, axis=2) * (shift < steps) for shift in range(4))  # A wide cell fills its span.
    extent = (-41.5, 41.5, 0.5, 72.5)
    return [
        ("HB and HE", "ieta", "iphi", (towers[HB] + towers[HE]).T, extent),
        ("HF", "ieta", "iphi", towers[HF].T, extent),
        ("HO", "ieta", "iphi", towers[HO, 26:-26].T, (-15.5, 15.5, 0.5, 72.5)),
    ]


def draw_maps(maps: list[Panel], norm: Any, colours: str, unit: str) -> Any:
    rows = 2 if len(maps) > 3 else 1
    figure = Figure(figsize=(12, 4.4 * rows), layout="constrained")
    axes = figure.subplots(rows, -(-len(maps) // rows), squeeze=False).ravel()
    for spare in axes[len(maps) :]:
        spare.set_axis_off()
    for own, (title, x, y, values, extent) in zip(axes, maps):
        image = own.imshow(values, colours, norm, aspect="auto", interpolation="nearest", origin="lower", extent=extent)
        own.set(title=title, xlabel=x, ylabel=y, facecolor="#ececec")
        own.locator_params(integer=True, nbins=6)
        if x == "ix":
            own.set_aspect("equal")
    figure.colorbar(image, ax=axes, label=unit, fraction=0.03, pad=0.02)
    return figure


def occupancy_figure(grid: Grid, rates: Values) -> Any:
    maps = [(title, x, y, np.where(v > 0, v, np.nan), extent) for title, x, y, v, extent in panels(grid, rates)]
    filled = np.concatenate([values[values > 0] for _, _, _, values, _ in maps])
    least, most = (filled.min(), filled.max()) if filled.size else (1, 1)
    return draw_maps(maps, LogNorm(least, most) if most > 10 * least else Normalize(0, most), "viridis", "per event")


def ratio_figure(grid: Grid, own: Values, reference: Values) -> Any:
    maps = [
        (title, x, y, np.divide(values, earlier, out=np.full(values.shape, np.nan), where=earlier > 0), extent)
        for (title, x, y, values, extent), (_, _, _, earlier, _) in zip(panels(grid, own), panels(grid, reference))
    ]
    changes = np.abs(np.concatenate([values[np.isfinite(values)] for _, _, _, values, _ in maps]) - 1)
    reach = float(np.clip(np.percentile(changes, 99), 0.01, 1)) if changes.size else 1
    return draw_maps(maps, Normalize(1 - reach, 1 + reach), "RdBu_r", "this file / reference")
