"""Converts detector ids to indices, and to nominal directions as seen from the centre of the detector."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._pixel import layers_of

Values = NDArray[Any]
Columns = dict[str, Values]

EB, EE = 1, 2
HB, HE, HO, HF = 1, 2, 3, 4

_BARREL_ETA_STEP, _BARREL_ETA_GAP = 0.01742, 0.008
_ENDCAP_DISTANCE = 107.4  # In crystal widths.
# The towers' edges in |eta|. The central list starts at |ieta| 1, and the forward list at |ieta| 29.
_CENTRAL_EDGES = np.array([*(0.087 * np.arange(21)), 1.83, 1.93, 2.043, 2.172, 2.322, 2.5, 2.65, 2.868, 3.0])
_FORWARD_EDGES = np.array(
    [2.853, 2.964, 3.139, 3.314, 3.489, 3.664, 3.839, 4.013, 4.191, 4.363, 4.538, 4.716, 4.889, 5.191]
)


def _finish(known: Values, indices: Columns, eta: Values, phi: Values) -> Columns:
    """An id that names no cell gets indices of 0 and no direction."""
    found = {name: np.where(known, values, 0).astype(np.int16) for name, values in indices.items()}
    for name, values in ("eta", eta), ("phi", (phi + np.pi) % (2 * np.pi) - np.pi):
        found[name] = np.where(known, values, np.nan).astype(np.float32)
    return found


def decode_ecal(detids: Values) -> Columns:
    bits = detids.astype(np.int64)
    subdet = bits >> 25 & 7
    barrel = subdet == EB
    side = np.where(np.where(barrel, bits >> 16, bits >> 14) & 1, 1, -1)
    ring, iphi = (bits >> 9 & 0x7F) * barrel, (bits & 0x1FF) * barrel
    ix, iy = (bits >> 7 & 0x7F) * ~barrel, (bits & 0x7F) * ~barrel
    x, y = ix - 50.5, iy - 50.5
    eta = np.where(
        barrel, (ring - 0.5) * _BARREL_ETA_STEP + _BARREL_ETA_GAP, np.arcsinh(_ENDCAP_DISTANCE / np.hypot(x, y))
    )
    phi = np.where(barrel, np.radians(iphi - 10.5), np.arctan2(y, x))
    indices = {"subdet": subdet, "side": side, "ieta": side * ring, "iphi": iphi, "ix": ix, "iy": iy}
    return _finish((bits >> 28 == 3) & (barrel | (subdet == EE)), indices, side * eta, phi)


def hcal_phi_step(subdet: Values, ring: Values) -> Values:
    """How many values of iphi a cell spans."""
    return np.where(ring >= 40, 4, np.where((subdet == HF) | (ring >= 21), 2, 1))


def tower_edges() -> Values:
    """The edges in eta of the towers from ieta -41 to 41. Ring 29 ends where HF's towers begin, and ieta 0 is empty."""
    edges = np.concatenate([_CENTRAL_EDGES[:-1], _FORWARD_EDGES[1:]])
    return np.concatenate([-edges[::-1], edges])


def decode_hcal(detids: Values) -> Columns:
    bits = detids.astype(np.int64)
    subdet, ring, iphi = bits >> 25 & 7, bits >> 10 & 0x1FF, bits & 0x3FF
    side = np.where(bits >> 19 & 1, 1, -1)
    forward = subdet == HF

    def middle(edges: Values, index: Values) -> Values:
        inside = np.clip(index, 0, len(edges) - 2)
        return np.asarray(edges[inside] + edges[inside + 1]) / 2

    eta = np.where(forward, middle(_FORWARD_EDGES, ring - 29), middle(_CENTRAL_EDGES, ring - 1))
    phi = np.radians(5 * (iphi - 1 + hcal_phi_step(subdet, ring) / 2))
    in_range = np.where(forward, (ring >= 29) & (ring <= 41), (ring >= 1) & (ring <= 29))
    known = (bits >> 28 == 4) & (subdet >= HB) & (subdet <= HF) & in_range
    indices = {"subdet": subdet, "ieta": side * ring, "iphi": iphi, "depth": bits >> 20 & 15}
    return _finish(known, indices, side * eta, phi)


def derived_columns(collection: str, stored: Columns, pixel_phases: Callable[[], Values]) -> Columns:
    """Computes the added fields, such as eta and phi. `pixel_phases` gives the phase of the detector for each row."""
    detector = collection.partition("/")[0]
    found: Columns = {}
    if detector in ("ecal", "hcal") and "detid" in stored:
        found = (decode_ecal if detector == "ecal" else decode_hcal)(stored["detid"])
        if "energy" in stored:
            found["et"] = stored["energy"] / np.cosh(found["eta"])
    elif detector in ("ecal", "hcal") and "seed" in stored:
        found = (decode_ecal if detector == "ecal" else decode_hcal)(stored["seed"])
        # The seed's direction must not pass for the cluster's, if that was not kept.
        del found["eta"], found["phi"]
    elif collection == "calo/towers" and {"em", "had"} <= stored.keys():
        found["energy"] = stored["em"] + stored["had"]
    elif collection == "calo/sums" and {"met_x", "met_y"} <= stored.keys():
        found["met"] = np.hypot(stored["met_x"], stored["met_y"])
        found["met_phi"] = np.arctan2(stored["met_y"], stored["met_x"])
    elif detector == "pixel" and "module" in stored:
        found["layer"] = layers_of(stored["module"], pixel_phases())
        if {"x", "y", "z"} <= stored.keys():
            found["eta"] = np.arcsinh(stored["z"] / np.hypot(stored["x"], stored["y"]))
            found["phi"] = np.arctan2(stored["y"], stored["x"])
    return {name: values for name, values in found.items() if name not in stored}
