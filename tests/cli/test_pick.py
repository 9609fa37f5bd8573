"""--pick on `run`, `import` and `export`."""
from pathlib import Path

import numpy as np
import pytest
from formats import assert_same_bits, datasets, only
from jobs import PIXEL, lumis, status

# Section 1 is picked whole.
PICKED = "7:1:0,7:1:1,7:2:21"
ROWS = np.isin(np.arange(8), [0, 1, 5])


@pytest.fixture
def whole(fedreco, daq):
    daq.write_four()
    fedreco("import", "daq", "--simulated", "-o", "raw.h5")
    fedreco("run", "raw.h5", *PIXEL, "-o", "whole.h5")
    return datasets("whole.h5")


@pytest.mark.parametrize("inputs", [["raw.h5"], ["daq", "--simulated"]], ids=["raw", "frd"])
def test_run(fedreco, whole, inputs):
    job = ["run", *inputs, *PIXEL, "-o", "reco.h5"]
    fedreco(*job, "--pick", "7:2:21,7:1:1", "--pick", "7:1:0, 7:2:21", ranks=2)
    assert_same_bits(datasets("reco.h5"), only(ROWS, whole))
    assert fedreco.inspect("reco.h5")["provenance"]["pick"] == PICKED
    assert status(fedreco, "reco.h5")["events"] == {"done": 3, "pending": 0, "failed": 0, "left_out": 5}
    assert lumis(fedreco, "reco.h5") == {"7": [[1, 1]]}
    fedreco.refuses(*job, "--pick", "7:1:0,7:1:1,7:2:20", saying=["--pick", "--force"])


def test_folder_is_pending_for_another_pick(fedreco, whole):
    job = ["run", "daq", "--simulated", *PIXEL, "-o", "reco/"]
    fedreco(*job, "--pick", PICKED, "--shard", "0/2")
    assert status(fedreco, "reco")["events"] == {"done": 2, "pending": 1, "failed": 0, "left_out": 5}
    fedreco(*job, "--pick", PICKED, "--shard", "1/2")
    fedreco("merge", "reco", "-o", "merged.h5")
    assert_same_bits(datasets("merged.h5"), only(ROWS, whole))
    fedreco.refuses(*job, saying=["--force"])


@pytest.mark.parametrize("output", ["picked.h5", "picked/"])
def test_import_never_lets_a_part_of_a_section_pass_for_all_of_it(fedreco, whole, output):
    fedreco("import", "daq", "--simulated", "--pick", PICKED, "-o", output)
    fedreco("run", output, *PIXEL, "-o", "reco.h5")
    assert_same_bits(datasets("reco.h5"), only(ROWS, whole))
    assert lumis(fedreco, output) == lumis(fedreco, "reco.h5") == {"7": [[1, 1]]}
    assert status(fedreco, "reco.h5")["finished"]


def test_export(fedreco, whole):
    assert "3 events" in fedreco("export", "raw.h5", "--pick", PICKED, "--format", "frd", "-o", "picked.raw").stdout
    fedreco("run", "picked.raw", "--simulated", *PIXEL, "-o", "reco.h5")
    assert_same_bits(datasets("reco.h5"), only(ROWS, whole))
    fedreco("export", "raw.h5", "--pick", PICKED, "--format", "pixeltrack", "-o", "peer")
    assert "3 events" in fedreco("import", "peer/raw.bin", "-o", "again.h5").stdout


COMMANDS = [["run", "raw.h5", *PIXEL], ["import", "daq"], ["export", "raw.h5", "--format", "frd"]]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_events_that_are_not_there_are_reported(fedreco, whole, command):
    fedreco.refuses(*command, "--pick", "7:1:21", "-o", "out", saying=["--pick"])
    assert "7:1:21" in fedreco(*command, "--pick", "7:1:21,7:2:21", "-o", "out", code=3).stderr
    Path("list").write_text("7:2:21")
    fedreco.refuses(*command, "--pick", "@list", "-o", "list", "--force", saying=["list", "input"])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff7:1:0\r\n7:1:1\r\n\r\n7:2:21 # the best\r\n",
        'Candidates of 2024\n"7:1:0","7:1:1"; 7:2:21',
        "run,lumi,event\n7,1,0\n7,1,1\n7,2,21\n,,\n",
        "Event;Run;Lumi section\n0;7;1\n1;7;1\n21;7;2\n",
        "# run:event:lumi\n7:0:1\n7:1:1\n7:21:2\n",
        "mass,run,note,lumi,event,by\n91.2,7,,1,0,a\n3,7,two words: b,1,1,\n,7,c,2,21,d\n",
        "Events by run and lumi\n7:1:0\n7:1:1\n7:2:21\n",
        "7\t1\t0\n 7 1  1\n7 2 21",
    ],
)
def test_list_as_people_save_it(fedreco, whole, text):
    Path("list.txt").write_text(text, newline="")
    fedreco("import", "daq", "--pick", "@list.txt", "-o", "picked.h5")
    assert datasets("picked.h5")["events/event"].tolist() == [0, 1, 21]


@pytest.mark.parametrize(
    "text,line",
    [
        ("7:1:0\n7:21\n", 2),
        ("7:l:0\n7:1:1", 1),
        ("7,1,0\n7,2,2.1E+09", 2),
        ("7:1,7:1,7:2", 1),
        ("7 1\n7 1 1", 1),
        ("7:1:-1", 1),
        ("7,1,0,5", 1),
        ("7:1:0\nthe end", 2),
        ("4294967296:1:1", 1),
    ],
)
def test_unclear_list_is_refused(fedreco, text, line):
    Path("list.txt").write_text(text)
    fedreco.refuses("run", "raw.h5", "--pick", "@list.txt", "-o", "x.h5", saying=[f"list.txt: line {line}", "RUN:LUMI"])


def test_list_without_ids_is_refused(fedreco):
    Path("list.txt").write_text("run,lumi,event\n")
    fedreco.refuses("run", "raw.h5", "--pick", "@list.txt", "-o", "x.h5", saying=["names no event"])
    for argument in "list.txt", "", "7,1,0":
        fedreco.refuses("run", "raw.h5", "--pick", argument, "-o", "x.h5", saying=["--pick", "@FILE"])
