"""Many ranks and many files give what one rank and one file do."""
import os
from pathlib import Path

import pytest
from formats import assert_same_bits, datasets, frd_event, frd_file, stored_fragments
from jobs import PIXEL, status

FILES = int(os.environ.get("FEDRECO_MANY_FILES", 200))


def test_32_ranks(fedreco, simulated):
    job = ["run", simulated, simulated, *PIXEL, "--keep", "all"]
    fedreco(*job, "-o", "one.h5")
    fedreco(*job, "-o", "many.h5", "--block-events", 2, "--checkpoint-seconds", 0.1, ranks=32)
    assert_same_bits(datasets("many.h5"), datasets("one.h5"))


@pytest.mark.parametrize("output", ["many.h5", "many/"])
def test_many_small_files(fedreco, simulated, output):
    fragments = [data for _, data in stored_fragments(simulated, "pixel", 0)]
    os.mkdir("daq")
    for index in range(FILES):
        payloads = (fragments[(index + event) % len(fragments)] for event in range(index % 3))
        events = [frd_event(payload, lumi=index + 1, event=event) for event, payload in enumerate(payloads)]
        Path(f"daq/{index:04}.raw").write_bytes(frd_file(events))
    fedreco("import", "--simulated", "daq", "-o", "raw.h5")
    fedreco("import", "--simulated", "daq", "-o", "raw/", ranks=2)
    run = ["run", *PIXEL]
    fedreco(*run, "raw.h5", "-o", "one.h5")
    fedreco(*run, "raw", "-o", output, ranks=3)
    assert status(fedreco, output)["files"] == {"done": FILES, "pending": 0, "failed": 0}
    fedreco("merge", output, "-o", "merged.h5")
    expected = datasets("one.h5")
    assert len(expected["pixel/clusters/charge"]) > FILES
    assert_same_bits(datasets("merged.h5"), expected)
