"""A job that would give nothing of what was asked, or that was launched wrongly, does not exit with 0."""
import os
import subprocess
from pathlib import Path

import pytest
from conftest import needed_program
from formats import fragment, frd_event
from jobs import PIXEL, status


def test_step_without_a_fragment_names_the_feds_that_are_there(fedreco, daq):
    Path("stand.raw").write_bytes(frd_event(b"".join(fragment(fed) for fed in (51, 52, 53, 928))))
    fedreco("import", "stand.raw", "-o", "stand.h5")
    for asked in ["--steps", "hcal"], ["--keep", "hcal/digis"], []:
        saying = ["stand.h5", "51-53, 928 under 'other'", "--assign hcal="]
        fedreco.refuses("run", "stand.h5", *asked, "-o", "reco.h5", saying=saying, ranks=2 if asked else None)
    fedreco.refuses("bench", "stand.h5", "--steps", "hcal", saying=["--assign"])
    fedreco("run", "stand.h5", "--steps", "daq", "-o", "checked.h5")

    fedreco("import", "--simulated", daq.write(1, 0), "-o", "pixel.h5")
    fedreco.refuses("run", "pixel.h5", "--steps", "pixel,ecal", "-o", "reco.h5", saying=["the ecal step"])
    # The job as a whole counts, and not one shard.
    fedreco("run", "stand.h5", "pixel.h5", *PIXEL, "-o", "reco/", "--shard", "0/2")
    fedreco("run", "pixel.h5", "-o", "all.h5")
    Path("job.toml").write_text(fedreco.inspect("all.h5")["provenance"]["configuration"])
    fedreco("run", "pixel.h5", "--config", "job.toml", "-o", "again.h5")


def test_test_stand_needs_assign(fedreco, data):
    [stand] = data.glob("real/teststand2017_qie11_flavour3/*.raw")
    job = ["run", "raw.h5", "--steps", "hcal", "--keep", "hcal/digis", "-o", "reco.h5"]
    fedreco("import", stand, "-o", "raw.h5")
    fedreco.refuses(*job, saying=["1, 1776 under 'other'", "--assign"])
    fedreco("import", stand, "--assign", "hcal=1776", "-o", "raw.h5", "--force")
    fedreco(*job)


@pytest.mark.parametrize("mask", ['{"9": [[1, 5]]}', '{"7": [[4, 0]]}', "{}"])
def test_mask_that_passes_no_event(fedreco, daq, mask):
    daq.write_four()
    fedreco("import", "--simulated", "daq", "-o", "raw/")
    Path("mask.json").write_text(mask)
    job = ["run", "raw", *PIXEL, "--lumi-mask", "mask.json"]
    for output in "reco.h5", "reco/":
        fedreco.refuses(*job, "-o", output, saying=["lumi mask", "runs are 7", "7:3"])
    Path("mask.json").write_text('{"7": [[3, 3]]}')
    fedreco(*job, "-o", "reco/", "--shard", "0/2")
    assert status(fedreco, "reco")["events"] == {"done": 0, "pending": 2, "failed": 0, "left_out": 6}


@pytest.mark.parametrize(
    "asked, cause", [([*PIXEL, "--lumi-mask", "mask.json"], "lumi mask"), (["--steps", "ecal"], "ecal")]
)
def test_unreadable_input_of_another_shard_does_not_count_as_work(fedreco, daq, asked, cause):
    fedreco("import", "--simulated", daq.write(1, 0), "-o", "good.h5")
    Path("bad.h5").write_text("not HDF5")
    Path("mask.json").write_text('{"9": [[1, 5]]}')
    job = ["run", "good.h5", "bad.h5", *asked, "-o", "reco/"]
    fedreco.refuses(*job, "--shard", "0/2", saying=[cause, "bad.h5"])
    fedreco.refuses(*job, "--shard", "0/2", "--skip-bad-files", saying=[cause, "bad.h5"], ranks=2)
    # The shard that holds the file reports it as a bad input.
    assert "skipping bad.h5" in fedreco(*job, "--shard", "1/2", "--skip-bad-files", code=3).stderr


@pytest.mark.parametrize("line", ["check-crc: false", "chekcrc false", "step: ecal", "min electrons 500", "tracking"])
def test_misspelt_first_line_of_a_job_file(fedreco, simulated, line):
    Path("job.toml").write_text(f'\n{line}\nsteps = ["ecal"]\n')
    fedreco.refuses("run", simulated, "--config", "job.toml", "-o", "reco.h5", saying=["job.toml: line 2", line, "#"])


@pytest.mark.parametrize("command", [["run", "--steps", "daq"], ["import"]])
def test_tasks_of_srun_that_mpi_did_not_join(fedreco, simulated, daq, command):
    job = [*command, simulated if command[0] == "run" else daq.write(1, 0), "-o", "out/"]
    under_srun = os.environ | {"SLURM_STEP_NUM_TASKS": "4", "OMPI_MCA_ess_singleton_isolated": "1"}
    under_srun["ASAN_OPTIONS"] = "detect_leaks=0"
    message = fedreco(*job, env=under_srun, code=2).stderr
    assert "4 tasks" in message and "--mpi" in message and not Path("out").exists()
    # mpirun starts its daemons through srun, and a batch script has no step.
    fedreco(*job, env=under_srun, ranks=2)
    fedreco(*job, env=os.environ | {"SLURM_NTASKS": "4"})


def test_mpi_without_threads(fedreco, simulated):
    Path("single.c").write_text(
        """#include <mpi.h>
        int MPI_Init_thread(int* argc, char*** argv, int wanted, int* granted) {
          return PMPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, granted);
        }"""
    )
    subprocess.run([needed_program("mpicc"), "-shared", "-fPIC", "single.c", "-o", "single.so"], check=True)
    command = fedreco.command("run", simulated, "--steps", "daq", "-o", "reco.h5", ranks=2)
    at = command.index(str(fedreco.path))
    command[at:at] = ["env", "LD_PRELOAD=./single.so", "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0"]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 2 and "MPI_THREAD_FUNNELED" in result.stderr and not Path("reco.h5").exists()
