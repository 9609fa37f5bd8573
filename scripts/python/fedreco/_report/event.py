"""The drawing of one event."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from .._detids import Columns, hcal_phi_step, tower_edges
from .._errors import InputError
from .._folder import Skim, Source
from .markup import Html, picture, tag
from .plots import BLUE, ORANGE

_LEAST_ET = 0.2
_LEAST_CLUSTER_ET = 0.5
_OBJECTS = "ecal/clusters", "hcal/clusters", "calo/towers", "calo/sums"
# The stored columns without which a collection cannot be drawn.
_NEEDED = {
    "pixel/hits": {"x", "y", "z"},
    "pixel/tracks": {"charge", "pt", "eta", "phi", "tip", "zip", "vertex"},
    "pixel/vertices": {"z"},
    "ecal/rechits": {"detid", "energy"},
    "hcal/rechits": {"detid", "energy"},
    "ecal/clusters": {"et", "eta", "phi"},
    "hcal/clusters": {"et", "eta", "phi"},
    "calo/towers": {"ieta", "iphi", "et"},
    "calo/sums": {"met_x", "met_y", "sum_et"},
}
_CM_PER_GEV = 87.5  # A track's radius per GeV of pT, in a field of 3.8 T.


def find_event(file: Source, wanted: str) -> int:
    """Finds an event by RUN:LUMI:EVENT or by index. A number that is too large for an index is an event number."""
    parts = [part.strip() for part in wanted.split(":")]
    if len(parts) not in (1, 3) or not all(part.isascii() and part.isdecimal() and len(part) < 20 for part in parts):
        raise InputError(f"--event '{wanted}': give an index (counted from 0) or RUN:LUMI:EVENT")
    numbers = [int(part) for part in parts]
    if len(numbers) == 1 and numbers[0] < file.events:
        return numbers[0]
    for piece in file.pieces([], range(file.events)):
        ids = file.read("events", piece)[1]
        names = ("run", "lumi", "event")[-len(numbers) :]
        matches = np.all([ids[name] == np.uint64(number) for name, number in zip(names, numbers)], axis=0)
        if matches.any():
            return piece[int(matches.argmax())]
    raise InputError(f"{file.path}: it has no event {wanted} among its {file.events} events (indices start at 0)")


def draw_tracker(rows: dict[str, Columns]) -> Any:
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    across, along = figure.subplots(1, 2, width_ratios=[1, 2.2])
    if hits := rows.get("pixel/hits"):
        across.plot(hits["x"], hits["y"], ",", color="#444")
        along.plot(hits["z"], np.hypot(hits["x"], hits["y"]) * np.sign(hits["y"]), ",", color="#444")
    if tracks := rows.get("pixel/tracks"):
        path = np.linspace(0, 17, 18)[:, np.newaxis]
        turn = -tracks["charge"] * path / (2 * _CM_PER_GEV * tracks["pt"])
        chord = path * np.sinc(turn / np.pi)
        x = tracks["tip"] * np.sin(tracks["phi"]) + chord * np.cos(tracks["phi"] + turn)
        y = -tracks["tip"] * np.cos(tracks["phi"]) + chord * np.sin(tracks["phi"] + turn)
        z, r = tracks["zip"] + path * np.sinh(tracks["eta"]), chord * np.sign(tracks["phi"])
        for chosen, colour, alpha in (tracks["vertex"] != 0, BLUE, 0.15), (tracks["vertex"] == 0, ORANGE, 0.9):
            for axes, a, b in (across, x, y), (along, z, r):
                if chosen.any():
                    axes.plot(a[:, chosen], b[:, chosen], color=colour, alpha=alpha, linewidth=0.7)
    if vertices := rows.get("pixel/vertices"):
        along.plot(vertices["z"], np.zeros(len(vertices["z"])), "|", color="black")
    across.set(xlabel="x (cm)", ylabel="y (cm)", xlim=(-18, 18), ylim=(-18, 18), aspect="equal")
    along.set(xlabel="z (cm)", ylabel="r (cm), with the sign of y", xlim=(-55, 55), ylim=(-18, 18))
    return figure


def draw_calorimeters(rows: dict[str, Columns]) -> Any:
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, colour, marker in ("HCAL", BLUE, "s"), ("ECAL", ORANGE, "o"):
        if hits := rows.get(f"{name.lower()}/rechits"):
            shown = hits["et"] > _LEAST_ET
            et = hits["et"][shown]
            label = f"{name}: {len(et)} hits, {et.sum():.1f} GeV"
            axes.scatter(hits["eta"][shown], hits["phi"][shown], np.minimum(25 * et, 2500), colour, marker, alpha=0.5)
            axes.plot([], [], marker, color=colour, label=label)
    axes.legend(loc="upper right")
    axes.set(xlabel="η", ylabel="φ (rad)", xlim=(-5.2, 5.2), ylim=(-np.pi, np.pi))
    return figure


def draw_objects(rows: dict[str, Columns]) -> Any:
    figure = Figure(figsize=(12, 5.2), layout="constrained")
    axes = figure.subplots()
    if towers := rows.get("calo/towers"):
        et = np.full((72, 83), np.nan)
        spans = hcal_phi_step(np.zeros(1), np.abs(towers["ieta"]))
        for step in range(4):
            own = spans > step
            et[(towers["iphi"][own] + step + 35) % 72, towers["ieta"][own] + 41] = towers["et"][own]
        norm = LogNorm(0.1, max(10.0, float(towers["et"].max())))
        mesh = axes.pcolormesh(tower_edges(), np.linspace(-np.pi, np.pi, 73), et, norm=norm, cmap="Greys")
        figure.colorbar(mesh, label="tower ET (GeV)", pad=0.01)
    for name, colour, marker in ("HCAL", BLUE, "s"), ("ECAL", ORANGE, "o"):
        if clusters := rows.get(f"{name.lower()}/clusters"):
            shown = clusters["et"] > _LEAST_CLUSTER_ET
            area = np.minimum(25 * clusters["et"][shown], 2500)
            axes.scatter(clusters["eta"][shown], clusters["phi"][shown], area, "none", marker, edgecolors=colour)
            axes.plot([], [], marker, color=colour, fillstyle="none", label=f"{shown.sum()} {name} clusters")
    if sums := rows.get("calo/sums"):
        label = f"missing ET {sums['met'][0]:.1f} GeV, of ΣET {sums['sum_et'][0]:.0f} GeV"
        axes.axhline(sums["met_phi"][0], color="#b0306a", linestyle="--", label=label)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    axes.set(xlabel="η", ylabel="φ (rad)", xlim=(-5.2, 5.2), ylim=(-np.pi, np.pi))
    return figure


def event_parts(file: Source, index: int) -> list[Html]:
    kept = Skim.of(file).columns
    drawn = ["events", *(name for name, needed in _NEEDED.items() if needed <= set(kept.get(name, needed)))]
    read = {name: file.read(name, range(index, index + 1)) for name in drawn if name in ("events", *file.collections)}
    rows = {name: columns for name, (counts, columns) in read.items() if counts[0]}
    ids = rows["events"]
    parts = [tag("p", f"Run {ids['run'][0]}, lumi section {ids['lumi'][0]}, event {ids['event'][0]} (index {index}).")]
    if "selected" in ids and not ids["selected"][0]:
        return [*parts, tag("p", "This event was not selected, so the file has no rows for it.")]
    if "pixel/hits" in rows or "pixel/tracks" in rows:
        parts.append(picture(draw_tracker(rows), "The event's tracks", "Tracks of the leading vertex are orange."))
    if "ecal/rechits" in rows or "hcal/rechits" in rows:
        caption = f"Hits with a transverse energy above {_LEAST_ET} GeV. The area of a marker shows that energy."
        parts.append(picture(draw_calorimeters(rows), "The event's calorimeter hits", caption))
    if any(name in rows for name in _OBJECTS[:-1]):
        caption = (
            f"Towers, the clusters with a transverse energy above {_LEAST_CLUSTER_ET} GeV, and the φ of missing ET."
        )
        parts.append(picture(draw_objects(rows), "The event's towers and clusters", caption))
    return parts if len(parts) > 1 else [*parts, tag("p", "The file has no hits for this event.")]
