"""The ECAL's crystals in the order of their dense indices, and their built-in tables as CMS's text files."""

import numpy as np


def inside(ix, iy):
    row = min(iy, 101 - iy) - 1
    first = np.repeat([41, 36, 26, 21, 16, 14, 9, 6, 4, 1], [3, 2, 3, 5, 2, 5, 5, 10, 5, 10])[row]
    return first <= min(ix, 101 - ix) <= ([50] * 39 + [45, 43, 42, 41, 40, 40] + [39] * 5)[row]


ENDCAPS = [(ix, iy, iz) for iz in (-1, 1) for iy in range(1, 101) for ix in range(1, 101) if inside(ix, iy)]
ENDCAP_IDS = [0x34000000 | (iz > 0) << 14 | ix << 7 | iy for ix, iy, iz in ENDCAPS]
RINGS = [*range(-85, 0), *range(1, 86)]
BARREL_IDS = [0x32000000 | (ieta > 0) << 16 | abs(ieta) << 9 | iphi for ieta in RINGS for iphi in range(1, 361)]


def geometry_text(stored, shift=0):
    """`stored` has the datasets of a conditions file, and `shift` moves all crystals along z."""
    x, y, z = (stored["ecal/geometry/0/front"].astype(float) + [0, 0, shift]).T
    rows = zip(
        BARREL_IDS + ENDCAP_IDS, np.arcsinh(z / np.hypot(x, y)), np.arctan2(y, x), np.sqrt(x**2 + y**2 + z**2)
    )
    return "".join("%d %.6f %.6f %.4f\n" % row for row in rows)


def tower_map_text(stored):
    rows = zip(ENDCAP_IDS, stored["ecal/tower_map/0/ieta"], stored["ecal/tower_map/0/iphi"])
    return "".join("0x%x %d %d\n" % row for row in rows)
