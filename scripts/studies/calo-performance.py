#!/usr/bin/env python3
"""Compares clusters and missing ET with the truth of the simulation that they came from.

A photon is compared with the most energetic ECAL cluster within 0.05 of it, and a parton with the sum of all ECAL and
HCAL clusters within 0.4. Directions are taken from the true vertex. Responses are medians, and widths are half the
central 68%. The true missing ET is 0.
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from truth import Columns, events_of, width

PHOTON = 22
# Photons between the barrel and the endcaps are left out.
PHOTON_REGIONS = {"barrel_photon": (0, 1.44), "endcap_photon": (1.57, 2.5)}
JET_REGIONS = {"barrel_jet": (0, 1.3), "endcap_jet": (1.3, 2.5)}


def seen_from(z: float, eta: float, phi: float, collections: list[Columns]) -> tuple[Any, Any, Any]:
    """The ET of the clusters, and how far they are from a direction in eta and in phi."""
    rows = {name: np.concatenate([own[name] for own in collections]) for name in ("energy", "x", "y", "z", "phi")}
    etas = np.arcsinh((rows["z"] - z) / np.hypot(rows["x"], rows["y"]))
    return rows["energy"] / np.cosh(etas), etas - eta, (rows["phi"] - phi + np.pi) % (2 * np.pi) - np.pi


def add_event(samples: dict[str, list[Any]], hard: Columns, z: float, ecal: Columns, hcal: Columns) -> None:
    for kind, pt, eta, phi in zip(hard["pdg_id"], hard["pt"], hard["eta"], hard["phi"]):
        is_photon = kind == PHOTON
        et, d_eta, d_phi = seen_from(z, eta, phi, [ecal] if is_photon else [ecal, hcal])
        weights = np.where(np.hypot(d_eta, d_phi) < (0.05 if is_photon else 0.4), et, 0)
        if is_photon:
            weights *= weights == weights.max(initial=0)
        found = [np.average(own, weights=weights) if weights.any() else np.nan for own in (d_eta, d_phi)]
        for region, (least, most) in (PHOTON_REGIONS if is_photon else JET_REGIONS).items():
            if least <= abs(eta) < most:
                samples[region].append((weights.sum() / pt, *found))


def figures_of(samples: dict[str, list[Any]], sums: list[Columns]) -> dict[str, float]:
    figures = {}
    for region, rows in sorted(samples.items()):
        response, d_eta, d_phi = np.array([row for row in rows if row[0] > 0]).T
        figures[f"{region}_count"] = float(len(rows))
        figures[f"{region}_efficiency"] = len(response) / len(rows)
        figures[f"{region}_response"] = float(np.median(response))
        figures[f"{region}_energy_resolution"] = width(list(response)) / float(np.median(response))
        figures[f"{region}_eta_resolution"] = width(list(d_eta))
        figures[f"{region}_phi_resolution"] = width(list(d_phi))
    for name in "met_x", "met_y":
        values = np.concatenate([own[name] for own in sums]).astype(np.float64)
        figures[f"{name}_mean"] = float(values.mean())
        figures[f"{name}_mean_error"] = float(values.std() / np.sqrt(len(values)))
        figures[f"{name}_resolution"] = width(list(values))
    return figures | {"sum_et_mean": float(np.mean([own["sum_et"] for own in sums]))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", type=Path, help="a file from 'fedreco simulate'")
    parser.add_argument("reco", type=Path, help="what 'fedreco run' made of it")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    truth = list(events_of(options.raw, "truth/hard_process", "truth/vertices"))
    found = list(events_of(options.reco, "ecal/clusters", "hcal/clusters", "calo/sums"))
    if len(truth) != len(found):
        sys.exit(f"{options.raw} has {len(truth)} events and {options.reco} has {len(found)}")
    samples: dict[str, list[Any]] = defaultdict(list)
    for (hard, vertices), (ecal, hcal, _) in zip(truth, found):
        if len(hard["pt"]):
            add_event(samples, hard, vertices["z"][0], ecal, hcal)
    figures = figures_of(samples, [sums for _, _, sums in found])
    print(
        json.dumps(figures) if options.json else "\n".join(f"{name:34} {value:.4g}" for name, value in figures.items())
    )


if __name__ == "__main__":
    main()
