#!/usr/bin/env python3
"""Compares hits, tracks and vertices with the truth of the simulation that they came from.

A hit belongs to each particle whose crossing lies within the bounds of its cluster, give or take a pixel. A track
belongs to a particle if all its hits do, or all but one of four or five. Widths are half the central 68%.
A vertex belongs to a collision if most of its tracks do.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from truth import Columns, events_of, width

# By the phase of the pixel detector: the first module of each layer, and the number of hits of a full track.
FIRST_MODULES = {0: [0, 160, 416, 768, 936, 1104, 1272], 1: [0, 96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744]}
FULL_HITS = {0: 3, 1: 4}
LEAST_VERTEX_PT, LEAST_VERTEX_PARTICLES = 0.5, 5
LEAST_PT = 0.9
MICRON = 1e-4


def crossings_of_hit(hit: int, clusters: Columns, crossings: Columns) -> Any:
    inside = crossings["module"] == clusters["module"][hit]
    candidates = np.flatnonzero(inside)
    for axis in "row", "col":
        place = crossings[axis][candidates].astype(int)
        candidates = candidates[
            (place + 1 >= clusters[f"min_{axis}"][hit]) & (place - 1 <= clusters[f"max_{axis}"][hit])
        ]
    return candidates


class Tally:
    def __init__(self, phase: int) -> None:
        self.first_modules, self.full_hits = FIRST_MODULES[phase], FULL_HITS[phase]
        self.counts: Counter[str] = Counter()
        self.samples: defaultdict[str, list[float]] = defaultdict(list)

    def add(self, name: str, residual: float, variance: float) -> None:
        self.samples[name].append(residual)
        self.samples[f"pull_{name}"].append(residual / variance**0.5)

    def add_event(self, truth: list[Columns], found: list[Columns]) -> None:
        crossings, particles, collisions = truth
        clusters, hits, tracks, vertices = found
        self.counts.update(events=1, hits=len(hits["x"]), tracks=len(tracks["pt"]), vertices=len(vertices["z"]))
        owners = [self.match(row[row >= 0], clusters, hits, crossings) for row in tracks["hits"]]
        is_full = self.layers_crossed(particles, crossings) >= self.full_hits
        self.count_tracks(np.array(owners, int), tracks, np.flatnonzero(is_full & (particles["pt"] > LEAST_PT)))
        votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for track, owner in enumerate(owners):
            if owner >= 0:
                votes[tracks["vertex"][track]][particles["vertex"][owner]] += 1
            if owner >= 0 and tracks["n_hits"][track] >= self.full_hits and particles["pt"][owner] > LEAST_PT:
                self.add_track({name: values[track] for name, values in tracks.items()}, owner, particles, collisions)
        matched = []
        for vertex, z in enumerate(vertices["z"]):
            for collision, count in votes[vertex].most_common(1):
                self.add("vertex_z", z - collisions["z"][collision], vertices["err_z"][vertex] ** 2)
                matched += [collision] if 2 * count > vertices["n_tracks"][vertex] else []
        sizes = np.bincount(particles["vertex"][is_full & (particles["pt"] > LEAST_VERTEX_PT)])
        large = np.flatnonzero(sizes >= LEAST_VERTEX_PARTICLES)
        self.counts.update(
            large_collisions=len(large),
            found_collisions=int(np.isin(large, matched).sum()),
            fake_vertices=len(vertices["z"]) - len(set(matched)),
        )

    def match(self, rows: Any, clusters: Columns, hits: Columns, crossings: Columns) -> int:
        """The particle of a track, or -1."""
        votes: Counter[int] = Counter()
        for hit in rows:
            own = crossings_of_hit(hit, clusters, crossings)
            votes.update(set(crossings["particle"][own]) - {-1})
            for axis in "xy" if len(own) == 1 else "":
                residual = hits[f"{axis}_local"][hit] - crossings[f"{axis}_local"][own[0]]
                self.add(f"hit_{axis}", residual, hits[f"err_{axis}"][hit] ** 2)
        return next((int(owner) for owner, count in votes.most_common(1) if count >= max(3, len(rows) - 1)), -1)

    def layers_crossed(self, particles: Columns, crossings: Columns) -> Any:
        primary = crossings["particle"] >= 0
        crossed = np.zeros((len(particles["pt"]), len(self.first_modules)), bool)
        layers = np.digitize(crossings["module"][primary], self.first_modules) - 1
        crossed[crossings["particle"][primary], layers] = True
        return crossed.sum(axis=1)

    def count_tracks(self, owners: Any, tracks: Columns, wanted: Any) -> None:
        long = tracks["n_hits"] >= 4
        self.counts.update(
            wanted=len(wanted),
            found=int(np.isin(wanted, owners).sum()),
            fakes=int((owners < 0).sum()),
            long=int(long.sum()),
            long_fakes=int((owners[long] < 0).sum()),
            repeats=int((owners >= 0).sum()) - len(set(owners) - {-1}),
        )

    def add_track(self, track: Columns, owner: int, particles: Columns, collisions: Columns) -> None:
        pt, eta, phi, charge, vertex = (particles[name][owner] for name in ("pt", "eta", "phi", "charge", "vertex"))
        x, y, z = (collisions[axis][vertex] for axis in "xyz")
        circle, line = track["cov_circle"], track["cov_line"]
        self.samples["relative_pt"].append(track["pt"] / pt - 1)
        self.add("phi", (track["phi"] - phi + np.pi) % (2 * np.pi) - np.pi, circle[0])
        self.add("tip", track["tip"] - (x * np.sin(phi) - y * np.cos(phi)), circle[3])
        self.add("charge_over_pt", track["charge"] / track["pt"] - charge / pt, circle[5])
        self.add("cot_theta", np.sinh(track["eta"]) - np.sinh(eta), line[0])
        self.add("zip", track["zip"] - (z - np.sinh(eta) * (x * np.cos(phi) + y * np.sin(phi))), line[2])

    def figures(self) -> dict[str, float]:
        def share(part: str, whole: str) -> float:
            return self.counts[part] / self.counts[whole] if self.counts[whole] else float("nan")

        return {
            **{f"{name}_per_event": share(name, "events") for name in ("hits", "tracks", "vertices")},
            "efficiency": share("found", "wanted"),
            "fake_rate": share("fakes", "tracks"),
            "fake_rate_4_hits": share("long_fakes", "long"),
            "duplicate_rate": share("repeats", "tracks"),
            "vertex_efficiency": share("found_collisions", "large_collisions"),
            "vertex_fake_rate": share("fake_vertices", "vertices"),
            "relative_pt_width": width(self.samples["relative_pt"]),
            **{
                f"{name}_width_um": width(self.samples[name]) / MICRON
                for name in ("hit_x", "hit_y", "tip", "zip", "vertex_z")
            },
            **{f"{name}_width": width(values) for name, values in self.samples.items() if name.startswith("pull_")},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", type=Path, help="a file from 'fedreco simulate'")
    parser.add_argument("reco", type=Path, help="what 'fedreco run' made of it")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    truth = list(events_of(options.raw, "truth/pixel_crossings", "truth/particles", "truth/vertices"))
    found = list(events_of(options.reco, "pixel/clusters", "pixel/hits", "pixel/tracks", "pixel/vertices"))
    if len(truth) != len(found):
        sys.exit(f"{options.raw} has {len(truth)} events and {options.reco} has {len(found)}")
    with h5py.File(options.reco) as file:
        eras = json.loads(file.attrs.get("eras", "[]"))
    tally = Tally(eras[0].get("pixel_phase", 1) if eras else 1)
    for event in zip(truth, found):
        tally.add_event(*event)
    figures = tally.figures()
    print(
        json.dumps(figures) if options.json else "\n".join(f"{name:28} {value:.5g}" for name, value in figures.items())
    )


if __name__ == "__main__":
    main()
