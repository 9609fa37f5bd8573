"""The templates, as they are shipped, on a Slurm of two nodes."""
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HANG_SECONDS, ROOT
from formats import assert_same_bits, datasets
from jobs import PIXEL, SLOWLY, indexes, status, wait_until

NAME = "a b $(touch x) 'q' \"*\"; &.h5"


class Cluster:
    def __init__(self, pid, environment):
        self.pid = pid
        self.environment = environment

    def __call__(self, *command, code=0):
        words = ["nsenter", f"--target={self.pid}", "--net", *map(str, command)]
        result = subprocess.run(words, env=self.environment, capture_output=True, text=True, timeout=HANG_SECONDS)
        assert result.returncode == code, result.stderr + logs()
        return result.stdout.strip()

    def submit(self, template, *arguments):
        return self("sbatch", "--parsable", ROOT / f"slurm/{template}.sbatch", *arguments)

    def wait(self, job):
        """What Slurm says of the job, or of each task of an array, when it has ended."""
        self("sh", "-c", f'while [ -n "$(squeue --noheader --jobs={job})" ]; do sleep 0.3; done')
        lines = self("scontrol", "--oneliner", "show", "job", job).splitlines()
        return [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines]


def logs():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


@pytest.fixture(scope="module")
def slurm(fedreco):
    if not shutil.which("sbatch"):
        pytest.skip("Slurm is not installed")
    hold = ["sh", "-c", "echo $$; env -0 | tr '\\n\\0' ' \\n'; echo; read -r _ || true"]
    command = [ROOT / "scripts/slurm-local.sh", *hold]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cluster:
        pid = cluster.stdout.readline().strip()
        if not pid and cluster.wait() == 77:
            pytest.skip("a Slurm of its own needs root and a network namespace")
        assert pid
        environment = dict(line[:-1].split("=", 1) for line in iter(cluster.stdout.readline, "\n"))
        environment.update(FEDRECO=str(fedreco.path), FEDRECO_PYTHON=sys.executable, ASAN_OPTIONS="detect_leaks=0")
        yield Cluster(pid, environment)


def test_cpu_job_is_signalled_requeued_and_resumed(fedreco, simulated, slurm):
    shutil.copy(simulated, NAME)
    arguments = [*[NAME] * 5, *PIXEL, "--keep", "all"]
    fedreco("run", *arguments, "-o", "unbroken.h5")
    output = "reco " + NAME
    job = slurm.submit("cpu", *arguments, *SLOWLY, "--checkpoint-seconds", 0.1, "-o", output, "--metrics", "m.json")
    wait_until(lambda: indexes(output) or "error" in logs())
    slurm("scancel", "--batch", "--signal=USR1", job)
    [ended] = slurm.wait(job)
    assert (ended["JobState"], ended["Restarts"], ended["NumNodes"]) == ("COMPLETED", "1", "2"), logs()
    assert re.search(r"Stopped with (\d+) of 350 .*Requeueing.*Resuming .*: \1 of 350", logs(), re.DOTALL)
    assert len(json.loads(Path("m.json").read_text())["ranks"]) == 4
    assert_same_bits(datasets(output), datasets("unbroken.h5"))
    assert not Path("x").exists()


def test_array_makes_every_output_and_requeues_only_the_task_that_stopped(fedreco, simulated, slurm):
    names = [f"{index} {NAME}" for index in range(5)]
    for name in names[:4]:
        fedreco("simulate", "--events", 1, "--pileup", 1, "--run", 2 + names.index(name), "-o", name)
    shutil.copy(simulated, names[4])
    Path("the list.txt").write_text("\n".join(names))
    fedreco("run", "@the list.txt", *PIXEL, "-o", "unbroken.h5")
    slurm.environment["FEDRECO_MAX_REQUEUES"] = "0"
    job = slurm.submit("array", "@the list.txt", *PIXEL, "-o", "stopped/", "--time-limit", 0, "--block-events", 1)
    assert {task["ExitCode"] for task in slurm.wait(job)} == {"75:0"} and "FEDRECO_MAX_REQUEUES" in logs()
    del slurm.environment["FEDRECO_MAX_REQUEUES"]

    job = slurm.submit("array", "@the list.txt", *PIXEL, "--keep", "all", *SLOWLY, "-o", "all $x/")
    wait_until(lambda: list(Path(f"all $x/{names[4]}.parts").glob("*.data")))
    slurm("scancel", "--batch", "--signal=USR1", f"{job}_3")
    tasks = {task["ArrayTaskId"]: (task["JobState"], task["Restarts"]) for task in slurm.wait(job)}
    assert tasks == {str(task): ("COMPLETED", "1" if task == 3 else "0") for task in range(4)}, logs()
    assert status(fedreco, "all $x")["events"]["done"] == 74
    fedreco("merge", "all $x", "-o", "merged.h5")
    merged = {name: values for name, values in datasets("merged.h5").items() if "digis" not in name}
    assert_same_bits(merged, datasets("unbroken.h5"))


def test_import_is_signalled_requeued_and_resumed(fedreco, daq, slurm):
    daq.write_four()
    Path("daq/slow $x.raw").write_bytes(daq.content(7, 4, range(1000), busy=range(1000)))
    job = slurm.submit("import", "daq", "--compress", 9, "--force", "-o", "raw $x/")
    wait_until(lambda: list(Path().glob("raw $x/slow*.tmp")) or "error" in logs())
    slurm("scancel", "--batch", "--signal=USR1", job)
    [ended] = slurm.wait(job)
    assert (ended["JobState"], ended["Restarts"]) == ("COMPLETED", "1"), logs()
    found = status(fedreco, "raw $x")
    assert found["finished"] and found["events"]["done"] == 1008 and "already imported" in logs()
    [ended] = slurm.wait(slurm(ROOT / "slurm/submit.sh", "--parsable", "import", "daq", "-o", "raw.h5"))
    assert ended["ExitCode"] == "2:0" and "give -o FOLDER/" in logs()


def test_tasks_that_mpi_does_not_join_do_no_work(fedreco, simulated, slurm):
    # Open MPI 4 stops by itself when it sees Slurm. Without these variables it goes on alone, as other MPIs do.
    blind = "env -u SLURM_JOBID -u SLURM_JOB_ID -u SLURM_NODELIST -u SLURM_STEP_ID OMPI_MCA_ess_singleton_isolated=1"
    Path("alone").write_text(f'#!/bin/sh\nexec {blind} "{fedreco.path}" "$@"\n')
    Path("alone").chmod(0o755)
    submit = "env", "FEDRECO_MPI=none", "FEDRECO=./alone", "sbatch", "--parsable", ROOT / "slurm/cpu.sbatch"
    job = slurm(*submit, simulated, *PIXEL, "-o", "reco/")
    [ended] = slurm.wait(job)
    assert ended["ExitCode"] == "2:0" and "srun started 4 tasks" in logs() and not Path("reco").exists(), logs()


def test_failure_is_not_requeued(slurm):
    job = slurm(ROOT / "slurm/submit.sh", "--parsable", "--nodes=1", "cpu", "absent.h5", "-o", "reco.h5")
    [ended] = slurm.wait(job)
    assert (ended["ExitCode"], ended["Restarts"]) == ("2:0", "0") and "absent.h5: cannot open" in logs()


def test_scaling_study(simulated, slurm):
    [ended] = slurm.wait(
        slurm.submit("scaling", simulated, "--ranks", "1,4", "--events", 20, "-o", "a b", "--", *PIXEL)
    )
    assert ended["JobState"] == "COMPLETED", logs()
    rows = [line.split(",")[:3] for line in Path("a b/scaling.csv").read_text().splitlines()[1:]]
    assert rows == [["strong", "1", "80"], ["strong", "4", "80"], ["weak", "1", "20"], ["weak", "4", "80"]]
    assert all(Path(f"a b/{name}.png").read_bytes().startswith(b"\x89PNG") for name in ("strong", "weak"))
