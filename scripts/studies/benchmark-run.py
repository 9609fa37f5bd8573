#!/usr/bin/env python3
"""Times `fedreco run` on two cores: against `bench`, on 2 ranks and 2 threads, and with a slow rank. It also measures
the bytes written, the root rank's own work, and the memory.

The cases take turns for several rounds, and each ratio is the median of the rounds'. It needs a quiet machine, and room
for the output twice. Arguments after -- go to `run` and `bench`.
"""
import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Optional

sys.path.append(str(Path(__file__).resolve().parents[1]))

from scaling import ROOT, Job, Metrics, local_launcher, ms_per_event, positive, split_arguments  # noqa: E402

SLOWDOWN = 4


def pid_of_rank(launcher: "subprocess.Popen[str]", rank: int) -> int:
    while launcher.poll() is None:
        try:
            for children in Path(f"/proc/{launcher.pid}/task").glob("*/children"):
                for pid in children.read_text().split():
                    if f"OMPI_COMM_WORLD_RANK={rank}".encode() in Path(f"/proc/{pid}/environ").read_bytes().split(
                        b"\0"
                    ):
                        return int(pid)
        except OSError:
            pass  # A helper of the launcher has just ended.
        time.sleep(0.005)
    raise RuntimeError("the job ended before its ranks were found")


def slow_down(launcher: "subprocess.Popen[str]", rank: int) -> None:
    """Lets the rank, with all of its threads, run for a quarter of the time."""
    process = os.pidfd_open(pid_of_rank(launcher, rank))
    try:
        while launcher.poll() is None:
            stopped = time.monotonic()
            signal.pidfd_send_signal(process, signal.SIGSTOP)
            try:
                time.sleep(0.075)
            finally:
                signal.pidfd_send_signal(process, signal.SIGCONT)
            time.sleep((time.monotonic() - stopped) / (SLOWDOWN - 1))
    except ProcessLookupError:
        pass
    finally:
        os.close(process)


def on_core(number: int) -> list[str]:
    """A job on one core has no other core for its reading and writing."""
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[number])]


def bytes_written_so_far() -> int:
    """The system's count, which includes the children that have ended."""
    return int(dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())["wchar"])


def finish(job: Job, process: "subprocess.Popen[str]") -> Metrics:
    process.wait()
    output = job.folder / "scratch.h5"
    size = output.stat().st_size if output.exists() else 0
    metrics = job.finish(process)
    if metrics is None:
        raise RuntimeError("the job was stopped")
    return {**metrics, "output_bytes": size}


def run(job: Job, events: int, launcher: list[str], threads: int = 1, slow_rank: Optional[int] = None) -> Metrics:
    os.sync()
    before = bytes_written_so_far()
    process = job.start(launcher, events, threads)
    if slow_rank is not None:
        slow_down(process, slow_rank)
    metrics = finish(job, process)
    return {**metrics, "times_written": (bytes_written_so_far() - before) / metrics["output_bytes"]}


def independent_rate(job: Job, events: int) -> float:
    """The events/s of two jobs side by side, each with half of the events."""
    (job.folder / "other").mkdir(exist_ok=True)
    jobs = [job, Job(job.fedreco, job.inputs, job.folder / "other", job.arguments)]
    processes = [own.start(on_core(core), events // 2, 1) for core, own in enumerate(jobs)]
    for process in processes:
        process.wait()
    return sum(float(finish(own, process)["events_per_second"]) for own, process in zip(jobs, processes))


def bench(job: Job, seconds: float) -> float:
    command = [str(job.fedreco), "bench", str(job.inputs[0]), "--threads", "1", "--json", "--seconds", str(seconds)]
    return float(json.loads(subprocess.check_output(on_core(0) + command + job.arguments))["events_per_second"])


def peak_mib(metrics: Metrics) -> float:
    return float(max(rank["peak_memory_bytes"] for rank in metrics["ranks"])) / 2**20


def main_thread_ms(metrics: Metrics, rank: int) -> float:
    """Per event of the job. Every rank's main thread polls for messages, and the root's also schedules."""
    return float(1e3 * metrics["ranks"][rank]["other_seconds"]["schedule"] / metrics["events"])


def one_round(job: Job, events: int, number: int) -> dict[str, float]:
    alone = bench(job, 5)
    one = run(job, events, on_core(0))
    two = run(job, events, local_launcher(2))
    pair = independent_rate(job, events)
    threads = run(job, events, [], threads=2)
    four = run(job, events, local_launcher(4))
    slowed = run(job, events, local_launcher(2), slow_rank=number % 2)
    tenth = run(job, events // 10, local_launcher(2))
    rate = one["events_per_second"]
    jobs = {"1 rank": one, "2 ranks": two, "4 ranks": four, "slow rank": slowed}
    return {
        "bench, events/s": alone,
        "1 rank, events/s": rate,
        "1 rank / bench (goal 0.92)": rate / alone,
        "2 ranks / 1 rank": two["events_per_second"] / rate,
        "2 threads / 1 thread": threads["events_per_second"] / rate,
        "2 independent jobs / 1": pair / rate,
        "2 ranks / 2 independent jobs (goal 0.95)": two["events_per_second"] / pair,
        "slow rank: time / ideal (goal 1.15)": slowed["seconds"] / (one["seconds"] / (1 + 1 / SLOWDOWN)),
        **{f"bytes written / output, {name}": metrics["times_written"] for name, metrics in jobs.items()},
        **{
            f"root's main thread, ms per event, {name}": main_thread_ms(metrics, 0) for name, metrics in jobs.items()
        },
        "other main thread, ms per event, 2 ranks": main_thread_ms(two, 1),
        "MiB a rank, a tenth of the events": peak_mib(tenth),
        "MiB a rank, all events": peak_mib(two),
        "MiB a rank, with a slow rank": peak_mib(slowed),
        "kB read an event": one["ranks"][0]["bytes_read"] / events / 1e3,
        "kB of output an event": one["output_bytes"] / events / 1e3,
        **{f"ms per event, 1 rank: {name}": value for name, value in ms_per_event(one).items()},
        **{f"seconds, 1 rank: {name}": value for name, value in one["ranks"][0]["other_seconds"].items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raw", type=Path, help="the input (default: 160 simulated events at pile-up 60)")
    parser.add_argument("--events", type=positive, default=1600, help="in a job; the input is used again and again")
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--folder", type=Path, default=ROOT / "build", help="where the files go")
    parser.add_argument("--fedreco", type=Path, default=ROOT / "build/bin/fedreco")
    own, passed_on = split_arguments()
    options = parser.parse_args(own)

    with tempfile.TemporaryDirectory(dir=options.folder.absolute()) as folder:
        raw = options.raw or Path(folder) / "raw.h5"
        if not options.raw:
            subprocess.run([options.fedreco, "simulate", "--events", "160", "-o", raw], check=True)
        job = Job(options.fedreco, [raw], Path(folder), passed_on)
        rounds = [one_round(job, options.events, number) for number in range(options.rounds)]
    print(f"{'':<44}{'median':>10}   rounds")
    for name in rounds[0]:
        values = [figures[name] for figures in rounds]
        print(f"{name:<44}{statistics.median(values):>10.3f}   " + " ".join(f"{value:.3f}" for value in values))


if __name__ == "__main__":
    main()
