"""Random campaigns against a model that knows every event. FEDRECO_CAMPAIGN_TRIALS sets the number of campaigns.

The model does not foresee how far a stopped command gets. It notes which files each command wrote, and reads them.
"""
import json
import os
import random
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import HANG_SECONDS
from daq import VERTICES, WORK_LIMIT
from formats import assert_same_bits, datasets, only
from jobs import Running, status

STEPS = 14


@dataclass(frozen=True)
class Job:
    conditions: int = 0
    has_work_limit: bool = False
    mask: tuple = ()
    max_events: int = 0

    def flags(self):
        Path("mask.json").write_text(json.dumps({"7": [[lumi, lumi] for lumi in self.mask]}))
        return [
            *VERTICES,
            *["-c", f"c{self.conditions}.h5"],
            *["--config", "limit.toml"] * self.has_work_limit,
            *["--lumi-mask", "mask.json"] * bool(self.mask),
            *["--max-events", self.max_events] * bool(self.max_events),
        ]

    def takes(self, lumi):
        return not self.mask or lumi in self.mask


@dataclass
class File:
    name: str  # With its subfolder, and without an ending.
    lumi: int
    events: range
    is_bad: bool = False
    made_by: Job = None

    daq = property(lambda self: Path(f"daq/{self.name}.raw"))
    raw = property(lambda self: Path(f"raw/{self.name}.h5"))
    reco = property(lambda self: Path(f"reco/{self.name}.h5"))
    tells_its_section = property(lambda self: "_ls" in self.name)

    def results(self):
        """Whether each event in its output was given up."""
        with h5py.File(self.reco) as file:
            return dict(zip(file["events/event"][:].tolist(), (file["events/status_vertices"][:] == 2).tolist()))


def stamps(paths):
    return {path: (path.stat().st_ino, path.stat().st_ctime_ns) for path in paths if path.exists()}


class Campaign:
    def __init__(self, fedreco, daq, seed):
        self.fedreco, self.daq, self.random = fedreco, daq, random.Random(seed)
        self.files = []
        for index, lumi in enumerate(sorted(self.random.choices(range(1, 5), k=5))):
            name = f"run000007_ls{lumi:04}_index{index:06}" if self.random.random() < 0.9 else f"some{index}"
            events = range(10 * index, 10 * index + self.random.randint(1, 4))
            self.files.append(File(f"{index // 2:05}/{name}", lumi, events))
        self.files.sort(key=lambda file: file.name)
        self.busy = self.random.sample([event for file in self.files for event in file.events], 1)
        for file in self.files:
            self.write(file, is_bad=self.random.random() < 0.25)
        self.wanted = Job()  # The job that the user wants.
        self.job = None  # The latest job that the folder has recorded.
        self.expected = set()  # The names that jobs were given.
        self.seen = Counter()

    def write(self, file, is_bad):
        file.is_bad = is_bad
        file.daq.parent.mkdir(parents=True, exist_ok=True)
        file.daq.write_bytes(self.daq.content(7, file.lumi, file.events, self.busy)[: -9 if is_bad else None])

    def command(self, *arguments, may_stop=False):
        """Returns its exit code."""
        fate = self.random.random() if may_stop else 1
        ranks = 2 if may_stop and 0.3 < fate < 0.4 else None
        with Running(self.fedreco, *arguments, ranks=ranks) as running:
            if fate < 0.25:
                time.sleep(self.random.uniform(0, 0.12 if arguments[0] == "run" else 0.03))
                running.signal(signal.SIGKILL)
            code = running.wait()
        print(
            *arguments,
            "->",
            code,
            running.log.read_text()[:200] if code == 1 or code == 2 and arguments[0] != "merge" else "",
        )
        assert code in (0, 2, 3, 75, -signal.SIGKILL)
        self.seen[f"{arguments[0]} {code}"] += 1
        return code

    def some_flags(self):
        shards = self.random.choice([1, 1, 1, 2, 3])
        return [
            *["--shard", f"{self.random.randrange(shards)}/{shards}"],
            *["--skip-bad-files"] * (self.random.random() < 0.8),
            *["--force"] * (self.random.random() < 0.4),
        ]

    # What users and disks do.

    def import_files(self, *flags):
        return self.command(
            "import", "--simulated", "daq", "-o", "raw/", *(flags or self.some_flags()), may_stop=not flags
        )

    def run(self, *flags):
        lists = Path("reco/.fedreco").glob
        outputs = [file.reco for file in self.files]
        before = stamps([*outputs, *lists("*.json")])
        stop = ["--time-limit", 0, "--block-events", 1] * (not flags and self.random.random() < 0.25)
        arguments = (
            *self.wanted.flags(),
            *(flags or self.some_flags()),
            *stop,
            "--checkpoint-seconds",
            0,
            "--threads",
            1,
        )
        code = self.command("run", "raw", "-o", "reco/", *arguments, may_stop=not flags)
        written = {path for path, stamp in stamps([*outputs, *lists("*.json")]).items() if before.get(path) != stamp}
        if written or code in (0, 3, 75):
            self.job = self.wanted
            self.expected |= {file.name for file in self.files if file.raw.exists()}
        for file in self.files:
            file.made_by = self.wanted if file.reco in written else file.made_by
        return code

    def change_job(self, key=None):
        lumis = sorted({file.lumi for file in self.files})
        choices = {
            "conditions": 1 - self.wanted.conditions,
            "has_work_limit": not self.wanted.has_work_limit,
            "mask": () if self.wanted.mask else tuple(sorted(self.random.sample(lumis, max(1, len(lumis) - 1)))),
            "max_events": 0 if self.wanted.max_events else self.random.randint(1, 3),
        }
        key = key or self.random.choice(list(choices))
        self.wanted = replace(self.wanted, **{key: choices[key]})

    def redo_a_share(self, key):
        self.change_job(key)
        self.run("--force", "--skip-bad-files", "--shard", f"{self.random.randrange(2)}/2")

    def repair_files(self):
        for file in self.files:
            self.write(file, is_bad=False)

    def damage_a_raw_file(self):
        if files := [file for file in self.files if file.raw.exists() and not file.reco.exists()]:
            self.random.choice(files).raw.write_text("not HDF5")

    def lose_an_output(self):
        self.random.choice(self.files).reco.unlink(missing_ok=True)

    def finish(self):
        self.repair_files()
        self.wanted = replace(self.wanted, max_events=0)
        assert self.import_files("--force") == 0
        assert self.run("--force") == (3 if self.wanted.has_work_limit and self.gives_up() else 0)

    # The model.

    def gives_up(self):
        return any(self.wanted.takes(file.lumi) for file in self.files if set(self.busy) & set(file.events))

    def is_done(self, file):
        # An output without events uses no conditions.
        ignored = {"max_events": 0} | ({} if self.job.takes(file.lumi) else {"conditions": 0})
        if not file.reco.exists() or replace(file.made_by, **ignored) != replace(self.job, **ignored):
            return False
        return bool(self.job.max_events) or len(file.results()) == len(file.events) * self.job.takes(file.lumi)

    def whole_sections(self, files):
        """The lumi sections whose events are all in the outputs of these files, and were not given up."""
        good = {event for file in files for event, is_given_up in file.results().items() if not is_given_up}
        return {file.lumi for file in self.files} - {file.lumi for file in self.files if not good >= set(file.events)}

    def listed(self, path):
        """Returns None if `status` says that the sections cannot be known."""
        command = self.fedreco.command("status", path, "--lumis")
        result = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS)
        if result.returncode != 0:
            assert result.returncode == 2 and "are not known" in result.stderr and not result.stdout
            assert not all(file.tells_its_section for file in self.files)
            self.seen["unknown sections"] += 1
            return None
        return {lumi for first, last in json.loads(result.stdout).get("7", []) for lumi in range(first, last + 1)}

    def check_import(self):
        imported = [file for file in self.files if file.raw.exists() and h5py.is_hdf5(file.raw)]
        found = status(self.fedreco, "raw")
        assert found["files"]["done"] == len(imported) and sum(found["files"].values()) == len(self.files)
        assert found["events"]["done"] == sum(len(file.events) for file in imported)
        absent = {file.lumi for file in self.files if file not in imported}
        assert self.listed("raw") in (None, {file.lumi for file in imported} - absent)

    def check_states(self, done, started):
        found = status(self.fedreco, "reco")
        by_name = {Path(item["path"]).stem: item for item in found["inputs"]}
        assert len(found["inputs"]) == len(by_name) == len(self.files)
        for file in self.files:
            item = by_name[Path(file.name).name]
            can_be_counted = file.name in self.expected and (file in done or h5py.is_hdf5(file.raw))
            if file not in started:
                assert (item["state"] == "done") == (file in done)
                assert item["events"]["done"] == (list(file.results().values()).count(False) if file in done else 0)
            assert sum(item["events"].values()) == len(file.events) or not can_be_counted
        for state, count in found["events"].items():
            assert count == sum(item["events"][state] for item in found["inputs"])
        assert found["files"] == {
            state: [item["state"] for item in found["inputs"]].count(state) for state in found["files"]
        }
        return found["finished"]

    def check_sections(self, done, started):
        listed = self.listed("reco")
        if listed is None:
            return
        # A checkpoint may add a section, unless one of its events is given up or cut off.
        spoilt = {file.lumi for file in self.files if file not in done + started or not self.job.takes(file.lumi)}
        spoilt |= {file.lumi for file in self.files if self.job.has_work_limit and set(self.busy) & set(file.events)}
        in_checkpoints = {file.lumi for file in started}
        assert listed - in_checkpoints == self.whole_sections(done) - in_checkpoints and not listed & spoilt
        self.seen["sections"] += len(listed)

    def check_merge(self, done, is_finished):
        code = self.command("merge", "reco", "-o", "all.h5", "--force")
        assert (code != 2) == is_finished
        if not is_finished and self.command("merge", "reco", "-o", "all.h5", "--force", "--partial") == 2:
            return
        merged = datasets("all.h5")
        present = [file for file in self.files if set(file.events) & set(merged["events/event"].tolist())]
        assert all(file in done for file in present) and self.listed("all.h5") in (None, self.whole_sections(present))
        assert status(self.fedreco, "all.h5")["finished"] == is_finished
        if not is_finished:
            return
        assert done == self.files and code == 3 * any(any(file.results().values()) for file in done)
        Path("clean.raw").write_bytes(
            b"".join(self.daq.content(7, file.lumi, file.events, self.busy) for file in self.files)
        )
        self.fedreco("import", "--simulated", "clean.raw", "-o", "clean raw.h5", "--force")
        self.command("run", "clean raw.h5", *replace(self.job, max_events=0).flags(), "-o", "clean.h5", "--force")
        clean = datasets("clean.h5")
        if self.job.max_events:
            clean = only(np.isin(clean["events/event"], merged["events/event"]), clean)
        assert_same_bits(merged, clean)
        self.seen["whole merges"] += 1

    def check(self):
        if list(Path("raw/.fedreco").glob("*.json")):
            self.check_import()
        if self.job is not None:
            done = [file for file in self.files if self.is_done(file)]
            started = [file for file in self.files if Path(f"{file.reco}.parts/job.json").exists()]
            is_finished = self.check_states(done, started)
            self.check_sections(done, started)
            self.check_merge(done, is_finished)


@pytest.fixture(scope="module")
def settings(fedreco, tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    fedreco("conditions", "-o", folder / "c0.h5")
    fedreco("conditions", "-o", folder / "c1.h5", "--pixel-thresholds", "9000,9000")
    (folder / "limit.toml").write_text(WORK_LIMIT)
    return folder


@pytest.mark.parametrize("seed", range(int(os.environ.get("FEDRECO_CAMPAIGN_TRIALS", 5))))
def test_random_campaign(fedreco, daq, settings, seed):
    for path in settings.iterdir():
        os.symlink(path, path.name)
    campaign = Campaign(fedreco, daq, seed)
    weights = {
        campaign.import_files: 5,
        campaign.run: 12,
        campaign.change_job: 4,
        campaign.repair_files: 2,
        campaign.damage_a_raw_file: 1,
        campaign.lose_an_output: 1,
        campaign.finish: 1,
    }

    def by_chance(count):
        return campaign.random.choices(list(weights), weights.values(), k=count)

    # Every campaign also meets each kind of change when it is finished.
    actions = [campaign.import_files, *by_chance(STEPS)]
    for field in campaign.random.sample(fields(Job), k=4):
        actions += [campaign.finish, partial(campaign.redo_a_share, field.name), *by_chance(2)]
    for action in *actions, campaign.finish:
        print("#", getattr(action, "__name__", "redo_a_share"))
        action()
        campaign.check()
    print(dict(campaign.seen))
    assert campaign.seen["whole merges"] > 0
    assert [path for top in ("raw", "reco") for path in Path(top).rglob("*") if path.suffix in (".tmp", ".parts")] == []
