"""Subfolders, awkward names, leftovers, and the files that no flag may destroy."""
import os
import shutil
import signal
from pathlib import Path

import pytest
from daq import cut_short
from formats import assert_same_bits, datasets, fragment, frd_event
from jobs import PIXEL, Running, events_computed, lumis, status

IMPORT = ["import", "--simulated"]
RUN = ["run", *PIXEL]


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*.h5"))


def test_subfolders_are_read_and_mirrored(fedreco, daq):
    names = ["00000/a", "00001/a", "00001/deeper/b", "c", "linked/d"]
    for index, name in enumerate(names):
        daq.write(index + 1, index, folder=f"store/{Path(name).parent}").rename(f"store/{name}.raw")
    os.rename("store/linked", "elsewhere")
    for link, target in ("linked", "../elsewhere"), ("00000/loop", ".."), ("0", "00001"):
        os.symlink(target, f"store/{link}")
    daq.write(9, 9, folder="store/.snapshot")
    fedreco(*IMPORT, "store", "-o", "raw.h5")
    fedreco(*RUN, "raw.h5", "-o", "one.h5")
    assert datasets("one.h5")["events/lumi"].tolist() == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]

    # An output folder may lie among the inputs.
    fedreco(*IMPORT, "store", "-o", "store/raw/", ranks=2)
    assert tree("store/raw") == [f"{name}.h5" for name in names]
    fedreco(*RUN, "store/raw", "-o", "store/raw/reco/", "--shard", "1/2")
    assert status(fedreco, "store/raw/reco")["files"] == {"done": 2, "pending": 3, "failed": 0}
    assert status(fedreco, "store/raw/reco/linked")["finished"] and status(fedreco, "store/raw")["finished"]
    fedreco(*RUN, "store/raw", "-o", "store/raw/reco/", ranks=2)
    fedreco(*RUN, "store/raw", "-o", "second/")
    assert tree("store/raw/reco") == tree("second") == [f"{name}.h5" for name in names]
    os.rename("store/raw/reco", "moved")
    fedreco("merge", "moved", "-o", "all.h5")
    assert_same_bits(datasets("all.h5"), datasets("one.h5"))


def test_names_that_are_not_utf8(fedreco, daq, monkeypatch):
    os.mkdir(os.fsdecode(b"\xfe"))
    monkeypatch.chdir(os.fsdecode(b"\xfe"))
    # The two names would be equal if their invalid bytes were replaced.
    names = [os.fsdecode(name) for name in (b"caf\xe8", b"caf\xe9")]
    os.mkdir("daq")
    for index, name in enumerate(names):
        Path(f"daq/{name}.raw").write_bytes(daq.content(7, index + 1, range(40)))
    fedreco(*IMPORT, "daq", "-o", "raw/")
    assert "2 files were already imported" in fedreco(*IMPORT, "daq", "-o", "raw/").stdout
    for output in "reco/", names[0] + ".h5":
        fedreco(*RUN, "raw", "-o", output, "--time-limit", 0, "--block-events", 1, "--threads", 1, code=75)
        found = status(fedreco, output)
        assert found["files"] == {"done": 0, "pending": 2, "failed": 0} and lumis(fedreco, output) == {}
        assert [bytes(item["path_bytes"])[-7:] for item in found["inputs"]] == [b"caf\xe8.h5", b"caf\xe9.h5"]
        fedreco(*RUN, "raw", "-o", output, "--metrics", "metrics.json")
        assert events_computed() == found["events"]["pending"] < 80
        fedreco("merge", output, "-o", "all.h5", "--force")
        assert lumis(fedreco, "all.h5") == {"7": [[1, 2]]}


def temporaries():
    return list(Path().rglob("*.tmp"))


@pytest.mark.parametrize("output", ["raw/", "raw.h5"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_stopped_import_leaves_no_temporary_file_for_long(fedreco, daq, output, number):
    daq.write(1, 0)
    Path("daq/slow.raw").write_bytes(daq.content(7, 2, range(600), busy=range(600)))
    job = [*IMPORT, "daq", "-o", output, "--force"]
    with Running(fedreco, *job, "--compress", 9) as running:
        assert running.until(lambda: list(Path().glob("raw/slow.*.tmp" if output == "raw/" else "*.tmp")))
        running.signal(number)
        assert running.wait() == (75 if number in (signal.SIGTERM, signal.SIGUSR1) else -number)
    assert len(temporaries()) == (number == signal.SIGKILL)
    # Even with --force, what is done is not done again.
    assert ("1 files were already imported" in fedreco(*job).stdout) == (output == "raw/")
    assert temporaries() == [] and status(fedreco, output)["events"]["done"] == 602


def test_only_dead_temporary_files_of_the_same_output_are_removed(fedreco):
    others = [Path(name) for name in ("a.h5.notes.tmp", "a.h5.tmp", "b.h5.0123abcd.tmp")]
    with Running(fedreco, "simulate", "--events", 10**6, "--pileup", 1, "-o", "a.h5") as running:
        assert running.until(temporaries)
        running.until(lambda: temporaries()[0].stat().st_size > 0)
        running.signal(signal.SIGSTOP)
        live = temporaries()
        for path in *others, Path("a.h5.0123abcd.tmp"):
            path.touch()
        fedreco("simulate", "--events", 1, "-o", "a.h5")
        assert sorted(temporaries()) == sorted(live + others)
        running.signal(signal.SIGTERM)
        running.signal(signal.SIGCONT)
        assert running.wait() == -signal.SIGTERM
    assert sorted(temporaries()) == others


def test_bad_files_cost_no_second_pass_and_leave_nothing_in_the_file(fedreco, daq):
    os.mkdir("good")
    for index in range(9):
        # The file is large enough that some chunks are written and must be removed again.
        path = Path(f"good/{index}.raw")
        path.write_bytes(daq.content(7, 1, range(50 * index, 50 * index + 7 * index + 1), busy=range(1000)))
    shutil.copytree("good", "daq")
    for index in 0, 3, 4, 8:
        cut_short(Path(f"daq/{index}.raw"))
        os.remove(f"good/{index}.raw")
    for level in 0, 1:
        fedreco("import", "daq", "--skip-bad-files", "--compress", level, "-o", "raw.h5", "--force", code=3)
        fedreco("import", "good", "-o", "clean.h5", "--force")
        assert_same_bits(datasets("raw.h5"), datasets("clean.h5"))
        assert len({fedreco.inspect(name)["provenance"]["content_id"] for name in ("raw.h5", "clean.h5")}) == 1


def bytes_read(fedreco, *arguments, code):
    """Linux adds the count of a child process to that of its parent."""

    def count():
        return int(Path("/proc/self/io").read_text().split()[1])

    before = count()
    fedreco(*arguments, code=code)
    return count() - before


@pytest.mark.parametrize("output", ["raw.h5", "raw/"])
def test_import_and_status_read_in_proportion_to_the_files(fedreco, output):
    counts = []
    for files in 30, 300:
        os.mkdir(f"daq{files}")
        for index in range(files):
            events = b"".join(frd_event(fragment(50) * 300, 4, 7, index + 1, number) for number in range(3))
            Path(f"daq{files}/{index}.raw").write_bytes(events[: -9 if index % 3 == 2 else None])
        imported = bytes_read(fedreco, "import", f"daq{files}", "--skip-bad-files", "-o", f"{files}{output}", code=3)
        counts.append((imported, bytes_read(fedreco, "status", f"{files}{output}", code=0)))
        assert status(fedreco, f"{files}{output}")["files"] == {
            "done": files // 3 * 2,
            "pending": 0,
            "failed": files // 3,
        }
    assert all(0 < many < 12 * few for few, many in zip(*counts))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_no_flag_replaces_an_input_or_an_output(fedreco, daq):
    first = daq.write_four()[0]
    fedreco(*IMPORT, "daq", "-o", "raw/")
    raw, output = (f"{folder}/{first.stem}.h5" for folder in ("raw", "reco"))
    fedreco("conditions", "-o", "c.h5")
    Path("mask.json").write_text('{"7": [[1, 9]]}')
    Path("job.toml").write_text("check_crc = false\n")
    for name, folder in ("daq", "daq"), ("raw", "raw"), ("reco", "reco"):
        Path(f"{name}.txt").write_text(f"{folder}\n")
    job = [*RUN, "@raw.txt", "-c", "c.h5", "--lumi-mask", "mask.json", "--config", "job.toml", "--force"]
    fedreco(*job, "-o", "reco/")
    fedreco(*job, "-o", "one.h5")
    os.rename("one.h5", "one.out")
    os.link("job.toml", "linked")
    os.mkdir("full")
    shutil.copy("c.h5", f"full/{first.stem}.h5")
    record = next(Path("reco/.fedreco").glob("*.json"))
    read = ["raw.txt", "c.h5", "mask.json", "job.toml", raw]
    results = [output, "one.out", record, "reco/new.h5"]
    commands = [
        *([*job, "-o", name] for name in [*read, "linked"]),
        *([*job, "-o", "reco/", "--metrics", name] for name in read + results),
        *(
            ["status", path, "--force", "--lumis", name]
            for path in ("reco", "one.out")
            for name in [*read, first, *results]
        ),
        *(["merge", "@reco.txt", "--force", "-o", name] for name in [*read, first, output, "reco.txt"]),
        *([*IMPORT, "@daq.txt", "--force", "-o", name] for name in ("daq.txt", first)),
        [*RUN, "raw", "-c", f"full/{first.stem}.h5", "-o", "full/", "--force"],
        [*job, "-o", "new.out", "--metrics", "new.out.parts"],
        ["report", "reco", "-o", output, "--force"],
        ["export", raw, "-c", "c.h5", "--format", "frd", "-o", "c.h5", "--force"],
    ]
    before = contents()
    for command in commands:
        fedreco.refuses(*command, saying=[])
        assert contents() == before, command
    for _ in range(2):
        fedreco(*job, "-o", "reco/", "--metrics", "reco/metrics.json")
        fedreco("status", "reco", "--force", "--lumis", "reco/done.json")
